//! Float operations. A result's `bits` are always one value that it may have, and its unknown bits cover the others.

use std::cmp::Ordering;

use irmill_ir::{Flags, Intrinsic, Opcode, Predicate, TypeKind};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::blurred;
use crate::value::{Lane, Scalar, State, mask, sign_bit, signed};

/// Evaluates `$body` with `$name` as the type of a float format.
macro_rules! in_format {
    ($scalar:expr, $name:ident => $body:expr) => {
        in_format!($scalar, $name, $body, Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended)
    };
    ($scalar:expr, $name:ident, $body:expr, $($kind:ident $format:ident),*) => {
        match $scalar.kind {
            $(TypeKind::$kind => {
                type $name = $format;
                $body
            })*
            _ => {
                type $name = Quad;
                $body
            }
        }
    };
}

/// The flags that let a result be rounded differently.
const INEXACT: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);
const DOUBLE: Scalar = Scalar { kind: TypeKind::Double, width: 64 };

/// The bits of `llvm.is.fpclass` and `nofpclass`.
const SIGNALING: u32 = 1;
const NAN: u32 = 3;
const INFINITE: u32 = 1 << 2 | 1 << 9;
const ZERO: u32 = 3 << 5;

pub fn class(scalar: Scalar, bits: u128) -> u32 {
    in_format!(scalar, F => {
        let float = F::from_bits(bits);
        let steps = [float.is_zero(), float.is_denormal(), float.is_finite(), true].iter().position(|&is| is).unwrap_or(0);
        match (float.is_nan(), float.is_negative()) {
            (true, _) => 2 - u32::from(float.is_signaling()),
            (_, true) => 1 << (5 - steps),
            (_, false) => 1 << (6 + steps),
        }
    })
}

/// The classes that a lane may be in.
pub fn classes(scalar: Scalar, lane: Lane) -> u32 {
    match class(scalar, lane.bits) {
        class if lane.is_defined() => class,
        class if class & NAN != 0 && lane.unknown & !nan_freedom(scalar) == 0 => NAN,
        class if class & ZERO != 0 && lane.unknown == sign_bit(scalar.width) => ZERO,
        _ => u32::MAX,
    }
}

/// The sign and the payload.
fn nan_freedom(scalar: Scalar) -> u128 {
    sign_bit(scalar.width) | mask(in_format!(scalar, F => F::PRECISION) as u32 - 1)
}

fn convert([from, to]: [Scalar; 2], bits: u128) -> u128 {
    in_format!(from, F => in_format!(to, T => {
        let converted: T = F::from_bits(bits).convert(&mut false).value;
        converted.to_bits()
    }))
}

pub fn from_f64(scalar: Scalar, value: f64) -> u128 {
    convert([DOUBLE, scalar], value.to_bits().into())
}

pub fn to_f64(scalar: Scalar, bits: u128) -> f64 {
    f64::from_bits(convert([scalar, DOUBLE], bits) as u64)
}

fn loosened(lane: Lane, unknown: u128) -> Lane {
    Lane::partial(lane.bits, lane.unknown | unknown, lane.state.max(State::Loose))
}

/// What `nnan`, `ninf` and `nsz` make of an operand or result.
pub fn constrain(flags: Flags, scalar: Scalar, lane: Lane) -> Lane {
    if !flags.intersects(Flags::FAST) {
        return lane;
    }
    let applies = |flag, class| flags.contains(flag) && classes(scalar, lane) & class != 0;
    let is_poison = applies(Flags::NNAN, NAN) || applies(Flags::NINF, INFINITE);
    if applies(Flags::NSZ, ZERO) { loosened(lane, sign_bit(scalar.width)) } else { lane }.poison_if(is_poison)
}

/// The result when an operand is poison, or is so uncertain that nothing can be said.
fn hopeless(flags: Flags, scalar: Scalar, args: &[Lane], width: u32) -> Option<Lane> {
    if args.iter().any(|&arg| constrain(flags, scalar, arg).is_poison()) {
        return Some(Lane::POISON);
    }
    let is_vague = |arg: &Lane| !arg.is_defined() && classes(scalar, *arg) == u32::MAX;
    blurred(args, width, false).filter(|_| args.iter().any(is_vague))
}

/// Whether sums and products of such numbers are exact in any order.
fn is_small_whole(scalar: Scalar, bits: u128) -> bool {
    let value = to_f64(scalar, bits);
    scalar.width >= 32 && value.abs() <= 4096.0 && from_f64(scalar, value.trunc()) == bits
}

