//! `aggressive-instcombine`: follows each byte of an `or` to its origin, to find byte swaps and wide loads that were
//! spelled out in parts.

use irmill_analysis::alias::Address;
use irmill_analysis::pointers::is_sanitized;
use irmill_ir::{Flags, Func, Inst, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

use crate::Context;
use crate::edit::{Builder, erase_with_operands};

/// How many operations are looked through for one result, and how far apart the loads of one may be.
const MAX_STEPS: usize = 48;

/// For each byte, lowest first, the value and the byte of it that it is. `None` stands for zero.
type Origins = SmallVec<[Option<(Value, usize)>; 8]>;

pub fn run(func: &mut Func, cx: &mut Context) {
    if !func.may_contain(Opcode::Or) {
        return;
    }
    let joins_parts = |&inst: &Inst| func.op(inst) == Opcode::Or && !func.operand(inst, 1).is_const();
    // Backwards, so that the widest whole is tried before its parts.
    for root in func.insts_by_row().filter(joins_parts).collect::<Vec<_>>().into_iter().rev() {
        if func.is_placed(root)
            && let Some((counter, value)) = rebuild(func, root)
        {
            cx.count(counter);
            func.replace_uses(root.into(), value);
            erase_with_operands(func, root);
        }
    }
}

fn byte_count(func: &Func, value: Value) -> Option<usize> {
    let width = func.module.types.int_width(func.ty(value))?;
    (width.is_multiple_of(8) && width <= 64).then_some(width as usize / 8)
}

/// `None` if the value is not whole bytes, or the steps are spent.
fn origins(func: &Func, value: Value, steps: &mut usize) -> Option<Origins> {
    *steps = steps.checked_sub(1)?;
    let count = byte_count(func, value)?;
    let taken_apart = value.as_inst().and_then(|inst| taken_apart(func, inst, count, steps));
    taken_apart.or_else(|| (!value.is_const()).then(|| (0..count).map(|byte| Some((value, byte))).collect()))
}

fn taken_apart(func: &Func, inst: Inst, count: usize, steps: &mut usize) -> Option<Origins> {
    let constant = |index| func.as_int(func.operand(inst, index))?.to_u64();
    let bytes =
        |index| constant(index).filter(|bits| bits % 8 == 0 && bits / 8 < count as u64).map(|bits| bits as usize / 8);
    let mut of = |index| origins(func, func.operand(inst, index), steps);
    let at = |source: &Origins, byte: usize| source.get(byte).copied().flatten();
    match (func.op(inst), func.intrinsic(inst)) {
        (Opcode::Or, _) => {
            let (left, right) = (of(0)?, of(1)?);
            left.into_iter()
                .zip(right)
                .map(|(left, right)| left.and(right).is_none().then_some(left.or(right)))
                .collect()
        }
        (Opcode::And, _) => {
            let mask = constant(1)?.to_le_bytes();
            if !mask.iter().all(|&byte| byte == 0 || byte == 0xff) {
                return None;
            }
            Some(of(0)?.into_iter().zip(mask).map(|(origin, mask)| origin.filter(|_| mask != 0)).collect())
        }
        (op @ (Opcode::Shl | Opcode::LShr | Opcode::ZExt | Opcode::Trunc), _) => {
            let shift = if op.is_shift() { bytes(1)? } else { 0 };
            let (shift, source) = (if op == Opcode::Shl { shift.wrapping_neg() } else { shift }, of(0)?);
            Some((0..count).map(|byte| at(&source, byte.wrapping_add(shift))).collect())
        }
        (_, Intrinsic::Bswap) => Some(of(1)?.into_iter().rev().collect()),
        (_, Intrinsic::Fshl) => {
            let (shift, high, low) = (bytes(3)?, of(1)?, of(2)?);
            Some(low.into_iter().chain(high).skip(count - shift).take(count).collect())
        }
        _ => None,
    }
}

fn rebuild(func: &mut Func, root: Inst) -> Option<(&'static str, Value)> {
    let all = taken_apart(func, root, byte_count(func, root.into())?, &mut { MAX_STEPS })?;
    let lowest = all.iter().position(Option::is_some)?;
    let parts: SmallVec<[(Value, usize); 8]> = all[lowest..].iter().map_while(|&origin| origin).collect();
    let is_one_run = all.iter().flatten().count() == parts.len() && matches!(parts.len(), 2 | 4 | 8);
    if !is_one_run {
        return None;
    }
    let (whole, ty, count) = (func.head(root).ty, func.module.types.int(8 * parts.len() as u32), parts.len());
    let (counter, value, is_swapped) = if parts.iter().all(|&(value, _)| value == parts[0].0) {
        if !(0..count).rev().eq(parts.iter().map(|&(_, byte)| byte)) {
            return None;
        }
        ("byte swaps", Builder::new(func, root).resize(parts[0].0, ty, false), true)
    } else {
        let (load, is_swapped) = load_whole(func, &parts)?;
        ("loads merged", load, is_swapped)
    };
    let mut builder = Builder::new(func, root);
    let value = if is_swapped { builder.intrinsic(Intrinsic::Bswap, &[value]) } else { value };
    let value = builder.resize(value, whole, false);
    Some((counter, builder.binary_by(Opcode::Shl, Flags::NUW, value, 8 * lowest as i128)))
}

/// One load of bytes that were loaded from adjacent places, and whether they are wanted in the opposite order.
fn load_whole(func: &mut Func, parts: &[(Value, usize)]) -> Option<(Value, bool)> {
    if func.module.types.layout().big_endian || is_sanitized(func) {
        return None;
    }
    let as_load = |value| {
        let load = func.def(value, Opcode::Load)?;
        (func.head(load).is_simple_access() && func.has_one_use(value)).then_some(load)
    };
    let loads = parts.iter().map(|&(value, _)| as_load(value)).collect::<Option<SmallVec<[Inst; 8]>>>()?;
    if !loads.iter().all(|&load| func.block_of(load) == func.block_of(loads[0])) {
        return None;
    }
    let anchor = Address::of(func, func.operand(loads[0], 0))?;
    let place = |(&load, &(_, byte)): (&Inst, &(Value, usize))| {
        Address::of(func, func.operand(load, 0))?.distance_from(&anchor)?.checked_add(byte as i64)
    };
    let places = loads.iter().zip(parts).map(place).collect::<Option<SmallVec<[i64; 8]>>>()?;
    let step = places[1].checked_sub(places[0]).filter(|step| matches!(step, 1 | -1))?;
    if !places.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(step)) {
        return None;
    }
    let lowest = if step == 1 { 0 } else { parts.len() - 1 };
    let [first, last] =
        [loads.iter().min_by_key(|&&load| func.rank(load)), loads.iter().max_by_key(|&&load| func.rank(load))];
    let (&first, &last) = first.zip(last).filter(|_| parts[lowest].1 == 0)?;
    let between = func.insts_from(first).take(MAX_STEPS);
    between.take_while(|&inst| !func.may_write(inst)).find(|&inst| inst == last)?;
    let ty = func.module.types.int(8 * parts.len() as u32);
    let (pointer, align) = (func.operand(loads[lowest], 0), func.head(loads[lowest]).align());
    Some((Builder::new(func, last).load(ty, pointer, align).into(), step == -1))
}
