//! The interpreter; the entry point is [`Machine::run`].
//!
//! The source runs first and leaves a [`Trace`] of what the outside can see. The target then runs against that trace.
//! Where the language allows several results, the source keeps them all and the target picks one, so a difference
//! means that the target has a behaviour that the source lacks.

mod access;
mod audit;
mod calls;
mod compare;
mod events;
mod execute;
mod intrinsics;
mod library;
mod recording;
mod story;
mod volatile;

use irmill_ir::{GlobalId, Inst, MemoryEffects};
use rustc_hash::FxHashMap;

use self::audit::Audit;
use self::events::Trace;
pub use self::story::Story;
use crate::code::Code;
use crate::memory::Memory;
use crate::program::Program;
use crate::symbols::Side;
use crate::tape::Tape;
use crate::value::{Lane, Lanes, State, Step, Stop, mask};
use crate::world::World;

/// The source's choices are tried one by one up to this many bits in a run. Later ones stay unknown.
const MOST_CHOICE_BITS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The number holds the bits of its choices.
    Source(u32),
    Target,
    /// The source in the target's role, with another answer wherever the checker had to fix one: the addresses of
    /// locals, and the size of what `memcmp` returns. If it differs from itself, the input decides nothing.
    Mirror,
    /// The source with its locals just where the target's would be, since a hash of an address may fail only there.
    StandIn,
}

/// An instruction of either module.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub side: Side,
    pub function: GlobalId,
    pub inst: Inst,
}

pub struct Machine<'p> {
    program: &'p Program<'p>,
    pub world: World,
    memory: Memory,
    pub trace: Trace,
    /// The lanes of all frames. Old ones are not cleared, since a value is defined before it is used.
    stack: Vec<Lane>,
    scratch: Vec<Lane>,
    /// Whether two constants hold the same, by their addresses in the source and the target.
    same_constants: FxHashMap<(u64, u64), bool>,
    /// Of the last run.
    pub tape: Tape,
    /// The steps of all runs so far.
    pub steps: u64,
    pub story: Option<Story>,
    /// If it is set, the calls of defined functions in the last run, with their arguments.
    pub calls: Option<Vec<(&'p Code, Lanes)>>,
    audit: Option<Audit>,
    pub run: Run,
}

/// What starts anew with each run.
pub struct Run {
    role: Role,
    subject: GlobalId,
    last_step: u64,
    /// The end of the innermost frame in the stack.
    top: usize,
    depth: usize,
    /// The stack objects of all frames.
    locals: Vec<usize>,
    limits: Limits,
    privates: u64,
    picks: u64,
    exception: [Lane; 2],
    /// Whether the last call that could have unwound did.
    unwinds: Lane,
    /// The events so far, and those among them that may have written any memory.
    events: usize,
    clobbers: u64,
    /// How much the target has read and written of the volatile copy that is the next event.
    volatile_bytes: [u64; 2],
    /// The calls of allocators that the module defines, whose model was run in place of their code.
    modelled_calls: u32,
    /// What to add to an address in a private region of the source to get the target's.
    bindings: FxHashMap<u32, u64>,
    pub choice_bits: u32,
    /// Where the run stopped.
    pub location: Option<Location>,
    /// What the target did that the source did not.
    pub difference: String,
    /// Whether the difference is that the target has poison.
    differs_in_poison: bool,
}

/// What the attributes of the running functions allow.
#[derive(Clone, Copy)]
struct Limits {
    effects: MemoryEffects,
    /// If set, only private objects from this one on may be read, or written.
    first_readable: Option<usize>,
    first_writable: Option<usize>,
    will_return: bool,
    /// The first of `locals` that is in the innermost frame, and its arguments for `...`.
    first_local: usize,
    variadic: Option<Lane>,
}

