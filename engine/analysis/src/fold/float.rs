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
    let (first, second) = (read::<F>(module, operands[0])?, || read::<F>(module, operands[1]));
    let width = || module.types.int_width(head.ty).map(|width| width as usize);
    let in_range = |status: Status| (!status.contains(Status::INVALID_OP)).then_some(());
    let result = match head.op {
        Opcode::FNeg => -first,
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
            let int = first.to_i128_r(width()?, Round::TowardZero, &mut false);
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
    let bits = with_format!(module.types.kind(ty), compute_call(module, intrinsic, args))?;
    Some(module.scalar_from_bits(ty, bits))
}

fn compute_call<F: Float>(module: &Module, intrinsic: Intrinsic, args: &[Value]) -> Option<u128> {
    let arg = |index: usize| read::<F>(module, args[index]);
    let rounded = |mode: Round| Some(arg(0)?.round_to_integral(mode).value);
    let result = match intrinsic {
        Intrinsic::Fabs => arg(0)?.abs(),
        Intrinsic::CopySign => arg(0)?.copy_sign(arg(1)?),
        Intrinsic::Fma => arg(0)?.mul_add(arg(1)?, arg(2)?).value,
        Intrinsic::Floor => rounded(Round::TowardNegative)?,
        Intrinsic::Ceil => rounded(Round::TowardPositive)?,
        Intrinsic::Trunc => rounded(Round::TowardZero)?,
        Intrinsic::Round => rounded(Round::NearestTiesToAway)?,
        Intrinsic::RoundEven => rounded(Round::NearestTiesToEven)?,
        _ => return None,
    };
    plain(result).map(F::to_bits)
}
