//! `loop-vectorize`: puts a loop that runs several iterations at once in front of a scalar loop, which then does the
//! remainder, or everything if a run-time check fails.
//!
//! An inner loop's branches become masks. An outer loop is taken if its inner loops stay scalar and all lanes would
//! branch alike. One that has 128-bit vectors already is left to [`doubling`], and one that stays scalar may still get
//! a scan that [`skips`] its idle iterations. All loops are planned before any block is added, so one set of analyses
//! serves them all.

mod accesses;
pub(super) mod assumptions;
mod best;
mod carried;
mod cycles;
mod dependences;
mod doubling;
mod exits;
pub(super) mod extents;
mod float_counters;
mod hints;
mod hoisting;
mod masked_stores;
mod memory;
mod narrow_counters;
mod packing;
mod periods;
mod plan;
mod reorder;
mod shape;
mod skeleton;
mod skips;
mod sums;
mod tables;
mod trailing;
mod widen;
mod zip;

use std::cmp::Reverse;
use std::rc::Rc;

use irmill_analysis::alias::Alias;
use irmill_analysis::evolution::Evolution;
use irmill_analysis::heat::Heat;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{AttrKind, DomTree, Func, Inst, Value};

use super::target::Target;
use super::{Reason, require};
use crate::edit::erase_if_dead;
use crate::loops::form::canonical_loops;
use crate::loops::hints::origin;
use crate::{Candidate, Context, Restriction, Stats};
use assumptions::Assumptions;
use doubling::Doubling;
pub(crate) use hints::mark_vectorized;
pub(super) use hints::{Defaults, Hints};
use plan::{Plan, Request};
use skips::Skip;

/// Counts the loops of an `optnone` function as missed. It stands in for `loop-vectorize`, which never sees them.
pub fn record_optnone_loops(func: &Func, stats: &mut Stats) {
    if func.has_attr(AttrKind::OptNone)
        && let Some(dom) = Some(DomTree::new(func)).filter(DomTree::has_cycle)
    {
        miss_all(func, &Loops::new(func, &dom), Restriction::OptNone, stats);
    }
}

fn miss_all(func: &Func, loops: &Loops, restriction: Restriction, stats: &mut Stats) {
    for id in loops.all() {
        stats.loops.record(missed(func, loops, id, restriction.reason(), Some(restriction)));
    }
}

fn missed(func: &Func, loops: &Loops, id: Loop, reason: Reason, restriction: Option<Restriction>) -> Candidate {
    let (location, weight) = (Candidate::locate_loop(func, loops, id), Candidate::weigh(func, loops, id));
    Candidate { function: func.global().name, location, outcome: Err(reason), costs: None, restriction, weight }
}

pub fn vectorize_loops(func: &mut Func, cx: &mut Context) {
    let loops = canonical_loops(func, cx).map_or_else(|| cx.loops(func), |(_, loops)| loops);
    if loops.is_empty() {
        return;
    }
    let target = match Target::of(func) {
        Ok(target) => target,
        Err(restriction) => return miss_all(func, &loops, restriction, cx.stats),
    };
    let (evolution, heat) = (Evolution::new(cx.dom(func), loops), cx.heat(func));
    Planned::new(func, evolution, &heat, target, Defaults::of(cx)).carry_out(func, cx);
}

enum Change {
    Widening(Box<Plan>),
    Doubling(Box<Doubling>),
    Skipping(Box<Skip>),
}

impl Change {
    /// Whether it gains so little that vectorizing a loop around it is better.
    fn gives_way(&self) -> bool {
        match self {
            Self::Widening(plan) => plan.keeps_order,
            Self::Doubling(_) => false,
            Self::Skipping(_) => true,
        }
    }
}

/// What is to become of a function's loops.
struct Planned {
    dom: Rc<DomTree>,
    loops: Rc<Loops>,
    records: Vec<Candidate>,
    /// Later loops come first: their plans name results of earlier ones, which are about to get phis.
    plans: Vec<(Loop, Change)>,
    /// What planning put into preheaders, and may not need in the end.
    early_loads: Vec<Inst>,
}

