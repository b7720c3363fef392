//! `vector-combine<early>`: takes apart the pairs of floats and the integers that calling conventions make of small
//! structs, and that would keep the vectorizers from wider code.
//!
//! Several stores make a later load of the whole wait, so they are made only where that is likely to be mended: beside
//! another pair, or in a loop that has no other use for vectors.

use irmill_analysis::alias::Address;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Flags, Func, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::combine::lane_of_load;
use super::slp::built_vector;
use super::target::{Target, lane_bytes};
use crate::Context;
use crate::combine::bytes::fields_of;
use crate::edit::{Builder, erase_with_operands};

/// The most instructions in a loop whose accesses are split.
const MAX_LOOP: usize = 128;
/// The most operations between a field that is loaded and the one that is stored.
const MAX_STEPS: usize = 6;

pub fn split_structs(func: &mut Func, cx: &mut Context) {
    split_pairs(func, cx);
    if !cx.has_cycle(func) || Target::of(func).is_err() {
        return;
    }
    let loops = cx.loops(func);
    let is_packed = |&access: &Inst| {
        func.access(access).is_some_and(|(_, ty)| is_odd(func, ty)) || func.op_of(func.operand(access, 0)) == Opcode::Or
    };
    let homes = func.insts_of([Opcode::Load, Opcode::Store]).filter(is_packed);
    let mut homes: Vec<Loop> = homes.filter_map(|access| loops.innermost(func.block_of(access))).collect();
    homes.sort_unstable_by_key(|id| id.index());
    homes.dedup();
    homes.retain(|&id| is_scalar_loop(func, &loops, id));
    homes.into_iter().for_each(|id| split_integers(func, cx, &loops, id));
}

fn split_pairs(func: &mut Func, cx: &mut Context) {
    let is_of_pair = |&inst: &Inst| {
        let (types, ty) = (&func.module.types, func.ty(func.operand(inst, 0)));
        types.scalar(ty) == TypeId::FLOAT && types.member_count(ty) == Some(2)
    };
    let found = func.insts_of([Opcode::InsertElement, Opcode::ExtractElement]).filter(is_of_pair);
    let (inserts, extracts): (Vec<Inst>, Vec<Inst>) = found.partition(|&inst| func.op(inst) == Opcode::InsertElement);
    for extract in extracts {
        if let Some((counter, lane)) = lane_of_load(func, extract) {
            cx.count(counter);
            func.replace_uses(extract.into(), lane);
            erase_with_operands(func, extract);
        }
    }
    let mut stores: Vec<_> = inserts.into_iter().filter_map(|last| store_of_pair(func, last)).collect();
    if stores.is_empty() {
        return;
    }
    let loops = cx.loops(func);
    let place = |store: Inst| (func.block_of(store), Address::of(func, func.operand(store, 1)));
    stores.sort_by_cached_key(|&(store, _)| place(store));
    let are_adjacent = |first: usize, second: usize| {
        let [(block, low), (other, high)] = [stores.get(first)?, stores.get(second)?].map(|&(store, _)| place(store));
        Some(block == other && high?.distance_from(&low?)? == 8)
    };
    let is_wanted = |&index: &usize| {
        [are_adjacent(index.wrapping_sub(1), index), are_adjacent(index, index + 1)].contains(&Some(true))
            || loops.innermost(func.block_of(stores[index].0)).is_some_and(|id| is_scalar_loop(func, &loops, id))
    };
    for index in (0..stores.len()).filter(is_wanted).collect::<Vec<_>>() {
        let (store, lanes) = stores[index];
        store_apart(func, store, &lanes);
        cx.count("pairs stored apart");
    }
}

/// The store that is the only user of a pair that is built from scalars, and those.
fn store_of_pair(func: &Func, last: Inst) -> Option<(Inst, [Value; 2])> {
    let store = func.def(func.sole_user(last.into())?.into(), Opcode::Store)?;
    let (_, lanes) = built_vector(func, last).filter(|_| func.head(store).is_simple_access())?;
    Some((store, lanes[..].try_into().ok()?))
}

/// Whether a loop is small, and has neither calls nor vectors but for the pairs that it stores.
fn is_scalar_loop(func: &Func, loops: &Loops, id: Loop) -> bool {
    let is_stored = |insert| store_of_pair(func, insert).is_some();
    let is_obstacle = |inst: Inst| match func.op(inst) {
        Opcode::InsertElement => !is_stored(inst) && !func.sole_user(inst.into()).is_some_and(is_stored),
        _ => func.is_real_call(inst) || func.module.types.is_vector(func.ty(inst)),
    };
    loops.is_innermost(id) && loops.insts(func, id).nth(MAX_LOOP).is_none() && !loops.insts(func, id).any(is_obstacle)
}

/// Replaces a store by one for each field. The fields are of one type, and leave no gap.
fn store_apart(func: &mut Func, store: Inst, fields: &[Value]) {
    let (pointer, align) = (func.operand(store, 1), func.head(store).align());
    let size = lane_bytes(func.ty(fields[0])).expect("a field fills a lane");
    for (offset, &field) in (0..).map(|index| index * size).zip(fields) {
        let mut builder = Builder::new(func, store);
        let address = builder.offset_by(pointer, offset, Flags::INBOUNDS | Flags::NO_WRAP);
        builder.store(field, address, align.at_offset(offset as u64));
    }
    erase_with_operands(func, store);
}

