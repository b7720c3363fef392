//! `constraint-elimination`: removes the checks that linear relations between values show to pass, bounds checks
//! above all.

use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::poison::is_never_undef;
use irmill_analysis::range::is_unconstrained;
use irmill_analysis::solver::{Guards, Prover, Solver, implied_parts};
use irmill_ir::{Block, Flags, Func, Head, Inst, Int, Intrinsic, Opcode, Predicate, Value};
use smallvec::{SmallVec, smallvec};

use super::propagate::{chooser, outcome};
use crate::Context;
use crate::edit::cfg::{keep_only_edge, set_incoming};
use crate::edit::{Builder, erase_if_dead};

/// How many parts of one condition are looked at.
const MAX_PARTS: usize = 6;

/// A compare that is sure to have this truth where this instruction needs it.
type Passed = (Inst, Value, bool);

pub fn eliminate_checks(func: &mut Func, cx: &mut Context) {
    let (dom, loops) = (cx.dom(func), cx.loops(func));
    let [only_loops, only_latches] = ["loops", "latches"].map(|name| cx.has_parameter(name));
    // A proof takes long, so it is tried where a test is likely to be idle and to cost something.
    let mut checks: Vec<(Block, bool)> = loops.all().filter_map(|id| compound_latch(func, &loops, id)).collect();
    let (mut remainders, mut halvings) = (Vec::new(), Vec::new());
    if !only_latches {
        let heat = cx.heat(func);
        let is_wanted = |&&block: &&Block| heat.is_hot(block) && !(only_loops && loops.is_empty());
        checks.extend(
            dom.reverse_postorder().iter().filter(is_wanted).filter_map(|&block| guard_of_failure(func, block)),
        );
        checks.extend(loops.all().filter(|&id| heat.is_hot_loop(id)).flat_map(|id| side_exits(func, &loops, id)));
        checks.sort_unstable();
        checks.dedup_by_key(|&mut (block, _)| block);
        let is_reached = |&inst: &Inst| dom.is_reachable(func.block_of(inst));
        remainders.extend(func.insts_of([Opcode::URem]).filter(is_reached).filter(|&inst| may_wrap_once(func, inst)));
        let is_repeated = |&inst: &Inst| loops.innermost(func.block_of(inst)).is_some_and(|id| heat.is_hot_loop(id));
        halvings.extend(func.insts_of([Opcode::SDiv]).filter(is_repeated).filter(|&inst| halves_span(func, inst)));
    }
    let mut passed = Vec::new();
    if !checks.is_empty() || !remainders.is_empty() || !halvings.is_empty() {
        let guards = Guards::new(func, &dom);
        let mut prover = Prover::new(func, &guards);
        for &(block, truth) in &checks {
            find_passing_parts(func, &mut prover, func.terminator(block), truth, &mut passed);
        }
        remainders.retain(|&remainder| prover.proves(Predicate::Ule, func.leading(remainder), remainder, None));
        halvings.retain(|&halving| has_non_negative_dividend(func, &mut prover, halving));
    }
    let steps: usize = loops.all().map(|id| decide_steps(func, &loops, id)).sum();
    cx.count_many("steps decided", steps);
    cx.count_many("remainders", remainders.len());
    cx.count_many("made unsigned", halvings.len());
    cx.count_many("compares proved", passed.len());
    cx.is_reshaped |= only_latches && steps + passed.len() > 0;
    remainders.into_iter().for_each(|remainder| wrap_by_select(func, remainder));
    for halving in halvings {
        let head = func.head(halving);
        func.set_head(halving, Head::new(Opcode::UDiv, head.ty).with_flags(head.flags));
    }
    // A proof may rest on a check that is itself idle, which then holds whether it is made or not.
    for &(user, compare, truth) in &passed {
        func.replace_operand(user, compare, Value::bool(truth));
    }
    for (user, compare, truth) in passed {
        if func.op(user) == Opcode::CondBr {
            let (block, target) = (func.block_of(user), func.target(user, if truth { 1 } else { 2 }));
            keep_only_edge(func, block, target);
        }
        erase_if_dead(func, compare);
    }
}

/// A block that may go on to fail, and the truth with which it does not.
fn guard_of_failure(func: &Func, block: Block) -> Option<(Block, bool)> {
    let (_, targets) = func.branch(block)?;
    Some((block, targets.iter().position(|&target| is_failure(func, target))? == 1))
}

/// A latch that tests several things, and the truth with which it goes round.
fn compound_latch(func: &Func, loops: &Loops, id: Loop) -> Option<(Block, bool)> {
    let latch = loops.latch(func, id)?;
    let (condition, [if_true, _]) = func.branch(latch)?;
    let truth = if_true == loops.header(id);
    (implied_parts(func, condition, truth).len() == 2).then_some((latch, truth))
}

/// The blocks other than its latch that leave a small loop, each with the truth with which it stays.
fn side_exits(func: &Func, loops: &Loops, id: Loop) -> SmallVec<[(Block, bool); 2]> {
    if !loops.is_innermost(id) || !(2..=MAX_PARTS).contains(&loops.exits(func, id).count()) {
        return SmallVec::new();
    }
    let exits = loops.exits(func, id).filter(|&(from, _)| loops.latch(func, id) != Some(from));
    exits.filter_map(|(from, to)| Some((from, func.branch(from)?.1[1] == to))).collect()
}

