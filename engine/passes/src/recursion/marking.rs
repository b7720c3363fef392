//! Marks as `tail` the calls that cannot reach the caller's stack: they are given no pointer into it, and none has
//! escaped on any path to them.

use irmill_ir::{AttrKind, Func, Inst, Intrinsic, Opcode, TailKind, Value};
use smallvec::SmallVec;

use crate::Context;

/// Returns the function's direct calls of itself that are marked, now or from before.
pub(super) fn mark_tail_calls(func: &mut Func, cx: &mut Context) -> Vec<Inst> {
    let (mut calls, mut roots) = (SmallVec::<[Inst; 32]>::new(), SmallVec::<[Value; 16]>::new());
    for inst in func.insts_of([Opcode::Alloca, Opcode::Call]) {
        if func.op(inst) == Opcode::Alloca {
            roots.push(inst.into());
        } else if !func.intrinsic(inst).is_hint() && has_only_harmless_bundles(func, inst) {
            calls.push(inst);
        }
    }
    let own = func.module.attrs.of_function(func.global().attrs);
    if calls.is_empty()
        || func.calls_returns_twice()
        || func.module.string_attr(own, "disable-tail-calls") == Some(b"true")
    {
        return Vec::new();
    }
    let is_copy = |index| {
        [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated]
            .into_iter()
            .any(|kind| func.arg_attr(index, kind).is_some())
    };
    roots.extend((0..func.args().len()).filter(|&index| is_copy(index)).map(Value::arg));
    if !roots.is_empty() {
        let stack = Stack::of(func, roots);
        calls.retain(|call| !stack.may_reach(func, *call));
    }

    let (mut marked, mut self_calls) = (0, Vec::new());
    for inst in calls {
        let head = func.head(inst);
        if head.tail() == TailKind::None && func.intrinsic(inst) != Intrinsic::StackRestore {
            func.set_tail(inst, TailKind::Tail);
            marked += 1;
        }
        if func.operand(inst, 0) == func.id().into() && head.tail() != TailKind::NoTail {
            let call = func.call(inst);
            let matches = call.function.is_some()
                && !call.has_bundles()
                && call.signature.calling_convention == func.global().calling_convention;
            self_calls.extend(matches.then_some(inst));
        }
    }
    cx.count_many("marked", marked);
    self_calls
}

/// These say how the callee is checked or its result is claimed. Others may need the caller's frame.
fn has_only_harmless_bundles(func: &Func, call: Inst) -> bool {
    let mut tags = func.call(call).signature.bundles.iter().map(|bundle| func.module.strings.get(bundle.tag));
    tags.all(|tag| matches!(tag, b"kcfi" | b"ptrauth" | b"clang.arc.attachedcall"))
}

/// Where pointers into the stack go.
struct Stack {
    /// By row: whether the instruction uses such a pointer.
    touches: Vec<bool>,
    /// By block: its first instruction that runs with an escaped pointer about.
    escaped_from: Vec<Option<Inst>>,
}

impl Stack {
    fn of(func: &Func, mut work: SmallVec<[Value; 16]>) -> Self {
        let mut stack = Self { touches: vec![false; func.rows()], escaped_from: vec![None; func.block_rows()] };
        let mut exposed = Vec::new();
        while let Some(pointer) = work.pop() {
            for slot in func.uses(pointer) {
                let (user, index) = (func.user(slot), func.operand_index(slot));
                // What is passed by value is copied before the call starts.
                let is_copied = || index > 0 && func.call(user).arg_attr(index - 1, AttrKind::ByVal).is_some();
                if func.op(user).is_call() && is_copied() {
                    continue;
                }
                let is_new = !std::mem::replace(&mut stack.touches[user.index()], true);
                let escapes = match func.op(user) {
                    Opcode::Load | Opcode::ICmp => false,
                    Opcode::Store => index == 0,
                    Opcode::Gep | Opcode::Phi | Opcode::Select | Opcode::AddrSpaceCast => {
                        work.extend(is_new.then_some(user.into()));
                        false
                    }
                    op if op.is_call() => {
                        let call = func.call(user);
                        index == 0 || index > call.args.len() || call.may_capture(index - 1)
                    }
                    _ => true,
                };
                if escapes {
                    let block = func.block_of(user);
                    let first = &mut stack.escaped_from[block.index()];
                    exposed.extend(first.is_none().then_some(block));
                    *first = first.filter(|&first| func.comes_before(first, user)).or(Some(user));
                }
            }
        }
        while let Some(block) = exposed.pop() {
            for next in func.successors(block) {
                let before = std::mem::replace(&mut stack.escaped_from[next.index()], func.first(next));
                exposed.extend(before.is_none().then_some(next));
            }
        }
        stack
    }

    fn may_reach(&self, func: &Func, call: Inst) -> bool {
        let block = func.block_of(call);
        self.touches[call.index()]
            || self.escaped_from[block.index()]
                .is_some_and(|first| Some(first) == func.first(block) || !func.comes_before(call, first))
    }
}
