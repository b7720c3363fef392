//! `memcpyopt`: makes copies read and write their data's first and last homes, so that the stack slots between go.

mod fills;
mod forward;
mod slots;

use irmill_analysis::alias::Alias;
use irmill_ir::{Func, Inst, Intrinsic, Opcode};

pub(crate) use self::slots::use_constant_source;
use crate::Context;

pub fn run(func: &mut Func, cx: &mut Context) {
    shorten_chains(func, cx);
    let mut group = Vec::new();
    for block in fills::promising_blocks(func) {
        cx.count_many("stores made fills", fills::join(func, block, &mut group));
    }
}

fn shorten_chains(func: &mut Func, cx: &mut Context) {
    let is_copy = |func: &Func, inst| {
        matches!(func.intrinsic(inst), Intrinsic::Memcpy | Intrinsic::Memmove) && !func.call(inst).is_volatile()
    };
    let mut copies: Vec<Inst> = func.insts_of([Opcode::Call]).filter(|&inst| is_copy(func, inst)).collect();
    if copies.is_empty() {
        return;
    }
    let (dom, mut alias) = (cx.dom(func), Alias::new());
    copies.retain(|&copy| dom.is_reachable(func.block_of(copy)));
    copies.sort_unstable_by_key(|&copy| (dom.position(func.block_of(copy)), func.rank(copy)));
    for &copy in &copies {
        if forward::separate(func, &mut alias, copy).is_some() {
            cx.count("moves made copies");
        }
        if let Some(counter) = forward::read_origin(func, &mut alias, copy) {
            cx.count(counter);
        }
    }
    // Slots are merged by what the blocks show to come after, which a `longjmp` does not keep to.
    if func.calls_returns_twice() {
        return;
    }
    // Backwards, so that a chain of slots collapses into its last.
    for &copy in copies.iter().rev() {
        if !func.is_placed(copy) || func.intrinsic(copy) != Intrinsic::Memcpy {
            continue;
        }
        let counter = slots::use_source(func, &dom, &mut alias, copy)
            .or_else(|| slots::build_in_place(func, cx, &mut alias, copy));
        if let Some(counter) = counter {
            cx.count(counter);
        }
    }
}
