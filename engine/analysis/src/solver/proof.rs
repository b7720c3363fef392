//! Proves a compare from linear relations between values.
//!
//! The goal is a linear form that must be at least zero. Its latest value is replaced by a bound on it, again and
//! again, until ranges settle what is left. A phi is replaced by each of its entries, and on a back edge the goal
//! itself may be assumed: that is induction over the loop's iterations.

use irmill_ir::{Block, Func, Inst, Intrinsic, Opcode, Predicate, Value};
use smallvec::SmallVec;

use super::lemmas::{Lemma, Wanted};
use super::linear::{Atom, Linear};
use super::{Guards, Solver};
use crate::evolution::Span;
use crate::range::Range;

/// How many goals one proof may look at, and how many of them may lie within each other.
const STEPS: u32 = 80;
const DEPTH: u32 = 14;
/// What each query is granted however many have failed.
const STEPS_PER_QUERY: u32 = 6;
/// Past this many entries, a phi tells nothing.
const MAX_INCOMING: usize = 4;

/// Where a goal must hold.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    before: Inst,
    /// The block that `before` goes on to.
    towards: Option<Block>,
    /// A condition, such as that of a select, and its truth.
    assumed: Option<(Value, bool)>,
}

/// It speaks of values that are neither poison nor undef, as those that decide a branch are.
pub struct Prover<'a> {
    func: &'a Func<'a>,
    guards: &'a Guards<'a>,
    steps_left: u32,
    /// Failed proofs use it up, so that a function in which nothing can be proved costs little.
    credit: u32,
    ranges: Vec<(Value, Place, Option<Range>)>,
    /// The conditions that the present line of argument has used since it last crossed an edge.
    used: Vec<Value>,
    /// Goals that held when their block was last entered.
    hypotheses: Vec<(Block, Linear)>,
}

impl<'a> Prover<'a> {
    pub fn new(func: &'a Func, guards: &'a Guards) -> Self {
        Self {
            func,
            guards,
            steps_left: 0,
            credit: 2 * STEPS,
            ranges: Vec::new(),
            used: Vec::new(),
            hypotheses: Vec::new(),
        }
    }

    /// Whether a compare of two scalars can be shown to hold just before an instruction, given the truth of a
    /// condition.
    pub fn proves(
        &mut self,
        predicate: Predicate,
        sides: [Value; 2],
        before: Inst,
        given: Option<(Value, bool)>,
    ) -> bool {
        let (types, ty) = (&self.func.module.types, self.func.ty(sides[0]));
        if !(types.is_int(ty) || types.is_ptr(ty)) || types.scalar_bits(ty) > Range::MAX_WIDTH {
            return false;
        }

        self.steps_left = STEPS.min(self.credit);
        let granted = self.steps_left;
        self.ranges.clear();
        let [left, right] = sides.map(|side| Linear::of(self.func, side, predicate.is_signed()));
        let mut is_below = |low: &Linear, high: &Linear| {
            let goal = high.clone().offset(-i128::from(!predicate.holds_when_equal())).plus(-1, low);
            goal.is_some_and(|goal| self.holds(&goal, Place { before, towards: None, assumed: given }, DEPTH))
        };
        let is_proved = match predicate.to_unsigned() {
            Predicate::Eq => is_below(&left, &right) && is_below(&right, &left),
            Predicate::Ne => is_below(&right, &left) || is_below(&left, &right),
            Predicate::Ult | Predicate::Ule => is_below(&left, &right),
            _ => is_below(&right, &left),
        };
        self.credit =
            if is_proved { self.credit + STEPS } else { self.credit - (granted - self.steps_left) } + STEPS_PER_QUERY;
        is_proved
    }

