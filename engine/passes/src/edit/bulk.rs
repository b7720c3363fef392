//! Making calls of `memcpy`, `memmove` and `memset`, and constant arrays.

use irmill_ir::{Align, Attr, AttrKind, Const, Func, Global, GlobalKind, Head, Inst, Intrinsic, Linkage, Module};
use irmill_ir::{StrId, Type, TypeId, UnnamedAddr, Value};
use smallvec::SmallVec;

/// The head and operands of a `memcpy`, `memmove` or `memset` that is not volatile.
pub fn bulk_call(func: &mut Func, intrinsic: Intrinsic, [to, source, length]: [Value; 3]) -> (Head, [Value; 5]) {
    let mut overloads = SmallVec::from_buf([to, source, length].map(|arg| func.ty(arg)));
    if intrinsic == Intrinsic::Memset {
        overloads.remove(1);
    }
    let (head, callee) = func.intrinsic_head(intrinsic, &overloads, TypeId::VOID, &[to, source, length, Value::FALSE]);
    (head, [callee, to, source, length, Value::FALSE])
}

/// Leaves a call with no attributes but the alignments of its first two arguments.
pub fn set_pointer_aligns(func: &mut Func, call: Inst, aligns: [Option<Align>; 2]) {
    let attrs = &mut func.module.attrs;
    let [first, second] =
        aligns.map(|align| attrs.add_set(align.map(|align| Attr::with_int(AttrKind::Align, align.bytes())).as_slice()));
    let list = attrs.add_list(&[Default::default(), Default::default(), first, second]);
    let head = func.head(call);
    let signature = func.module.signature_with_attrs(head.signature(), list);
    func.set_head(call, head.with_signature(signature));
}

/// Whether the function may be given a call of the library function behind an intrinsic.
pub fn may_call(func: &Func, intrinsic: Intrinsic) -> bool {
    let (own, name) = (func.module.attrs.of_function(func.global().attrs), func.module.strings.get(func.global().name));
    let forbids = |key: &str| func.module.string_attr(own, key).is_some();
    !matches!(name, b"memset" | b"memcpy" | b"memmove" | b"bzero")
        && !forbids("no-builtins")
        && !forbids(&format!("no-builtin-{}", intrinsic.name()))
}

/// The byte that a value consists of.
pub fn repeated_byte(func: &mut Func, value: Value) -> Option<Value> {
    let (ty, lane) = (func.ty(value), func.module.splat_lane(value).unwrap_or(value));
    if ty == TypeId::I8 {
        return Some(value);
    }
    let bits = if func.module.is_zero(value) { 0 } else { func.module.scalar_bits(lane)? };
    let width = Some(func.module.types.scalar_bits(ty)).filter(|width| width.is_multiple_of(8))?;
    let bytes = bits.to_le_bytes();
    bytes
        .iter()
        .take(width as usize / 8)
        .all(|&byte| byte == bytes[0])
        .then(|| func.module.int(TypeId::I8, bytes[0].into()))
}

/// The address of a new private constant.
pub fn constant_array(module: &mut Module, element: TypeId, members: &[Value]) -> Value {
    let array = module.types.add(Type::Array { element, len: members.len() as u64 });
    let table = Global {
        init: module.add_constant(array, Const::Aggregate(members)),
        linkage: Linkage::Private,
        unnamed_addr: UnnamedAddr::Global,
        is_constant: true,
        dso_local: true,
        align_code: module.types.align(element).0 + 1,
        ..Global::new(GlobalKind::Variable, StrId::EMPTY, array)
    };
    module.add_global(table).into()
}
