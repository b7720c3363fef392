//! What a vector loop takes for granted, and has checked before it runs. See [`Assumptions`].

use irmill_analysis::evolution::{Evolution, Expr, Node, Parts, Recurrence, Span};
use irmill_analysis::loops::Loop;
use irmill_analysis::pointers::is_speculatable_load;
use irmill_ir::{Block, Func, Inst, Int, Opcode, Predicate, Value};
use smallvec::SmallVec;

/// The most back edges that are counted on where the count is only a bound. No distance in bytes overflows below it.
pub const MAX_COUNT: i128 = (1 << 31) - 1;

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

/// Two things make addresses and counts affine that are not so in general: that a narrow counter does not wrap, and
/// that a load from a fixed address always gives the same. The overlap checks see to the second.
#[derive(Default)]
pub struct Assumptions {
    /// The count of back edges may exceed none of these.
    pub limits: SmallVec<[Expr; 2]>,
    pub checks: Checks,
    /// Loads in the preheader, which stand for those of the loop from the same address.
    pub copies: SmallVec<[Inst; 2]>,
}

impl Assumptions {
    /// A value of an innermost loop as an invariant or an affine recurrence, if the assumptions can make it one.
    pub fn affine_form(&mut self, func: &mut Func, evolution: &mut Evolution, id: Loop, expr: Expr) -> Option<Expr> {
        let is_affine =
            |evolution: &Evolution, expr| evolution.is_invariant(expr, id) || evolution.as_affine(expr, id).is_some();
        let is_obstacle = |part| match *evolution.node(part) {
            Node::Value(value) => !evolution.is_invariant(part, id) && !is_fixed_load(func, evolution, id, value),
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
            Node::Value(load) => {
                let copy = self.copy_of(func, evolution.loops().preheader(func, id)?, load.as_inst()?);
                evolution.of(func, copy.into())?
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

    fn copy_of(&mut self, func: &mut Func, preheader: Block, load: Inst) -> Inst {
        let known = self.copies.iter().copied().find(|&copy| func.access(copy) == func.access(load));
        known.unwrap_or_else(|| {
            let (end, head, address) = (func.terminator(preheader), func.head(load), func.operand(load, 0));
            self.copies.push(func.insert(end, head, &[address]));
            self.copies[self.copies.len() - 1]
        })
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

/// Whether a value is loaded from one address in all iterations, and may be loaded before the first.
fn is_fixed_load(func: &Func, evolution: &Evolution, id: Loop, value: Value) -> bool {
    func.def(value, Opcode::Load).is_some_and(|load| {
        evolution.loops().is_invariant(func, id, func.operand(load, 0))
            && (runs_in_first_iteration(func, evolution, id, func.block_of(load)) || is_speculatable_load(func, load))
    })
}

/// For a loop without calls or inner loops.
pub fn runs_in_first_iteration(func: &Func, evolution: &Evolution, id: Loop, block: Block) -> bool {
    let loops = evolution.loops();
    let mut ends = loops.exits(func, id).map(|(from, _)| from).chain(loops.latches(func, id));
    ends.all(|end| evolution.dom().dominates(block, end))
}
