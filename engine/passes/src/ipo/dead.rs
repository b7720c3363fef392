//! `globaldce` and `elim-avail-extern`: the removal of globals that the module can do without.

use irmill_ir::{AttrKind, ComdatId, ConstantWalk, DllStorage, GlobalId, GlobalKind, Linkage, Module, Visibility};

use super::{CallGraph, is_discardable};
use crate::Context;

pub fn remove_dead_globals(module: &mut Module, cx: &mut Context) {
    let mut is_root = vec![false; module.global_count()];
    for &id in &module.order {
        let global = module.global(id);
        is_root[id.index()] = (module.has_body(id) || !global.init.is_none()) && !is_discardable(global.linkage);
    }
    let functions = module.definitions().count();
    let removed = remove_unneeded(module, |id| is_root[id.index()]);
    let functions = functions - module.definitions().count();
    cx.count_many("functions", functions);
    cx.count_many("variables and declarations", removed - functions);
}

/// Removes those of some functions that nothing names, if the module need not have them.
pub fn remove_if_unneeded(module: &mut Module, functions: &[GlobalId]) {
    let mut may_go = vec![false; if functions.is_empty() { 0 } else { module.global_count() }];
    functions.iter().for_each(|&id| may_go[id.index()] = is_discardable(module.global(id).linkage));
    if may_go.contains(&true) {
        remove_unneeded(module, |id| !may_go[id.index()]);
    }
}

/// Removes the globals that no root reaches, and says how many there were. A comdat stays or goes whole.
fn remove_unneeded(module: &mut Module, is_root: impl Fn(GlobalId) -> bool) -> usize {
    let in_comdat =
        |&id: &GlobalId| Some((module.global(id).comdat, id)).filter(|&(comdat, _)| comdat != ComdatId::NONE);
    let mut members: Vec<(ComdatId, GlobalId)> = module.order.iter().filter_map(in_comdat).collect();
    members.sort_unstable();
    let (mut live, mut live_comdats) = (vec![false; module.global_count()], vec![false; module.comdats.len() + 1]);
    let mut walk = ConstantWalk::new(module);
    let mut work = named_by_metadata(module, &mut walk);
    work.extend(module.order.iter().copied().filter(|&id| is_root(id)));
    while let Some(id) = work.pop() {
        if std::mem::replace(&mut live[id.index()], true) {
            continue;
        }
        for value in module.references(id) {
            walk.visit(module, value, |named| work.extend((!live[named.index()]).then_some(named)));
        }
        let comdat = module.global(id).comdat;
        if !std::mem::replace(&mut live_comdats[comdat.index()], true) {
            let from = &members[members.partition_point(|&(other, _)| other < comdat)..];
            work.extend(from.iter().take_while(|&&(other, _)| other == comdat).map(|&(_, member)| member));
        }
    }
    let before = module.order.len();
    module.retain_globals(&live);
    before - module.order.len()
}

/// The globals that plain tuples name, such as `!associated` and `!callees`. Debug information names none this way.
pub(super) fn named_by_metadata(module: &Module, walk: &mut ConstantWalk) -> Vec<GlobalId> {
    let mut named = Vec::new();
    for node in module.metadata.listed_constant_nodes() {
        walk.visit(module, module.metadata.get(node).as_value().unwrap_or_default(), |id| named.push(id));
    }
    named
}

pub fn drop_borrowed_definitions(module: &mut Module, cx: &mut Context) {
    let is_borrowed = |&id: &GlobalId| {
        let global = module.global(id);
        global.linkage == Linkage::AvailableExternally
            && matches!(global.kind, GlobalKind::Function | GlobalKind::Variable)
            && module.frozen(id).taken_blocks().is_empty()
    };
    // Such an alias may point to nothing but such a definition.
    let mut aliases = module.globals_of(GlobalKind::Alias);
    if aliases.any(|id| module.global(id).linkage == Linkage::AvailableExternally) {
        return;
    }
    drop(aliases);
    let (forced, others): (Vec<GlobalId>, Vec<GlobalId>) =
        module.order.iter().copied().filter(is_borrowed).partition(|&id| module.has_attr(id, AttrKind::AlwaysInline));
    cx.count_many("dropped", others.len());
    others.into_iter().for_each(|id| module.drop_definition(id));
    if forced.is_empty() {
        return;
    }
    // Libraries have no symbol for a function that is always inlined, so a call that was left needs this body.
    let graph = CallGraph::new(module);
    for id in forced {
        if graph.is_only_called(id) {
            let global = module.global_mut(id);
            (global.linkage, global.visibility) = (Linkage::Internal, Visibility::Default);
            (global.dll_storage, global.dso_local) = (DllStorage::Default, true);
            cx.count("kept for calls");
        } else {
            module.drop_definition(id);
            cx.count("dropped");
        }
    }
}
