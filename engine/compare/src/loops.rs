//! Reads from an optimized function which of its loops were vectorized or unrolled, which only finish the work of
//! another, and so how often each goes round. The entry point is [`rounds_and_kinds`].

use std::collections::BTreeMap;

use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::base_and_offset;
use irmill_ir::{Block, Bump, DomTree, Func, GlobalId, Inst, Intrinsic, MdId, Module, Opcode};
use irmill_passes::{Candidate, Stats};

/// A constant trip count above this is treated as unknown, since only one side may show it.
const MOST_KNOWN_TRIPS: f64 = 256.0;
/// The iterations of a loop whose count is not known: one with no loop in it, any other, and one that only carries on
/// the count of the loop around it.
pub const INNER_TRIPS: f64 = 256.0;
const OUTER_TRIPS: f64 = 8.0;
const CONTINUED_TRIPS: f64 = 1.5;
/// The step from which an outer loop is taken to be one that cuts a long loop into chunks.
const LEAST_CHUNK: u64 = 64;
/// A loop of no more rounds than this is often unrolled altogether.
const BRIEF_ROUNDS: f64 = 32.0;
/// No optimizer lays out more iterations than this.
const MOST_UNROLLED_TRIPS: f64 = 1024.0;
/// The most iterations in one round of a loop that was unrolled in part.
const MOST_COPIES: u64 = 64;
/// How many iterations are left to the loop that finishes another's work.
const REMAINDER_TRIPS: f64 = 1.0;
/// How many blocks may stand between a loop and its remainder.
const MOST_BLOCKS_BETWEEN: usize = 12;
const UNROLLED: &str = "llvm.loop.unroll.disable";

/// What a loop does, which vectorizing mostly leaves alone.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Work {
    pub reads: bool,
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
        let reads = op == Opcode::Load || matches!(intrinsic, Some(Intrinsic::MaskedLoad | Intrinsic::MaskedGather));
        Self { reads, has_calls: intrinsic == Some(Intrinsic::None), stored: size.unwrap_or(0) }
    }

    fn and(self, other: Self) -> Self {
        Self {
            reads: self.reads || other.reads,
            has_calls: self.has_calls || other.has_calls,
            stored: self.stored | other.stored,
        }
    }
}

