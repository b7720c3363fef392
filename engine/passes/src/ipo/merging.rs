//! `constmerge`: of constants with equal contents, keeps one, if the others are local and their addresses mean nothing.

use irmill_ir::{Attachments, ComdatId, ConstantWalk, GlobalId, GlobalKind, Module, StrId, ThreadLocal, UnnamedAddr};
use rustc_hash::FxHashMap;

use super::dead;
use crate::Context;

pub fn merge_constants(module: &mut Module, cx: &mut Context) {
    let is_plain = |&id: &GlobalId| {
        let global = module.global(id);
        global.is_constant
            && global.linkage.is_local()
            && global.unnamed_addr == UnnamedAddr::Global
            && global.definitive_init().is_some()
            && (global.section, global.comdat, global.attachments) == (StrId::EMPTY, ComdatId::NONE, Attachments::NONE)
            && global.thread_local == ThreadLocal::No
    };
    let (mut firsts, mut heirs) = (FxHashMap::default(), Vec::new());
    for id in module.globals_of(GlobalKind::Variable).filter(is_plain) {
        let global = module.global(id);
        let kind = (global.init, global.ty, global.attrs, global.sanitizers.0, global.code_model, global.partition);
        heirs.extend(Some((id, *firsts.entry(kind).or_insert(id))).filter(|(id, first)| id != first));
    }
    if heirs.is_empty() {
        return;
    }
    let (mut walk, mut is_pinned) = (ConstantWalk::new(module), vec![false; module.global_count()]);
    let mut pinned = dead::named_by_metadata(module, &mut walk);
    for &id in module.order.iter().filter(|&&id| module.strings.get(module.global(id).name).starts_with(b"llvm.")) {
        walk.visit(module, module.global(id).init, |named| pinned.push(named));
    }
    pinned.into_iter().for_each(|id| is_pinned[id.index()] = true);
    heirs.retain(|(id, _)| !is_pinned[id.index()]);
    for &(id, heir) in &heirs {
        let align =
            |id| module.global(id).align().unwrap_or(module.types.preferred_align(module.global(id).value_type));
        module.global_mut(heir).align_code = align(id).max(align(heir)).0 + 1;
    }
    cx.count_many("merged", heirs.len());
    module.replace_variables(&heirs);
}
