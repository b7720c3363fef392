//! What a pass is given besides its function: parameters, counters and cached analyses.

use std::mem::swap;
use std::rc::Rc;

use irmill_analysis::heat::Heat;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Body, DomTree, Func, Inst, MdId, StrId};
use rustc_hash::FxHashMap;

use crate::edit::cfg::remove_unreachable;
use crate::ipo::{Callees, View};
use crate::pipeline::Step;
use crate::stats::Remarks;
use crate::{Candidate, Reshaping, Stats};

/// The largest function that the second round of loop passes has tidied again.
const MAX_TIDIED_SIZE: usize = 500;

/// An analysis of the control-flow graph, kept until the graph changes.
struct Cached<T>(Option<(u64, Rc<T>)>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Cached<T> {
    fn get(&mut self, body: &Body, compute: impl FnOnce() -> T) -> Rc<T> {
        self.0.take_if(|(epoch, _)| *epoch != body.cfg_epoch());
        Rc::clone(&self.0.get_or_insert_with(|| (body.cfg_epoch(), Rc::new(compute()))).1)
    }

    /// Lets what held at the epoch `before` outlast the edits since.
    fn keep(&mut self, before: u64, body: &Body) {
        self.0.iter_mut().filter(|(epoch, _)| *epoch == before).for_each(|(epoch, _)| *epoch = body.cfg_epoch());
    }
}

/// What is known of the function in hand.
#[derive(Default)]
struct Analyses {
    dom: Cached<DomTree>,
    loops: Cached<Loops>,
    heat: Cached<Heat>,
}

/// What a context holds of a function, while it is another's turn.
#[derive(Default)]
pub(crate) struct Aside {
    analyses: Analyses,
    canonical_at: Option<u64>,
    is_reshaped: bool,
    has_new_innermost: bool,
    pub view: View,
    pub remarks: Remarks,
}

pub struct Context<'a> {
    pub stats: &'a mut Stats,
    pub(crate) step: &'a Step,
    analyses: Analyses,
    /// The graph's epoch at which its loops were last made canonical.
    pub(crate) canonical_at: Option<u64>,
    /// Whether a loop has changed its shape or a call was inlined late, which steps with `if-reshaped` wait for.
    pub(crate) is_reshaped: bool,
    /// Whether a loop was unrolled into the one around it, which so counts as reshaped in the second round too.
    pub(crate) has_new_innermost: bool,
    /// Empty unless the functions are taken bottom-up.
    pub(crate) callees: Callees<'a>,
    /// Keyed by pass and by the name's address, which is cheaper than its text. Summed by text when this is dropped.
    counts: FxHashMap<(usize, *const str), (&'static str, u64)>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(stats: &'a mut Stats, step: &'a Step, callees: Callees<'a>) -> Self {
        Self {
            stats,
            step,
            analyses: Analyses::default(),
            canonical_at: None,
            is_reshaped: false,
            has_new_innermost: false,
            callees,
            counts: FxHashMap::default(),
        }
    }

    /// For a module pass that turns to another function.
    pub(crate) fn start_function(&mut self) {
        (self.analyses, self.canonical_at, self.is_reshaped, self.has_new_innermost) = Default::default();
    }

    /// Exchanges all that is about one function for what was put aside of another.
    #[inline]
    pub(crate) fn swap_function(&mut self, aside: &mut Aside) {
        swap(&mut self.analyses, &mut aside.analyses);
        swap(&mut self.canonical_at, &mut aside.canonical_at);
        swap(&mut self.is_reshaped, &mut aside.is_reshaped);
        swap(&mut self.has_new_innermost, &mut aside.has_new_innermost);
        swap(&mut self.callees.view, &mut aside.view);
        self.stats.swap_remarks(&mut aside.remarks);
    }

    /// In the second round of loop passes, lets the steps with `if-reshaped` run on a function that is not too large.
    pub(crate) fn tidy_again(&mut self, body: &Body) {
        self.is_reshaped |= self.has_parameter("again") && body.inst_count() <= MAX_TIDIED_SIZE;
    }

    /// The dominator tree, rebuilt if the control-flow graph has changed.
    pub fn dom(&mut self, body: &Body) -> Rc<DomTree> {
        self.analyses.dom.get(body, || DomTree::new(body))
    }

    /// Erases the blocks that the entry does not reach, and says how many there were. The analyses never counted those
    /// blocks, and so stay as they are.
    pub(crate) fn remove_unreachable(&mut self, func: &mut Func) -> usize {
        let (dom, before) = (self.dom(func), func.cfg_epoch());
        let removed = remove_unreachable(func, &dom);
        self.analyses.dom.keep(before, func);
        self.analyses.loops.keep(before, func);
        removed
    }

    /// Whether the control-flow graph has a cycle.
    pub(crate) fn has_cycle(&mut self, body: &Body) -> bool {
        body.block_count() > 1 && self.dom(body).has_cycle()
    }

    /// The loop forest, rebuilt if the control-flow graph has changed.
    pub fn loops(&mut self, body: &Body) -> Rc<Loops> {
        let dom = self.dom(body);
        self.analyses.loops.get(body, || Loops::new(body, &dom))
    }

    /// Where costly searches may pay. It is worked out anew only if the control-flow graph has changed, or a cold loop
    /// has lost its call.
    pub fn heat(&mut self, func: &Func) -> Rc<Heat> {
        if self.analyses.heat.0.take_if(|(epoch, heat)| *epoch == func.cfg_epoch() && heat.is_outdated(func)).is_some()
        {
            self.canonical_at = None;
        }
        let (dom, loops) = (self.dom(func), self.loops(func));
        self.analyses.heat.get(func, || Heat::new(func, &dom, loops))
    }

    /// Whether the pipeline text gave the pass this parameter.
    pub fn has_parameter(&self, name: &str) -> bool {
        self.step.has(name)
    }

    /// The number that the pipeline text gave with a parameter such as `width=`.
    pub fn number(&self, name: &str) -> Option<i32> {
        self.step.parameters.iter().find(|&&(given, _)| given == name)?.1
    }

    /// Whether the configuration left on one of the pass's switches.
    #[inline]
    pub fn is_enabled(&self, switch: &str) -> bool {
        !self.step.disabled.contains(&switch)
    }

    pub(crate) fn has_counted(&self) -> bool {
        !self.counts.is_empty()
    }

    /// How often any pass has counted this in the stage so far. It is slow, and meant for observers.
    pub fn counter(&self, name: &str) -> u64 {
        self.counts.values().filter(|&&(other, _)| other == name).map(|&(_, count)| count).sum()
    }

    /// Counts what became of a loop, and makes a remark of it. The loop must still be as `loops` describes it.
    pub(crate) fn remark(&mut self, func: &Func, loops: &Loops, id: Loop, outcome: Result<&'static str, &'static str>) {
        let (Ok(counter) | Err(counter)) = outcome;
        self.count(counter);
        let (function, location) = (func.global().name, Candidate::locate_loop(func, loops, id));
        self.stats.reshapings.push(Reshaping {
            pass: self.step.pass().name,
            function,
            location,
            outcome,
            callee: StrId::EMPTY,
        });
    }

    /// Counts what becomes of an instruction, and [notes](Self::note) it.
    #[inline]
    pub(crate) fn count_at(&mut self, func: &Func, inst: Inst, outcome: Result<&'static str, &'static str>) {
        let (Ok(counter) | Err(counter)) = outcome;
        self.count(counter);
        if self.stats.wants_all_remarks {
            let callee = func.op(inst).is_call().then(|| func.call(inst).function).flatten();
            self.note(
                func,
                func.notes(inst).location,
                outcome,
                callee.map_or(StrId::EMPTY, |id| func.module.global(id).name),
            );
        }
    }

    /// Makes a remark of the kind that there are too many of, unless they are asked for.
    #[inline]
    pub(crate) fn note(
        &mut self,
        func: &Func,
        location: MdId,
        outcome: Result<&'static str, &'static str>,
        callee: StrId,
    ) {
        if self.stats.wants_all_remarks {
            self.stats.reshapings.push(Reshaping {
                pass: self.step.pass().name,
                function: func.global().name,
                location,
                outcome,
                callee,
            });
        }
    }

    /// Adds one to a counter of the running pass.
    #[inline]
    pub fn count(&mut self, name: &'static str) {
        self.count_many(name, 1);
    }

    #[inline]
    pub fn count_many(&mut self, name: &'static str, count: usize) {
        if count > 0 {
            self.counts.entry((self.step.row, name)).or_insert((name, 0)).1 += count as u64;
        }
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        for ((row, _), (name, count)) in self.counts.drain() {
            *self.stats.passes[row].counters.entry(name).or_default() += count;
        }
    }
}
