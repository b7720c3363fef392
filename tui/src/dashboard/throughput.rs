//! Rates over time: [`Recent`] from successive snapshots, [`Timeline`] from the spans of a job that has ended.

use std::collections::{BTreeMap, VecDeque};

use irmill_daemon::report::Span;
use irmill_daemon::report::snapshot::Snapshot;

const KEPT_SECONDS: f64 = 300.0;
/// Instructions are counted when a module ends, so a rate over less time than this is mostly noise.
const RATE_SECONDS: f64 = 1.4;
const TIMELINE_STEPS: usize = 60;

/// Seconds, and a value.
pub type Point = (f64, f64);

struct Sample {
    uptime: f64,
    instructions: f64,
    busy_seconds: Vec<f64>,
    rate: f64,
    cpu_percent: f64,
}

/// The last minutes of a pool that is at work.
#[derive(Default)]
pub struct Recent {
    samples: VecDeque<Sample>,
    pid: u32,
    /// By worker, the share of the last moments that it was at work.
    pub busy: Vec<f64>,
}

impl Recent {
    pub fn record(&mut self, snapshot: &Snapshot) {
        let Some(system) = snapshot.system else { return };
        let (uptime, instructions) = (snapshot.uptime, snapshot.instructions as f64);
        // A new daemon counts from zero.
        if self.pid != system.pid || self.samples.back().is_some_and(|last| last.uptime > uptime) {
            *self = Self { pid: system.pid, ..Self::default() };
        }
        self.samples.retain(|sample| sample.uptime >= uptime - KEPT_SECONDS);
        let busy_seconds: Vec<_> = snapshot.workers.iter().map(|worker| worker.busy_seconds).collect();
        let start = Sample { uptime: 0.0, instructions: 0.0, busy_seconds: Vec::new(), rate: 0.0, cpu_percent: 0.0 };
        let old_enough = self.samples.iter().rfind(|sample| sample.uptime <= uptime - RATE_SECONDS);
        let base = old_enough.or(self.samples.front()).unwrap_or(&start);
        let seconds = (uptime - base.uptime).max(1e-3);
        let share = |(worker, now)| (now - base.busy_seconds.get(worker).unwrap_or(&0.0)) / seconds;
        self.busy = busy_seconds.iter().enumerate().map(share).map(|share: f64| share.clamp(0.0, 1.0)).collect();
        let rate = (instructions - base.instructions) / seconds;
        self.samples.push_back(Sample { uptime, instructions, busy_seconds, rate, cpu_percent: system.cpu_percent });
    }

    /// Instructions per second.
    pub fn throughput(&self) -> Vec<Point> {
        self.series(|sample| sample.rate)
    }

    pub fn cpu(&self) -> Vec<Point> {
        self.series(|sample| sample.cpu_percent)
    }

    /// The last sample is at time zero.
    fn series(&self, value: impl Fn(&Sample) -> f64) -> Vec<Point> {
        let now = self.samples.back().map_or(0.0, |last| last.uptime);
        self.samples.iter().map(|sample| (sample.uptime - now, value(sample))).collect()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Share {
    /// Of the job's time.
    pub busy: f64,
    pub modules: u64,
}

#[derive(Default)]
pub struct Timeline {
    /// Fresh instructions per second, each module's spread over its span.
    pub throughput: Vec<Point>,
    pub seconds: f64,
    pub modules: u64,
    pub workers: BTreeMap<usize, Share>,
}

impl Timeline {
    pub fn new(spans: &[Span]) -> Self {
        let origin = spans.iter().map(|span| span.start).min().unwrap_or(0);
        let ends = |span: &Span| {
            let from = (span.start - origin) as f64 / 1e6;
            (from, from + (span.reading as f64 + span.optimizing as f64 + span.writing as f64).max(1.0) / 1e6)
        };
        let seconds = spans.iter().map(|span| ends(span).1).fold(1e-6, f64::max);
        let step = seconds / TIMELINE_STEPS as f64;
        let (mut rates, mut workers) = ([0.0; TIMELINE_STEPS], BTreeMap::<_, Share>::new());
        for span in spans {
            let (from, to) = ends(span);
            let worker = workers.entry(span.worker).or_default();
            (worker.busy, worker.modules) = (worker.busy + (to - from) / seconds, worker.modules + 1);
            for (index, rate) in rates.iter_mut().enumerate().filter(|_| !span.cached && to > from) {
                let overlap = to.min((index + 1) as f64 * step) - from.max(index as f64 * step);
                *rate += span.instructions as f64 * overlap.max(0.0) / (to - from) / step;
            }
        }
        let throughput = rates.iter().enumerate().map(|(index, &rate)| ((index + 1) as f64 * step, rate)).collect();
        Self { throughput, seconds, modules: spans.len() as u64, workers }
    }
}

#[cfg(test)]
mod tests {
    use irmill_daemon::report::snapshot::{SystemStatus, WorkerStatus};

    use super::*;

    #[test]
    fn rates_are_differences_and_start_afresh_with_a_new_daemon() {
        let mut recent = Recent::default();
        let mut record = |pid, uptime, instructions, busy_seconds| {
            let system = Some(SystemStatus { pid, ..SystemStatus::default() });
            let workers = vec![WorkerStatus { busy_seconds, ..WorkerStatus::default() }];
            recent.record(&Snapshot { uptime, instructions, system, workers, ..Snapshot::default() });
            (recent.throughput(), recent.busy[0])
        };
        assert_eq!(record(7, 10.0, 100, 10.0), (vec![(0.0, 10.0)], 1.0));
        assert_eq!(record(7, 12.0, 700, 11.0), (vec![(-2.0, 10.0), (0.0, 300.0)], 0.5));
        assert_eq!(record(8, 20.0, 40, 5.0), (vec![(0.0, 2.0)], 0.25));
    }

    #[test]
    fn a_timeline_spreads_fresh_instructions_over_their_spans() {
        let span = |worker, start, optimizing, cached| Span {
            worker,
            start,
            optimizing,
            instructions: 6000,
            cached,
            ..Span::default()
        };
        let spans = [span(0, 5, 6_000_000, false), span(1, 5, 3_000_000, false), span(1, 3_000_005, 1_500_000, true)];
        let timeline = Timeline::new(&spans);
        assert_eq!([0, 40].map(|step| timeline.throughput[step].1.round()), [3000.0, 1000.0]);
        assert_eq!((timeline.workers[&1].busy, timeline.workers[&1].modules), (0.75, 2));
    }
}
