//! Replaces a load by the values that reach it. If one edge into the merge above it has none, the load moves there.

use std::ops::Range;
use std::rc::Rc;

use irmill_analysis::alias::Location;
use irmill_analysis::heat::Heat;
use irmill_analysis::pointers::is_speculatable_load;
use irmill_ir::{AttachmentKind, Block, DomTree, Func, Inst, Intrinsic, MdId, Opcode, Value};
use smallvec::SmallVec;

use super::search::{Entrance, Place, Scan, Search, Source};
use crate::Context;
use crate::edit::cfg::{distinct_predecessors, split_predecessors};
use crate::edit::{Builder, SsaBuilder, erase_if_dead, erase_with_operands};
use crate::memory::accesses::{Access, Accesses, Census, Kind};
use crate::numbering::{drop_poisoning_claims, weaken_for_reuse};
use crate::simplify::simplify_phi;
use crate::sroa::convert::{extract, repeat_byte};

/// How many instructions a load is moved up past.
const MAX_MOVE: usize = 48;
/// How many operations of its address move with it.
const MAX_MOVED_DEPTH: u32 = 4;

pub(super) struct Loads<'a> {
    search: Search<'a>,
    census: Census,
    heat: Rc<Heat>,
    /// The accesses of the present block that the walk has yet to reach.
    ahead: Range<usize>,
    ssa: SsaBuilder,
    /// Instructions that belong on an edge. They wait at the end of its source, so that the graph stays as it is.
    waiting: Vec<([Block; 2], Inst)>,
    may_add_loads: bool,
}

impl<'a> Loads<'a> {
    pub fn new(func: &Func, cx: &mut Context, dom: &'a DomTree) -> Self {
        let accesses = Accesses::new(func, cx);
        let mut census = Census::new(accesses.list.len());
        let has_value = |access: &&Access| access.kind == Kind::Load || access.writes_bytes();
        accesses.list.iter().filter(has_value).for_each(|&access| census.add(access));
        let search = Search::new(func, dom, cx.loops(func), accesses);
        Self {
            search,
            census,
            heat: cx.heat(func),
            ahead: 0..0,
            ssa: SsaBuilder::default(),
            waiting: Vec::new(),
            may_add_loads: !cx.has_parameter("no-load-pre"),
        }
    }

    pub fn enter(&mut self, block: Block) {
        self.ahead = self.search.accesses.of(block);
    }

    /// The index of an instruction that the walk has come to, if it is an access.
    #[inline]
    pub fn reach(&mut self, func: &Func, inst: Inst) -> Option<usize> {
        if func.op(inst).is_pure() {
            return None;
        }
        let accesses = &mut self.search.accesses;
        self.ahead.start = self.ahead.clone().find(|&index| func.is_placed(accesses.list[index].inst))?;
        let index = Some(self.ahead.start).filter(|&index| accesses.list[index].inst == inst)?;
        self.ahead.start += 1;
        if accesses.list[index].bytes.base.as_inst().is_some_and(|base| !func.is_placed(base)) {
            accesses.refresh(func, index);
            self.census.add(accesses.list[index]);
        }
        Some(index)
    }

