//! Members of aggregates and lanes of vectors.

use irmill_ir::{Const, Flags, Func, Head, Inst, Int, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::{Folded, in_place, into};
use crate::edit::Builder;

pub(super) fn fold(func: &mut Func, inst: Inst) -> Folded {
    match func.op(inst) {
        Opcode::ExtractValue => {
            [past_insert, half_of_checked_operation, member_of_load].into_iter().find_map(|fold| fold(func, inst))
        }
        Opcode::ExtractElement => lane_of_operation(func, inst),
        Opcode::InsertElement => inserts_as_shuffle(func, inst),
        Opcode::ShuffleVector => fold_shuffle(func, inst),
        _ => None,
    }
}

/// Takes a member from below an insert of another.
fn past_insert(func: &mut Func, extract: Inst) -> Folded {
    let [whole, index] = func.leading(extract);
    let [rest, _, inserted_at] = func.leading(func.def(whole, Opcode::InsertValue)?);
    (inserted_at != index).then(|| func.set_operand(extract, 0, rest))?;
    in_place("members past inserts")
}

/// Takes a lane from the vector that a shuffle or an insert of another lane got it from.
fn lane_of_operation(func: &mut Func, extract: Inst) -> Folded {
    let [vector, index] = func.leading(extract);
    let (inst, lane) = (vector.as_inst()?, func.as_int(index)?.to_u64()?);
    let (source, lane) = match (func.op(inst), func.operands(inst)) {
        (Opcode::InsertElement, &[rest, _, other]) if func.as_int(other)?.to_u64()? != lane => (rest, lane),
        (Opcode::ShuffleVector, &[left, right, _]) => {
            let each = func.module.types.lanes(func.ty(left))?;
            let from = (*mask_of(func, inst)?.get(lane as usize)?)?;
            (if from < each { left } else { right }, (from % each).into())
        }
        _ => return None,
    };
    let lane = func.module.int(TypeId::I64, lane.into());
    func.set_operand(extract, 0, source);
    func.set_operand(extract, 1, lane);
    in_place("lanes past shuffles")
}

/// A chain of inserts that fills every lane from at most two vectors of one type is a shuffle of those.
fn inserts_as_shuffle(func: &mut Func, last: Inst) -> Folded {
    let ty = func.head(last).ty;
    let count = func.module.types.lanes(ty).filter(|&count| count <= 64)? as usize;
    let (mut mask, mut sources) =
        (SmallVec::<[Value; 32]>::from_elem(Value::NONE, count), SmallVec::<[Value; 2]>::new());
    let mut vector = last.value();
    for _ in 0..count {
        let [rest, scalar, index] = func.leading(func.def(vector, Opcode::InsertElement)?);
        let [source, lane] = func.leading(func.def(scalar, Opcode::ExtractElement)?);
        if !sources.contains(&source) {
            if sources.len() >= 2 || !sources.iter().all(|&other| func.ty(other) == func.ty(source)) {
                return None;
            }
            sources.push(source);
        }
        let each = func.module.types.lanes(func.ty(source)).filter(|&each| each <= 64)?;
        let lane = func.as_int(lane)?.to_u64().filter(|&lane| lane < each.into())? as u32;
        let slot = mask.get_mut(func.as_int(index)?.to_u64()? as usize).filter(|slot| slot.is_none())?;
        (*slot, vector) = (Value::index(if source == sources[0] { lane } else { each + lane }), rest);
    }
    let (source_type, mask_type) = (func.ty(sources[0]), func.module.types.shaped_like(ty, TypeId::I32));
    let second = sources.get(1).copied().unwrap_or_else(|| func.module.poison(source_type));
    let mask = func.module.add_constant(mask_type, Const::Aggregate(&mask));
    into("shuffles", Builder::new(func, last).emit(Head::new(Opcode::ShuffleVector, ty), &[sources[0], second, mask]))
}

/// Does a bitwise operation in the type that its operands were cast from and its result is cast back to.
pub(super) fn bitwise_without_casts(func: &mut Func, cast: Inst) -> Folded {
    let (ty, inner) = (func.head(cast).ty, func.operand(cast, 0).as_inst()?);
    let (op, types) = (func.op(inner), &func.module.types);
    let is_int_vector = types.is_vector(ty) && types.is_int(types.scalar(ty));
    if !op.is_bitwise() || !is_int_vector || !func.has_one_use(inner.into()) {
        return None;
    }
    let is_cast =
        |side: Value| func.def(side, Opcode::BitCast).is_some_and(|cast| func.ty(func.operand(cast, 0)) == ty);
    let [left, right] = func.leading(inner);
    if !is_cast(left) || !is_cast(right) && !right.is_const() {
        return None;
    }
    let mut builder = Builder::new(func, cast);
    let [left, right] = [left, right].map(|side| builder.cast(Opcode::BitCast, side, ty));
    into("casts merged", builder.binary(op, Flags::NONE, left, right))
}

/// An operation with an overflow bit, of which only one half is used.
fn half_of_checked_operation(func: &mut Func, extract: Inst) -> Folded {
    let [pair, index] = func.leading(extract);
    let call = pair.as_inst().filter(|_| func.has_one_use(pair))?;
    let ((op, flag), [_, left, right]) = (func.intrinsic(call).checked_operation()?, func.leading(call));
    let mut builder = Builder::new(func, extract);
    match (index == Value::index(0), op, flag) {
        (true, ..) => into("unchecked arithmetic", builder.binary(op, Flags::NONE, left, right)),
        (false, Opcode::Sub, Flags::NUW) => into("unchecked arithmetic", builder.compare(Predicate::Ult, left, right)),
        (false, Opcode::Add | Opcode::Sub, Flags::NSW) => {
            // A constant can carry a sum past only one end of the type, and does so from the last few numbers there.
            let constant = builder.func.as_int(right).filter(|constant| (2..=64).contains(&constant.width()))?;
            let (rise, top) =
                (if op == Opcode::Add { constant.signed() } else { -constant.signed() }, 1 << (constant.width() - 1));
            let (predicate, bound) =
                if rise < 0 { (Predicate::Slt, -top - rise) } else { (Predicate::Sgt, top - 1 - rise) };
            let bound = builder.int(builder.func.ty(left), bound);
            into("unchecked arithmetic", builder.compare(predicate, left, bound))
        }
        _ => None,
    }
}

/// A product with a constant overflows if the other factor is outside a run of numbers.
pub(super) fn fold_checked_product(func: &mut Func, call: Inst) -> Folded {
    let (_, flag) = func.intrinsic(call).checked_operation().filter(|&(op, _)| op == Opcode::Mul)?;
    let [_, left, right] = func.leading(call);
    let (factor, head) = (func.as_int(right)?, Head::new(Opcode::InsertValue, func.head(call).ty));
    // A branch can use the processor's flag, where a signed run takes two instructions.
    let steers =
        |half: Inst| func.users(half.into()).any(|user| matches!(func.op(user), Opcode::CondBr | Opcode::Call));
    if flag == Flags::NSW && (factor.signed() < 2 || func.users(call.into()).any(steers)) {
        return None;
    }
    let pair = func.module.poison(head.ty);
    let mut builder = Builder::new(func, call);
    let product = builder.binary(Opcode::Mul, Flags::NONE, left, right);
    let overflows = if flag == Flags::NSW {
        let [least, most] =
            [Int::signed_min, Int::signed_max].map(|end| end(factor.width()).signed() / factor.signed());
        builder.is_in_run(left, factor.with(most + 1), factor.with(least - most - 1))
    } else {
        let limit = factor.with(-1).udiv(factor).unwrap_or(factor.with(-1));
        let limit = builder.int(builder.func.ty(left), limit.signed());
        builder.compare(Predicate::Ugt, left, limit)
    };
    let pair = builder.emit(head, &[pair, product, Value::index(0)]);
    into("unchecked arithmetic", builder.emit(head, &[pair, overflows, Value::index(1)]))
}

/// Loads only the member, if nothing else of a loaded struct is used.
fn member_of_load(func: &mut Func, extract: Inst) -> Folded {
    let &[whole, index] = func.operands(extract) else { return None };
    let load =
        func.def(whole, Opcode::Load).filter(|&load| func.has_one_use(whole) && func.head(load).is_simple_access())?;
    let (head, pointer, ty) = (func.head(load), func.operand(load, 0), func.head(extract).ty);
    let offset = func.module.types.field_offsets(head.ty)?[func.as_int(index)?.unsigned() as usize];
    // The load stays where it is, with the memory that it saw.
    let address = Builder::new(func, load).offset_by(pointer, offset as i64, Flags::INBOUNDS | Flags::NO_WRAP);
    into("members loaded alone", Builder::new(func, load).load(ty, address, head.align().at_offset(offset)))
}

/// A shuffle's lane numbers; `None` stands for poison.
pub(super) fn mask_of(func: &mut Func, shuffle: Inst) -> Option<SmallVec<[Option<u32>; 32]>> {
    let (mask, lanes) = (func.operand(shuffle, 2), func.module.types.lanes(func.head(shuffle).ty)?);
    if let Some(Const::Aggregate(members)) = func.module.constant(mask) {
        return Some(members.iter().map(|&index| Some(func.as_int(index)?.unsigned() as u32)).collect());
    }
    (0..lanes)
        .map(|lane| func.module.member(mask, lane.into()).map(|index| Some(func.as_int(index)?.unsigned() as u32)))
        .collect()
}

/// Drops a shuffle that moves nothing, and merges one that draws on a single other shuffle with it.
fn fold_shuffle(func: &mut Func, shuffle: Inst) -> Folded {
    let (source, mask) = (func.operand(shuffle, 0), mask_of(func, shuffle)?);
    let width = func.module.types.lanes(func.ty(source))?;
    if mask.len() == width as usize && (0..).zip(&mask).all(|(lane, from)| from.is_none_or(|from| from == lane)) {
        return into("shuffles", source);
    }
    let inner = func
        .def(source, Opcode::ShuffleVector)
        .filter(|_| func.has_one_use(source) && mask.iter().flatten().all(|&from| from < width))?;
    let ([left, right], inner_mask) = (func.leading(inner), mask_of(func, inner)?);
    // Two plain shuffles can be cheaper than one odd one, unless the first only widens or narrows a vector.
    if func.module.types.lanes(func.ty(left))? == width || !func.module.is_undef_or_poison(right) {
        return None;
    }
    let (poison, mask_type) = (func.module.poison(TypeId::I32), func.ty(func.operand(shuffle, 2)));
    let lanes: SmallVec<[Value; 32]> =
        mask.iter().map(|from| from.and_then(|from| inner_mask[from as usize]).map_or(poison, Value::index)).collect();
    let merged = func.module.add_constant(mask_type, Const::Aggregate(&lanes));
    let head = func.head(shuffle);
    func.redefine(shuffle, head, &[left, right, merged]);
    in_place("shuffles")
}
