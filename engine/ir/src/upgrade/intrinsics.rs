//! Intrinsics that lost an argument or changed their name. As in LLVM, their declarations move to the module's end.

use rustc_hash::FxHashMap;

use super::Source;
use crate::{
    Align, Attr, AttrKind, AttrList, AttrSet, Body, Bump, GlobalId, GlobalKind, Head, Inst, Intrinsic, Module,
};
use crate::{Opcode, Signature, TypeId, Value};

/// Names that lost `experimental.`.
const PROMOTED: [&str; 8] = [
    "vector.extract.",
    "vector.insert.",
    "vector.reverse.",
    "vector.splice.",
    "vector.interleave2.",
    "vector.deinterleave2.",
    "vector.partial.reduce.add.",
    "stepvector.",
];

/// What the calls of an intrinsic that lost a parameter looked like.
#[derive(Clone, Copy)]
struct Old {
    intrinsic: Intrinsic,
    function_type: TypeId,
    /// It was a size, or the alignment of the parameter before it.
    dropped: usize,
    param_count: usize,
}

pub fn upgrade(module: &mut Module, source: Source) {
    let is_intrinsic = |&id: &GlobalId| module.intrinsic(id) != Intrinsic::None && !module.has_body(id);
    let declared: Vec<GlobalId> = module.globals_of(GlobalKind::Function).filter(is_intrinsic).collect();
    let (mut changed, mut exclusive) = (FxHashMap::default(), FxHashMap::default());
    for id in declared {
        exclusive.extend(exclusive_access(module, id).map(|access| (id, access)));
        let is_respelled = without_pointees(module, id).is_some_and(|name| rename(module, id, &name));
        let old = drop_parameter(module, id);
        if old.is_some() || new_name(module, id).is_some_and(|name| rename(module, id, &name)) || is_respelled {
            changed.insert(id, old);
        }
    }
    if changed.is_empty() && exclusive.is_empty() {
        return;
    }
    module.order.sort_by_key(|id| changed.contains_key(id));
    if exclusive.is_empty() && changed.values().all(Option::is_none) {
        return;
    }
    let (mut arena, global_count) = (Bump::new(), module.order.len());
    for id in module.definitions().collect::<Vec<_>>() {
        arena.reset();
        let mut body = Body::thaw(module, id, &arena);
        let epoch = body.epoch();
        for inst in (body.args().len()..body.rows()).map(Inst::new) {
            let callee = (body.op(inst) == Opcode::Call).then(|| body.operand(inst, 0).as_global()).flatten();
            if let Some(&(position, ty)) = callee.and_then(|callee| exclusive.get(&callee)) {
                let attrs = body.call_in(module, inst).signature.attrs;
                let attrs =
                    module.attrs.edit_set(attrs, position, |set| set.push(Attr::with_type(AttrKind::ElementType, ty)));
                let (head, operands) = (body.head(inst), body.operands(inst).to_vec());
                body.redefine(
                    inst,
                    head.with_signature(module.signature_with_attrs(head.signature(), attrs)),
                    &operands,
                );
            }
            let Some(old) = callee.and_then(|callee| *changed.get(&callee)?) else { continue };
            let call = body.call_in(module, inst);
            if call.signature.function_type != old.function_type || call.args.len() != old.param_count {
                continue;
            }
            if old.intrinsic.is_lifetime() {
                lifetime_call(module, &mut body, inst, old.intrinsic);
            } else {
                masked_call(module, &mut body, inst, old);
            }
        }
        if body.epoch() != epoch {
            body.freeze(module);
        }
    }
    if source == Source::Text {
        for marker in module.order.split_off(global_count).into_iter().rev() {
            let is_stead =
                |id| changed.get(id).copied().flatten().is_some_and(|old| old.intrinsic == module.intrinsic(marker));
            let stead = module.order.iter().position(is_stead).expect("a marker is declared for an old one");
            module.order.insert(stead + 1, marker);
        }
    }
}

