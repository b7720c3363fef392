//! Sums that are much wider than their terms. Widening each term would take most of the time.

use irmill_analysis::solver::value_range;
use irmill_ir::{Func, Inst, Opcode, TypeId, Value};

use super::carried::Role;
use super::shape::Shape;
use super::widen::{Built, Widener};
use crate::vectorize::combiner::Combiner;
use crate::vectorize::graph::{NodeId, Op, Place};
use crate::vectorize::target::lane_bits;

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
