//! Makes jobs durable: a [`Keeper`] records what happens to each, and takes up those that the last daemon left.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::in_flight::{InFlight, SUSPICIOUS_DEATHS};
use super::log::{log, spawn};
use super::recorder::Recorder;
use super::store::{Record, Store};
use crate::inputs::Found;
use crate::job::execution::{Execution, Finished, Isolation, Journal};
use crate::job::life::Life;
use crate::report::FORMAT;
use crate::report::snapshot::{JobId, JobState, JobStatus, Scope};
use crate::{Destination, Failure, Home, Job, JobSpec, Pool, Recipe, Report, build_id, create_private_folder};

/// With more suspects than this, all of a job's modules are isolated. Each crash costs a restart.
const MOST_SUSPECTS: usize = 16;

pub struct Keeper {
    pub store: Arc<Store>,
    recorder: Recorder,
    in_flight: InFlight,
    build: String,
    spools: PathBuf,
}

/// One job, from its submission to its removal.
#[derive(Clone)]
pub struct Entry {
    pub life: Arc<Life>,
    pub spec: Arc<JobSpec>,
    tag: String,
    /// Until the job is over.
    pub execution: Weak<Execution>,
}

struct Durable {
    keeper: Arc<Keeper>,
    entry: Entry,
    /// By position.
    deaths: HashMap<usize, u32>,
}

impl Entry {
    fn new(Record { spec, status, tag, has_ended, .. }: Record) -> Self {
        Self { life: Arc::new(Life::new(status, has_ended)), spec: Arc::new(spec), tag, execution: Weak::new() }
    }
}

impl Keeper {
    pub fn open(home: &Home) -> Result<Arc<Self>, Failure> {
        let (store, spools) = (Arc::new(Store::open(&home.state.join("jobs.redb"))?), home.state.join("spool"));
        create_private_folder(&spools)?;
        let (in_flight, recorder) = (InFlight::open(home, &store)?, Recorder::start(Arc::clone(&store))?);
        Ok(Arc::new(Self { store, recorder, in_flight, build: build_id()?, spools }))
    }

    /// Leaves the home as the next daemon should find it. Modules still in work are not to blame for this end.
    pub fn close(&self) {
        self.recorder.flush();
        self.in_flight.clear();
        self.store.close();
    }

    /// The job's inputs are pinned, and in the order of work.
    pub fn add(self: &Arc<Self>, job: Job, pool: &Pool) -> Result<Entry, Failure> {
        let (spec, status, tag) = (job.spec.clone(), job.status.clone(), job.tag.clone());
        let mut record = Record { spec, status, tag, build: self.build.clone(), has_ended: false };
        // The record comes before any file, so that a restarted daemon knows of all that it must clear away.
        self.store.add(&mut record, &job.inputs)?;
        let entry = Entry::new(record);
        self.start(&entry, job, pool).inspect_err(|_| _ = self.store.remove(entry.life.id))
    }

    /// Goes on with a job of the store, unless it has ended.
    pub fn take_up(self: &Arc<Self>, mut record: Record, pool: &Pool) -> Result<Entry, Failure> {
        if record.has_ended {
            _ = fs::remove_file(self.spool_path(record.status.id));
            return Ok(Entry::new(record));
        }
        // One output never mixes the work of two builds.
        if record.build != self.build {
            (record.build, record.status.seconds) = (self.build.clone(), 0.0);
            self.store.restart(&record)?;
        }
        let entry = Entry::new(record);
        Ok(self.resume(&entry, pool).unwrap_or_else(|failure| {
            self.end_job(&entry, || Err(failure));
            entry
        }))
    }

    fn resume(self: &Arc<Self>, entry: &Entry, pool: &Pool) -> Result<Entry, Failure> {
        let (inputs, status) = (self.store.inputs(entry.life.id)?, entry.life.status());
        Destination::of(&entry.spec)?.sweep(&inputs, &entry.tag);
        if status.state == JobState::Cancelled {
            return Err(Failure::new("the job was cancelled"));
        }
        let (spec, found) = (JobSpec::clone(&entry.spec), Found::again(inputs, &entry.spec.folder.0));
        let entry =
            self.start(entry, Job::of(spec, Recipe::new(&entry.spec)?, found, status, entry.tag.clone())?, pool)?;
        let JobStatus { id, modules, modules_done, .. } = entry.life.status();
        log(format_args!("job {id} resumed, with {modules_done} of {modules} modules done"));
        Ok(entry)
    }

