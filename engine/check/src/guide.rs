//! Chooses inputs that take the edges which no run has taken yet. [`Guide::next`] gives an input, and [`Guide::learn`]
//! is told what became of it.
//!
//! A run that passes the branch of such an edge is a *lead* to it: the [`Solver`] changes its input so that the branch
//! goes the other way. An input on which the source has undefined behaviour, or does not end, is repaired in the same
//! way.
//!
//! An input is a list of *draws*, the values that a run has read. The guide only chooses inputs: a poor choice wastes a
//! trial, and can never cause a wrong verdict.

use std::cell::LazyCell;
use std::rc::Rc;

use fastrand::Rng;
use irmill_ir::{GlobalId, TypeKind};
use rustc_hash::FxHashMap;

use crate::code::{Code, Kind};
use crate::ops::floats::from_f64;
use crate::solver::Solver;
use crate::symbols::Side;
use crate::tape::{Decision, MODEST, Operation, Tape};
use crate::value::{Step, Stop, mask};
use crate::verdict::Coverage;
use crate::world::{Draw, Sample, World};

/// The goals that have a lead at one time, and the runs that are kept to be varied. Both bound the memory.
const MOST_LEADS: usize = 400;
const MOST_KEPT: usize = 48;
/// Until this many are kept, any run that ends is.
const FEWEST_KEPT: usize = 4;
/// The repairs of one input.
const MOST_REPAIRS: u32 = 5;
/// The unreached blocks behind an edge that are counted for its worth.
const MOST_BEHIND: usize = 40;
/// The attempts at a goal after which a search that has run every block may end.
const FAIR_ATTEMPTS: u32 = 12;
/// The attempts to turn a branch that leads to no goal by itself.
const MOST_TURNS: u32 = 2;

/// A branch by its function and position, and the value of its condition.
type Way = (GlobalId, u32, u64);

pub struct Guide<'p> {
    sides: [Progress<'p>; 2],
    /// The goals that have a lead, by side and edge.
    open: Vec<(Side, u32)>,
    /// Runs that took a new edge.
    kept: Vec<Rc<Record>>,
    /// Those of them that have not yet been run with other data.
    unvaried: Vec<Rc<Record>>,
    /// The last run, if it is to be repaired, and how often its input has been.
    broken: Option<Rc<Record>>,
    repairs: u32,
    /// Whether the input was solved for a goal, or is a repair.
    is_aimed: bool,
    /// For each way of a branch in any function, how often it was tried for, or the largest number once it was taken.
    turns: FxHashMap<Way, u32>,
    rng: Rng,
    /// What the solver has cost.
    pub steps: u64,
}

/// What has been run of one version of the function.
struct Progress<'p> {
    code: &'p Code,
    /// By edge.
    goals: Vec<Goal>,
    /// By block.
    is_reached: Vec<bool>,
    /// By operation, while leads are looked for: how well the decision suits, and its index.
    visits: Vec<Option<(u32, usize)>>,
}

/// To take one edge.
#[derive(Clone, Default)]
struct Goal {
    is_met: bool,
    attempts: u32,
    /// It grows with the unreached blocks behind the edge. Attempts are shared out in proportion to it.
    worth: f32,
    lead: Option<Lead>,
}

/// A run that came to the branch of a goal, and went another way.
#[derive(Clone)]
struct Lead {
    record: Rc<Record>,
    /// The index of that branch on the tape.
    decision: usize,
    /// The value of the condition that takes the edge, or `None` for the default of a switch.
    wanted: Option<u64>,
    attempts: u32,
}

/// What became of one input.
#[derive(Clone)]
pub struct Outcome {
    /// By side.
    pub tapes: [Tape; 2],
    /// How the source ended, and after how many steps.
    pub ending: Step,
    pub steps: u64,
}

impl Default for Outcome {
    fn default() -> Self {
        Self { tapes: Default::default(), ending: Ok(()), steps: 0 }
    }
}

/// A trial that is kept, so that other inputs can be made from it.
struct Record {
    sample: Sample,
    outcome: Outcome,
}

