//! `ee-instrument`: adds the calls that `-finstrument-functions` asks for. The hooks that are to run only after
//! inlining are left to the code generator.

use irmill_ir::metadata::Draft;
use irmill_ir::{
    AttachmentKind, AttrKind, AttrList, Bump, Func, Global, GlobalId, GlobalKind, Inst, Linkage, MdId, MdKind,
};
use irmill_ir::{MemoryEffects, Module, Opcode, TailKind, TypeId, Value};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::edit::Builder;

pub const ENTRY_HOOK: &str = "instrument-function-entry";
pub const EXIT_HOOK: &str = "instrument-function-exit";

struct Hook {
    function: GlobalId,
    ty: TypeId,
    /// Whether it is given the function and its return address.
    takes_addresses: bool,
}

pub fn instrument_functions(module: &mut Module, cx: &mut Context) {
    let (mut declared, mut arena) = (FxHashMap::default(), Bump::new());
    for id in module.definitions().collect::<Vec<_>>() {
        let own = module.attrs.of_function(module.global(id).attrs);
        let names = [ENTRY_HOOK, EXIT_HOOK].map(|key| module.string_attr(own, key).map(<[u8]>::to_vec));
        if names == [None, None] {
            continue;
        }
        let is_hook = |key| [ENTRY_HOOK, EXIT_HOOK].map(str::as_bytes).contains(&module.strings.get(key));
        let mut kept = module.attrs.set(own).to_vec();
        kept.retain(|attr| attr.kind() != AttrKind::String || !is_hook(attr.strings()[0]));
        module.edit_attrs(id, AttrList::FUNCTION, |attrs| *attrs = kept);
        // A naked function has no frame to call from, and a borrowed one may have no address to report.
        if module.has_attr(id, AttrKind::Naked) || module.global(id).linkage == Linkage::AvailableExternally {
            cx.count("left out");
            continue;
        }
        let [entry, exit] =
            names.map(|name| Some(Hook::named(module, name.filter(|name| !name.is_empty())?, &mut declared)));
        arena.reset();
        instrument(&mut Func::thaw(module, id, &arena), entry, exit);
        cx.count("instrumented");
    }
}

fn instrument(func: &mut Func, entry: Option<Hook>, exit: Option<Hook>) {
    let scope = func.module.metadata.attached(func.global().attachments, AttachmentKind::DBG);
    let at_line = |func: &mut Func, line| {
        let draft = |scope: MdId| Draft::with_fields(MdKind::Location, false, &[scope.0.into(), 0, line]);
        scope.map_or(MdId::NULL, |scope| func.module.metadata.add(draft(scope)))
    };
    if let Some(hook) = entry {
        let location = at_line(func, scope.map_or(0, |scope| func.module.metadata.get(scope).field("scopeLine")));
        hook.call(func, func.first_non_phi(func.entry()), location);
    }
    if let Some(hook) = exit {
        for ret in func.insts_of([Opcode::Ret]).collect::<Vec<_>>() {
            let leaves = |&inst: &Inst| func.op(inst) == Opcode::Call && func.head(inst).tail() == TailKind::MustTail;
            let last = func.previous(ret).filter(leaves).unwrap_or(ret);
            let location = func.notes(last).location.get().unwrap_or_else(|| at_line(func, 0));
            hook.call(func, last, location);
        }
    }
    func.freeze();
}

impl Hook {
    fn named(module: &mut Module, name: Vec<u8>, declared: &mut FxHashMap<Vec<u8>, GlobalId>) -> Self {
        let takes_addresses = matches!(&name[..], b"__cyg_profile_func_enter" | b"__cyg_profile_func_exit");
        let ty = module.types.function(TypeId::VOID, if takes_addresses { &[TypeId::PTR; 2] } else { &[] });
        let function = *declared.entry(name).or_insert_with_key(|name| {
            let known = module.order.iter().copied().find(|&id| module.strings.get(module.global(id).name) == name);
            known.unwrap_or_else(|| {
                let name = module.strings.add(name);
                module.add_global(Global::new(GlobalKind::Function, name, ty))
            })
        });
        Self { function, ty, takes_addresses }
    }

    fn call(&self, func: &mut Func, before: Inst, location: MdId) {
        let (first_new, mut args) = (func.rows(), Vec::new());
        if self.takes_addresses {
            let ty = func.module.types.function(TypeId::PTR, &[TypeId::I32]);
            let callee = func.module.declare_named_intrinsic("returnaddress", MemoryEffects::NONE, &[], ty);
            args =
                vec![func.id().into(), Builder::new(func, before).call_function(callee, ty, &[Value::index(0)]).into()];
        }
        Builder::new(func, before).call_function(self.function, self.ty, &args);
        (first_new..func.rows()).for_each(|row| func.notes_mut(Inst::new(row)).location = location);
    }
}
