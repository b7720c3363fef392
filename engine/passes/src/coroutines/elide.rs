//! `coro-elide`: where a ramp has been inlined, the calls through its handle become direct. If the function also
//! destroys the coroutine on every way out, the frame moves to its stack.

use irmill_ir::{Align, AttrKind, Const, Func, GlobalId, Head, Inst, Opcode, TailKind, Type, TypeId, Value};
use rustc_hash::FxHashSet;

use super::handles::TABLE;
use super::{calls_of, stem_of};
use crate::Context;

/// A larger frame stays on the heap, since a thread's stack may be small.
const MAX_FRAME_BYTES: u64 = 64 << 10;

pub fn elide_frames(func: &mut Func, cx: &mut Context) {
    if func.module.find_intrinsic("llvm.coro.begin").is_none() {
        return;
    }
    for begin in calls_of(func, "begin") {
        let Some((id, parts)) = split_coroutine(func, begin) else { continue };
        let users =
            |value: Value, stem| Vec::from_iter(func.users(value).filter(|&user| stem_of(func, user) == Some(stem)));
        let (lookups, allocs, frees) =
            (users(begin.into(), "subfn.addr"), users(id.into(), "alloc"), users(id.into(), "free"));
        let is_only_use = users(id.into(), "begin").len() == 1 && !allocs.is_empty();
        let is_destroy = |&call: &Inst| {
            let lookup =
                func.operands(call).first().and_then(|callee| callee.as_inst()).filter(|one| lookups.contains(one));
            func.op(call).is_call() && lookup.is_some_and(|lookup| !func.module.is_zero(func.operand(lookup, 2)))
        };
        let ends: FxHashSet<Inst> = func.users(begin.into()).filter(is_destroy).chain(frees.iter().copied()).collect();
        // The ramp that this is may yet be inlined into a caller that destroys it.
        let is_contained = is_only_use && ends.len() > frees.len() && always_ends(func, begin, &ends);
        if is_contained && move_to_stack(func, begin, parts[0]) {
            let null = func.module.zero(TypeId::PTR);
            allocs.into_iter().for_each(|call| func.replace(call, Value::bool(false)));
            frees.into_iter().for_each(|call| func.replace(call, null));
            func.erase(id);
            cx.is_reshaped = true;
            cx.count("frames on the stack");
        }
        cx.count_many("direct calls", lookups.len());
        for lookup in lookups {
            let part = parts[usize::from(!func.module.is_zero(func.operand(lookup, 2)))];
            func.replace(lookup, part.into());
        }
    }
}

/// The `coro.id` and the two functions. LLVM's own split has a third function for frames on the stack, and is left
/// alone.
fn split_coroutine(func: &Func, begin: Inst) -> Option<(Inst, [GlobalId; 2])> {
    let id = func.operand(begin, 1).as_inst().filter(|&id| stem_of(func, id) == Some("id"))?;
    match func.module.constant(func.module.definitive_init(func.operand(id, TABLE).as_global()?)?)? {
        Const::Aggregate(&[resume, destroy, clean]) if destroy == clean => {
            Some((id, [resume.as_global()?, destroy.as_global()?]))
        }
        _ => None,
    }
}

/// Whether one of `ends` lies on each path from `begin` that leaves the function, or comes to `begin` again.
fn always_ends(func: &Func, begin: Inst, ends: &FxHashSet<Inst>) -> bool {
    let (mut work, mut seen) = (Vec::from_iter(func.next(begin)), FxHashSet::default());
    while let Some(first) = work.pop() {
        let leaves = |inst| {
            inst == begin
                || matches!(func.op(inst), Opcode::Ret | Opcode::Resume)
                || func.op(inst) != Opcode::Invoke && func.may_unwind_past(inst)
        };
        match func.insts_from(first).find(|&inst| ends.contains(&inst) || leaves(inst)) {
            Some(inst) if ends.contains(&inst) => {}
            Some(_) => return false,
            None => work.extend(
                func.successors(func.block_of(first))
                    .filter(|&next| seen.insert(next))
                    .filter_map(|next| func.first(next)),
            ),
        }
    }
    true
}

fn move_to_stack(func: &mut Func, begin: Inst, resume: GlobalId) -> bool {
    let table = &func.module.attrs;
    let number = |kind| table.find(table.of_param(func.module.global(resume).attrs, 0), kind).map(|attr| attr.int());
    let (Some(len @ ..=MAX_FRAME_BYTES), Some(align)) =
        (number(AttrKind::Dereferenceable), number(AttrKind::Align).and_then(Align::from_bytes))
    else {
        return false;
    };
    let calls: Vec<Inst> = func.insts_of([Opcode::Call]).collect();
    if calls.iter().any(|&call| func.head(call).tail() == TailKind::MustTail) {
        return false;
    }
    // `tail` says that a callee touches nothing on this stack.
    for call in calls {
        if func.head(call).tail() == TailKind::Tail {
            func.set_tail(call, TailKind::None);
        }
    }
    let bytes = func.module.types.add(Type::Array { element: TypeId::I8, len });
    let head = Head::new(Opcode::Alloca, TypeId::PTR).with_element(bytes).with_align(align);
    let first = func.first_non_phi(func.entry());
    let slot = func.insert(first, head, &[Value::index(1)]);
    func.replace(begin, slot.into());
    true
}