    /// Gives the name of the counter for what was done.
    pub fn eliminate(&mut self, func: &mut Func, index: usize) -> Option<&'static str> {
        let Access { inst: load, kind, bytes } = self.search.accesses.list[index];
        let is_promising = || match func.op_of(bytes.base) {
            Opcode::Alloca | Opcode::Phi => true,
            Opcode::Gep if func.predecessor_count(func.block_of(load)) > 1 => true,
            _ => self.census.has_other(bytes),
        };
        if kind != Kind::Load || !is_promising() {
            return None;
        }
        let place = Place { bytes, location: Location::of(func, load)? };
        let (value, counter) = self.find(func, index, place)?;
        self.search.stand_ins[index] = value;
        func.replace_uses(load.into(), value);
        erase_with_operands(func, load);
        Some(counter)
    }

    fn find(&mut self, func: &mut Func, index: usize, wanted: Place) -> Option<(Value, &'static str)> {
        let load = self.search.accesses.list[index].inst;
        let (mut block, mut place) = (func.block_of(load), wanted);
        let mut range = self.search.accesses.of(block).start..index;
        self.search.start(func.head(load).ty, self.heat.is_hot(block));
        loop {
            match self.search.scan(func, block, range, &mut place) {
                Scan::Found(source) => {
                    drop_poisoning_claims(func, load);
                    return Some((materialize(func, source, load, load), "loads forwarded"));
                }
                Scan::Clobbered => return None,
                Scan::Untouched => {}
            }
            let Some(from) = func.sole_predecessor(block) else { break };
            place = self.search.cross(func, from, block, place).filter(|_| self.search.spend(2))?;
            (block, range) = (from, self.search.accesses.of(from));
        }
        if !self.search.spend(2 * func.predecessor_count(block)) {
            return None;
        }
        let sources = distinct_predecessors(func, block);
        let mut lacking = None;
        let may_move = self.may_add_loads && sources.len() > 1 && place == wanted;
        let can_move = |func: &Func, from| may_move && can_move_up(func, load, from, block);
        self.search.stay_in_loop(func, func.block_of(load), wanted);
        for &from in &sources {
            let crossed = self.search.cross(func, from, block, place);
            if !crossed.is_some_and(|crossed| self.search.explore(func, from, crossed)) {
                let is_forward = self.search.dom.position(from) < self.search.dom.position(block);
                if !is_forward || !can_move(func, from) || lacking.replace(from).is_some() {
                    return None;
                }
            }
        }
        let unscoped = wanted.location.tags.without_scopes();
        if self.search.has_cycled && self.search.accesses.has_varying_scopes && wanted.location.tags != unscoped {
            return self.find(
                func,
                index,
                Place { location: Location { tags: unscoped, ..wanted.location }, ..wanted },
            );
        }
        if let Some(Entrance { block: preheader, place, .. }) = self.search.leave_loop()
            && !self.search.explore(func, preheader, place)
        {
            if sources.contains(&preheader) && lacking.is_none() && can_move(func, preheader) {
                lacking = Some(preheader);
            } else {
                let early = self.load_before_loop(func, load, preheader)?;
                self.search.found.push((preheader, Source::Part(early.into(), 0)));
            }
        }
        drop_poisoning_claims(func, load);
        let moved = match lacking {
            Some(from) => Some((from, self.load_on_edge(func, load, [from, block])?)),
            None => None,
        };
        Some((self.merge(func, load, block, moved), if moved.is_some() { "loads moved up" } else { "loads merged" }))
    }

    /// A copy of a load that may not run, for the first iteration of its loop. Later ones are handed the value.
    fn load_before_loop(&mut self, func: &mut Func, load: Inst, preheader: Block) -> Option<Inst> {
        if !self.may_add_loads || !self.heat.is_hot(func.block_of(load)) || !is_speculatable_load(func, load) {
            return None;
        }
        let (copy, end) = (func.duplicate(load, |pointer| pointer), func.terminator(preheader));
        func.place_before(copy, end);
        func.forget_context(copy);
        Some(copy)
    }

    /// A copy of a load for the edge into the merge above it.
    fn load_on_edge(&mut self, func: &mut Func, load: Inst, edge: [Block; 2]) -> Option<Value> {
        let (end, first_new, pointer) = (func.terminator(edge[0]), func.rows(), func.operand(load, 0));
        // For now the copy stands before an `invoke`, and so cannot have its result.
        if func.op(end) == Opcode::Invoke && func.users(end.into()).any(|user| func.block_of(user) == edge[1]) {
            return None;
        }
        let is_above = pointer.as_inst().is_none_or(|def| self.search.dom.dominates(func.block_of(def), edge[1]));
        let pointer = is_above.then(|| self.search.restate(func, edge, pointer, MAX_MOVED_DEPTH, true))?;
        let Some(pointer) = pointer else {
            (first_new..func.rows()).rev().for_each(|row| erase_if_dead(func, Inst::new(row).into()));
            return None;
        };
        let copy = func.duplicate(load, |_| pointer);
        func.place_before(copy, end);
        // The copy may stand before the declaration of its scopes.
        func.attach(copy, AttachmentKind::ALIAS_SCOPE, MdId::NULL);
        func.attach(copy, AttachmentKind::NOALIAS, MdId::NULL);
        // Only the load waits: its address is harmless on other paths, where it may be found and reused.
        self.waiting.extend((func.op(end) != Opcode::Br).then_some((edge, copy)));
        Some(copy.into())
    }

    /// The value at the start of a block, from the sources that were found.
    fn merge(&mut self, func: &mut Func, load: Inst, block: Block, moved: Option<(Block, Value)>) -> Value {
        let ty = func.head(load).ty;
        self.ssa.start(func, ty);
        for &(home, source) in &self.search.found {
            self.ssa.define(home, materialize(func, source, load, func.terminator(home)));
        }
        let phi = func.add_phi(block, ty);
        for from in func.predecessors(block).collect::<SmallVec<[Block; 8]>>() {
            let value = match moved {
                Some((lacking, copy)) if lacking == from => copy,
                _ => self.ssa.value_at_end(func, from),
            };
            func.add_incoming(phi, if value == load.value() { phi.into() } else { value }, from);
        }
        // A load that waits for its edge must be used by nothing but the phi.
        let simpler = simplify_phi(func, Some(self.search.dom), phi).filter(|_| moved.is_none());
        let Some(value) = simpler else { return phi.into() };
        func.replace(phi, value);
        value
    }

    /// Gives the waiting loads their blocks, which the addresses made from them go to as well.
    pub fn finish(mut self, func: &mut Func) {
        self.waiting.retain(|&(_, load)| func.is_placed(load));
        self.waiting.sort_unstable();
        for group in self.waiting.chunk_by(|first, second| first.0 == second.0) {
            let [from, to] = group[0].0;
            let middle = split_predecessors(func, to, &[from]);
            let jump = func.terminator(middle);
            let mut next = Some(group[0].1);
            while let Some(inst) = next {
                next = func.next(inst);
                let has_moved = |value: &Value| value.as_inst().is_some_and(|def| func.block_of(def) == middle);
                if group.binary_search(&([from, to], inst)).is_ok() || func.operands(inst).iter().any(has_moved) {
                    func.place_before(inst, jump);
                }
            }
        }
    }
}

/// Whether a load is sure to run after an edge is taken, and code can be put on that edge.
fn can_move_up(func: &Func, load: Inst, from: Block, block: Block) -> bool {
    let before = func.insts_before(load);
    func.block_of(load) == block
        && matches!(func.op(func.terminator(from)), Opcode::Br | Opcode::CondBr | Opcode::Switch | Opcode::Invoke)
        && !func.is_pad(block)
        && before.take_while(|&inst| func.op(inst) != Opcode::Phi).enumerate().all(|(distance, inst)| {
            distance < MAX_MOVE && func.always_continues(inst) && func.intrinsic(inst) != Intrinsic::LifetimeStart
        })
}

/// The value of a load, made before `before`.
fn materialize(func: &mut Func, source: Source, load: Inst, before: Inst) -> Value {
    let ty = func.head(load).ty;
    match source {
        Source::Repeated(byte) => repeat_byte(&mut Builder::new(func, before), byte, ty),
        Source::Part(whole, offset) => {
            if let Some(earlier) = func.def(whole, Opcode::Load) {
                weaken_for_reuse(func, earlier, load);
            }
            if func.ty(whole) == ty { whole } else { extract(&mut Builder::new(func, before), whole, offset, ty) }
        }
    }
}
