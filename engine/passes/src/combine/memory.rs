//! Addresses, loads, stores, stack slots and the intrinsics that work on memory.

use irmill_analysis::fold::load_constant;
use irmill_analysis::pointers::{as_gep, gep_offset, is_sanitized};
use irmill_ir::{AttachmentKind, Flags, Func, Inst, Intrinsic, Md, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::{Change, Folded, in_place, into};
use crate::edit::erase_with_operands;

/// How many uses of a stack slot are searched for one that reads it.
const MAX_SLOT_USES: usize = 256;

/// Spells a constant offset in bytes, and adds it to the one before.
pub(super) fn fold_gep(func: &mut Func, gep: Inst) -> Folded {
    let (head, operands) = as_gep(func, gep.into())?;
    let (mut base, mut offset, mut flags) = (operands[0], gep_offset(func, head, operands)?, head.flags);
    let index_bits = func.module.types.index_bits(head.ty);
    match as_gep(func, base)
        .and_then(|(inner, operands)| Some((inner, operands[0], gep_offset(func, inner, operands)?)))
    {
        Some((inner, further, more)) if base.as_inst().is_some() => {
            // Without `inbounds`, two offsets that do not wrap may have a sum that does.
            flags &=
                inner.flags & if (flags & inner.flags).contains(Flags::INBOUNDS) { Flags::all() } else { Flags::NUW };
            (base, offset) = (further, offset + more);
        }
        _ if head.element() == TypeId::I8
            && (operands.len() != 2 || index_bits == func.module.types.scalar_bits(func.ty(operands[1]))) =>
        {
            return None;
        }
        _ => {}
    }
    if flags.contains(Flags::NSW) && offset >= 0 {
        flags |= Flags::NUW;
    }
    let is_final = offset != 0 && !base.is_const() && func.op_of(base) != Opcode::Gep;
    let index_type = func.module.types.int(index_bits);
    let offset = func.module.int(index_type, offset.into());
    func.redefine(gep, head.with_element(TypeId::I8).with_flags(flags), &[base, offset]);
    Some(("constant offsets", if is_final { Change::Final } else { Change::InPlace }))
}

pub(super) fn fold_cast(func: &mut Func, cast: Inst) -> Folded {
    let inner = func.def(func.operand(cast, 0), Opcode::BitCast)?;
    let source = func.operand(inner, 0);
    func.set_operand(cast, 0, source);
    in_place("casts merged")
}

pub(super) fn fold_load(func: &mut Func, load: Inst) -> Folded {
    let (head, pointer) = (func.head(load), func.operand(load, 0));
    if !head.is_simple_access() {
        return None;
    }
    if pointer.is_const() {
        return into("constant loads", load_constant(func, pointer, head.ty)?);
    }
    let cast = func.sole_user(load.into()).filter(|&cast| func.op(cast) == Opcode::BitCast)?;
    let (ty, types) = (func.head(cast).ty, &func.module.types);
    if types.scalar_bits(ty) == 0
        || !types.scalar_bits(ty).is_multiple_of(8)
        || !types.scalar_bits(head.ty).is_multiple_of(8)
    {
        return None;
    }
    func.set_head(load, head.with_type(ty));
    let list = func.notes(load).attachments;
    let typeless =
        [AttachmentKind::TBAA, AttachmentKind::ALIAS_SCOPE, AttachmentKind::NOALIAS, AttachmentKind::NONTEMPORAL];
    func.body.notes_mut(load).attachments =
        func.module.metadata.retain_attached(list, |_, one| typeless.contains(&one.kind));
    func.replace(cast, load.into());
    in_place("casts of memory")
}

pub(super) fn fold_store(func: &mut Func, store: Inst) -> Folded {
    let value = Some(func.operand(store, 0)).filter(|_| func.head(store).is_simple_access())?;
    if func.module.is_undef_or_poison(value) {
        erase_with_operands(func, store);
        return in_place("stores of nothing");
    }
    let source = func.operand(func.def(value, Opcode::BitCast)?, 0);
    let fills_bytes = |value: Value| {
        Some(func.module.types.scalar_bits(func.ty(value))).is_some_and(|bits| bits != 0 && bits.is_multiple_of(8))
    };
    (fills_bytes(source) && fills_bytes(value)).then(|| func.set_operand(store, 0, source))?;
    in_place("casts of memory")
}

/// Erases a stack slot that is never read, with all that writes it.
pub(super) fn fold_alloca(func: &mut Func, alloca: Inst) -> Folded {
    let mut doomed = SmallVec::<[Inst; 16]>::from_slice(&[alloca]);
    let mut next = 0;
    while let Some(&pointer) = doomed.get(next).filter(|_| doomed.len() <= MAX_SLOT_USES) {
        for slot in func.uses(pointer.into()) {
            let user = func.user(slot);
            let only_writes = match (func.op(user), func.operand_index(slot)) {
                (Opcode::Gep, 0) => true,
                (Opcode::Store, 1) => func.head(user).is_simple_access(),
                (Opcode::Call, 1) => {
                    func.intrinsic(user).is_lifetime()
                        || func.intrinsic(user).is_bulk_memory() && !func.call(user).is_volatile()
                }
                _ => false,
            };
            only_writes.then(|| doomed.push(user))?;
        }
        next += 1;
    }
    (next == doomed.len()).then(|| doomed.into_iter().for_each(|inst| func.erase(inst)))?;
    in_place("unread slots")
}

pub(super) fn fold_call(func: &mut Func, call: Inst) -> Folded {
    match func.intrinsic(call) {
        Intrinsic::LifetimeStart => {
            let is_end = |&end: &Inst| {
                func.intrinsic(end) == Intrinsic::LifetimeEnd && func.operand(end, 1) == func.operand(call, 1)
            };
            let after = func.insts_after(call);
            let end = after
                .take(8)
                .take_while(|&inst| func.intrinsic(inst).is_lifetime())
                .find(is_end)
                .filter(|_| !is_sanitized(func))?;
            func.erase(end);
            func.erase(call);
            in_place("empty lifetimes")
        }
        Intrinsic::Expect | Intrinsic::ExpectWithProbability => {
            into("simplified", Some(func.operand(call, 1)).filter(|value| value.is_const())?)
        }
        Intrinsic::None => match crate::library::fold::fold_library_call(func, call)?.get() {
            Some(result) => into("library calls", result),
            None => {
                erase_with_operands(func, call);
                in_place("library calls")
            }
        },
        Intrinsic::Other => into("library calls", crate::library::math::fold_math_intrinsic(func, call)?),
        Intrinsic::Assume => fold_assumption(func, call),
        Intrinsic::IsConstant => func.module.scalar_bits(func.operand(call, 1)).and(into("simplified", Value::TRUE)),
        intrinsic if intrinsic.is_bulk_memory() && !func.call(call).is_volatile() => {
            super::copies::fold(func, call, intrinsic)
        }
        _ => None,
    }
}

/// An assumption that a pointer just loaded is not null becomes a fact about the load.
fn fold_assumption(func: &mut Func, assume: Inst) -> Folded {
    let compare = func
        .def(func.operand(assume, 1), Opcode::ICmp)
        .filter(|&compare| func.head(compare).predicate() == Predicate::Ne)?;
    let [pointer, null] = func.leading(compare);
    let load = func
        .def(pointer, Opcode::Load)
        .filter(|_| func.module.types.is_ptr(func.ty(pointer)) && func.module.is_zero(null))?;
    let earlier = func.insts_before(assume);
    if func.call(assume).has_bundles()
        || !earlier.take(8).take_while(|&inst| func.always_continues(inst)).any(|inst| inst == load)
    {
        return None;
    }
    let empty = func.module.metadata.add(Md::tuple(&[]));
    [AttachmentKind::NONNULL, AttachmentKind::NOUNDEF].into_iter().for_each(|kind| func.attach(load, kind, empty));
    func.erase(assume);
    func.mark_users_dirty(pointer);
    in_place("assumptions made facts")
}
