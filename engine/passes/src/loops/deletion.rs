//! `loop-deletion`: removes loops that end, do nothing and yield nothing, and back edges that are never taken.

use std::rc::Rc;

use irmill_analysis::evolution::{Evolution, entry_and_next};
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{AttachmentKind, Block, Func, Inst, Intrinsic, MdId, Opcode, Value};

use super::form::{canonical_loops, exit_blocks};
use crate::Context;
use crate::edit::cfg::{copy_incoming, cut_off, keep_only_edge, remove_blocks};

pub fn delete_loops(func: &mut Func, cx: &mut Context) {
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    let mut evolution = None;
    let mut is_dead = vec![false; func.block_rows()];
    let (mut bypasses, mut single_runs) = (Vec::new(), Vec::new());
    // Backwards, since a loop's results may feed only a later one that is deleted.
    for id in loops.inside_out().into_iter().rev() {
        if is_dead[loops.header(id).index()] {
            continue;
        }
        let stays_inside = |user| loops.contains(id, func.block_of(user)) || is_dead[func.block_of(user).index()];
        if has_no_effects(func, &loops, id)
            && loops.insts(func, id).all(|inst| func.users(inst.into()).all(stays_inside))
            && let Some(preheader) = loops.preheader(func, id)
            && let Some(exit) = sole_outcome(func, &loops, id)
            && is_finite(func, evolution.get_or_insert_with(|| Evolution::new(dom.clone(), loops.clone())), id)
        {
            loops.blocks(id).iter().for_each(|block| is_dead[block.index()] = true);
            bypasses.push((preheader, exit));
        } else if runs_once(func, &loops, id) {
            single_runs.push(id);
        }
    }
    cx.count_many("deleted", bypasses.len());
    cx.count_many("back edges removed", single_runs.len());
    for &(preheader, (exiting, exit)) in &bypasses {
        copy_incoming(func, exit, exiting, preheader, |value| value);
        let jump = func.terminator(preheader);
        func.set_operand(jump, 0, exit.into());
    }
    if !bypasses.is_empty() {
        remove_blocks(func, |block| is_dead[block.index()]);
    }
    for id in single_runs {
        remove_back_edge(func, &loops, id);
    }
}

/// Whether skipping the loop would change nothing but its values and where it leaves to.
pub(crate) fn has_no_effects(func: &Func, loops: &Loops, id: Loop) -> bool {
    let is_idle = |inst: Inst| {
        matches!(func.op(inst), Opcode::Br | Opcode::CondBr | Opcode::Switch)
            || !func.has_effects(inst)
            || matches!(func.intrinsic(inst), Intrinsic::Assume)
    };
    loops.is_shallow(id) && loops.insts(func, id).all(is_idle)
}

/// Whether a loop without effects, and each loop in it, is sure to end.
pub(crate) fn is_finite(func: &Func, evolution: &mut Evolution, id: Loop) -> bool {
    let loops = Rc::clone(evolution.loops());
    loops.must_progress(func, id)
        || !loops.holds_irreducible_cycle(func, evolution.dom(), id)
            && loops
                .nest(id)
                .all(|inner| loops.must_progress(func, inner) || evolution.counts(func, inner).max.is_some())
}

/// An edge out of the loop that any other could be exchanged for.
pub(crate) fn sole_outcome(func: &Func, loops: &Loops, id: Loop) -> Option<(Block, Block)> {
    let [exit] = exit_blocks(func, loops, id)[..] else { return None };
    let is_uniform = |phi| {
        let mut values = func.incoming(phi).filter(|&(_, from)| loops.contains(id, from)).map(|(value, _)| value);
        let first = values.next();
        values.all(|value| Some(value) == first)
    };
    loops.exits(func, id).next().filter(|_| func.phis(exit).all(is_uniform))
}

/// Whether the header or the latch always leaves the loop. `indvars` makes such a test a constant.
fn runs_once(func: &Func, loops: &Loops, id: Loop) -> bool {
    let leaves = |block| {
        func.branch(block).is_some_and(|(condition, [if_true, if_false])| match condition {
            Value::TRUE => !loops.contains(id, if_true),
            Value::FALSE => !loops.contains(id, if_false),
            _ => false,
        })
    };
    loops.latch(func, id).is_some_and(|latch| {
        loops.innermost(latch) == Some(id)
            && (leaves(latch) || func.jump_target(latch).is_some() && leaves(loops.header(id)))
    })
}

fn remove_back_edge(func: &mut Func, loops: &Loops, id: Loop) {
    let (header, Some(latch)) = (loops.header(id), loops.latch(func, id)) else { return };
    for phi in func.phis(header).collect::<Vec<_>>() {
        if let Some((first, _)) = entry_and_next(func, loops, phi, id) {
            func.replace(phi, first);
        }
    }
    let exit = func.successors(latch).find(|&to| to != header);
    match exit {
        Some(exit) => {
            keep_only_edge(func, latch, exit);
            func.attach(func.terminator(latch), AttachmentKind::LOOP, MdId::NULL);
        }
        None => cut_off(func, func.terminator(latch)),
    }
}
