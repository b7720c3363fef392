//! `irmill check`: tests whether the functions of one module or corpus refine those of another.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use irmill_daemon::Failure;
use irmill_daemon::check::{Check, CheckReport, Options, Refutation};

use super::Outcome;
use super::batch::{Progress, Workers, tell_failed};
use crate::terminal::{self, BAD, FAINT, GOOD, HEADING};
use crate::units::{counted, grouped};

/// Refutations past this many are left to `--json`.
const SHOWN_REFUTATIONS: usize = 20;

/// Test whether optimized code still does what the original did
#[derive(clap::Args)]
pub struct Args {
    /// The original: a module file, an archive or a folder
    before: PathBuf,
    /// The optimized code, with the same module names
    after: PathBuf,
    /// Check only the module with this name
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// Check only this function, and show in full the input that refutes it and what both versions do
    #[arg(long, value_name = "FUNCTION")]
    replay: Option<String>,
    /// Try about N times as many inputs
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    effort: u32,
    #[command(flatten)]
    workers: Workers,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let function = args.replay.as_deref().map(|name| name.strip_prefix('@').unwrap_or(name).to_owned());
    let check =
        Check::new([&args.before, &args.after], args.module.as_deref(), Options { effort: args.effort, function })?;
    let (pool, progress) = (args.workers.pool(check.inputs().len())?, Progress::new("Checking", check.inputs()));
    let report = check.run(&pool, progress.counter());
    drop(progress);
    tell_failed(&report.failed);
    if report.modules == 0 {
        return Err(Failure::new("no pair of modules could be read"));
    }
    if let Some(name) =
        args.replay.as_ref().filter(|_| report.agreed + report.skipped == 0 && report.refuted.is_empty())
    {
        return Err(Failure::new(format!("BEFORE defines no function `{}`", name.escape_debug())));
    }
    terminal::show(&if args.json { terminal::json(&report) } else { render(&report, args.replay.is_some()) })?;
    Ok(ExitCode::from(u8::from(!report.refuted.is_empty() || !report.failed.is_empty())))
}

fn render(report: &CheckReport, is_replay: bool) -> String {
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
    report.skipped_functions.iter().for_each(|skipped| *reasons.entry(skipped.reason).or_default() += 1);
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by_key(|&(_, count)| Reverse(count));
    for (reason, count) in reasons {
        _ = writeln!(text, "  {:>width$} skipped: {reason}", grouped(count), width = skipped.len());
    }
    if !report.refuted.is_empty() && !is_replay {
        _ = writeln!(text, "{FAINT}Add --replay FUNCTION to see the whole input, and what both versions do.{FAINT:#}");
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
