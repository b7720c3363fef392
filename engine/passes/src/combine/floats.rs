//! Floating-point folds. Without fast-math flags, only those that are exact for NaN, infinities and both zeros.

use irmill_analysis::fold::fold as fold_constants;
use irmill_ir::{Flags, Func, Head, Inst, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::{Folded, into};
use crate::edit::Builder;

/// A `float` or `double` constant, or a vector that repeats one.
fn number(func: &Func, value: Value) -> Option<f64> {
    if func.module.is_zero(value) {
        return Some(0.0);
    }
    let lane = func.module.splat_lane(value).unwrap_or(value);
    let bits = func.module.scalar_bits(lane)?;
    match func.ty(lane) {
        TypeId::FLOAT => Some(f32::from_bits(bits as u32).into()),
        TypeId::DOUBLE => Some(f64::from_bits(bits as u64)),
        _ => None,
    }
}

pub(super) fn fold(func: &mut Func, inst: Inst) -> Folded {
    let head = func.head(inst);
    let result = match head.op {
        Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv => arithmetic(func, inst),
        Opcode::FCmp => decide_compare(func, inst).or_else(|| narrow_compare(func, inst)),
        Opcode::FPTrunc => narrow_operation(func, inst),
        Opcode::Xor => {
            let compare =
                func.def(func.operand(inst, 0), Opcode::FCmp).filter(|&compare| func.has_one_use(compare.into()))?;
            func.module.as_splat_int(func.operand(inst, 1)).filter(|truth| truth.is_one())?;
            let (old, operands) = (func.head(compare), func.leading::<2>(compare));
            Some(
                Builder::new(func, inst)
                    .emit(Head::compare(old.predicate().inverse(), old.ty).with_flags(old.flags), &operands),
            )
        }
        Opcode::SIToFP | Opcode::UIToFP => {
            let extension = func.operand(inst, 0).as_inst()?;
            let op = match (func.op(extension), head.op) {
                (Opcode::ZExt, _) => Opcode::UIToFP,
                (Opcode::SExt, Opcode::SIToFP) => Opcode::SIToFP,
                _ => return None,
            };
            let source = func.operand(extension, 0);
            Some(Builder::new(func, inst).cast(op, source, head.ty))
        }
        _ => None,
    };
    into("floats", result?)
}

fn arithmetic(func: &mut Func, inst: Inst) -> Option<Value> {
    let (head, [left, right]) = (func.head(inst), func.leading(inst));
    let any_zero = head.flags.contains(Flags::NSZ);
    let is = |value: Value, wanted: f64| {
        number(func, value).is_some_and(|number| number.to_bits() == wanted.to_bits() || any_zero && number == wanted)
    };
    let negated = |value: Value| func.def(value, Opcode::FNeg).map(|negation| func.operand(negation, 0));
    let (op, operands) = match (head.op, negated(left), negated(right)) {
        (Opcode::FAdd, ..) if is(right, -0.0) => return Some(left),
        (Opcode::FSub, ..) if is(right, 0.0) => return Some(left),
        (Opcode::FMul | Opcode::FDiv, ..) if is(right, 1.0) => return Some(left),
        (Opcode::FMul, ..) if is(right, -1.0) => (Opcode::FNeg, [left, Value::NONE]),
        (Opcode::FSub, ..) if is(left, -0.0) => (Opcode::FNeg, [right, Value::NONE]),
        (Opcode::FAdd, _, Some(right)) => (Opcode::FSub, [left, right]),
        (Opcode::FAdd, Some(left), _) => (Opcode::FSub, [right, left]),
        (Opcode::FSub, _, Some(right)) => (Opcode::FAdd, [left, right]),
        (Opcode::FMul | Opcode::FDiv, Some(left), Some(right)) => (head.op, [left, right]),
        (Opcode::FDiv, ..) => (Opcode::FMul, [left, exact_reciprocal(func, right)?]),
        _ => return None,
    };
    let count = if op == Opcode::FNeg { 1 } else { 2 };
    Some(Builder::new(func, inst).emit(Head::new(op, head.ty).with_flags(head.flags), &operands[..count]))
}

/// Only a power of two has one.
fn exact_reciprocal(func: &mut Func, divisor: Value) -> Option<Value> {
    let number =
        number(func, divisor).filter(|number| number.to_bits() << 12 == 0 && (1e-30..1e30).contains(&number.abs()))?;
    let (ty, lane) = (func.ty(divisor), func.module.types.scalar(func.ty(divisor)));
    let bits =
        if lane == TypeId::FLOAT { (number.recip() as f32).to_bits().into() } else { number.recip().to_bits().into() };
    let reciprocal = func.module.scalar_from_bits(lane, bits);
    Some(func.module.splat(ty, reciprocal))
}

/// The value of the narrower type that `value` is an exact extension of.
fn narrowed(func: &mut Func, value: Value, ty: TypeId) -> Option<Value> {
    if !value.is_const() {
        return Some(func.operand(func.def(value, Opcode::FPExt)?, 0)).filter(|&source| func.ty(source) == ty);
    }
    let wide = func.ty(value);
    let narrow = fold_constants(func.module, Head::new(Opcode::FPTrunc, ty), &[value])?;
    (fold_constants(func.module, Head::new(Opcode::FPExt, wide), &[narrow])? == value).then_some(narrow)
}

/// Decides a compare that holds for all or none of the orders that its operands can be in.
fn decide_compare(func: &mut Func, compare: Inst) -> Option<Value> {
    // A predicate's number has a bit for each order that it accepts.
    let [greater, less, unordered, any] =
        [Predicate::Ogt, Predicate::Olt, Predicate::Uno, Predicate::True].map(|one| one as u8);
    let (head, [left, right]) = (func.head(compare), func.leading(compare));
    let is_magnitude = left.as_inst().is_some_and(|left| func.intrinsic(left) == Intrinsic::Fabs);
    let possible = match number(func, right) {
        Some(bound) if bound.is_nan() => unordered,
        Some(f64::INFINITY) => any & !greater,
        Some(bound) if bound == f64::NEG_INFINITY || is_magnitude && bound <= 0.0 => any & !less,
        _ => any,
    };
    let accepted = head.predicate() as u8 & possible;
    (accepted == 0 || accepted == possible).then(|| func.module.int(head.ty, (accepted != 0).into()))
}

fn narrow_compare(func: &mut Func, compare: Inst) -> Option<Value> {
    let (head, [left, right]) = (func.head(compare), func.leading(compare));
    let left = func.operand(func.def(left, Opcode::FPExt)?, 0);
    let right = narrowed(func, right, func.ty(left))?;
    Some(Builder::new(func, compare).emit(head, &[left, right]))
}

/// A `double` has over twice the digits of a `float`, so one operation rounds the same with or without the detour.
fn narrow_operation(func: &mut Func, cast: Inst) -> Option<Value> {
    let ty = func.head(cast).ty;
    let wide = func.operand(cast, 0).as_inst().filter(|&wide| func.has_one_use(wide.into()))?;
    let (head, types) = (func.head(wide), &func.module.types);
    if types.scalar(ty) != TypeId::FLOAT || types.scalar(head.ty) != TypeId::DOUBLE {
        return None;
    }
    if func.intrinsic(wide) == Intrinsic::Fabs {
        let source = narrowed(func, func.operand(wide, 1), ty)?;
        return Some(Builder::new(func, cast).intrinsic(Intrinsic::Fabs, &[source]));
    }
    if !matches!(head.op, Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv) {
        return None;
    }
    let [left, right] = func.leading(wide);
    let operands = [narrowed(func, left, ty)?, narrowed(func, right, ty)?];
    // The narrow result may be infinite where the wide one was not.
    Some(Builder::new(func, cast).emit(head.with_type(ty).with_flags(head.flags - Flags::NINF), &operands))
}
