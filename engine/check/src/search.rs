//! The search for an input on which one function's two versions differ; the entry point is [`Search::run`].

use irmill_ir::{Body, Bump, TypeKind};
use irmill_text::Speller;

use crate::code::Code;
use crate::facts::Facts;
use crate::guide::{Guide, Outcome};
use crate::machine::{Location, Machine, Role, Story};
use crate::program::Program;
use crate::sightings::Sightings;
use crate::symbols::Side;
use crate::value::{Lane, Step, Stop, mask, mix};
use crate::verdict::{Counterexample, Verdict};

/// What a trial costs besides its steps.
const TRIAL_STEPS: u64 = 60;

/// The first inputs are drawn afresh, in several styles.
const FRESH_TRIALS: u64 = 3;
/// By how many times a search that keeps reaching new blocks may exceed its budget.
const EXTENSION: u64 = 16;
/// Within that, the trials that it makes after each new block, however long they are.
const PATIENCE: u64 = 24;
/// By how many times a run may exceed the usual limit, if its input is made from that of a long run that ended.
const GROWTH: u64 = 4;

/// The inputs on which the target does not end, after which the search is given up.
const MOST_ENDLESS: u32 = 6;

/// The steps of a run in a second search, for a function that never ended in the first.
const LONG_RUN_STEPS: u64 = 300_000;

/// A brief run has one in this many of the steps.
const BRIEF_SHARE: u64 = 4;

/// The most combinations of arguments that are listed.
const MOST_LISTED: u128 = 1 << 20;
/// Until this trial, drawn inputs take turns with listed ones, since edges find faults sooner.
const MIXED_TRIALS: u64 = 4096;
/// The inputs that are shown in a counterexample's one line.
const SHOWN_INPUTS: usize = 8;

const TOO_LONG: &str = "it does not end within the step limit";

pub struct Search<'a, 'p> {
    pub program: &'p Program<'p>,
    pub machine: &'a mut Machine<'p>,
    pub source: &'p Code,
    pub target: &'p Code,
    /// By parameter: its only values, if it has few.
    pub constant_args: Vec<Option<Vec<Vec<Lane>>>>,
    /// By lane of the arguments, what they keep to in place of the source's attributes.
    pub narrowed: Option<Vec<Facts>>,
    pub budget: Budget,
    /// The steps of one run of the source.
    pub most_steps: u64,
    pub fewest_trials: u64,
    /// Whether most inputs are to be long arrays, and not only a few.
    pub wants_long_runs: bool,
    pub guide: Guide<'p>,
    /// If it is set, it gathers the arguments of the calls that the target makes.
    pub sightings: Option<Sightings>,
    /// Of the last trial.
    pub last: Outcome,
}

/// In steps of the interpreter.
#[derive(Clone, Copy)]
pub struct Budget {
    /// What a search takes even if it has run every block.
    pub least: u64,
    /// How long it goes on after it last reached a new block.
    pub without_progress: u64,
}

/// How far a search had come at some moment.
#[derive(Clone, Copy, Default)]
struct Spent {
    steps: u64,
    trials: u64,
}

enum Trial {
    Agrees,
    Undecided(Stop),
    /// The target stopped so, against the source with its first choices.
    Refutes(Stop),
    TargetRunsOn,
}

impl Search<'_, '_> {
    /// Searches a second time, with long runs, if the function never ended.
    pub fn run_patiently(&mut self) -> Verdict {
        let verdict = self.run();
        if verdict != Verdict::Skipped(TOO_LONG) || self.most_steps >= LONG_RUN_STEPS {
            return verdict;
        }
        (self.most_steps, self.fewest_trials) = (LONG_RUN_STEPS, 2);
        self.run()
    }

