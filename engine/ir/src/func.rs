//! A body together with its module.

use std::ops::{Deref, DerefMut};

use bumpalo::Bump;

use crate::{AttachmentKind, Attr, AttrKind, AttrList, Body, Call, Global, GlobalId, Head, Inst, Int, Intrinsic, MdId};
use crate::{Module, Opcode, Signature, TypeId, Value};

/// What passes work on: a thawed body with use lists. It dereferences to the [`Body`].
pub struct Func<'a> {
    pub module: &'a mut Module,
    pub body: Body<'a>,
}

impl<'a> Deref for Func<'a> {
    type Target = Body<'a>;

    #[inline]
    fn deref(&self) -> &Body<'a> {
        &self.body
    }
}

impl DerefMut for Func<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.body
    }
}

impl<'a> Func<'a> {
    pub fn thaw(module: &'a mut Module, id: GlobalId, arena: &'a Bump) -> Self {
        Self::new(Body::thaw(module, id, arena), module)
    }

    /// `body` has just been thawed.
    pub fn new(mut body: Body<'a>, module: &'a mut Module) -> Self {
        body.track_uses();
        Self { module, body }
    }

    pub fn freeze(&mut self) {
        self.body.freeze(self.module);
    }

    #[inline]
    pub fn global(&self) -> &Global {
        self.module.global(self.id())
    }

    /// Whether the function itself has this attribute.
    #[inline]
    pub fn has_attr(&self, kind: AttrKind) -> bool {
        self.module.has_attr(self.id(), kind)
    }

    #[inline]
    pub fn arg_attr(&self, index: usize, kind: AttrKind) -> Option<Attr> {
        let (attrs, list) = (&self.module.attrs, self.global().attrs);
        attrs.digest(list).some_value_has(kind).then(|| attrs.find(attrs.of_param(list, index), kind))?
    }

    #[inline]
    pub fn ty(&self, value: impl Into<Value>) -> TypeId {
        self.body.type_in(self.module, value.into())
    }

    /// A scalar integer constant of up to 128 bits.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<Int> {
        self.module.as_int(value)
    }

    /// `inst` is a `call`, `invoke` or `callbr`.
    #[inline(always)]
    pub fn call(&self, inst: Inst) -> Call<'_> {
        self.body.call_in(self.module, inst)
    }

    /// Every `call`, `invoke` and `callbr`, in the order of creation.
    #[inline]
    pub fn calls(&self) -> impl Iterator<Item = Inst> + Clone {
        self.insts_of([Opcode::Call, Opcode::Invoke, Opcode::CallBr])
    }

    /// The calls of an intrinsic, in the order of creation.
    #[inline]
    pub fn calls_of(&self, intrinsic: Intrinsic) -> impl Iterator<Item = Inst> + Clone {
        let calls = self.module.declares(intrinsic).then(|| self.insts_of([Opcode::Call]));
        calls.into_iter().flatten().filter(move |&call| self.intrinsic(call) == intrinsic)
    }

    /// The intrinsic that a plain `call` calls; `Intrinsic::None` for any other instruction.
    #[inline(always)]
    pub fn intrinsic(&self, inst: Inst) -> Intrinsic {
        let callee = (self.op(inst) == Opcode::Call).then(|| self.operand(inst, 0).as_global()).flatten();
        callee.map_or(Intrinsic::None, |id| self.module.intrinsic(id))
    }

    /// The pointer that a `load` or `store` goes through, and the type that it moves.
    #[inline]
    pub fn access(&self, inst: Inst) -> Option<(Value, TypeId)> {
        match self.op(inst) {
            Opcode::Load => Some((self.operand(inst, 0), self.head(inst).ty)),
            Opcode::Store => Some((self.operand(inst, 1), self.ty(self.operand(inst, 0)))),
            _ => None,
        }
    }

    #[inline]
    pub fn attached(&self, inst: Inst, kind: AttachmentKind) -> Option<MdId> {
        self.module.metadata.attached(self.notes(inst).attachments, kind)
    }

    /// A null `node` removes the attachment.
    pub fn attach(&mut self, inst: Inst, kind: AttachmentKind, node: MdId) {
        if self.attached(inst, kind) != node.get() {
            let list = self.notes(inst).attachments;
            self.body.notes_mut(inst).attachments = self.module.metadata.with_attached(list, kind, node);
        }
    }

    /// Lets `kept` stand for the equal instruction `other` too: it keeps only the flags and facts that both had.
    #[inline]
    pub fn merge_facts(&mut self, kept: Inst, other: Inst) {
        let common = self.flags(kept) & self.flags(other);
        self.set_flags(kept, common);
        let (ours, theirs) = (self.notes(kept).attachments, self.notes(other).attachments);
        if ours != theirs {
            let shared = |metadata: &crate::Metadata, one| metadata.attachments(theirs).contains(&one);
            self.body.notes_mut(kept).attachments = self.module.metadata.retain_attached(ours, shared);
        }
    }

    /// Readies an instruction to run where it did not before: it loses the attachments and call attributes whose
    /// breach is undefined behaviour, since they may have held only under the old conditions. Flags stay.
    pub fn forget_context(&mut self, inst: Inst) {
        use AttachmentKind as Kind;
        let list = self.notes(inst).attachments;
        let harmless = [Kind::RANGE, Kind::NONNULL, Kind::ALIGN, Kind::FPMATH, Kind::PROF, Kind::UNPREDICTABLE];
        self.body.notes_mut(inst).attachments =
            self.module.metadata.retain_attached(list, |_, one| harmless.contains(&one.kind));
        let head = self.head(inst);
        if head.op.is_call() && self.module.signature(head.signature()).attrs != AttrList::EMPTY {
            let binding = [AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull];
            let attrs = self.module.signature(head.signature()).attrs;
            let attrs =
                self.module.attrs.edit_list(attrs, 0, |_, set| set.retain(|attr| !binding.contains(&attr.kind())));
            let signature = self.module.signature_with_attrs(head.signature(), attrs);
            self.set_head(inst, head.with_signature(signature));
        }
    }

    /// The head and callee for a call of an intrinsic, which is declared if need be.
    pub fn intrinsic_head(
        &mut self,
        intrinsic: Intrinsic,
        overloads: &[TypeId],
        ret: TypeId,
        args: &[Value],
    ) -> (Head, Value) {
        let params: smallvec::SmallVec<[TypeId; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let function_type = self.module.types.function(ret, &params);
        let callee = self.module.declare_intrinsic(intrinsic, overloads, function_type);
        let signature = Signature { function_type, calling_convention: 0, attrs: AttrList::EMPTY, bundles: &[] };
        (Head::new(Opcode::Call, ret).with_signature(self.module.add_signature(signature)), callee.into())
    }
}
