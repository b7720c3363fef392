//! The smallest of three parts of an input that still shows one function's change: the function alone, the function with
//! all that it reaches, or the whole module. The entry point is [`make`].

use irmill_ir::{ComdatId, ConstantWalk, GlobalId, GlobalKind, Linkage, Module};
use irmill_passes::{Optimizer, Pipeline};

use super::results::{FunctionChange, ModuleComparison};
use super::timing::Plan;
use super::{Rivals, functions, symbols};

/// As text. `None` if the input lacks the function.
pub fn make(input: &Module, change: &FunctionChange, rivals: &Rivals, optimizer: &mut Optimizer) -> Option<String> {
    let id = symbols::find_definition(input, &change.function)?;
    let mut bare = input.clone();
    Optimizer::default().run(&Pipeline::parse("strip-debug").ok()?, &mut bare).ok()?;
    let mut shows_it = |part: &Module| {
        let mut result = ModuleComparison::default();
        let outputs =
            irmill_ir::verify(part).ok().map(|()| rivals.run(part.clone(), optimizer, Plan::ONCE, &mut result));
        if let Some(Ok(mut outputs)) = outputs {
            functions::compare(&mut outputs, Some(&change.function), false, &mut result);
        }
        let essence = |change: &FunctionChange| (change.blame.clone(), change.edit.clone());
        result.functions.first().is_some_and(|again| essence(again) == essence(change))
    };
    let part = [false, true].into_iter().map(|with_callees| extract(&bare, id, with_callees)).find(&mut shows_it);
    Some(String::from_utf8_lossy(&irmill_text::print(&part.unwrap_or(bare))).into_owned())
}

fn extract(input: &Module, root: GlobalId, with_callees: bool) -> Module {
    let mut module = input.clone();
    let (mut live, mut walk) = (vec![false; input.global_count()], ConstantWalk::new(input));
    let mut is_whole = live.clone();
    let mut work = vec![(root, true)];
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
    let function = module.global_mut(root);
    (function.linkage, function.comdat) = (Linkage::External, ComdatId::NONE);
    module
}
