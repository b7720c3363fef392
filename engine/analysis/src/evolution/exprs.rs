//! The table of uniqued expressions.

use std::hash::BuildHasher;
use std::rc::Rc;

use hashbrown::HashTable;
use irmill_ir::{Block, DomTree, Int, Intrinsic, Opcode, Value};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Span;
use crate::loops::{Loop, Loops};

/// How many expressions a table has room for, once it is used at all.
const FIRST_ROOM: usize = 112;

/// An integer or pointer expression of one [`Exprs`]. All arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(u32);

pub type Parts = SmallVec<[Expr; 4]>;

/// A value that is `start` in a loop's first iteration, and grows by `step` at each back edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Recurrence {
    pub of: Loop,
    pub start: Expr,
    /// Invariant, or another recurrence of the same loop.
    pub step: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(Int),
    /// A value that is not looked into. If it is poison, any number may stand for it.
    Value(Value),
    /// `Trunc`, `ZExt`, `SExt`, or `PtrToInt` of a pointer that is a `Value`.
    Cast(Opcode, Expr),
    /// A constant comes first. At most one term is a pointer.
    Sum(Parts),
    /// A constant comes first.
    Product(Parts),
    /// A divisor of zero counts as one.
    UDiv(Expr, Expr),
    /// `UMin`, `UMax`, `SMin` or `SMax`.
    Extreme(Intrinsic, Expr, Expr),
    Recurrence(Recurrence),
}

#[inline]
pub(super) fn pair(first: Expr, second: Expr) -> Parts {
    Parts::from_buf_and_len([first, second, second, second], 2)
}

impl Node {
    #[inline]
    pub fn parts(&self) -> Parts {
        match *self {
            Self::Const(_) | Self::Value(_) => Parts::new(),
            Self::Cast(_, source) => Parts::from_buf_and_len([source; 4], 1),
            Self::Sum(ref parts) | Self::Product(ref parts) => Parts::from_slice(parts),
            Self::UDiv(left, right) | Self::Extreme(_, left, right) => pair(left, right),
            Self::Recurrence(Recurrence { start, step, .. }) => pair(start, step),
        }
    }
}

/// Whether a recurrence, read as a signed or an unsigned number, moves by exactly its step in every iteration that
/// runs. The step is read as signed in both cases, so counting down to zero is no unsigned wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

impl NoWrap {
    pub fn when(signed: bool) -> Self {
        Self { signed, unsigned: !signed }
    }

    pub fn holds(self, signed: bool) -> bool {
        if signed { self.signed } else { self.unsigned }
    }

    pub fn any(self) -> bool {
        self.signed || self.unsigned
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self { signed: self.signed && other.signed, unsigned: self.unsigned && other.unsigned }
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self { signed: self.signed || other.signed, unsigned: self.unsigned || other.unsigned }
    }
}

pub(super) struct Entry {
    node: Node,
    width: u32,
    pub is_pointer: bool,
    /// The nodes in the expression, written out as a tree.
    size: u32,
    /// A hash of all but its constant term.
    pub stem: u32,
    /// The last block that defines a part of it.
    pub home: Option<Block>,
    /// For a value, what is known of it.
    pub span: Option<Span>,
    /// For a recurrence, what has been proved.
    pub no_wrap: NoWrap,
    /// For a sum that is a remainder, the dividend and divisor.
    pub remainder: Option<(Expr, Expr)>,
}

/// Expressions and their algebra. Constructors fold, so that equal values mostly get the same [`Expr`].
pub struct Exprs {
    pub(super) dom: Rc<DomTree>,
    pub(super) loops: Rc<Loops>,
    entries: Vec<Entry>,
    /// Each with its hash.
    ids: HashTable<(u64, Expr)>,
    /// A few constants are asked for over and over.
    recent_constants: [Option<Expr>; 32],
    /// For each loop, the most back edges that it is known to take.
    pub(super) max_counts: Vec<Option<u64>>,
}

impl Exprs {
    pub(super) fn new(dom: Rc<DomTree>, loops: Rc<Loops>) -> Self {
        let (entries, ids) = Default::default();
        Self { max_counts: vec![None; loops.len()], dom, loops, entries, ids, recent_constants: [None; 32] }
    }

    pub fn dom(&self) -> &Rc<DomTree> {
        &self.dom
    }

    pub fn loops(&self) -> &Rc<Loops> {
        &self.loops
    }