impl Run {
    fn new(role: Role, subject: GlobalId, last_step: u64) -> Self {
        let limits = Limits {
            effects: MemoryEffects::ANY,
            first_readable: None,
            first_writable: None,
            will_return: false,
            first_local: 0,
            variadic: None,
        };
        Self {
            role,
            subject,
            last_step,
            top: 0,
            depth: 0,
            locals: Vec::new(),
            limits,
            privates: 0,
            picks: 0,
            exception: [Lane::POISON; 2],
            unwinds: Lane::default(),
            events: 0,
            clobbers: 0,
            volatile_bytes: [0; 2],
            modelled_calls: 0,
            bindings: FxHashMap::default(),
            choice_bits: 0,
            location: None,
            difference: String::new(),
            differs_in_poison: false,
        }
    }
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program<'p>) -> Self {
        Self {
            program,
            world: World::default(),
            memory: Memory::default(),
            trace: Trace::default(),
            stack: Vec::new(),
            scratch: Vec::new(),
            same_constants: FxHashMap::default(),
            tape: Tape::default(),
            steps: 0,
            story: None,
            calls: None,
            audit: None,
            run: Run::new(Role::Target, GlobalId(0), 0),
        }
    }

    /// Succeeds if the function returns, unwinds or ends in a call that never comes back, and if the target does so
    /// just as the source did. A source that fails leaves the part of its trace that still binds the target.
    pub fn run(&mut self, role: Role, code: &'p Code, args: &[Lane], most_steps: u64) -> Step {
        self.run = Run::new(role, code.id, self.steps + most_steps);
        self.memory.clear();
        self.tape.clear();
        self.calls.iter_mut().for_each(Vec::clear);
        if self.is_source() {
            self.trace.clear();
        }
        let ending = match self.enter(code, &mut args.to_vec(), None) {
            Ok(result) => self.leave(Some((&code.prototype.result, &result))),
            Err(Stop::Unwind) => self.leave(None),
            Err(stop) => Err(stop),
        };
        let ending = if ending == Err(Stop::Halt) { Ok(()) } else { ending };
        if self.is_source() {
            self.trace.modelled_calls = self.run.modelled_calls;
            self.trace.finish(&self.memory, ending.is_ok());
        }
        ending
    }

    /// Whether the target's run may have failed only because poison spread to the bytes next to it. LLVM's optimizers
    /// move neighbouring fields as one integer although the language does not allow it, so this is let pass.
    pub fn may_have_spread_poison(&self, stop: Stop) -> bool {
        self.trace.has_poison_beside_data && (stop != Stop::Differs || self.run.differs_in_poison)
    }

    /// Whether the target may have run the code of an allocator where the source ran its model.
    pub fn may_have_inlined_allocator(&self) -> bool {
        self.run.modelled_calls < self.trace.modelled_calls
    }

    /// Whether the input holds the address of a global that other modules cannot name. It may be one that never
    /// escapes.
    pub fn knows_hidden_address(&self) -> bool {
        let pointers = self.world.draws.iter().filter(|draw| draw.scalar.is_ptr());
        pointers.filter_map(|draw| self.program.symbols.at(draw.bits as u64)).any(|symbol| {
            let globals = [Side::Before, Side::After].map(|side| self.program.symbols.global(side, symbol));
            globals.into_iter().any(|global| global.is_none_or(|global| global.linkage.is_local()))
        })
    }

    /// Whether the last run chose a value for `undef` or `freeze`, so that another seed may give another run.
    pub fn has_picked(&self) -> bool {
        !self.is_source() && self.run.picks != 0
    }

    fn is_source(&self) -> bool {
        matches!(self.run.role, Role::Source(_))
    }

    fn side(&self) -> Side {
        if self.run.role == Role::Target { Side::After } else { Side::Before }
    }

    fn spend(&mut self, steps: u64) -> Step {
        if steps > self.run.last_step.saturating_sub(self.steps) {
            return Err(Stop::OutOfSteps);
        }
        self.steps += steps;
        Ok(())
    }

    /// The target's choice of a value.
    fn pick(&mut self) -> u128 {
        self.run.picks += 1;
        let mut rng = self.world.rng(!self.run.picks);
        [0, u128::MAX, rng.u128(..), rng.u128(..)][rng.usize(..4)]
    }

    /// In the target, gives unknown bits a value.
    #[inline]
    fn resolve_unknown_bits(&mut self, lane: Lane) -> Lane {
        match lane.state {
            State::Defined | State::Poison => lane,
            _ if self.is_source() => lane,
            State::Loose => Lane::new(lane.bits),
            State::Undef => Lane::new(lane.bits & !lane.unknown | self.pick() & lane.unknown),
        }
    }

    fn freeze(&mut self, lane: Lane, width: u32) -> Lane {
        let lane = if lane.is_poison() { Lane::undef(width) } else { lane };
        match self.run.role {
            Role::Source(choices) if lane.state == State::Undef && self.run.choice_bits + width <= MOST_CHOICE_BITS => {
                let choice = u128::from(choices >> self.run.choice_bits) & mask(width);
                self.run.choice_bits += width;
                Lane::new(lane.bits & !lane.unknown | choice & lane.unknown)
            }
            Role::Source(_) => Lane { state: lane.state.min(State::Loose), ..lane },
            _ => self.resolve_unknown_bits(lane),
        }
    }
}

/// The bits of a value that decides what happens next. `fault` names the case of `undef` or poison.
fn decisive(lane: Lane, fault: &'static str) -> Step<u128> {
    match lane.state {
        State::Defined => Ok(lane.bits),
        State::Loose => Err(Stop::Unknown("its path depends on a value that the language leaves open")),
        State::Undef | State::Poison => Err(Stop::Undefined(fault)),
    }
}
