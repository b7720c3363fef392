//! Constant folding. Where the exact result is in doubt, as with NaN payloads, nothing is folded.

mod float;
mod int;
mod memory;

use irmill_ir::{Const, ConstExpr, Flags, GlobalId, GlobalKind, Head, Module, Opcode, TypeId, TypeKind, Value};
use smallvec::SmallVec;

pub(crate) use float::{float_from_double, float_to_double, rounded_to};
pub use int::{int_binary, int_intrinsic};
pub use memory::{constant_bytes, load_constant, load_constant_at, read_constant};

/// Vectors with more lanes are not folded.
const MAX_LANES: u32 = 256;
/// How deep a constant expression is folded.
const MAX_DEPTH: u32 = 4;

/// The result of a pure instruction, or a call of a pure intrinsic, whose operands are all constants.
pub fn fold(module: &mut Module, head: Head, operands: &[Value]) -> Option<Value> {
    match head.op {
        Opcode::Gep => fold_gep(module, head, operands),
        Opcode::BitCast => memory::reinterpret(module, operands[0], head.ty),
        Opcode::ExtractValue => {
            operands[1..].iter().try_fold(operands[0], |whole, &index| member_at(module, whole, index))
        }
        Opcode::InsertValue => with_member(module, operands[0], &operands[2..], operands[1]),
        Opcode::ExtractElement => member_at(module, operands[0], operands[1]),
        Opcode::InsertElement => with_member(module, operands[0], &operands[2..], operands[1]),
        Opcode::ShuffleVector => fold_shuffle(module, head.ty, operands),
        Opcode::Call if let Some(reduced) = int::fold_reduction(module, head.ty, operands) => Some(reduced),
        _ if module.types.is_vector(head.ty) => fold_lanes(module, head, operands),
        _ => fold_scalar(module, head, operands),
    }
}

/// A constant expression with its parts folded, and then itself. Any other value is returned as it is.
#[inline]
pub fn fold_expression(module: &mut Module, value: Value) -> Value {
    fold_nested(module, value, MAX_DEPTH)
}

fn fold_nested(module: &mut Module, value: Value, depth: u32) -> Value {
    let Some(Const::Expr(ConstExpr { head, operands, in_range: None })) = module.constant(value).filter(|_| depth > 0)
    else {
        return value;
    };
    let mut operands = SmallVec::<[Value; 4]>::from_slice(operands);
    operands.iter_mut().for_each(|operand| *operand = fold_nested(module, *operand, depth - 1));
    fold(module, head, &operands).unwrap_or(value)
}

/// The global and the offset from it that an integer is the whole address of.
fn address(module: &Module, value: Value) -> Option<(Value, i64)> {
    let Const::Expr(ConstExpr { head, operands: &[pointer], .. }) = module.constant(value)? else { return None };
    let bits = module.types.scalar_bits(head.ty);
    if head.op != Opcode::PtrToInt
        || !module.types.is_int(head.ty)
        || bits != module.types.index_bits(module.constant_type(pointer))
    {
        return None;
    }
    let (base, offset) = match module.constant(pointer)? {
        Const::Expr(gep) if gep.head.op == Opcode::Gep => {
            (gep.operands[0], module.constant_offset(gep.head.element(), &gep.operands[1..])?)
        }
        _ => (pointer, 0),
    };
    base.as_global().map(|_| (base, offset))
}

/// The function that an integer is the whole address of.
pub fn function_at(module: &Module, value: Value) -> Option<GlobalId> {
    let (base, 0) = address(module, value)? else { return None };
    base.as_global().filter(|&id| module.global(id).kind == GlobalKind::Function)
}

