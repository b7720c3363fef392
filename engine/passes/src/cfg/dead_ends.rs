//! Paths that cannot be taken: after a call that never returns, into `unreachable`, and unwinding that cannot happen
//! or does nothing.

use irmill_analysis::pointers::null_is_invalid;
use irmill_ir::{AttrKind, Block, Flags, Func, Inst, Intrinsic, Opcode, TailKind, TypeId, Value};

use super::Queue;
use crate::edit::cfg::{cut_off, distinct_predecessors, drop_unwind_edge, keep_only_edge, remove_cases};
use crate::edit::{Builder, erase_with_operands};

/// How many phis, entries and users are searched for a fault, and how far down its block that may be.
const MAX_FOLLOWED: usize = 8;
const MAX_RUN: usize = 32;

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
            (Opcode::CondBr, Some(other)) => keep_only_possible_edge(func, from, other),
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

/// Drops a branch's other edge. What its condition says of a value that is used further is kept as an assumption.
fn keep_only_possible_edge(func: &mut Func, block: Block, target: Block) {
    let branch = func.terminator(block);
    let (condition, truth) = (func.operand(branch, 0), func.target(branch, 1) == target);
    let is_telling = |subject: Value| {
        subject.as_arg().is_some() || func.use_count(subject) > 1 || func.op_of(subject) == Opcode::Phi
    };
    let test = condition.as_inst().filter(|&test| matches!(func.op(test), Opcode::ICmp | Opcode::Trunc));
    if test.map_or(is_telling(condition), |test| func.operands(test).iter().copied().any(is_telling)) {
        let mut builder = Builder::new(func, branch);
        let holds = match builder.func.def(condition, Opcode::ICmp) {
            _ if truth => condition,
            Some(compare) => {
                let ([left, right], head) = (builder.func.leading(compare), builder.func.head(compare));
                builder.compare(head.predicate().inverse(), left, right)
            }
            None => builder.not(condition),
        };
        builder.call(Intrinsic::Assume, &[], TypeId::VOID, &[holds]);
    }
    keep_only_edge(func, block, target);
}

/// Removes an edge into a block on which a phi gets a constant that the block is sure to do something undefined with.
#[inline]
pub(super) fn drop_fatal_edge(func: &mut Func, block: Block, queue: &mut Queue) -> Option<&'static str> {
    func.first_phi(block)?;
    let may_fault =
        |&phi: &Inst| func.module.types.is_ptr(func.head(phi).ty) || func.module.declares(Intrinsic::Assume);
    let from = func.phis(block).take(MAX_FOLLOWED).filter(may_fault).find_map(|phi| {
        let mut entries = func
            .incoming(phi)
            .take(MAX_FOLLOWED)
            .filter(|&(value, _)| func.module.is_zero(value) || value == Value::TRUE);
        entries.find(|&(value, from)| from != block && is_fatal(func, phi, value)).map(|(_, from)| from)
    })?;
    let (jump, other) = (func.terminator(from), func.successors(from).find(|&next| next != block));
    match (func.op(jump), other) {
        (Opcode::Br, _) => cut_off(func, jump),
        (Opcode::CondBr, Some(other)) => keep_only_possible_edge(func, from, other),
        _ => return None,
    }
    queue.push_with_branch_above(func, from);
    Some("edges into undefined behaviour")
}

/// Whether the phi's block accesses memory through null, or assumes a falsehood, if the phi is this constant.
fn is_fatal(func: &Func, phi: Inst, constant: Value) -> bool {
    let block = func.block_of(phi);
    let users = |value: Value| func.users(value).take(MAX_FOLLOWED).filter(move |&user| func.block_of(user) == block);
    let is_null = func.module.types.is_ptr(func.ty(phi)) && null_is_invalid(func, constant);
    let accesses = |pointer: Value, user: Inst| {
        is_null
            && func.access(user).is_some_and(|(address, _)| address == pointer)
            && func.head(user).is_simple_access()
    };
    let is_assume = |user: &Inst| func.intrinsic(*user) == Intrinsic::Assume && !func.call(*user).has_bundles();
    let fault = users(phi.into()).find_map(|user| match (func.op(user), func.operands(user)) {
        (Opcode::Gep, &[base, ..]) if base == phi.value() && func.flags(user).contains(Flags::INBOUNDS) => {
            users(user.into()).find(|&access| accesses(user.into(), access))
        }
        (Opcode::ICmp, &[_, other]) if other == constant && !func.head(user).predicate().holds_when_equal() => {
            users(user.into()).find(is_assume)
        }
        (Opcode::Trunc, _) if func.module.is_zero(constant) => users(user.into()).find(is_assume),
        (Opcode::Xor, &[_, Value::TRUE]) if constant == Value::TRUE => users(user.into()).find(is_assume),
        _ => Some(user).filter(|user| constant == Value::FALSE && is_assume(user) || accesses(phi.into(), *user)),
    });
    let run = func.insts_from(func.first_non_phi(block)).take(MAX_RUN);
    fault.is_some_and(|fault| run.take_while(|&inst| func.always_continues(inst)).any(|inst| inst == fault))
}
