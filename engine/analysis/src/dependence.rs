//! Whether two accesses in a loop nest can touch the same bytes, in iterations a given distance apart. See
//! [`may_meet`].
//!
//! The difference of the two addresses is a sum of iteration numbers times strides, each number within its loop's
//! bounds. A short search decides whether that sum can be small, so subscripts need not be told apart.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use irmill_ir::Func;
use smallvec::SmallVec;

use crate::evolution::{Evolution, Expr};
use crate::loops::Loop;

/// The bound of a loop that has no known one. No object is so large that its addresses could wrap below it.
pub const FAR: i64 = 1 << 48;
const MAX_STRIDE: u64 = 1 << 28;
/// The steps of one search.
const MAX_STEPS: u32 = 64;

/// The bytes that an access touches, as a function of its loops' iteration numbers.
#[derive(Clone)]
pub struct Subscript {
    /// The address when all those numbers are zero.
    origin: Expr,
    strides: SmallVec<[(Loop, i64); 3]>,
    size: i64,
}

impl Subscript {
    /// `None` unless the address moves by constants in `outer` and the loops inside it.
    pub fn of(evolution: &Evolution, address: Expr, size: i64, outer: Loop) -> Option<Self> {
        let mut subscript = Self { origin: address, strides: SmallVec::new(), size };
        while let Some(recurrence) = evolution.as_recurrence(subscript.origin)
            && let Some(stride) = evolution.as_const(recurrence.step).and_then(|step| step.to_i64())
            && stride.unsigned_abs() < MAX_STRIDE
        {
            subscript.strides.push((recurrence.of, stride));
            subscript.origin = recurrence.start;
        }
        evolution.is_invariant(subscript.origin, outer).then_some(subscript)
    }

    /// The bytes by which it moves in each iteration of a loop.
    pub fn stride(&self, id: Loop) -> i64 {
        self.strides.iter().find(|&&(other, _)| other == id).map_or(0, |&(_, stride)| stride)
    }
}

/// For a loop, by how many iterations the second access may come after the first.
pub type Distance = (Loop, RangeInclusive<i64>);

/// Whether the accesses can share a byte at these distances. The first is for the outermost loop in which they may be
/// in different iterations; in loops inside it that are not named, any two iterations count. `None` if the addresses
/// cannot be compared.
pub fn may_meet(
    func: &Func,
    evolution: &mut Evolution,
    [first, second]: [&Subscript; 2],
    distances: &[Distance],
) -> Option<bool> {
    let gap = evolution.constant_difference(second.origin, first.origin)?.signed();
    let wanted = [1 - i128::from(second.size) - gap, i128::from(first.size) - 1 - gap];
    let own = first.strides.iter().map(|&(id, _)| id);
    let others = second.strides.iter().map(|&(id, _)| id).filter(|&id| first.stride(id) == 0);
    // One sum keeps to the distances, and the other to the bounds of both accesses. Each must be able to hit.
    let (mut linked, mut free, mut differs) = (Sum::default(), Sum::default(), false);
    for id in own.chain(others) {
        let last = evolution.counts(func, id).max.map_or(FAR, |max| max.min(FAR as u64) as i64);
        let [ours, theirs] = [first, second].map(|access| access.stride(id));
        let is_around = id != distances[0].0 && evolution.loops().encloses(id, distances[0].0);
        let distance = distances.iter().find(|(other, _)| *other == id).map(|(_, range)| range.clone());
        for sum in [&mut linked, &mut free].into_iter().skip(usize::from(distance.is_some())) {
            if is_around {
                sum.add(theirs - ours, 0..=last);
            } else {
                sum.add(theirs, 0..=last);
                sum.add(-ours, 0..=last);
            }
        }
        if let Some(distance) = distance {
            let possible = (-last).max(*distance.start())..=last.min(*distance.end());
            if possible.is_empty() {
                return Some(false);
            }
            differs |= ours != theirs;
            linked.add(theirs - ours, 0..=last);
            linked.add(theirs, possible);
        }
    }
    let is_possible = distances.iter().all(|(_, range)| !range.is_empty());
    Some(is_possible && linked.may_hit(wanted) && (!differs || free.may_hit(wanted)))
}

