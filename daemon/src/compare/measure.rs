//! What is read from one optimized function, whoever optimized it: [`Measure::of`] gives its size, its estimated cost,
//! its vectorized loops and its calls.

use irmill_analysis::frequency::{ITERATIONS, frequencies};
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Bump, DomTree, Func, GlobalId, Inst, Intrinsic, MdId, Module, Opcode, TailKind};
use irmill_passes::{Candidate, Stats, instruction_cost};

/// What a call costs besides its arguments and its callee.
const CALL: f64 = 4.0;
/// What an instruction costs by being there, however seldom it runs.
const SPACE: f64 = 1.0 / 32.0;
/// A constant trip count above this is treated as unknown, since only one side may show it.
const MOST_KNOWN_TRIPS: f64 = 64.0;
/// How often the loop that finishes a vectorized loop's work goes round.
const REMAINDER_TRIPS: f64 = 1.0;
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
    /// Each direct call of anything but an intrinsic, with how often it runs.
    pub calls: Vec<(GlobalId, Guesses)>,
}

#[derive(Clone, Copy)]
pub struct MeasuredLoop {
    pub work: Work,
    pub is_vectorized: bool,
}

/// What a loop does, which vectorizing mostly leaves alone.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Work {
    has_calls: bool,
    /// A set of sizes: the bit-wise or of the bytes of each element that is stored.
    stored: u64,
}

impl Work {
    fn of(func: &Func, inst: Inst) -> Self {
        let (op, types) = (func.op(inst), &func.module.types);
        let intrinsic = op.is_call().then(|| func.intrinsic(inst));
        let stored = match intrinsic {
            Some(Intrinsic::MaskedStore | Intrinsic::MaskedScatter) => Some(func.call(inst).args[0]),
            _ => (op == Opcode::Store).then(|| func.operand(inst, 0)),
        };
        let size = stored.and_then(|value| types.store_size(types.scalar(func.ty(value))));
        Self { has_calls: intrinsic == Some(Intrinsic::None), stored: size.unwrap_or(0) }
    }

    fn and(self, other: Self) -> Self {
        Self { has_calls: self.has_calls || other.has_calls, stored: self.stored | other.stored }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum LoopKind {
    Scalar,
    /// With the width of its widest vector.
    Vector(u32),
    Remainder,
}

impl Measure {
    pub fn of(module: &mut Module, id: GlobalId, arena: &mut Bump) -> Self {
        arena.reset();
        let func = &Func::thaw(module, id, arena);
        let mut measure = Self::default();
        let weights = if func.block_rows() == 1 { vec![Guesses::ONE] } else { measure.weigh_blocks(func) };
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
                measure.cost += weight.scaled(cost);
                measure.cost += Guesses([SPACE; 2]);
                measure.instructions += 1;
                measure.vector_instructions += u64::from(bits > 0);
            }
        }
        measure
    }

