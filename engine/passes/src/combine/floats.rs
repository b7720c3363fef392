//! Floating-point folds. Without fast-math flags, only those that are exact for NaN, infinities and both zeros.

use irmill_analysis::floats::{Classes, constant, intrinsic_name, is_ieee, number, possible};
use irmill_analysis::fold::fold as fold_constants;
use irmill_analysis::poison::is_well_defined;
use irmill_ir::{Flags, Func, Head, Inst, Intrinsic, Opcode, TypeId, Value};

use super::{Folded, float_compares, into};
use crate::edit::Builder;
use crate::library::identities::apply_identity;

pub(super) fn fold(func: &mut Func, inst: Inst) -> Folded {
    let head = func.head(inst);
    let result = match head.op {
        Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv | Opcode::FRem => {
            with_nan(func, inst).or_else(|| arithmetic(func, inst)).or_else(|| reassociated(func, inst))
        }
        Opcode::FNeg => negation(func, inst),
        Opcode::Call if func.module.types.scalar_kind(head.ty).is_float() => call(func, inst),
        Opcode::FPToSI | Opcode::FPToUI => match func.def(func.operand(inst, 0), Opcode::FPExt) {
            Some(extension) => {
                let narrow = func.operand(extension, 0);
                Some(Builder::new(func, inst).cast(head.op, narrow, head.ty))
            }
            None => float_compares::round_trip(func, inst),
        },
        Opcode::ICmp => float_compares::test_of_bits(func, inst),
        Opcode::FCmp => float_compares::fold(func, inst),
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
    into("floats", result.or_else(|| apply_identity(func, inst))?)
}

/// The value of the narrower type that `value` is an exact extension of.
pub(super) fn narrowed(func: &mut Func, value: Value, ty: TypeId) -> Option<Value> {
    if !value.is_const() {
        return Some(func.operand(func.def(value, Opcode::FPExt)?, 0)).filter(|&source| func.ty(source) == ty);
    }
    let wide = func.ty(value);
    let narrow = fold_constants(func.module, Head::new(Opcode::FPTrunc, ty), &[value])?;
    (fold_constants(func.module, Head::new(Opcode::FPExt, wide), &[narrow])? == value).then_some(narrow)
}

/// A `double` has over twice the digits of a `float`, so one operation rounds the same with or without the detour.
fn narrow_operation(func: &mut Func, cast: Inst) -> Option<Value> {
    let ty = func.head(cast).ty;
    let wide = func.operand(cast, 0).as_inst().filter(|&wide| func.has_one_use(wide.into()))?;
    let (head, types) = (func.head(wide), &func.module.types);
    if types.scalar(ty) != TypeId::FLOAT || types.scalar(head.ty) != TypeId::DOUBLE {
        return None;
    }
    if let Some(exact) = narrow_call(func, cast, wide, ty) {
        return Some(exact);
    }
    if func.intrinsic(wide) == Intrinsic::Sqrt {
        let square = narrowed(func, func.operand(wide, 1), ty)?;
        return Some(Builder::new(func, cast).float_intrinsic(Intrinsic::Sqrt, head.flags, &[square]));
    }
    if !matches!(head.op, Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv) {
        return None;
    }
    let [left, right] = func.leading(wide);
    let operands = [narrowed(func, left, ty)?, narrowed(func, right, ty)?];
    // The narrow result may be infinite where the wide one was not.
    Some(Builder::new(func, cast).emit(head.with_type(ty).with_flags(head.flags - Flags::NINF), &operands))
}

/// A call that picks or rounds values of a narrower type gives such a value, so it can be made in that type.
fn narrow_call(func: &mut Func, before: Inst, call: Inst, ty: TypeId) -> Option<Value> {
    use Intrinsic::*;
    let intrinsic = func.intrinsic(call);
    if !(rounds(intrinsic) || matches!(intrinsic, Fabs | CopySign | MinNum | MaxNum | Minimum | Maximum)) {
        return Option::None;
    }
    let args = func.copy_operands(call)[1..].iter().map(|&arg| narrowed(func, arg, ty)).collect::<Option<Vec<_>>>()?;
    let flags = func.flags(call);
    Some(Builder::new(func, before).float_intrinsic(intrinsic, flags, &args))
}

fn rounds(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven)
}

