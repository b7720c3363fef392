//! `memcpy`, `memmove` and `memset`: small ones become stores, and a copy of a copy or of a constant reads the
//! original.

use irmill_analysis::alias::{Alias, Location, may_change_type};
use irmill_analysis::pointers::underlying_object;
use irmill_ir::{Func, Inst, Intrinsic, Opcode};

use super::{Folded, in_place};
use crate::edit::{Builder, set_pointer_aligns};
use crate::memory::copies::use_constant_source;

/// How far back the copy that filled a slot is looked for.
const MAX_DISTANCE: usize = 24;

pub(super) fn fold(func: &mut Func, call: Inst, intrinsic: Intrinsic) -> Folded {
    let [_, to, from, size] = func.leading(call);
    match func.as_int(size).and_then(|size| size.to_u64()) {
        _ if to == from && !may_change_type(func, call) => {}
        Some(0) => {}
        _ if intrinsic == Intrinsic::Memset && func.module.is_undef_or_poison(from) => {}
        Some(size @ (1 | 2 | 4 | 8)) => {
            let (aligns, ty) =
                ([0, 1].map(|index| func.call(call).arg_align(index)), func.module.types.int(8 * size as u32));
            let value = match intrinsic {
                Intrinsic::Memset => func.module.int(ty, func.as_int(from)?.unsigned() as i128 * 0x0101_0101_0101_0101),
                _ => Builder::new(func, call).load(ty, from, aligns[1]).into(),
            };
            Builder::new(func, call).store(value, to, aligns[0]);
        }
        size => {
            let size = size.filter(|_| intrinsic != Intrinsic::Memset)?;
            // Rust copies a `const` array to the stack wherever it is indexed.
            let shared =
                if from.is_const() && intrinsic == Intrinsic::Memcpy { use_constant_source(func, call) } else { None };
            return shared.map_or_else(|| read_original(func, call, size), in_place);
        }
    }
    func.erase(call);
    in_place("small copies and fills")
}

/// Makes a copy out of a stack slot read what the slot was just filled from, which often leaves the slot unread.
fn read_original(func: &mut Func, copy: Inst, size: u64) -> Folded {
    let [_, to, slot] = func.leading(copy);
    func.def(underlying_object(func, slot), Opcode::Alloca)?;
    let (mut alias, bytes) = (Alias::new(), |pointer| Location::new(pointer, Some(size)));
    let earlier = func.insts_before(copy).take(MAX_DISTANCE);
    let distance = earlier.clone().position(|inst| alias.may_write(func, inst, bytes(slot)))?;
    let fill = earlier
        .clone()
        .nth(distance)
        .filter(|&fill| func.intrinsic(fill) == Intrinsic::Memcpy && !func.call(fill).is_volatile())?;
    let [_, filled, original, filled_size] = func.leading(fill);
    let covers = filled == slot
        && func.as_int(filled_size)?.to_u64()? >= size
        && func.ty(original) == func.ty(slot)
        && original != slot;
    let may_overlap = func.intrinsic(copy) == Intrinsic::Memcpy && alias.may_overlap(func, bytes(to), bytes(original));
    if !covers || may_overlap || earlier.take(distance).any(|inst| alias.may_write(func, inst, bytes(original))) {
        return None;
    }
    let aligns = [Some(func.call(copy).arg_align(0)), Some(func.call(fill).arg_align(1))];
    func.set_operand(copy, 2, original);
    set_pointer_aligns(func, copy, aligns);
    func.notes_mut(copy).attachments = Default::default();
    in_place("copies of copies")
}
