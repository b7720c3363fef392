//! What a job did, or has done so far. Serialized, this is the JSON of `irmill run --json`, which
//! [`Report::from_json`] reads back.
//!
//! Counts, counters and hit rates cover cached and fresh modules alike. All times are those of this job's own work.

pub mod bench;
pub(crate) mod comparison;
pub mod hits;
pub mod measures;
pub(crate) mod outcome;
pub mod snapshot;
pub(crate) mod times;
pub(crate) mod timing;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use irmill_passes::Restriction;
use serde::{Deserialize, Serialize};

use crate::json::parse_json;
use crate::report::bench::{Bench, Contender};
use crate::report::comparison::Comparison;
use crate::report::hits::{HitRates, Hits};
use crate::{Failure, Times, WirePath};

/// Raised when a key changes its meaning or goes away. New keys do not raise it.
pub const FORMAT: u32 = 1;
pub(crate) const MOST_SLOW_FUNCTIONS: usize = 100;
pub(crate) const MOST_SPANS: usize = 10_000;
pub(crate) const UNKNOWN_OF_OUTSIDE: [&str; 5] =
    ["passes", "seeds", "function_microseconds", "function_times", "slowest"];

/// Of a pass, a counter or a reason.
pub type Name = Cow<'static, str>;
pub type Counters = BTreeMap<Name, u64>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub format: u32,
    /// Empty in the sum of jobs whose pipelines differ.
    pub pipeline: String,
    pub workers: usize,
    /// All that are through. The next three count only in those that did not fail.
    pub modules: u64,
    pub functions: u64,
    pub instructions_in: u64,
    pub instructions_out: u64,
    /// The part of those four that was optimized by this job, and the part that came from the cache.
    pub fresh: Counts,
    pub cached: Counts,
    /// Modules that were retried in a child process.
    pub isolated: u64,
    /// With `--check`, the functions of the modules that did not fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<Checked>,
    /// Sorted by module.
    pub failed: Vec<FailedModule>,
    /// What the inputs hold besides the modules, and the modules that a filter left out.
    pub skipped: crate::Skipped,
    /// Fresh input instructions over wall time.
    pub instructions_per_second: u64,
    pub seconds: Seconds,
    pub function_microseconds: Quantiles,
    pub function_times: Times,
    /// Slowest first.
    pub slowest: Vec<SlowFunction>,
    /// In the order of the pass table.
    pub passes: Vec<PassReport>,
    pub loops: Hits,
    pub seeds: Hits,
    pub hit_rates: HitRates,
    /// The functions that no pass may change, since they are `optnone`.
    pub optnone_functions: u64,
    /// What keeps the input from being optimized or from using AVX2, and how to mend it.
    pub advice: Vec<String>,
    /// Of the first `MOST_SPANS` modules to end.
    pub spans: Vec<Span>,
    /// What the `print<…>` passes wrote, by module.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub printed: BTreeMap<String, String>,
    /// The keys that are empty or zero only because an outside optimizer does not tell.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
    /// Of a job that is one. [`Report::take_comparison`] summarizes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Box<Comparison>>,
    /// Of a job that is one. [`Report::take_bench`] summarizes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bench: Option<Box<Bench>>,
    /// One for each job that it is the sum of, unless that ran an outside optimizer.
    pub origins: Vec<Origin>,
}

/// What it takes to optimize a module of a report again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    pub folder: WirePath,
    pub inputs: Vec<WirePath>,
    pub pipeline: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub modules: u64,
    pub functions: u64,
    pub instructions_in: u64,
    pub instructions_out: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checked {
    pub agreed: u64,
    pub skipped: u64,
}

