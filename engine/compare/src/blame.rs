//! Where two runs part for good. A [`Tracer`] fingerprints each function just before and after each edit between the
//! pipelines, and [`Blame::of`] reads the two traces.
//!
//! A function that is equal before an edit, and never again, was parted by that edit. One that parts between edits went
//! through the same steps on both sides, so the cause came from elsewhere: from a callee, from a change that no
//! fingerprint sees, or from a caller. Where a later edit could hide that a difference closes, [`Blame::retry`] looks.

use std::time::{Duration, Instant};

use irmill_ir::{Body, Bump, Func, GlobalId, Module};
use irmill_passes::{Context, Observer, Optimizer, Run};

use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::{Checkpoint, Edits};
use super::fingerprint::Fingerprints;

/// How many other functions are looked at for the cause of one's change.
const MOST_RELATIVES: usize = 500;

#[derive(Clone, Copy, Default)]
struct Mark {
    /// Zero if the function is gone.
    fingerprint: u64,
    /// The same, without the function's type, linkage and attributes.
    code: u64,
    /// Whether the step after this checkpoint edited the function, visibly or not.
    is_edited: bool,
    /// The first of the checkpoint's rules that fired in that step.
    rule: Option<u16>,
}

#[derive(Default)]
pub struct Trace {
    /// By global, for those that the input defines.
    marks: Vec<Vec<Mark>>,
    /// By global, the defined functions that its input names.
    callees: Vec<Vec<GlobalId>>,
    /// The instructions that passes were given, summed over their runs.
    pub work: u64,
}

pub struct Tracer<'c> {
    checkpoints: &'c [Checkpoint],
    fingerprints: Fingerprints,
    trace: Trace,
    /// The function and epoch that were last fingerprinted in this stage, with the fingerprint of the code.
    last: Option<(GlobalId, u64, u64)>,
    /// The counters of the rules in question, before the step in hand.
    fired: Vec<u64>,
    /// Spent here, by global; the last is for whole modules.
    times: Vec<Duration>,
}

impl<'c> Tracer<'c> {
    pub fn new(module: &Module, checkpoints: &'c [Checkpoint]) -> Self {
        let mut trace = Trace::default();
        if !checkpoints.is_empty() {
            trace.marks.resize(module.global_count(), Vec::new());
            trace.callees.resize(module.global_count(), Vec::new());
            for id in module.definitions() {
                trace.marks[id.index()].resize(checkpoints.len(), Mark::default());
                let named = module.frozen(id).operands().iter().filter_map(|value| value.as_global());
                trace.callees[id.index()].extend(named.filter(|&callee| module.has_body(callee)));
            }
        }
        let times = vec![Duration::ZERO; module.global_count() + 1];
        Self { checkpoints, fingerprints: Fingerprints::default(), trace, last: None, fired: Vec::new(), times }
    }

    pub fn time(&self) -> Duration {
        self.times.iter().sum()
    }

    pub fn time_on(&self, id: GlobalId) -> Duration {
        self.times[id.index()]
    }

    /// `end` is the number of steps.
    pub fn finish(mut self, module: &Module, end: usize) -> Trace {
        self.mark_module(end, module);
        self.trace
    }

    /// The checkpoints just before a step.
    fn before(&self, step: usize) -> std::ops::Range<usize> {
        let first = self.checkpoints.partition_point(|checkpoint| checkpoint.step < step);
        first..first + self.checkpoints[first..].iter().take_while(|checkpoint| checkpoint.step == step).count()
    }

    /// The checkpoint that opens the edit which this step is.
    fn opening(&self, step: usize) -> Option<usize> {
        self.before(step).last().filter(|index| index % 2 == 0)
    }

    fn mark_module(&mut self, step: usize, module: &Module) {
        let (due, start, mut arena) = (self.before(step), Instant::now(), Bump::new());
        for id in module.definitions().take_while(|_| !due.is_empty()) {
            arena.reset();
            let code = self.fingerprints.code(module, &Body::thaw(module, id, &arena));
            self.mark(module, id, due.clone(), code);
        }
        *self.times.last_mut().expect("one for modules") += start.elapsed();
    }

