//! What a vector loop takes for granted, and has checked before it runs. See [`Assumptions`].

use irmill_analysis::alias::Address;
use irmill_analysis::evolution::{Evolution, Expr, Node, Parts, Recurrence, Span, entry_and_next};
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::is_speculatable_load;
use irmill_ir::{Block, Flags, Func, Inst, Int, Opcode, Predicate, Value};
use smallvec::SmallVec;

use crate::edit::Builder;
use crate::induction::Expander;

/// The most back edges that are counted on where the count is only a bound. No distance in bytes overflows below it.
pub const MAX_COUNT: i128 = (1 << 31) - 1;

/// How many levels of operations may lie between a fixed value and the loads that it comes from.
const MAX_DEPTH: u32 = 5;

/// The vector loop may run only if `distance` is at least `limit`, both read as unsigned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Check {
    pub distance: Expr,
    pub limit: Expr,
}

pub type Checks = SmallVec<[Check; 4]>;

impl Check {
    pub fn at_most(evolution: &mut Evolution, value: Expr, bound: i128) -> Self {
        Self { distance: evolution.int(value, bound), limit: value }
    }

    pub fn outcome(self, evolution: &Evolution) -> Option<bool> {
        let holds = |predicate| evolution.holds(predicate, self.distance, self.limit, &[]);
        if holds(Predicate::Uge) { Some(true) } else { holds(Predicate::Ult).then_some(false) }
    }
}

/// The checks whose outcome is not known, each once. `None` if one is sure to fail.
pub fn open_checks(evolution: &Evolution, checks: Checks) -> Option<Checks> {
    let mut open = Checks::new();
    for check in checks {
        match open.contains(&check).then_some(true).or_else(|| check.outcome(evolution)) {
            Some(true) => {}
            Some(false) => return None,
            None => open.push(check),
        }
    }
    Some(open)
}

/// Whether all checks pass, computed before `end`.
pub fn expand_checks(
    func: &mut Func,
    evolution: &mut Evolution,
    expander: &mut Expander,
    checks: &[Check],
    end: Inst,
) -> Option<Value> {
    let mut is_safe = Value::TRUE;
    for check in checks {
        let distance = expander.expand(func, evolution, check.distance)?;
        let limit = expander.expand(func, evolution, check.limit)?;
        let mut builder = Builder::new(func, end);
        let is_apart = builder.compare(Predicate::Uge, distance, limit);
        is_safe = builder.binary(Opcode::And, Flags::NONE, is_apart, is_safe);
    }
    // A pointer that no iteration goes through may be undefined.
    Some(Builder::new(func, end).freeze(is_safe))
}

/// Three things make addresses and counts simple that are not so in general: that a narrow counter does not wrap, that
/// an unknown stride is one, and that a load from a fixed address always gives the same. The overlap checks see to the
/// last.
#[derive(Default)]
pub struct Assumptions {
    /// The count of back edges may exceed none of these.
    pub limits: SmallVec<[Expr; 2]>,
    pub checks: Checks,
    /// Values of the loop that are taken never to change, each with what stands for it in the preheader.
    fixed: SmallVec<[(Value, Value); 2]>,
    /// The instructions that were put there.
    pub copies: SmallVec<[Inst; 2]>,
    /// The numbers that are taken to be one.
    units: SmallVec<[Expr; 2]>,
}

/// Whether an iteration also accesses the neighbour of an element, so that its stride is likely to be a row's.
fn is_in_row(func: &Func, loops: &Loops, id: Loop, pointer: Value) -> bool {
    let Some(address) = Address::of(func, pointer) else { return false };
    let is_near = |(other, _)| Address::of(func, other)?.distance_from(&address).filter(|&bytes| bytes != 0);
    loops.insts(func, id).filter_map(|inst| func.access(inst)).any(|access| is_near(access).is_some())
}

impl Assumptions {
    /// Takes the unknown strides of an innermost loop to be one element, as callers mostly pass.
    pub fn assume_unit_strides(&mut self, func: &Func, evolution: &mut Evolution, id: Loop) {
        let loops = evolution.loops().clone();
        if !loops.is_innermost(id) || !moves_by_variable(func, &loops, id) {
            return;
        }
        for inst in loops.insts(func, id) {
            let Some((pointer, ty)) = func.access(inst) else { continue };
            let Some(Recurrence { start, step, .. }) = evolution.affine(func, pointer, id) else { continue };
            let (bytes, mut unit) = evolution.split_coefficient(step);
            while let Node::Cast(Opcode::SExt | Opcode::ZExt, source) = *evolution.node(unit) {
                unit = source;
            }
            // Where an outer loop goes along a row, this one goes down a column. And a stride that bounds the loop is a
            // row's.
            let is_column =
                evolution.as_recurrence(start).is_some_and(|outer| evolution.as_const(outer.step).is_some());
            let is_bound = evolution.counts(func, id).exact.is_some_and(|count| {
                evolution.any_part(count, &|part| part == unit)
                    && !evolution.any_part(count, &|part| matches!(evolution.node(part), Node::UDiv(..)))
            });
            let is_element = func.module.types.store_size(ty) == Some(bytes.signed().unsigned_abs() as u64);
            if is_element
                && matches!(evolution.node(unit), Node::Value(_))
                && !is_column
                && !is_bound
                && !is_in_row(func, &loops, id, pointer)
                && !self.units.contains(&unit)
            {
                let excess = evolution.add_int(unit, -1);
                self.checks.push(Check::at_most(evolution, excess, 0));
                self.units.push(unit);
            }
        }
    }

