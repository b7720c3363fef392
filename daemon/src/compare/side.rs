//! One side of a comparison: [`Optimization::run_traced`] runs it on a module, and notes what that took.

use std::time::Duration;

use irmill_compare::{Checkpoint, Trace, Tracer};
use irmill_ir::Module;
use irmill_passes::{Optimizer, Stats};

use crate::report::comparison::ModuleComparison;
use crate::spec::Optimization;
use crate::system::clock::thread_time;

pub struct Optimized {
    pub module: Module,
    /// Of the processor.
    pub time: Duration,
    /// The rest is empty for an outside optimizer.
    pub stats: Stats,
    pub trace: Option<Trace>,
    /// In nanoseconds.
    pub function_times: Vec<u64>,
}

impl Optimization {
    /// Equal for two sides that do the same.
    pub(super) fn text(&self) -> String {
        match self {
            Self::Pipeline(pipeline) => pipeline.to_string(),
            Self::Outside(outside) => outside.command_line(),
        }
    }

    pub(super) fn run_traced(
        &self,
        mut module: Module,
        optimizer: &mut Optimizer,
        checkpoints: &[Checkpoint],
    ) -> Result<Optimized, String> {
        let pipeline = match self {
            Self::Pipeline(pipeline) => pipeline,
            Self::Outside(outside) => {
                let (module, time) = outside.optimize(&module)?;
                return Ok(Optimized {
                    module,
                    time,
                    stats: Stats::default(),
                    trace: None,
                    function_times: Vec::new(),
                });
            }
        };
        let (mut tracer, start) = (Tracer::new(&module, checkpoints), thread_time());
        let times = optimizer.run_observed(pipeline, &mut module, &mut tracer).map_err(|error| error.to_string())?;
        let whole = thread_time().saturating_sub(start);
        // The tracer's share is wall time, which a thread that was set aside overstates.
        let time = whole - tracer.time().min(whole / 2);
        let function_times =
            times.iter().map(|&(id, time)| time.saturating_sub(tracer.time_on(id)).as_nanos() as u64).collect();
        let trace = Some(tracer.finish(&module, pipeline.passes().len()));
        Ok(Optimized { module, time, stats: std::mem::take(&mut optimizer.stats), trace, function_times })
    }
}

/// Notes the work and the counters of those sides that are pipelines.
pub fn add_effort(result: &mut ModuleComparison, sides: [&Optimized; 2]) {
    let has_counters = sides.iter().all(|side| side.trace.is_some());
    for (side, Optimized { stats, trace, function_times, .. }) in sides.into_iter().enumerate() {
        let Some(trace) = trace else { continue };
        result.totals.work[side] = Some(trace.work);
        result.totals.vectorized_loops[side] = Some(stats.loops.vectorized);
        result.totals.vectorized_seeds[side] = Some(stats.seeds.vectorized);
        result.function_times[side].clone_from(function_times);
        for (pass, stats) in stats.passes().filter(|_| has_counters) {
            for (counter, &count) in &stats.counters {
                result.counters.entry(format!("{}.{counter}", pass.name)).or_default()[side] = count;
            }
        }
    }
}
