//! The last shape of the tests in a loop, above all those that leave it, chosen for the code generator.

use irmill_analysis::evolution::entry_and_next;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::solver::implied_parts;
use irmill_ir::{AttachmentKind, Attachments, Block, Flags, Func, Head, Inst, Opcode, Predicate, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use crate::Context;
use crate::edit::cfg::copy_incoming;
use crate::edit::{Builder, erase_if_dead};

/// The most branches that one test is split into.
const MAX_PARTS: usize = 4;
/// How far into a block selects are looked for.
const MAX_SEARCHED: usize = 12;

pub(super) fn shape_exits(func: &mut Func, cx: &mut Context) {
    if !cx.has_cycle(func) {
        return;
    }
    let (loops, heat) = (cx.loops(func), cx.heat(func));
    let (mut joined, mut ordered) = (Vec::new(), Vec::new());
    for id in loops.all().filter(|&id| heat.is_hot_loop(id)) {
        for &block in loops.blocks(id).iter().filter(|&&block| loops.innermost(block) == Some(id)) {
            let Some((condition, targets)) = func.branch(block) else { continue };
            cx.count_many("entries known on their edge", state_entries(func, block));
            cx.count_many("compares of numbers", forget_unordered(func, block).unwrap_or(0));
            if breaks_tie(func, condition) && targets[0] != targets[1] {
                ordered.push(block);
                continue;
            }
            let stays = loops.contains(id, targets[0]);
            if stays == loops.contains(id, targets[1]) {
                continue;
            }
            match func.def(condition, Opcode::ICmp) {
                Some(test) => {
                    cx.count_many("tests of the next count", test_next(func, &loops, id, test).iter().count())
                }
                // Weights speak of the whole test, and the code generator knows what to do with them.
                None if func.attached(func.terminator(block), AttachmentKind::PROF).is_some() => {}
                None => joined.push((block, stays)),
            }
        }
    }
    cx.count_many("ties tested apart", ordered.len());
    ordered.into_iter().for_each(|block| branch_on_tie(func, block));
    for (block, stays) in joined {
        // Either each part must hold for the loop to go on, or else any of them may.
        let added = Some(split(func, block, stays)).filter(|&added| added > 0);
        cx.count_many("exits split", added.unwrap_or_else(|| split(func, block, !stays)));
    }
}

/// Whether a condition is `a == b ? … : a < b`, as the order of pairs is.
fn breaks_tie(func: &Func, condition: Value) -> bool {
    let Some(select) = func.def(condition, Opcode::Select).filter(|_| func.has_one_use(condition)) else {
        return false;
    };
    let [Some(tie), Some(first), Some(second)] = func.leading(select).map(|part| func.def(part, Opcode::ICmp)) else {
        return false;
    };
    let [left, right] = func.leading(tie);
    let has_same_sides = |arm| [[left, right], [right, left]].contains(&func.leading(arm));
    func.head(tie).predicate().is_equality() && !right.is_const() && (has_same_sides(first) || has_same_sides(second))
}

/// Gives each arm of such a condition its own branch. Ties are rare, so the second keys mostly need not be compared.
fn branch_on_tie(func: &mut Func, block: Block) {
    let (branch, (condition, targets)) = (func.terminator(block), func.branch(block).expect("a test"));
    let [tie, if_true, if_false] = func.leading(condition.as_inst().expect("a select"));
    let ways = [if_true, if_false].map(|arm| {
        let (way, copy) =
            (func.add_block_after(block), func.duplicate(branch, |part| if part == condition { arm } else { part }));
        func.place_at_end(copy, way);
        targets.into_iter().for_each(|target| copy_incoming(func, target, block, way, |value| value));
        way.value()
    });
    targets.into_iter().for_each(|target| func.remove_incoming_edge(target, block));
    // It may be undef where both arms agree.
    let (tie, head) = (Builder::new(func, branch).freeze(tie), func.head(branch));
    func.redefine(branch, head, &[tie, ways[0], ways[1]]);
    func.notes_mut(branch).attachments = Attachments::NONE;
    erase_if_dead(func, condition);
}

/// Where a block gives up on a NaN, lets its choices by `<=` and `>=` take one either way, as `minsd` and `maxsd` need.
/// Says how many compares that changed.
fn forget_unordered(func: &mut Func, block: Block) -> Option<usize> {
    let (condition, targets) = func.branch(block)?;
    let test = func.def(condition, Opcode::FCmp)?;
    let ([left, right], predicate) = (func.leading(test), func.head(test).predicate());
    let side = [Predicate::Uno, Predicate::Ord].iter().position(|&known| known == predicate)?;
    let failing = Some(targets[side]).filter(|&failing| func.op(func.terminator(failing)) == Opcode::Unreachable)?;
    // Nothing follows the failing block, so all other users come after the test has passed.
    let is_early =
        |user| func.block_of(user) == failing || func.block_of(user) == block && func.op(user) != Opcode::Phi;
    let only_chooses = |user| {
        func.op(user) == Opcode::Select && func.block_of(user) == block && !func.users(user.into()).any(is_early)
    };
    let is_changed = |&compare: &Inst| {
        func.op(compare) == Opcode::FCmp
            && matches!(func.head(compare).predicate(), Predicate::Ole | Predicate::Oge)
            && [[left, right], [right, left]].contains(&func.leading(compare))
            && func.users(compare.into()).all(only_chooses)
    };
    let compares: SmallVec<[Inst; 2]> = func.insts_backwards(block).take(MAX_SEARCHED).filter(is_changed).collect();
    for &compare in &compares {
        let head = func.head(compare);
        let either = if head.predicate() == Predicate::Ole { Predicate::FUle } else { Predicate::FUge };
        func.set_head(compare, Head::compare(either, head.ty).with_flags(head.flags));
    }
    Some(compares.len())
}

/// Where a block has found a value equal to a constant, hands the constant to the phis that would get that value. What
/// follows then need not wait for it.
fn state_entries(func: &mut Func, block: Block) -> usize {
    let Some((condition, targets)) = func.branch(block).filter(|(_, targets)| targets[0] != targets[1]) else {
        return 0;
    };
    let Some(test) = func.def(condition, Opcode::ICmp) else { return 0 };
    let ([tested, constant], predicate) = (func.leading(test), func.head(test).predicate());
    if !predicate.is_equality() || func.as_int(constant).is_none() {
        return 0;
    }
    let entry = |phi: Inst| Some((phi, func.incoming(phi).position(|entry| entry == (tested, block))?));
    let entries: SmallVec<[_; 2]> =
        func.phis(targets[usize::from(predicate == Predicate::Ne)]).filter_map(entry).collect();
    entries.iter().for_each(|&(phi, position)| func.set_operand(phi, 2 * position, constant));
    entries.len()
}

/// Compares a counter after its step rather than before, so that the two values need not be kept at once.
fn test_next(func: &mut Func, loops: &Loops, id: Loop, test: Inst) -> Option<()> {
    let ([counter, bound], predicate) = (func.leading(test), func.head(test).predicate());
    let (phi, bound) = (func.def(counter, Opcode::Phi)?, func.as_int(bound)?);
    let is_own = func.block_of(phi) == loops.header(id) && func.has_one_use(test.into());
    let (_, next) = is_own.then(|| entry_and_next(func, loops, phi, id))??;
    let (add, latch) =
        (func.def(next, Opcode::Add).filter(|&add| func.operand(add, 0) == counter)?, loops.latch(func, id)?);
    let step = func.as_int(func.operand(add, 1)).filter(|step| step.is_one() && step.width() > 1)?;
    let (end, limit) = (func.terminator(latch), bound + step);
    // The step may be poison in the last round only, where nothing used it. So the test must itself rule out wrapping:
    // the counter starts within the bound, and goes on only while it is below.
    let start = func.as_int(entry_and_next(func, loops, phi, id)?.0)?;
    let goes_on_below = matches!(predicate, Predicate::Ult | Predicate::Slt)
        && func.branch(latch).is_some_and(|(_, targets)| targets[0] == loops.header(id));
    let is_small = !start.is_negative() && start.signed() <= bound.signed() && bound.signed() < limit.signed();
    if func.sole_user(test.into()) != Some(end) || !goes_on_below || !is_small {
        return None;
    }
    func.set_flags(add, Flags::NO_WRAP);
    let limit = func.module.int_value(func.body.head(phi).ty, limit);
    let stepped = Builder::new(func, end).compare(Predicate::Ne, next, limit);
    func.replace(test, stepped);
    Some(())
}

/// Gives each condition that a test needs for this truth a branch of its own, and says how many were added. A loop
/// mostly goes on, and for the same reason, so each is well predicted, and no flag has to pass through a register.
fn split(func: &mut Func, mut block: Block, truth: bool) -> usize {
    let (branch, (whole, targets)) = (func.terminator(block), func.branch(block).expect("a test that leaves"));
    let mut parts: SmallVec<[(Value, bool); MAX_PARTS]> = smallvec![(whole, truth)];
    let halves = |(index, &(part, truth)): (usize, &(Value, bool))| {
        Some((index, implied_parts(func, part, truth)))
            .filter(|(_, halves)| halves.len() == 2 && func.has_one_use(part))
    };
    while let Some((index, halves)) = parts.iter().enumerate().find_map(halves).filter(|_| parts.len() < MAX_PARTS) {
        parts.remove(index);
        parts.insert_from_slice(index, &halves);
    }
    let Some((&(last, last_truth), earlier @ [_, ..])) = parts.split_last() else { return 0 };
    let [passed, failed] = if truth { targets } else { [targets[1], targets[0]] };
    let ways = |part, truth, on: Block| {
        if truth { [part, on.into(), failed.into()] } else { [part, failed.into(), on.into()] }
    };
    let head = Head::new(Opcode::CondBr, TypeId::VOID);
    let (top, had_one_way_in) = (block, func.predecessor_count(failed) == 1);
    func.redefine(branch, head, &ways(last, last_truth, passed));
    for &(part, truth) in earlier {
        // It may be undef where a later part decides the whole. The last is reached only where it decides.
        let (frozen, rest) = (Builder::new(func, branch).freeze(part), func.add_block_after(block));
        func.place_at_end(branch, rest);
        let early = func.append(block, head, &ways(frozen, truth, rest));
        func.notes_mut(early).location = func.notes(branch).location;
        func.rename_incoming(passed, block, rest);
        copy_incoming(func, failed, block, rest, |value| value);
        block = rest;
    }
    erase_if_dead(func, whole);
    if had_one_way_in {
        choose_by_way_in(func, failed, top, earlier[0]);
    }
    earlier.len()
}

/// Makes phis of a block's selects on a condition that has this truth on every way in but that from `top`. What follows
/// then need not wait for the condition.
fn choose_by_way_in(func: &mut Func, block: Block, top: Block, (condition, truth): (Value, bool)) {
    let is_ready = |arm: &Value| arm.as_inst().is_none_or(|def| func.block_of(def) != block);
    let is_decided = |&user: &Inst| {
        func.op(user) == Opcode::Select
            && func.block_of(user) == block
            && func.operand(user, 0) == condition
            && func.operands(user)[1..].iter().all(is_ready)
    };
    let selects: SmallVec<[Inst; 2]> = func.insts(block).take(MAX_SEARCHED).filter(is_decided).collect();
    for select in selects {
        let ([_, if_true, if_false], ty) = (func.leading(select), func.ty(select));
        let phi = func.add_phi(block, ty);
        for from in func.predecessors(block).collect::<SmallVec<[Block; MAX_PARTS]>>() {
            func.add_incoming(phi, if (from == top) != truth { if_true } else { if_false }, from);
        }
        func.replace(select, phi.into());
    }
}
