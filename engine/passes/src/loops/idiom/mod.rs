//! `loop-idiom`: loops that do what one call or instruction does.

mod bulk;
mod last_round;
mod linear;

use irmill_analysis::alias::Alias;
use irmill_analysis::evolution::Evolution;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Block, Func, Inst, Opcode, Value};

use super::form::canonical_loops;
use crate::Context;
use crate::edit::erase_if_dead;

pub fn replace_idioms(func: &mut Func, cx: &mut Context) {
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    let (mut evolution, mut alias, mut orphans) =
        (Evolution::new(dom.clone(), loops.clone()), Alias::new(), Vec::new());
    for id in loops.all().filter(|&id| loops.is_innermost(id)) {
        if !only_computes(func, &loops, id) {
            bulk::replace_writes(func, cx, &mut evolution, &mut alias, id, &mut orphans);
        } else if let Some(name) = last_round::skip_to_last_round(func, &mut evolution, id)
            .or_else(|| linear::look_up(func, &mut evolution, id))
        {
            cx.count(name);
            // What it knew of that loop no longer holds.
            evolution = Evolution::new(dom.clone(), loops.clone());
        }
    }
    // A loop that has lost its stores may be left with nothing but a result to work out.
    cx.is_reshaped |= !orphans.is_empty();
    orphans.into_iter().for_each(|value| erase_if_dead(func, value));
}

/// Whether a loop is a header and perhaps a latch, each with an exit, which may load but have no effect.
fn only_computes(func: &Func, loops: &Loops, id: Loop) -> bool {
    let is_harmless = |inst| func.op(inst) == Opcode::CondBr || !func.has_effects(inst);
    let is_exit = |&block: &Block| loops.is_exiting(func, id, block);
    loops.blocks(id).len() <= 2 && loops.insts(func, id).all(is_harmless) && loops.blocks(id).iter().all(is_exit)
}

fn is_used_outside(func: &Func, loops: &Loops, id: Loop, inst: Inst) -> bool {
    func.users(inst.into()).any(|user| !loops.contains(id, func.block_of(user)))
}

/// Makes the latch always leave. `loop-deletion` or `simplifycfg` then removes the back edge.
fn leave_at_once(func: &mut Func, loops: &Loops, id: Loop, latch: Block) {
    let branch = func.terminator(latch);
    let leaves_if_true = !loops.contains(id, func.target(branch, 1));
    func.set_operand(branch, 0, Value::bool(leaves_if_true));
}
