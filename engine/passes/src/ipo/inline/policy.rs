//! Whether a call is inlined. Costs and thresholds are in the units of [`cost`](super::cost).

use std::sync::Arc;

use irmill_analysis::profile::Profile;
use irmill_ir::{AttrKind, DomTree, Func, GlobalId, Inst, Linkage, Module, Opcode, TailKind, Value};

use super::cost::{self, INSTRUCTION};
use super::{Inliner, Site, Summary, attributes, bundles};
use crate::Context;
use crate::ipo::may_optimize;

const USUAL: i32 = 225;
const AGGRESSIVE: i32 = 275;
const HINTED: i32 = 325;
const MEASURED_HOT: i32 = 3000;
const FOR_SIZE: i32 = 50;
const COLD: i32 = 45;
const FOR_LEAST_SIZE: i32 = 5;
/// What a local function may cost at its last call, after which it is removed.
const LAST_CALL: i32 = 15_000;
/// A call is cold if it runs less often than this for each call of its function.
const COLD_FREQUENCY: f32 = 0.02;
/// One that runs this often, in a loop, may cost twice as much, if that saves much of its time or may free a slot.
pub(super) const HOT_FREQUENCY: f32 = 2.0;
/// In a caller with so few instructions, a hint counts on top of that.
const SMALL_CALLER: usize = 200;
/// A function with so many calls is popular.
const MANY_CALLS: u32 = 3;

/// A callee with more instructions is only looked at for its last call.
const MAX_INSTRUCTIONS: usize = 1500;
/// A caller that has had this many instructions takes no callee that makes it grow, unless it must.
const MAX_CALLER_ROWS: usize = 40_000;
const MAX_FORCED_CALLER_ROWS: usize = 1 << 21;
/// Along a chain of forced calls, a larger callee is copied once, at the end, and not at every link.
const MAX_RECOPIED: usize = 400;
/// The same for calls that are weighed. A callee this small is inlined at once, since it may fold to nothing.
const MAX_EAGER: usize = 30;
/// How far up a chain of forced calls is followed.
const MAX_FORCED_CHAIN: usize = 8;
/// The most stack that a callee may add to each level of a recursion.
const MAX_RECURSIVE_STACK: u64 = 1024;

