//! Runs a pipeline over a module: its module passes, and the [stages](crate::stage) of function passes between them.

use std::time::{Duration, Instant};

use irmill_ir::{Bump, Func, GlobalId, Module, Serial, Workers};

use crate::failure::contained;
use crate::pipeline::Step;
use crate::stage::Stage;
use crate::task::Steps;
use crate::{Context, PassFailure, Pipeline, Run, Stats};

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

/// How long each function took that was defined in the input, and that a pass has seen. Module passes are not part of
/// it.
pub type FunctionTimes = Vec<(GlobalId, Duration)>;

/// One worker's state. It is meant to be reused, so that its arena is.
pub struct Optimizer {
    /// Whether the IR is verified after every pass that changes it. On by default in debug builds.
    pub verify_each: bool,
    /// A module with fewer instructions is not worth sharing among workers.
    pub least_shared: usize,
    pub stats: Stats,
    arena: Bump,
}

impl Default for Optimizer {
    fn default() -> Self {
        Self { verify_each: cfg!(debug_assertions), least_shared: 8_000, stats: Stats::default(), arena: Bump::new() }
    }
}

impl Optimizer {
    /// Optimizes a verified module.
    pub fn run(&mut self, pipeline: &Pipeline, module: &mut Module) -> Result<FunctionTimes, PassFailure> {
        self.run_on(pipeline, module, &Serial)
    }

    /// The same, with the functions of a large module shared among workers.
    pub fn run_on(
        &mut self,
        pipeline: &Pipeline,
        module: &mut Module,
        workers: &dyn Workers,
    ) -> Result<FunctionTimes, PassFailure> {
        self.run_steps(pipeline, module, None, workers)
    }

    /// The same on this thread, so that the observer sees the steps in one fixed order.
    pub fn run_observed(
        &mut self,
        pipeline: &Pipeline,
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<FunctionTimes, PassFailure> {
        self.run_steps(pipeline, module, Some(observer), &Serial)
    }

    fn run_steps(
        &mut self,
        pipeline: &Pipeline,
        module: &mut Module,
        mut observer: Option<&mut dyn Observer>,
        workers: &dyn Workers,
    ) -> Result<FunctionTimes, PassFailure> {
        if pipeline.steps.is_empty() {
            return Ok(Vec::new());
        }
        let defined: Vec<GlobalId> = module.definitions().collect();
        self.stats.make_room_for(pipeline.own);
        let (mut first, mut times) = (0, Vec::new());
        let takes_functions = |step: &Step| !matches!(step.pass().run, Run::Module(_));
        for list in pipeline.steps.chunk_by(|one, next| takes_functions(one) && takes_functions(next)) {
            times.resize(module.global_count(), Duration::ZERO);
            let steps = Steps { list, first, verify_each: self.verify_each };
            let observer = observer.as_mut().map(|observer| &mut **observer as &mut dyn Observer);
            match list[0].pass().run {
                Run::Module(run) => self.run_module_pass(steps, run, module, observer.unwrap_or(&mut ()))?,
                _ if workers.count() > 1 && module.instruction_count() >= self.least_shared => {
                    Stage::new(steps, module).run_side_by_side(module, &mut self.stats, workers, &mut times)?
                }
                _ => Stage::new(steps, module).run_in_turn(
                    module,
                    (&mut self.stats, &mut self.arena),
                    observer,
                    &mut times,
                )?,
            }
            first += list.len();
        }
        module.unexposed = Default::default();
        Ok(defined.into_iter().map(|id| (id, times[id.index()])).filter(|(_, time)| !time.is_zero()).collect())
    }

    fn run_module_pass(
        &mut self,
        steps: Steps,
        run: fn(&mut Module, &mut Context),
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<(), PassFailure> {
        // A module pass may expose anything.
        module.unexposed = Default::default();
        if !observer.allows(steps.first, module, None) {
            return Ok(());
        }
        let step = &steps.list[0];
        let outcome = contained(|| {
            let (start, mut cx) = (Instant::now(), Context::new(&mut self.stats, step, Default::default()));
            run(module, &mut cx);
            let changed = cx.has_counted();
            cx.stats.passes[step.row].record(start.elapsed(), changed, module.instruction_count());
            if steps.verify_each { irmill_ir::verify(module) } else { Ok(()) }
        });
        outcome.map_err(|cause| PassFailure { pass: step.pass().name, function: None, cause })?;
        observer.ran_on_module(steps.first, module);
        Ok(())
    }
}
