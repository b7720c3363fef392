//! Trades a branch for running a few harmless instructions on both paths.

use irmill_analysis::pointers::{is_speculatable_load, underlying_object};
use irmill_ir::{AttachmentKind, Block, Func, Head, Inst, Intrinsic, MdId, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::Queue;
use crate::edit::Builder;
use crate::edit::cfg::{copy_incoming, keep_only_loop_hints, remove_block, set_incoming};
use crate::thread::test_of_constant_entry;

/// What both arms of a branch may cost together, and how many selects may replace it.
const ARM_BUDGET: u32 = 4;
const MAX_SELECTS: usize = 3;
/// What they may cost if the branch is likely to be mispredicted.
const ERRATIC_BUDGET: u32 = 6;
/// What a second condition may cost, its compare included.
const CONDITION_BUDGET: u32 = 2;
/// A branch that goes one way this many times as often as the other is cheaper than any select.
const PREDICTABLE: u64 = 100;

/// The cost of running all of a block but its terminator, if that is harmless and within the budget.
fn speculation_cost(func: &Func, block: Block, budget: u32) -> Option<u32> {
    // What an instruction of the block says of a pointer is forgotten when it is hoisted.
    let is_vouched_for_here = |load: Inst| {
        underlying_object(func, func.operand(load, 0)).as_inst().is_some_and(|def| func.block_of(def) == block)
    };
    let mut total = 0;
    for (count, inst) in func.insts(block).take_while(|&inst| !func.op(inst).is_terminator()).enumerate() {
        total += match func.op(inst) {
            Opcode::Load if is_speculatable_load(func, inst) && !is_vouched_for_here(inst) => 1,
            Opcode::Call if func.intrinsic(inst) == Intrinsic::Assume => 0,
            _ if !func.is_speculatable(inst) => return None,
            _ if only_serves_assumption(func, inst) => 0,
            Opcode::Trunc
            | Opcode::BitCast
            | Opcode::PtrToInt
            | Opcode::IntToPtr
            | Opcode::Freeze
            | Opcode::ExtractValue
            | Opcode::InsertValue => 0,
            Opcode::Gep if func.operands(inst)[1..].iter().all(|index| index.is_const()) => 0,
            Opcode::FDiv | Opcode::FRem => 2 * ARM_BUDGET,
            Opcode::Call if func.intrinsic(inst) == Intrinsic::Sqrt => 2 * ARM_BUDGET,
            Opcode::Call if func.module.types.scalar_kind(func.head(inst).ty).is_float() => ARM_BUDGET,
            op if op.is_int_division() => ARM_BUDGET,
            _ => 1,
        };
        if total > budget || count > 2 * ARM_BUDGET as usize {
            return None;
        }
    }
    (!func.is_address_taken(block)).then_some(total)
}

/// Whether an instruction goes when an assumption of its block does.
fn only_serves_assumption(func: &Func, inst: Inst) -> bool {
    let next = |&inst: &Inst| func.sole_user(inst.into()).filter(|&user| func.block_of(user) == func.block_of(inst));
    func.module.declares(Intrinsic::Assume)
        && std::iter::successors(next(&inst), next)
            .take(ARM_BUDGET as usize)
            .any(|user| func.intrinsic(user) == Intrinsic::Assume)
}

/// Moves all of a block but its terminator before `before`.
fn hoist(func: &mut Func, block: Block, before: Inst) {
    while let Some(inst) = func.first(block).filter(|&inst| !func.op(inst).is_terminator()) {
        if func.intrinsic(inst) == Intrinsic::Assume {
            func.erase(inst);
            continue;
        }
        func.forget_context(inst);
        func.notes_mut(inst).location = func.notes(before).location;
        func.place_before(inst, before);
    }
}

fn is_predictable(func: &Func, branch: Inst) -> bool {
    let metadata = &func.module.metadata;
    let weight = |id: MdId| func.as_int(metadata.get(id).as_value()?)?.to_u64();
    func.attached(branch, AttachmentKind::PROF).is_some_and(|weights| match *metadata.get(weights).refs {
        [.., first, second] => {
            weight(first).zip(weight(second)).is_some_and(|(a, b)| a.max(b) / PREDICTABLE > a.min(b))
        }
        _ => false,
    })
}

/// Whether a condition asks which of two integers is greater, when one was just loaded and the other is data too. That
/// is seldom a bound, and so follows no pattern.
fn orders_data(func: &Func, condition: Value) -> bool {
    let is_data = |&value: &Value| func.op_of(value) == Opcode::Load || func.op_of(value).is_binary();
    func.def(condition, Opcode::ICmp).is_some_and(|test| {
        let sides = func.operands(test);
        !func.head(test).predicate().is_equality()
            && func.module.types.is_int(func.ty(sides[0]))
            && sides.iter().all(is_data)
            && sides.iter().any(|&side| func.op_of(side) == Opcode::Load)
    })
}

/// A phi, and its values for two predecessors.
type Choice = (Inst, [Value; 2]);

/// The phis of `join` that tell two of its predecessors apart, with both values, if there are few enough for selects.
fn differing_phis(func: &Func, join: Block, sources: [Block; 2]) -> Option<SmallVec<[Choice; 4]>> {
    let entries = func
        .phis(join)
        .map(|phi| (phi, sources.map(|from| func.incoming_from(phi, from).expect("an entry for the edge"))));
    let differing: SmallVec<_> = entries.filter(|(_, [first, second])| first != second).take(MAX_SELECTS + 1).collect();
    (differing.len() <= MAX_SELECTS).then_some(differing)
}

/// Turns a triangle or diamond into selects.
pub(super) fn flatten(func: &mut Func, block: Block, awaits_threading: bool) -> Option<&'static str> {
    let (condition, targets) = func.branch(block)?;
    let exit_of = |arm: Block| func.jump_target(arm).filter(|_| func.predecessor_count(arm) == 1 && arm != block);
    let (join, sources) = match targets.map(exit_of) {
        [Some(join), other] if other == Some(join) => (join, targets),
        [Some(join), _] if join == targets[1] => (join, [targets[0], block]),
        [_, Some(join)] if join == targets[0] => (join, [block, targets[1]]),
        _ => return None,
    };
    let arms = || sources.into_iter().filter(move |&source| source != block);
    let cost = arms().try_fold(0, |cost, arm| Some(cost + speculation_cost(func, arm, ARM_BUDGET)?))?;
    if cost > ARM_BUDGET && (cost > ERRATIC_BUDGET || !orders_data(func, condition)) {
        // Without what both start with, they may fit.
        return super::common::hoist(func, block);
    }
    let (branch, differing) = (func.terminator(block), differing_phis(func, join, sources)?);
    // Where other paths meet too, the phis stay, so less is gained.
    let only_passes_on = || {
        func.first_non_phi(join) == func.terminator(join)
            && func.jump_target(join).is_some_and(|next| func.predecessor_count(next) > 1 && next != block)
    };
    let is_shared = func.predecessor_count(join) > 2 || only_passes_on();
    // A ladder of tests mostly ends at its first, so its later rungs are not all worked out.
    let is_ladder = cost >= ARM_BUDGET && arms().any(|arm| func.insts(arm).any(|inst| func.op(inst) == Opcode::Select));
    if is_ladder
        || is_shared && cost + differing.len() as u32 > 2
        || (cost > 0 || !differing.is_empty()) && is_predictable(func, branch)
    {
        return None;
    }
    // Threading removes the second branch, where selects would hide from it what the first has found.
    if awaits_threading && differing.iter().any(|&(phi, _)| test_of_constant_entry(func, phi).is_some()) {
        return None;
    }
    // What the branch says of a dividend may yet make its division cheaper.
    let divides = |arm| func.insts(arm).any(|inst| matches!(func.op(inst), Opcode::SDiv | Opcode::SRem));
    if awaits_threading && arms().any(divides) {
        return None;
    }
    let hints = arms().find_map(|arm| func.attached(func.terminator(arm), AttachmentKind::LOOP));
    arms().for_each(|arm| hoist(func, arm, branch));
    if !sources.contains(&block) {
        copy_incoming(func, join, sources[0], block, |value| value);
    }
    for (phi, [if_true, if_false]) in differing {
        let chosen = Builder::new(func, branch).select(condition, if_true, if_false);
        set_incoming(func, phi, block, chosen);
    }
    func.redefine(branch, Head::new(Opcode::Br, TypeId::VOID), &[join.into()]);
    keep_only_loop_hints(func, branch);
    if let Some(hints) = hints {
        func.attach(branch, AttachmentKind::LOOP, hints);
    }
    arms().for_each(|arm| _ = remove_block(func, arm));
    crate::edit::erase_if_dead(func, condition);
    Some("branches made selects")
}

