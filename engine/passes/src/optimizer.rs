//! Runs a pipeline over a module. Each function is thawed once, goes through every pass, and is frozen again.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use irmill_ir::{AttrKind, Bump, Func, GlobalId, Module};

use crate::pipeline::Step;
use crate::{Context, PASSES, Pipeline, Stats};

/// A pass panicked or left invalid IR. The module is half optimized, and must be dropped.
#[derive(Debug, thiserror::Error)]
#[error("{pass} failed on function @{}: {cause}", function.escape_debug())]
pub struct PassFailure {
    pub pass: &'static str,
    pub function: String,
    pub cause: String,
}

/// One worker's state. It is meant to be reused, so that its arena is.
pub struct Optimizer {
    /// Whether each function is verified after every pass that changes it. On by default in debug builds.
    pub verify_each: bool,
    pub stats: Stats,
    arena: Bump,
}

impl Default for Optimizer {
    fn default() -> Self {
        Self { verify_each: cfg!(debug_assertions), stats: Stats::default(), arena: Bump::new() }
    }
}

impl Optimizer {
    /// Optimizes a verified module, and tells `on_function` how long each defined function took.
    pub fn run(
        &mut self,
        pipeline: &Pipeline,
        module: &mut Module,
        mut on_function: impl FnMut(GlobalId, Duration),
    ) -> Result<(), PassFailure> {
        let Some(first) = pipeline.steps.first() else { return Ok(()) };
        let mut cx = Context::new(&mut self.stats, first);
        let mut left_at = vec![None; PASSES.len()];
        for id in module.definitions().collect::<Vec<_>>() {
            let start = Instant::now();
            self.arena.reset();
            left_at.fill(None);
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                let mut func = Func::thaw(module, id, &self.arena);
                run_steps(&pipeline.steps, &mut func, &mut cx, &mut left_at, self.verify_each)
            }));
            outcome.unwrap_or_else(|panic| Err(panic_message(&*panic))).map_err(|cause| PassFailure {
                pass: PASSES[cx.step.row].name,
                function: module.strings.lossy(module.global(id).name).into_owned(),
                cause,
            })?;
            on_function(id, start.elapsed());
        }
        Ok(())
    }
}

/// `left_at` holds, for each pass, the epoch at which it last found nothing to do, and the step that it ran as.
fn run_steps<'a>(
    steps: &'a [Step],
    func: &mut Func,
    cx: &mut Context<'a>,
    left_at: &mut [Option<(u64, &'a Step)>],
    verify_each: bool,
) -> Result<(), String> {
    // A coroutine's attributes mean what they say only once LLVM has split it.
    if [AttrKind::OptNone, AttrKind::Naked, AttrKind::PresplitCoroutine].into_iter().any(|kind| func.has_attr(kind)) {
        return Ok(());
    }
    cx.start_function();
    let (thawed_at, mut clock) = (func.epoch(), Instant::now());
    for step in steps {
        let before = func.epoch();
        if left_at[step.row] == Some((before, step)) {
            continue;
        }
        cx.step = step;
        (PASSES[step.row].run)(func, cx);
        let (stats, changed) = (&mut cx.stats.passes[step.row], func.epoch() != before);
        let started = std::mem::replace(&mut clock, Instant::now());
        stats.time += clock - started;
        stats.times.record(clock - started);
        stats.runs += 1;
        stats.changes += u64::from(changed);
        if verify_each && changed {
            irmill_ir::verify_body(func.module, func).map_err(|error| format!("it left invalid IR: {error}"))?;
            clock = Instant::now();
        }
        left_at[step.row] = (!changed).then_some((before, step));
    }
    if func.epoch() != thawed_at {
        func.freeze();
    }
    Ok(())
}

fn panic_message(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    format!("internal error: {}", text.unwrap_or("panic"))
}
