//! `early-cse`: one walk down the dominator tree that drops dead instructions, simplifies, and reuses equal values.

use irmill_ir::{DomTree, Func, Inst};

use crate::Context;
use crate::edit::{Walk, erase_with_operands};
use crate::numbering::Numbering;
use crate::simplify::simplify_inst;

pub fn run(func: &mut Func, cx: &mut Context) {
    let dom = cx.dom(func);
    let mut numbering = Numbering::new(func, &dom);
    for &block in dom.preorder() {
        numbering.enter(func, block);
        let mut walk = Walk::new(func, block);
        while let Some(inst) = walk.next(func) {
            if let Some(counter) = reuse(func, &dom, &mut numbering, inst) {
                cx.count(counter);
            }
        }
    }
}

/// The walk's step for one instruction. Gives the name of the counter for what it did.
#[inline]
pub(crate) fn reuse(func: &mut Func, dom: &DomTree, numbering: &mut Numbering, inst: Inst) -> Option<&'static str> {
    numbering.apply_truths(func, inst);
    if func.is_dead(inst) {
        erase_with_operands(func, inst);
        return Some("dead instructions");
    }
    // What has not changed since `instcombine` saw it is as simple as it gets.
    let simpler = if func.is_dirty(inst) { simplify_inst(func, dom, inst) } else { None };
    let Some(value) = simpler else { return numbering.visit(func, inst).apply(func, inst) };
    func.replace_uses(inst.into(), value);
    erase_with_operands(func, inst);
    Some("simplified")
}
