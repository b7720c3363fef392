//! The reports of jobs that have ended. They live in the store; what a dashboard keeps asking for is cached here.

use std::collections::BTreeSet;

use super::store::Store;
use crate::report::snapshot::{JobId, Scope};
use crate::{Failure, Report};

/// The sum of some jobs' reports.
#[derive(Default)]
struct Sum {
    jobs: BTreeSet<JobId>,
    report: Report,
}

#[derive(Default)]
pub struct Totals {
    all: Sum,
    last_read: Option<(JobId, Report)>,
}

impl Totals {
    pub fn of_one(&mut self, store: &Store, job: JobId, scope: Scope) -> Result<Report, Failure> {
        let known = self.last_read.take().filter(|(known, _)| *known == job);
        let (_, report) = self.last_read.insert(known.map_or_else(|| store.report(job).map(|read| (job, read)), Ok)?);
        Ok(scope.copy(report))
    }

    /// A report that cannot be read is left out.
    pub fn of_all(&mut self, store: &Store, jobs: &BTreeSet<JobId>, scope: Scope) -> Report {
        if !self.all.jobs.is_subset(jobs) {
            self.all = Sum::default();
        }
        for &job in jobs.iter().filter(|&&job| self.all.jobs.insert(job)) {
            _ = store.report(job).map(|report| self.all.report.merge(&report));
        }
        scope.copy(&mut self.all.report)
    }
}
