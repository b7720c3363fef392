//! A job in this process: [`Job::start`] it on a pool, watch it if you like, and wait for its report.

use std::sync::Arc;
use std::time::Instant;

use super::Job;
use super::execution::{Execution, Finished, Isolation, Journal};
use super::life::Life;
use super::monitor::Monitor;
use crate::report::snapshot::{Action, JobStatus, Scope, Snapshot};
use crate::{Failure, Input, Pool, Report, isolation};

pub struct Running {
    execution: Arc<Execution>,
    started: Instant,
}

/// Takes snapshots of a running job, from any thread, also after its end.
pub struct Watcher {
    life: Arc<Life>,
    monitor: Monitor,
}

/// Keeps nothing.
struct Forgetful<F> {
    isolation: Isolation,
    on_done: F,
}

impl<F: Fn(&Input) + Send + Sync> Journal for Forgetful<F> {
    fn isolation(&self, _: usize) -> Isolation {
        self.isolation
    }

    fn finished(&self, execution: &Arc<Execution>, position: usize, finished: Finished) {
        execution.count(position, &finished.outcome);
        (self.on_done)(&execution.inputs[position]);
    }
}

impl Job {
    /// From here on, a module that crashes the process fails alone: this call then returns again, in a new process.
    /// It must come before the first thread is started, and the executable must have the helper's command.
    pub fn survive_crashes(&mut self) {
        let destination = &self.recipe.destination;
        let clear_away = || destination.sweep(&self.inputs, &self.tag);
        self.is_isolated = isolation::is_needed(self.inputs.iter(), destination.is_pipe(), clear_away);
    }

    /// A worker calls `on_done` when it is through with a module, failed or not.
    pub fn start(self, pool: &Pool, on_done: impl Fn(&Input) + Send + Sync + 'static) -> Result<Running, Failure> {
        let (life, started) = (Life::new(JobStatus { id: 1, ..self.status.clone() }, false), Instant::now());
        let isolation = if self.is_isolated { Isolation::AllModules } else { Isolation::No };
        let execution = Execution::start(self, Arc::new(life), Box::new(Forgetful { isolation, on_done }), pool)?;
        Ok(Running { execution, started })
    }
}

impl Running {
    /// `pool` is the one that the job was started on.
    pub fn watcher(&self, pool: &Pool) -> Watcher {
        Watcher { life: Arc::clone(&self.execution.life), monitor: Monitor::new(pool) }
    }

    /// Fails only if the job as a whole does, or was cancelled.
    pub fn wait(self) -> Result<Report, Failure> {
        let life = &self.execution.life;
        let ticket = life.state().ticket();
        ticket.inspect(|ticket| ticket.wait());
        life.end(|| self.execution.finish(), |_| false)?;
        let report = &mut life.state().progress.report;
        report.summarize(self.started.elapsed());
        // Without a watcher, nobody needs a copy.
        Ok(if Arc::strong_count(life) > 1 { report.clone() } else { std::mem::take(report) })
    }
}

impl Watcher {
    /// The job's state changes to an ended one when [`Running::wait`] returns.
    pub fn snapshot(&mut self, scope: Scope) -> Snapshot {
        self.monitor.snapshot(vec![self.life.status()], self.life.report(scope).unwrap_or_default())
    }

    /// It has no effect on a job that has ended.
    pub fn control(&self, action: Action) {
        _ = self.life.control(action, |_| Ok(()));
    }
}
