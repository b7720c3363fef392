//! Bounds on expressions, and proofs that one is below another.

use irmill_ir::{Int, Intrinsic, Opcode, Predicate};

use super::{Expr, Exprs, NoWrap, Node, Recurrence};

/// How many minima, maxima, extensions and recurrences a proof looks through.
const MAX_PROOF_DEPTH: u32 = 3;

/// The integers from `low` to `high`. As a bound on a value, it holds one that is congruent to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub low: i128,
    pub high: i128,
}

impl Span {
    pub const fn point(value: i128) -> Self {
        Self { low: value, high: value }
    }

    /// All signed or unsigned numbers of a width.
    #[inline]
    pub const fn window(width: u32, signed: bool) -> Self {
        let low = if signed { -1 << (width - 1) } else { 0 };
        Self { low, high: low + (1 << width) - 1 }
    }

    pub const fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    fn length(self) -> i128 {
        self.high.saturating_sub(self.low)
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        Some(Self { low: self.low.checked_add(other.low)?, high: self.high.checked_add(other.high)? })
    }

    pub fn times(self, other: Self) -> Option<Self> {
        let (a, b) = (self.low.checked_mul(other.low)?, self.low.checked_mul(other.high)?);
        let (c, d) = (self.high.checked_mul(other.low)?, self.high.checked_mul(other.high)?);
        Some(Self { low: a.min(b).min(c).min(d), high: a.max(b).max(c).max(d) })
    }

    /// The congruent span among the signed or unsigned numbers, unless it would wrap there.
    #[inline]
    pub(super) fn reading(self, width: u32, signed: bool) -> Option<Self> {
        let window = Self::window(width, signed);
        let low = (self.low.wrapping_sub(window.low) & ((1 << width) - 1)) + window.low;
        (self.length() <= window.high - low).then(|| Self { low, high: low + self.length() })
    }

    #[inline]
    pub(super) fn interval(self, width: u32, signed: bool) -> Self {
        self.reading(width, signed).unwrap_or(Self::window(width, signed))
    }

    /// A congruent span that lies near zero.
    fn reduced(self, width: u32) -> Self {
        let (all, low) = (Self::window(width, false), Int::from_signed(width, self.low).signed());
        if self.length() >= all.high { all } else { Self { low, high: low + self.length() } }
    }

    /// A bound on a value that both bound.
    fn meet(self, other: Self, width: u32) -> Self {
        let common = [false, true].into_iter().filter_map(|signed| {
            let (ours, theirs) = (self.interval(width, signed), other.interval(width, signed));
            Some(Self { low: ours.low.max(theirs.low), high: ours.high.min(theirs.high) })
                .filter(|common| common.low <= common.high)
        });
        common.chain([self, other]).min_by_key(|span| span.length()).unwrap_or(self)
    }
}

/// A comparison of two integers that is known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    pub(super) predicate: Predicate,
    pub(super) left: Expr,
    pub(super) right: Expr,
}

impl Fact {
    /// "Greater" is stated as "less".
    pub fn new(predicate: Predicate, left: Expr, right: Expr) -> Self {
        match predicate.to_unsigned() {
            Predicate::Ugt | Predicate::Uge => Self { predicate: predicate.swapped(), left: right, right: left },
            _ => Self { predicate, left, right },
        }
    }

    /// By how much `right` is at least above `left`.
    fn gap(self) -> i128 {
        (!self.predicate.holds_when_equal()).into()
    }
}

impl Exprs {
    /// The least and greatest value, read as signed or unsigned, where `facts` hold.
    pub fn interval(&self, expr: Expr, signed: bool, facts: &[Fact]) -> Span {
        self.span(expr, facts).interval(self.width(expr), signed)
    }

    pub(super) fn span(&self, expr: Expr, facts: &[Fact]) -> Span {
        if let Some(int) = self.as_const(expr) {
            return Span::point(int.signed());
        }
        let width = self.width(expr);
        let mut span = self.span_of_parts(expr, facts).map_or(Span::window(width, false), |span| span.reduced(width));
        for &fact in facts {
            for (subject, other, is_left) in [(fact.left, fact.right, true), (fact.right, fact.left, false)] {
                if let Some(offset) = self.constant_difference(expr, subject) {
                    let allowed = self.allowed_by(fact, other, is_left).plus(Span::point(offset.signed()));
                    span = allowed.map_or(span, |allowed| span.meet(allowed, width));
                }
            }
        }
        span
    }

