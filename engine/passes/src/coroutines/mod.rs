//! C++20 coroutines. `coro-split` makes three functions of each: the ramp, which is what is called, and two that go on
//! from a suspension, to resume or to destroy it. They share a `frame`. Once the ramp is inlined, `coro-elide` may put
//! that on the caller's stack, and `coro-cleanup` removes the marks that it needed.
//!
//! A handle points to the frame. As in LLVM's code, that starts with the two functions and the promise, and the first
//! function is null once the coroutine is done.

mod debug;
mod elide;
mod frame;
mod handles;
mod split;

use irmill_ir::{Bump, Func, GlobalId, Inst, Intrinsic, Module, TypeId};

pub use elide::elide_frames;

use crate::Context;

const FAST_CALL: u16 = 8;

/// What follows `llvm.coro.` in the name of a function, without the types in it.
fn stem(module: &Module, id: GlobalId) -> Option<&str> {
    let name = (module.intrinsic(id) == Intrinsic::Other).then(|| module.strings.get(module.global(id).name))?;
    let name = str::from_utf8(name.strip_prefix(b"llvm.coro.")?).ok()?;
    Some(name.strip_suffix(".i32").or(name.strip_suffix(".i64")).unwrap_or(name))
}

fn stem_of<'f>(func: &'f Func, inst: Inst) -> Option<&'f str> {
    stem(func.module, func.op(inst).is_call().then(|| func.operand(inst, 0).as_global())??)
}

/// In the order of the code.
fn calls_of(func: &Func, wanted: &str) -> Vec<Inst> {
    func.all_insts().filter(|&inst| stem_of(func, inst) == Some(wanted)).collect()
}

fn pointer_size(module: &Module) -> u64 {
    module.types.alloc_size(TypeId::PTR).expect("a pointer has a size")
}

/// Thaws each function that calls any of the intrinsics, and freezes it again.
fn edit_users(module: &mut Module, mut edit: impl FnMut(&mut Func)) {
    if !module.order.iter().any(|&id| stem(module, id).is_some()) {
        return;
    }
    let is_ours = |value: irmill_ir::Value| value.as_global().is_some_and(|id| stem(module, id).is_some());
    let users: Vec<_> =
        module.definitions().filter(|&id| module.frozen(id).operands().iter().copied().any(is_ours)).collect();
    let mut arena = Bump::new();
    for id in users {
        arena.reset();
        let func = &mut Func::thaw(module, id, &arena);
        edit(func);
        func.freeze();
    }
}

pub fn split_coroutines(module: &mut Module, cx: &mut Context) {
    let mut noop = None;
    edit_users(module, |func| {
        cx.count_many("uses of handles", handles::lower(func, &mut noop));
        if handles::is_unsplit(func) {
            cx.start_function();
            let outcome = split::split(func, cx);
            cx.count(outcome.err().unwrap_or("coroutines"));
        }
    });
}

pub fn clean_up(module: &mut Module, cx: &mut Context) {
    let mut noop = None;
    edit_users(module, |func| {
        cx.count_many("uses of handles", handles::lower(func, &mut noop));
        if !handles::is_unsplit(func) {
            cx.count_many("marks", handles::remove_marks(func));
        }
    });
}