pub(super) fn negated(func: &Func, value: Value) -> Option<Value> {
    Some(func.operand(func.def(value, Opcode::FNeg)?, 0))
}

/// The first argument of a call of this intrinsic.
pub(super) fn argument_of(func: &Func, value: Value, intrinsic: Intrinsic) -> Option<Value> {
    value.as_inst().filter(|&call| func.intrinsic(call) == intrinsic).map(|call| func.operand(call, 1))
}

fn negate(builder: &mut Builder, flags: Flags, value: Value) -> Value {
    builder.emit(Head::new(Opcode::FNeg, builder.func.ty(value)).with_flags(flags), &[value])
}

/// Whether a value is undef, which may be chosen to be a NaN, or a NaN.
fn is_nan(func: &Func, value: Value) -> bool {
    value.as_pooled().is_some()
        && (func.module.is_undef_or_poison(value) || number(func.module, value).is_some_and(f64::is_nan))
}

/// Arithmetic on a NaN may always give the preferred NaN.
fn with_nan(func: &mut Func, inst: Inst) -> Option<Value> {
    let ty = func.head(inst).ty;
    func.operands(inst).iter().any(|&operand| is_nan(func, operand)).then(|| constant(func.module, ty, f64::NAN))?
}

fn never(func: &Func, value: Value, classes: Classes) -> bool {
    possible(func, value).is_some_and(|floats| !floats.may_be(classes))
}

/// The other operand of an operation that does nothing to it.
pub(super) fn without_identity(func: &Func, head: Head, operands: &[Value]) -> Option<Value> {
    let &[left, right] = operands else { return None };
    let [other, known] = if left.is_const() && head.op.is_commutative() { [right, left] } else { [left, right] };
    let is_identity = match (head.op, number(func.module, known)?) {
        (Opcode::FMul | Opcode::FDiv, factor) => factor == 1.0,
        // Adding plus zero turns minus zero into it.
        (Opcode::FAdd | Opcode::FSub, zero @ 0.0) => {
            zero.is_sign_negative() == (head.op == Opcode::FAdd)
                || head.flags.contains(Flags::NSZ)
                || never(func, other, Classes::MINUS_ZERO)
        }
        _ => false,
    };
    is_identity.then_some(other)
}

fn arithmetic(func: &mut Func, inst: Inst) -> Option<Value> {
    use Opcode::{FAdd, FDiv, FMul, FRem, FSub};
    let (head, [left, right]) = (func.head(inst), func.leading(inst));
    let (any_zero, no_nan) = (head.flags.contains(Flags::NSZ), head.flags.contains(Flags::NNAN));
    let is = |value: Value, wanted: f64| {
        number(func.module, value)
            .is_some_and(|number| number.to_bits() == wanted.to_bits() || any_zero && number == wanted)
    };
    let cancel = || negated(func, left) == Some(right) || negated(func, right) == Some(left);
    let result = match head.op {
        _ if let Some(other) = without_identity(func, head, &[left, right]) => return Some(other),
        _ if !no_nan => None,
        FSub if left == right => Some(0.0),
        FAdd if cancel() => Some(0.0),
        FDiv if left == right => Some(1.0),
        FDiv if cancel() => Some(-1.0),
        FMul if any_zero && is(right, 0.0) => Some(0.0),
        FDiv if any_zero && is(left, 0.0) => Some(0.0),
        FRem => number(func.module, left).filter(|&zero| zero == 0.0),
        _ => None,
    };
    if let Some(result) = result {
        return constant(func.module, head.ty, result);
    }
    let (sizes, sign_flips) = ([left, right].map(|side| argument_of(func, side, Intrinsic::Fabs)), is(right, -1.0));
    let (op, operands) = match (head.op, negated(func, left), negated(func, right)) {
        (FMul | FDiv, ..) if sign_flips => return Some(negate(&mut Builder::new(func, inst), head.flags, left)),
        (FSub, ..) if is(left, -0.0) => return Some(negate(&mut Builder::new(func, inst), head.flags, right)),
        (FAdd, _, Some(right)) => (FSub, [left, right]),
        (FAdd, Some(left), _) => (FSub, [right, left]),
        (FSub, _, Some(right)) => (FAdd, [left, right]),
        (FMul | FDiv, Some(left), Some(right)) => (head.op, [left, right]),
        (FMul | FDiv, Some(left), _) if right.is_const() => (head.op, [left, negated_constant(func, right)?]),
        (FDiv, _, Some(right)) if left.is_const() => (head.op, [negated_constant(func, left)?, right]),
        (FMul | FDiv, ..) if left == right => (head.op, [sizes[0].filter(|&x| is_well_defined(func, x))?; 2]),
        (FDiv, ..) => (FMul, [left, reciprocal(func, right, head.flags)?]),
        (FAdd, ..) if let Some(right) = opposite_product(func, right) => (FSub, [left, right]),
        (FAdd, ..) => (FSub, [right, opposite_product(func, left)?]),
        (FSub, ..) => (FAdd, [left, opposite_product(func, right)?]),
        _ => return None,
    };
    Some(Builder::new(func, inst).emit(Head::new(op, head.ty).with_flags(head.flags), &operands))
}

