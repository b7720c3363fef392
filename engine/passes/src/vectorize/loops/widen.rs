//! Builds the graph of a vector loop, from its stores and results back to their operands. See [`widen`].

use irmill_analysis::evolution::{Evolution, Expr};
use irmill_analysis::floats;
use irmill_ir::{AttrKind, Block, Flags, Func, Head, Inst, Intrinsic, Opcode, Predicate, TypeId, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::accesses::{Access, Accesses};
use super::carried::{Carried, NO_PATTERN, Role};
use super::shape::{DIVERGENT, Guard, Shape, is_used_after};
use super::zip::Field;
use crate::edit::cfg::distinct_predecessors;
use crate::library::guard::Checked;
use crate::vectorize::combiner::Combiner;
use crate::vectorize::expansions::is_expandable;
use crate::vectorize::graph::{Graph, Inputs, NodeId, Op, Place};
use crate::vectorize::split::split;
use crate::vectorize::target::{Target, lane_bits};
use crate::vectorize::{Reason, require};

pub type Built = Result<NodeId, Reason>;

/// A vector loop, with the code before and after it.
pub struct Widened {
    pub graph: Graph,
    /// The most back edges for which its narrowed inductions and its float counters are right.
    pub count_limit: Option<i128>,
    /// The pending nodes that stand for invariant expressions.
    pub invariants: Vec<(Expr, NodeId)>,
    /// The pending numbers of the scalar iterations that are done before the vector loop, and after it.
    pub begun: NodeId,
    pub done: NodeId,
    /// How many are in fact done, which is fewer if a test ends the vector loop.
    pub reached: NodeId,
    /// The pending value that each header phi has when the vector loop begins.
    pub starts: SmallVec<[(Inst, NodeId); 4]>,
    /// The condition on which the block of a place branches. One that can end the vector loop is true then.
    pub conditions: SmallVec<[(Place, NodeId); 2]>,
    /// What each header phi starts with after the vector loop.
    pub resumed: SmallVec<[(Inst, NodeId); 4]>,
    /// What the values that are used after the loop are, if no iteration is left.
    pub results: SmallVec<[(Inst, NodeId); 4]>,
}

impl Widened {
    /// Cuts the vectors into parts, once no node is pending.
    pub fn split(&mut self, lanes: u32, parts: u32) {
        let (graph, copies) = split(&self.graph, lanes, parts);
        let kept = self.resumed.iter_mut().chain(&mut self.results).map(|(_, node)| node);
        for node in kept.chain(self.conditions.iter_mut().map(|(_, node)| node)).chain([&mut self.reached]) {
            *node = copies[node.index()].expect("a live node");
        }
        self.graph = graph;
    }
}

/// What a node is made for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// A value in all lanes.
    Wide(Value),
    /// A value in one lane, as a scalar.
    Lane(Value, u32),
    /// The scalar load for one lane.
    Loaded(Inst, u32),
    /// The low 32 bits of an induction.
    Narrowed(Value),
    /// The lanes that run a block.
    Mask(Block),
    Invariant(Expr),
    /// A recurrence's start and step, for its value in the first lane.
    Progress(Expr, Expr),
    /// An instruction of a phi's cycle, with the phi taken out.
    Without(Inst, Inst),
    /// What a phi's result is read from after the loop.
    Last(Inst),
    /// The lanes' iteration numbers.
    Stamp(TypeId),
    /// Memory that lanes read when they must not read their own.
    Spare,
}