    fn mark(&mut self, module: &Module, id: GlobalId, due: std::ops::Range<usize>, code: u64) {
        let fingerprint = whole(&mut self.fingerprints, module, id, code);
        let marks = self.trace.marks.get_mut(id.index()).and_then(|marks| marks.get_mut(due));
        marks.into_iter().flatten().for_each(|mark| (mark.fingerprint, mark.code) = (fingerprint, code | 1));
    }
}

/// The fingerprint of a function with this code. It is never zero.
fn whole(fingerprints: &mut Fingerprints, module: &Module, id: GlobalId, code: u64) -> u64 {
    (code ^ fingerprints.header(module, id)) | 1
}

impl Observer for Tracer<'_> {
    fn allows(&mut self, step: usize, module: &Module, function: Option<GlobalId>) -> bool {
        if function.is_none() {
            self.last = None;
            self.trace.work += module.instruction_count() as u64;
            self.mark_module(step, module);
        }
        true
    }

    fn reaches(&mut self, step: usize, func: &Func, cx: &Context) {
        let (due, id) = (self.before(step), func.id());
        if due.is_empty() {
            return;
        }
        let start = Instant::now();
        let known = self.last.filter(|&(last, epoch, _)| (last, epoch) == (id, func.epoch()));
        let code = known.map_or_else(|| self.fingerprints.code(func.module, func), |(.., code)| code);
        self.last = Some((id, func.epoch(), code));
        self.mark(func.module, id, due.clone(), code);
        if let rules @ [_, _, ..] = &self.checkpoints[due.end - 1].rules[..] {
            self.fired = rules.iter().map(|rule| cx.counter(rule)).collect();
        }
        if let Some(time) = self.times.get_mut(id.index()) {
            *time += start.elapsed();
        }
    }

    fn ran_on_function(&mut self, step: usize, func: &mut Func, changed: bool, cx: &Context) {
        self.trace.work += func.rows() as u64;
        let Some(opening) = changed.then(|| self.opening(step)).flatten() else { return };
        let Some(mark) = self.trace.marks.get_mut(func.id().index()).and_then(|marks| marks.get_mut(opening)) else {
            return;
        };
        let mut rules = self.checkpoints[opening].rules.iter().zip(&self.fired);
        mark.is_edited = true;
        mark.rule = rules.position(|(rule, &before)| cx.counter(rule) > before).map(|index| index as u16);
    }
}

pub struct Blame {
    edits: Edits,
    traces: [Trace; 2],
    /// By global.
    callers: Vec<Vec<GlobalId>>,
    /// The functions whose first edit has no lasting effect, with the edit that is blamed instead.
    corrected: FxHashMap<GlobalId, usize>,
}

/// From a step on, lets passes run on only some functions.
struct Only {
    from: usize,
    functions: FxHashSet<GlobalId>,
}

impl Observer for Only {
    fn allows(&mut self, step: usize, _: &Module, function: Option<GlobalId>) -> bool {
        step < self.from || function.is_none_or(|id| self.functions.contains(&id))
    }
}

pub struct Cause {
    /// `PASS` or `PASS.RULE`.
    pub name: String,
    /// The function that the edit changed, if that is another one.
    pub through: Option<GlobalId>,
}

impl Blame {
    pub fn new(edits: Edits, traces: [Trace; 2]) -> Self {
        let mut callers = vec![Vec::new(); traces[0].callees.len()];
        for (caller, callees) in traces[0].callees.iter().enumerate() {
            callees.iter().for_each(|callee| callers[callee.index()].push(GlobalId::new(caller)));
        }
        Self { edits, traces, callers, corrected: FxHashMap::default() }
    }

