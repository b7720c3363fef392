//! What branches, switches and assumptions establish, and an index of where in a function it holds.

use std::cell::RefCell;

use irmill_ir::{Block, DomTree, Func, Inst, Intrinsic, Opcode, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::range::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fact {
    Truth { condition: Value, truth: bool },
    Case { switch: Inst, target: Block },
}

/// How many `and`s, `or`s and negations a condition is taken apart through.
const DEPTH: u32 = 4;

/// Gives the fact that a condition has this truth, and those of its parts that follow.
pub(super) fn of_condition(func: &Func, condition: Value, truth: bool, found: &mut impl FnMut(Fact)) {
    take_apart(func, condition, truth, DEPTH, found);
}

fn take_apart(func: &Func, condition: Value, truth: bool, depth: u32, found: &mut impl FnMut(Fact)) {
    if condition.is_const() {
        return;
    }
    found(Fact::Truth { condition, truth });
    if depth == 0 || func.op_of(condition) == Opcode::ICmp {
        return;
    }
    for (part, truth) in implied_parts(func, condition, truth) {
        take_apart(func, part, truth, depth - 1, found);
    }
}

/// The operands of a negation, `and` or `or` that must have a certain truth for the whole to have this one,
/// and that together give it that truth.
#[inline]
pub fn implied_parts(func: &Func, condition: Value, truth: bool) -> SmallVec<[(Value, bool); 2]> {
    let Some(inst) = condition.as_inst() else { return SmallVec::new() };
    let opposite = Value::bool(!truth);
    SmallVec::from_buf(match (func.op(inst), func.operands(inst), truth) {
        (Opcode::Xor, &[inner, Value::TRUE], _) => return smallvec![(inner, !truth)],
        (Opcode::And, &[left, right], true) | (Opcode::Or, &[left, right], false) => [(left, truth), (right, truth)],
        (Opcode::Select, &[first, second, other], _) if other == opposite => [(first, true), (second, truth)],
        (Opcode::Select, &[first, other, second], _) if other == opposite => [(first, false), (second, truth)],
        _ => return SmallVec::new(),
    })
}

/// Two conditions, of which at least one has the truth beside it if `condition` has this one.
#[inline]
pub(super) fn alternatives(func: &Func, condition: Value, truth: bool) -> Option<[(Value, bool); 2]> {
    let parts = matches!(func.op_of(condition), Opcode::And | Opcode::Or | Opcode::Select)
        .then(|| implied_parts(func, condition, !truth))?;
    Some(<[_; 2]>::try_from(&parts[..]).ok()?.map(|(part, truth)| (part, !truth)))
}

/// Gives the facts that hold on going from one block to another.
pub(super) fn of_edge(func: &Func, from: Block, to: Block, found: &mut impl FnMut(Fact)) {
    let last = func.terminator(from);
    match (func.op(last), func.operands(last)) {
        (Opcode::CondBr, &[condition, if_true, if_false]) if if_true != if_false => {
            of_condition(func, condition, if_true == to.value(), found);
        }
        (Opcode::Switch, _) => found(Fact::Case { switch: last, target: to }),
        _ => {}
    }
}

/// The value that `value` is a simple function of, so that a fact about one bears on the other.
#[inline]
pub(super) fn inner(func: &Func, value: Value) -> Option<Value> {
    let inst = value.as_inst()?;
    match (func.op(inst), func.operands(inst)) {
        (Opcode::Add | Opcode::And, &[inner, constant]) if constant.is_const() => Some(inner),
        (Opcode::Sub, &[constant, inner]) if constant.is_const() => Some(inner),
        (Opcode::ZExt | Opcode::SExt | Opcode::Trunc, &[inner]) => Some(inner),
        _ => None,
    }
}

#[derive(Clone, Copy)]
enum Scope {
    /// The block and all that it dominates.
    Block(Block),
    /// All that an instruction dominates. Its block is kept in case it is erased.
    After(Block, Inst),
    /// An edge to a block that has other ways in. Only a path takes it for sure.
    Edge,
}

struct Entry {
    fact: Fact,
    /// The block that establishes it.
    source: Block,
    scope: Scope,
    next: u32,
}

/// For each value, the facts about it and the parts of the function that they cover. It stays valid while the
/// control-flow graph is unchanged and instructions are only replaced by equal values.
pub struct Guards<'a> {
    pub(super) dom: &'a DomTree,
    /// By row, the first of a list in `entries`.
    first: Vec<u32>,
    entries: Vec<Entry>,
    /// The range that each phi was found to be given, which is the same wherever it is asked for.
    pub(super) merges: RefCell<FxHashMap<Inst, Option<Range>>>,
}

/// How many facts about one value a query looks at, nearest first.
const MAX_FACTS: usize = 48;

impl<'a> Guards<'a> {
    /// An index that knows nothing.
    pub fn none(dom: &'a DomTree) -> Self {
        Self { dom, first: Vec::new(), entries: Vec::new(), merges: RefCell::default() }
    }