/// Gives a phi the one outcome of a choice that can come round the back edge, as in a loop over an inclusive range.
fn decide_steps(func: &mut Func, loops: &Loops, id: Loop) -> usize {
    let (header, Some(latch)) = (loops.header(id), loops.latch(func, id)) else { return 0 };
    let decided = |phi: Inst| {
        let choice = func.incoming_from(phi, latch)?.as_inst()?;
        let truth = Solver::new(func).leaving(latch, header).decide(chooser(func, choice)?)?;
        Some((phi, choice, truth))
    };
    let steps: SmallVec<[_; 2]> = func.phis(header).filter_map(decided).collect();
    for &(phi, choice, truth) in &steps {
        let outcome = outcome(func, choice, truth);
        set_incoming(func, phi, latch, outcome);
    }
    steps.len()
}

/// Whether a division halves a sum or difference of bounds that a loop moves, as a binary search does.
fn halves_span(func: &Func, division: Inst) -> bool {
    let [span, divisor] = func.leading(division);
    let bounds = span.as_inst().filter(|&span| matches!(func.op(span), Opcode::Add | Opcode::Sub));
    func.as_int(divisor).is_some_and(|divisor| divisor.signed() == 2)
        && bounds.is_some_and(|bounds| func.operands(bounds).iter().any(|&bound| func.op_of(bound) == Opcode::Phi))
}

/// A sum is taken term by term, since it is each bound that a loop keeps from being negative.
fn has_non_negative_dividend(func: &Func, prover: &mut Prover, division: Inst) -> bool {
    let (dividend, Some(zero)) = (&func.operands(division)[..1], Value::try_small(func.ty(division), 0)) else {
        return false;
    };
    let sum = func.def(dividend[0], Opcode::Add).filter(|&sum| func.flags(sum).contains(Flags::NSW));
    let terms = sum.map_or(dividend, |sum| func.operands(sum));
    terms.iter().all(|&term| prover.proves(Predicate::Sge, [term, zero], division, None))
}

fn may_wrap_once(func: &Func, remainder: Inst) -> bool {
    let [dividend, divisor] = func.leading(remainder);
    let step = func.def(dividend, Opcode::Add).and_then(|add| func.as_int(func.operand(add, 1)));
    step.is_some_and(Int::is_one) && !divisor.is_const()
}

/// For a remainder whose dividend is at most the divisor, as in a ring buffer or a hash table.
fn wrap_by_select(func: &mut Func, remainder: Inst) {
    let ([dividend, divisor], ty) = (func.leading(remainder), func.ty(remainder));
    // A frozen counter would be no induction.
    let is_steady = is_never_undef(func, dividend);
    let mut builder = Builder::new(func, remainder);
    let (dividend, zero) = (if is_steady { dividend } else { builder.freeze(dividend) }, builder.int(ty, 0));
    let is_inside = builder.compare(Predicate::Ult, dividend, divisor);
    let wrapped = builder.select(is_inside, dividend, zero);
    func.replace(remainder, wrapped);
}

/// Whether a block panics, throws or aborts.
fn is_failure(func: &Func, block: Block) -> bool {
    let ends = |block: Block| func.op(func.terminator(block)) == Opcode::Unreachable;
    let last = func.terminator(block);
    match func.op(last) {
        Opcode::Br | Opcode::Invoke => func.successors(block).next().is_some_and(ends),
        _ => ends(block),
    }
}

/// Lists the compares in a branch's condition that are sure to have the truth that it needs. The second of two parts
/// matters only if the first has its truth.
fn find_passing_parts(func: &Func, prover: &mut Prover, branch: Inst, truth: bool, passed: &mut Vec<Passed>) {
    let mut parts: SmallVec<[_; MAX_PARTS]> = smallvec![((branch, func.operand(branch, 0), truth), None)];
    let mut next = 0;
    while let Some(&(part @ (_, condition, truth), given)) = parts.get(next).filter(|_| next < MAX_PARTS) {
        next += 1;
        let Some(inst) = condition.as_inst() else { continue };
        if func.op(inst) == Opcode::ICmp {
            let predicate = func.head(inst).predicate();
            let predicate = if truth { predicate } else { predicate.inverse() };
            passed.extend(
                (is_relational(func, inst) && prover.proves(predicate, func.leading(inst), branch, given))
                    .then_some(part),
            );
        } else if func.has_one_use(condition) {
            match implied_parts(func, condition, truth)[..] {
                [(only, truth)] => parts.push(((inst, only, truth), given)),
                [first, second] if first.0 != second.0 => {
                    parts.extend([((inst, first.0, first.1), given), ((inst, second.0, second.1), Some(first))]);
                }
                _ => {}
            }
        }
    }
}

/// False where ranges have had their say already: a test against a constant follows from a relation only if it is of a
/// difference or of a counter, and what comes from memory or a call is related to nothing unless arithmetic or another
/// test uses it.
fn is_relational(func: &Func, compare: Inst) -> bool {
    let [left, right] = func.leading(compare);
    // A failed check hands its operands to the call that reports them.
    let is_sink = |user: Inst| {
        matches!(func.op(user), Opcode::Store | Opcode::Gep)
            || func.op(user).is_call() && func.intrinsic(user) == Intrinsic::None
    };
    let is_stranger =
        |side: Value| is_unconstrained(func, side) && func.users(side).all(|user| user == compare || is_sink(user));
    match func.op_of(left) {
        _ if is_stranger(left) || is_stranger(right) => false,
        Opcode::Sub | Opcode::Select | Opcode::Phi | Opcode::Add => func.as_int(right).is_some() || !right.is_const(),
        _ => !right.is_const(),
    }
}
