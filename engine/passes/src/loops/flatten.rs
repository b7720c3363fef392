//! `loop-flatten`: makes one loop of a nest whose inner loop only skips ahead, as that of a filtering iterator does.
//!
//! ```text
//! loop { loop { x = next(); if keeps(x) break }  use(x) }    →    loop { x = next(); if keeps(x) use(x) }
//! ```

use irmill_analysis::evolution::entry_and_next;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Block, Func, Inst, Intrinsic, Opcode};

use super::form::canonical_loops;
use crate::Context;
use crate::edit::cfg::distinct_predecessors;
use crate::vectorize::is_worth_preparing;

/// The most instructions in a nest.
const MAX_INSTS: usize = 64;

pub fn flatten_loops(func: &mut Func, cx: &mut Context) {
    let Some((_, loops)) = canonical_loops(func, cx) else { return };
    let nests: Vec<Loop> =
        loops.all().filter(|&id| loops.is_innermost(id) && suits(func, &loops, id) == Some(true)).collect();
    for inner in nests {
        let outer = loops.parent(inner).expect("a nest");
        cx.remark(func, &loops, outer, Ok("flattened"));
        flatten(func, loops.header(outer), loops.header(inner));
    }
}

/// Whether the outer header does nothing but enter the inner loop, both move one cursor alike, and vectors could do the
/// rest.
fn suits(func: &Func, loops: &Loops, inner: Loop) -> Option<bool> {
    let outer = loops.parent(inner).filter(|&outer| loops.preheader(func, inner) == Some(loops.header(outer)))?;
    let is_idle =
        |inst| matches!(func.op(inst), Opcode::Phi | Opcode::Br) || func.intrinsic(inst) == Intrinsic::NoAliasScopeDecl;
    let is_cursor = |phi: Inst| {
        let (entry, next) = entry_and_next(func, loops, phi, inner)?;
        let own = func.def(entry, Opcode::Phi).filter(|&own| func.block_of(own) == loops.header(outer))?;
        Some(entry_and_next(func, loops, own, outer)?.1 == next)
    };
    let is_plain = |(seen, inst)| {
        seen < MAX_INSTS
            && (!func.op(inst).is_call() || func.intrinsic(inst).is_pure() || func.intrinsic(inst).is_hint())
    };
    Some(
        func.insts(loops.header(outer)).all(is_idle)
            && func.phis(loops.header(inner)).any(|phi| is_cursor(phi) == Some(true))
            && loops.nest(outer).count() == 2
            && loops.insts(func, outer).enumerate().all(is_plain)
            && loops.metadata(func, inner).is_none()
            && loops
                .latch(func, inner)
                .is_some_and(|latch| func.branch(latch).is_some() || func.jump_target(latch).is_some())
            && is_worth_preparing(func, loops, outer),
    )
}

/// Lets the inner loop's back edge lead to the outer header. Alias scopes that are declared there only get shorter.
fn flatten(func: &mut Func, outer: Block, inner: Block) {
    let latch = distinct_predecessors(func, inner).into_iter().find(|&from| from != outer).expect("a latch");

    for phi in func.phis(outer).collect::<Vec<_>>() {
        func.add_incoming(phi, phi.into(), latch);
    }
    for phi in func.phis(inner).collect::<Vec<_>>() {
        let [entry, next] = [outer, latch].map(|from| func.incoming_from(phi, from).expect("an entry for the edge"));
        let (ty, own) = (func.ty(phi), func.def(entry, Opcode::Phi).filter(|&own| func.block_of(own) == outer));
        let merged = func.add_phi(outer, ty);
        for from in func.predecessors(outer).collect::<Vec<_>>() {
            let value = own.and_then(|own| func.incoming_from(own, from)).unwrap_or(entry);
            func.add_incoming(merged, value, from);
        }
        func.add_incoming(merged, next, latch);
        func.replace_uses(phi.into(), merged.into());
        func.erase(phi);
    }
    let jump = func.terminator(latch);
    let position = func.operands(jump).iter().position(|&operand| operand == inner.into()).expect("a back edge");
    func.set_operand(jump, position, outer.into());
}
