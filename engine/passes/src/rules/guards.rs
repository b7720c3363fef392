//! The tests that a rule's guard can make.

use irmill_analysis::bits::{known_bits, sign_bits};
use irmill_analysis::{poison, solver};
use irmill_ir::{Int, Opcode, TypeId, Value};

use super::Matcher;

impl Matcher<'_, '_> {
    fn possible_bits(&self, value: Value) -> Option<Int> {
        known_bits(self.func, value).map(|bits| bits.possible())
    }

    pub(super) fn non_negative(&self, value: Value) -> bool {
        self.possible_bits(value).is_some_and(|bits| !bits.is_negative())
    }

    pub(super) fn within(&self, value: Value, mask: Int) -> bool {
        self.possible_bits(value).is_some_and(|bits| bits.is_subset_of(mask))
    }

    pub(super) fn has_sign_bits(&self, value: Value, count: Int) -> bool {
        u128::from(sign_bits(self.func, value)) >= count.unsigned()
    }

    pub(super) fn disjoint(&self, left: Value, right: Value) -> bool {
        // A rule tries both orders, which have the same answer.
        if self.overlapping.replace([left, right]) == [right, left] {
            return false;
        }
        let holds = self.possible_bits(right).is_some_and(|bits| !bits.is_all_ones() && self.within(left, !bits));
        if holds {
            self.overlapping.take();
        }
        holds
    }

    pub(super) fn implies(&self, cause: Value, truth: bool, effect: Value, wanted: bool) -> bool {
        if cause == effect {
            return truth == wanted;
        }
        self.func.ty(cause) == TypeId::I1
            && effect.as_inst().is_some()
            && solver::implied(self.func, cause, truth, effect) == Some(wanted)
    }

    pub(super) fn poison_implies(&self, cause: Value, effect: Value) -> bool {
        poison::poison_implies(self.func, cause, effect)
    }

    pub(super) fn well_defined(&self, value: Value) -> bool {
        poison::is_well_defined(self.func, value)
    }

    pub(super) fn is_variable(&self, value: Value) -> bool {
        !value.is_const()
    }

    /// Whether arithmetic of this width is as good as any.
    pub(super) fn is_legal(&self, width: u32) -> bool {
        matches!(width, 1 | 8 | 16 | 32) || self.func.module.types.layout().native_ints.contains(&width)
    }

    /// Whether the value's complement takes no more instructions than the value.
    pub(super) fn negates_freely(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| match self.func.op(inst) {
            Opcode::ICmp | Opcode::FCmp => self.has_one_use(value),
            Opcode::Xor => self.constant(self.func.operand(inst, 1)).is_some_and(Int::is_all_ones),
            _ => false,
        })
    }

    pub(super) fn has_one_use(&self, value: Value) -> bool {
        self.func.has_one_use(value)
    }
}
