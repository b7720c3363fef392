//! The typing rules of operations that do not depend on where they stand. Constant expressions share them.

use super::{Check, require};
use crate::spelling::flags_of;
use crate::{Align, Const, Flags, Head, Module, Opcode, Ordering, RmwOp, Type, TypeId, TypeKind, Types, Value};

pub const OPERAND_COUNT: &str = "the number of operands is wrong";

/// By opcode.
const ALLOWED_FLAGS: [Flags; Opcode::ALL.len()] = {
    let (mut allowed, mut op) = ([Flags::NONE; Opcode::ALL.len()], 0);
    while op < allowed.len() {
        let mut rest = flags_of(Opcode::ALL[op]);
        while let [(_, flag), others @ ..] = rest {
            (allowed[op], rest) = (allowed[op].union(*flag), others);
        }
        op += 1;
    }
    allowed[Opcode::LandingPad as usize] = Flags::CLEANUP;
    allowed[Opcode::CatchSwitch as usize] = Flags::UNWINDS_TO_BLOCK;
    allowed
};

#[inline]
pub fn check_flags(types: &Types, head: Head) -> Check {
    if head.flags.is_empty() {
        return Ok(());
    }
    require(ALLOWED_FLAGS[head.op as usize].contains(head.flags), "it has a flag that its opcode does not take")?;
    require(!head.flags.contains(Flags::INBOUNDS) || head.flags.contains(Flags::NSW), "`inbounds` implies `nusw`")?;
    let takes_any_type = matches!(head.op, Opcode::Select | Opcode::Phi | Opcode::Call);
    require(!takes_any_type || holds_floats(types, head.ty), "fast-math flags need a floating-point result")
}

pub fn holds_floats(types: &Types, ty: TypeId) -> bool {
    match types.get(ty) {
        Type::Array { element, .. } => holds_floats(types, element),
        Type::Struct { fields: [first, ..], .. } => holds_floats(types, *first),
        _ => types.scalar_kind(ty).is_float(),
    }
}

/// Whether both are scalars, or vectors with equal numbers of lanes.
#[inline]
pub fn same_shape(types: &Types, first: TypeId, second: TypeId) -> bool {
    let shape = |ty| match types.get(ty) {
        Type::Vector { lanes, scalable, .. } => Some((lanes, scalable)),
        _ => None,
    };
    !types.is_vector(first) && !types.is_vector(second) || shape(first) == shape(second)
}

/// For pure operations and those on memory. `of` holds the operands' types.
#[inline]
pub fn check_operation(module: &Module, head: Head, operands: &[Value], of: &[TypeId]) -> Check {
    let (types, ty) = (&module.types, head.ty);
    match (head.op, of) {
        (Opcode::Load, &[pointer]) => check_access(types, head, pointer, ty),
        (Opcode::Store, &[value, pointer]) => check_access(types, head, pointer, value),
        (Opcode::Alloca, &[count]) => {
            require(types.is_sized(head.element()), "the allocated type must have a size")?;
            require(head.align() <= Align::MAX, "the alignment is too large")?;
            require(types.is_int(count) && types.is_ptr(ty), "the count must be an integer, and the result a pointer")
        }
        (Opcode::Gep, [_, ..]) => check_gep(module, head, operands, of),
        (op, &[left, right]) if op.is_binary() => {
            require(left == ty && right == ty, "both operands must have the result's type")?;
            match (op.is_int_binary(), types.scalar_kind(ty)) {
                (true, kind) => require(kind == TypeKind::Int, "the operands must be integers"),
                (false, kind) => require(kind.is_float(), "the operands must be floats"),
            }
        }
        (op, &[from]) if op.is_cast() => require(can_cast(types, op, from, ty), "this cast cannot join these types"),
        (Opcode::ICmp | Opcode::FCmp, &[left, right]) => {
            let (kind, is_float) = (types.scalar_kind(left), head.op == Opcode::FCmp);
            require(left == right, "both operands must have one type")?;
            require(head.predicate().is_float() == is_float, "the predicate does not suit the opcode")?;
            let comparable = if is_float { kind.is_float() } else { matches!(kind, TypeKind::Int | TypeKind::Ptr) };
            require(comparable, "`icmp` compares integers or pointers, and `fcmp` floats")?;
            require(
                types.scalar(ty) == TypeId::I1 && same_shape(types, ty, left),
                "the result has an `i1` for each lane",
            )
        }
        (Opcode::FNeg, &[value]) => {
            require(value == ty && types.scalar_kind(ty).is_float(), "the operand must be a float")
        }
        (Opcode::Freeze, &[value]) => require(value == ty, "the operand must have the result's type"),
        (Opcode::Select, &[condition, left, right]) => {
            let suits =
                condition == TypeId::I1 || types.scalar(condition) == TypeId::I1 && same_shape(types, condition, ty);
            require(suits, "the condition must be an `i1`, or one for each lane")?;
            require(
                left == ty && right == ty && ty != TypeId::TOKEN,
                "both choices must have one type, and not `token`",
            )
        }
        (Opcode::ExtractElement, &[vector, index]) => require(
            types.is_vector(vector) && types.scalar(vector) == ty && types.is_int(index),
            "it takes a vector and an integer, and yields a lane",
        ),
        (Opcode::InsertElement, &[vector, lane, index]) => require(
            types.is_vector(ty) && vector == ty && types.scalar(ty) == lane && types.is_int(index),
            "it takes a vector, a lane of it and an integer",
        ),
        (Opcode::ShuffleVector, &[left, right, mask]) => {
            require(left == right && types.is_vector(left), "it takes two vectors of one type")?;
            require(
                types.scalar(ty) == types.scalar(left) && same_shape(types, ty, mask),
                "the result's type is wrong",
            )?;
            require(
                is_mask(module, operands[2], mask, left),
                "the mask must be a constant vector of `i32` lane numbers",
            )
        }
        (Opcode::ExtractValue, &[whole, _, ..]) => {
            require(member_at(module, whole, &operands[1..]) == Some(ty), "the indices must lead to the result's type")
        }
        (Opcode::InsertValue, &[whole, member, _, ..]) => require(
            whole == ty && member_at(module, whole, &operands[2..]) == Some(member),
            "the indices must lead to the type of the inserted value",
        ),
        (Opcode::VaArg, &[list]) => require(types.is_ptr(list), "the operand must be a pointer"),
        (Opcode::Fence, []) => require(head.atomic().ordering >= Ordering::Acquire, "a fence needs at least `acquire`"),
        (Opcode::CmpXchg, &[pointer, expected, new]) => check_exchange(types, head, pointer, [expected, new]),
        (Opcode::AtomicRmw, &[pointer, value]) => check_update(types, head, pointer, value),
        _ => Err(OPERAND_COUNT),
    }
}

