//! The smallest module that shows one function's change, with the same judgement and the same blame.

use irmill_check::has_defined_run;
use irmill_compare::{FunctionChange, find_definition, reduce};
use irmill_ir::{Module, Serial};
use irmill_passes::Optimizer;

use super::turns::Plan;
use super::{Comparer, Rivals};
use crate::report::comparison::ModuleComparison;

impl Comparer {
    /// The change as the small module shows it, with that module's text. `None` if the input lacks the function.
    pub(super) fn reproduce(
        &self,
        input: &Module,
        change: &FunctionChange,
        rivals: &Rivals,
        optimizer: &mut Optimizer,
    ) -> Option<FunctionChange> {
        let id = find_definition(input, &change.function)?;
        let essence = |change: &FunctionChange| {
            let mut change = change.clone();
            change.judge(self.spec.limits.tolerance);
            (change.change, change.loops_lost > 0, change.loops_won > 0)
        };
        let (was_defined, mut smallest) = (has_defined_run(input, id), None);
        let mut shows = |part: &Module| {
            let mut outputs =
                rivals.run(part.clone(), optimizer, &Serial, Plan::ONCE, &mut ModuleComparison::default()).ok()?;
            let mut found = self.differences(&mut outputs, Some(&change.function)).ok()?.changes;
            if essence(found.first()?) != essence(change) || was_defined && !has_defined_run(part, id) {
                return None;
            }
            self.blame_llvm(part, &mut found);
            smallest = Some(found.pop().filter(|again| again.blame == change.blame)?);
            Some(())
        };
        let module = reduce(input, id, &mut |part| shows(part).is_some())?;
        let text = String::from_utf8_lossy(&irmill_text::print(&module.compacted())).into_owned();
        let mut smallest = FunctionChange { reproducer: Some(text), ..smallest? };
        smallest.judge(self.spec.limits.tolerance);
        Some(smallest)
    }
}
