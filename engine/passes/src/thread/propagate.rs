//! `correlated-propagation`: asks the solver about each instruction where it stands, to fold compares, prune switch
//! cases, add flags and pick cheaper operations.

use irmill_analysis::bits::stays_non_negative;
use irmill_analysis::range::{Range, is_unconstrained};
use irmill_analysis::solver::{Guards, Solver};
use irmill_ir::{Const, Flags, Func, Head, Inst, Int, Intrinsic, Opcode, Predicate, TypeId, Use, Value};
use smallvec::SmallVec;

use super::choices::{choose_on_edges, run_to_merge};
use crate::Context;
use crate::edit::cfg::remove_cases;
use crate::edit::cfg::set_use_on_edges;
use crate::edit::{Builder, Walk};

/// Wider phis are left alone, and so are further uses of a select.
const MAX_INCOMING: usize = 16;
/// How many instructions after a minimum or maximum an assumption may stand that decides it.
const MAX_LOOK_AHEAD: usize = 8;

enum Change {
    Into(Value),
    Head(Head),
    /// This operand is a constant here.
    Operand(usize, Int),
    /// Another compare, of a value with a constant.
    Compare(Predicate, Value, Int),
    /// An operation with an overflow bit that is never set.
    Unchecked(Opcode, Flags),
    /// A remainder whose dividend is less than twice its constant divisor, and fits this many bits.
    OneSubtraction(u32),
    /// An unsigned division or remainder of numbers that fit 32 bits.
    Narrow,
}

pub fn propagate(func: &mut Func, cx: &mut Context) {
    let chosen = cx.has_parameter("loops").then(|| super::blocks_of_small_loops(func, cx, 1));
    if chosen.as_ref().is_some_and(Vec::is_empty) {
        return;
    }
    let dom = cx.dom(func);
    let (guards, heat) = (Guards::new(func, &dom), cx.heat(func));
    let (mut switches, mut last_changes) = (Vec::new(), Vec::new());
    for &block in chosen.as_deref().unwrap_or(dom.reverse_postorder()) {
        let (mut walk, is_hot) = (Walk::new(func, block), heat.is_hot(block));
        while let Some(inst) = walk.next(func) {
            let op = func.op(inst);
            if op == Opcode::Phi {
                cx.count_many("phi entries", narrow_entries(func, &guards, inst, is_hot));
            } else if op == Opcode::Switch {
                let range = Solver::new(func).at(&guards, inst).range(func.operand(inst, 0));
                switches.extend(range.filter(|range| !range.is_full() && !range.is_empty()).map(|range| (inst, range)));
            } else if chooser(func, inst).is_some_and(|condition| {
                is_tested(func, &guards, condition) && narrow_uses(func, cx, &guards, inst, condition)
            }) {
                func.erase(inst);
            } else if op == Opcode::Select
                && dom.has_cycle()
                && let Some(run) = run_to_merge(func, &dom, inst)
                && cx.loops(func).innermost(block).is_some()
                && choose_on_edges(func, &guards, inst, &run).is_some()
            {
                cx.count("selects made phis");
            } else if is_worth_asking(func, &guards, inst, is_hot)
                && let Some((counter, change)) = examine(func, &guards, inst)
            {
                let mut make = |func: &mut Func, counter, change| {
                    cx.count(counter);
                    match change {
                        // It hides the remainder's range, which the next one of a chain needs.
                        Change::OneSubtraction(_) => last_changes.push((inst, change)),
                        _ => apply(func, inst, change),
                    }
                };
                let becomes_remainder = matches!(change, Change::Head(head) if head.op == Opcode::URem);
                make(func, counter, change);
                if let Some((counter, change)) = becomes_remainder.then(|| examine(func, &guards, inst)).flatten() {
                    make(func, counter, change);
                }
            }
        }
    }
    for (inst, change) in last_changes {
        if func.is_placed(inst) {
            apply(func, inst, change);
        }
    }
    // The guards last only as long as the edges.
    for (switch, range) in switches {
        let is_impossible =
            |func: &Func, case: Value, _| func.as_int(case).is_some_and(|case| !range.contains(case.unsigned() as u64));
        cx.count_many("cases", remove_cases(func, switch, is_impossible));
        if range.size() == func.cases(switch).len() as u128 && func.cases(switch).len() <= MAX_INCOMING {
            make_last_case_default(func, switch);
            cx.count("defaults");
        }
    }
}

