//! How the sides of an exit test are ordered when both are offsets from one value, as in `for (i = x - 1; i <= x + 1; …)`.
//! Expressions wrap, so this is read from the flags of the instructions. Had one of those wrapped, the first test would
//! branch on poison.

use irmill_ir::{Flags, Func, Inst, Opcode, Predicate, Value};

use super::{Evolution, entry_and_next};
use crate::loops::Loop;
use crate::pointers::gep_offset;

/// How many instructions may lie between the common value and the test.
const MAX_STEPS: usize = 8;

impl Evolution {
    /// The strict order of the sides of a compare in a loop's first iteration.
    pub(super) fn first_order(
        &self,
        func: &Func,
        id: Loop,
        compare: Inst,
        sides: [Value; 2],
        signed: bool,
    ) -> Option<Predicate> {
        let is_rising = |signed| {
            let [(base, left), (other, right)] = sides.map(|side| self.first_offset(func, id, side, signed));
            (base == other && left != right).then_some(left < right)
        };
        // Numbers of one sign have the same order in both readings.
        let has_one_sign = func.flags(compare).contains(Flags::SAMESIGN);
        let less = if signed { Predicate::Slt } else { Predicate::Ult };
        Some(if is_rising(signed).or_else(|| has_one_sign.then(|| is_rising(!signed))?)? {
            less
        } else {
            less.swapped()
        })
    }

    /// A value and a number whose sum, as unbounded integers, is `value` in the first iteration.
    fn first_offset(&self, func: &Func, id: Loop, mut value: Value, signed: bool) -> (Value, i128) {
        let (mut offset, exact) = (0, if signed { Flags::NSW } else { Flags::NUW });
        for _ in 0..MAX_STEPS {
            let Some(inst) = value.as_inst() else { break };
            let (head, operands) = (func.head(inst), func.operands(inst));
            let step = match head.op {
                Opcode::Phi if func.block_of(inst) == self.loops.header(id) => {
                    entry_and_next(func, &self.loops, inst, id).map(|(first, _)| (first, 0))
                }
                Opcode::Add if head.flags.contains(exact) => func
                    .as_int(operands[1])
                    .map(|int| (operands[0], if signed { int.signed() } else { int.unsigned() as i128 })),
                Opcode::Gep if !signed && head.flags.contains(Flags::NSW) => {
                    gep_offset(func, head, operands).map(|bytes| (operands[0], bytes.into()))
                }
                Opcode::SExt if signed => Some((operands[0], 0)),
                Opcode::ZExt if !signed || head.flags.contains(Flags::NNEG) => Some((operands[0], 0)),
                Opcode::Trunc if head.flags.contains(exact) => Some((operands[0], 0)),
                _ => None,
            };
            let Some((source, more)) = step.filter(|&(source, _)| Self::width_of(func, source).is_some()) else {
                break;
            };
            (value, offset) = (source, offset + more);
        }
        (value, offset)
    }
}