pub struct Widener<'w, 'a> {
    pub func: &'w Func<'a>,
    pub evolution: &'w mut Evolution,
    pub target: Target,
    pub shape: &'w Shape,
    pub accesses: &'w Accesses,
    pub carried: &'w Carried,
    pub lanes: u32,
    /// Whether the last vector iteration may step back over lanes that are done, to end where the scalar loop does.
    pub overlaps: bool,
    /// Where the code of an inner loop goes for now.
    pub phase: Place,
    pub graph: Graph,
    invariants: Vec<(Expr, NodeId)>,
    /// `None` while the node is being made.
    pub made: FxHashMap<Key, Option<NodeId>>,
    /// The number of the first lane's iteration.
    pub counter: NodeId,
    pub begun: NodeId,
    pub starts: SmallVec<[(Inst, NodeId); 4]>,
    /// Phis of a nest's inner blocks that have no inputs yet, with the lane if the node is a scalar.
    open_phis: Vec<(Inst, NodeId, Option<u32>)>,
    /// For each header phi that has a vector phi, that one.
    pub cycles: SmallVec<[(Inst, NodeId); 4]>,
    /// Stores, each with a vector phi that still has to be given what it writes.
    pub forwarded: Vec<(&'w Access, NodeId)>,
    pub fields: Vec<Field<'w>>,
    pub has_stored: bool,
    count_limit: Option<i128>,
}

pub fn widen(
    func: &Func,
    evolution: &mut Evolution,
    target: Target,
    shape: &Shape,
    carried: &Carried,
    accesses: &Accesses,
    (lanes, overlaps): (u32, bool),
) -> Result<Widened, Reason> {
    let mut graph = Graph::with_capacity(3 * shape.insts.len() + 16);
    let counter = graph.phi(TypeId::I64, 1, Place::Body(shape.header));
    let begun = graph.add(Op::Pending, TypeId::I64, 1, &[], Place::Setup);
    let start = |&(phi, _): &(Inst, Role)| (phi, graph.add(Op::Pending, func.ty(phi), 1, &[], Place::Setup));
    let starts = carried.phis.iter().map(start).collect();
    let made = FxHashMap::with_capacity_and_hasher(2 * shape.insts.len(), Default::default());
    let (invariants, open_phis, cycles, forwarded, fields) = Default::default();
    Widener {
        func,
        evolution,
        target,
        shape,
        accesses,
        carried,
        lanes,
        overlaps,
        phase: Place::Body(shape.header),
        graph,
        invariants,
        made,
        counter,
        begun,
        starts,
        open_phis,
        cycles,
        forwarded,
        fields,
        has_stored: false,
        count_limit: None,
    }
    .run()
}

impl Widener<'_, '_> {
    fn run(mut self) -> Result<Widened, Reason> {
        let (func, shape, loops) = (self.func, self.shape, self.evolution.loops().clone());
        let (mut resumed, mut results, mut conditions) = (SmallVec::new(), SmallVec::new(), SmallVec::new());
        if shape.has_test() {
            conditions.push((Place::Test, self.test()?));
        }
        self.access_memory()?;
        let done = self.graph.add(Op::Pending, TypeId::I64, 1, &[], Place::Setup);
        let reached = if shape.has_test() { self.counter } else { done };
        for &(phi, role) in &self.carried.phis {
            let node = self.resume(phi, role, reached)?;
            self.store_finally(phi, node)?;
            resumed.push((phi, self.graph.keep(node)));
        }
        for &inst in
            shape.insts.iter().filter(|&&inst| shape.exit.is_some() && is_used_after(func, &loops, shape.id, inst))
        {
            let taken_up = resumed.iter().find(|&&(phi, _)| shape.entry_and_next(func, phi)[1] == inst.value());
            let node = taken_up.map_or_else(|| self.last_value(inst.into(), done), |&(_, node)| Ok(node))?;
            results.push((inst, self.graph.keep(node)));
        }
        for &block in loops.blocks(shape.id).iter().filter(|&&block| shape.is_nest && block != shape.latch) {
            if let Some((condition, _)) = func.branch(block) {
                let node = match shape.guards.iter().find(|guard| guard.block == block) {
                    Some(&guard) => self.enters(guard)?,
                    None => self.lane(condition, 0)?,
                };
                conditions.push((Place::Body(block), self.graph.keep(node)));
            }
        }
        self.close_cycles()?;
        conditions.push(self.count_up(done));
        let Self { graph, count_limit, invariants, begun, starts, .. } = self;
        Ok(Widened { graph, count_limit, invariants, begun, starts, done, reached, conditions, resumed, results })
    }

