//! A job in this process: [`Job::start`] it on a pool, watch it if you like, and wait for its report.
//! One worker does all of one module, largest module first.
//!
//! A `spec` says what is asked for, on the command line or in a `config` file. It gives the inputs and the `recipe`,
//! which takes each module from the `cache`, or through the passes or an `outside` program. The daemon shares all these.

pub(crate) mod cache;
pub(crate) mod config;
pub(crate) mod monitor;
pub(crate) mod outside;
pub(crate) mod recipe;
pub(crate) mod spec;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::inputs::sort_for_work;
use crate::job::monitor::Monitor;
use crate::outputs::Output;
use crate::pool::{Terms, Ticket, Work, Worker, lock};
use crate::report::outcome::Progress;
use crate::report::snapshot::{Action, JobId, JobState, JobStatus, Scope, Snapshot};
use crate::{Failure, Input, Pool, Recipe, Report, shown};

pub struct Job {
    pub inputs: Vec<Input>,
    pub recipe: Recipe,
    /// How the job describes itself in snapshots.
    pub status: JobStatus,
}

pub struct Running {
    shared: Arc<Shared>,
    ticket: Ticket,
}

/// Takes snapshots of a running job, from any thread, also after its end.
pub struct Watcher {
    running: Running,
    monitor: Monitor,
}

struct Shared {
    inputs: Vec<Input>,
    recipe: Recipe,
    output: Output,
    progress: Mutex<Progress>,
    on_done: Box<dyn Fn(&Input) + Send + Sync>,
    is_cancelled: AtomicBool,
    started: Instant,
}

impl Job {
    /// A worker calls `on_done` when it is through with a module, failed or not.
    pub fn start(self, pool: &Pool, on_done: impl Fn(&Input) + Send + Sync + 'static) -> Result<Running, Failure> {
        let (Self { mut inputs, recipe, status }, started) = (self, Instant::now());
        sort_for_work(&mut inputs);
        let output = Output::open(&recipe.destination, &inputs, &recipe.file_tag)?;
        let report = recipe.empty_report(pool.workers());
        let mut progress =
            Progress { status: JobStatus { id: 1, state: JobState::Running, ..status }, ..Progress::default() };
        progress.start(&inputs, report);
        let (progress, on_done, is_cancelled) = (Mutex::new(progress), Box::new(on_done), AtomicBool::new(false));
        let shared = Arc::new(Shared { inputs, recipe, output, progress, on_done, is_cancelled, started });
        let ticket = pool.submit(0..shared.inputs.len(), Terms::default(), shared.clone());
        Ok(Running { shared, ticket })
    }
}

impl Work for Shared {
    fn memory(&self, position: usize) -> u64 {
        self.inputs[position].memory()
    }

    fn describe(&self, position: usize) -> (JobId, String) {
        (1, shown(&self.inputs[position].name))
    }

    fn run(&self, position: usize, worker: &mut Worker) -> u64 {
        if self.output.failure().is_some() {
            return 0;
        }
        let (input, slow_threshold) = (&self.inputs[position], lock(&self.progress).slow_threshold());
        let product = self.recipe.apply(input, worker, slow_threshold);
        let Ok((mut outcome, bytes)) = product.map_err(|failure| self.output.fail(failure)) else { return 0 };
        self.output.write(position, input, &mut outcome, bytes);
        lock(&self.progress).add(input, &outcome);
        (self.on_done)(input);
        outcome.fresh_instructions()
    }
}

impl Running {
    /// `pool` is the one that the job was started on.
    pub fn watcher(&self, pool: &Pool) -> Watcher {
        let running = Self { shared: Arc::clone(&self.shared), ticket: self.ticket.clone() };
        Watcher { running, monitor: Monitor::new(pool) }
    }

    /// Fails only if the job was cancelled, or the output as a whole could not be written.
    pub fn wait(self) -> Result<Report, Failure> {
        let Self { shared, ticket } = self;
        ticket.wait();
        let is_cancelled = shared.is_cancelled.load(Ordering::Relaxed);
        if is_cancelled {
            shared.output.fail(Failure::new("the run was cancelled"));
        }
        let finished = shared.output.finish();
        let mut progress = lock(&shared.progress);
        let wall = shared.started.elapsed();
        progress.status.seconds = wall.as_secs_f64();
        (progress.status.state, progress.status.error) = match &finished {
            Ok(()) => (JobState::Done, None),
            Err(_) if is_cancelled => (JobState::Cancelled, None),
            Err(failure) => (JobState::Failed, Some(failure.to_string())),
        };
        progress.report.settle(wall);
        // Without a watcher, nobody needs a copy.
        let is_watched = Arc::strong_count(&shared) > 1;
        finished.map(|()| if is_watched { progress.report.clone() } else { std::mem::take(&mut progress.report) })
    }
}

impl Watcher {
    /// The job's state changes to an ended one when [`Running::wait`] returns.
    pub fn snapshot(&mut self, scope: Scope) -> Snapshot {
        let time_in_work = self.running.ticket.time_in_work();
        let mut progress = lock(&self.running.shared.progress);
        let report = if progress.status.state.has_ended() {
            scope.copy(&mut progress.report)
        } else {
            progress.status.seconds = time_in_work.as_secs_f64();
            progress.report(scope, time_in_work)
        };
        let jobs = vec![progress.status.clone()];
        drop(progress);
        self.monitor.snapshot(jobs, report)
    }

    /// Pauses, resumes or cancels the job. Other actions mean nothing to a job that is alone.
    pub fn control(&self, action: Action) {
        let Running { shared, ticket } = &self.running;
        let mut progress = lock(&shared.progress);
        match action {
            _ if progress.status.state.has_ended() => {}
            Action::Pause | Action::Resume => {
                let is_paused = action == Action::Pause;
                progress.status.state = if is_paused { JobState::Paused } else { JobState::Running };
                ticket.set_terms(Terms { is_paused, ..Terms::default() });
            }
            Action::Cancel => {
                shared.is_cancelled.store(true, Ordering::Relaxed);
                ticket.cancel();
            }
            Action::Priority(_) | Action::Remove => {}
        }
    }
}
