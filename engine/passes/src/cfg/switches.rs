//! Switches: folding them, and growing them from chains of comparisons with one value.

use irmill_analysis::range::Range;
use irmill_ir::{Block, Flags, Func, Head, Inst, Int, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use crate::edit::cfg::{copy_incoming, cut_off, keep_only_edge, keep_only_loop_hints, remove_cases};
use crate::edit::{Builder, erase_if_dead};

/// A switch with more cases does not take in further comparisons.
const MAX_ABSORBING: usize = 128;

type Cases = SmallVec<[(Value, Block); 8]>;

pub(super) fn is_dead_end(func: &Func, block: Block) -> bool {
    func.first(block).is_some_and(|first| func.op(first) == Opcode::Unreachable)
}

pub(super) fn simplify(func: &mut Func, block: Block) -> Option<&'static str> {
    let switch = func.terminator(block);
    let (value, default) = (func.operand(switch, 0), func.target(switch, 1));
    if func.module.is_undef_or_poison(value) {
        cut_off(func, switch);
        return Some("branches folded");
    }
    if func.as_int(value).is_some() || func.cases(switch).len() == 0 {
        let target = func.cases(switch).find(|&(case, _)| case == value).map_or(default, |(_, target)| target);
        keep_only_edge(func, block, target);
        return Some("branches folded");
    }
    if remove_cases(func, switch, |_, _, target| target == default) > 0 {
        return Some("switches narrowed");
    }
    into_branch(func, switch).map(|()| "switches made branches")
}

/// Numbers that one compare tells from all others.
enum CaseSet {
    Run {
        start: Int,
        count: Int,
    },
    /// All that equal `fixed` outside the bits of `free`.
    Pattern {
        fixed: Int,
        free: Int,
    },
}

impl CaseSet {
    fn of(width: u32, cases: &[Int]) -> Option<Self> {
        let run = Range::covering(width, cases.iter().map(|case| [case.unsigned() as u64; 2])).as_run();
        if let Some((start, count)) = run.filter(|(_, count)| count.unsigned() == cases.len() as u128) {
            return Some(Self::Run { start, count });
        }
        let first = *cases.first()?;
        let free = cases.iter().fold(Int::zero(width), |free, &case| free | case ^ first);
        // Cases are distinct, so this many are every choice of the free bits.
        let is_whole = 1_usize.checked_shl(free.count_ones()) == Some(cases.len());
        is_whole.then_some(Self::Pattern { fixed: first & !free, free })
    }

    fn test(self, builder: &mut Builder, value: Value, ty: TypeId) -> Value {
        match self {
            Self::Run { start, count } => builder.is_in_run(value, start, count),
            Self::Pattern { fixed, free } => {
                let rest = builder.binary_by(Opcode::And, Flags::NONE, value, (!free).signed());
                let fixed = builder.int(ty, fixed.signed());
                builder.compare(Predicate::Eq, rest, fixed)
            }
        }
    }
}

/// Turns a switch with two live targets into a branch, if one compare tells the cases for one of them.
fn into_branch(func: &mut Func, switch: Inst) -> Option<()> {
    let (block, value, default) = (func.block_of(switch), func.operand(switch, 0), func.target(switch, 1));
    let (_, first) = func.cases(switch).next()?;
    let second = func.cases(switch).map(|(_, target)| target).find(|&target| target != first);
    let otherwise = if is_dead_end(func, default) { second } else { Some(default) };
    let Some(otherwise) = otherwise else {
        keep_only_edge(func, block, first);
        return Some(());
    };
    if func.cases(switch).any(|(_, target)| target != first && target != otherwise) {
        return None;
    }
    let ty = func.ty(value);
    let width = func.module.types.int_width(ty).filter(|&width| width <= Range::MAX_WIDTH)?;
    let set_to = |wanted: Block| {
        let cases = func.cases(switch).filter(|&(_, target)| target == wanted);
        CaseSet::of(width, &cases.map(|(case, _)| func.as_int(case)).collect::<Option<SmallVec<[Int; 8]>>>()?)
    };
    let by_first = set_to(first).map(|set| (set, [first, otherwise]));
    let (set, targets) =
        by_first.or_else(|| Some((set_to(otherwise).filter(|_| otherwise != default)?, [otherwise, first])))?;

    let condition = set.test(&mut Builder::new(func, switch), value, ty);
    let mut dropped: SmallVec<[Block; 8]> = func.successors(block).collect();
    for kept in targets {
        dropped.swap_remove(dropped.iter().position(|&target| target == kept)?);
    }
    dropped.into_iter().for_each(|target| func.remove_incoming_edge(target, block));
    func.redefine(switch, Head::new(Opcode::CondBr, TypeId::VOID), &[condition, targets[0].into(), targets[1].into()]);
    keep_only_loop_hints(func, switch);
    Some(())
}

