//! Known bits: which bits of an integer are fixed, whenever it is not poison. For a vector, in every lane.

use irmill_ir::{Const, Flags, Func, Inst, Int, Intrinsic, Opcode, TypeKind, Value};
use smallvec::SmallVec;

use crate::pointers::{base_and_offset, stated_align};
use crate::range::stated_range;

/// How many instructions deep a query looks.
const DEPTH: u32 = 5;
/// How many values a proof by induction takes in.
const MAX_WEB: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownBits {
    pub zeros: Int,
    pub ones: Int,
}

/// `None` unless the value is an integer of up to 128 bits, or a vector of such.
#[inline]
pub fn known_bits(func: &Func, value: Value) -> Option<KnownBits> {
    let types = &func.module.types;
    let width = types.int_width(types.scalar(func.ty(value)))?;
    Some(bits_of(func, value, width, DEPTH))
}

/// Whether an integer that loops carry around is never negative, as the state of a random number generator.
///
/// By induction: all that enters the web of operations is non-negative, and each of them keeps that.
pub fn stays_non_negative(func: &Func, value: Value) -> bool {
    let mut web = SmallVec::<[Value; MAX_WEB]>::from_slice(&[value]);
    let mut visited = 0;
    while let Some(&value) = web.get(visited) {
        visited += 1;
        if known_bits(func, value).is_some_and(KnownBits::is_non_negative) {
            continue;
        }
        let Some(inst) = value.as_inst() else { return false };
        let operands = func.operands(inst);
        let sources: SmallVec<[Value; 4]> = match func.op(inst) {
            Opcode::Phi => func.incoming(inst).map(|(value, _)| value).collect(),
            Opcode::Select => operands[1..].into(),
            Opcode::SRem | Opcode::AShr | Opcode::SExt => operands[..1].into(),
            Opcode::Shl if func.flags(inst).contains(Flags::NSW) => operands[..1].into(),
            Opcode::Add | Opcode::Mul if func.flags(inst).contains(Flags::NSW) => operands.into(),
            Opcode::SDiv | Opcode::And | Opcode::Or | Opcode::Xor => operands.into(),
            _ => return false,
        };
        for source in sources {
            if !web.contains(&source) {
                web.push(source);
            }
            if web.len() > MAX_WEB {
                return false;
            }
        }
    }
    true
}

/// How many of the top bits are sure to equal the sign bit, itself included.
pub fn sign_bits(func: &Func, value: Value) -> u32 {
    sign_bits_within(func, value, DEPTH - 1)
}

impl KnownBits {
    #[inline]
    pub fn unknown(width: u32) -> Self {
        Self { zeros: Int::zero(width), ones: Int::zero(width) }
    }

    #[inline]
    pub fn exactly(int: Int) -> Self {
        Self { zeros: !int, ones: int }
    }

    /// What all numbers from `low` to `high` have in common.
    #[inline]
    pub fn between(low: Int, high: Int) -> Self {
        let width = low.width();
        let shared = !Int::low_mask(width, width - (low ^ high).leading_zeros());
        Self { zeros: !low & shared, ones: low & shared }
    }

    #[inline]
    fn at_most(high: Int) -> Self {
        Self::between(high.with(0), high)
    }

    #[inline]
    pub fn width(self) -> u32 {
        self.zeros.width()
    }

    #[inline]
    pub fn constant(self) -> Option<Int> {
        (self.zeros ^ self.ones).is_all_ones().then_some(self.ones)
    }

    #[inline]
    pub fn is_unknown(self) -> bool {
        (self.zeros | self.ones).is_zero()
    }

    /// The bits that may be set, which is also the largest unsigned value.
    #[inline]
    pub fn possible(self) -> Int {
        !self.zeros
    }

    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.zeros.is_negative()
    }

    #[inline]
    pub fn leading_zeros(self) -> u32 {
        self.possible().leading_zeros()
    }

    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.possible().trailing_zeros()
    }

    /// What holds for a value that is one or the other.
    #[inline]
    pub fn either(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// What holds when both do.
    #[inline]
    pub fn both(self, other: Self) -> Self {
        Self { zeros: self.zeros | other.zeros, ones: self.ones | other.ones }
    }

    #[inline]
    fn map(self, change: impl Fn(Int) -> Int) -> Self {
        Self { zeros: change(self.zeros), ones: change(self.ones) }
    }

    #[inline]
    fn inverted(self) -> Self {
        Self { zeros: self.ones, ones: self.zeros }
    }

    /// A bit of a sum is known where both inputs are, and the carry is the same for the least and greatest inputs.
    fn plus(self, other: Self, carry: i128) -> Self {
        let carry = self.ones.with(carry);
        let (least, greatest) = (self.ones + other.ones + carry, self.possible() + other.possible() + carry);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest);
        Self { zeros: !least & known, ones: least & known }
    }

    fn with_low_zeros(self, count: u32) -> Self {
        Self { zeros: self.zeros | Int::low_mask(self.width(), count), ..self }
    }

    fn non_negative_if(self, holds: bool) -> Self {
        let applies = holds && !self.ones.is_negative();
        if applies { Self { zeros: self.zeros | Int::signed_min(self.width()), ..self } } else { self }
    }
}

