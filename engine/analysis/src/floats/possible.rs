//! The floats that a value may be, whenever it is not poison. For a vector, in any lane.

use irmill_ir::{AttrKind, Const, Flags, Func, Inst, Intrinsic, Opcode, Value};

use super::{Classes, Floats, intrinsic_name, is_ieee, number};
use crate::bits::{known_bits, sign_bits};

const DEPTH: u32 = 4;
/// With these, a result need not be the rounded exact one.
const INEXACT: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

/// `None` for a format of over 64 bits, and in a function that does not compute in the default way.
pub fn possible(func: &Func, value: Value) -> Option<Floats> {
    is_ieee(func).then(|| of_value(func, value, DEPTH))?
}

fn of_value(func: &Func, value: Value, depth: u32) -> Option<Floats> {
    let any = Floats::any(func.module.types.scalar_kind(func.ty(value)))?;
    let barred = |attr: Option<irmill_ir::Attr>| Classes::from_bits_truncate(attr.map_or(0, |attr| attr.int() as u16));
    if let Some(index) = value.as_arg() {
        return Some(any.within(!barred(func.arg_attr(index, AttrKind::NoFpClass))));
    }
    let Some(inst) = value.as_inst() else {
        return Some(match (number(func.module, value), func.module.constant(value)) {
            (Some(number), _) => any.none().with_span([number]),
            (_, Some(Const::Poison)) => any.none(),
            (_, Some(Const::Aggregate(lanes))) => {
                lanes.iter().filter_map(|&lane| of_value(func, lane, 0)).fold(any.none(), Floats::union)
            }
            _ => any,
        });
    };
    let flags = func.flags(inst);
    let mut floats = (depth > 0).then(|| computed(func, inst, any, depth - 1)).flatten().unwrap_or(any);
    if flags.contains(Flags::NSZ) && floats.may_be(Classes::ZERO) && func.intrinsic(inst) != Intrinsic::Fabs {
        floats = floats.with_span([-0.0, 0.0]);
    }
    let stated = func.op(inst).is_call().then(|| func.call(inst).result_attr(AttrKind::NoFpClass)).flatten();
    Some(floats.within(!(Classes::barred_by(flags) | barred(stated))))
}

fn computed(func: &Func, inst: Inst, any: Floats, depth: u32) -> Option<Floats> {
    let (head, operands) = (func.head(inst), func.operands(inst));
    let of = |index: usize| Some(of_value(func, operands[index], depth)?.within(!Classes::barred_by(head.flags)));
    let arithmetic = |left: usize, function: fn(f64, f64) -> f64| {
        let (left, right) =
            (of(left).filter(|floats| !floats.is_unknown() || operands[left + 1].is_const())?, of(left + 1)?);
        Some(left.combine(right, function).with_nan(left.may_be(Classes::NAN) || right.may_be(Classes::NAN)))
    };
    match head.op {
        Opcode::FNeg => Some(of(0)?.map(any, |x| -x)),
        Opcode::FPExt | Opcode::FPTrunc => Some(of(0)?.map(any, |x| x)),
        Opcode::Select => Some(of(1).filter(|floats| !floats.is_unknown())?.union(of(2)?)),
        Opcode::ExtractElement => of(0),
        Opcode::InsertElement | Opcode::ShuffleVector => Some(of(0)?.union(of(1)?)),
        Opcode::Phi if func.incoming(inst).len() <= 4 => func
            .incoming(inst)
            .try_fold(any.none(), |all, (value, _)| Some(all.union(of_value(func, value, depth.min(1))?))),
        Opcode::SIToFP | Opcode::UIToFP => {
            let bits = known_bits(func, operands[0])?;
            let is_signed = head.op == Opcode::SIToFP && !bits.is_non_negative();
            let size = 2f64.powi(
                (bits.width() - if is_signed { sign_bits(func, operands[0]) } else { bits.leading_zeros() }) as i32,
            );
            let numbers = any.none().with_span([0.0]).with_span([1.0, size]);
            Some(if is_signed { numbers.with_span([-size, -1.0]) } else { numbers })
        }
        _ if head.flags.intersects(INEXACT) && func.intrinsic(inst) != Intrinsic::Fabs => None,
        // Were the operand undef, the two factors could differ.
        Opcode::FMul if operands[0] == operands[1] && crate::poison::is_well_defined(func, operands[0]) => {
            Some(of(0)?.map(any, |x| x * x))
        }
        Opcode::FAdd => arithmetic(0, |x, y| x + y),
        Opcode::FSub => arithmetic(0, |x, y| x - y),
        Opcode::FMul => arithmetic(0, |x, y| x * y),
        Opcode::FDiv => arithmetic(0, |x, y| x / y),
        Opcode::Call => of_call(func, inst, any, of),
        _ => None,
    }
}

