//! Members of aggregates and lanes of vectors.

use irmill_ir::{Const, Flags, Func, Inst, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::{Folded, in_place, into};
use crate::edit::Builder;

pub(super) fn fold(func: &mut Func, inst: Inst) -> Folded {
    match func.op(inst) {
        Opcode::ExtractValue => half_of_checked_operation(func, inst).or_else(|| member_of_load(func, inst)),
        Opcode::ShuffleVector => fold_shuffle(func, inst),
        _ => None,
    }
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
        _ => None,
    }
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
fn mask_of(func: &mut Func, shuffle: Inst) -> Option<SmallVec<[Option<u32>; 32]>> {
    let (mask, lanes) = (func.operand(shuffle, 2), func.module.types.lanes(func.head(shuffle).ty)?);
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
    (func.module.types.lanes(func.ty(left))? != width && func.module.is_undef_or_poison(right)).then_some(())?;
    let (poison, mask_type) = (func.module.poison(TypeId::I32), func.ty(func.operand(shuffle, 2)));
    let lanes: SmallVec<[Value; 32]> =
        mask.iter().map(|from| from.and_then(|from| inner_mask[from as usize]).map_or(poison, Value::index)).collect();
    let merged = func.module.add_constant(mask_type, Const::Aggregate(&lanes));
    let head = func.head(shuffle);
    func.redefine(shuffle, head, &[left, right, merged]);
    in_place("shuffles")
}
