//! Turns a switch that only chooses constants into arithmetic, a shift of a bit map, or a load from a table.

use irmill_analysis::solver::value_range;
use irmill_ir::{Block, Const, DllStorage, Flags, Func, Head, Inst, Int, Opcode};
use irmill_ir::{Predicate, ThreadLocal, TypeId, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::switches::is_dead_end;
use crate::edit::Builder;
use crate::edit::cfg::{copy_incoming, distinct_successors, move_tail, remove_cases};

const MIN_CASES: usize = 3;
/// The least share of a table's entries that are cases, in percent.
const MIN_DENSITY: usize = 40;
/// The most values that one switch may choose.
const MAX_TABLES: usize = 4;
/// How many entries may be added to cover all values that can occur.
const MAX_PADDING: i128 = 8;
/// A table that fits in a register may be as sparse as it likes.
const MAP_BITS: usize = 64;

/// The block in which the constants of an edge of a switch arrive, and the one that they come from.
fn arrival(func: &Func, block: Block, target: Block) -> (Block, Block) {
    match func.jump_target(target).filter(|_| func.first(target) == func.last(target)) {
        Some(join) => (join, target),
        None => (target, block),
    }
}

/// Two cases are too few for a table, so two selects choose their constant.
pub(super) fn select_constant(func: &mut Func, block: Block) -> Option<&'static str> {
    let switch = func.terminator(block);
    let &[value, default, first, one, second, other] = func.operands(switch) else { return None };
    let ways = [default, one, other].map(|target| arrival(func, block, target.as_block().expect("a target")));
    let join = Some(ways[0].0).filter(|&join| join != block && ways.iter().all(|&(to, _)| to == join))?;
    let phi = func.first_phi(join).filter(|&phi| func.next_phi(phi).is_none())?;
    let [otherwise, if_first, if_second] =
        ways.map(|(_, from)| func.incoming_from(phi, from).filter(|entry| func.as_int(*entry).is_some()));
    let (otherwise, cases) = (otherwise?, [(first, if_first?), (second, if_second?)]);
    let mut builder = Builder::new(func, switch);
    let chosen = cases.into_iter().fold(otherwise, |otherwise, (case, constant)| {
        let is_case = builder.compare(Predicate::Eq, value, case);
        builder.select(is_case, constant, otherwise)
    });
    for target in distinct_successors(func, block) {
        func.retain_incoming(target, |from| from != block);
    }
    func.add_incoming(phi, chosen, block);
    func.redefine(switch, Head::new(Opcode::Br, TypeId::VOID), &[join.into()]);
    crate::edit::cfg::keep_only_loop_hints(func, switch);
    Some("switches made selects")
}