    /// Takes the pass whose blame is contested most, and runs the base on `input` with its edits alone. A function that
    /// then ends as the base left it was not changed for good by that pass.
    pub fn retry(&mut self, mut input: Module) {
        let pass_of = |edit: usize| self.edits.list[edit].pass.name;
        let mut contested = std::collections::BTreeMap::<&str, Vec<(GlobalId, usize)>>::new();
        for id in input.definitions().filter(|&id| !self.is_equal(id, 2 * self.edits.list.len())) {
            let Some(first) = self.parting(id).filter(|parted| parted % 2 == 1).map(|parted| parted / 2) else {
                continue;
            };
            let rival = (first..self.edits.list.len())
                .find(|&edit| pass_of(edit) != pass_of(first) && self.was_edited(id, edit));
            rival.inspect(|&rival| contested.entry(pass_of(first)).or_default().push((id, rival)));
        }
        let Some((pass, contested)) = contested.into_iter().max_by_key(|(_, functions)| functions.len()) else {
            return;
        };
        let Some(pipeline) = self.edits.base_with_only(pass) else { return };
        // Callers need their callees only until the last bottom-up stage has ended.
        let runs: Vec<Run> = pipeline.passes().map(|pass| pass.run).collect();
        let from = runs
            .iter()
            .rposition(|run| matches!(run, Run::BottomUp(_)))
            .map_or(0, |last| last + runs[last..].iter().take_while(|run| !matches!(run, Run::Module(_))).count());
        let mut only = Only { from, functions: contested.iter().map(|&(id, _)| id).collect() };
        if Optimizer::default().run_observed(&pipeline, &mut input, &mut only).is_err() {
            return;
        }
        let (mut fingerprints, mut arena) = (Fingerprints::default(), Bump::new());
        for (id, rival) in contested.into_iter().filter(|&(id, _)| input.has_body(id)) {
            arena.reset();
            let code = fingerprints.code(&input, &Body::thaw(&input, id, &arena));
            if whole(&mut fingerprints, &input, id, code) == self.marks(id, 2 * self.edits.list.len())[0].fingerprint {
                self.corrected.insert(id, rival);
            }
        }
    }

    /// The checkpoint from which on a function differs in the gravest way that it does at the end. So a pass that only
    /// states attributes is not blamed for the code that later ones change.
    fn parting(&self, id: GlobalId) -> Option<usize> {
        let count = self.traces[0].marks.get(id.index()).map(Vec::len).filter(|&count| count > 0)?;
        let aspects: [fn(Mark) -> u64; 3] = [|mark| mark.code & 1, |mark| mark.code, |mark| mark.fingerprint];
        let is_equal = |aspect: fn(Mark) -> u64, at| {
            let [base, new] = self.marks(id, at).map(aspect);
            base == new
        };
        let aspect = aspects.into_iter().find(|&aspect| !is_equal(aspect, count - 1)).unwrap_or(aspects[2]);
        Some((0..count).rposition(|at| is_equal(aspect, at)).map_or(0, |equal| (equal + 1).min(count - 1)))
    }

    fn was_edited(&self, id: GlobalId, edit: usize) -> bool {
        self.marks(id, 2 * edit).iter().any(|mark| mark.is_edited)
    }

    /// For a function whose outputs differ. `None` if the pipelines do not, or the input lacks the function.
    pub fn of(&self, id: GlobalId) -> Option<Cause> {
        let parted = self.parting(id)?;
        if self.marks(id, 2 * self.edits.list.len()).iter().any(|mark| mark.code == 0) {
            return Some(self.cause_of_removal(id, parted));
        }
        if parted % 2 == 1 {
            return Some(self.cause(id, id, self.corrected.get(&id).copied().unwrap_or(parted / 2)));
        }
        // The edits before this number come before the parting.
        let next = parted / 2;
        let horizon = self.edits.list.get(next).map_or(next, |edit| edit.horizon);
        let visible = |other| self.lasting_edit(other, parted, horizon);
        let unseen = |other| (0..horizon).rfind(|&edit| self.was_edited(other, edit));
        let is_on_module = |&edit: &usize| matches!(self.edits.list[edit].pass.run, Run::Module(_));
        let (callees, callers) = (&self.traces[0].callees, &self.callers);
        let (culprit, edit) = nearest(id, &[callees], visible)
            .or_else(|| Some((id, (0..next).rfind(|&edit| self.was_edited(id, edit))?)))
            .or_else(|| Some((id, visible(id)?)))
            .or_else(|| Some((id, (0..next).rfind(is_on_module)?)))
            .or_else(|| nearest(id, &[callers, callees], visible))
            .or_else(|| nearest(id, &[callees, callers], unseen))
            .unwrap_or((id, next.saturating_sub(1)));
        Some(self.cause(id, culprit, edit))
    }