/// A counter's name, whichever way it goes.
type Verdict = Result<(&'static str, Arc<Summary>), &'static str>;

impl Inliner<'_> {
    pub(super) fn is_last_call(&self, func: &Func, cx: &Context, site: Site, id: GlobalId) -> bool {
        (site.was_last || cx.callees.graph.is_private(func.module, id) && self.calls_of(cx, id) == 1)
            && !is_multiplied(func.module, cx, func.id())
    }

    /// Whether a call that is worth inlining had better wait until this function has been put into its only caller,
    /// so that a large callee is copied once, and not at each link of a chain of wrappers.
    pub(super) fn had_better_wait(&self, func: &Func, cx: &mut Context, site: Site, id: GlobalId) -> bool {
        let (module, caller) = (&*func.module, cx.callees.graph.only_caller(func.module, func.id()));
        cx.callees.instruction_count(module, id) > MAX_EAGER
            && site.frequency < HOT_FREQUENCY
            && !func.call(site.call).has(AttrKind::AlwaysInline)
            && !func.has_attr(AttrKind::NoInline)
            && !func.has_attr(AttrKind::Cold)
            && module.frozen(func.id()).instruction_count() <= MAX_RECOPIED
            && caller.is_some_and(|caller| {
                may_optimize(module, caller)
                    && !is_multiplied(module, cx, caller)
                    && cx.callees.pairings.verdict(module, caller, func.id()).is_ok()
            })
    }

    pub(super) fn judge(&mut self, func: &mut Func, cx: &mut Context, site: Site, id: GlobalId) -> Verdict {
        let (call, module) = (func.call(site.call), &*func.module);
        let is_forbidden_here = module.attrs.has(module.attrs.of_function(call.signature.attrs), AttrKind::NoInline);
        let is_forced = call.has(AttrKind::AlwaysInline) && !is_forbidden_here;
        let is_last = self.is_last_call(func, cx, site, id);
        match () {
            () if !is_forced && (self.only_forced || call.has(AttrKind::NoInline)) => return Err("left: not wanted"),
            () if id == func.id() || self.came_from(site, id) => return Err("left: recursive"),
            () if !is_forced && module.is_interposable(id) => return Err("left: the linker may replace it"),
            () if !is_forced && cx.callees.instruction_count(module, id) > largest(is_last) => {
                return Err("left: too costly");
            }
            () if !bundles::can_inline(func, site.call) || !is_forced && is_special(func, site.call, id) => {
                return Err("left: a special kind of call");
            }
            () => {}
        }
        let summary = self.summary(func.module, cx, id);
        summary.obstacle.map_or(Ok(()), Err)?;
        summary.drawback.filter(|_| !is_forced).map_or(Ok(()), Err)?;
        attributes::check(func, site.call, id, &summary, is_forced, &mut cx.callees.pairings)?;
        let is_plain = summary.drawback.is_none() && !summary.passes_vectors && summary.exception_type.is_none();
        if is_forced
            && is_plain
            && cx.callees.instruction_count(func.module, id) > MAX_RECOPIED
            && is_sure_to_be_inlined(func, cx)
        {
            return Err("left: to the only caller");
        }
        if is_forced {
            return (func.rows() < MAX_FORCED_CALLER_ROWS)
                .then_some(("forced", summary))
                .ok_or("left: caller too large");
        }
        if summary.has_dynamic_stack || summary.stack > MAX_RECURSIVE_STACK && self.is_recursive {
            return Err("left: too much stack");
        }
        let credit = cost::credit(func, site.call, &summary);
        if func.rows() > MAX_CALLER_ROWS && summary.estimate.cost > credit {
            return Err("left: caller too large");
        }
        // In a recursion, the other end has not had its turn.
        let is_finished = cx.callees.finished(id).is_some();
        let threshold = if is_finished { threshold(func, cx, site, id, &summary) } else { 0 };
        // A frame leaves the heap only if its start and all its ends come into one function, the cold ones too.
        let threshold = if summary.handles_coroutine && is_finished && !func.has_attr(AttrKind::MinSize) {
            threshold.max(HINTED)
        } else {
            threshold + cost::callback_bonus(func, site.call, &summary, threshold)
        };
        if summary.estimate.fits(threshold, credit) {
            return Ok(("cheap", summary));
        }
        let is_near = summary.estimate.fits(threshold + threshold / 2, credit);
        if let Some(known) = cost::known_arguments(func, site.call, &summary, is_near) {
            let callee = self.thaw(func.module, cx, id);
            let limit = cost::most_allowed(threshold, credit);
            if cost::estimate(func.module, &callee.body, &summary.order, &known, limit).fits(threshold, credit) {
                return Ok(("cheap with these arguments", summary));
            }
        }
        if is_last && is_finished && summary.estimate.cost < LAST_CALL && !is_dead_end(func, site) {
            return Ok(("last calls", summary));
        }
        Err(if threshold <= COLD { "left: cold" } else { "left: too costly" })
    }
}

/// The most instructions in a callee that is looked at.
pub(super) fn largest(is_last_call: bool) -> usize {
    if is_last_call { (2 * LAST_CALL / INSTRUCTION) as usize } else { MAX_INSTRUCTIONS }
}

/// The most instructions in a local callee with this many calls that nearly any caller takes.
pub(super) fn surely_inlined(calls: u32) -> usize {
    if calls == 1 { MAX_RECOPIED } else { (COLD / INSTRUCTION) as usize + 6 }
}

