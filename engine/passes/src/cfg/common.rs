//! Keeps one of the instructions that all ways out of a branch start with, or all ways into a merge end with.

use irmill_analysis::pointers::{is_swift_error, underlying_object};
use irmill_ir::{AttrKind, Block, Flags, Func, Inst, Intrinsic, Opcode, TailKind, TypeId, Value};
use smallvec::SmallVec;

use super::Queue;
use crate::edit::cfg::split_predecessors;

/// The most ways that are compared.
const MAX_WAYS: usize = 16;

type Insts = SmallVec<[Inst; 4]>;

/// Whether the instructions do the same, operands aside, and one may stand for all.
fn are_alike(func: &Func, insts: &[Inst]) -> bool {
    let (first, shape) = (insts[0], |inst| func.head(inst).with_flags(func.flags(inst) & Flags::VOLATILE));
    let can_merge = || match func.op(first) {
        Opcode::Call => {
            let call = func.call(first);
            !call.has(AttrKind::NoMerge)
                && func.is_duplicable(first)
                && func.head(first).tail() != TailKind::MustTail
                && !call.has_bundles()
                && call.intrinsic() != Intrinsic::NoAliasScopeDecl
        }
        op => op.is_pure() || matches!(op, Opcode::Load | Opcode::Store),
    };
    let is_like = |&inst: &Inst| shape(inst) == shape(first) && func.operands(inst).len() == func.operands(first).len();
    insts[1..].iter().all(is_like) && can_merge()
}

/// Moves the first instruction before `before`, to stand for them all.
fn unite(func: &mut Func, insts: &[Inst], before: Inst) {
    func.place_before(insts[0], before);
    for &other in &insts[1..] {
        func.merge_facts(insts[0], other);
        // Neither line is right for both ways, and a call must have one.
        if func.notes(other).location != func.notes(insts[0]).location && func.notes(before).location.get().is_some() {
            func.notes_mut(insts[0]).location = func.notes(before).location;
        }
        func.replace(other, insts[0].into());
    }
}

pub(super) fn hoist(func: &mut Func, block: Block) -> Option<&'static str> {
    let (branch, before) = (func.terminator(block), func.epoch());
    let is_own = |target: Block| func.predecessor_count(target) == 1 && target != block;
    if func.successors(block).nth(1).is_none() || !func.successors(block).take(MAX_WAYS + 1).all(is_own) {
        return None;
    }
    if func.successors(block).nth(MAX_WAYS).is_some() {
        return None;
    }
    loop {
        let firsts: Insts = func.successors(block).filter_map(|target| func.first(target)).collect();
        if !firsts.iter().all(|&inst| func.operands(inst) == func.operands(firsts[0])) || !are_alike(func, &firsts) {
            return (func.epoch() != before).then_some("common instructions hoisted");
        }
        unite(func, &firsts, branch);
    }
}

