//! What a job did. Serialized, this is the JSON of `irmill run --json`.

use std::collections::BTreeMap;
use std::time::Duration;

use irmill_passes::{HitRate, Pass, PassStats, Pipeline};
use serde::{Serialize, Serializer};

use crate::Failure;
use crate::metrics::Metrics;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub pipeline: String,
    pub workers: usize,
    /// All that were found. The next three count only in those that did not fail.
    pub modules: u64,
    pub functions: u64,
    pub instructions_in: u64,
    pub instructions_out: u64,
    /// Sorted by module.
    pub failed: Vec<FailedModule>,
    pub instructions_per_second: u64,
    pub seconds: Seconds,
    pub function_microseconds: Quantiles,
    pub slowest: Option<SlowestFunction>,
    pub passes: Vec<PassReport>,
    pub loops: Hits,
    pub seeds: Hits,
    /// What the `print<…>` passes wrote.
    #[serde(skip)]
    pub printed: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct FailedModule {
    pub module: String,
    #[serde(serialize_with = "as_text")]
    pub reason: Failure,
}

/// All but `wall` are summed over the workers.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Seconds {
    pub wall: f64,
    pub reading: f64,
    pub optimizing: f64,
    pub writing: f64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Quantiles {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct SlowestFunction {
    pub module: String,
    pub function: String,
    #[serde(skip)]
    pub time: Duration,
}

#[derive(Clone, Debug, Serialize)]
pub struct PassReport {
    pub name: &'static str,
    pub seconds: f64,
    pub runs: u64,
    pub changes: u64,
    pub counters: BTreeMap<&'static str, u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Hits {
    pub candidates: u64,
    pub vectorized: u64,
    pub avx2: u64,
    pub missed: BTreeMap<&'static str, u64>,
}

fn as_text<S: Serializer>(failure: &Failure, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(failure)
}

impl Report {
    pub(crate) fn new(pipeline: &Pipeline, workers: usize, wall: Duration, mut metrics: Metrics) -> Self {
        metrics.failed.sort_by(|first, second| first.module.cmp(&second.module));
        let longest = metrics.slowest.as_ref().map_or(0.0, |slowest| slowest.time.as_nanos() as f64);
        // The histogram rounds up.
        let quantile = |share: f64| (metrics.function_times.value_at_quantile(share) as f64).min(longest) / 1e3;
        Self {
            pipeline: pipeline.to_string(),
            workers,
            modules: metrics.modules + metrics.failed.len() as u64,
            functions: metrics.functions,
            instructions_in: metrics.instructions_in,
            instructions_out: metrics.instructions_out,
            instructions_per_second: (metrics.instructions_in as f64 / wall.as_secs_f64()) as u64,
            seconds: Seconds {
                wall: wall.as_secs_f64(),
                reading: metrics.reading.as_secs_f64(),
                optimizing: metrics.optimizing.as_secs_f64(),
                writing: metrics.writing.as_secs_f64(),
            },
            function_microseconds: Quantiles { p50: quantile(0.5), p99: quantile(0.99), max: longest / 1e3 },
            passes: metrics.stats.passes().map(PassReport::new).collect(),
            loops: Hits::new(&metrics.stats.loops),
            seeds: Hits::new(&metrics.stats.seeds),
            failed: metrics.failed,
            slowest: metrics.slowest,
            printed: metrics.stats.printed,
        }
    }
}

impl PassReport {
    fn new((pass, stats): (&Pass, &PassStats)) -> Self {
        let PassStats { time, runs, changes, counters } = stats.clone();
        Self { name: pass.name, seconds: time.as_secs_f64(), runs, changes, counters }
    }
}

impl Hits {
    fn new(rate: &HitRate) -> Self {
        Self {
            candidates: rate.candidates(),
            vectorized: rate.vectorized,
            avx2: rate.avx2,
            missed: rate.missed.clone(),
        }
    }
}