fn fold_scalar(module: &mut Module, head: Head, operands: &[Value]) -> Option<Value> {
    match (head.op, operands) {
        (Opcode::Select, &[Value::TRUE, chosen, _] | &[Value::FALSE, _, chosen]) => return Some(chosen),
        (Opcode::Select, _) => return None,
        (Opcode::Freeze, &[value]) if module.is_undef_or_poison(value) => return Some(module.zero(head.ty)),
        (Opcode::Freeze, &[value]) => return module.scalar_bits(value).map(|_| value),
        (Opcode::Call, [callee, args @ ..]) => {
            let intrinsic = module.intrinsic(callee.as_global()?);
            return int::fold_call(module, intrinsic, head.ty, args)
                .or_else(|| float::fold_call(module, intrinsic, head.ty, args));
        }
        _ if operands.iter().any(|&operand| module.is_poison(operand)) => return Some(module.poison(head.ty)),
        _ => {}
    }
    if head.op == Opcode::Sub
        && let Some(((base, far), (other, near))) = address(module, operands[0]).zip(address(module, operands[1]))
        && base == other
    {
        return Some(module.int(head.ty, far.wrapping_sub(near).into()));
    }
    let source = module.constant_type(operands[0]);
    if module.types.kind(source).is_float() || module.types.kind(head.ty).is_float() {
        return float::fold(module, head, source, operands);
    }
    match (head.op, module.constant(operands[0])?) {
        (Opcode::PtrToInt | Opcode::PtrToAddr, Const::Zero) => Some(module.zero(head.ty)),
        (Opcode::IntToPtr, Const::Int(int)) if int.is_zero() => Some(module.zero(head.ty)),
        (Opcode::IntToPtr, Const::Int(_)) | (Opcode::PtrToInt, Const::Global(_)) => {
            Some(expression(module, head, operands))
        }
        (Opcode::PtrToInt, Const::Expr(ConstExpr { head: inner, operands: &[int], .. }))
            if inner.op == Opcode::IntToPtr =>
        {
            let whole = module.types.scalar_bits(source) == module.types.scalar_bits(head.ty);
            (whole && module.constant_type(int) == head.ty).then_some(int)
        }
        // C++ keeps a pointer to a member function as an integer, and tells it from a virtual one by its lowest bit.
        (Opcode::IntToPtr, Const::Expr(_)) => {
            function_at(module, operands[0]).filter(|&id| module.global(id).ty == head.ty).map(Value::from)
        }
        (Opcode::And, Const::Expr(_)) if let Some(id) = function_at(module, operands[0]) => {
            // On some other targets, that bit says which instruction set the function uses.
            let triple = module.strings.get(module.triple);
            let is_plain = triple.starts_with(b"x86_64") || triple.starts_with(b"aarch64");
            let align = module.global(id).align().filter(|_| is_plain && module.global(id).prefix.is_none())?;
            (module.as_int(operands[1])?.unsigned() < align.bytes().into()).then(|| module.zero(head.ty))
        }
        (Opcode::ICmp, Const::Expr(ConstExpr { head: inner, operands: &[int], .. }))
            if inner.op == Opcode::IntToPtr && module.is_zero(operands[1]) =>
        {
            let address = module.as_int(int).filter(|address| address.width() == module.types.scalar_bits(source))?;
            Some(Value::bool(head.predicate().holds(address, address.with(0))))
        }
        (Opcode::Sub, Const::Expr(_)) => distance(module, head.ty, operands),
        _ => int::fold(module, head, operands),
    }
}

/// The difference of two addresses in one object, which is how the length of a literal is often spelled.
fn distance(module: &mut Module, ty: TypeId, operands: &[Value]) -> Option<Value> {
    let place = |address: Value| {
        let Const::Expr(cast) = module.constant(address)? else { return None };
        let pointer = Some(cast.operands[0]).filter(|_| cast.head.op == Opcode::PtrToInt)?;
        if module.types.scalar_bits(ty) > module.types.index_bits(module.constant_type(pointer)) {
            return None;
        }
        match module.constant(pointer)? {
            Const::Expr(gep) if gep.head.op == Opcode::Gep => {
                Some((gep.operands[0], module.constant_offset(gep.head.element(), &gep.operands[1..])?))
            }
            _ => Some((pointer, 0)),
        }
    };
    let ((base, far), (other, near)) = (place(operands[0])?, place(operands[1])?);
    (base == other).then(|| module.int(ty, i128::from(far) - i128::from(near)))
}

