//! Moves an operation up into the select or phi that feeds it, where that lets it fold.

use irmill_ir::{Block, DomTree, Flags, Func, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::compares::{compare_ordering, is_ordering};
use super::phis::{MAX_INCOMING, Operands};
use super::{Folded, into};
use crate::edit::Builder;
use crate::simplify::simplify;

/// The most fields in a struct that is merged field by field.
const MAX_FIELDS: usize = 4;
/// The most keys of a lexicographic order that is looked into.
const MAX_KEYS: usize = 4;

/// Applies an operation whose other operands are constants to each input of a select or phi, where most then fold.
pub(super) fn fold_into_merge(func: &mut Func, dom: &DomTree, inst: Inst) -> Folded {
    let mut variables = func.operands(inst).iter().enumerate().filter(|(_, operand)| !operand.is_const());
    let (index, merge) = variables.next().and_then(|(index, operand)| Some((index, operand.as_inst()?)))?;
    if !matches!(func.op(merge), Opcode::Phi | Opcode::Select)
        || variables.next().is_some()
        || func.op(inst) == Opcode::Freeze
        || !func.is_speculatable(inst)
    {
        return None;
    }
    let operands = Operands::from_slice(func.operands(inst));
    let with = |input: Value| {
        let mut operands = operands.clone();
        operands[index] = input;
        operands
    };
    if func.op(merge) == Opcode::Select {
        into_select(func, inst, merge, with)
    } else {
        into_phi(func, dom, inst, merge, with)
    }
}

fn into_select(func: &mut Func, inst: Inst, select: Inst, with: impl Fn(Value) -> Operands) -> Folded {
    let ([condition, if_true, if_false], head) = (func.leading(select), func.head(inst));
    // The rules for selects of bools know no constant whose lanes differ.
    let is_mixed = |arm: Value| arm.as_pooled().is_some() && func.module.as_splat_int(arm).is_none();
    let is_logic =
        func.module.types.scalar(func.head(select).ty) == TypeId::I1 && !(is_mixed(if_true) || is_mixed(if_false));
    // These keep some lanes when an operand is poison, but a select on poison keeps none.
    if is_logic
        || matches!(head.op, Opcode::ShuffleVector | Opcode::InsertElement)
        || func.module.types.is_aggregate(head.ty)
        || func.module.types.is_vector(func.ty(condition)) && !super::lanes::is_lanewise(func, inst)
    {
        return None;
    }
    let folded = [if_true, if_false].map(|arm| simplify(func, head, &with(arm)));
    let pays = match folded {
        // A pair is chosen member by member anyway.
        _ if head.op == Opcode::ExtractValue => folded.iter().any(Option::is_some),
        _ if is_packed(func, select) => true,
        _ if tests_ordering(func, inst) && chooses_ordering(func, select.into(), MAX_KEYS) => true,
        // The minimum or maximum of floats is one instruction, which the next compare must not take apart.
        _ if head.op == Opcode::FCmp && folded.contains(&None) && is_float_extreme(func, select) => false,
        [Some(_), Some(_)] => func.has_one_use(select.into()) || head.ty == TypeId::I1,
        [Some(one), None] | [None, Some(one)] => {
            func.has_one_use(select.into()) && one.is_const() && head.op != Opcode::Call
        }
        [None, None] => false,
    };
    if !pays {
        return None;
    }
    let mut builder = Builder::new(func, inst);
    let [if_true, if_false] = [(folded[0], if_true), (folded[1], if_false)]
        .map(|(folded, arm)| folded.unwrap_or_else(|| builder.emit(head, &with(arm))));
    into("operations on selects", builder.select(condition, if_true, if_false))
}

fn into_phi(func: &mut Func, dom: &DomTree, inst: Inst, phi: Inst, with: impl Fn(Value) -> Operands) -> Folded {
    let (block, head) = (func.block_of(phi), func.head(inst));
    // Each member of a pair gets a phi of its own.
    let is_packed = is_packed(func, phi);
    if !(func.has_one_use(phi.into()) || head.op == Opcode::ExtractValue || is_packed)
        || func.incoming(phi).len() > MAX_INCOMING
    {
        return None;
    }
    // Extensions move the other way, down out of phis.
    if head.op == Opcode::ZExt && !func.incoming(phi).all(|(value, _)| value.is_const()) {
        return None;
    }
    let mut entries: SmallVec<[(Value, Block); 4]> = func.incoming(phi).collect();
    let only_taken_apart = |func: &Func| {
        func.use_count(phi.into()) <= 4 && func.users(phi.into()).all(|user| func.op(user) == Opcode::ExtractValue)
    };
    let (mut left_over, mut folded_later) = (None, SmallVec::<[usize; 4]>::new());
    for (position, (value, from)) in entries.iter_mut().enumerate() {
        match simplify(func, head, &with(*value)).filter(|_| *value != inst.value() && *value != phi.value()) {
            Some(folded) => *value = folded,
            // A test of a three-way compare folds with it.
            None if tests_ordering(func, inst) && is_ordering(func, *value) => folded_later.push(position),
            None if head.op == Opcode::ExtractValue && chooses_constants(func, *value) => folded_later.push(position),
            None if is_packed && func.op_of(*value) == Opcode::Or => folded_later.push(position),
            // One may stay, on an edge of its own that closes no loop.
            None if left_over.is_none()
                && (func.has_one_use(phi.into()) || only_taken_apart(func))
                && func.jump_target(*from).is_some()
                && dom.position(*from) < dom.position(block) =>
            {
                left_over = Some(position)
            }
            None => return None,
        }
    }
    for position in folded_later {
        // All edges from one block must bring one value.
        if let Some(&twin) = entries[..position].iter().find(|&&(_, from)| from == entries[position].1) {
            entries[position] = twin;
            continue;
        }
        let value = &mut entries[position].0;
        let after = value.as_inst().and_then(|def| func.next(def)).expect("an instruction that ends no block");
        let copy = func.insert(after, head, &with(*value));
        // At once, or the new phi would merge its like entries again.
        *value = (head.op == Opcode::ICmp).then(|| compare_ordering(func, copy)).flatten().unwrap_or(copy.into());
    }
    if let Some((value, from)) = left_over.map(|position| &mut entries[position]) {
        let jump = func.terminator(*from);
        let copy = func.insert(jump, head, &with(*value));
        func.forget_context(copy);
        *value = copy.into();
    }
    let merged = func.add_phi(block, head.ty);
    entries.into_iter().for_each(|(value, from)| func.add_incoming(merged, value, from));
    into("operations on phis", merged)
}

fn is_float_extreme(func: &Func, select: Inst) -> bool {
    let [condition, arms @ ..] = func.leading::<3>(select);
    func.def(condition, Opcode::FCmp).is_some_and(|test| arms.iter().all(|arm| func.operands(test).contains(arm)))
}

fn tests_ordering(func: &Func, inst: Inst) -> bool {
    func.op(inst) == Opcode::ICmp && func.as_int(func.operand(inst, 1)).is_some()
}

fn chooses_constants(func: &Func, value: Value) -> bool {
    func.def(value, Opcode::Select).is_some_and(|select| func.operands(select)[1..].iter().all(|arm| arm.is_const()))
}

/// Whether selects choose among three-way compares, as a lexicographic order does. Only the first may have other uses.
fn chooses_ordering(func: &Func, value: Value, depth: usize) -> bool {
    let select = func.def(value, Opcode::Select).filter(|_| depth == MAX_KEYS || depth > 0 && func.has_one_use(value));
    let is_part = |&arm: &Value| arm.is_const() || chooses_ordering(func, arm, depth - 1);
    let chooses = |select| func.operands(select)[1..].iter().all(is_part) && !chooses_constants(func, value);
    is_ordering(func, value) || select.is_some_and(chooses) || depth < MAX_KEYS && chooses_constants(func, value)
}

/// Whether a select or phi merges small structs that were put into an integer only to be taken apart again, as a
/// `std::optional<int>` is when it is returned.
fn is_packed(func: &Func, merge: Inst) -> bool {
    let is_field =
        |value: Value| value.is_const() || matches!(func.op_of(value), Opcode::ZExt | Opcode::Shl | Opcode::Or);
    let is_assembled = |value: &Value| {
        let join = func.def(*value, Opcode::Or).filter(|&join| func.flags(join).contains(Flags::DISJOINT));
        join.is_some_and(|join| func.operands(join).iter().copied().all(is_field))
    };
    let takes_field = |user: Inst| match func.op(user) {
        Opcode::Trunc => true,
        op => matches!(op, Opcode::LShr | Opcode::And | Opcode::ICmp) && func.operand(user, 1).is_const(),
    };
    let sources = func.operands(merge)[usize::from(func.op(merge) == Opcode::Select)..].iter();
    let mut variable = sources.filter(|source| source.row().is_some()).peekable();
    func.head(merge).ty == TypeId::I64
        && func.use_count(merge.into()) <= MAX_FIELDS
        && variable.peek().is_some()
        && variable.all(is_assembled)
        && func.users(merge.into()).all(takes_field)
}