#[inline]
fn bits_of(func: &Func, value: Value, width: u32, depth: u32) -> KnownBits {
    let unknown = KnownBits::unknown(width);
    if value.is_const() {
        return match (func.module.as_splat_int(value), func.module.constant(value)) {
            (Some(int), _) => KnownBits::exactly(int),
            (_, Some(Const::Aggregate(lanes))) => {
                lanes.iter().map(|&lane| bits_of(func, lane, width, 0)).reduce(KnownBits::either).unwrap_or(unknown)
            }
            _ => unknown,
        };
    }
    match value.as_inst().filter(|&inst| depth > 0 && func.op(inst) != Opcode::Load) {
        Some(inst) => bits_of_inst(func, inst, width, depth - 1),
        None => stated_bits(func, value, width),
    }
}

#[inline]
fn stated_bits(func: &Func, value: Value, width: u32) -> KnownBits {
    stated_range(func, value).and_then(|range| range.bits()).unwrap_or(KnownBits::unknown(width))
}

fn bits_of_inst(func: &Func, inst: Inst, width: u32, depth: u32) -> KnownBits {
    let (head, operands) = (func.head(inst), func.operands(inst));
    let unknown = KnownBits::unknown(width);
    let of = |index: usize| bits_of(func, operands[index], width, depth);
    let amount = || func.module.as_splat_int(operands[1]).and_then(Int::shift_amount);
    let source = || {
        let types = &func.module.types;
        types.int_width(types.scalar(func.ty(operands[0]))).map(|from| bits_of(func, operands[0], from, depth))
    };
    match head.op {
        Opcode::And => {
            let (left, right) = (of(0), of(1));
            KnownBits { zeros: left.zeros | right.zeros, ones: left.ones & right.ones }
        }
        Opcode::Or => {
            let (left, right) = (of(0), of(1));
            KnownBits { zeros: left.zeros & right.zeros, ones: left.ones | right.ones }
        }
        Opcode::Xor | Opcode::Add | Opcode::Sub => {
            // Nothing is known of these unless something is known of both sides.
            let right = of(1);
            if right.is_unknown() && !(head.op == Opcode::Sub && head.flags.contains(Flags::NUW)) {
                return unknown;
            }
            let left = of(0);
            match head.op {
                Opcode::Xor => KnownBits {
                    zeros: left.zeros & right.zeros | left.ones & right.ones,
                    ones: left.zeros & right.ones | left.ones & right.zeros,
                },
                Opcode::Add => {
                    let both_positive = left.is_non_negative() && right.is_non_negative();
                    left.plus(right, 0).non_negative_if(both_positive && head.flags.contains(Flags::NSW))
                }
                _ if head.flags.contains(Flags::NUW) => {
                    let (difference, cap) = (left.plus(right.inverted(), 1), KnownBits::at_most(left.possible()));
                    if (difference.ones & cap.zeros).is_zero() { difference.both(cap) } else { difference }
                }
                _ => left.plus(right.inverted(), 1),
            }
        }
        Opcode::Mul => {
            let (left, right) = (of(0), of(1));
            let both_positive = left.is_non_negative() && right.is_non_negative();
            let product = left.possible().mul_unsigned(right.possible()).map_or(unknown, KnownBits::at_most);
            let product = product.with_low_zeros(left.trailing_zeros() + right.trailing_zeros());
            product.non_negative_if(both_positive && head.flags.contains(Flags::NSW))
        }
        Opcode::Shl => {
            let shifted = of(0);
            let result = match amount() {
                Some(amount) => shifted.map(|bits| bits.shift_left(amount)).with_low_zeros(amount),
                None => unknown.with_low_zeros(shifted.trailing_zeros()),
            };
            result.non_negative_if(shifted.is_non_negative() && head.flags.contains(Flags::NSW))
        }
        Opcode::LShr => match (amount(), of(0)) {
            (Some(amount), bits) => KnownBits { zeros: !bits.possible().lshr(amount), ones: bits.ones.lshr(amount) },
            (None, bits) => KnownBits::at_most(bits.possible()),
        },
        Opcode::AShr => amount().map_or(unknown, |amount| of(0).map(|bits| bits.ashr(amount))),
        Opcode::UDiv => {
            let dividend = of(0).possible();
            KnownBits::at_most(dividend.udiv(of(1).ones).unwrap_or(dividend))
        }
        Opcode::URem => {
            let divisor = of(1).possible();
            KnownBits::at_most(of(0).possible()).both(KnownBits::at_most(divisor - divisor.with(1)))
        }
        Opcode::SRem => unknown.non_negative_if(of(0).is_non_negative()),
        Opcode::Trunc => source().map_or(unknown, |bits| bits.map(|bits| bits.zext(width))),
        Opcode::SExt => source().map_or(unknown, |bits| bits.map(|bits| bits.sext(width))),
        Opcode::ZExt => source().map_or(unknown, |bits| {
            let bits = bits.non_negative_if(head.flags.contains(Flags::NNEG));
            KnownBits { zeros: !bits.possible().zext(width), ones: bits.ones.zext(width) }
        }),
        Opcode::PtrToInt if func.module.types.kind(head.ty) == TypeKind::Int => {
            let (base, offset) = base_and_offset(func, operands[0]);
            unknown.with_low_zeros(stated_align(func, base).at_offset(offset as u64).0.into())
        }
        Opcode::Select => Some(of(2)).filter(|bits| !bits.is_unknown()).map_or(unknown, |bits| bits.either(of(1))),
        Opcode::Phi => bits_of_phi(func, inst, width, depth),
        Opcode::Call => bits_of_call(func, inst, width, depth),
        Opcode::Invoke => stated_bits(func, inst.into(), width),
        _ => unknown,
    }
}