impl Record {
    fn tape(&self, side: Side) -> &Tape {
        &self.outcome.tapes[side as usize]
    }

    /// The steps that a like input is known to need.
    fn useful_steps(&self) -> u64 {
        if self.outcome.ending == Err(Stop::OutOfSteps) { 0 } else { self.outcome.steps }
    }
}

impl Lead {
    fn is_solvable(&self, side: Side) -> bool {
        self.record.tape(side).decisions[self.decision].node != 0
    }
}

impl<'p> Progress<'p> {
    fn new(code: &'p Code) -> Self {
        let is_reached = Vec::from_iter((0..code.starts.len()).map(|block| block == 0 || code.is_dead_end(block)));
        let goal = |&block: &u32| Goal { is_met: code.is_dead_end(block as usize), ..Goal::default() };
        Self { code, goals: code.edges.iter().map(goal).collect(), is_reached, visits: vec![None; code.ops.len()] }
    }

    /// The unreached blocks that an edge leads to.
    fn blocks_behind(&self, edge: u32) -> usize {
        let first = self.code.edges[edge as usize];
        let (mut found, mut next) = (Vec::from_iter((!self.is_reached[first as usize]).then_some(first)), 0);
        while let Some(&block) = found.get(next).filter(|_| found.len() < MOST_BEHIND) {
            for (_, edge) in self.code.terminator(block as usize).edges() {
                if !self.is_reached[edge.block as usize] && !found.contains(&edge.block) {
                    found.push(edge.block);
                }
            }
            next += 1;
        }
        found.len().min(MOST_BEHIND)
    }
}

impl<'p> Guide<'p> {
    pub fn new(codes: [&'p Code; 2]) -> Self {
        let (open, kept, unvaried) = Default::default();
        let (sides, rng) = (codes.map(Progress::new), Rng::with_seed(0));
        Self {
            sides,
            open,
            kept,
            unvaried,
            broken: None,
            repairs: 0,
            is_aimed: false,
            turns: FxHashMap::default(),
            rng,
            steps: 0,
        }
    }

    pub fn coverage(&self) -> Coverage {
        let Progress { code, is_reached, .. } = &self.sides[Side::After as usize];
        let live = || (0..is_reached.len()).filter(|&block| !code.is_dead_end(block));
        Coverage { blocks: live().count() as u64, blocks_run: live().filter(|&block| is_reached[block]).count() as u64 }
    }

    /// Counts the blocks that another search of the same function has reached.
    pub fn add_coverage(&mut self, other: &Self) {
        let theirs = &other.sides[Side::After as usize].is_reached;
        self.sides[Side::After as usize].is_reached.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours |= theirs);
    }

    /// Whether every block of the target has been run, and with more than one set of data. The other edges of both
    /// sides must have been tried for too, since the target may have lost a branch.
    pub fn is_thorough(&self) -> bool {
        let is_tried =
            |&(side, edge): &(Side, u32)| self.sides[side as usize].goals[edge as usize].attempts >= FAIR_ATTEMPTS;
        self.unvaried.is_empty()
            && self.sides[Side::After as usize].is_reached.iter().all(|&is_reached| is_reached)
            && self.open.iter().all(is_tried)
    }

