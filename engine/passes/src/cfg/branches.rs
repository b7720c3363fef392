//! Conditional branches whose outcome is known, always or along some edge.

use irmill_analysis::solver::implied;
use irmill_ir::{Block, Func, Head, Inst, Opcode, Predicate, Value};

use super::Queue;
use super::merge::{can_skip, only_feeds_phis, skip};
use crate::edit::cfg::{copy_incoming, cut_off, distinct_predecessors, keep_only_edge, swap_arms};

/// `awaits_threading` leaves to the threader what follows from the branch above.
pub(super) fn fold(func: &mut Func, block: Block, awaits_threading: bool) -> Option<&'static str> {
    let (condition, [if_true, if_false]) = func.branch(block)?;
    if func.module.is_undef_or_poison(condition) {
        cut_off(func, func.terminator(block));
        return Some("branches folded");
    }
    let truth = match condition {
        _ if if_true == if_false => true,
        Value::TRUE | Value::FALSE => condition == Value::TRUE,
        _ => {
            let (earlier, targets) = func.branch(func.sole_predecessor(block).filter(|&from| from != block)?)?;
            let truth = targets[0] == block;
            if earlier == condition {
                truth
            } else {
                (!awaits_threading).then(|| implied(func, earlier, truth, condition))??
            }
        }
    };
    keep_only_edge(func, block, if truth { if_true } else { if_false });
    Some("branches folded")
}

/// In a block that only merges and branches on what it merged, sends each edge with a constant to where it will end up.
pub(super) fn thread_constant_phi(func: &mut Func, block: Block, queue: &mut Queue) -> Option<&'static str> {
    let (condition, targets) = func.branch(block)?;
    let (phi, last) = (func.def(condition, Opcode::Phi)?, func.terminator(block));
    if func.block_of(phi) != block
        || func.first_non_phi(block) != last
        || queue.is_header(block)
        || targets.contains(&block)
    {
        return None;
    }
    let is_local = |other| if other == phi { func.has_one_use(condition) } else { only_feeds_phis(func, other, block) };
    if !func.incoming(phi).any(|(value, _)| value.is_const()) || !func.phis(block).all(is_local) {
        return None;
    }
    let mut threaded = None;
    for from in distinct_predecessors(func, block) {
        let target = match func.incoming_from(phi, from) {
            Some(Value::TRUE) => targets[0],
            Some(Value::FALSE) => targets[1],
            _ => continue,
        };
        if !queue.is_header(target) && can_skip(func, from, block, target) {
            skip(func, from, block, target);
            func.retain_incoming(block, |other| other != from);
            queue.push(from);
            threaded = Some("edges threaded");
        }
    }
    threaded
}

/// Restates a branch on `!=`, `<=` or `>=` by the opposite compare. Where nothing tells the two ways apart, the code
/// generator falls through to the first, and it is tuned for this form.
pub(super) fn prefer_strict_test(func: &mut Func, branch: Inst) -> Option<()> {
    let condition = (func.op(branch) == Opcode::CondBr).then(|| func.operand(branch, 0))?;
    let compare = func.def(condition, Opcode::ICmp).filter(|_| func.has_one_use(condition))?;
    let (head, predicate) = (func.head(compare), func.head(compare).predicate());
    if predicate != Predicate::Ne && (predicate.is_equality() || !predicate.holds_when_equal()) {
        return None;
    }
    func.set_head(compare, Head::compare(predicate.inverse(), head.ty).with_flags(head.flags));
    swap_arms(func, branch);
    Some(())
}

/// Where a block only branches on a phi of compares, lets a predecessor branch on its own compare. The flags then need
/// not pass through a register.
pub(super) fn branch_on_each_compare(func: &mut Func, block: Block, queue: &Queue) -> Option<&'static str> {
    let ((condition, targets), branch) = (func.branch(block)?, func.terminator(block));
    let phi = func.def(condition, Opcode::Phi).filter(|&phi| func.first(block) == Some(phi))?;
    if func.next(phi) != Some(branch)
        || !func.has_one_use(condition)
        || queue.is_header(block)
        || targets.contains(&block)
    {
        return None;
    }
    let (compare, from) = func.incoming(phi).take(super::MAX_NEIGHBOURS).find(|&(value, from)| {
        let is_own = value.as_inst().is_some_and(|inst| func.op(inst).is_compare() && func.block_of(inst) == from);
        is_own && func.jump_target(from).is_some() && func.predecessor_count(block) > 1
    })?;
    let (jump, head, attachments) = (func.terminator(from), func.head(branch), func.notes(branch).attachments);
    func.remove_incoming_edge(block, from);
    func.redefine(jump, head, &[compare, targets[0].into(), targets[1].into()]);
    func.notes_mut(jump).attachments = attachments;
    targets.into_iter().for_each(|target| copy_incoming(func, target, block, from, |value| value));
    Some("branches moved to their compares")
}
