//! Floating-point arithmetic. A NaN or subnormal, going in or coming out, stops folding: the first has a payload, and
//! the second depends on the function's denormal mode.

use irmill_ir::{Head, Intrinsic, Module, Opcode, TypeId, TypeKind, Value};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

/// Calls a function that is generic over the float format with the format of a type.
macro_rules! with_format {
    ($kind:expr, $function:ident($($arg:expr),*)) => {
        match $kind {
            TypeKind::Half => $function::<Half>($($arg),*),
            TypeKind::BFloat => $function::<BFloat>($($arg),*),
            TypeKind::Float => $function::<Single>($($arg),*),
            TypeKind::Double => $function::<Double>($($arg),*),
            TypeKind::X86Fp80 => $function::<X87DoubleExtended>($($arg),*),
            TypeKind::Fp128 => $function::<Quad>($($arg),*),
            _ => None,
        }
    };
}

pub(crate) fn float_to_double(kind: TypeKind, bits: u128) -> Option<f64> {
    fn exactly<F: FloatConvert<Double>>(bits: u128) -> Option<f64> {
        let (number, mut is_lossy) = (F::from_bits(bits), false);
        let double = number.convert(&mut is_lossy).value;
        (!is_lossy || number.is_nan()).then(|| f64::from_bits(double.to_bits() as u64))
    }
    with_format!(kind, exactly(bits))
}

pub(crate) fn float_from_double(kind: TypeKind, number: f64) -> Option<u128> {
    fn exactly<F: Float>(number: f64) -> Option<u128>
    where
        Double: FloatConvert<F>,
    {
        let mut is_lossy = false;
        let converted: F = Double::from_bits(number.to_bits().into()).convert(&mut is_lossy).value;
        (!is_lossy).then(|| converted.to_bits())
    }
    with_format!(kind, exactly(number))
}

/// The nearest number that a format of up to 64 bits has.
pub(crate) fn rounded_to(kind: TypeKind, number: f64) -> f64 {
    fn nearest<F: Float + FloatConvert<Double>>(number: f64) -> f64
    where
        Double: FloatConvert<F>,
    {
        let narrow: F = Double::from_bits(number.to_bits().into()).convert(&mut false).value;
        f64::from_bits(narrow.convert(&mut false).value.to_bits() as u64)
    }
    match kind {
        TypeKind::Half => nearest::<Half>(number),
        TypeKind::BFloat => nearest::<BFloat>(number),
        TypeKind::Float => (number as f32).into(),
        _ => number,
    }
}

fn plain<F: Float>(number: F) -> Option<F> {
    (!number.is_nan() && !number.is_denormal()).then_some(number)
}

fn read<F: Float>(module: &Module, value: Value) -> Option<F> {
    plain(F::from_bits(module.scalar_bits(value)?))
}

pub(super) fn fold(module: &mut Module, head: Head, source: TypeId, operands: &[Value]) -> Option<Value> {
    let (from, to) = (module.types.kind(source), module.types.kind(head.ty));
    let bits = match head.op {
        Opcode::SIToFP | Opcode::UIToFP => with_format!(to, from_int(module, head.op, operands[0])),
        // Every format fits into the widest one exactly.
        Opcode::FPExt | Opcode::FPTrunc => with_format!(to, narrow(with_format!(from, widen(module, operands[0]))?)),
        _ => with_format!(from, compute(module, head, operands)),
    }?;
    Some(module.scalar_from_bits(head.ty, bits))
}

fn from_int<F: Float>(module: &Module, op: Opcode, value: Value) -> Option<u128> {
    let int = module.as_int(value)?;
    Some(if op == Opcode::SIToFP { F::from_i128(int.signed()) } else { F::from_u128(int.unsigned()) }.value.to_bits())
}

fn widen<F: FloatConvert<Quad>>(module: &Module, value: Value) -> Option<Quad> {
    Some(read::<F>(module, value)?.convert(&mut false).value)
}

fn narrow<F: Float>(wide: Quad) -> Option<u128>
where
    Quad: FloatConvert<F>,
{
    plain(wide.convert(&mut false).value).map(F::to_bits)
}

