//! `call`, `invoke` and `callbr`, with inline assembly and operand bundles.

use irmill_ir::{AttrSet, Bundle, Const, Global, GlobalKind, Head, InlineAsm, Opcode, Signature};
use irmill_ir::{MdId, Type, TypeId, Value, upgrade};
use smallvec::{SmallVec, smallvec};

use super::attrs::Owner;
use super::constants::Values;
use super::function::FunctionParser;
use super::names::Name;
use super::{Fault, Result};

/// A callee that needs the call's function type, which is known only after the arguments.
enum Pending {
    Asm(InlineAsm),
    /// An intrinsic that has no declaration, and where it is named.
    Intrinsic(Name, usize),
}

impl FunctionParser<'_, '_, '_> {
    pub fn call(&mut self, head: Head) -> Result<Head> {
        let calling_convention = self.calling_convention()?;
        let mut sets: SmallVec<[AttrSet; 12]> = smallvec![AttrSet::EMPTY, self.attrs(Owner::Value)?];
        let pointer = self.code_pointer_type()?;
        let written = self.any_type()?;
        let is_debug_call = self.is("@llvm.dbg.value") || self.is("@llvm.dbg.assign");
        let pending = self.callee(pointer)?;

        let (mut params, mut first) = (SmallVec::<[TypeId; 8]>::new(), true);
        // The upgrade to a debug record finds the values of a `DIArgList` after the arguments.
        let (start, mut listed) = (self.token.start, Values::new());
        self.expect("(")?;
        while self.list_continues(&mut first, ")")? {
            if !self.ellipsis()? {
                let ty = self.ty()?;
                params.push(ty);
                sets.push(self.attrs(Owner::Value)?);
                if ty == TypeId::METADATA && self.operands.len() == 1 && is_debug_call && self.is("!DIArgList") {
                    listed = self.argument_list()?;
                    self.operands.push(MdId::NULL.into());
                } else {
                    self.argument(ty)?;
                }
            }
        }
        self.operands.extend_from_slice(&listed);
        let (function_type, ret) = match self.module.types.signature(written) {
            Some((ret, ..)) => (written, ret),
            None => (self.add_type(Type::Function { ret: written, params: &params, variadic: false })?, written),
        };
        if self.operands.iter().any(|operand| operand.as_block().is_some()) && head.op != Opcode::Call {
            return Err(Fault::at(start, "a label cannot be an argument of a terminator"));
        }
        if let Some(pending) = pending {
            self.operands[0] = self.complete_callee(pending, pointer, function_type);
        }
        sets[0] = self.attrs(Owner::Function)?;
        let bundles = if self.eat("[") { self.bundles()? } else { Vec::new() };
        if head.op != Opcode::Call {
            self.expect("to")?;
            self.label()?;
            if head.op == Opcode::Invoke { self.expect("unwind").and_then(|()| self.label())? } else { self.labels()? }
        }
        let attrs = self.module.attrs.add_list(&sets);
        let signature = Signature { function_type, calling_convention, attrs, bundles: &bundles };
        let head = head.with_type(ret).with_signature(self.module.add_signature(signature));
        Ok(upgrade::asm_labels(&mut self.parser.module, head, &mut self.operands))
    }

    fn callee(&mut self, pointer: TypeId) -> Result<Option<Pending>> {
        let (token, mut pending) = (self.token, None);
        if self.eat("asm") {
            let [side_effects, align_stack, intel_dialect, unwinds] =
                ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|keyword| self.eat(keyword));
            let (text, constraints) = (self.string()?, self.expect(",").and_then(|()| self.string())?);
            let function_type = TypeId::VOID;
            let asm = InlineAsm { function_type, text, constraints, side_effects, align_stack, intel_dialect, unwinds };
            pending = Some(Pending::Asm(asm));
        } else if token.text.starts_with(b"@llvm.") {
            let name = self.name()?;
            match self.globals.get(name) {
                Some(_) => self.token = token,
                None => pending = Some(Pending::Intrinsic(name, token.start)),
            }
        }
        let callee = if pending.is_some() { Value::NONE } else { self.value(pointer)? };
        self.operands.push(callee);
        Ok(pending)
    }

    fn complete_callee(&mut self, pending: Pending, ty: TypeId, function_type: TypeId) -> Value {
        match pending {
            Pending::Asm(asm) => {
                self.module.add_constant(TypeId::PTR, Const::InlineAsm(InlineAsm { function_type, ..asm }))
            }
            Pending::Intrinsic(name, start) => {
                let id = self
                    .add_global(Global { ty, ..Global::new(GlobalKind::Function, name.text(), function_type) }, start);
                self.globals.set(name, id);
                id.into()
            }
        }
    }

    #[inline]
    pub fn argument(&mut self, ty: TypeId) -> Result<()> {
        let value = if ty == TypeId::METADATA { self.metadata_argument()? } else { self.value(ty)? };
        self.operands.push(value);
        Ok(())
    }

    fn bundles(&mut self) -> Result<Vec<Bundle>> {
        let (mut bundles, mut first) = (Vec::new(), true);
        while self.list_continues(&mut first, "]")? {
            let (tag, start, mut first) = (self.string()?, self.operands.len(), true);
            self.expect("(")?;
            while self.list_continues(&mut first, ")")? {
                match (self.token.start, self.ty()?) {
                    (at, TypeId::LABEL) => return Err(self.misplaced(at, TypeId::LABEL, "part of a bundle")),
                    (_, ty) => self.argument(ty)?,
                }
            }
            bundles.push(Bundle { tag, len: (self.operands.len() - start) as u32 });
        }
        Ok(bundles)
    }
}