fn expression(module: &mut Module, head: Head, operands: &[Value]) -> Value {
    module.add_constant(head.ty, Const::Expr(ConstExpr { head, operands, in_range: None }))
}

fn fold_lanes(module: &mut Module, head: Head, operands: &[Value]) -> Option<Value> {
    let count = module.types.lanes(head.ty).filter(|&count| count <= MAX_LANES)?;
    let scalar = head.with_type(module.types.scalar(head.ty));
    let mut lanes = SmallVec::<[Value; 16]>::new();
    for lane in 0..count {
        let mut of = |operand: Value| match module.types.is_vector(module.constant_type(operand)) {
            true => module.member(operand, lane.into()),
            false => Some(operand),
        };
        let inputs = operands.iter().map(|&operand| of(operand)).collect::<Option<SmallVec<[Value; 4]>>>()?;
        lanes.push(fold_scalar(module, scalar, &inputs)?);
    }
    Some(module.add_constant(head.ty, Const::Aggregate(&lanes)))
}

fn fold_shuffle(module: &mut Module, ty: TypeId, operands: &[Value]) -> Option<Value> {
    let count = module.types.lanes(ty).filter(|&count| count <= MAX_LANES)?;
    let each = u64::from(module.types.lanes(module.constant_type(operands[0]))?);
    let mut lanes = SmallVec::<[Value; 16]>::new();
    for lane in 0..count {
        let index = module.member(operands[2], lane.into())?;
        lanes.push(match module.as_int(index).and_then(|index| index.to_u64()) {
            Some(index) => module.member(operands[usize::from(index >= each)], index % each)?,
            None => module.poison(module.types.scalar(ty)),
        });
    }
    Some(module.add_constant(ty, Const::Aggregate(&lanes)))
}

fn member_at(module: &mut Module, whole: Value, index: Value) -> Option<Value> {
    module.member(whole, module.as_int(index)?.to_u64()?)
}

fn with_member(module: &mut Module, whole: Value, path: &[Value], member: Value) -> Option<Value> {
    let Some((&index, rest)) = path.split_first() else { return Some(member) };
    let ty = module.constant_type(whole);
    let count = module.types.member_count(ty).filter(|&count| count <= MAX_LANES.into())?;
    let mut members = (0..count).map(|index| module.member(whole, index)).collect::<Option<Vec<_>>>()?;
    let slot = members.get_mut(module.as_int(index)?.to_u64()? as usize)?;
    *slot = with_member(module, *slot, rest, member)?;
    Some(module.add_constant(ty, Const::Aggregate(&members)))
}

/// Folds to one form, a byte offset from a base, so that equal addresses are equal constants.
fn fold_gep(module: &mut Module, head: Head, operands: &[Value]) -> Option<Value> {
    if module.types.kind(head.ty) != TypeKind::Ptr {
        return None;
    }
    let (mut base, mut flags) = (operands[0], head.flags);
    let mut offset = module.constant_offset(head.element(), &operands[1..])?;
    match module.constant(base)? {
        Const::Poison => return Some(base),
        // An `inrange` of the inner address only forbids accesses, so it may be lost.
        Const::Expr(inner) if inner.head.op == Opcode::Gep => {
            offset = offset.checked_add(module.constant_offset(inner.head.element(), &inner.operands[1..])?)?;
            flags &= inner.head.flags;
            base = inner.operands[0];
        }
        _ => {}
    }
    if offset == 0 {
        return Some(base);
    }
    if !flags.contains(Flags::INBOUNDS) {
        flags = Flags::NONE;
    }
    flags.set(Flags::NUW, flags.contains(Flags::INBOUNDS) && offset > 0);
    let index_type = module.types.int(module.types.index_bits(head.ty));
    let offset = module.int(index_type, offset.into());
    Some(expression(module, head.with_element(TypeId::I8).with_flags(flags), &[base, offset]))
}
