//! How many times a loop's back edge is taken. Each exit test is solved for the first iteration in which it fails.

use std::rc::Rc;

use irmill_ir::{Block, Flags, Func, Inst, Int, Intrinsic, Opcode, Predicate, Value};

use super::algebra::inverse;
use super::bounds::extreme_kind;
use super::guards::{comparison, conjuncts};
use super::{Evolution, Expr, Fact, MAX_DEPTH, NoWrap, Node, Recurrence, Span, entry_and_next};
use crate::loops::Loop;

/// The most exits of one loop that are solved.
const MAX_SOLVED_EXITS: usize = 8;
/// How many instructions may lie between a phi and the test on it, for their flags to count.
const MAX_FLAGGED_STEPS: usize = 4;
/// A bound from flags alone is worth checking only if it is below this.
const MAX_SHORT_COUNT: u64 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct ExitCount {
    /// The block that leaves the loop.
    pub block: Block,
    /// The back edges taken before this exit is, if no other is taken first.
    pub exact: Option<Expr>,
    /// The most back edges that this exit lets the loop take.
    pub max: Option<u64>,
}

/// Counts of back edges, so one less than of iterations. They are unsigned, and hold where the loop is entered.
/// A call that unwinds or never returns may end the loop sooner.
#[derive(Debug, Default)]
pub struct Counts {
    /// In the order in which they are tested.
    pub exits: Vec<ExitCount>,
    pub exact: Option<Expr>,
    /// The least of the exits' counts that are known.
    pub symbolic_max: Option<Expr>,
    pub max: Option<u64>,
    /// Header phis that are poison only if they start so, since an exit tests their next value.
    pub tested: Vec<Inst>,
    /// What holds when the back edge is taken.
    pub(super) continuing: Vec<Fact>,
}

/// The loop goes on while `predicate` holds between a counter and an end.
#[derive(Clone, Copy)]
struct Test<'a> {
    predicate: Predicate,
    counter: Expr,
    recurrence: Recurrence,
    end: Expr,
    /// What the flags of the counter's instructions say, for as long as the test is reached.
    flags: NoWrap,
    /// Whether the counter is the next value of a phi, so that `flags` also cover the step up to its start.
    is_next: bool,
    /// Whether nothing else is tested on the way round the loop.
    is_only: bool,
    guards: &'a [Fact],
}

/// The exact and the greatest count.
type Solution = (Option<Expr>, Option<u64>);

impl Evolution {
    pub fn counts(&mut self, func: &Func, id: Loop) -> Rc<Counts> {
        if let Some(counts) = &self.counts[id.index()] {
            return Rc::clone(counts);
        }
        // A count that depends on itself is unknown.
        let unknown = Rc::clone(self.counts[id.index()].insert(Rc::default()));
        if self.depth >= MAX_DEPTH || !self.loops.is_shallow(id) {
            return unknown;
        }
        self.depth += 1;
        let counts = self.solve_exits(func, id);
        self.depth -= 1;
        self.max_counts[id.index()] = counts.max;
        Rc::clone(self.counts[id.index()].insert(Rc::new(counts)))
    }

    fn solve_exits(&mut self, func: &Func, id: Loop) -> Counts {
        let (loops, mut counts) = (Rc::clone(&self.loops), Counts::default());
        let exiting = loops.blocks(id).iter().filter(|&&block| loops.is_exiting(func, id, block));
        let mut exits: Vec<_> = exiting.map(|&block| ExitCount { block, exact: None, max: None }).collect();
        let (latch, is_only, mut solved) = (loops.latch(func, id), exits.len() == 1, 0);
        for exit in &mut exits {
            if solved < MAX_SOLVED_EXITS
                && latch.is_some_and(|latch| self.dom.dominates(exit.block, latch))
                && let Some((condition, [if_true, _])) = func.branch(exit.block)
            {
                solved += 1;
                let tests = conjuncts(func, condition, loops.contains(id, if_true));
                let is_only = is_only && tests.len() == 1;
                let solve =
                    |&(condition, truth)| self.solve(func, id, (condition, truth), exit.block, is_only, &mut counts);
                let solutions: Vec<Solution> = tests.iter().map(solve).map(Option::unwrap_or_default).collect();
                (exit.exact, exit.max) = self.earliest(&solutions);
            }
        }
        let solutions: Vec<Solution> = exits.iter().map(|exit| (exit.exact, exit.max)).collect();
        (counts.exact, counts.max) = self.earliest(&solutions);
        counts.symbolic_max = self.least(exits.iter().filter_map(|exit| exit.exact));
        if counts.max == Some(0) && counts.exact.is_none() {
            counts.exact = Some(self.constant(Int::zero(1)));
        }
        Counts { exits, ..counts }
    }

