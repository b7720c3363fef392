//! Phis that repeat another phi or a condition, and phis whose entries all end in the same operation.

use irmill_analysis::pointers::{is_speculatable_load, is_swift_error, underlying_object};
use irmill_ir::{Block, DomTree, Func, Head, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::{Folded, in_place, into};
use crate::edit::Builder;

/// Wider phis are left alone.
pub(super) const MAX_INCOMING: usize = 32;
/// How many phis a phi is compared with, how long a dead cycle may be, and how far a load may be from its block's end.
const MAX_SEARCH: usize = 16;

pub(super) type Operands = SmallVec<[Value; 4]>;

pub(super) fn fold_phi(func: &mut Func, dom: &DomTree, phi: Inst) -> Folded {
    if func.incoming(phi).len() > MAX_INCOMING {
        return None;
    }
    // Its entries may be new, and a test, a load or a member of it may fold into them.
    if let Some(user) = func.sole_user(phi.into()).filter(|&user| matches!(func.op(user), Opcode::ICmp | Opcode::Load))
    {
        func.mark_dirty(user);
    } else if func.module.types.is_aggregate(func.head(phi).ty) {
        func.mark_users_dirty(phi.into());
    }
    if func.head(phi).ty == TypeId::I1 && settle_entries(func, phi) {
        return in_place("phis of a condition");
    }
    let is_twin = |&other: &Inst| {
        func.head(other) == func.head(phi)
            && func.incoming(phi).all(|(value, from)| func.incoming_from(other, from) == Some(value))
    };
    if let Some(twin) = func.phis(func.block_of(phi)).take(MAX_SEARCH).filter(|&other| other != phi).find(is_twin) {
        return into("equal phis", twin);
    }
    if let Some(value) = sole_input_of_web(func, phi).filter(|&value| dom.is_available(func, value, phi)) {
        return into("equal phis", value);
    }
    if is_dead_cycle(func, phi) {
        let ty = func.head(phi).ty;
        return into("dead cycles", func.module.poison(ty));
    }
    [super::flags::narrow_flag, sink_common_operation, sink_loads, sink_extensions, as_condition]
        .into_iter()
        .find_map(|fold| fold(func, dom, phi))
}

/// Replaces each entry that is the condition of its own edge by the truth that it has there.
fn settle_entries(func: &mut Func, phi: Inst) -> bool {
    let before = func.epoch();
    for index in (0..func.operands(phi).len()).step_by(2) {
        let (mut from, mut to) = (func.target(phi, index + 1), func.block_of(phi));
        if let Some(above) = func.sole_predecessor(from).filter(|_| func.jump_target(from).is_some()) {
            (from, to) = (above, from);
        }
        if let Some((condition, targets)) = func.branch(from)
            && condition == func.operand(phi, index)
            && !condition.is_const()
            && targets[0] != targets[1]
        {
            func.set_operand(phi, index, Value::bool(targets[0] == to));
        }
    }
    func.epoch() != before
}

/// The one value that enters a web of phis that otherwise only feed each other.
fn sole_input_of_web(func: &Func, phi: Inst) -> Option<Value> {
    let (mut web, mut input, mut next) = (SmallVec::<[Inst; MAX_SEARCH]>::from_slice(&[phi]), None, 0);
    while let Some(&member) = web.get(next) {
        for (value, _) in func.incoming(Some(member).filter(|&member| func.incoming(member).len() <= MAX_INCOMING)?) {
            match func.def(value, Opcode::Phi) {
                Some(other) if web.contains(&other) => {}
                Some(other) if web.len() < MAX_SEARCH => web.push(other),
                _ if *input.get_or_insert(value) == value => {}
                _ => return None,
            }
        }
        next += 1;
    }
    input
}

/// Whether the phi's value only ever leads back to itself.
fn is_dead_cycle(func: &Func, phi: Inst) -> bool {
    let users = std::iter::successors(func.sole_user(phi.into()), |&inst| func.sole_user(inst.into()));
    users
        .take(MAX_SEARCH)
        .take_while(|&inst| func.op(inst) == Opcode::Phi || func.is_speculatable(inst))
        .any(|inst| inst == phi)
}

/// If every entry is the same operation but for one operand, merges that operand and does the operation once.
fn sink_common_operation(func: &mut Func, dom: &DomTree, phi: Inst) -> Folded {
    let block = func.block_of(phi);
    let first = func.operand(phi, 0).as_inst().filter(|&first| func.op(first).is_pure())?;
    let (mut head, mut operands) = (func.head(first), Operands::from_slice(func.operands(first)));
    let mut differing = 0u32;
    for entry in func.incoming(phi) {
        // One that has just been moved up there must get its chance to fold.
        let inst = own_entry(func, dom, phi, entry).filter(|&inst| !func.is_dirty(inst))?;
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
    for (index, operand) in operands.iter_mut().enumerate().filter(|&(index, _)| differing >> index & 1 != 0) {
        let ty = func.ty(*operand);
        *operand = merge_mapped(func, phi, ty, |func, value| operand_of(func, value, index));
    }
    into("operations merged", func.insert(before, head, &operands))
}

/// A new phi beside `phi`, with each entry mapped.
fn merge_mapped(func: &mut Func, phi: Inst, ty: TypeId, mut map: impl FnMut(&mut Func, Value) -> Value) -> Value {
    let (entries, block): (SmallVec<[(Value, Block); 4]>, _) = (func.incoming(phi).collect(), func.block_of(phi));
    let merged = func.add_phi(block, ty);
    for (value, from) in entries {
        let input = map(func, value);
        func.add_incoming(merged, input, from);
    }
    merged.into()
}

/// The instruction behind an entry, if it comes along a forward edge and nothing but the phi uses it.
fn own_entry(func: &Func, dom: &DomTree, phi: Inst, (value, from): (Value, Block)) -> Option<Inst> {
    let is_own = func.use_count(value) <= MAX_INCOMING && func.users(value).all(|user| user == phi);
    value.as_inst().filter(|_| is_own && dom.position(from) < dom.position(func.block_of(phi)))
}

fn operand_of(func: &Func, value: Value, index: usize) -> Value {
    func.operand(value.as_inst().expect("an entry that is an instruction"), index)
}

/// If each way in ends by loading, merges the addresses and loads once.
fn sink_loads(func: &mut Func, dom: &DomTree, phi: Inst) -> Folded {
    let first = func.def(func.operand(phi, 0), Opcode::Load)?;
    let (mut head, pointer_type) = (func.head(first), func.ty(func.operand(first, 0)));
    // Loads of readable parameters may all be done and selected from, which nothing shows once they are inlined.
    let reads_parameter =
        |load| underlying_object(func, func.operand(load, 0)).as_arg().is_some() && is_speculatable_load(func, load);
    let is_harmless = |(value, _)| func.def(value, Opcode::Load).is_some_and(reads_parameter);
    let before = func.insertion_point(func.block_of(phi)).filter(|_| !func.incoming(phi).all(is_harmless))?;
    for entry @ (_, from) in func.incoming(phi) {
        let load = own_entry(func, dom, phi, entry)
            .filter(|&load| func.op(load) == Opcode::Load && func.head(load).is_simple_access())?;
        let mut unwritten = func.insts_backwards(from).take(MAX_SEARCH).take_while(|&inst| !func.may_write(inst));
        // An address in a phi would keep a stack slot from being promoted.
        let pointer = func.operand(load, 0);
        if !unwritten.any(|inst| inst == load)
            || is_swift_error(func, pointer)
            || func.ty(pointer) != pointer_type
            || func.op_of(underlying_object(func, pointer)) == Opcode::Alloca
        {
            return None;
        }
        head = head.with_align(head.align().min(func.head(load).align()));
    }
    let pointer = merge_mapped(func, phi, pointer_type, |func, load| operand_of(func, load, 0));
    let load = func.insert(before, head, &[pointer]);
    func.notes_mut(load).attachments = func.notes(first).attachments;
    let others: Operands = func.incoming(phi).map(|(other, _)| other).collect();
    others.into_iter().filter_map(Value::as_inst).for_each(|other| func.merge_facts(load, other));
    into("loads merged", load)
}

/// A phi of zero-extended values and of constants that fit merges the narrow values.
fn sink_extensions(func: &mut Func, dom: &DomTree, phi: Inst) -> Folded {
    let extensions = || func.incoming(phi).filter_map(|(value, _)| func.def(value, Opcode::ZExt));
    let sources = extensions().map(|zext| func.ty(func.operand(zext, 0)));
    let narrow = sources.max_by_key(|&ty| func.module.types.scalar_bits(ty))?;
    let is_narrowed = func.sole_user(phi.into()).is_some_and(|user| func.op(user) == Opcode::Trunc);
    // A flag that a loop carries as a byte, only to extend it again.
    let is_flag = narrow == TypeId::I1 && func.sole_user(phi.into()).is_some_and(|user| func.op(user) == Opcode::ZExt);
    let pays = is_narrowed || is_flag || extensions().nth(1).is_some();
    let width = func.module.types.int_width(narrow).filter(|&width| matches!(width, 1 | 8 | 16 | 32) && pays)?;
    // Where the phi is cut down anyway, a still narrower entry may be extended in two steps.
    let fits = |entry: (Value, Block)| match func.as_int(entry.0) {
        Some(int) => int.zext(width).zext(int.width()) == int,
        None if is_flag => func.op_of(entry.0) == Opcode::ZExt,
        None => own_entry(func, dom, phi, entry).is_some_and(|zext| {
            func.op(zext) == Opcode::ZExt && (is_narrowed || func.ty(func.operand(zext, 0)) == narrow)
        }),
    };
    let before = func.insertion_point(func.block_of(phi)).filter(|_| func.incoming(phi).all(fits))?;
    let merged = merge_mapped(func, phi, narrow, |func, value| match func.as_int(value) {
        Some(int) => func.module.int_value(narrow, int.zext(width)),
        None => {
            let (source, zext) = (operand_of(func, value, 0), value.as_inst().expect("an extension"));
            Builder::new(func, zext).cast(Opcode::ZExt, source, narrow)
        }
    });
    let head = Head::new(Opcode::ZExt, func.head(phi).ty);
    into("operations merged", func.insert(before, head, &[merged]))
}

/// A phi of `true` and `false` that only says which way the branch above it went.
fn as_condition(func: &mut Func, dom: &DomTree, phi: Inst) -> Folded {
    let block = func.block_of(phi);
    let top = dom.parent(block).filter(|_| {
        func.head(phi).ty == TypeId::I1 && func.incoming(phi).all(|(value, _)| func.as_int(value).is_some())
    })?;
    let (condition, targets) = func.branch(top).filter(|(_, targets)| targets[0] != targets[1])?;
    let mut agreements = func.incoming(phi).map(|(value, from)| {
        let came_by = |side: usize| {
            if from == top {
                targets[side] == block
            } else {
                targets[side] != block && dom.edge_dominates(func, top, targets[side], from)
            }
        };
        (0..2).find(|&side| came_by(side)).map(|side| (side == 0) == (value == Value::TRUE))
    });
    let agrees = agreements.next()??;
    if !agreements.all(|other| other == Some(agrees)) {
        return None;
    }
    drop(agreements);
    let before = func.insertion_point(block)?;
    into("phis of a condition", if agrees { condition } else { Builder::new(func, before).not(condition) })
}
