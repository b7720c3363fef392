//! Lets an inner loop that must stay scalar skip, a vector at a time, the iterations in which it would do nothing. See
//! [`plan`].
//!
//! ```text
//! for (i…) if (a[i] != last) { …; last = a[i]; }
//! ```
//!
//! The scan only reads, and always starts afresh from the scalar loop's state. An iteration is skipped only if all
//! before it were idle too, so the scan has seen the very memory and state that it would have. What is left to prove is
//! that the lanes beyond a busy one can be read.

mod build;
mod idle;

use irmill_analysis::evolution::{Evolution, Expr};
use irmill_analysis::frequency::measured_trips;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::is_sanitized;
use irmill_analysis::profile::is_kept_small;
use irmill_ir::{Block, Flags, Func, Inst, Intrinsic, MemoryEffects, Opcode, TypeId, TypeKind, Value};
use smallvec::SmallVec;

use super::accesses::Stream;
use super::assumptions::{Assumptions, expand_checks, open_checks};
use super::hoisting::iterations_in_bounds;
use crate::Costs;
use crate::edit::Builder;
use crate::induction::Expander;
use crate::loops::copy::Frame;
use crate::loops::form::is_dedicated_exit;
use crate::loops::glance::indexed_length;
use crate::vectorize::cost::{self, Cost};
use crate::vectorize::graph::{Graph, Inputs, Memory, NodeId, Op, Place};
use crate::vectorize::narrow;
use crate::vectorize::target::{Target, lane_bits, lane_bytes};
pub use build::build;
use idle::{IdleWay, Step};

/// The fewest lanes in a scan, and iterations in a loop that gets one.
const MIN_LANES: u32 = 8;
const MIN_TRIPS: u64 = 32;
/// How many times as fast as the idle iterations a scan must be, since it finds nothing to skip in dense data.
const MIN_SPEED_UP: Cost = 3;
/// Counting and branching, in the scalar loop and in the scan alike.
const CONTROL_COST: Cost = 4;
/// The largest loop whose body is copied.
const MAX_SIZE: usize = 64;

/// A scan that is ready to be made.
pub struct Skip {
    id: Loop,
    steps: SmallVec<[(Inst, Step); 4]>,
    graph: Graph,
    lanes: u32,
    /// The pending number of the first lane's iteration, and the pending values of the header phis that stand still.
    position: NodeId,
    states: SmallVec<[(Inst, NodeId); 2]>,
    /// Whether each lane is busy.
    busy: NodeId,
    /// The scan stays below this iteration. No exit with a count is taken before it.
    limit: Value,
    pub bits: u32,
    /// Of one vector of idle iterations.
    pub costs: Costs,
}

/// Plans a scan. If that succeeds, what it needs of scalar evolution has been computed in the preheader.
pub fn plan(func: &mut Func, evolution: &mut Evolution, id: Loop, target: Target) -> Option<Skip> {
    let loops = evolution.loops().clone();
    let (header, latch) = (loops.header(id), loops.latch(func, id).filter(|_| loops.is_innermost(id))?);
    let way = IdleWay::of(func, &loops, id, latch)?;
    let (preheader, work) = (loops.preheader(func, id)?, tested_work(func, &loops, id, &way)?);
    let is_short = indexed_length(func, &loops, id).is_some_and(|length| length < MIN_TRIPS)
        || measured_trips(func, &loops, id).is_some_and(|trips| trips < MIN_TRIPS as f32);
    if is_short || is_kept_small(func) || is_sanitized(func) {
        return None;
    }
    Frame::of(func, &loops, id)?.size(func, evolution.dom(), MAX_SIZE)?;
    if !loops.exits(func, id).all(|(_, to)| is_dedicated_exit(func, &loops, id, to)) {
        return None;
    }
    let counts = evolution.counts(func, id);
    let is_counted = |block| counts.exits.iter().any(|exit| exit.block == block && exit.exact.is_some());
    if !is_counted(latch) || counts.max.is_some_and(|max| max < MIN_TRIPS) {
        return None;
    }
    let guards = evolution.guards(func, id);
    let count = evolution.resize(counts.symbolic_max?, false, 64, &guards);
    let is_sure = counts.exact.is_some() && runs_to_its_end(func, &loops, id);
    let mut assumptions = Assumptions::default();
    assumptions.assume_unit_strides(func, evolution, id);

    let narrowest =
        work.iter().filter(|&&inst| func.op(inst) == Opcode::Load).map(|&load| lane_bits(func.ty(load))).min()?;
    let (mut graph, lanes) = (Graph::default(), (target.bits / narrowest.max(8)).max(MIN_LANES));
    let position = graph.add(Op::Pending, TypeId::I64, 1, &[], Place::Body(header));
    let (made, states, starts) = Default::default();
    let mut scan = Scan {
        func,
        evolution,
        assumptions,
        id,
        latch,
        way: &way,
        is_sure,
        graph,
        lanes,
        position,
        made,
        states,
        starts,
        limit: count,
    };
    let mut busy = None;
    for test in way.tests.iter().filter(|test| !test.exit.is_some_and(is_counted)) {
        let differs = scan.differs(test.condition, test.outcome)?;
        busy = Some(busy.map_or(differs, |others| scan.graph.binary(Opcode::Or, others, differs, Place::Body(header))));
    }
    let Scan { mut graph, assumptions, states, starts, limit, .. } = scan;
    let busy = graph.keep(busy?);
    let in_scan = |place| Cost::from(place != Place::Setup);
    let prices = narrow::cheapest(func, &mut graph, target, &in_scan);
    let idle_cost = CONTROL_COST + work.iter().map(|&inst| cost::of_inst(func, inst)).sum::<Cost>();
    let vector = CONTROL_COST + prices.total(&graph, |node| in_scan(node.place));
    let costs = Costs { scalar: idle_cost * Cost::from(lanes), vector };
    if starts.is_empty() || MIN_SPEED_UP * costs.vector > costs.scalar {
        return None;
    }

    let (checks, bits) = (open_checks(evolution, assumptions.checks)?, prices.widest(&graph).min(target.bits));
    let (mut expander, end) = (Expander::in_preheader(func, evolution, id)?, func.terminator(preheader));
    for (start, node) in starts {
        graph[node].op = Op::Value(expander.expand(func, evolution, start)?);
    }
    let limit = expander.expand(func, evolution, limit)?;
    let is_safe = expand_checks(func, evolution, &mut expander, &checks, end)?;
    let mut builder = Builder::new(func, end);
    let (limit, none) = (builder.freeze(limit), builder.int(TypeId::I64, 0));
    let limit = builder.select(is_safe, limit, none);
    Some(Skip { id, steps: way.steps, graph, lanes, position, states, busy, limit, bits, costs })
}

