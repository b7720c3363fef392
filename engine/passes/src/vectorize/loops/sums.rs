//! Sums that are not kept in a vector of shares: those much wider than their terms, since widening each term would take
//! most of the time, and those of floats that must keep their order.

use irmill_analysis::floats::is_ieee;
use irmill_analysis::solver::value_range;
use irmill_ir::{Func, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::carried::{Role, arms};
use super::shape::Shape;
use super::widen::{Built, Widener};
use crate::vectorize::combiner::Combiner;
use crate::vectorize::cost::{self, Cost};
use crate::vectorize::graph::{NodeId, Op, Place};
use crate::vectorize::target::lane_bits;

/// What could have been done while a sum of floats waits for the one before, and for a choice between two sums as well.
const SUM_WAIT: Cost = 14;
const CONDITIONAL_SUM_WAIT: Cost = 24;
/// Likewise while the divider is busy with one scalar.
const DIVISION_WAIT: Cost = 20;

/// The role of a sum of floats that takes one term under a condition or several in a row, if more than its additions
/// hold the loop up.
pub fn ordered_role(func: &Func, shape: &Shape, chain: &[Value]) -> Option<Role> {
    let only_chooses = |&inst: &Inst| {
        matches!(func.op(inst), Opcode::Phi | Opcode::Select)
            && arms(func, chain, inst).is_some_and(|mut arms| arms.all(|arm| chain.contains(&arm)))
    };
    let steps: SmallVec<[Inst; 4]> =
        chain[1..].iter().filter_map(|value| value.as_inst()).filter(|inst| !only_chooses(inst)).collect();
    let adds_term = |&add: &Inst| match (func.op(add), func.operands(add)) {
        (Opcode::FAdd, [left, right]) => chain.contains(left) != chain.contains(right),
        (Opcode::FSub, [_, term]) => !chain.contains(term),
        _ => false,
    };
    if shape.is_nest || steps.is_empty() || !steps.iter().all(adds_term) {
        return None;
    }
    let (is_conditional, wait) = (chain.len() > steps.len() + 1, SUM_WAIT * steps.len() as Cost);
    let divisions = shape.insts.iter().filter(|&&inst| func.op(inst) == Opcode::FDiv).count() as Cost;
    // Behind a branch that is well predicted, the sum waits only for the terms that it takes.
    let branches = |&link: &Value| {
        func.op_of(link) == Opcode::Phi || link.as_inst().is_some_and(|link| cost::becomes_branch(func, link))
    };
    let scalar_wait = (DIVISION_WAIT * divisions).max(match chain[1..].iter().any(branches) {
        true => wait / 2,
        false if is_conditional => CONDITIONAL_SUM_WAIT,
        false => wait,
    });
    let suits = match is_conditional {
        // A lane without a term adds a negative zero, which changes nothing unless it flushes a denormal.
        true => steps.len() == 1 && is_ieee(func),
        false => scalar_wait.max(shape.insts.iter().map(|&inst| cost::of_inst(func, inst)).sum()) > wait + wait / 4,
    };
    suits.then_some(Role::OrderedSum { is_conditional, wait, scalar_wait })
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
    /// The next value of an integer sum, if it takes several steps or a choice, or runs backwards. What an iteration
    /// adds is worked out first, which keeps the sum's own chain short and lets the terms be narrow. Any lane may
    /// take any term.
    pub fn add_terms(&mut self, next: Value) -> Option<Built> {
        let is_sum = |&&(phi, role): &&(Inst, Role)| {
            matches!(role, Role::Reduction(Combiner::Binary(Opcode::Add))) && self.next_of(phi) == next
        };
        let &(phi, _) = self.carried.phis.iter().find(is_sum).filter(|_| !self.shape.is_nest)?;
        let is_plain = next.as_inst().is_some_and(|add| {
            let terms = self.func.operands(add);
            self.func.op(add).is_binary()
                && terms.contains(&phi.value())
                && terms.iter().all(|&term| self.func.op_of(term) != Opcode::Select)
        });
        if is_plain && self.accesses.all.iter().all(|access| access.stride.is_none_or(|stride| stride >= 0)) {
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
    pub fn total_in_order(&mut self, phi: Inst, start: NodeId, is_conditional: bool) -> Built {
        let (func, end, mut sum) = (self.func, self.end(), self.next_of(phi));
        // From the last step back to the first.
        let mut steps = SmallVec::<[(Opcode, NodeId); 4]>::new();
        if is_conditional {
            steps.push((Opcode::FAdd, self.without_phi(phi, sum)?));
        }
        while let Some(step) = sum.as_inst().filter(|&step| step != phi && !is_conditional) {
            let [left, right] = func.leading(step);
            let [before, term] = if self.carried.is_computed_from(phi, left) { [left, right] } else { [right, left] };
            steps.push((func.op(step), self.wide(term)?));
            sum = before;
        }
        let total = self.graph.phi(func.ty(phi), 1, Place::Body(self.shape.header));
        self.graph.add_incoming(total, start, Place::Setup);
        let in_order = (0..self.lanes).flat_map(|lane| steps.iter().rev().map(move |&step| (lane, step)));
        let next = in_order.fold(total, |sum, (lane, (op, terms))| {
            let term = self.graph.extract(terms, lane, end);
            self.graph.binary(op, sum, term, end)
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
