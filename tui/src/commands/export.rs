//! `irmill export`: the figures of a saved report or of the daemon's jobs, for other tools.

use std::path::PathBuf;
use std::process::ExitCode;

use irmill_daemon::snapshot::Scope;
use irmill_daemon::{Failure, StagedFile, shown};

use super::Outcome;
use super::batch::is_stdout;
use super::top::Subject;
use crate::export::Format;
use crate::terminal;

/// Write a report as JSON, an HdrHistogram log or a Chrome trace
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
    let snapshot = args.subject.source()?.snapshot(Scope { job: args.subject.job, sites: true, spans: true })?;
    let content = args.format.render(&snapshot.report)?;
    match args.output.as_deref().filter(|path| !is_stdout(path)) {
        None => terminal::write_out(&content)?,
        Some(path) => {
            StagedFile::write_whole(path, &content).map_err(|error| Failure::at(path, error))?;
            terminal::tell(&format!("Wrote the {} to {}\n", args.format.title(), shown(path)));
        }
    }
    Ok(ExitCode::SUCCESS)
}
