//! Clamps that are spelled with one test of the range, as in `(unsigned) x > 255 ? ~x >> 31 : x`. As a minimum and a
//! maximum, they become saturating instructions in vector code.

use irmill_analysis::range::Range;
use irmill_ir::{Func, Inst, Intrinsic, Opcode, Value};

use super::compares::as_membership;
use super::{Folded, into};
use crate::edit::Builder;

/// How many operations may lead from the clamped number to its limit.
const MAX_DEPTH: u32 = 4;

/// For a select, or the truncation of one. Only the bits that it keeps of each limit must be right.
#[inline]
pub(super) fn fold(func: &mut Func, root: Inst) -> Folded {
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
