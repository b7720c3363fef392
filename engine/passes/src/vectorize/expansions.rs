//! Operations that x86 has no vector instruction for, spelled out in those that it has.

use irmill_analysis::evolution::inverse;
use irmill_ir::{Flags, Func, Inst, Int, Intrinsic, Opcode, Predicate, TypeId};

use super::graph::{Graph, NodeId, Op, Place};
use super::target::{float_bits, is_float, lane_bits};

/// The most selects and constants in a choice that is compared.
const MAX_CHOICES: u32 = 32;

/// Whether an instruction is a call that [`Graph::expand_call`] can do.
pub fn is_expandable(func: &Func, inst: Inst) -> bool {
    let (ty, source) = (func.ty(inst), || func.ty(func.operand(inst, 1)));
    match func.intrinsic(inst) {
        Intrinsic::FpToSiSat | Intrinsic::FpToUiSat => (8..=32).contains(&lane_bits(ty)) && is_float(source()),
        Intrinsic::SCmp | Intrinsic::UCmp => lane_bits(ty) >= 8 && lane_bits(source()) >= 8,
        _ => false,
    }
}

impl Graph {
    /// A division or remainder of up to 32 bits. Doubles give the exact quotient, have vector instructions, and never
    /// trap.
    pub fn divide_in_doubles(&mut self, op: Opcode, [dividend, divisor]: [NodeId; 2], place: Place) -> NodeId {
        let is_signed = matches!(op, Opcode::SDiv | Opcode::SRem);
        let (there, back) = if is_signed { (Opcode::SIToFP, Opcode::FPToSI) } else { (Opcode::UIToFP, Opcode::FPToUI) };
        let dividend = self.freeze(dividend, place);
        let [left, right] = [dividend, divisor].map(|input| self.cast(there, input, TypeId::DOUBLE, place));
        let quotient = self.binary(Opcode::FDiv, left, right, place);
        let quotient = self.cast(back, quotient, self[dividend].lane, place);
        if matches!(op, Opcode::SDiv | Opcode::UDiv) {
            return quotient;
        }
        let whole = self.binary(Opcode::Mul, quotient, divisor, place);
        self.binary(Opcode::Sub, dividend, whole, place)
    }

    /// A comparison of a constant with a choice among constants, as a choice among its outcomes. The masks then need
    /// not be packed to the width of what was chosen.
    pub fn compare_choices(&mut self, op: &Op, inputs: &[NodeId], place: Place) -> Option<NodeId> {
        let (&Op::Apply(head), &[choice, bound]) = (op, inputs) else { return None };
        if head.op != Opcode::ICmp || self[choice].lanes == 1 || self[choice].op.opcode() != Opcode::Select {
            return None;
        }
        let bound = Int::new(lane_bits(self[bound].lane), self.as_constant(bound)?.into());
        self.outcomes(choice, &|value| head.predicate().holds(bound.with(value.into()), bound), place, &mut {
            MAX_CHOICES
        })
    }

    /// A test of a remainder for zero, as one product. Multiplying by the inverse of an odd divisor maps its multiples,
    /// and only those, to their quotients. The rotation makes a number large if a factor of two is missing.
    pub fn test_divisible(&mut self, op: &Op, inputs: &[NodeId], place: Place) -> Option<NodeId> {
        let (&Op::Apply(head), &[remainder, zero]) = (op, inputs) else { return None };
        let (kind, lane, lanes) = (self[remainder].op.opcode(), self[remainder].lane, self[remainder].lanes);
        if !matches!(kind, Opcode::URem | Opcode::SRem) || head.op != Opcode::ICmp || !head.predicate().is_equality() {
            return None;
        }
        let (dividend, most) = (self[remainder].inputs[0], u64::MAX >> (64 - lane_bits(lane)));
        let divisor = self.as_constant(self[remainder].inputs[1]).filter(|divisor| (3..most / 2).contains(divisor))?;
        if lanes == 1 || self.as_constant(zero) != Some(0) || divisor.is_power_of_two() {
            return None;
        }
        let (twos, odd) = (divisor.trailing_zeros(), divisor >> divisor.trailing_zeros());
        let inverse = inverse(Int::from_signed(lane_bits(lane), odd.into())).unsigned() as u64;
        let offset = if kind == Opcode::SRem { most / 2 / divisor } else { 0 };
        let last = if kind == Opcode::SRem { 2 * offset } else { most / divisor };
        let [inverse, offset, amount, last] = [inverse, offset << twos, twos.into(), last].map(|bits| {
            let scalar = self.constant(lane, bits, place);
            self.splat(scalar, lanes, place)
        });
        let mut quotient = self.binary(Opcode::Mul, dividend, inverse, place);
        if kind == Opcode::SRem {
            quotient = self.binary(Opcode::Add, quotient, offset, place);
        }
        if twos > 0 {
            let frozen = self.freeze(quotient, place);
            quotient = self.add_like(frozen, Op::Call(Intrinsic::Fshr, Flags::NONE), &[frozen, frozen, amount], place);
        }
        let predicate = if head.predicate() == Predicate::Eq { Predicate::Ule } else { Predicate::Ugt };
        Some(self.compare(predicate, quotient, last, place))
    }

