//! One function's way through the passes of a stage: it is thawed once, goes through all of them, and is frozen again.

use std::time::{Duration, Instant};

use irmill_ir::{Bump, Func, GlobalId, Module, VerifyError};

use crate::failure::contained;
use crate::ipo::{self, Finished};
use crate::pipeline::Step;
use crate::{Context, Observer, PassFailure, Run};

/// The function passes between two module passes.
#[derive(Clone, Copy)]
pub(crate) struct Steps<'a> {
    pub list: &'a [Step],
    /// Where they start in the pipeline.
    pub first: usize,
    pub verify_each: bool,
}

/// Runs tasks one after another.
pub(crate) struct Runner<'a, 'o> {
    pub cx: Context<'a>,
    steps: Steps<'a>,
    arena: &'a mut Bump,
    observer: &'o mut dyn Observer,
    /// For each pass, the function's epoch at which it last found nothing to do, and the step that it ran as.
    idle_at: Vec<Option<(u64, &'a Step)>>,
    /// By step.
    conditions: Vec<Conditions>,
}

/// What a function must have for a step to be run on it.
#[derive(Clone, Copy)]
struct Conditions {
    needs_cycle: bool,
    needs_reshaping: bool,
    needs_virtual_call: bool,
}

impl Conditions {
    fn of(step: &Step) -> Self {
        let has = |wanted| step.parameters.iter().any(|&(name, _)| name == wanted);
        Self {
            needs_cycle: step.pass().needs_cycle || has("if-loops"),
            needs_reshaping: has("if-reshaped"),
            needs_virtual_call: has("if-virtual"),
        }
    }
}

impl<'a, 'o> Runner<'a, 'o> {
    pub fn new(cx: Context<'a>, steps: Steps<'a>, arena: &'a mut Bump, observer: &'o mut dyn Observer) -> Self {
        let conditions = steps.list.iter().map(Conditions::of).collect();
        Self { idle_at: vec![None; cx.stats.passes.len()], conditions, cx, steps, arena, observer }
    }

    /// Optimizes a function where it stands, and says how long that took.
    pub fn optimize(&mut self, module: &mut Module, id: GlobalId) -> Result<Duration, PassFailure> {
        let (start, mut arena) = (Instant::now(), std::mem::take(self.arena));
        arena.reset();
        module.confine_to(Some(id));
        let outcome = contained(|| self.run_steps(&mut Func::thaw(module, id, &arena)));
        module.confine_to(None);
        *self.arena = arena;
        outcome.map(|()| start.elapsed()).map_err(|cause| PassFailure {
            pass: self.cx.step.pass().name,
            function: Some(module.strings.lossy(module.global(id).name).into_owned()),
            cause,
        })
    }

    /// Optimizes a function with its finished callees in view, and leaves every global of the module as it was.
    pub fn finish(&mut self, module: &mut Module, id: GlobalId) -> Result<(Finished, Duration), PassFailure> {
        let (header, body) = (*module.global(id), module.frozen(id).clone());
        let graph = self.cx.callees.graph;
        self.cx.callees.show(module, graph.awaited_by(id));
        let time = self.optimize(module, id)?;
        let exports = self.cx.callees.conclude(module, id);
        Ok((Finished { header: module.swap_header(id, header), body: module.swap_body(id, body), exports }, time))
    }

    fn run_steps(&mut self, func: &mut Func) -> Result<(), VerifyError> {
        let is_optimized = ipo::may_optimize(func.module, func.id());
        self.cx.start_function();
        self.idle_at.fill(None);
        let (thawed_at, mut clock) = (func.epoch(), Instant::now());
        for (index, step) in self.steps.list.iter().enumerate() {
            let number = self.steps.first + index;
            self.observer.reaches(number, func, &self.cx);
            let (Run::Function(run) | Run::BottomUp(run)) = step.pass().run else { unreachable!("a stage's pass") };
            let run = if is_optimized { Some(run) } else { step.pass().if_optnone };
            let (Some(run), before) = (run, func.epoch()) else { continue };
            let Conditions { needs_cycle, needs_reshaping, needs_virtual_call } = self.conditions[index];
            let is_waiting = needs_reshaping && !self.cx.is_reshaped
                || needs_virtual_call && !ipo::inline::calls_local_object(func, &self.cx);
            if is_waiting
                || self.idle_at[step.row] == Some((before, step))
                || !self.observer.allows(number, func.module, Some(func.id()))
            {
                continue;
            }
            self.cx.step = step;
            // For most functions, reading the clock would be all the time that a loop pass takes.
            let started = clock;
            if !needs_cycle || self.cx.has_cycle(func) {
                run(func, &mut self.cx);
                clock = Instant::now();
            }
            let changed = func.epoch() != before;
            self.cx.stats.passes[step.row].record(clock - started, changed, func.rows());
            if self.steps.verify_each && changed {
                irmill_ir::verify_body(func.module, func)?;
                clock = Instant::now();
            }
            self.observer.ran_on_function(number, func, changed, &self.cx);
            self.idle_at[step.row] = (!changed).then_some((before, step));
        }
        if self.cx.callees.is_weighed {
            ipo::inline::summarize(func, &mut self.cx);
        }
        if func.epoch() != thawed_at {
            func.freeze();
        }
        Ok(())
    }
}
