//! Scalar evolution: integers and pointers as closed expressions in the iterations of their loops. See [`Evolution`].
//!
//! The one promise is that a value equals its expression unless the value is poison. An instruction's `nsw` or `nuw`
//! is therefore used only to describe that instruction's own users, and is never stored in a shared expression. What is
//! stored, [`NoWrap`] and trip counts, holds in every run of the loop.

mod algebra;
mod bounds;
mod casts;
mod choices;
mod counts;
mod exprs;
mod guards;
mod order;
mod values;

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use irmill_ir::{Block, DomTree, Func, Inst, Opcode, Value};

use crate::loops::{Loop, Loops};
use crate::pointers::{base_and_offset, gep_offset};
use crate::solver::value_range;
pub use algebra::inverse;
pub(crate) use bounds::extreme_kind;
pub use bounds::{Fact, Span};
pub use counts::{Counts, ExitCount};
pub use exprs::{Expr, Exprs, NoWrap, Node, Parts, Recurrence};
pub use guards::conjuncts;

/// How many definitions are followed from the value that was asked for.
const MAX_DEPTH: u32 = 24;
/// How many of them may lie outside all loops.
const MAX_OUTER_DEPTH: u32 = 4;
/// The most nodes in the expression of a value.
const MAX_SIZE: u32 = 128;

/// The evolution of one function's values, worked out on demand. It dereferences to the algebra, [`Exprs`].
///
/// It stays valid while instructions are added and uses are replaced, but not once an instruction that it has seen is
/// erased or moved, or the control-flow graph changes.
pub struct Evolution {
    exprs: Exprs,
    /// By row.
    known: Vec<Option<Expr>>,
    /// The rows that have entered `known` since the query began.
    trail: Vec<usize>,
    counts: Vec<Option<Rc<Counts>>>,
    guards: Vec<Option<Rc<[Fact]>>>,
    depth: u32,
    /// How many of those definitions lie outside all loops.
    outer_depth: u32,
}

impl Deref for Evolution {
    type Target = Exprs;

    fn deref(&self) -> &Exprs {
        &self.exprs
    }
}

impl DerefMut for Evolution {
    fn deref_mut(&mut self) -> &mut Exprs {
        &mut self.exprs
    }
}

impl Evolution {
    pub fn new(dom: Rc<DomTree>, loops: Rc<Loops>) -> Self {
        let (counts, guards) = (vec![None; loops.len()], vec![None; loops.len()]);
        Self {
            exprs: Exprs::new(dom, loops),
            known: Vec::new(),
            trail: Vec::new(),
            counts,
            guards,
            depth: 0,
            outer_depth: 0,
        }
    }

    /// The bits in a value, if it is a scalar integer or pointer that is analysed.
    pub fn width_of(func: &Func, value: Value) -> Option<u32> {
        let (types, ty) = (&func.module.types, func.ty(value));
        let is_plain_pointer = || {
            types.is_ptr(ty)
                && types.index_bits(ty) == types.scalar_bits(ty)
                && types.layout().is_integral(types.space(ty))
        };
        Some(types.scalar_bits(ty))
            .filter(|&width| width <= Exprs::MAX_WIDTH && (types.is_int(ty) || is_plain_pointer()))
    }

    /// A value where it is defined. Recurrences in it belong to loops around that place.
    pub fn of(&mut self, func: &Func, value: Value) -> Option<Expr> {
        if let Some(expr) = value.row().and_then(|row| *self.known.get(row)?) {
            return Some(expr);
        }
        Self::width_of(func, value)?;
        let Some(row) = value.row() else {
            // The fields of one global are a known distance apart.
            let (base, offset) = if value.as_global().is_none() { base_and_offset(func, value) } else { (value, 0) };
            let base = self.opaque(func, base);
            return Some(if offset == 0 { base } else { self.add_int(base, offset.into()) });
        };
        self.known.resize(func.rows(), None);
        let is_outside = value.as_inst().is_some_and(|inst| self.loops.innermost(func.block_of(inst)).is_none());
        let inst = value.as_inst().filter(|&inst| {
            self.depth < MAX_DEPTH && self.outer_depth < MAX_OUTER_DEPTH && self.dom.is_reachable(func.block_of(inst))
        });
        self.outer_depth += u32::from(is_outside);
        self.depth += 1;
        let described = inst.and_then(|inst| self.describe(func, inst)).filter(|&expr| self.size(expr) <= MAX_SIZE);
        self.depth -= 1;
        self.outer_depth -= u32::from(is_outside);
        let expr = described.unwrap_or_else(|| self.opaque(func, value));
        self.known[row] = Some(expr);
        if self.depth == 0 {
            self.trail.clear()
        } else {
            self.trail.push(row)
        }
        Some(expr)
    }

