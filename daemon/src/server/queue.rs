//! The daemon's jobs, and all that a client can do with them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::Mutex;
use std::time::Duration;

use super::keeper::{Entry, Keeper};
use super::totals::Totals;
use crate::inputs::{pin, sort_for_work};
use crate::job::monitor::Monitor;
use crate::report::FORMAT;
use crate::report::snapshot::{Action, JobId, JobState, JobStatus, Scope, Snapshot};
use crate::system::lock;
use crate::{Cache, Destination, Failure, Files, Home, Job, JobSpec, Place, Pool, Report};

pub struct Queue {
    pub pool: Pool,
    pub keeper: Arc<Keeper>,
    /// Of the process that the user started.
    pub pid: u32,
    entries: Mutex<BTreeMap<JobId, Entry>>,
    /// Held from the check that a new job's files are free until the job is among the entries.
    admitting: Mutex<()>,
    totals: Mutex<Totals>,
    monitor: Mutex<Monitor>,
}

impl Queue {
    /// Resumes the jobs that the last daemon left.
    pub fn open(home: &Home, pool: Pool, pid: u32) -> Result<Arc<Self>, Failure> {
        // A bad setting is to stop the daemon, and not to fail its jobs.
        Cache::new(home)?;
        let (keeper, mut entries) = (Keeper::open(home)?, BTreeMap::new());
        for record in keeper.store.records()? {
            entries.insert(record.status.id, keeper.take_up(record, &pool)?);
        }
        let (entries, monitor) = (Mutex::new(entries), Mutex::new(Monitor::new(&pool)));
        Ok(Arc::new(Self {
            pool,
            keeper,
            pid,
            entries,
            admitting: Mutex::default(),
            totals: Mutex::default(),
            monitor,
        }))
    }

    pub fn submit(&self, spec: JobSpec) -> Result<JobStatus, Failure> {
        check_places(&spec)?;
        let mut job = Job::new(spec)?;
        sort_for_work(&mut job.inputs);
        pin(&mut job.inputs, &job.spec.folder.0)?;
        job.status.state = if job.spec.paused { JobState::Paused } else { JobState::Queued };
        let _admitting = lock(&self.admitting);
        self.check_files_are_free(&job.files)?;
        let entry = self.keeper.add(job, &self.pool)?;
        lock(&self.entries).insert(entry.life.id, entry.clone());
        Ok(entry.life.status())
    }

    /// Submits anew what a job that has ended was asked to do.
    pub fn retry(&self, id: JobId) -> Result<JobStatus, Failure> {
        let entry = self.entry(id)?;
        match entry.life.status().state {
            state if state.has_ended() => self.submit(JobSpec { paused: false, ..JobSpec::clone(&entry.spec) }),
            state => Err(Failure::new(format!("job {id} is still {state}"))),
        }
    }

    /// Of two jobs that write one file, the later would replace the other's result.
    fn check_files_are_free(&self, files: &Files) -> Result<(), Failure> {
        for rival in self.all_entries().iter().filter_map(|entry| entry.execution.upgrade()) {
            if let Some(path) =
                files.shared_with(&rival.output.files).filter(|_| !rival.life.status().state.has_ended())
            {
                let id = rival.life.id;
                return Err(Failure::at(
                    path,
                    format!("job {id} will write this file; wait for it, cancel it, or choose another place"),
                ));
            }
        }
        Ok(())
    }

    pub fn entry(&self, id: JobId) -> Result<Entry, Failure> {
        let entry = lock(&self.entries).get(&id).cloned();
        entry.ok_or_else(|| Failure::new(format!("there is no job {id}; `irmill jobs` lists them")))
    }

    fn all_entries(&self) -> Vec<Entry> {
        lock(&self.entries).values().cloned().collect()
    }

    pub fn jobs(&self) -> Vec<JobStatus> {
        self.all_entries().iter().map(|entry| entry.life.status()).collect()
    }

    pub fn control(&self, id: JobId, action: Action) -> Result<JobStatus, Failure> {
        let entry = self.entry(id)?;
        if action != Action::Remove || !entry.life.status().state.has_ended() {
            return entry.life.control(action, |status| self.keeper.update(&entry, status));
        }
        while !entry.life.wait(Duration::from_secs(60)) {}
        self.keeper.store.remove(id)?;
        lock(&self.entries).remove(&id);
        Ok(entry.life.status())
    }

    pub fn report(&self, id: JobId) -> Result<Report, Failure> {
        self.entry(id)?.life.report(Scope::WHOLE).map_or_else(|| self.keeper.store.report(id), Ok)
    }

    pub fn snapshot(&self, scope: Scope) -> Result<Snapshot, Failure> {
        let report = match scope.job {
            Some(id) => {
                let live = self.entry(id)?.life.report(scope);
                live.map_or_else(|| lock(&self.totals).of_one(&self.keeper.store, id, scope), Ok)?
            }
            None => self.sum(scope),
        };
        let jobs = self.jobs();
        Ok(lock(&self.monitor).snapshot(jobs, report))
    }

    fn sum(&self, scope: Scope) -> Report {
        let (mut live, mut ended) = (Report::default(), BTreeSet::new());
        // Two jobs on one corpus would count its modules twice, so only the latest that has begun does.
        let mut corpora = BTreeSet::new();
        let has_begun = |entry: &&Entry| entry.life.status().modules_done > 0;
        for entry in
            self.all_entries().iter().rev().filter(has_begun).filter(|entry| corpora.insert(entry.spec.corpus()))
        {
            match entry.life.report(scope) {
                Some(report) => live.merge(&report),
                None => _ = ended.insert(entry.life.id),
            }
        }
        let mut sum = lock(&self.totals).of_all(&self.keeper.store, &ended, scope);
        sum.merge(&live);
        Report { format: FORMAT, workers: self.pool.workers(), ..sum }
    }
}

/// Refuses what only the client's process could reach, and what could block a worker.
fn check_places(spec: &JobSpec) -> Result<(), Failure> {
    if !spec.folder.0.is_absolute() {
        return Err(Failure::new("a job's `folder` must be an absolute path"));
    }
    let output = match Destination::of(spec)? {
        Destination::Archive(path) | Destination::Folder(path, _) => Some(path),
        Destination::Nowhere => None,
    };
    let mut places = spec.inputs.iter().map(|input| spec.folder.0.join(&input.0)).chain(output);
    places.find(|path| Place::of(path).is_pipe()).map_or(Ok(()), |path| {
        Err(Failure::at(&path, "the daemon works on files, not on pipes or standard streams; `irmill run` takes those"))
    })
}