    fn earliest(&mut self, solutions: &[Solution]) -> Solution {
        let all_known = solutions.iter().all(|(exact, _)| exact.is_some());
        let exact = all_known.then(|| self.least(solutions.iter().filter_map(|&(exact, _)| exact)));
        (exact.flatten(), solutions.iter().filter_map(|&(_, max)| max).min())
    }

    fn least(&mut self, counts: impl Iterator<Item = Expr>) -> Option<Expr> {
        counts.reduce(|first, second| {
            let width = self.width(first).max(self.width(second));
            let [first, second] = [first, second].map(|count| self.resize(count, false, width, &[]));
            self.extreme(Intrinsic::UMin, first, second, &[])
        })
    }

    /// Solves a condition that must have the given truth for the loop to go on.
    fn solve(
        &mut self,
        func: &Func,
        id: Loop,
        (condition, truth): (Value, bool),
        block: Block,
        is_only: bool,
        counts: &mut Counts,
    ) -> Option<Solution> {
        if condition == Value::bool(!truth) {
            return Some((Some(self.constant(Int::zero(1))), Some(0)));
        }
        let compare = func.def(condition, Opcode::ICmp)?;
        let (mut predicate, mut values) = (comparison(func, compare, truth), func.leading::<2>(compare));
        if !values.iter().any(|&value| self.may_count(func, id, value, MAX_FLAGGED_STEPS)) {
            return None;
        }
        let mut sides = [self.seen_from(func, values[0], block)?, self.seen_from(func, values[1], block)?];
        sides = sides.map(|side| self.address(side));
        if let [&Node::Cast(op @ (Opcode::ZExt | Opcode::SExt), left), &Node::Cast(other, right)] =
            sides.map(|side| self.node(side))
            && op == other
            && self.width(left) == self.width(right)
        {
            (sides, predicate) = ([left, right], if op == Opcode::ZExt { predicate.to_unsigned() } else { predicate });
        }
        if self.as_affine(sides[0], id).is_none() {
            (sides, values, predicate) = ([sides[1], sides[0]], [values[1], values[0]], predicate.swapped());
        }
        let ([counter, end], guards) = (sides, self.as_affine(sides[0], id).map(|_| self.guards(func, id))?);
        counts.continuing.push(Fact::new(predicate, counter, end));
        let recurrence = self.as_affine(counter, id)?;
        let flagged = Some(values[0]).filter(|&value| Self::width_of(func, value) == Some(self.width(counter)));
        let (flags, is_next) =
            flagged.and_then(|value| self.counter_flags(func, value, id, &guards, counts)).unwrap_or_default();
        let first_end = self.as_affine(end, id).map_or(end, |end| end.start);
        let are_near = !predicate.is_equality() && self.constant_difference(recurrence.start, first_end).is_some();
        let guards =
            match are_near.then(|| self.first_order(func, id, compare, values, predicate.is_signed())).flatten() {
                Some(order) => guards.iter().copied().chain([Fact::new(order, recurrence.start, first_end)]).collect(),
                None => guards,
            };
        let test = Test { predicate, counter, recurrence, end, flags, is_next, is_only, guards: &guards };
        let (exact, max) = match predicate {
            _ if self.is_invariant(first_end, id)
                && self.holds(predicate.inverse(), recurrence.start, first_end, &guards) =>
            {
                (Some(self.int(counter, 0)), None)
            }
            Predicate::Eq => (None, self.as_const(recurrence.step).filter(|_| self.is_invariant(end, id)).map(|_| 1)),
            Predicate::Ne => (self.until_equal(func, test), self.most_until_equal(func, test)),
            _ if let Some(other) = self.as_affine(end, id) => {
                let flagged = Some(values[1]).filter(|&value| Self::width_of(func, value) == Some(self.width(end)));
                let theirs = flagged.and_then(|value| self.counter_flags(func, value, id, &guards, counts));
                match self.until_crossed(test, other, theirs.unwrap_or_default().0) {
                    Some(exact) => (Some(exact), None),
                    None => self.until_passed(func, test)?,
                }
            }
            _ => self.until_passed(func, test)?,
        };
        let bound = exact.map(|exact| self.interval(exact, false, &guards).high as u64);
        Some((exact, bound.into_iter().chain(max).min()))
    }