    /// Takes note of a trial, and says whether it reached a new block of the target.
    pub fn learn(&mut self, world: &World, outcome: &Outcome) -> bool {
        let Outcome { ref tapes, ending, .. } = *outcome;
        let (mut has_new_edge, mut has_new_block) = (false, false);
        for (progress, tape) in self.sides.iter_mut().zip(tapes) {
            for &edge in &tape.edges {
                let goal = &mut progress.goals[edge as usize];
                if !goal.is_met {
                    (goal.is_met, goal.lead, has_new_edge) = (true, None, true);
                    let is_reached = &mut progress.is_reached[progress.code.edges[edge as usize] as usize];
                    has_new_block |= !std::mem::replace(is_reached, true) && progress.code.side == Side::After;
                }
            }
        }
        let (mut has_new_way, target) = (false, &tapes[Side::After as usize]);
        for decision in (0..target.decisions.len()).filter(|&decision| target.decisions[decision].node != 0) {
            has_new_way |= self.turns.insert(way(target, decision, 0), u32::MAX) != Some(u32::MAX);
        }
        let record = LazyCell::new(|| Rc::new(Record { sample: world.sample(), outcome: outcome.clone() }));
        if has_new_edge {
            self.open.retain(|&(side, edge)| !self.sides[side as usize].goals[edge as usize].is_met);
            self.repairs = 0;
        }
        for side in [Side::After, Side::Before] {
            self.find_leads(side, outcome, has_new_way, || Rc::clone(&record));
        }
        let is_repaired = ending.is_ok() && self.repairs > 0;
        if (ending.is_ok() && (has_new_edge || self.kept.len() < FEWEST_KEPT)) || is_repaired {
            self.unvaried.extend((has_new_block && self.unvaried.len() < MOST_KEPT).then(|| Rc::clone(&record)));
            if self.kept.len() == MOST_KEPT {
                self.kept.swap_remove(self.rng.usize(..MOST_KEPT));
            }
            self.kept.push(Rc::clone(&record));
        }
        // A run that does not end is the dearest to try again.
        let most_repairs = if ending == Err(Stop::OutOfSteps) { MOST_REPAIRS / 2 } else { MOST_REPAIRS };
        let is_promising = has_new_edge || self.is_aimed || self.kept.is_empty();
        self.broken = (ending.is_err() && is_promising && self.repairs < most_repairs).then(|| Rc::clone(&record));
        self.is_aimed = self.broken.is_some();
        has_new_block
    }

    /// Makes a run the lead of each goal that it came near, if it is a better one than the goal has. `has_new_way` says
    /// whether it took some branch as no run had. `record` makes the record of the run, which few runs need.
    fn find_leads(&mut self, side: Side, outcome: &Outcome, has_new_way: bool, record: impl Fn() -> Rc<Record>) {
        let (tape, has_ended) = (&outcome.tapes[side as usize], outcome.ending.is_ok());
        let (progress, mut positions) = (&mut self.sides[side as usize], Vec::new());
        for (index, decision) in tape.decisions.iter().enumerate().filter(|(_, decision)| decision.is_of_subject) {
            let visit = &mut progress.visits[decision.position as usize];
            positions.extend(visit.is_none().then_some(decision.position as usize));
            // The first visit has the fewest branches before it, but a later one may be the only one that can turn.
            let merit = 8 * u32::from(decision.node != 0) + if visit.is_none() { 5 } else { self.rng.u32(..8) };
            *visit = (*visit).filter(|&(best, _)| best >= merit).or(Some((merit, index)));
        }
        for position in positions {
            let Some((_, decision)) = progress.visits[position].take() else { continue };
            let is_solvable = tape.decisions[decision].node != 0;
            for (wanted, edge) in progress.code.ops[position].kind.edges() {
                let goal = &progress.goals[edge.number as usize];
                // A solvable condition counts most, then a run that ends, then a short one. A lead that keeps failing
                // yields.
                let is_better = match &goal.lead {
                    _ if goal.is_met => false,
                    None => self.open.len() < MOST_LEADS,
                    Some(old) if old.is_solvable(side) != is_solvable => is_solvable || old.attempts > 3,
                    Some(old) if old.record.outcome.ending.is_ok() != has_ended => has_ended || old.attempts > 2,
                    // What decides the condition lies earlier, so a run that has got further there is the better one.
                    Some(old) if !is_solvable => has_new_way || old.attempts > 6,
                    Some(old) => old.attempts > 0 || outcome.steps < old.record.outcome.steps,
                };
                if is_better {
                    let worth = goal.lead.is_none().then(|| 0.1 + progress.blocks_behind(edge.number) as f32);
                    let goal = &mut progress.goals[edge.number as usize];
                    if let Some(worth) = worth {
                        goal.worth = worth.sqrt() * if side == Side::After { 1.0 } else { 0.25 };
                        self.open.push((side, edge.number));
                    }
                    goal.lead =
                        Some(Lead { record: record(), decision, wanted: wanted.map(|bits| bits as u64), attempts: 0 });
                }
            }
        }
    }

