//! What became of one module, and how that adds to its job's [`Progress`].

use std::sync::Arc;
use std::time::{Duration, Instant};

use irmill_ir::{AttrKind, Module};
use irmill_passes::Stats;
use serde::{Deserialize, Serialize};

use crate::report::bench::Entry;
use crate::report::comparison::ModuleComparison;
use crate::report::hits::{Hits, ModuleRate};
use crate::report::measures::{Figures, Measured, Measures};
use crate::report::snapshot::{JobStatus, Scope};
use crate::report::{
    Checked, Counters, Counts, FailedModule, MOST_SLOW_FUNCTIONS, MOST_SPANS, Name, SlowFunction, Span, counters,
};
use crate::{Failure, Input, Report, shown};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub effect: Result<Effect, Failure>,
    pub effort: Effort,
}

/// What the module and the configuration decide, so that the cache can keep it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Effect {
    pub counts: Counts,
    pub functions_out: u64,
    pub passes: Vec<PassEffect>,
    pub loops: Hits,
    pub seeds: Hits,
    pub rate: Arc<ModuleRate>,
    pub optnone_functions: u64,
    pub printed: String,
    #[serde(default)]
    pub checked: Option<Checked>,
    pub compared: Option<ModuleComparison>,
    /// In a bench, one for each configuration.
    pub benched: Vec<Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PassEffect {
    name: Name,
    runs: u64,
    changes: u64,
    work: u64,
    counters: Counters,
}

/// What it took this time.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Effort {
    pub is_cached: bool,
    pub is_isolated: bool,
    pub worker: usize,
    /// Since the Unix epoch.
    pub start: Duration,
    pub reading: Duration,
    pub optimizing: Duration,
    pub writing: Duration,
    /// In nanoseconds.
    pub function_times: Vec<u64>,
    pub slowest: Vec<(u64, String)>,
    /// For each of the effect's passes, its time and its histogram.
    pub passes: Vec<(Duration, Vec<(u64, u64)>)>,
    pub measured: Option<Measured>,
}

/// Adds the time that `work` takes to `total`.
pub(crate) fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

impl Outcome {
    pub fn fresh_instructions(&self) -> u64 {
        self.effect.as_ref().ok().filter(|_| !self.effort.is_cached).map_or(0, |effect| effect.counts.instructions_in)
    }
}

impl Effect {
    fn figures(&self, measured: &Measured) -> Figures {
        Figures {
            modules: 1,
            instructions_in: self.counts.instructions_in,
            instructions_out: self.counts.instructions_out,
            work: self.passes.iter().map(|pass| pass.work).sum(),
            seconds: measured.seconds,
            memory: measured.memory,
            loops: self.loops.candidates,
            avx2_loops: self.loops.avx2,
            seeds: self.seeds.candidates,
            avx2_seeds: self.seeds.avx2,
        }
    }

    /// Sorts the statistics of one module into this and `effort`.
    pub fn take_stats(&mut self, stats: Stats, module: &Module, effort: &mut Effort) {
        for (pass, stats) in stats.passes() {
            let (name, counters) = (pass.name.into(), counters(&stats.counters));
            self.passes.push(PassEffect { name, runs: stats.runs, changes: stats.changes, work: stats.work, counters });
            effort.passes.push((stats.time, stats.times.buckets().collect()));
        }
        (self.loops, self.seeds) = (Hits::of(&stats.loops), Hits::of(&stats.seeds));
        self.rate = ModuleRate::of(&stats, module).into();
        self.optnone_functions =
            module.definitions().filter(|&id| module.has_attr(id, AttrKind::OptNone)).count() as u64;
        self.printed = stats.printed;
    }
}

/// A job's status and report, which grow together.
#[derive(Default)]
pub(crate) struct Progress {
    pub status: JobStatus,
    pub report: Report,
    pub measures: Measures,
}

