//! A job's states, and the steps between them. A run in this process and a job of the daemon have the same [`Life`].
//!
//! ```text
//! queued ──► running ──► done, failed
//!    ▲          ▲
//!    └► paused ◄┘        from any of the three: cancelled
//! ```

use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::pool::{Terms, Ticket};
use crate::report::outcome::Progress;
use crate::report::snapshot::{Action, JobId, JobState, JobStatus, Scope};
use crate::system::halt::Halt;
use crate::system::lock;
use crate::{Failure, Report};

pub(crate) struct Life {
    pub id: JobId,
    /// Held across a change of state and its write to a store, which `state` must not be.
    changing: Mutex<()>,
    state: Mutex<State>,
    over: Condvar,
}

#[derive(Default)]
pub(crate) struct State {
    pub progress: Progress,
    /// Its time in work before this process took it up.
    pub earlier: Duration,
    /// While the job is in the pool.
    ticket: Option<Ticket>,
    halt: Halt,
    most_workers: Option<NonZero<usize>>,
    /// Whether all work on it has ceased. A cancelled job has ended a little before that.
    is_over: bool,
    /// Whether its report has moved from `progress` to a store.
    is_stored: bool,
}

impl Life {
    /// The report starts empty. A job that `is_stored` is over.
    pub fn new(status: JobStatus, is_stored: bool) -> Self {
        let (id, earlier) = (status.id, Duration::try_from_secs_f64(status.seconds).unwrap_or_default());
        let progress = Progress { status, ..Progress::default() };
        let state = State { progress, earlier, is_over: is_stored, is_stored, ..State::default() };
        Self { id, changing: Mutex::default(), state: Mutex::new(state), over: Condvar::new() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn status(&self) -> JobStatus {
        self.state().status()
    }

    /// `None` if it is in the store.
    pub fn report(&self, scope: Scope) -> Option<Report> {
        let mut state = self.state();
        let wall = state.wall();
        (!state.is_stored).then(|| state.progress.report(scope, wall))
    }

    /// `submit` gives the job to a pool. Cancelling it sets `halt`.
    pub(super) fn enter(&self, halt: Halt, most_workers: Option<NonZero<usize>>, submit: impl FnOnce(Terms) -> Ticket) {
        let mut state = self.state();
        (state.halt, state.most_workers) = (halt, most_workers);
        if state.progress.status.modules_done > 0 {
            state.begin();
        }
        state.ticket = Some(submit(state.terms()));
    }

    /// Does anything but remove the job, and gives the new status to `keep`.
    pub fn control(
        &self,
        action: Action,
        keep: impl FnOnce(&JobStatus) -> Result<(), Failure>,
    ) -> Result<JobStatus, Failure> {
        let _changing = lock(&self.changing);
        let mut state = self.state();
        let has_begun = !state.wall().is_zero();
        let status = &mut state.progress.status;
        match action {
            Action::Cancel if status.state == JobState::Cancelled => return Ok(status.clone()),
            _ if status.state.has_ended() => {
                return Err(Failure::new(format!("job {} has already ended ({})", self.id, status.state)));
            }
            Action::Pause => status.state = JobState::Paused,
            Action::Resume => status.state = if has_begun { JobState::Running } else { JobState::Queued },
            Action::Priority(priority) => status.priority = priority,
            Action::Cancel => status.state = JobState::Cancelled,
            Action::Remove => {
                let (id, state) = (self.id, status.state);
                return Err(Failure::new(format!("job {id} is {state}; `irmill cancel {id}` ends it first")));
            }
        }
        match &state.ticket {
            _ if action == Action::Cancel => state.fail(Failure::new("the job was cancelled")),
            Some(ticket) => ticket.set_terms(state.terms()),
            None => {}
        }
        let status = state.status();
        drop(state);
        keep(&status).map(|()| status)
    }

    /// Ends a job on which all work has ceased. `finish` completes its output, and `store` tells whether it has taken
    /// over the report. The result is that of `finish`.
    pub fn end(
        &self,
        finish: impl FnOnce() -> Result<(), Failure>,
        store: impl FnOnce(&JobStatus) -> bool,
    ) -> Result<(), Failure> {
        let _changing = lock(&self.changing);
        let (outcome, mut status) = (finish(), self.status());
        (status.state, status.error) = match &outcome {
            _ if status.state == JobState::Cancelled => (JobState::Cancelled, None),
            Ok(()) => (JobState::Done, None),
            Err(failure) => (JobState::Failed, Some(failure.to_string())),
        };
        let is_stored = store(&status);
        let mut state = self.state();
        (state.progress.status, state.is_over, state.is_stored) = (status, true, is_stored);
        if is_stored {
            state.progress.report = Report::default();
        }
        self.over.notify_all();
        outcome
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

    fn status(&self) -> JobStatus {
        JobStatus { seconds: self.wall().as_secs_f64(), ..self.progress.status.clone() }
    }

    pub(super) fn ticket(&self) -> Option<Ticket> {
        self.ticket.clone()
    }

    fn terms(&self) -> Terms {
        let JobStatus { priority, state, .. } = self.progress.status;
        Terms { priority, is_paused: state == JobState::Paused, most_workers: self.most_workers }
    }

    pub(super) fn begin(&mut self) {
        if self.progress.status.state == JobState::Queued {
            self.progress.status.state = JobState::Running;
        }
    }

    /// Starts no more modules, and ends the programs that work on one.
    pub fn fail(&self, failure: Failure) {
        self.halt.set(failure);
        self.ticket.as_ref().inspect(|ticket| ticket.cancel());
    }
}