    /// `at_last_block` is what had been spent when a new block was last reached.
    fn has_spent_enough(&self, spent: Spent, at_last_block: Spent, agreed: u64) -> bool {
        let Budget { least, without_progress } = self.budget;
        let is_stuck =
            spent.steps > at_last_block.steps + without_progress && spent.trials > at_last_block.trials + PATIENCE;
        let is_thorough = || spent.steps > least && agreed >= self.fewest_trials && self.guide.is_thorough();
        spent.trials >= self.fewest_trials && (spent.steps > EXTENSION * without_progress || is_stuck || is_thorough())
    }

    pub fn run(&mut self) -> Verdict {
        self.machine.world.start_search(
            [self.source, self.target]
                .map(|code| code.constants.iter().filter(|lane| lane.is_defined()).map(|lane| lane.bits).collect()),
            self.wants_long_runs,
        );
        self.machine.calls = self.sightings.as_ref().map(|_| Vec::new());
        let (start, combinations) = (self.machine.steps, self.combinations());
        let (mut agreed, mut listed, mut endless, mut obstacle) = (0, 0, 0, None);
        // While a function has read nothing but its arguments, listing all of their values is a complete test.
        let mut reads_only_args = true;
        let (most_steps, mut start, mut at_last_block) = (self.most_steps, start + self.guide.steps, Spent::default());
        for trial in 0.. {
            let spent =
                Spent { steps: self.machine.steps + self.guide.steps - start + trial * TRIAL_STEPS, trials: trial };
            if self.has_spent_enough(spent, at_last_block, agreed) || (reads_only_args && combinations == Some(listed))
            {
                break;
            }
            let next = combinations.filter(|&all| listed < all && (trial % 2 == 1 || trial >= MIXED_TRIALS));
            let parent = (next.is_none() && trial >= FRESH_TRIALS).then(|| self.guide.next()).flatten();
            self.machine.world.begin(trial, parent.as_ref().map(|(sample, _)| sample));
            // A run that strays would use up the budget, so most are cut short once some have ended.
            let is_long = agreed == 0 || trial % 8 == 0 || self.machine.world.has_long_arrays();
            let needed = parent.as_ref().map_or(0, |&(_, steps)| steps + steps / 2);
            self.most_steps = (needed + most_steps / if is_long { 1 } else { BRIEF_SHARE }).min(GROWTH * most_steps);
            let args = match next {
                Some(all) => self.listed_args(listed, all),
                None => self.drawn_args(),
            };
            listed += u128::from(next.is_some());
            let begun = self.machine.steps;
            match self.try_input(&args) {
                Trial::Agrees => agreed += 1,
                Trial::Refutes(stop) => return Verdict::Refuted(self.explain(trial, &args, stop)),
                Trial::TargetRunsOn if endless == MOST_ENDLESS => break,
                // Another input may show the same fault for certain, so this one is not charged.
                Trial::TargetRunsOn => (endless, start) = (endless + 1, start + self.machine.steps - begun),
                // Undefined behaviour is only the reason if there is no other.
                Trial::Undecided(Stop::Undefined(_)) if obstacle.is_some() => {}
                Trial::Undecided(stop) => obstacle = Some(stop),
            }
            if self.guide.learn(&self.machine.world, &self.last) {
                at_last_block = spent;
            }
            reads_only_args &= !self.machine.world.was_consulted && !self.machine.has_picked();
        }
        self.most_steps = most_steps;
        match obstacle {
            _ if endless > 0 => Verdict::Skipped("it runs far longer than before, perhaps for ever"),
            _ if agreed > 0 => Verdict::Agreed,
            Some(Stop::Unknown(reason)) => Verdict::Skipped(reason),
            Some(Stop::OutOfSteps) => Verdict::Skipped(TOO_LONG),
            _ => Verdict::Skipped("every input tried has undefined behaviour"),
        }
    }