/// `block` ends in a jump, and is one of the ways.
pub(super) fn sink(func: &mut Func, block: Block, queue: &Queue) -> Option<&'static str> {
    let mut join = func.jump_target(block).filter(|&join| !queue.is_header(join) && join != block)?;
    let last =
        func.previous(func.terminator(block)).filter(|_| (2..=MAX_WAYS).contains(&func.predecessor_count(join)))?;
    let end_of = |func: &Func, from| func.jump_target(from).and_then(|_| func.previous(func.terminator(from)));
    let matches =
        |&inst: &Inst| inst == last || are_alike(func, &[last, inst]) && callee(func, inst) == callee(func, last);
    let mut insts: Insts = func.predecessors(join).filter_map(|from| end_of(func, from)).filter(matches).collect();
    let mut differing = (insts.len() > 1).then(|| sinkable(func, &insts, join))??;
    let ways: SmallVec<[Block; 4]> = insts.iter().map(|&inst| func.block_of(inst)).collect();
    if ways.len() < func.predecessor_count(join) {
        // One more jump is worth a call or store, and nothing less.
        if !func.has_effects(last) {
            return None;
        }
        if func.intrinsic(last).is_hint() {
            return None;
        }
        join = split_predecessors(func, join, &ways);
    }
    loop {
        if let Some(index) = differing {
            let ty = func.ty(func.operand(insts[0], index));
            let phi = func.add_phi(join, ty);
            for (&inst, &from) in insts.iter().zip(&ways) {
                let value = func.operand(inst, index);
                func.add_incoming(phi, value, from);
            }
            func.set_operand(insts[0], index, phi.into());
        }
        let (results, addresses): (Insts, _) = (func.users(insts[0].into()).collect(), twin_addresses(func, &insts));
        unite(func, &insts, func.first_non_phi(join));
        addresses.inspect(|addresses| unite(func, addresses, insts[0]));
        results.into_iter().for_each(|phi| func.replace(phi, insts[0].into()));
        insts = ways.iter().filter_map(|&from| end_of(func, from)).collect();
        match (insts.len() == ways.len() && are_alike(func, &insts)).then(|| sinkable(func, &insts, join)).flatten() {
            Some(next) => differing = next,
            None => return Some("common instructions sunk"),
        }
    }
}

fn callee(func: &Func, inst: Inst) -> Option<Value> {
    (func.op(inst) == Opcode::Call).then(|| func.operand(inst, 0))
}

/// The addresses of stores, if each works the same one out for itself. Their operands come before all of the ways.
fn twin_addresses(func: &Func, stores: &[Inst]) -> Option<Insts> {
    let address = |&store: &Inst| {
        let pointer = (func.op(store) == Opcode::Store).then(|| func.operand(store, 1))?;
        func.def(pointer, Opcode::Gep).filter(|_| func.has_one_use(pointer))
    };
    let addresses: Insts = stores.iter().map(address).collect::<Option<_>>()?;
    let is_same = |&other: &Inst| func.operands(other) == func.operands(addresses[0]);
    (addresses.iter().all(is_same) && are_alike(func, &addresses)).then_some(addresses)
}

/// If instructions that are alike can become one in `join`, the one operand that needs a phi, if any does.
fn sinkable(func: &Func, insts: &[Inst], join: Block) -> Option<Option<usize>> {
    let (first, op) = (insts[0], func.op(insts[0]));
    let merges_all = |&phi: &Inst| {
        let is_merged = |&inst: &Inst| func.incoming_from(phi, func.block_of(inst)) == Some(inst.into());
        func.op(phi) == Opcode::Phi && func.block_of(phi) == join && insts.iter().all(is_merged)
    };
    let uses = usize::from(func.sole_user(first.into()).filter(merges_all).is_some());
    if !insts.iter().all(|&inst| func.use_count(inst.into()) == uses) {
        return None;
    }
    let column = |index: usize| insts.iter().map(move |&inst| func.operand(inst, index));
    let mut differing = (0..func.operands(first).len()).filter(|&at| {
        column(at).any(|v| v != func.operand(first, at)) && (at != 1 || twin_addresses(func, insts).is_none())
    });
    let Some(index) = differing.next() else { return Some(None) };
    let ty = func.ty(func.operand(first, index));
    let is_data = match op {
        Opcode::Call => {
            index > 0 && func.intrinsic(first) == Intrinsic::None && func.operand(first, 0).as_global().is_some()
        }
        Opcode::Store => true,
        // A constant is worth more where it is, and some must be constants.
        _ => !column(index).any(Value::is_const),
    };
    // An address in a phi would keep a stack slot from being promoted.
    let can_merge = |value: Value| {
        func.ty(value) == ty
            && !is_swift_error(func, value)
            && (op == Opcode::Call || func.op_of(underlying_object(func, value)) != Opcode::Alloca)
    };
    let is_value = !matches!(ty, TypeId::TOKEN | TypeId::METADATA | TypeId::LABEL);
    (is_data && is_value && differing.next().is_none() && column(index).all(can_merge)).then_some(Some(index))
}
