//! Which values suit neighbouring lanes.

use std::cmp::Reverse;

use irmill_analysis::alias::Address;
use irmill_ir::{Func, Inst, Intrinsic, Opcode, Value};

use super::Lanes;
use crate::vectorize::graph::Op;
use crate::vectorize::target::lane_bytes;

/// How many levels of operands are compared.
const LOOK_AHEAD: u32 = 2;

/// Whether the first two operands can trade places.
pub fn commutes(op: &Op) -> bool {
    match *op {
        Op::Apply(head) if head.op.is_compare() => head.predicate().swapped() == head.predicate(),
        Op::Apply(head) => head.op.is_commutative(),
        Op::Call(kind, _) => kind.is_min_max() || matches!(kind, Intrinsic::Fma | Intrinsic::FMulAdd),
        _ => false,
    }
}

/// Swaps the operands of each lane that `may_swap`, if they then follow the lane before better.
pub fn align_operands(func: &Func, left: &mut Lanes, right: &mut Lanes, may_swap: impl Fn(usize) -> bool) {
    for lane in (1..left.len()).filter(|&lane| may_swap(lane)) {
        let score = |first, second| {
            affinity(func, left[lane - 1], first, LOOK_AHEAD) + affinity(func, right[lane - 1], second, LOOK_AHEAD)
        };
        if !right[lane].is_const() && score(right[lane], left[lane]) > score(left[lane], right[lane]) {
            std::mem::swap(&mut left[lane], &mut right[lane]);
        }
    }
}

/// The operands of binary operations, if there are no more of them than operations, as with the sums and differences of
/// pairs. Each is in the lane of one of its users, so one vector and two shuffles give both sides.
pub fn butterfly_inputs(func: &Func, insts: &[Inst]) -> Option<Lanes> {
    let mut inputs = Lanes::new();
    for &inst in insts.iter().filter(|&&inst| func.op(inst).is_binary()) {
        inputs.push(*func.operands(inst).iter().find(|&operand| !inputs.contains(operand) && !operand.is_const())?);
    }
    let is_covered = |&inst: &Inst| func.operands(inst).iter().all(|operand| inputs.contains(operand));
    (inputs.len() == insts.len() && insts.len() > 2 && insts.iter().all(is_covered)).then_some(inputs)
}

/// How well `next` would do in the lane after `value`.
fn affinity(func: &Func, value: Value, next: Value, depth: u32) -> u32 {
    let (first, second) = match (value.as_inst(), next.as_inst()) {
        _ if value == next => return 4,
        (Some(first), Some(second)) if func.block_of(first) == func.block_of(second) => (first, second),
        _ => return if value.is_const() && next.is_const() { 3 } else { 0 },
    };
    match func.op(first) {
        op if op != func.op(second) => u32::from(op.is_binary() && func.op(second).is_binary()),
        Opcode::Load => {
            let address = |load| Address::of(func, func.operand(load, 0));
            match address(second).zip(address(first)).and_then(|(second, first)| second.distance_from(&first)) {
                Some(distance) if Some(distance.abs()) == lane_bytes(func.ty(first)) => 6,
                Some(_) => 2,
                None => 1,
            }
        }
        op if depth == 0 || !op.is_pure() && op != Opcode::Call => 2,
        op => {
            let (ours, theirs) = (func.operands(first), func.operands(second));
            let below = |(&value, &next)| affinity(func, value, next, depth - 1);
            let straight: u32 = ours.iter().zip(theirs).take(4).map(below).sum();
            let crossed = if op.is_commutative() { ours.iter().zip(theirs.iter().rev()).map(below).sum() } else { 0 };
            2 + straight.max(crossed)
        }
    }
}

/// The terms of a reduction with the largest group of like instructions at the front, and the size of that group.
pub fn like_leaves_first(func: &Func, leaves: &[Value]) -> (Lanes, usize) {
    let kind =
        |leaf: Value| leaf.as_inst().map(|inst| (func.op(inst) as u8, func.intrinsic(inst) as u8, func.block_of(inst)));
    let alike = |leaf| kind(leaf).map_or(0, |ours| leaves.iter().filter(|&&other| kind(other) == Some(ours)).count());
    let mut sorted = Lanes::from_slice(leaves);
    sorted.sort_by_cached_key(|&leaf| (Reverse(alike(leaf)), kind(leaf), leaf.as_inst().map(|inst| func.rank(inst))));
    let count = alike(sorted[0]);
    (sorted, count)
}
