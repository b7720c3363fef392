//! A stack slot that is only ever given constants, each in a place of its own, is a constant table.

use irmill_analysis::pointers::{alloca_size, base_and_offset};
use irmill_ir::{Align, Func, Inst, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use super::{Folded, in_place};
use crate::edit::constant_array;

/// How many uses of a slot are looked at.
const MAX_USES: usize = 64;

/// A load gets either what the one store to its place has left, or nothing defined, for which that constant will do.
pub(super) fn make_constant(func: &mut Func, slot: Inst) -> Folded {
    let (mut pointers, mut next): (SmallVec<[Inst; 8]>, _) = (smallvec![slot], 0);
    let (mut stores, mut markers) = (SmallVec::<[Inst; 8]>::new(), SmallVec::<[Inst; 4]>::new());
    let (mut is_indexed, mut align, mut steps) = (false, Align::ONE, 0);
    while let Some(&pointer) = pointers.get(next) {
        next += 1;
        for operand in func.uses(pointer.into()) {
            let (user, head) = (func.user(operand), func.head(func.user(operand)));
            steps += 1;
            match (head.op, func.operand_index(operand)) {
                _ if steps > MAX_USES => return None,
                (Opcode::Gep, 0) if head.ty == TypeId::PTR => {
                    is_indexed |= func.operands(user)[1..].iter().any(|index| !index.is_const());
                    pointers.push(user);
                }
                (Opcode::Load, _) if head.is_simple_access() => align = align.max(head.align()),
                (Opcode::Store, 1) if head.is_simple_access() && func.as_int(func.operand(user, 0)).is_some() => {
                    stores.push(user)
                }
                (Opcode::Call, _) if func.intrinsic(user).is_lifetime() => markers.push(user),
                _ => return None,
            }
        }
    }
    let ty = func.ty(func.operand(*stores.first().filter(|_| is_indexed && func.ty(slot) == TypeId::PTR)?, 0));
    let (unit, size) = (func.module.types.alloc_size(ty)?, alloca_size(func, slot)?);
    let count = Some(size / unit).filter(|&count| count * unit == size && count <= stores.len() as u64)?;
    let mut members: SmallVec<[Value; 8]> = smallvec![Value::NONE; count as usize];
    for &store in &stores {
        let ([value, pointer], unit) = (func.leading(store), unit as i64);
        let (base, offset) = base_and_offset(func, pointer);
        let is_member = base == slot.into() && func.ty(value) == ty && offset % unit == 0;
        let member = members.get_mut(usize::try_from(offset / unit).ok().filter(|_| is_member)?)?;
        if !member.is_none() && *member != value {
            return None;
        }
        *member = value;
    }
    if members.contains(&Value::NONE) || align > func.module.types.align(ty) {
        return None;
    }
    stores.into_iter().chain(markers).for_each(|inst| func.erase(inst));
    let table = constant_array(func.module, ty, &members);
    func.replace(slot, table);
    in_place("slots made tables")
}