/// By loop.
pub fn works(func: &Func, loops: &Loops) -> Vec<Work> {
    let mut works = vec![Work::default(); loops.len()];
    for block in func.blocks().filter(|&block| loops.innermost(block).is_some()) {
        let work = func.insts(block).map(|inst| Work::of(func, inst)).fold(Work::default(), Work::and);
        loops.around(block).for_each(|id| works[id.index()] = works[id.index()].and(work));
    }
    works
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoopKind {
    Scalar,
    /// With the width of its widest vector.
    Vector(u32),
    Remainder,
}

/// What one version of a function shows of its loops. Both versions are read in the light of both surveys, so that a
/// sign of unrolling that only one of them has kept makes no difference between them.
#[derive(Default)]
pub struct Survey {
    /// By the stride of a scalar loop, the most iterations that one such loop seems to do in a round.
    copies: BTreeMap<u64, u64>,
    loops: usize,
    has_long_known_loop: bool,
}

impl Survey {
    pub fn of(module: &mut Module, id: GlobalId, arena: &mut Bump) -> Self {
        if module.frozen(id).block_count() == 1 {
            return Self::default();
        }
        arena.reset();
        let func = &Func::thaw(module, id, arena);
        let loops = Loops::new(func, &DomTree::new(func));
        let mut survey = Self { loops: loops.len(), ..Self::default() };
        for id in loops.all() {
            let counters = counters(func, &loops, id);
            let copies = survey.copies.entry(stride(&counters)).or_default();
            *copies = count_copies(func, &loops, id, &counters).max(*copies);
            let is_long =
                |counter: &Counter| counter.rounds.is_some_and(|rounds| rounds * *copies as f64 > MOST_KNOWN_TRIPS);
            survey.has_long_known_loop |= counters.iter().any(is_long);
        }
        survey
    }
}

/// By loop, how often it goes round, and its kind. One that was vectorized or unrolled does several of the source's
/// iterations in a round.
pub fn rounds_and_kinds(func: &Func, loops: &Loops, works: &[Work], surveys: &[Survey; 2]) -> Vec<(f64, LoopKind)> {
    let (mut kinds, [ours, theirs]) = (loop_kinds(func, loops), surveys);
    let counters: Vec<Vec<Counter>> = loops.all().map(|id| counters(func, loops, id)).collect();
    let copies = |id: Loop| {
        let stride = stride(&counters[id.index()]);
        surveys.iter().filter_map(|survey| survey.copies.get(&stride).copied()).max().unwrap_or(1)
    };
    let mut has_remainder = vec![false; loops.len()];
    for first in loops.all().filter(|&id| loops.is_innermost(id)) {
        for second in loops_just_after(func, loops, first) {
            // The remainder of an unrolled loop may come before it or after it.
            let [rest, main] = if copies(first) < copies(second) { [first, second] } else { [second, first] };
            let is_rest = copies(rest) == 1 && loops.property(func, rest, UNROLLED).is_some();
            let is_scalar = |id: Loop| kinds[id.index()] == LoopKind::Scalar;
            if is_rest
                && copies(main) > 1
                && works[rest.index()] == works[main.index()]
                && is_scalar(rest)
                && is_scalar(main)
            {
                (kinds[rest.index()], has_remainder[main.index()]) = (LoopKind::Remainder, true);
            }
        }
    }
    // Where the other side lacks such a loop, it may have laid out every iteration.
    let is_laid_out = theirs.loops < ours.loops && !theirs.has_long_known_loop;
    let most_known = if is_laid_out { MOST_UNROLLED_TRIPS } else { MOST_KNOWN_TRIPS };
    // A loop counts the same whether the brief loops in it have been unrolled or not.
    let mut is_brief = vec![true; loops.len()];
    for id in loops.all() {
        if !counters[id.index()].iter().any(|counter| counter.rounds.is_some_and(|rounds| rounds <= BRIEF_ROUNDS)) {
            loops.around(loops.header(id)).for_each(|outer| is_brief[outer.index()] = false);
        }
    }
    let rounds = |id: Loop| {
        let (kind, counters) = (kinds[id.index()], &counters[id.index()]);
        let per_round = if is_vectorized(func, loops, id) { stride(counters) } else { 1 };
        let per_round = match kind {
            LoopKind::Remainder => return REMAINDER_TRIPS / copies(id) as f64,
            // A counter may be hidden, or count rounds, but no round does fewer iterations than an operation has lanes.
            LoopKind::Vector(_) if per_round == 1 => loops
                .insts(func, id)
                .filter_map(|inst| func.module.types.lanes(func.head(inst).ty))
                .min()
                .map_or(1, u64::from),
            LoopKind::Vector(_) => per_round,
            LoopKind::Scalar => per_round.max(copies(id)),
        } as f64;
        let known = counters.iter().find_map(|counter| counter.rounds);
        // A remainder of one iteration at most is no loop.
        let leaves_rest = has_remainder[id.index()] || (known.is_none() && per_round == 2.0);
        let trips = match () {
            () if continues_parent(func, loops, id) => CONTINUED_TRIPS,
            () if loops
                .all()
                .filter(|&inner| loops.parent(inner) == Some(id))
                .all(|inner| continues_parent(func, loops, inner) || is_brief[inner.index()]) =>
            {
                INNER_TRIPS
            }
            // It takes the iterations of the loops in it in chunks.
            () if counters.iter().any(|counter| !counter.is_pointer) && stride(counters) >= LEAST_CHUNK => {
                (INNER_TRIPS / stride(counters) as f64).max(1.0)
            }
            () => OUTER_TRIPS,
        };
        let unknown = (trips - if leaves_rest { REMAINDER_TRIPS } else { 0.0 }) / per_round;
        known.filter(|rounds| rounds * per_round <= most_known).map_or(unknown, |rounds| rounds.max(1.0))
    };
    loops.all().map(|id| (rounds(id), kinds[id.index()])).collect()
}

/// Whether a loop takes up the variables of the loop around it, and starts none afresh. That is how one
/// loop of the source looks when it has been split by its latches.
fn continues_parent(func: &Func, loops: &Loops, id: Loop) -> bool {
    let Some(outer) = loops.parent(id).map(|parent| loops.header(parent)) else { return false };
    let mut starts = func
        .phis(loops.header(id))
        .flat_map(|phi| func.incoming(phi))
        .filter(|&(_, from)| !loops.contains(id, from))
        .peekable();
    starts.peek().is_some()
        && starts.all(|(start, _)| func.def(start, Opcode::Phi).is_some_and(|phi| func.block_of(phi) == outer))
}

/// The innermost loops beside this one that are reached from it through a few blocks.
fn loops_just_after(func: &Func, loops: &Loops, id: Loop) -> Vec<Loop> {
    let mut blocks: Vec<Block> = loops.exits(func, id).map(|(_, exit)| exit).collect();
    let (mut found, parent) = (Vec::new(), loops.parent(id));
    for index in 0..MOST_BLOCKS_BETWEEN {
        let Some(&block) = blocks.get(index) else { break };
        match loops.headed_by(block) {
            Some(next) => found.extend((loops.parent(next) == parent && loops.is_innermost(next)).then_some(next)),
            None => blocks.extend(func.successors(block)),
        }
    }
    found
}

/// How many of the source's iterations a scalar loop does in a round. LLVM does not mark a loop that it has unrolled,
/// so this is the largest number that divides every counter's step, and of which most of the work comes in multiples.
fn count_copies(func: &Func, loops: &Loops, id: Loop, counters: &[Counter]) -> u64 {
    if !loops.is_innermost(id)
        || loops.insts(func, id).any(|inst| vector_bits(func, inst) > 0) && is_vectorized(func, loops, id)
    {
        return 1;
    }
    let mut counts = BTreeMap::<usize, u64>::new();
    // Counters and addresses are worked out once for all copies, or in more than one way.
    let is_shared = |op: Opcode| {
        op.is_terminator() || matches!(op, Opcode::Phi | Opcode::Gep | Opcode::Add | Opcode::Or | Opcode::ICmp)
    };
    for op in loops.insts(func, id).map(|inst| func.op(inst)).filter(|&op| !is_shared(op)) {
        *counts.entry(op as usize).or_default() += 1;
    }
    let all: u64 = counts.values().sum();
    let fits = |&copies: &u64| {
        // One copy may take a value that the copy before it has loaded, so only the first loads it.
        let is_repeated = |op: usize, count: u64| {
            count.is_multiple_of(copies) || (op == Opcode::Load as usize && count > copies && count % copies == 1)
        };
        let repeated: u64 = counts.iter().filter(|&(&op, &count)| is_repeated(op, count)).map(|(_, count)| count).sum();
        counters.iter().all(|counter| counter.step % copies == 0) && 3 * repeated > 2 * all
    };
    (2..=stride(counters).min(MOST_COPIES)).rev().find(fits).unwrap_or(1)
}

fn is_vectorized(func: &Func, loops: &Loops, id: Loop) -> bool {
    loops.property(func, id, "llvm.loop.isvectorized").is_some()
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
                weight: Candidate::weigh(func, &loops, id),
            });
        }
    }
}

