//! `early-cse`: one walk down the dominator tree that drops dead instructions, simplifies, and reuses equal values.

use irmill_ir::Func;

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
            numbering.apply_truths(func, inst);
            if func.is_dead(inst) {
                cx.count("dead instructions");
                erase_with_operands(func, inst);
            } else if let Some(value) = simplify_inst(func, &dom, inst) {
                cx.count("simplified");
                func.replace_uses(inst.into(), value);
                erase_with_operands(func, inst);
            } else if let Some(counter) = numbering.visit(func, inst).apply(func, inst) {
                cx.count(counter);
            }
        }
    }
}
