//! `licm`: hoists what a loop computes anew for nothing, sinks what only its last iteration needs, and keeps in a
//! register what it loads and stores at a fixed address. Inner loops come first, so code moves out level by level.

mod memory;
mod promote;

use std::cell::OnceCell;

use irmill_analysis::alias::{Alias, is_invariant_load};
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::is_speculatable_load;
use irmill_ir::{AttrKind, Block, DomTree, Func, Inst, Intrinsic, MdId, Opcode, TypeId};
use smallvec::SmallVec;

use super::find_twin;
use super::form::{canonical_loops, exit_blocks, is_dedicated_exit};
use crate::Context;
use crate::edit::cfg::{set_incoming, split_predecessors};
use crate::edit::{SsaBuilder, erase_if_dead};
use memory::Memory;

/// How many instructions before a loop are searched for a load that a hoisted one repeats.
const MAX_LOOK_BACK: usize = 32;
/// The most exit blocks of a loop that code is sunk from.
const MAX_EXITS: usize = 8;
/// The most edges that one instruction is repeated on.
const MAX_EDGES: usize = 2;

pub fn move_invariants(func: &mut Func, cx: &mut Context) {
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    // Across a suspension, even the address of a thread-local variable can change.
    if func.has_attr(AttrKind::PresplitCoroutine) {
        return;
    }
    let (mut alias, mut ssa, mut leaving) = (Alias::new(), SsaBuilder::default(), Vec::new());
    // By loop, whether it or one inside it stores through an invariant pointer.
    let (heat, mut has_fixed_store) = (cx.heat(func), vec![false; loops.len()]);
    for id in loops.inside_out().into_iter().filter(|&id| loops.is_shallow(id) && heat.is_hot_loop(id)) {
        let Some(preheader) = loops.preheader(func, id) else { continue };
        let (memory, last_sure) = (Memory::new(&loops, id, &mut alias), OnceCell::new());
        let mut mover = Mover { dom: &dom, loops: &loops, id, preheader, memory, last_sure };
        has_fixed_store[id.index()] |= mover.hoist(func, cx);
        if has_fixed_store[id.index()] {
            loops.parent(id).inspect(|parent| has_fixed_store[parent.index()] = true);
            if mover.promote(func, cx, &mut ssa) {
                mover.hoist(func, cx);
                cx.tidy_again(func);
            }
        }
        mover.sink(func, cx, &mut leaving);
    }
    // New blocks come last, so that the analyses serve all loops.
    cx.count_many("sunk", leaving.into_iter().filter_map(|inst| sink_to_edges(func, inst)).count());
}

/// Repeats an instruction on each edge by which a phi takes it, in a new block. Its operands have their last values
/// there.
fn sink_to_edges(func: &mut Func, inst: Inst) -> Option<()> {
    let edge_of = |slot| {
        let (from, phi) = (func.use_block(slot), func.user(slot));
        let (_, targets) = func.branch(from).filter(|_| func.op(phi) == Opcode::Phi)?;
        Some((phi, from)).filter(|_| targets[0] != targets[1])
    };
    let entries: SmallVec<[_; MAX_EDGES]> = func.uses(inst.into()).map(edge_of).collect::<Option<_>>()?;
    for (phi, from) in entries {
        let to = func.block_of(phi);
        // An earlier phi may have had the same edge split.
        if func.incoming_from(phi, from).is_some() {
            let (middle, copy) = (split_predecessors(func, to, &[from]), func.duplicate(inst, |operand| operand));
            let jump = func.terminator(middle);
            func.place_before(copy, jump);
            set_incoming(func, phi, middle, copy.into());
        }
    }
    erase_if_dead(func, inst.into());
    Some(())
}

/// The last instruction that the first iteration is sure to reach.
fn last_sure(func: &Func, dom: &DomTree, loops: &Loops, id: Loop) -> Inst {
    let mut last = func.terminator(loops.header(id));
    // The edges that lead on from the blocks seen so far. A block that takes them all in lies on every path.
    let mut open_edges = 0;
    for &block in loops.blocks(id) {
        let goes_on = |from, to| loops.contains(id, to) && dom.position(to) > dom.position(from);
        if block != loops.header(id) {
            open_edges -= func.predecessors(block).filter(|&from| goes_on(from, block)).count();
        }
        let stop = func.insts(block).find(|&inst| !func.always_continues(inst));
        if open_edges == 0 {
            last = stop.unwrap_or(func.terminator(block));
        }
        let inner = loops.innermost(block).filter(|&inner| inner != id);
        let only_delays = |to| inner.is_some_and(|inner| to == loops.header(inner) && loops.must_end(func, dom, inner));
        if stop.is_some() || !func.successors(block).all(|to| goes_on(block, to) || only_delays(to)) {
            break;
        }
        open_edges += func.successors(block).filter(|&to| goes_on(block, to)).count();
    }
    last
}

struct Mover<'a> {
    dom: &'a DomTree,
    loops: &'a Loops,
    id: Loop,
    preheader: Block,
    memory: Memory<'a>,
    last_sure: OnceCell<Inst>,
}