    /// For a function that one side removed before checkpoint `parted`. Its own edits cannot have done that. Either a
    /// pass that removes functions did, or an edit took away the last use in a caller.
    fn cause_of_removal(&self, id: GlobalId, parted: usize) -> Cause {
        let (before, list) = (parted.div_ceil(2), &self.edits.list);
        let last_of = |names: &[&str]| (0..before).rfind(|&edit| names.contains(&list[edit].pass.name));
        let in_callers = || nearest(id, &[&self.callers], |caller| self.lasting_edit(caller, parted, before));
        let is_direct = parted % 2 == 1 && matches!(list[parted / 2].pass.run, Run::Module(_));
        let own = if is_direct { Some(parted / 2) } else { last_of(&["inline", "always-inline"]) };
        let (culprit, edit) = own.map(|edit| (id, edit)).or_else(in_callers).unwrap_or((id, before.saturating_sub(1)));
        self.cause(id, culprit, edit)
    }

    fn marks(&self, id: GlobalId, at: usize) -> [Mark; 2] {
        self.traces.each_ref().map(|trace| trace.marks[id.index()][at])
    }

    fn is_equal(&self, id: GlobalId, at: usize) -> bool {
        let [base, new] = self.marks(id, at);
        base.fingerprint == new.fingerprint
    }

    /// The first edit before `horizon` that parted a function, and whose effect had not closed before `at`.
    fn lasting_edit(&self, id: GlobalId, at: usize, horizon: usize) -> Option<usize> {
        let last_equal = (0..at).rfind(|&before| self.is_equal(id, before)).unwrap_or(0);
        (last_equal / 2..horizon).find(|&edit| self.is_equal(id, 2 * edit) && !self.is_equal(id, 2 * edit + 1))
    }

    fn cause(&self, id: GlobalId, culprit: GlobalId, index: usize) -> Cause {
        let edit = &self.edits.list[index];
        let fired = self.marks(culprit, 2 * index).iter().filter_map(|mark| mark.rule).min().unwrap_or(0);
        let name = match edit.rules.get(usize::from(fired)) {
            Some(rule) => format!("{}.{rule}", edit.pass.name),
            None => edit.pass.name.to_owned(),
        };
        Cause { name, through: (culprit != id).then_some(culprit) }
    }
}

/// Of the closest other functions along these edges for which `edit_of` finds an edit, the one with the earliest.
fn nearest(
    id: GlobalId,
    edges: &[&Vec<Vec<GlobalId>>],
    edit_of: impl Fn(GlobalId) -> Option<usize>,
) -> Option<(GlobalId, usize)> {
    let (mut seen, mut level) = (FxHashSet::from_iter([id]), vec![id]);
    while !level.is_empty() && seen.len() < MOST_RELATIVES {
        let next = level.iter().flat_map(|one| edges.iter().flat_map(|edges| &edges[one.index()]));
        level = next.copied().filter(|&other| seen.insert(other)).take(MOST_RELATIVES).collect();
        let found = level.iter().filter_map(|&other| Some((other, edit_of(other)?))).min_by_key(|&(_, edit)| edit);
        if found.is_some() {
            return found;
        }
    }
    None
}
