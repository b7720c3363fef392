//! Comparing two addresses in one object, as sums of scaled indices.

use irmill_ir::{Flags, Func, GepStep, Opcode, Value};
use smallvec::SmallVec;

use super::{Location, Overlap};
use crate::dependence::gcd;
use crate::pointers::as_gep;

/// How many `getelementptr`s are looked through, and how many operations in each index.
const MAX_STEPS: usize = 6;

/// A value, made as wide as an address by sign extension unless `zero_extended`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Index {
    value: Value,
    zero_extended: bool,
}

impl Index {
    /// Whether it is plainly not negative.
    fn is_natural(self, func: &Func) -> bool {
        let mask = func.def(self.value, Opcode::And).and_then(|and| func.as_int(func.operand(and, 1)));
        self.zero_extended || mask.is_some_and(|mask| !mask.is_negative())
    }
}

/// The first address minus the second, modulo 2^64.
#[derive(Default)]
struct Distance {
    constant: i64,
    terms: SmallVec<[(Index, i64); 4]>,
    /// Whether it also holds without the modulus.
    exact: bool,
    /// The indices that are not negative, since their `getelementptr` wraps neither with a sign nor without.
    unsigned: SmallVec<[Value; 4]>,
}

/// A pointer as a base, scaled indices and a constant. Sorting brings those that differ only in the constant together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    base: Value,
    terms: SmallVec<[(Index, i64); 4]>,
    constant: i64,
}

impl Address {
    pub fn of(func: &Func, pointer: Value) -> Option<Self> {
        let mut sum = Distance { exact: true, ..Distance::default() };
        let base =
            sum.add_address(func, pointer, 1).filter(|_| func.module.types.index_bits(func.ty(pointer)) == 64)?;
        sum.terms.sort_unstable();
        Some(Self { base, terms: sum.terms, constant: sum.constant })
    }

    /// The bytes from `other` to this address, if that is a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        self.constant.checked_sub(other.constant).filter(|_| self.base == other.base && self.terms == other.terms)
    }
}

pub(super) fn overlap(func: &Func, first: Location, second: Location) -> Overlap {
    let (Some(first_size), Some(second_size)) = (first.size, second.size) else { return Overlap::Maybe };
    let same_start = if first_size == second_size { Overlap::Exact } else { Overlap::Maybe };
    if first.pointer == second.pointer {
        return same_start;
    }
    let Some(Distance { constant, terms, exact, unsigned }) = Distance::between(func, first.pointer, second.pointer)
    else {
        return Overlap::Maybe;
    };
    let (constant, first_size, second_size) = (i128::from(constant), i128::from(first_size), i128::from(second_size));
    // The distance is `constant` plus some multiple of this.
    let period = terms.iter().fold(0, |period, &(_, scale)| gcd(period, scale.unsigned_abs()));
    let period = match period {
        0 if constant == 0 => return same_start,
        0 => 1 << 64,
        _ if exact => i128::from(period),
        _ => 1 << period.trailing_zeros(),
    };
    let phase = constant.rem_euclid(period);
    let is_natural = |index: Index| index.is_natural(func) || unsigned.contains(&index.value);
    let only_moves = |sign| exact && terms.iter().all(|&(index, scale)| scale.signum() == sign && is_natural(index));
    let apart = phase >= second_size && phase + first_size <= period
        || constant >= second_size && only_moves(1)
        || constant + first_size <= 0 && only_moves(-1);
    if apart { Overlap::No } else { Overlap::Maybe }
}

impl Distance {
    fn between(func: &Func, first: Value, second: Value) -> Option<Self> {
        if func.module.types.index_bits(func.ty(first)) != 64 {
            return None;
        }
        let mut distance = Self { exact: true, ..Self::default() };
        let same_base = distance.add_address(func, first, 1)? == distance.add_address(func, second, -1)?;
        distance.terms.retain(|(_, scale)| *scale != 0);
        same_base.then_some(distance)
    }

    /// Adds the offset of a pointer from its base, and returns the base.
    fn add_address(&mut self, func: &Func, mut pointer: Value, sign: i64) -> Option<Value> {
        for _ in 0..MAX_STEPS {
            let Some((head, operands)) = as_gep(func, pointer) else { break };
            self.exact &= head.flags.contains(Flags::INBOUNDS);
            for step in func.module.gep_steps(head.element(), &operands[1..]) {
                match step? {
                    GepStep::Field(offset) => self.add_constant(offset.try_into().ok()?, sign)?,
                    GepStep::Scaled(index, scale) => {
                        if !index.is_const() && scale > 0 && head.flags.contains(Flags::INBOUNDS | Flags::NUW) {
                            self.unsigned.push(index);
                        }
                        self.add_index(func, index, sign * i64::try_from(scale).ok()?)?
                    }
                }
            }
            pointer = operands[0];
        }
        Some(pointer)
    }

    fn add_constant(&mut self, constant: i64, scale: i64) -> Option<()> {
        self.constant = self.constant.checked_add(constant.checked_mul(scale)?)?;
        Some(())
    }

    fn add_index(&mut self, func: &Func, value: Value, mut scale: i64) -> Option<()> {
        let width = |value| func.module.types.scalar_bits(func.ty(value));
        if width(value) > 64 {
            return None;
        }
        if value.is_const() {
            return self.add_constant(func.as_int(value)?.to_i64()?, scale);
        }
        let mut index = Index { value, zero_extended: false };
        for _ in 0..MAX_STEPS {
            let Some(inst) = index.value.as_inst() else { break };
            let (head, operands) = (func.head(inst), func.operands(inst));
            let needed = if index.zero_extended { Flags::NUW } else { Flags::NSW };
            let cannot_wrap = head.flags.intersects(needed | Flags::DISJOINT);
            let constant = operands
                .get(1)
                .and_then(|&operand| func.as_int(operand))
                .filter(|_| cannot_wrap || width(index.value) == 64);
            let constant = constant
                .and_then(|int| if index.zero_extended { int.unsigned().try_into().ok() } else { int.to_i64() });
            match (head.op, constant) {
                _ if operands.first().is_none_or(|operand| operand.is_const()) => break,
                (Opcode::ZExt, _) => index.zero_extended = true,
                (Opcode::SExt, _) if !index.zero_extended => {}
                (Opcode::Add, Some(constant)) => self.add_constant(constant, scale)?,
                (Opcode::Or, Some(constant)) if cannot_wrap => self.add_constant(constant, scale)?,
                (Opcode::Mul, Some(factor)) => scale = scale.checked_mul(factor)?,
                (Opcode::Shl, Some(amount @ 0..32)) => scale = scale.checked_mul(1 << amount)?,
                _ => break,
            }
            self.exact &= cannot_wrap || head.op.is_cast();
            index.value = operands[0];
        }
        match self.terms.iter_mut().find(|(other, _)| *other == index) {
            Some((_, sum)) => *sum = sum.checked_add(scale)?,
            None => self.terms.push((index, scale)),
        }
        Some(())
    }
}
