//! Compares, selects and indices of pointers.

use irmill_analysis::pointers::{
    as_gep, base_and_offset, gep_offset, is_dereferenceable, is_sanitized, null_is_invalid,
};
use irmill_ir::{Block, Flags, Func, GepStep, Head, Inst, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::{Folded, in_place, into};
use crate::edit::Builder;
use crate::simplify::simplify;

/// How many instructions before a load are searched for an access that shows an address to be readable.
const MAX_LOOK_BACK: usize = 12;
/// Finding an access may free the stack slots of a `std::clamp`, which is worth a longer search.
const MAX_SEARCH_FOR_ACCESS: usize = 96;
/// How many selects and pointers may stand behind an address that is loaded from.
const MAX_CHOICES: usize = 7;
/// How many sums deep an index is widened.
const MAX_TERMS: u32 = 3;

pub(super) fn fold_compare(func: &mut Func, compare: Inst) -> Folded {
    let ([left, right], predicate) = (func.leading(compare), func.head(compare).predicate());
    let is_null_test = func.module.is_zero(right) && predicate.is_equality();
    into(
        "pointer compares",
        if is_null_test { test_for_null(func, compare, left) } else { compare_offsets(func, compare) }?,
    )
}

fn test_for_null(func: &mut Func, compare: Inst, pointer: Value) -> Option<Value> {
    let (head, null) = (func.head(compare), func.operand(compare, 1));
    if let Some(cast) = func.def(pointer, Opcode::IntToPtr) {
        let int = func.operand(cast, 0);
        let zero = func.module.zero(func.ty(int));
        let whole = func.module.types.scalar_bits(func.ty(int)) == func.module.types.scalar_bits(func.ty(pointer));
        return whole.then(|| Builder::new(func, compare).compare(head.predicate(), int, zero));
    }
    // An optional pointer: the test becomes the condition that chose it, which a branch on it then settles.
    if let Some(select) = func.def(pointer, Opcode::Select) {
        let [condition, arms @ ..] = func.leading::<3>(select);
        let folded = arms.map(|arm| simplify(func, head, &[arm, null]));
        if !folded.iter().any(Option::is_some) {
            return None;
        }
        let mut builder = Builder::new(func, compare);
        let [if_true, if_false] =
            [0, 1].map(|arm| folded[arm].unwrap_or_else(|| builder.emit(head, &[arms[arm], null])));
        return Some(builder.select(condition, if_true, if_false));
    }
    // Staying in bounds, nothing but null leads to null.
    let (gep, operands) = as_gep(func, pointer)?;
    let base = Some(operands[0]).filter(|_| gep.flags.contains(Flags::INBOUNDS) && null_is_invalid(func, pointer))?;
    Some(Builder::new(func, compare).compare(head.predicate(), base, null))
}

/// A pointer as a base and an index of 64 bits times a scale. A constant index counts bytes.
struct Offset {
    base: Value,
    index: Value,
    scale: u64,
    flags: Flags,
}

impl Offset {
    fn of(func: &mut Func, pointer: Value) -> Option<Self> {
        let (head, operands) = as_gep(func, pointer).filter(|(head, _)| func.module.types.index_bits(head.ty) == 64)?;
        let (base, flags) = (operands[0], head.flags);
        if let Some(bytes) = gep_offset(func, head, operands) {
            return Some(Self { base, index: func.module.int(TypeId::I64, bytes.into()), scale: 1, flags });
        }
        let &[_, index] = operands else { return None };
        let GepStep::Scaled(_, scale) = func.module.gep_steps(head.element(), &[index]).next()?? else { return None };
        (func.ty(index) == TypeId::I64 && (1..1 << 32).contains(&scale)).then_some(Self { base, index, scale, flags })
    }

    /// The index, in units of this many bytes.
    fn in_units(&self, func: &mut Func, unit: u64) -> Option<Value> {
        if self.scale == unit {
            return Some(self.index);
        }
        let bytes =
            func.as_int(self.index).map(|bytes| bytes.signed()).filter(|bytes| bytes % i128::from(unit) == 0)?;
        Some(func.module.int(TypeId::I64, bytes / i128::from(unit)))
    }
}

/// Two pointers from one base compare as their indices do.
fn compare_offsets(func: &mut Func, compare: Inst) -> Option<Value> {
    let ([left, right], predicate) = (func.leading(compare), func.head(compare).predicate());
    let zero = func.module.int(TypeId::I64, 0);
    let itself = |base| Offset { base, index: zero, scale: 1, flags: Flags::NSW };
    let (first, second) = match [left, right].map(|side| Offset::of(func, side)) {
        [Some(first), _] if first.base == right => (first, itself(right)),
        [_, Some(second)] if second.base == left => (itself(left), second),
        [Some(first), Some(second)] if first.base == second.base => (first, second),
        _ => return None,
    };
    let (unit, is_exact) = (first.scale.max(second.scale), (first.flags & second.flags).contains(Flags::NSW));
    if predicate.is_signed() || !is_exact && (unit != 1 || !predicate.is_equality()) {
        return None;
    }
    let (first, second) = (first.in_units(func, unit)?, second.in_units(func, unit)?);
    Some(Builder::new(func, compare).compare(predicate.to_signed(), first, second))
}

/// A load through a chosen pointer chooses between two loads if both are harmless, and never goes through null.
#[inline]
pub(super) fn load_through_select(func: &mut Func, load: Inst) -> Folded {
    let head = Some(func.head(load)).filter(|head| head.is_simple_access())?;
    let (chosen, offset) = base_and_offset(func, func.operand(load, 0));
    let [_, arms @ ..] = func.leading::<3>(func.def(chosen, Opcode::Select)?);
    let is_null = |&arm: &Value| offset == 0 && func.module.is_zero(arm) && null_is_invalid(func, arm);
    if let Some(null) = arms.iter().position(is_null) {
        func.set_operand(load, 0, arms[1 - null]);
        return in_place("loads through selects");
    }
    let size = func.module.types.store_size(head.ty).filter(|_| !is_sanitized(func))?;
    let was_accessed = |pointer: Value| {
        let above = |block: &Block| func.sole_predecessor(*block);
        let blocks = std::iter::successors(above(&func.block_of(load)), above);
        let earlier = func.insts_before(load).chain(blocks.flat_map(|block| func.insts_backwards(block)));
        let may_free = |inst| func.op(inst).is_call() && !func.intrinsic(inst).is_hint() && func.may_write(inst);
        let mut earlier = earlier.take(MAX_SEARCH_FOR_ACCESS).take_while(|&inst| !may_free(inst));
        earlier.any(|inst| {
            let other = func.head(inst);
            func.access(inst) == Some((pointer, head.ty)) && other.is_simple_access() && other.align() >= head.align()
        })
    };
    let end = u64::try_from(offset).ok().filter(|offset| offset.is_multiple_of(head.align().bytes()))? + size;
    let is_safe = |arm| is_dereferenceable(func, arm, end, head.align()) || offset == 0 && was_accessed(arm);
    let mut choices = SmallVec::<[Value; 8]>::from_slice(&[chosen]);
    for next in 0.. {
        let Some(&pointer) = choices.get(next) else { break };
        match func.def(pointer, Opcode::Select) {
            Some(select) if choices.len() < MAX_CHOICES => choices.extend_from_slice(&func.operands(select)[1..]),
            None if is_safe(pointer) => {}
            _ => return None,
        }
    }
    into("loads through selects", load_each_choice(&mut Builder::new(func, load), head, chosen, offset))
}

/// A load at the top of a block, through a phi that chooses among places on the stack, is made on each way in. That is
/// what is left of `std::minmax` of a list. The places are fixed and readable, so a way that goes elsewhere may load
/// too.
#[inline]
pub(super) fn load_through_phi(func: &mut Func, load: Inst) -> Folded {
    let (head, block) = (func.head(load), func.block_of(load));
    let phi = func.def(func.operand(load, 0), Opcode::Phi).filter(|&phi| func.block_of(phi) == block)?;
    let size = func.module.types.store_size(head.ty)?;
    let is_way = |(pointer, from)| {
        matches!(func.op(func.terminator(from)), Opcode::Br | Opcode::CondBr)
            && is_on_stack(func, pointer, size, head, 2)
    };
    let is_first =
        || func.insts_before(load).enumerate().all(|(seen, inst)| seen < MAX_LOOK_BACK && !func.may_write(inst));
    let fits = func.has_one_use(phi.into()) && head.is_simple_access() && func.incoming(phi).len() <= MAX_CHOICES;
    if !fits || !func.incoming(phi).all(is_way) || !is_first() || is_sanitized(func) {
        return None;
    }
    let (entries, merged): (SmallVec<[_; 4]>, _) = (func.incoming(phi).collect(), func.add_phi(block, head.ty));
    for (pointer, from) in entries {
        let (known, end) = (func.incoming_from(merged, from), func.terminator(from));
        let value = known.unwrap_or_else(|| load_each_choice(&mut Builder::new(func, end), head, pointer, 0));
        func.add_incoming(merged, value, from);
    }
    into("loads through phis", merged)
}

fn is_on_stack(func: &Func, pointer: Value, size: u64, load: Head, depth: u32) -> bool {
    match func.def(pointer, Opcode::Select) {
        Some(select) => {
            depth > 0 && func.operands(select)[1..].iter().all(|&arm| is_on_stack(func, arm, size, load, depth - 1))
        }
        None => {
            func.op_of(base_and_offset(func, pointer).0) == Opcode::Alloca
                && is_dereferenceable(func, pointer, size, load.align())
        }
    }
}

/// No inner select is loaded through, since its condition may be poison where it is not chosen.
fn load_each_choice(builder: &mut Builder, load: Head, pointer: Value, offset: i64) -> Value {
    let Some(select) = builder.func.def(pointer, Opcode::Select) else {
        let address = builder.offset_by(pointer, offset, Flags::INBOUNDS | Flags::NO_WRAP);
        return builder.load(load.ty, address, load.align()).into();
    };
    let [condition, arms @ ..] = builder.func.leading::<3>(select);
    let [if_true, if_false] = arms.map(|arm| load_each_choice(builder, load, arm, offset));
    builder.select(condition, if_true, if_false)
}

/// An index that was divided exactly by the element's size counts bytes again.
#[inline]
pub(super) fn fold_scaled_index(func: &mut Func, gep: Inst) -> Folded {
    let &[base, index] = func.operands(gep) else { return None };
    let division = index.as_inst().filter(|&inst| func.flags(inst).contains(Flags::EXACT))?;
    let (head, [bytes, amount]) = (func.head(gep), func.leading(division));
    let amount = func.as_int(amount)?.to_u64().filter(|_| func.ty(index) == TypeId::I64)?;
    let divisor = if func.op(division).is_shift() { 1u64.checked_shl(amount.try_into().ok()?)? } else { amount };
    if func.module.types.alloc_size(head.element())? != divisor || divisor >= 1 << 32 {
        return None;
    }
    func.redefine(gep, head.with_element(TypeId::I8), &[base, bytes]);
    in_place("indices in bytes")
}

/// An index that is a narrow sum with a counter that has been widened is summed in the counter's width. No sum wraps,
/// so each can be extended term by term.
#[inline]
pub(super) fn widen_index(func: &mut Func, gep: Inst) -> Folded {
    let position = func.operands(gep).len() - 1;
    let extension = func.def(func.operand(gep, position), Opcode::SExt).filter(|_| position > 0)?;
    let (sum, ty) = (func.operand(extension, 0), func.ty(extension));
    if !func.module.types.is_int(ty) || !has_wide_term(func, sum, ty, MAX_TERMS) {
        return None;
    }
    let index = extend_terms(&mut Builder::new(func, gep), sum, ty, MAX_TERMS);
    func.set_operand(gep, position, index);
    in_place("indices widened")
}

fn has_wide_term(func: &Func, value: Value, ty: TypeId, depth: u32) -> bool {
    value.as_inst().filter(|&inst| func.flags(inst).contains(Flags::NSW)).is_some_and(|inst| match func.op(inst) {
        Opcode::Trunc => func.ty(func.operand(inst, 0)) == ty && func.op_of(func.operand(inst, 0)) == Opcode::Phi,
        Opcode::Add | Opcode::Sub => {
            depth > 0 && func.operands(inst).iter().any(|&term| has_wide_term(func, term, ty, depth - 1))
        }
        _ => false,
    })
}

fn extend_terms(builder: &mut Builder, value: Value, ty: TypeId, depth: u32) -> Value {
    match value.as_inst().filter(|_| has_wide_term(builder.func, value, ty, depth)) {
        None => builder.cast(Opcode::SExt, value, ty),
        Some(cut) if builder.func.op(cut) == Opcode::Trunc => builder.func.operand(cut, 0),
        Some(sum) => {
            let [left, right] = builder.func.leading(sum).map(|term| extend_terms(builder, term, ty, depth - 1));
            builder.binary(builder.func.op(sum), Flags::NSW, left, right)
        }
    }
}

/// Chooses between two offsets from one base, in place of two addresses. One of them may be the base itself.
pub(super) fn fold_select(func: &mut Func, select: Inst) -> Folded {
    if let folded @ Some(_) = floored_index(func, select) {
        return folded;
    }
    let [condition, arms @ ..] = func.leading::<3>(select);
    let [first, second] = arms.map(|arm| func.def(arm, Opcode::Gep).filter(|_| func.has_one_use(arm)));
    if func.ty(condition) != TypeId::I1 {
        return None;
    }
    let steps_from = |gep: &Inst, base| matches!(*func.operands(*gep), [from, _] if from == base);
    let lone = [first.filter(|gep| steps_from(gep, arms[1])), second.filter(|gep| steps_from(gep, arms[0]))];
    // A condition with other uses may yet decide the select, as the test for an iterator's end does. One that reads
    // through the pointer would make each step wait for a load, where the code generator makes a branch of a select.
    let reads = |step: Inst, side: Value| {
        let load = func.def(side, Opcode::Load);
        load.is_some_and(|load| base_and_offset(func, func.operand(load, 0)).0 == func.operand(step, 0))
    };
    let is_free = |&step: &Inst| {
        let sides = condition.as_inst().map_or(&[][..], |test| func.operands(test));
        func.has_one_use(condition) && !sides.iter().any(|&side| reads(step, side))
    };
    if let Some(step) = lone[0].or(lone[1]).filter(is_free) {
        // An offset of zero gives the base, whatever the flags.
        let (head, [base, index]) = (func.head(step), func.leading(step));
        let zero = func.module.zero(func.ty(index));
        let [if_true, if_false] = if lone[0].is_some() { [index, zero] } else { [zero, index] };
        let mut builder = Builder::new(func, select);
        let index = builder.select(condition, if_true, if_false);
        return into("selects of offsets", builder.emit(head, &[base, index]));
    }
    let (first, second) = first.zip(second)?;
    let (&[base, if_true], &[other, if_false]) = (func.operands(first), func.operands(second)) else { return None };
    let head = func.head(first).with_flags(func.flags(first) & func.flags(second));
    if base != other || func.head(second).with_flags(head.flags) != head || func.ty(if_true) != func.ty(if_false) {
        return None;
    }
    let mut builder = Builder::new(func, select);
    let index = builder.select(condition, if_true, if_false);
    into("selects of offsets", builder.emit(head, &[base, index]))
}
/// `p + x / C`, or one element less if `x % C` is negative, rounds down as a shift does. So `vector<bool>` finds a word.
fn floored_index(func: &mut Func, select: Inst) -> Folded {
    let [condition, before, element] = func.leading(select);
    let gep = func.def(element, Opcode::Gep)?;
    let (head, &[base, index]) = (func.head(gep), func.operands(gep)) else { return None };
    let [dividend, divisor] = func.leading(func.def(index, Opcode::SDiv)?);
    let by = func.as_int(divisor).filter(|by| by.is_power_of_two() && !by.is_negative())?;
    let test = func.def(condition, Opcode::ICmp).filter(|&test| func.head(test).predicate() == Predicate::Slt)?;
    let ([remainder, zero], (back, operands)) = (func.leading(test), as_gep(func, before)?);
    let size = i64::try_from(func.module.types.alloc_size(head.element())?).ok()?;
    let is_floor = func.leading(func.def(remainder, Opcode::SRem)?) == [dividend, divisor]
        && func.module.is_zero(zero)
        && (operands[0], gep_offset(func, back, operands)) == (element, Some(-size));
    if !is_floor {
        return None;
    }
    let mut builder = Builder::new(func, select);
    let floor = builder.binary_by(Opcode::AShr, Flags::NONE, dividend, by.trailing_zeros().into());
    // The chosen element was reached by way of steps that stay within the object.
    let flags = if (head.flags & back.flags).contains(Flags::INBOUNDS) { head.flags - Flags::NUW } else { Flags::NONE };
    into("indices rounded down", builder.emit(head.with_flags(flags), &[base, floor]))
}
