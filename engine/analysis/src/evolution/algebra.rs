//! Sums, products, quotients, minima and maxima in canonical form, and recurrences as polynomials.

use irmill_ir::{Int, Intrinsic, Predicate};
use smallvec::{SmallVec, smallvec};

use super::exprs::pair;
use super::{Expr, Exprs, Fact, Node, Parts, Recurrence};
use crate::loops::Loop;

/// The highest degree of a recurrence.
pub(super) const MAX_DEGREE: u32 = 5;
/// The most terms in a sum that is tested for being a remainder.
const MAX_REMAINDER_TERMS: usize = 4;

/// A constant plus a multiple of each of some terms.
pub(super) struct Linear {
    pub constant: Int,
    pub terms: SmallVec<[(Expr, Int); 4]>,
}

impl Exprs {
    /// The constant factor of a term, and the rest of it.
    pub fn split_coefficient(&mut self, term: Expr) -> (Int, Expr) {
        if let Node::Product(factors) = self.node(term)
            && let Some(coefficient) = self.as_const(factors[0])
        {
            let (rest, width) = (Parts::from_slice(&factors[1..]), self.width(term));
            return (coefficient, if rest.len() == 1 { rest[0] } else { self.intern(Node::Product(rest), width) });
        }
        (Int::one(self.width(term)), term)
    }

    pub(super) fn linear(&mut self, exprs: &[Expr]) -> Linear {
        let mut linear = Linear { constant: Int::zero(self.width(exprs[0])), terms: SmallVec::new() };
        for &expr in exprs {
            let terms = if let Node::Sum(terms) = self.node(expr) { terms } else { std::slice::from_ref(&expr) };
            for &term in &Parts::from_slice(terms) {
                if let Some(int) = self.as_const(term) {
                    linear.constant = linear.constant + int;
                    continue;
                }
                let (coefficient, term) = self.split_coefficient(term);
                match linear.terms.iter_mut().find(|(other, _)| *other == term) {
                    Some((_, sum)) => *sum = *sum + coefficient,
                    None => linear.terms.push((term, coefficient)),
                }
            }
        }
        linear.terms.retain(|(_, coefficient)| !coefficient.is_zero());
        linear
    }

    pub fn add(&mut self, left: Expr, right: Expr) -> Expr {
        self.sum(&[left, right])
    }

    pub fn add_int(&mut self, expr: Expr, addend: i128) -> Expr {
        let addend = self.int(expr, addend);
        self.add(expr, addend)
    }

    pub fn neg(&mut self, expr: Expr) -> Expr {
        self.mul_int(expr, -1)
    }

    /// The difference of two pointers is their distance in bytes, in which a common base cancels.
    pub fn sub(&mut self, left: Expr, right: Expr) -> Expr {
        let left = if self.is_pointer(right) { self.address(left) } else { left };
        let negated = self.neg(right);
        self.add(left, negated)
    }

    /// There is at least one term, and at most one is a pointer.
    pub fn sum(&mut self, terms: &[Expr]) -> Expr {
        let direct = match *terms {
            [only] => Some(only),
            [left, right] => self.add_directly(left, right).or_else(|| self.add_directly(right, left)),
            _ => None,
        };
        direct.unwrap_or_else(|| self.collect_terms(terms))
    }

    /// What [`Self::collect_terms`] would give for the most common sums.
    #[inline]
    fn add_directly(&mut self, expr: Expr, addend: Expr) -> Option<Expr> {
        Some(match (self.node(expr), self.node(addend)) {
            (_, Node::Const(int)) if int.is_zero() => expr,
            (&Node::Const(first), &Node::Const(second)) => self.constant(first + second),
            (Node::Value(_) | Node::Cast(..) | Node::UDiv(..) | Node::Extreme(..), Node::Const(int)) => {
                self.intern(Node::Sum(pair(addend, expr)), int.width())
            }
            (&Node::Recurrence(ours), &Node::Recurrence(theirs)) if ours.of == theirs.of => {
                let (start, step) = (self.add(ours.start, theirs.start), self.add(ours.step, theirs.step));
                self.recurrence(ours.of, start, step)
            }
            (&Node::Recurrence(Recurrence { of, start, step }), _) if self.is_invariant(addend, of) => {
                let start = self.add(start, addend);
                self.recurrence(of, start, step)
            }
            _ => return None,
        })
    }

