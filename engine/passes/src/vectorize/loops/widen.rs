//! Builds the graph of a vector loop, from its stores and results back to their operands. See [`widen`].

use irmill_analysis::evolution::{Evolution, Expr, Recurrence};
use irmill_ir::{Block, Flags, Func, Head, Inst, Opcode, Predicate, TypeId, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::accesses::Accesses;
use super::carried::{Carried, NO_PATTERN, Role};
use super::shape::{Shape, is_used_after};
use crate::edit::cfg::distinct_predecessors;
use crate::vectorize::Reason;
use crate::vectorize::combiner::Combiner;
use crate::vectorize::graph::{Graph, Inputs, NodeId, Op, Place};

pub type Built = Result<NodeId, Reason>;

/// A vector loop, with the code before and after it.
pub struct Widened {
    pub graph: Graph,
    /// The pending nodes that stand for invariant expressions.
    pub invariants: Vec<(Expr, NodeId)>,
    /// The pending numbers of the scalar iterations that are done before the vector loop, and after it.
    pub begun: NodeId,
    pub done: NodeId,
    /// The pending value that each header phi has when the vector loop begins.
    pub starts: SmallVec<[(Inst, NodeId); 4]>,
    /// The condition on which a block's copy branches. The latch's is true at the end.
    pub conditions: SmallVec<[(Block, NodeId); 2]>,
    /// What each header phi starts with after the vector loop.
    pub resumed: SmallVec<[(Inst, NodeId); 4]>,
    /// What the values that are used after the loop are, if no iteration is left.
    pub results: SmallVec<[(Inst, NodeId); 4]>,
}

/// What a node is made for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// A value in all lanes.
    Wide(Value),
    /// A value in one lane, as a scalar.
    Lane(Value, u32),
    /// The lanes that run a block.
    Mask(Block),
    Invariant(Expr),
    /// A recurrence's start and step, for its value in the first lane.
    Progress(Expr, Expr),
}

pub struct Widener<'w, 'a> {
    pub func: &'w Func<'a>,
    pub evolution: &'w mut Evolution,
    pub shape: &'w Shape,
    pub accesses: &'w Accesses,
    carried: &'w Carried,
    pub lanes: u32,
    pub graph: Graph,
    invariants: Vec<(Expr, NodeId)>,
    /// `None` while the node is being made.
    pub made: FxHashMap<Key, Option<NodeId>>,
    /// The number of the first lane's iteration.
    counter: NodeId,
    begun: NodeId,
    starts: SmallVec<[(Inst, NodeId); 4]>,
    /// Phis of a nest's inner blocks that have no inputs yet, with the lane if the node is a scalar.
    open_phis: Vec<(Inst, NodeId, Option<u32>)>,
    /// For each header phi that has a vector phi, that one.
    cycles: SmallVec<[(Inst, NodeId); 4]>,
}

pub fn widen(
    func: &Func,
    evolution: &mut Evolution,
    shape: &Shape,
    carried: &Carried,
    accesses: &Accesses,
    lanes: u32,
) -> Result<Widened, Reason> {
    let mut graph = Graph::default();
    let counter = graph.phi(TypeId::I64, 1, Place::Body(shape.header));
    let begun = graph.add(Op::Pending, TypeId::I64, 1, &[], Place::Setup);
    let start = |&(phi, _): &(Inst, Role)| (phi, graph.add(Op::Pending, func.ty(phi), 1, &[], Place::Setup));
    let starts = carried.phis.iter().map(start).collect();
    let made = FxHashMap::with_capacity_and_hasher(2 * shape.insts.len(), Default::default());
    let (invariants, open_phis, cycles) = Default::default();
    Widener {
        func,
        evolution,
        shape,
        accesses,
        carried,
        lanes,
        graph,
        invariants,
        made,
        counter,
        begun,
        starts,
        open_phis,
        cycles,
    }
    .run()
}

