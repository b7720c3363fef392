//! Merges a block with its only successor, and routes edges around blocks that do nothing.

use irmill_ir::{AttachmentKind, Block, Func, Inst, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

use super::Queue;
use crate::edit::cfg::{distinct_predecessors, has_movable_edges, move_tail};
use crate::edit::erase_with_operands;
use crate::simplify::simplify_phi;

/// A block with more edges into it is not searched for the edges that another block shares with it.
const MAX_SHARED_SEARCH: usize = 256;

#[inline]
pub(super) fn simplify_phis(func: &mut Func, block: Block) -> Option<&'static str> {
    let (mut next, mut changed) = (func.first_phi(block), false);
    while let Some(phi) = next {
        next = func.next_phi(phi);
        if !func.is_disturbed(phi) {
            continue;
        }
        if let Some(value) = simplify_phi(func, None, phi) {
            func.replace(phi, value);
            changed = true;
        } else if func.use_count(phi.into()) == 0 {
            erase_with_operands(func, phi);
            next = next.and_then(|next| func.surviving_from(next)).filter(|&next| func.op(next) == Opcode::Phi);
            changed = true;
        }
    }
    changed.then_some("phis simplified")
}

pub(super) fn absorb_successor(func: &mut Func, block: Block, queue: &mut Queue) -> Option<&'static str> {
    let next = func
        .jump_target(block)
        .filter(|&next| next != block && func.predecessor_count(next) == 1 && !func.is_address_taken(next))?;
    // A loop's token must be the first convergent operation of its block.
    if func.module.declares(Intrinsic::ConvergenceLoop)
        && func.insts(next).any(|inst| func.intrinsic(inst) == Intrinsic::ConvergenceLoop)
    {
        return None;
    }
    func.phis(next).collect::<SmallVec<[Inst; 4]>>().into_iter().for_each(|phi| func.disturb(phi));
    simplify_phis(func, next);
    let first = func.first(next).filter(|&first| func.op(first) != Opcode::Phi)?;
    let jump = func.terminator(block);
    func.erase(jump);
    let is_wide =
        |successor| func.predecessor_count(successor) > MAX_SHARED_SEARCH && func.first_phi(successor).is_some();
    if func.successors(next).any(is_wide)
        && block != func.entry()
        && !func.is_address_taken(block)
        && !queue.is_header(block)
    {
        // The merged block takes the lower one's name, which spares the search through those phis.
        func.move_tail(first, block);
        let top = func.first(block).expect("the instructions that were just moved");
        func.move_tail(top, next);
        func.replace_uses(block.into(), next.into());
        func.erase_block(block);
        return Some("blocks merged");
    }
    move_tail(func, first, block);
    func.erase_block(next);
    func.successors(block).for_each(|successor| queue.push(successor));
    Some("blocks merged")
}

/// What a phi of the next block gets when `block` is entered from `from`.
pub(super) fn passed_through(func: &Func, value: Value, block: Block, from: Block) -> Value {
    let phi = func.def(value, Opcode::Phi).filter(|&phi| func.block_of(phi) == block);
    phi.map_or(value, |phi| func.incoming_from(phi, from).expect("an entry for the edge"))
}

/// Whether the edges from `from` to `block` can lead straight to `target`: where `from` has an edge there already, the
/// phis must not tell the two apart.
pub(super) fn can_skip(func: &Func, from: Block, block: Block, target: Block) -> bool {
    let agrees = |phi: Inst| {
        let through = passed_through(func, func.incoming_from(phi, block).expect("an entry for the edge"), block, from);
        func.incoming_from(phi, from) == Some(through)
    };
    has_movable_edges(func, from)
        && (func.first_phi(target).is_none()
            || func.successors(from).all(|next| next != target)
            || func.phis(target).all(agrees))
}

/// Sends the edges from `from` to `block` straight to `target`. The phis of `block` keep their entries for them.
pub(super) fn skip(func: &mut Func, from: Block, block: Block, target: Block) {
    let last = func.terminator(from);
    let edges = func.replace_operand(last, block.into(), target.into());
    let mut next = func.first_phi(target);
    while let Some(phi) = next {
        let value = passed_through(func, func.incoming_from(phi, block).expect("an entry for the edge"), block, from);
        (0..edges).for_each(|_| func.add_incoming(phi, value, from));
        next = func.next_phi(phi);
    }
}

/// Whether a phi of `block` is used only by phis, on edges out of `block`.
pub(super) fn only_feeds_phis(func: &Func, phi: Inst, block: Block) -> bool {
    func.uses(phi.into()).all(|slot| func.op(func.user(slot)) == Opcode::Phi && func.use_block(slot) == block)
}

/// Removes a block that holds only phis and a jump.
pub(super) fn bypass(func: &mut Func, block: Block, queue: &mut Queue) -> Option<&'static str> {
    let jump = func.terminator(block);
    let target = func.target(jump, 0);
    let is_empty = func.previous(jump).is_none_or(|inst| func.op(inst) == Opcode::Phi);
    if !is_empty || block == target || block == func.entry() || func.is_address_taken(block) {
        return None;
    }
    // A loop keeps its one latch and its one way in.
    let merges = func.predecessor_count(block) > 1;
    if merges && (queue.is_header(block) || queue.is_header(target))
        || !func.phis(block).all(|phi| only_feeds_phis(func, phi, block))
    {
        return None;
    }
    if func.predecessor_count(target) > MAX_SHARED_SEARCH && func.first_phi(target).is_some() {
        return None;
    }
    let sources = distinct_predecessors(func, block);
    let hints = func.attached(jump, AttachmentKind::LOOP);
    let has_own_hints =
        |from: Block| func.attached(func.terminator(from), AttachmentKind::LOOP).is_some_and(|own| Some(own) != hints);
    if !sources.iter().all(|&from| can_skip(func, from, block, target) && (hints.is_none() || !has_own_hints(from))) {
        return None;
    }
    // A branch that closes two loops would give the hints of one, such as `mustprogress`, to both.
    let joins_latches = |&from: &Block| {
        (hints.is_some() || has_own_hints(from))
            && func.successors(from).any(|next| next != block && next != target && queue.is_header(next))
    };
    if queue.is_header(target) && sources.iter().any(joins_latches) {
        return None;
    }
    for &from in &sources {
        skip(func, from, block, target);
        if let Some(hints) = hints {
            func.attach(func.terminator(from), AttachmentKind::LOOP, hints);
        }
        queue.push_with_branch_above(func, from);
    }
    func.remove_incoming_edge(target, block);
    func.erase_block(block);
    Some("empty blocks")
}
