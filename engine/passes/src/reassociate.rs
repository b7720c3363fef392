//! `reassociate`: regroups a chain of one integer operation where that lets constants fold, terms cancel, or a loop's
//! invariants be combined before it. Other chains keep their order and their flags.

use irmill_analysis::bits::known_bits;
use irmill_analysis::loops::Loops;
use irmill_ir::{Flags, Func, GepStep, Inst, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use crate::Context;
use crate::edit::{Builder, Walk, erase_with_operands};

/// The most terms in a chain. A longer one is taken in parts.
const MAX_TERMS: usize = 12;

pub fn run(func: &mut Func, cx: &mut Context) {
    let (dom, loops) = (cx.dom(func), cx.loops(func));
    for &block in dom.reverse_postorder() {
        let mut walk = Walk::new(func, block);
        while let Some(inst) = walk.next(func) {
            let regrouped = match func.op(inst) {
                Opcode::Gep => split_addend(func, &loops, inst)
                    .or_else(|| order_offsets(func, &loops, inst))
                    .map(|value| ("offsets reordered", value)),
                _ => regroup(func, &loops, inst).map(|value| ("chains regrouped", value)),
            };
            if let Some((counter, value)) = regrouped {
                cx.count(counter);
                func.replace_uses(inst.into(), value);
                erase_with_operands(func, inst);
            }
        }
    }
}

/// The operation that an instruction is a link of a chain of.
fn family(op: Opcode) -> Option<Opcode> {
    match op {
        Opcode::Add | Opcode::Sub => Some(Opcode::Add),
        Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor => Some(op),
        _ => None,
    }
}

/// Whether a value changes in the innermost loop around an instruction.
fn varies(func: &Func, loops: &Loops, value: Value, at: Inst) -> bool {
    !value.is_const() && loops.innermost(func.block_of(at)).is_none_or(|id| !loops.is_invariant(func, id, value))
}

fn regroup(func: &mut Func, loops: &Loops, root: Inst) -> Option<Value> {
    let op = family(func.op(root))?;
    let is_link = |inst: Inst| family(func.op(inst)) == Some(op) && func.block_of(inst) == func.block_of(root);
    let as_inner = |value: Value| value.as_inst().filter(|&inst| func.has_one_use(value) && is_link(inst));
    func.operands(root).iter().find_map(|&operand| as_inner(operand))?;
    if func.sole_user(root.into()).is_some_and(is_link) {
        return None;
    }
    // Each term, and whether it is subtracted.
    let mut terms = SmallVec::<[(Value, bool); MAX_TERMS]>::new();
    let mut work: SmallVec<[(Value, bool); MAX_TERMS]> = smallvec![(root.value(), false)];
    let (mut flags, mut is_grouped) = (if op == Opcode::Add { Flags::NUW } else { Flags::DISJOINT }, false);
    while let Some((value, negated)) = work.pop() {
        let link = if value == root.value() { Some(root) } else { as_inner(value) };
        let Some(link) = link.filter(|_| terms.len() + work.len() + 2 <= MAX_TERMS) else {
            terms.push((value, negated));
            continue;
        };
        let ([left, right], subtracts) = (func.leading(link), func.op(link) == Opcode::Sub);
        flags &= if subtracts { Flags::NONE } else { func.flags(link) };
        is_grouped |= !varies(func, loops, left, root) && !varies(func, loops, right, root);
        work.extend([(right, negated != subtracts), (left, negated)]);
    }
    let before = terms.len();
    let cancels =
        |first: (Value, bool), second: (Value, bool)| first.0 == second.0 && (first.1 != second.1 || op == Opcode::Xor);
    while let Some((late, early)) =
        (1..terms.len()).find_map(|late| Some((late, (0..late).find(|&early| cancels(terms[early], terms[late]))?)))
    {
        terms.remove(late);
        terms.remove(early);
    }
    // Invariants come first, and constants last, where an address or a later sum can take them in.
    let rank = |value: Value| if value.is_const() { 2 } else { usize::from(varies(func, loops, value, root)) };
    let count = |wanted| terms.iter().filter(|&&(value, _)| rank(value) == wanted).count();
    if terms.len() >= before && count(2) <= 1 && (count(0) <= 1 || count(1) == 0 || is_grouped) {
        return None;
    }
    let mut groups: [SmallVec<[(Value, bool); 4]>; 3] = Default::default();
    terms.into_iter().for_each(|term| groups[rank(term.0)].push(term));
    let [invariants, variables, constants] = groups;
    let mut builder = Builder::new(func, root);
    let mut join = |(left, left_negated): (Value, bool), (right, right_negated): (Value, bool)| match left_negated {
        _ if left_negated == right_negated => (builder.binary(op, flags, left, right), left_negated),
        true => (builder.binary(Opcode::Sub, Flags::NONE, right, left), false),
        false => (builder.binary(Opcode::Sub, Flags::NONE, left, right), false),
    };
    let [invariant, constant] = [invariants, constants].map(|group| group.into_iter().reduce(&mut join));
    // The latest term mostly waits longest, so the invariant joins the earliest.
    let total = invariant.into_iter().chain(variables).chain(constant).reduce(join);
    let zero = builder.int(builder.func.head(root).ty, 0);
    Some(
        total.map_or(
            zero,
            |(sum, negated)| if negated { builder.binary(Opcode::Sub, Flags::NONE, zero, sum) } else { sum },
        ),
    )
}

/// Takes a constant out of an address's last index, so that neighbouring elements share their base.
fn split_addend(func: &mut Func, loops: &Loops, gep: Inst) -> Option<Value> {
    let (head, index) = (func.head(gep), *func.operands(gep).last()?);
    let outer = index.as_inst().filter(|_| func.has_one_use(index) && func.ty(index) == TypeId::I64)?;
    let (sum, needed) = match func.op(outer) {
        Opcode::SExt => (func.operand(outer, 0).as_inst()?, Flags::NSW),
        Opcode::ZExt => (func.operand(outer, 0).as_inst()?, Flags::NUW),
        _ => (outer, Flags::NONE),
    };
    let wraps = match func.op(sum) {
        Opcode::Add => func.flags(sum),
        Opcode::Or if func.flags(sum).contains(Flags::DISJOINT) => Flags::NO_WRAP,
        _ => return None,
    };
    let [variable, addend] = func.leading(sum);
    let addend = func.as_int(addend)?.to_i64().filter(|&addend| addend >= 0 || needed != Flags::NUW)?;
    let GepStep::Scaled(_, scale) = func.module.gep_steps(head.element(), &func.operands(gep)[1..]).last()?? else {
        return None;
    };
    let bytes = addend.checked_mul(scale.try_into().ok()?)?;
    if !wraps.contains(needed) || !func.has_one_use(sum.into()) || !func.module.types.is_ptr(head.ty) {
        return None;
    }
    // The address in between may be out of bounds, and the vectorizer needs to know that it is not.
    let is_forward = addend >= 0
        && wraps.contains(Flags::NSW)
        && func.operands(gep).len() == 2
        && known_bits(func, variable).is_some_and(|bits| bits.is_non_negative());
    if !is_forward && loops.innermost(func.block_of(gep)).is_some_and(|id| loops.is_innermost(id)) {
        return None;
    }
    let flags = if is_forward { head.flags } else { Flags::NONE };
    let mut operands = SmallVec::<[Value; 4]>::from_slice(func.operands(gep));
    let mut builder = Builder::new(func, gep);
    *operands.last_mut()? = builder.resize(variable, TypeId::I64, needed == Flags::NSW);
    let element = builder.emit(head.with_flags(flags), &operands);
    Some(builder.offset_by(element, bytes, flags))
}

/// Adds an invariant index to an invariant pointer before an index that varies.
fn order_offsets(func: &mut Func, loops: &Loops, outer: Inst) -> Option<Value> {
    loops.innermost(func.block_of(outer))?;
    let &[middle, fixed] = func.operands(outer) else { return None };
    let inner = func.def(middle, Opcode::Gep).filter(|_| func.has_one_use(middle) && !fixed.is_const())?;
    let &[base, moving] = func.operands(inner) else { return None };
    let pays = [base, fixed, moving].map(|value| varies(func, loops, value, outer)) == [false, false, true];
    if !pays || !func.module.types.is_ptr(func.head(outer).ty) {
        return None;
    }
    // The address in between is in bounds only if neither index goes backwards.
    let common = func.flags(inner) & func.flags(outer);
    let is_forward = |index| known_bits(func, index).is_some_and(|bits| bits.is_non_negative());
    let is_kept = common.contains(Flags::NUW) || is_forward(fixed) && is_forward(moving);
    let [first, second] =
        [outer, inner].map(|gep| func.head(gep).with_flags(if is_kept { common } else { Flags::NONE }));
    let mut builder = Builder::new(func, outer);
    let start = builder.emit(first, &[base, fixed]);
    Some(builder.emit(second, &[start, moving]))
}