pub(super) fn look_up(func: &mut Func, block: Block) -> Option<&'static str> {
    let switch = func.terminator(block);
    let (value, default, count) = (func.operand(switch, 0), func.target(switch, 1), func.cases(switch).len());
    let width = func.module.types.int_width(func.ty(value)).filter(|&width| count >= MIN_CASES && width <= 64)?;
    let arrival = |target| arrival(func, block, target);
    let arrives_at = |join| func.cases(switch).filter(move |&(_, target)| arrival(target).0 == join);
    let mut joins = func.cases(switch).take(2).map(|(_, target)| arrival(target).0);
    let join = joins.find(|&join| arrives_at(join).count() >= MIN_CASES.max(count - 1))?;
    let stray = func.cases(switch).position(|(_, target)| arrival(target).0 != join);
    let phis: SmallVec<[Inst; MAX_TABLES]> = func.phis(join).take(MAX_TABLES + 1).collect();
    let own = func.module.attrs.of_function(func.global().attrs);
    if !(1..=MAX_TABLES).contains(&phis.len()) || func.module.string_attr(own, "no-jump-tables") == Some(b"true") {
        return None;
    }
    drop(joins);
    let cases = arrives_at(join).map(|(case, target)| Some((func.as_int(case)?.signed(), arrival(target).1)));
    let cases = cases.collect::<Option<Vec<_>>>()?;
    let (mut lowest, mut highest) = (cases.iter().map(|case| case.0).min()?, cases.iter().map(|case| case.0).max()?);
    let is_dense = (highest - lowest + 1) * MIN_DENSITY as i128 <= 100 * count as i128;
    if !is_dense && highest - lowest >= MAP_BITS as i128 {
        return None;
    }
    let (fallback, has_default) = (Some(arrival(default)).filter(|&(to, _)| to == join), !is_dead_end(func, default));
    // A few more entries spare the test of the index.
    let [least, most] = value_range(func, value).filter(|range| !range.is_empty())?.bounds(true);
    let has_constant_default = fallback.is_some_and(|(_, from)| {
        phis.iter().all(|&phi| func.incoming_from(phi, from).is_some_and(|value| is_storable(func, value)))
    });
    let is_covered =
        has_constant_default && most - least <= highest - lowest + MAX_PADDING && least <= lowest && highest <= most;
    if is_covered {
        (lowest, highest) = (least, most);
    }
    let mut columns = SmallVec::<[_; MAX_TABLES]>::new();
    for &phi in &phis {
        let entries: FxHashMap<Block, Value> = func.incoming(phi).map(|(value, from)| (from, value)).collect();
        let filler = fallback.map(|(_, from)| entries[&from]).filter(|&value| is_storable(func, value));
        let mut column = vec![filler; (highest - lowest + 1) as usize];
        cases.iter().for_each(|&(case, from)| column[(case - lowest) as usize] = Some(entries[&from]));
        let is_uniform = column.iter().all(|&entry| entry == column[0]);
        let is_usable = |entry: &Option<Value>| entry.map_or(!has_default, |value| is_storable(func, value));
        let is_small = || bits_per_entry(func, &column).is_some_and(|bits| bits * column.len() <= MAP_BITS);
        if !is_uniform && (!column.iter().all(is_usable) || !is_dense && !is_small()) {
            return None;
        }
        columns.push(column);
    }

    if let Some(stray) = stray {
        let rest = test_first(func, switch, stray);
        return look_up(func, rest).or(Some("cases tested first"));
    }
    let length = columns[0].len() as i128;
    let is_checked = has_default && !is_covered && length < 1 << width;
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

/// Tests for one case before its switch, and gives the block in which the switch then stands.
fn test_first(func: &mut Func, switch: Inst, position: usize) -> Block {
    let (block, (case, target)) = (func.block_of(switch), func.cases(switch).nth(position).expect("a case"));
    let (value, rest) = (func.operand(switch, 0), func.add_block_after(block));
    let is_case = Builder::new(func, switch).compare(Predicate::Eq, value, case);
    move_tail(func, switch, rest);
    let branch = func.append(block, Head::new(Opcode::CondBr, TypeId::VOID), &[is_case, target.into(), rest.into()]);
    func.notes_mut(branch).location = func.notes(switch).location;
    copy_incoming(func, target, rest, block, |value| value);
    remove_cases(func, switch, |_, other, _| other == case);
    rest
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
            // Alias analysis takes it that no load gives the address of an unexposed variable.
            global.thread_local == ThreadLocal::No
                && global.dll_storage != DllStorage::Import
                && !func.module.is_unexposed(id)
        }
        _ => false,
    }
}

/// A power of two, if all entries are integers.
fn bits_per_entry(func: &Func, column: &[Option<Value>]) -> Option<usize> {
    let bits = |&entry: &Value| func.as_int(entry).map(|int| (int.width() - int.leading_zeros()) as usize);
    column.iter().flatten().try_fold(1, |most, entry| Some(bits(entry)?.next_power_of_two().max(most)))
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
        let width = bits_per_entry(builder.func, column).expect("integers");
        if width * ints.len() <= MAP_BITS {
            let bits = ints.iter().rev().fold(0, |bits, int| bits << width | int.map_or(0, Int::unsigned));
            let map_type = if width * ints.len() <= 32 { TypeId::I32 } else { TypeId::I64 };
            let (map, index) = (builder.int(map_type, bits as i128), builder.resize(index, map_type, false));
            let shift = builder.binary_by(Opcode::Mul, Flags::NO_WRAP, index, width as i128);
            let shifted = builder.binary(Opcode::LShr, Flags::NONE, map, shift);
            let entry = builder.binary_by(Opcode::And, Flags::NONE, shifted, (1 << width) - 1);
            return builder.resize(entry, ty, false);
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
