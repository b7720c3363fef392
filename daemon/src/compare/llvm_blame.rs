//! Blame where both sides are LLVM's `opt`: each is run once more, and asked to print the functions that changed.

use std::io::BufReader;

use irmill_compare::dumps::{Dumps, FLAGS, WHOLE_FUNCTIONS};
use irmill_compare::{Change, FunctionChange, callees, find_definition};
use irmill_ir::Module;

use crate::Outside;

/// Printing a function around every pass takes far longer than optimizing it, so only the worst of a module are
/// followed.
const MOST_FUNCTIONS: usize = 200;
/// How many of a function's callees are followed, in case the inliner only handed their change on.
const MOST_CALLEES: usize = 24;

/// Other programs are not given flags that their user did not write.
pub fn is_opt(side: &Outside) -> bool {
    let name = side.program.0.file_name().unwrap_or_default().to_string_lossy();
    name.strip_prefix("opt").is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '.', '_']))
}

fn dumps(sides: [&Outside; 2], input: &[u8], names: &[String]) -> Option<[Dumps; 2]> {
    let filter = format!("-filter-print-funcs={}", names.join(","));
    let read = |side: &Outside| {
        let ask = |more: &[&str]| side.ask(&[&FLAGS[..], &[&filter], more].concat(), input);
        let (_, errors) = ask(&[WHOLE_FUNCTIONS]).or_else(|_| ask(&[])).ok()?;
        Dumps::read(BufReader::new(errors), names).ok()
    };
    Some([read(sides[0])?, read(sides[1])?])
}

/// Blame stays unknown where a program does not take the flags.
pub fn assign(sides: [&Outside; 2], input: &Module, changes: &mut [FunctionChange], tolerance: f64) {
    let can_be_named = |name: &String| name.len() < 400 && !name.contains([',', '\\', ' ']);
    let mut worst: Vec<&mut FunctionChange> =
        changes.iter_mut().filter(|change| can_be_named(&change.function)).collect();
    worst.iter_mut().for_each(|change| change.judge(tolerance));
    let rank = |change: &FunctionChange| (change.change != Change::Regressed, change.change != Change::Improved);
    worst.sort_by(|first, second| {
        rank(first).cmp(&rank(second)).then(second.loss().abs().total_cmp(&first.loss().abs()))
    });
    worst.truncate(MOST_FUNCTIONS);
    let (bitcode, names) =
        (irmill_bitcode::write(input), Vec::from_iter(worst.iter().map(|change| change.function.clone())));
    let Some(own) = (!names.is_empty()).then(|| dumps(sides, &bitcode, &names)).flatten() else { return };
    let mut inlining = Vec::new();
    for change in worst {
        let Some(pass) = Dumps::parting(&own, &change.function) else { continue };
        change.blame = pass;
        let id = find_definition(input, &change.function).filter(|_| {
            change.blame == "inline" && change.change != Change::Vanished && change.change != Change::Appeared
        });
        inlining
            .extend(id.map(|id| (change, Vec::from_iter(callees(input, id).take(MOST_CALLEES).filter(can_be_named)))));
    }
    let mut names: Vec<String> =
        inlining.iter().flat_map(|(_, callees)| callees).take(MOST_FUNCTIONS).cloned().collect();
    names.sort_unstable();
    names.dedup();
    let Some(theirs) = (!names.is_empty()).then(|| dumps(sides, &bitcode, &names)).flatten() else { return };
    for (change, callees) in inlining {
        let cause = |callee: String| {
            Some((
                Dumps::parting(&theirs, &callee).filter(|pass| pass != "inline" && !pass.starts_with("global"))?,
                Some(callee),
            ))
        };
        if let Some(found) = callees.into_iter().find_map(cause) {
            (change.blame, change.through) = found;
        }
    }
}
