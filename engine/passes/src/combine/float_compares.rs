//! Compares and class tests of floats, and other folds by the numbers that a float may be.

use irmill_analysis::bits::{known_bits, sign_bits};
use irmill_analysis::floats::{Classes, class_test, constant, intrinsic_name, is_ieee, number, possible};
use irmill_ir::{Attr, AttrKind, Flags, Func, Head, Inst, Int, Intrinsic, Opcode, Predicate, TypeKind, Value};

use super::floats::{argument_of, narrowed, negated, negated_constant};
use super::{Folded, in_place};
use crate::edit::{Builder, erase_if_dead};

/// A predicate's number has a bit for each order that it accepts.
const EQUAL: u8 = Predicate::Oeq as u8;
const GREATER: u8 = Predicate::Ogt as u8;
const LESS: u8 = Predicate::Olt as u8;
const UNORDERED: u8 = Predicate::Uno as u8;

pub(super) fn fold(func: &mut Func, compare: Inst) -> Option<Value> {
    [decide, with_simpler_operands, as_integers].into_iter().find_map(|fold| fold(func, compare))
}

/// Decides a compare that holds for all or none of the orders that its operands can be in.
fn decide(func: &mut Func, compare: Inst) -> Option<Value> {
    let (head, [left, right]) = (func.head(compare), func.leading(compare));
    let of = |value| possible(func, value).map(|floats| floats.within(!Classes::barred_by(head.flags)));
    let is_opaque = |value| func.op_of(value) == Opcode::Load;
    let sides = (right.is_const() || !(is_opaque(left) || is_opaque(right))).then(|| of(left).zip(of(right))).flatten();
    let mut orders = sides.map_or(Predicate::True as u8, |(left, right)| left.orders(right));
    for (lesser, greater, impossible) in [(left, right, GREATER), (right, left, LESS)] {
        if argument_of(func, lesser, Intrinsic::Floor) == Some(greater)
            || argument_of(func, greater, Intrinsic::Ceil) == Some(lesser)
            || left == right
        {
            orders &= !impossible;
        }
    }
    let accepted = head.predicate() as u8 & orders;
    (accepted == 0 || accepted == orders).then(|| func.module.int(head.ty, (accepted != 0).into()))
}

/// What a value is made from by an operation that keeps its order to every number.
fn in_same_order(func: &Func, value: Value) -> Option<Value> {
    let inst = value.as_inst()?;
    match func.op(inst) {
        Opcode::FAdd if number(func.module, func.operand(inst, 1)) == Some(0.0) => Some(func.operand(inst, 0)),
        Opcode::Call if intrinsic_name(func, inst)? == b"canonicalize" => Some(func.operand(inst, 1)),
        _ => None,
    }
    .filter(|_| is_ieee(func))
}

fn with_simpler_operands(func: &mut Func, compare: Inst) -> Option<Value> {
    let (head, [left, right]) = (func.head(compare), func.leading(compare));
    let (predicate, inner) = (head.predicate(), left.as_inst());
    let is_zero = number(func.module, right) == Some(0.0) && is_ieee(func);
    // The predicate that accepts what this one would if each order were another.
    let mapped = |[less, equal, greater]: [u8; 3]| {
        let accepts = |order: u8, bit: u8| if predicate as u8 & order != 0 { bit } else { 0 };
        Predicate::from_code(
            (accepts(less, LESS) | accepts(equal, EQUAL) | accepts(greater, GREATER) | predicate as u8 & UNORDERED)
                .into(),
        )
    };
    let (predicate, operands) = match (negated(func, left), inner.map_or(Opcode::None, |inner| func.op(inner))) {
        (Some(left), _) => {
            (predicate.swapped(), [left, negated(func, right).or_else(|| negated_constant(func, right))?])
        }
        _ if let Some(left) = in_same_order(func, left) => (predicate, [left, right]),
        _ if let Some(right) = in_same_order(func, right) => (predicate, [left, right]),
        (_, Opcode::Call) if is_zero && let Some(size) = argument_of(func, left, Intrinsic::Fabs) => {
            (mapped([GREATER, EQUAL, GREATER])?, [size, right])
        }
        (_, Opcode::Call) if is_zero && let Some(square) = argument_of(func, left, Intrinsic::Sqrt) => {
            (mapped([UNORDERED, EQUAL, GREATER])?, [square, right])
        }
        // Only two like infinities are equal with no difference of zero, and subnormal numbers keep all others apart.
        (_, Opcode::FSub)
            if is_zero
                && (func.flags(inner?).intersects(Flags::NNAN | Flags::NINF)
                    || [0, EQUAL | UNORDERED].contains(&(predicate as u8 & (EQUAL | UNORDERED)))) =>
        {
            (predicate, func.leading(inner?))
        }
        (_, Opcode::FPExt) => {
            let left = func.operand(inner?, 0);
            let ty = func.ty(left);
            (predicate, [left, narrowed(func, right, ty)?])
        }
        _ => return None,
    };
    // The flags spoke of other values.
    let flags = head.flags - Flags::POISON;
    Some(Builder::new(func, compare).emit(Head::compare(predicate, head.ty).with_flags(flags), &operands))
}