/// For a switch whose default cannot be taken.
fn make_last_case_default(func: &mut Func, switch: Inst) {
    let (block, default, last) = (func.block_of(switch), func.target(switch, 1), func.operands(switch).len() - 2);
    if func.first(default).is_some_and(|first| func.op(first) != Opcode::Unreachable) {
        func.remove_incoming_edge(default, block);
        let target = func.operand(switch, last + 1);
        func.set_operand(switch, 1, target);
        func.truncate_operands(switch, last);
        crate::edit::cfg::keep_only_loop_hints(func, switch);
    }
}

/// The condition that a select, an extended truth or a conditional increment depends on.
#[inline]
pub(super) fn chooser(func: &Func, inst: Inst) -> Option<Value> {
    let condition = match func.op(inst) {
        Opcode::Select | Opcode::ZExt => func.operand(inst, 0),
        Opcode::Add => func.operand(func.def(func.operand(inst, 1), Opcode::ZExt)?, 0),
        _ => return None,
    };
    (func.ty(condition) == TypeId::I1).then_some(condition)
}

/// What such a choice is if its condition has this truth.
pub(super) fn outcome(func: &mut Func, choice: Inst, truth: bool) -> Value {
    let head = func.head(choice);
    match head.op {
        Opcode::Select => func.operand(choice, if truth { 1 } else { 2 }),
        Opcode::ZExt => func.module.int(head.ty, truth.into()),
        _ if truth => {
            let operands = [func.operand(choice, 0), func.module.int(head.ty, 1)];
            func.insert(choice, head, &operands).into()
        }
        _ => func.operand(choice, 0),
    }
}

/// Whether some branch or assumption is about a condition, or about what it compares.
fn is_tested(func: &Func, guards: &Guards, condition: Value) -> bool {
    guards.mentions(condition)
        || func.def(condition, Opcode::ICmp).is_some_and(|compare| guards.mentions(func.operand(compare, 0)))
}

/// Gives each user of a choice the outcome that it has wherever that user runs. Says whether none is left.
fn narrow_uses(func: &mut Func, cx: &mut Context, guards: &Guards, choice: Inst, condition: Value) -> bool {
    let mut outcomes = [None; 2];
    for slot in func.uses(choice.into()).take(MAX_INCOMING).collect::<SmallVec<[Use; 8]>>() {
        let (user, block) = (func.user(slot), func.use_block(slot));
        let solver = match func.op(user) {
            Opcode::Phi => Solver::new(func).at(guards, func.terminator(block)).leaving(block, func.block_of(user)),
            _ if block == func.block_of(choice) && !func.module.declares(Intrinsic::Assume) => continue,
            _ => Solver::new(func).at(guards, user),
        };
        let Some(truth) = solver.decide(condition) else { continue };
        let outcome = *outcomes[usize::from(truth)].get_or_insert_with(|| outcome(func, choice, truth));
        set_use_on_edges(func, slot, outcome);
        cx.count("uses of selects");
    }
    func.use_count(choice.into()) == 0
}

/// Replaces an entry that is a condition by the truth that its edge gives it. In hot code, it does the same for a tag
/// that has been tested as a truth, as that of an `Option` is.
fn narrow_entries(func: &mut Func, guards: &Guards, phi: Inst, is_hot: bool) -> usize {
    let ty = func.head(phi).ty;
    if ty != TypeId::I1 && !is_hot || func.incoming(phi).len() > MAX_INCOMING {
        return 0;
    }
    let (block, mut count) = (func.block_of(phi), 0);
    for index in (0..func.operands(phi).len()).step_by(2) {
        let (entry, from) = (func.operand(phi, index), func.target(phi, index + 1));
        let is_truth = |user| func.head(user).ty == TypeId::I1 && func.op(user) == Opcode::Trunc;
        if guards.mentions(entry)
            && (ty == TypeId::I1 || func.users(entry).take(MAX_INCOMING).any(is_truth))
            && let Some(range) = Solver::new(func).at(guards, func.terminator(from)).leaving(from, block).range(entry)
            && let Some(only) = range.single()
        {
            let constant = func.module.int_value(ty, only);
            func.set_operand(phi, index, constant);
            count += 1;
        }
    }
    count
}

