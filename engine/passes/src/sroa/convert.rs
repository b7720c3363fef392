//! Takes values apart and puts them together as their bytes in memory would.

use irmill_ir::{Flags, Func, Head, Opcode, TypeId, TypeKind, Value};

use crate::edit::Builder;

/// Whether a type fills its bytes, and can go to an integer and back.
pub(crate) fn can_convert(func: &Func, ty: TypeId) -> bool {
    let types = &func.module.types;
    let bits = types.scalar_bits(ty);
    bits != 0 && bits.is_multiple_of(8) && types.scalar_kind(ty) != TypeKind::PpcFp128
}

/// The lane of a vector that these bytes are, if they are exactly one.
fn lane_at(func: &Func, vector: TypeId, offset: u64, size: u64) -> Option<u32> {
    let types = &func.module.types;
    (types.is_vector(vector) && u64::from(types.scalar_bits(vector)) == 8 * size && offset.is_multiple_of(size))
        .then(|| (offset / size) as u32)
}

/// The type for some bytes of a larger value.
pub(super) fn part_type(func: &mut Func, whole: TypeId, offset: u64, size: u64) -> TypeId {
    match lane_at(func, whole, offset, size) {
        Some(_) => func.module.types.scalar(whole),
        None => func.module.types.int(8 * size as u32),
    }
}

fn size_of(builder: &Builder, ty: TypeId) -> u64 {
    builder.func.module.types.store_size(ty).expect("a type of fixed size")
}

/// The integer with as many bytes as `ty`.
fn int_like(builder: &mut Builder, ty: TypeId) -> TypeId {
    let bits = 8 * size_of(builder, ty) as u32;
    builder.func.module.types.int(bits)
}

/// `ty` with each pointer in it an integer.
fn without_pointers(builder: &mut Builder, ty: TypeId) -> TypeId {
    let types = &mut builder.func.module.types;
    if types.scalar_kind(ty) != TypeKind::Ptr {
        return ty;
    }
    let lane = types.int(types.scalar_bits(ty));
    types.shaped_like(ty, lane)
}

/// The same bytes as another type.
fn reinterpret(builder: &mut Builder, value: Value, ty: TypeId) -> Value {
    let from = builder.func.ty(value);
    if from == ty {
        return value;
    }
    if builder.func.module.is_undef_or_poison(value) {
        return builder.func.module.undef(ty);
    }
    let [source, target] = [from, ty].map(|ty| without_pointers(builder, ty));
    let value = builder.cast(Opcode::PtrToInt, value, source);
    // An integer may be narrower than its bytes.
    let (bytes, [from_int, to_int]) =
        (int_like(builder, ty), [source, target].map(|ty| builder.func.module.types.is_int(ty)));
    let value = if from_int { builder.resize(value, bytes, false) } else { value };
    let value = builder.cast(Opcode::BitCast, value, if to_int { bytes } else { target });
    let value = if to_int { builder.resize(value, target, false) } else { value };
    builder.cast(Opcode::IntToPtr, value, ty)
}

/// How far up an integer of `whole` bytes the part at `offset` lies.
fn shift_for(builder: &Builder, whole: u64, offset: u64, part: u64) -> i128 {
    8 * i128::from(if builder.func.module.types.layout().big_endian { whole - offset - part } else { offset })
}

/// The bytes of `whole` from `offset` on, as a `ty`.
pub(crate) fn extract(builder: &mut Builder, whole: Value, offset: u64, ty: TypeId) -> Value {
    let whole_type = builder.func.ty(whole);
    let (whole_size, size) = (size_of(builder, whole_type), size_of(builder, ty));
    let part = if whole_size == size {
        whole
    } else if let Some(lane) = lane_at(builder.func, whole_type, offset, size) {
        let index = builder.int(TypeId::I64, lane.into());
        builder.emit(Head::new(Opcode::ExtractElement, builder.func.module.types.scalar(whole_type)), &[whole, index])
    } else if builder.func.module.types.is_vector(whole_type)
        && matches!(size, 1 | 2 | 4 | 8)
        && whole_size.is_multiple_of(size)
        && offset.is_multiple_of(size)
    {
        // Lanes of the wanted size keep the value in a vector register.
        let lane = int_like(builder, ty);
        let lanes = builder.func.module.types.vector(lane, (whole_size / size) as u32);
        let (whole, index) = (builder.freeze(whole), builder.int(TypeId::I64, (offset / size).into()));
        let whole = reinterpret(builder, whole, lanes);
        builder.emit(Head::new(Opcode::ExtractElement, lane), &[whole, index])
    } else {
        // One lane that is poison would spread to the others in an integer.
        let whole = if builder.func.module.types.is_vector(whole_type) { builder.freeze(whole) } else { whole };
        let (wide, narrow) = (int_like(builder, whole_type), int_like(builder, ty));
        let bits = reinterpret(builder, whole, wide);
        let shifted = builder.binary_by(Opcode::LShr, Flags::NONE, bits, shift_for(builder, whole_size, offset, size));
        builder.resize(shifted, narrow, false)
    };
    reinterpret(builder, part, ty)
}