/// The instructions that decide between an idle and a busy iteration, if they could be done in vectors.
fn tested_work(func: &Func, loops: &Loops, id: Loop, way: &IdleWay) -> Option<SmallVec<[Inst; 8]>> {
    let mut pending: SmallVec<[Value; 8]> =
        way.tests.iter().filter(|test| test.exit.is_none()).map(|test| test.condition).collect();
    let (mut work, mut walks) = (SmallVec::<[Inst; 8]>::new(), false);
    while let Some(value) = pending.pop().map(|value| way.resolve(func, value)) {
        let Some(inst) = value.as_inst().filter(|inst| !loops.is_invariant(func, id, value) && !work.contains(inst))
        else {
            continue;
        };
        match func.op(inst) {
            Opcode::Phi if way.steps.contains(&(inst, Step::Still)) => continue,
            Opcode::Load if loops.is_invariant(func, id, func.operand(inst, 0)) => {}
            Opcode::Load if may_be_consecutive(func, loops, id, inst) => walks = true,
            _ => pending.extend_from_slice(Op::lanewise(func, inst)?.1),
        }
        work.push(inst);
    }
    walks.then_some(work)
}

/// Rules out fields of structs and addresses that are loaded, before the loop's evolution is worked out.
fn may_be_consecutive(func: &Func, loops: &Loops, id: Loop, load: Inst) -> bool {
    let (types, mut pointer) = (&func.module.types, func.operand(load, 0));
    while let Some(gep) = func.def(pointer, Opcode::Gep).filter(|_| !loops.is_invariant(func, id, pointer)) {
        if types.kind(func.head(gep).element()) == TypeKind::Struct && !func.operand(gep, 1).is_const() {
            return false;
        }
        pointer = func.operand(gep, 0);
    }
    loops.is_invariant(func, id, pointer) || func.op_of(pointer) == Opcode::Phi
}

/// Whether nothing but its exits can keep a loop from its next iteration, and nothing in it can make memory readable.
fn runs_to_its_end(func: &Func, loops: &Loops, id: Loop) -> bool {
    loops.insts(func, id).all(|inst| {
        let is_plain = match func.op(inst) {
            Opcode::Load | Opcode::Store => func.head(inst).is_simple_access(),
            Opcode::Call => {
                func.intrinsic(inst) != Intrinsic::None || !func.effects(inst).without(MemoryEffects::ERRNO).writes()
            }
            op => op.is_terminator() || !func.has_effects(inst),
        };
        is_plain && func.always_continues(inst)
    })
}

/// Builds the graph of the tests.
struct Scan<'s, 'a> {
    func: &'s Func<'a>,
    evolution: &'s mut Evolution,
    assumptions: Assumptions,
    id: Loop,
    latch: Block,
    way: &'s IdleWay,
    /// Whether all iterations below the count are sure to run.
    is_sure: bool,
    graph: Graph,
    lanes: u32,
    position: NodeId,
    made: SmallVec<[(Value, NodeId); 8]>,
    states: SmallVec<[(Inst, NodeId); 2]>,
    /// The pending addresses that the loads start at.
    starts: SmallVec<[(Expr, NodeId); 2]>,
    limit: Expr,
}