    /// False only if a value is plainly no recurrence of the loop: it is invariant, or is made from what is read there.
    fn may_count(&self, func: &Func, id: Loop, value: Value, depth: usize) -> bool {
        let Some(inst) = value.as_inst().filter(|_| !self.loops.is_invariant(func, id, value)) else { return false };
        match func.op(inst) {
            Opcode::Load | Opcode::Invoke | Opcode::ExtractValue => false,
            Opcode::Call if !func.intrinsic(inst).is_pure() => false,
            op if op.is_pure() && depth > 0 => {
                func.operands(inst).iter().any(|&operand| self.may_count(func, id, operand, depth - 1))
            }
            _ => true,
        }
    }

    /// Follows a tested value back to its phi, and returns [`Test::flags`] and [`Test::is_next`]. Branching on poison
    /// is undefined, so a next value that is tested has not wrapped, and then neither has its phi.
    fn counter_flags(
        &mut self,
        func: &Func,
        tested: Value,
        id: Loop,
        guards: &[Fact],
        counts: &mut Counts,
    ) -> Option<(NoWrap, bool)> {
        let mut path = vec![tested.as_inst()?];
        let phi = loop {
            let inst = *path.last().filter(|_| path.len() <= MAX_FLAGGED_STEPS)?;
            let source = match func.op(inst) {
                Opcode::Phi => break inst,
                Opcode::ZExt | Opcode::SExt => func.operand(inst, 0),
                _ => self.increment(func, inst, id, guards)?.0,
            };
            path.push(source.as_inst()?);
        };
        if func.block_of(phi) != self.loops.header(id) {
            return None;
        }
        let next = entry_and_next(func, &self.loops, phi, id)?.1.as_inst()?;
        let (_, mut flags) = self.increment(func, next, id, guards).filter(|&(source, _)| source == phi.into())?;
        let header = func.block_of(phi);
        let is_branched_on = |user| func.branch(header).is_some_and(|(condition, _)| condition == Value::from(user));
        let ends_header = || {
            func.use_count(tested) <= MAX_SOLVED_EXITS
                && func.users(tested).any(is_branched_on)
                && func.insts(header).all(|inst| func.always_continues(inst))
        };
        if path.contains(&next) {
            counts.tested.push(phi);
        }
        if path.contains(&next) || ends_header() {
            let own = self.of(func, phi.into())?;
            let address = self.address(own);
            self.note_no_wrap(own, flags);
            self.note_no_wrap(address, flags);
        }
        let mut is_next = false;
        for &inst in path.iter().rev().skip(1) {
            flags = match func.op(inst) {
                Opcode::SExt => NoWrap { signed: flags.signed, unsigned: false },
                Opcode::ZExt => NoWrap { signed: flags.unsigned, unsigned: flags.unsigned },
                _ => {
                    is_next = inst == next;
                    flags.and(self.increment(func, inst, id, guards)?.1)
                }
            };
        }
        Some((flags, is_next))
    }

    /// If an instruction adds an invariant to a value: that value, and in which readings the sum is exact.
    fn increment(&mut self, func: &Func, inst: Inst, id: Loop, guards: &[Fact]) -> Option<(Value, NoWrap)> {
        let (op, flags) = (func.op(inst), func.flags(inst));
        if op == Opcode::Gep {
            let (&base, indices) = func.operands(inst).split_first()?;
            let is_invariant = indices.iter().all(|&index| self.loops.is_invariant(func, id, index));
            return is_invariant.then_some((base, NoWrap { signed: false, unsigned: flags.contains(Flags::NSW) }));
        }
        let (source, addend) = self.split_addition(func, inst, id)?;
        let addend = self.seen_from(func, addend, func.block_of(inst))?;
        let least = self.interval(addend, true, guards).low;
        let negates_exactly = op != Opcode::Sub || least > Span::window(self.width(addend), true).low;
        let has = |flag| flags.intersects(flag | Flags::DISJOINT);
        Some((source, NoWrap { signed: has(Flags::NSW) && negates_exactly, unsigned: has(Flags::NUW) && least >= 0 }))
    }