/// Whether a type is an integer of a few bytes that no lane has, as that of an RGB pixel is.
fn is_odd(func: &Func, ty: TypeId) -> bool {
    matches!(func.module.types.int_width(ty), Some(24 | 40 | 48 | 56))
}

fn split_integers(func: &mut Func, cx: &mut Context, loops: &Loops, id: Loop) {
    let moves = |&inst: &Inst| {
        func.access(inst).is_some_and(|(pointer, _)| !loops.is_invariant(func, id, pointer))
            && func.head(inst).is_simple_access()
    };
    let (stores, loads): (Vec<Inst>, Vec<Inst>) =
        loops.insts(func, id).filter(moves).partition(|&access| func.op(access) == Opcode::Store);
    let mut split_types = SmallVec::<[TypeId; 2]>::new();
    for store in stores {
        let ty = func.ty(func.operand(store, 0));
        if let Some(fields) = stored_fields(func, loops, id, store) {
            store_apart(func, store, &fields);
            split_types.push(ty);
            cx.count("structs stored apart");
        }
    }
    for load in loads {
        if func.is_placed(load) && (is_odd(func, func.ty(load)) || split_types.contains(&func.ty(load))) {
            cx.count_many("structs loaded apart", load_apart(func, load).iter().count());
        }
    }
}

/// The fields of a stored integer, if it fits no lane, or if each field is made from one of a like struct. The
/// vectorizer then needs no shuffle, where it would otherwise shift and mask.
fn stored_fields(func: &mut Func, loops: &Loops, id: Loop, store: Inst) -> Option<SmallVec<[Value; 8]>> {
    let whole = func.def(func.operand(store, 0), Opcode::Or)?;
    let ty = func.ty(whole);
    let is_struct = |value: Value| func.op_of(value) == Opcode::Load && func.ty(value) == ty;
    let varying_input = |&value: &Value| {
        let inst = value.as_inst().filter(|&inst| func.op(inst).is_pure() || func.intrinsic(inst).is_pure())?;
        let mut inputs = func.operands(inst).iter().filter(|&&input| !loops.is_invariant(func, id, input));
        inputs.next().copied().filter(|_| inputs.next().is_none())
    };
    let is_mapped = |field| std::iter::successors(Some(field), varying_input).take(MAX_STEPS).any(is_struct);
    let (unit, origins) = [TypeId::I32, TypeId::I16, TypeId::I8].into_iter().find_map(|unit| {
        let origins = fields_of(func, whole, 8 * lane_bytes(unit)? as usize)?;
        let is_own = |value| func.ty(value) == unit && !is_struct(value);
        let suits = |origin: &Option<(Value, usize)>| {
            origin.is_some_and(|(value, _)| is_struct(value) || is_own(value) && is_mapped(value))
        };
        let computes = origins.iter().flatten().any(|&(value, _)| is_own(value));
        (is_odd(func, ty) || computes && origins.iter().all(suits)).then_some((unit, origins))
    })?;
    let (bits, mut builder) = (8 * i128::from(lane_bytes(unit)?), Builder::new(func, store));
    let field = |origin: Option<(Value, usize)>| {
        let Some((value, part)) = origin else { return builder.int(unit, 0) };
        let lowered = builder.binary_by(Opcode::LShr, Flags::NONE, value, bits * part as i128);
        builder.resize(lowered, unit, false)
    };
    Some(origins.into_iter().map(field).collect())
}

/// Loads each field alone, if nothing but fields is taken from an integer.
fn load_apart(func: &mut Func, load: Inst) -> Option<()> {
    let size = i64::from(func.module.types.int_width(func.ty(load))? / 8);
    let mut fields = SmallVec::<[(Inst, i64); 8]>::new();
    for user in func.users(load.into()) {
        if func.op(user) == Opcode::LShr {
            let bits = func.as_int(func.operand(user, 1))?.shift_amount().filter(|bits| bits.is_multiple_of(8))?;
            fields.extend(func.users(user.into()).map(|field| (field, i64::from(bits / 8))));
        } else {
            fields.push((user, 0));
        }
    }
    let is_field = |&(field, offset): &(Inst, i64)| {
        func.op(field) == Opcode::Trunc && lane_bytes(func.ty(field)).is_some_and(|bytes| offset + bytes <= size)
    };
    if !fields.iter().all(is_field) {
        return None;
    }
    fields.sort_by_key(|&(_, offset)| offset);
    let (pointer, align) = (func.operand(load, 0), func.head(load).align());
    for &(field, offset) in &fields {
        // The load stays where it is, with the memory that it saw.
        let (ty, mut builder) = (func.ty(field), Builder::new(func, load));
        let address = builder.offset_by(pointer, offset, Flags::INBOUNDS | Flags::NO_WRAP);
        let alone = builder.load(ty, address, align.at_offset(offset as u64));
        func.replace_uses(field.into(), alone.into());
    }
    fields.into_iter().for_each(|(field, _)| erase_with_operands(func, field));
    Some(())
}