fn bits_of_phi(func: &Func, phi: Inst, width: u32, depth: u32) -> KnownBits {
    let unknown = KnownBits::unknown(width);
    if func.incoming(phi).len() > 4 {
        return unknown;
    }
    let mut known = None::<KnownBits>;
    // A counter keeps the low zeros of its start and step, and its sign if it climbs without wrapping.
    let mut kept = KnownBits { zeros: Int::all_ones(width), ones: Int::all_ones(width) };
    let mut counts = false;
    for (value, _) in func.incoming(phi) {
        if let Some(add) = func.def(value, Opcode::Add).filter(|&add| func.operand(add, 0) == phi.value()) {
            let step = bits_of(func, func.operand(add, 1), width, 0);
            let climbs = step.is_non_negative() && func.flags(add).contains(Flags::NSW);
            kept = kept.either(unknown.with_low_zeros(step.trailing_zeros()).non_negative_if(climbs));
            counts = true;
            continue;
        }
        let bits = bits_of(func, value, width, depth.min(1));
        known = Some(known.map_or(bits, |known| known.either(bits)));
        if known.is_some_and(KnownBits::is_unknown) {
            break;
        }
    }
    match known {
        Some(start) if counts => {
            unknown.with_low_zeros(start.trailing_zeros()).non_negative_if(start.is_non_negative()).either(kept)
        }
        known => known.unwrap_or(unknown),
    }
}

fn bits_of_call(func: &Func, call: Inst, width: u32, depth: u32) -> KnownBits {
    let of = |index: usize| bits_of(func, func.operand(call, 1 + index), width, depth);
    match func.intrinsic(call) {
        Intrinsic::Ctpop | Intrinsic::Ctlz | Intrinsic::Cttz => {
            let zero_is_poison = func.operands(call).get(2) == Some(&Value::TRUE);
            KnownBits::at_most(Int::new(width, u128::from(width - u32::from(zero_is_poison))))
        }
        Intrinsic::UMin => KnownBits::at_most(of(0).possible()).both(KnownBits::at_most(of(1).possible())),
        Intrinsic::SMax => {
            let (left, right) = (of(0), of(1));
            left.either(right).non_negative_if(left.is_non_negative() || right.is_non_negative())
        }
        Intrinsic::UMax | Intrinsic::SMin => of(0).either(of(1)),
        Intrinsic::Abs => KnownBits::unknown(width).non_negative_if(func.operand(call, 2) == Value::TRUE),
        _ => stated_bits(func, call.into(), width),
    }
}

fn sign_bits_within(func: &Func, value: Value, depth: u32) -> u32 {
    let types = &func.module.types;
    let Some(width) = types.int_width(types.scalar(func.ty(value))) else { return 1 };
    let by_shape = value.as_inst().filter(|_| depth > 0).and_then(|inst| {
        let of = |index: usize| sign_bits_within(func, func.operand(inst, index), depth - 1);
        let source_width = || types.scalar_bits(func.ty(func.operand(inst, 0)));
        let amount = || func.module.as_splat_int(func.operand(inst, 1))?.shift_amount();
        match func.op(inst) {
            Opcode::SExt => Some(of(0) + width - source_width()),
            Opcode::AShr => Some((of(0) + amount().unwrap_or(0)).min(width)),
            Opcode::Trunc => of(0).checked_sub(source_width() - width),
            Opcode::Shl => of(0).checked_sub(amount()?),
            Opcode::Add | Opcode::Sub => Some(of(1)).filter(|&right| right > 1).map(|right| right.min(of(0)) - 1),
            Opcode::Mul => {
                Some(of(1)).filter(|&right| right > 1).and_then(|right| (right + of(0)).checked_sub(width + 1))
            }
            Opcode::And | Opcode::Or | Opcode::Xor => {
                Some(of(1)).filter(|&right| right > 1).map(|right| right.min(of(0)))
            }
            Opcode::Select => Some(of(1).min(of(2))),
            _ => None,
        }
    });
    by_shape.filter(|&count| count > 1).unwrap_or_else(|| {
        let bits = bits_of(func, value, width, depth);
        bits.leading_zeros().max((!bits.ones).leading_zeros()).max(1)
    })
}
