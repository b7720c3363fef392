//! `aggressive-instcombine`: follows each byte of an `or` to its origin, to find byte swaps and wide loads that were
//! spelled out in parts. It finds reversals and counts of bits too, and spells out comparisons with short literals.

use irmill_analysis::alias::Address;
use irmill_analysis::pointers::is_sanitized;
use irmill_ir::{Flags, Func, Inst, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

use crate::Context;
use crate::edit::{Builder, erase_with_operands};

/// How many operations are looked through for one result, and how far apart the loads of one may be.
const MAX_STEPS: usize = 48;
/// The same for a reversal of bits, each of whose rounds uses the one before twice.
const MAX_BIT_STEPS: usize = 512;
/// Fewer bits are moved one by one as fast.
const MIN_REVERSED: usize = 8;

/// For each byte or bit, lowest first, the value and the part of it that it is. `None` stands for zero.
pub type Origins = SmallVec<[Option<(Value, usize)>; 8]>;

pub fn run(func: &mut Func, cx: &mut Context) {
    crate::library::literals::compare_in_line(func, cx);
    let ends_count = |inst: Inst| func.op_of(func.operand(inst, 0)) == Opcode::Mul;
    for root in func.insts_of([Opcode::LShr]).filter(|&inst| ends_count(inst)).collect::<Vec<_>>() {
        let found = func.is_placed(root).then(|| match super::counts::counted_by(func, root) {
            Some(counted) => Some((root, Builder::new(func, root).intrinsic(Intrinsic::Ctpop, &[counted]))),
            None => super::counts::looked_up_zeros(func, root),
        });
        if let Some((spelled, count)) = found.flatten() {
            cx.count("counts of bits");
            func.replace_uses(spelled.into(), count);
            erase_with_operands(func, spelled);
        }
    }
    let joins_parts = |&inst: &Inst| joined(func, inst).is_some();
    // Backwards, so that the widest whole is tried before its parts.
    for root in func.insts_of([Opcode::Or, Opcode::Call]).filter(joins_parts).collect::<Vec<_>>().into_iter().rev() {
        if func.is_placed(root)
            && let Some((counter, value)) = rebuild(func, root).or_else(|| reversal(func, root))
        {
            cx.count(counter);
            func.replace_uses(root.into(), value);
            erase_with_operands(func, root);
        }
    }
}

/// Where each run of `unit` bits in the result of an `or` comes from.
pub fn fields_of(func: &Func, or: Inst, unit: usize) -> Option<Origins> {
    taken_apart(func, or, unit, &mut { MAX_STEPS })
}

/// How many parts of `unit` bits a value has.
fn part_count(func: &Func, value: Value, unit: usize) -> Option<usize> {
    let width = func.module.types.int_width(func.ty(value))?;
    (width.is_multiple_of(8) && (width as usize).is_multiple_of(unit) && width <= 64).then_some(width as usize / unit)
}

/// `None` if the value is not whole bytes, or the steps are spent.
fn origins(func: &Func, value: Value, unit: usize, steps: &mut usize) -> Option<Origins> {
    *steps = steps.checked_sub(1)?;
    let count = part_count(func, value, unit)?;
    let taken_apart = value.as_inst().and_then(|inst| taken_apart(func, inst, unit, steps));
    let possible = if value.is_const() { func.as_int(value)?.to_u64()? } else { u64::MAX };
    let own = |part| Some((value, part)).filter(|_| possible >> (part * unit) & ((1 << unit) - 1) != 0);
    taken_apart.or_else(|| Some((0..count).map(own).collect()))
}

fn taken_apart(func: &Func, inst: Inst, unit: usize, steps: &mut usize) -> Option<Origins> {
    let count = part_count(func, inst.into(), unit)?;
    let constant = |index| func.as_int(func.operand(inst, index))?.to_u64();
    let parts = |index| {
        constant(index)
            .map(|bits| bits as usize)
            .filter(|bits| bits % unit == 0 && bits / unit < count)
            .map(|bits| bits / unit)
    };
    let mut of = |index| origins(func, func.operand(inst, index), unit, steps);
    let at = |source: &Origins, part: usize| source.get(part).copied().flatten();
    match (func.op(inst), func.intrinsic(inst)) {
        (Opcode::Or, _) => {
            let (left, right) = (of(0)?, of(1)?);
            left.into_iter()
                .zip(right)
                .map(|(left, right)| left.and(right).is_none().then_some(left.or(right)))
                .collect()
        }
        (Opcode::And, _) => {
            let (mask, whole) = (constant(1)?, (1 << unit) - 1);
            let kept = (0..count).map(|part| mask >> (part * unit) & whole);
            if !kept.clone().all(|bits| bits == 0 || bits == whole) {
                return None;
            }
            Some(of(0)?.into_iter().zip(kept).map(|(origin, bits)| origin.filter(|_| bits != 0)).collect())
        }
        (op @ (Opcode::Shl | Opcode::LShr | Opcode::ZExt | Opcode::Trunc), _) => {
            let shift = if op.is_shift() { parts(1)? } else { 0 };
            let (shift, source) = (if op == Opcode::Shl { shift.wrapping_neg() } else { shift }, of(0)?);
            Some((0..count).map(|part| at(&source, part.wrapping_add(shift))).collect())
        }
        (_, Intrinsic::Bswap) if unit <= 8 => Some(of(1)?.chunks(8 / unit).rev().flatten().copied().collect()),
        (_, Intrinsic::Fshl) => {
            let (shift, high, low) = (parts(3)?, of(1)?, of(2)?);
            Some(low.into_iter().chain(high).skip(count - shift).take(count).collect())
        }
        _ => None,
    }
}

/// Bits of a value in the opposite order. All bits trading places within their bytes is enough, with a swap to make up.
fn reversal(func: &mut Func, root: Inst) -> Option<(&'static str, Value)> {
    if !swaps_neighbours(func, root) && gathering_steps(func, root) < MIN_REVERSED - 1 {
        return None;
    }
    let all = taken_apart(func, root, 1, &mut { MAX_BIT_STEPS })?;
    let moved = || all.iter().enumerate().filter_map(|(to, &origin)| Some((to, origin?)));
    let (first, (source, from)) = moved().next()?;
    let (ty, mirror, top) = (func.ty(root), first + from, part_count(func, source, 1)? - 1);
    let is_mirrored = moved().all(|(to, (value, from))| value == source && to + from == mirror);
    let is_by_bytes = func.ty(source) == ty
        && all.len().is_multiple_of(16)
        && all.iter().enumerate().all(|(to, &origin)| origin == Some((source, to ^ 7)));
    if !(is_mirrored && moved().count() >= MIN_REVERSED || is_by_bytes) {
        return None;
    }
    let mut builder = Builder::new(func, root);
    let reversed = builder.intrinsic(Intrinsic::BitReverse, &[source]);
    if is_by_bytes {
        return Some(("bit reversals", builder.intrinsic(Intrinsic::Bswap, &[reversed])));
    }
    let kept = moved().map(|(to, _)| 1 << to).sum();
    Some(("bit reversals", cut_out(&mut builder, reversed, [top, mirror], kept)))
}

/// Whether an `or` looks like a round in which bits, pairs or nibbles trade places.
fn swaps_neighbours(func: &Func, root: Inst) -> bool {
    func.operands(root).iter().all(|&value| {
        let shift = func.def(value, Opcode::And).map_or(value, |mask| func.operand(mask, 0)).as_inst();
        let amount =
            shift.filter(|&shift| func.op(shift).is_shift()).and_then(|shift| func.as_int(func.operand(shift, 1)));
        amount.is_some_and(|amount| matches!(amount.unsigned(), 1 | 2 | 4))
    })
}

/// What an instruction joins, if it is an `or` or a funnel shift of two values.
fn joined(func: &Func, inst: Inst) -> Option<[Value; 2]> {
    let parts = match (func.op(inst), func.operands(inst)) {
        (Opcode::Or, &[left, right]) => [left, right],
        (Opcode::Call, &[_, high, low, _]) if func.intrinsic(inst) == Intrinsic::Fshl => [high, low],
        _ => return None,
    };
    Some(parts).filter(|[left, right]| !right.is_const() && left != right)
}

/// How many joins in a row lead to this one, as when bits are gathered one by one. It stops counting at enough.
fn gathering_steps(func: &Func, root: Inst) -> usize {
    let earlier = |&join: &Inst| {
        let unshifted = |part| func.def(part, Opcode::Shl).map_or(part, |shift| func.operand(shift, 0)).as_inst();
        joined(func, join)?.into_iter().filter_map(unshifted).find(|&inst| joined(func, inst).is_some())
    };
    std::iter::successors(Some(root), earlier).take(MIN_REVERSED).count()
}

fn rebuild(func: &mut Func, root: Inst) -> Option<(&'static str, Value)> {
    let all = taken_apart(func, root, 8, &mut { MAX_STEPS })?;
    let lowest = all.iter().position(Option::is_some)?;
    let parts: SmallVec<[(Value, usize); 8]> = all[lowest..].iter().map_while(|&origin| origin).collect();
    let is_one_run = all.iter().flatten().count() == parts.len();
    if is_one_run && parts.windows(2).all(|pair| pair[1] == (pair[0].0, pair[0].1 + 1)) {
        // A struct that is passed as an integer is taken apart and put together like this.
        let ((source, first), kept) = (parts[0], ((1 << (8 * parts.len())) - 1) << (8 * lowest));
        return Some(("fields joined", cut_out(&mut Builder::new(func, root), source, [8 * first, 8 * lowest], kept)));
    }
    if !is_one_run || !matches!(parts.len(), 2 | 4 | 8) {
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

/// Some bits of a value, once it is shifted so that bit `from` is bit `to`.
fn cut_out(builder: &mut Builder, source: Value, [from, to]: [usize; 2], kept: i128) -> Value {
    let whole = builder.func.head(builder.before).ty;
    let lowered = builder.binary_by(Opcode::LShr, Flags::NONE, source, from.saturating_sub(to) as i128);
    let resized = builder.resize(lowered, whole, false);
    let raised = builder.binary_by(Opcode::Shl, Flags::NONE, resized, to.saturating_sub(from) as i128);
    builder.binary_by(Opcode::And, Flags::NONE, raised, kept)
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