/// The `ty` whose bytes are the parts, each given with its offset.
pub(super) fn assemble(builder: &mut Builder, ty: TypeId, parts: &[(u64, Value)]) -> Value {
    if let &[(_, only)] = parts {
        return reinterpret(builder, only, ty);
    }
    let lane_of = |builder: &Builder, &(offset, part): &(u64, Value)| {
        lane_at(builder.func, ty, offset, size_of(builder, builder.func.ty(part)))
    };
    if parts.iter().all(|part| lane_of(builder, part).is_some()) {
        let (lane_type, mut vector) = (builder.func.module.types.scalar(ty), builder.func.module.poison(ty));
        for (lane, &(_, part)) in (0..).zip(parts) {
            let (scalar, index) = (reinterpret(builder, part, lane_type), builder.int(TypeId::I64, lane));
            vector = builder.emit(Head::new(Opcode::InsertElement, ty), &[vector, scalar, index]);
        }
        return vector;
    }
    let (wide, whole_size) = (int_like(builder, ty), size_of(builder, ty));
    let mut bits = builder.int(wide, 0);
    for &(offset, part) in parts {
        let part_type = builder.func.ty(part);
        let part = if builder.func.module.types.is_vector(ty) { builder.freeze(part) } else { part };
        let narrow = int_like(builder, part_type);
        let part = reinterpret(builder, part, narrow);
        let widened = builder.resize(part, wide, false);
        let shifted = builder.binary_by(
            Opcode::Shl,
            Flags::NUW,
            widened,
            shift_for(builder, whole_size, offset, size_of(builder, part_type)),
        );
        bits = builder.binary(Opcode::Or, Flags::DISJOINT, shifted, bits);
    }
    reinterpret(builder, bits, ty)
}

/// The `ty` with this value in each byte.
pub(crate) fn repeat_byte(builder: &mut Builder, byte: Value, ty: TypeId) -> Value {
    if builder.func.module.is_zero(byte) {
        return builder.func.module.zero(ty);
    }
    let size = size_of(builder, ty) as u32;
    if !builder.func.module.types.is_vector(ty) {
        // Scalar code stays scalar: the function may have no right to vector registers.
        let wide = int_like(builder, ty);
        let (byte, filled) = (builder.resize(byte, wide, false), size.min(8));
        let mut bits = builder.binary_by(Opcode::Mul, Flags::NUW, byte, ((u64::MAX / 255) >> (64 - 8 * filled)).into());
        for filled in std::iter::successors(Some(filled), |filled| Some(2 * filled)).take_while(|&filled| filled < size)
        {
            let above = builder.binary_by(Opcode::Shl, Flags::NONE, bits, (8 * filled).into());
            bits = builder.binary(Opcode::Or, Flags::NONE, bits, above);
        }
        return reinterpret(builder, bits, ty);
    }
    let bytes_type = builder.func.module.types.vector(TypeId::I8, size);
    let bytes = if byte.is_const() {
        builder.func.module.splat(bytes_type, byte)
    } else {
        let mask_type = builder.func.module.types.vector(TypeId::I32, size);
        let (poison, mask) = (builder.func.module.poison(bytes_type), builder.func.module.zero(mask_type));
        let first = builder.emit(Head::new(Opcode::InsertElement, bytes_type), &[poison, byte, Value::index(0)]);
        builder.emit(Head::new(Opcode::ShuffleVector, bytes_type), &[first, poison, mask])
    };
    reinterpret(builder, bytes, ty)
}