    /// An expression with the strides that are assumed. It recurses no deeper than the expression is large.
    pub fn with_units(&self, evolution: &mut Evolution, expr: Expr) -> Expr {
        if self.units.is_empty() || !evolution.any_part(expr, &|part| self.units.contains(&part)) {
            return expr;
        }
        let (node, width) = (evolution.node(expr).clone(), evolution.width(expr));
        let parts: Parts = node.parts().into_iter().map(|part| self.with_units(evolution, part)).collect();
        match node {
            Node::Value(_) | Node::Const(_) => evolution.int(expr, 1),
            Node::Cast(op, _) => evolution.resize(parts[0], op == Opcode::SExt, width, &[]),
            Node::Sum(_) => evolution.sum(&parts),
            Node::Product(_) => evolution.product(&parts),
            Node::UDiv(..) => evolution.udiv(parts[0], parts[1]),
            Node::Extreme(kind, ..) => evolution.extreme(kind, parts[0], parts[1], &[]),
            Node::Recurrence(Recurrence { of, .. }) => evolution.recurrence(of, parts[0], parts[1]),
        }
    }

    /// A value of an innermost loop as an invariant or an affine recurrence, if the assumptions can make it one.
    pub fn affine_form(&mut self, func: &mut Func, evolution: &mut Evolution, id: Loop, expr: Expr) -> Option<Expr> {
        let expr = self.with_units(evolution, expr);
        let is_affine =
            |evolution: &Evolution, expr| evolution.is_invariant(expr, id) || evolution.as_affine(expr, id).is_some();
        let is_obstacle = |part| match *evolution.node(part) {
            Node::Value(value) => !evolution.is_invariant(part, id) && !is_fixed(func, evolution, id, value, MAX_DEPTH),
            _ => false,
        };
        if is_affine(evolution, expr) {
            return Some(expr);
        } else if !evolution.loops().is_innermost(id) || evolution.any_part(expr, &is_obstacle) {
            return None;
        }
        let before = self.limits.len();
        let found = self.rewrite(func, evolution, id, expr).filter(|&found| is_affine(evolution, found));
        if found.is_none() {
            self.limits.truncate(before);
        }
        found
    }

    /// It recurses no deeper than an expression is large.
    fn rewrite(&mut self, func: &mut Func, evolution: &mut Evolution, id: Loop, expr: Expr) -> Option<Expr> {
        if evolution.is_invariant(expr, id) || evolution.as_affine(expr, id).is_some() {
            return Some(expr);
        }
        let (node, width) = (evolution.node(expr).clone(), evolution.width(expr));
        let parts = node.parts().into_iter().map(|part| self.rewrite(func, evolution, id, part));
        let parts: Parts = parts.collect::<Option<_>>()?;
        Some(match node {
            Node::Value(value) => {
                let copy = self.first_value(func, evolution, id, value)?;
                evolution.seen_from(func, copy, evolution.loops().header(id))?
            }
            Node::Cast(op, _) => {
                let cast = evolution.resize(parts[0], op == Opcode::SExt, width, &[]);
                match (evolution.as_affine(parts[0], id), evolution.as_affine(cast, id)) {
                    (Some(narrow), None) => self.without_wrapping(evolution, narrow, op == Opcode::SExt, width)?,
                    _ => cast,
                }
            }
            Node::Sum(_) => evolution.sum(&parts),
            Node::Product(_) => evolution.product(&parts),
            Node::UDiv(..) => evolution.udiv(parts[0], parts[1]),
            Node::Extreme(kind, ..) => evolution.extreme(kind, parts[0], parts[1], &[]),
            Node::Const(_) | Node::Recurrence(_) => return None,
        })
    }