/// Makes `x * y` beside a product `-x * y` that has one use. Rounding is the same for both signs.
fn opposite_product(func: &mut Func, value: Value) -> Option<Value> {
    let product = func.def(value, Opcode::FMul).filter(|_| func.has_one_use(value))?;
    let (head, [left, right]) = (func.head(product), func.leading(product));
    let factors = negated(func, left).map(|left| [left, right]).or_else(|| Some([left, negated(func, right)?]))?;
    // Where small results are flushed to plus zero, the sign of a zero product would differ.
    is_ieee(func).then(|| Builder::new(func, product).emit(head, &factors))
}

pub(super) fn negated_constant(func: &mut Func, value: Value) -> Option<Value> {
    let head = Head::new(Opcode::FNeg, func.ty(value));
    value.is_const().then(|| fold_constants(func.module, head, &[value]))?
}

/// Only that of a power of two is exact.
fn reciprocal(func: &mut Func, divisor: Value, flags: Flags) -> Option<Value> {
    let (number, ty) = (number(func.module, divisor)?, func.ty(divisor));
    if number.to_bits() << 12 != 0 && !flags.contains(Flags::ARCP) || !number.is_normal() {
        return None;
    }
    let one = constant(func.module, ty, 1.0)?;
    fold_constants(func.module, Head::new(Opcode::FDiv, ty), &[one, divisor])
        .filter(|&result| !func.module.is_zero(result))
}

/// The sign goes into a constant, or the order of a difference.
fn negation(func: &mut Func, inst: Inst) -> Option<Value> {
    let inner = func
        .operand(inst, 0)
        .as_inst()
        .filter(|&inner| func.has_one_use(inner.into()) && func.op(inner).is_binary())?;
    let (head, [left, right], flags) = (func.head(inner), func.leading(inner), func.flags(inst));
    let (op, operands) = match head.op {
        Opcode::FMul | Opcode::FDiv if right.is_const() => (head.op, [left, negated_constant(func, right)?]),
        Opcode::FDiv => (head.op, [negated_constant(func, left)?, right]),
        Opcode::FSub if flags.contains(Flags::NSZ) => (head.op, [right, left]),
        Opcode::FAdd if flags.contains(Flags::NSZ) => (Opcode::FSub, [negated_constant(func, right)?, left]),
        _ => return None,
    };
    Some(Builder::new(func, inst).binary(op, head.flags & flags, operands[0], operands[1]))
}