/// Applies an arithmetic operation. `is_exact` says whether its result is safe from the flags that change rounding.
fn arithmetic(flags: Flags, scalar: Scalar, args: &[Lane], compute: impl Fn([u128; 3]) -> (u128, bool)) -> Lane {
    if let Some(lane) = hopeless(flags, scalar, args, scalar.width) {
        return lane;
    }
    let operands = [0, 1, 2].map(|index| args.get(index).map_or(0, |arg| arg.bits));
    let (bits, is_exact) = compute(operands);
    let (class, sign) = (class(scalar, bits), sign_bit(scalar.width));
    let has_vague_zero = args.iter().any(|&arg| classes(scalar, constrain(flags, scalar, arg)) == ZERO);
    let unknown = match class {
        _ if !is_exact => mask(scalar.width),
        _ if class & NAN != 0 => nan_freedom(scalar),
        _ if class & (ZERO | INFINITE) != 0 && (has_vague_zero || flags.intersects(INEXACT)) => sign,
        _ => 0,
    };
    // Another rounding of a finite result is taken to be finite too.
    let result = constrain(flags, scalar, Lane::new(bits));
    loosened(result, unknown)
}

pub fn binary(op: Opcode, flags: Flags, scalar: Scalar, args: [Lane; 2]) -> Lane {
    arithmetic(flags, scalar, &args, |[a, b, _]| {
        let bits = in_format!(scalar, F => {
            let (a, b) = (F::from_bits(a), F::from_bits(b));
            let result = match op {
                Opcode::FAdd => a + b,
                Opcode::FSub => a - b,
                Opcode::FMul => a * b,
                Opcode::FDiv => a / b,
                _ => a.c_fmod(b),
            };
            result.value.to_bits()
        });
        // In another order, a product with a zero factor may overflow first.
        let is_orderless = || match op {
            Opcode::FMul => class(scalar, bits) & ZERO == 0,
            op => matches!(op, Opcode::FAdd | Opcode::FSub),
        };
        let is_small = || [a, b, bits].into_iter().all(|bits| is_small_whole(scalar, bits));
        (bits, !flags.intersects(INEXACT) || (is_orderless() && is_small()))
    })
}

pub fn negate(scalar: Scalar, lane: Lane) -> Lane {
    Lane::partial(lane.bits ^ sign_bit(scalar.width), lane.unknown, lane.state)
}

fn order(scalar: Scalar, left: u128, right: u128) -> Option<Ordering> {
    in_format!(scalar, F => F::from_bits(left).partial_cmp(&F::from_bits(right)))
}

pub fn compare(predicate: Predicate, flags: Flags, scalar: Scalar, args: [Lane; 2]) -> Lane {
    hopeless(flags, scalar, &args, 1).unwrap_or_else(|| {
        let relation = match order(scalar, args[0].bits, args[1].bits) {
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 2,
            Some(Ordering::Less) => 4,
            None => 8,
        };
        Lane::new((predicate as u8 & relation != 0).into())
    })
}

/// The integer toward zero, saturated, and whether it fits.
fn to_int([from, to]: [Scalar; 2], is_signed: bool, bits: u128) -> (u128, bool) {
    in_format!(from, F => {
        let (whole, width) = (F::from_bits(bits).round_to_integral(Round::TowardZero).value, to.width as usize);
        let result = match is_signed {
            _ if whole.is_zero() => Status::OK.and(0),
            // The library cannot do one bit, which holds only 0 and -1.
            true if width == 1 && !whole.is_negative() => Status::INVALID_OP.and(0),
            true => whole.to_i128_r(width, Round::TowardZero, &mut false).map(|int| int as u128),
            false => whole.to_u128_r(width, Round::TowardZero, &mut false),
        };
        (result.value & mask(to.width), !result.status.contains(Status::INVALID_OP))
    })
}

pub fn cast(op: Opcode, flags: Flags, [from, to]: [Scalar; 2], lane: Lane) -> Lane {
    match op {
        Opcode::FPToUI | Opcode::FPToSI if lane.is_poison() || classes(from, lane) == u32::MAX => Lane::POISON,
        Opcode::FPToUI | Opcode::FPToSI => {
            let (bits, fits) = to_int([from, to], op == Opcode::FPToSI, lane.bits);
            Lane::new(bits).poison_if(!fits)
        }
        Opcode::UIToFP | Opcode::SIToFP => {
            blurred(&[lane], to.width, flags.contains(Flags::NNEG)).unwrap_or_else(|| {
                let int = signed(lane.bits, from.width);
                let bits = in_format!(to, F => {
                    if op == Opcode::SIToFP { F::from_i128(int) } else { F::from_u128(lane.bits) }.value.to_bits()
                });
                Lane::new(bits).poison_if(flags.contains(Flags::NNEG) && int < 0)
            })
        }
        _ => hopeless(flags, from, &[lane], to.width).unwrap_or_else(|| {
            let unknown = if classes(from, lane) == ZERO { sign_bit(to.width) } else { 0 };
            let converted = loosened(Lane::new(convert([from, to], lane.bits)), unknown);
            arithmetic(flags, to, &[converted], |[bits, ..]| {
                (bits, !flags.intersects(INEXACT) || convert([to, from], bits) == lane.bits)
            })
        }),
    }
}