fn of_call(func: &Func, call: Inst, any: Floats, of: impl Fn(usize) -> Option<Floats>) -> Option<Floats> {
    let unary = |function: fn(f64) -> f64| Some(of(1)?.map(any, function));
    // Which zero is the lesser is left open here.
    let extreme = |is_least: bool, passes_nan: bool| {
        let (left, right) = (of(1)?, of(2)?);
        let [left_nan, right_nan] = [left, right].map(|side| side.may_be(Classes::NAN));
        let mut result = left.combine(right, if is_least { f64::min } else { f64::max });
        for (other, _) in
            [(right, left_nan), (left, right_nan)].into_iter().filter(|&(_, is_nan)| is_nan && !passes_nan)
        {
            result = result.union(other.within(!Classes::NAN));
        }
        let zeros = if result.may_be(Classes::ZERO) {
            left.union(right).within(Classes::ZERO).map(any, |zero| zero)
        } else {
            any.none()
        };
        Some(result.union(zeros).with_nan(if passes_nan { left_nan || right_nan } else { left_nan && right_nan }))
    };
    // The library's functions need not round well, so only their limits are relied on.
    let bounded = |span: [f64; 2], domain: Classes| Some(any.none().with_span(span).with_nan(of(1)?.may_be(!domain)));
    match func.intrinsic(call) {
        Intrinsic::Fabs => unary(f64::abs),
        Intrinsic::Sqrt => unary(f64::sqrt),
        Intrinsic::Floor => unary(f64::floor),
        Intrinsic::Ceil => unary(f64::ceil),
        Intrinsic::Trunc => unary(f64::trunc),
        Intrinsic::Round => unary(f64::round),
        Intrinsic::Rint | Intrinsic::NearbyInt | Intrinsic::RoundEven => unary(f64::round_ties_even),
        Intrinsic::MinNum => extreme(true, false),
        Intrinsic::MaxNum => extreme(false, false),
        Intrinsic::Minimum => extreme(true, true),
        Intrinsic::Maximum => extreme(false, true),
        Intrinsic::CopySign => {
            let (size, sign) = (of(1)?, of(2)?);
            let signs = [(Classes::POSITIVE, 1.0), (Classes::NEGATIVE, -1.0)]
                .into_iter()
                .filter(|&(half, _)| sign.may_be(half | Classes::NAN));
            Some(signs.fold(any.none(), |all, (_, sign)| all.union(size.map(any, |x| x.copysign(sign)))))
        }
        _ => match intrinsic_name(func, call).filter(|_| func.operands(call).len() > 1)? {
            b"canonicalize" | b"arithmetic.fence" => unary(|x| x),
            b"minimumnum" => extreme(true, false),
            b"maximumnum" => extreme(false, false),
            b"sin" | b"cos" => bounded([-1.0, 1.0], !(Classes::NAN | Classes::INFINITY)),
            b"exp" | b"exp2" | b"exp10" => {
                Some(of(1)?.pieces().fold(any.none().with_nan(of(1)?.may_be(Classes::NAN)), |all, (_, [low, high])| {
                    all.with_span(match () {
                        () if low == high && (low == 0.0 || low.is_infinite()) => [low.exp(); 2],
                        () if high < 0.0 => [0.0, 1.0],
                        () => [1.0, f64::INFINITY],
                    })
                }))
            }
            b"log" | b"log2" | b"log10" => {
                Some(of(1)?.pieces().fold(any.none().with_nan(of(1)?.may_be(Classes::NAN)), |all, (_, [low, high])| {
                    all.with_span(if high <= 0.0 || low.is_infinite() { [high.ln(); 2] } else { [-2048.0, 2048.0] })
                }))
            }
            _ => None,
        },
    }
}
