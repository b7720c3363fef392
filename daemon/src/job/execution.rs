//! The work on a job's modules. What the daemon does besides, to survive its own death, is behind a [`Journal`].

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Job;
use super::life::Life;
use crate::inputs::{pin, sort_for_work};
use crate::isolation::Errand;
use crate::outputs::{Output, Receipt};
use crate::pool::{Work, Worker};
use crate::report::Origin;
use crate::report::outcome::Outcome;
use crate::report::snapshot::{JobId, Scope};
use crate::series::{Point, Shelf};
use crate::system::helpers::Helpers;
use crate::{Failure, Input, JobSpec, Pool, Recipe, WirePath, shown};

#[derive(Serialize, Deserialize)]
pub(crate) struct Finished {
    pub outcome: Outcome,
    pub receipt: Receipt,
    /// The job's time in work by then.
    pub wall: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Isolation {
    No,
    ThisModule,
    AllModules,
}

/// Modules go by their position among the inputs.
pub(crate) trait Journal: Send + Sync {
    /// Where an archive's segments wait for the job's end. Without this, they go straight into the archive.
    fn spool(&self) -> Option<PathBuf> {
        None
    }

    /// Visits the modules that an earlier process finished.
    fn replay(&self, _visit: &mut dyn FnMut(usize, Finished)) -> Result<(), Failure> {
        Ok(())
    }

    fn isolation(&self, position: usize) -> Isolation;

    /// A worker now has this module in hand, or none.
    fn in_hand(&self, _worker: usize, _position: Option<usize>) {}

    /// The module is to be passed to [`Execution::count`], now or later.
    fn finished(&self, execution: &Arc<Execution>, position: usize, finished: Finished);

    /// No worker is on the job, and none will be. This must not wait for the job's [`Life`].
    fn ceased(&self, _execution: &Arc<Execution>) {}
}

pub(crate) struct Execution {
    pub life: Arc<Life>,
    pub spec: JobSpec,
    pub inputs: Vec<Input>,
    pub output: Output,
    recipe: Recipe,
    helpers: Helpers,
    journal: Box<dyn Journal>,
    holds_files: bool,
    tag: String,
}

impl Execution {
    /// Gives the pool all modules that the journal does not have.
    pub fn start(job: Job, life: Arc<Life>, journal: Box<dyn Journal>, pool: &Pool) -> Result<Arc<Self>, Failure> {
        let Job { spec, mut inputs, recipe, files, tag, .. } = job;
        sort_for_work(&mut inputs);
        let output = Output::open(&recipe.destination, files, &tag, journal.spool())?;
        let mut report = recipe.empty_report(pool.workers());
        if recipe.pipeline.passes().len() > 0 && spec.compare.is_none() && spec.bench.is_none() {
            let folder = WirePath(std::path::absolute(Path::new(".").join(&spec.folder.0)).unwrap_or_default());
            report.origins.push(Origin { folder, inputs: spec.inputs.clone(), pipeline: report.pipeline.clone() });
        }
        life.state().progress.start(&inputs, report);
        let mut is_finished = vec![false; inputs.len()];
        journal.replay(&mut |position, Finished { outcome, receipt, wall }| {
            let Some(input) = inputs.get(position) else { return };
            if outcome.effect.as_ref().is_ok_and(|effect| !output.recover(position, input, effect, receipt)) {
                return;
            }
            let mut state = life.state();
            state.progress.add(input, &outcome);
            (state.earlier, is_finished[position]) = (state.earlier.max(wall), true);
        })?;
        if journal.spool().is_some() {
            let unfinished = inputs.iter_mut().zip(&is_finished).filter(|(input, done)| !**done && !input.is_pinned());
            pin(unfinished.map(|(input, _)| input), &spec.folder.0)?;
        }
        let (helpers, holds_files) =
            (Helpers::new(&Errand::Job(Box::new(spec.clone()))), inputs.iter().any(Input::is_packed));
        let this = Arc::new(Self { life, spec, inputs, output, recipe, helpers, journal, holds_files, tag });
        let tasks = (0..is_finished.len()).filter(|&position| !is_finished[position]);
        this.life.enter(this.recipe.halt.clone(), this.spec.workers, |terms| pool.submit(tasks, terms, this.clone()));
        Ok(this)
    }

