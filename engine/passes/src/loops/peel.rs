//! `loop-peel`: runs the first few iterations before the loop, where that decides a test in all the others.

use std::cell::OnceCell;

use irmill_analysis::evolution::entry_and_next;
use irmill_analysis::profile::is_kept_small;
use irmill_analysis::range::Range;
use irmill_analysis::solver::{Guards, Solver};
use irmill_ir::{AttrKind, DomTree, Flags, Func, Inst, Int, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::copy::{Copier, Frame, Iteration, pick_disjoint};
use super::form::{canonical_loops, close_loop};
use super::unroll::dissolves_into_nest;
use crate::Context;
use crate::edit::SsaBuilder;

/// The most code that is peeled off one loop, and the most iterations.
const MAX_SIZE: usize = 80;
const MAX_PEELED: usize = 4;
/// How many users of a phi are searched for a test.
const MAX_USERS: usize = 16;

/// What is gained.
enum Gain {
    /// The phi has this value in all later iterations.
    Settles(Inst, Value),
    /// The compare has this truth after this many iterations.
    Decides(Inst, bool, usize),
}

impl Gain {
    fn iterations(&self) -> usize {
        match *self {
            Self::Settles(..) => 1,
            Self::Decides(.., iterations) => iterations,
        }
    }
}

pub fn peel_loops(func: &mut Func, cx: &mut Context) {
    if is_kept_small(func) {
        return;
    }
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    let (mut allowance, guards) = (3 * MAX_SIZE + func.rows() / 8, OnceCell::new());
    let plans = pick_disjoint(&loops, |id| {
        let frame = Frame::of(func, &loops, id)?;
        let mut gains = SmallVec::<[Gain; 2]>::new();
        for phi in func.phis(frame.header) {
            gains.extend(settled_flag(func, frame, phi, || guards.get_or_init(|| Guards::new(func, &dom))));
            gains.extend(tests_of_start(func, frame, &dom, phi, &guards));
            gains.extend(tests_of_first_count(func, frame, phi));
        }
        let is_forbidden = |name| loops.property(func, id, name).is_some();
        if gains.is_empty() || ["llvm.loop.unroll.disable", "llvm.loop.disable_nonforced"].into_iter().any(is_forbidden)
        {
            return None;
        }
        let room = MAX_SIZE.min(allowance);
        let size = frame.size(func, &dom, room).filter(|&size| !dissolves_into_nest(func, frame, size))?;
        // Several copies pay only if they let a small loop be vectorized.
        let is_plain = || loops.is_innermost(id) && !loops.insts(func, id).any(|inst| func.is_real_call(inst));
        gains.retain(|gain| gain.iterations() == 1 || gain.iterations() * size <= room && is_plain());
        let count = gains.iter().map(Gain::iterations).max()?;
        allowance -= count * size;
        Some((frame, count, gains))
    });
    let (mut copier, mut ssa, before) = (Copier::default(), SsaBuilder::default(), func.cfg_epoch());
    for (frame, count, gains) in plans {
        if close_loop(func, &dom, &loops, frame.id, &mut ssa).is_some() {
            frame.forget_scopes(func);
            (0..count).for_each(|_| peel(func, &mut copier, frame));
            for gain in gains {
                match gain {
                    Gain::Settles(phi, value) => func.replace(phi, value),
                    Gain::Decides(test, truth, _) => func.replace(test, Value::bool(truth)),
                }
            }
            copier.values.sweep(func);
            cx.count("peeled");
            cx.is_reshaped = true;
        }
    }
    if func.cfg_epoch() != before {
        cx.remove_unreachable(func);
    }
}

fn is_choice(func: &Func, inst: Inst) -> bool {
    matches!(func.op(inst), Opcode::CondBr | Opcode::Switch | Opcode::Select)
}

fn steers(func: &Func, frame: Frame, value: Value) -> bool {
    let chooses_by_it = |user| is_choice(func, user) && func.operand(user, 0) == value;
    func.users(value).take(MAX_USERS).any(|user| chooses_by_it(user) && frame.contains(func.block_of(user)))
}

/// The compares of a phi with constants that steer something in the loop.
fn tests<'f>(func: &'f Func, frame: Frame<'f>, phi: Inst) -> impl Iterator<Item = Inst> {
    func.users(phi.into()).take(MAX_USERS).filter(move |&user| {
        let is_test =
            func.op(user) == Opcode::Trunc || func.op(user) == Opcode::ICmp && func.operand(user, 1).is_const();
        is_test && frame.contains(func.block_of(user)) && steers(func, frame, user.into())
    })
}