    fn collect_terms(&mut self, terms: &[Expr]) -> Expr {
        let Linear { constant, terms } = self.linear(terms);
        let mut terms: Parts = terms.iter().map(|&(term, coefficient)| self.scale(term, coefficient)).collect();
        terms.sort_unstable();
        if !constant.is_zero() || terms.is_empty() {
            terms.insert(0, self.constant(constant));
        }
        if let [only] = terms[..] {
            return only;
        }
        if let Some(of) = self.innermost_loop(&terms) {
            let (mut starts, mut steps, mut rest) = (Parts::new(), Parts::new(), Parts::new());
            for &term in &terms {
                match self.as_recurrence(term).filter(|recurrence| recurrence.of == of) {
                    Some(recurrence) => {
                        starts.push(recurrence.start);
                        steps.push(recurrence.step);
                    }
                    None if self.is_invariant(term, of) => starts.push(term),
                    None => rest.push(term),
                }
            }
            if starts.len() > 1 {
                let (start, step) = (self.sum(&starts), self.sum(&steps));
                rest.push(self.recurrence(of, start, step));
                return self.sum(&rest);
            }
        }
        self.intern(Node::Sum(terms), constant.width())
    }

    fn innermost_loop(&self, parts: &[Expr]) -> Option<Loop> {
        parts.iter().filter_map(|&part| Some(self.as_recurrence(part)?.of)).max()
    }

    pub fn mul(&mut self, left: Expr, right: Expr) -> Expr {
        match (self.as_const(left), self.as_const(right)) {
            (Some(factor), _) if !self.is_pointer(right) => self.scale(right, factor),
            (_, Some(factor)) if !self.is_pointer(left) => self.scale(left, factor),
            _ => self.product(&[left, right]),
        }
    }

    pub fn mul_int(&mut self, expr: Expr, factor: i128) -> Expr {
        self.scale(expr, Int::from_signed(self.width(expr), factor))
    }

    pub(super) fn scale(&mut self, expr: Expr, factor: Int) -> Expr {
        if factor.is_one() {
            return expr;
        }
        let expr = self.address(expr);
        match *self.node(expr) {
            _ if factor.is_zero() => self.constant(factor),
            Node::Const(int) => self.constant(int * factor),
            Node::Recurrence(Recurrence { of, start, step }) => {
                let (start, step) = (self.scale(start, factor), self.scale(step, factor));
                self.recurrence(of, start, step)
            }
            Node::Sum(_) | Node::Product(_) => {
                let factor = self.constant(factor);
                self.product(&[factor, expr])
            }
            _ => {
                let coefficient = self.constant(factor);
                self.intern(Node::Product(pair(coefficient, expr)), factor.width())
            }
        }
    }

    /// There is at least one factor. Pointers stand for their addresses.
    pub fn product(&mut self, factors: &[Expr]) -> Expr {
        let (mut coefficient, mut rest) = (Int::one(self.width(factors[0])), Parts::new());
        for &factor in factors {
            let factor = self.address(factor);
            let parts = if let Node::Product(parts) = self.node(factor) { &parts[..] } else { &[factor] };
            for &part in parts {
                match self.as_const(part) {
                    Some(int) => coefficient = coefficient * int,
                    None => rest.push(part),
                }
            }
        }
        if coefficient.is_zero() || rest.is_empty() {
            return self.constant(coefficient);
        }
        if let [only] = rest[..] {
            if coefficient.is_one() {
                return only;
            }
            if let Node::Sum(terms) = self.node(only).clone() {
                let terms: Parts = terms.into_iter().map(|term| self.scale(term, coefficient)).collect();
                return self.sum(&terms);
            }
        }
        rest.sort_unstable();
        if !coefficient.is_one() {
            rest.insert(0, self.constant(coefficient));
        }
        self.polynomial_product(&rest).unwrap_or_else(|| self.intern(Node::Product(rest), coefficient.width()))
    }

    /// A product of recurrences of one loop, and of factors that are invariant in it, as one recurrence.
    fn polynomial_product(&mut self, factors: &[Expr]) -> Option<Expr> {
        let of = self.innermost_loop(factors)?;
        let degrees = factors.iter().map(|&factor| self.degree(factor, of));
        degrees.sum::<Option<u32>>().filter(|&degree| degree <= MAX_DEGREE)?;
        factors.iter().copied().reduce(|left, right| {
            let ((left_start, left_step), (right_start, right_step)) = (self.unroll(left, of), self.unroll(right, of));
            let (start, mut growth) = (self.mul(left_start, right_start), Parts::new());
            growth.extend(left_step.map(|step| self.mul(step, right)));
            growth.extend(right_step.map(|step| self.mul(step, left)));
            growth.extend(left_step.zip(right_step).map(|(left, right)| self.mul(left, right)));
            if growth.is_empty() {
                return start;
            }
            let step = self.sum(&growth);
            self.recurrence(of, start, step)
        })
    }

