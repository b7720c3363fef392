//! `irmill run`: optimizes a corpus in this process, and reports on it.

use irmill_daemon::{Cache, Job, find_inputs};

use super::Outcome;
use super::batch::{Workers, archive_at, is_stdout, status};
use super::job_args::JobArgs;
use crate::{summary, terminal};

/// Optimize a corpus on all cores, and report on it
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    workers: Workers,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Show the dashboard while it runs, and until it is closed
    #[arg(long)]
    tui: bool,
}

pub fn run(args: &Args) -> Outcome {
    let (spec, output) = (args.job.spec()?, args.job.output.as_deref());
    let mut recipe = spec.recipe(Cache::from_environment)?;
    let to_stdout = output.filter(|path| is_stdout(path));
    if let Some(path) = to_stdout {
        recipe.destination = archive_at(path)?;
    }
    let job = Job { inputs: find_inputs(&spec.input_paths())?, recipe, status: spec.status() };
    let report = if args.tui { super::top::watch(&args.workers, job)? } else { args.workers.run("Optimizing", job)? };
    terminal::tell(&report.printed);
    let text = if args.json { terminal::json(&report) } else { summary::render(&report, output) };
    if to_stdout.is_some() {
        terminal::tell(&text);
    } else {
        terminal::show(&text)?;
    }
    Ok(status(&report))
}