/// The integer that a float is converted from, whether it is signed, and the number of digits that the float has.
fn converted(func: &Func, value: Value) -> Option<(Value, bool, u32)> {
    let cast = value.as_inst().filter(|&cast| matches!(func.op(cast), Opcode::SIToFP | Opcode::UIToFP))?;
    let digits = match func.module.types.scalar_kind(func.ty(value)) {
        TypeKind::BFloat => 8,
        TypeKind::Half => 11,
        TypeKind::Float => 24,
        _ => 53,
    };
    Some((func.operand(cast, 0), func.op(cast) == Opcode::SIToFP, digits))
}

fn is_exact(func: &Func, (int, is_signed, digits): (Value, bool, u32)) -> bool {
    known_bits(func, int).is_some_and(|bits| {
        bits.width() - if is_signed { sign_bits(func, int) } else { bits.leading_zeros() } <= digits
    })
}

/// Rounding keeps the order of an integer to a bound that is below all that is rounded.
fn as_integers(func: &mut Func, compare: Inst) -> Option<Value> {
    let (head, [left, right]) = (func.head(compare), func.leading(compare));
    let ((int, is_signed, digits), bound) = (converted(func, left)?, number(func.module, right)?);
    let width = func.module.types.int_width(func.module.types.scalar(func.ty(int)))?;
    let (floor, orders) = (bound.floor() as i128, head.predicate() as u8 & !UNORDERED);
    let narrow = Int::from_signed(width, floor);
    if !(bound.abs() < 2f64.powi(digits as i32)
        && floor == if is_signed { narrow.signed() } else { narrow.unsigned() as i128 })
    {
        return None;
    }
    // At the floor of a fraction, the integer is less.
    let orders =
        if bound.fract() == 0.0 { orders } else { orders & !EQUAL | if orders & LESS != 0 { EQUAL } else { 0 } };
    use Predicate::*;
    let predicate = *[Eq, Ugt, Uge, Ult, Ule, Ne].get(usize::from(orders).checked_sub(1)?)?;
    let mut builder = Builder::new(func, compare);
    let bound = builder.int(builder.func.ty(int), floor);
    Some(builder.compare(if is_signed { predicate.to_signed() } else { predicate }, int, bound))
}

/// An integer that became a float exactly comes back as it was, or is poison.
pub(super) fn round_trip(func: &mut Func, cast: Inst) -> Option<Value> {
    let ((int, is_signed, _), ty) =
        (converted(func, func.operand(cast, 0)).filter(|&source| is_exact(func, source))?, func.head(cast).ty);
    Some(Builder::new(func, cast).resize(int, ty, is_signed))
}

/// A converted integer keeps its sign bit, and has no bit set only if it is zero.
#[inline]
pub(super) fn test_of_bits(func: &mut Func, compare: Inst) -> Option<Value> {
    let (head, [bits, bound]) = (func.head(compare), func.leading(compare));
    let (float, types) = (func.operand(func.def(bits, Opcode::BitCast)?, 0), &func.module.types);
    let ((int, is_signed, _), bound) = (converted(func, float)?, func.module.as_splat_int(bound)?.signed());
    if types.scalar_bits(func.ty(float)) != types.scalar_bits(func.ty(bits))
        || types.scalar_kind(func.ty(float)) == TypeKind::PpcFp128
        || types.is_vector(func.ty(float)) != types.is_vector(func.ty(bits))
    {
        return None;
    }
    let mut builder = Builder::new(func, compare);
    let (predicate, bound) = match (head.predicate(), bound) {
        (test @ (Predicate::Eq | Predicate::Ne), 0) => (test, 0),
        (Predicate::Slt, 0) | (Predicate::Sgt, -1) if !is_signed => return Some(builder.int(head.ty, -bound)),
        (Predicate::Slt, 0) | (Predicate::Sgt, -1 | 0) if is_signed => (head.predicate(), bound),
        (Predicate::Slt, 1) if is_signed => (Predicate::Sle, 0),
        _ => return None,
    };
    let bound = builder.int(builder.func.ty(int), bound);
    Some(builder.compare(predicate, int, bound))
}

