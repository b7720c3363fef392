//! The daemon's jobs, and all that a client can do with them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::entry::Entry;
use super::flight::Flights;
use super::log;
use super::recorder::Recorder;
use super::run::Run;
use super::store::{Record, Store};
use super::totals::Totals;
use crate::inputs::{pin, sort_for_work};
use crate::job::cache::build_id;
use crate::job::monitor::Monitor;
use crate::pool::lock;
use crate::report::FORMAT;
use crate::report::snapshot::{Action, JobId, JobState, JobStatus, Scope, Snapshot};
use crate::system::place::{Place, resolved};
use crate::{Cache, Destination, Failure, Home, JobSpec, Pool, Report, create_private_folder};

const WHOLE: Scope = Scope { job: None, sites: true, spans: true, comparison: true };

pub struct Queue {
    pub pool: Pool,
    pub store: Arc<Store>,
    pub recorder: Recorder,
    pub flights: Flights,
    pub cache: Cache,
    build: String,
    spools: PathBuf,
    entries: Mutex<BTreeMap<JobId, Arc<Entry>>>,
    /// Held from the check that a new job's archive is free until the job is among the entries.
    admitting: Mutex<()>,
    totals: Mutex<Totals>,
    monitor: Mutex<Monitor>,
}

impl Queue {
    /// Resumes the jobs that the last daemon left.
    pub fn open(home: &Home, pool: Pool) -> Result<Arc<Self>, Failure> {
        let store = Arc::new(Store::open(&home.state.join("jobs.redb"))?);
        let queue = Arc::new(Self {
            cache: Cache::new(home)?,
            flights: Flights::open(&home.state.join("in-flight"), &store)?,
            recorder: Recorder::start(Arc::clone(&store))?,
            build: build_id()?,
            spools: home.state.join("spool"),
            entries: Mutex::default(),
            admitting: Mutex::default(),
            totals: Mutex::default(),
            monitor: Mutex::new(Monitor::new(&pool)),
            store,
            pool,
        });
        create_private_folder(&queue.spools)?;
        for mut record in queue.store.records()? {
            // One output never mixes the work of two builds.
            if !record.is_settled && record.build != queue.build {
                (record.build, record.status.seconds) = (queue.build.clone(), 0.0);
                queue.store.restart(&record)?;
            }
            let (is_settled, entry) = (record.is_settled, Arc::new(Entry::new(record)));
            lock(&queue.entries).insert(entry.id, Arc::clone(&entry));
            if is_settled {
                _ = fs::remove_file(queue.spool_path(entry.id));
            } else if let Err(failure) = queue.resume(&entry) {
                queue.settle(&entry, Err(failure));
            }
        }
        Ok(queue)
    }

    fn resume(self: &Arc<Self>, entry: &Arc<Entry>) -> Result<(), Failure> {
        let inputs = self.store.inputs(entry.id)?;
        entry.spec.destination()?.sweep(&inputs, &entry.tag);
        if entry.status().state == JobState::Cancelled {
            return Err(Failure::new("the job was cancelled"));
        }
        Run::start(self, entry, inputs)?;
        let JobStatus { id, modules, modules_done, .. } = entry.status();
        log(format_args!("job {id} resumed, with {modules_done} of {modules} modules done"));
        Ok(())
    }

    /// Leaves the home as the next daemon should find it. Modules still in work are not to blame for this end.
    pub fn close(&self) {
        self.recorder.flush();
        self.flights.clear();
        self.store.close();
        crate::end_outside_programs();
    }

    pub fn spool_path(&self, id: JobId) -> PathBuf {
        self.spools.join(id.to_string())
    }

    pub fn submit(self: &Arc<Self>, spec: JobSpec) -> Result<JobStatus, Failure> {
        check_places(&spec)?;
        spec.pipeline()?;
        let destination = spec.destination()?;
        let (mut inputs, status) = spec.find_inputs(&destination)?;
        sort_for_work(&mut inputs);
        pin(&mut inputs, &spec.folder.0)?;
        let _admitting = lock(&self.admitting);
        self.check_archive_is_free(&destination)?;
        let state = if spec.paused { JobState::Paused } else { JobState::Queued };
        let status = JobStatus { state, ..status };
        let tag = format!("{:08x}-", fastrand::u32(..));
        let mut record = Record { spec, status, tag, build: self.build.clone(), is_settled: false };
        // The record comes before any file, so that a restarted daemon knows of all that it must clear away.
        self.store.add(&mut record, &inputs)?;
        let entry = Arc::new(Entry::new(record));
        if let Err(failure) = Run::start(self, &entry, inputs) {
            _ = fs::remove_file(self.spool_path(entry.id));
            _ = self.store.remove(entry.id);
            return Err(failure);
        }
        lock(&self.entries).insert(entry.id, Arc::clone(&entry));
        Ok(entry.status())
    }

