//! Lowers calls and invokes.

use std::hash::BuildHasher;

use irmill_ir::{
    AttachmentKind, AttrKind, Block, Call, Const, Flags, Inst, Intrinsic, MemoryEffects, Opcode, TailKind, TypeId,
};
use rustc_hash::FxBuildHasher;

use super::slots::intrinsic;
use super::{Lowering, Reader};
use crate::code::{CallSite, Kind, Prototype, Slot};
use crate::facts::{Contract, Facts};

const ALIASING: [AttachmentKind; 4] =
    [AttachmentKind::TBAA, AttachmentKind::TBAA_STRUCT, AttachmentKind::ALIAS_SCOPE, AttachmentKind::NOALIAS];

impl Reader<'_> {
    /// `args` are the types of the parameters, and of the arguments that a call gives for `...`.
    pub fn prototype(self, function_type: TypeId, args: &[TypeId], convention: u16) -> Option<Prototype> {
        let (result, declared, is_variadic) = self.module.types.signature(function_type)?;
        let result = self.shape(result)?;
        let params = args.iter().map(|&ty| self.shape(ty)).collect::<Option<Vec<_>>>()?;
        let shapes: Vec<_> = params.iter().take(declared.len()).chain([&result]).map(|shape| &shape.lanes).collect();
        let digest = FxBuildHasher.hash_one((shapes, is_variadic));
        Some(Prototype { params, result, fixed: is_variadic.then_some(declared.len()), convention, digest })
    }
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, inst: Inst, to: Slot, lanes: u32) -> Option<()> {
        let (body, module) = (self.body, self.reader.module);
        let (head, call) = (body.head(inst), body.call_in(module, inst));
        let own_attrs = module.attrs.of_function(call.signature.attrs);
        match intrinsic(module, body, inst) {
            Intrinsic::NoAliasScopeDecl if head.op == Opcode::Call => return Some(()),
            Intrinsic::Assume => self.assumptions(inst, &call)?,
            _ if call.has_bundles() || head.op == Opcode::CallBr => {
                self.push(inst, Kind::Unsupported("an operand bundle or `callbr`"), to, lanes);
                return Some(());
            }
            _ if head.tail() == TailKind::MustTail
                && matches!(module.types.signature(call.signature.function_type), Some((.., true))) =>
            {
                self.push(inst, Kind::Unsupported("a `musttail` call that hands on variable arguments"), to, lanes);
                return Some(());
            }
            _ if call.function.is_none() && module.attrs.has(own_attrs, AttrKind::AllocKind) => {
                self.push(inst, Kind::Unsupported("an allocator that is called through a pointer"), to, lanes);
                return Some(());
            }
            _ => {}
        }
        let types: Vec<TypeId> = call.args.iter().map(|&arg| self.ty(arg)).collect();
        let mut contract = Contract::new(module, call.signature.attrs, types.len());
        let attachments = body.notes(inst).attachments;
        contract.result.attach(module, attachments);
        if let Some(Const::InlineAsm(asm)) = module.constant(call.callee) {
            contract.traits.no_unwind |= !asm.unwinds;
            if asm.side_effects {
                contract.traits.effects = contract.traits.effects.or(MemoryEffects::INACCESSIBLE);
            }
        }
        let edges = match *body.operands(inst) {
            [.., normal, unwind] if head.op == Opcode::Invoke => {
                let pad = unwind.as_block()?;
                let unwind = if self.takes_foreign_exceptions(pad) { Some(self.edge(inst, pad)?) } else { None };
                Some((self.edge(inst, normal.as_block()?)?, unwind))
            }
            _ => None,
        };
        let site = CallSite {
            callee: self.slot(call.callee)?,
            args: call
                .args
                .iter()
                .map(|&arg| if arg.as_meta().is_some() { Some(Slot(0)) } else { self.slot(arg) })
                .collect::<Option<_>>()?,
            prototype: self.reader.prototype(
                call.signature.function_type,
                &types,
                call.signature.calling_convention,
            )?,
            contract,
            is_tail: head.op == Opcode::Call && matches!(head.tail(), TailKind::Tail | TailKind::MustTail),
            aliasing: ALIASING
                .iter()
                .any(|&kind| module.metadata.attached(attachments, kind).is_some())
                .then_some(attachments),
            flags: head.flags,
            site: self.reader.tables.new_sites(2),
            edges,
        };
        self.push(inst, Kind::Call(Box::new(site)), to, lanes);
        let flags = head.flags & (Flags::NNAN | Flags::NINF);
        if let Some(scalar) = self.reader.scalar(head.ty).filter(|scalar| scalar.kind.is_float() && !flags.is_empty()) {
            self.push(inst, Kind::Constrain(flags, scalar), to, lanes);
        }
        Some(())
    }

    /// Whether a pad cleans up, filters or catches everything. The checker's exceptions are of no type that code names.
    fn takes_foreign_exceptions(&self, block: Block) -> bool {
        let (pad, module) = (self.body.first_non_phi(block), self.reader.module);
        let takes = |&clause| module.is_zero(clause) || module.types.is_aggregate(self.ty(clause));
        self.body.op(pad) != Opcode::LandingPad
            || self.body.flags(pad).contains(Flags::CLEANUP)
            || self.body.operands(pad).iter().any(takes)
    }

    /// The bundles of an `assume`.
    fn assumptions(&mut self, inst: Inst, call: &Call) -> Option<()> {
        let (module, mut rest) = (self.reader.module, call.bundle_operands);
        for bundle in call.signature.bundles {
            let operands = rest.split_off(..bundle.len as usize)?;
            let mut facts = Facts { no_undef: true, ..Facts::default() };
            match (module.strings.get(bundle.tag), operands) {
                (b"ignore" | b"cold", _) => continue,
                (b"noundef", [_]) => {}
                (b"nonnull", [_]) => facts.non_null = true,
                (b"align", &[_, align]) => facts.align = module.scalar_bits(align)? as u64,
                (b"dereferenceable", &[_, size]) => facts.dereferenceable = module.scalar_bits(size)? as u64,
                _ => return None,
            }
            let (shape, slot) = (self.shape(operands[0])?, self.slot(operands[0])?);
            let lanes = shape.lanes.len() as u32;
            self.push(inst, Kind::Require(shape, Box::new(facts)), slot, lanes);
        }
        Some(())
    }
}