/// What holds of real numbers, where both operations allow it.
fn reassociated(func: &mut Func, inst: Inst) -> Option<Value> {
    use Opcode::{FAdd, FDiv, FMul, FSub};
    let (head, [left, right]) = (func.head(inst), func.leading(inst));
    let is_sum = matches!(head.op, FAdd | FSub);
    if !head.flags.contains(if is_sum { Flags::REASSOC | Flags::NSZ } else { Flags::REASSOC }) {
        return None;
    }
    let parts = |value: Value| {
        let inner = value
            .as_inst()
            .filter(|&inner| func.op(inner).is_binary() && func.flags(inner).contains(Flags::REASSOC))?;
        Some((func.op(inner), func.operand(inner, 0), func.operand(inner, 1)))
    };
    let (no_nan, first, second) = (head.flags.contains(Flags::NNAN), parts(left), parts(right));
    let both_own = func.has_one_use(left) && func.has_one_use(right);
    let other = |a: Value, b: Value, known: Value| {
        [(a, b), (b, a)].into_iter().find(|&(one, _)| one == known).map(|(_, other)| other)
    };
    let one = constant(func.module, head.ty, 1.0)?;
    let mut builder = Builder::new(func, inst);
    // The new form is `x outer (y inner z)`.
    let (x, outer, y, inner, z) = match (head.op, first, second) {
        (FSub, Some((FAdd, a, b)), _) if let Some(rest) = other(a, b, right) => return Some(rest),
        (FAdd, Some((FSub, a, b)), _) if b == right => return Some(a),
        (FAdd, _, Some((FSub, a, b))) if b == left => return Some(a),
        (FSub, _, Some((FSub, a, b))) if a == left => return Some(b),
        (FSub, _, Some((FAdd, a, b))) if let Some(rest) = other(a, b, left) => {
            return Some(negate(&mut builder, head.flags, rest));
        }
        (FSub, Some((FSub, a, b)), _) if a == right => return Some(negate(&mut builder, head.flags, b)),
        (FDiv, Some((FMul, a, b)), _) if no_nan && let Some(rest) = other(a, b, right) => return Some(rest),
        (FAdd | FSub, Some((FAdd, a, b)), _) | (FMul | FDiv, Some((FMul, a, b)), _)
            if b.is_const() && right.is_const() =>
        {
            (a, if is_sum { FAdd } else { FMul }, b, head.op, right)
        }
        (FMul, Some((FDiv, a, b)), _) if b.is_const() && right.is_const() => (a, FMul, right, FDiv, b),
        (FAdd | FSub, Some((FMul, a, b)), _) if a == right && b.is_const() => (a, FMul, b, head.op, one),
        (FAdd | FSub, _, Some((FMul, a, b))) if a == left && b.is_const() => (a, FMul, one, head.op, b),
        (FAdd | FSub, Some((FMul, a, b)), Some((FMul, c, d))) if both_own => [(a, b), (b, a)]
            .into_iter()
            .find_map(|(common, y)| Some((common, FMul, y, head.op, other(c, d, common)?)))?,
        _ => return None,
    };
    if y.is_const() && z.is_const() {
        fold_constants(builder.func.module, Head::new(inner, head.ty), &[y, z])?;
    }
    let flags = head.flags - Flags::POISON;
    let joined = builder.binary(inner, flags, y, z);
    Some(builder.binary(outer, flags, x, joined))
}

