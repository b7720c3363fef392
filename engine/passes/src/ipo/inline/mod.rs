//! `inline` and `always-inline`: put a copy of the callee in place of a call.
//!
//! Functions are taken bottom-up, so a callee is already optimized, and what it costs is worked out once.

mod attributes;
mod bundles;
mod clone;
mod cost;
mod funclets;
mod locations;
mod order;
mod policy;
mod scopes;
mod strict;
mod summary;
mod unwind;

use std::iter::successors;
use std::rc::Rc;
use std::sync::Arc;

use irmill_analysis::frequency::frequencies;
use irmill_analysis::pointers::{base_and_offset, is_static_alloca, underlying_object};
use irmill_ir::{AttrKind, Body, Bump, DomTree, Func, GlobalId, Inst, MdId, Module, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Context;
pub(super) use attributes::Pairings;
pub use scopes::{erase_unused_scopes, give_up_scopes};
pub(super) use summary::Summary;

pub fn inline_calls(func: &mut Func, cx: &mut Context) {
    let before = func.epoch();
    if cx.has_parameter("last-calls") {
        run(func, cx, false);
        cx.is_reshaped |= func.epoch() != before;
        return;
    }
    cx.callees.view.is_weighed = true;
    let is_late = cx.has_parameter("newly-direct");
    let was_indirect = &mut cx.callees.view.indirect_calls;
    was_indirect.retain(|&call| func.is_placed(call));
    if is_late && !was_indirect.iter().any(|&call| defined_callee(func, call).is_some()) {
        return;
    }
    run(func, cx, false);
    cx.is_reshaped |= is_late && func.epoch() != before;
    note_indirect_calls(func, cx);
}

/// Lists the calls that `newly-direct` will look at again.
pub(crate) fn note_indirect_calls(func: &Func, cx: &mut Context) {
    cx.callees.view.indirect_calls.clear();
    cx.callees.view.indirect_calls.extend(func.calls().filter(|&call| !func.operand(call, 0).is_const()));
}

/// Whether a call goes through a stack slot, or the table of an object that the function has made and may know.
pub(crate) fn calls_local_object(func: &Func, cx: &Context) -> bool {
    let source = |value| Some(underlying_object(func, func.operand(func.def(value, Opcode::Load)?, 0)));
    let is_made_here = |object: Value| {
        func.op_of(object) == Opcode::Alloca || object.as_inst().is_some_and(|inst| func.op(inst).is_call())
    };
    let mut calls = cx.callees.view.indirect_calls.iter().filter(|&&call| func.is_placed(call));
    let is_known = |holder| func.op_of(holder) == Opcode::Alloca || source(holder).is_some_and(is_made_here);
    calls.any(|&call| source(func.operand(call, 0)).is_some_and(is_known))
}

pub(crate) fn has_listed_callee(func: &Func, cx: &Context) -> bool {
    cx.callees.view.indirect_calls.iter().any(|&call| func.is_placed(call) && calls_from_list(func, call))
}

/// Whether a call takes its callee, or its object's table, from a varying place in a stack slot or a constant.
pub(crate) fn calls_from_list(func: &Func, call: Inst) -> bool {
    let place = |value| Some(base_and_offset(func, func.operand(func.def(value, Opcode::Load)?, 0)).0);
    let is_known = |pointer| {
        let list = underlying_object(func, pointer);
        func.op_of(list) == Opcode::Alloca || list.as_global().is_some_and(|id| func.module.global(id).is_constant)
    };
    let walks_list = |place: Value| match func.def(place, Opcode::Phi) {
        Some(cursor) => func.incoming(cursor).take(2).any(|(entry, _)| is_known(entry)),
        None => func.op_of(place) == Opcode::Gep && is_known(place),
    };
    std::iter::successors(place(func.operand(call, 0)), |&table| place(table)).take(2).any(walks_list)
}

pub fn inline_forced_calls(func: &mut Func, cx: &mut Context) {
    run(func, cx, true);
}

/// Tells the callers of a function that is about to be frozen what it would cost them, while it is still thawed.
pub(crate) fn summarize(func: &mut Func, cx: &mut Context) {
    let (graph, id) = (cx.callees.graph, func.id());
    let is_last = graph.calls_of(id) == 1 && graph.is_private(func.module, id);
    if graph.calls_of(id) > 0 && !func.has_attr(AttrKind::NoInline) && func.inst_count() <= policy::largest(is_last) {
        let dom = cx.dom(func);
        cx.callees.view.exports.summary = Some(Arc::new(Summary::of(func, &dom)));
    }
}

/// Whether the function is all but sure to be inlined at each of its calls, and then removed.
pub(crate) fn will_vanish(func: &Func, cx: &Context) -> bool {
    let (graph, id) = (cx.callees.graph, func.id());
    cx.callees.view.is_weighed
        && graph.is_private(func.module, id)
        && !func.has_attr(AttrKind::NoInline)
        && !func.has_attr(AttrKind::Cold)
        && (func.has_attr(AttrKind::AlwaysInline) || func.inst_count() <= policy::surely_inlined(graph.calls_of(id)))
}

/// Whether the function's size is going to decide where it is inlined, and it has at most this many instructions.
pub(crate) fn will_be_weighed(func: &Func, cx: &Context, most: usize) -> bool {
    cx.callees.view.is_weighed
        && cx.callees.graph.calls_of(func.id()) > 0
        && func.inst_count() <= most
        && !func.has_attr(AttrKind::NoInline)
        && !will_vanish(func, cx)
}

/// A call that may be inlined.
#[derive(Clone, Copy)]
struct Site {
    call: Inst,
    /// How often it runs for each call of the function.
    frequency: f32,
    /// The entry of `Inliner::history` for the inlining that made it.
    origin: Option<usize>,
    /// Whether a callee left it waiting, as the last call of its function.
    was_last: bool,
}

/// A callee, thawed to be read.
struct Callee<'a> {
    body: Body<'a>,
    /// The calls inlined into it that have left code behind, if it has debug records.
    inlined_calls: FxHashSet<MdId>,
}