    fn outcomes(
        &mut self,
        choice: NodeId,
        holds: &dyn Fn(u64) -> bool,
        place: Place,
        steps: &mut u32,
    ) -> Option<NodeId> {
        *steps = steps.checked_sub(1)?;
        if let Some(value) = self.as_constant(choice) {
            let outcome = self.constant(TypeId::I1, holds(value).into(), place);
            return Some(self.splat(outcome, self[choice].lanes, place));
        }
        let (Opcode::Select, &[condition, if_true, if_false]) = (self[choice].op.opcode(), &self[choice].inputs[..])
        else {
            return None;
        };
        let arms = [self.outcomes(if_true, holds, place, steps)?, self.outcomes(if_false, holds, place, steps)?];
        Some(self.select(condition, arms, place))
    }

    pub fn expand_call(&mut self, kind: Intrinsic, inputs: &[NodeId], ty: TypeId, place: Place) -> NodeId {
        let above = match kind {
            Intrinsic::SCmp => Predicate::Sgt,
            Intrinsic::UCmp => Predicate::Ugt,
            _ => return self.convert_saturating(inputs[0], ty, kind == Intrinsic::FpToSiSat, place),
        };
        let [below, above] = [above.swapped(), above].map(|predicate| {
            let holds = self.compare(predicate, inputs[0], inputs[1], place);
            self.cast(Opcode::SExt, holds, ty, place)
        });
        self.binary(Opcode::Sub, below, above, place)
    }

    /// The conversion is poison out of range, where it is not selected.
    fn convert_saturating(&mut self, input: NodeId, ty: TypeId, is_signed: bool, place: Place) -> NodeId {
        let (bits, float, lanes) = (lane_bits(ty), self[input].lane, self[input].lanes);
        let (least, most) = if is_signed {
            (Int::signed_min(bits).signed(), Int::signed_max(bits).signed())
        } else {
            (0, (1 << bits) - 1)
        };
        let mut all = |ty, bits| {
            let scalar = self.constant(ty, bits, place);
            if lanes == 1 { scalar } else { self.splat(scalar, lanes, place) }
        };
        // Both are zero or powers of two, and so exact.
        let [floor, ceiling] = [least, most + 1].map(|bound| all(float, float_bits(float, bound as f64)));
        let [least, most, zero] = [least, most, 0].map(|bound| all(TypeId::I32, bound as u64));
        let input = self.freeze(input, place);
        let mut result =
            self.cast(if is_signed || bits < 32 { Opcode::FPToSI } else { Opcode::FPToUI }, input, TypeId::I32, place);
        let cases = [(Predicate::FUle, floor, least), (Predicate::Oge, ceiling, most), (Predicate::Uno, input, zero)];
        for (predicate, bound, value) in cases.into_iter().take(2 + usize::from(is_signed)) {
            let applies = self.compare(predicate, input, bound, place);
            result = self.select(applies, [value, result], place);
        }
        self.cast(Opcode::Trunc, result, ty, place)
    }
}