fn call(func: &mut Func, inst: Inst) -> Option<Value> {
    use Intrinsic::*;
    let (intrinsic, flags, [_, x, y, z]) = (func.intrinsic(inst), func.flags(inst), func.padded(inst));
    let inner = x.as_inst().map_or(Other, |inner| func.intrinsic(inner));
    let unsigned =
        |value| negated(func, value).or(argument_of(func, value, Fabs)).or(argument_of(func, value, CopySign));
    let (intrinsic, args): (_, &[Value]) = match intrinsic {
        _ if rounds(intrinsic) && (rounds(inner) || matches!(func.op_of(x), Opcode::SIToFP | Opcode::UIToFP)) => {
            return Some(x);
        }
        Fabs | CopySign if let Some(size) = unsigned(x) => (intrinsic, &[size, y][..func.operands(inst).len() - 1]),
        // The extension comes last, where a truncation or a compare can undo it.
        _ if let Some(extension) = func.def(x, Opcode::FPExt).filter(|_| func.has_one_use(x))
            && (intrinsic == Fabs || is_ieee(func))
            && let Some(exact) = narrow_call(func, inst, inst, func.ty(func.operand(extension, 0))) =>
        {
            let wide = func.ty(x);
            return Some(Builder::new(func, inst).cast(Opcode::FPExt, exact, wide));
        }
        Fabs => return never(func, x, Classes::NEGATIVE | Classes::NAN).then_some(x),
        CopySign if x == y => return Some(x),
        CopySign if never(func, y, Classes::NEGATIVE | Classes::NAN) => (Fabs, &[x]),
        MinNum | MaxNum | Minimum | Maximum => {
            return extreme(func, inst, matches!(intrinsic, MinNum | Minimum), matches!(intrinsic, Minimum | Maximum));
        }
        Sqrt => return with_nan(func, inst),
        Fma | FMulAdd if let Some(nan) = with_nan(func, inst) => return Some(nan),
        Fma | FMulAdd => {
            match ([x, y].map(|factor| negated(func, factor)), [x, y].map(|factor| number(func.module, factor))) {
                ([Some(x), Some(y)], _) => (intrinsic, &[x, y, z]),
                (_, [Some(0.0), _] | [_, Some(0.0)]) if flags.contains(Flags::NNAN | Flags::NSZ) => return Some(z),
                (_, [Some(1.0), _]) => return Some(Builder::new(func, inst).binary(Opcode::FAdd, flags, y, z)),
                (_, [_, Some(1.0)]) => return Some(Builder::new(func, inst).binary(Opcode::FAdd, flags, x, z)),
                _ => return Option::None,
            }
        }
        _ => return Option::None,
    };
    Some(Builder::new(func, inst).float_intrinsic(intrinsic, flags, args))
}

/// A minimum or maximum that is always the same one of its arguments.
fn extreme(func: &mut Func, inst: Inst, is_least: bool, passes_nan: bool) -> Option<Value> {
    let [callee, x, y] = func.leading(inst);
    let wins = |kept: Value, other: Value| {
        let repeats = func
            .def(kept, Opcode::Call)
            .is_some_and(|inner| func.operand(inner, 0) == callee && func.operands(inner).contains(&other));
        if kept == other || repeats || func.module.is_undef_or_poison(other) {
            return Some(true);
        }
        let allowed = !Classes::barred_by(func.flags(inst));
        let (kept, other) = (possible(func, kept)?.within(allowed), possible(func, other)?.within(allowed));
        let [winner_of_nan, loser] = if passes_nan { [kept, other] } else { [other, kept] };
        let is_nan_safe = !loser.may_be(Classes::NAN) || winner_of_nan.pieces().next().is_none() && passes_nan;
        let is_beyond = |(_, ours): (_, [f64; 2])| {
            other.pieces().all(|(_, theirs)| {
                if is_least { ours[1].total_cmp(&theirs[0]).is_le() } else { ours[0].total_cmp(&theirs[1]).is_ge() }
            })
        };
        Some(is_nan_safe && kept.pieces().all(is_beyond))
    };
    [(x, y), (y, x)].into_iter().find(|&(kept, other)| wins(kept, other) == Some(true)).map(|(kept, _)| kept)
}

/// The intrinsics that are known by their names only.
#[inline]
pub(super) fn fold_named(func: &mut Func, inst: Inst) -> Folded {
    let (name, [_, x]) = (intrinsic_name(func, inst)?, func.padded(inst));
    let value = match name {
        b"is.fpclass" => float_compares::decide_class(func, inst),
        b"minimumnum" | b"maximumnum" => extreme(func, inst, name == b"minimumnum", false),
        // In these formats, only a NaN has another form.
        b"canonicalize" => {
            never(func, x, Classes::NAN).then_some(x).or_else(|| is_ieee(func).then(|| with_nan(func, inst))?)
        }
        _ => apply_identity(func, inst),
    };
    into("floats", value?)
}
