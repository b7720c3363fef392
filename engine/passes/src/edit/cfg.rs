//! Edits of the control-flow graph that keep phis right.

use irmill_ir::{AttachmentKind, Attachments, Block, DomTree, Func, Head, Inst, Md, MdId, Opcode, TypeId, Use, Value};
use irmill_ir::{Body, Module};
use smallvec::SmallVec;

use super::erase_if_dead;

/// Whether a block's edges can be sent elsewhere. Those of an `indirectbr` or `callbr` are named by address.
#[inline]
pub fn has_movable_edges(func: &Func, block: Block) -> bool {
    !matches!(func.op(func.terminator(block)), Opcode::IndirectBr | Opcode::CallBr)
}

/// Sends all edges from `predecessors` to `block` through a new block, which merges their phi entries. The block is
/// no pad, the predecessors are distinct, and their edges are movable.
pub fn split_predecessors(func: &mut Func, block: Block, predecessors: &[Block]) -> Block {
    let middle = if block == func.entry() { func.add_block_after(block) } else { func.add_block_before(block) };
    let jump = func.append_jump(middle, block);
    func.notes_mut(jump).location = func.notes(func.terminator(predecessors[0])).location;
    for &from in predecessors {
        let last = func.terminator(from);
        func.replace_operand(last, block.into(), middle.into());
    }
    let mut sorted = SmallVec::<[Block; 8]>::from_slice(predecessors);
    sorted.sort_unstable();
    let moves = |from: Block| sorted.binary_search(&from).is_ok();
    let mut next = func.first_phi(block);
    while let Some(phi) = next {
        let moved: SmallVec<[(Value, Block); 8]> = func.incoming(phi).filter(|&(_, from)| moves(from)).collect();
        let mut merged = moved[0].0;
        if moved.iter().any(|&(value, _)| value != merged) {
            let ty = func.head(phi).ty;
            let inner = func.add_phi(middle, ty);
            moved.iter().for_each(|&(value, from)| func.add_incoming(inner, value, from));
            merged = inner.into();
        }
        func.add_incoming(phi, merged, middle);
        next = func.next_phi(phi);
    }
    func.retain_incoming(block, |from| !moves(from));
    middle
}

/// Moves `first` and all after it, the terminator included, to the end of `to`.
pub fn move_tail(func: &mut Func, first: Inst, to: Block) {
    let from = func.block_of(first);
    func.move_tail(first, to);
    for successor in distinct(func.successors(to).filter(|&next| func.first_phi(next).is_some())) {
        func.rename_incoming(successor, from, to);
    }
}

/// In the order of their ids.
#[inline]
pub fn distinct_successors(func: &Func, block: Block) -> SmallVec<[Block; 4]> {
    distinct(func.successors(block))
}

/// In the order of their ids.
#[inline]
pub fn distinct_predecessors(func: &Func, block: Block) -> SmallVec<[Block; 4]> {
    distinct(func.predecessors(block))
}

#[inline]
fn distinct(blocks: impl Iterator<Item = Block>) -> SmallVec<[Block; 4]> {
    let mut found = SmallVec::new();
    blocks.for_each(|block| found.push(block));
    if found.len() > 1 {
        found.sort_unstable();
        found.dedup();
    }
    found
}

/// Gives each phi of `block` an entry for a new edge from `new`: its entry for `like`, mapped.
pub fn copy_incoming(func: &mut Func, block: Block, like: Block, new: Block, mut map: impl FnMut(Value) -> Value) {
    let mut next = func.first_phi(block);
    while let Some(phi) = next {
        let value = map(func.incoming_from(phi, like).expect("an entry for the edge"));
        func.add_incoming(phi, value, new);
        next = func.next_phi(phi);
    }
}

/// Replaces a branch or switch by a jump along one of its edges. The condition is erased if that leaves it dead.
pub fn keep_only_edge(func: &mut Func, block: Block, target: Block) {
    let last = func.terminator(block);
    let mut dropped: SmallVec<[Block; 4]> = func.successors(block).collect();
    dropped.swap_remove(dropped.iter().position(|&other| other == target).expect("an edge to the target"));
    for other in dropped {
        func.remove_incoming_edge(other, block);
    }
    let condition = func.operand(last, 0);
    func.redefine(last, Head::new(Opcode::Br, TypeId::VOID), &[target.into()]);
    // Loop hints may have been for an edge that is gone, and must not pass to another loop.
    func.notes_mut(last).attachments = Attachments::NONE;
    erase_if_dead(func, condition);
}

/// Drops the attachments that describe a terminator's edges, such as their weights.
pub fn keep_only_loop_hints(func: &mut Func, terminator: Inst) {
    let list = func.notes(terminator).attachments;
    func.body.notes_mut(terminator).attachments =
        func.module.metadata.retain_attached(list, |_, one| one.kind == AttachmentKind::LOOP);
}

/// Exchanges the targets of a conditional branch or the arms of a select, with their weights.
pub fn swap_arms(func: &mut Func, inst: Inst) {
    let [_, if_true, if_false] = func.leading(inst);
    func.set_operand(inst, 1, if_false);
    func.set_operand(inst, 2, if_true);
    if let Some(weights) = func.attached(inst, AttachmentKind::PROF) {
        let mut refs = SmallVec::<[MdId; 4]>::from_slice(func.module.metadata.get(weights).refs);
        if let [_, .., first, second] = &mut refs[..] {
            std::mem::swap(first, second);
        }
        let swapped = func.module.metadata.add(Md::tuple(&refs));
        func.attach(inst, AttachmentKind::PROF, swapped);
    }
}