pub(super) fn decide_class(func: &mut Func, call: Inst) -> Option<Value> {
    let ((tested, classes), ty) = (class_test(func, call)?, func.head(call).ty);
    let candidates = possible(func, tested).map_or(Classes::all(), |floats| floats.classes);
    if classes.contains(candidates) || !classes.intersects(candidates) {
        return Some(func.module.int(ty, classes.intersects(candidates).into()));
    }
    compare_for_class(func, call, tested, classes)
}

/// One compare for a test that takes all NaNs alike, and likewise all infinities and all finite numbers.
fn compare_for_class(func: &mut Func, call: Inst, tested: Value, classes: Classes) -> Option<Value> {
    let finite = !(Classes::NAN | Classes::INFINITY);
    let mut accepted = 0;
    for (group, orders) in [(Classes::NAN, UNORDERED), (Classes::INFINITY, EQUAL), (finite, LESS | GREATER)] {
        accepted |= if classes.contains(group) { orders } else { (!classes.intersects(group)).then_some(0)? };
    }
    // A compare signals what a class test does not.
    let predicate = Predicate::from_code(accepted.into()).filter(|_| !func.has_attr(AttrKind::StrictFp))?;
    let (is_for_nan, ty) = (matches!(predicate, Predicate::Ord | Predicate::Uno), func.ty(tested));
    let bound = constant(func.module, ty, if is_for_nan { 0.0 } else { f64::INFINITY })?;
    let (head, mut builder) = (Head::compare(predicate, func.head(call).ty), Builder::new(func, call));
    let size = if is_for_nan { tested } else { builder.intrinsic(Intrinsic::Fabs, &[tested]) };
    Some(builder.emit(head, &[size, bound]))
}

/// A result of a class that the function rules out is poison, so what only gives such results can go.
#[inline]
pub(super) fn fold_return(func: &mut Func, ret: Inst) -> Folded {
    let (attrs, list) = (&func.module.attrs, func.global().attrs);
    let barred = attrs.find(attrs.of_result(list), AttrKind::NoFpClass).map(Attr::int)?;
    let value = *func.operands(ret).first()?;
    let simpler =
        for_classes(func, value, !Classes::from_bits_truncate(barred as u16), 3).filter(|&simpler| simpler != value)?;
    func.set_operand(ret, 0, simpler);
    erase_if_dead(func, value);
    in_place("floats")
}

/// A simpler value that agrees with this one wherever that is of a wanted class.
fn for_classes(func: &mut Func, value: Value, wanted: Classes, depth: u32) -> Option<Value> {
    let (inst, ty, floats) = (value.as_inst()?, func.ty(value), possible(func, value)?.within(wanted));
    // These may give the preferred NaN in place of any other, where those that only move bits may not.
    let computes = !matches!(func.intrinsic(inst), Intrinsic::None | Intrinsic::Fabs | Intrinsic::CopySign)
        && func.is_speculatable(inst);
    let makes_nan = func.op(inst).is_binary()
        || matches!(func.op(inst), Opcode::FPExt | Opcode::FPTrunc)
        || computes && func.intrinsic(inst) != Intrinsic::Other;
    match floats.single() {
        _ if floats.classes.is_empty() => return Some(func.module.poison(ty)),
        Some(number) => return constant(func.module, ty, number),
        None if makes_nan && wanted.contains(Classes::QUIET_NAN) && floats.pieces().next().is_none() => {
            return constant(func.module, ty, f64::NAN);
        }
        None => {}
    }
    let is_unwanted = |func: &Func, value, wanted| possible(func, value).is_some_and(|floats| !floats.may_be(wanted));
    let [_, x, y] = func.padded(inst);
    let (index, inner) = match (func.op(inst), func.intrinsic(inst)) {
        _ if func.flags(inst).contains(Flags::NSZ) => return None,
        (Opcode::Select, _) if is_unwanted(func, x, wanted) => return Some(y),
        (Opcode::Select, _) if is_unwanted(func, y, wanted) => return Some(x),
        (Opcode::FNeg, _) => (0, wanted.negated()),
        (_, Intrinsic::Fabs) => (1, (wanted - Classes::NEGATIVE) | (wanted - Classes::NEGATIVE).negated()),
        (_, Intrinsic::CopySign) => (1, wanted | wanted.negated()),
        (_, Intrinsic::Minimum | Intrinsic::Maximum) if !wanted.intersects(Classes::NAN) => (1, !Classes::NAN),
        _ => return None,
    };
    let old = Some(func.operand(inst, index)).filter(|_| depth > 0 && func.has_one_use(value))?;
    let new = for_classes(func, old, inner, depth - 1)?;
    func.set_operand(inst, index, new);
    erase_if_dead(func, old);
    None
}