/// The value that a terminator compares with constants.
#[inline]
fn tested_value(func: &Func, last: Inst) -> Option<Value> {
    match func.op(last) {
        Opcode::Switch => Some(func.operand(last, 0)),
        Opcode::CondBr => {
            let compare = func.def(func.operand(last, 0), Opcode::ICmp)?;
            let is_case =
                func.head(compare).predicate().is_equality() && func.as_int(func.operand(compare, 1)).is_some();
            (is_case && func.has_one_use(compare.into())).then(|| func.operand(compare, 0))
        }
        _ => None,
    }
}

/// The cases and default of a terminator that has a tested value.
fn as_switch(func: &Func, last: Inst) -> (Cases, Block) {
    match func.def(func.operand(last, 0), Opcode::ICmp).filter(|_| func.op(last) == Opcode::CondBr) {
        Some(compare) => {
            let [equal, other] = if func.head(compare).predicate() == Predicate::Eq { [1, 2] } else { [2, 1] };
            (Cases::from_slice(&[(func.operand(compare, 1), func.target(last, equal))]), func.target(last, other))
        }
        None => (func.cases(last).collect(), func.target(last, 1)),
    }
}

/// If a block's default only goes on comparing the same value, takes its cases in.
pub(super) fn absorb_comparison(func: &mut Func, block: Block) -> Option<&'static str> {
    let last = func.terminator(block);
    let value = tested_value(func, last).filter(|_| func.operands(last).len() <= 2 * MAX_ABSORBING)?;
    let only_tests = |next: Block| {
        let (first, end) = (func.first(next), func.terminator(next));
        next != block
            && func.predecessor_count(next) == 1
            && tested_value(func, end) == Some(value)
            && (first == Some(end)
                || func.op(end) == Opcode::CondBr
                    && first == func.previous(end)
                    && first == func.operand(end, 0).as_inst())
    };
    func.successors(block).take(2).find(|&next| only_tests(next))?;
    let (mut cases, next) = Some(as_switch(func, last)).filter(|&(_, default)| only_tests(default))?;
    let (mut more, default) = as_switch(func, func.terminator(next));
    more.retain(|(case, _)| cases.iter().all(|(earlier, _)| earlier != case));
    let gained = || more.iter().map(|&(_, target)| target).chain([default]);
    if !gained().all(|target| target != next && super::merge::can_skip(func, block, next, target)) {
        return None;
    }
    gained().for_each(|target| copy_incoming(func, target, next, block, |value| value));
    cases.extend(more);
    redefine_as_switch(func, last, value, default, cases.into_iter());
    crate::edit::cfg::remove_block(func, next);
    Some("comparisons joined into switches")
}

/// Turns a branch on `x == a || x == b …`, or on its negation, into a switch.
pub(super) fn from_condition(func: &mut Func, block: Block) -> Option<&'static str> {
    let (condition, targets) = func.branch(block)?;
    let any = match func.operands(condition.as_inst()?) {
        [_, _] if func.op_of(condition).is_bitwise() => func.op_of(condition) == Opcode::Or,
        &[_, second, _] if func.op_of(condition) == Opcode::Select => second == Value::TRUE,
        _ => return None,
    };
    let (mut parts, mut cases, mut subject) =
        (SmallVec::<[Value; 8]>::from_slice(&[condition]), SmallVec::<[Value; 8]>::new(), None);
    while let Some(part) = parts.pop() {
        let inst = part.as_inst().filter(|_| func.has_one_use(part) && cases.len() + parts.len() < MAX_ABSORBING)?;
        match (func.op(inst), func.operands(inst), any) {
            (Opcode::Or, &[left, right], true) | (Opcode::Select, &[left, Value::TRUE, right], true) => {
                parts.extend([right, left])
            }
            (Opcode::And, &[left, right], false) | (Opcode::Select, &[left, right, Value::FALSE], false) => {
                parts.extend([right, left])
            }
            (Opcode::ICmp, &[value, case], _)
                if func.as_int(case).is_some() && *subject.get_or_insert(value) == value =>
            {
                let wanted = if any { Predicate::Eq } else { Predicate::Ne };
                (func.head(inst).predicate() == wanted)
                    .then(|| cases.extend(Some(case).filter(|case| !cases.contains(case))))?;
            }
            _ => return None,
        }
    }
    let [matched, default] = if any { targets } else { [targets[1], targets[0]] };
    let subject = subject.filter(|_| cases.len() > 1)?;
    (1..cases.len()).for_each(|_| copy_incoming(func, matched, block, block, |value| value));
    redefine_as_switch(func, func.terminator(block), subject, default, cases.into_iter().map(|case| (case, matched)));
    Some("comparisons joined into switches")
}

fn redefine_as_switch(
    func: &mut Func,
    last: Inst,
    value: Value,
    default: Block,
    cases: impl Iterator<Item = (Value, Block)>,
) {
    let pairs = cases.flat_map(|(case, target)| [case, target.into()]);
    let operands: SmallVec<[Value; 16]> = [value, default.into()].into_iter().chain(pairs).collect();
    let condition = func.operand(last, 0);
    func.redefine(last, Head::new(Opcode::Switch, TypeId::VOID), &operands);
    keep_only_loop_hints(func, last);
    erase_if_dead(func, condition);
}
