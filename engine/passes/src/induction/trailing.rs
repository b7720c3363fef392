//! Phis that keep a constant distance from each other. Rotation leaves such a pair where a loop tests `i + 1`, and
//! one of the two then has no step of its own.

use irmill_analysis::evolution::entry_and_next;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::{as_gep, gep_offset};
use irmill_analysis::poison::poison_implies;
use irmill_ir::{Flags, Func, Inst, Opcode, Value};
use smallvec::SmallVec;

use crate::edit::{Builder, erase_with_operands};

/// How many phis of one header are paired, and how many additions are looked through.
const MAX_PHIS: usize = 12;
const MAX_STEPS: usize = 3;

/// A value as a base plus a constant.
struct Sum {
    value: Value,
    /// `Value::NONE` for an integer constant.
    base: Value,
    offset: i64,
    /// What all the additions promise.
    flags: Flags,
    steps: SmallVec<[Inst; MAX_STEPS]>,
}

impl Sum {
    fn of(func: &Func, value: Value) -> Self {
        let small = |value: Value| func.as_int(value)?.to_i64().filter(|number| number.unsigned_abs() < 1 << 31);
        let mut sum = Self { value, base: value, offset: 0, flags: Flags::all(), steps: SmallVec::new() };
        if let Some(offset) = small(value) {
            let flags = if offset < 0 { Flags::NSW } else { Flags::NO_WRAP };
            return Self { base: Value::NONE, offset, flags, ..sum };
        }
        while let Some(inst) = sum.base.as_inst().filter(|_| sum.steps.len() < MAX_STEPS) {
            let (offset, flags) = match (func.op(inst), func.flags(inst)) {
                (Opcode::Add, flags) => (small(func.operand(inst, 1)), flags),
                (Opcode::Or, Flags::DISJOINT) => (small(func.operand(inst, 1)), Flags::NO_WRAP),
                (Opcode::Gep, flags) => {
                    (as_gep(func, sum.base).and_then(|(head, operands)| gep_offset(func, head, operands)), flags)
                }
                _ => break,
            };
            let Some(offset) = offset else { break };
            sum.flags &= if offset < 0 { flags - Flags::NUW } else { flags };
            (sum.base, sum.offset) = (func.operand(inst, 0), sum.offset + offset);
            sum.steps.push(inst);
        }
        sum
    }

    fn distance_above(&self, other: &Self) -> Option<i64> {
        (self.base == other.base).then_some(self.offset - other.offset)
    }
}

/// Replaces each phi that stays a constant above another by that sum, and says how many there were.
pub(super) fn merge(func: &mut Func, loops: &Loops, id: Loop) -> usize {
    std::iter::from_fn(|| merge_pair(func, loops, id)).count()
}

fn merge_pair(func: &mut Func, loops: &Loops, id: Loop) -> Option<()> {
    let header = loops.header(id);
    func.phis(header).nth(1)?;
    let describe = |phi: Inst| {
        let (first, next) = entry_and_next(func, loops, phi, id)?;
        Some((phi, [first, next].map(|value| Sum::of(func, value))))
    };
    let phis: SmallVec<[_; 4]> = func.phis(header).take(MAX_PHIS).filter_map(describe).collect();
    let mut pairs = phis.iter().flat_map(|low| phis.iter().map(move |high| (low, high)));
    let ((low, lows), (high, highs), distance) =
        pairs.find_map(|(low, high)| Some((low, high, fixed_distance(func, low, high)?)))?;
    let before = func.insertion_point(header)?;
    let test = loops.latch(func, id).and_then(|latch| func.branch(latch)).map(|(condition, _)| condition);
    let mut flags = lows.iter().chain(highs).fold(Flags::all(), |flags, sum| flags & sum.flags);
    // The lower phi must not be poison where the higher one was not.
    for (index, (lower, higher)) in lows.iter().zip(highs).enumerate() {
        let is_tested = index == 1 && test.is_some_and(|test| poison_implies(func, lower.value, test));
        let lies_between = (0..=higher.offset).contains(&lower.offset) && lower.steps.len() == 1;
        let is_implied = lies_between && higher.flags.contains(lower.flags) && func.op_of(lower.value) != Opcode::Or;
        if !is_tested && !is_implied && !poison_implies(func, lower.value, higher.value) {
            lower.steps.iter().for_each(|&step| make_plain_sum(func, step));
            flags = Flags::NONE;
        }
    }

    let mut builder = Builder::new(func, before);
    let sum = match builder.func.module.types.is_ptr(builder.func.ty(*low)) {
        true => builder.offset_by(low.value(), distance, flags & (Flags::INBOUNDS | Flags::NO_WRAP)),
        false => builder.binary_by(Opcode::Add, flags & Flags::NO_WRAP, low.value(), distance.into()),
    };
    func.replace_uses(high.value(), sum);
    erase_with_operands(func, *high);
    Some(())
}

/// How far the second phi is above the first, on entry and after each iteration alike.
fn fixed_distance(func: &Func, (low, lows): &(Inst, [Sum; 2]), (high, highs): &(Inst, [Sum; 2])) -> Option<i64> {
    let distance = highs[0].distance_above(&lows[0]).filter(|&distance| distance > 0)?;
    let bits = func.module.types.scalar_bits(func.ty(*low));
    let fits = func.ty(*low) == func.ty(*high) && (8..=64).contains(&bits) && distance >> (bits - 1) == 0;
    (fits && highs[1].distance_above(&lows[1]) == Some(distance)).then_some(distance)
}

fn make_plain_sum(func: &mut Func, step: Inst) {
    let mut head = func.head(step).with_flags(Flags::NONE);
    if head.op == Opcode::Or {
        head.op = Opcode::Add;
    }
    func.set_head(step, head);
}