struct Inliner<'a> {
    arena: &'a Bump,
    only_forced: bool,
    thawed: FxHashMap<GlobalId, Rc<Callee<'a>>>,
    /// The summaries that the callees' own tasks did not leave.
    summaries: FxHashMap<GlobalId, Arc<Summary>>,
    /// For each function, how many more calls the caller holds than the call graph knows of.
    added_calls: FxHashMap<GlobalId, i32>,
    is_recursive: bool,
    /// Each callee that was inlined, and the origin of its call.
    history: Vec<(GlobalId, Option<usize>)>,
}

fn run(func: &mut Func, cx: &mut Context, only_forced: bool) {
    if !func.calls().any(|inst| defined_callee(func, inst).is_some()) {
        return;
    }
    let mut sites = find_sites(func, cx);
    let mut arena = std::mem::take(&mut cx.callees.arena);
    arena.reset();
    let (thawed, summaries, added_calls, history) = Default::default();
    let mut inliner =
        Inliner { arena: &arena, only_forced, thawed, summaries, added_calls, is_recursive: false, history };
    cx.callees.graph.callees(func.id()).iter().for_each(|&callee| *inliner.added_calls.entry(callee).or_default() -= 1);
    sites.iter().for_each(|site| inliner.count_call(func, site.call));
    if cx.has_parameter("newly-direct") {
        sites.retain(|site| cx.callees.view.indirect_calls.binary_search(&site.call).is_ok());
    }
    if cx.has_parameter("last-calls") {
        let graph = cx.callees.graph;
        sites.retain(|site| {
            defined_callee(func, site.call).is_some_and(|id| graph.only_caller(func.module, id).is_some())
        });
    }
    sites.reverse();
    let mut may_have_cut = false;
    while let Some(site) = sites.pop() {
        let Some(callee) = defined_callee(func, site.call) else { continue };
        match inliner.judge(func, cx, site, callee) {
            Ok(_) if inliner.had_better_wait(func, cx, site, callee) => {
                cx.count_at(func, site.call, Err("left: to the only caller"));
                let is_last = inliner.is_last_call(func, cx, site, callee);
                cx.callees.view.exports.waiting.entry(callee).or_insert(is_last);
            }
            Ok((reason, summary)) => {
                cx.count_at(func, site.call, Ok(reason));
                may_have_cut |= inliner.inline(func, cx, site, &summary, &mut sites);
            }
            Err(reason) => {
                cx.count_at(func, site.call, Err(reason));
                // A helper without the target's features may itself be inlined where they are.
                if reason == attributes::OTHER_FEATURES {
                    cx.callees.view.exports.waiting.entry(callee).or_insert(false);
                }
            }
        }
    }
    cx.callees.view.exports.inlined.extend(inliner.history.iter().map(|&(callee, _)| callee));
    drop(inliner);
    cx.callees.arena = arena;
    if may_have_cut {
        cx.remove_unreachable(func);
    }
}

fn defined_callee(func: &Func, inst: Inst) -> Option<GlobalId> {
    let callee =
        matches!(func.op(inst), Opcode::Call | Opcode::Invoke).then(|| func.operand(inst, 0).as_global())??;
    func.module.has_body(callee).then(|| func.call(inst).function)?
}