/// Whether a function is going to be forced into several places, so that no call in it is the last.
fn is_multiplied(module: &Module, cx: &Context, id: GlobalId) -> bool {
    let graph = cx.callees.graph;
    std::iter::successors(Some(id), |&id| graph.only_caller(module, id))
        .take(MAX_FORCED_CHAIN)
        .take_while(|&id| module.has_attr(id, AttrKind::AlwaysInline))
        .any(|id| graph.calls_of(id) > 1)
}

/// Whether the function is going to be copied into its one caller, which will then see the calls that it has left.
fn is_sure_to_be_inlined(func: &mut Func, cx: &Context) -> bool {
    let caller = cx.callees.graph.only_caller(func.module, func.id()).filter(|_| func.has_attr(AttrKind::AlwaysInline));
    let (own, Some(caller)) = (*func.global(), caller.map(|caller| *func.module.global(caller))) else { return false };
    if own.personality != caller.personality || own.gc != caller.gc || func.inst_count() > MAX_RECOPIED {
        return false;
    }
    let dom = DomTree::new(func);
    let summary = Summary::of(func, &dom);
    summary.obstacle.is_none() && summary.drawback.is_none() && !summary.passes_vectors
}

fn is_special(func: &Func, inst: Inst, callee: GlobalId) -> bool {
    let call = func.call(inst);
    call.has_bundles()
        || func.op(inst) == Opcode::Call && func.head(inst).tail() == TailKind::MustTail
        || call.signature.calling_convention != func.module.global(callee).calling_convention
}

fn is_dead_end(func: &Func, site: Site) -> bool {
    let block = match func.op(site.call) {
        Opcode::Invoke => func.target(site.call, func.operands(site.call).len() - 2),
        _ => func.block_of(site.call),
    };
    func.op(func.terminator(block)) == Opcode::Unreachable
}

fn threshold(func: &Func, cx: &Context, site: Site, callee: GlobalId, summary: &Summary) -> i32 {
    let usual = cx.number("threshold=").unwrap_or(if cx.has_parameter("aggressive") { AGGRESSIVE } else { USUAL });
    let (is_hinted, profile) = (func.module.has_attr(callee, AttrKind::InlineHint), Profile::of(func));
    // What only this function may write can be kept in registers like a slot, as the state of Rust's iterators is.
    let has = |index, kind| func.arg_attr(index, kind).is_some();
    let is_owned = |index| has(index, AttrKind::NoAlias) && !has(index, AttrKind::ReadOnly);
    let is_slot = |&arg: &Value| cost::is_slot(func, arg) || arg.as_arg().is_some_and(is_owned);
    let takes_slot = || func.call(site.call).args.iter().any(is_slot);
    // Its own copy then goes, as that of `emplace_back` does.
    let is_only_use =
        || func.module.global(callee).linkage == Linkage::LinkOnceOdr && cx.callees.graph.calls_of(callee) == 1;
    // A small function that many call gains more from staying small enough for them.
    let is_popular =
        cx.callees.graph.calls_of(func.id()) >= MANY_CALLS && func.inst_count() <= (usual / INSTRUCTION) as usize;
    let is_hot = site.frequency >= HOT_FREQUENCY && !is_popular && (!summary.is_busy || takes_slot() || is_only_use());
    match () {
        () if is_dead_end(func, site) => 0,
        () if func.has_attr(AttrKind::MinSize) => FOR_LEAST_SIZE,
        () if profile.is_some_and(|profile| profile.is_hot(site.frequency)) => MEASURED_HOT,
        () if profile.is_some_and(|profile| profile.is_cold(site.frequency)) => COLD,
        () if site.frequency < COLD_FREQUENCY || func.call(site.call).has(AttrKind::Cold) => COLD,
        () if func.has_attr(AttrKind::OptSize) => {
            if is_hinted {
                HINTED
            } else {
                FOR_SIZE
            }
        }
        () if is_hot && is_hinted && func.inst_count() <= SMALL_CALLER => 2 * HINTED.max(usual),
        () if is_hot => 2 * usual,
        () if is_hinted => HINTED.max(usual),
        () => usual,
    }
}