    pub(super) fn intern(&mut self, node: Node, width: u32) -> Expr {
        if self.entries.is_empty() {
            (self.entries, self.ids) = (Vec::with_capacity(FIRST_ROOM), HashTable::with_capacity(FIRST_ROOM));
        }
        let (next, entries) = (Expr(self.entries.len() as u32), &self.entries);
        let hash = FxBuildHasher.hash_one((&node, width));
        let is_same = |&(_, other): &(u64, Expr)| {
            let other = &entries[other.0 as usize];
            other.width == width && other.node == node
        };
        let &(_, known) = self.ids.entry(hash, is_same, |&(hash, _)| hash).or_insert((hash, next)).get();
        if known != next {
            return known;
        }
        let (mut size, mut home, mut is_pointer) = (1u32, None, false);
        for part in node.parts() {
            let part = self.entry(part);
            size = size.saturating_add(part.size);
            home = std::cmp::max_by_key(home, part.home, |home| home.map(|block| self.dom.position(block)));
            is_pointer |= part.is_pointer;
        }
        match node {
            Node::Cast(..) => is_pointer = false,
            Node::Recurrence(recurrence) => home = Some(self.loops.header(recurrence.of)),
            _ => {}
        }
        let no_wrap = NoWrap::default();
        let stem = self.stem_of(&node, next);
        self.entries.push(Entry { node, width, is_pointer, size, stem, home, span: None, no_wrap, remainder: None });
        self.entry_mut(next).remainder = self.find_remainder(next);
        next
    }

    fn stem_of(&self, node: &Node, id: Expr) -> u32 {
        let hash = |first: u32, terms: &[Expr]| {
            terms.iter().fold(first, |hash, term| hash.wrapping_mul(1021).wrapping_add(term.0 + 1))
        };
        match *node {
            Node::Const(_) => 0,
            Node::Sum(ref terms) => hash(0, &terms[usize::from(self.as_const(terms[0]).is_some())..]),
            Node::Recurrence(Recurrence { start, step, .. }) => hash(!self.entry(start).stem, &[step]),
            _ => hash(0, &[id]),
        }
    }

    #[inline]
    pub(super) fn entry(&self, expr: Expr) -> &Entry {
        &self.entries[expr.0 as usize]
    }

    pub(super) fn entry_mut(&mut self, expr: Expr) -> &mut Entry {
        &mut self.entries[expr.0 as usize]
    }

    #[inline]
    pub fn node(&self, expr: Expr) -> &Node {
        &self.entry(expr).node
    }

    /// The bits in an integer or pointer.
    #[inline]
    pub fn width(&self, expr: Expr) -> u32 {
        self.entry(expr).width
    }

    #[inline]
    pub fn is_pointer(&self, expr: Expr) -> bool {
        self.entry(expr).is_pointer
    }

    /// The nodes in the expression, written out as a tree.
    pub fn size(&self, expr: Expr) -> u32 {
        self.entry(expr).size
    }

    pub fn constant(&mut self, int: Int) -> Expr {
        let place = (int.unsigned() as usize).wrapping_add(int.width() as usize / 2) % self.recent_constants.len();
        let recent = self.recent_constants[place].filter(|&expr| self.as_const(expr) == Some(int));
        let expr = recent.unwrap_or_else(|| self.intern(Node::Const(int), int.width()));
        self.recent_constants[place] = Some(expr);
        expr
    }

    /// A constant as wide as `like`.
    pub fn int(&mut self, like: Expr, value: i128) -> Expr {
        self.constant(Int::from_signed(self.width(like), value))
    }

    #[inline]
    pub fn as_const(&self, expr: Expr) -> Option<Int> {
        if let Node::Const(int) = *self.node(expr) { Some(int) } else { None }
    }

    pub fn is_zero(&self, expr: Expr) -> bool {
        self.as_const(expr).is_some_and(Int::is_zero)
    }

    #[inline]
    pub fn as_recurrence(&self, expr: Expr) -> Option<Recurrence> {
        if let Node::Recurrence(recurrence) = *self.node(expr) { Some(recurrence) } else { None }
    }

    /// A recurrence of this loop with an invariant step.
    #[inline]
    pub fn as_affine(&self, expr: Expr, of: Loop) -> Option<Recurrence> {
        self.as_recurrence(expr).filter(|recurrence| recurrence.of == of && self.is_invariant(recurrence.step, of))
    }

    /// The dividend and divisor of a sum that has the form `a - (a /u b) * b`.
    pub fn as_remainder(&self, expr: Expr) -> Option<(Expr, Expr)> {
        self.entry(expr).remainder
    }

    /// Whether all parts of the expression are defined before the loop.
    #[inline]
    pub fn is_invariant(&self, expr: Expr, of: Loop) -> bool {
        let header = self.loops.header(of);
        self.entry(expr).home.is_none_or(|home| home != header && self.dom.dominates(home, header))
    }

    /// Whether `test` holds for the expression or anything in it.
    pub fn any_part(&self, expr: Expr, test: &impl Fn(Expr) -> bool) -> bool {
        test(expr) || self.size(expr) > 1 && self.node(expr).parts().into_iter().any(|part| self.any_part(part, test))
    }

    /// The value that a pointer expression is an offset from.
    pub fn base(&self, pointer: Expr) -> Option<Value> {
        match *self.node(pointer) {
            _ if !self.is_pointer(pointer) => None,
            Node::Value(value) => Some(value),
            ref node => node.parts().into_iter().find_map(|part| self.base(part)),
        }
    }
}