fn drop_parameter(module: &mut Module, id: GlobalId) -> Option<Old> {
    let (intrinsic, function_type) = (module.intrinsic(id), module.global(id).value_type);
    let (dropped, param_count) = match intrinsic {
        Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => (0, 2),
        Intrinsic::MaskedLoad | Intrinsic::MaskedGather => (1, 4),
        Intrinsic::MaskedStore | Intrinsic::MaskedScatter => (2, 4),
        _ => return None,
    };
    let (ret, params, variadic) = module.types.signature(function_type)?;
    if variadic || params.len() != param_count || (intrinsic.is_lifetime() && ret != TypeId::VOID) {
        return None;
    }
    let (mut params, mut sets) = (params.to_vec(), module.attrs.list(module.global(id).attrs).to_vec());
    params.remove(dropped);
    sets.resize(2 + param_count, AttrSet::EMPTY);
    sets.remove(2 + dropped);
    // LLVM declares a new marker when it is first called, and leaves this unused one in the old one's stead.
    if intrinsic.is_lifetime() && rename(module, id, &format!("llvm.{}.i64", intrinsic.name())) {
        (params, sets) = (vec![TypeId::I64], Vec::new());
    }
    module.global_mut(id).value_type = module.types.function(ret, &params);
    module.global_mut(id).attrs = module.attrs.add_list(&sets);
    Some(Old { intrinsic, function_type, dropped, param_count })
}

/// Arm's exclusive loads and stores took their width from the type of their pointer, and now need it as an attribute.
/// Gives the position of the pointer's attributes, and what it points to.
fn exclusive_access(module: &mut Module, id: GlobalId) -> Option<(usize, TypeId)> {
    let (name, bits) = str::from_utf8(module.strings.get(module.global(id).name)).ok()?.rsplit_once(".p0i")?;
    let pointer = match name {
        "llvm.aarch64.ldxr" | "llvm.aarch64.ldaxr" | "llvm.arm.ldrex" | "llvm.arm.ldaex" => 0,
        "llvm.aarch64.stxr" | "llvm.aarch64.stlxr" | "llvm.arm.strex" | "llvm.arm.stlex" => 1,
        _ => return None,
    };
    let bits = bits.parse().ok().filter(|bits| (1..=64).contains(bits))?;
    Some((AttrList::FIRST_PARAM + pointer, module.types.int(bits)))
}

/// Fails if the name is taken.
fn rename(module: &mut Module, id: GlobalId, name: &str) -> bool {
    let name = name.as_bytes();
    if module.intrinsic_ids.contains_key(name) {
        return false;
    }
    module.intrinsic_ids.remove(module.strings.get(module.globals[id.index()].name));
    module.intrinsic_ids.insert(name.into(), id);
    module.intrinsics[id.index()] = Intrinsic::of(name);
    module.declared_intrinsics |= 1 << module.intrinsic(id) as u8;
    module.global_mut(id).name = module.strings.add(name);
    true
}

/// With typed pointers, a name spelled what they point to: `p0i8` or `v4p0f32`, where it now has `p0` or `v4p0`.
/// A name that spells a struct or a function cannot be taken apart, and is left to LLVM.
fn without_pointees(module: &Module, id: GlobalId) -> Option<String> {
    fn after_number<'a>(part: &'a str, prefix: &str) -> Option<&'a str> {
        let number = part.strip_prefix(prefix)?;
        Some(number.trim_start_matches(|letter: char| letter.is_ascii_digit())).filter(|rest| rest.len() < number.len())
    }
    fn pointee(part: &str) -> &str {
        let lane = after_number(part, "v").or_else(|| after_number(part, "nxv")).unwrap_or(part);
        after_number(lane, "p").unwrap_or_default()
    }
    let parts = str::from_utf8(module.strings.get(module.global(id).name)).ok()?.split('.');
    let pointees = || parts.clone().map(pointee);
    if pointees().all(str::is_empty) || pointees().any(|pointee| pointee.contains('_')) {
        return None;
    }
    Some(parts.map(|part| &part[..part.len() - pointee(part).len()]).collect::<Vec<_>>().join("."))
}

