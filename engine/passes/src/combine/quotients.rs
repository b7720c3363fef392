//! Divisions that something cheaper can stand for: a compare, a shift, or a narrower division.

use irmill_analysis::bits::known_bits;
use irmill_analysis::evolution::Span;
use irmill_ir::{Flags, Func, Head, Inst, Int, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::compares::as_membership;
use super::{Folded, into};
use crate::edit::Builder;

#[inline]
pub(super) fn fold_compare(func: &mut Func, compare: Inst) -> Folded {
    let is_quotient = |side| matches!(func.op_of(side), Opcode::UDiv | Opcode::SDiv);
    if !func.leading::<2>(compare).into_iter().any(is_quotient) {
        return None;
    }
    test_dividend(func, compare).or_else(|| test_overflow(func, compare))
}

/// Dividing by a positive constant keeps the order of numbers, so a run of quotients comes from a run of dividends.
fn test_dividend(func: &mut Func, compare: Inst) -> Folded {
    let (quotient, members) = as_membership(func, compare)?;
    let division = quotient.as_inst().filter(|&inst| matches!(func.op(inst), Opcode::UDiv | Opcode::SDiv))?;
    let ([dividend, divisor], signed) = (func.leading(division), func.op(division) == Opcode::SDiv);
    let divisor = func.module.as_splat_int(divisor)?;
    // A quotient that stays may be about to be clamped, which takes a compare of that very value.
    if !func.has_one_use(quotient) && !func.head(compare).predicate().is_equality() {
        return None;
    }
    let by = Some(if signed { divisor.signed() } else { divisor.unsigned() as i128 }).filter(|&by| by > 1)?;
    let is_inside = members.as_interval(signed).is_some();
    let [low, high] = if is_inside { members } else { members.complement() }.as_interval(signed)?;
    // Division rounds towards zero, so the remainders lie on the far side of each multiple.
    let window = Span::window(divisor.width(), signed);
    let low = low.saturating_mul(by).saturating_sub(if low > 0 { 0 } else { by - 1 }).max(window.low);
    let high = high.saturating_mul(by).saturating_add(if high < 0 { 0 } else { by - 1 }).min(window.high);
    if low > high || [low, high] == [window.low, window.high] {
        let ty = func.head(compare).ty;
        return into("compares decided", func.module.int(ty, ((low <= high) == is_inside).into()));
    }
    let [start, count] = if is_inside { [low, high - low + 1] } else { [high + 1, low - high - 1] };
    let test = Builder::new(func, compare).is_in_run(dividend, divisor.with(start), divisor.with(count));
    into("quotients compared", test)
}

/// `MAX / x < y` and `x * y / x != y` both ask whether the product overflows. The division has ruled out a zero `x`.
fn test_overflow(func: &mut Func, compare: Inst) -> Folded {
    let ([left, right], predicate) = (func.leading(compare), func.head(compare).predicate());
    let spelled = |(quotient, predicate, other): (Value, Predicate, Value)| {
        let [dividend, factor] = func.leading(func.def(quotient, Opcode::UDiv).filter(|_| func.has_one_use(quotient))?);
        let is_product = |product| [[factor, other], [other, factor]].contains(&func.leading(product));
        let is_test = match predicate {
            Predicate::Ult | Predicate::Uge => func.as_int(dividend).is_some_and(Int::is_all_ones),
            Predicate::Eq | Predicate::Ne => func.def(dividend, Opcode::Mul).is_some_and(is_product),
            _ => false,
        };
        is_test.then_some(([factor, other], matches!(predicate, Predicate::Ult | Predicate::Ne)))
    };
    let (factors, overflows) =
        [(left, predicate, right), (right, predicate.swapped(), left)].into_iter().find_map(spelled)?;
    let ty = Some(func.ty(left)).filter(|&ty| func.module.types.int_width(ty).is_some_and(|width| width <= 64))?;
    let pair = func.module.types.tuple(&[ty, TypeId::I1]);
    let mut builder = Builder::new(func, compare);
    let product = builder.call(Intrinsic::UMulWithOverflow, &[ty], pair, &factors);
    let bit = builder.emit(Head::new(Opcode::ExtractValue, TypeId::I1), &[product, Value::index(1)]);
    into("overflow tests", if overflows { bit } else { builder.not(bit) })
}

#[inline]
pub(super) fn fold_division(func: &mut Func, division: Inst) -> Folded {
    match func.op(division) {
        Opcode::SDiv => merge_constants(func, division),
        Opcode::UDiv if let merged @ Some(_) = merge_constants(func, division) => merged,
        _ => by_power_of_two(func, division).or_else(|| narrow(func, division)),
    }
}

/// An unsigned divisor that is a shifted power of two, or one of two such. Had its bit been shifted out, the division
/// would be undefined.
fn by_power_of_two(func: &mut Func, division: Inst) -> Folded {
    let [dividend, divisor] = func.leading(division);
    let logarithm = |value| Some(func.module.as_splat_int(value).filter(|int| int.is_power_of_two())?.trailing_zeros());
    let (choice, ty) = (divisor.as_inst()?, func.ty(divisor));
    let (variable, first, second) = match (func.op(choice), func.operands(choice)) {
        (Opcode::Shl, &[power, amount]) => (amount, logarithm(power)?, None),
        (Opcode::Select, &[condition, one, other]) => (condition, logarithm(one)?, Some(logarithm(other)?)),
        _ => return None,
    };
    let mut builder = Builder::new(func, division);
    if builder.func.op(division) == Opcode::URem {
        let mask = builder.binary_by(Opcode::Add, Flags::NONE, divisor, -1);
        return into("divisions by powers of two", builder.binary(Opcode::And, Flags::NONE, dividend, mask));
    }
    let first = builder.int(ty, first.into());
    let amount = match second.map(|second| builder.int(ty, second.into())) {
        Some(second) => builder.select(variable, first, second),
        None => builder.binary(Opcode::Add, Flags::NONE, variable, first),
    };
    into("divisions by powers of two", builder.binary(Opcode::LShr, Flags::NONE, dividend, amount))
}

/// A division by a constant takes in an exact product with one, or an earlier such division.
fn merge_constants(func: &mut Func, division: Inst) -> Folded {
    let (op, [dividend, divisor]) = (func.op(division), func.leading(division));
    let (inner, divisor) = (dividend.as_inst()?, func.module.as_splat_int(divisor)?);
    let positive = |int: Int| int.to_i64().map(i128::from).filter(|&number| number > 0);
    let constant = func.module.as_splat_int(*func.operands(inner).get(1)?);
    let (by, exact) = (positive(divisor)?, if op == Opcode::SDiv { Flags::NSW } else { Flags::NUW });
    let factor = match func.op(inner) {
        same if same == op => {
            let whole = Some(positive(constant?)? * by).filter(|&whole| divisor.with(whole).signed() == whole)?;
            let source = func.operand(inner, 0);
            return into("divisions merged", Builder::new(func, division).binary_by(op, Flags::NONE, source, whole));
        }
        _ if !func.flags(inner).contains(exact) => return None,
        Opcode::Mul => positive(constant?)?,
        Opcode::Shl => positive(divisor.with(1).shift_left(constant?.shift_amount()?))?,
        _ => return None,
    };
    let (op, flags, rest) = match () {
        () if factor % by == 0 => (Opcode::Mul, exact, factor / by),
        () if by % factor == 0 => (op, Flags::NONE, by / factor),
        () => return None,
    };
    let source = func.operand(inner, 0);
    into("divisions merged", Builder::new(func, division).binary_by(op, flags, source, rest))
}

/// An unsigned division of more than 64 bits is a call of the library, unless its operands are known to be small.
fn narrow(func: &mut Func, division: Inst) -> Folded {
    let (head, operands) = (func.head(division), func.leading::<2>(division));
    let spare = func.module.types.int_width(head.ty)?.checked_sub(64).filter(|&spare| spare > 0)?;
    if !operands.iter().all(|&operand| known_bits(func, operand).is_some_and(|bits| bits.leading_zeros() >= spare)) {
        return None;
    }
    let mut builder = Builder::new(func, division);
    let [dividend, divisor] = operands.map(|operand| builder.resize(operand, TypeId::I64, false));
    let result = builder.binary(head.op, head.flags & Flags::EXACT, dividend, divisor);
    into("divisions narrowed", builder.resize(result, head.ty, false))
}