    /// What a fact leaves for one of its sides, given the other.
    fn allowed_by(&self, fact: Fact, other: Expr, is_left: bool) -> Span {
        let (width, signed) = (self.width(other), fact.predicate.is_signed());
        let (window, other) = (Span::window(width, signed), self.interval(other, signed, &[]));
        let allowed = match fact.predicate {
            Predicate::Eq => other,
            Predicate::Ne if other.length() == 0 => Span { low: other.low + 1, high: other.low + window.length() },
            Predicate::Ne => window,
            _ if is_left => Span { low: window.low, high: other.high - fact.gap() },
            _ => Span { low: other.low + fact.gap(), high: window.high },
        };
        if allowed.low <= allowed.high { allowed } else { window }
    }

    fn span_of_parts(&self, expr: Expr, facts: &[Fact]) -> Option<Span> {
        let unsigned = |part| self.interval(part, false, facts);
        if let Some((dividend, divisor)) = self.as_remainder(expr) {
            let (most, divisor) = (unsigned(dividend).high, unsigned(divisor));
            return Some(Span { low: 0, high: if divisor.low > 0 { most.min(divisor.high - 1) } else { most } });
        }
        match *self.node(expr) {
            Node::Const(int) => Some(Span::point(int.signed())),
            Node::Value(_) => self.entry(expr).span,
            Node::Cast(_, source) if self.width(source) > Self::MAX_WIDTH => None,
            Node::Cast(Opcode::Trunc | Opcode::PtrToInt, source) => Some(self.span(source, facts)),
            Node::Cast(op, source) => Some(self.interval(source, op == Opcode::SExt, facts)),
            Node::Sum(ref terms) if let Some(span) = self.span_of_moved_remainder(terms) => Some(span),
            Node::Sum(ref terms) => {
                terms.iter().try_fold(Span::point(0), |sum, &term| sum.plus(self.span(term, facts)))
            }
            Node::Product(ref factors) => {
                factors.iter().try_fold(Span::point(1), |product, &factor| product.times(self.span(factor, facts)))
            }
            Node::UDiv(dividend, divisor) => {
                let (dividend, divisor) = (unsigned(dividend), unsigned(divisor));
                Some(Span { low: dividend.low / divisor.high.max(1), high: dividend.high / divisor.low.max(1) })
            }
            Node::Extreme(kind, left, right) => {
                let signed = matches!(kind, Intrinsic::SMin | Intrinsic::SMax);
                let pick = if matches!(kind, Intrinsic::SMin | Intrinsic::UMin) { i128::min } else { i128::max };
                let (left, right) = (self.interval(left, signed, facts), self.interval(right, signed, facts));
                Some(Span { low: pick(left.low, right.low), high: pick(left.high, right.high) })
            }
            Node::Recurrence(recurrence) => self.recurrence_span(expr, recurrence, facts),
        }
    }

    /// For `c + a - (a /u b) * b` with constants `b` and `c`, whose terms alone would span the whole type.
    fn span_of_moved_remainder(&self, terms: &[Expr]) -> Option<Span> {
        let &[offset, first, second] = terms else { return None };
        let offset = self.as_const(offset)?.signed();
        [[first, second], [second, first]].into_iter().find_map(|[dividend, multiple]| {
            let Node::Product(factors) = self.node(multiple) else { return None };
            let &[factor, quotient] = &factors[..] else { return None };
            let Node::UDiv(divided, divisor) = *self.node(quotient) else { return None };
            let divisor = self.as_const(divisor).filter(|divisor| divided == dividend && !divisor.is_zero())?;
            (self.as_const(factor)? == -divisor)
                .then(|| Span { low: offset, high: offset + divisor.unsigned() as i128 - 1 })
        })
    }