    /// The start and step of a recurrence of the loop; an invariant has no step.
    fn unroll(&self, expr: Expr, of: Loop) -> (Expr, Option<Expr>) {
        let recurrence = self.as_recurrence(expr).filter(|recurrence| recurrence.of == of);
        recurrence.map_or((expr, None), |recurrence| (recurrence.start, Some(recurrence.step)))
    }

    /// The degree of an expression as a polynomial in the loop's iteration, if it is one.
    pub fn degree(&self, expr: Expr, of: Loop) -> Option<u32> {
        match self.unroll(expr, of) {
            (_, Some(step)) => Some(self.degree(step, of)? + 1),
            _ => self.is_invariant(expr, of).then_some(0),
        }
    }

    /// `start` is invariant in the loop, and `step` has a [`degree`](Self::degree) in it.
    pub fn recurrence(&mut self, of: Loop, start: Expr, step: Expr) -> Expr {
        if self.is_zero(step) {
            return start;
        }
        self.intern(Node::Recurrence(Recurrence { of, start, step }), self.width(start))
    }

    pub fn udiv(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        self.fold_udiv(dividend, divisor)
            .unwrap_or_else(|| self.intern(Node::UDiv(dividend, divisor), self.width(dividend)))
    }

    pub fn udiv_int(&mut self, dividend: Expr, divisor: i128) -> Expr {
        let divisor = self.int(dividend, divisor);
        self.udiv(dividend, divisor)
    }

    fn fold_udiv(&mut self, dividend: Expr, divisor: Expr) -> Option<Expr> {
        let by = self.as_const(divisor);
        if self.is_zero(dividend) || by.is_some_and(|by| by.unsigned() <= 1) {
            return Some(dividend);
        }
        let by = by?;
        match *self.node(dividend) {
            Node::Const(int) => return Some(self.constant(int.udiv(by)?)),
            _ if by.width() > Self::MAX_WIDTH => return None,
            Node::UDiv(inner, first) => {
                let both = self.as_const(first)?.mul_unsigned(by)?;
                return Some(self.udiv_int(inner, both.signed()));
            }
            _ => {}
        }
        let by = by.unsigned() as i128;
        if self.interval(dividend, false, &[]).high < by {
            return Some(self.int(dividend, 0));
        }
        if let Some(Recurrence { of, start, step }) = self.as_recurrence(dividend) {
            let stride = self.as_const(step)?.signed();
            if stride % by != 0 || !self.no_wrap(dividend).unsigned {
                return None;
            }
            let (start, step) = (self.udiv(start, divisor), self.int(step, stride / by));
            return Some(self.recurrence(of, start, step));
        }
        let linear = self.linear(&[dividend]);
        if !linear.terms.iter().all(|(_, coefficient)| coefficient.signed() % by == 0) {
            return None;
        }
        let constant = self.unwrapped_constant(&linear, false, &[])?.0.div_euclid(by);
        let mut terms: Parts = smallvec![self.int(dividend, constant)];
        terms.extend(linear.terms.iter().map(|&(term, coefficient)| self.mul_int(term, coefficient.signed() / by)));
        Some(self.sum(&terms))
    }

    pub fn urem(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        let quotient = self.udiv(dividend, divisor);
        let whole = self.mul(quotient, divisor);
        self.sub(dividend, whole)
    }

    /// Recognizes `a - (a /u b) * b`. The quotient may have folded, as `(t /u 2) /u 56` does to `t /u 112`, so it is
    /// built again from the rest of the sum and compared.
    pub(super) fn find_remainder(&mut self, sum: Expr) -> Option<(Expr, Expr)> {
        let Node::Sum(terms) = self.node(sum) else { return None };
        let has_quotient = |&term: &Expr| matches!(self.node(term), Node::Product(factors) if factors.iter().any(|&factor| matches!(self.node(factor), Node::UDiv(..))));
        if terms.len() > MAX_REMAINDER_TERMS || self.is_pointer(sum) || !terms.iter().any(has_quotient) {
            return None;
        }
        terms.clone().into_iter().find_map(|term| {
            let Node::Product(factors) = self.node(term).clone() else { return None };
            let position = factors.iter().rposition(|&factor| matches!(self.node(factor), Node::UDiv(..)))?;
            let mut others = factors.clone();
            others[position] = self.int(sum, -1);
            let (dividend, divisor) = (self.sub(sum, term), self.product(&others));
            (self.udiv(dividend, divisor) == factors[position]).then_some((dividend, divisor))
        })
    }

