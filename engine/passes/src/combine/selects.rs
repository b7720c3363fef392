//! Selects of any type: what their conditions say of their arms, and operations that move through them.

use irmill_analysis::floats::{is_ieee, number};
use irmill_analysis::solver::Solver;
use irmill_ir::{Const, Func, Inst, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::lanes::{is_lanewise, shuffle};
use super::phis::Operands;
use super::{Folded, in_place, into};
use crate::edit::{Builder, erase_if_dead};
use crate::simplify::simplify;

#[inline]
pub(super) fn fold(func: &mut Func, inst: Inst) -> Folded {
    match func.op(inst) {
        Opcode::Select => [
            settle_arm,
            settle_flag,
            settle_inner_select,
            with_constant_lanes,
            zero_offset,
            common_operation,
            masked_load,
            exchanged,
        ]
        .into_iter()
        .find_map(|fold| fold(func, inst)),
        op if op.is_binary() || op.is_compare() || op == Opcode::Call => {
            without_trap(func, inst).or_else(|| of_two_selects(func, inst)).or_else(|| blend(func, inst))
        }
        _ => None,
    }
}

/// An arm that is only taken where a value equals another can be simplified with that other.
fn settle_arm(func: &mut Func, select: Inst) -> Folded {
    let compare = func.operand(select, 0).as_inst().filter(|&compare| func.op(compare).is_compare())?;
    let ([tested, known], predicate) = (func.leading(compare), func.head(compare).predicate());
    let side = match predicate {
        Predicate::Eq | Predicate::Oeq => 1,
        Predicate::Ne | Predicate::Une => 2,
        _ => return None,
    };
    let arm = func
        .operand(select, side)
        .as_inst()
        .filter(|&arm| is_lanewise(func, arm) && func.operands(arm).contains(&tested))?;
    // Equal pointers may reach different objects, and equal floats may be different zeros.
    let is_zero = number(func.module, known) == Some(0.0);
    let is_same = match predicate.is_float() {
        true => number(func.module, known).is_some() && is_ieee(func),
        false => {
            func.module.types.is_int(func.module.types.scalar(func.ty(known)))
                && (!known.is_const() || func.module.as_splat_int(known).is_some())
        }
    };
    if !is_same {
        return None;
    }
    let (head, operands) = (func.head(arm), func.copy_operands(arm));
    let with = |func: &mut Func, known: Value| {
        let operands: Operands =
            operands.iter().map(|&operand| if operand == tested { known } else { operand }).collect();
        simplify(func, head, &operands).or_else(|| super::floats::without_identity(func, head, &operands))
    };
    // A variable may be undef, and then its uses need not agree. A constant result is one that they can agree on.
    let simpler = with(func, known).filter(|simpler| known.is_const() || simpler.is_const())?;
    if is_zero {
        let other = super::floats::negated_constant(func, known)?;
        with(func, other).filter(|&same| same == simpler)?;
    }
    func.set_operand(select, side, simpler);
    in_place("arms settled")
}

/// A phi that has only two values, such as a flag in an `int`, is the one where it is not the other.
fn settle_flag(func: &mut Func, select: Inst) -> Folded {
    let condition = func.operand(select, 0);
    let compare = func.def(condition, Opcode::ICmp).filter(|&compare| func.head(compare).predicate().is_equality())?;
    let ([flag, other], is_ne) = (func.leading(compare), func.head(compare).predicate() == Predicate::Ne);
    let side = if is_ne { 1 } else { 2 };
    if func.operand(select, side) != flag || func.op_of(flag) != Opcode::Phi || func.as_int(other).is_none() {
        return None;
    }
    let known = Solver::new(func).assuming(condition, is_ne).range(flag)?.single()?;
    let ty = func.ty(flag);
    let known = Builder::new(func, select).int(ty, known.signed());
    func.set_operand(select, side, known);
    in_place("arms settled")
}

/// In an arm that nothing else uses, a select on the same condition is decided.
fn settle_inner_select(func: &mut Func, select: Inst) -> Folded {
    let condition = func.operand(select, 0);
    let (arm, index, side, inner) = (1..=2).find_map(|side| {
        let arm = func.operand(select, side).as_inst().filter(|&arm| func.has_one_use(arm.into()))?;
        let is_harmless = func.op(arm) == Opcode::Gep || is_lanewise(func, arm) && !func.op(arm).is_int_division();
        let is_twin = |&(_, &operand): &(usize, &Value)| {
            func.def(operand, Opcode::Select).is_some_and(|inner| func.operand(inner, 0) == condition)
        };
        let (index, inner) = func.operands(arm).iter().enumerate().find(is_twin).filter(|_| is_harmless)?;
        Some((arm, index, side, inner.as_inst()?))
    })?;
    let chosen = func.operand(inner, side);
    func.set_operand(arm, index, chosen);
    erase_if_dead(func, inner.into());
    in_place("arms settled")
}

/// A vector of constant conditions makes a shuffle.
fn with_constant_lanes(func: &mut Func, select: Inst) -> Folded {
    let [conditions, if_true, if_false] = func.leading(select);
    let Const::Aggregate(lanes) = func.module.constant(conditions)? else { return None };
    let source = |(lane, &truth): (u32, &Value)| {
        Some(Some(lane + if func.as_int(truth)?.is_one() { 0 } else { lanes.len() as u32 }))
    };
    let mask = (0..).zip(lanes).map(source).collect::<Option<Vec<_>>>()?;
    into("blends", shuffle(&mut Builder::new(func, select), [if_true, if_false], &mask))
}

/// `i == 0 ? p : p + i` is the second arm, which is `p` for that index whatever its flags.
fn zero_offset(func: &mut Func, select: Inst) -> Folded {
    let [condition, if_true, if_false] = func.leading(select);
    let compare = func.def(condition, Opcode::ICmp).filter(|&compare| func.head(compare).predicate().is_equality())?;
    let [base, moved] =
        if func.head(compare).predicate() == Predicate::Eq { [if_true, if_false] } else { [if_false, if_true] };
    let [index, zero] = func.leading(compare);
    let is_same = func.operands(func.def(moved, Opcode::Gep)?) == [base, index] && func.module.is_zero(zero);
    into("arms settled", is_same.then_some(moved)?)
}

/// Two arms that are the same operation but for one operand: that operand is chosen, and the operation done once.
fn common_operation(func: &mut Func, select: Inst) -> Folded {
    let [condition, arms @ ..] = func.leading::<3>(select);
    let [first, second] = arms.map(|arm| arm.as_inst().filter(|_| func.has_one_use(arm)));
    let (first, second) = first.zip(second).filter(|&(first, second)| func.op(first) == func.op(second))?;
    let is_local = |arm: Inst| func.block_of(arm) == func.block_of(select);
    let head = func.head(first).with_flags(func.flags(first) & func.flags(second));
    let (mut ours, mut theirs) =
        (Operands::from_slice(func.operands(first)), Operands::from_slice(func.operands(second)));
    let is_address = head.op == Opcode::Gep && func.ty(condition) == TypeId::I1 && ours[1..] == theirs[1..];
    if !(is_lanewise(func, first) || is_address)
        || func.head(second).with_flags(head.flags) != head
        || ours.len() != theirs.len()
        || !is_local(first)
        || !is_local(second)
    {
        return None;
    }
    if head.op.is_commutative() && (ours[0] == theirs[1] || ours[1] == theirs[0]) {
        theirs.swap(0, 1);
    }
    let mut differing = (0..ours.len()).filter(|&index| ours[index] != theirs[index]);
    let index = differing.next().filter(|_| differing.next().is_none())?;
    let (if_true, if_false) = (ours[index], theirs[index]);
    // A constant is worth more where it is, and a chosen stack slot cannot be promoted.
    let is_fixed = |value: Value| value.is_const() || func.op_of(value) == Opcode::Alloca;
    // Both divisions ran, so neither choice traps, but a poison condition would make a divisor of poison.
    let may_trap = head.op.is_int_division() && (index == 1 || matches!(head.op, Opcode::SDiv | Opcode::SRem));
    if is_fixed(if_true) || is_fixed(if_false) || func.ty(if_true) != func.ty(if_false) || head.op == Opcode::Trunc {
        return None;
    }
    let mut builder = Builder::new(func, select);
    let condition = if may_trap { builder.freeze(condition) } else { condition };
    ours[index] = builder.select(condition, if_true, if_false);
    into("selects of operands", builder.emit(head, &ours))
}

/// A masked load fills the lanes that it leaves out by itself.
fn masked_load(func: &mut Func, select: Inst) -> Folded {
    let [condition, arms @ ..] = func.leading::<3>(select);
    let is_masked = |arm: Value| {
        arm.as_inst()
            .is_some_and(|load| matches!(func.intrinsic(load), Intrinsic::MaskedLoad | Intrinsic::MaskedGather))
    };
    let side = (0..2).find(|&side| is_masked(arms[side]) && func.has_one_use(arms[side]))?;
    let (load, other) = (arms[side].as_inst()?, arms[1 - side]);
    let mask = func.operand(load, 2);
    let is_negation = func
        .def(mask, Opcode::Xor)
        .is_some_and(|xor| func.operand(xor, 0) == condition && is_true(func, func.operand(xor, 1)));
    let is_ready =
        other.as_inst().is_none_or(|def| func.block_of(def) == func.block_of(load) && func.comes_before(def, load));
    if !is_ready || !(if side == 0 { mask == condition } else { is_negation }) {
        return None;
    }
    func.set_operand(load, 3, other);
    into("masked loads", load)
}

fn is_true(func: &Func, value: Value) -> bool {
    func.module.as_splat_int(value).is_some_and(|int| int.is_all_ones())
}

/// An integer exchange succeeds only if it has found what it expected.
fn exchanged(func: &mut Func, select: Inst) -> Folded {
    let [condition, if_true, if_false] = func.leading(select);
    let [exchange, _] = func.leading(func.def(condition, Opcode::ExtractValue)?);
    let expected = func.operand(func.def(exchange, Opcode::CmpXchg)?, 1);
    let is_found = |value: Value| {
        func.def(value, Opcode::ExtractValue).is_some_and(|member| func.operands(member) == [exchange, Value::index(0)])
    };
    let is_same = is_found(if_true) && if_false == expected || is_found(if_false) && if_true == expected;
    into("arms settled", Some(if_false).filter(|_| is_same && func.module.types.is_int(func.ty(expected)))?)
}

/// A divisor is never the arm that is zero.
fn without_trap(func: &mut Func, division: Inst) -> Folded {
    let [_, arms @ ..] = func.leading::<3>(
        func.op(division).is_int_division().then(|| func.def(func.operand(division, 1), Opcode::Select))??,
    );
    let zero = arms.iter().position(|&arm| func.module.is_zero(arm))?;
    func.set_operand(division, 1, arms[1 - zero]);
    in_place("arms settled")
}

/// An operation on two selects with one condition is done on each pair of arms, if those fold or are the same pair.
fn of_two_selects(func: &mut Func, inst: Inst) -> Folded {
    let &[.., left, right] = func.operands(inst) else { return None };
    let ([condition, a, b], [other, c, d]) =
        (func.leading(func.def(left, Opcode::Select)?), func.leading(func.def(right, Opcode::Select)?));
    let (head, all) = (func.head(inst), func.copy_operands(inst));
    let with = |pair: [Value; 2]| all[..all.len() - 2].iter().copied().chain(pair).collect::<Operands>();
    if condition != other || !is_lanewise(func, inst) || head.op.is_int_division() {
        return None;
    }
    use Intrinsic::{MaxNum, Maximum, MinNum, Minimum};
    let commutes = head.op.is_commutative()
        || func.intrinsic(inst).is_min_max()
        || matches!(func.intrinsic(inst), MinNum | MaxNum | Minimum | Maximum);
    if commutes && [a, b] == [d, c] {
        return into("operations on selects", Builder::new(func, inst).emit(head, &with([a, b])));
    }
    let folded = [[a, c], [b, d]].map(|pair| simplify(func, head, &with(pair)));
    if folded == [None; 2] || folded.contains(&None) && !(func.has_one_use(left) && func.has_one_use(right)) {
        return None;
    }
    let mut builder = Builder::new(func, inst);
    let [if_true, if_false] = [(folded[0], [a, c]), (folded[1], [b, d])]
        .map(|(folded, pair)| folded.unwrap_or_else(|| builder.emit(head, &with(pair))));
    into("operations on selects", builder.select(condition, if_true, if_false))
}

/// The conditions that a mask is all ones or zero by, in its own lanes or those of another type, and whether it is
/// their negation.
fn mask_of(func: &Func, mask: Value, depth: u32) -> Option<(Value, TypeId, bool)> {
    let inst = mask.as_inst().filter(|_| depth > 0)?;
    let ([first, second, third], ty) = (func.padded(inst), func.head(inst).ty);
    let is_conditions = |value: Value| {
        func.module.types.is_vector(func.ty(value)) && func.module.types.scalar(func.ty(value)) == TypeId::I1
    };
    match func.op(inst) {
        Opcode::SExt | Opcode::BitCast if is_conditions(first) => {
            let own = if func.op(inst) == Opcode::SExt { ty } else { func.ty(first) };
            let negated = func.def(first, Opcode::Xor).filter(|&xor| is_true(func, func.operand(xor, 1)));
            Some(negated.map_or((first, own, false), |xor| (func.operand(xor, 0), own, true)))
        }
        Opcode::Select if is_conditions(first) && func.module.is_zero(second) && is_true(func, third) => {
            Some((first, ty, true))
        }
        Opcode::BitCast => mask_of(func, first, depth - 1),
        Opcode::Xor if is_true(func, second) => {
            mask_of(func, first, depth - 1).map(|(conditions, ty, is_negated)| (conditions, ty, !is_negated))
        }
        _ => None,
    }
}

/// `mask & x | ~mask & y`, as vector intrinsics spell a select.
fn blend(func: &mut Func, or: Inst) -> Folded {
    let halves = (func.op(or) == Opcode::Or).then(|| func.leading::<2>(or))?.map(|half| {
        let [left, right] = func.leading(func.def(half, Opcode::And).filter(|_| func.has_one_use(half))?);
        [(left, right), (right, left)].into_iter().find_map(|(mask, data)| Some((mask_of(func, mask, 3)?, data)))
    });
    let (((conditions, lanes, is_negated), first), (other, second), ty) = (halves[0]?, halves[1]?, func.head(or).ty);
    // In wider lanes than the data's, poison would spread.
    if other != (conditions, lanes, !is_negated)
        || !func.module.types.scalar_bits(ty).is_multiple_of(func.module.types.scalar_bits(lanes))
    {
        return None;
    }
    let mut builder = Builder::new(func, or);
    let [if_true, if_false] = if is_negated { [second, first] } else { [first, second] }
        .map(|data| builder.cast(Opcode::BitCast, data, lanes));
    let chosen = builder.select(conditions, if_true, if_false);
    into("blends", builder.cast(Opcode::BitCast, chosen, ty))
}
