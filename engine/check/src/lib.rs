//! Tests whether one module refines another, by running both versions of each function on the same inputs.
//!
//! This is testing, not proof: [`Verdict::Agreed`] says that no input that was tried tells the two apart. A
//! [`Verdict::Refuted`] comes with an input, which the same search finds again. The entry point is [`check`].

mod address;
mod code;
mod facts;
mod lower;
mod machine;
mod memory;
mod ops;
mod pairing;
mod program;
mod search;
mod value;
mod world;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use irmill_ir::{GlobalId, Module, Opcode, Serial, Workers};

use crate::machine::Machine;
use crate::pairing::{Callers, is_discardable};
use crate::program::{Program, Side};
use crate::search::{Search, TOO_LONG};

/// The steps that a function gets: some for being there, and more for each of its instructions.
const STEPS_PER_FUNCTION: u64 = 4_000;
const STEPS_PER_INSTRUCTION: u64 = 80;
/// How many times that it may take while some of its blocks have not been run.
const PERSISTENCE: u64 = 4;
/// Divided by a module's instructions, the further steps that its functions share: small modules are cheap to search.
const SMALL_MODULE_STEPS: u64 = 500_000_000;
/// With more modules than this, they share those steps too.
const FEW_MODULES: usize = 100;
/// The further steps of a function with a vector loop, which only long runs go through.
const VECTOR_LOOP_STEPS: u64 = 600_000;
/// The steps of one run, at the least.
const STEPS_PER_RUN: u64 = 10_000;
/// The steps of a run in a second search, for a function that never ended in the first.
const LONG_RUN_STEPS: u64 = 300_000;
/// The trials of a function whose budget is spent, so that a large one still meets several styles of input.
const FEWEST_TRIALS: u64 = 12;
/// A module with fewer instructions is not worth sharing among workers.
const LEAST_SHARED: u64 = 2_000;

#[derive(Clone, Debug)]
pub struct Options {
    /// Multiplies the steps that are spent on each function.
    pub effort: u32,
    /// Check only the function with this name.
    pub function: Option<String>,
    /// How many modules are checked in all. Few are searched further than many.
    pub modules: usize,
    /// The functions of `before` that are known to be the same afterwards, in rising order. They are not run.
    pub identical: Vec<GlobalId>,
}