/// Zero for an instruction that neither yields nor stores a vector.
pub fn vector_bits(func: &Func, inst: Inst) -> u32 {
    let (types, ty) = (&func.module.types, func.access(inst).map_or(func.head(inst).ty, |(_, ty)| ty));
    if types.is_vector(ty) { types.bits(ty).clamp(1, 1 << 16) as u32 } else { 0 }
}

/// LLVM's vectorizer and irmill's both mark the loop that they make, and the one that they leave.
fn loop_kinds(func: &Func, loops: &Loops) -> Vec<LoopKind> {
    let mut kinds: Vec<LoopKind> = Vec::with_capacity(loops.len());
    let has_vectors = std::cell::LazyCell::new(|| func.insts_by_row().any(|inst| vector_bits(func, inst) > 0));
    for id in loops.all() {
        let is_marked = is_vectorized(func, loops, id);
        let widest = is_marked.then(|| loops.insts(func, id).map(|inst| vector_bits(func, inst)).max()).flatten();
        kinds.push(match widest {
            Some(bits @ 1..) => LoopKind::Vector(bits),
            Some(0) if *has_vectors => LoopKind::Remainder,
            _ => LoopKind::Scalar,
        });
    }
    // A remainder that is unrolled gets one of its own, which has no mark of vectorizing.
    for first in loops.all().filter(|&id| loops.is_innermost(id) && *has_vectors) {
        for second in loops_just_after(func, loops, first) {
            for [own, unrolled] in [[first, second], [second, first]] {
                let is_of_remainder =
                    kinds[unrolled.index()] == LoopKind::Remainder && is_vectorized(func, loops, unrolled);
                if is_of_remainder
                    && kinds[own.index()] == LoopKind::Scalar
                    && loops.property(func, own, UNROLLED).is_some()
                {
                    kinds[own.index()] = LoopKind::Remainder;
                }
            }
        }
    }
    // A vector loop counts from a constant. One that does not takes up what another has left.
    let resumes = |id: Loop| {
        let counters = counters(func, loops, id);
        let mut integers = counters.iter().filter(|counter| !counter.is_pointer).peekable();
        let starts_anywhere =
            || func.phis(loops.header(id)).all(|phi| func.incoming(phi).all(|(value, _)| !value.is_const()));
        if integers.peek().is_some() {
            integers.all(|counter| !counter.has_constant_start)
        } else {
            counters.is_empty() && starts_anywhere()
        }
    };
    let vector_loops = loops.all().zip(&mut kinds).filter(|(_, kind)| matches!(kind, LoopKind::Vector(_)));
    let (seconds, firsts): (Vec<_>, Vec<_>) = vector_loops.partition(|&(id, _)| resumes(id));
    seconds.into_iter().take(firsts.len()).for_each(|(_, kind)| *kind = LoopKind::Remainder);
    kinds
}

