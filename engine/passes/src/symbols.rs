//! Small tools of `opt` that count, name and hide things: `instcount`, `instnamer`, `strip` and `internalize`.

use irmill_ir::{
    Bump, ComdatId, ConstantWalk, DllStorage, Func, GlobalId, Linkage, Module, StrId, TypeId, Value, Visibility,
};
use rustc_hash::FxHashSet;

use crate::Context;

/// The code generator may come to call or read these.
const RUNTIME_SYMBOLS: [&str; 4] = ["__stack_chk_fail", "__stack_chk_guard", "__ssp_canary_word", "__security_cookie"];

pub fn count_instructions(func: &mut Func, cx: &mut Context) {
    cx.count("functions");
    cx.count_many("blocks", func.block_count());
    cx.count_many("instructions", func.inst_count());
    func.all_insts().for_each(|inst| cx.count(func.op(inst).name()));
}

/// The arguments, blocks and instructions with a result, each with how its name would begin.
fn locals(func: &Func) -> Vec<(Value, &'static str)> {
    let results =
        |block| func.insts(block).filter(|&inst| func.ty(inst) != TypeId::VOID).map(|inst| (inst.into(), "i"));
    let rest = func.blocks().flat_map(|block| [(block.into(), "bb")].into_iter().chain(results(block)));
    func.args().map(|arg| (arg, "arg")).chain(rest).collect()
}

/// A name is no change of the code, so only a module pass gets it stored.
fn rename_locals(module: &mut Module, mut rename: impl FnMut(&mut Func)) {
    let mut arena = Bump::new();
    for id in module.definitions().collect::<Vec<_>>() {
        arena.reset();
        let func = &mut Func::thaw(module, id, &arena);
        rename(func);
        func.freeze();
    }
}

pub fn name_values(module: &mut Module, cx: &mut Context) {
    rename_locals(module, |func| {
        let (locals, mut numbers) = (locals(func), 1_u32..);
        let mut taken: FxHashSet<StrId> = locals.iter().map(|&(value, _)| func.name(value)).collect();
        for (value, stem) in locals {
            if func.name(value) == StrId::EMPTY {
                let names =
                    [stem.to_owned()].into_iter().chain(numbers.by_ref().map(|number| format!("{stem}{number}")));
                let name = names.map(|name| func.module.strings.add(name.as_bytes())).find(|&name| taken.insert(name));
                func.set_name(value, name.expect("endless names"));
                cx.count("named");
            }
        }
    });
}

/// The globals that `llvm.used` keeps as they are.
fn pinned(module: &Module) -> FxHashSet<GlobalId> {
    let (mut pinned, mut walk) = (FxHashSet::default(), ConstantWalk::new(module));
    for global in module.order.iter().map(|&id| module.global(id)) {
        if matches!(module.strings.get(global.name), b"llvm.used" | b"llvm.compiler.used") {
            walk.visit(module, global.init, |id| _ = pinned.insert(id));
        }
    }
    pinned
}

/// Removes debug information, and the names that nothing outside can see.
pub fn strip_symbols(module: &mut Module, cx: &mut Context) {
    crate::strip::strip_debug_information(module, cx);
    rename_locals(module, |func| locals(func).into_iter().for_each(|(value, _)| func.set_name(value, StrId::EMPTY)));
    let pinned = pinned(module);
    for id in module.order.clone() {
        let global = module.global(id);
        // A comdat may be named after its member.
        let is_free = global.linkage.is_local() && global.comdat == ComdatId::NONE && !pinned.contains(&id);
        if is_free && !module.strings.get(global.name).starts_with(b"llvm.") {
            module.global_mut(id).name = StrId::EMPTY;
            cx.count("symbols");
        }
    }
}

/// Makes each definition local, but for those that `preserve-gv=` names.
pub fn internalize(module: &mut Module, cx: &mut Context) {
    let (pinned, patterns) =
        (pinned(module), Vec::from_iter(cx.step.words.iter().filter_map(|word| glob::Pattern::new(word).ok())));
    let is_defined =
        |id| (module.has_body(id) || !module.global(id).init.is_none()) && !module.global(id).linkage.is_local();
    let stays = |id: GlobalId| {
        let (global, name) = (module.global(id), module.strings.lossy(module.global(id).name));
        matches!(global.linkage, Linkage::AvailableExternally | Linkage::Appending)
            || global.dll_storage == DllStorage::Export
            || global.externally_initialized
            || pinned.contains(&id)
            || name.starts_with("llvm.")
            || RUNTIME_SYMBOLS.contains(&&*name)
            || patterns.iter().any(|pattern| pattern.matches(&name))
    };
    let (kept, mut hidden): (Vec<GlobalId>, Vec<GlobalId>) =
        module.order.iter().filter(|&&id| is_defined(id)).partition(|&&id| stays(id));
    // The linker takes or leaves a comdat whole, so none of it can be hidden unless all is.
    let shared: FxHashSet<ComdatId> =
        kept.iter().map(|&id| module.global(id).comdat).filter(|&one| one != ComdatId::NONE).collect();
    hidden.retain(|&id| !shared.contains(&module.global(id).comdat));
    let dissolved: FxHashSet<ComdatId> = hidden.iter().map(|&id| module.global(id).comdat).collect();
    cx.count_many("definitions", hidden.len());
    for id in hidden {
        let global = module.global_mut(id);
        (global.linkage, global.visibility, global.dso_local) = (Linkage::Internal, Visibility::Default, true);
    }
    for id in module.order.clone() {
        if dissolved.contains(&module.global(id).comdat) {
            module.global_mut(id).comdat = ComdatId::NONE;
        }
    }
}
