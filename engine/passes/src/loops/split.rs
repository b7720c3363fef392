//! `loop-split`: runs a loop's iterations in two loops, where one point in its range keeps it from being vectorized.

use irmill_analysis::dependence::{FAR, Subscript, may_meet};
use irmill_analysis::evolution::{Evolution, Expr, Recurrence, entry_and_next};
use irmill_ir::{AttachmentKind, DomTree, Flags, Func, Head, Inst, Int, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::copy::{Copier, Frame, Iteration, Values, add_entries, add_header_phis};
use super::form::{canonical_loops, close_loop};
use super::glance::reads_beside_store;
use super::hints::{copy_hints, hints_with_origin};
use super::unroll::branch;
use crate::Context;
use crate::edit::cfg::copy_incoming;
use crate::edit::{Builder, SsaBuilder};
use crate::induction::{Expander, NarrowCounter};
use crate::vectorize::{is_worth_preparing, mark_vectorized};

/// The largest loop that is copied.
const MAX_SIZE: usize = 48;
/// A loop that is known to be shorter is left whole.
const MIN_COUNT: u64 = 31;
/// The most iterations that are split off for a phi to settle.
const MAX_PEELED: usize = 3;
/// A shorter first part is made this long, so that the second keeps the alignment of its arrays.
const MIN_PART: i128 = 8;

/// The longest chunk whose length is worth making a constant.
const MAX_CHUNK: u64 = 16;

struct Plan {
    counter: &'static str,
    cut: Cut,
}

enum Cut {
    At {
        /// The back edges of the first part and of the whole loop.
        counts: [Value; 2],
        /// The phis that are inductions in the second part, each with that induction.
        settled: Vec<(Inst, Value)>,
    },
    /// For this many iterations, unless the loop ends before, an instruction has one value.
    BeforeLast { trips: Value, fixed: (Inst, Value) },
}

pub fn split_loops(func: &mut Func, cx: &mut Context) {
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    let (mut evolution, mut plans) = (Evolution::new(dom.clone(), loops.clone()), Vec::new());
    let planner = if cx.has_parameter("narrow") { plan_before_wrap } else { plan_for_vectors };
    // Later loops come first: their counts may name results of earlier ones, which are about to get phis.
    for id in loops.all().rev().filter(|&id| loops.is_innermost(id)) {
        let Some(frame) = Frame::of(func, &loops, id) else { continue };
        plans.extend(planner(func, &mut evolution, frame).map(|plan| (frame, plan)));
    }
    let (mut copier, mut ssa) = (Copier::default(), SsaBuilder::default());
    for (frame, Plan { counter, cut }) in plans {
        if close_loop(func, &dom, &loops, frame.id, &mut ssa).is_some() {
            cx.remark(func, &loops, frame.id, Ok(counter));
            match cut {
                Cut::At { counts, settled } => {
                    split(func, &mut copier, frame, counts);
                    settled.into_iter().for_each(|(phi, induction)| func.replace_uses(phi.into(), induction));
                }
                Cut::BeforeLast { trips, fixed } => add_prefix(func, &mut copier, frame, trips, fixed),
            }
            copier.values.sweep(func);
        }
    }
}

fn is_small(func: &Func, dom: &DomTree, frame: Frame) -> bool {
    let is_plain =
        |inst| !func.op(inst).is_call() || func.intrinsic(inst).is_pure() || func.intrinsic(inst) == Intrinsic::Assume;
    frame.loops.insts(func, frame.id).all(is_plain) && frame.size(func, dom, MAX_SIZE).is_some()
}

fn plan_for_vectors(func: &mut Func, evolution: &mut Evolution, frame: Frame) -> Option<Plan> {
    if !is_small(func, evolution.dom(), frame) {
        return None;
    }
    plan_prefix(func, evolution, frame).or_else(|| plan(func, evolution, frame))
}

/// A plan for the iterations before a narrow counter would wrap, which are nearly always all of them.
fn plan_before_wrap(func: &mut Func, evolution: &mut Evolution, frame: Frame) -> Option<Plan> {
    let counter @ NarrowCounter { first, step, stride, is_signed, .. } =
        NarrowCounter::of(func, frame.loops, frame.id)?;
    if frame.loops.must_end(func, evolution.dom(), frame.id)
        || !is_small(func, evolution.dom(), frame)
        || !is_worth_preparing(func, frame.loops, frame.id)
    {
        return None;
    }
    let (head, operands) = (func.head(step).with_flags(counter.flags_without_wrap(func)), func.leading::<2>(step));
    let flagged = func.insert(step, head, &operands);
    let greatest = if is_signed { Int::signed_max(stride.width()) } else { Int::all_ones(stride.width()) };
    let (greatest, end) = (func.module.int_value(head.ty, greatest), func.terminator(frame.preheader(func)));
    let mut builder = Builder::new(func, end);
    let room = builder.binary(Opcode::Sub, Flags::NONE, greatest, first);
    let trips = builder.binary(Opcode::UDiv, Flags::NONE, room, operands[1]);
    // If the loop leaves before it tests its counter, a first value that is poison does no harm.
    let trips = builder.freeze(trips);
    Some(Plan { counter: "split before a wrap", cut: Cut::BeforeLast { trips, fixed: (step, flagged.into()) } })
}

/// A plan for a loop in which a test or a chunk's length is a constant, except in the last iteration.
fn plan_prefix(func: &mut Func, evolution: &mut Evolution, frame: Frame) -> Option<Plan> {
    let insts = frame.loops.insts(func, frame.id);
    let (fixed, trips) = insts.into_iter().find_map(|inst| {
        let (value, trips) =
            whole_chunks(func, evolution, frame, inst).or_else(|| test_for_last(func, evolution, frame, inst))?;
        Some(((inst, value), trips))
    })?;
    let is_long = evolution.counts(func, frame.id).max.is_none_or(|max| max >= MIN_COUNT);
    let mut expander = Expander::in_preheader(func, evolution, frame.id)
        .filter(|_| is_long && is_worth_preparing(func, frame.loops, frame.id))?;
    let trips = expander.expand(func, evolution, trips)?;
    Some(Plan { counter: "split before its last iteration", cut: Cut::BeforeLast { trips, fixed } })
}

/// For `umin(left, size)` that is taken from `left` in each iteration: the size, and how often more than that is left.
fn whole_chunks(func: &Func, evolution: &mut Evolution, frame: Frame, inst: Inst) -> Option<(Value, Expr)> {
    let [_, left, size] = (func.intrinsic(inst) == Intrinsic::UMin).then(|| func.leading(inst))?;
    let phi = func.def(left, Opcode::Phi).filter(|&phi| func.block_of(phi) == frame.header)?;
    let (start, next) = entry_and_next(func, frame.loops, phi, frame.id)?;
    let each = func.as_int(size)?.to_u64().filter(|each| (1..=MAX_CHUNK).contains(each))?;
    func.def(next, Opcode::Sub).filter(|&sub| *func.operands(sub) == [left, inst.into()])?;
    let start = evolution.seen_from(func, start, frame.header)?;
    let one = evolution.int(start, 1);
    let start = evolution.extreme(Intrinsic::UMax, start, one, &[]);
    let beyond_one = evolution.sub(start, one);
    Some((size, evolution.udiv_int(beyond_one, each.into())))
}

/// For a choice by whether a counter has reached its last value: the condition until then, and the loop's back edges.
fn test_for_last(func: &Func, evolution: &mut Evolution, frame: Frame, inst: Inst) -> Option<(Value, Expr)> {
    let stays_inside = |user| match func.op(user) {
        Opcode::CondBr => func.successors(func.block_of(user)).all(|to| frame.contains(to)),
        // An index that wraps round at the end.
        Opcode::Select => frame.contains(func.block_of(user)) && is_index(func, user),
        _ => false,
    };
    func.def(inst.into(), Opcode::ICmp).filter(|_| func.users(inst.into()).any(stays_inside))?;
    let ([counter, end], predicate) = (func.leading(inst), func.head(inst).predicate());
    if func.op_of(counter) == Opcode::Load || !frame.loops.is_invariant(func, frame.id, end) {
        return None;
    }
    let (rising, end) = (evolution.of(func, counter)?, evolution.seen_from(func, end, frame.header)?);
    let Recurrence { start, step, .. } =
        evolution.as_affine(rising, frame.id).filter(|_| evolution.is_invariant(end, frame.id))?;
    let exit_test = func.def(func.branch(frame.latch)?.0, Opcode::ICmp)?;
    let (bound, guards) =
        (evolution.seen_from(func, func.operand(exit_test, 1), frame.header)?, evolution.guards(func, frame.id));
    let before = match predicate {
        Predicate::Eq => Value::FALSE,
        Predicate::Ne | Predicate::Slt | Predicate::Ult => Value::TRUE,
        _ => return None,
    };
    // The test keeps its outcome for `distance` iterations. Splitting pays if the loop ends just after them.
    let [start, end, bound] = [start, end, bound].map(|side| evolution.address(side));
    // A counter that starts beyond the end is never below it.
    let reach = match predicate {
        Predicate::Slt => evolution.extreme(Intrinsic::SMax, start, end, &guards),
        Predicate::Ult => evolution.extreme(Intrinsic::UMax, start, end, &guards),
        _ => end,
    };
    let distance = evolution.sub(reach, start);
    let [ours, theirs] = [bound, end].map(|number| evolution.resize(number, false, 32, &guards));
    let is_last = evolution.constant_difference(ours, theirs).is_some_and(|gap| gap.unsigned() <= 1);
    (evolution.as_const(step)?.is_one() && is_last).then_some((before, distance))
}

fn plan(func: &mut Func, evolution: &mut Evolution, frame: Frame) -> Option<Plan> {
    let Frame { loops, id, latch, .. } = frame;
    if loops.exits(func, id).any(|(from, _)| from != latch) || func.branch(latch).is_none() {
        return None;
    }
    let trailing = trailing_indices(func, evolution, frame);
    let (counter, point) = match trailing.is_empty() {
        true if !reads_beside_store(func, loops, id) => return None,
        true => ("split at a crossing", crossing(func, evolution, frame)?),
        false => ("split after a wrap-around", evolution.constant(Int::zero(64))),
    };
    let is_early = evolution.as_const(point).is_some_and(|point| point.unsigned() < MIN_PART as u128);
    let point = if is_early { evolution.int(point, MIN_PART - 1) } else { point };
    let (counts, guards) = (evolution.counts(func, id), evolution.guards(func, id));
    let count = counts
        .exact
        .filter(|_| counts.max.is_none_or(|max| max >= MIN_COUNT) && is_worth_preparing(func, loops, id))?;
    let count = evolution.resize(count, false, 64, &guards);
    // Any point is a right one, so it need not be within the loop.
    let point = evolution.extreme(Intrinsic::UMin, point, count, &guards);
    let mut expander = Expander::in_preheader(func, evolution, id).filter(|_| point != count)?;
    let counts = [expander.expand(func, evolution, point)?, expander.expand(func, evolution, count)?];
    let mut expander = Expander::new(func.insertion_point(frame.header)?);
    let settled =
        trailing.into_iter().map(|(phi, induction)| Some((phi, expander.expand(func, evolution, induction)?)));
    Some(Plan { counter, cut: Cut::At { counts, settled: settled.collect::<Option<_>>()? } })
}

/// The last iteration before a load comes to read what a store has written, if it stands still or runs against the
/// store.
fn crossing(func: &Func, evolution: &mut Evolution, frame: Frame) -> Option<Expr> {
    let (id, insts) = (frame.id, frame.loops.insts(func, frame.id));
    let describe = |evolution: &mut Evolution, inst: Inst| {
        let (pointer, ty) = func.access(inst)?;
        let (address, size) = (evolution.of(func, pointer)?, func.module.types.store_size(ty)? as i64);
        let start = evolution.as_affine(address, id).map_or(address, |recurrence| recurrence.start);
        Some((Subscript::of(evolution, address, size, id)?, start, size))
    };
    for store in insts.clone().filter(|&inst| func.op(inst) == Opcode::Store) {
        let Some((written, from, size)) = describe(evolution, store) else { continue };
        let stride = written.stride(id);
        for load in insts
            .clone()
            .take_while(|&inst| inst != store && stride.abs() == size)
            .filter(|&inst| func.op(inst) == Opcode::Load)
        {
            let Some((read, to, _)) = describe(evolution, load) else { continue };
            if [0, -stride].contains(&read.stride(id))
                && may_meet(func, evolution, [&written, &read], &[(id, 1..=FAR)]) == Some(true)
            {
                let [from, to] = [from, to].map(|start| evolution.address(start));
                let gap = if stride > 0 { evolution.sub(to, from) } else { evolution.sub(from, to) };
                return Some(evolution.udiv_int(gap, (stride - read.stride(id)).abs().into()));
            }
        }
    }
    None
}

fn is_index(func: &Func, inst: Inst) -> bool {
    let is_address = |user: Inst| func.op(user) == Opcode::Gep;
    let leads_to_address =
        |user| is_address(user) || func.op(user).is_cast() && func.users(user.into()).any(is_address);
    func.module.types.is_int(func.ty(inst)) && func.users(inst.into()).any(leads_to_address)
}

/// The indices that trail an induction once their values from before the loop have passed through, and what they are
/// then.
fn trailing_indices(func: &Func, evolution: &mut Evolution, frame: Frame) -> Vec<(Inst, Expr)> {
    let later_form = |phi: Inst| {
        let mut value = phi.value();
        for behind in 0..=MAX_PEELED as i128 {
            if let Some(Recurrence { of, start, step }) = evolution.affine(func, value, frame.id) {
                let lag = evolution.mul_int(step, behind);
                let start = evolution.sub(start, lag);
                return (behind > 0).then(|| (phi, evolution.recurrence(of, start, step)));
            }
            let earlier = func.def(value, Opcode::Phi).filter(|&phi| func.block_of(phi) == frame.header)?;
            value = entry_and_next(func, frame.loops, earlier, frame.id)?.1;
        }
        None
    };
    let steps_itself = |phi: Inst| {
        let next = entry_and_next(func, frame.loops, phi, frame.id).and_then(|(_, next)| next.as_inst());
        next.is_some_and(|next| func.operands(next).first() == Some(&phi.value()))
    };
    func.phis(frame.header).filter(|&phi| !steps_itself(phi) && is_index(func, phi)).filter_map(later_form).collect()
}

/// Puts a copy that takes its back edge `point` times in front of a loop.
fn split(func: &mut Func, copier: &mut Copier, frame: Frame, [point, count]: [Value; 2]) {
    let Frame { header, latch, .. } = frame;
    let (preheader, hints) = (frame.preheader(func), hints_with_origin(func, frame.loops, frame.id));
    let exit = func.successors(latch).find(|&to| to != header).expect("a latch that leaves the loop");
    let [top, bottom, after] = [(); 3].map(|()| func.add_block_before(header));
    let (mut starts, entry) = (frame.inputs(func, preheader), func.terminator(preheader));
    starts.push(func.module.zero(func.ty(point)));
    func.set_operand(entry, 0, top.into());
    let phis = add_header_phis(func, &starts, top, preheader);
    copier.copy(func, frame, Iteration { start: top, inputs: &phis, next: bottom, decided: &[(latch, header)] });
    let mut outputs = copier.outputs(func, frame);
    let [repeat, leave] = [bottom, after].map(|block| {
        let jump = func.append_jump(block, header);
        func.notes_mut(jump).location = func.notes(func.terminator(latch)).location;
        jump
    });
    let own_phis: Values = func.phis(header).map(Inst::value).collect();
    add_entries(func, &own_phis, &outputs, after);
    func.remove_incoming_edge(header, preheader);
    copy_incoming(func, exit, latch, after, |value| copier.values.map(value));
    let counter = phis[phis.len() - 1];
    outputs.push(Builder::new(func, repeat).binary_by(Opcode::Add, Flags::NONE, counter, 1));
    add_entries(func, &phis, &outputs, bottom);
    for (jump, tested, targets) in [(repeat, counter, [after, top]), (leave, count, [exit, header])] {
        let is_done = Builder::new(func, jump).compare(Predicate::Eq, tested, point);
        branch(func, jump, is_done, targets);
    }
    copy_hints(func, bottom, hints);
}

/// Puts a copy in front of a loop that does up to `trips` iterations with an instruction fixed. It keeps all exits.
fn add_prefix(func: &mut Func, copier: &mut Copier, frame: Frame, trips: Value, (inst, value): (Inst, Value)) {
    let Frame { header, latch, .. } = frame;
    let (preheader, hints, ty) =
        (frame.preheader(func), hints_with_origin(func, frame.loops, frame.id), func.ty(trips));
    let [top, bottom] = [(); 2].map(|()| func.add_block_before(header));
    let (mut starts, entry, zero) = (frame.inputs(func, preheader), func.terminator(preheader), func.module.zero(ty));
    let is_idle = Builder::new(func, entry).compare(Predicate::Eq, trips, zero);
    branch(func, entry, is_idle, [header, top]);
    starts.push(zero);
    let phis = add_header_phis(func, &starts, top, preheader);
    let uses: Vec<_> = func.uses(inst.into()).filter(|&slot| frame.contains(func.block_of(func.user(slot)))).collect();
    uses.iter().for_each(|&slot| func.set_use(slot, value));
    let comes_round =
        copier.copy(func, frame, Iteration { start: top, inputs: &phis, next: bottom, decided: &[] }).is_some();
    let mut outputs = copier.outputs(func, frame);
    uses.iter().for_each(|&slot| func.set_use(slot, inst.into()));
    if !comes_round {
        func.append(bottom, Head::new(Opcode::Unreachable, TypeId::VOID), &[]);
        return;
    }
    let repeat = func.append_jump(bottom, header);
    func.notes_mut(repeat).location = func.notes(func.terminator(latch)).location;
    let own_phis: Values = func.phis(header).map(Inst::value).collect();
    add_entries(func, &own_phis, &outputs, bottom);
    let next = Builder::new(func, repeat).binary_by(Opcode::Add, Flags::NUW, phis[phis.len() - 1], 1);
    outputs.push(next);
    add_entries(func, &phis, &outputs, bottom);
    let is_done = Builder::new(func, repeat).compare(Predicate::Eq, next, trips);
    branch(func, repeat, is_done, [header, top]);
    copy_hints(func, bottom, hints);
    let own = func.attached(func.terminator(latch), AttachmentKind::LOOP);
    mark_vectorized(func, latch, own);
}