impl Mover<'_> {
    fn last_sure(&self, func: &Func) -> Inst {
        *self.last_sure.get_or_init(|| last_sure(func, self.dom, self.loops, self.id))
    }

    /// Whether an instruction runs whenever the loop is entered.
    fn is_sure_to_run(&self, func: &Func, inst: Inst) -> bool {
        self.dom.is_available(func, inst.into(), self.last_sure(func))
    }

    /// Whether a call's one effect is that it may never return, as a recursion's is, and nothing is seen before it.
    fn may_only_hang(&self, func: &Func, inst: Inst) -> bool {
        func.op(inst) == Opcode::Call
            && func.block_of(inst) == self.loops.header(self.id)
            && func.intrinsic(inst) == Intrinsic::None
            && !func.may_write(inst)
            && !func.call(inst).may_unwind()
            && inst == self.last_sure(func)
            && func.insts_before(inst).all(|earlier| !func.has_effects(earlier))
    }

    /// Says whether one of the loop's own blocks stores through an invariant pointer.
    fn hoist(&mut self, func: &mut Func, cx: &mut Context) -> bool {
        let mut has_fixed_store = false;
        let (loops, id, end) = (self.loops, self.id, func.terminator(self.preheader));
        for &block in loops.blocks(id).iter().filter(|&&block| loops.innermost(block) == Some(id)) {
            let mut next = Some(func.first_non_phi(block));
            while let Some(inst) = next {
                next = func.next(inst);
                let op = func.op(inst);
                has_fixed_store |= op == Opcode::Store && loops.is_invariant(func, id, func.operand(inst, 1));
                if !(op.is_pure() || matches!(op, Opcode::Load | Opcode::Call))
                    || !func.operands(inst).iter().all(|&operand| loops.is_invariant(func, id, operand))
                    || func.has_effects(inst) && !self.may_only_hang(func, inst)
                {
                    continue;
                }
                let is_sure = inst == self.last_sure(func) || self.is_sure_to_run(func, inst);
                if !is_sure && cx.has_parameter("no-allowspeculation") || !self.can_hoist(func, inst, is_sure) {
                    continue;
                }
                cx.count_at(func, inst, Ok(if op == Opcode::Load { "loads hoisted" } else { "hoisted" }));
                if !is_sure {
                    func.forget_context(inst);
                }
                let twin = match op {
                    Opcode::Load => self.earlier_load(func, inst),
                    _ if func.may_read(inst) => None,
                    _ => find_twin(func, self.dom, func.head(inst), func.operands(inst), end),
                };
                if let Some(twin) = twin {
                    func.merge_facts(twin, inst);
                    func.replace(inst, twin.into());
                    continue;
                }
                func.place_before(inst, end);
                if op != Opcode::Call {
                    func.notes_mut(inst).location = MdId::NULL;
                }
            }
        }
        has_fixed_store
    }

    /// The instruction has invariant operands and no effects.
    fn can_hoist(&mut self, func: &Func, inst: Inst, is_sure: bool) -> bool {
        match func.op(inst) {
            Opcode::Load => {
                (is_sure || is_speculatable_load(func, inst))
                    && (is_invariant_load(func, inst) || self.memory.keeps(func, inst))
            }
            _ if func.is_speculatable(inst) => func.ty(inst) != TypeId::TOKEN,
            _ => is_sure && func.is_duplicable(inst) && (!func.may_read(inst) || self.memory.is_read_only(func)),
        }
    }

    /// A load just before the loop that gives the same value. Rotation leaves many.
    fn earlier_load(&self, func: &Func, load: Inst) -> Option<Inst> {
        let blocks = std::iter::successors(Some(self.preheader), |&block| func.sole_predecessor(block));
        let before = blocks.flat_map(|block| func.insts_backwards(block)).take(MAX_LOOK_BACK);
        before
            .take_while(|&inst| !func.may_write(inst))
            .find(|&inst| func.head(inst) == func.head(load) && func.operands(inst) == func.operands(load))
    }

    /// Moves a pure instruction or a load that the loop does not use to the exit block that leads to all its users. One
    /// that only phis take as the loop is left is added to `leaving`.
    fn sink(&mut self, func: &mut Func, cx: &mut Context, leaving: &mut Vec<Inst>) {
        let (loops, id, mut exits) = (self.loops, self.id, None);
        for &block in loops.blocks(id).iter().rev().filter(|&&block| loops.innermost(block) == Some(id)) {
            let mut previous = func.last(block);
            while let Some(inst) = previous {
                previous = func.previous(inst);
                let users = || func.uses(inst.into()).map(|slot| func.use_block(slot));
                let is_load = func.op(inst) == Opcode::Load && func.head(inst).is_simple_access();
                if !is_load && !func.op(inst).is_pure() && !func.intrinsic(inst).is_pure() {
                    continue;
                }
                if users().any(|user| loops.contains(id, user)) {
                    // The code generator finds a place for a cast or an address by itself.
                    let is_work = func.op(inst).is_compare() || matches!(func.op(inst), Opcode::Select | Opcode::Call);
                    let only_leaves = || func.users(inst.into()).all(|user| !loops.contains(id, func.block_of(user)));
                    leaving
                        .extend((is_work && func.use_count(inst.into()) <= MAX_EDGES && only_leaves()).then_some(inst));
                    continue;
                }
                if func.use_count(inst.into()) == 0 {
                    func.erase(inst);
                    continue;
                }
                // Nothing may write or free its bytes between the load and the exit.
                if is_load && (!self.memory.is_read_only(func) || self.memory.declares_scopes) {
                    continue;
                }
                let leads_to_all = |exit| users().all(|user| self.dom.dominates(exit, user));
                let exits = exits.get_or_insert_with(|| exit_blocks(func, loops, id)).iter().copied().take(MAX_EXITS);
                let home =
                    exits.filter(|&exit| leads_to_all(exit)).find(|&exit| is_dedicated_exit(func, loops, id, exit));
                if let Some(before) = home.and_then(|exit| func.insertion_point(exit)) {
                    func.place_before(inst, before);
                    cx.count("sunk");
                }
            }
        }
    }
}