/// A positive factor times any integer within bounds.
#[derive(Clone, Copy)]
struct Term {
    factor: i128,
    low: i128,
    high: i128,
}

#[derive(Default)]
struct Sum(SmallVec<[Term; 6]>);

impl Sum {
    fn add(&mut self, factor: i64, range: RangeInclusive<i64>) {
        let (low, high) = if factor < 0 { (-range.end(), -range.start()) } else { (*range.start(), *range.end()) };
        let term = Term { factor: factor.abs().into(), low: low.into(), high: high.into() };
        match self.0.iter_mut().find(|other| other.factor == term.factor) {
            Some(other) => (other.low, other.high) = (other.low + term.low, other.high + term.high),
            None if factor != 0 => self.0.push(term),
            None => {}
        }
    }

    fn may_hit(mut self, wanted: [i128; 2]) -> bool {
        self.0.sort_by_key(|term| Reverse(term.factor));
        search(&self.0, wanted, &mut { MAX_STEPS })
            && self.unskewed().is_none_or(|sum| search(&sum.0, wanted, &mut { MAX_STEPS }))
    }

    /// If the largest factors are close, as along a diagonal, `a * x + b * y` as `b * (x + y) + (a - b) * x`. It takes
    /// the two sums for independent, and so has all values that this one has.
    fn unskewed(&self) -> Option<Self> {
        let [first, second, rest @ ..] = &self.0[..] else { return None };
        let both = Term { factor: second.factor, low: first.low + second.low, high: first.high + second.high };
        let excess = Some(Term { factor: first.factor - second.factor, ..*first })
            .filter(|excess| excess.factor < both.factor)?;
        let mut terms: SmallVec<[Term; 6]> = [both, excess].into_iter().chain(rest.iter().copied()).collect();
        terms.sort_by_key(|term| Reverse(term.factor));
        Some(Self(terms))
    }
}

/// Tries each value of the largest term that the others could make up for. True once the steps have run out.
fn search(terms: &[Term], [low, high]: [i128; 2], steps: &mut u32) -> bool {
    let Some((term, rest)) = terms.split_first() else { return low <= 0 && 0 <= high };
    let period = terms.iter().fold(0, |period, term| gcd(period, term.factor as u64));
    if high - high.rem_euclid(period.into()) < low {
        return false;
    }
    let [least, most] =
        rest.iter().fold([0; 2], |sums, term| [sums[0] + term.factor * term.low, sums[1] + term.factor * term.high]);
    let first = term.low.max(-(most - low).div_euclid(term.factor));
    let last = term.high.min((high - least).div_euclid(term.factor));
    (first..=last).any(|value| {
        *steps = steps.saturating_sub(1);
        *steps == 0 || search(rest, [low, high].map(|end| end - value * term.factor), steps)
    })
}

pub(crate) fn gcd(mut first: u64, mut second: u64) -> u64 {
    while second != 0 {
        (first, second) = (second, first % second);
    }
    first
}

#[cfg(test)]
mod tests {
    use super::Sum;

    #[test]
    fn the_search_agrees_with_counting() {
        let factors = [-12, -5, 0, 3, 4, 12];
        for (first, second, third) in
            factors.iter().flat_map(|&a| factors.iter().flat_map(move |&b| factors.map(|c| (a, b, c))))
        {
            let sums: Vec<i64> =
                (0..36).map(|all| first * (all % 3) + second * (all / 3 % 4 - 2) + third * (all / 12 + 1)).collect();
            for low in -70..70 {
                let mut sum = Sum::default();
                [(first, 0..=2), (second, -2..=1), (third, 1..=3)]
                    .into_iter()
                    .for_each(|(factor, range)| sum.add(factor, range));
                let expected = sums.iter().any(|sum| (low..=low + 1).contains(sum));
                assert_eq!(sum.may_hit([low.into(), (low + 1).into()]), expected, "{first} {second} {third} {low}");
            }
        }
    }
}