    /// Whether any lane would do what only the scalar loop can. Nothing has been stored by then.
    fn test(&mut self) -> Built {
        let (func, shape, loops) = (self.func, self.shape, self.evolution.loops().clone());
        self.phase = Place::Test;
        let mut causes = Inputs::new();
        for (from, to) in loops.exits(func, shape.id).filter(|(from, _)| shape.tested_exits.contains(from)) {
            causes.push(self.edge_mask(from, to)?.map_or_else(|| self.wide(Value::TRUE), Ok)?);
        }
        for &call in &shape.checked_calls {
            let (argument, zero) = (self.wide(func.operand(call, 1))?, self.all_lanes(func.ty(call), 0));
            let fails = if Checked::of(func, call) == Some(Checked::Square) {
                let (square, graph) = (self.wide(call.into())?, &mut self.graph);
                let is_odd =
                    graph.add(Op::IsClass(Checked::failures()), TypeId::I1, self.lanes, &[square], Place::Test);
                let is_nonzero = graph.compare(Predicate::One, argument, zero, Place::Test);
                graph.binary(Opcode::And, is_odd, is_nonzero, Place::Test)
            } else {
                self.graph.compare(Predicate::Olt, argument, zero, Place::Test)
            };
            causes.push(self.where_reached(func.block_of(call), fails)?);
        }
        // What follows an exit may be poison, and must not hide that exit.
        let frozen: Inputs = causes.into_iter().map(|cause| self.graph.freeze(cause, Place::Test)).collect();
        let either = frozen.into_iter().reduce(|left, right| self.graph.binary(Opcode::Or, left, right, Place::Test));
        let any = self.graph.any(either.expect("a loop with a test has a cause for it"), Place::Test);
        self.phase = Place::Passed;
        Ok(self.graph.keep(any))
    }

    /// The condition that takes a guard's branch into its blocks if any lane would go there.
    fn enters(&mut self, Guard { block, first }: Guard) -> Built {
        let (mask, place) = (self.mask(first)?.expect("a conditional block has a mask"), Place::Body(block));
        let (any, all) = (self.graph.any(mask, place), self.lane(Value::TRUE, 0)?);
        let is_inverted = self.func.branch(block).is_some_and(|(_, targets)| targets[1] == first);
        Ok(if is_inverted { self.graph.binary(Opcode::Xor, any, all, place) } else { any })
    }

    /// Lets the vector loop run only if there are no more back edges than this.
    pub fn limit_count(&mut self, limit: i128) {
        self.count_limit = Some(self.count_limit.map_or(limit, |other| other.min(limit)));
    }

    /// Advances the counter, and returns the condition for the end.
    fn count_up(&mut self, done: NodeId) -> (Place, NodeId) {
        let (end, graph) = (self.end(), &mut self.graph);
        let step = graph.constant(TypeId::I64, self.lanes.into(), Place::Setup);
        let add = Head::new(Opcode::Add, TypeId::I64).with_flags(Flags::NUW);
        let next = graph.add_like(step, Op::Apply(add), &[self.counter, step], end);
        if self.overlaps {
            let final_start = graph.binary(Opcode::Sub, done, step, Place::Setup);
            for (start, place) in [(self.begun, Place::Setup), (next, end)] {
                let start = Combiner::EARLIEST.combine(graph, start, final_start, place);
                graph.add_incoming(self.counter, start, place);
            }
            let is_done = graph.compare(Predicate::Eq, self.counter, final_start, end);
            return (end, graph.keep(is_done));
        }
        graph.add_incoming(self.counter, self.begun, Place::Setup);
        let last = self.close_cycle(self.counter, next);
        let place = self.graph[last].place;
        let is_done = self.graph.compare(Predicate::Eq, last, done, place);
        (place, self.graph.keep(is_done))
    }

