//! `adce`: erases all that no effect needs, dead cycles of phis included. `dce` leaves those.

use std::mem::replace;

use irmill_ir::{Func, Inst, Opcode};

use crate::Context;
use crate::edit::erase_if_dead;

pub fn erase_unused(func: &mut Func, cx: &mut Context) {
    let before = func.inst_count();
    func.unused_insts().collect::<Vec<_>>().into_iter().for_each(|inst| erase_if_dead(func, inst.into()));
    cx.count_many("erased", before - func.inst_count());
}

pub fn run(func: &mut Func, cx: &mut Context) {
    cx.count_many("unused scopes", crate::ipo::inline::erase_unused_scopes(func));
    // Whatever is dead leads to an unused instruction, or to a cycle through a phi.
    let mut suspects: Vec<Inst> = func.unused_insts().filter(|&inst| !func.has_effects(inst)).collect();
    suspects.extend(func.insts_of([Opcode::Phi]).filter(|&phi| func.use_count(phi.into()) > 0));
    if suspects.is_empty() {
        return;
    }
    let dead = dead_among(func, suspects);
    if dead.is_empty() {
        return;
    }
    let before = func.inst_count();
    dead.iter().for_each(|&inst| func.erase(inst));
    for &inst in &dead {
        func.copy_operands(inst).into_iter().for_each(|operand| erase_if_dead(func, operand));
    }
    cx.count_many("erased", before - func.inst_count());
}

/// Follows the suspects forwards until they meet effects, and gives those that meet none.
fn dead_among(func: &Func, mut suspects: Vec<Inst>) -> Vec<Inst> {
    let (mut is_suspect, mut needed, mut next) = (vec![false; func.rows()], Vec::new(), 0);
    suspects.iter().for_each(|inst| is_suspect[inst.index()] = true);
    while let Some(&inst) = suspects.get(next) {
        next += 1;
        if func.users(inst.into()).any(|user| func.has_effects(user)) {
            needed.push(inst);
        } else {
            suspects.extend(func.users(inst.into()).filter(|user| !replace(&mut is_suspect[user.index()], true)));
        }
    }
    needed.iter().for_each(|inst| is_suspect[inst.index()] = false);
    while let Some(inst) = needed.pop() {
        let operands = func.operands(inst).iter().filter_map(|operand| operand.as_inst());
        needed.extend(operands.filter(|def| replace(&mut is_suspect[def.index()], false)));
    }
    suspects.retain(|inst| is_suspect[inst.index()]);
    suspects
}
