//! The nodes for a vector loop's header phis, and for what they hand to the scalar loop.

use irmill_analysis::evolution::{Expr, Recurrence};
use irmill_ir::{Inst, Int, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::best::Best;
use super::carried::{NO_PATTERN, Role};
use super::packing::PACKED_LANES;
use super::sums::counted_condition;
use super::widen::{Built, Key, Widener};
use crate::vectorize::combiner::Combiner;
use crate::vectorize::graph::{Inputs, NodeId, Op, Place};
use crate::vectorize::target::{is_float, lane_bits};
use crate::vectorize::{NO_GAIN, Reason, require};

/// How many levels of operations are done again after the loop, to spare it a vector.
const MAX_RECOMPUTED: u32 = 2;

impl Widener<'_, '_> {
    pub fn induction(&mut self, Recurrence { start, step, .. }: Recurrence, ty: TypeId) -> Built {
        if self.overlaps {
            let (first, step) = (self.progress(start, step)?, self.invariant(step)?);
            let (top, lanes) = (Place::Body(self.shape.header), self.lanes);
            let (first, step) = (self.graph.splat(first, lanes, top), self.graph.splat(step, lanes, Place::Setup));
            let numbers = self.constants(self.graph[step].lane, 0..lanes.into());
            let offsets = self.graph.binary(Opcode::Mul, numbers, step, Place::Setup);
            return Ok(self.graph.advance(first, offsets, top));
        }
        let (first, leap) = (self.first_lanes(start, step)?, self.evolution.mul_int(step, self.lanes.into()));
        let leap = self.invariant(leap)?;
        let leap = self.graph.splat(leap, self.lanes, Place::Setup);
        let phi = self.open_cycle(first, ty);
        let next = self.graph.advance(phi, leap, self.end());
        self.close_cycle(phi, next);
        Ok(phi)
    }

    /// An induction's lanes as the vector loop begins.
    pub fn first_lanes(&mut self, start: Expr, step: Expr) -> Built {
        let scalars = [self.at_iteration(start, step, self.begun, Place::Setup)?, self.invariant(step)?];
        let [start, step] = scalars.map(|scalar| self.graph.splat(scalar, self.lanes, Place::Setup));
        let numbers = self.constants(self.graph[step].lane, 0..self.lanes.into());
        let offsets = self.graph.binary(Opcode::Mul, numbers, step, Place::Setup);
        Ok(self.graph.advance(start, offsets, Place::Setup))
    }

    pub fn constants(&mut self, ty: TypeId, values: impl Iterator<Item = u64>) -> NodeId {
        let scalars: Inputs = values.map(|bits| self.graph.constant(ty, bits, Place::Setup)).collect();
        self.graph.build(&scalars, Place::Setup)
    }

    pub fn all_lanes(&mut self, ty: TypeId, bits: u64) -> NodeId {
        let scalar = self.graph.constant(ty, bits, Place::Setup);
        self.graph.splat(scalar, self.lanes, Place::Setup)
    }

    pub fn start(&self, phi: Inst) -> NodeId {
        self.starts.iter().find(|(other, _)| *other == phi).expect("a header phi").1
    }

    pub fn next_of(&self, phi: Inst) -> Value {
        self.shape.entry_and_next(self.func, phi)[1]
    }

    pub fn open_cycle(&mut self, first: NodeId, ty: TypeId) -> NodeId {
        let phi = self.graph.phi(ty, self.lanes, Place::Body(self.shape.header));
        self.graph.add_incoming(phi, first, Place::Setup);
        phi
    }

    /// Returns what the cycle holds when the vector loop ends. A loop with a test ends at its top.
    pub fn close_cycle(&mut self, phi: NodeId, next: NodeId) -> NodeId {
        let (latch, last) = if self.shape.has_test() { (Place::Passed, phi) } else { (self.end(), next) };
        self.graph.add_incoming(phi, next, latch);
        last
    }

    /// A header phi that is no induction.
    pub fn carry(&mut self, phi: Inst, role: Role) -> Built {
        let (ty, lanes) = (self.func.ty(phi), self.lanes);
        let first = match role {
            Role::Reduction(combiner) => combiner.identity(ty),
            Role::Flag(raised) => self.func.as_int(raised).map(|raised| !raised.unsigned() as u64),
            _ => None,
        };
        let first = match first {
            Some(bits) => self.all_lanes(ty, bits),
            None => self.graph.splat(self.start(phi), lanes, Place::Setup),
        };
        match role {
            Role::Toggle(bits) => {
                let flips = self.constants(ty, (0..lanes).map(|lane| bits * u64::from(lane % 2)));
                return Ok(self.arithmetic(Opcode::Xor, first, flips));
            }
            Role::RunningSum => return self.running_sum(phi, first),
            Role::RunningExtreme((combiner, term)) => return self.running_extreme(phi, first, combiner, term),
            Role::RunningLatest(new) => return self.running_latest(phi, first, new),
            Role::FloatCounter(counter) => return self.count_in_floats(phi, counter),
            Role::Geometric(factor) => return self.geometric(phi, first, factor),
            Role::Previous
                if let Some(nearer) = self.next_of(phi).as_inst()
                    && matches!(self.carried.role(nearer), Some(Role::Previous))
                    && !self.shape.has_test() =>
            {
                return self.two_behind(phi, nearer);
            }
            _ => {}
        }
        let node = self.open_cycle(first, ty);
        self.cycles.push((phi, node));
        if !matches!(role, Role::Previous) {
            return Ok(node);
        }
        let next = self.wide(self.next_of(phi))?;
        Ok(self.graph.shuffle(&[node, next], lanes - 1..2 * lanes - 1, self.place(self.shape.header)))
    }

    /// A phi that trails another, which trails a value, in one shuffle.
    fn two_behind(&mut self, phi: Inst, nearer: Inst) -> Built {
        let (lanes, next) = (self.lanes, self.wide(self.next_of(nearer))?);
        let mut starts = Inputs::from_elem(self.start(phi), lanes as usize - 1);
        starts.push(self.start(nearer));
        let first = self.graph.build(&starts, Place::Setup);
        let node = self.open_cycle(first, self.func.ty(phi));
        self.close_cycle(node, next);
        Ok(self.graph.shuffle(&[node, next], lanes - 2..2 * lanes - 2, self.end()))
    }

    /// What the vector phi that [`carry`](Self::carry) made holds when the vector loop ends.
    fn last_lanes(&mut self, phi: Inst) -> Built {
        if !self.shape.has_test() {
            return self.wide(self.next_of(phi));
        }
        self.wide(phi.into())?;
        Ok(self.cycles.iter().find(|(other, _)| *other == phi).expect("the cycle was opened").1)
    }

    /// A value of a phi's cycle with the phi taken out. For a `Latest` or `Count` that is whether it has changed, and
    /// otherwise what it would be if the phi were zero.
    pub fn without_phi(&mut self, phi: Inst, value: Value) -> Built {
        let is_latest = matches!(self.carried.role(phi), Some(Role::Latest(_) | Role::RunningLatest(_) | Role::Count));
        let Some(inst) = value.as_inst().filter(|_| self.carried.is_computed_from(phi, value)) else {
            return self.wide(if is_latest { Value::TRUE } else { value });
        };
        self.once(Key::Without(phi, inst), |this| {
            let (func, op) = (this.func, this.func.op(inst));
            if inst == phi {
                let ty = if is_latest { TypeId::I1 } else { func.ty(phi) };
                let zero = Combiner::Binary(if is_float(ty) { Opcode::FAdd } else { Opcode::Add }).identity(ty);
                return Ok(this.all_lanes(ty, zero.unwrap_or(0)));
            } else if op == Opcode::Phi {
                return this
                    .blend(func.block_of(inst), func.incoming(inst).collect(), |this, arm| this.without_phi(phi, arm));
            }
            if is_latest && let Some(condition) = counted_condition(func, phi.into(), inst) {
                return this.wide(condition);
            }
            let mut operand = |index| this.without_phi(phi, func.operand(inst, index));
            if op == Opcode::Select {
                let (arms, condition) = ([operand(1)?, operand(2)?], this.wide(func.operand(inst, 0))?);
                return Ok(this.graph.select(condition, arms, this.end()));
            }
            let (left, right) = (operand(0)?, operand(1)?);
            Ok(match (op, this.graph.as_constant(left), this.graph.as_constant(right)) {
                (Opcode::Mul | Opcode::Shl, Some(0), _) | (Opcode::Add | Opcode::Or | Opcode::Sub, _, Some(0)) => left,
                (Opcode::Add | Opcode::Or, Some(0), _) => right,
                _ => this.arithmetic(if op == Opcode::Or { Opcode::Add } else { op }, left, right),
            })
        })
    }

    /// An operation that is done ahead of the loop if its inputs are.
    fn arithmetic(&mut self, op: Opcode, left: NodeId, right: NodeId) -> NodeId {
        self.graph.binary(op, left, right, self.earliest(&[left, right], self.end()))
    }

    fn running_sum(&mut self, phi: Inst, first: NodeId) -> Built {
        let (terms, place) = (self.without_phi(phi, self.next_of(phi))?, self.end());
        let terms = self.graph.freeze(terms, place);
        let sums = self.scan(terms, Combiner::Binary(Opcode::Add));
        let total = self.carry_last_lane(phi, first, sums, Combiner::Binary(Opcode::Add));
        let after = self.graph.binary(Opcode::Add, total, sums, place);
        Ok(self.graph.binary(Opcode::Sub, after, terms, place))
    }

    fn running_extreme(&mut self, phi: Inst, first: NodeId, combiner: Combiner, term: Value) -> Built {
        let (terms, lanes, place) = (self.wide(term)?, self.lanes, self.end());
        let terms = self.graph.freeze(terms, place);
        let so_far = self.scan(terms, combiner);
        let total = self.carry_last_lane(phi, first, so_far, combiner);
        let earlier =
            self.graph.shuffle(&[so_far, total], (0..lanes).map(|lane| lane.checked_sub(1).unwrap_or(lanes)), place);
        Ok(combiner.combine(&mut self.graph, total, earlier, place))
    }

    /// Each lane looks up the last one before it that was chosen.
    fn running_latest(&mut self, phi: Inst, first: NodeId, new: Value) -> Built {
        require(self.lanes == PACKED_LANES, NO_GAIN)?;
        let (is_chosen, values) = (self.without_phi(phi, self.next_of(phi))?, self.wide(new)?);
        let (lanes, place) = (self.lanes, self.end());
        // One lane's poison must not outlast a later lane that is chosen.
        let is_chosen = self.graph.freeze(is_chosen, place);
        let (numbers, none) = (self.constants(TypeId::I32, 0..lanes.into()), self.all_lanes(TypeId::I32, u64::MAX));
        let own = self.graph.select(is_chosen, [numbers, none], place);
        let latest = self.scan(own, Combiner::Extreme(Intrinsic::SMax));
        let (earlier, graph) = (self.open_cycle(first, self.func.ty(phi)), &mut self.graph);
        let (found, is_found) = (
            graph.add_like(values, Op::Lookup, &[values, latest], place),
            graph.compare(Predicate::Sgt, latest, none, place),
        );
        let after = graph.select(is_found, [found, earlier], place);
        let next = graph.shuffle(&[after], (0..lanes).map(|_| lanes - 1), place);
        let last = self.close_cycle(earlier, next);
        self.made.insert(Key::Last(phi), Some(last));
        Ok(self.graph.shuffle(&[earlier, after], lanes - 1..2 * lanes - 1, place))
    }

    /// Each lane combined with all before it, in as many steps as it takes to double up to all lanes. Shifts stay
    /// within 128 bits.
    pub fn scan(&mut self, mut vector: NodeId, combiner: Combiner) -> NodeId {
        let (ty, lanes, place) = (self.graph[vector].lane, self.lanes, self.end());
        let (identity, within) = (combiner.identity(ty).map(|bits| self.all_lanes(ty, bits)), 128 / lane_bits(ty));
        for reach in (0..lanes.ilog2()).map(|log| 1 << log) {
            let source = |lane: u32| match reach < within {
                true => (lane % within >= reach).then(|| lane - reach),
                false => (lane & reach != 0).then(|| lane / reach * reach - 1),
            };
            // Without an identity, a lane can be combined with itself.
            let (inputs, idle): (Inputs, _) =
                ([vector].into_iter().chain(identity).collect(), identity.map_or(0, |_| lanes));
            let earlier =
                self.graph.shuffle(&inputs, (0..lanes).map(|lane| source(lane).unwrap_or(idle + lane)), place);
            vector = combiner.combine(&mut self.graph, vector, earlier, place);
        }
        vector
    }

    /// A phi that has in all lanes what earlier vector iterations have scanned.
    fn carry_last_lane(&mut self, phi: Inst, first: NodeId, scanned: NodeId, combiner: Combiner) -> NodeId {
        let (lanes, place) = (self.lanes, self.end());
        let (total, all) = (
            self.open_cycle(first, self.func.ty(phi)),
            self.graph.shuffle(&[scanned], (0..lanes).map(|_| lanes - 1), place),
        );
        let next = combiner.combine(&mut self.graph, total, all, place);
        let last = self.close_cycle(total, next);
        self.made.insert(Key::Last(phi), Some(last));
        total
    }

    fn geometric(&mut self, phi: Inst, start: NodeId, factor: u64) -> Built {
        let (ty, term) = (self.func.ty(phi), self.without_phi(phi, self.next_of(phi))?);
        // A term that is loaded in the loop is not at hand for the first lanes.
        require(self.graph[term].place == Place::Setup, NO_PATTERN)?;
        let term = self.graph.freeze(term, Place::Setup);
        // After some steps, the phi is one multiple of its start plus another of the term.
        let multiples = |steps: u32| {
            [factor.wrapping_pow(steps), (0..steps).fold(0u64, |sum, step| sum.wrapping_add(factor.wrapping_pow(step)))]
        };
        let stepped = |this: &mut Self, from, steps: &dyn Fn(u32) -> u32| {
            let [scaled, added] = [(0, from), (1, term)].map(|(index, vector)| {
                let by = this.constants(ty, (0..this.lanes).map(|lane| multiples(steps(lane))[index]));
                this.arithmetic(Opcode::Mul, vector, by)
            });
            this.arithmetic(Opcode::Add, scaled, added)
        };
        let (first, lanes) = (stepped(self, start, &|lane| lane), self.lanes);
        let node = self.open_cycle(first, ty);
        let next = stepped(self, node, &|_| lanes);
        let last = self.close_cycle(node, next);
        self.made.insert(Key::Last(phi), Some(last));
        Ok(node)
    }

    /// Each lane applies Horner's rule to its share of the terms.
    fn polynomial(&mut self, phi: Inst, factor: u64) -> Built {
        let (ty, lanes, terms) = (self.func.ty(phi), self.lanes, self.without_phi(phi, self.next_of(phi))?);
        let mut first = Inputs::from_elem(self.graph.constant(ty, 0, Place::Setup), lanes as usize - 1);
        first.push(self.start(phi));
        let first = self.graph.build(&first, Place::Setup);
        let (node, leap) = (self.open_cycle(first, ty), self.all_lanes(ty, factor.wrapping_pow(lanes)));
        let scaled = self.arithmetic(Opcode::Mul, node, leap);
        let next = self.arithmetic(Opcode::Add, scaled, terms);
        let powers = self.constants(ty, (0..lanes).rev().map(|power| factor.wrapping_pow(power)));
        let shares = self.close_cycle(node, next);
        let shares = self.graph.binary(Opcode::Mul, shares, powers, Place::Finish);
        Ok(Combiner::Binary(Opcode::Add).reduce(&mut self.graph, shares, Place::Finish))
    }

    /// For each lane, the latest iteration in which a condition had an outcome, or else zero. The number of lanes is
    /// added to an iteration's number, so the lowest bits still tell the lane.
    fn stamps(&mut self, phi: Inst, condition: NodeId, outcome: bool) -> Built {
        let ty = if lane_bits(self.func.ty(phi)) == 64 { TypeId::I64 } else { TypeId::I32 };
        let [start, step] = [self.lanes, 1].map(|value| self.evolution.constant(Int::new(lane_bits(ty), value.into())));
        let now =
            self.once(Key::Stamp(ty), |this| this.induction(Recurrence { of: this.shape.id, start, step }, ty))?;
        let never = self.all_lanes(ty, 0);
        let node = self.open_cycle(never, ty);
        let next = self.graph.select(condition, if outcome { [now, node] } else { [node, now] }, self.end());
        Ok(self.close_cycle(node, next))
    }

    /// The best of all lanes, in every lane.
    fn best_lanes(&mut self, phi: Inst, best: Best) -> Built {
        let (mut kept, lanes, place) = (self.last_lanes(phi)?, self.lanes, Place::Finish);
        for reach in (0..lanes.ilog2()).rev().map(|log| 1 << log) {
            let other = self.graph.shuffle(&[kept], (0..lanes).map(|lane| lane ^ reach), place);
            let wins = self.graph.compare(best.beats, other, kept, place);
            kept = self.graph.select(wins, [other, kept], place);
        }
        Ok(kept)
    }

    /// The stamp of the iteration that set a `Latest` or `Best` for good.
    fn winner(&mut self, phi: Inst) -> Built {
        self.once(Key::Last(phi), |this| {
            let Some(Role::Best(best)) = this.carried.role(phi) else {
                // One lane's poison must not outlast a later iteration that sets the phi.
                let is_set = this.without_phi(phi, this.next_of(phi))?;
                let is_set = this.graph.freeze(is_set, this.end());
                let stamps = this.stamps(phi, is_set, true)?;
                return Ok(Combiner::LATEST.reduce(&mut this.graph, stamps, Place::Finish));
            };
            let (condition, own, overall) =
                (this.wide(best.test.0)?, this.last_lanes(phi)?, this.best_lanes(phi, best)?);
            let stamps = match this.mask(best.block)? {
                Some(mask) => {
                    let unset = this.wide(if best.test.1 { Value::FALSE } else { Value::TRUE })?;
                    let condition = this.graph.select(mask, [condition, unset], this.end());
                    this.stamps(phi, condition, best.test.1)?
                }
                None => this.stamps(phi, condition, best.test.1)?,
            };
            let (combiner, loser) =
                if best.takes_ties { (Combiner::LATEST, 0) } else { (Combiner::EARLIEST, u64::MAX) };
            let loser = this.all_lanes(this.graph[stamps].lane, loser);
            let loses = this.graph.compare(best.beats, overall, own, Place::Finish);
            let stamps = this.graph.select(loses, [loser, stamps], Place::Finish);
            Ok(combiner.reduce(&mut this.graph, stamps, Place::Finish))
        })
    }

    /// What a phi was given in the iteration that `leader` was last set in. If that is `value`, it may have a closed
    /// form.
    fn value_of_winner(&mut self, phi: Inst, leader: Inst, value: Option<Value>) -> Built {
        let (stamp, place) = (self.winner(leader)?, Place::Finish);
        let [zero, lanes, low_bits] =
            [0, self.lanes, self.lanes - 1].map(|bits| self.graph.constant(self.graph[stamp].lane, bits.into(), place));
        let Some(Recurrence { start, step, .. }) =
            value.and_then(|value| self.evolution.affine(self.func, value, self.shape.id))
        else {
            let (lane, vector) = (self.graph.binary(Opcode::And, stamp, low_bits, place), self.last_lanes(phi)?);
            return Ok(self.graph.extract_at(vector, lane, place));
        };
        let iteration = self.graph.binary(Opcode::Sub, stamp, lanes, place);
        let iteration = self.graph.cast(Opcode::ZExt, iteration, TypeId::I64, place);
        let (set, is_unset) =
            (self.at_iteration(start, step, iteration, place)?, self.graph.compare(Predicate::Eq, stamp, zero, place));
        Ok(self.graph.select(is_unset, [self.start(phi), set], place))
    }

    /// A header phi's value in the first iteration that the vector loop leaves undone.
    pub fn resume(&mut self, phi: Inst, role: Role, done: NodeId) -> Built {
        let (ty, start, place) = (self.func.ty(phi), self.start(phi), Place::Finish);
        match role {
            Role::Induction(Recurrence { start, step, .. }) => self.at_iteration(start, step, done, place),
            Role::Previous
                if self.shape.has_test()
                    && let Some(fixed) = self.loaded_in_setup(self.next_of(phi))? =>
            {
                let is_untouched = self.graph.compare(Predicate::Eq, done, self.begun, place);
                Ok(self.graph.select(is_untouched, [start, fixed], place))
            }
            Role::Previous if !self.shape.has_test() => self.last_value(self.next_of(phi), done),
            Role::Previous => match self.recomputed(self.next_of(phi), done, MAX_RECOMPUTED)? {
                Some(last) => {
                    let is_untouched = self.graph.compare(Predicate::Eq, done, self.begun, place);
                    Ok(self.graph.select(is_untouched, [start, last], place))
                }
                None => self.last_lanes(phi).map(|vector| self.graph.extract(vector, self.lanes - 1, place)),
            },
            Role::Reduction(combiner) => {
                let shares = self.last_lanes(phi)?;
                let total = combiner.reduce(&mut self.graph, shares, place);
                Ok(combiner.identity(ty).map_or(total, |_| combiner.combine(&mut self.graph, total, start, place)))
            }
            Role::Count | Role::ByteSum => self.total_of_lanes(phi, start),
            Role::OrderedSum { is_conditional, .. } => self.total_in_order(phi, start, is_conditional),
            Role::Toggle(_) => Ok(start),
            Role::Products => self.total_of_products(phi, start),
            Role::Cursor(_) => Ok(self.made[&Key::Last(phi)].expect("its access was made")),
            Role::Flag(raised) => {
                let (set, shares, raised) = (self.lane(raised, 0)?, self.last_lanes(phi)?, self.wide(raised)?);
                let is_set = self.graph.compare(Predicate::Eq, shares, raised, place);
                let any = self.graph.any(is_set, place);
                Ok(self.graph.select(any, [set, start], place))
            }
            Role::Latest(only) => self.value_of_winner(phi, phi, only),
            Role::Follower(leader, value) => self.value_of_winner(phi, leader, Some(value)),
            Role::Best(best) if best.is_ordered => self.value_of_winner(phi, phi, None),
            Role::Best(best) => self.best_lanes(phi, best).map(|vector| self.graph.extract(vector, 0, place)),
            Role::Polynomial(factor) => self.polynomial(phi, factor),
            Role::RunningSum
            | Role::RunningExtreme(_)
            | Role::RunningLatest(_)
            | Role::FloatCounter(_)
            | Role::Geometric(_) => {
                self.wide(phi.into())?;
                Ok(self.graph.extract(self.made[&Key::Last(phi)].expect("the cycle was closed"), 0, place))
            }
        }
    }

    /// A value in the last iteration that the vector loop does.
    pub fn last_value(&mut self, value: Value, done: NodeId) -> Built {
        match self.recomputed(value, done, MAX_RECOMPUTED)? {
            Some(scalar) => Ok(scalar),
            None if !self.shape.varies(value) => self.lane(value, 0),
            None => self.wide(value).map(|vector| self.graph.extract(vector, self.lanes - 1, Place::Finish)),
        }
    }

    /// The same with no help from the vector loop, for a few harmless operations on inductions and invariants.
    fn recomputed(&mut self, value: Value, done: NodeId, depth: u32) -> Result<Option<NodeId>, Reason> {
        let Some(inst) = self.inside(value) else { return self.lane(value, 0).map(Some) };
        if let Some(Recurrence { start, step, .. }) = self.evolution.affine(self.func, value, self.shape.id) {
            let before = self.evolution.sub(start, step);
            return self.at_iteration(before, step, done, Place::Finish).map(Some);
        }
        let func = self.func;
        let Some((op, operands)) = Op::lanewise(func, inst).filter(|_| depth > 0 && func.is_speculatable(inst)) else {
            return Ok(None);
        };
        let inputs: Option<Inputs> =
            operands.iter().map(|&operand| self.recomputed(operand, done, depth - 1)).collect::<Result<_, _>>()?;
        Ok(inputs.map(|inputs| self.graph.add(op, func.ty(inst), 1, &inputs, Place::Finish)))
    }
}