    /// Gives the phis their inputs, which may bring up more phis.
    fn close_cycles(&mut self) -> Result<(), Reason> {
        let (func, mut closed) = (self.func, 0);
        loop {
            if let Some((phi, node, lane)) = self.open_phis.pop() {
                for (value, from) in func.incoming(phi) {
                    let input = if let Some(lane) = lane { self.lane(value, lane)? } else { self.wide(value)? };
                    self.graph.add_incoming(node, input, Place::Body(from));
                }
            } else if let Some((store, phi)) = self.forwarded.pop() {
                let next = self.stored_in_order(store)?;
                self.close_cycle(phi, next);
            } else if let Some(&(phi, node)) = self.cycles.get(closed) {
                closed += 1;
                let next = self.wide(self.shape.entry_and_next(func, phi)[1])?;
                self.close_cycle(node, next);
            } else {
                return Ok(());
            }
        }
    }

    /// Where the code of a block goes. An inner loop's blocks all become one.
    pub fn place(&self, block: Block) -> Place {
        if self.shape.is_nest { Place::Body(block) } else { self.phase }
    }

    /// Ahead of the loop if all inputs of a harmless operation are there.
    pub fn earliest(&self, inputs: &[NodeId], otherwise: Place) -> Place {
        if inputs.iter().all(|&input| self.graph[input].place == Place::Setup) { Place::Setup } else { otherwise }
    }

    pub fn end(&self) -> Place {
        self.place(self.shape.latch)
    }

    pub fn inside(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|_| !self.evolution.loops().is_invariant(self.func, self.shape.id, value))
    }

    /// Makes a node once. To come upon it while it is being made is to find a cycle that vectors cannot run.
    pub fn once(&mut self, key: Key, make: impl FnOnce(&mut Self) -> Built) -> Built {
        if let Some(&known) = self.made.get(&key) {
            return known.ok_or(NO_PATTERN);
        }
        self.made.insert(key, None);
        let node = make(self)?;
        self.made.insert(key, Some(node));
        Ok(node)
    }

    pub fn wide(&mut self, value: Value) -> Built {
        self.once(Key::Wide(value), |this| {
            let inside = this.inside(value);
            let place = inside.map_or(Place::Setup, |inst| this.place(this.func.block_of(inst)));
            let Some(inst) = inside.filter(|_| this.shape.varies(value)) else {
                let scalar = this.lane(value, 0)?;
                return Ok(this.graph.splat(scalar, this.lanes, this.earliest(&[scalar], place)));
            };
            let op = this.func.op(inst);
            // A step that is all that is wanted of its phi can take its place.
            let is_step = |phi: Value| this.carried.role_of(phi).is_some() && this.func.has_one_use(phi);
            if (matches!(op, Opcode::Phi | Opcode::Trunc) || op == Opcode::Add && is_step(this.func.operand(inst, 0)))
                && let Some(recurrence) = this.evolution.affine(this.func, value, this.shape.id)
            {
                return this.induction(recurrence, this.func.ty(inst));
            }
            if let Some(sum) = this.add_terms(value) {
                return sum;
            }
            match (op, this.carried.role(inst)) {
                (Opcode::Load, _) => this.load_out_of_turn(inst, Key::Wide(value)),
                (_, Some(role)) => this.carry(inst, role),
                (Opcode::Phi, _) if this.shape.is_nest => Ok(this.open_phi(inst, None)),
                (Opcode::Phi, _) => {
                    this.blend(this.func.block_of(inst), this.func.incoming(inst).collect(), Self::wide)
                }
                _ => this.on_narrow_induction(inst).unwrap_or_else(|| this.copy(inst, None)),
            }
        })
    }

