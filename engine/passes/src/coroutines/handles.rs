//! The intrinsics that any function may use on a handle, and the marks that a ramp keeps for `coro-elide`.

use irmill_ir::{
    Attr, AttrKind, AttrList, Body, Bump, Const, Flags, Func, Global, GlobalId, GlobalKind, Head, Inst, Linkage,
};
use irmill_ir::{MemoryEffects, Module, Opcode, Predicate, Signature, TypeId, UnnamedAddr, Value};

use super::{FAST_CALL, calls_of, pointer_size, stem_of};
use crate::edit::Builder;

/// The operand of `coro.id` that names the table of a split coroutine's functions.
pub const TABLE: usize = 4;

/// Says whether a function is a coroutine, of any kind, that has not been split.
pub fn is_unsplit(func: &Func) -> bool {
    let is_own = |inst| match stem_of(func, inst) {
        Some("id") => func.module.is_zero(func.operand(inst, TABLE)),
        stem => stem.is_some_and(|stem| stem.starts_with("id.")),
    };
    func.calls().any(is_own)
}

/// The head of a call of one of a frame's two functions.
pub fn resuming_head(module: &mut Module) -> Head {
    let function_type = module.types.function(TypeId::VOID, &[TypeId::PTR]);
    let signature = Signature { function_type, calling_convention: FAST_CALL, attrs: AttrList::EMPTY, bundles: &[] };
    Head::new(Opcode::Call, TypeId::VOID).with_signature(module.add_signature(signature))
}

/// The function in a slot of a frame. Unlike a load, this tells `coro-elide` what it is.
pub fn function_of(func: &mut Func, before: Inst, handle: Value, slot: i128) -> Value {
    let ty = func.module.types.function(TypeId::PTR, &[TypeId::PTR, TypeId::I8]);
    let effects = MemoryEffects::ARGUMENTS.and(MemoryEffects::READ);
    let (callee, slot) =
        (func.module.declare_named_intrinsic("coro.subfn.addr", effects, &[], ty), func.module.int(TypeId::I8, slot));
    func.module.edit_attrs(callee, AttrList::FUNCTION, |attrs| attrs.push(Attr::flag(AttrKind::WillReturn)));
    Builder::new(func, before).call_function(callee, ty, &[handle, slot]).into()
}

/// Returns how many calls it has replaced. `noop` is the frame of the coroutine that does nothing, once there is one.
pub fn lower(func: &mut Func, noop: &mut Option<GlobalId>) -> usize {
    let (size, mut count) = (pointer_size(func.module), 0);
    for inst in func.calls().collect::<Vec<_>>() {
        let [_, handle, second, third] = func.padded(inst);
        let value = match stem_of(func, inst) {
            Some(stem @ ("resume" | "destroy")) => {
                let slot = (stem == "destroy").into();
                let callee = function_of(func, inst, handle, slot);
                let (head, old) = (func.head(inst), func.module.signature(func.head(inst).signature()));
                let (function_type, attrs, bundles) = (old.function_type, old.attrs, old.bundles.to_vec());
                let new = Signature { function_type, attrs, bundles: &bundles, calling_convention: FAST_CALL };
                let head = head.with_signature(func.module.add_signature(new));
                func.set_head(inst, head);
                func.set_operand(inst, 0, callee);
                count += 1;
                continue;
            }
            Some("done") => {
                let (align, null) = (func.module.types.align(TypeId::PTR), func.module.zero(TypeId::PTR));
                let mut builder = Builder::new(func, inst);
                let resume = builder.load(TypeId::PTR, handle, align);
                builder.compare(Predicate::Eq, resume.into(), null)
            }
            Some("promise") => {
                let align = func.as_int(second).and_then(|align| align.to_u64()).unwrap_or(1);
                let offset = (2 * size).next_multiple_of(align.max(1)) as i64;
                Builder::new(func, inst).offset_by(
                    handle,
                    if third == Value::bool(true) { -offset } else { offset },
                    Flags::NONE,
                )
            }
            Some("noop") => noop.get_or_insert_with(|| noop_frame(func.module)).value(),
            _ => continue,
        };
        func.replace(inst, value);
        count += 1;
    }
    count
}

/// Returns how many there were. Each frame that is still marked lies on the heap.
pub fn remove_marks(func: &mut Func) -> usize {
    let (size, mut count) = (pointer_size(func.module) as i64, 0);
    for stem in ["subfn.addr", "alloc", "free", "begin", "id"] {
        for inst in calls_of(func, stem) {
            let [_, first, second] = func.padded(inst);
            let value = match stem {
                "subfn.addr" => {
                    let (slot, align) = (i64::from(!func.module.is_zero(second)), func.module.types.align(TypeId::PTR));
                    let mut builder = Builder::new(func, inst);
                    let address = builder.offset_by(first, slot * size, Flags::NONE);
                    builder.load(TypeId::PTR, address, align).into()
                }
                "alloc" => Value::bool(true),
                "id" => func.module.zero(TypeId::TOKEN),
                _ => second,
            };
            func.replace(inst, value);
            count += 1;
        }
    }
    count
}

/// A local global that has this name, or a number after it if that is taken.
pub fn add_local(module: &mut Module, name: &[u8], global: Global) -> GlobalId {
    let known = module.strings.count();
    let names = [name.to_vec()].into_iter().chain((1..).map(|number| [name, format!(".{number}").as_bytes()].concat()));
    // A string that is new names nothing.
    let name = names.map(|name| module.strings.add(&name)).find(|name| name.index() >= known).expect("endless names");
    let linkage = if global.kind == GlobalKind::Function { Linkage::Internal } else { Linkage::Private };
    module.add_global(Global { name, linkage, dso_local: true, ..global })
}

pub fn add_table(module: &mut Module, name: &[u8], functions: &[Value]) -> GlobalId {
    let ty = module.types.add(irmill_ir::Type::Array { element: TypeId::PTR, len: functions.len() as u64 });
    let init = module.add_constant(ty, Const::Aggregate(functions));
    add_local(
        module,
        name,
        Global { init, is_constant: true, ..Global::new(GlobalKind::Variable, Default::default(), ty) },
    )
}

fn noop_frame(module: &mut Module) -> GlobalId {
    let (ty, arena) = (module.types.function(TypeId::VOID, &[TypeId::PTR]), Bump::new());
    let blank = Global::new(GlobalKind::Function, Default::default(), ty);
    let id = add_local(
        module,
        b"coro.noop",
        Global { calling_convention: FAST_CALL, unnamed_addr: UnnamedAddr::Global, ..blank },
    );
    let mut body = Body::new(module, id, 1, &arena);
    let entry = body.add_entry();
    body.append(entry, Head::new(Opcode::Ret, TypeId::VOID), &[]);
    body.freeze(module);
    add_table(module, b"coro.noop.frame", &[id.into(); 2])
}
