//! `loop-unroll-full` lays out all iterations of a short loop in a row. `loop-unroll` also does so for a loop with a
//! small bound, and makes other small loops run several iterations for each test.

use irmill_analysis::evolution::{Evolution, Node};
use irmill_analysis::frequency::measured_trips;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::underlying_object;
use irmill_analysis::profile::is_kept_small;
use irmill_ir::{Block, Func, Head, Inst, Intrinsic, Opcode, TypeId, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::copy::{Copier, Frame, Iteration, pick_disjoint};
use super::form::{canonical_loops, close_loop};
use super::glance::{indexed_length, indexes_slot};
use super::hints::number;
use super::partial::Partial;
use super::simulate::count_back_edges;
use crate::Context;
use crate::edit::cfg::remove_block;
use crate::edit::{SsaBuilder, code_size};
use crate::induction::Expander;
use crate::ipo::inline::{calls_from_list, note_indirect_calls};
use crate::vectorize::needs_overlap_check;

/// The most code that a loop may become when it is unrolled fully: by default, with `O3`, and if a hint asks for it.
const FULL_SIZE: usize = 150;
const FULL_SIZE_O3: usize = 300;
const ASKED_SIZE: usize = 16 << 10;
/// A loop that holds a call or another loop gets only one such part of that, unless most of it folds.
const BUSY_SHARE: usize = 4;
/// A loop of up to this many iterations is judged by what remains after folding, and may grow up to twice as far.
const FOLDED_TRIPS: u64 = 10;
/// One of up to this many that indexes a stack slot may grow three times as far.
const SLOT_TRIPS: u64 = 4;
/// The most iterations of a loop that is unrolled for its bound alone.
const BOUNDED_TRIPS: u64 = 8;
/// What the processor's loop buffer holds, how much of that a loop of a large function gets, and the most iterations
/// that are put in it.
const BUFFER_SIZE: usize = 50;
const SPARING_SIZE: usize = 30;
const MAX_FACTOR: usize = 8;
/// The most exits of a loop that is unrolled in part.
const MAX_TIGHT_EXITS: usize = 5;
/// In a function this small a loop is much of the work, and is unrolled even if it has several exits or a costly count.
const MAX_SMALL_FUNCTION: usize = 128;
/// The compare and branch, which are not repeated.
const TEST_SIZE: usize = 2;
/// What a trip count may cost to compute.
const MAX_COUNT_COST: usize = 6;
/// How many exits of a loop are searched for a constant count.
const MAX_EXITS: usize = 8;
/// How many levels of a nest are unrolled.
const MAX_ROUNDS: usize = 3;

const COUNT: &str = "llvm.loop.unroll.count";
pub(super) const DISABLE: &str = "llvm.loop.unroll.disable";

pub fn unroll_fully(func: &mut Func, cx: &mut Context) {
    let before = func.epoch();
    unroll(func, cx, false);
    if cx.has_parameter("callees") && func.epoch() != before {
        note_indirect_calls(func, cx);
    }
}

pub fn unroll_loops(func: &mut Func, cx: &mut Context) {
    unroll(func, cx, true);
}

enum Plan {
    Full {
        trips: u64,
        /// For each exit with a constant count: its block, the count, and the targets before and at that count.
        exits: SmallVec<[(Block, u64, [Block; 2]); 2]>,
    },
    Partial(Partial),
}

fn unroll(func: &mut Func, cx: &mut Context, is_late: bool) {
    let limit = if cx.has_parameter("O3") { FULL_SIZE_O3 } else { FULL_SIZE };
    let [only_slots, only_callees] = ["slots", "callees"].map(|name| cx.has_parameter(name));
    // A loop into which another was unrolled shows its true size only once the copies are simplified.
    let has_shrunk = cx.has_new_innermost;
    // Hints aside, a function grows by no more than this.
    let mut allowance = 8 * FULL_SIZE_O3 + 2 * func.rows();
    for _ in 0..MAX_ROUNDS {
        let Some((dom, loops)) = canonical_loops(func, cx) else { return };
        let mut planner = Planner {
            evolution: Evolution::new(dom.clone(), loops.clone()),
            limit,
            is_late,
            is_short: cx.heat(func).is_short,
            is_small: func.inst_count() <= MAX_SMALL_FUNCTION,
            room: if func.inst_count() <= 2 * MAX_SMALL_FUNCTION { BUFFER_SIZE } else { SPARING_SIZE },
            is_forced_only: cx.has_parameter("forced-only"),
            most_trips: cx.number("full-unroll-max=").map_or(u64::MAX, |most| most.max(0) as u64),
            takes_bounded: !cx.has_parameter("no-upperbound"),
            takes_part: [!cx.has_parameter("no-runtime"), !cx.has_parameter("no-partial")],
        };
        let plans = pick_disjoint(&loops, |id| {
            let is_wanted = allowance > 0
                && (!only_slots || has_shrunk && loops.parent(id).is_some() || indexes_slot(func, &loops, id))
                && (!only_callees || walks_callees(func, &loops, id));
            let frame = is_wanted.then(|| Frame::of(func, &loops, id))??;
            let (plan, size) = planner.plan(func, frame)?;
            allowance = allowance.saturating_sub(size.min(limit * 2));
            Some((frame, plan))
        });
        let (mut copier, mut ssa, mut frees_outer) = (Copier::default(), SsaBuilder::default(), false);
        let before = func.cfg_epoch();
        for (frame, plan) in plans {
            let is_closed = close_loop(func, &dom, &loops, frame.id, &mut ssa).is_some();
            match plan {
                Plan::Full { trips, exits } if is_closed => {
                    cx.count_at(func, func.terminator(frame.latch), Ok("unrolled fully"));
                    cx.is_reshaped = true;
                    lay_out(func, &mut copier, frame, trips, &exits);
                    frees_outer |= loops.parent(frame.id).is_some();
                }
                Plan::Partial(partial) if is_closed => {
                    cx.count_at(func, func.terminator(frame.latch), Ok("unrolled in part"));
                    partial.add_unrolled_loop(func, &mut copier, frame);
                }
                Plan::Partial(partial) => func.erase(partial.anchor),
                Plan::Full { .. } => {}
            }
            copier.values.sweep(func);
        }
        if func.cfg_epoch() != before {
            cx.remove_unreachable(func);
        }
        if !frees_outer {
            return;
        }
        cx.has_new_innermost = true;
    }
}

/// Whether a loop is about to be unrolled into the one around it. Copying it first would only make that one larger.
pub(super) fn dissolves_into_nest(func: &mut Func, frame: Frame, size: usize) -> bool {
    let is_short = |count| (count as usize + 1) * size <= FULL_SIZE;
    frame.loops.parent(frame.id).is_some()
        && frame.loops.is_innermost(frame.id)
        && count_back_edges(func, frame, frame.latch).is_some_and(is_short)
}

/// Whether an innermost loop calls what a known list holds. Unrolled, it makes direct calls.
fn walks_callees(func: &Func, loops: &Loops, id: Loop) -> bool {
    loops.is_innermost(id) && loops.insts(func, id).any(|inst| func.op(inst).is_call() && calls_from_list(func, inst))
}

struct Planner {
    evolution: Evolution,
    limit: usize,
    is_late: bool,
    is_short: bool,
    is_small: bool,
    /// How large a loop that is unrolled in part may become.
    room: usize,
    is_forced_only: bool,
    most_trips: u64,
    takes_bounded: bool,
    /// Whether a loop may be unrolled in part if its count is not a constant, and if it is.
    takes_part: [bool; 2],
}

impl Planner {
    /// What to do with a loop, and how much code that makes.
    fn plan(&mut self, func: &mut Func, frame: Frame) -> Option<(Plan, usize)> {
        let Frame { loops, id, .. } = frame;
        let names: SmallVec<[&[u8]; 8]> = loops.properties(func, id).map(|(name, _)| name).collect();
        let has = |name: &str| names.contains(&name.as_bytes());
        let asked = has(COUNT).then(|| number(func, loops, id, COUNT)).flatten();
        let is_asked = asked.is_some() || has("llvm.loop.unroll.full") || has("llvm.loop.unroll.enable");
        if has(DISABLE) || asked == Some(1) || !is_asked && (self.is_forced_only || has("llvm.loop.disable_nonforced"))
        {
            return None;
        }
        let is_spent = has("llvm.loop.unroll.runtime.disable") || has("llvm.loop.isvectorized");
        drop(names);
        let is_sparing = !is_asked && is_kept_small(func);
        let limit = if is_asked { ASKED_SIZE } else { self.limit };
        let may_be_counted = is_asked || self.is_late && self.is_short || may_have_constant_count(func, frame);
        let most_exits = if self.is_small { MAX_TIGHT_EXITS } else { 1 };
        let may_be_tight = || {
            let has_few_exits = || loops.exits(func, id).nth(most_exits).is_none();
            self.is_late && !is_spent && loops.is_innermost(id) && has_few_exits()
        };
        if !may_be_counted && !may_be_tight() {
            return None;
        }
        let most = if may_be_counted { 2 * limit } else { self.room / 2 + TEST_SIZE * loops.exits(func, id).count() };
        let size = frame.size(func, self.evolution.dom(), most)?.max(TEST_SIZE + 1);
        if !may_be_counted && loops.insts(func, id).any(|inst| func.is_real_call(inst)) {
            return None;
        }
        let counts = self.evolution.counts(func, id);
        let mut exits = SmallVec::<[_; 2]>::new();
        for exit in counts.exits.iter().filter(|exit| loops.innermost(exit.block) == Some(id)).take(MAX_EXITS) {
            let Some((_, [first, second])) = func.branch(exit.block) else { continue };
            let count = match exit.exact {
                Some(count) => self.evolution.as_const(count).and_then(|count| count.to_u64()),
                None if self.evolution.dom().dominates(exit.block, frame.latch) => {
                    count_back_edges(func, frame, exit.block)
                }
                None => None,
            };
            let targets = if frame.contains(first) { [first, second] } else { [second, first] };
            exits.extend(count.map(|count| (exit.block, count, targets)));
        }
        let most = exits.iter().map(|&(_, count, _)| count).chain(counts.max).min();
        if let Some(trips) = most.filter(|&most| most < limit as u64).map(|most| most + 1) {
            let is_counted = exits.iter().any(|&(_, count, _)| count == trips - 1);
            let whole = trips as usize * (size - TEST_SIZE);
            let remaining = || trips as usize * size_after_folding(func, frame);
            let pays = match () {
                () if !is_asked && (trips > self.most_trips || !is_counted && !self.takes_bounded) => false,
                () if is_sparing => is_counted && remaining() <= size,
                () if asked.is_some_and(|asked| u64::from(asked) < trips) => false,
                () if !is_asked && whole > limit / BUSY_SHARE && is_busy(func, frame) => {
                    is_counted && remaining() <= 2 * size
                }
                () if !is_counted => (is_asked || self.is_late && trips <= BOUNDED_TRIPS) && whole <= limit,
                () => {
                    whole <= limit
                        || whole <= 2 * limit && remaining() <= limit
                        || trips <= FOLDED_TRIPS && whole <= 4 * limit && {
                            let remaining = remaining();
                            let frees_slot = || trips <= SLOT_TRIPS && indexes_slot(func, loops, id);
                            remaining <= 2 * limit && remaining * remaining <= limit * whole
                                || remaining <= 3 * limit && frees_slot()
                        }
                }
            };
            if pays && (self.is_late || is_asked || !needs_overlap_check(func, &mut self.evolution, id, trips)) {
                return Some((Plan::Full { trips, exits }, whole));
            }
        }
        if !self.is_late || is_sparing || is_spent || !loops.is_innermost(id) {
            return None;
        }
        let counted = counts.exits.iter().filter(|exit| exit.exact.is_some());
        let stays = |block| Some((block, func.successors(block).find(|&to| frame.contains(to))?));
        let passed: SmallVec<[_; 2]> = counted.filter_map(|exit| stays(exit.block)).collect();
        let is_plain = matches!(&counts.exits[..], [only] if only.block == frame.latch);
        let fitting = match asked {
            Some(asked) => (asked as usize).min(ASKED_SIZE / size),
            None => {
                let fitting = (self.room - TEST_SIZE) / size.saturating_sub(TEST_SIZE * passed.len()).max(1);
                fitting.min(if is_plain && self.is_small { MAX_FACTOR } else { MAX_FACTOR / 2 })
            }
        };
        let factor = Some(1 << fitting.checked_ilog2()?).filter(|&factor| factor > 1)?;
        // A search in a nest mostly ends after a few steps, too soon to repay working out its count.
        let may_be_brief = passed.len() < counts.exits.len() && loops.parent(id).is_some();
        let is_simple = (is_plain || !may_be_brief && (2..=most_exits).contains(&counts.exits.len()))
            && counts.max.is_none_or(|max| max >= 2 * factor as u64)
            && (is_asked || indexed_length(func, loops, id).is_none_or(|length| length > 2 * factor as u64))
            && measured_trips(func, loops, id).is_none_or(|trips| is_asked || trips >= factor as f32)
            && loops.insts(func, id).all(|inst| !func.is_real_call(inst) || is_asked && func.always_continues(inst));
        // A division costs a short loop more than unrolling saves, so the loop must be all that its function does.
        let is_main_work = self.is_small && loops.len() == 1 && !func.calls().any(|call| func.is_real_call(call));
        let divides = |part| matches!(*self.evolution.node(part), Node::UDiv(_, by) if !self.evolution.as_const(by).is_some_and(|by| by.is_power_of_two()));
        let is_cheap = |count| {
            self.evolution.width(count) >= 16 && (is_asked || is_main_work || !self.evolution.any_part(count, &divides))
        };
        let count = counts.symbolic_max.filter(|&count| is_simple && is_cheap(count))?;
        if !is_asked && !self.takes_part[usize::from(self.evolution.as_const(count).is_some())] {
            return None;
        }
        let mut expander = Expander::in_preheader(func, &mut self.evolution, id)?;
        if expander.cost(func, &self.evolution, count) > MAX_COUNT_COST * passed.len() {
            return None;
        }
        let count = expander.expand(func, &mut self.evolution, count)?;
        let (end, head) = (func.terminator(frame.preheader(func)), Head::new(Opcode::Freeze, func.ty(count)));
        let anchor = func.insert(end, head, &[count]);
        Some((Plan::Partial(Partial { factor, anchor, passed, may_finish: is_plain }), factor * size))
    }
}

/// Whether unrolling would save only the counting, which is nothing beside a call or another loop.
fn is_busy(func: &Func, Frame { loops, id, .. }: Frame) -> bool {
    // A call that only reads may fold, as `memcmp` does with each entry of a constant table.
    let only_reads = |inst| func.may_read(inst) && !func.may_write(inst);
    let is_opaque = |inst| func.op(inst).is_call() && func.intrinsic(inst) == Intrinsic::None && !only_reads(inst);
    (!loops.is_innermost(id) || loops.insts(func, id).any(is_opaque))
        && !indexes_slot(func, loops, id)
        && !walks_callees(func, loops, id)
}

/// Whether some exit compares a counter with an end that lies a constant away from its start, or looks for the end
/// of a constant table. This spares most loops the cost of their evolution.
fn may_have_constant_count(func: &Func, frame: Frame) -> bool {
    let step_back = |&value: &Value| {
        let inst = value.as_inst()?;
        match (func.op(inst), func.operands(inst)) {
            (Opcode::Phi, _) if func.block_of(inst) == frame.header => func.incoming_from(inst, frame.preheader(func)),
            (Opcode::Load, &[pointer]) => Some(pointer),
            (op, [source, rest @ ..]) if op.is_pure() && rest.iter().all(|other| other.is_const()) => Some(*source),
            _ => None,
        }
    };
    let origin = |value| std::iter::successors(Some(value), step_back).take(8).last().filter(|last| !last.is_const());
    let conditions = frame.loops.exits(func, frame.id).filter_map(|(from, _)| func.branch(from)?.0.as_inst());
    conditions.into_iter().any(|test| match (func.op(test), func.operands(test)) {
        (Opcode::ICmp, &[left, right]) => origin(left) == origin(right),
        (op, _) => matches!(op, Opcode::And | Opcode::Or | Opcode::Select | Opcode::Xor),
    })
}

/// The size of an iteration once the phis that count from a constant are constants.
fn size_after_folding(func: &Func, frame: Frame) -> usize {
    let (mut constants, mut size) = (FxHashSet::default(), 0);
    for inst in frame.loops.insts(func, frame.id) {
        let is_constant = |value: &Value| value.is_const() || constants.contains(value);
        let operands = func.operands(inst);
        let folds = match func.op(inst) {
            Opcode::Phi => {
                let steps = |next: Inst| {
                    func.op(next).is_pure() && func.operands(next).iter().all(|&v| v.is_const() || v == inst.value())
                };
                func.block_of(inst) == frame.header
                    && func.incoming(inst).all(|(value, _)| value.as_inst().map_or(value.is_const(), steps))
            }
            Opcode::Load => {
                let table = underlying_object(func, operands[0]).as_global();
                is_constant(&operands[0]) && table.is_some_and(|id| func.module.global(id).is_constant)
            }
            Opcode::CondBr | Opcode::Switch => is_constant(&operands[0]) || func.block_of(inst) == frame.latch,
            op => (op.is_pure() || func.intrinsic(inst).is_pure()) && operands.iter().all(is_constant),
        };
        let is_offset = func.op(inst) == Opcode::Gep && operands[1..].iter().all(is_constant);
        if folds {
            constants.insert(inst.value());
        } else if !is_offset {
            size += code_size(func, inst);
        }
    }
    size
}

/// Replaces a loop by its iterations.
fn lay_out(func: &mut Func, copier: &mut Copier, frame: Frame, trips: u64, exits: &[(Block, u64, [Block; 2])]) {
    frame.forget_scopes(func);
    let (preheader, mut start) = (frame.preheader(func), func.add_block_before(frame.header));
    let (mut inputs, entry) = (frame.inputs(func, preheader), func.terminator(preheader));
    func.set_operand(entry, 0, start.into());
    for trip in 0..trips {
        let decided: SmallVec<[_; 2]> =
            exits.iter().map(|&(block, count, targets)| (block, targets[usize::from(trip >= count)])).collect();
        let next = func.add_block_before(frame.header);
        let latch = copier.copy(func, frame, Iteration { start, inputs: &inputs, next, decided: &decided });
        (start, inputs) = (next, copier.outputs(func, frame));
        if latch.is_none() {
            break;
        }
    }
    func.append(start, Head::new(Opcode::Unreachable, TypeId::VOID), &[]);
    let successors: Vec<Block> = frame.loops.exits(func, frame.id).map(|(_, to)| to).collect();
    successors.into_iter().for_each(|exit| func.retain_incoming(exit, |from| !frame.contains(from)));
    frame.blocks().iter().rev().for_each(|&block| _ = remove_block(func, block));
}

/// Makes a jump conditional.
pub(super) fn branch(func: &mut Func, jump: Inst, condition: Value, [if_true, if_false]: [Block; 2]) {
    func.redefine(jump, Head::new(Opcode::CondBr, TypeId::VOID), &[condition, if_true.into(), if_false.into()]);
}