    /// Whether the test is the only way out of the loop, and is reached again and again until it fails.
    fn must_reach(&self, func: &Func, test: Test) -> bool {
        test.is_only && self.loops.runs_through(func, &self.dom, test.recurrence.of)
    }

    /// Whether the test must fail some day.
    fn must_fail(&self, func: &Func, test: Test) -> bool {
        test.is_only && self.loops.must_end(func, &self.dom, test.recurrence.of)
    }

    fn until_equal(&mut self, func: &Func, test: Test) -> Option<Expr> {
        let (id, difference) = (test.recurrence.of, self.sub(test.counter, test.end));
        let Recurrence { start, step, .. } = self.as_affine(difference, id)?;
        let step = self.as_const(step)?;
        let (down, has_fixed_end) = (step.is_negative(), self.is_invariant(test.end, id));
        let (distance, stride) = if down { (start, -step) } else { (self.neg(start), step) };
        if stride.is_one() {
            if has_fixed_end {
                self.note_unit_steps(test, down);
            }
            return Some(distance);
        }
        let twos = stride.trailing_zeros();
        let divides = stride.is_power_of_two() && (self.trailing_zeros(distance) >= twos || self.must_fail(func, test));
        if divides || test.flags.any() && has_fixed_end && self.must_reach(func, test) {
            return Some(self.udiv_int(distance, stride.signed()));
        }
        // The counter may lap the type, so the equation is solved modulo its size.
        if self.trailing_zeros(distance) < twos {
            return None;
        }
        let reduced = self.udiv_int(distance, 1 << twos);
        let solution = self.scale(reduced, inverse(stride.lshr(twos)));
        let period = self.int(distance, 1 << (stride.width() - twos));
        Some(if twos == 0 { solution } else { self.urem(solution, period) })
    }

    /// A rising counter that cannot wrap must meet its end, so that lies at least one step beyond its value on entry.
    fn most_until_equal(&mut self, func: &Func, test: Test) -> Option<u64> {
        let Recurrence { of, start, step } = test.recurrence;
        let stride = self.as_const(step)?.to_i64().filter(|&stride| stride > 0)?;
        if !(test.is_next && test.flags.unsigned && self.is_invariant(test.end, of)) {
            return None;
        }
        let before = self.sub(start, step);
        let whole = self.sub(test.end, before);
        let trips = self.interval(whole, false, test.guards).high / i128::from(stride);
        u64::try_from(trips - 1).ok().filter(|&most| most < MAX_SHORT_COUNT && self.must_reach(func, test))
    }

    /// A counter that moves by one towards its end meets it before it can wrap.
    fn note_unit_steps(&mut self, test: Test, down: bool) {
        let Recurrence { start, step, .. } = test.recurrence;
        let (before, previous) = (self.sub(start, step), self.sub(test.counter, step));
        for short_of in [Predicate::Ult, Predicate::Slt].map(|less| if down { less.swapped() } else { less }) {
            let known = NoWrap::when(short_of.is_signed());
            if self.holds(short_of, before, test.end, test.guards) {
                self.note_no_wrap(previous, known);
                self.note_no_wrap(test.counter, known);
            } else if self.holds(short_of.swapped().inverse(), start, test.end, test.guards) {
                self.note_no_wrap(test.counter, known);
            }
        }
    }

    /// For two counters that move towards each other.
    fn until_crossed(&mut self, test: Test, other: Recurrence, other_flags: NoWrap) -> Option<Expr> {
        let (low, high) = match test.predicate.to_unsigned() {
            Predicate::Ult => (test.recurrence, other),
            Predicate::Ugt => (other, test.recurrence),
            _ => return None,
        };
        let (rise, fall) = (self.as_const(low.step)?.signed(), -self.as_const(high.step)?.signed());
        let (signed, window) = (test.predicate.is_signed(), Span::window(self.width(low.start), true));
        // While one is below the other, a step of one has room.
        let cannot_wrap = rise + fall == 2 || test.flags.and(other_flags).holds(signed);
        if rise <= 0 || fall <= 0 || rise + fall > window.high || !cannot_wrap {
            return None;
        }
        [test.counter, test.end].into_iter().for_each(|counter| self.note_no_wrap(counter, NoWrap::when(signed)));
        let top = self.extreme(extreme_kind(signed, true), low.start, high.start, test.guards);
        let (gap, stride) = (self.sub(top, low.start), self.int(top, rise + fall));
        Some(self.divide_up(gap, stride, false))
    }