/// `instcombine` has seen what definitions alone show of a compare. A flag is worth a question only in hot code.
#[inline]
fn is_worth_asking(func: &Func, guards: &Guards, inst: Inst, is_hot: bool) -> bool {
    match func.op(inst) {
        Opcode::ICmp => is_affected(func, guards, inst.into(), inst, 2 + u32::from(is_hot)),
        Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl | Opcode::ZExt | Opcode::Trunc => is_hot,
        Opcode::SExt | Opcode::AShr => is_hot || guards.mentions(func.operand(inst, 0)),
        Opcode::LShr => is_hot && lies_between_complements(func, inst),
        Opcode::Call => func.intrinsic(inst).is_pure() || is_hot && limited_size(func, inst).is_some(),
        op => op.is_int_division() || matches!(op, Opcode::Select | Opcode::And),
    }
}

fn lies_between_complements(func: &Func, shift: Inst) -> bool {
    let complements =
        |xor: Inst| func.op(xor) == Opcode::Xor && func.as_int(func.operand(xor, 1)).is_some_and(Int::is_all_ones);
    func.operand(shift, 0).as_inst().is_some_and(complements) && func.sole_user(shift.into()).is_some_and(complements)
}

/// Whether the place may say more of a value than its definition does.
fn is_affected(func: &Func, guards: &Guards, value: Value, at: Inst, depth: u32) -> bool {
    if value.is_const() {
        return false;
    }
    let by_definition = |inst| match func.op(inst) {
        Opcode::Phi => true,
        op if depth > 0 && (op.is_pure() || func.intrinsic(inst).is_pure()) => {
            func.operands(inst).iter().any(|&operand| is_affected(func, guards, operand, at, depth - 1))
        }
        _ => false,
    };
    guards.covers(func, value, at) || func.ty(value) == TypeId::PTR || value.as_inst().is_some_and(by_definition)
}

/// The third argument of a call such as `memcmp`, if it is a minimum.
fn limited_size(func: &Func, call: Inst) -> Option<Value> {
    func.operands(call)
        .get(3)
        .copied()
        .filter(|size| size.as_inst().is_some_and(|def| func.intrinsic(def) == Intrinsic::UMin))
}