/// Replaces `first`, which is no phi or pad, and all after it by `unreachable`.
pub fn cut_off(func: &mut Func, first: Inst) {
    let block = func.block_of(first);
    for successor in distinct_successors(func, block) {
        func.retain_incoming(successor, |from| from != block);
    }
    while let Some(inst) = func.next(first) {
        erase_used(func, inst);
    }
    poison_uses(func, first);
    func.insert(first, Head::new(Opcode::Unreachable, TypeId::VOID), &[]);
    func.erase(first);
}

/// Erases an instruction whose remaining users will never run.
fn erase_used(func: &mut Func, inst: Inst) {
    func.erase(inst);
    poison_uses(func, inst);
}

fn poison_uses(func: &mut Func, inst: Inst) {
    if func.use_count(inst.into()) > 0 {
        let ty = func.head(inst).ty;
        let nothing = if ty == TypeId::TOKEN { func.module.zero(ty) } else { func.module.poison(ty) };
        func.replace_uses(inst.into(), nothing);
    }
}

/// Erases the blocks that the entry does not reach, and says how many there were. Afterwards no instruction but a
/// phi can depend on itself.
pub fn remove_unreachable(func: &mut Func, dom: &DomTree) -> usize {
    if dom.preorder().len() == func.block_count() { 0 } else { remove_blocks(func, |block| !dom.is_reachable(block)) }
}

/// Erases blocks that no other block jumps to. One whose address is taken is left with only an `unreachable`.
pub fn remove_blocks(func: &mut Func, is_dead: impl Fn(Block) -> bool) -> usize {
    let dead: Vec<Block> =
        func.blocks().filter(|&block| is_dead(block) && !is_empty_address_target(func, block)).collect();
    for survivor in distinct(dead.iter().flat_map(|&block| func.successors(block)).filter(|&next| !is_dead(next))) {
        func.retain_incoming(survivor, |from| !is_dead(from));
    }
    dead.iter().for_each(|&block| clear_block(func, block));
    dead.len()
}

/// Like [`remove_blocks`] for one block, in time that does not depend on the function. Says whether it did anything.
pub fn remove_block(func: &mut Func, block: Block) -> bool {
    if is_empty_address_target(func, block) {
        return false;
    }
    for successor in distinct_successors(func, block) {
        func.retain_incoming(successor, |from| from != block);
    }
    clear_block(func, block);
    true
}

fn is_empty_address_target(func: &Func, block: Block) -> bool {
    func.is_address_taken(block) && func.first(block).is_some_and(|first| func.op(first) == Opcode::Unreachable)
}

fn clear_block(func: &mut Func, block: Block) {
    while let Some(inst) = func.last(block) {
        erase_used(func, inst);
    }
    if func.is_address_taken(block) {
        func.append(block, Head::new(Opcode::Unreachable, TypeId::VOID), &[]);
    } else {
        func.erase_block(block);
    }
}

/// Removes the cases of a switch that `is_dead` accepts, given the constant and the target. Says how many there were.
pub fn remove_cases(func: &mut Func, switch: Inst, mut is_dead: impl FnMut(&Func, Value, Block) -> bool) -> usize {
    let (block, before) = (func.block_of(switch), func.cases(switch).len());
    for index in (2..func.operands(switch).len()).step_by(2).rev() {
        let target = func.target(switch, index + 1);
        if is_dead(func, func.operand(switch, index), target) {
            func.remove_incoming_edge(target, block);
            func.swap_remove_pair(switch, index);
            keep_only_loop_hints(func, switch);
        }
    }
    before - func.cases(switch).len()
}

/// Turns an `invoke` into a `call` and a jump to its normal target.
pub fn drop_unwind_edge(func: &mut Func, invoke: Inst) {
    let (block, count) = (func.block_of(invoke), func.operands(invoke).len() - 2);
    let (normal, unwind) = (func.target(invoke, count), func.target(invoke, count + 1));
    func.remove_incoming_edge(unwind, block);
    func.truncate_operands(invoke, count);
    let mut head = func.head(invoke);
    head.op = Opcode::Call;
    func.set_head(invoke, head);
    let jump = func.append_jump(block, normal);
    func.notes_mut(jump).location = func.notes(invoke).location;
    if func.notes(invoke).attachments != Attachments::NONE {
        let hints = func.attached(invoke, AttachmentKind::LOOP).unwrap_or_default();
        func.attach(jump, AttachmentKind::LOOP, hints);
        func.attach(invoke, AttachmentKind::LOOP, MdId::NULL);
        func.attach(invoke, AttachmentKind::PROF, MdId::NULL);
    }
}

/// The only target of a terminator, given the value of its condition.
pub fn decided_target(module: &Module, body: &Body, terminator: Inst, condition: Value) -> Option<Block> {
    match (body.op(terminator), module.as_int(condition)?) {
        (Opcode::CondBr, truth) => Some(body.target(terminator, if truth.is_one() { 1 } else { 2 })),
        (Opcode::Switch, _) => {
            let case = body.cases(terminator).find(|&(case, _)| case == condition);
            Some(case.map_or(body.target(terminator, 1), |(_, target)| target))
        }
        _ => None,
    }
}

/// Gives a phi this value on every edge from a block.
pub fn set_incoming(func: &mut Func, phi: Inst, from: Block, value: Value) {
    for index in (0..func.operands(phi).len()).step_by(2) {
        if func.target(phi, index + 1) == from {
            func.set_operand(phi, index, value);
        }
    }
}

/// For a walk that may not come to every use of a value: a phi's entries for one block must all change together.
pub fn set_use_on_edges(func: &mut Func, slot: Use, value: Value) {
    let (user, from) = (func.user(slot), func.use_block(slot));
    if func.op(user) == Opcode::Phi && func.successors(from).filter(|&to| to == func.block_of(user)).nth(1).is_some() {
        set_incoming(func, user, from, value);
    } else {
        func.set_use(slot, value);
    }
}