fn can_cast(types: &Types, op: Opcode, from: TypeId, to: TypeId) -> bool {
    use TypeKind::{Int, Ptr};
    if op == Opcode::BitCast {
        return can_bitcast(types, from, to);
    }
    let (source, target) = (types.scalar_kind(from), types.scalar_kind(to));
    let growth = types.scalar_bits(to).cmp(&types.scalar_bits(from));
    same_shape(types, from, to)
        && match op {
            Opcode::Trunc => (source, target) == (Int, Int) && growth.is_lt(),
            Opcode::ZExt | Opcode::SExt => (source, target) == (Int, Int) && growth.is_gt(),
            Opcode::FPTrunc => source.is_float() && target.is_float() && growth.is_lt(),
            Opcode::FPExt => source.is_float() && target.is_float() && growth.is_gt(),
            Opcode::FPToUI | Opcode::FPToSI => source.is_float() && target == Int,
            Opcode::UIToFP | Opcode::SIToFP => source == Int && target.is_float(),
            Opcode::PtrToInt => (source, target) == (Ptr, Int),
            Opcode::PtrToAddr => (source, target) == (Ptr, Int) && types.scalar_bits(to) == types.index_bits(from),
            Opcode::IntToPtr => (source, target) == (Int, Ptr),
            _ => (source, target) == (Ptr, Ptr) && types.space(from) != types.space(to),
        }
}

fn can_bitcast(types: &Types, from: TypeId, to: TypeId) -> bool {
    let size = |ty| match types.get(ty) {
        Type::Vector { lane, lanes, scalable } => (u64::from(types.scalar_bits(lane)) * u64::from(lanes), scalable),
        Type::Simple(TypeKind::X86Amx) => (8192, false),
        _ => (types.scalar_bits(ty).into(), false),
    };
    let has_pointers = [from, to].iter().any(|&ty| types.scalar_kind(ty) == TypeKind::Ptr);
    size(from) == size(to)
        && (size(from).0 != 0 || from == to && types.kind(to) == TypeKind::Target)
        && (!has_pointers || types.scalar(from) == types.scalar(to))
}

