//! A stage takes every function through the passes between two module passes, as one task each.
//!
//! A task reads the module as the stage found it, and the finished versions of the callees that it waits for. So tasks
//! can run in turn on the module itself, or side by side on forks of it, in any batches, and give the same result.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, RwLock};
use std::time::Duration;

use irmill_ir::{Bump, GlobalId, Link, Module, Workers};

use crate::batches::{Batches, Schedule};
use crate::ipo::{CallGraph, Callees, Finished, dead};
use crate::stats::Remarks;
use crate::task::{Course, Outcome, Runner, Steps};
use crate::{Context, Observer, PassFailure, Run, Stats};

pub(crate) struct Stage<'a> {
    course: Course<'a>,
    is_bottom_up: bool,
    /// Without edges, unless the stage is bottom-up.
    graph: CallGraph,
    /// By global.
    finished: Vec<OnceLock<Box<Finished>>>,
    first_new_global: GlobalId,
}

/// A fork of the module, and all else that one thread needs for a batch.
struct Desk {
    fork: Module,
    link: Link,
    stats: Stats,
    arena: Bump,
}

/// The time and the remarks of each function of a batch.
type Reports = Vec<(GlobalId, Duration, Remarks)>;

impl<'a> Stage<'a> {
    pub fn new(steps: Steps<'a>, module: &Module) -> Self {
        let is_bottom_up = steps.list.iter().any(|step| matches!(step.pass().run, Run::BottomUp(_)));
        let mut graph = if is_bottom_up { CallGraph::bottom_up(module) } else { CallGraph::unordered(module) };
        // Such steps would leave all other functions as they are, so those are not even thawed.
        if steps.list[0].has("last-calls") && steps.list[1..].iter().all(|step| step.has("if-reshaped")) {
            graph.narrow_to_last_calls(module);
        }
        Self {
            course: Course::new(steps),
            is_bottom_up,
            graph,
            finished: (0..module.global_count()).map(|_| OnceLock::new()).collect(),
            first_new_global: GlobalId::new(module.global_count()),
        }
    }

    /// Adds each function's time to `times`, which is by global. An observer sees one function after another.
    pub fn run_in_turn(
        self,
        module: &mut Module,
        (stats, arena): (&mut Stats, &mut Bump),
        observer: Option<&mut dyn Observer>,
        times: &mut [Duration],
    ) -> Result<(), PassFailure> {
        let batches =
            if observer.is_some() { Batches::singly(&self.graph) } else { Batches::of(&self.graph, module, 1) };
        let cx = Context::new(stats, self.course.first_step(), Callees::new(&self.graph, &self.finished, None));
        let (mut nobody, mut reports) = ((), Reports::with_capacity(self.graph.order().len()));
        let mut runner = Runner::new(cx, &self.course, observer.map_or(&mut nobody, |observer| observer));
        for batch in batches.all() {
            for (&id, Outcome { finished, time, remarks }) in batch.iter().zip(runner.run(module, batch, arena)?) {
                reports.push((id, time, remarks));
                if self.is_bottom_up {
                    _ = self.finished[id.index()].set(finished);
                } else {
                    // No task reads what another writes, so the old body need not be kept.
                    install(module, id, *finished);
                }
            }
        }
        drop(runner);
        self.publish(module, reports, stats, times);
        Ok(())
    }

    pub fn run_side_by_side(
        self,
        module: &mut Module,
        stats: &mut Stats,
        workers: &dyn Workers,
        times: &mut [Duration],
    ) -> Result<(), PassFailure> {
        let batches = Batches::of(&self.graph, module, workers.count());
        let Schedule { ready, dependents, awaited } = batches.schedule(&self.graph, module);
        let awaited: Vec<AtomicU32> = awaited.into_iter().map(|count| AtomicU32::new(count.max(1))).collect();
        let outcomes: Vec<OnceLock<Result<Reports, PassFailure>>> = awaited.iter().map(|_| OnceLock::new()).collect();
        let ((fork, link), blank) = (module.fork(), stats.blank());
        let (source, desks) = (RwLock::new(std::mem::take(module)), Mutex::new(Vec::new()));

        // A batch is passed on by each that it waits for, and runs at the last of those calls.
        workers.run(&ready, &|number, pass_on| {
            let number = number as usize;
            if awaited[number].fetch_sub(1, Ordering::AcqRel) > 1 {
                return;
            }
            let free = desks.lock().expect("no panic").pop();
            let new =
                || Box::new(Desk { fork: fork.clone(), link: link.clone(), stats: blank.clone(), arena: Bump::new() });
            let mut desk = free.unwrap_or_else(new);
            let outcome = self.run_at(&mut desk, &source, &batches.all()[number]);
            let has_succeeded = outcome.is_ok();
            _ = outcomes[number].set(outcome);
            if has_succeeded {
                desks.lock().expect("no panic").push(desk);
                dependents[number].iter().copied().for_each(pass_on);
            }
        });

        desks.into_inner().expect("no panic").into_iter().for_each(|desk| stats.merge(&desk.stats));
        drop(fork);
        *module = source.into_inner().expect("no panic");
        module.unfork();
        // The first failure comes before all the batches that it kept from running.
        let mut reports = Reports::new();
        for outcome in outcomes {
            reports.extend(outcome.into_inner().expect("a batch that has run")?);
        }
        self.publish(module, reports, stats, times);
        Ok(())
    }

    fn run_at(&self, desk: &mut Desk, source: &RwLock<Module>, batch: &[GlobalId]) -> Result<Reports, PassFailure> {
        let Desk { fork, link, stats, arena } = desk;
        let callees = Callees::new(&self.graph, &self.finished, Some((source, link)));
        let cx = Context::new(stats, self.course.first_step(), callees);
        let outcomes = Runner::new(cx, &self.course, &mut ()).run(fork, batch, arena)?;

        let mut lock = source.write().expect("no panic");
        let mut export = link.export(fork, &mut lock);
        let report = |(&id, Outcome { mut finished, time, mut remarks }): (&GlobalId, Outcome)| {
            (finished.header, finished.body) = (export.global(&finished.header), export.body(id, &finished.body));
            remarks.locations_mut().for_each(|location| *location = export.node(*location));
            _ = self.finished[id.index()].set(finished);
            (id, time, remarks)
        };
        let reports = batch.iter().zip(outcomes).map(report).collect();
        drop(lock);
        // The module passes that follow have no help, and will all ask for this.
        batch.iter().filter_map(|id| self.finished[id.index()].get()).for_each(|done| _ = done.body.table_operands());
        Ok(reports)
    }

    /// Gives the module the finished functions, and removes those that inlining left without a caller.
    fn publish(self, module: &mut Module, mut reports: Reports, stats: &mut Stats, times: &mut [Duration]) {
        if self.is_bottom_up {
            reports.sort_by_cached_key(|&(id, ..)| self.graph.position(id));
        }
        for (id, time, remarks) in reports {
            times[id.index()] += time;
            stats.add_remarks(remarks);
        }
        let mut was_inlined = Vec::new();
        for (id, finished) in self.finished.into_iter().enumerate() {
            if let Some(mut finished) = finished.into_inner() {
                was_inlined.append(&mut finished.exports.inlined);
                install(module, GlobalId::new(id), *finished);
            }
        }
        module.order_new_globals(self.first_new_global);
        dead::remove_if_unneeded(module, &was_inlined);
    }
}

fn install(module: &mut Module, id: GlobalId, Finished { header, body, .. }: Finished) {
    module.swap_header(id, header);
    module.swap_body(id, body);
}
