//! Constants as bytes: loads from constant globals, and `bitcast`.

use irmill_ir::{Const, Func, Module, Type, TypeId, Value};

use crate::pointers::base_and_offset;

/// Wider values are not put together from bytes.
const MAX_BYTES: usize = 64;

/// What a load of type `ty` yields, if the pointer leads into a constant global.
pub fn load_constant(func: &mut Func, pointer: Value, ty: TypeId) -> Option<Value> {
    let (base, offset) = base_and_offset(func, pointer);
    load_constant_at(func, base, offset, ty)
}

/// Like [`load_constant`], for a pointer that is given as a base and an offset.
pub fn load_constant_at(func: &mut Func, base: Value, offset: i64, ty: TypeId) -> Option<Value> {
    let (init, offset) = constant_behind(func, (base, offset))?;
    read_constant(func.module, init, offset, ty)
}

/// The bytes from a pointer on, if it leads into a constant array of numbers. Of one that is all zeros, only the first.
pub fn constant_bytes<'f>(func: &'f Func, pointer: Value) -> Option<&'f [u8]> {
    let (init, offset) = constant_behind(func, base_and_offset(func, pointer))?;
    let (types, ty) = (&func.module.types, func.ty(init));
    match func.module.constant(init)? {
        Const::Data(bytes) if !types.layout().big_endian || types.member(ty, 0) == Some(TypeId::I8) => {
            bytes.get(offset as usize..)
        }
        Const::Zero => (offset < types.store_size(ty)?).then_some(&[0]),
        _ => None,
    }
}

/// The content of the constant global that a pointer leads into, and the offset.
fn constant_behind(func: &Func, (base, offset): (Value, i64)) -> Option<(Value, u64)> {
    let id = base.as_global().filter(|&id| func.module.global(id).is_constant)?;
    Some((func.module.definitive_init(id)?, offset.try_into().ok()?))
}

pub(super) fn reinterpret(module: &mut Module, value: Value, ty: TypeId) -> Option<Value> {
    read_constant(module, value, 0, ty)
}

/// What a load of type `ty` yields at an offset into a constant.
pub fn read_constant(module: &mut Module, mut whole: Value, mut offset: u64, ty: TypeId) -> Option<Value> {
    let size = module.types.store_size(ty)?;
    // Go down to the smallest member that holds all the bytes.
    loop {
        let whole_type = module.constant_type(whole);
        if offset.checked_add(size)? > module.types.store_size(whole_type)? {
            return None;
        }
        match module.constant(whole)? {
            _ if whole_type == ty => return Some(whole),
            Const::Zero if !matches!(module.types.get(ty), Type::Simple(irmill_ir::TypeKind::X86Amx)) => {
                return Some(module.zero(ty));
            }
            Const::Undef => return Some(module.undef(ty)),
            _ => {}
        }
        let Some((index, start, member_size)) = member_around(module, whole_type, offset) else { break };
        if offset + size > start + member_size {
            break;
        }
        (whole, offset) = (module.member(whole, index)?, offset - start);
    }
    let mut bytes = [0; MAX_BYTES];
    let bytes = bytes.get_mut(..size as usize).filter(|_| !module.types.layout().big_endian)?;
    copy_bytes(module, whole, offset, bytes)?;
    from_bytes(module, ty, bytes)
}

/// The index, start and size of the last member that starts at or before `offset`.
fn member_around(module: &Module, ty: TypeId, offset: u64) -> Option<(u64, u64, u64)> {
    let types = &module.types;
    let (index, start) = match types.get(ty) {
        Type::Struct { .. } => {
            let offsets = types.field_offsets(ty)?;
            let index = offsets.partition_point(|&start| start <= offset).checked_sub(1)?;
            (index as u64, offsets[index])
        }
        Type::Array { element, .. } | Type::Vector { lane: element, .. } => {
            let stride =
                types.alloc_size(element).filter(|stride| !types.is_vector(ty) || stride * 8 == types.bits(element))?;
            (offset.checked_div(stride)?, offset - offset % stride)
        }
        _ => return None,
    };
    Some((index, start, types.store_size(types.member(ty, index)?)?))
}

/// Padding and undef read as zeros.
fn copy_bytes(module: &mut Module, whole: Value, offset: u64, out: &mut [u8]) -> Option<()> {
    let ty = module.constant_type(whole);
    let mut copy =
        |bytes: &[u8]| out.iter_mut().zip(bytes.iter().skip(offset as usize)).for_each(|(to, &from)| *to = from);
    match module.constant(whole)? {
        Const::Zero | Const::Undef | Const::Poison => {}
        Const::Data(bytes) => copy(bytes),
        Const::Int(_) | Const::Float(_) if module.types.bits(ty).is_multiple_of(8) => {
            copy(&module.scalar_bits(whole)?.to_le_bytes())
        }
        Const::Aggregate(_) => {
            for (position, byte) in (offset..).zip(out) {
                let (index, start, size) = member_around(module, ty, position)?;
                if position < start + size {
                    let member = module.member(whole, index)?;
                    copy_bytes(module, member, position - start, std::slice::from_mut(byte))?;
                }
            }
        }
        _ => return None,
    }
    Some(())
}

fn from_bytes(module: &mut Module, ty: TypeId, bytes: &[u8]) -> Option<Value> {
    let (lane, bits) = (module.types.scalar(ty), module.types.scalar_bits(ty));
    if module.types.is_ptr(lane) {
        return bytes.iter().all(|&byte| byte == 0).then(|| module.zero(ty));
    }
    if bits == 0 || bits > 128 || bits % 8 != 0 {
        return None;
    }
    let lanes: Vec<_> = bytes
        .chunks(bits as usize / 8)
        .map(|bytes| module.scalar_from_bits(lane, irmill_ir::little_endian(bytes)))
        .collect();
    Some(if lane == ty { lanes[0] } else { module.add_constant(ty, Const::Aggregate(&lanes)) })
}
