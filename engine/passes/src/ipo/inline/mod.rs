//! `inline` and `always-inline`: put a copy of the callee in place of a call.
//!
//! Functions are taken bottom-up, so a callee is already optimized, and what it costs is worked out once.

mod attributes;
mod bundles;
mod clone;
mod cost;
mod funclets;
mod locations;
mod policy;
mod scopes;
mod strict;
mod summary;
mod unwind;

use std::iter::successors;
use std::rc::Rc;

use irmill_analysis::frequency::frequencies;
use irmill_analysis::pointers::is_static_alloca;
use irmill_ir::{AttrKind, Body, Bump, DomTree, Func, GlobalId, Inst, Module, Opcode};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::edit::cfg::remove_unreachable;
pub use scopes::erase_unused_scopes;
pub(super) use summary::Summary;

pub fn inline_calls(func: &mut Func, cx: &mut Context) {
    run(func, cx, false);
}

pub fn inline_forced_calls(func: &mut Func, cx: &mut Context) {
    run(func, cx, true);
}

/// A call that may be inlined.
#[derive(Clone, Copy)]
struct Site {
    call: Inst,
    /// How often it runs for each call of the function.
    frequency: f32,
    /// The entry of `Inliner::history` for the inlining that made it.
    origin: Option<usize>,
}

/// A callee, thawed to be read.
struct Callee<'a> {
    body: Body<'a>,
    dom: DomTree,
}

struct Inliner<'a> {
    arena: &'a Bump,
    only_forced: bool,
    thawed: FxHashMap<GlobalId, Rc<Callee<'a>>>,
    /// How many calls of each function the caller holds. The call graph counts those of all other functions.
    calls_here: FxHashMap<GlobalId, u32>,
    /// Each callee that was inlined, and the origin of its call.
    history: Vec<(GlobalId, Option<usize>)>,
}

fn run(func: &mut Func, cx: &mut Context, only_forced: bool) {
    if !func.calls().any(|inst| defined_callee(func, inst).is_some()) {
        return;
    }
    let mut sites = find_sites(func, cx);
    let mut arena = std::mem::take(&mut cx.calls.arena);
    arena.reset();
    let (thawed, calls_here) = Default::default();
    let mut inliner = Inliner { arena: &arena, only_forced, thawed, calls_here, history: Vec::new() };
    sites.iter().for_each(|site| inliner.count_call(func, site.call));
    sites.reverse();
    let mut may_have_cut = false;
    while let Some(site) = sites.pop() {
        let Some(callee) = defined_callee(func, site.call) else { continue };
        match inliner.judge(func, cx, site, callee) {
            Ok((reason, summary)) => {
                cx.count(reason);
                may_have_cut |= inliner.inline(func, cx, site, &summary, &mut sites);
            }
            Err(reason) => cx.count(reason),
        }
    }
    drop(inliner);
    cx.calls.arena = arena;
    if may_have_cut {
        let dom = cx.dom(func);
        remove_unreachable(func, &dom);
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
    let site = |call| Site { call, frequency: frequencies[func.block_of(call).index()], origin: None };
    insts.filter(|&inst| defined_callee(func, inst).is_some()).map(site).collect()
}

impl<'a> Inliner<'a> {
    fn thaw(&mut self, module: &Module, id: GlobalId) -> Rc<Callee<'a>> {
        let arena = self.arena;
        let thaw = || {
            let body = Body::thaw(module, id, arena);
            Rc::new(Callee { dom: DomTree::new(&body), body })
        };
        Rc::clone(self.thawed.entry(id).or_insert_with(thaw))
    }

    fn count_call(&mut self, func: &Func, call: Inst) {
        if let Some(callee) = defined_callee(func, call) {
            *self.calls_here.entry(callee).or_default() += 1;
        }
    }

    fn calls_of(&self, cx: &Context, callee: GlobalId) -> u32 {
        cx.calls.calls_of(callee) + self.calls_here.get(&callee).copied().unwrap_or(0)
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
        let callee = self.thaw(func.module, id);
        attributes::absorb(func, id);
        let copy = clone::replace_call(func, site.call, &callee, summary);
        let origin = Some(self.history.len());
        self.history.push((id, site.origin));
        for &(call, knows_more) in copy.calls.iter().rev() {
            self.count_call(func, call);
            let Some(inner) = defined_callee(func, call) else { continue };
            if knows_more || !cx.calls.is_finished(id) || func.module.has_attr(inner, AttrKind::AlwaysInline) {
                sites.push(Site { call, origin, ..site });
            }
        }
        self.calls_here.entry(id).and_modify(|count| *count = count.saturating_sub(1));
        if self.calls_of(cx, id) == 0 {
            cx.calls.abandon(id);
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