impl Planned {
    fn new(func: &mut Func, mut evolution: Evolution, heat: &Heat, target: Target, defaults: Defaults) -> Self {
        let (loops, mut alias) = (evolution.loops().clone(), Alias::new());
        let mut records: Vec<Candidate> =
            loops.all().map(|id| missed(func, &loops, id, "the loop nest is too deep", target.restriction())).collect();
        let (mut plans, mut early_loads) = (Vec::<(Loop, Change)>::new(), Vec::new());
        for id in loops.all().rev().filter(|&id| loops.is_shallow(id)) {
            let outside = plans.len() - plans.iter().rev().take_while(|&&(inner, _)| loops.encloses(id, inner)).count();
            let is_free = plans[outside..].iter().all(|(_, change)| change.gives_way());
            let (mut assumptions, mut costs) = (Assumptions::default(), None);
            let hints = require(heat.is_hot_loop(id), shape::CALL).and_then(|()| Hints::of(func, &loops, id, defaults));
            let plan = require(is_free, "a loop inside it is vectorized instead").and(hints).and_then(|hints| {
                let mut attempt = |func: &mut Func| {
                    let request = Request { id, target, hints };
                    plan::plan(func, &mut evolution, &mut alias, &mut assumptions, request, &mut costs)
                };
                match attempt(func) {
                    Err(shape::OWN_STACK) if shape::prolong_slots(func, &loops, id) => attempt(func),
                    plan => plan,
                }
            });
            let outcome = plan.as_ref().map(|plan| plan.bits).map_err(|&reason| reason);
            for covered in loops.nest(id).filter(|&inner| inner == id || outcome.is_ok()) {
                let record = &mut records[covered.index()];
                (record.outcome, record.costs) = (outcome, costs);
            }
            match plan {
                Ok(plan) => {
                    plans.truncate(outside);
                    plans.push((id, Change::Widening(Box::new(plan))));
                }
                Err(shape::ODD_TYPE)
                    if let Some(doubling) =
                        doubling::plan(func, &mut evolution, &mut alias, &mut assumptions, id, target) =>
                {
                    (records[id.index()].outcome, records[id.index()].costs) = (Ok(target.bits), Some(doubling.costs));
                    plans.push((id, Change::Doubling(Box::new(doubling))));
                }
                // A scan would have to read as far.
                Err(hoisting::MAY_FAULT) => {}
                Err(_)
                    if hints.is_ok()
                        && let Some(skip) = skips::plan(func, &mut evolution, id, target) =>
                {
                    (records[id.index()].outcome, records[id.index()].costs) = (Ok(skip.bits), Some(skip.costs));
                    plans.push((id, Change::Skipping(Box::new(skip))));
                }
                Err(_) => {}
            }
            early_loads.extend(assumptions.copies);
        }
        Self { dom: evolution.dom().clone(), loops, records, plans, early_loads }
    }

    fn carry_out(self, func: &mut Func, cx: &mut Context) {
        // The loops that were made of one source loop count as the best of them.
        let mut records: Vec<_> =
            self.loops.all().map(|id| origin(func, &self.loops, id).ok_or(id)).zip(self.records).collect();
        records.sort_by_key(|(origin, record)| (origin.map_err(Loop::index), Reverse(record.outcome.ok())));
        records.dedup_by_key(|(origin, _)| *origin);
        records.into_iter().for_each(|(_, record)| cx.stats.loops.record(record));
        for (_, change) in self.plans {
            let plan = match change {
                Change::Widening(plan) => *plan,
                Change::Doubling(doubling) => {
                    cx.count("vector loops doubled");
                    doubling::build(func, *doubling);
                    continue;
                }
                Change::Skipping(skip) => {
                    cx.count_many(
                        "scans for busy iterations",
                        skips::build(func, &self.dom, &self.loops, *skip).iter().count(),
                    );
                    continue;
                }
            };
            cx.count(if plan.shape.is_nest { "outer loops vectorized" } else { "inner loops vectorized" });
            // Its few vectors may be all that is left of the accesses to a stack slot.
            cx.is_reshaped |= plan.count.is_const();
            cx.count_many("run-time checks", plan.stages[0].check_count);
            cx.count_many("vector remainders", plan.stages.len() - 1);
            cx.count_many(
                "remainders overlapped",
                plan.stages.iter().filter(|stage| stage.may_repeat != Value::FALSE).count(),
            );
            cx.count_many("exits tested", plan.shape.tested_exits.len());
            skeleton::build(func, &self.loops, plan);
        }
        self.early_loads.into_iter().for_each(|load| erase_if_dead(func, load.into()));
    }
}