/// The calls of defined functions, each after those that dominate it.
fn find_sites(func: &Func, cx: &mut Context) -> Vec<Site> {
    let dom = cx.dom(func);
    let frequencies = match dom.reverse_postorder().len() {
        1 => vec![1.0; func.block_rows()],
        _ => frequencies(func, &dom, &cx.loops(func)),
    };
    let insts = dom.reverse_postorder().iter().flat_map(|&block| func.insts(block));
    let site = |call| Site { call, frequency: frequencies[func.block_of(call).index()], origin: None, was_last: false };
    insts.filter(|&inst| defined_callee(func, inst).is_some()).map(site).collect()
}

impl<'a> Inliner<'a> {
    fn thaw(&mut self, module: &mut Module, cx: &mut Context, id: GlobalId) -> Rc<Callee<'a>> {
        let arena = self.arena;
        let thaw = || {
            let body = cx.callees.thaw(module, id, arena);
            let inlined_calls = locations::inlined_calls(&module.metadata, &body);
            Rc::new(Callee { body, inlined_calls })
        };
        Rc::clone(self.thawed.entry(id).or_insert_with(thaw))
    }

    fn summary(&mut self, module: &mut Module, cx: &mut Context, id: GlobalId) -> Arc<Summary> {
        if let Some(summary) = cx.callees.finished(id).and_then(|callee| callee.exports.summary.as_ref()) {
            return Arc::clone(summary);
        }
        let arena = self.arena;
        let summarize = || {
            let mut callee = Func::new(cx.callees.thaw(module, id, arena), module);
            let dom = DomTree::new(&callee);
            Arc::new(Summary::of(&mut callee, &dom))
        };
        Arc::clone(self.summaries.entry(id).or_insert_with(summarize))
    }

    fn count_call(&mut self, func: &Func, call: Inst) {
        if let Some(callee) = defined_callee(func, call) {
            *self.added_calls.entry(callee).or_default() += 1;
            self.is_recursive |= callee == func.id();
        }
    }

    /// What other tasks do to their calls is not known, so those count as they were.
    fn calls_of(&self, cx: &Context, callee: GlobalId) -> i32 {
        cx.callees.graph.calls_of(callee) as i32 + self.added_calls.get(&callee).copied().unwrap_or(0)
    }

    /// Whether the call came out of a copy of this function, which would so be unrolled without end.
    fn came_from(&self, site: Site, callee: GlobalId) -> bool {
        successors(site.origin, |&index| self.history[index].1).any(|index| self.history[index].0 == callee)
    }

    /// Queues the copied calls that deserve a new look, and says whether any block may have become unreachable.
    fn inline(
        &mut self,
        func: &mut Func,
        cx: &mut Context,
        site: Site,
        summary: &Summary,
        sites: &mut Vec<Site>,
    ) -> bool {
        let id = func.call(site.call).function.expect("a direct call");
        if self.history.is_empty() {
            gather_static_allocas(func);
        }
        let callee = self.thaw(func.module, cx, id);
        attributes::absorb(func, id, &mut cx.callees.pairings);
        let rows = func.rows();
        let copy = clone::replace_call(func, site.call, &callee, summary);
        cx.count_many("instructions copied", func.rows() - rows);
        let origin = Some(self.history.len());
        self.history.push((id, site.origin));
        // What a mere wrapper calls is as hot as the wrapper, and may now cost more than it could there.
        let is_hot_wrapper = site.frequency >= policy::HOT_FREQUENCY && summary.has_one_way;
        for &(call, knows_more) in copy.calls.iter().rev() {
            self.count_call(func, call);
            let Some(inner) = defined_callee(func, call) else { continue };
            let finished = cx.callees.finished(id);
            let waited = finished.and_then(|callee| callee.exports.waiting.get(&inner).copied());
            if knows_more
                || is_hot_wrapper
                || finished.is_none()
                || waited.is_some()
                || func.module.has_attr(inner, AttrKind::AlwaysInline)
            {
                // How often the callee comes to it is not known, so it does not count as hot.
                let frequency =
                    if waited.is_some() || is_hot_wrapper { site.frequency } else { site.frequency.min(1.0) };
                sites.push(Site { call, origin, frequency, was_last: waited == Some(true) });
            }
        }
        *self.added_calls.entry(id).or_default() -= 1;
        if self.calls_of(cx, id) == 0 && cx.callees.graph.is_private(func.module, id) {
            // The function is going to be removed, and its own calls with it.
            cx.callees.graph.callees(id).iter().for_each(|&inner| *self.added_calls.entry(inner).or_default() -= 1);
        }
        copy.may_have_cut
    }
}

/// Moves the entry's fixed slots to its top, so that they stay in the entry when that is split.
fn gather_static_allocas(func: &mut Func) {
    let mut late = func.insts(func.entry()).skip_while(|&inst| is_static_alloca(func, inst));
    let first = late.next().expect("a block ends in a terminator");
    for alloca in late.filter(|&inst| is_static_alloca(func, inst)).collect::<Vec<_>>() {
        func.place_before(alloca, first);
    }
}