impl Widener<'_, '_> {
    fn run(mut self) -> Result<Widened, Reason> {
        let (func, shape, loops) = (self.func, self.shape, self.evolution.loops().clone());
        self.access_memory()?;
        let done = self.graph.add(Op::Pending, TypeId::I64, 1, &[], Place::Setup);
        let (mut resumed, mut results, mut conditions) = (SmallVec::new(), SmallVec::new(), SmallVec::new());
        for &(phi, role) in &self.carried.phis {
            let node = self.resume(phi, role, done)?;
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
                let node = self.lane(condition, 0)?;
                conditions.push((block, self.graph.keep(node)));
            }
        }
        self.close_cycles()?;
        conditions.push((shape.latch, self.count_up(done)));
        let Self { graph, invariants, begun, starts, .. } = self;
        Ok(Widened { graph, invariants, begun, starts, done, conditions, resumed, results })
    }

    /// Advances the counter, and returns the test for the end.
    fn count_up(&mut self, done: NodeId) -> NodeId {
        let (end, graph) = (self.place(self.shape.latch), &mut self.graph);
        let step = graph.constant(TypeId::I64, self.lanes.into(), Place::Setup);
        let add = Head::new(Opcode::Add, TypeId::I64).with_flags(Flags::NUW);
        let next = graph.add_like(step, Op::Apply(add), &[self.counter, step], end);
        graph.add_incoming(self.counter, self.begun, Place::Setup);
        graph.add_incoming(self.counter, next, end);
        let test = graph.add(Op::Apply(Head::compare(Predicate::Eq, TypeId::I1)), TypeId::I1, 1, &[next, done], end);
        graph.keep(test)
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
            } else if let Some(&(phi, node)) = self.cycles.get(closed) {
                closed += 1;
                let next = self.wide(self.shape.entry_and_next(func, phi)[1])?;
                self.graph.add_incoming(node, next, self.place(self.shape.latch));
            } else {
                return Ok(());
            }
        }
    }

    /// Where the code of a block goes. An inner loop's blocks all become one.
    pub fn place(&self, block: Block) -> Place {
        Place::Body(if self.shape.is_nest { block } else { self.shape.header })
    }

    fn inside(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|_| !self.evolution.loops().is_invariant(self.func, self.shape.id, value))
    }

    /// Makes a node once. To come upon it while it is being made is to find a cycle that vectors cannot run.
    fn once(&mut self, key: Key, make: impl FnOnce(&mut Self) -> Built) -> Built {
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
                return Ok(this.graph.splat(scalar, this.lanes, place));
            };
            let op = this.func.op(inst);
            if matches!(op, Opcode::Phi | Opcode::Trunc)
                && let Some(recurrence) = this.evolution.affine(this.func, value, this.shape.id)
            {
                return this.induction(recurrence, this.func.ty(inst));
            }
            match (op, this.carried.role(inst)) {
                (Opcode::Load, _) => this.load_out_of_turn(inst, Key::Wide(value)),
                (_, Some(role)) => this.carry(inst, role),
                (Opcode::Phi, _) if this.shape.is_nest => Ok(this.open_phi(inst, None)),
                (Opcode::Phi, _) => this.blend(this.func.block_of(inst), this.func.incoming(inst).collect()),
                _ => this.copy(inst, None),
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
        let (op, operands) = Op::lanewise(self.func, inst).expect("the loop's shape was checked");
        let mut inputs = Inputs::new();
        for (index, &operand) in operands.iter().enumerate() {
            let stays_scalar = match op.opcode() {
                Opcode::Gep => !self.shape.varies(operand),
                Opcode::Select => index == 0 && !self.shape.varies(operand),
                _ => op.is_immediate(index),
            };
            inputs.push(match lane.or(stays_scalar.then_some(0)) {
                Some(lane) => self.lane(operand, lane)?,
                None => self.wide(operand)?,
            });
        }
        let op = if self.carried.partial.contains(&inst) { op.without(Flags::POISON) } else { op };
        let (lanes, place) = (if lane.is_some() { 1 } else { self.lanes }, self.place(self.func.block_of(inst)));
        let node = self.graph.add(op, self.func.ty(inst), lanes, &inputs, place);
        self.graph[node].location = self.func.notes(inst).location;
        Ok(node)
    }

    fn open_phi(&mut self, phi: Inst, lane: Option<u32>) -> NodeId {
        let lanes = if lane.is_some() { 1 } else { self.lanes };
        let node = self.graph.phi(self.func.ty(phi), lanes, Place::Body(self.func.block_of(phi)));
        self.open_phis.push((phi, node, lane));
        node
    }

    /// The value that each lane brings into a block along its edge, as selects.
    pub fn blend(&mut self, block: Block, mut edges: SmallVec<[(Value, Block); 4]>) -> Built {
        let (last, _) = edges.pop().expect("a block of a loop has a predecessor");
        let mut blended = self.wide(last)?;
        for (value, from) in edges.into_iter().filter(|&(value, _)| value != last) {
            let chosen = self.wide(value)?;
            blended = match self.edge_mask(from, block)? {
                Some(mask) => self.graph.select(mask, [chosen, blended], self.place(block)),
                None => chosen,
            };
        }
        Ok(blended)
    }

    /// The lanes that run a block; `None` if all do.
    pub fn mask(&mut self, block: Block) -> Result<Option<NodeId>, Reason> {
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
        let (reached, place) = (self.mask(from)?, self.place(from));
        let Some(taken) = self.edge_condition(from, to)? else { return Ok(reached) };
        // A select, since the condition may be poison in lanes that do not reach it.
        let none = self.wide(Value::FALSE)?;
        Ok(Some(reached.map_or(taken, |reached| self.graph.select(reached, [taken, none], place))))
    }

    /// The lanes that would take an edge. The vector loop stops before any lane leaves, so exits are not tested.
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
                let (inputs, equal) = ([tested, self.wide(case)?], Op::Apply(Head::compare(Predicate::Eq, TypeId::I1)));
                let hit = self.graph.add(equal, TypeId::I1, self.lanes, &inputs, place);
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
    fn at_iteration(&mut self, start: Expr, step: Expr, iteration: NodeId, place: Place) -> Built {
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

    fn induction(&mut self, Recurrence { start, step, .. }: Recurrence, ty: TypeId) -> Built {
        let leap = self.evolution.mul_int(step, self.lanes.into());
        let scalars =
            [self.at_iteration(start, step, self.begun, Place::Setup)?, self.invariant(step)?, self.invariant(leap)?];
        let [start, step, leap] = scalars.map(|scalar| self.graph.splat(scalar, self.lanes, Place::Setup));
        let end = self.place(self.shape.latch);
        let graph = &mut self.graph;
        let numbers = graph.add_like(step, Op::LaneNumbers, &[], Place::Setup);
        let offsets = graph.binary(Opcode::Mul, numbers, step, Place::Setup);
        let first = graph.advance(start, offsets, Place::Setup);
        let phi = graph.phi(ty, self.lanes, Place::Body(self.shape.header));
        let next = graph.advance(phi, leap, end);
        graph.add_incoming(phi, first, Place::Setup);
        graph.add_incoming(phi, next, end);
        Ok(phi)
    }

    fn start(&self, phi: Inst) -> NodeId {
        self.starts.iter().find(|(other, _)| *other == phi).expect("a header phi").1
    }

    /// A header phi that is no induction.
    fn carry(&mut self, phi: Inst, role: Role) -> Built {
        let ([_, next], ty) = (self.shape.entry_and_next(self.func, phi), self.func.ty(phi));
        let first = match role {
            Role::Reduction(combiner) => combiner.identity(ty),
            Role::Flag(raised) => self.func.as_int(raised).map(|raised| !raised.unsigned() as u64),
            _ => None,
        };
        let first = match first {
            Some(bits) => self.graph.constant(ty, bits, Place::Setup),
            None => self.start(phi),
        };
        let (first, top) = (self.graph.splat(first, self.lanes, Place::Setup), Place::Body(self.shape.header));
        let node = self.graph.phi(ty, self.lanes, top);
        self.graph.add_incoming(node, first, Place::Setup);
        self.cycles.push((phi, node));
        if !matches!(role, Role::Previous) {
            return Ok(node);
        }
        let next = self.wide(next)?;
        Ok(self.graph.shuffle(&[node, next], self.lanes - 1..2 * self.lanes - 1, top))
    }

    /// A header phi's value in the first iteration that the vector loop leaves undone.
    fn resume(&mut self, phi: Inst, role: Role, done: NodeId) -> Built {
        let ([_, next], ty, place) = (self.shape.entry_and_next(self.func, phi), self.func.ty(phi), Place::Finish);
        match role {
            Role::Induction(Recurrence { start, step, .. }) => self.at_iteration(start, step, done, place),
            Role::Previous => self.last_value(next, done),
            Role::Reduction(combiner) => {
                let (start, shares) = (self.start(phi), self.wide(next)?);
                let total = combiner.reduce(&mut self.graph, shares, place);
                Ok(combiner.identity(ty).map_or(total, |_| combiner.combine(&mut self.graph, total, start, place)))
            }
            Role::Flag(raised) => {
                let (start, set, shares) = (self.start(phi), self.lane(raised, 0)?, self.wide(next)?);
                let inputs = [shares, self.wide(raised)?];
                let graph = &mut self.graph;
                let is_set =
                    graph.add(Op::Apply(Head::compare(Predicate::Eq, ty)), TypeId::I1, self.lanes, &inputs, place);
                // One lane's poison must not outlast a later iteration that sets the flag.
                let is_set = graph.add_like(is_set, Op::Apply(Head::new(Opcode::Freeze, ty)), &[is_set], place);
                let any = Combiner::Binary(Opcode::Or).reduce(graph, is_set, place);
                Ok(graph.select(any, [set, start], place))
            }
        }
    }

    /// A value in the last iteration that the vector loop does.
    fn last_value(&mut self, value: Value, done: NodeId) -> Built {
        if !self.shape.varies(value) {
            return self.lane(value, 0);
        }
        if let Some(Recurrence { start, step, .. }) = self.evolution.affine(self.func, value, self.shape.id) {
            let before = self.evolution.sub(start, step);
            return self.at_iteration(before, step, done, Place::Finish);
        }
        let vector = self.wide(value)?;
        Ok(self.graph.extract(vector, self.lanes - 1, Place::Finish))
    }
}