    /// One lane's value. Addresses and what all lanes share are computed in scalars, and the rest is extracted.
    pub fn lane(&mut self, value: Value, lane: u32) -> Built {
        let varies = self.shape.varies(value);
        let lane = if varies { lane } else { 0 };
        self.once(Key::Lane(value, lane), |this| {
            let Some(inst) = this.inside(value) else { return Ok(this.graph.scalar(this.func, value, Place::Setup)) };
            let (op, place) = (this.func.op(inst), this.place(this.func.block_of(inst)));
            if varies && let Some(recurrence) = this.evolution.affine(this.func, value, this.shape.id) {
                let first = this.progress(recurrence.start, recurrence.step)?;
                let ahead = this.evolution.mul_int(recurrence.step, lane.into());
                let ahead = this.invariant(ahead)?;
                return Ok(this.graph.advance(first, ahead, place));
            }
            let is_inner = this.shape.is_nest && this.carried.role(inst).is_none() && op != Opcode::Load;
            match op {
                Opcode::Load if varies && let Some(node) = this.reload(inst, lane)? => Ok(node),
                _ if varies && !is_inner && !matches!(op, Opcode::Gep | Opcode::ZExt | Opcode::SExt) => {
                    let vector = this.wide(value)?;
                    Ok(this.graph.extract(vector, lane, place))
                }
                Opcode::Load => this.load_out_of_turn(inst, Key::Lane(value, 0)),
                Opcode::Phi => Ok(this.open_phi(inst, Some(lane))),
                _ => this.copy(inst, Some(lane)),
            }
        })
    }

    /// A pure instruction in all lanes, or in one.
    fn copy(&mut self, inst: Inst, lane: Option<u32>) -> Built {
        let (func, block) = (self.func, self.func.block_of(inst));
        let base_twice = [func.operands(inst).get(1).copied().unwrap_or_default(); 2];
        let other_call = || {
            if Checked::of(func, inst) == Some(Checked::Square) {
                return (Op::Apply(Head::new(Opcode::FMul, func.ty(inst))), &base_twice[..]);
            }
            if let Some((_, classes)) = floats::class_test(func, inst) {
                return (Op::IsClass(classes), &func.call(inst).args[..1]);
            }
            let kind = if is_expandable(func, inst) { func.intrinsic(inst) } else { Intrinsic::Sqrt };
            (Op::Call(kind, func.flags(inst)), func.call(inst).args)
        };
        let (op, operands) = Op::lanewise(func, inst).unwrap_or_else(other_call);
        let mut inputs = Inputs::new();
        for (index, &operand) in operands.iter().enumerate() {
            let stays_scalar = match op.opcode() {
                Opcode::Gep => !self.shape.varies(operand),
                // A choice by a scalar becomes a branch, across which a mask would be packed and unpacked.
                Opcode::Select => index == 0 && !self.shape.varies(operand) && func.ty(inst) != TypeId::I1,
                _ => op.is_immediate(index),
            };
            inputs.push(match lane.or(stays_scalar.then_some(0)) {
                Some(lane) => self.lane(operand, lane)?,
                None => self.wide(operand)?,
            });
        }
        // Behind a guard, the first lane may be one that does not run. Its address must still lead to those of the
        // others.
        let is_extrapolated = lane.is_some() && !self.shape.guards.is_empty() && self.shape.varies(inst.into());
        let is_linear = matches!(op.opcode(), Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl | Opcode::Gep)
            && operands.iter().all(|&operand| !self.shape.varies(operand) || lane_bits(func.ty(operand)) == 64);
        require(!is_extrapolated || is_linear, DIVERGENT)?;
        let op = if is_extrapolated || self.carried.partial.contains(&inst) { op.without(Flags::POISON) } else { op };
        let (lanes, place) = (if lane.is_some() { 1 } else { self.lanes }, self.place(block));
        let may_trap = op.opcode().is_int_division() && !func.is_speculatable(inst);
        let fits_double =
            lanes > 1 && (8..=32).contains(&lane_bits(func.ty(inst))) && !func.has_attr(AttrKind::StrictFp);
        let simpler = self.graph.compare_choices(&op, &inputs, place);
        let node = if let Some(mask) = simpler.or_else(|| self.graph.test_divisible(&op, &inputs, place)) {
            mask
        } else if let Some(beats) = self.plain_extreme(inst).filter(|_| lanes > 1) {
            let (kept, new) = if self.carried.role_of(operands[0]).is_some() {
                (inputs[0], inputs[1])
            } else {
                (inputs[1], inputs[0])
            };
            let new = self.graph.freeze(new, place);
            let wins = self.graph.compare(beats, new, kept, place);
            self.graph.select(wins, [new, kept], place)
        } else if is_expandable(func, inst) {
            self.graph.expand_call(func.intrinsic(inst), &inputs, func.ty(inst), place)
        } else if may_trap && fits_double {
            self.graph.divide_in_doubles(op.opcode(), [inputs[0], inputs[1]], place)
        } else {
            let is_sure = !self.shape.is_masked(block) && (place != Place::Test || self.shape.tested_exits.is_empty());
            require(!may_trap || is_sure, "a division runs under a condition")?;
            let place = if func.is_speculatable(inst) { self.earliest(&inputs, place) } else { place };
            let [result, operation] = self.graph.add_lanewise(op, func.ty(inst), lanes, &inputs, place);
            self.graph[operation].location = func.notes(inst).location;
            result
        };
        self.graph[node].location = self.func.notes(inst).location;
        Ok(node)
    }