impl Default for Options {
    fn default() -> Self {
        Self { effort: 1, function: None, modules: 1, identical: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Its name, with control characters escaped.
    pub function: String,
    pub verdict: Verdict,
    pub coverage: Coverage,
}

/// Of the new version's blocks, but for those that only hold `unreachable`. Both are zero if it was not run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub blocks: u64,
    pub blocks_run: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agreed,
    /// With the reason.
    Skipped(&'static str),
    Refuted(Counterexample),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counterexample {
    /// How many inputs were tried before this one.
    pub trial: u64,
    /// The arguments and the first of the other inputs, in one line.
    pub input: String,
    /// What the optimized function does wrong, as a predicate: "returns 1 where the source returns 0".
    pub difference: String,
    /// The instruction at which that shows, unless it is at the exit.
    pub place: Option<String>,
    /// The arguments, the memory that is read and the results of unknown calls.
    pub inputs: Vec<String>,
    /// What each version does that can be seen from outside.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// Judges each function that `before` defines. Both modules must have passed the verifier.
pub fn check(before: &Module, after: &Module, options: &Options) -> Vec<Finding> {
    check_on(before, after, options, &Serial)
}

/// The same, with the functions of a large module shared among workers. The findings do not depend on them.
pub fn check_on(before: &Module, after: &Module, options: &Options, workers: &dyn Workers) -> Vec<Finding> {
    let (ids, instructions) = (Vec::from_iter(before.definitions()), before.instruction_count() as u64);
    let share = SMALL_MODULE_STEPS / (instructions + 100) / ids.len().max(1) as u64;
    let share = share * FEW_MODULES as u64 / options.modules.max(FEW_MODULES) as u64;
    let (next, findings) = (AtomicUsize::new(0), Vec::from_iter(ids.iter().map(|_| OnceLock::new())));
    let tasks = if instructions >= LEAST_SHARED && options.function.is_none() { workers.count() } else { 1 };
    // Lowered code belongs to one thread, so a task is a worker's whole share: it takes functions until none is left.
    workers.run(&Vec::from_iter(0..tasks as u32), &|_, _| {
        if next.load(Ordering::Relaxed) >= ids.len() {
            return;
        }
        let program = Program::new(before, after);
        let (callers, mut machine) = (Callers::new(&program), Machine::new(&program));
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (&id, slot) in positions.map_while(|position| ids.get(position).zip(findings.get(position))) {
            let symbol = program.symbol(Side::Before, id);
            let function = program.name(symbol);
            if options.function.as_ref().is_some_and(|wanted| *wanted != function) {
                continue;
            }
            if options.identical.binary_search(&id).is_ok() {
                _ = slot.set(Finding { function, verdict: Verdict::Agreed, coverage: Coverage::default() });
                continue;
            }
            // What was inlined into it is judged with it.
            let optimized = symbol.ids[Side::After as usize].map_or(0, |id| after.frozen(id).instruction_count());
            let own = STEPS_PER_FUNCTION
                + STEPS_PER_INSTRUCTION * before.frozen(id).instruction_count().max(optimized) as u64;
            let has_vector_loop = symbol.ids[Side::After as usize].is_some_and(|id| has_vector_loop(after, id));
            let share = share + if has_vector_loop { VECTOR_LOOP_STEPS } else { 0 };
            let budget = [own + share, own * PERSISTENCE + share].map(|steps| steps * u64::from(options.effort));
            let mut coverage = Coverage::default();
            let verdict = judge(&program, &callers, &mut machine, id, (budget, has_vector_loop), &mut coverage);
            _ = slot.set(Finding { function, verdict, coverage });
        }
    });
    findings.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Whether some input takes a function to its end with no undefined behaviour. It is a short search.
pub fn has_defined_run(module: &Module, id: GlobalId) -> bool {
    let program = Program::new(module, module);
    let budget = ([0, STEPS_PER_FUNCTION], false);
    judge(&program, &Callers::new(&program), &mut Machine::new(&program), id, budget, &mut Coverage::default())
        == Verdict::Agreed
}

/// Going by its having a phi, and an operation on vectors.
fn has_vector_loop(module: &Module, id: GlobalId) -> bool {
    let has = |wanted: &dyn Fn(Opcode, bool) -> bool| {
        module.frozen_insts(id).any(|(head, _)| wanted(head.op, module.types.is_vector(head.ty)))
    };
    module.has_body(id) && has(&|op, _| op == Opcode::Phi) && has(&|op, is_vector| is_vector && op != Opcode::Phi)
}

fn judge<'p>(
    program: &'p Program,
    callers: &Callers,
    machine: &mut Machine<'p>,
    id: GlobalId,
    (budget, wants_long_runs): ([u64; 2], bool),
    coverage: &mut Coverage,
) -> Verdict {
    const THROUGH_CALLERS: Verdict = Verdict::Skipped("it was changed to suit its callers, and is judged through them");
    let at_sight = |difference: &str| {
        Verdict::Refuted(Counterexample {
            input: "any".into(),
            difference: difference.into(),
            ..Counterexample::default()
        })
    };
    let (before, after) = (program.module(Side::Before), program.module(Side::After));
    let optimized = match program.symbol(Side::Before, id).ids[Side::After as usize] {
        Some(optimized) if after.has_body(optimized) => optimized,
        Some(alias) if !after.global(alias).init.is_none() => return Verdict::Skipped("it became an alias"),
        _ if is_discardable(before.global(id)) => return Verdict::Skipped("it was inlined or unused, and is gone"),
        _ => return at_sight("is no longer defined"),
    };
    let (source, target) = (program.code(Side::Before, id), program.code(Side::After, optimized));
    if source.prototype.digest != target.prototype.digest {
        return if after.global(optimized).linkage.is_local() { THROUGH_CALLERS } else { at_sight("has another type") };
    }
    let constants = |(param, shape): (usize, &std::rc::Rc<value::Shape>)| {
        callers
            .constant_args(program, optimized, param)
            .filter(|all| !all.is_empty() && all[0].len() == shape.lanes.len())
    };
    let constant_args = source.prototype.params.iter().enumerate().map(constants).collect();
    let most_steps = STEPS_PER_RUN.max(budget[1] / 16).min(100 * STEPS_PER_RUN);
    let mut search = Search {
        program,
        machine,
        source,
        target,
        constant_args,
        budget,
        most_steps,
        fewest_trials: FEWEST_TRIALS,
        wants_long_runs,
    };
    let mut verdict = search.run();
    *coverage = search.coverage();
    if verdict == Verdict::Skipped(TOO_LONG) && most_steps < LONG_RUN_STEPS {
        (search.most_steps, search.fewest_trials) = (LONG_RUN_STEPS, 2);
        verdict = search.run();
        coverage.blocks_run = coverage.blocks_run.max(search.coverage().blocks_run);
    }
    match verdict {
        Verdict::Refuted(_) if callers.may_be_specialized(program, optimized) => THROUGH_CALLERS,
        verdict => verdict,
    }
}