    /// What a value for which [`is_fixed`] holds is in the first iteration, computed in the preheader.
    fn first_value(&mut self, func: &mut Func, evolution: &mut Evolution, id: Loop, value: Value) -> Option<Value> {
        let loops = evolution.loops().clone();
        let Some(inst) = value.as_inst().filter(|_| !loops.is_invariant(func, id, value)) else { return Some(value) };
        if let Some(&(_, known)) = self.fixed.iter().find(|&&(other, _)| other == value) {
            return Some(known);
        }
        let first = if func.op(inst) == Opcode::Phi {
            let (entry, next) = entry_and_next(func, &loops, inst, id)?;
            let next = self.first_value(func, evolution, id, next)?;
            let [ours, theirs] = [entry, next]
                .map(|side| evolution.seen_from(func, side, loops.header(id)).map(|side| evolution.address(side)));
            let difference = evolution.sub(ours?, theirs?);
            self.checks.push(Check::at_most(evolution, difference, 0));
            entry
        } else {
            let operands =
                func.copy_operands(inst).into_iter().map(|operand| self.first_value(func, evolution, id, operand));
            let operands: SmallVec<[Value; 4]> = operands.collect::<Option<_>>()?;
            let (end, head) = (func.terminator(loops.preheader(func, id)?), func.head(inst));
            let twin =
                self.copies.iter().copied().find(|&copy| func.head(copy) == head && *func.operands(copy) == *operands);
            let copy = twin.unwrap_or_else(|| func.insert(end, head, &operands));
            self.copies.push(copy);
            copy.into()
        };
        self.fixed.push((value, first));
        Some(first)
    }

    /// The extension of a recurrence. Bytes that wrap are mostly meant to.
    fn without_wrapping(
        &mut self,
        evolution: &mut Evolution,
        narrow: Recurrence,
        signed: bool,
        width: u32,
    ) -> Option<Expr> {
        let step = evolution.as_const(narrow.step).filter(|step| (16..=32).contains(&step.width()))?;
        let (window, first) = (Span::window(step.width(), signed), evolution.resize(narrow.start, signed, 64, &[]));
        let edge = evolution.int(first, if step.is_negative() { window.low } else { window.high });
        let room = if step.is_negative() { evolution.sub(first, edge) } else { evolution.sub(edge, first) };
        let limit = evolution.udiv_int(room, step.signed().abs());
        self.limits.push(limit);
        let start = evolution.resize(narrow.start, signed, width, &[]);
        let step = evolution.constant(Int::from_signed(width, step.signed()));
        Some(evolution.recurrence(narrow.of, start, step))
    }

    /// All that has to be checked, given the count.
    pub fn all_checks(&self, count: Expr) -> impl Iterator<Item = Check> {
        self.limits.iter().map(move |&distance| Check { distance, limit: count }).chain(self.checks.iter().copied())
    }
}

/// Whether anything in a loop is multiplied or advanced by a variable, as an address with an unknown stride is.
fn moves_by_variable(func: &Func, loops: &Loops, id: Loop) -> bool {
    let is_variable = |&value: &Value| !value.is_const() && loops.is_invariant(func, id, value);
    let steps = |inst: Inst| {
        let is_header_phi = |user: Inst| func.op(user) == Opcode::Phi && func.block_of(user) == loops.header(id);
        func.users(inst.into()).any(is_header_phi)
    };
    loops.insts(func, id).any(|inst| match func.op(inst) {
        Opcode::Mul => func.operands(inst).iter().any(is_variable),
        Opcode::Add | Opcode::Sub | Opcode::Gep => func.operands(inst).iter().any(is_variable) && steps(inst),
        _ => false,
    })
}

/// Whether a value is the same in all iterations unless a store changes what is loaded for it, and may be computed
/// before the first. A phi that hands such a load on to the next iteration must also start with its value.
fn is_fixed(func: &Func, evolution: &Evolution, id: Loop, value: Value, depth: u32) -> bool {
    let loops = evolution.loops();
    let Some(inst) = value.as_inst().filter(|_| !loops.is_invariant(func, id, value)) else { return true };
    let is_fixed = |input| depth > 0 && is_fixed(func, evolution, id, input, depth - 1);
    let is_sure = || runs_in_first_iteration(func, evolution, id, func.block_of(inst));
    match func.op(inst) {
        Opcode::Load if loops.is_invariant(func, id, func.operand(inst, 0)) => {
            is_sure() || is_speculatable_load(func, inst)
        }
        // It is done before the checks, so no store may have had a chance to change its address.
        Opcode::Load => {
            let mut earlier = loops.insts(func, id).take_while(|&other| other != inst);
            is_fixed(func.operand(inst, 0)) && is_sure() && earlier.all(|other| !func.may_write(other))
        }
        Opcode::Phi => {
            let is_reloaded = |(entry, next)| {
                matches!(func.op_of(entry), Opcode::Load | Opcode::Phi)
                    && func.op_of(next) == Opcode::Load
                    && !loops.is_invariant(func, id, next)
                    && is_fixed(next)
            };
            func.block_of(inst) == loops.header(id) && entry_and_next(func, loops, inst, id).is_some_and(is_reloaded)
        }
        op => {
            (op.is_cast() || op.is_binary() || op == Opcode::Gep)
                && func.is_speculatable(inst)
                && func.operands(inst).iter().copied().all(is_fixed)
        }
    }
}

/// For a loop without calls or inner loops.
pub fn runs_in_first_iteration(func: &Func, evolution: &Evolution, id: Loop, block: Block) -> bool {
    let loops = evolution.loops();
    let mut ends = loops.exits(func, id).map(|(from, _)| from).chain(loops.latches(func, id));
    ends.all(|end| evolution.dom().dominates(block, end))
}