    /// Adds a module to the job's progress.
    pub fn count(&self, position: usize, outcome: &Outcome) {
        self.life.state().progress.add(&self.inputs[position], outcome);
    }

    /// Completes the output, once every finished module is counted. After an error, an archive is discarded.
    pub fn finish(&self) -> Result<(), Failure> {
        let status = self.life.status();
        let whole = match self.recipe.halt.check() {
            Ok(()) if status.modules_done < status.modules => Err(Failure::new("internal error: a module was lost")),
            outcome => outcome,
        };
        self.helpers.dismiss();
        whole.inspect_err(|_| self.output.discard())?;
        self.output.finish(&self.inputs)?;
        self.conclude()
    }

    /// Gives a verdict to a job that has one, and shelves what is to outlast the job.
    fn conclude(&self) -> Result<(), Failure> {
        if self.spec.series.is_none() && self.spec.compare.is_none() && self.spec.bench.is_none() {
            return Ok(());
        }
        let mut report = self.life.report(Scope { comparison: true, ..Scope::default() }).unwrap_or_default();
        // A daemon that dies just after this comes here again, with the same id.
        let id = format!("{:012}-{}", self.life.status().submitted, self.tag.trim_end_matches('-'));
        let mut verdict = report.take_comparison().map(|comparison| comparison.verdict.name().to_owned());
        if let Some(bench) = report.take_bench().filter(|bench| bench.modules > 0) {
            verdict = Some(format!("fastest: {}", bench.ranked()[0].name));
            Shelf::from_environment()?.add_bench(&id, &bench)?;
        }
        self.life.state().progress.status.verdict = verdict;
        let Some(series) = self.spec.series.as_ref().filter(|_| !report.has_only_failures()) else { return Ok(()) };
        let measures = std::mem::take(&mut self.life.state().progress.measures);
        Shelf::from_environment()?.add(
            series,
            vec![Point::new(id, self.spec.run_label.clone(), self.spec.configuration(), &report, &measures)?],
        )
    }

    fn process(&self, position: usize, worker: &mut Worker) -> Result<Finished, Failure> {
        self.recipe.halt.check()?;
        let (input, isolation) = (&self.inputs[position], self.journal.isolation(position));
        let slow_threshold = {
            let mut state = self.life.state();
            state.begin();
            state.progress.slow_threshold()
        };
        self.journal.in_hand(worker.number, Some(position));
        let helpers = (isolation != Isolation::No).then_some(&self.helpers);
        let (mut outcome, bytes) = self.recipe.apply(input, worker, slow_threshold, helpers)?;
        if isolation == Isolation::ThisModule {
            self.helpers.dismiss();
        }
        let receipt = self.output.write(position, input, &mut outcome, bytes)?;
        Ok(Finished { outcome, receipt, wall: self.life.state().wall() })
    }
}

impl Work for Execution {
    fn memory(&self, position: usize) -> u64 {
        self.recipe.memory(&self.inputs[position])
    }

    fn holds_files(&self) -> bool {
        self.holds_files
    }

    fn describe(&self, position: usize) -> (JobId, String) {
        (self.life.id, shown(&self.inputs[position].name))
    }

    fn run(self: Arc<Self>, position: usize, worker: &mut Worker) -> u64 {
        let finished = self.process(position, worker);
        self.journal.in_hand(worker.number, None);
        let Ok(finished) = finished.map_err(|failure| self.life.state().fail(failure)) else { return 0 };
        let instructions = finished.outcome.fresh_instructions();
        self.journal.finished(&self, position, finished);
        instructions
    }

    fn ceased(self: Arc<Self>) {
        self.journal.ceased(&self);
    }
}