    /// The least or greatest of two integers, where `facts` hold.
    pub fn extreme(&mut self, kind: Intrinsic, left: Expr, right: Expr, facts: &[Fact]) -> Expr {
        let wins = match kind {
            Intrinsic::UMin => Predicate::Ule,
            Intrinsic::UMax => Predicate::Uge,
            Intrinsic::SMin => Predicate::Sle,
            _ => Predicate::Sge,
        };
        if self.holds(wins, left, right, facts) {
            left
        } else if self.holds(wins, right, left, facts) {
            right
        } else {
            self.intern(Node::Extreme(kind, left.min(right), left.max(right)), self.width(left))
        }
    }

    /// The value of an expression in the iteration of a loop that follows `count` back edges, where `facts` hold.
    /// `None` if it uses a value of the loop that is no recurrence.
    pub fn at_iteration(&mut self, expr: Expr, of: Loop, count: Expr, facts: &[Fact]) -> Option<Expr> {
        if self.is_invariant(expr, of) {
            return Some(expr);
        }
        if self.as_recurrence(expr).is_some() {
            return self.polynomial_at(expr, of, count, facts);
        }
        let (node, width) = (self.node(expr).clone(), self.width(expr));
        let parts: Parts =
            node.parts().iter().map(|&part| self.at_iteration(part, of, count, facts)).collect::<Option<_>>()?;
        Some(match node {
            Node::Const(_) | Node::Value(_) | Node::Recurrence(_) => return None,
            Node::Cast(op, _) => self.cast(op, parts[0], width, facts),
            Node::Sum(_) => self.sum(&parts),
            Node::Product(_) => self.product(&parts),
            Node::UDiv(..) => self.udiv(parts[0], parts[1]),
            Node::Extreme(kind, ..) => self.extreme(kind, parts[0], parts[1], facts),
        })
    }

    fn polynomial_at(&mut self, expr: Expr, of: Loop, count: Expr, facts: &[Fact]) -> Option<Expr> {
        self.degree(expr, of)?;
        let (start, mut rest) = self.unroll(expr, of);
        let mut terms: Parts = smallvec![start];
        while let Some(step) = rest {
            let (coefficient, next) = self.unroll(step, of);
            let times = self.binomial(count, terms.len() as u32, self.width(expr), facts);
            terms.push(self.mul(coefficient, times));
            rest = next;
        }
        Some(self.sum(&terms))
    }

    /// `count` choose `degree`, modulo 2^`width`. The factorial's odd part is divided out by its inverse; for its
    /// power of two, the product is formed with that many more bits.
    fn binomial(&mut self, count: Expr, degree: u32, width: u32, facts: &[Fact]) -> Expr {
        let factorial: u128 = (1..=u128::from(degree)).product();
        let twos = factorial.trailing_zeros();
        let wide = if twos == 0 { width } else { (width + twos).next_power_of_two() };
        let count = self.resize(count, false, wide, facts);
        let factors: Parts = (0..degree).map(|below| self.add_int(count, -i128::from(below))).collect();
        let product = self.product(&factors);
        let quotient = self.udiv_int(product, 1 << twos);
        let narrow = self.truncate(quotient, width);
        self.scale(narrow, inverse(Int::new(width, factorial >> twos)))
    }

    /// How many of the lowest bits are known to be zero.
    pub fn trailing_zeros(&self, expr: Expr) -> u32 {
        let node = self.node(expr);
        let zeros = node.parts().into_iter().map(|part| self.trailing_zeros(part));
        let known = match node {
            Node::Const(int) => int.trailing_zeros(),
            Node::Value(_) | Node::UDiv(..) => 0,
            Node::Product(_) => zeros.sum(),
            _ => zeros.min().unwrap_or(0),
        };
        known.min(self.width(expr))
    }
}

/// The number whose product with `odd` is one. Each round of Newton's method doubles the correct bits.
pub fn inverse(odd: Int) -> Int {
    (0..6).fold(odd, |guess, _| guess * (odd.with(2) - odd * guess))
}
