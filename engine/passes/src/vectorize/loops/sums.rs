//! Sums that are not kept in a vector of shares: those much wider than their terms, since widening each term would take most of
//! the time, and those of floats that must keep their order.

use irmill_analysis::floats::is_ieee;
use irmill_analysis::solver::value_range;
use irmill_ir::{Func, Inst, Opcode, TypeId, Value};

use super::carried::{Role, arms};
use super::shape::Shape;
use super::widen::{Built, Widener};
use crate::vectorize::combiner::Combiner;
use crate::vectorize::cost::{self, Cost};
use crate::vectorize::graph::{NodeId, Op, Place};
use crate::vectorize::target::lane_bits;

/// What could have been done while a sum of floats waits for the one before, and for a choice between two sums as well.
pub const SUM_WAIT: Cost = 14;
pub const CONDITIONAL_SUM_WAIT: Cost = 24;

/// The role of a sum of floats with one term at most in each iteration, if more than that addition holds the loop up.
pub fn ordered_role(func: &Func, shape: &Shape, chain: &[Value]) -> Option<Role> {
    let only_chooses = |&inst: &Inst| {
        matches!(func.op(inst), Opcode::Phi | Opcode::Select)
            && arms(func, chain, inst).is_some_and(|mut arms| arms.all(|arm| chain.contains(&arm)))
    };
    let mut steps = chain[1..].iter().filter_map(|value| value.as_inst()).filter(|inst| !only_chooses(inst));
    let add = steps.next().filter(|_| steps.next().is_none() && !shape.is_nest)?;
    let adds_term = match (func.op(add), func.operands(add)) {
        (Opcode::FAdd, [left, right]) => chain.contains(left) != chain.contains(right),
        (Opcode::FSub, [_, term]) => !chain.contains(term),
        _ => false,
    };
    let is_conditional = chain.len() > 2;
    let is_costly =
        || shape.insts.iter().map(|&inst| cost::of_inst(func, inst)).sum::<Cost>() > SUM_WAIT + SUM_WAIT / 4;
    // A lane without a term adds a negative zero, which changes nothing unless it flushes a denormal.
    (adds_term && if is_conditional { is_ieee(func) } else { is_costly() })
        .then_some(Role::OrderedSum { is_conditional })
}

/// The role of a sum that gains one narrow term at most in each iteration. `chain` starts with its phi.
pub fn narrow_role(func: &Func, shape: &Shape, chain: &[Value]) -> Option<Role> {
    let steps = chain[1..].iter().filter_map(|value| value.as_inst());
    let mut steps = steps.filter(|&inst| !matches!(func.op(inst), Opcode::Phi | Opcode::Select));
    let (phi, add) = (chain[0], steps.next().filter(|_| steps.next().is_none())?);
    let term = term_of(func, phi, add)?;
    let mut loaded = shape
        .insts
        .iter()
        .filter(|&&inst| func.op(inst) == Opcode::Load && shape.varies(inst.into()))
        .map(|&load| lane_bits(func.ty(load)));
    let fits = |value, bits, signed| {
        value_range(func, value).is_some_and(|range| !range.is_empty() && range.fits(bits, signed))
    };
    let (width, widest) = (lane_bits(func.ty(phi)), loaded.clone().max()?);
    if counted_condition(func, phi, add).is_some() {
        return loaded.any(|bits| bits < width).then_some(Role::Count);
    }
    if widest == 8 && width >= 32 && fits(term, 8, false) {
        return Some(Role::ByteSum);
    }
    let product = func.def(term, Opcode::Mul).filter(|_| widest <= 16 && width == 32 && chain.len() == 2)?;
    func.operands(product).iter().all(|&factor| fits(factor, 16, true)).then_some(Role::Products)
}

fn term_of(func: &Func, phi: Value, add: Inst) -> Option<Value> {
    match (func.op(add), func.operands(add)) {
        (Opcode::Add, &[left, right]) if left == phi => Some(right),
        (Opcode::Add, &[left, right]) if right == phi => Some(left),
        _ => None,
    }
}

