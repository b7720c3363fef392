//! `irmill export`: the figures of a saved report or of the daemon's jobs, for other tools.

use std::path::PathBuf;
use std::process::ExitCode;

use irmill_daemon::report::snapshot::Scope;
use irmill_daemon::{Files, Place, shown};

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
    let snapshot = args.subject.source()?.snapshot(Scope { job: args.subject.job, ..Scope::WHOLE })?;
    let content = args.format.render(&snapshot.report)?;
    match args.output.as_deref().filter(|path| Place::of(path) != Place::StandardOutput) {
        None => terminal::write_out(&content)?,
        Some(path) => {
            let mut files = Files::default();
            args.subject.report.iter().for_each(|report| files.reads(report));
            files.writes(path)?;
            super::write_output(path, &content)?;
            terminal::tell(&format!("Wrote the {} to {}\n", args.format.title(), shown(path)));
        }
    }
    Ok(ExitCode::SUCCESS)
}
