//! Selects, and phis that merge paths, as minima and maxima. This is also what sees through the guard of an inner loop:
//! `n > 0 ? sum + n : sum` is `sum + smax(n, 0)`.

use irmill_ir::{Block, Func, Inst, Int, Opcode, Predicate, Value};

use super::bounds::extreme_kind;
use super::{Evolution, Expr, Fact, Node};

/// The most entries in a phi that is looked into.
const MAX_ENTRIES: usize = 4;

impl Evolution {
    pub(super) fn describe_select(&mut self, func: &Func, select: Inst) -> Option<Expr> {
        let [condition, if_true, if_false] = func.leading(select);
        self.choice(func, condition, [if_true, if_false], func.block_of(select))
    }

    pub(super) fn describe_merge(&mut self, func: &Func, phi: Inst) -> Option<Expr> {
        let block = func.block_of(phi);
        let is_defined_before = |evolution: &Self, expr| {
            let is_late = |part| {
                evolution.entry(part).home.is_some_and(|home| home == block || !evolution.dom.dominates(home, block))
            };
            !evolution.any_part(expr, &is_late)
        };
        // Outside loops there is nothing to gain, unless the phi only hands on one value.
        let entries = func.incoming(phi).len();
        if entries > if self.loops.innermost(block).is_some() { MAX_ENTRIES } else { 1 } {
            return None;
        }
        let mut exprs = func.incoming(phi).map(|(value, _)| self.seen_from(func, value, block));
        let first = exprs.next()??;
        let merged = if exprs.all(|other| other == Some(first)) { first } else { self.diamond(func, phi)? };
        is_defined_before(self, merged).then_some(merged)
    }

    fn diamond(&mut self, func: &Func, phi: Inst) -> Option<Expr> {
        let block = func.block_of(phi);
        let fork = self.dom.parent(block).filter(|_| func.incoming(phi).len() == 2)?;
        let (condition, targets) = func.branch(fork).filter(|(_, [first, second])| first != second)?;
        let arm = |target| {
            let follows =
                |from| if from == fork { target == block } else { self.dom.edge_dominates(func, fork, target, from) };
            func.incoming(phi).position(|(_, from)| follows(from))
        };
        let arms = [arm(targets[0])?, arm(targets[1])?];
        if arms[0] == arms[1] {
            return None;
        }
        self.choice(func, condition, arms.map(|arm| func.operand(phi, 2 * arm)), block)
    }

    /// Finds a form without the condition when the arms differ by a multiple of what the compared values differ by.
    fn choice(&mut self, func: &Func, condition: Value, arms: [Value; 2], block: Block) -> Option<Expr> {
        let compare = func.def(condition, Opcode::ICmp)?;
        let ty = func.ty(arms[0]);
        if !func.module.types.is_int(ty) || func.ty(func.operand(compare, 0)) != ty {
            return None;
        }
        let mut seen = |value| self.seen_from(func, value, block);
        let (if_true, if_false) = (seen(arms[0])?, seen(arms[1])?);
        let (left, right) = (seen(func.operand(compare, 0))?, seen(func.operand(compare, 1))?);
        let Fact { predicate, left: low, right: high } = Fact::new(func.head(compare).predicate(), left, right);
        let gain = self.sub(if_true, if_false);
        if predicate.is_equality() {
            self.ratio(gain, high, low)?;
            return Some(if predicate == Predicate::Eq { if_false } else { if_true });
        }
        let signed = predicate.is_signed();
        let mut bounds = vec![(low, high)];
        // `x < 1` is also `x <= 0`.
        if !predicate.holds_when_equal() {
            let (above, below) = (self.add_int(low, 1), self.add_int(high, -1));
            bounds.extend(Some((above, high)).filter(|_| self.holds(predicate, low, above, &[])));
            bounds.extend(Some((low, below)).filter(|_| self.holds(predicate, below, high, &[])));
        }
        bounds.into_iter().find_map(|(low, high)| {
            let ratio = self.ratio(gain, high, low)?;
            let falls = self.as_const(ratio).is_some_and(Int::is_negative);
            let extreme = self.extreme(extreme_kind(signed, !falls), low, high, &[]);
            // Both forms are right; the choice makes a plain minimum come out as one.
            let (base, distance) =
                if falls { (if_true, self.sub(low, extreme)) } else { (if_false, self.sub(extreme, low)) };
            let scaled = self.mul(ratio, distance);
            Some(self.add(base, scaled))
        })
    }

    /// The `k` for which `multiple` is `k * (high - low)`.
    fn ratio(&mut self, multiple: Expr, high: Expr, low: Expr) -> Option<Expr> {
        let unit = self.sub(high, low);
        let candidate = match self.node(multiple).clone() {
            Node::Product(mut factors) if factors.contains(&unit) => {
                factors.remove(factors.iter().position(|&factor| factor == unit)?);
                self.product(&factors)
            }
            _ => {
                let quotient = self.leading_coefficient(multiple).sdiv(self.leading_coefficient(unit))?;
                self.constant(quotient)
            }
        };
        (self.mul(candidate, unit) == multiple).then_some(candidate)
    }

    fn leading_coefficient(&self, expr: Expr) -> Int {
        let one = Int::one(self.width(expr));
        match self.node(expr) {
            Node::Const(int) => *int,
            Node::Recurrence(recurrence) => self.leading_coefficient(recurrence.step),
            Node::Product(factors) => self.as_const(factors[0]).unwrap_or(one),
            Node::Sum(terms) => {
                let coefficients = terms.iter().filter(|&&term| self.as_const(term).is_none());
                let last_factor = |term: &&Expr| match self.node(**term) {
                    Node::Product(factors) => factors[factors.len() - 1],
                    _ => **term,
                };
                coefficients.max_by_key(last_factor).map_or(one, |&term| self.leading_coefficient(term))
            }
            _ => one,
        }
    }
}
