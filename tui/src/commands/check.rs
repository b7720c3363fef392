//! `irmill check`: tests whether the functions of one module or corpus refine those of another.

use std::path::PathBuf;
use std::process::ExitCode;

use irmill_daemon::Failure;
use irmill_daemon::check::{Check, Options};

use super::Outcome;
use super::batch::{Progress, Workers, tell_failed};
use crate::{render, terminal};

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
    let mut check = Check::new(
        [&args.before, &args.after],
        args.module.as_deref(),
        Options { effort: args.effort, function, ..Options::default() },
    )?;
    check.survive_crashes();
    let (pool, progress) = (args.workers.pool_for(check.inputs())?, Progress::new("Checking", check.inputs()));
    let report = check.run(&pool, progress.counter());
    drop(progress);
    let report = report?;
    tell_failed(&report.failed);
    if report.modules == 0 {
        return Err(Failure::new("no pair of modules could be read"));
    }
    if let Some(name) =
        args.replay.as_ref().filter(|_| report.agreed + report.skipped == 0 && report.refuted.is_empty())
    {
        return Err(Failure::new(format!("BEFORE defines no function `{}`", name.escape_debug())));
    }
    terminal::show(&if args.json {
        terminal::json(&report)
    } else {
        render::check::render(&report, args.replay.is_some())
    })?;
    Ok(ExitCode::from(u8::from(!report.refuted.is_empty() || !report.failed.is_empty())))
}
