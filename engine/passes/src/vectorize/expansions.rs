//! Operations that x86 has no vector instruction for, spelled out in those that it has.

use irmill_ir::{Func, Inst, Int, Intrinsic, Opcode, Predicate, TypeId};

use super::graph::{Graph, NodeId, Op, Place};
use super::target::{is_float, lane_bits};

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
        let [floor, ceiling] = [least, most + 1].map(|bound| {
            all(float, if float == TypeId::FLOAT { (bound as f32).to_bits().into() } else { (bound as f64).to_bits() })
        });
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
