//! Whether the callers could read for a function what it reads through a parameter.

use irmill_analysis::pointers::{as_gep, gep_offset, is_dereferenceable, is_sanitized, stated_align};
use irmill_ir::{Align, AttrKind, Func, Inst, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

/// The most values that are passed for one pointer.
const MAX_PARTS: usize = 3;
/// How many loads and addresses are followed, and how far into the function a load is known to run.
const MAX_USES: usize = 32;
const MAX_RUN: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub offset: i64,
    pub ty: TypeId,
    pub align: Align,
}

pub(super) type Parts = SmallVec<[Part; MAX_PARTS]>;

/// Each load with its offset, if those are all that a pointer is used for.
pub(super) fn loads_through(func: &Func, pointer: Value) -> Option<SmallVec<[(Inst, i64); 4]>> {
    let (mut loads, mut work): (_, SmallVec<[(Value, i64); 4]>) = (SmallVec::new(), smallvec![(pointer, 0)]);
    let mut budget = 0..MAX_USES;
    while let Some((pointer, offset)) = work.pop() {
        for user in func.users(pointer) {
            budget.next()?;
            if func.op(user) == Opcode::Load && func.head(user).is_simple_access() {
                loads.push((user, offset));
                continue;
            }
            // An unused address would outlive the pointer.
            let (head, operands) = as_gep(func, user.into()).filter(|_| func.use_count(user.into()) > 0)?;
            work.push((user.into(), offset.checked_add(gep_offset(func, head, operands)?)?));
        }
    }
    Some(loads)
}

/// `None` unless reading the parts before the call is harmless, and gives what the function would have read.
pub(super) fn parts_read(func: &Func, arg: Value) -> Option<Parts> {
    let (loads, types) = (loads_through(func, arg).filter(|_| !is_sanitized(func))?, &func.module.types);
    let opening = func.insts(func.entry()).take(MAX_RUN);
    let opening = opening.take_while(|&inst| func.always_continues(inst) && !func.may_write(inst));
    // What is read through a `noalias` parameter is not written through any other pointer.
    let is_unchanged = func.arg_attr(arg.as_arg()?, AttrKind::NoAlias).is_some()
        || !func.module.attrs.memory(func.global().attrs).writes();
    let mut parts = Parts::new();
    for &(load, offset) in &loads {
        let head = func.head(load);
        let size = types.store_size(head.ty).filter(|&size| size <= 8 && types.scalar_bits(head.ty) > 0)?;
        let is_first = opening.clone().any(|inst| inst == load);
        let is_readable = || is_dereferenceable(func, func.operand(load, 0), size, Align::ONE);
        if types.is_vector(head.ty) || !(is_first || is_unchanged && is_readable()) {
            return None;
        }
        let align = if is_first { head.align() } else { stated_align(func, arg).at_offset(offset as u64) };
        match parts.iter().find(|part| part.offset == offset) {
            Some(part) if part.ty != head.ty => return None,
            Some(_) => {}
            None => parts.push(Part { offset, ty: head.ty, align }),
        }
    }
    parts.sort_by_key(|part| part.offset);
    (parts.len() <= MAX_PARTS).then_some(parts)
}