    fn start(self: &Arc<Self>, entry: &Entry, job: Job, pool: &Pool) -> Result<Entry, Failure> {
        let deaths = self.store.deaths(entry.life.id)?;
        let journal = Box::new(Durable { keeper: Arc::clone(self), entry: entry.clone(), deaths });
        let execution = Execution::start(job, Arc::clone(&entry.life), journal, pool)?;
        Ok(Entry { execution: Arc::downgrade(&execution), ..entry.clone() })
    }

    pub fn update(&self, entry: &Entry, status: &JobStatus) -> Result<(), Failure> {
        let lost = |failure| Failure::new(format!("this holds only until the daemon ends: {failure}"));
        self.store.update(&self.record(entry, status)).map_err(lost)
    }

    fn record(&self, entry: &Entry, status: &JobStatus) -> Record {
        let (spec, tag, build) = (JobSpec::clone(&entry.spec), entry.tag.clone(), self.build.clone());
        Record { spec, status: status.clone(), tag, build, has_ended: false }
    }

    fn spool_path(&self, id: JobId) -> PathBuf {
        self.spools.join(id.to_string())
    }

    /// Ends a job on which all work has ceased, and moves its report to the store.
    fn end_job(&self, entry: &Entry, finish: impl FnOnce() -> Result<(), Failure>) {
        let spool = self.spool_path(entry.life.id);
        _ = entry.life.end(finish, |status @ JobStatus { id, state, error, .. }| {
            // If the disk is full, this makes room to say so.
            if *state != JobState::Done {
                _ = fs::remove_file(&spool);
            }
            let report = Report { format: FORMAT, ..entry.life.report(Scope::WHOLE).unwrap_or_default() };
            let stored = self.store.end(&Record { has_ended: true, ..self.record(entry, status) }, &report);
            log(format_args!("job {id} {state}{}", error.as_ref().map_or(String::new(), |error| format!(": {error}"))));
            stored.inspect_err(|failure| log(format_args!("the end of job {id} is not recorded: {failure}"))).is_ok()
        });
        _ = fs::remove_file(spool);
    }
}

impl Journal for Durable {
    fn spool(&self) -> Option<PathBuf> {
        Some(self.keeper.spool_path(self.entry.life.id))
    }

    fn replay(&self, visit: &mut dyn FnMut(usize, Finished)) -> Result<(), Failure> {
        self.keeper.store.each_finished(self.entry.life.id, visit)
    }

    fn isolation(&self, position: usize) -> Isolation {
        let suspects = self.deaths.values().filter(|&&deaths| deaths >= SUSPICIOUS_DEATHS);
        match self.deaths.get(&position) {
            _ if suspects.count() > MOST_SUSPECTS => Isolation::AllModules,
            Some(SUSPICIOUS_DEATHS..) => Isolation::ThisModule,
            _ => Isolation::No,
        }
    }

    fn in_hand(&self, worker: usize, position: Option<usize>) {
        // A module in a helper cannot be the death of the daemon.
        let suspect = position.filter(|&position| self.isolation(position) == Isolation::No);
        self.keeper.in_flight.set(worker, suspect.map(|position| (self.entry.life.id, position)));
    }

    fn finished(&self, execution: &Arc<Execution>, position: usize, finished: Finished) {
        self.keeper.recorder.record(Arc::clone(execution), position, finished);
    }

    /// Writing an archive takes a while, so a thread of its own does it.
    fn ceased(&self, execution: &Arc<Execution>) {
        let finisher = || {
            let (keeper, entry, execution) = (Arc::clone(&self.keeper), self.entry.clone(), Arc::clone(execution));
            move || {
                keeper.recorder.flush();
                keeper.end_job(&entry, || execution.finish());
            }
        };
        while spawn("finisher", finisher()).is_err() {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}
