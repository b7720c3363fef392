//! What instructions may do besides yielding a value. Whatever is not known is assumed to do anything.

use crate::{AttrKind, Call, Const, Flags, Func, Inst, Intrinsic, Opcode, TailKind, Type, Value};

/// The `memory` attribute: a read bit and a write bit for each of argument, inaccessible, `errno`, other and two kinds
/// of target memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryEffects(pub u16);

impl MemoryEffects {
    pub const NONE: Self = Self(0);
    pub const ANY: Self = Self(0xfff);
    pub const READ: Self = Self(0x555);
    pub const WRITE: Self = Self(0xaaa);
    pub const ARGUMENTS: Self = Self(3);
    pub const INACCESSIBLE: Self = Self(3 << 2);
    pub const ERRNO: Self = Self(3 << 4);
    pub const OTHER: Self = Self(3 << 6);
    /// Memory that the module can reach, other than through the call's arguments.
    pub const GLOBAL: Self = Self(0xf << 4);
    /// All memory that the module can reach.
    pub const VISIBLE: Self = Self::ARGUMENTS.or(Self::GLOBAL);

    #[inline]
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The same kinds of access, to all memory.
    #[inline]
    pub const fn anywhere(self) -> Self {
        Self(if self.reads() { Self::READ.0 } else { 0 } | if self.writes() { Self::WRITE.0 } else { 0 })
    }

    #[inline]
    pub const fn reads(self) -> bool {
        self.0 & Self::READ.0 != 0
    }

    #[inline]
    pub const fn writes(self) -> bool {
        self.0 & Self::WRITE.0 != 0
    }
}

impl Call<'_> {
    #[inline]
    pub fn effects(&self) -> MemoryEffects {
        match self.intrinsic() {
            Intrinsic::Assume => return MemoryEffects::INACCESSIBLE,
            _ if self.has_bundles() || self.is_volatile() => return MemoryEffects::ANY,
            intrinsic => {
                if let Some(known) = intrinsic.known_effects() {
                    return known;
                }
            }
        }
        if matches!(self.module().constant(self.callee), Some(Const::InlineAsm(asm)) if asm.side_effects) {
            return MemoryEffects::ANY;
        }
        let [site, callee] = self.lists().map(|list| self.module().attrs.memory(list));
        // The copy that `byval` stands for is read by the caller, whatever the callee does.
        let copies = self.some_value_has(AttrKind::ByVal);
        site.and(callee).or(if copies {
            MemoryEffects::ARGUMENTS.and(MemoryEffects::READ)
        } else {
            MemoryEffects::NONE
        })
    }

    /// Whether this is a volatile `memcpy`, `memmove` or `memset`.
    #[inline]
    pub fn is_volatile(&self) -> bool {
        self.intrinsic().is_bulk_memory() && self.args.get(3) != Some(&crate::Value::FALSE)
    }

    #[inline]
    pub fn may_unwind(&self) -> bool {
        self.intrinsic().known_effects().is_none() && !self.has(AttrKind::NoUnwind)
    }

    /// Whether the call is sure to return or unwind.
    #[inline]
    pub fn will_return(&self) -> bool {
        self.intrinsic().known_effects().is_some() || self.has(AttrKind::WillReturn)
    }
}

