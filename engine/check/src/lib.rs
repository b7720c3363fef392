//! Tests whether one module refines another, by running both versions of each function on the same inputs.
//!
//! This is testing, not proof: [`Verdict::Agreed`] says that no input that was tried tells the two apart. A
//! [`Verdict::Refuted`] comes with an input, which the same search finds again. The entry point is [`check`].
//!
//! From the top down: the `judge` sets up a `search` for each function. That takes inputs from the `guide`, which
//! steers them toward new blocks with the `solver`, and runs them on the `machine`. The machine runs the `code` of a
//! `program`, and reads its input from a `world`. The old version of a function is the *source*, and the new one the
//! *target*.

mod address;
mod builtins;
mod cell;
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
mod symbols;
mod tape;
mod value;
mod verdict;
mod world;

use std::cell::LazyCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use irmill_ir::{GlobalId, Module, Serial, Workers};

use crate::judge::Judge;
use crate::program::Program;
use crate::symbols::Side;
pub use crate::verdict::{Counterexample, Coverage, Finding, Verdict};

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
        let mut judge = LazyCell::new(|| Judge::new(&program, options.effort, options.modules));
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (&id, slot) in positions.map_while(|position| ids.get(position).zip(findings.get(position))) {
            let function = program.symbols.name(program.symbols.of(Side::Before, id));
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
    Judge::new(&Program::new(module, module), 1, 1).has_defined_run(id)
}
