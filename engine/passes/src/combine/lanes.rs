//! Operations that work lane by lane, and the shuffles, inserts and extracts around them.

use irmill_ir::{AttrList, Const, Flags, Func, Head, Inst, Intrinsic, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::aggregates::mask_of;
use super::phis::Operands;
use super::{Folded, in_place, into};
use crate::edit::Builder;
use crate::simplify::inserted_lane;
use crate::vectorize::built_vector;

/// How deep an operand is rewritten for the lanes that are needed of it.
const DEPTH: u32 = 4;

/// Whether each lane of the result depends only on the same lane of the operands.
pub(super) fn is_lanewise(func: &Func, inst: Inst) -> bool {
    let (head, intrinsic) = (func.head(inst), func.intrinsic(inst));
    match head.op {
        Opcode::BitCast => false,
        Opcode::Call => {
            let is_plain = func.call(inst).signature.attrs == AttrList::EMPTY
                && func.notes(inst).attachments == Default::default();
            intrinsic.is_pure()
                && (intrinsic as u8) < Intrinsic::ReduceAdd as u8
                && intrinsic.checked_operation().is_none()
                && is_plain
        }
        op => op.is_binary() || op.is_cast() || op.is_compare() || op == Opcode::FNeg,
    }
}

/// Gives the undefined lanes of a constant operand the value that all others have, so that the folds see one number.
pub(super) fn complete_splats(func: &mut Func, inst: Inst) -> bool {
    let (before, op) = (func.epoch(), func.op(inst));
    if matches!(op, Opcode::ShuffleVector | Opcode::InsertElement | Opcode::ExtractValue) {
        return false;
    }
    for (index, operand) in func.copy_operands(inst).into_iter().enumerate() {
        let Some(Const::Aggregate(lanes)) = func.module.constant(operand) else { continue };
        let mut defined = lanes.iter().copied().filter(|&lane| !func.module.is_undef_or_poison(lane));
        if let Some(lane) = defined.next().filter(|&first| defined.all(|other| other == first)) {
            let ty = func.ty(operand);
            let splat = func.module.splat(ty, lane);
            func.set_operand(inst, index, splat);
        }
    }
    func.epoch() != before
}

pub(super) fn fold(func: &mut Func, inst: Inst) -> Folded {
    match func.op(inst) {
        Opcode::ExtractElement => without_unneeded_lanes(func, inst).or_else(|| scalarized(func, inst)),
        Opcode::InsertElement => without_unneeded_lanes(func, inst).or_else(|| as_splat(func, inst)),
        Opcode::ShuffleVector => [without_unneeded_lanes, from_known_lanes, of_shuffles, of_operations]
            .into_iter()
            .find_map(|fold| fold(func, inst)),
        _ => None,
    }
}

fn lane_count(func: &Func, value: Value) -> Option<u32> {
    func.module.types.lanes(func.ty(value)).filter(|&lanes| lanes <= 64)
}

fn lane_number(func: &Func, index: Value) -> Option<u32> {
    func.as_int(index)?.to_u64().filter(|&lane| lane < 64).map(|lane| lane as u32)
}

/// For each of the first two operands, the lanes that the needed lanes of the result come from.
fn needs(func: &mut Func, inst: Inst, needed: u64) -> Option<[u64; 2]> {
    match func.op(inst) {
        Opcode::ExtractElement => Some([1 << lane_number(func, func.operand(inst, 1))?, 0]),
        Opcode::InsertElement => Some([needed & !(1 << lane_number(func, func.operand(inst, 2))?), 0]),
        Opcode::ShuffleVector => {
            let (each, mask) =
                (lane_count(func, func.operand(inst, 0))?, mask_of(func, inst).filter(|mask| mask.len() <= 64)?);
            let taken = mask.iter().enumerate().filter_map(|(lane, from)| from.filter(|_| needed >> lane & 1 != 0));
            Some(taken.fold([0; 2], |mut needs, from| {
                needs[(from / each) as usize] |= 1 << (from % each);
                needs
            }))
        }
        Opcode::BitCast => {
            let (from, to) = (lane_count(func, func.operand(inst, 0))?, lane_count(func, inst.into())?);
            let overlaps = |source: u32| {
                (source * to / from..((source + 1) * to).div_ceil(from)).any(|lane| needed >> lane & 1 != 0)
            };
            Some([(0..from).fold(0, |needs, source| needs | u64::from(overlaps(source)) << source), 0])
        }
        op => Some([needed; 2]).filter(|_| op != Opcode::Call && !op.is_int_division() && is_lanewise(func, inst)),
    }
}

fn without_unneeded_lanes(func: &mut Func, inst: Inst) -> Folded {
    let all = lane_count(func, inst.into()).map_or(u64::MAX, |lanes| u64::MAX >> (64 - lanes));
    drop_unneeded(func, inst, all, DEPTH).then(|| in_place("unneeded lanes"))?
}

/// Takes out of an instruction's operands what only feeds lanes that are not needed. Says whether there was any.
fn drop_unneeded(func: &mut Func, inst: Inst, needed: u64, depth: u32) -> bool {
    let Some(needs) = needs(func, inst, needed) else { return false };
    for (index, operand) in func.copy_operands(inst).into_iter().enumerate().take(2) {
        let Some(def) = operand.as_inst().filter(|_| lane_count(func, operand).is_some()) else { continue };
        let is_unneeded_insert = func.op(def) == Opcode::InsertElement
            && lane_number(func, func.operand(def, 2)).is_some_and(|lane| needs[index] >> lane & 1 == 0);
        let ty = func.ty(operand);
        let simpler = match () {
            () if needs[index] == 0 => func.module.poison(ty),
            () if is_unneeded_insert => func.operand(def, 0),
            () if depth > 0 && func.has_one_use(operand) && drop_unneeded(func, def, needs[index], depth - 1) => {
                return true;
            }
            () => continue,
        };
        func.set_operand(inst, index, simpler);
        crate::edit::erase_if_dead(func, operand);
        return true;
    }
    false
}

/// One lane of an operation whose operands' lanes are at hand is that operation on those.
fn scalarized(func: &mut Func, extract: Inst) -> Folded {
    let ([vector, index], ty) = (func.leading(extract), func.head(extract).ty);
    let inst = vector
        .as_inst()
        .filter(|&inst| func.has_one_use(vector) && func.op(inst) != Opcode::Call && is_lanewise(func, inst))?;
    let (lane, head) = (lane_number(func, index)?, func.head(inst));
    let lanes = func
        .copy_operands(inst)
        .into_iter()
        .map(|operand| inserted_lane(func, operand, lane.into()))
        .collect::<Option<Operands>>()?;
    into("lanes computed alone", Builder::new(func, extract).emit(head.with_type(ty), &lanes))
}

fn mask_constant(func: &mut Func, mask: impl IntoIterator<Item = Option<u32>>) -> Value {
    let poison = func.module.poison(TypeId::I32);
    let lanes: SmallVec<[Value; 32]> = mask.into_iter().map(|from| from.map_or(poison, Value::index)).collect();
    let ty = func.module.types.vector(TypeId::I32, lanes.len() as u32);
    func.module.add_constant(ty, Const::Aggregate(&lanes))
}

pub(super) fn shuffle(builder: &mut Builder, sources: [Value; 2], mask: &[Option<u32>]) -> Value {
    let (lane, constant) = (
        builder.func.module.types.scalar(builder.func.ty(sources[0])),
        mask_constant(builder.func, mask.iter().copied()),
    );
    let ty = builder.func.module.types.vector(lane, mask.len() as u32);
    builder.emit(Head::new(Opcode::ShuffleVector, ty), &[sources[0], sources[1], constant])
}

/// Three or more inserts of one value into nothing are one insert and a shuffle.
fn as_splat(func: &mut Func, last: Inst) -> Folded {
    let (scalar, ty) = (func.operand(last, 1), func.head(last).ty);
    let (mut mask, mut vector, mut count) = (vec![None; lane_count(func, last.into())? as usize], last.value(), 0);
    while let Some(insert) = func.def(vector, Opcode::InsertElement).filter(|_| count < mask.len()) {
        let [rest, other, index] = func.leading(insert);
        *mask.get_mut(
            lane_number(func, index).filter(|_| other == scalar && (insert == last || func.has_one_use(vector)))?
                as usize,
        )? = Some(0);
        (vector, count) = (rest, count + 1);
    }
    let is_continued = func.users(last.into()).any(|user| func.op(user) == Opcode::InsertElement);
    if count < 3 || is_continued || !(func.module.is_poison(vector) || mask.iter().all(Option::is_some)) {
        return None;
    }
    let (poison, first) = (func.module.poison(ty), func.module.int(TypeId::I64, 0));
    let mut builder = Builder::new(func, last);
    let one = builder.emit(Head::new(Opcode::InsertElement, ty), &[poison, scalar, first]);
    into("shuffles", shuffle(&mut builder, [one, poison], &mask))
}

/// A shuffle that takes nothing but constants.
fn from_known_lanes(func: &mut Func, inst: Inst) -> Folded {
    let (ty, mask) = (func.head(inst).ty, mask_of(func, inst)?);
    let lane = func.module.types.scalar(ty);
    let mut known = |(index, from): (usize, &Option<u32>)| match from {
        Some(_) => inserted_lane(func, inst.into(), index as u64).filter(|lane| lane.is_const()),
        None => Some(func.module.poison(lane)),
    };
    let lanes = mask.iter().enumerate().map(&mut known).collect::<Option<SmallVec<[Value; 16]>>>()?;
    into("shuffles", func.module.add_constant(ty, Const::Aggregate(&lanes)))
}

/// Whether no lane moves, which makes a shuffle as cheap as any.
fn is_blend(mask: &[Option<u32>], each: u32) -> bool {
    mask.len() == each as usize && (0..).zip(mask).all(|(lane, from)| from.is_none_or(|from| from % each == lane))
}

/// Shuffles of shuffles that come to a blend or a splat of at most two vectors.
fn of_shuffles(func: &mut Func, outer: Inst) -> Folded {
    let (operands, outer_mask) = (func.leading::<2>(outer), mask_of(func, outer)?);
    let each = lane_count(func, operands[0])?;
    let inner = operands.map(|operand| {
        func.def(operand, Opcode::ShuffleVector)
            .and_then(|inner| Some((func.leading::<2>(inner), mask_of(func, inner)?)))
    });
    let (mut sources, mut mask) = (SmallVec::<[Value; 2]>::new(), SmallVec::<[Option<u32>; 32]>::new());
    for from in outer_mask {
        let origin = from.and_then(|from| match &inner[(from / each) as usize] {
            Some((vectors, mask)) => {
                let each = func.module.types.lanes(func.ty(vectors[0]))?;
                mask[(from % lane_count(func, operands[0])?) as usize]
                    .map(|from| (vectors[(from / each) as usize], from % each))
            }
            None => Some((operands[(from / each) as usize], from % each)),
        });
        let Some((vector, lane)) = origin.filter(|&(vector, _)| !func.module.is_poison(vector)) else {
            mask.push(None);
            continue;
        };
        sources.extend((!sources.contains(&vector)).then_some(vector));
        if sources.len() > 2 || func.ty(vector) != func.ty(sources[0]) {
            return None;
        }
        mask.push(Some(lane + if vector == sources[0] { 0 } else { lane_count(func, vector)? }));
    }
    let (&first, mut taken) = (sources.first()?, mask.iter().flatten());
    let is_splat = taken.next().is_some_and(|lane| taken.all(|other| other == lane));
    let is_same =
        inner.iter().all(Option::is_none) && (sources.len() == 2 || first == operands[0] && operands[1] != first);
    if is_same || !(is_splat || is_blend(&mask, lane_count(func, first)?)) {
        return None;
    }
    let ty = func.ty(first);
    let second = sources.get(1).copied().unwrap_or_else(|| func.module.poison(ty));
    into("shuffles", shuffle(&mut Builder::new(func, outer), [first, second], &mask))
}

/// A blend of two like operations with constants is one operation. A bare operand counts as one with the identity.
fn of_operations(func: &mut Func, inst: Inst) -> Folded {
    let (operands, mask, ty) = (func.leading::<2>(inst), mask_of(func, inst)?, func.head(inst).ty);
    let each = lane_count(func, operands[0]).filter(|&each| is_blend(&mask, each))?;
    let operation = |value: Value| {
        value
            .as_inst()
            .filter(|&def| func.op(def).is_binary() && func.operands(def).iter().any(|operand| operand.is_const()))
    };
    let mut sides = operands.map(|operand| operation(operand).map(|def| (func.head(def), func.leading::<2>(def))));
    if let Some(bare) = (0..2).find(|&side| sides[1 - side].is_some_and(|(_, [x, _])| x == operands[side])) {
        let (head, _) = sides[1 - bare]?;
        let identity = match head.op {
            Opcode::Mul | Opcode::UDiv | Opcode::SDiv => 1,
            Opcode::And => -1,
            Opcode::URem | Opcode::SRem => return None,
            op => op.is_int_binary().then_some(0)?,
        };
        sides[bare] = Some((head, [operands[bare], func.module.int(ty, identity)]));
    }
    let ((head, first), (other, second)) =
        sides[0].zip(sides[1]).filter(|((first, _), (second, _))| first.op == second.op)?;
    let variable = usize::from(first[0].is_const());
    let is_shared = first[variable] != second[variable] && operands.iter().any(|&operand| !func.has_one_use(operand));
    if !second[1 - variable].is_const() || is_shared || head.op.is_shift() && variable == 1 {
        return None;
    }
    // A lane that was poison takes the first side, which is as harmless as it was.
    let mask: SmallVec<[Option<u32>; 32]> = (0..each).zip(mask).map(|(lane, from)| from.or(Some(lane))).collect();
    let mut builder = Builder::new(func, inst);
    let [left, right] = [0, 1].map(|index| {
        if first[index] == second[index] {
            first[index]
        } else {
            shuffle(&mut builder, [first[index], second[index]], &mask)
        }
    });
    into("shuffles", builder.binary(head.op, head.flags & other.flags, left, right))
}

pub(super) fn fold_lanewise(func: &mut Func, inst: Inst) -> Folded {
    of_like_shuffles(func, inst).or_else(|| masked_blend(func, inst)).or_else(|| parts_of_integer(func, inst))
}

/// Lanes that are cut from an integer in order, as from an array that was passed as one, are that integer.
fn parts_of_integer(func: &mut Func, trunc: Inst) -> Folded {
    let built =
        (func.op(trunc) == Opcode::Trunc).then(|| func.def(func.operand(trunc, 0), Opcode::InsertElement))??;
    let ((_, lanes), ty) = (built_vector(func, built)?, func.head(trunc).ty);
    let (whole, types) = (lanes[0], &func.module.types);
    let (each, all) = (types.scalar_bits(ty), u32::try_from(types.bits(ty)).ok()?);
    let is_part = |(lane, &part): (u32, &Value)| {
        func.def(part, Opcode::LShr).map(|shift| func.leading(shift)).is_some_and(|[source, amount]| {
            source == whole && func.as_int(amount).is_some_and(|amount| amount.unsigned() == (lane * each).into())
        })
    };
    if all > types.scalar_bits(func.ty(whole)) || types.layout().big_endian || !(0..).zip(&lanes).skip(1).all(is_part) {
        return None;
    }
    let narrow = func.module.types.int(all);
    let mut builder = Builder::new(func, trunc);
    let bits = builder.resize(whole, narrow, false);
    into("lanes of an integer", builder.cast(Opcode::BitCast, bits, ty))
}

/// `x & C | y & ~C`, where each lane of the constant is all ones or zero, is a shuffle.
fn masked_blend(func: &mut Func, or: Inst) -> Folded {
    let halves = (func.op(or) == Opcode::Or).then(|| func.leading::<2>(or))?.map(|half| func.def(half, Opcode::And));
    let ([x, first], [y, second], count) =
        (func.leading(halves[0]?), func.leading(halves[1]?), lane_count(func, or.into())?);
    let scalar = func.module.types.scalar(func.ty(or));
    let [ones, zero] = [-1, 0].map(|bits| Some(func.module.int(scalar, bits)));
    let mut source = |lane: u32| {
        let kept = [first, second].map(|mask| func.module.member(mask, lane.into()));
        [[ones, zero], [zero, ones]].iter().position(|&one| one == kept).map(|side| Some(lane + side as u32 * count))
    };
    let mask = (0..count).map(&mut source).collect::<Option<SmallVec<[_; 32]>>>()?;
    into("blends", shuffle(&mut Builder::new(func, or), [x, y], &mask))
}

/// An operation on two vectors that are shuffled alike is shuffled once, afterwards.
fn of_like_shuffles(func: &mut Func, inst: Inst) -> Folded {
    let (head, &[left, right]) = (func.head(inst), func.operands(inst)) else { return None };
    let [left, right] = [left, right].map(|side| {
        func.def(side, Opcode::ShuffleVector).filter(|_| func.has_one_use(side)).map(|def| func.leading::<3>(def))
    });
    let ([x, unused, mask], [y, also_unused, other_mask]) = (left?, right?);
    let is_plain = (head.op.is_binary() || head.op.is_compare()) && !head.op.is_int_division();
    if !is_plain
        || mask != other_mask
        || unused != also_unused
        || !func.module.is_poison(unused)
        || lane_count(func, x)? > lane_count(func, inst.into())?
    {
        return None;
    }
    let (shape, lane) = (func.ty(x), func.module.types.scalar(head.ty));
    let ty = func.module.types.shaped_like(shape, lane);
    let (poison, mut builder) = (func.module.poison(ty), Builder::new(func, inst));
    let unshuffled = builder.emit(head.with_type(ty), &[x, y]);
    into("shuffles", builder.emit(Head::new(Opcode::ShuffleVector, head.ty), &[unshuffled, poison, mask]))
}

/// x86's shifts of all lanes by one number are plain shifts, if that is a constant below the lanes' width.
pub(super) fn as_generic_shift(func: &mut Func, call: Inst) -> Folded {
    let (Intrinsic::Other, &[callee, vector, amount]) = (func.intrinsic(call), func.operands(call)) else {
        return None;
    };
    let name = func.module.strings.get(func.module.global(callee.as_global()?).name).strip_prefix(b"llvm.x86.")?;
    let op = match name.strip_prefix(b"sse2.").or(name.strip_prefix(b"avx2."))?.get(..6)? {
        b"pslli." => Opcode::Shl,
        b"psrli." => Opcode::LShr,
        b"psrai." => Opcode::AShr,
        _ => return None,
    };
    let amount = func.as_int(amount)?.unsigned();
    if amount >= func.module.types.scalar_bits(func.ty(vector)).into() {
        return None;
    }
    into("target intrinsics", Builder::new(func, call).binary_by(op, Flags::NONE, vector, amount as i128))
}
