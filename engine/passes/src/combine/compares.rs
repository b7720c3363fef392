//! Compares that ranges and known bits decide, and two conditions joined into one.

use irmill_analysis::bits::known_bits;
use irmill_analysis::range::{Range, is_unconstrained};
use irmill_analysis::solver::{Relation, Solver};
use irmill_ir::{Const, Flags, Func, Head, Inst, Int, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::{Folded, into};
use crate::edit::Builder;

pub(super) fn fold_compare(func: &mut Func, compare: Inst) -> Folded {
    let ([left, right], predicate) = (func.leading(compare), func.head(compare).predicate());
    if func.module.types.is_ptr(func.ty(left)) {
        return super::pointers::fold_compare(func, compare);
    }
    if let Some(left) = whole_address(func, left)
        && let ty = func.ty(left)
        && let Some(right) =
            if func.module.is_zero(right) { Some(func.module.zero(ty)) } else { whole_address(func, right) }
        && func.ty(right) == ty
    {
        return into("pointer compares", Builder::new(func, compare).compare(predicate, left, right));
    }
    if let Some(direct) = compare_ordering(func, compare) {
        return into("three-way compares", direct);
    }
    let is_opaque = |side: Value| is_unconstrained(func, side) || !right.is_const() && func.op_of(side) == Opcode::Phi;
    if is_opaque(left) || is_opaque(right) {
        return None;
    }
    let ty = func.head(compare).ty;
    if let Some(truth) = Solver::new(func).compare_briefly(predicate, left, right) {
        return into("compares decided", func.module.int(ty, truth.into()));
    }
    let constant =
        func.module.as_splat_int(right).filter(|_| predicate.is_equality() && func.op_of(left).is_int_binary())?;
    let bits = known_bits(func, left)?;
    if !bits.ones.is_subset_of(constant) || !constant.is_subset_of(bits.possible()) {
        return into("compares decided", func.module.int(ty, (predicate == Predicate::Ne).into()));
    }
    None
}

pub(super) fn is_ordering(func: &Func, value: Value) -> bool {
    value.as_inst().is_some_and(|call| matches!(func.intrinsic(call), Intrinsic::SCmp | Intrinsic::UCmp))
}

/// A test of the outcome of `scmp` or `ucmp` is a compare of its arguments.
pub(super) fn compare_ordering(func: &mut Func, compare: Inst) -> Option<Value> {
    let ([ordering, bound], head) = (func.leading(compare), func.head(compare));
    let call = ordering.as_inst().filter(|_| is_ordering(func, ordering))?;
    let (bound, [_, left, right]) = (func.as_int(bound)?, func.leading(call));
    let predicate = match [-1, 0, 1].map(|outcome| head.predicate().holds(bound.with(outcome), bound)) {
        [all @ true, true, true] | [all @ false, false, false] => return Some(Value::bool(all)),
        [true, false, false] => Predicate::Ult,
        [true, true, false] => Predicate::Ule,
        [false, true, false] => Predicate::Eq,
        [true, false, true] => Predicate::Ne,
        [false, true, true] => Predicate::Uge,
        [false, false, true] => Predicate::Ugt,
    };
    let predicate = if func.intrinsic(call) == Intrinsic::SCmp { predicate.to_signed() } else { predicate };
    Some(Builder::new(func, compare).compare(predicate, left, right))
}

/// A select or difference that gives -1, 0 or 1 by the order of two integers is `scmp` or `ucmp`. Its first operand is
/// poison whenever one of them is, so the call is poison no more often.
#[inline]
pub(super) fn as_ordering(func: &mut Func, inst: Inst) -> Folded {
    let (first, ty) = (func.operand(inst, 0), func.head(inst).ty);
    let lead = if func.op(inst) == Opcode::Sub { func.operand(func.def(first, Opcode::ZExt)?, 0) } else { first };
    let is_choice = |&part: &Value| matches!(func.op_of(part), Opcode::Select | Opcode::ZExt | Opcode::SExt);
    let lead = func.def(lead, Opcode::ICmp).filter(|_| func.operands(inst)[1..].iter().any(is_choice))?;
    let [left, right] = func.leading(lead);
    if !func.module.types.is_int(func.ty(left)) || func.module.types.int_width(ty)? < 2 {
        return None;
    }
    let (is_signed, args) = [true, false].into_iter().find_map(|is_signed| {
        match [-1, 0, 1].map(|sign| Order { left, right, is_signed, sign }.outcome(func, inst.into(), 3)) {
            [Some(-1), Some(0), Some(1)] => Some((is_signed, [left, right])),
            [Some(1), Some(0), Some(-1)] => Some((is_signed, [right, left])),
            _ => None,
        }
    })?;
    let (intrinsic, overloads) = (if is_signed { Intrinsic::SCmp } else { Intrinsic::UCmp }, [ty, func.ty(left)]);
    into("three-way compares", Builder::new(func, inst).call(intrinsic, &overloads, ty, &args))
}

/// One of the three ways in which two integers can be ordered.
struct Order {
    left: Value,
    right: Value,
    is_signed: bool,
    sign: i128,
}

impl Order {
    /// The number that a value is, if this order alone decides it. A truth is 0 or 1.
    fn outcome(&self, func: &Func, value: Value, depth: u32) -> Option<i128> {
        let Some(inst) = value.as_inst().filter(|_| depth > 0) else {
            return func.as_int(value).filter(|int| int.width() > 1).map(Int::signed);
        };
        let of = |operand| self.outcome(func, operand, depth - 1);
        match (func.op(inst), func.operands(inst)) {
            (Opcode::ICmp, &[left, right]) => {
                let predicate = func.head(inst).predicate();
                let sign = match [left, right] {
                    _ if !predicate.is_equality() && predicate.is_signed() != self.is_signed => return None,
                    sides if sides == [self.left, self.right] => self.sign,
                    sides if sides == [self.right, self.left] => -self.sign,
                    _ => return None,
                };
                Some(predicate.holds(Int::from_signed(8, 1 + sign), Int::one(8)).into())
            }
            (Opcode::ZExt, &[truth]) if func.op_of(truth) == Opcode::ICmp => of(truth),
            (Opcode::SExt, &[truth]) if func.op_of(truth) == Opcode::ICmp => Some(-of(truth)?),
            (Opcode::Select, &[condition, if_true, if_false]) => {
                of(if of(condition)? == 0 { if_false } else { if_true })
            }
            (Opcode::Sub, &[left, right]) if func.op_of(left) == Opcode::ZExt && func.op_of(right) == Opcode::ZExt => {
                Some(of(left)? - of(right)?)
            }
            _ => None,
        }
    }
}

/// The pointer that an integer is all the bits of.
fn whole_address(func: &Func, value: Value) -> Option<Value> {
    let pointer = match func.module.constant(value) {
        Some(Const::Expr(cast)) if cast.head.op == Opcode::PtrToInt => cast.operands[0],
        _ => func.operand(func.def(value, Opcode::PtrToInt)?, 0),
    };
    let types = &func.module.types;
    (types.scalar_bits(func.ty(pointer)) == types.scalar_bits(func.ty(value))).then_some(pointer)
}

/// Folds the `and` or `or` of two conditions, be it bitwise or a select.
pub(super) fn join(func: &mut Func, inst: Inst) -> Folded {
    let head = func.head(inst);
    if func.module.types.scalar(head.ty) != TypeId::I1 {
        return None;
    }
    let truth = |arm: Value| func.module.as_splat_int(arm).map(Int::is_one);
    let (both, first, second) = match (head.op, func.operands(inst)) {
        (Opcode::Select, &[first, second, other]) if truth(other) == Some(false) => (true, first, second),
        (Opcode::Select, &[first, other, second]) if truth(other) == Some(true) => (false, first, second),
        (op @ (Opcode::And | Opcode::Or), &[first, second]) => (op == Opcode::And, first, second),
        _ => return None,
    };
    let parts = [first.as_inst().filter(|_| func.ty(first) == head.ty)?, second.as_inst()?];
    let mut builder = Builder::new(func, inst);
    let joined = same_operands(&mut builder, both, parts).or_else(|| same_subject(&mut builder, both, parts));
    match joined {
        Some(joined) => into("compares joined", joined),
        None if let merged @ Some(_) = super::classes::merge_tests(builder.func, inst, both) => merged,
        None => {
            let orders = [parts, [parts[1], parts[0]]];
            into("overflow tests", orders.into_iter().find_map(|parts| guarded_overflow(func, both, parts))?)
        }
    }
}

/// Two compares of the same two values. The result has no flags but those of both, so no poison leaks from the second.
fn same_operands(builder: &mut Builder, both: bool, [first, second]: [Inst; 2]) -> Option<Value> {
    let func = &*builder.func;
    let (ours, theirs) = (func.head(first), func.head(second));
    if !ours.op.is_compare() || ours.op != theirs.op {
        return None;
    }
    let [left, right] = func.leading(first);
    let other = match func.leading(second) {
        operands if operands == [left, right] => theirs.predicate(),
        operands if operands == [right, left] => theirs.predicate().swapped(),
        _ => return None,
    };
    let predicate = if ours.op == Opcode::FCmp {
        let [one, other] = [ours.predicate() as u64, other as u64];
        Predicate::from_code(if both { one & other } else { one | other })?
    } else {
        let [one, other] = [ours.predicate(), other].map(Relation::of);
        match if both { one.and(other) } else { one.or(other) } {
            Relation::NONE => Predicate::False,
            Relation::ANY => Predicate::True,
            relation => relation.predicate()?,
        }
    };
    Some(match predicate {
        Predicate::False | Predicate::True => builder.int(ours.ty, (predicate == Predicate::True).into()),
        _ => builder.emit(
            Head::compare(predicate, ours.ty).with_flags(ours.flags & theirs.flags & Flags::FAST),
            &[left, right],
        ),
    })
}

/// A compare with a constant, as a value and exactly the numbers for which it holds.
pub(super) fn as_membership(func: &Func, compare: Inst) -> Option<(Value, Range)> {
    let [mut subject, bound] = func.leading(Some(compare).filter(|&compare| func.op(compare) == Opcode::ICmp)?);
    let bound = func.module.as_splat_int(bound).filter(|bound| bound.width() <= Range::MAX_WIDTH)?;
    let mut members = Range::allowed(func.head(compare).predicate(), Range::exactly(bound));
    if let Some(add) = func.def(subject, Opcode::Add)
        && let Some(offset) = func.module.as_splat_int(func.operand(add, 1))
    {
        (subject, members) = (func.operand(add, 0), members.binary(Opcode::Sub, Flags::NONE, Range::exactly(offset)));
    }
    Some((subject, members))
}

/// Two compares of one value with constants, which together accept one run of numbers.
fn same_subject(builder: &mut Builder, both: bool, parts: [Inst; 2]) -> Option<Value> {
    let ((subject, first), (other, second)) =
        (as_membership(builder.func, parts[0])?, as_membership(builder.func, parts[1])?);
    let members =
        Some(if both { first.intersection(second) } else { first.union(second) }).filter(|_| subject == other)?;
    if members.is_empty() || members.is_full() {
        return Some(builder.int(builder.func.head(parts[0]).ty, members.is_full().into()));
    }
    let (start, count) = members.as_run()?;
    let is_plain = [start, start + count].iter().any(|end| end.is_zero() || end.is_signed_min())
        || count.is_one()
        || count.is_all_ones();
    (is_plain || parts.iter().any(|&part| builder.func.has_one_use(part.into())))
        .then(|| builder.is_in_run(subject, start, count))
}

/// `x != 0 && overflows(x * y)` is the overflow bit, and `x == 0 || !overflows(x * y)` is its negation.
fn guarded_overflow(func: &mut Func, both: bool, [guard, test]: [Inst; 2]) -> Option<Value> {
    let wanted = Head::compare(if both { Predicate::Ne } else { Predicate::Eq }, func.head(guard).ty);
    if func.head(guard).with_flags(Flags::NONE) != wanted || !func.module.is_zero(func.operand(guard, 1)) {
        return None;
    }
    let negated = || {
        func.op(test) == Opcode::Xor && func.module.as_splat_int(func.operand(test, 1)).is_some_and(Int::is_all_ones)
    };
    let bit = if both { test.value() } else { negated().then(|| func.operand(test, 0))? };
    let &[pair, index] = func.operands(func.def(bit, Opcode::ExtractValue)?) else { return None };
    let product = pair
        .as_inst()
        .filter(|&call| matches!(func.intrinsic(call), Intrinsic::UMulWithOverflow | Intrinsic::SMulWithOverflow))?;
    let side =
        (1..=2).find(|&side| index == Value::index(1) && func.operand(product, side) == func.operand(guard, 0))?;
    let factor = func.operand(product, 3 - side);
    let frozen = Builder::new(func, product).freeze(factor);
    func.set_operand(product, 3 - side, frozen);
    Some(test.into())
}