    /// The comparison that can stand for a `minnum` or `maxnum` of a reduction. x86 has one instruction for that.
    fn plain_extreme(&self, inst: Inst) -> Option<Predicate> {
        let func = self.func;
        let beats = match func.intrinsic(inst) {
            Intrinsic::MinNum => Predicate::Olt,
            Intrinsic::MaxNum => Predicate::Ogt,
            _ => return None,
        };
        let [_, left, right] = func.leading(inst);
        let (kept, new) = if self.carried.role_of(left).is_some() { (left, right) } else { (right, left) };
        let phi = kept.as_inst().filter(|_| matches!(self.carried.role_of(kept), Some(Role::Reduction(_))))?;
        let [start, next] = self.shape.entry_and_next(func, phi);
        // A phi that starts with a number then never holds a NaN. Without `nsz`, it must not meet a negative zero.
        let start = floats::number(func.module, start).filter(|start| !start.is_nan() && next == inst.into())?;
        let is_positive =
            start.is_sign_positive() && new.as_inst().is_some_and(|new| func.intrinsic(new) == Intrinsic::Fabs);
        (is_positive || func.flags(inst).contains(Flags::NSZ)).then_some(beats)
    }

    fn open_phi(&mut self, phi: Inst, lane: Option<u32>) -> NodeId {
        let lanes = if lane.is_some() { 1 } else { self.lanes };
        let node = self.graph.phi(self.func.ty(phi), lanes, Place::Body(self.func.block_of(phi)));
        self.open_phis.push((phi, node, lane));
        node
    }

    /// The value that each lane brings into a block along its edge, as selects.
    pub fn blend(
        &mut self,
        block: Block,
        mut edges: SmallVec<[(Value, Block); 4]>,
        node_of: impl Fn(&mut Self, Value) -> Built,
    ) -> Built {
        let (last, _) = edges.pop().expect("a block of a loop has a predecessor");
        let mut blended = node_of(self, last)?;
        for (value, from) in edges.into_iter().filter(|&(value, _)| value != last) {
            let chosen = node_of(self, value)?;
            blended = match self.edge_mask(from, block)? {
                Some(mask) => self.graph.select(mask, [chosen, blended], self.place(block)),
                None => chosen,
            };
        }
        Ok(blended)
    }