    /// How often each block runs. Also counts the loops.
    fn weigh_blocks(&mut self, func: &Func) -> Vec<Guesses> {
        let dom = DomTree::new(func);
        let loops = Loops::new(func, &dom);
        let (mut scales, mut works) = (vec![1.0; loops.len()], vec![Work::default(); loops.len()]);
        for block in func.blocks().filter(|&block| loops.innermost(block).is_some()) {
            let work = func.insts(block).map(|inst| Work::of(func, inst)).fold(Work::default(), Work::and);
            loops.around(block).for_each(|id| works[id.index()] = works[id.index()].and(work));
        }
        for (id, kind) in loops.all().zip(loop_kinds(func, &loops)) {
            if kind != LoopKind::Remainder {
                self.loops.push(MeasuredLoop { work: works[id.index()], is_vectorized: kind != LoopKind::Scalar });
            }
            scales[id.index()] = trips(func, &loops, id, kind) / f64::from(ITERATIONS);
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

/// For an outside optimizer, whose vectorizer kept no records: each loop of the output, as a candidate.
pub fn record_loops_of_output(module: &mut Module, stats: &mut Stats) {
    let mut arena = Bump::new();
    for id in module.definitions().filter(|&id| module.frozen(id).block_count() > 1).collect::<Vec<_>>() {
        arena.reset();
        let func = &Func::thaw(module, id, &arena);
        let loops = Loops::new(func, &DomTree::new(func));
        for (id, kind) in loops.all().zip(loop_kinds(func, &loops)) {
            let outcome = match kind {
                LoopKind::Vector(bits) => Ok(bits),
                LoopKind::Scalar => Err("unknown"),
                LoopKind::Remainder => continue,
            };
            let location: MdId = Candidate::locate(func, loops.insts(func, id));
            stats.loops.record(Candidate {
                function: func.global().name,
                location,
                outcome,
                costs: None,
                restriction: None,
            });
        }
    }
}

/// Zero for an instruction that neither yields nor stores a vector.
fn vector_bits(func: &Func, inst: Inst) -> u32 {
    let (types, ty) = (&func.module.types, func.access(inst).map_or(func.head(inst).ty, |(_, ty)| ty));
    if types.is_vector(ty) { types.bits(ty).clamp(1, 1 << 16) as u32 } else { 0 }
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

/// LLVM's vectorizer and irmill's both mark the loop that they make, and the one that they leave.
fn loop_kinds(func: &Func, loops: &Loops) -> Vec<LoopKind> {
    let mut kinds: Vec<LoopKind> = Vec::with_capacity(loops.len());
    let has_vectors = std::cell::LazyCell::new(|| func.insts_by_row().any(|inst| vector_bits(func, inst) > 0));
    for id in loops.all() {
        let is_marked = loops.property(func, id, "llvm.loop.isvectorized").is_some();
        let widest = is_marked.then(|| loops.insts(func, id).map(|inst| vector_bits(func, inst)).max()).flatten();
        kinds.push(match widest {
            Some(bits @ 1..) => LoopKind::Vector(bits),
            Some(0) if *has_vectors => LoopKind::Remainder,
            _ => LoopKind::Scalar,
        });
    }
    // A vector loop counts from a constant. One that does not takes up what another has left.
    let resumes = |id: Loop| {
        let counters = counters(func, loops, id);
        !counters.is_empty() && counters.iter().all(|counter| !counter.has_constant_start)
    };
    let vector_loops = loops.all().zip(&mut kinds).filter(|(_, kind)| matches!(kind, LoopKind::Vector(_)));
    let (seconds, firsts): (Vec<_>, Vec<_>) = vector_loops.partition(|&(id, _)| resumes(id));
    seconds.into_iter().take(firsts.len()).for_each(|(_, kind)| *kind = LoopKind::Remainder);
    kinds
}

/// How often a loop goes round. One that was vectorized or unrolled does several of the source's iterations each time.
fn trips(func: &Func, loops: &Loops, id: Loop, kind: LoopKind) -> f64 {
    if kind == LoopKind::Remainder {
        return REMAINDER_TRIPS;
    }
    let counters = counters(func, loops, id);
    let is_widened = kind != LoopKind::Scalar || loops.property(func, id, "llvm.loop.unroll.disable").is_some();
    let stride = counters.iter().map(|counter| counter.step).reduce(f64::min).filter(|_| is_widened).unwrap_or(1.0);
    let known = counters.iter().find_map(|counter| counter.trips).filter(|trips| trips * stride <= MOST_KNOWN_TRIPS);
    known.map_or(f64::from(ITERATIONS) / stride, |trips| trips.max(1.0))
}

fn counters(func: &Func, loops: &Loops, id: Loop) -> Vec<Counter> {
    func.phis(loops.header(id)).filter_map(|phi| Counter::of(func, loops, id, phi)).collect()
}

/// An integer that a loop moves by a constant.
struct Counter {
    step: f64,
    has_constant_start: bool,
    /// If it also starts at a constant, and the loop ends at one.
    trips: Option<f64>,
}

impl Counter {
    fn of(func: &Func, loops: &Loops, id: Loop, phi: Inst) -> Option<Self> {
        let number = |value| func.as_int(value).map(|int| int.signed() as f64);
        let (next, _) = func.incoming(phi).find(|&(_, from)| loops.contains(id, from))?;
        let (start, _) = func.incoming(phi).find(|&(_, from)| !loops.contains(id, from))?;
        // An unrolled loop may add its step in parts.
        let (mut value, mut step) = (next, 0.0);
        for _ in 0..64 {
            let Some(add) = func.def(value, Opcode::Add) else { break };
            (value, step) = (func.operand(add, 0), step + number(func.operand(add, 1))?);
        }
        let bound = |block| {
            let [tested, bound] = func.leading(func.def(func.branch(block)?.0, Opcode::ICmp)?);
            number(bound).filter(|_| tested == next || tested == phi.into())
        };
        let exiting = loops.latches(func, id).chain([loops.header(id)]);
        let end = exiting.filter(|&block| loops.is_exiting(func, id, block)).find_map(bound);
        let trips = number(start).zip(end).map(|(start, end)| ((end - start) / step).abs().ceil());
        (value == phi.into() && step != 0.0).then_some(Self {
            step: step.abs(),
            has_constant_start: number(start).is_some(),
            trips,
        })
    }
}
