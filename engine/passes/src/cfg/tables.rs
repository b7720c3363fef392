//! Turns a switch that only chooses constants into arithmetic, a shift of a bit map, or a load from a table.

use irmill_ir::{Block, Const, DllStorage, Flags, Func, Head, Inst, Int, Opcode};
use irmill_ir::{Predicate, ThreadLocal, TypeId, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::switches::is_dead_end;
use crate::edit::Builder;
use crate::edit::cfg::distinct_successors;

const MIN_CASES: usize = 3;
/// The least share of a table's entries that are cases, in percent.
const MIN_DENSITY: usize = 40;
/// The most values that one switch may choose.
const MAX_TABLES: usize = 4;

pub(super) fn look_up(func: &mut Func, block: Block) -> Option<&'static str> {
    let switch = func.terminator(block);
    let (value, default, count) = (func.operand(switch, 0), func.target(switch, 1), func.cases(switch).len());
    let width = func.module.types.int_width(func.ty(value)).filter(|&width| count >= MIN_CASES && width <= 64)?;
    // The block in which an edge's constants arrive, and the one that they come from.
    let arrival = |target: Block| match func.jump_target(target).filter(|_| func.first(target) == func.last(target)) {
        Some(join) => (join, target),
        None => (target, block),
    };
    let (join, _) = arrival(func.target(switch, 3));
    let phis: SmallVec<[Inst; MAX_TABLES]> = func.phis(join).take(MAX_TABLES + 1).collect();
    let own = func.module.attrs.of_function(func.global().attrs);
    if !(1..=MAX_TABLES).contains(&phis.len())
        || func.cases(switch).any(|(_, target)| arrival(target).0 != join)
        || func.module.string_attr(own, "no-jump-tables") == Some(b"true")
    {
        return None;
    }
    let cases = func.cases(switch).map(|(case, target)| Some((func.as_int(case)?.signed(), arrival(target).1)));
    let cases = cases.collect::<Option<Vec<_>>>()?;
    let (lowest, highest) = (cases.iter().map(|case| case.0).min()?, cases.iter().map(|case| case.0).max()?);
    let fits = |lowest: i128| (highest - lowest + 1) * MIN_DENSITY as i128 <= 100 * count as i128;
    fits(lowest).then_some(())?;
    let (fallback, has_default) = (Some(arrival(default)).filter(|&(to, _)| to == join), !is_dead_end(func, default));
    let mut columns = SmallVec::<[_; MAX_TABLES]>::new();
    for &phi in &phis {
        let entries: FxHashMap<Block, Value> = func.incoming(phi).map(|(value, from)| (from, value)).collect();
        let filler = fallback.map(|(_, from)| entries[&from]).filter(|&value| is_storable(func, value));
        let mut column = vec![filler; (highest - lowest + 1) as usize];
        cases.iter().for_each(|&(case, from)| column[(case - lowest) as usize] = Some(entries[&from]));
        let is_uniform = column.iter().all(|&entry| entry == column[0]);
        let is_usable = |entry: &Option<Value>| entry.map_or(!has_default, |value| is_storable(func, value));
        (is_uniform || column.iter().all(is_usable)).then_some(())?;
        columns.push(column);
    }

    let length = columns[0].len() as i128;
    let is_checked = has_default && length < 1 << width;
    let default_entries: SmallVec<[_; MAX_TABLES]> =
        func.phis(default).map(|phi| (phi, func.incoming_from(phi, block).expect("an entry for the edge"))).collect();
    for target in distinct_successors(func, block) {
        func.retain_incoming(target, |from| from != block);
    }
    let index = Builder::new(func, switch).binary_by(Opcode::Add, Flags::NONE, value, -lowest);
    let lookup = func.add_block_after(block);
    let jump = func.append_jump(lookup, join);
    func.notes_mut(jump).location = func.notes(switch).location;
    for (phi, column) in phis.into_iter().zip(columns) {
        let ty = func.head(phi).ty;
        let chosen = choose(&mut Builder::new(func, jump), index, ty, &column);
        func.add_incoming(phi, chosen, lookup);
    }
    if is_checked {
        let mut builder = Builder::new(func, switch);
        let length = builder.int(builder.func.ty(value), length);
        let operands = [builder.compare(Predicate::Ult, index, length), lookup.into(), default.into()];
        func.redefine(switch, Head::new(Opcode::CondBr, TypeId::VOID), &operands);
        default_entries.into_iter().for_each(|(phi, value)| func.add_incoming(phi, value, block));
    } else {
        func.redefine(switch, Head::new(Opcode::Br, TypeId::VOID), &[lookup.into()]);
    }
    func.notes_mut(switch).attachments = Default::default();
    Some("switches made tables")
}

/// Whether a value is a scalar that the linker can put into a table.
fn is_storable(func: &Func, value: Value) -> bool {
    match func.module.constant(value) {
        Some(Const::Int(_) | Const::Float(_)) => true,
        Some(Const::Zero | Const::Undef | Const::Poison) => {
            func.module.types.scalar_bits(func.ty(value)) != 0 && !func.module.types.is_vector(func.ty(value))
        }
        Some(Const::Global(id)) => {
            let global = func.module.global(id);
            global.thread_local == ThreadLocal::No && global.dll_storage != DllStorage::Import
        }
        _ => false,
    }
}

/// The entry at an index, which is unsigned and in range. An entry that is `None` is never chosen.
fn choose(builder: &mut Builder, index: Value, ty: TypeId, column: &[Option<Value>]) -> Value {
    let first = column[0].expect("the lowest case");
    if column.iter().flatten().all(|&entry| entry == first) {
        return first;
    }
    let ints: Option<Vec<Option<Int>>> =
        column.iter().map(|entry| entry.map_or(Some(None), |value| builder.func.as_int(value).map(Some))).collect();
    if let Some(ints @ &[Some(start), ref rest @ ..]) = ints.as_deref() {
        let step = rest[0].map_or(start.with(1), |second| second - start);
        if (0..).zip(ints).all(|(at, int)| int.is_none_or(|int| int == start + step * start.with(at))) {
            let index = builder.resize(index, ty, false);
            let scaled = builder.binary_by(Opcode::Mul, Flags::NONE, index, step.signed());
            return builder.binary_by(Opcode::Add, Flags::NONE, scaled, start.signed());
        }
        let width = start.width() as usize;
        if width * ints.len() <= 64 {
            let bits = ints.iter().rev().fold(0, |bits, int| bits << width | int.map_or(0, Int::unsigned));
            let map_type = if width * ints.len() <= 32 { TypeId::I32 } else { TypeId::I64 };
            let (map, index) = (builder.int(map_type, bits as i128), builder.resize(index, map_type, false));
            let shift = builder.binary_by(Opcode::Mul, Flags::NO_WRAP, index, width as i128);
            let shifted = builder.binary(Opcode::LShr, Flags::NONE, map, shift);
            return builder.resize(shifted, ty, false);
        }
    }
    let module = &mut *builder.func.module;
    let members: Vec<Value> = column.iter().map(|entry| entry.unwrap_or(first)).collect();
    let (table, align) = (crate::edit::constant_array(module, ty, &members), module.types.align(ty));
    let index_type = module.types.int(module.types.index_bits(TypeId::PTR));
    let index = builder.resize(index, index_type, false);
    let head = Head::new(Opcode::Gep, TypeId::PTR).with_element(ty).with_flags(Flags::INBOUNDS | Flags::NO_WRAP);
    let address = builder.emit(head, &[table, index]);
    builder.load(ty, address, align).into()
}
