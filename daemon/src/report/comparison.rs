//! What a comparison found. Modules add to a [`Comparison`] in any order. [`Comparison::summarize`] then ranks,
//! groups and judges it. Serialized, it is the JSON of `irmill compare --json`. Every pair is `[base, new]`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use irmill_compare::{Change, FunctionChange, growth};
use serde::{Deserialize, Serialize};

use super::timing::{ModuleTimes, Speed, TimeSums, Timing};
use crate::report::FailedModule;
use crate::spec::Limits;
use crate::{Failure, JobSpec, Times, read_json};

/// Marks the reason of a module that only the new side failed on.
pub const NEW_SIDE: &str = "the new side";
/// In percent: how much more work may be done for output that is no better, unless a limit is set.
const UNPAID_WORK: f64 = 25.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Regressed,
    Improved,
    #[default]
    Unchanged,
    /// Functions changed, but not clearly for the better, and within the limits.
    Inconclusive,
}

/// The functions with one kind of change and one blame.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Group {
    pub change: Change,
    pub blame: String,
    pub edit: String,
    /// Positions in the list of functions.
    pub functions: Vec<usize>,
    /// The position of the smallest.
    pub example: usize,
}

/// What is `None` cannot be known of an outside optimizer or a saved result.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub modules: u64,
    /// Those that either side defines, changed or not.
    pub functions: u64,
    pub instructions: [u64; 2],
    /// The instructions that passes were given, summed over their runs.
    pub work: [Option<u64>; 2],
    /// From the vectorizer's own records.
    pub vectorized_loops: [Option<u64>; 2],
    pub vectorized_seeds: [Option<u64>; 2],
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ModuleComparison {
    pub totals: Totals,
    pub functions: Vec<FunctionChange>,
    pub times: Option<ModuleTimes>,
    pub counters: BTreeMap<String, [u64; 2]>,
    pub function_times: [Vec<u64>; 2],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// The limits that were passed.
    pub reasons: Vec<String>,
    pub base: String,
    pub new: String,
    /// Between two pipelines.
    pub differences: Vec<String>,
    pub is_same_configuration: bool,
    pub limits: Limits,
    pub totals: Totals,
    /// The geometric mean over all functions, changed or not.
    pub cost_change_percent: f64,
    pub loops_lost: u64,
    pub loops_won: u64,
    pub time: Option<Timing>,
    /// The changed ones, worst first.
    pub functions: Vec<FunctionChange>,
    /// Regressions first, and then the largest.
    pub groups: Vec<Group>,
    /// As `PASS.COUNTER`. Once summarized, only those that differ.
    pub counters: BTreeMap<String, [u64; 2]>,
    pub failed: Vec<FailedModule>,
    /// Modules of a saved result.
    pub only_in_new: Vec<String>,
    /// Empty for a side that is no pipeline.
    pub function_times: [Times; 2],
    pub time_sums: TimeSums,
    /// The job that made it, from which a reproducer can be made later. Two saved results have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Box<JobSpec>>,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["regressed", "improved", "unchanged", "inconclusive"][self as usize]
    }
}

impl Totals {
    pub fn size_change_percent(&self) -> f64 {
        growth(self.instructions.map(|count| count as f64))
    }

    pub fn work_change_percent(&self) -> Option<f64> {
        Some(growth([self.work[0]? as f64, self.work[1]? as f64]))
    }

    fn add(&mut self, other: &Self) {
        self.modules += other.modules;
        self.functions += other.functions;
        for side in [0, 1] {
            self.instructions[side] += other.instructions[side];
            let sums = [&mut self.work, &mut self.vectorized_loops, &mut self.vectorized_seeds];
            for (sum, more) in sums.into_iter().zip([other.work, other.vectorized_loops, other.vectorized_seeds]) {
                more[side].inspect(|more| *sum[side].get_or_insert(0) += more);
            }
        }
    }
}

