//! The smallest of three parts of an input that still shows one function's change: the function alone, the function with
//! all that it reaches, or the whole module. The entry point is [`make`].

use irmill_compare::{FunctionChange, compare, extract, find_definition};
use irmill_ir::{Module, Serial};
use irmill_passes::{Optimizer, Pipeline};

use super::turns::Plan;
use super::{Outputs, Rivals};
use crate::report::comparison::ModuleComparison;

/// As text. `None` if the input lacks the function.
pub fn make(input: &Module, change: &FunctionChange, rivals: &Rivals, optimizer: &mut Optimizer) -> Option<String> {
    let id = find_definition(input, &change.function)?;
    let mut bare = input.clone();
    Optimizer::default().run(&Pipeline::parse("strip-debug").ok()?, &mut bare).ok()?;
    let mut shows_it = |part: &Module| {
        let mut result = ModuleComparison::default();
        let outputs = irmill_ir::verify(part)
            .ok()
            .map(|()| rivals.run(part.clone(), optimizer, &Serial, Plan::ONCE, &mut result));
        let Some(Ok(Outputs { mut modules, blame, .. })) = outputs else { return false };
        let found = compare(&mut modules, blame.as_ref(), Some(&change.function), false);
        let essence = |change: &FunctionChange| (change.blame.clone(), change.edit.clone());
        found.changes.first().is_some_and(|again| essence(again) == essence(change))
    };
    let part = [false, true].into_iter().map(|with_callees| extract(&bare, id, with_callees)).find(&mut shows_it);
    Some(String::from_utf8_lossy(&irmill_text::print(&part.unwrap_or(bare))).into_owned())
}