fn compute<F: Float>(module: &Module, head: Head, operands: &[Value]) -> Option<u128> {
    let raw = |index: usize| module.scalar_bits(operands[index]).map(F::from_bits);
    match head.op {
        // It only flips a bit.
        Opcode::FNeg => return Some(module.scalar_bits(operands[0])? ^ 1 << (F::BITS - 1)),
        Opcode::FCmp if raw(0)?.is_nan() || raw(1)?.is_nan() => {
            return Some(u128::from(head.predicate() as u8 & 8 != 0));
        }
        _ => {}
    }
    let (first, second) = (read::<F>(module, operands[0])?, || read::<F>(module, operands[1]));
    let width = || module.types.int_width(head.ty).map(|width| width as usize);
    let in_range = |status: Status| (!status.contains(Status::INVALID_OP)).then_some(());
    let result = match head.op {
        Opcode::FAdd => (first + second()?).value,
        Opcode::FSub => (first - second()?).value,
        Opcode::FMul => (first * second()?).value,
        Opcode::FDiv => (first / second()?).value,
        Opcode::FRem => first.c_fmod(second()?).value,
        Opcode::FCmp => {
            let outcome = [4, 1, 2][(first.partial_cmp(&second()?)? as isize + 1) as usize];
            return Some(u128::from(head.predicate() as u8 & outcome != 0));
        }
        Opcode::FPToSI => {
            // The library cannot do one bit. What two bits hold beyond it would be poison, and so may be anything.
            let int = first.to_i128_r(width()?.max(2), Round::TowardZero, &mut false);
            return in_range(int.status).and(Some(int.value as u128));
        }
        Opcode::FPToUI => {
            let int = first.to_u128_r(width()?, Round::TowardZero, &mut false);
            return in_range(int.status).and(Some(int.value));
        }
        _ => return None,
    };
    plain(result).map(F::to_bits)
}

pub(super) fn fold_call(module: &mut Module, intrinsic: Intrinsic, ty: TypeId, args: &[Value]) -> Option<Value> {
    if matches!(intrinsic, Intrinsic::FpToSiSat | Intrinsic::FpToUiSat) {
        let (from, width) = (module.types.kind(module.constant_type(args[0])), module.types.int_width(ty)?);
        let bits =
            with_format!(from, saturate(module.scalar_bits(args[0])?, width, intrinsic == Intrinsic::FpToSiSat))?;
        return Some(module.int(ty, bits as i128));
    }
    let bits = with_format!(module.types.kind(ty), compute_call(module, intrinsic, args))?;
    Some(module.scalar_from_bits(ty, bits))
}

fn saturate<F: Float>(bits: u128, width: u32, is_signed: bool) -> Option<u128> {
    let number = F::from_bits(bits);
    Some(match () {
        () if number.is_nan() || number.is_negative() && !is_signed => 0,
        () if is_signed && width == 1 => return None,
        () if is_signed => number.to_i128_r(width as usize, Round::TowardZero, &mut false).value as u128,
        () => number.to_u128_r(width as usize, Round::TowardZero, &mut false).value,
    })
}

fn compute_call<F: Float>(module: &Module, intrinsic: Intrinsic, args: &[Value]) -> Option<u128> {
    let arg = |index: usize| read::<F>(module, args[index]);
    let rounded = |mode: Round| Some(arg(0)?.round_to_integral(mode).value);
    let result = match intrinsic {
        Intrinsic::Fabs => arg(0)?.abs(),
        Intrinsic::CopySign => arg(0)?.copy_sign(arg(1)?),
        Intrinsic::Fma | Intrinsic::FMulAdd => arg(0)?.mul_add(arg(1)?, arg(2)?).value,
        Intrinsic::Floor => rounded(Round::TowardNegative)?,
        Intrinsic::Ceil => rounded(Round::TowardPositive)?,
        Intrinsic::Trunc => rounded(Round::TowardZero)?,
        Intrinsic::Round => rounded(Round::NearestTiesToAway)?,
        Intrinsic::RoundEven | Intrinsic::Rint | Intrinsic::NearbyInt => rounded(Round::NearestTiesToEven)?,
        _ => return None,
    };
    plain(result).map(F::to_bits)
}
