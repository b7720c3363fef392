//! What a bench found. Modules add to a [`Bench`] in any order. Serialized, it is the JSON of `irmill bench --json`.

use std::path::Path;

use distrs::StudentsT;
use serde::{Deserialize, Serialize};

use super::FailedModule;
use super::hits::Tally;
use crate::{Failure, Times, read_json};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bench {
    /// In the order that they were given in.
    pub configurations: Vec<Contender>,
    pub inputs: Vec<String>,
    /// In seconds since the Unix epoch.
    pub date: u64,
    /// Those that every configuration got through. No other counts for any.
    pub modules: u64,
    pub instructions_in: u64,
    pub failed: Vec<FailedModule>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contender {
    pub name: String,
    /// Of the processor, from bitcode to bitcode: the mean of the `rounds` over the whole corpus.
    pub seconds: f64,
    pub rounds: Vec<f64>,
    /// The 95% interval of `seconds`. It takes two rounds.
    pub interval: Option<[f64; 2]>,
    /// Of one function. An outside optimizer does not tell.
    pub p50_microseconds: Option<f64>,
    pub p99_microseconds: Option<f64>,
    pub instructions_out: u64,
    pub loops: u64,
    pub avx2_loops: u64,
    /// The estimated cost of its output against the first configuration's, as a geometric mean over the functions.
    pub cost_change_percent: f64,
    pub function_times: Times,
    pub module_times: Times,
    /// The sum of the logarithms of the ratios of cost, and how many functions that is over.
    cost_sum: (f64, u64),
}

/// What one configuration did with one module.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub rounds: Vec<f64>,
    /// In nanoseconds.
    pub function_times: Vec<u64>,
    pub instructions_out: u64,
    pub loops: Tally,
    pub cost_sum: (f64, u64),
}

impl Bench {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        read_json(path, "a bench")
    }

    pub(crate) fn add(&mut self, instructions_in: u64, entries: &[Entry]) {
        (self.modules, self.instructions_in) = (self.modules + 1, self.instructions_in + instructions_in);
        self.configurations.iter_mut().zip(entries).for_each(|(contender, entry)| contender.add(entry));
    }

    /// Fastest first.
    pub fn ranked(&self) -> Vec<&Contender> {
        let mut ranked: Vec<_> = self.configurations.iter().collect();
        ranked.sort_by(|first, second| first.seconds.total_cmp(&second.seconds));
        ranked
    }
}

impl Contender {
    pub(crate) fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    fn add(&mut self, entry: &Entry) {
        self.rounds.resize(entry.rounds.len(), 0.0);
        self.rounds.iter_mut().zip(&entry.rounds).for_each(|(sum, seconds)| *sum += seconds);
        entry.function_times.iter().for_each(|&time| self.function_times.record(time, 1));
        self.module_times.record((mean(&entry.rounds) * 1e9) as u64, 1);
        self.instructions_out += entry.instructions_out;
        (self.loops, self.avx2_loops) = (self.loops + entry.loops.candidates, self.avx2_loops + entry.loops.avx2);
        self.cost_sum = (self.cost_sum.0 + entry.cost_sum.0, self.cost_sum.1 + entry.cost_sum.1);
    }

    /// Works out the values that follow from the others.
    pub(crate) fn summarize(&mut self) {
        let (count, mean) = (self.rounds.len(), mean(&self.rounds));
        self.seconds = mean;
        self.interval = (count > 1).then(|| {
            let variance = self.rounds.iter().map(|round| (round - mean).powi(2)).sum::<f64>() / (count - 1) as f64;
            let margin = StudentsT::ppf(0.975, (count - 1) as f64) * (variance / count as f64).sqrt();
            [(mean - margin).max(0.0), mean + margin]
        });
        let is_known = !self.function_times.histogram().is_empty();
        [self.p50_microseconds, self.p99_microseconds] =
            [0.5, 0.99].map(|share| is_known.then(|| self.function_times.quantile(share) as f64 / 1e3));
        self.cost_change_percent = 100.0 * (self.cost_sum.0 / self.cost_sum.1.max(1) as f64).exp_m1() + 0.0;
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}
