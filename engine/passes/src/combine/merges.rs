//! Moves operations across phis and selects, whichever way leaves fewer.

use irmill_ir::{Block, DomTree, Func, Inst, Opcode, Value};
use smallvec::SmallVec;

use super::{Folded, into};
use crate::edit::Builder;
use crate::simplify::simplify;

/// Wider phis are left alone.
const MAX_INCOMING: usize = 32;
/// How many earlier phis a phi is compared with, and how many may form a cycle that is searched.
const MAX_PHIS: usize = 16;

type Operands = SmallVec<[Value; 4]>;

pub(super) fn fold_phi(func: &mut Func, dom: &DomTree, phi: Inst) -> Folded {
    if func.incoming(phi).len() > MAX_INCOMING {
        return None;
    }
    let is_twin = |&other: &Inst| {
        func.head(other) == func.head(phi)
            && func.incoming(phi).all(|(value, from)| func.incoming_from(other, from) == Some(value))
    };
    if let Some(twin) =
        std::iter::successors(func.previous(phi), |&inst| func.previous(inst)).take(MAX_PHIS).find(is_twin)
    {
        return into("equal phis", twin);
    }
    if is_dead_cycle(func, phi) {
        let ty = func.head(phi).ty;
        return into("dead cycles", func.module.poison(ty));
    }
    sink_common_operation(func, dom, phi)
}

/// Whether the phi's value only ever leads back to itself.
fn is_dead_cycle(func: &Func, phi: Inst) -> bool {
    let users = std::iter::successors(func.sole_user(phi.into()), |&inst| func.sole_user(inst.into()));
    users
        .take(MAX_PHIS)
        .take_while(|&inst| func.op(inst) == Opcode::Phi || func.is_speculatable(inst))
        .any(|inst| inst == phi)
}

/// If every entry is the same operation but for one operand, merges that operand and does the operation once.
fn sink_common_operation(func: &mut Func, dom: &DomTree, phi: Inst) -> Folded {
    let block = func.block_of(phi);
    let first = func.operand(phi, 0).as_inst().filter(|&first| func.op(first).is_pure())?;
    let (mut head, mut operands) = (func.head(first), Operands::from_slice(func.operands(first)));
    let mut differing = 0u32;
    for (value, from) in func.incoming(phi) {
        let inst = value.as_inst().filter(|_| func.has_one_use(value) && dom.position(from) < dom.position(block))?;
        let (other, theirs) = (func.head(inst), func.operands(inst));
        if other.with_flags(head.flags) != head || theirs.len() != operands.len() || theirs.len() > 4 {
            return None;
        }
        head.flags &= other.flags;
        for (index, (&ours, &theirs)) in
            operands.iter().zip(theirs).enumerate().filter(|(_, (ours, theirs))| ours != theirs)
        {
            // A constant is worth more where it is, and some must be constants.
            let is_data = head.op == Opcode::InsertValue && index < 2;
            if func.ty(ours) != func.ty(theirs) || (ours.is_const() || theirs.is_const()) && !is_data {
                return None;
            }
            differing |= 1 << index;
        }
    }
    let narrows = head.op == Opcode::Trunc
        || head.op.is_cast() && !matches!(func.module.types.scalar_bits(func.ty(operands[0])), 1 | 8 | 16 | 32 | 64);
    let limit = if head.op == Opcode::InsertValue { 2 } else { 1 };
    let before = func.insertion_point(block).filter(|_| differing.count_ones() <= limit && !narrows)?;
    let entries: SmallVec<[(Value, Block); 4]> = func.incoming(phi).collect();
    for (index, operand) in operands.iter_mut().enumerate().filter(|&(index, _)| differing >> index & 1 != 0) {
        let ty = func.ty(*operand);
        let merged = func.add_phi(block, ty);
        for &(value, from) in &entries {
            let input = func.operand(value.as_inst()?, index);
            func.add_incoming(merged, input, from);
        }
        *operand = merged.into();
    }
    into("operations merged", func.insert(before, head, &operands))
}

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
    let is_logic = func.module.types.scalar(func.head(select).ty) == irmill_ir::TypeId::I1;
    if is_logic
        || func.module.types.is_aggregate(head.ty)
        || func.module.types.is_vector(func.ty(condition)) && !(head.op.is_binary() || head.op.is_compare())
    {
        return None;
    }
    let folded = [if_true, if_false].map(|arm| simplify(func, head, &with(arm)));
    let pays = match folded {
        [Some(_), Some(_)] => func.has_one_use(select.into()) || head.op.is_compare(),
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
    // Each member of a pair that is merged only to be taken apart gets a phi of its own.
    let only_taken_apart =
        || func.use_count(phi.into()) <= 4 && func.users(phi.into()).all(|user| func.op(user) == Opcode::ExtractValue);
    if !(func.has_one_use(phi.into()) || only_taken_apart()) || func.incoming(phi).len() > MAX_INCOMING {
        return None;
    }
    let mut entries: SmallVec<[(Value, Block); 4]> = func.incoming(phi).collect();
    let mut left_over = None;
    for (position, (value, from)) in entries.iter_mut().enumerate() {
        match simplify(func, head, &with(*value)).filter(|_| *value != inst.value() && *value != phi.value()) {
            Some(folded) => *value = folded,
            // One may stay, on an edge of its own that closes no loop.
            None if left_over.is_none()
                && func.jump_target(*from).is_some()
                && dom.position(*from) < dom.position(block) =>
            {
                left_over = Some(position)
            }
            None => return None,
        }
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