    fn recurrence_span(&self, expr: Expr, recurrence: Recurrence, facts: &[Fact]) -> Option<Span> {
        let (width, start) = (self.width(expr), self.span(recurrence.start, facts));
        let step = self.interval(recurrence.step, true, facts);
        let mut span =
            self.reach(recurrence, start, step).map_or(Span::window(width, false), |span| span.reduced(width));
        for signed in [false, true].into_iter().filter(|&signed| self.entry(expr).no_wrap.holds(signed)) {
            let (start, window) = (start.interval(width, signed), Span::window(width, signed));
            let low = if step.low >= 0 { start.low } else { window.low };
            let high = if step.high <= 0 { start.high } else { window.high };
            span = span.meet(Span { low, high }, width);
        }
        Some(span)
    }

    /// Where a recurrence can get to, without wrapping, before its loop must end.
    fn reach(&self, recurrence: Recurrence, start: Span, step: Span) -> Option<Span> {
        start.plus(step.times(Span { low: 0, high: self.max_counts[recurrence.of.index()]?.into() })?)
    }

    /// What is known of an affine recurrence. More is known once its loop's counts have been asked for.
    pub fn no_wrap(&self, expr: Expr) -> NoWrap {
        let Some(recurrence) = self.as_recurrence(expr).and_then(|found| self.as_affine(expr, found.of)) else {
            return NoWrap::default();
        };
        let (width, start) = (self.width(expr), self.span(recurrence.start, &[]));
        let step = self.interval(recurrence.step, true, &[]);
        let stays_inside = |signed| {
            let reach = self.reach(recurrence, start.interval(width, signed), step);
            reach.is_some_and(|reach| Span::window(width, signed).covers(reach))
        };
        let mut known =
            self.entry(expr).no_wrap.or(NoWrap { signed: stays_inside(true), unsigned: stays_inside(false) });
        known.unsigned |= known.signed && step.low >= 0 && start.interval(width, true).low >= 0;
        known
    }

    pub(super) fn note_no_wrap(&mut self, expr: Expr, known: NoWrap) {
        if self.as_recurrence(expr).is_some_and(|found| self.as_affine(expr, found.of).is_some()) {
            let entry = self.entry_mut(expr);
            entry.no_wrap = entry.no_wrap.or(known);
        }
    }

    /// `left - right`, if the two differ in a constant term alone.
    #[inline]
    pub fn constant_difference(&self, left: Expr, right: Expr) -> Option<Int> {
        (self.entry(left).stem == self.entry(right).stem).then(|| self.difference_of_like(left, right))?
    }

    fn difference_of_like(&self, left: Expr, right: Expr) -> Option<Int> {
        if self.width(left) != self.width(right) {
            return None;
        }
        if let (Some(left), Some(right)) = (self.as_recurrence(left), self.as_recurrence(right)) {
            let in_step = left.of == right.of && left.step == right.step;
            return in_step.then(|| self.constant_difference(left.start, right.start))?;
        }
        let ((left_constant, left), (right_constant, right)) =
            (self.split_constant(&left), self.split_constant(&right));
        (left == right).then(|| left_constant - right_constant)
    }

