//! The solver: what range a value has, or whether a condition holds, at one place or along one path.
//!
//! It works on demand. A value's range is what its definition gives, narrowed by the facts about it: those of the
//! path's edges, those that were assumed, and those of the [`Guards`] that cover the place. Like all analyses here, it
//! speaks of values that are not poison.

mod definition;
mod facts;
mod lemmas;
mod linear;
mod proof;
mod relation;

use std::cell::Cell;

use irmill_ir::{Block, Flags, Func, Inst, Int, Opcode, Predicate, Value};
use smallvec::SmallVec;

use crate::bits::KnownBits;
use crate::range::Range;
use facts::Fact;
pub use facts::{Guards, implied_parts};
pub use proof::Prover;
pub use relation::Relation;

/// How many definitions deep a query looks, and how many it may look at in all.
const DEPTH: u32 = 5;
const STEPS: u32 = 48;
const BRIEF_DEPTH: u32 = 3;

/// Past this many cases, a switch tells nothing.
const MAX_CASES: usize = 64;

/// A value as of one moment. Along a path through a loop, one name stands for two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Term {
    value: Value,
    /// The position on the path of the block that defined it; zero if it was defined by the end of the first block.
    time: usize,
}

pub struct Solver<'a> {
    func: &'a Func<'a>,
    /// The index of facts, and the instruction before which the question is asked or the path starts.
    place: Option<(&'a Guards<'a>, Inst)>,
    path: &'a [Block],
    /// Each with the position on the path at which it was established.
    facts: SmallVec<[(Fact, usize); 4]>,
    steps: Cell<u32>,
}

/// The range of a scalar integer or pointer of up to 64 bits, wherever it is used.
pub fn value_range(func: &Func, value: Value) -> Option<Range> {
    Solver::new(func).range(value)
}

/// The truth of the scalar `question` whenever `condition` has the given one.
pub fn implied(func: &Func, condition: Value, truth: bool, question: Value) -> Option<bool> {
    let are_related = fingerprint(func, condition, 2) & fingerprint(func, question, 2) != 0;
    // One level for the compare, and one for what it compares.
    let depth = if func.op_of(question) == Opcode::ICmp { 2 } else { DEPTH };
    are_related
        .then(|| Solver::new(func).assuming(condition, truth).range_at(question, 0, depth))??
        .single()
        .map(Int::is_one)
}

/// A bit for each value near the top of a condition. Conditions that share none say nothing about each other.
fn fingerprint(func: &Func, value: Value, depth: u32) -> u128 {
    let Some(row) = value.row() else { return 0 };
    let inputs = value
        .as_inst()
        .filter(|&inst| depth > 0 && func.op(inst).is_pure())
        .map_or(&[][..], |inst| func.operands(inst));
    inputs.iter().fold(1 << (row % 128), |bits, &input| bits | fingerprint(func, input, depth - 1))
}

impl<'a> Solver<'a> {
    /// A solver that knows only definitions.
    #[inline]
    pub fn new(func: &'a Func) -> Self {
        Self { func, place: None, path: &[], facts: SmallVec::new(), steps: Cell::new(0) }
    }

    /// Adds all that is known just before an instruction.
    #[inline]
    pub fn at(self, guards: &'a Guards, inst: Inst) -> Self {
        Self { place: Some((guards, inst)), ..self }
    }

    /// Adds that a scalar condition has this truth.
    pub fn assuming(mut self, condition: Value, truth: bool) -> Self {
        facts::of_condition(self.func, condition, truth, &mut |fact| self.facts.push((fact, 0)));
        self
    }

    /// Adds what the edge between two blocks establishes. Phis keep the values that they have in `from`.
    pub fn leaving(mut self, from: Block, to: Block) -> Self {
        facts::of_edge(self.func, from, to, &mut |fact| self.facts.push((fact, 0)));
        self
    }

    /// Asks at the end of a path of distinct blocks, which starts at the end of its first block.
    pub fn along(mut self, path: &'a [Block]) -> Self {
        for (time, edge) in path.windows(2).enumerate() {
            facts::of_edge(self.func, edge[0], edge[1], &mut |fact| self.facts.push((fact, time)));
        }
        Self { path, ..self }
    }

    /// `None` unless the value is a scalar integer or pointer of up to 64 bits.
    #[inline]
    pub fn range(&self, value: Value) -> Option<Range> {
        self.steps.set(0);
        self.range_at(value, self.end(), DEPTH)
    }

    #[inline]
    pub fn decide(&self, condition: Value) -> Option<bool> {
        self.range(condition)?.single().map(Int::is_one)
    }

    /// The outcome of an integer compare that need not exist as an instruction.
    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Option<bool> {
        self.steps.set(0);
        self.compare_terms(predicate, self.term(left, self.end()), self.term(right, self.end()), DEPTH)
    }

