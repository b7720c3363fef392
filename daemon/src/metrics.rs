//! What one worker has measured. Workers share nothing while they run; their metrics are merged at the end.

use std::time::Duration;

use hdrhistogram::Histogram;
use irmill_passes::Stats;

use crate::report::{FailedModule, SlowestFunction};

const HOUR_IN_NANOSECONDS: u64 = 3_600_000_000_000;

pub struct Metrics {
    /// These four count only the modules that did not fail.
    pub modules: u64,
    pub functions: u64,
    pub instructions_in: u64,
    pub instructions_out: u64,
    pub reading: Duration,
    pub optimizing: Duration,
    pub writing: Duration,
    /// In nanoseconds.
    pub function_times: Histogram<u64>,
    pub slowest: Option<SlowestFunction>,
    pub stats: Stats,
    pub failed: Vec<FailedModule>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            modules: 0,
            functions: 0,
            instructions_in: 0,
            instructions_out: 0,
            reading: Duration::ZERO,
            optimizing: Duration::ZERO,
            writing: Duration::ZERO,
            function_times: Histogram::new_with_bounds(1, HOUR_IN_NANOSECONDS, 2).expect("valid bounds"),
            slowest: None,
            stats: Stats::default(),
            failed: Vec::new(),
        }
    }
}

impl Metrics {
    pub fn offer_slowest(&mut self, candidate: SlowestFunction) {
        if self.slowest.as_ref().is_none_or(|slowest| slowest.time < candidate.time) {
            self.slowest = Some(candidate);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.modules += other.modules;
        self.functions += other.functions;
        self.instructions_in += other.instructions_in;
        self.instructions_out += other.instructions_out;
        self.reading += other.reading;
        self.optimizing += other.optimizing;
        self.writing += other.writing;
        self.function_times.add(other.function_times).expect("equal bounds");
        other.slowest.into_iter().for_each(|slowest| self.offer_slowest(slowest));
        self.stats.merge(&other.stats);
        self.failed.extend(other.failed);
    }
}