    fn split_constant<'e>(&'e self, expr: &'e Expr) -> (Int, &'e [Expr]) {
        let terms = if let Node::Sum(terms) = self.node(*expr) { terms } else { std::slice::from_ref(expr) };
        self.as_const(terms[0]).map_or((Int::zero(self.width(*expr)), terms), |constant| (constant, &terms[1..]))
    }

    /// Whether a comparison of two integers can be proved from `facts`.
    pub fn holds(&self, predicate: Predicate, left: Expr, right: Expr, facts: &[Fact]) -> bool {
        let goal = Fact::new(predicate, left, right);
        let below = |signed, left, right| self.is_below(signed, left, right, 1, facts, 0);
        match predicate {
            Predicate::Eq => {
                let span = self.interval(left, false, facts);
                left == right || span.length() == 0 && span == self.interval(right, false, facts)
            }
            Predicate::Ne => {
                self.are_known_unequal(left, right, facts)
                    || [false, true].into_iter().any(|signed| below(signed, left, right) || below(signed, right, left))
            }
            _ => {
                let reaches = |gap| self.is_below(predicate.is_signed(), goal.left, goal.right, gap, facts, 0);
                reaches(goal.gap()) || self.are_known_unequal(left, right, facts) && reaches(0)
            }
        }
    }

    fn are_known_unequal(&self, left: Expr, right: Expr, facts: &[Fact]) -> bool {
        let shifted = |first, second| {
            self.constant_difference(left, first).is_some_and(|by| self.constant_difference(right, second) == Some(by))
        };
        self.constant_difference(left, right).is_some_and(|difference| !difference.is_zero())
            || facts
                .iter()
                .any(|fact| fact.gap() == 1 && (shifted(fact.left, fact.right) || shifted(fact.right, fact.left)))
    }

    /// `to - from` as unbounded integers, if it is a constant.
    fn exact_difference(&self, signed: bool, to: Expr, from: Expr, facts: &[Fact]) -> Option<i128> {
        let difference = self.constant_difference(to, from)?.signed();
        let stays_inside = |expr, by| {
            let moved = self.interval(expr, signed, facts).plus(Span::point(by));
            moved.is_some_and(|moved| Span::window(self.width(to), signed).covers(moved))
        };
        (difference == 0 || stays_inside(from, difference) || stays_inside(to, -difference)).then_some(difference)
    }

    /// Whether `left + gap <= right` as unbounded integers.
    fn is_below(&self, signed: bool, left: Expr, right: Expr, gap: i128, facts: &[Fact], depth: u32) -> bool {
        let (lefts, rights) = (self.interval(left, signed, facts), self.interval(right, signed, facts));
        if lefts.high + gap <= rights.low {
            return true;
        }
        if lefts.low + gap > rights.high {
            return false;
        }
        if let Some(difference) = self.exact_difference(signed, right, left, facts) {
            return difference >= gap;
        }
        let follows_from = |fact: &Fact| {
            let left_by = self.exact_difference(signed, left, fact.left, facts)?;
            let right_by = self.exact_difference(signed, right, fact.right, facts)?;
            let natural = || self.interval(if signed { fact.right } else { fact.left }, true, facts).low >= 0;
            let applies = !fact.predicate.is_equality() && (fact.predicate.is_signed() == signed || natural());
            Some(applies && fact.gap() + right_by - left_by >= gap)
        };
        if facts.iter().any(|fact| follows_from(fact) == Some(true)) {
            return true;
        }
        if depth == MAX_PROOF_DEPTH {
            return false;
        }
        if let (&Node::Cast(op, left), &Node::Cast(other, right)) = (self.node(left), self.node(right))
            && op == other
            && matches!(op, Opcode::ZExt | Opcode::SExt)
            && self.width(left) == self.width(right)
        {
            return self.is_below(signed && op == Opcode::SExt, left, right, gap, facts, depth + 1);
        }
        let below = |left, right| self.is_below(signed, left, right, gap, facts, depth + 1);
        self.outer_bounds(left, signed, true).into_iter().flatten().any(|above| below(above, right))
            || self.outer_bounds(right, signed, false).into_iter().flatten().any(|under| below(left, under))
    }

    /// Parts of an expression that it never rises above, or else never falls below.
    fn outer_bounds(&self, expr: Expr, signed: bool, upper: bool) -> [Option<Expr>; 2] {
        match *self.node(expr) {
            Node::Extreme(kind, left, right) if kind == extreme_kind(signed, !upper) => [Some(left), Some(right)],
            Node::UDiv(dividend, _) if upper && !signed => [Some(dividend), None],
            Node::Recurrence(Recurrence { start, step, .. }) if self.no_wrap(expr).holds(signed) => {
                let step = self.interval(step, true, &[]);
                [Some(start).filter(|_| if upper { step.high <= 0 } else { step.low >= 0 }), None]
            }
            _ => [None, None],
        }
    }
}

pub(crate) fn extreme_kind(signed: bool, greatest: bool) -> Intrinsic {
    match (signed, greatest) {
        (false, false) => Intrinsic::UMin,
        (false, true) => Intrinsic::UMax,
        (true, false) => Intrinsic::SMin,
        (true, true) => Intrinsic::SMax,
    }
}