fn examine(func: &Func, guards: &Guards, inst: Inst) -> Option<(&'static str, Change)> {
    let head = func.head(inst);
    let place = if func.intrinsic(inst).is_min_max() { past_assumptions(func, inst) } else { inst };
    let (operands, solver) = (func.operands(inst), Solver::new(func).at(guards, place));
    let range = |index: usize| solver.range(operands[index]).filter(|range| !range.is_empty());
    let non_negative = |index: usize| range(index).is_some_and(|range| range.is_non_negative());
    let divides_non_negatives = || non_negative(1) && (non_negative(0) || stays_non_negative(func, operands[0]));
    let flagged = |flags: Flags| {
        (!head.flags.contains(flags)).then(|| ("flags", Change::Head(head.with_flags(head.flags | flags))))
    };
    let as_op =
        |op: Opcode, flags: Flags| Some(("made unsigned", Change::Head(Head::new(op, head.ty).with_flags(flags))));
    if head.op == Opcode::Call && !func.intrinsic(inst).is_pure() {
        return Some(("sizes", Change::Operand(3, range(3)?.single()?)));
    }
    // Nothing follows about an operand that nothing is known of.
    let is_unknown = |&operand: &Value| {
        is_unconstrained(func, operand)
            && !guards.covers(func, operand, place)
            && !func.module.types.is_ptr(func.ty(operand))
    };
    if head.op != Opcode::Select && operands.iter().any(is_unknown) {
        return None;
    }
    match head.op {
        Opcode::ICmp if head.ty == TypeId::I1 => match solver.decide(inst.into()) {
            Some(truth) => Some(("compares", Change::Into(Value::bool(truth)))),
            None if head.predicate().is_signed()
                && !func.module.is_zero(operands[1])
                && non_negative(1)
                && non_negative(0) =>
            {
                Some((
                    "made unsigned",
                    Change::Head(Head::compare(head.predicate().to_unsigned(), head.ty).with_flags(Flags::SAMESIGN)),
                ))
            }
            None => upper_end_alone(func, &solver, inst).map(|change| ("ranges tested at one end", change)),
        },
        Opcode::Select => {
            if let Some(truth) = guards.mentions(operands[0]).then(|| solver.decide(operands[0])).flatten() {
                return Some(("selects", Change::Into(operands[if truth { 1 } else { 2 }])));
            }
            // As `flag != 0 ? flag : 1`, for a flag that is zero or one.
            let tests_arm =
                |compare| operands[1..].iter().any(|&arm| !arm.is_const() && arm == func.operand(compare, 0));
            if let Some(compare) = func.def(operands[0], Opcode::ICmp).filter(|&compare| tests_arm(compare))
                && let Some(other) = operands[1..].iter().copied().find(|arm| arm.is_const())
                && let truth = func.operand(compare, 0) == operands[1]
                && let known = Solver::new(func).assuming(operands[0], truth).range(func.operand(compare, 0))
                && known.and_then(|range| range.single()).is_some_and(|only| func.as_int(other) == Some(only))
            {
                return Some(("selects", Change::Into(other)));
            }
            // A flag that a loop has just tested, and now may set.
            let arm = (1..3).find(|&arm| operands[3 - arm].is_const() && is_tested(func, guards, operands[arm]))?;
            if !func.module.types.is_int(head.ty) {
                return None;
            }
            Some(("selects", Change::Operand(arm, range(arm)?.single()?)))
        }
        Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl if !head.flags.contains(Flags::NO_WRAP) => {
            let left = range(0).filter(|range| !range.is_full())?;
            flagged(left.no_wrap(head.op, range(1)?))
        }
        Opcode::SExt if non_negative(0) => as_op(Opcode::ZExt, Flags::NNEG),
        Opcode::ZExt if !head.flags.contains(Flags::NNEG) && non_negative(0) => flagged(Flags::NNEG),
        Opcode::AShr if non_negative(0) => as_op(Opcode::LShr, head.flags),
        // The complements then cancel, in a division that is spelled out to round down.
        Opcode::LShr if non_negative(0) => Some(("made signed", Change::Head(Head::new(Opcode::AShr, head.ty)))),
        Opcode::SDiv if divides_non_negatives() => as_op(Opcode::UDiv, head.flags),
        Opcode::SDiv if !head.flags.contains(Flags::EXACT) => {
            let divisor = func.as_int(operands[1]).filter(|divisor| divisor.is_power_of_two())?;
            (solver.tested_low_zeros(operands[0]) >= divisor.trailing_zeros()).then(|| flagged(Flags::EXACT))?
        }
        Opcode::SRem if divides_non_negatives() => as_op(Opcode::URem, head.flags),
        Opcode::URem if solver.compare(Predicate::Ult, operands[0], operands[1]) == Some(true) => {
            Some(("remainders", Change::Into(operands[0])))
        }
        Opcode::URem | Opcode::UDiv => {
            let divisor = func.as_int(operands[1]);
            let most = range(0).filter(|_| !divisor.is_some_and(Int::is_power_of_two))?.bounds(false)[1].unsigned_abs();
            if let Some(divisor) = divisor.filter(|divisor| head.op == Opcode::URem && most / 2 < divisor.unsigned()) {
                let width = if most.max(divisor.unsigned()) < 256 { divisor.width().min(8) } else { divisor.width() };
                return Some(("remainders", Change::OneSubtraction(width)));
            }
            let fits = head.ty == TypeId::I64 && most <= u32::MAX.into() && range(1)?.fits(32, false);
            fits.then_some(("divisions narrowed", Change::Narrow))
        }
        Opcode::And if guards.mentions(operands[0]) => {
            let mask = func.as_int(operands[1]).filter(|mask| mask.is_low_mask())?;
            (range(0)?.bounds(false)[1] as u128 <= mask.unsigned()).then(|| ("masks", Change::Into(operands[0])))
        }
        Opcode::Trunc if !head.flags.contains(Flags::NO_WRAP) => {
            let (source, width): (Range, u32) = (range(0)?, func.module.types.scalar_bits(head.ty));
            let flag = |signed, flag| if source.fits(width, signed) { flag } else { Flags::NONE };
            flagged(flag(false, Flags::NUW) | flag(true, Flags::NSW))
        }
        Opcode::Call => {
            let predicate = match func.intrinsic(inst) {
                Intrinsic::UMin => Predicate::Ule,
                Intrinsic::UMax => Predicate::Uge,
                Intrinsic::SMin => Predicate::Sle,
                Intrinsic::SMax => Predicate::Sge,
                other => {
                    let (op, flag) = other.checked_operation()?;
                    return range(1)?
                        .no_wrap(op, range(2)?)
                        .contains(flag)
                        .then_some(("overflow checks", Change::Unchecked(op, flag)));
                }
            };
            let chosen = [(1, 2), (2, 1)]
                .into_iter()
                .find(|&(one, other)| solver.compare(predicate, operands[one], operands[other]) == Some(true))?;
            Some(("minima and maxima", Change::Into(operands[chosen.0])))
        }
        _ => None,
    }
}

