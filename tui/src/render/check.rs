//! The findings of `irmill check`, for people.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use irmill_daemon::check::{CheckReport, Refutation};

use crate::render::units::{counted, grouped};
use crate::terminal::{BAD, FAINT, GOOD, HEADING};

/// Refutations past this many are left to `--json`.
const SHOWN_REFUTATIONS: usize = 20;

pub fn render(report: &CheckReport, is_replay: bool) -> String {
    let mut text = String::new();
    for refutation in report.refuted.iter().take(SHOWN_REFUTATIONS) {
        render_refutation(&mut text, refutation, is_replay);
    }
    if let Some(more @ 1..) = report.refuted.len().checked_sub(SHOWN_REFUTATIONS) {
        _ = writeln!(text, "… and {} more, which --json lists\n", grouped(more as u64));
    }
    let (refuted, style) = (report.refuted.len() as u64, if report.refuted.is_empty() { GOOD } else { BAD });
    let (functions, modules) =
        (counted(report.agreed + report.skipped + refuted, "function"), counted(report.modules, "module"));
    let [agreed, skipped, refuted] = [report.agreed, report.skipped, refuted].map(grouped);
    _ = writeln!(
        text,
        "{HEADING}{functions} in {modules}:{HEADING:#} {agreed} agreed, {skipped} skipped, {style}{refuted} refuted{style:#}"
    );

    let mut reasons = BTreeMap::<_, u64>::new();
    report.skipped_functions.iter().for_each(|skipped| *reasons.entry(&skipped.reason).or_default() += 1);
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by_key(|&(_, count)| Reverse(count));
    for (reason, count) in reasons {
        _ = writeln!(text, "  {:>width$} skipped: {reason}", grouped(count), width = skipped.len());
    }
    if report.identical > 0 {
        _ = writeln!(text, "  {} the same on both sides, and not run", grouped(report.identical));
    }
    if report.blocks > 0 {
        let (run, all) = (grouped(report.blocks_run), counted(report.blocks, "block"));
        _ = writeln!(text, "  {run} of {all} run ({}%)", 100 * report.blocks_run / report.blocks);
    }
    if !report.refuted.is_empty() && !is_replay {
        _ = writeln!(
            text,
            "{FAINT}Add --replay FUNCTION to see the whole input, and what both versions do; `irmill reduce` shrinks the module.{FAINT:#}"
        );
    }
    _ = writeln!(
        text,
        "{FAINT}This is testing, not proof: a function agrees if no input that was tried refutes it.{FAINT:#}"
    );
    text
}

fn render_refutation(text: &mut String, refutation: &Refutation, is_replay: bool) {
    let Refutation { module, function, input, difference, place, inputs, before, after, .. } = refutation;
    _ = writeln!(text, "{BAD}refuted{BAD:#} {HEADING}@{function}{HEADING:#} in {module}");
    let mut list = |title: &str, lines: &[String]| {
        for (position, line) in lines.iter().enumerate() {
            _ = writeln!(text, "  {FAINT}{:<7}{FAINT:#}{line}", if position == 0 { title } else { "" });
        }
    };
    if is_replay && !inputs.is_empty() {
        list("input", inputs);
    } else {
        list("input", std::slice::from_ref(input));
    }
    if is_replay {
        list("before", before);
        list("after", after);
    }
    list("fault", &[format!("it {difference}")]);
    list("at", place.as_slice());
    text.push('\n');
}