    fn solver(&self, place: Place) -> Solver<'a> {
        let mut solver = Solver::new(self.func).at(self.guards, place.before);
        if let Some(next) = place.towards {
            solver = solver.leaving(self.func.block_of(place.before), next);
        }
        place.assumed.into_iter().fold(solver, |solver, (condition, truth)| solver.assuming(condition, truth))
    }

    fn span(&mut self, atom: Atom, place: Place) -> Span {
        let known = self.ranges.iter().find(|&&(value, at, _)| value == atom.value && at == place);
        let range = known.map(|&(.., range)| range).unwrap_or_else(|| {
            let range = self.solver(place).range(atom.value).filter(|range| !range.is_empty());
            self.ranges.push((atom.value, place, range));
            range
        });

        let window = Span::window(self.func.module.types.scalar_bits(self.func.ty(atom.value)), atom.signed);
        range.map(|range| range.bounds(atom.signed)).map_or(window, |[low, high]| Span { low, high })
    }

    /// The least and the greatest value of a form, by ranges alone.
    fn bounds(&mut self, form: &Linear, place: Place) -> [i128; 2] {
        form.terms.iter().fold([form.constant; 2], |[low, high], &(atom, coefficient)| {
            let span = self.span(atom, place);
            let ends = [span.low, span.high].map(|end| end * i128::from(coefficient));
            [low + ends[0].min(ends[1]), high + ends[0].max(ends[1])]
        })
    }

    fn holds(&mut self, goal: &Linear, place: Place, depth: u32) -> bool {
        let Some(steps_left) = self.steps_left.checked_sub(1) else { return false };
        self.steps_left = steps_left;
        let [low, high] = self.bounds(goal, place);
        if low >= 0 || high < 0 || depth == 0 {
            return low >= 0;
        }
        let (func, dom) = (self.func, self.guards.dom);
        let moment = |value: Value| value.as_inst().map(|inst| (dom.position(func.block_of(inst)), func.rank(inst)));
        let &(atom, coefficient) = goal.terms.iter().max_by_key(|(atom, _)| moment(atom.value)).expect("an unknown");
        self.holds_without(goal, Wanted { func, atom, sign: coefficient.signum().into() }, place, depth - 1)
    }

    fn holds_without(&mut self, goal: &Linear, wanted: Wanted, place: Place, depth: u32) -> bool {
        let Wanted { func, atom, sign } = wanted;
        let by = |this: &mut Self, lemma: Option<Lemma>| {
            lemma.is_some_and(|Lemma { claim, premises }| {
                goal.eliminate(atom, &claim).is_some_and(|rest| this.holds(&rest, place, depth))
                    && premises.iter().all(|premise| this.holds(premise, place, depth))
            })
        };
        if goal.coefficient(Atom { signed: !atom.signed, ..atom }) != 0 {
            return by(self, wanted.reread());
        }
        // A hypothesis says nothing if one of its phis is poison, which none in the goal is.
        let applies = |(block, claim): &&(Block, Linear)| {
            claim.coefficient(atom).signum() == sign
                && claim.terms.iter().all(|(atom, _)| goal.mentions(atom.value) || self.phi_in(*atom, *block).is_none())
        };
        let claims: SmallVec<[Linear; 1]> = self.hypotheses.iter().filter(applies).map(|one| one.1.clone()).collect();
        if claims.into_iter().any(|claim| by(self, Some(claim.into()))) {
            return true;
        }
        for (condition, lemma) in wanted.by_facts(&self.solver(place)) {
            if !self.used.contains(&condition) {
                self.used.push(condition);
                let is_proved = by(self, Some(lemma));
                self.used.pop();
                if is_proved {
                    return true;
                }
            }
        }
        if let Some(inst) = atom.value.as_inst() {
            let lemmas = wanted.by_definition(inst);
            let is_choice = lemmas.is_empty();
            if lemmas.into_iter().any(|lemma| by(self, Some(lemma)))
                || is_choice && self.holds_for_each_source(goal, wanted, inst, place, depth)
            {
                return true;
            }
        }
        for (extreme, lemma) in wanted.by_extremes(&self.solver(place)) {
            // Taking the extreme apart would only lead back here.
            let rest = goal.eliminate(atom, &lemma.claim).filter(|_| !goal.mentions(extreme));
            if rest.is_some_and(|rest| self.bounds(&rest, place)[0] >= 0) {
                return true;
            }
        }
        let span = self.span(atom, place);
        let end = Linear::constant(if sign > 0 { span.low } else { span.high });
        !func.module.is_undef_or_poison(atom.value) && goal.terms.len() > 1 && by(self, wanted.bounded_by(&end))
    }

    fn phi_in(&self, atom: Atom, block: Block) -> Option<Inst> {
        self.func.def(atom.value, Opcode::Phi).filter(|&phi| self.func.block_of(phi) == block)
    }

    /// For an instruction that yields one of its operands.
    fn holds_for_each_source(&mut self, goal: &Linear, wanted: Wanted, inst: Inst, place: Place, depth: u32) -> bool {
        let func = self.func;
        let chosen =
            (func.op(inst) == Opcode::Select).then(|| self.solver(place).decide(func.operand(inst, 0))).flatten();
        let mut with = |source: Value, place: Place| {
            let lemma = wanted.bounded_by(&Linear::of(func, source, wanted.atom.signed));
            let rest = lemma.and_then(|lemma| goal.eliminate(wanted.atom, &lemma.claim));
            rest.is_some_and(|rest| self.holds(&rest, place, depth))
        };
        match (func.op(inst), func.operands(inst)) {
            (Opcode::Select, operands) if let Some(truth) = chosen => with(operands[2 - usize::from(truth)], place),
            (Opcode::Select, &[condition, if_true, if_false]) => [(if_true, true), (if_false, false)]
                .into_iter()
                .all(|(arm, truth)| with(arm, Place { assumed: Some((condition, truth)), ..place })),
            (Opcode::Call, &[_, left, right]) if func.intrinsic(inst).is_min_max() => {
                with(left, place) && with(right, place)
            }
            (Opcode::Call, &[_, value, _]) if func.intrinsic(inst) == Intrinsic::Expect => with(value, place),
            (Opcode::Phi, _) => self.holds_on_entry(goal, func.block_of(inst), depth),
            _ => false,
        }
    }

    /// Each value in the goal is a phi of the block, or is defined before it.
    fn holds_on_entry(&mut self, goal: &Linear, block: Block, depth: u32) -> bool {
        let (func, dom) = (self.func, self.guards.dom);
        let has_failed = self.hypotheses.iter().any(|(at, claim)| *at == block && claim.terms == goal.terms);
        if has_failed || func.predecessor_count(block) > MAX_INCOMING {
            return false;
        }
        func.predecessors(block).filter(|&from| dom.is_reachable(from)).all(|from| {
            let entering = goal.terms.iter().try_fold(Linear::constant(goal.constant), |sum, &(atom, coefficient)| {
                let value = self.phi_in(atom, block).map_or(Some(atom.value), |phi| func.incoming_from(phi, from))?;
                sum.plus(coefficient.into(), &Linear::of(func, value, atom.signed))
            });
            let outer = (self.hypotheses.clone(), std::mem::take(&mut self.used));
            self.hypotheses.push((block, goal.clone()));
            self.hypotheses.retain(|&(at, _)| dom.dominates(at, from));
            let place = Place { before: func.terminator(from), towards: Some(block), assumed: None };
            let is_proved = entering.is_some_and(|entering| self.holds(&entering, place, depth));
            (self.hypotheses, self.used) = outer;
            is_proved
        })
    }
}