/// For a test of a range that its subject cannot lie below, as in the later arms of a `match` on ranges.
fn upper_end_alone(func: &Func, solver: &Solver, compare: Inst) -> Option<Change> {
    let ([distance, length], predicate) = (func.leading(compare), func.head(compare).predicate());
    let is_range = matches!(predicate, Predicate::Ult | Predicate::Ugt) && func.has_one_use(distance);
    let [subject, offset] = func.leading(func.def(distance, Opcode::Add).filter(|_| is_range)?);
    let (offset, length) = (func.as_int(offset)?, func.as_int(length)?);
    let (start, range) = (Int::zero(offset.width()) - offset, solver.range(subject).filter(|range| !range.is_empty())?);
    [(false, predicate), (true, predicate.to_signed())].into_iter().find_map(|(signed, predicate)| {
        let [first, end] =
            [start, start + length].map(|int| if signed { int.signed() } else { int.unsigned() as i128 });
        (first <= range.bounds(signed)[0] && first <= end).then_some(Change::Compare(
            predicate,
            subject,
            start + length,
        ))
    })
}

/// The latest place nearby that is sure to be reached from an instruction, since only computations and assumptions lie
/// between. What holds there holds here.
fn past_assumptions(func: &Func, inst: Inst) -> Inst {
    let is_passed = |&inst: &Inst| func.op(inst).is_pure() || func.intrinsic(inst) == Intrinsic::Assume;
    let after = std::iter::successors(func.next(inst), |&inst| func.next(inst)).take(MAX_LOOK_AHEAD);
    after.take_while(is_passed).last().and_then(|last| func.next(last)).unwrap_or(inst)
}

fn apply(func: &mut Func, inst: Inst, change: Change) {
    match change {
        Change::Into(value) => func.replace(inst, value),
        Change::Operand(index, int) => {
            let ty = func.ty(func.operand(inst, index));
            let constant = func.module.int_value(ty, int);
            func.set_operand(inst, index, constant);
        }
        Change::Compare(predicate, subject, bound) => {
            let bound = func.module.int_value(func.ty(subject), bound);
            let compare = Builder::new(func, inst).compare(predicate, subject, bound);
            func.replace(inst, compare);
        }
        Change::Head(head) => {
            func.set_head(inst, head);
            func.mark_users_dirty(inst.into());
        }
        Change::OneSubtraction(width) => {
            let (operands, ty, narrow) = (func.leading::<2>(inst), func.head(inst).ty, func.module.types.int(width));
            let mut builder = Builder::new(func, inst);
            let [dividend, divisor] = operands.map(|operand| builder.resize(operand, narrow, false));
            // The difference wraps to more than the dividend if that is the remainder already.
            let dividend = builder.freeze(dividend);
            let less = builder.binary(Opcode::Sub, Flags::NONE, dividend, divisor);
            let remainder = builder.intrinsic(Intrinsic::UMin, &[dividend, less]);
            let remainder = builder.resize(remainder, ty, false);
            func.replace(inst, remainder);
        }
        Change::Narrow => {
            let (head, operands) = (func.head(inst), func.leading::<2>(inst));
            let mut builder = Builder::new(func, inst);
            let [dividend, divisor] = operands.map(|operand| builder.resize(operand, TypeId::I32, false));
            let narrow = builder.binary(head.op, head.flags, dividend, divisor);
            let wide = builder.resize(narrow, head.ty, false);
            func.replace(inst, wide);
        }
        Change::Unchecked(op, flag) => {
            let ([_, left, right], ty) = (func.leading(inst), func.head(inst).ty);
            let result_type = func.ty(left);
            let poison = func.module.poison(result_type);
            let pair = func.module.add_constant(ty, Const::Aggregate(&[poison, Value::FALSE]));
            let mut builder = Builder::new(func, inst);
            let result = builder.binary(op, flag, left, right);
            let pair = builder.emit(Head::new(Opcode::InsertValue, ty), &[pair, result, Value::index(0)]);
            func.replace(inst, pair);
        }
    }
}