fn counters(func: &Func, loops: &Loops, id: Loop) -> Vec<Counter> {
    func.phis(loops.header(id)).filter_map(|phi| Counter::of(func, loops, id, phi)).collect()
}

/// The smallest step of an integer, or else of a pointer.
fn stride(counters: &[Counter]) -> u64 {
    counters.iter().map(|counter| (counter.is_pointer, counter.step)).min().map_or(1, |(_, step)| step)
}

/// An integer or pointer that a loop moves by a constant.
struct Counter {
    /// Not zero. In bytes for a pointer.
    step: u64,
    is_pointer: bool,
    has_constant_start: bool,
    /// If it also starts at a constant, and the loop ends at one.
    rounds: Option<f64>,
}

impl Counter {
    fn of(func: &Func, loops: &Loops, id: Loop, phi: Inst) -> Option<Self> {
        let number = |value| func.as_int(value).map(|int| int.signed() as f64);
        let (next, _) = func.incoming(phi).find(|&(_, from)| loops.contains(id, from))?;
        let (start, _) = func.incoming(phi).find(|&(_, from)| !loops.contains(id, from))?;
        let is_pointer = func.module.types.is_ptr(func.head(phi).ty);
        let (mut value, offset) = if is_pointer { base_and_offset(func, next) } else { (next, 0) };
        let mut step = offset as f64;
        // An unrolled loop may add its step in parts.
        for _ in 0..MOST_COPIES {
            let Some(add) = func.def(value, Opcode::Add) else { break };
            (value, step) = (func.operand(add, 0), step + number(func.operand(add, 1))?);
        }
        if value != phi.into() || step == 0.0 {
            return None;
        }
        let bound = |block| {
            let [tested, bound] = func.leading(func.def(func.branch(block)?.0, Opcode::ICmp)?);
            number(bound).filter(|_| tested == next || tested == phi.into())
        };
        let exiting = loops.latches(func, id).chain([loops.header(id)]);
        let end = exiting.filter(|&block| loops.is_exiting(func, id, block)).find_map(bound);
        let rounds = number(start).zip(end).map(|(start, end)| ((end - start) / step).abs().ceil());
        Some(Self { step: step.abs() as u64, is_pointer, has_constant_start: number(start).is_some(), rounds })
    }
}
