//! The check of a module that was just optimized; the entry point is [`check_result`]. For a refuted function, the
//! pipeline is run again with fewer and fewer pass runs, until the one is found that first makes it wrong.

use irmill_check::{Counterexample, Finding, Options, Verdict, check, check_on};
use irmill_compare::identical_functions;
use irmill_ir::{GlobalId, Module, Workers, printable};
use irmill_passes::{Observer, Optimizer, Pipeline};

use crate::report::Checked;

/// A module is searched as far as one of this many. A result in the cache must not depend on the rest of its job.
pub(super) const MANY_MODULES: usize = 1000;

/// Lets a number of pass runs through, and no more.
struct Allowance {
    limit: u64,
    runs: u64,
    /// The step and function of the last run that was allowed.
    last: Option<(usize, Option<String>)>,
}

impl Observer for Allowance {
    fn allows(&mut self, step: usize, module: &Module, function: Option<GlobalId>) -> bool {
        self.runs += 1;
        if self.runs == self.limit {
            self.last = Some((step, function.map(|id| printable(module.strings.get(module.global(id).name)))));
        }
        self.runs <= self.limit
    }
}

/// An error names a refuted function, its input and the guilty pass.
pub(crate) fn check_result(
    pipeline: &Pipeline,
    before: &Module,
    after: &Module,
    workers: &dyn Workers,
) -> Result<Checked, String> {
    let (mut checked, mut refuted) = (Checked::default(), Vec::new());
    let options =
        Options { modules: MANY_MODULES, identical: identical_functions([before, after]), ..Options::default() };
    for Finding { function, verdict, .. } in check_on(before, after, &options, workers) {
        match verdict {
            Verdict::Agreed => checked.agreed += 1,
            Verdict::Skipped(_) => checked.skipped += 1,
            Verdict::Refuted(counterexample) => refuted.push((function, counterexample)),
        }
    }
    let Some((function, Counterexample { input, difference, .. })) = refuted.first() else { return Ok(checked) };
    let culprit = find_miscompiling_pass(pipeline, before, function).unwrap_or_else(|| "the pipeline".into());
    let others = match refuted.len() - 1 {
        0 => String::new(),
        1 => "; 1 more function is refuted".into(),
        more => format!("; {more} more functions are refuted"),
    };
    Err(format!("{culprit} miscompiles @{function}: it {difference} (input: {input}){others}"))
}

/// The pass after which `function` is first refuted, with its step.
pub(super) fn find_miscompiling_pass(pipeline: &Pipeline, before: &Module, function: &str) -> Option<String> {
    let options = Options { function: Some(function.to_owned()), ..Options::default() };
    find_culprit(pipeline, before, function, |after| {
        check(before, after, &options).iter().any(|finding| matches!(finding.verdict, Verdict::Refuted(_)))
    })
}

fn find_culprit(
    pipeline: &Pipeline,
    before: &Module,
    function: &str,
    is_wrong: impl Fn(&Module) -> bool,
) -> Option<String> {
    let replay = |limit| {
        let (mut module, mut allowance) = (before.clone(), Allowance { limit, runs: 0, last: None });
        let is_refuted =
            Optimizer::default().run_observed(pipeline, &mut module, &mut allowance).is_ok() && is_wrong(&module);
        (is_refuted, allowance)
    };
    let (true, Allowance { runs, .. }) = replay(u64::MAX) else { return None };
    let (mut innocent, mut guilty) = (0, runs);
    while guilty - innocent > 1 {
        let middle = innocent.midpoint(guilty);
        *(if replay(middle).0 { &mut guilty } else { &mut innocent }) = middle;
    }
    let (step, on) = replay(guilty).1.last?;
    let on = on.filter(|on| on != function).map_or_else(String::new, |on| format!(", on @{on}"));
    Some(format!("{} (step {} of the pipeline{on})", pipeline.passes().nth(step)?.name, step + 1))
}

#[cfg(test)]
mod tests {
    use irmill_ir::Serial;

    use super::*;

    const TWO_SLOTS: &str = "
        define i8 @first(i8 %x) {
          %slot = alloca i8
          store i8 %x, ptr %slot
          %y = load i8, ptr %slot
          ret i8 %y
        }
        define i8 @second() {
          %slot = alloca i8
          store i8 7, ptr %slot
          %y = load i8, ptr %slot
          ret i8 %y
        }";

    fn parsed(text: &str) -> Module {
        irmill_text::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn the_first_run_that_does_the_harm_is_named() {
        let (pipeline, before) = (Pipeline::parse("simplifycfg,sroa,adce").unwrap(), parsed(TWO_SLOTS));
        let blame = |function| find_culprit(&pipeline, &before, function, |after| after.instruction_count() == 2);
        assert_eq!(blame("second").unwrap(), "sroa (step 2 of the pipeline)");
        assert_eq!(blame("first").unwrap(), "sroa (step 2 of the pipeline, on @second)");
    }

    #[test]
    fn a_wrong_result_fails_and_a_right_one_is_counted() {
        let (pipeline, before) = (Pipeline::parse("sroa").unwrap(), parsed(TWO_SLOTS));
        assert_eq!(check_result(&pipeline, &before, &before, &Serial), Ok(Checked { agreed: 2, skipped: 0 }));
        let cause = check_result(&pipeline, &before, &parsed(&TWO_SLOTS.replace("i8 7", "i8 8")), &Serial).unwrap_err();
        assert_eq!(cause, "the pipeline miscompiles @second: it returns 8 where the source returns 7 (input: none)");
    }
}
