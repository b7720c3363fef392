//! Tests whether one module refines another, by running both versions of each function on the same inputs.
//!
//! This is testing, not proof: [`Verdict::Agreed`] says that no input that was tried tells the two apart. A
//! [`Verdict::Refuted`] comes with an input, which the same search finds again. The entry point is [`check`].

mod address;
mod code;
mod facts;
mod guide;
mod judge;
mod lower;
mod machine;
mod memory;
mod ops;
mod pairing;
mod program;
mod search;
mod sightings;
mod solver;
mod tape;
mod value;
mod world;

use std::cell::LazyCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use irmill_ir::{GlobalId, Module, Serial, Workers};

use crate::judge::Judge;
use crate::program::{Program, Side};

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

impl Verdict {
    /// Whether the function was skipped only because its code is judged as a part of its callers.
    pub fn is_left_to_callers(&self) -> bool {
        *self == judge::GONE || *self == judge::THROUGH_CALLERS
    }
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
    let (next, findings) = (AtomicUsize::new(0), Vec::from_iter(ids.iter().map(|_| OnceLock::new())));
    let tasks = if instructions >= LEAST_SHARED && options.function.is_none() { workers.count() } else { 1 };
    // Lowered code belongs to one thread, so a task is a worker's whole share: it takes functions until none is left.
    workers.run(&Vec::from_iter(0..tasks as u32), &|_, _| {
        if next.load(Ordering::Relaxed) >= ids.len() {
            return;
        }
        let program = Program::new(before, after);
        let mut judge = LazyCell::new(|| Judge::new(&program, options));
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (&id, slot) in positions.map_while(|position| ids.get(position).zip(findings.get(position))) {
            let function = program.name(program.symbol(Side::Before, id));
            if options.function.as_ref().is_some_and(|wanted| *wanted != function) {
                continue;
            }
            if options.identical.binary_search(&id).is_ok() {
                _ = slot.set(Finding { function, verdict: Verdict::Agreed, coverage: Coverage::default() });
                continue;
            }
            let (verdict, coverage) = judge.verdict(id);
            _ = slot.set(Finding { function, verdict, coverage });
        }
    });
    findings.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Whether some input takes a function to its end with no undefined behaviour. It is a short search.
pub fn has_defined_run(module: &Module, id: GlobalId) -> bool {
    Judge::new(&Program::new(module, module), &Options::default()).has_defined_run(id)
}
