//! `adce`: takes every instruction for dead until an effect is found to need it, so that dead cycles of phis go too.

use irmill_ir::{Func, Inst};

use crate::Context;

pub fn run(func: &mut Func, cx: &mut Context) {
    cx.count_many("unused scopes", crate::ipo::inline::erase_unused_scopes(func));
    let mut live = vec![false; func.rows()];
    let mut work: Vec<Inst> = func.insts_by_row().filter(|&inst| func.has_effects(inst)).collect();
    work.iter().for_each(|root| live[root.index()] = true);
    while let Some(inst) = work.pop() {
        let needed = func.operands(inst).iter().filter_map(|operand| operand.as_inst());
        work.extend(needed.filter(|def| !std::mem::replace(&mut live[def.index()], true)));
    }
    work.extend(func.insts_by_row().filter(|inst| !live[inst.index()]));
    cx.count_many("erased", work.len());
    work.into_iter().for_each(|inst| func.erase(inst));
}
