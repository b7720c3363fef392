//! The verdict on one function: how far it is searched, and whether a difference counts. See [`Judge::verdict`].
//!
//! An optimizer that sees every call of an internal function may rely on the values of its arguments. So a difference
//! in such a function counts only on values that the optimized callers have been seen to pass.

use std::rc::Rc;

use irmill_ir::{GlobalId, Module, Opcode};
use rustc_hash::FxHashMap;

use crate::facts::Facts;
use crate::guide::{Guide, Outcome};
use crate::machine::Machine;
use crate::pairing::{Callers, is_discardable};
use crate::program::Program;
use crate::search::{Budget, Search};
use crate::sightings::Sightings;
use crate::symbols::Side;
use crate::value::{Scalar, Shape};
use crate::verdict::{Counterexample, Coverage, GONE, THROUGH_CALLERS, Verdict};

/// The steps that a function gets: some for being there, and more for each of its instructions.
const STEPS_PER_FUNCTION: u64 = 4_000;
const STEPS_PER_INSTRUCTION: u64 = 80;
/// How many times that it may take while some of its blocks have not been run.
const PERSISTENCE: u64 = 6;
/// Divided by a module's instructions, the further steps that its functions share: small modules are cheap to search.
const SMALL_MODULE_STEPS: u64 = 500_000_000;
/// With more modules than this, they share those steps too.
const FEW_MODULES: usize = 100;
/// The further steps of a function with a vector loop, which only long runs go through.
const VECTOR_LOOP_STEPS: u64 = 600_000;
/// The steps of one run, at the least and at the most.
const STEPS_PER_RUN: u64 = 16_000;
const MOST_STEPS_PER_RUN: u64 = 1_000_000;
/// The trials of a function whose budget is spent, so that a large one still meets several styles of input.
const FEWEST_TRIALS: u64 = 12;
/// The callers of a function that are run to learn its arguments, and how many calls up that goes.
const MOST_CALLERS: usize = 3;
const MOST_LEVELS: u32 = 4;

pub struct Judge<'p> {
    program: &'p Program<'p>,
    callers: Callers,
    machine: Machine<'p>,
    /// The steps that each function gets besides its own.
    share: u64,
    effort: u64,
    /// What each function of the optimized module passes to its callees, by the levels of callers that were left to
    /// run.
    sightings: FxHashMap<(GlobalId, u32), Sightings>,
}

impl<'p> Judge<'p> {
    /// `effort` and `modules` are those of the [`Options`](crate::Options).
    pub fn new(program: &'p Program<'p>, effort: u32, modules: usize) -> Self {
        let before = program.module(Side::Before);
        let share = SMALL_MODULE_STEPS / (before.instruction_count() as u64 + 100);
        let share = share / before.definitions().count().max(1) as u64;
        Self {
            program,
            callers: Callers::new(program),
            machine: Machine::new(program),
            share: share * FEW_MODULES as u64 / modules.max(FEW_MODULES) as u64,
            effort: effort.into(),
            sightings: FxHashMap::default(),
        }
    }

    /// On a function that the source defines.
    pub fn verdict(&mut self, id: GlobalId) -> (Verdict, Coverage) {
        let optimized = match self.partner(id) {
            Ok(optimized) => optimized,
            Err(verdict) => return (*verdict, Coverage::default()),
        };
        let is_specialized = self.callers.may_be_specialized(self.program, optimized);
        let narrowed = is_specialized.then(|| self.promised_args(optimized)).flatten();
        let mut search = self.search([id, optimized], narrowed);
        let (verdict, mut guide) = (search.run_patiently(), search.guide);
        if !is_specialized || !matches!(verdict, Verdict::Refuted(_)) {
            return (verdict, guide.coverage());
        }
        let Some(seen) = self.seen_args(optimized, MOST_LEVELS) else { return (THROUGH_CALLERS, guide.coverage()) };
        let mut search = self.search([id, optimized], Some(seen));
        let verdict = search.run();
        guide.add_coverage(&search.guide);
        (if matches!(verdict, Verdict::Refuted(_)) { verdict } else { THROUGH_CALLERS }, guide.coverage())
    }

    pub fn has_defined_run(&mut self, id: GlobalId) -> bool {
        let mut search = self.search([id; 2], None);
        (search.budget, search.most_steps) = (Budget { least: 0, without_progress: STEPS_PER_FUNCTION }, STEPS_PER_RUN);
        search.run_patiently() == Verdict::Agreed
    }

    /// The optimized version of a function, or the verdict if there is none that can be run in its place.
    fn partner(&self, id: GlobalId) -> Result<GlobalId, Box<Verdict>> {
        let at_sight = |difference: &str| {
            let (input, difference) = ("any".into(), difference.into());
            Box::new(Verdict::Refuted(Counterexample { input, difference, ..Counterexample::default() }))
        };
        let (program, after) = (self.program, self.program.module(Side::After));
        let may_go = is_discardable(program.module(Side::Before).global(id));
        let optimized = match program.symbols.of(Side::Before, id).ids[Side::After as usize] {
            Some(optimized) if after.has_body(optimized) => optimized,
            Some(alias) if !after.global(alias).init.is_none() => {
                return Err(Verdict::Skipped("it became an alias").into());
            }
            _ if may_go => return Err(GONE.into()),
            _ => return Err(at_sight("is no longer defined")),
        };
        if program.code(Side::Before, id).prototype.digest == program.code(Side::After, optimized).prototype.digest {
            return Ok(optimized);
        }
        Err(if after.global(optimized).linkage.is_local() {
            THROUGH_CALLERS.into()
        } else {
            at_sight("has another type")
        })
    }

