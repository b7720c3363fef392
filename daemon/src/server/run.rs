//! The work on one of the daemon's jobs. [`Run::start`] picks up what is recorded of it, and gives the rest to the pool.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use super::child::apply_in_child;
use super::entry::Entry;
use super::queue::Queue;
use super::spawn;
use super::spool::Spool;
use super::store::Finished;
use crate::inputs::pin;
use crate::outputs::Output;
use crate::pool::{Work, Worker, lock};
use crate::report::outcome::Outcome;
use crate::report::snapshot::{JobId, JobState};
use crate::{Destination, Failure, Input, Recipe, shown};

/// A module that was in flight at this many deaths of the daemon gets a child process.
const SUSPICIOUS_DEATHS: u32 = 2;

pub struct Run {
    pub entry: Arc<Entry>,
    queue: Arc<Queue>,
    this: Weak<Self>,
    inputs: Vec<Input>,
    recipe: Recipe,
    output: Output,
    spool: Spool,
    deaths: HashMap<usize, u32>,
}

impl Run {
    /// On success, a thread sees the job to its end. Inputs that are not yet pinned are pinned here.
    pub fn start(queue: &Arc<Queue>, entry: &Arc<Entry>, mut inputs: Vec<Input>) -> Result<(), Failure> {
        let recipe = entry.spec.recipe(|| Ok(Some(queue.cache.clone())))?;
        let spool = Spool::open(&recipe.destination, &queue.spool_path(entry.id))?;
        inputs.iter_mut().for_each(|input| input.identify(&entry.spec.folder.0));
        let output = Output::open(&recipe.destination, &inputs, &entry.tag)?;
        entry.state().progress.start(&inputs, recipe.empty_report(queue.pool.workers()));

        let mut is_finished = vec![false; inputs.len()];
        queue.store.each_finished(entry.id, |position, Finished { mut outcome, receipt, wall }| {
            let Some(input) = inputs.get(position) else { return };
            let recovered = if outcome.effect.is_ok() { spool.recover(input, receipt) } else { Some(Vec::new()) };
            let Some(bytes) = recovered else { return };
            if matches!(recipe.destination, Destination::Archive(_)) {
                output.write(position, input, &mut outcome, bytes);
            }
            let mut state = entry.state();
            state.progress.add(input, &outcome);
            (state.earlier, is_finished[position]) = (state.earlier.max(wall), true);
        })?;
        let unfinished = inputs.iter_mut().zip(&is_finished).filter(|(input, done)| !**done && !input.is_pinned());
        pin(unfinished.map(|(input, _)| input), &entry.spec.folder.0)?;

        let (deaths, queue, entry) = (queue.store.deaths(entry.id)?, Arc::clone(queue), Arc::clone(entry));
        let run =
            Arc::new_cyclic(|this| Self { entry, queue, this: this.clone(), inputs, recipe, output, spool, deaths });
        let mut state = run.entry.state();
        if state.progress.status.modules_done > 0 && state.progress.status.state == JobState::Queued {
            state.progress.status.state = JobState::Running;
        }
        let tasks = (0..is_finished.len()).filter(|&position| !is_finished[position]);
        let ticket = run.queue.pool.submit(tasks, run.entry.terms(&state.progress.status), run.clone());
        state.ticket = Some(ticket.clone());
        drop(state);
        let theirs = ticket.clone();
        let see_through = move || {
            theirs.wait();
            run.finish();
        };
        spawn("job", see_through).map(drop).inspect_err(|_| ticket.cancel())
    }

    /// Adds a module that is recorded to the job's progress.
    pub fn count(&self, position: usize, outcome: &Outcome) {
        self.entry.state().progress.add(&self.inputs[position], outcome);
    }

    pub fn fail(&self, failure: Failure) {
        self.output.fail(failure);
        self.entry.state().ticket.as_ref().inspect(|ticket| ticket.cancel());
    }

    fn finish(&self) {
        self.queue.recorder.flush();
        let _changing = lock(&self.entry.changing);
        let status = self.entry.status();
        if status.modules_done < status.modules || status.state == JobState::Cancelled {
            self.output.fail(Failure::new("internal error: a module was lost"));
        }
        self.queue.settle(&self.entry, self.output.finish());
    }

    fn process(&self, position: usize, worker: &mut Worker) -> Result<u64, Failure> {
        let input = &self.inputs[position];
        let slow_threshold = {
            let progress = &mut self.entry.state().progress;
            if progress.status.state == JobState::Queued {
                progress.status.state = JobState::Running;
            }
            progress.slow_threshold()
        };
        let flight = self.queue.flights.begin(worker.number, self.entry.id, position);
        let (mut outcome, bytes) = match self.deaths.get(&position) {
            Some(SUSPICIOUS_DEATHS..) => apply_in_child(&self.entry.spec, input, worker.number)?,
            _ => self.recipe.apply(input, worker, slow_threshold)?,
        };
        let receipt = self.spool.keep(&bytes)?;
        self.output.write(position, input, &mut outcome, bytes);
        drop(flight);
        self.output.failure().cloned().map_or(Ok(()), Err)?;
        let (instructions, wall) = (outcome.fresh_instructions(), self.entry.state().wall());
        let this = self.this.upgrade().expect("the pool holds it");
        self.queue.recorder.record(this, position, Finished { outcome, receipt, wall });
        Ok(instructions)
    }
}

impl Work for Run {
    fn memory(&self, position: usize) -> u64 {
        self.inputs[position].memory()
    }

    fn describe(&self, position: usize) -> (JobId, String) {
        (self.entry.id, shown(&self.inputs[position].name))
    }

    fn run(&self, position: usize, worker: &mut Worker) -> u64 {
        self.process(position, worker).map_err(|failure| self.fail(failure)).unwrap_or(0)
    }
}