    /// The next input with the steps of the run that it was made from, or `None` for one that is drawn afresh.
    pub fn next(&mut self) -> Option<(Sample, u64)> {
        if let Some(record) = self.broken.take() {
            self.repairs += 1;
            let steps = record.useful_steps();
            let has_no_clue = record.tape(Side::Before).culprit == 0 || self.repairs > 2;
            if let Some(sample) = record.sample.without_havoc().filter(|_| has_no_clue && self.rng.bool()) {
                return Some((sample, steps));
            }
            if let Some(draws) = self.repair(&record) {
                return Some((record.sample.with(draws), steps));
            }
        }
        (self.repairs, self.is_aimed) = (0, false);
        // Most trials aim at a goal. Where no goal can be aimed at, half are fresh and half are mutations.
        let (record, draws) = match self.rng.u32(..16) {
            _ if let Some(record) = self.unvaried.pop() => {
                let draws = self.vary_data(&record);
                (record, draws)
            }
            0 => return None,
            1..14 if let Some(attempt) = (0..8).find_map(|_| self.attempt_goal()) => attempt,
            1..8 => return None,
            _ => {
                let record = Rc::clone(self.rng.choice(&self.kept)?);
                let draws = self.mutate(&record);
                (record, draws)
            }
        };
        Some((record.sample.with(draws), record.useful_steps()))
    }

    /// Aims at the goal that has had the fewest attempts for its worth.
    fn attempt_goal(&mut self) -> Option<(Rc<Record>, Vec<Draw>)> {
        let price = |&(side, edge): &(Side, u32)| {
            let goal = &self.sides[side as usize].goals[edge as usize];
            (goal.attempts as f32 + 1.0) / goal.worth
        };
        let (index, &(side, edge)) = self.open.iter().enumerate().min_by(|a, b| price(a.1).total_cmp(&price(b.1)))?;
        self.steps += 1 + self.open.len() as u64 / 16;
        let progress = &mut self.sides[side as usize];
        let goal = &mut progress.goals[edge as usize];
        let lead = goal.lead.as_mut()?;
        (goal.attempts, lead.attempts) = (goal.attempts + 1, lead.attempts + 1);
        let Lead { record, decision, wanted, attempts } = lead.clone();
        // A hopeless lead makes room for another.
        if attempts > 8 && self.open.len() == MOST_LEADS {
            goal.lead = None;
            self.open.swap_remove(index);
        }
        let tape = record.tape(side);
        let cases = &progress.code.ops[tape.decisions[decision].position as usize].kind;
        let wanted = wanted.unwrap_or_else(|| value_of_no_case(cases, &mut self.rng));
        // A condition that cannot be solved was decided by the way that led to it.
        let direct = (attempts % 3 != 0).then(|| self.solve(&record, tape, decision, wanted)).flatten();
        self.is_aimed = direct.is_some();
        let draws = direct.or_else(|| self.turn_before(&record, tape, decision))?;
        Some((record, draws))
    }

    /// An input that gives the condition of a decision the wanted value, and keeps the decisions before it.
    fn solve(&mut self, record: &Record, tape: &Tape, decision: usize, wanted: u64) -> Option<Vec<Draw>> {
        let node = Some(tape.decisions[decision].node).filter(|&node| node != 0)?;
        self.solve_node(record, tape, (node, wanted), &tape.decisions[..decision])
    }

    fn solve_node(
        &mut self,
        record: &Record,
        tape: &Tape,
        (node, wanted): (u16, u64),
        earlier: &[Decision],
    ) -> Option<Vec<Draw>> {
        let mut solver = Solver::new(tape, &mut self.rng);
        let draws = solver.solve(&record.sample.draws, node, wanted, earlier);
        self.steps += solver.steps();
        draws
    }