fn new_name(module: &Module, id: GlobalId) -> Option<String> {
    let name = str::from_utf8(module.strings.get(module.global(id).name)).ok()?.strip_prefix("llvm.")?;
    if let Some(rest) = name.strip_prefix("experimental.") {
        return PROMOTED.iter().any(|stem| rest.starts_with(stem)).then(|| format!("llvm.{rest}"));
    }
    if name == "flt.rounds" {
        return Some("llvm.get.rounding".into());
    }
    // These now spell out the address space of their pointer.
    let (ret, params, _) = module.types.signature(module.global(id).value_type)?;
    let (name, pointer) = match name {
        "var.annotation" => ("var.annotation.p0", *params.get(1)?),
        "ptr.annotation.p0" | "annotation.i32" | "annotation.i64" => (name, *params.get(1)?),
        "stacksave" | "thread.pointer" => (name, ret),
        "stackrestore" | "va_start" | "va_end" | "va_copy" | "eh.typeid.for" => (name, *params.first()?),
        _ => return None,
    };
    module.types.is_ptr(pointer).then(|| format!("llvm.{name}.p{}", module.types.space(pointer)))
}

/// A marker now takes an `alloca` itself. One on anything else is dropped.
fn lifetime_call(module: &mut Module, body: &mut Body, inst: Inst, marker: Intrinsic) {
    // Unreachable code may hold a cycle of casts.
    const MAX_CASTS: usize = 64;
    let uncast = |pointer: &Value| {
        let cast = pointer.as_inst()?;
        let (&source, indices) = body.operands(cast).split_first()?;
        let is_cast = matches!(body.op(cast), Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Gep);
        (is_cast && indices.iter().all(|&index| module.is_zero(index))).then_some(source)
    };
    let base = std::iter::successors(Some(body.operand(inst, 2)), uncast).take(MAX_CASTS).last();
    let Some(alloca) = base.and_then(|base| body.def(base, Opcode::Alloca)) else { return body.erase(inst) };
    let pointer = body.head(alloca).ty;
    let function_type = module.types.function(TypeId::VOID, &[pointer]);
    let callee = module.declare_intrinsic(marker, &[pointer], function_type);
    let head = plain_call(module, Head::new(Opcode::Call, TypeId::VOID), function_type, AttrList::EMPTY);
    body.redefine(inst, head, &[callee.into(), alloca.into()]);
    body.notes_mut(inst).attachments = Default::default();
}

/// The alignment moves from an argument to an attribute of the pointer.
fn masked_call(module: &mut Module, body: &mut Body, inst: Inst, Old { intrinsic, dropped, param_count, .. }: Old) {
    let mut operands = body.operands(inst)[..1 + param_count].to_vec();
    let callee = operands[0].as_global().expect("a declared intrinsic");
    let stated = module.as_int(operands.remove(1 + dropped)).and_then(|bytes| bytes.to_u64());
    let vector = if dropped == 1 { body.head(inst).ty } else { body.type_in(module, operands[1]) };
    let align = match stated {
        Some(0) if matches!(intrinsic, Intrinsic::MaskedGather | Intrinsic::MaskedScatter) => {
            module.types.align(module.types.scalar(vector))
        }
        _ => stated.and_then(Align::from_bytes).unwrap_or(Align::ONE),
    };
    let mut sets = vec![AttrSet::EMPTY; 1 + dropped];
    sets.push(module.attrs.add_set(&[Attr::with_int(AttrKind::Align, align.bytes())]));
    let attrs = module.attrs.add_list(&sets);
    let head =
        plain_call(module, body.head(inst).with_flags(crate::Flags::NONE), module.global(callee).value_type, attrs);
    body.redefine(inst, head, &operands);
}

fn plain_call(module: &mut Module, head: Head, function_type: TypeId, attrs: AttrList) -> Head {
    head.with_signature(module.add_signature(Signature { function_type, calling_convention: 0, attrs, bundles: &[] }))
}
