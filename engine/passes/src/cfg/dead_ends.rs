//! Paths that cannot be taken: after a call that never returns, into `unreachable`, and unwinding that cannot happen
//! or does nothing.

use irmill_analysis::pointers::null_is_invalid;
use irmill_ir::{AttrKind, Block, Flags, Func, Inst, Intrinsic, Opcode, TailKind, Value};

use super::Queue;
use crate::edit::cfg::{cut_off, distinct_predecessors, drop_unwind_edge, keep_only_edge, remove_cases};
use crate::edit::erase_with_operands;

/// Ends each block at the first instruction that control never gets to or past, and says how many it ended.
pub(super) fn cut_after_dead_ends(func: &mut Func) -> usize {
    let ends: Vec<Inst> =
        func.disturbed_insts_of([Opcode::Store, Opcode::Call]).filter_map(|inst| first_never_run(func, inst)).collect();
    // Other functions name the slots that this lists, so it stays wherever it is.
    if !ends.is_empty() && func.insts(func.entry()).any(|inst| func.intrinsic(inst) == Intrinsic::LocalEscape) {
        return 0;
    }
    ends.into_iter().filter(|&inst| func.is_placed(inst).then(|| cut_off(func, inst)).is_some()).count()
}

#[inline]
fn first_never_run(func: &Func, inst: Inst) -> Option<Inst> {
    let is_invalid = |pointer: Value| {
        pointer.as_pooled().is_some()
            && (func.module.is_undef_or_poison(pointer)
                || func.module.is_zero(pointer) && null_is_invalid(func, pointer))
    };
    match func.op(inst) {
        Opcode::Store => {
            (is_invalid(func.operand(inst, 1)) && !func.flags(inst).contains(Flags::VOLATILE)).then_some(inst)
        }
        Opcode::Call => match func.intrinsic(inst) {
            Intrinsic::Assume => (func.operand(inst, 1) == Value::FALSE).then_some(inst),
            Intrinsic::None | Intrinsic::Trap if func.head(inst).tail() != TailKind::MustTail => func
                .next(inst)
                .filter(|&next| func.op(next) != Opcode::Unreachable && func.call(inst).has(AttrKind::NoReturn)),
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn simplify_invoke(func: &mut Func, block: Block) -> Option<&'static str> {
    let invoke = func.terminator(block);
    let pad = func.unwind_target(invoke)?;
    // Under structured exception handling, a callee that throws nothing can still fault into the handler.
    let is_landing_pad = func.op(func.first_non_phi(pad)) == Opcode::LandingPad;
    if !is_landing_pad || func.call(invoke).may_unwind() && !only_resumes(func, pad) {
        return None;
    }
    drop_unwind_edge(func, invoke);
    Some("invokes made calls")
}

/// Whether a landing pad catches nothing and does nothing but go on unwinding.
fn only_resumes(func: &Func, pad: Block) -> bool {
    let landing = func.first_non_phi(pad);
    let next_step = |inst: Inst| func.insts_after(inst).find(|&inst| !func.intrinsic(inst).is_lifetime());
    let Some(last) = next_step(landing).filter(|_| func.operands(landing).is_empty()) else { return false };
    match func.op(last) {
        Opcode::Resume => func.operand(last, 0) == landing.value(),
        Opcode::Br => {
            let shared = func.target(last, 0);
            let first = func.first_non_phi(shared);
            let resume = if func.intrinsic(first).is_lifetime() { next_step(first) } else { Some(first) };
            resume.is_some_and(|resume| {
                func.op(resume) == Opcode::Resume
                    && super::merge::passed_through(func, func.operand(resume, 0), shared, pad) == landing.value()
            })
        }
        _ => false,
    }
}

/// Erases what can only lead to a block's `unreachable`, and if that is all of the block, the edges into it.
pub(super) fn avoid_unreachable(func: &mut Func, block: Block, queue: &mut Queue) -> Option<&'static str> {
    let (last, before) = (func.terminator(block), func.epoch());
    let is_doomed = |func: &Func, inst: Inst| {
        func.always_continues(inst) && func.use_count(inst.into()) == 0 && !func.op(inst).is_pad()
    };
    while let Some(inst) = func.previous(last).filter(|&inst| is_doomed(func, inst)) {
        erase_with_operands(func, inst);
    }
    for from in
        distinct_predecessors(func, block).into_iter().filter(|_| func.previous(last).is_none()).collect::<Vec<_>>()
    {
        let jump = func.terminator(from);
        let other = func.successors(from).find(|&next| next != block);
        match (func.op(jump), other) {
            (Opcode::Br | Opcode::CondBr | Opcode::Switch, None) => cut_off(func, jump),
            (Opcode::CondBr, Some(other)) => keep_only_edge(func, from, other),
            // The default stays: it tells the code generator that no range check is needed.
            (Opcode::Switch, Some(_)) if func.cases(jump).any(|(_, target)| target == block) => {
                remove_cases(func, jump, |_, _, target| target == block);
            }
            _ => continue,
        }
        queue.push(from);
    }
    (func.epoch() != before).then_some("paths into unreachable")
}
