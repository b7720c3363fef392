//! `memcpyopt`: makes copies read and write their data's first and last homes, so that the stack slots between go.

mod fills;
mod forward;
mod slots;

use irmill_analysis::alias::Alias;
use irmill_ir::{Func, Inst, Intrinsic, Opcode};

use crate::Context;

pub fn run(func: &mut Func, cx: &mut Context) {
    shorten_chains(func, cx);
    let (mut next, mut group) = (Some(func.entry()), Vec::new());
    while let Some(block) = next.filter(|_| func.may_contain(Opcode::Store)) {
        cx.count_many("stores made fills", fills::join(func, block, &mut group));
        next = func.next_block(block);
    }
}

fn shorten_chains(func: &mut Func, cx: &mut Context) {
    let is_copy = |func: &Func, inst| {
        matches!(func.intrinsic(inst), Intrinsic::Memcpy | Intrinsic::Memmove) && !func.call(inst).is_volatile()
    };
    if !func.may_contain(Opcode::Call) || !func.calls().any(|inst| is_copy(func, inst)) {
        return;
    }
    let (dom, mut alias) = (cx.dom(func), Alias::new());
    let blocks = dom.reverse_postorder().iter();
    let copies: Vec<Inst> = blocks.flat_map(|&block| func.insts(block)).filter(|&inst| is_copy(func, inst)).collect();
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
        let counter = slots::share_source(func, &dom, copy)
            .or_else(|| slots::read_source(func, &mut alias, copy))
            .or_else(|| slots::build_in_place(func, cx, &mut alias, copy));
        if let Some(counter) = counter {
            cx.count(counter);
        }
    }
}