impl Progress {
    /// Starts from no module done.
    pub fn start(&mut self, inputs: &[Input], report: Report) {
        let status = &mut self.status;
        (status.modules, status.bytes) = (inputs.len() as u64, inputs.iter().map(|input| input.size).sum());
        (status.modules_done, status.modules_cached, status.modules_failed) = (0, 0, 0);
        (status.bytes_done, status.instructions, self.report) = (0, 0, report);
        (status.instructions_out, status.avx2_loops) = (0, 0);
        self.report.skipped.clone_from(&status.skipped);
    }

    /// A function of fewer nanoseconds is not among the slowest.
    pub fn slow_threshold(&self) -> u64 {
        self.report.slowest.get(MOST_SLOW_FUNCTIONS - 1).map_or(0, |slow| (slow.microseconds * 1e3) as u64)
    }

    pub fn add(&mut self, input: &Input, Outcome { effect, effort }: &Outcome) {
        let (Self { status, report, measures }, module) = (self, shown(&input.name));
        let instructions = effect.as_ref().map_or(0, |effect| effect.counts.instructions_in);
        status.modules_done += 1;
        status.modules_cached += u64::from(effort.is_cached);
        status.modules_failed += u64::from(effect.is_err());
        status.bytes_done += input.size;
        status.instructions += instructions;
        if let Some(measured) = &effort.measured {
            measures.add_input(&module, measured.hash);
            if let Ok(effect) = effect {
                measures.add(&module, measured, &effect.figures(measured), &effort.function_times, &effect.rate);
            }
        }
        if let Ok(effect) = effect {
            status.instructions_out += effect.counts.instructions_out;
            status.avx2_loops += effect.loops.avx2;
        }
        report.modules += 1;
        report.isolated += u64::from(effort.is_isolated);
        report.seconds.reading += effort.reading.as_secs_f64();
        report.seconds.optimizing += effort.optimizing.as_secs_f64();
        report.seconds.writing += effort.writing.as_secs_f64();
        match effect {
            Ok(effect) => add_success(report, &module, effect, effort),
            Err(reason) => report.failed.push(FailedModule { module: module.clone(), reason: reason.clone() }),
        }
        if report.spans.len() < MOST_SPANS {
            let times = [effort.start, effort.reading, effort.optimizing, effort.writing];
            let [start, reading, optimizing, writing] = times.map(|time| time.as_micros() as u64);
            let (worker, cached) = (effort.worker, effort.is_cached);
            report.spans.push(Span { module, worker, start, reading, optimizing, writing, instructions, cached });
        }
    }

    pub fn report(&mut self, scope: Scope, wall: Duration) -> Report {
        self.report.summarize(wall);
        scope.copy(&mut self.report)
    }
}

fn add_success(report: &mut Report, module: &str, effect: &Effect, effort: &Effort) {
    if effort.is_cached { &mut report.cached } else { &mut report.fresh }.add(effect.counts);
    effort.function_times.iter().for_each(|&time| report.function_times.record(time, 1));
    for (time, function) in &effort.slowest {
        let microseconds = *time as f64 / 1e3;
        let slow = || SlowFunction { module: module.to_owned(), function: function.clone(), microseconds };
        report.offer_slow(microseconds, slow);
    }
    for (index, pass) in effect.passes.iter().enumerate() {
        let sum = report.pass(&pass.name);
        sum.add(pass.runs, pass.changes, pass.work, &pass.counters);
        if let Some((time, buckets)) = effort.passes.get(index) {
            sum.seconds += time.as_secs_f64();
            buckets.iter().for_each(|&(time, count)| sum.times.record(time, count));
        }
    }
    effect.checked.inspect(|checked| checked.add_to(&mut report.checked));
    if let Some((comparison, compared)) = report.comparison.as_mut().zip(effect.compared.as_ref()) {
        comparison.add(module, compared);
    }
    report.bench.iter_mut().for_each(|bench| bench.add(effect.counts.instructions_in, &effect.benched));
    report.loops.merge(&effect.loops);
    report.seeds.merge(&effect.seeds);
    report.hit_rates.add(module, &effect.rate);
    if report.pipeline != irmill_passes::Pipeline::default().to_string() {
        report.optnone_functions += effect.optnone_functions;
    }
    if !effect.printed.is_empty() {
        report.printed.entry(module.to_owned()).or_default().push_str(&effect.printed);
    }
}
