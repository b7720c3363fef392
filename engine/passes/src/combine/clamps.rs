//! Clamps that are not spelled as a minimum or a maximum. As those, they become saturating instructions in vector code.

use irmill_analysis::fold::fold as fold_constants;
use irmill_analysis::range::Range;
use irmill_ir::{AttrList, Func, Head, Inst, Intrinsic, Opcode, Predicate, Value};
use smallvec::SmallVec;

use super::compares::as_membership;
use super::{Folded, into};
use crate::edit::Builder;

/// How many operations may lead from the clamped number to its limit.
const MAX_DEPTH: u32 = 4;

/// For a select, or the truncation of one.
#[inline]
pub(super) fn fold(func: &mut Func, root: Inst) -> Folded {
    with_one_test(func, root).or_else(|| (func.op(root) == Opcode::Select).then(|| before_steps(func, root))?)
}

/// `x > C ? f(C) : f(x)` is `f(min(x, C))`. Folds make the first of the second, as they move a test ahead of a sum.
fn before_steps(func: &mut Func, select: Inst) -> Folded {
    let [condition, if_true, if_false] = func.leading(select);
    let compare = func.def(condition, Opcode::ICmp).filter(|_| func.has_one_use(condition))?;
    let ([number, bound], predicate) = (func.leading(compare), func.head(compare).predicate());
    let bound = func.module.as_splat_int(bound)?;
    let (limit, arm, is_beyond) = match [if_true, if_false].map(|arm| func.module.as_splat_int(arm).is_some()) {
        [true, false] => (if_true, if_false, predicate),
        [false, true] => (if_false, if_true, predicate.inverse()),
        _ => return None,
    };
    let (kinds, step) = match is_beyond.to_unsigned() {
        Predicate::Ugt => ([Intrinsic::UMin, Intrinsic::SMin], 1),
        Predicate::Uge => ([Intrinsic::UMin, Intrinsic::SMin], -1),
        Predicate::Ult => ([Intrinsic::UMax, Intrinsic::SMax], -1),
        Predicate::Ule => ([Intrinsic::UMax, Intrinsic::SMax], 1),
        _ => return None,
    };
    let (steps, ty) = (steps_from(func, number, arm)?, func.ty(number));
    // The number on the other side of the test does as well, unless it has wrapped.
    let across = Some(bound + bound.with(step));
    let across = across.filter(|&across| is_beyond.holds(across, bound) != is_beyond.holds(bound, bound));
    let edge = [bound].into_iter().chain(across).find_map(|edge| {
        let edge = func.module.int_value(ty, edge);
        let result = steps.iter().try_fold(edge, |input, &step| {
            let (head, operands) = with_input(func, step, input);
            fold_constants(func.module, head, &operands)
        });
        (result == Some(limit)).then_some(edge)
    })?;
    let mut builder = Builder::new(func, select);
    let limited = builder.intrinsic(kinds[usize::from(is_beyond.is_signed())], &[number, edge]);
    let result = steps.iter().fold(limited, |input, &step| {
        let (head, operands) = with_input(builder.func, step, input);
        builder.emit(head, &operands)
    });
    into("clamps", result)
}

/// The operations that lead from a number to a value, if each has one use and otherwise takes only constants.
fn steps_from(func: &Func, number: Value, mut value: Value) -> Option<SmallVec<[Inst; 4]>> {
    let mut steps = SmallVec::new();
    while value != number {
        let step = value.as_inst().filter(|_| func.has_one_use(value) && steps.len() < MAX_DEPTH as usize)?;
        let inputs = match func.op(step) {
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => func.operands(step),
            op if op.is_int_binary() && !op.is_int_division() => func.operands(step),
            // What a call says of its arguments may not hold of the limit.
            _ if func.intrinsic(step).is_min_max() && func.call(step).signature.attrs == AttrList::EMPTY => {
                func.call(step).args
            }
            _ => return None,
        };
        let mut variables = inputs.iter().filter(|&&input| func.module.as_splat_int(input).is_none());
        value = *variables.next().filter(|variable| !variable.is_const() && variables.next().is_none())?;
        steps.insert(0, step);
    }
    Some(steps).filter(|steps| !steps.is_empty())
}

