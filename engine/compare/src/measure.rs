//! What is read from one optimized function, whoever optimized it: [`Measure::of`] gives its size, its estimated cost,
//! its vectorized loops and its calls.

use irmill_analysis::frequency::{ITERATIONS, frequencies};
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Bump, DomTree, Func, GlobalId, Inst, Intrinsic, Module, Opcode, TailKind};
use irmill_passes::instruction_cost;

use crate::loops::{LoopKind, Survey, Work, rounds_and_kinds, vector_bits, works};

/// What a call costs besides its arguments and its callee.
const CALL: f64 = 4.0;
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
    pub vector_instructions: u64,
    /// Those that finish a vectorized loop's work are not among them.
    pub loops: Vec<MeasuredLoop>,
    /// Of `memset`, `memcpy` and `memmove`.
    pub bulk_calls: u64,
    /// Each direct call of anything but an intrinsic, with how often it runs.
    pub calls: Vec<(GlobalId, Guesses)>,
}

#[derive(Clone, Copy)]
pub struct MeasuredLoop {
    pub work: Work,
    pub is_vectorized: bool,
}

impl Measure {
    /// `surveys` are of this function and of its other version.
    pub fn of(module: &mut Module, id: GlobalId, surveys: &[Survey; 2], arena: &mut Bump) -> Self {
        arena.reset();
        let func = &Func::thaw(module, id, arena);
        let mut measure = Self::default();
        let weights = if func.block_rows() == 1 { vec![Guesses::ONE] } else { measure.weigh_blocks(func, surveys) };
        for block in func.blocks() {
            let weight = weights[block.index()];
            for inst in func.insts(block) {
                let bits = vector_bits(func, inst);
                let mut cost = instruction_cost(func, inst) as f64 * f64::from(bits.div_ceil(256).max(1));
                if func.op(inst).is_call() && func.intrinsic(inst) == Intrinsic::None {
                    let call = func.call(inst);
                    cost = CALL + call.args.len() as f64 - f64::from(is_jump(func, inst));
                    measure.calls.extend(call.function.map(|callee| (callee, weight)));
                }
                measure.bulk_calls += u64::from(is_bulk(func, inst));
                measure.cost += weight.scaled(cost);
                measure.cost += Guesses([SPACE; 2]);
                measure.instructions += 1;
                measure.vector_instructions += u64::from(bits > 0);
            }
        }
        measure
    }

    /// How often each block runs. Also counts the loops.
    fn weigh_blocks(&mut self, func: &Func, surveys: &[Survey; 2]) -> Vec<Guesses> {
        let dom = DomTree::new(func);
        let loops = Loops::new(func, &dom);
        let (mut scales, works) = (Vec::new(), works(func, &loops));
        for ((rounds, kind), &work) in rounds_and_kinds(func, &loops, &works, surveys).into_iter().zip(&works) {
            if kind != LoopKind::Remainder {
                self.loops.push(MeasuredLoop { work, is_vectorized: kind != LoopKind::Scalar });
            }
            scales.push(rounds / f64::from(ITERATIONS));
        }
        let (odds, mut weights) = (frequencies(func, &dom, &loops), vec![Guesses::default(); func.block_rows()]);
        for block in func.blocks() {
            let by_loop = |id: Loop| Guesses([1.0, ITERATIONS.into()]).scaled(scales[id.index()]);
            let own = Guesses([odds[block.index()].into(), 1.0]);
            weights[block.index()] = loops.around(block).map(by_loop).fold(own, Guesses::times);
        }
        weights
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
