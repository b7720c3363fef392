//! Runs a pipeline over a module.
//!
//! The function passes between two module passes are a *stage*. Each function is thawed once for a stage, goes through
//! all of its passes, and is frozen again.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use irmill_ir::{Bump, Func, GlobalId, Module, VerifyError};

use crate::ipo::{self, CallGraph};
use crate::pipeline::Step;
use crate::{Context, PASSES, Pipeline, Run, Stats};

/// A pass panicked or left invalid IR. The module is half optimized, and must be dropped.
#[derive(Debug, thiserror::Error)]
#[error("{pass} failed{}: {cause}", function.as_ref().map_or_else(String::new, |name| format!(" on function @{}", name.escape_debug())))]
pub struct PassFailure {
    pub pass: &'static str,
    /// `None` for a module pass.
    pub function: Option<String>,
    pub cause: String,
}

/// Watches and steers a run. A step is a position in [`Pipeline::passes`].
pub trait Observer {
    /// Asked before a step is run on a function, or on the module.
    fn allows(&mut self, _step: usize, _module: &Module, _function: Option<GlobalId>) -> bool {
        true
    }

    /// A function has come to a step, which may yet be skipped.
    fn reaches(&mut self, _step: usize, _func: &Func, _cx: &Context) {}

    /// A step has run on a function. The module still holds the body that the function began the stage with.
    fn ran_on_function(&mut self, _step: usize, _func: &mut Func, _changed: bool, _cx: &Context) {}

    fn ran_on_module(&mut self, _step: usize, _module: &Module) {}
}

impl Observer for () {}

/// How long each function took that was defined in the input. Module passes are not part of it.
pub type FunctionTimes = Vec<(GlobalId, Duration)>;

/// One worker's state. It is meant to be reused, so that its arena is.
pub struct Optimizer {
    /// Whether the IR is verified after every pass that changes it. On by default in debug builds.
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
    /// Optimizes a verified module.
    pub fn run(&mut self, pipeline: &Pipeline, module: &mut Module) -> Result<FunctionTimes, PassFailure> {
        self.run_observed(pipeline, module, &mut ())
    }

    pub fn run_observed(
        &mut self,
        pipeline: &Pipeline,
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<FunctionTimes, PassFailure> {
        let Some(first) = pipeline.steps.first() else { return Ok(Vec::new()) };
        let defined: Vec<GlobalId> = module.definitions().collect();
        self.stats.make_room_for(pipeline.own);
        let mut driver = Driver {
            cx: Context::new(&mut self.stats, first),
            observer,
            verify_each: self.verify_each,
            first_step: 0,
            left_at: vec![None; PASSES.len() + pipeline.own.len()],
            times: vec![Duration::ZERO; module.global_count()],
        };
        let takes_functions = |step: &Step| !matches!(step.pass().run, Run::Module(_));
        for stage in pipeline.steps.chunk_by(|one, next| takes_functions(one) && takes_functions(next)) {
            match stage[0].pass().run {
                Run::Module(run) => driver.run_module_pass(&stage[0], run, module)?,
                _ => driver.run_stage(stage, module, &mut self.arena)?,
            }
            driver.first_step += stage.len();
        }
        Ok(defined.into_iter().map(|id| (id, driver.times[id.index()])).collect())
    }
}

struct Driver<'a> {
    cx: Context<'a>,
    observer: &'a mut dyn Observer,
    verify_each: bool,
    /// Where the stage in hand starts in the pipeline.
    first_step: usize,
    /// For each pass, the function's epoch at which it last found nothing to do, and the step that it ran as.
    left_at: Vec<Option<(u64, &'a Step)>>,
    /// By global.
    times: Vec<Duration>,
}

impl<'a> Driver<'a> {
    fn run_module_pass(
        &mut self,
        step: &'a Step,
        run: fn(&mut Module, &mut Context),
        module: &mut Module,
    ) -> Result<(), PassFailure> {
        if !self.observer.allows(self.first_step, module, None) {
            return Ok(());
        }
        self.cx.step = step;
        let outcome = contained(|| {
            let (start, counted) = (Instant::now(), self.cx.counted());
            run(module, &mut self.cx);
            let changed = self.cx.counted() != counted;
            self.cx.stats.passes[step.row].record(start.elapsed(), changed);
            if self.verify_each { irmill_ir::verify(module) } else { Ok(()) }
        });
        outcome.map_err(|cause| PassFailure { pass: step.pass().name, function: None, cause })?;
        self.observer.ran_on_module(self.first_step, module);
        Ok(())
    }

    fn run_stage(&mut self, steps: &'a [Step], module: &mut Module, arena: &mut Bump) -> Result<(), PassFailure> {
        let is_bottom_up = steps.iter().any(|step| matches!(step.pass().run, Run::BottomUp(_)));
        let order = if is_bottom_up {
            self.cx.calls = CallGraph::new(module);
            self.cx.calls.bottom_up(module)
        } else {
            module.definitions().collect()
        };
        for id in order {
            let start = Instant::now();
            arena.reset();
            if is_bottom_up && !self.cx.calls.begin(id) {
                continue;
            }
            contained(|| self.run_steps(steps, &mut Func::thaw(module, id, arena))).map_err(|cause| PassFailure {
                pass: self.cx.step.pass().name,
                function: Some(module.strings.lossy(module.global(id).name).into_owned()),
                cause,
            })?;
            if is_bottom_up {
                self.cx.calls.finish(module, id);
            }
            self.times[id.index()] += start.elapsed();
        }
        std::mem::take(&mut self.cx.calls).remove_orphans(module);
        Ok(())
    }

    fn run_steps(&mut self, steps: &'a [Step], func: &mut Func) -> Result<(), VerifyError> {
        let is_optimized = ipo::may_optimize(func.module, func.id());
        self.cx.start_function();
        self.left_at.fill(None);
        let (thawed_at, mut clock) = (func.epoch(), Instant::now());
        for (number, step) in (self.first_step..).zip(steps) {
            self.observer.reaches(number, func, &self.cx);
            let (Run::Function(run) | Run::BottomUp(run)) = step.pass().run else { unreachable!("a stage's pass") };
            let run = if is_optimized { Some(run) } else { step.pass().if_optnone };
            let (Some(run), before) = (run, func.epoch()) else { continue };
            if self.left_at[step.row] == Some((before, step))
                || !self.observer.allows(number, func.module, Some(func.id()))
            {
                continue;
            }
            self.cx.step = step;
            // For most functions, reading the clock would be all the time that a loop pass takes.
            let started = clock;
            if !step.pass().needs_cycle || func.block_count() > 1 && self.cx.dom(func).has_cycle() {
                run(func, &mut self.cx);
                clock = Instant::now();
            }
            let changed = func.epoch() != before;
            self.cx.stats.passes[step.row].record(clock - started, changed);
            if self.verify_each && changed {
                irmill_ir::verify_body(func.module, func)?;
                clock = Instant::now();
            }
            self.observer.ran_on_function(number, func, changed, &self.cx);
            self.left_at[step.row] = (!changed).then_some((before, step));
        }
        if func.epoch() != thawed_at {
            func.freeze();
        }
        Ok(())
    }
}

/// Gives the cause if `work` panics or finds invalid IR.
fn contained(work: impl FnOnce() -> Result<(), VerifyError>) -> Result<(), String> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(verdict) => verdict.map_err(|error| format!("it left invalid IR: {error}")),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("internal error: {}", text.unwrap_or("panic")))
        }
    }
}
