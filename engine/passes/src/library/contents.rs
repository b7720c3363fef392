//! What a pointer leads to, if that is a constant or a stack slot that is only ever given constants.

use std::borrow::Cow;

use irmill_analysis::alias::argument_effects;
use irmill_analysis::fold::constant_bytes;
use irmill_analysis::pointers::{alloca_size, base_and_offset};
use irmill_ir::{Func, Inst, Intrinsic, Opcode, Value};

/// The largest slot, and the most uses of it, that are looked at.
const MAX_BYTES: u64 = 1024;
const MAX_USES: usize = 96;

/// The bytes from a pointer on, as far as they are known.
pub fn known_bytes<'f>(func: &'f Func, pointer: Value) -> Option<Cow<'f, [u8]>> {
    let (base, offset) = base_and_offset(func, pointer);
    let Some(slot) = func.def(base, Opcode::Alloca) else { return constant_bytes(func, pointer).map(Cow::Borrowed) };
    let contents = contents(func, slot)?;
    Some(contents.get(usize::try_from(offset).ok()?..)?.iter().map_while(|&byte| byte).collect())
}

/// A byte that is never given another value holds that one or is uninitialized, wherever it is read.
fn contents(func: &Func, slot: Inst) -> Option<Vec<Option<u8>>> {
    let mut contents = vec![None; alloca_size(func, slot).filter(|&size| size <= MAX_BYTES)? as usize];
    let (mut work, mut steps) = (vec![slot], 0..MAX_USES);
    while let Some(pointer) = work.pop() {
        for operand in func.uses(pointer.into()) {
            steps.next()?;
            let (user, index) = (func.user(operand), func.operand_index(operand));
            if func.op(user) == Opcode::Gep {
                work.push(user);
            } else if !only_reads(func, user, index) {
                let (base, offset) = base_and_offset(func, pointer.into());
                let bytes = written(func, user).filter(|_| index == 1 && base == slot.value())?;
                let place = contents.get_mut(usize::try_from(offset).ok()?..)?.get_mut(..bytes.len())?;
                if place.iter_mut().zip(bytes).any(|(known, byte)| *known.get_or_insert(byte) != byte) {
                    return None;
                }
            }
        }
    }
    Some(contents)
}

fn only_reads(func: &Func, user: Inst, index: usize) -> bool {
    match func.op(user) {
        op if op.is_call() => {
            let call = func.call(user);
            let is_harmless = |arg| !call.captures(arg).keeps_pointer() && !argument_effects(&call, arg).writes();
            call.intrinsic().is_lifetime() || (1..=call.args.len()).contains(&index) && is_harmless(index - 1)
        }
        op => matches!(op, Opcode::Load | Opcode::ICmp),
    }
}

/// What a store, fill or copy writes.
fn written(func: &Func, write: Inst) -> Option<Vec<u8>> {
    if func.op(write) == Opcode::Store {
        let int = func.as_int(func.operand(write, 0)).filter(|int| int.width().is_multiple_of(8))?;
        let mut bytes = int.unsigned().to_le_bytes()[..int.width() as usize / 8].to_vec();
        if func.module.types.layout().big_endian {
            bytes.reverse();
        }
        return func.head(write).is_simple_access().then_some(bytes);
    }
    if !func.intrinsic(write).is_bulk_memory() || func.call(write).is_volatile() {
        return None;
    }
    let [_, _, source, length] = func.leading(write);
    let length = func.as_int(length)?.to_u64().filter(|&length| length <= MAX_BYTES)? as usize;
    match func.intrinsic(write) {
        Intrinsic::Memset => Some(vec![func.as_int(source)?.unsigned() as u8; length]),
        _ => Some(constant_bytes(func, source)?.get(..length)?.to_vec()),
    }
}