/// The integer that a condition compares with a constant.
fn subject(func: &Func, condition: Value) -> Option<Value> {
    let [tested, bound] = func.leading(func.def(condition, Opcode::ICmp)?);
    let offset = func.def(tested, Opcode::Add).filter(|&add| func.operand(add, 1).is_const());
    func.as_int(bound).and(Some(offset.map_or(tested, |add| func.operand(add, 0))))
}

/// Where a branch leads to a second one, and the two share a target, branches once on both conditions.
pub(super) fn join_branches(
    func: &mut Func,
    block: Block,
    queue: &Queue,
    awaits_threading: bool,
) -> Option<&'static str> {
    let (first, targets) = func.branch(block)?;
    let (side, (second, further), differing) = (0..2).find_map(|side| {
        let (inner, shared) = (targets[side], targets[1 - side]);
        let next = func.branch(inner).filter(|(_, further)| further.contains(&shared) && further[0] != further[1])?;
        if inner == block
            || func.predecessor_count(inner) != 1
            || queue.is_header(block) && next.1.contains(&block) && shared != block
        {
            return None;
        }
        // The threader needs to know which test failed, unless the two become one test of a range.
        let is_range = subject(func, first).is_some_and(|tested| subject(func, next.0) == Some(tested));
        if awaits_threading && !is_range {
            return None;
        }
        let cost = speculation_cost(func, inner, CONDITION_BUDGET)?;
        // Two tests of one value that give different results are rungs of a ladder, which mostly ends at the first.
        let differing = differing_phis(func, shared, [inner, block])
            .filter(|differing| differing.is_empty() || cost <= 1 && differing.len() == 1 && !is_range)?;
        Some((side, next, differing))
    })?;
    let (inner, shared, branch) = (targets[side], targets[1 - side], func.terminator(block));
    let inner_branch = func.terminator(inner);
    let hints = [branch, inner_branch].map(|branch| func.attached(branch, AttachmentKind::LOOP));
    if is_predictable(func, branch)
        || hints[0].is_some() && (hints[1].is_some() || further.iter().all(|&next| queue.is_header(next)))
    {
        return None;
    }
    hoist(func, inner, branch);
    let mut builder = Builder::new(func, branch);
    for (phi, [by_inner, direct]) in differing {
        let chosen =
            if side == 0 { builder.select(first, by_inner, direct) } else { builder.select(first, direct, by_inner) };
        set_incoming(builder.func, phi, block, chosen);
    }
    // The select keeps poison in the second condition from mattering where it was not evaluated.
    let to_shared = Value::bool(further[0] == shared);
    let both =
        if side == 0 { builder.select(first, second, to_shared) } else { builder.select(first, to_shared, second) };
    copy_incoming(func, further[usize::from(further[0] == shared)], inner, block, |value| value);
    func.redefine(branch, Head::new(Opcode::CondBr, TypeId::VOID), &[both, further[0].into(), further[1].into()]);
    keep_only_loop_hints(func, branch);
    if let Some(hints) = hints[1] {
        func.attach(branch, AttachmentKind::LOOP, hints);
    }
    remove_block(func, inner);
    Some("branches joined")
}