impl Scan<'_, '_> {
    fn place(&self) -> Place {
        self.graph[self.position].place
    }

    /// The lanes in which a condition has the other outcome. It may be poison beyond a busy lane, or behind an earlier
    /// test.
    fn differs(&mut self, condition: Value, outcome: bool) -> Option<NodeId> {
        let (mut lanes, place) = (self.wide(condition)?, self.place());
        if outcome {
            let all = self.wide(Value::TRUE)?;
            lanes = self.graph.binary(Opcode::Xor, lanes, all, place);
        }
        Some(self.graph.freeze(lanes, place))
    }

    /// It recurses no deeper than an idle way is long.
    fn wide(&mut self, value: Value) -> Option<NodeId> {
        let (func, value) = (self.func, self.way.resolve(self.func, value));
        if let Some(&(_, known)) = self.made.iter().find(|(other, _)| *other == value) {
            return Some(known);
        }
        if lane_bits(func.ty(value)) == 0 {
            return None;
        }
        let node = match value.as_inst().filter(|_| !self.evolution.loops().is_invariant(func, self.id, value)) {
            None => {
                let scalar = self.graph.scalar(func, value, Place::Setup);
                self.graph.splat(scalar, self.lanes, Place::Setup)
            }
            Some(phi) if self.way.steps.contains(&(phi, Step::Still)) => {
                let state = self.graph.add(Op::Pending, func.ty(phi), 1, &[], Place::Setup);
                self.states.push((phi, state));
                self.graph.splat(state, self.lanes, Place::Setup)
            }
            Some(load) if func.op(load) == Opcode::Load => self.load(load)?,
            Some(inst) => {
                let (op, operands) =
                    Op::lanewise(func, inst).filter(|_| func.op(inst) != Opcode::Gep && func.is_speculatable(inst))?;
                let input = |(index, &operand): (usize, &Value)| match op.is_immediate(index) {
                    true => Some(self.graph.scalar(func, operand, Place::Setup)),
                    false => self.wide(operand),
                };
                let inputs: Inputs = operands.iter().enumerate().map(input).collect::<Option<_>>()?;
                let is_fixed = inputs.iter().all(|&input| self.graph[input].place == Place::Setup);
                let place = if is_fixed { Place::Setup } else { self.place() };
                self.graph.add_lanewise(op.without(Flags::POISON), func.ty(inst), self.lanes, &inputs, place)[0]
            }
        };
        self.made.push((value, node));
        Some(node)
    }

    fn load(&mut self, load: Inst) -> Option<NodeId> {
        let (func, loops, place) = (self.func, self.evolution.loops().clone(), self.place());
        let (pointer, ty) = func.access(load).filter(|&(pointer, _)| func.ty(pointer) == TypeId::PTR)?;
        let size = lane_bytes(ty)?;
        if loops.is_invariant(func, self.id, pointer) {
            // The iteration that a scan starts at is sure to begin, and so to do this load.
            let pointer = Some(pointer).filter(|_| func.block_of(load) == loops.header(self.id))?;
            let address = self.graph.scalar(func, pointer, Place::Setup);
            let scalar = self.graph.add(Op::Load(Memory::UNKNOWN), ty, 1, &[address], Place::Setup);
            return Some(self.graph.splat(scalar, self.lanes, Place::Setup));
        }
        let address = self.evolution.seen_from(func, pointer, func.block_of(load))?;
        let address = self.assumptions.with_units(self.evolution, address);
        let motion = self.evolution.as_affine(address, self.id)?;
        let stride =
            self.evolution.as_const(motion.step)?.to_i64().filter(|stride| stride.unsigned_abs() == size as u64)?;
        // Either the scalar loop reads all these elements too, or they are in an object of known size.
        if !self.is_sure || !self.evolution.dom().dominates(func.block_of(load), self.latch) {
            let stream = (Stream { start: motion.start, stride }, 0);
            let (iterations, _) =
                iterations_in_bounds(func, self.evolution, &mut self.assumptions.checks, load, stream)?;
            self.limit = self.evolution.extreme(Intrinsic::UMin, self.limit, iterations, &[]);
        }
        let graph = &mut self.graph;
        let (start, step) = (
            graph.add(Op::Pending, TypeId::PTR, 1, &[], Place::Setup),
            graph.constant(TypeId::I64, stride as u64, Place::Setup),
        );
        self.starts.push((motion.start, start));
        let moved = graph.binary(Opcode::Mul, self.position, step, place);
        let first = graph.advance(start, moved, place);
        let lowest = graph.offset(first, stride.min(0) * i64::from(self.lanes - 1), place);
        let loaded = graph.add(Op::Load(Memory::UNKNOWN), ty, self.lanes, &[lowest], place);
        Some(if stride < 0 { graph.reverse(loaded, place) } else { loaded })
    }
}