    /// Of two jobs with one archive, the later to end would replace the other's result.
    fn check_archive_is_free(&self, destination: &Destination) -> Result<(), Failure> {
        let Destination::Archive(path) = destination else { return Ok(()) };
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| Failure::at(path, error))?;
        let Some(ours) = resolved(path).filter(|_| !Place::of(path).is_stream()) else { return Ok(()) };
        let writes_ours = |entry: &Entry| matches!(entry.spec.destination(), Ok(Destination::Archive(theirs)) if resolved(&theirs).as_ref() == Some(&ours));
        let rival =
            self.all_entries().into_iter().find(|entry| !entry.status().state.has_ended() && writes_ours(entry));
        rival.map_or(Ok(()), |entry| {
            let cause =
                format!("job {} will write this archive; wait for it, cancel it, or choose another name", entry.id);
            Err(Failure::at(path, cause))
        })
    }

    /// Ends a job on which all work has ceased. `outcome` does not matter if it was cancelled.
    pub fn settle(&self, entry: &Entry, outcome: Result<(), Failure>) {
        let mut record = Record { is_settled: true, ..entry.record(&self.build) };
        (record.status.state, record.status.error) = match outcome {
            _ if record.status.state == JobState::Cancelled => (JobState::Cancelled, None),
            Ok(()) => (JobState::Done, None),
            Err(failure) => (JobState::Failed, Some(failure.to_string())),
        };
        let spool = self.spool_path(entry.id);
        // If the disk is full, this makes room to say so.
        if record.status.state != JobState::Done {
            _ = fs::remove_file(&spool);
        }
        let report = Report { format: FORMAT, ..entry.report(WHOLE).unwrap_or_default() };
        let stored = self.store.settle(&record, &report);
        let JobStatus { id, state, error, .. } = &record.status;
        log(format_args!("job {id} {state}{}", error.as_ref().map_or(String::new(), |error| format!(": {error}"))));
        if let Err(failure) = &stored {
            log(format_args!("the end of job {id} is not recorded: {failure}"));
        }
        entry.end(record.status, stored.is_ok());
        _ = fs::remove_file(spool);
    }

    pub fn entry(&self, id: JobId) -> Result<Arc<Entry>, Failure> {
        let entry = lock(&self.entries).get(&id).cloned();
        entry.ok_or_else(|| Failure::new(format!("there is no job {id}; `irmill jobs` lists them")))
    }

    fn all_entries(&self) -> Vec<Arc<Entry>> {
        lock(&self.entries).values().cloned().collect()
    }

    pub fn jobs(&self) -> Vec<JobStatus> {
        self.all_entries().iter().map(|entry| entry.status()).collect()
    }

    pub fn control(&self, id: JobId, action: Action) -> Result<JobStatus, Failure> {
        let entry = self.entry(id)?;
        if action == Action::Remove {
            return self.remove(&entry);
        }
        let _changing = lock(&entry.changing);
        let mut state = entry.state();
        let has_begun = !state.wall().is_zero();
        let status = &mut state.progress.status;
        match action {
            Action::Cancel if status.state == JobState::Cancelled => return Ok(status.clone()),
            _ if status.state.has_ended() => {
                return Err(Failure::new(format!("job {id} has already ended ({})", status.state)));
            }
            Action::Pause => status.state = JobState::Paused,
            Action::Resume => status.state = if has_begun { JobState::Running } else { JobState::Queued },
            Action::Priority(priority) => status.priority = priority,
            Action::Cancel | Action::Remove => status.state = JobState::Cancelled,
        }
        match &state.ticket {
            Some(ticket) if action == Action::Cancel => ticket.cancel(),
            Some(ticket) => ticket.set_terms(entry.terms(&state.progress.status)),
            None => {}
        }
        drop(state);
        let record = entry.record(&self.build);
        let lost = |failure| Failure::new(format!("this holds only until the daemon ends: {failure}"));
        self.store.update(&record).map_err(lost)?;
        Ok(record.status)
    }

    fn remove(&self, entry: &Entry) -> Result<JobStatus, Failure> {
        let JobStatus { id, state, .. } = entry.status();
        if !state.has_ended() {
            return Err(Failure::new(format!("job {id} is {state}; `irmill cancel {id}` ends it first")));
        }
        while !entry.wait(Duration::from_secs(60)) {}
        self.store.remove(id)?;
        lock(&self.entries).remove(&id);
        Ok(entry.status())
    }

    pub fn report(&self, id: JobId) -> Result<Report, Failure> {
        self.entry(id)?.report(WHOLE).map_or_else(|| self.store.report(id), Ok)
    }

    pub fn snapshot(&self, scope: Scope) -> Result<Snapshot, Failure> {
        let report = match scope.job {
            Some(id) => {
                let live = self.entry(id)?.report(scope);
                live.map_or_else(|| lock(&self.totals).of_one(&self.store, id, scope), Ok)?
            }
            None => self.sum(scope),
        };
        let jobs = self.jobs();
        Ok(lock(&self.monitor).snapshot(jobs, report))
    }

    fn sum(&self, scope: Scope) -> Report {
        let (mut live, mut settled) = (Report::default(), BTreeSet::new());
        for entry in self.all_entries() {
            match entry.report(scope) {
                Some(report) => live.merge(&report),
                None => _ = settled.insert(entry.id),
            }
        }
        let mut sum = lock(&self.totals).of_all(&self.store, &settled, scope);
        sum.merge(&live);
        Report { format: FORMAT, workers: self.pool.workers(), ..sum }
    }
}

/// Refuses what only the client's process could reach, and what could block a worker.
fn check_places(spec: &JobSpec) -> Result<(), Failure> {
    if !spec.folder.0.is_absolute() {
        return Err(Failure::new("a job's `folder` must be an absolute path"));
    }
    let output = match spec.destination()? {
        Destination::Archive(path) | Destination::Folder(path, _) => Some(path),
        Destination::Nowhere => None,
    };
    let mut places = spec.inputs.iter().map(|input| spec.folder.0.join(&input.0)).chain(output);
    places.find(|path| !matches!(Place::of(path), Place::Stored | Place::Device)).map_or(Ok(()), |path| {
        Err(Failure::at(&path, "the daemon works on files, not on pipes or standard streams; `irmill run` takes those"))
    })
}
