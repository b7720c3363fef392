//! Cuts one function out of a module.

use irmill_ir::{ComdatId, ConstantWalk, GlobalId, GlobalKind, Linkage, Module};

/// The function with the globals that it names. Other functions are declared, or defined if `with_callees`.
pub fn extract(input: &Module, root: GlobalId, with_callees: bool) -> Module {
    extract_all(input, &[root], with_callees)
}

pub fn extract_all(input: &Module, roots: &[GlobalId], with_callees: bool) -> Module {
    let mut module = input.clone();
    let (mut live, mut walk) = (vec![false; input.global_count()], ConstantWalk::new(input));
    let mut is_whole = live.clone();
    let mut work = Vec::from_iter(roots.iter().map(|&root| (root, true)));
    while let Some((id, is_needed_whole)) = work.pop() {
        live[id.index()] = true;
        let is_function = input.global(id).kind == GlobalKind::Function;
        let may_be_declared = is_function && !with_callees && input.frozen(id).taken_blocks().is_empty();
        if may_be_declared && !is_needed_whole || std::mem::replace(&mut is_whole[id.index()], true) {
            continue;
        }
        let is_alias = matches!(input.global(id).kind, GlobalKind::Alias | GlobalKind::IFunc);
        input.references(id).for_each(|value| walk.visit(input, value, |named| work.push((named, is_alias))));
    }
    input.definitions().filter(|id| !is_whole[id.index()]).for_each(|id| module.drop_definition(id));
    module.retain_globals(&live);
    // With no caller left, it must not be removed as unused.
    for &root in roots {
        let function = module.global_mut(root);
        (function.linkage, function.comdat) = (Linkage::External, ComdatId::NONE);
    }
    module
}