    /// The number of values of each lane of the arguments, poison included, if it is an integer's.
    fn radices(&self) -> impl Iterator<Item = Option<(u32, u128)>> {
        let params = self.source.prototype.params.iter().zip(&self.source.contract.params).zip(&self.constant_args);
        params.flat_map(|((shape, facts), constants)| {
            let is_free = constants.is_none() && self.narrowed.is_none();
            shape.scalars().map(move |scalar| {
                let is_listed = is_free && scalar.kind == TypeKind::Int && scalar.width < 32;
                is_listed.then(|| (scalar.width, (1 << scalar.width) + u128::from(!facts.no_undef)))
            })
        })
    }

    fn combinations(&self) -> Option<u128> {
        self.radices().try_fold(1, |all, lane| Some(all * lane?.1).filter(|&all| all <= MOST_LISTED))
    }

    fn listed_args(&self, position: u128, all: u128) -> Vec<Lane> {
        // A prime above `all` scatters the order, so that a list that is cut short is still a fair sample.
        let mut rest = position * 2_654_435_761 % all;
        let lane = |(width, radix)| {
            let digit = rest % radix;
            rest /= radix;
            Lane::new(digit).poison_if(digit > mask(width))
        };
        self.radices().flatten().map(lane).collect()
    }

    fn drawn_args(&mut self) -> Vec<Lane> {
        let (world, mut args) = (&mut self.machine.world, Vec::new());
        for (index, shape) in self.source.prototype.params.iter().enumerate() {
            let (facts, site) = (&self.source.contract.params[index], self.source.first_site + index as u32);
            if let Some(constants) = &self.constant_args[index] {
                args.extend(&constants[world.rng(index as u64).usize(..constants.len())]);
                continue;
            }
            for scalar in shape.scalars() {
                let key = mix(args.len() as u64, 2);
                let facts = self.narrowed.as_ref().map_or(facts, |narrowed| &narrowed[args.len()]);
                let is_poison =
                    !facts.needs_definition() && !scalar.is_ptr() && world.happens(!key, world.style.poison);
                args.push(world.draw(key, scalar, facts, site).poison_if(is_poison));
            }
        }
        args
    }

    /// The target is given far more steps than the source took, since it may do work that the source's path skipped.
    fn run_against_trace(&mut self, role: Role, args: &[Lane]) -> Step {
        let code = if role == Role::Target { self.target } else { self.source };
        self.machine.run(role, code, args, 16 * BRIEF_SHARE * self.most_steps)
    }

    /// The target refines the source on an input if it does for one of the source's choices.
    fn try_input(&mut self, args: &[Lane]) -> Trial {
        let (mut choices, mut choice_bits, mut first_stop) = (0, 0, None);
        self.last.tapes[Side::After as usize].clear();
        while choices < 1 << choice_bits {
            let start = self.machine.steps;
            let ending = self.machine.run(Role::Source(choices), self.source, args, self.most_steps);
            (self.last.ending, self.last.steps) = (ending, self.machine.steps - start);
            std::mem::swap(&mut self.machine.tape, &mut self.last.tapes[Side::Before as usize]);
            choice_bits = choice_bits.max(self.machine.run.choice_bits);
            if let Err(stop) = ending
                && self.machine.trace.events.is_empty()
            {
                return Trial::Undecided(stop);
            }
            let source_calls = self.machine.calls.as_mut().map(std::mem::take).unwrap_or_default();
            let repeated = self.run_against_trace(Role::Target, args);
            std::mem::swap(&mut self.machine.tape, &mut self.last.tapes[Side::After as usize]);
            if let (Ok(()), Some(sightings), Some(calls)) = (ending, &mut self.sightings, &self.machine.calls) {
                sightings.add_run(self.program, [&source_calls, calls], repeated.is_ok());
            }
            let stop = match (repeated, ending) {
                (Ok(()), Ok(()) | Err(Stop::OutOfSteps)) => return Trial::Agrees,
                (Ok(()), Err(stop)) | (Err(stop @ Stop::Unknown(_)), _) => return Trial::Undecided(stop),
                (Err(stop), _) => stop,
            };
            if let Some(doubt) = self.doubt(stop, choices, args) {
                return Trial::Undecided(doubt);
            }
            first_stop.get_or_insert(stop);
            choices += 1;
        }
        match first_stop {
            Some(Stop::OutOfSteps) | None => Trial::TargetRunsOn,
            Some(stop) => Trial::Refutes(stop),
        }
    }

