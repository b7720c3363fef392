//! Joins stores and fills of one byte value at adjacent places into one `memset`.

use irmill_analysis::pointers::is_sanitized;
use irmill_ir::{Block, Func, Inst, Intrinsic, Opcode, TypeId, Value};
use smallvec::SmallVec;

use crate::edit::{Walk, bulk_call, erase_with_operands, may_call, repeated_byte, set_pointer_aligns};
use crate::memory::accesses::Bytes;

/// The fewest stores that are joined. The code generator merges fewer just as well.
const MIN_STORES: usize = 4;

/// The blocks with enough constant stores, of which a `memset` counts as all but one.
pub(super) fn promising_blocks(func: &Func) -> SmallVec<[Block; 4]> {
    let stores = func.insts_of([Opcode::Store]).filter(|&store| func.operand(store, 0).is_const());
    let writes = stores.chain(func.calls_of(Intrinsic::Memset).flat_map(|fill| [fill; MIN_STORES - 1]));
    let mut blocks: SmallVec<[Block; 32]> = writes.map(|write| func.block_of(write)).collect();
    blocks.sort_unstable();
    blocks.chunk_by(Block::eq).filter(|same| same.len() >= MIN_STORES).map(|same| same[0]).collect()
}

/// Says how many fills were made.
pub(super) fn join(func: &mut Func, block: Block, group: &mut Vec<(Bytes, Inst)>) -> usize {
    let (mut walk, mut byte, mut made) = (Walk::new(func, block), Value::NONE, 0);
    while let Some(inst) = walk.next(func) {
        if func.op(inst).is_pure() {
            continue;
        }
        let fill = as_fill(func, inst);
        let joins = |&(bytes, value): &(Bytes, Value)| value == byte && bytes.base == group[0].0.base;
        if !group.is_empty() && fill.filter(joins).is_none() {
            made += flush(func, group, byte);
        }
        if let Some((bytes, value)) = fill {
            group.push((bytes, inst));
            byte = value;
        }
    }
    made
}

#[inline]
fn as_fill(func: &mut Func, inst: Inst) -> Option<(Bytes, Value)> {
    if func.op(inst) == Opcode::Store {
        let [value, pointer] = func.leading(inst);
        let byte = (value.is_const() && func.head(inst).is_simple_access()).then(|| repeated_byte(func, value))??;
        return Some((Bytes::at(func, pointer, func.module.types.store_size(func.ty(value))?)?, byte));
    }
    if func.intrinsic(inst) != Intrinsic::Memset || func.call(inst).is_volatile() {
        return None;
    }
    Some((Bytes::of_argument(func, inst, 0)?, func.operand(inst, 2)))
}

/// Nothing else touches memory between the writes of a group, so their order is free.
fn flush(func: &mut Func, group: &mut Vec<(Bytes, Inst)>, byte: Value) -> usize {
    group.sort_by_key(|(bytes, _)| bytes.offset);
    let (mut rest, mut made) = (&group[..], 0);
    while let [(first, lowest), _, ..] = *rest {
        let mut end = first.end();
        let touches = |(bytes, _): &&(Bytes, Inst)| (bytes.offset <= end).then(|| end = end.max(bytes.end())).is_some();
        let run = rest.split_off(..rest.iter().take_while(touches).count()).expect("a part of the rest");
        let has_fill = run.iter().any(|&(_, write)| func.op(write) == Opcode::Call);
        if run.len() < if has_fill { 2 } else { MIN_STORES } || is_sanitized(func) || !may_call(func, Intrinsic::Memset)
        {
            continue;
        }
        let last = run.iter().map(|&(_, write)| write).max_by_key(|&write| func.rank(write)).unwrap_or(lowest);
        let align =
            if func.op(lowest) == Opcode::Store { func.head(lowest).align() } else { func.call(lowest).arg_align(0) };
        let (pointer, length) = (func.operand(lowest, 1), func.module.int(TypeId::I64, (end - first.offset).into()));
        let (head, operands) = bulk_call(func, Intrinsic::Memset, [pointer, byte, length]);
        let fill = func.insert(last, head, &operands);
        set_pointer_aligns(func, fill, [Some(align), None]);
        run.iter().for_each(|&(_, write)| erase_with_operands(func, write));
        made += 1;
    }
    group.clear();
    made
}
