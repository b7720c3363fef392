//! `loop-vectorize`: puts a loop that runs several iterations at once in front of a counted loop, which then does the
//! remainder, or everything if pointers turn out to overlap.
//!
//! An inner loop's branches become masks. An outer loop is taken if its inner loops stay scalar and all lanes would
//! branch alike. All loops are planned before any block is added, so one set of analyses serves them all.

mod accesses;
mod carried;
mod dependences;
mod hints;
mod memory;
mod plan;
mod shape;
mod skeleton;
mod widen;
mod zip;

use irmill_analysis::alias::Alias;
use irmill_analysis::evolution::Evolution;
use irmill_ir::Func;

use super::target::Target;
use super::{Reason, require};
use crate::Context;
use crate::loops::form::canonical_loops;

pub fn vectorize_loops(func: &mut Func, cx: &mut Context) {
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    // The branch back stands for the loop's own statement, while its header starts with the body.
    let mut miss = |func: &Func, id, reason| {
        let branches = loops.latches(func, id).map(|latch| func.terminator(latch));
        cx.stats.loops.miss(reason, func, branches.chain(func.insts(loops.header(id))));
    };
    let target = match Target::of(func) {
        Ok(target) => target,
        Err(reason) => return loops.all().for_each(|id| miss(func, id, reason)),
    };
    let (mut evolution, mut alias) = (Evolution::new(dom, loops.clone()), Alias::new());
    let mut outcomes: Vec<Result<u32, Reason>> = vec![Err("the loop nest is too deep"); loops.len()];
    let mut plans = Vec::new();
    for id in loops.all().rev().filter(|&id| loops.is_shallow(id)) {
        let is_free = loops.nest(id).all(|inner| outcomes[inner.index()].is_err());
        let plan = require(is_free, "a loop inside it is vectorized instead")
            .and_then(|()| plan::plan(func, &mut evolution, &mut alias, target, id));
        match plan {
            Ok(plan) => {
                loops.nest(id).for_each(|inner| outcomes[inner.index()] = Ok(plan.bits));
                plans.push(plan);
            }
            Err(reason) => outcomes[id.index()] = Err(reason),
        }
    }
    for id in loops.all() {
        if let Err(reason) = outcomes[id.index()] {
            miss(func, id, reason);
        }
    }
    outcomes.into_iter().flatten().for_each(|bits| cx.stats.loops.hit(bits.into()));
    // Later loops come first: their plans name results of earlier ones, which are about to get phis.
    for plan in plans {
        cx.count(if plan.shape.is_nest { "outer loops vectorized" } else { "inner loops vectorized" });
        cx.count_many("overlap checks", plan.stages[0].check_count);
        cx.count_many("vector remainders", plan.stages.len() - 1);
        skeleton::build(func, &loops, plan);
    }
}
