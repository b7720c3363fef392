//! `gvn`: the walk of `early-cse`, which also uses the equalities that branches establish, and searches all paths into
//! a load for its value.

mod equalities;
mod loads;
mod partial;
mod search;

use irmill_ir::{Func, Inst, Opcode};

use crate::Context;
use crate::early_cse::reuse;
use crate::edit::Walk;
use crate::numbering::Numbering;
use loads::Loads;

pub fn run(func: &mut Func, cx: &mut Context) {
    cx.remove_unreachable(func);
    let dom = cx.dom(func);
    let (mut numbering, mut loads) = (Numbering::new(func, &dom), Loads::new(func, cx, &dom));
    let (searches, heat) = (!cx.has_parameter("no-memdep"), cx.heat(func));
    for &block in dom.preorder() {
        numbering.enter(func, block);
        cx.count_many("equalities used", equalities::propagate(func, &dom, block));
        loads.enter(block);
        let mut walk = Walk::new(func, block);
        while let Some(inst) = walk.next(func) {
            let index = loads.reach(func, inst);
            let (is_load, location) = (func.op(inst) == Opcode::Load, func.notes(inst).location);
            let counter = reuse(func, &dom, &mut numbering, inst)
                .or_else(|| loads.eliminate(func, index.filter(|_| func.op(inst) == Opcode::Load && searches)?));
            if let Some(counter) = counter {
                cx.count(counter);
                if is_load {
                    cx.note(func, location, Ok(counter), Default::default());
                }
            }
        }
    }
    loads.finish(func);
    if cx.has_parameter("no-pre") {
        return;
    }
    let merges = dom.reverse_postorder().iter().copied();
    let merges = merges.filter(|&block| func.predecessor_count(block) > 1 && heat.is_hot(block));
    let binary: Vec<Inst> =
        merges.flat_map(|block| func.insts(block)).filter(|&inst| func.op(inst).is_binary()).collect();
    if binary.is_empty() {
        return;
    }
    let dom = cx.dom(func);
    let merged = binary.into_iter().filter_map(|inst| partial::eliminate(func, &dom, inst)).count();
    cx.count_many("partial redundancies", merged);
}