/// Such a step, with another input.
fn with_input(func: &Func, step: Inst, input: Value) -> (Head, SmallVec<[Value; 3]>) {
    let operands = func.operands(step).iter().map(|&operand| if operand.is_const() { operand } else { input });
    (func.head(step), operands.collect())
}

/// As in `(unsigned) x > 255 ? ~x >> 31 : x`. Only the bits that a truncation keeps of each limit must be right.
fn with_one_test(func: &mut Func, root: Inst) -> Folded {
    let select = match func.op(root) {
        Opcode::Trunc => {
            func.def(func.operand(root, 0), Opcode::Select).filter(|&only| func.has_one_use(only.into()))?
        }
        _ => root,
    };
    let [condition, if_true, if_false] = func.leading(select);
    let compare = func.def(condition, Opcode::ICmp).filter(|&compare| !func.head(compare).predicate().is_signed())?;
    if if_true.is_const() || if_false.is_const() {
        return None;
    }
    let (number, members) = as_membership(func, compare)?;
    let is_number =
        |arm| arm == number || func.def(arm, Opcode::Trunc).is_some_and(|cut| func.operand(cut, 0) == number);
    let (inside, limit) = match () {
        () if is_number(if_true) => (members, if_false),
        () if is_number(if_false) => (members.complement(), if_true),
        () => return None,
    };
    let (ty, width) = (func.head(root).ty, inside.width());
    let ([low, high], [least, most]) = (inside.as_interval(true)?, Range::full(width).bounds(true));
    if low == least || high == most {
        return None;
    }
    let kept = func.module.types.scalar_bits(ty);
    let gives = |[first, last]: [i128; 2], wanted| {
        let limit = range_given(func, limit, (number, Range::wrapping(width, first, last)), MAX_DEPTH);
        limit.is_some_and(|limit| limit.resize(kept, false) == Range::wrapping(kept, wanted, wanted))
    };
    if !gives([least, low - 1], low) || !gives([high + 1, most], high) {
        return None;
    }
    let mut builder = Builder::new(func, root);
    let clamped = [(Intrinsic::SMax, low), (Intrinsic::SMin, high)].into_iter().fold(number, |value, (kind, bound)| {
        let bound = builder.int(builder.func.ty(number), bound);
        builder.intrinsic(kind, &[value, bound])
    });
    into("clamps", builder.resize(clamped, ty, false))
}

/// The range of a value that depends on one number alone, given the range of that.
fn range_given(func: &Func, value: Value, given @ (number, range): (Value, Range), depth: u32) -> Option<Range> {
    if value == number {
        return Some(range);
    }
    let Some(inst) = value.as_inst() else {
        return func.module.as_splat_int(value).filter(|int| int.width() <= Range::MAX_WIDTH).map(Range::exactly);
    };
    let (head, depth) = (func.head(inst), depth.checked_sub(1)?);
    let of = |index| range_given(func, func.operand(inst, index), given, depth);
    let width = Some(func.module.types.scalar_bits(head.ty)).filter(|&width| width <= Range::MAX_WIDTH)?;
    match head.op {
        Opcode::ICmp => Some(Range::of_bool(of(0)?.compare(head.predicate(), of(1)?))),
        Opcode::Select => of(if of(0)?.single()?.is_one() { 1 } else { 2 }),
        Opcode::ZExt | Opcode::SExt | Opcode::Trunc => Some(of(0)?.resize(width, head.op == Opcode::SExt)),
        op if op.is_int_binary() => Some(of(0)?.binary(op, head.flags, of(1)?)),
        _ => None,
    }
}