/// A phi that is the same constant whenever the back edge is taken.
fn settled_flag<'g>(func: &Func, frame: Frame, phi: Inst, guards: impl FnOnce() -> &'g Guards<'g>) -> Option<Gain> {
    let (_, next) = entry_and_next(func, frame.loops, phi, frame.id).filter(|(first, next)| first != next)?;
    let is_tested = || steers(func, frame, phi.into()) || tests(func, frame, phi).next().is_some();
    // A number that is added may be the step of an induction.
    let is_step =
        || func.users(phi.into()).take(MAX_USERS).any(|user| matches!(func.op(user), Opcode::Add | Opcode::Gep));
    if next.is_const() {
        return (is_tested() || is_step()).then_some(Gain::Settles(phi, next));
    }
    if !matches!(func.op_of(next), Opcode::Phi | Opcode::Select)
        || !func.module.types.is_int(func.ty(phi))
        || !is_tested()
    {
        return None;
    }
    // As after `if (fresh) { fresh = 0; }`.
    let only = Solver::new(func).at(guards(), func.terminator(frame.latch)).range(next)?.single()?;
    Some(Gain::Settles(phi, Value::try_small(func.ty(phi), only.to_i64()?)?))
}

/// The tests for null of a pointer that starts so and never is again, as the `None` before a first element.
fn tests_of_start<'g>(
    func: &Func,
    frame: Frame,
    dom: &'g DomTree,
    phi: Inst,
    guards: &OnceCell<Guards<'g>>,
) -> SmallVec<[Gain; 2]> {
    let ends = (func.ty(phi) == TypeId::PTR).then(|| entry_and_next(func, frame.loops, phi, frame.id)).flatten();
    let Some((null, next)) = ends.filter(|&(first, _)| func.module.is_zero(first)) else { return SmallVec::new() };
    let end = func.terminator(frame.latch);
    let is_read = |user: Inst| {
        func.op(user) == Opcode::Load && func.head(user).is_simple_access() && dom.is_available(func, user.into(), end)
    };
    let is_set = || {
        func.users(next).take(MAX_USERS).any(is_read) && !func.has_attr(AttrKind::NullPointerIsValid)
            || Solver::new(func).at(guards.get_or_init(|| Guards::new(func, dom)), end).compare(
                Predicate::Ne,
                next,
                null,
            ) == Some(true)
    };
    let asks = |&test: &Inst| func.head(test).predicate().is_equality() && func.operand(test, 1) == null && is_set();
    tests(func, frame, phi)
        .filter(asks)
        .map(|test| Gain::Decides(test, func.head(test).predicate() == Predicate::Ne, 1))
        .collect()
}

/// The compares that tell a counter's first few values from all its later ones.
fn tests_of_first_count<'f>(func: &'f Func, frame: Frame<'f>, phi: Inst) -> impl Iterator<Item = Gain> {
    let course = || {
        let (first, next) = entry_and_next(func, frame.loops, phi, frame.id)?;
        let add = func.def(next, Opcode::Add).filter(|&add| func.operand(add, 0) == phi.value())?;
        let (first, step) = (func.as_int(first)?, func.as_int(func.operand(add, 1))?);
        let above = match func.flags(add) {
            _ if step.signed() <= 0 || first.width() > Range::MAX_WIDTH => return None,
            flags if flags.contains(Flags::NSW) => Predicate::Sgt,
            flags if flags.contains(Flags::NUW) => Predicate::Ugt,
            _ => return None,
        };
        Some((first, step, above))
    };
    let decided = move |(first, step, above): (Int, Int, Predicate), test: Inst| {
        let bound = Range::exactly(func.as_int(*func.operands(test).get(1)?)?);
        let outcome = |range: Range| range.compare(func.head(test).predicate(), bound);
        if func.branch(frame.latch).is_some_and(|(condition, _)| condition == test.value()) {
            return None;
        }
        // Had the counter wrapped by then, it would be poison.
        let mut values =
            std::iter::successors(Some(first), |&value| Some(value + step)).map(Range::exactly).zip(1..=MAX_PEELED);
        values.find_map(|(last, count)| {
            let later = outcome(Range::allowed(above, last)).filter(|&later| outcome(last) != Some(later))?;
            Some(Gain::Decides(test, later, count))
        })
    };
    course().into_iter().flat_map(move |course| tests(func, frame, phi).filter_map(move |test| decided(course, test)))
}

/// Puts a copy of the first iteration before the loop, which gets a new preheader.
fn peel(func: &mut Func, copier: &mut Copier, frame: Frame) {
    let (preheader, header) = (frame.preheader(func), frame.header);
    let (start, next) = (func.add_block_before(header), func.add_block_before(header));
    let (inputs, entry) = (frame.inputs(func, preheader), func.terminator(preheader));
    let goes_on = copier.copy(func, frame, Iteration { start, inputs: &inputs, next, decided: &[] }).is_some();
    let outputs = copier.outputs(func, frame);
    func.set_operand(entry, 0, start.into());
    let jump = func.append_jump(next, header);
    func.notes_mut(jump).location = func.notes(entry).location;
    for (phi, output) in func.phis(header).zip(outputs).collect::<SmallVec<[_; 8]>>() {
        let value = if goes_on { output } else { func.module.poison(func.body.head(phi).ty) };
        func.add_incoming(phi, value, next);
    }
    func.remove_incoming_edge(header, preheader);
}
