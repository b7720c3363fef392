//! Looks above a copy for what wrote its source.

use irmill_analysis::alias::{Alias, Location, is_constant_memory, may_change_type};
use irmill_ir::{Align, Const, Flags, Func, Inst, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

use crate::edit::{Builder, erase_with_operands, may_call, set_pointer_aligns};
use crate::memory::accesses::Bytes;

/// How many instructions above a copy are searched.
const MAX_DISTANCE: usize = 96;

/// Makes a `memmove` between separate places a `memcpy`.
pub(super) fn separate(func: &mut Func, alias: &mut Alias, copy: Inst) -> Option<()> {
    let [_, to, from, length] = func.leading(Some(copy).filter(|&copy| func.intrinsic(copy) == Intrinsic::Memmove)?);
    let size = func.as_int(length).and_then(|size| size.to_u64());
    let is_apart =
        is_constant_memory(func, from) || !alias.may_overlap(func, Location::new(to, size), Location::new(from, size));
    let aligns = [0, 1].map(|index| func.call(copy).arg_align(index));
    is_apart.then(|| redefine(func, copy, Intrinsic::Memcpy, from, aligns))
}

/// Turns a copy into another bulk operation with the same destination and length.
fn redefine(func: &mut Func, copy: Inst, intrinsic: Intrinsic, source: Value, aligns: [Align; 2]) {
    let ([_, to, _, length], copies) = (func.leading(copy), intrinsic != Intrinsic::Memset);
    let (head, operands) = crate::edit::bulk_call(func, intrinsic, [to, source, length]);
    func.redefine(copy, head, &operands);
    set_pointer_aligns(func, copy, [Some(aligns[0]), copies.then_some(aligns[1])]);
    func.notes_mut(copy).attachments = Default::default();
}

/// Makes a copy of a copy read the original and a copy of a fill a fill, and erases a copy of nothing.
pub(super) fn read_origin(func: &mut Func, alias: &mut Alias, copy: Inst) -> Option<&'static str> {
    let (source, pointer) = (Bytes::of_argument(func, copy, 1)?, func.operand(copy, 2));
    let (size, align) = (Some(source.size as u64), func.call(copy).arg_align(0));
    if let Some(id) = source.base.as_global() {
        let is_zero = func.module.constant(func.module.definitive_init(id)?) == Some(Const::Zero);
        if !(is_zero && func.module.global(id).is_constant && may_call(func, Intrinsic::Memset)) {
            return None;
        }
        let zero = func.module.zero(irmill_ir::TypeId::I8);
        redefine(func, copy, Intrinsic::Memset, zero, [align; 2]);
        return Some("copies made fills");
    }
    let mut between = SmallVec::<[Inst; 16]>::new();
    let writer = instructions_above(func, copy).take(MAX_DISTANCE).find(|&inst| {
        let writes = func.may_write(inst);
        between.extend(writes.then_some(inst));
        inst.value() == source.base || writes && alias.may_write(func, inst, Location::new(pointer, size))
    })?;
    between.pop();
    let intrinsic = func.intrinsic(writer);
    let starts_slot = intrinsic == Intrinsic::LifetimeStart && func.operand(writer, 1) == source.base;
    if starts_slot || func.op(writer) == Opcode::Alloca {
        erase_with_operands(func, copy);
        return Some("copies of nothing");
    }
    let is_plain = matches!(intrinsic, Intrinsic::Memcpy | Intrinsic::Memset) && !func.call(writer).is_volatile();
    let written = is_plain.then(|| Bytes::of_argument(func, writer, 0))?.filter(|written| written.covers(source))?;
    if intrinsic == Intrinsic::Memset {
        redefine(func, copy, Intrinsic::Memset, func.operand(writer, 2), [align; 2]);
        return Some("copies made fills");
    }
    let (origin, inner) = (Bytes::of_argument(func, writer, 1)?, source.offset - written.offset);
    let (whole, destination) =
        (Location::new(func.operand(writer, 2), Some(origin.size as u64)), func.operand(copy, 1));
    if origin.base == source.base || between.iter().any(|&inst| alias.may_write(func, inst, whole)) {
        return None;
    }
    if Bytes::of_argument(func, copy, 0) == Some(Bytes { offset: origin.offset + inner, size: source.size, ..origin }) {
        // There and back is a way to give bytes a new type.
        if may_change_type(func, copy) {
            return None;
        }
        erase_with_operands(func, copy);
        return Some("copies of nothing");
    }
    let may_overlap =
        !is_constant_memory(func, origin.base) && alias.may_overlap(func, Location::new(destination, size), whole);
    // A `memmove` is the slower of the two, and pays only if the slot between goes.
    if may_overlap && !(func.op_of(source.base) == Opcode::Alloca && may_call(func, Intrinsic::Memmove)) {
        return None;
    }
    let aligns = [align, func.call(writer).arg_align(1).at_offset(inner as u64)];
    let original = Builder::new(func, copy).offset_by(whole.pointer, inner, Flags::INBOUNDS | Flags::NO_WRAP);
    redefine(func, copy, if may_overlap { Intrinsic::Memmove } else { Intrinsic::Memcpy }, original, aligns);
    Some("copies of copies")
}

/// The instructions that are sure to have run just before one in a reachable block, latest first.
fn instructions_above<'f>(func: &'f Func, inst: Inst) -> impl Iterator<Item = Inst> + 'f {
    let above = |&inst: &Inst| func.previous(inst).or_else(|| func.sole_user(func.block_of(inst).into()));
    std::iter::successors(above(&inst), above)
}
