//! One job in the queue, from its submission to its removal.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::store::Record;
use crate::pool::{Terms, Ticket, lock};
use crate::report::outcome::Progress;
use crate::report::snapshot::{JobId, JobState, JobStatus, Scope};
use crate::{JobSpec, Report};

pub struct Entry {
    pub id: JobId,
    pub spec: JobSpec,
    pub tag: String,
    /// Held across a change of state and its write to the store, which `state` must not be.
    pub changing: Mutex<()>,
    state: Mutex<State>,
    over: Condvar,
}

#[derive(Default)]
pub struct State {
    pub progress: Progress,
    /// While the job is in the pool.
    pub ticket: Option<Ticket>,
    /// Its time in work before it got that ticket.
    pub earlier: Duration,
    /// Whether all work on it has ceased. A cancelled job has ended a little before that.
    pub is_over: bool,
    /// Whether its report has moved from `progress` to the store.
    pub is_settled: bool,
}

impl Entry {
    /// The report starts empty.
    pub fn new(Record { spec, status, tag, is_settled, .. }: Record) -> Self {
        let (id, earlier) = (status.id, Duration::try_from_secs_f64(status.seconds).unwrap_or_default());
        let progress = Progress { status, ..Progress::default() };
        let state = Mutex::new(State { progress, ticket: None, earlier, is_over: is_settled, is_settled });
        Self { id, spec, tag, changing: Mutex::default(), state, over: Condvar::new() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn status(&self) -> JobStatus {
        let state = self.state();
        JobStatus { seconds: state.wall().as_secs_f64(), ..state.progress.status.clone() }
    }

    pub fn record(&self, build: &str) -> Record {
        let (spec, tag, build) = (self.spec.clone(), self.tag.clone(), build.to_owned());
        Record { spec, status: self.status(), tag, build, is_settled: false }
    }

    pub fn terms(&self, status: &JobStatus) -> Terms {
        Terms {
            priority: status.priority,
            is_paused: status.state == JobState::Paused,
            most_workers: self.spec.workers,
        }
    }

    /// `None` if it is in the store.
    pub fn report(&self, scope: Scope) -> Option<Report> {
        let mut state = self.state();
        let wall = state.wall();
        (!state.is_settled).then(|| state.progress.report(scope, wall))
    }

    pub fn end(&self, status: JobStatus, is_settled: bool) {
        let mut state = self.state();
        (state.progress.status, state.is_over, state.is_settled) = (status, true, is_settled);
        if is_settled {
            state.progress.report = Report::default();
        }
        self.over.notify_all();
    }

    /// Whether the job is over within this time.
    pub fn wait(&self, timeout: Duration) -> bool {
        let waited = self.over.wait_timeout_while(self.state(), timeout, |state| !state.is_over);
        waited.unwrap_or_else(PoisonError::into_inner).0.is_over
    }
}

impl State {
    pub fn wall(&self) -> Duration {
        self.earlier + self.ticket.as_ref().map_or(Duration::ZERO, Ticket::time_in_work)
    }
}