    fn until_passed(&mut self, func: &Func, test: Test) -> Option<Solution> {
        let Test { predicate, counter, recurrence: Recurrence { of, start, step }, end, guards, .. } = test;
        let (signed, strict) = (predicate.is_signed(), i128::from(!predicate.holds_when_equal()));
        let down = matches!(predicate.to_unsigned(), Predicate::Ugt | Predicate::Uge);
        let stride = if down { self.neg(step) } else { step };
        let strides = Some(self.interval(stride, true, guards)).filter(|strides| strides.low > 0)?;

        // These are mirrored for a counter that falls.
        let forwards = |span: Span| if down { Span { low: -span.high, high: -span.low } } else { span };
        let window = forwards(Span::window(self.width(counter), signed));
        let [starts, ends] = [start, end].map(|expr| forwards(self.interval(expr, signed, guards)));
        let has_fixed_end = self.is_invariant(end, of);
        let cannot_jump = ends.high - strict + strides.high <= window.high;
        let repeats = has_fixed_end && self.as_const(stride).is_some_and(Int::is_power_of_two);
        let is_flagged = test.flags.holds(signed);
        if cannot_jump || !is_flagged && repeats && self.must_fail(func, test) {
            self.note_no_wrap(counter, NoWrap::when(signed));
        } else if !is_flagged {
            return None;
        }
        // An end at a constant distance is that far ahead, or else behind from the start.
        let ahead = if down { self.constant_difference(start, end) } else { self.constant_difference(end, start) };
        let ahead = ahead.filter(|_| has_fixed_end).map_or(i128::MAX, |ahead| ahead.unsigned() as i128);
        let farthest = (ends.high - starts.low).min(ahead) - strict;
        let max = u64::try_from(if farthest < 0 { 0 } else { farthest / strides.low + 1 }).ok();
        if !has_fixed_end {
            return Some((None, max));
        }

        let distance = |exprs: &mut Self, from, to| if down { exprs.sub(from, to) } else { exprs.sub(to, from) };
        let before = self.sub(start, step);
        if (cannot_jump || is_flagged && test.is_next) && self.holds(predicate, before, end, guards) {
            if cannot_jump {
                let previous = self.sub(counter, step);
                self.note_no_wrap(previous, NoWrap::when(signed));
            }
            let room = distance(self, before, end);
            let room = self.add_int(room, -strict);
            return Some((Some(self.udiv(room, stride)), max));
        }
        let has_room = ends.high < window.high;
        let room = distance(self, start, end);
        let is_short = starts.low > window.low || self.as_const(room).is_some_and(|room| !room.is_all_ones());
        if (strict == 1 || has_room || is_short) && self.holds(predicate, start, end, guards) {
            let room = self.add_int(room, -strict);
            let whole_steps = self.udiv(room, stride);
            return Some((Some(self.add_int(whole_steps, 1)), max));
        }
        if strict == 0 && !has_room && !self.must_reach(func, test) {
            return Some((None, max));
        }
        let beyond = self.add_int(end, if down { strict - 1 } else { 1 - strict });
        let last = self.extreme(extreme_kind(signed, !down), start, beyond, guards);
        let room = distance(self, start, last);
        Some((Some(self.divide_up(room, stride, farthest + strides.high <= window.high - window.low)), max))
    }

    /// `can_round` says that `dividend + divisor - 1` does not overflow.
    fn divide_up(&mut self, dividend: Expr, divisor: Expr, can_round: bool) -> Expr {
        let one = self.int(dividend, 1);
        if can_round || divisor == one {
            let excess = self.sub(divisor, one);
            let rounded = self.add(dividend, excess);
            return self.udiv(rounded, divisor);
        }
        let first = self.extreme(Intrinsic::UMin, dividend, one, &[]);
        let rest = self.sub(dividend, first);
        let later = self.udiv(rest, divisor);
        self.add(first, later)
    }
}
