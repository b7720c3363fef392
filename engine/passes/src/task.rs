//! The way of a batch of functions through the passes of a stage. Each is thawed once, goes through all of them, and is
//! frozen again. They take turns, and none can tell that the others are there.

use std::mem::swap;
use std::ops::Range;
use std::time::{Duration, Instant};

use irmill_ir::{Body, Bump, Func, Global, GlobalId, Module, VerifyError};
use smallvec::SmallVec;

use crate::context::Aside;
use crate::failure::contained;
use crate::ipo::{self, Finished};
use crate::pipeline::Step;
use crate::stats::Remarks;
use crate::{CONDITIONS, Condition, Context, Observer, PassFailure, Run};

/// How many steps a function takes in one turn, rare ones aside. Changing turns costs about what a small step does.
const STEPS_PER_TURN: usize = 4;

/// The function passes between two module passes.
#[derive(Clone, Copy)]
pub(crate) struct Steps<'a> {
    pub list: &'a [Step],
    /// Where they start in the pipeline.
    pub first: usize,
    pub verify_each: bool,
}

/// What a function must have for a step to be run on it.
struct Gate {
    conditions: SmallVec<[&'static Condition; 2]>,
    /// Without a cycle, the step still counts as run.
    needs_cycle: bool,
    /// A bit that it shares with the steps that equal it. Those of a very long stage have none.
    kind: u128,
}

/// What is worked out once for all the functions of a stage.
pub(crate) struct Course<'a> {
    steps: Steps<'a>,
    /// By step.
    gates: Vec<Gate>,
    /// The runs of steps that one function takes before it is the next one's turn.
    turns: Vec<Range<usize>>,
}

impl<'a> Course<'a> {
    pub fn new(steps: Steps<'a>) -> Self {
        let gate_of = |step: &Step| {
            let is_given = |condition: &&Condition| step.has(condition.name);
            let first_like = steps.list.iter().take(u128::BITS as usize).position(|other| other == step);
            Gate {
                conditions: CONDITIONS.iter().filter(is_given).collect(),
                needs_cycle: step.pass().needs_cycle,
                kind: first_like.map_or(0, |index| 1 << index),
            }
        };
        let gates: Vec<Gate> = steps.list.iter().map(gate_of).collect();
        let is_rare = |index: usize| gates[index].conditions.iter().any(|condition| condition.is_rare);
        let starts = (0..gates.len()).filter(|&index| index == 0 || !is_rare(index));
        let bounds: Vec<usize> = starts.step_by(STEPS_PER_TURN).chain([gates.len()]).collect();
        let turns = bounds.windows(2).map(|pair| pair[0]..pair[1]).collect();
        Self { steps, gates, turns }
    }

    pub fn first_step(&self) -> &'a Step {
        &self.steps.list[0]
    }
}

/// One function of a batch. While it has its turn, its body, header and what is put aside are exchanged for others.
struct Task<'b> {
    id: GlobalId,
    body: Body<'b>,
    header: Global,
    aside: Aside,
    is_optimized: bool,
    thawed_at: u64,
    /// The kinds of step that have found nothing to do since the last change.
    idle: u128,
    time: Duration,
}

pub(crate) struct Outcome {
    pub finished: Box<Finished>,
    pub time: Duration,
    pub remarks: Remarks,
}

/// Runs batches one after another.
pub(crate) struct Runner<'a, 'o> {
    cx: Context<'a>,
    course: &'a Course<'a>,
    observer: &'o mut dyn Observer,
    /// The function whose turn it is.
    current: GlobalId,
    clock: Instant,
}

impl<'a, 'o> Runner<'a, 'o> {
    pub fn new(cx: Context<'a>, course: &'a Course<'a>, observer: &'o mut dyn Observer) -> Self {
        Self { cx, course, observer, current: GlobalId::new(0), clock: Instant::now() }
    }

    /// Optimizes functions with their finished callees in view, and leaves every global of the module as it was.
    pub fn run(
        &mut self,
        module: &mut Module,
        batch: &[GlobalId],
        arena: &mut Bump,
    ) -> Result<Vec<Outcome>, PassFailure> {
        arena.reset();
        let mut outcomes = Vec::with_capacity(batch.len());
        let verdict = contained(|| self.take_turns(module, batch, arena, &mut outcomes));
        module.confine_to(None);
        verdict.map(|()| outcomes).map_err(|cause| PassFailure {
            pass: self.cx.step.pass().name,
            function: Some(module.strings.lossy(module.global(self.current).name).into_owned()),
            cause,
        })
    }