    /// The lanes that run a block; `None` if all do.
    pub fn mask(&mut self, block: Block) -> Result<Option<NodeId>, Reason> {
        let guard = self.shape.guards.iter().find(|guard| self.evolution.dom().dominates(guard.first, block));
        let block = guard.map_or(block, |guard| guard.first);
        let make = |this: &mut Self| {
            let mut any = None;
            for from in distinct_predecessors(this.func, block) {
                let edge = this.edge_mask(from, block)?.map_or_else(|| this.wide(Value::TRUE), Ok)?;
                any = Some(any.map_or(edge, |others| this.graph.binary(Opcode::Or, others, edge, this.place(block))));
            }
            Ok(any.expect("a block of a loop has a predecessor"))
        };
        self.shape.is_masked(block).then(|| self.once(Key::Mask(block), make)).transpose()
    }

    fn edge_mask(&mut self, from: Block, to: Block) -> Result<Option<NodeId>, Reason> {
        match self.edge_condition(from, to)? {
            Some(taken) => self.where_reached(from, taken).map(Some),
            None => self.mask(from),
        }
    }

    /// A condition that is false in the lanes that do not run a block. It is a select, since there it may be poison.
    fn where_reached(&mut self, block: Block, condition: NodeId) -> Built {
        let (reached, none) = (self.mask(block)?, self.wide(Value::FALSE)?);
        Ok(reached.map_or(condition, |reached| self.graph.select(reached, [condition, none], self.place(block))))
    }

    /// The lanes that would take an edge. No lane leaves the loop, or else the test ends the vector loop.
    fn edge_condition(&mut self, from: Block, to: Block) -> Result<Option<NodeId>, Reason> {
        let (func, place, jump) = (self.func, self.place(from), self.func.terminator(from));
        if func.successors(from).all(|other| other == to || !self.evolution.loops().contains(self.shape.id, other)) {
            return Ok(None);
        }
        let tested = self.wide(func.operand(jump, 0))?;
        let is_inverted = func.target(jump, 1) == to && func.op(jump) == Opcode::Switch
            || func.branch(from).is_some_and(|(_, targets)| targets[1] == to);
        let mut taken = None;
        if func.op(jump) == Opcode::Switch {
            for (case, _) in func.cases(jump).filter(|&(_, target)| (target == to) != is_inverted) {
                let case = self.wide(case)?;
                let hit = self.graph.compare(Predicate::Eq, tested, case, place);
                taken = Some(taken.map_or(hit, |others| self.graph.binary(Opcode::Or, others, hit, place)));
            }
        }
        let (taken, all) = (taken.unwrap_or(tested), self.wide(Value::TRUE)?);
        Ok(Some(if is_inverted { self.graph.binary(Opcode::Xor, taken, all, place) } else { taken }))
    }

    pub fn invariant(&mut self, expr: Expr) -> Built {
        self.once(Key::Invariant(expr), |this| {
            let ty = match this.evolution.width(expr) {
                _ if this.evolution.is_pointer(expr) => TypeId::PTR,
                1 => TypeId::I1,
                8 => TypeId::I8,
                16 => TypeId::I16,
                32 => TypeId::I32,
                _ => TypeId::I64,
            };
            if let Some(int) = this.evolution.as_const(expr) {
                return Ok(this.graph.constant(ty, int.unsigned() as u64, Place::Setup));
            }
            let node = this.graph.add(Op::Pending, ty, 1, &[], Place::Setup);
            this.invariants.push((expr, node));
            Ok(node)
        })
    }

    /// `start + step * iteration`
    pub fn at_iteration(&mut self, start: Expr, step: Expr, iteration: NodeId, place: Place) -> Built {
        let (start, step) = (self.invariant(start)?, self.invariant(step)?);
        let iteration = self.graph.cast(Opcode::Trunc, iteration, self.graph[step].lane, place);
        let moved = match self.graph.as_constant(step) {
            Some(0) => step,
            Some(1) => iteration,
            _ => self.graph.binary(Opcode::Mul, iteration, step, place),
        };
        Ok(self.graph.advance(start, moved, place))
    }

    /// A recurrence in the first lane.
    pub fn progress(&mut self, start: Expr, step: Expr) -> Built {
        let top = Place::Body(self.shape.header);
        self.once(Key::Progress(start, step), |this| this.at_iteration(start, step, this.counter, top))
    }
}
