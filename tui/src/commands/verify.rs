//! `irmill verify`

use std::path::PathBuf;

use irmill_daemon::report::FailedModule;
use irmill_daemon::{Conversion, Job, JobSpec, Skipped};

use super::Outcome;
use super::batch::{Selection, Workers, status, tell_skipped};
use crate::render::units::{counted, grouped};
use crate::terminal;

/// Read and verify every module, and name those that are damaged
#[derive(clap::Args)]
pub struct Args {
    /// Archives, or anything else that `run` takes
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    workers: Workers,
}

#[derive(serde::Serialize)]
struct Findings<'a> {
    modules: u64,
    damaged: &'a [FailedModule],
    skipped: &'a Skipped,
}

pub fn run(args: &Args) -> Outcome {
    let spec = JobSpec { verify: true, conversion: Some(Conversion::ToFolder), ..JobSpec::default() };
    let job = Job::new(args.selection.spec(&args.inputs, spec))?;
    let report = args.workers.run("Verifying", job)?;
    let (modules, damaged) = (report.modules, &report.failed[..]);
    if args.json {
        terminal::show(&terminal::json(&Findings { modules, damaged, skipped: &report.skipped }))?;
    } else {
        terminal::show(&String::from_iter(damaged.iter().map(|failed| format!("{}\n", failed.module))))?;
        let count = if damaged.is_empty() { "none".into() } else { grouped(damaged.len() as u64) };
        terminal::tell(&format!("Verified {}: {count} damaged\n", counted(modules, "module")));
        tell_skipped(&report.skipped);
    }
    Ok(status(&report))
}