    /// The same by a shorter look, for a question that is asked of every compare.
    pub fn compare_briefly(&self, predicate: Predicate, left: Value, right: Value) -> Option<bool> {
        self.steps.set(0);
        self.compare_terms(predicate, self.term(left, self.end()), self.term(right, self.end()), BRIEF_DEPTH)
    }

    /// How many of an integer's lowest bits a test has found to be clear.
    pub fn tested_low_zeros(&self, value: Value) -> u32 {
        let width = self.func.module.types.scalar_bits(self.func.ty(value));
        (!self.tested_bits(self.term(value, self.end()), width).zeros).trailing_zeros()
    }

    /// The value that a phi on the path takes on it; any other value is itself.
    pub fn resolve(&self, value: Value) -> Value {
        self.term(value, self.end()).value
    }

    #[inline]
    fn end(&self) -> usize {
        self.path.len().saturating_sub(1)
    }

    /// What a name stands for at the end of the path's block at `time`.
    #[inline]
    fn term(&self, mut value: Value, mut time: usize) -> Term {
        while time > 0
            && let Some(inst) = value.as_inst()
            && let Some(before) = self.path[1..=time].iter().position(|&block| block == self.func.block_of(inst))
        {
            if self.func.op(inst) != Opcode::Phi {
                return Term { value, time: before + 1 };
            }
            (value, time) = (self.func.incoming_from(inst, self.path[before]).expect("a path along edges"), before);
        }
        Term { value, time: 0 }
    }

    #[inline]
    fn range_at(&self, value: Value, time: usize, depth: u32) -> Option<Range> {
        self.range_of(self.term(value, time), depth)
    }

    fn range_of(&self, term: Term, depth: u32) -> Option<Range> {
        if let Some(int) = self.func.as_int(term.value) {
            return (int.width() <= Range::MAX_WIDTH).then(|| Range::exactly(int));
        }
        let (types, ty) = (&self.func.module.types, self.func.ty(term.value));
        let width = Some(types.scalar_bits(ty))
            .filter(|&width| width <= Range::MAX_WIDTH && (types.is_int(ty) || types.is_ptr(ty)))?;
        self.steps.set(self.steps.get() + 1);
        let depth = if self.steps.get() > STEPS { 0 } else { depth };
        if self.facts.is_empty() && !self.place.is_some_and(|(guards, _)| guards.mentions(term.value)) {
            return Some(self.by_definition(term, width, depth));
        }
        let mut range = Range::full(width);
        self.each_fact(term, |fact, time| {
            if let Some(allowed) = self.allowed_by(fact, time, term, depth) {
                range = range.intersection(allowed);
            }
        });
        Some(if range.single().is_some() { range } else { range.intersection(self.by_definition(term, width, depth)) })
    }

    /// Visits the facts that may bear on a term, each with the time at which it was established.
    #[inline]
    fn each_fact(&self, term: Term, mut visit: impl FnMut(Fact, usize)) {
        if term.value.is_const() {
            return;
        }
        self.facts.iter().for_each(|&(fact, time)| visit(fact, time));
        if let Some((guards, at)) = self.place.filter(|_| term.time == 0) {
            guards.about(self.func, term.value, at).for_each(|fact| visit(fact, 0));
        }
    }

    /// The compare that a fact says holds.
    #[inline]
    fn as_compare(&self, fact: Fact, time: usize) -> Option<(Predicate, [Term; 2])> {
        let Fact::Truth { condition, truth } = fact else { return None };
        let condition = self.term(condition, time);
        let compare = self.func.def(condition.value, Opcode::ICmp)?;
        let predicate = self.func.head(compare).predicate();
        let sides = self.func.leading(compare).map(|side| self.term(side, condition.time));
        Some((if truth { predicate } else { predicate.inverse() }, sides))
    }

    fn allowed_by(&self, fact: Fact, time: usize, term: Term, depth: u32) -> Option<Range> {
        let (subject, allowed) = match fact {
            Fact::Case { switch, target } => {
                let subject = self.term(self.func.operand(switch, 0), time);
                return self.pull_back(subject, term, || self.case_range(switch, target));
            }
            Fact::Truth { condition, truth } => {
                let subject = self.term(condition, time);
                if let Some(parts) =
                    facts::alternatives(self.func, subject.value, truth).filter(|_| subject != term && depth > 0)
                {
                    let by = |(condition, truth)| {
                        self.allowed_by(Fact::Truth { condition, truth }, subject.time, term, depth - 1)
                    };
                    return Some(by(parts[0])?.union(by(parts[1])?));
                }
                (subject, Range::of_bool(Some(truth)))
            }
        };
        self.pull_back(subject, term, || Some(allowed)).or_else(|| {
            let (predicate, [left, right]) = self.as_compare(fact, time)?;
            let bound = |predicate, other: Term| {
                let other = (depth > 0 || other.value.is_const()).then(|| self.range_of(other, depth / 3))??;
                Some(Range::allowed(predicate, other))
            };
            let by_left = self.pull_back(left, term, || bound(predicate, right));
            by_left.or_else(|| self.pull_back(right, term, || bound(predicate.swapped(), left)))
        })
    }

