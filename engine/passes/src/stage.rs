//! A stage takes every function through the passes between two module passes, as one task each.
//!
//! A task reads the module as the stage found it, and the finished versions of the callees that it waits for. So tasks
//! can run in turn on the module itself, or side by side on forks of it, and give the same result.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, RwLock};
use std::time::Duration;

use irmill_ir::{Bump, GlobalId, Link, Module, Workers};

use crate::ipo::{CallGraph, Callees, Finished, dead};
use crate::stats::Remarks;
use crate::task::{Runner, Steps};
use crate::{Context, Observer, PassFailure, Run, Stats};

pub(crate) struct Stage<'a> {
    steps: Steps<'a>,
    is_bottom_up: bool,
    /// Without edges, unless the stage is bottom-up.
    graph: CallGraph,
    /// By position in the graph's order.
    finished: Vec<OnceLock<Finished>>,
    first_new_global: GlobalId,
}

/// A fork of the module, and all else that one thread needs for a task.
struct Desk {
    fork: Module,
    link: Link,
    stats: Stats,
    arena: Bump,
}

type Outcome = Result<(Duration, Remarks), PassFailure>;

impl<'a> Stage<'a> {
    pub fn new(steps: Steps<'a>, module: &Module) -> Self {
        let is_bottom_up = steps.list.iter().any(|step| matches!(step.pass().run, Run::BottomUp(_)));
        let graph = if is_bottom_up { CallGraph::bottom_up(module) } else { CallGraph::unordered(module) };
        Self {
            steps,
            is_bottom_up,
            graph,
            finished: Vec::new(),
            first_new_global: GlobalId::new(module.global_count()),
        }
    }

    /// Adds each function's time to `times`, which is by global.
    pub fn run_in_turn(
        mut self,
        module: &mut Module,
        (stats, arena): (&mut Stats, &mut Bump),
        observer: &mut dyn Observer,
        times: &mut [Duration],
    ) -> Result<(), PassFailure> {
        if self.is_bottom_up {
            self.finished.resize_with(self.graph.order().len(), OnceLock::new);
            module.share_bodies();
        }
        let cx = Context::new(stats, &self.steps.list[0], Callees::new(&self.graph, &self.finished, None));
        let mut runner = Runner::new(cx, self.steps, arena, observer);
        for (position, &id) in self.graph.order().iter().enumerate() {
            // In any other stage, no task reads what another writes.
            times[id.index()] += match self.finished.get(position) {
                None => runner.optimize(module, id)?,
                Some(slot) => {
                    let (finished, time) = runner.finish(module, id)?;
                    _ = slot.set(finished);
                    time
                }
            };
        }
        drop(runner);
        self.publish(module);
        Ok(())
    }

    pub fn run_side_by_side(
        mut self,
        module: &mut Module,
        stats: &mut Stats,
        workers: &dyn Workers,
        times: &mut [Duration],
    ) -> Result<(), PassFailure> {
        let order = self.graph.order();
        self.finished.resize_with(order.len(), OnceLock::new);
        let (ready, dependents) = self.graph.schedule(module);
        let awaited = |&id: &GlobalId| AtomicU32::new(self.graph.awaited_by(id).len().max(1) as u32);
        let awaited: Vec<AtomicU32> = order.iter().map(awaited).collect();
        let outcomes: Vec<OnceLock<Outcome>> = order.iter().map(|_| OnceLock::new()).collect();
        let ((fork, link), blank) = (module.fork(), stats.blank());
        let (source, desks) = (RwLock::new(std::mem::take(module)), Mutex::new(Vec::new()));

        // A task is passed on by each that it waits for, and runs at the last of those calls.
        workers.run(&ready, &|position, pass_on| {
            let position = position as usize;
            if awaited[position].fetch_sub(1, Ordering::AcqRel) > 1 {
                return;
            }
            let free = desks.lock().expect("no panic").pop();
            let new =
                || Box::new(Desk { fork: fork.clone(), link: link.clone(), stats: blank.clone(), arena: Bump::new() });
            let mut desk = free.unwrap_or_else(new);
            let outcome = self.run_at(&mut desk, &source, position);
            let has_succeeded = outcome.is_ok();
            _ = outcomes[position].set(outcome);
            if has_succeeded {
                desks.lock().expect("no panic").push(desk);
                dependents[position].iter().copied().for_each(pass_on);
            }
        });

        desks.into_inner().expect("no panic").into_iter().for_each(|desk| stats.merge(&desk.stats));
        drop(fork);
        *module = source.into_inner().expect("no panic");
        module.unfork();
        // The first failure comes before all the tasks that it kept from running.
        for (id, outcome) in order.iter().zip(outcomes) {
            let (time, remarks) = outcome.into_inner().expect("a task that has run")?;
            times[id.index()] += time;
            stats.add_remarks(remarks);
        }
        self.publish(module);
        Ok(())
    }

    fn run_at(&self, desk: &mut Desk, source: &RwLock<Module>, position: usize) -> Outcome {
        let (Desk { fork, link, stats, arena }, id) = (desk, self.graph.order()[position]);
        let callees = Callees::new(&self.graph, &self.finished, Some((source, link)));
        let cx = Context::new(stats, &self.steps.list[0], callees);
        let (finished, time) = Runner::new(cx, self.steps, arena, &mut ()).finish(fork, id)?;

        let (mut remarks, mut source) = (stats.take_remarks(), source.write().expect("no panic"));
        let mut export = link.export(fork, &mut source);
        let (header, body) = (export.global(&finished.header), export.body(id, &finished.body));
        remarks.locations_mut().for_each(|location| *location = export.node(*location));
        _ = self.finished[position].set(Finished { header, body, ..finished });
        Ok((time, remarks))
    }

    /// Gives the module the finished functions, and removes those that inlining left without a caller.
    fn publish(self, module: &mut Module) {
        let mut was_inlined = Vec::new();
        for (&id, finished) in self.graph.order().iter().zip(self.finished) {
            let Finished { header, body, exports } = finished.into_inner().expect("a task that has run");
            module.swap_header(id, header);
            module.swap_body(id, body);
            was_inlined.extend(exports.inlined);
        }
        module.order_new_globals(self.first_new_global);
        dead::remove_if_unneeded(module, &was_inlined);
    }
}
