//! What is read from one optimized function, whoever optimized it: [`Measure::of`] gives its size, its estimated cost,
//! its vectorized loops and its calls.

use irmill_analysis::frequency::{ITERATIONS, biased_frequencies, measured_trips, stated_weights};
use irmill_analysis::loops::Loops;
use irmill_analysis::profile::entry_count;
use irmill_ir::{
    AttachmentKind, Block, Bump, DomTree, Func, GlobalId, Inst, Intrinsic, MdId, Module, Opcode, TailKind,
};
use irmill_passes::{Candidate, instruction_cost};

use crate::loops::{LoopKind, Survey, Work, rounds_and_kinds, vector_bits, works};
use crate::machine::Compiled;
use crate::pace::{WIDTH, carried_cycles, loops_ahead};
use crate::scanners::Scanner;
use crate::source::located;

/// The odds of the way that leads into more loops. The other is a guard against short or overlapping arrays.
const INTO_LOOPS: f32 = 32.0;
/// Moving one lane to or from a scalar register takes a shuffle and a transfer.
const LANE_MOVE: f64 = 2.0;
const LANE_OF_LOOKUP: f64 = 1.0 / 16.0;
/// The share of a loop's instructions that run while it waits. The rest still count, so that none is free.
const OVERLAP: f64 = 0.75;
/// What a call costs besides its arguments and its callee.
pub const CALL: f64 = 4.0;
/// What an instruction costs by being there, however seldom it runs.
const SPACE: f64 = 1.0 / 32.0;
/// Keeps products finite.
const MOST: f64 = 1e15;

/// Two guesses at a figure that depends on how often blocks run: by the odds of branches, and by loop depth alone. The
/// first is upset by a change in the shape of the control flow, and the second by code that was copied.
#[derive(Clone, Copy, Default)]
pub struct Guesses(pub [f64; 2]);

impl Guesses {
    pub const ONE: Self = Self([1.0; 2]);

    pub fn times(self, other: Self) -> Self {
        Self([0, 1].map(|way| (self.0[way] * other.0[way]).min(MOST)))
    }

    pub fn scaled(self, factor: f64) -> Self {
        self.times(Self([factor; 2]))
    }
}

impl std::ops::AddAssign for Guesses {
    fn add_assign(&mut self, other: Self) {
        self.0 = [0, 1].map(|way| self.0[way] + other.0[way]);
    }
}

#[derive(Clone, Default)]
pub struct Measure {
    pub instructions: u64,
    /// For one call, without its callees, in about the time of one simple instruction.
    pub cost: Guesses,
    pub entry_count: Option<u64>,
    pub vector_instructions: u64,
    /// Those that finish a vectorized loop's work are not among them.
    pub loops: Vec<MeasuredLoop>,
    /// Of `memset`, `memcpy` and `memmove`.
    pub bulk_calls: u64,
    /// Each direct call of anything but an intrinsic, with how often it runs.
    pub calls: Vec<(GlobalId, Guesses)>,
}

#[derive(Clone)]
pub struct MeasuredLoop {
    /// `FILE:LINE`
    pub place: Option<String>,
    pub work: Work,
    pub is_vectorized: bool,
}

impl Measure {
    /// `surveys` are of this function and of its other version.
    pub fn of(
        module: &mut Module,
        id: GlobalId,
        surveys: &[Survey; 2],
        compiled: Option<&Compiled>,
        arena: &mut Bump,
    ) -> Self {
        arena.reset();
        let mut func = Func::thaw(module, id, arena);
        forget_layout_hints(&mut func);
        let func = &func;
        let (mut measure, dom) = (Self { entry_count: entry_count(func), ..Self::default() }, DomTree::new(func));
        let loops = Loops::new(func, &dom);
        let (weights, mut prices) = (measure.weigh_blocks(func, &dom, &loops, surveys), vec![0.0; func.block_rows()]);
        for (position, block) in func.blocks().enumerate() {
            let mut of_calls = 0.0;
            for inst in func.insts(block) {
                let bits = vector_bits(func, inst);
                if func.op(inst).is_call() && func.intrinsic(inst) == Intrinsic::None {
                    let call = func.call(inst);
                    of_calls += CALL - f64::from(is_jump(func, inst));
                    prices[block.index()] += call.args.len() as f64;
                    measure.calls.extend(call.function.map(|callee| (callee, weights[block.index()])));
                } else {
                    let is_lane_move = matches!(func.op(inst), Opcode::ExtractElement | Opcode::InsertElement);
                    let registers = if is_lane_move { 1 } else { bits.div_ceil(256).max(1) };
                    prices[block.index()] += price_of(func, inst) * f64::from(registers);
                }
                measure.bulk_calls += u64::from(is_bulk(func, inst));
                measure.instructions += 1;
                measure.vector_instructions += u64::from(bits > 0);
            }
            let machine = compiled.map(|compiled| WIDTH * compiled.cycles.get(position).copied().unwrap_or(0.0));
            prices[block.index()] = machine.unwrap_or(prices[block.index()]) + of_calls;
        }
        measure.cost = Guesses([SPACE * measure.instructions as f64; 2]);
        func.blocks().for_each(|block| measure.cost += weights[block.index()].scaled(prices[block.index()]));
        // A round takes no less than what each must wait for from the one before.
        for id in loops.all().filter(|&id| loops.is_innermost(id) && compiled.is_none()) {
            let (mut work, rounds) = (Guesses::default(), weights[loops.header(id).index()]);
            loops.blocks(id).iter().for_each(|block| work += weights[block.index()].scaled(prices[block.index()]));
            let waiting = rounds.scaled(WIDTH * carried_cycles(func, &dom, &loops, id));
            measure.cost += Guesses([0, 1].map(|way| (waiting.0[way] - OVERLAP * work.0[way]).max(0.0)));
        }
        measure
    }

