//! `early-cse`: one walk down the dominator tree that drops dead instructions, simplifies, and reuses equal values.
//! `instsimplify` reuses none.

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

pub fn simplify_instructions(func: &mut Func, cx: &mut Context) {
    let dom = cx.dom(func);
    for &block in dom.reverse_postorder() {
        let mut walk = Walk::new(func, block);
        while let Some(inst) = walk.next(func) {
            if let Some(counter) = remove_if_needless(func, &dom, inst) {
                cx.count(counter);
            }
        }
    }
}

/// The walk's step for one instruction. Gives the name of the counter for what it did.
#[inline]
pub(crate) fn reuse(func: &mut Func, dom: &DomTree, numbering: &mut Numbering, inst: Inst) -> Option<&'static str> {
    numbering.apply_truths(func, inst);
    remove_if_needless(func, dom, inst).or_else(|| numbering.visit(func, inst).apply(func, inst))
}

#[inline(always)]
fn remove_if_needless(func: &mut Func, dom: &DomTree, inst: Inst) -> Option<&'static str> {
    if func.is_dead(inst) {
        erase_with_operands(func, inst);
        return Some("dead instructions");
    }
    // What has not changed since `instcombine` saw it is as simple as it gets.
    let value = func.is_dirty(inst).then(|| simplify_inst(func, dom, inst))??;
    func.replace_uses(inst.into(), value);
    erase_with_operands(func, inst);
    Some("simplified")
}