/// A function of the C library, which is exact only as far as this host's is.
pub fn approximate(flags: Flags, scalar: Scalar, args: &[Lane], function: fn(f64, f64) -> f64) -> Lane {
    arithmetic(flags, scalar, args, |[a, b, _]| {
        let value = function(to_f64(scalar, a), to_f64(scalar, b));
        let is_plain = [a, b].into_iter().all(|bits| is_small_whole(scalar, bits)) && !flags.intersects(INEXACT);
        let bits = from_f64(scalar, value);
        (bits, is_plain && value == value.trunc() && is_small_whole(scalar, bits))
    })
}

/// One lane of an intrinsic whose operands are floats of type `from`.
pub fn intrinsic(intrinsic: Intrinsic, flags: Flags, [from, to]: [Scalar; 2], args: &[Lane]) -> Lane {
    let (sign, is_strict) = (sign_bit(from.width), !flags.intersects(INEXACT));
    let round = |mode| {
        arithmetic(flags, from, args, |[a, ..]| {
            (in_format!(from, F => F::from_bits(a).round_to_integral(mode).value.to_bits()), true)
        })
    };
    match intrinsic {
        Intrinsic::Fabs | Intrinsic::CopySign => {
            let [magnitude, signum] =
                [args[0], args.get(1).copied().unwrap_or_default()].map(|arg| constrain(flags, from, arg));
            let join = |magnitude: u128, signum: u128| magnitude & !sign | signum & sign;
            let (bits, unknown) = (join(magnitude.bits, signum.bits), join(magnitude.unknown, signum.unknown));
            constrain(flags, from, Lane::partial(bits, unknown, magnitude.state.max(signum.state)))
        }
        Intrinsic::Sqrt => arithmetic(flags, from, args, |[a, ..]| {
            (from_f64(from, to_f64(from, a).sqrt()), is_strict && from.width <= 64)
        }),
        Intrinsic::Fma | Intrinsic::FMulAdd => arithmetic(flags, from, args, |operands| {
            let (fused, apart) = in_format!(from, F => {
                let [a, b, c] = operands.map(F::from_bits);
                (a.mul_add(b, c).value.to_bits(), ((a * b).value + c).value.to_bits())
            });
            let is_safe = is_strict || operands.into_iter().chain([fused]).all(|bits| is_small_whole(from, bits));
            (fused, is_safe && (intrinsic == Intrinsic::Fma || fused == apart))
        }),
        Intrinsic::Floor => round(Round::TowardNegative),
        Intrinsic::Ceil => round(Round::TowardPositive),
        Intrinsic::Trunc => round(Round::TowardZero),
        Intrinsic::Round => round(Round::NearestTiesToAway),
        Intrinsic::Rint | Intrinsic::NearbyInt | Intrinsic::RoundEven => round(Round::NearestTiesToEven),
        Intrinsic::FpToSiSat | Intrinsic::FpToUiSat => hopeless(flags, from, args, to.width)
            .unwrap_or_else(|| Lane::new(to_int([from, to], intrinsic == Intrinsic::FpToSiSat, args[0].bits).0)),
        _ => extremum(intrinsic, flags, from, args),
    }
}

/// `minnum`, `maxnum`, `minimum` and `maximum`.
fn extremum(intrinsic: Intrinsic, flags: Flags, scalar: Scalar, args: &[Lane]) -> Lane {
    let wants_least = matches!(intrinsic, Intrinsic::MinNum | Intrinsic::Minimum);
    let ignores_nan = matches!(intrinsic, Intrinsic::MinNum | Intrinsic::MaxNum);
    let flags =
        if ignores_nan && args.iter().all(|arg| class(scalar, arg.bits) & ZERO != 0) && args[0].bits != args[1].bits {
            flags | Flags::NSZ
        } else {
            flags
        };
    arithmetic(flags, scalar, args, |[a, b, _]| {
        let is_first = match order(scalar, a, b) {
            None => (class(scalar, a) & NAN != 0) != ignores_nan,
            Some(Ordering::Equal) => (a > b) == wants_least,
            Some(order) => order.is_lt() == wants_least,
        };
        (if is_first { a } else { b }, (class(scalar, a) | class(scalar, b)) & SIGNALING == 0)
    })
}
