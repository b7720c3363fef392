//! Linear forms over the unbounded integers, whose unknowns are values of a function.

use irmill_ir::{Func, Value};
use smallvec::{SmallVec, smallvec};

/// With these limits, no sum over 64-bit values can overflow.
const MAX_TERMS: usize = 6;
const MAX_COEFFICIENT: i128 = 1 << 24;
const MAX_CONSTANT: i128 = 1 << 96;

/// A value, read as a signed or an unsigned number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Atom {
    pub value: Value,
    pub signed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Linear {
    pub constant: i128,
    /// Sorted, and with no coefficient of zero.
    pub terms: SmallVec<[(Atom, i32); 4]>,
}

impl From<Atom> for Linear {
    fn from(atom: Atom) -> Self {
        Self { constant: 0, terms: smallvec![(atom, 1)] }
    }
}

impl Linear {
    pub fn constant(constant: i128) -> Self {
        Self { constant, terms: SmallVec::new() }
    }

    /// The value is a scalar of up to 64 bits.
    pub fn of(func: &Func, value: Value, signed: bool) -> Self {
        match func.as_int(value) {
            Some(int) => Self::constant(if signed { int.signed() } else { int.unsigned() as i128 }),
            None if func.module.is_zero(value) => Self::constant(0),
            None => Atom { value, signed }.into(),
        }
    }

    pub fn coefficient(&self, atom: Atom) -> i128 {
        self.terms.iter().find(|&&(other, _)| other == atom).map_or(0, |&(_, coefficient)| coefficient.into())
    }

    pub fn mentions(&self, value: Value) -> bool {
        self.terms.iter().any(|(atom, _)| atom.value == value)
    }

    pub fn offset(mut self, by: i128) -> Self {
        self.constant += by;
        self
    }

    /// `self + factor * other`, unless that is too large.
    pub fn plus(mut self, factor: i128, other: &Self) -> Option<Self> {
        let sum = self.constant.checked_add(other.constant.checked_mul(factor)?);
        self.constant = sum.filter(|sum| sum.abs() < MAX_CONSTANT)?;
        for &(atom, coefficient) in &other.terms {
            let sum = self.coefficient(atom).checked_add(factor.checked_mul(coefficient.into())?);
            let sum = sum.filter(|sum| sum.abs() < MAX_COEFFICIENT)? as i32;
            match self.terms.binary_search_by_key(&atom, |&(atom, _)| atom) {
                Ok(position) => self.terms[position].1 = sum,
                Err(position) => self.terms.insert(position, (atom, sum)),
            }
        }
        self.terms.retain(|&mut (_, coefficient)| coefficient != 0);
        (self.terms.len() <= MAX_TERMS).then_some(self)
    }

    pub fn times(&self, factor: i128) -> Option<Self> {
        Self::constant(0).plus(factor, self)
    }

    /// A form without `atom` that can be at least zero only where this one is, given that `lemma` is. The atom's
    /// coefficient has the same sign in both.
    pub fn eliminate(&self, atom: Atom, lemma: &Self) -> Option<Self> {
        let (ours, theirs) = (self.coefficient(atom).abs(), lemma.coefficient(atom).abs());
        // A multiple of `theirs` that is above `-theirs` is at least zero.
        Some(self.times(theirs)?.plus(-ours, lemma)?.offset(theirs - 1).reduced())
    }

    /// The same claim of being at least zero, with the common factor of the coefficients divided out.
    fn reduced(mut self) -> Self {
        let least = self.terms.iter().map(|(_, coefficient)| coefficient.abs()).min().unwrap_or(1);
        if least > 1 && self.terms.iter().all(|(_, coefficient)| coefficient % least == 0) {
            self.terms.iter_mut().for_each(|(_, coefficient)| *coefficient /= least);
            self.constant = self.constant.div_euclid(least.into());
        }
        self
    }
}
