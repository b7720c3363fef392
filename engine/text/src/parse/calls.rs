//! `call`, `invoke` and `callbr`, with inline assembly and operand bundles.

use irmill_ir::{AttrSet, Bundle, Const, Global, GlobalKind, Head, InlineAsm, Opcode, Signature};
use irmill_ir::{MdId, SignatureId, Type, TypeId, Value, upgrade};
use smallvec::SmallVec;

use super::attrs::Owner;
use super::constants::Values;
use super::function::FunctionParser;
use super::names::Name;
use super::{Fault, Parser, Result};

/// A callee that needs the call's function type, which is known only after the arguments.
enum Pending {
    Asm(InlineAsm),
    /// An intrinsic that has no declaration, and where it is named.
    Intrinsic(Name, usize),
}

/// What stands between a call's flags and its callee.
#[derive(Clone, Copy)]
pub struct Start {
    calling_convention: u16,
    result_attrs: AttrSet,
    pointer: TypeId,
    /// The type of the result, or that of the function.
    written: TypeId,
}

/// The ids of each argument's type and attributes.
type Params = SmallVec<[[u32; 2]; 16]>;

impl Parser<'_> {
    fn call_start(&mut self) -> Result<Start> {
        let (calling_convention, result_attrs) = (self.calling_convention()?, self.attrs(Owner::Value)?);
        Ok(Start { calling_convention, result_attrs, pointer: self.code_pointer_type()?, written: self.any_type()? })
    }

    /// Also gives the type of the result.
    fn signature(
        &mut self,
        start: Start,
        attrs: AttrSet,
        params: &mut Params,
        bundles: &[Bundle],
    ) -> Result<(SignatureId, TypeId)> {
        let Start { calling_convention, result_attrs, written, .. } = start;
        let count = params.len();
        params.push([written.0, result_attrs.0]);
        params.push([calling_convention.into(), attrs.0]);
        let (key, params) = (params.as_flattened(), &params[..count]);
        if let Some(&known) = self.known_signatures.get(key).filter(|_| bundles.is_empty()) {
            return Ok(known);
        }
        let types: Vec<_> = params.iter().map(|&[ty, _]| TypeId(ty)).collect();
        let (function_type, ret) = match self.module.types.signature(written) {
            Some((ret, ..)) => (written, ret),
            None => (self.add_type(Type::Function { ret: written, params: &types, variadic: false })?, written),
        };
        let sets: Vec<_> =
            [attrs, result_attrs].into_iter().chain(params.iter().map(|&[_, set]| AttrSet(set))).collect();
        let attrs = self.module.attrs.add_list(&sets);
        let signature = self.module.add_signature(Signature { function_type, calling_convention, attrs, bundles });
        if bundles.is_empty() {
            self.known_signatures.insert(key.into(), (signature, ret));
        }
        Ok((signature, ret))
    }
}

impl FunctionParser<'_, '_> {
    #[inline(never)]
    pub fn call(&mut self, op: Opcode) -> Result<Head> {
        let head = self.head(op);
        let start = self.parser.phrase(|parser| &mut parser.known_call_starts, Parser::call_start)?;
        let takes_list = self.is("@llvm.dbg.value") || self.is("@llvm.dbg.assign");
        let pending = self.callee(start.pointer)?;
        let (arguments_start, mut params) = (self.offset(), Params::new());
        self.arguments(&mut params, takes_list)?;
        if op != Opcode::Call && self.body.pending_operands().iter().any(|operand| operand.as_block().is_some()) {
            return Err(Fault::at(arguments_start, "a label cannot be an argument of a terminator"));
        }
        let attrs = self.attrs(Owner::Function)?;
        let bundles = if self.eat("[") { self.bundles()? } else { Vec::new() };
        let (signature, ret) = self.signature(start, attrs, &mut params, &bundles)?;
        if let Some(pending) = pending {
            let callee = self.complete_callee(pending, start.pointer, self.module.signature(signature).function_type);
            self.body.edit_pending_operands(|operands| operands[0] = callee);
        }
        if op != Opcode::Call {
            self.expect("to")?;
            self.label()?;
            if op == Opcode::Invoke { self.expect("unwind").and_then(|()| self.label())? } else { self.labels()? }
        }
        Ok(upgrade::asm_labels(&mut self.parser.module, head.with_type(ret).with_signature(signature), self.body))
    }

    fn arguments(&mut self, params: &mut Params, takes_list: bool) -> Result<()> {
        // The upgrade to a debug record finds the values of a `DIArgList` after the arguments.
        let (mut listed, mut first) = (Values::new(), true);
        self.expect("(")?;
        while self.list_continues(&mut first, ")")? {
            if !self.ellipsis()? {
                let ty = self.ty()?;
                params.push([ty.0, self.attrs(Owner::Value)?.0]);
                if ty == TypeId::METADATA && takes_list && params.len() == 1 && self.is("!DIArgList") {
                    listed = self.argument_list()?;
                    self.body.operands.push(MdId::NULL.into());
                } else {
                    self.argument(ty)?;
                }
            }
        }
        self.body.operands.extend(listed.iter());
        Ok(())
    }

    fn callee(&mut self, pointer: TypeId) -> Result<Option<Pending>> {
        let (start, mut pending) = (self.offset(), None);
        if self.eat("asm") {
            let [side_effects, align_stack, intel_dialect, unwinds] =
                ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|keyword| self.eat(keyword));
            let (text, constraints) = (self.string()?, self.expect(",").and_then(|()| self.string())?);
            let function_type = TypeId::VOID;
            let asm = InlineAsm { function_type, text, constraints, side_effects, align_stack, intel_dialect, unwinds };
            pending = Some(Pending::Asm(asm));
        } else if self.rest.starts_with(b"@llvm.") {
            let name = self.name()?;
            match self.globals.get(name) {
                Some(_) => self.seek(start),
                None => pending = Some(Pending::Intrinsic(name, start)),
            }
        }
        let callee = if pending.is_some() { Value::NONE } else { self.value(pointer)? };
        self.body.operands.push(callee);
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
                self.globals.replace(name, id);
                id.into()
            }
        }
    }

    #[inline]
    pub fn argument(&mut self, ty: TypeId) -> Result<()> {
        let value = if ty == TypeId::METADATA { self.metadata_argument()? } else { self.value(ty)? };
        self.body.operands.push(value);
        Ok(())
    }

    fn bundles(&mut self) -> Result<Vec<Bundle>> {
        let (mut bundles, mut first) = (Vec::new(), true);
        while self.list_continues(&mut first, "]")? {
            let (tag, start, mut first) = (self.string()?, self.body.operands.len(), true);
            self.expect("(")?;
            while self.list_continues(&mut first, ")")? {
                match (self.offset(), self.ty()?) {
                    (at, TypeId::LABEL) => return Err(self.misplaced(at, TypeId::LABEL, "part of a bundle")),
                    (_, ty) => self.argument(ty)?,
                }
            }
            bundles.push(Bundle { tag, len: (self.body.operands.len() - start) as u32 });
        }
        Ok(bundles)
    }
}