    pub fn new(func: &Func, dom: &'a DomTree) -> Self {
        let (first, entries) = (vec![u32::MAX; func.rows()], Vec::with_capacity(3 * dom.preorder().len()));
        let mut guards = Self { first, entries, ..Self::none(dom) };
        for &from in dom.reverse_postorder() {
            let (last, mut has_open_edge) = (func.terminator(from), false);
            if !matches!(func.op(last), Opcode::CondBr | Opcode::Switch)
                || func.operands(last).len() > 2 * super::MAX_CASES + 2
            {
                continue;
            }
            for to in func.successors(from) {
                let is_only_way = func.predecessor_count(to) == 1
                    || dom.parent(to) == Some(from)
                        && func.predecessors(to).all(|other| other == from || dom.dominates(to, other));
                if is_only_way || !std::mem::replace(&mut has_open_edge, true) {
                    let scope = if is_only_way { Scope::Block(to) } else { Scope::Edge };
                    of_edge(func, from, to, &mut |fact| guards.add(func, fact, from, scope));
                }
            }
        }
        for inst in func.calls_of(Intrinsic::Assume) {
            let block = func.block_of(inst);
            let scope = Scope::After(block, inst);
            of_condition(func, func.operand(inst, 1), true, &mut |fact| guards.add(func, fact, block, scope));
        }
        guards
    }

    fn add(&mut self, func: &Func, fact: Fact, source: Block, scope: Scope) {
        let mut list = |value: Value| {
            if let Some(row) = value.row() {
                let next = std::mem::replace(&mut self.first[row], self.entries.len() as u32);
                self.entries.push(Entry { fact, source, scope, next });
            }
        };
        let mut list_with_inner = |value: Value| {
            list(value);
            list(inner(func, value).unwrap_or_default());
        };
        match fact {
            Fact::Truth { condition, truth } => {
                if let Some(compare) = func.def(condition, Opcode::ICmp) {
                    func.leading::<2>(compare).into_iter().for_each(&mut list_with_inner);
                }
                if let Some([(first, _), _]) = alternatives(func, condition, truth) {
                    list_with_inner(
                        func.def(first, Opcode::ICmp).map_or(Value::NONE, |compare| func.operand(compare, 0)),
                    );
                }
                list_with_inner(condition);
            }
            Fact::Case { switch, .. } => list_with_inner(func.operand(switch, 0)),
        }
    }

    /// Whether any fact anywhere is about this value.
    #[inline]
    pub fn mentions(&self, value: Value) -> bool {
        self.first_entry(value).is_some()
    }

    /// Whether some fact about this value holds just before an instruction.
    #[inline]
    pub fn covers(&self, func: &Func, value: Value, at: Inst) -> bool {
        self.about(func, value, at).next().is_some()
    }

    /// Whether some fact about this value may hold on some of the paths to a block, but does not on all.
    #[inline]
    pub fn differs_by_path(&self, value: Value, block: Block) -> bool {
        let is_earlier = |entry: &Entry| self.dom.position(entry.source) < self.dom.position(block);
        self.entries(value).any(|entry| is_earlier(entry) && !self.holds_in(entry, block))
    }

    /// Whether some fact about this value may hold on an edge that does not hold on all edges to the same block.
    #[inline]
    pub fn is_news(&self, value: Value, [from, to]: [Block; 2]) -> bool {
        let reaches = |entry: &Entry| entry.source == from || self.holds_in(entry, from);
        self.entries(value).any(|entry| reaches(entry) && !self.holds_in(entry, to))
    }

    /// Whether a fact holds by the end of a block.
    #[inline]
    fn holds_in(&self, entry: &Entry, block: Block) -> bool {
        matches!(entry.scope, Scope::Block(top) | Scope::After(top, _) if self.dom.dominates(top, block))
    }

    #[inline]
    fn entries(&self, value: Value) -> impl Iterator<Item = &Entry> {
        std::iter::successors(self.first_entry(value), |entry| self.entries.get(entry.next as usize)).take(MAX_FACTS)
    }

    #[inline]
    fn first_entry(&self, value: Value) -> Option<&Entry> {
        self.entries.get(*self.first.get(value.row()?)? as usize)
    }

    /// The facts about a value that hold just before `at`.
    #[inline]
    pub(super) fn about(&self, func: &Func, value: Value, at: Inst) -> impl Iterator<Item = Fact> {
        let here = func.block_of(at);
        let covers = move |scope| match scope {
            Scope::After(block, inst) if block == here => func.is_placed(inst) && func.comes_before(inst, at),
            Scope::Block(block) | Scope::After(block, _) => self.dom.dominates(block, here),
            Scope::Edge => false,
        };
        self.entries(value).filter(move |entry| covers(entry.scope)).map(|entry| entry.fact)
    }
}
