//! Where a pointer points: its base and offset, the object behind it, and how much of that can be read.

use irmill_ir::{Align, AttachmentKind, AttrKind, Body, Const, Flags, Func, GlobalKind, Head, Inst, Linkage, Opcode};
use irmill_ir::{TypeId, Value};

/// How many `getelementptr`s a query looks through.
const MAX_STEPS: usize = 8;

/// The head and operands of a scalar `getelementptr`, be it an instruction or a constant.
#[inline(always)]
pub fn as_gep<'a>(func: &'a Func, pointer: Value) -> Option<(Head, &'a [Value])> {
    let (head, operands) = match pointer.as_inst() {
        Some(inst) if func.op(inst) == Opcode::Gep => (func.head(inst), func.operands(inst)),
        _ => match func.module.constant(pointer.as_pooled().map(|_| pointer)?)? {
            Const::Expr(expr) if expr.head.op == Opcode::Gep => (expr.head, expr.operands),
            _ => return None,
        },
    };
    (head.ty == TypeId::PTR || func.module.types.is_ptr(head.ty)).then_some((head, operands))
}

/// The bytes that a `getelementptr` with constant indices adds. Offsets that could wrap the index width are refused.
#[inline]
pub fn gep_offset(func: &Func, head: Head, operands: &[Value]) -> Option<i64> {
    let offset = func.module.constant_offset(head.element(), &operands[1..])?;
    let room = func.module.types.index_bits(head.ty).clamp(5, 64) - 5;
    (offset.unsigned_abs() < 1 << room).then_some(offset)
}

/// A pointer and a number of bytes whose sum is `pointer`.
#[inline]
pub fn base_and_offset(func: &Func, mut pointer: Value) -> (Value, i64) {
    let mut total = 0;
    for _ in 0..MAX_STEPS {
        let Some((head, operands)) = as_gep(func, pointer) else { break };
        let Some(offset) = gep_offset(func, head, operands) else { break };
        (pointer, total) = (operands[0], total + offset);
    }
    (pointer, total)
}

/// The pointer that `pointer` is derived from by `getelementptr`. After a very long chain it may still be one.
#[inline]
pub fn underlying_object(func: &Func, mut pointer: Value) -> Value {
    for _ in 0..2 * MAX_STEPS {
        let Some((_, operands)) = as_gep(func, pointer) else { break };
        pointer = operands[0];
    }
    pointer
}

/// Whether this is an `alloca` with a fixed place in the frame. One for `inalloca` is at the top of the stack instead.
pub fn is_static_alloca(body: &Body, inst: Inst) -> bool {
    body.op(inst) == Opcode::Alloca
        && body.block_of(inst) == body.entry()
        && body.operand(inst, 0).is_const()
        && !body.flags(inst).contains(Flags::IN_ALLOCA)
}

/// The bytes that an `alloca` with a constant count allocates.
#[inline]
pub fn alloca_size(func: &Func, alloca: Inst) -> Option<u64> {
    let count = func.as_int(func.operand(alloca, 0))?.to_u64()?;
    func.module.types.alloc_size(func.head(alloca).element())?.checked_mul(count)
}

/// How many bytes from `base` can be read anywhere that `base` is available.
pub fn readable_bytes(func: &Func, base: Value) -> Option<u64> {
    let types = &func.module.types;
    if let Some(index) = base.as_arg() {
        let typed = [AttrKind::ByVal, AttrKind::ByRef, AttrKind::StructRet]
            .into_iter()
            .find_map(|kind| func.arg_attr(index, kind));
        let stated = func.arg_attr(index, AttrKind::Dereferenceable).map(|attr| attr.int());
        return stated.or_else(|| types.store_size(typed?.ty()));
    }
    if let Some(id) = base.as_global() {
        let global = func.module.global(id);
        let exists = global.kind == GlobalKind::Variable && global.linkage != Linkage::ExternWeak;
        return types.store_size(global.value_type).filter(|_| exists);
    }
    let inst = base.as_inst()?;
    match func.op(inst) {
        Opcode::Alloca => alloca_size(func, inst),
        Opcode::Load => attached_number(func, inst, AttachmentKind::DEREFERENCEABLE),
        op if op.is_call() => Some(func.call(inst).result_attr(AttrKind::Dereferenceable)?.int()),
        _ => None,
    }
}