    fn take_turns(
        &mut self,
        module: &mut Module,
        batch: &[GlobalId],
        arena: &Bump,
        outcomes: &mut Vec<Outcome>,
    ) -> Result<(), VerifyError> {
        let (first_new, whole) = (GlobalId::new(module.global_count()), 0..self.course.steps.list.len());
        let turns = if batch.len() == 1 { std::slice::from_ref(&whole) } else { &self.course.turns };
        let mut func = Func { body: Body::new(module, batch[0], 0, arena), module };
        let mut tasks = Vec::with_capacity(batch.len());
        self.clock = Instant::now();
        for steps in turns {
            for (index, &id) in batch.iter().enumerate() {
                let started = self.clock;
                self.current = id;
                func.module.confine_to(Some((id, first_new)));
                if steps.start == 0 {
                    tasks.push(Task::new(func.module, id, arena));
                    self.clock = Instant::now();
                }
                let task = &mut tasks[index];
                task.aside.view.swap_headers(func.module);
                self.swap_task(&mut func, task);
                if steps.start == 0 {
                    let graph = self.cx.callees.graph;
                    self.cx.callees.show(func.module, graph.awaited_by(id));
                }
                self.run_steps(&mut func, task, steps.clone())?;
                if steps.end == whole.end && self.cx.callees.view.is_weighed {
                    ipo::inline::summarize(&mut func, &mut self.cx);
                }
                self.swap_task(&mut func, task);
                task.aside.view.swap_headers(func.module);
                task.time += self.clock - started;
                if steps.end == whole.end {
                    outcomes.push(self.conclude(func.module, task));
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn swap_task<'b>(&mut self, func: &mut Func<'b>, task: &mut Task<'b>) {
        swap(&mut func.body, &mut task.body);
        task.header = func.module.swap_header(task.id, task.header);
        self.cx.swap_function(&mut task.aside);
    }

    fn run_steps(&mut self, func: &mut Func, task: &mut Task, steps: Range<usize>) -> Result<(), VerifyError> {
        for index in steps {
            let (step, number) = (&self.course.steps.list[index], self.course.steps.first + index);
            self.observer.reaches(number, func, &self.cx);
            let (Run::Function(run) | Run::BottomUp(run)) = step.pass().run else { unreachable!("a stage's pass") };
            let run = if task.is_optimized { Some(run) } else { step.pass().if_optnone };
            let (Some(run), before) = (run, func.epoch()) else { continue };
            let Gate { ref conditions, needs_cycle, kind } = self.course.gates[index];
            if task.idle & kind != 0
                || !conditions.iter().all(|condition| (condition.holds)(func, &mut self.cx))
                || !self.observer.allows(number, func.module, Some(func.id()))
            {
                continue;
            }
            self.cx.step = step;
            // For most functions, reading the clock would be all the time that a loop pass takes.
            let started = self.clock;
            if !needs_cycle || self.cx.has_cycle(func) {
                run(func, &mut self.cx);
                self.clock = Instant::now();
            }
            let changed = func.epoch() != before;
            self.cx.stats.passes[step.row].record(self.clock - started, changed, func.rows());
            if self.course.steps.verify_each && changed {
                irmill_ir::verify_body(func.module, func)?;
                self.clock = Instant::now();
            }
            self.observer.ran_on_function(number, func, changed, &self.cx);
            task.idle = if changed { 0 } else { task.idle | kind };
        }
        Ok(())
    }

    fn conclude(&mut self, module: &mut Module, task: &mut Task) -> Outcome {
        let (id, Aside { view, remarks, .. }) = (task.id, std::mem::take(&mut task.aside));
        let is_unchanged = task.body.epoch() == task.thawed_at;
        let body = if is_unchanged { module.frozen(id).clone() } else { task.body.to_frozen(module) };
        let exports = view.conclude(self.cx.callees.graph, module, id, &body);
        let started = std::mem::replace(&mut self.clock, Instant::now());
        let finished = Box::new(Finished { header: task.header, body, exports });
        Outcome { finished, time: task.time + (self.clock - started), remarks }
    }
}

impl<'b> Task<'b> {
    fn new(module: &Module, id: GlobalId, arena: &'b Bump) -> Self {
        let mut body = Body::thaw(module, id, arena);
        body.track_uses();
        Self {
            id,
            header: *module.global(id),
            aside: Aside::default(),
            is_optimized: ipo::may_optimize(module, id),
            thawed_at: body.epoch(),
            idle: 0,
            time: Duration::ZERO,
            body,
        }
    }
}