#[inline]
fn check_gep(module: &Module, head: Head, operands: &[Value], of: &[TypeId]) -> Check {
    let types = &module.types;
    require(types.scalar_kind(of[0]) == TypeKind::Ptr, "the base must be a pointer")?;
    let shape = of.iter().copied().find(|&ty| types.is_vector(ty)).unwrap_or(of[0]);
    let yields = types.scalar(head.ty) == types.scalar(of[0]) && same_shape(types, head.ty, shape);
    require(yields, "the result must be a pointer like the base, for each lane")?;
    let mut stepped = head.element();
    require(types.is_sized(stepped), "the element type must have a size")?;
    for (position, (&index, &ty)) in operands[1..].iter().zip(&of[1..]).enumerate() {
        require(types.scalar_kind(ty) == TypeKind::Int, "the indices must be integers")?;
        require(!types.is_vector(ty) || same_shape(types, ty, shape), "all vectors must have as many lanes")?;
        if position > 0 {
            let field = match types.kind(stepped) {
                TypeKind::Struct | TypeKind::NamedStruct => {
                    let field = module.as_splat_int(index).filter(|int| int.width() == 32);
                    field.ok_or("the index of a field must be a constant `i32`")?.unsigned() as u64
                }
                _ => 0,
            };
            stepped = types.member(stepped, field).ok_or("an index names a member that does not exist")?;
        }
    }
    Ok(())
}

fn is_mask(module: &Module, mask: Value, ty: TypeId, source: TypeId) -> bool {
    let types = &module.types;
    let is_lane = |&lane: &Value| {
        let limit = 2 * u128::from(types.lanes(source).unwrap_or(0));
        module.is_undef_or_poison(lane) || module.as_int(lane).is_some_and(|int| int.unsigned() < limit)
    };
    types.scalar(ty) == TypeId::I32
        && types.kind(ty) == types.kind(source)
        && match module.constant(mask) {
            Some(Const::Zero | Const::Undef | Const::Poison) => true,
            Some(Const::Aggregate(lanes)) => lanes.iter().all(is_lane),
            _ => false,
        }
}

fn member_at(module: &Module, whole: TypeId, indices: &[Value]) -> Option<TypeId> {
    indices.iter().try_fold(whole, |ty, &index| {
        module.types.aggregate_member(ty, module.as_int(index).filter(|int| int.width() == 32)?.to_u64()?)
    })
}

#[inline]
fn check_address(types: &Types, head: Head, pointer: TypeId, moved: TypeId) -> Check {
    require(pointer == TypeId::PTR || types.is_ptr(pointer), "the address must be a pointer")?;
    require(types.is_sized(moved), "the type that is moved must have a size")?;
    require(head.align() <= Align::MAX, "the alignment is too large")
}

#[inline]
fn check_access(types: &Types, head: Head, pointer: TypeId, moved: TypeId) -> Check {
    check_address(types, head, pointer, moved)?;
    if head.extra == 0 {
        return Ok(());
    }
    match (head.op, head.atomic().ordering) {
        (_, Ordering::NotAtomic) => Err("only an atomic access has a synchronization scope"),
        (Opcode::Load, Ordering::Release | Ordering::AcqRel) => Err("a load cannot release"),
        (Opcode::Store, Ordering::Acquire | Ordering::AcqRel) => Err("a store cannot acquire"),
        _ => check_atomic_size(types, moved),
    }
}

fn check_atomic_size(types: &Types, moved: TypeId) -> Check {
    let bits = types.bits(moved);
    require(bits >= 8 && bits.is_power_of_two(), "an atomic value is a number, pointer or vector of 2^n whole bytes")
}

fn check_exchange(types: &Types, head: Head, pointer: TypeId, [expected, new]: [TypeId; 2]) -> Check {
    check_address(types, head, pointer, new)?;
    check_atomic_size(types, new)?;
    require(expected == new && (types.is_int(new) || types.is_ptr(new)), "it takes two like integers or pointers")?;
    let yields = types.kind(head.ty) == TypeKind::Struct && types.parts(head.ty) == [new, TypeId::I1];
    require(yields, "the result must pair the value with an `i1`")?;
    let atomic = head.atomic();
    let can_fail = matches!(atomic.failure, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst);
    require(atomic.ordering >= Ordering::Monotonic && can_fail, "these orderings are not allowed")
}

fn check_update(types: &Types, head: Head, pointer: TypeId, value: TypeId) -> Check {
    check_address(types, head, pointer, value)?;
    check_atomic_size(types, value)?;
    require(head.atomic().ordering >= Ordering::Monotonic, "it needs at least `monotonic`")?;
    let suits = match head.atomic().operation {
        RmwOp::Xchg => !types.is_vector(value),
        RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin | RmwOp::FMaximum | RmwOp::FMinimum => {
            types.scalar_kind(value).is_float()
        }
        _ => types.is_int(value),
    };
    require(suits && head.ty == value, "the value's type does not suit the operation")
}