    /// A value as it is seen from a block: loops that have ended by then are replaced by their results.
    pub fn seen_from(&mut self, func: &Func, value: Value, block: Block) -> Option<Expr> {
        let mut expr = self.of(func, value)?;
        let mut around = value.as_inst().and_then(|inst| self.loops.innermost(func.block_of(inst)));
        while let Some(ended) = around.filter(|&id| !self.loops.contains(id, block)) {
            match self.at_exit(func, expr, ended) {
                Some(result) => (expr, around) = (result, self.loops.parent(ended)),
                None => return Some(self.opaque(func, value)),
            }
        }
        Some(expr)
    }

    /// An expression in the last iteration of a loop.
    pub fn at_exit(&mut self, func: &Func, expr: Expr, id: Loop) -> Option<Expr> {
        if self.is_invariant(expr, id) {
            return Some(expr);
        }
        if self.any_part(expr, &|part| matches!(self.node(part), Node::Value(_)) && !self.is_invariant(part, id)) {
            return None;
        }
        let (count, guards) = (self.counts(func, id).exact?, self.guards(func, id));
        self.at_iteration(expr, id, count, &guards).filter(|&result| self.size(result) <= MAX_SIZE)
    }

    /// A value of the loop as its start and invariant step.
    pub fn affine(&mut self, func: &Func, value: Value, id: Loop) -> Option<Recurrence> {
        let expr = self.of(func, value)?;
        self.as_affine(expr, id)
    }

    fn operand(&mut self, func: &Func, inst: Inst, index: usize) -> Option<Expr> {
        self.seen_from(func, func.operand(inst, index), func.block_of(inst))
    }

    /// The value as a leaf.
    fn opaque(&mut self, func: &Func, value: Value) -> Expr {
        if let Some(int) = func.as_int(value) {
            return self.constant(int);
        }
        let (types, ty) = (&func.module.types, func.ty(value));
        let expr = self.intern(Node::Value(value), types.scalar_bits(ty));
        let entry = self.entry_mut(expr);
        (entry.is_pointer, entry.home) = (types.is_ptr(ty), value.as_inst().map(|inst| func.block_of(inst)));
        if entry.span.is_none() && !entry.is_pointer {
            let run = value_range(func, value).and_then(|range| range.as_run());
            let [low, count] = run.map_or([0, 1 << 64], |(low, count)| [low.signed(), count.unsigned() as i128]);
            entry.span = Some(Span { low, high: low + count - 1 });
        }
        expr
    }

    /// A header phi. It stands for itself while the value that comes round the back edge is described.
    fn describe_header_phi(&mut self, func: &Func, phi: Inst, id: Loop) -> Option<Expr> {
        let (first, next) = entry_and_next(func, &self.loops, phi, id)?;
        let header = func.block_of(phi);
        if !matches!(
            func.op_of(next),
            Opcode::Add | Opcode::Sub | Opcode::Gep | Opcode::Or | Opcode::Trunc | Opcode::Phi | Opcode::Select
        ) {
            return None;
        }
        let start = self.seen_from(func, first, header).filter(|&start| self.is_invariant(start, id))?;
        // Describing the start may have led round an outer loop and back here.
        if let Some(expr) = self.known[phi.index()] {
            return Some(expr);
        }
        if let Some(step) = constant_step(func, phi, next) {
            let step = self.int(start, step.into());
            return Some(self.recurrence(id, start, step));
        }
        let (itself, mark) = (self.opaque(func, phi.into()), self.trail.len());
        self.known[phi.index()] = Some(itself);
        let next = self.seen_from(func, next, header)?;
        if self.base(next) != self.base(itself) {
            return None;
        }
        let step = self.sub(next, itself);
        self.degree(step, id).filter(|&degree| degree < algebra::MAX_DEGREE)?;
        for row in self.trail.split_off(mark) {
            match self.known[row] {
                Some(expr) if self.any_part(expr, &|part| part == itself) => self.known[row] = None,
                _ => self.trail.push(row),
            }
        }
        Some(self.recurrence(id, start, step))
    }
}

/// What `next` adds to a phi, if it is one instruction that adds a constant.
fn constant_step(func: &Func, phi: Inst, next: Value) -> Option<i64> {
    let inst = next.as_inst().filter(|&inst| func.operands(inst).first() == Some(&phi.value()))?;
    match func.op(inst) {
        Opcode::Add => func.as_int(func.operand(inst, 1))?.to_i64(),
        Opcode::Gep => gep_offset(func, func.head(inst), func.operands(inst)),
        _ => None,
    }
}

/// The value with which a header phi enters its loop and the one that comes round, if there is just one of each.
pub fn entry_and_next(func: &Func, loops: &Loops, phi: Inst, id: Loop) -> Option<(Value, Value)> {
    let mut found = [None, None];
    for (value, from) in func.incoming(phi) {
        if *found[usize::from(loops.contains(id, from))].get_or_insert(value) != value {
            return None;
        }
    }
    found[0].zip(found[1])
}