    /// Why the target's failure to follow the source may not be its fault.
    fn doubt(&mut self, stop: Stop, choices: u32, args: &[Lane]) -> Option<Stop> {
        if self.machine.may_have_spread_poison(stop) {
            Some(Stop::Undefined("poison next to other data"))
        } else if self.machine.may_have_rewritten_call(stop) {
            Some(Stop::Unknown("a library call was rewritten"))
        } else if self.machine.may_have_inlined_allocator() {
            Some(Stop::Unknown("an allocator that the module defines may have been inlined"))
        } else if self.machine.knows_hidden_address() {
            Some(Stop::Unknown("it is given the address of an internal global"))
        } else if self.machine.breaks_aliasing_rules(choices, self.source, args, self.most_steps) {
            Some(Stop::Undefined("a broken promise about aliasing"))
        } else if self.machine.run.choice_bits == 0
            && [Role::Mirror, Role::StandIn].into_iter().any(|role| self.run_against_trace(role, args).is_err())
        {
            Some(Stop::Unknown("it depends on addresses, or on other values that the language leaves open"))
        } else {
            None
        }
    }

    fn explain(&mut self, trial: u64, args: &[Lane], stop: Stop) -> Counterexample {
        self.machine.story = Some(Story::default());
        let ending = self.machine.run(Role::Source(0), self.source, args, self.most_steps);
        let Story { inputs: mut memory, events: mut before } =
            self.machine.story.replace(Story::default()).unwrap_or_default();
        if ending.is_err() {
            let events = self.machine.trace.events.len();
            before.truncate(events);
            before.push("(the last of these calls is taken never to return)".into());
            memory.insert(0, format!("call {events} does not return"));
        }
        _ = self.run_against_trace(Role::Target, args);
        let mut after = self.machine.story.take().unwrap_or_default().events;
        let place = self.machine.run.location.map(|location| self.spell(location));
        let difference = match stop {
            Stop::Undefined(fault) => format!("has undefined behaviour: {fault}"),
            _ => std::mem::take(&mut self.machine.run.difference),
        };
        after.extend(matches!(stop, Stop::Undefined(_)).then(|| difference.clone()));

        let (module, arena) = (self.program.module(self.source.side), Bump::new());
        let body = Body::thaw(module, self.source.id, &arena);
        let mut speller = Speller::new(module, &body);
        let named = body.args().zip(self.source.prototype.spans()).map(|(arg, (shape, span))| {
            format!(
                "{} = {}",
                speller.value(arg),
                self.machine.describe_all(shape.scalars().zip(args[span].iter().copied()))
            )
        });
        let mut inputs: Vec<String> = named.collect();
        let shown = inputs.len() + SHOWN_INPUTS;
        inputs.append(&mut memory);
        let mut input = if inputs.is_empty() { "none".into() } else { inputs[..shown.min(inputs.len())].join(", ") };
        input += if inputs.len() > shown { ", …" } else { "" };
        Counterexample { trial, input, difference, place, inputs, before, after }
    }

    fn spell(&self, Location { side, function, inst }: Location) -> String {
        let (module, arena) = (self.program.module(side), Bump::new());
        let body = Body::thaw(module, function, &arena);
        let text = Speller::new(module, &body).instruction(inst);
        let name = self.program.symbols.name(self.program.symbols.of(side, function));
        format!("`{}` in @{name}", irmill_ir::printable(text.lines().next().unwrap_or_default().trim().as_bytes()))
    }
}
