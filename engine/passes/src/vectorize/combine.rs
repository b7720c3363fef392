//! `vector-combine`: the clean-up of shuffles, inserts and extracts that needs the cost model.

use irmill_ir::{Const, Flags, Func, Head, Inst, Opcode, Value};
use smallvec::SmallVec;

use super::cost::{self, Cost};
use super::graph::Mask;
use super::target::{Target, lane_bits, lane_bytes};
use crate::Context;
use crate::edit::{Builder, erase_with_operands};

/// The most lanes in a shuffle that is looked at.
const MAX_LANES: u32 = 64;
/// The most users of a shuffle or extract that are looked at.
const MAX_USERS: usize = 8;

/// A counter's name, and what replaces the instruction.
pub(super) type Fold = Option<(&'static str, Value)>;

pub fn combine_vectors(func: &mut Func, cx: &mut Context) {
    if cx.has_parameter("early") {
        return super::structs::split_structs(func, cx);
    }
    let mut work: Vec<Inst> = func.insts_of([Opcode::ShuffleVector, Opcode::ExtractElement]).collect();
    let Some(target) = work.first().and_then(|_| Target::of(func).ok()) else { return };
    // Each fold brings up one more shuffle or extract at most.
    let mut steps = 4 * work.len();
    work.reverse();
    while let Some(inst) = work.pop().filter(|_| steps > 0) {
        steps -= 1;
        if !func.is_placed(inst) {
            continue;
        }
        let users = func.users(inst.into()).take(MAX_USERS);
        let candidates: SmallVec<[Inst; 4]> =
            [inst].into_iter().chain(users.filter(|&user| is_lanewise(func, user))).collect();
        for candidate in candidates {
            let fold = match func.op(candidate) {
                Opcode::ShuffleVector => merge_shuffles(func, target, candidate),
                Opcode::ExtractElement => lane_of_load(func, candidate),
                _ => past_extracts(func, candidate).or_else(|| past_shuffles(func, candidate)),
            };
            if let Some((counter, value)) = fold {
                cx.count(counter);
                func.replace_uses(candidate.into(), value);
                erase_with_operands(func, candidate);
                work.extend(
                    value
                        .as_inst()
                        .filter(|&new| matches!(func.op(new), Opcode::ShuffleVector | Opcode::ExtractElement)),
                );
                break;
            }
        }
    }
}

/// Whether an operation on two operands is cheap, and harmless in lanes that nothing asked for.
fn is_lanewise(func: &Func, inst: Inst) -> bool {
    let op = func.op(inst);
    op.is_binary() && !op.is_int_division() && !matches!(op, Opcode::FDiv | Opcode::FRem)
}

/// A shuffle's lanes, if none is poison.
fn mask_of(func: &mut Func, shuffle: Inst) -> Option<Mask> {
    let mut lanes = [shuffle.into(), func.operand(shuffle, 0)].into_iter().map(|vector| fixed_lanes(func, vector));
    let (count, _) = lanes.next()?.zip(lanes.next()?)?;
    let mask = func.operand(shuffle, 2);
    (0..count)
        .map(|lane| func.module.member(mask, lane.into()).and_then(|index| Some(func.as_int(index)?.unsigned() as u16)))
        .collect()
}

fn fixed_lanes(func: &Func, vector: Value) -> Option<u32> {
    let (types, ty) = (&func.module.types, func.ty(vector));
    let count =
        types.member_count(ty).filter(|&count| count <= MAX_LANES.into() && lane_bits(types.scalar(ty)) >= 8)?;
    Some(count as u32)
}

fn price(func: &Func, target: Target, source: Value, mask: &[u16]) -> Option<Cost> {
    Some(cost::of_shuffle(target, func.module.types.scalar(func.ty(source)), fixed_lanes(func, source)?, mask, false))
}

/// One shuffle for a shuffle of shuffles that draw on two vectors in all.
fn merge_shuffles(func: &mut Func, target: Target, shuffle: Inst) -> Fold {
    let sides: [Value; 2] = func.leading(shuffle);
    let inner = sides.map(|side| func.def(side, Opcode::ShuffleVector).filter(|_| func.has_one_use(side)));
    inner[0].or(inner[1])?;
    let (mask, width) = (mask_of(func, shuffle)?, fixed_lanes(func, sides[0])? as u16);
    let inner = inner.map(|inner| Some((inner?, mask_of(func, inner?)?)));
    let (mut sources, mut merged) = (SmallVec::<[Value; 2]>::new(), Mask::new());
    for &lane in &mask {
        let (side, lane) = (usize::from(lane / width), lane % width);
        let (source, lane) = match &inner[side] {
            Some((inner, own)) => {
                let (from, each) = (own[usize::from(lane)], fixed_lanes(func, func.operand(*inner, 0))? as u16);
                (func.operand(*inner, usize::from(from / each)), from % each)
            }
            None => (sides[side], lane),
        };
        sources.extend((!sources.contains(&source)).then_some(source));
        if sources.len() > 2 || func.ty(source) != func.ty(sources[0]) {
            return None;
        }
        merged.push(if source == sources[0] { lane } else { fixed_lanes(func, source)? as u16 + lane });
    }
    let inner_prices = inner.iter().flatten().map(|(inner, own)| price(func, target, func.operand(*inner, 0), own));
    let before = price(func, target, sides[0], &mask)? + inner_prices.sum::<Option<Cost>>()?;
    if price(func, target, sources[0], &merged)? >= before {
        return None;
    }
    let (head, mask_type, source_type) = (func.head(shuffle), func.ty(func.operand(shuffle, 2)), func.ty(sources[0]));
    let lanes: SmallVec<[Value; 32]> = merged.iter().map(|&lane| Value::index(lane.into())).collect();
    let second = sources.get(1).copied().unwrap_or_else(|| func.module.poison(source_type));
    let mask = func.module.add_constant(mask_type, Const::Aggregate(&lanes));
    Some(("shuffles merged", Builder::new(func, shuffle).emit(head, &[sources[0], second, mask])))
}

/// The instructions that make both operands, if they have one opcode and one type of source, and no other user.
fn twin_operands(func: &Func, inst: Inst, op: Opcode) -> Option<[Inst; 2]> {
    let [left, right] = func.leading(inst).map(|side| func.def(side, op).filter(|_| func.has_one_use(side)));
    let [ours, theirs] = [left?, right?].map(|side| func.operand(side, 0));
    (func.ty(ours) == func.ty(theirs) && fixed_lanes(func, ours).is_some()).then_some([left?, right?])
}

/// `op(a[k], b[k])` is `op(a, b)[k]`.
fn past_extracts(func: &mut Func, inst: Inst) -> Fold {
    let [left, right] = twin_operands(func, inst, Opcode::ExtractElement)?;
    let ([ours, index], [theirs, their_index]) = (func.leading(left), func.leading(right));
    let (head, lane) = (func.head(inst), func.as_int(index)?.to_u64()?);
    // Vectors have few multiplications and shifts. The other lanes of floats could hold numbers that are slow to work
    // on.
    let is_quick = head.op.is_bitwise() || matches!(head.op, Opcode::Add | Opcode::Sub);
    let fits = func.module.types.bits(func.ty(ours)) <= 256;
    if !is_quick || !fits || func.as_int(their_index)?.to_u64()? != lane {
        return None;
    }
    let whole = head.with_type(func.ty(ours));
    let mut builder = Builder::new(func, inst);
    let whole = builder.emit(whole, &[ours, theirs]);
    Some(("operations before extracts", builder.emit(Head::new(Opcode::ExtractElement, head.ty), &[whole, index])))
}

/// An operation on two vectors that are shuffled alike can be done first, on their scalars if they are splats.
fn past_shuffles(func: &mut Func, inst: Inst) -> Fold {
    let [left, right] = twin_operands(func, inst, Opcode::ShuffleVector)?;
    let ([ours, _, mask], [theirs, _, their_mask]) = (func.leading(left), func.leading(right));
    let (head, width, lanes) = (func.head(inst), fixed_lanes(func, ours)?, mask_of(func, left)?);
    if mask != their_mask || width as usize > lanes.len() || lanes.iter().any(|&lane| u32::from(lane) >= width) {
        return None;
    }
    let first_lane = |vector| {
        let [_, scalar, index] = func.leading(func.def(vector, Opcode::InsertElement)?);
        (func.as_int(index)?.is_zero() && lanes.iter().all(|&lane| lane == 0)).then_some((scalar, index))
    };
    let (scalars, ty) = (first_lane(ours).zip(first_lane(theirs)), func.ty(ours));
    let (poison, lane) = (func.module.poison(ty), func.module.types.scalar(ty));
    let mut builder = Builder::new(func, inst);
    let source = match scalars {
        Some(((ours, index), (theirs, _))) => {
            let scalar = builder.emit(head.with_type(lane), &[ours, theirs]);
            builder.emit(Head::new(Opcode::InsertElement, ty), &[poison, scalar, index])
        }
        None if (0..width as u16).all(|lane| lanes.contains(&lane)) => {
            builder.emit(head.with_type(ty), &[ours, theirs])
        }
        None => return None,
    };
    Some((
        "operations before shuffles",
        builder.emit(Head::new(Opcode::ShuffleVector, head.ty), &[source, poison, mask]),
    ))
}

/// Loads one lane alone, where the vector is only taken apart.
pub(super) fn lane_of_load(func: &mut Func, extract: Inst) -> Fold {
    let [vector, index] = func.leading(extract);
    let load = func.def(vector, Opcode::Load).filter(|&load| func.head(load).is_simple_access())?;
    let is_lane = |user| func.op(user) == Opcode::ExtractElement && func.as_int(func.operand(user, 1)).is_some();
    if func.use_count(vector) > MAX_USERS || !func.users(vector).all(is_lane) {
        return None;
    }
    let (ty, lanes) = (func.ty(extract), fixed_lanes(func, vector)?);
    let offset = func.as_int(index)?.to_u64().filter(|&lane| lane < lanes.into())? * lane_bytes(ty)? as u64;
    // The load stays where it is, with the memory that it saw.
    let (pointer, align) = (func.operand(load, 0), func.head(load).align().at_offset(offset));
    let mut builder = Builder::new(func, load);
    let address = builder.offset_by(pointer, offset as i64, Flags::INBOUNDS | Flags::NO_WRAP);
    Some(("lanes loaded alone", builder.load(ty, address, align).into()))
}