    /// The range of `term`, given one of `subject`, which is `term` or a simple function of it.
    #[inline]
    fn pull_back(&self, subject: Term, term: Term, range: impl FnOnce() -> Option<Range>) -> Option<Range> {
        if subject == term {
            return range();
        }
        facts::inner(self.func, subject.value).filter(|&inner| self.term(inner, subject.time) == term)?;
        let (inst, range) = (subject.value.as_inst()?, range()?);
        let (head, width) = (self.func.head(inst), self.func.module.types.scalar_bits(self.func.ty(term.value)));
        match head.op {
            Opcode::Add => Some(range.binary(
                Opcode::Sub,
                Flags::NONE,
                Range::exactly(self.func.as_int(self.func.operand(inst, 1))?),
            )),
            Opcode::Sub => Some(Range::exactly(self.func.as_int(self.func.operand(inst, 0))?).binary(
                Opcode::Sub,
                Flags::NONE,
                range,
            )),
            // The mask has taken away no more than the bits that it lacks.
            Opcode::And => {
                let ([low, high], lacking) = (range.bounds(false), !self.func.as_int(self.func.operand(inst, 1))?);
                let most = Range::full(width).bounds(false)[1];
                Some(Range::wrapping(width, low, most.min(high + lacking.unsigned() as i128)))
            }
            Opcode::ZExt | Opcode::SExt => {
                let image = Range::full(width).resize(range.width(), head.op == Opcode::SExt);
                Some(range.intersection(image).resize(width, false))
            }
            Opcode::Trunc if head.flags.intersects(Flags::NO_WRAP) => {
                Some(range.resize(width, !head.flags.contains(Flags::NUW)))
            }
            // Truncating never makes a number larger.
            _ => Some(Range::wrapping(width, range.bounds(false)[0], Range::full(width).bounds(false)[1])),
        }
    }

    fn case_range(&self, switch: Inst, target: Block) -> Option<Range> {
        let width = self.func.module.types.int_width(self.func.ty(self.func.operand(switch, 0)))?;
        if width > Range::MAX_WIDTH || self.func.cases(switch).len() > MAX_CASES {
            return None;
        }
        let cases = self.func.cases(switch).filter_map(|(case, to)| Some((self.func.as_int(case)?, to == target)));
        Some(if self.func.target(switch, 1) == target {
            let elsewhere = cases.filter(|&(_, here)| !here);
            elsewhere.fold(Range::full(width), |range, (case, _)| range.intersection(Range::exactly(case).complement()))
        } else {
            Range::covering(width, cases.filter(|&(_, here)| here).map(|(case, _)| [case.unsigned() as u64; 2]))
        })
    }

    /// The bits of a term that tests of the form `x & mask == bits` have fixed.
    fn tested_bits(&self, term: Term, width: u32) -> KnownBits {
        let mut known = KnownBits::unknown(width);
        self.each_fact(term, |fact, time| {
            if let Some((predicate @ (Predicate::Eq | Predicate::Ne), [left, right])) = self.as_compare(fact, time)
                && let Some(and) = self.func.def(left.value, Opcode::And)
                && self.term(self.func.operand(and, 0), left.time) == term
                && let Some((mask, bits)) =
                    self.func.as_int(self.func.operand(and, 1)).zip(self.func.as_int(right.value))
                && (predicate == Predicate::Eq || mask.is_power_of_two() && bits.is_subset_of(mask))
            {
                let bits = if predicate == Predicate::Eq { bits } else { !bits };
                known = known.both(KnownBits { zeros: mask & !bits, ones: mask & bits });
            }
        });
        known
    }

    fn compare_terms(&self, predicate: Predicate, left: Term, right: Term, depth: u32) -> Option<bool> {
        if !right.value.is_const()
            && let Some(truth) = self.relation(left, right, depth > 1).decides(predicate)
        {
            return Some(truth);
        }
        let right = self.range_of(right, depth)?;
        self.range_of(left, depth)?.compare(predicate, right)
    }

    /// What the facts say of how two terms are ordered; if `transitive`, also by way of one other term.
    fn relation(&self, left: Term, right: Term, transitive: bool) -> Relation {
        if left == right {
            return Relation::of(Predicate::Eq);
        }
        let mut known = Relation::ANY;
        self.each_fact(left, |fact, time| {
            let (predicate, other) = match self.as_compare(fact, time) {
                Some((predicate, [first, other])) if first == left => (predicate, other),
                Some((predicate, [other, second])) if second == left => (predicate.swapped(), other),
                _ => return,
            };
            if other == right {
                known = known.and(Relation::of(predicate));
            } else if transitive && predicate != Predicate::Ne {
                known = known.and(Relation::of(predicate).then(self.relation(other, right, false)));
            }
        });
        known
    }
}