    /// Makes a branch go another way.
    fn turn(&mut self, record: &Record, tape: &Tape, decision: usize) -> Option<Vec<Draw>> {
        let node = tape.nodes[usize::from(tape.decisions[decision].node)];
        let is_switch = match node.operation {
            Operation::Input(draw) => record.sample.draws[draw as usize].scalar.width > 1,
            _ => node.widths[1] > 1,
        };
        let wanted = if is_switch { self.rng.u64(..64) >> self.rng.u32(..5) } else { node.value ^ 1 };
        self.solve(record, tape, decision, wanted)
    }

    /// Turns one of the branches before this decision, most often a near one. Those come first that always went one
    /// way.
    fn turn_before(&mut self, record: &Record, tape: &Tape, end: usize) -> Option<Vec<Draw>> {
        let solvable = || (0..end).rev().filter(|&decision| tape.decisions[decision].node != 0);
        let is_untried =
            |&decision: &usize| self.turns.get(&way(tape, decision, 1)).is_none_or(|&tries| tries < MOST_TURNS);
        if let Some(decision) = solvable().filter(is_untried).nth(self.rng.usize(..4) / 3) {
            *self.turns.entry(way(tape, decision, 1)).or_default() += 1;
            return self.turn(record, tape, decision);
        }
        let reach = solvable().take(1 << self.rng.u32(..7)).count();
        let decision = solvable().nth(self.rng.usize(..reach.max(1)))?;
        self.turn(record, tape, decision)
    }

    /// Changes an input on which the source failed: at the operand to blame, or at a branch, or else in a late draw.
    fn repair(&mut self, record: &Record) -> Option<Vec<Draw>> {
        let tape = record.tape(Side::Before);
        let turned = match record.outcome.ending {
            _ if tape.culprit != 0 && self.rng.u32(..8) != 0 => {
                self.remedy(record, tape).or_else(|| self.shrink_culprit(record, tape))
            }
            Err(Stop::OutOfSteps) => self.leave_loop(record, tape),
            _ if self.rng.bool() => self.turn_before(record, tape, tape.decisions.len()),
            _ => None,
        };
        turned.or_else(|| {
            let mut draws = record.sample.draws.clone();
            let late = draws.len().saturating_sub(1 << self.rng.u32(..5));
            self.rng.choice(&mut draws[late..])?.must_redraw = true;
            Some(draws)
        })
    }

    /// Solves for a value of the operand that stopped a run, or of the one that made it poison.
    fn remedy(&mut self, record: &Record, tape: &Tape) -> Option<Vec<Draw>> {
        let node = tape.nodes[usize::from(tape.culprit)];
        let goal = match tape.remedy {
            Some(value) => (tape.culprit, value),
            None if self.rng.bool() => return None,
            // A small multiple suits an exact division, and overflows nothing.
            None if node.operation == Operation::Opaque => {
                let unit =
                    Some(tape.nodes[usize::from(node.operands[1])].value).filter(|&unit| u128::from(unit) < MODEST);
                (node.operands[0], unit.unwrap_or(1).max(1) * self.rng.u64(..4))
            }
            None => (tape.culprit, self.rng.u64(1..16)),
        };
        self.solve_node(record, tape, goal, &tape.decisions)
    }

    /// Gives small numbers and new addresses to some of the draws behind the operand that stopped a run. Those on which
    /// a branch depends are the last to be changed.
    fn shrink_culprit(&mut self, record: &Record, tape: &Tape) -> Option<Vec<Draw>> {
        let (mut draws, decisive) = (record.sample.draws.clone(), tape.decisive_draws());
        let mut behind = tape.draws_behind(tape.culprit);
        self.rng.shuffle(&mut behind);
        behind.sort_by_key(|index| {
            let Draw { scalar, bits, .. } = draws[*index];
            let is_odd = if scalar.is_ptr() { bits == 0 || bits % 8 != 0 } else { bits >= 32 };
            (!is_odd, scalar.is_ptr(), decisive.binary_search(index).is_ok())
        });
        behind.truncate(1 << self.rng.u32(..3));
        for &index in &behind {
            let draw = &mut draws[index];
            match draw.scalar.kind {
                TypeKind::Int => draw.bits = (self.rng.u128(1..32) >> self.rng.u32(..4)) & mask(draw.scalar.width),
                _ => draw.must_redraw = true,
            }
        }
        (!behind.is_empty()).then_some(draws)
    }