    fn search(&mut self, [id, optimized]: [GlobalId; 2], narrowed: Option<Vec<Facts>>) -> Search<'_, 'p> {
        let (program, after) = (self.program, self.program.module(Side::After));
        let (source, target) = (program.code(Side::Before, id), program.code(Side::After, optimized));
        let constants = |(param, shape): (usize, &Rc<Shape>)| {
            let constants = self.callers.constant_args(program, optimized, param);
            constants.filter(|all| !all.is_empty() && all[0].len() == shape.lanes.len())
        };
        // What was inlined into it is judged with it.
        let size = program.module(Side::Before).frozen(id).instruction_count();
        let size = size.max(after.frozen(optimized).instruction_count());
        let (own, wants_long_runs) =
            (STEPS_PER_FUNCTION + STEPS_PER_INSTRUCTION * size as u64, has_vector_loop(after, optimized));
        let share = self.share + if wants_long_runs { VECTOR_LOOP_STEPS } else { 0 };
        let budget =
            Budget { least: (own + share) * self.effort, without_progress: (own * PERSISTENCE + share) * self.effort };
        Search {
            program,
            constant_args: source.prototype.params.iter().enumerate().map(constants).collect(),
            machine: &mut self.machine,
            source,
            target,
            narrowed,
            budget,
            most_steps: (budget.without_progress / 16).clamp(STEPS_PER_RUN, MOST_STEPS_PER_RUN),
            fewest_trials: FEWEST_TRIALS,
            wants_long_runs,
            guide: Guide::new([source, target]),
            sightings: None,
            last: Outcome::default(),
        }
    }

    /// By lane of the arguments, what the optimized function's attributes say of them, if they say anything.
    fn promised_args(&self, optimized: GlobalId) -> Option<Vec<Facts>> {
        let code = self.program.code(Side::After, optimized);
        let params = code.prototype.params.iter().zip(&code.contract.params);
        let lanes = params.flat_map(|(shape, facts)| std::iter::repeat_n(facts.clone(), shape.lanes.len()));
        code.contract.params.iter().any(Facts::restricts).then(|| lanes.collect())
    }

    /// The same for the values that its callers pass. `None` if none of them was seen to call it.
    fn seen_args(&mut self, optimized: GlobalId, levels: u32) -> Option<Vec<Facts>> {
        if !self.callers.keeps_its_meaning(optimized) || self.may_be_promoted(optimized) {
            return None;
        }
        let mut seen = Sightings::default();
        for caller in self.callers.of(self.program, optimized).into_iter().take(MOST_CALLERS) {
            let key = (caller, levels.checked_sub(1)?);
            if !self.sightings.contains_key(&key) {
                let sightings = self.watch(caller, key.1).unwrap_or_default();
                self.sightings.insert(key, sightings);
            }
            seen.add_from(&self.sightings[&key], optimized);
        }
        seen.facts(self.program.code(Side::After, optimized))
    }

    /// Whether a pointer parameter may have been replaced by what it pointed to, which can leave the type as it was.
    /// Such a new parameter is not `noundef`, as front ends make theirs.
    fn may_be_promoted(&self, optimized: GlobalId) -> bool {
        let code = self.program.code(Side::After, optimized);
        code.prototype.params.iter().any(|shape| shape.scalars().any(Scalar::is_ptr))
            && code.contract.params.iter().any(|facts| !facts.no_undef)
    }

    fn watch(&mut self, caller: GlobalId, levels: u32) -> Option<Sightings> {
        let id = self.program.symbols.of(Side::After, caller).ids[Side::Before as usize]?;
        if !self.program.module(Side::Before).has_body(id) || self.partner(id).ok()? != caller {
            return None;
        }
        let is_specialized = self.callers.may_be_specialized(self.program, caller);
        let narrowed = if is_specialized { Some(self.seen_args(caller, levels)?) } else { None };
        let mut search = self.search([id, caller], narrowed);
        search.sightings = Some(Sightings::default());
        search.run();
        search.sightings
    }
}

/// Going by its having a phi, and an operation on vectors.
fn has_vector_loop(module: &Module, id: GlobalId) -> bool {
    let has = |wanted: &dyn Fn(Opcode, bool) -> bool| {
        module.frozen_insts(id).any(|(head, _)| wanted(head.op, module.types.is_vector(head.ty)))
    };
    module.has_body(id) && has(&|op, _| op == Opcode::Phi) && has(&|op, is_vector| is_vector && op != Opcode::Phi)
}