/// The condition on which an instruction adds one to a phi, if that is all that it can do.
pub fn counted_condition(func: &Func, phi: Value, add: Inst) -> Option<Value> {
    let term = term_of(func, phi, add)?;
    if func.as_int(term).is_some_and(|int| int.is_one()) {
        return Some(Value::TRUE);
    }
    Some(func.operand(func.def(term, Opcode::ZExt)?, 0)).filter(|&condition| func.ty(condition) == TypeId::I1)
}

impl Widener<'_, '_> {
    /// The next value of an integer sum, if it takes several steps or runs backwards. What an iteration adds is worked out
    /// first, which keeps the sum's own chain short and lets the terms be narrow. Any lane may take any term.
    pub fn add_terms(&mut self, next: Value) -> Option<Built> {
        let is_sum = |&&(phi, role): &&(Inst, Role)| {
            matches!(role, Role::Reduction(Combiner::Binary(Opcode::Add))) && self.next_of(phi) == next
        };
        let &(phi, _) = self.carried.phis.iter().find(is_sum).filter(|_| !self.shape.is_nest)?;
        let is_one_step = next
            .as_inst()
            .is_some_and(|add| self.func.op(add).is_binary() && self.func.operands(add).contains(&phi.value()));
        if is_one_step && self.accesses.all.iter().all(|access| access.stride.is_none_or(|stride| stride >= 0)) {
            return None;
        }
        Some(self.wide(phi.into()).and_then(|shares| {
            let (terms, end) = (self.without_phi(phi, next)?, self.end());
            let terms = self.graph.unreversed(terms).unwrap_or(terms);
            let terms = self.graph.add_like(terms, Op::Same, &[terms], end);
            Ok(self.graph.binary(Opcode::Add, shares, terms, end))
        }))
    }

    /// A scalar total of a `Count` or a `ByteSum`, when the vector loop ends.
    pub fn total_of_lanes(&mut self, phi: Inst, start: NodeId) -> Built {
        let (ty, mut terms, end) = (self.func.ty(phi), self.without_phi(phi, self.next_of(phi))?, self.end());
        if self.graph[terms].lane != TypeId::I1 {
            terms = self.graph.cast(Opcode::Trunc, terms, TypeId::I8, end);
        }
        let total = self.graph.phi(ty, 1, Place::Body(self.shape.header));
        self.graph.add_incoming(total, start, Place::Setup);
        let count = self.graph.add(Op::Count, ty, 1, &[terms], end);
        let next = self.graph.binary(Opcode::Add, total, count, end);
        Ok(self.close_cycle(total, next))
    }

    /// Likewise for an `OrderedSum`.
    pub fn total_in_order(&mut self, phi: Inst, start: NodeId) -> Built {
        let (terms, end) = (self.without_phi(phi, self.next_of(phi))?, self.end());
        let total = self.graph.phi(self.func.ty(phi), 1, Place::Body(self.shape.header));
        self.graph.add_incoming(total, start, Place::Setup);
        let next = (0..self.lanes).fold(total, |sum, lane| {
            let term = self.graph.extract(terms, lane, end);
            self.graph.binary(Opcode::FAdd, sum, term, end)
        });
        Ok(self.close_cycle(total, next))
    }

    /// Likewise for `Products`. Each lane of the sum stands for two iterations.
    pub fn total_of_products(&mut self, phi: Inst, start: NodeId) -> Built {
        let (products, half, end) = (self.without_phi(phi, self.next_of(phi))?, self.lanes / 2, self.end());
        let add = Combiner::Binary(Opcode::Add);
        if half == 1 {
            return Err(crate::vectorize::NO_GAIN);
        }
        let [even, odd] =
            [0, 1].map(|first| self.graph.shuffle(&[products], (0..half).map(|lane| 2 * lane + first), end));
        let zero = self.graph.constant(TypeId::I32, 0, Place::Setup);
        let (zeros, sums) = (
            self.graph.splat(zero, half, Place::Setup),
            self.graph.phi(TypeId::I32, half, Place::Body(self.shape.header)),
        );
        self.graph.add_incoming(sums, zeros, Place::Setup);
        let pairs = add.combine(&mut self.graph, even, odd, end);
        let next = add.combine(&mut self.graph, sums, pairs, end);
        let shares = self.close_cycle(sums, next);
        let total = add.reduce(&mut self.graph, shares, Place::Finish);
        Ok(add.combine(&mut self.graph, total, start, Place::Finish))
    }
}