    /// How often each block runs. Also counts the loops.
    fn weigh_blocks(&mut self, func: &Func, dom: &DomTree, loops: &Loops, surveys: &[Survey; 2]) -> Vec<Guesses> {
        let (mut scales, works) = (Vec::new(), works(func, loops));
        let described = rounds_and_kinds(func, loops, &works, surveys);
        for (id, (&(rounds, kind), &work)) in loops.all().zip(described.iter().zip(&works)) {
            if kind != LoopKind::Remainder {
                let source = located(func.module, Candidate::locate(func, loops.insts(func, id)));
                let place = source.map(|source| format!("{}:{}", irmill_ir::printable(&source.path), source.line));
                self.loops.push(MeasuredLoop { place, work, is_vectorized: kind != LoopKind::Scalar });
            }
            // The frequencies have a profile's trips in them already.
            scales.push(if measured_trips(func, loops, id).is_some() { 1.0 } else { rounds / f64::from(ITERATIONS) });
        }
        let ahead = loops_ahead(func, dom, loops, |id| described[id.index()].1 != LoopKind::Remainder);
        let odds = [INTO_LOOPS, INTO_LOOPS * INTO_LOOPS].map(|odds| {
            let bias = |from: Block, to: Block| {
                let is_best = func.successors(from).all(|other| ahead(from, other) <= ahead(from, to));
                if is_best { 1.0 } else { odds.recip() }
            };
            biased_frequencies(func, dom, loops, bias)
        });
        let mut weights = vec![Guesses::default(); func.block_rows()];
        for block in func.blocks() {
            let own = Guesses(odds.each_ref().map(|odds| odds[block.index()].into()));
            weights[block.index()] = loops.around(block).fold(own, |weight, id| weight.scaled(scales[id.index()]));
        }
        for scanner in if entry_count(func).is_none() { Scanner::all(func, dom, loops) } else { Vec::new() } {
            for way in 0..2 {
                let scale = scanner.scale(func, |block| weights[block.index()].0[way]);
                scanner.blocks().for_each(|block| weights[block.index()].0[way] *= scale);
            }
        }
        weights
    }
}

/// Without a profile, weights that are nearly even only steer the layout of the code, as at the guard of a vector loop.
fn forget_layout_hints(func: &mut Func) {
    let is_hint = |&block: &Block| {
        stated_weights(func, block).is_some_and(|weights| matches!(weights[..], [a, b] if a.max(b) <= 2.0 * a.min(b)))
    };
    for block in Vec::from_iter(func.blocks().filter(|_| entry_count(func).is_none()).filter(is_hint)) {
        func.attach(func.terminator(block), AttachmentKind::PROF, MdId::NULL);
    }
}

/// For each register that it fills. The vectorizer's table prices scalars, where vectors often have one instruction.
fn price_of(func: &Func, inst: Inst) -> f64 {
    let is_lookup =
        |value| func.def(value, Opcode::ExtractElement).is_some_and(|extract| !func.operand(extract, 1).is_const());
    let is_vector = func.module.types.is_vector(func.ty(inst));
    match func.op(inst) {
        // A table lookup in every lane is one shuffle.
        Opcode::InsertElement if is_lookup(func.operand(inst, 1)) => LANE_OF_LOOKUP,
        Opcode::ExtractElement
            if is_lookup(inst.into()) || func.users(inst.into()).all(|user| is_lookup(user.into())) =>
        {
            0.0
        }
        Opcode::ExtractElement | Opcode::InsertElement => LANE_MOVE,
        Opcode::ShuffleVector => 1.0,
        Opcode::Call if is_vector && func.intrinsic(inst).is_pure() && func.intrinsic(inst) != Intrinsic::Sqrt => 1.0,
        _ => instruction_cost(func, inst) as f64,
    }
}

/// Whether the code generator may make a jump of this call.
fn is_jump(func: &Func, call: Inst) -> bool {
    let is_marked =
        func.op(call) == Opcode::Call && matches!(func.head(call).tail(), TailKind::Tail | TailKind::MustTail);
    let after = |next: Inst| match func.op(next) {
        Opcode::Br => func.first_non_phi(func.target(next, 0)),
        _ => next,
    };
    is_marked && func.next(call).is_some_and(|next| func.op(after(next)) == Opcode::Ret)
}

pub fn is_bulk(func: &Func, inst: Inst) -> bool {
    func.op(inst).is_call()
        && matches!(func.intrinsic(inst), Intrinsic::Memset | Intrinsic::Memcpy | Intrinsic::Memmove)
}
