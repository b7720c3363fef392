//! `irmill export`: the figures of a saved report or of the daemon's jobs, for other tools.

use std::path::PathBuf;
use std::process::ExitCode;

use irmill_daemon::report::snapshot::Scope;
use irmill_daemon::{Place, shown, spare_input};

use super::Outcome;
use super::top::Subject;
use crate::render::export::Format;
use crate::terminal;

/// Write a report as JSON, an HdrHistogram log, a Chrome trace or LLVM remarks
#[derive(clap::Args)]
pub struct Args {
    format: Format,
    #[command(flatten)]
    subject: Subject,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Outcome {
    let snapshot =
        args.subject.source()?.snapshot(Scope { job: args.subject.job, sites: true, spans: true, comparison: true })?;
    let content = args.format.render(&snapshot.report)?;
    match args.output.as_deref().filter(|path| Place::of(path) != Place::StandardOutput) {
        None => terminal::write_out(&content)?,
        Some(path) => {
            args.subject.report.iter().try_for_each(|report| spare_input(path, report))?;
            super::write_output(path, &content)?;
            terminal::tell(&format!("Wrote the {} to {}\n", args.format.title(), shown(path)));
        }
    }
    Ok(ExitCode::SUCCESS)
}
