//! From expressions back to instructions. See [`Expander`].

use irmill_analysis::evolution::{Evolution, Expr, Node, Recurrence, entry_and_next};
use irmill_analysis::loops::Loop;
use irmill_analysis::poison::{is_never_poison, is_well_defined, poison_implies, poisoning_operands};
use irmill_ir::{Func, Head, Inst, Int, Intrinsic, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use crate::edit::Builder;
use crate::loops::find_twin;

/// How many values one call of `trust` follows.
const MAX_TRUSTED: usize = 24;
/// How many dominators of a loop have their conditions trusted.
const MAX_GUARDS: usize = 3;

/// Computes expressions before one instruction, where all their parts are available.
///
/// The code has no flags and cannot trap. Its result is not poison either, unless a *trusted* value is: any other value
/// that might be is frozen first. Trusted values are also the ones that are reused.
#[derive(Clone)]
pub struct Expander {
    before: Inst,
    trusted: SmallVec<[Value; 16]>,
    values: SmallVec<[(Expr, Value); 16]>,
    /// The parts that must have one value at all their uses.
    repeated: SmallVec<[Expr; 4]>,
}

impl Expander {
    pub fn new(before: Inst) -> Self {
        Self { before, trusted: SmallVec::new(), values: SmallVec::new(), repeated: SmallVec::new() }
    }

    /// An expander at the end of a loop's preheader, for results that matter only if the loop's first exit test runs.
    /// It trusts that test and the loop's guards, so a trip count is expanded as it stands.
    pub fn in_preheader(func: &Func, evolution: &mut Evolution, id: Loop) -> Option<Self> {
        let (dom, preheader) = (evolution.dom().clone(), evolution.loops().preheader(func, id)?);
        let mut expander = Self::new(func.terminator(preheader));
        let first_exit =
            evolution.counts(func, id).exits.first().filter(|exit| exit.exact.is_some()).map(|exit| exit.block);
        let guards = std::iter::successors(dom.parent(preheader), |&block| dom.parent(block)).take(MAX_GUARDS);
        for (condition, _) in first_exit.into_iter().chain(guards).filter_map(|block| func.branch(block)) {
            expander.trust(func, evolution, condition);
        }
        Some(expander)
    }

    /// Declares that the results do not matter if `value` is poison, or if anything is that would make it so.
    pub fn trust(&mut self, func: &Func, evolution: &mut Evolution, value: Value) {
        let (loops, block) = (evolution.loops().clone(), func.block_of(self.before));
        let (mut work, limit): (SmallVec<[Value; 8]>, _) = (smallvec![value], self.trusted.len() + MAX_TRUSTED);
        while let Some(value) = work.pop().filter(|_| self.trusted.len() < limit) {
            if value.is_const() || self.trusted.contains(&value) {
                continue;
            }
            self.trusted.push(value);
            let Some(inst) = value.as_inst() else { continue };
            if evolution.dom().is_available(func, value, self.before)
                && let Some(expr) = evolution.seen_from(func, value, block)
                && evolution.as_const(expr).is_none()
            {
                self.values.push((expr, value));
            }
            work.extend_from_slice(poisoning_operands(func, inst));
            let headed = loops.headed_by(func.block_of(inst)).filter(|_| func.op(inst) == Opcode::Phi);
            if let Some((first, next)) = headed.and_then(|id| entry_and_next(func, &loops, inst, id))
                && poison_implies(func, value, next)
            {
                work.push(first);
            }
        }
    }

    fn known(&self, expr: Expr) -> Option<Value> {
        self.values.iter().find(|(other, _)| *other == expr).map(|&(_, value)| value)
    }

    fn is_safe(&self, func: &Func, value: Value) -> bool {
        self.trusted.contains(&value) || is_never_poison(func, value)
    }

    /// About how many instructions an expansion would add.
    pub fn cost(&self, func: &Func, evolution: &Evolution, expr: Expr) -> usize {
        let (mut parts, mut next, mut cost): (SmallVec<[Expr; 16]>, _, _) = (smallvec![expr], 0, 0);
        while let Some(&expr) = parts.get(next) {
            next += 1;
            cost += match evolution.node(expr) {
                _ if self.known(expr).is_some() => continue,
                Node::Const(_) => 0,
                &Node::Value(value) => usize::from(!self.is_safe(func, value)),
                Node::Sum(parts) | Node::Product(parts) => parts.len() - 1,
                Node::Recurrence(_) => 2,
                _ => 1,
            };
            for part in evolution.node(expr).parts() {
                if !parts.contains(&part) {
                    parts.push(part);
                }
            }
        }
        cost
    }

    /// Has the parts frozen that an expression uses twice, since each use of an `undef` may see another value.
    pub fn freeze_repeats(&mut self, evolution: &Evolution, expr: Expr) {
        let (mut parts, mut next): (SmallVec<[Expr; 16]>, _) = (smallvec![expr], 0);
        while let Some(&expr) = parts.get(next) {
            next += 1;
            for part in evolution
                .node(expr)
                .parts()
                .into_iter()
                .filter(|_| self.known(expr).is_none())
                .collect::<SmallVec<[_; 4]>>()
            {
                if parts.contains(&part) { self.repeated.push(part) } else { parts.push(part) }
            }
        }
    }

    /// `None` if a recurrence needs a new phi in a loop that is not in canonical form.
    pub fn expand(&mut self, func: &mut Func, evolution: &mut Evolution, expr: Expr) -> Option<Value> {
        let value = self.compute(func, evolution, expr)?;
        if !self.repeated.contains(&expr) || is_well_defined(func, value) {
            return Some(value);
        }
        let frozen = self.emit(func, evolution, Head::new(Opcode::Freeze, func.ty(value)), &[value]);
        self.values.insert(0, (expr, frozen));
        Some(frozen)
    }

    fn compute(&mut self, func: &mut Func, evolution: &mut Evolution, expr: Expr) -> Option<Value> {
        let width = evolution.width(expr);
        if let Some(value) = self.known(expr) {
            return Some(value);
        }
        let value = match evolution.node(expr).clone() {
            Node::Const(int) => {
                let ty = func.module.types.int(width);
                return Some(func.module.int_value(ty, int));
            }
            Node::Value(value) if self.is_safe(func, value) => value,
            Node::Value(value) => self.emit(func, evolution, Head::new(Opcode::Freeze, func.ty(value)), &[value]),
            Node::Cast(op, source) => {
                let (source, ty) = (self.expand(func, evolution, source)?, func.module.types.int(width));
                self.emit(func, evolution, Head::new(op, ty), &[source])
            }
            Node::Sum(terms) => self.expand_sum(func, evolution, expr, &terms)?,
            Node::Product(factors) => {
                let (&last, rest) = factors.split_last()?;
                let last = self.expand(func, evolution, last)?;
                rest.iter().rev().try_fold(last, |product, &factor| {
                    let factor = self.expand(func, evolution, factor)?;
                    Some(self.binary(func, evolution, Opcode::Mul, product, factor))
                })?
            }
            Node::UDiv(dividend, divisor) => self.expand_udiv(func, evolution, dividend, divisor)?,
            Node::Extreme(kind, left, right) => {
                let mut args = [self.expand(func, evolution, left)?, self.expand(func, evolution, right)?];
                args.sort_by_key(|arg| arg.is_const());
                self.extreme(func, evolution, kind, args)
            }
            Node::Recurrence(recurrence) => self.expand_recurrence(func, evolution, expr, recurrence)?,
        };
        self.values.push((expr, value));
        Some(value)
    }

    fn emit(&self, func: &mut Func, evolution: &Evolution, head: Head, operands: &[Value]) -> Value {
        let twin = find_twin(func, evolution.dom(), head, operands, self.before);
        twin.map_or_else(|| Builder::new(func, self.before).emit(head, operands), Value::from)
    }

    fn binary(&self, func: &mut Func, evolution: &Evolution, op: Opcode, left: Value, right: Value) -> Value {
        let (ty, power) = (func.ty(left), func.as_int(right).filter(|int| int.is_power_of_two()));
        let (op, right) = match (op, power) {
            (Opcode::Mul, Some(power)) => (Opcode::Shl, func.module.int(ty, power.trailing_zeros().into())),
            (Opcode::UDiv, Some(power)) => (Opcode::LShr, func.module.int(ty, power.trailing_zeros().into())),
            (Opcode::URem, Some(power)) => (Opcode::And, func.module.int_value(ty, power - power.with(1))),
            _ => (op, right),
        };
        self.emit(func, evolution, Head::new(op, ty), &[left, right])
    }

    fn extreme(&self, func: &mut Func, evolution: &Evolution, kind: Intrinsic, [left, right]: [Value; 2]) -> Value {
        let ty = func.ty(left);
        let (head, callee) = func.intrinsic_head(kind, &[ty], ty, &[left, right]);
        self.emit(func, evolution, head, &[callee, left, right])
    }

    fn expand_sum(&mut self, func: &mut Func, evolution: &mut Evolution, sum: Expr, terms: &[Expr]) -> Option<Value> {
        if let Some((dividend, divisor)) = evolution.as_remainder(sum)
            && evolution.as_const(divisor).is_some_and(|divisor| !divisor.is_zero())
        {
            let (dividend, divisor) = (self.expand(func, evolution, dividend)?, self.expand(func, evolution, divisor)?);
            return Some(self.binary(func, evolution, Opcode::URem, dividend, divisor));
        }
        if let Some(&base) = terms.iter().find(|&&term| evolution.is_pointer(term)) {
            let offset = evolution.sub(sum, base);
            let operands = [self.expand(func, evolution, base)?, self.expand(func, evolution, offset)?];
            return Some(self.emit(func, evolution, addition(func.ty(operands[0]), true), &operands));
        }
        // What is added comes first, then what is subtracted, and the constant last unless nothing else can start.
        let mut signed: SmallVec<[(u8, Expr); 4]> = SmallVec::new();
        for &term in terms {
            signed.push(match evolution.as_const(term) {
                Some(_) => (2, term),
                None if evolution.split_coefficient(term).0.is_negative() => (1, evolution.neg(term)),
                None => (0, term),
            });
        }
        signed.sort_by_key(|&(rank, _)| rank);
        let position = signed.iter().position(|&(rank, _)| rank != 1);
        let first = position.map_or_else(|| evolution.int(sum, 0), |position| signed.remove(position).1);
        let first = self.expand(func, evolution, first)?;
        signed.into_iter().try_fold(first, |total, (rank, term)| {
            let term = self.expand(func, evolution, term)?;
            Some(self.binary(func, evolution, if rank == 1 { Opcode::Sub } else { Opcode::Add }, total, term))
        })
    }

    /// Dividing by zero or poison is undefined even where the result does not matter, so trust does not help here.
    fn expand_udiv(
        &mut self,
        func: &mut Func,
        evolution: &mut Evolution,
        dividend: Expr,
        divisor: Expr,
    ) -> Option<Value> {
        let (left, mut right) = (self.expand(func, evolution, dividend)?, self.expand(func, evolution, divisor)?);
        let ty = func.ty(left);
        if let Some(done) = find_twin(func, evolution.dom(), Head::new(Opcode::UDiv, ty), &[left, right], self.before) {
            return Some(done.into());
        }
        if func.as_int(right).is_none_or(Int::is_zero) {
            right = self.emit(func, evolution, Head::new(Opcode::Freeze, ty), &[right]);
            let one = func.module.int(ty, 1);
            right = self.extreme(func, evolution, Intrinsic::UMax, [right, one]);
        }
        Some(self.binary(func, evolution, Opcode::UDiv, left, right))
    }

    /// A recurrence of a loop around the expander's place.
    fn expand_recurrence(
        &mut self,
        func: &mut Func,
        evolution: &mut Evolution,
        expr: Expr,
        recurrence: Recurrence,
    ) -> Option<Value> {
        let (Recurrence { of, start, step }, loops) = (recurrence, evolution.loops().clone());
        for &phi in &evolution.counts(func, of).tested {
            if entry_and_next(func, &loops, phi, of).is_some_and(|(first, _)| self.is_safe(func, first)) {
                self.trust(func, evolution, phi.into());
            }
        }
        let is_in_step = |other| {
            !evolution.is_pointer(other)
                && evolution.as_recurrence(other).is_some_and(|other| (other.of, other.step) == (of, step))
        };
        if let Some(value) = self.known(expr) {
            return Some(value);
        }
        if let Some(&(other, counter)) = self.values.iter().find(|&&(other, _)| is_in_step(other)) {
            let offset = evolution.sub(expr, other);
            let offset = self.expand(func, evolution, offset)?;
            let (ty, is_pointer) = (func.ty(offset), evolution.is_pointer(expr));
            return Some(self.emit(func, evolution, addition(ty, is_pointer), &[offset, counter]));
        }
        let (preheader, latch) = (loops.preheader(func, of)?, loops.latch(func, of)?);
        let at_end_of =
            |func: &Func, block| Self { trusted: self.trusted.clone(), ..Self::new(func.terminator(block)) };
        let step_block = if evolution.is_invariant(step, of) { preheader } else { latch };
        let first = at_end_of(func, preheader).expand(func, evolution, start)?;
        let step = at_end_of(func, step_block).expand(func, evolution, step)?;
        let (ty, end) = (func.ty(first), func.terminator(latch));
        let phi = func.add_phi(loops.header(of), ty);
        let next = func.insert(end, addition(ty, evolution.is_pointer(expr)), &[phi.into(), step]);
        func.add_incoming(phi, first, preheader);
        func.add_incoming(phi, next.into(), latch);
        Some(phi.into())
    }
}

fn addition(ty: TypeId, is_pointer: bool) -> Head {
    if is_pointer { Head::new(Opcode::Gep, ty).with_element(TypeId::I8) } else { Head::new(Opcode::Add, ty) }
}