fn attached_number(func: &Func, inst: Inst, kind: AttachmentKind) -> Option<u64> {
    let metadata = &func.module.metadata;
    let &first = metadata.get(func.attached(inst, kind)?).refs.first()?;
    func.as_int(metadata.get(first).as_value()?)?.to_u64()
}

/// The alignment that is stated for a pointer where it is defined.
#[inline]
pub fn stated_align(func: &Func, base: Value) -> Align {
    let bytes = if let Some(index) = base.as_arg() {
        func.arg_attr(index, AttrKind::Align).map(|attr| attr.int())
    } else if let Some(id) = base.as_global() {
        let global = func.module.global(id);
        let natural = || func.module.types.align(global.value_type);
        (global.kind == GlobalKind::Variable).then(|| global.align().unwrap_or_else(natural).bytes())
    } else {
        base.as_inst().and_then(|inst| match func.op(inst) {
            Opcode::Alloca => Some(func.head(inst).align().bytes()),
            Opcode::Load => attached_number(func, inst, AttachmentKind::ALIGN),
            op if op.is_call() => Some(func.call(inst).result_attr(AttrKind::Align)?.int()),
            _ => None,
        })
    };
    bytes.and_then(Align::from_bytes).unwrap_or(Align::ONE)
}

/// Whether a load of this size and alignment is harmless wherever `pointer` is available.
pub fn is_dereferenceable(func: &Func, pointer: Value, size: u64, align: Align) -> bool {
    let (base, offset) = base_and_offset(func, pointer);
    let Ok(offset) = u64::try_from(offset) else { return false };
    readable_bytes(func, base).is_some_and(|bytes| offset.saturating_add(size) <= bytes)
        && stated_align(func, base).at_offset(offset) >= align
}

/// Whether a `load` may run on paths that did not run it. Sanitizers would report such a read.
pub fn is_speculatable_load(func: &Func, load: Inst) -> bool {
    let head = func.head(load);
    head.is_simple_access()
        && func
            .module
            .types
            .store_size(head.ty)
            .is_some_and(|size| is_dereferenceable(func, func.operand(load, 0), size, head.align()))
        && !is_sanitized(func)
}

/// Whether a sanitizer checks the function's memory accesses.
pub fn is_sanitized(func: &Func) -> bool {
    use AttrKind::{SanitizeAddress, SanitizeHwaddress, SanitizeMemory, SanitizeMemtag, SanitizeThread};
    [SanitizeAddress, SanitizeHwaddress, SanitizeMemory, SanitizeMemtag, SanitizeThread]
        .into_iter()
        .any(|kind| func.has_attr(kind))
}

/// Whether no object lies at null in this pointer's address space.
#[inline]
pub fn null_is_invalid(func: &Func, pointer: Value) -> bool {
    func.module.types.space(func.ty(pointer)) == 0 && !func.has_attr(AttrKind::NullPointerIsValid)
}

/// Whether this is Swift's error slot, whose address may only be loaded from, stored to and passed on.
pub fn is_swift_error(func: &Func, pointer: Value) -> bool {
    func.def(pointer, Opcode::Alloca).is_some_and(|alloca| func.flags(alloca).contains(Flags::SWIFT_ERROR))
        || pointer.as_arg().is_some_and(|index| func.arg_attr(index, AttrKind::SwiftError).is_some())
}

/// The bytes in a stack slot, or in a variable whose definition is the one that counts.
pub fn object_size(func: &Func, object: Value) -> Option<u64> {
    let Some(id) = object.as_global() else { return alloca_size(func, func.def(object, Opcode::Alloca)?) };
    func.module.definitive_init(id).and_then(|_| func.module.types.alloc_size(func.module.global(id).value_type))
}