impl Comparison {
    /// It must be summarized again, since its groups may be anything. Names in it are as the file has them.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        read_json(path, "a comparison")
    }

    pub(crate) fn add(&mut self, name: &str, module: &ModuleComparison) {
        self.totals.add(&Totals { modules: 1, ..module.totals });
        let named = |change: &FunctionChange| FunctionChange { module: name.to_owned(), ..change.clone() };
        self.functions.extend(module.functions.iter().map(named));
        module.times.iter().for_each(|times| self.time_sums.add(times));
        for (name, counts) in &module.counters {
            let sums = self.counters.entry(name.clone()).or_default();
            *sums = [sums[0] + counts[0], sums[1] + counts[1]];
        }
        for (sum, times) in self.function_times.iter_mut().zip(&module.function_times) {
            times.iter().for_each(|&time| sum.record(time, 1));
        }
    }

    pub fn count(&self, change: Change) -> u64 {
        self.functions.iter().filter(|function| function.change == change).count() as u64
    }

    /// Works out the values that follow from the others.
    pub fn summarize(&mut self) {
        self.counters.retain(|_, [base, new]| base != new);
        self.functions.iter_mut().for_each(|function| function.judge(self.limits.tolerance));
        self.functions.sort_by(|first, second| {
            let class = |one: &FunctionChange| (one.change, Reverse(one.loops_lost), one.loops_won);
            (class(first).cmp(&class(second)).then(second.loss().total_cmp(&first.loss())))
                .then_with(|| (&first.module, &first.function).cmp(&(&second.module, &second.function)))
        });
        let mean = self.functions.iter().map(FunctionChange::weight).sum::<f64>() / self.totals.functions.max(1) as f64;
        self.cost_change_percent = 100.0 * mean.exp_m1() + 0.0;
        self.loops_lost = self.functions.iter().map(|function| function.loops_lost).sum();
        self.loops_won = self.functions.iter().map(|function| function.loops_won).sum();
        self.time = Timing::of(self.time_sums);
        if let Some(time) = self.time.as_mut().filter(|_| self.is_same_configuration) {
            time.verdict = Speed::Inconclusive;
        }
        self.groups = self.grouped();
        let is_better = self.cost_change_percent < 0.0 && self.count(Change::Improved) > 0 || self.loops_won > 0;
        self.reasons = self.passed_limits(is_better);
        self.verdict = match self.functions.is_empty() {
            _ if !self.reasons.is_empty() => Verdict::Regressed,
            true if self.failed.is_empty() => Verdict::Unchanged,
            false if is_better && self.cost_change_percent <= 0.0 => Verdict::Improved,
            _ => Verdict::Inconclusive,
        };
    }

    fn grouped(&self) -> Vec<Group> {
        let mut members = BTreeMap::<_, Vec<usize>>::new();
        for (position, function) in self.functions.iter().enumerate() {
            members.entry((function.change, &function.blame, &function.edit)).or_default().push(position);
        }
        let group = |((change, blame, edit), functions): ((_, &String, &String), Vec<usize>)| {
            let size = |&position: &usize| self.functions[position].instructions.iter().sum::<u64>();
            let example = functions.iter().copied().min_by_key(size).unwrap_or_default();
            Group { change, blame: blame.clone(), edit: edit.clone(), functions, example }
        };
        let mut groups: Vec<Group> = members.into_iter().map(group).collect();
        groups.sort_by_key(|group| {
            (group.change != Change::Regressed, group.change == Change::Attributes, Reverse(group.functions.len()))
        });
        groups
    }

    fn passed_limits(&self, is_better: bool) -> Vec<String> {
        let (limits, regressed, mut reasons) = (self.limits, self.count(Change::Regressed), Vec::new());
        let only_new = self.failed.iter().filter(|failed| failed.reason.to_string().contains(NEW_SIDE)).count() as u64;
        let counts = [
            ("modules that the new side failed on", only_new, (!self.is_same_configuration).then_some(0)),
            ("vectorized loops lost", self.loops_lost, Some(limits.lost_loops)),
            ("regressed functions", regressed, limits.regressed),
        ];
        for (what, count, limit) in counts {
            reasons
                .extend(limit.filter(|&limit| count > limit).map(|limit| format!("{what}: {count} (limit {limit})")));
        }
        let slower = self.time.filter(|time| time.verdict == Speed::Slower).and_then(|time| time.interval_percent);
        let growths = [
            ("estimated cost", (regressed > 0).then_some(self.cost_change_percent), Some(limits.cost)),
            ("instructions", Some(self.totals.size_change_percent()), limits.size),
            ("compile work", self.totals.work_change_percent(), limits.work.or((!is_better).then_some(UNPAID_WORK))),
            ("compile time, at least", slower.map(|[low, _]| low), limits.time),
        ];
        for (what, growth, limit) in growths {
            let passed = growth.zip(limit).filter(|(growth, limit)| growth > limit);
            let decimals = |growth: f64| (1.0 - growth.abs().log10()).ceil().clamp(1.0, 6.0) as usize;
            reasons.extend(
                passed.map(|(growth, limit)| format!("{what}: {growth:+.*}% (limit {limit}%)", decimals(growth))),
            );
        }
        reasons
    }
}