    /// Turns, in an early round, a branch that went the same way in all the late rounds of a loop.
    fn leave_loop(&mut self, record: &Record, tape: &Tape) -> Option<Vec<Draw>> {
        let solvable = Vec::from_iter((0..tape.decisions.len()).filter(|&index| tape.decisions[index].node != 0));
        let mut late = solvable[solvable.len() / 2..].to_vec();
        // The loop that is not left is most often the outermost.
        if self.rng.u32(..4) != 0 && late.iter().any(|&index| tape.decisions[index].is_of_subject) {
            late.retain(|&index| tape.decisions[index].is_of_subject);
        }
        let place = |index: usize| (tape.decisions[index].function, tape.decisions[index].position);
        let value = |index: usize| tape.nodes[usize::from(tape.decisions[index].node)].value;
        (0..6).find_map(|_| {
            let &sample = self.rng.choice(&late)?;
            if late.iter().any(|&other| place(other) == place(sample) && value(other) != value(sample)) {
                return None;
            }
            let rounds =
                solvable.iter().filter(|&&other| place(other) == place(sample) && value(other) == value(sample));
            let &early = rounds.take(self.rng.usize(1..=3)).last()?;
            self.turn(record, tape, early)
        })
    }

    /// The same path with other numbers wherever no branch depends on them. Zeros and ones hide many faults.
    fn vary_data(&mut self, record: &Record) -> Vec<Draw> {
        let (mut draws, limit) = (record.sample.draws.clone(), [16, 100, 100][self.rng.usize(..3)]);
        let mut is_decisive = vec![false; draws.len()];
        record.outcome.tapes.iter().flat_map(Tape::decisive_draws).for_each(|draw| is_decisive[draw] = true);
        for (draw, _) in draws.iter_mut().zip(is_decisive).filter(|&(_, is_decisive)| !is_decisive) {
            match draw.scalar.kind {
                TypeKind::Int if draw.scalar.width >= 8 => draw.bits = self.rng.u128(2..limit),
                kind if kind.is_float() && limit == 16 => draw.bits = from_f64(draw.scalar, self.rng.i32(1..4).into()),
                kind => draw.must_redraw = kind.is_float(),
            }
        }
        draws
    }

    /// Takes some comparison to its edge, or draws some values again.
    fn mutate(&mut self, record: &Record) -> Vec<Draw> {
        let tape = &record.outcome.tapes[self.rng.usize(..2)];
        let is_test =
            |&node: &usize| matches!(tape.nodes[node].operation, Operation::Compare(_) | Operation::Overflow(..));
        let turned = match self.rng.u32(..4) {
            0 => Some(self.vary_data(record)),
            1 => None,
            _ => self.rng.choice(Vec::from_iter((0..tape.nodes.len()).filter(is_test))).and_then(|node| {
                let earlier = tape.decisions.iter().take_while(|decision| usize::from(decision.node) < node).count();
                self.solve_node(record, tape, (node as u16, tape.nodes[node].value ^ 1), &tape.decisions[..earlier])
            }),
        };
        turned.unwrap_or_else(|| {
            let mut draws = record.sample.draws.clone();
            for _ in 0..1 << self.rng.u32(..3) {
                self.rng.choice(&mut draws).into_iter().for_each(|draw| draw.must_redraw = true);
            }
            draws
        })
    }
}

/// The way that a decision went, or with `flip`, another.
fn way(tape: &Tape, decision: usize, flip: u64) -> Way {
    let Decision { function, position, node, .. } = tape.decisions[decision];
    (function, position, tape.nodes[usize::from(node)].value ^ flip)
}

fn value_of_no_case(switch: &Kind, rng: &mut Rng) -> u64 {
    let is_free = |&value: &u64| switch.edges().all(|(case, _)| case != Some(value.into()));
    (rng.u64(..4)..).find(is_free).unwrap_or(0)
}