impl Func<'_> {
    /// Ordered and volatile accesses count as reading and writing everything.
    #[inline]
    pub fn effects(&self, inst: Inst) -> MemoryEffects {
        let head = self.head(inst);
        match head.op {
            Opcode::Load if head.is_simple_access() => MemoryEffects::READ,
            Opcode::Store if head.is_simple_access() => MemoryEffects::WRITE,
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => MemoryEffects::ANY,
            Opcode::VaArg | Opcode::CatchPad | Opcode::CatchRet => MemoryEffects::ANY,
            op if op.is_call() => self.call(inst).effects(),
            _ => MemoryEffects::NONE,
        }
    }

    #[inline]
    pub fn may_read(&self, inst: Inst) -> bool {
        self.effects(inst).reads()
    }

    #[inline]
    pub fn may_write(&self, inst: Inst) -> bool {
        self.effects(inst).writes()
    }

    /// Whether it is a call, and not one that stands for an operation or a hint.
    #[inline]
    pub fn is_real_call(&self, inst: Inst) -> bool {
        self.op(inst).is_call() && !self.intrinsic(inst).is_pure() && !self.intrinsic(inst).is_hint()
    }

    /// Whether control may come back to a call such as `setjmp`, along an edge that the blocks do not show.
    pub fn calls_returns_twice(&self) -> bool {
        self.module.attrs.some_function_has(AttrKind::ReturnsTwice)
            && self.calls().any(|inst| self.call(inst).has(AttrKind::ReturnsTwice))
    }

    /// Whether a call may unwind to the caller without reaching a landing pad here, as when no clause matches.
    pub fn may_unwind_past(&self, inst: Inst) -> bool {
        let has_cleanup = || self.landing_pad(inst).is_some_and(|landing| self.flags(landing).contains(Flags::CLEANUP));
        self.op(inst).is_call() && self.call(inst).may_unwind() && !has_cleanup() && !self.catches_all(inst)
    }

    /// Whether the search for a handler never goes past this call's frame.
    pub fn catches_all(&self, call: Inst) -> bool {
        let takes_all = |&clause: &Value| match self.module.types.get(self.ty(clause)) {
            Type::Array { len, .. } => len == 0,
            _ => self.module.is_zero(clause),
        };
        self.landing_pad(call).is_some_and(|landing| self.operands(landing).iter().any(takes_all))
    }

    fn landing_pad(&self, call: Inst) -> Option<Inst> {
        Some(self.first_non_phi(self.unwind_target(call)?)).filter(|&landing| self.op(landing) == Opcode::LandingPad)
    }

    /// Whether, barring undefined behaviour, the next instruction or a successor block is sure to run after this one.
    #[inline]
    pub fn always_continues(&self, inst: Inst) -> bool {
        let head = self.head(inst);
        match head.op {
            Opcode::Call => {
                let call = self.call(inst);
                call.will_return() && !call.may_unwind()
            }
            Opcode::Load | Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw => !head.flags.contains(Flags::VOLATILE),
            Opcode::Br | Opcode::CondBr | Opcode::Switch | Opcode::IndirectBr => true,
            op => !op.is_terminator() && op != Opcode::CatchPad,
        }
    }

    /// Whether the instruction must stay even if its result is unused.
    #[inline(always)]
    pub fn has_effects(&self, inst: Inst) -> bool {
        match self.op(inst) {
            Opcode::Call => self.call_has_effects(inst),
            Opcode::Load => !self.head(inst).is_simple_access(),
            op => !(op.is_pure() | matches!(op, Opcode::Phi | Opcode::Alloca)),
        }
    }

    fn call_has_effects(&self, inst: Inst) -> bool {
        self.intrinsic(inst).is_hint() || {
            let call = self.call(inst);
            !call.will_return()
                || call.may_unwind()
                || call.effects().writes()
                || self.head(inst).tail() == TailKind::MustTail
        }
    }

    /// Whether the instruction is unused and can be erased.
    #[inline]
    pub fn is_dead(&self, inst: Inst) -> bool {
        self.use_count(inst.into()) == 0 && !self.has_effects(inst)
    }

    /// Whether the instruction touches no memory and is harmless for any operands, so that it may run on paths that
    /// did not run it. See [`Func::forget_context`].
    #[inline]
    pub fn is_speculatable(&self, inst: Inst) -> bool {
        let divisor = || self.module.as_splat_int(self.operand(inst, 1)).filter(|divisor| !divisor.is_zero());
        match self.op(inst) {
            Opcode::UDiv | Opcode::URem => divisor().is_some(),
            Opcode::SDiv | Opcode::SRem => divisor().is_some_and(|divisor| !divisor.is_all_ones()),
            Opcode::Call => {
                let call = self.call(inst);
                let declared = || call.has(AttrKind::Speculatable) && !call.has(AttrKind::Convergent);
                (call.intrinsic().is_pure() || declared())
                    && call.effects() == MemoryEffects::NONE
                    && !self.has_effects(inst)
            }
            op => op.is_pure(),
        }
    }

    /// Whether a copy of the instruction may be put on another path.
    #[inline]
    pub fn is_duplicable(&self, inst: Inst) -> bool {
        let head = self.head(inst);
        if head.op.is_call() {
            let call = self.call(inst);
            if call.has(AttrKind::NoDuplicate) || call.has(AttrKind::Convergent) || call.has(AttrKind::ReturnsTwice) {
                return false;
            }
        }
        head.ty != crate::TypeId::TOKEN && !head.op.is_pad() && !matches!(head.op, Opcode::IndirectBr | Opcode::CallBr)
    }
}