impl Checked {
    pub(crate) fn add_to(self, sum: &mut Option<Self>) {
        let sum = sum.get_or_insert_default();
        (sum.agreed, sum.skipped) = (sum.agreed + self.agreed, sum.skipped + self.skipped);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedModule {
    pub module: String,
    #[serde(with = "as_text")]
    pub reason: Failure,
}

/// All but `wall` are summed over the workers.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Seconds {
    pub wall: f64,
    pub reading: f64,
    pub optimizing: f64,
    pub writing: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Quantiles {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SlowFunction {
    pub module: String,
    /// Mangled.
    pub function: String,
    pub microseconds: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PassReport {
    pub name: Name,
    pub seconds: f64,
    pub runs: u64,
    pub changes: u64,
    /// The instructions that it was given, summed over its runs.
    #[serde(default)]
    pub work: u64,
    pub counters: Counters,
    /// Of one run on one function, in four steps to each power of two.
    pub times: Times,
}

/// One worker's time on one module: it read, optimized and wrote, in this order. All times are in microseconds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Span {
    pub module: String,
    pub worker: usize,
    /// Since the Unix epoch.
    pub start: u64,
    pub reading: u64,
    pub optimizing: u64,
    pub writing: u64,
    pub instructions: u64,
    pub cached: bool,
}

mod as_text {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::Failure;

    pub fn serialize<S: Serializer>(failure: &Failure, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(failure)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Failure, D::Error> {
        String::deserialize(deserializer).map(Failure::new)
    }
}

impl Report {
    pub fn new(pipeline: String, workers: usize) -> Self {
        Self { format: FORMAT, pipeline, workers, ..Self::default() }
    }

    /// Names in the result are as the text has them, control characters included.
    pub fn from_json(json: &[u8]) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Head {
            format: u32,
        }
        const WHAT: &str = "an irmill report";
        match parse_json::<Head>(json, WHAT)?.format {
            FORMAT => parse_json(json, WHAT),
            other => {
                Err(Failure::new(format!("this report has format {other}, and this irmill reads format {FORMAT}")))
            }
        }
    }

    /// Whether some module has failed, and none has succeeded.
    pub fn has_only_failures(&self) -> bool {
        !self.failed.is_empty() && self.failed.len() as u64 == self.modules
    }

    pub fn take_comparison(&mut self) -> Option<Comparison> {
        let mut comparison = *self.comparison.take()?;
        comparison.failed.clone_from(&self.failed);
        comparison.summarize();
        Some(comparison)
    }

    pub fn take_bench(&mut self) -> Option<Bench> {
        let mut bench = *self.bench.take()?;
        bench.failed.clone_from(&self.failed);
        bench.configurations.iter_mut().for_each(Contender::summarize);
        Some(bench)
    }

    /// Adds another job's work. Wall times add up.
    pub fn merge(&mut self, other: &Self) {
        if self.modules == 0 {
            self.pipeline.clone_from(&other.pipeline);
            self.unknown.clone_from(&other.unknown);
        } else if other.modules > 0 && self.pipeline != other.pipeline {
            self.pipeline.clear();
            self.unknown.clear();
        }
        self.origins.extend_from_slice(&other.origins);
        self.modules += other.modules;
        self.fresh.add(other.fresh);
        self.cached.add(other.cached);
        self.isolated += other.isolated;
        other.checked.inspect(|checked| checked.add_to(&mut self.checked));
        self.failed.extend_from_slice(&other.failed);
        self.skipped.merge(&other.skipped);
        self.seconds.reading += other.seconds.reading;
        self.seconds.optimizing += other.seconds.optimizing;
        self.seconds.writing += other.seconds.writing;
        self.function_times.merge(&other.function_times);
        other.slowest.iter().for_each(|slow| self.offer_slow(slow.microseconds, || slow.clone()));
        for theirs in &other.passes {
            let ours = self.pass(&theirs.name);
            ours.add(theirs.runs, theirs.changes, theirs.work, &theirs.counters);
            ours.seconds += theirs.seconds;
            ours.times.merge(&theirs.times);
        }
        self.loops.merge(&other.loops);
        self.seeds.merge(&other.seeds);
        self.hit_rates.merge(&other.hit_rates);
        self.optnone_functions += other.optnone_functions;
        self.spans.extend(other.spans.iter().take(MOST_SPANS.saturating_sub(self.spans.len())).cloned());
        self.summarize(Duration::from_secs_f64(self.seconds.wall + other.seconds.wall));
    }

    /// Adds the work of a shard, which ran beside the others on workers of its own.
    pub(crate) fn merge_shard(&mut self, mut shard: Self) {
        shard.spans.iter_mut().for_each(|span| span.worker += self.workers);
        self.workers += shard.workers;
        self.merge(&shard);
        self.origins.truncate(1);
        self.printed.append(&mut shard.printed);
    }

    /// Works out the values that follow from the others.
    pub(crate) fn summarize(&mut self, wall: Duration) {
        let mut all = self.fresh;
        all.add(self.cached);
        Counts { functions: self.functions, instructions_in: self.instructions_in, .. } = all;
        self.instructions_out = all.instructions_out;
        self.failed.sort_by(|first, second| first.module.cmp(&second.module));
        self.passes.sort_by_cached_key(|ours| irmill_passes::PASSES.iter().position(|pass| pass.name == ours.name));
        self.seconds.wall = wall.as_secs_f64();
        self.instructions_per_second = (self.fresh.instructions_in as f64 / self.seconds.wall.max(1e-6)) as u64;
        let max = self.slowest.first().map_or(0.0, |slowest| slowest.microseconds);
        // The histogram rounds up.
        let [p50, p99] = [0.5, 0.99].map(|share| (self.function_times.quantile(share) as f64 / 1e3).min(max));
        self.function_microseconds = Quantiles { p50, p99, max };
        self.advice = Restriction::ALL.into_iter().filter_map(|restriction| self.advice_on(restriction)).collect();
    }

    fn advice_on(&self, restriction: Restriction) -> Option<String> {
        let (reason, remedy) = (restriction.reason(), restriction.remedy());
        let (count, of, subjects) = match restriction {
            Restriction::OptNone => (self.optnone_functions, self.functions, "functions"),
            _ => {
                let count = [&self.loops, &self.seeds].iter().filter_map(|hits| hits.restricted.get(reason)).sum();
                (count, self.loops.candidates + self.seeds.candidates, "candidates")
            }
        };
        (count > 0).then(|| format!("For {count} of {of} {subjects}, {reason}. {remedy}"))
    }

    pub(crate) fn pass(&mut self, name: &Name) -> &mut PassReport {
        let index = self.passes.iter().position(|pass| pass.name == *name).unwrap_or_else(|| {
            self.passes.push(PassReport { name: name.clone(), ..PassReport::default() });
            self.passes.len() - 1
        });
        &mut self.passes[index]
    }

    pub(crate) fn offer_slow(&mut self, microseconds: f64, function: impl FnOnce() -> SlowFunction) {
        let rank = self.slowest.partition_point(|slow| slow.microseconds >= microseconds);
        if rank < MOST_SLOW_FUNCTIONS {
            self.slowest.truncate(MOST_SLOW_FUNCTIONS - 1);
            self.slowest.insert(rank, function());
        }
    }
}

impl Counts {
    pub(crate) fn add(&mut self, other: Self) {
        self.modules += other.modules;
        self.functions += other.functions;
        self.instructions_in += other.instructions_in;
        self.instructions_out += other.instructions_out;
    }
}

impl PassReport {
    pub(crate) fn add(&mut self, runs: u64, changes: u64, work: u64, counters: &Counters) {
        self.work += work;
        self.runs += runs;
        self.changes += changes;
        add_counters(&mut self.counters, counters);
    }
}

pub(crate) fn counters(counts: &BTreeMap<&'static str, u64>) -> Counters {
    counts.iter().map(|(&name, &count)| (name.into(), count)).collect()
}

pub(crate) fn add_counters(sums: &mut Counters, counters: &Counters) {
    for (name, &count) in counters {
        match sums.get_mut(name) {
            Some(sum) => *sum += count,
            None => _ = sums.insert(name.clone(), count),
        }
    }
}
