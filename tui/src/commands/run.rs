//! `irmill run`: optimizes a corpus in this process, and reports on it.

use irmill_daemon::{Cache, Job, Place, find_inputs};

use super::Outcome;
use super::batch::{Workers, status, tell_printed};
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
    let recipe = spec.recipe(Cache::from_environment)?;
    let to_stdout = output.is_some_and(|path| Place::of(path) == Place::StandardOutput);
    let job = Job { inputs: find_inputs(&spec.input_paths(), &recipe.destination)?, recipe, status: spec.status() };
    let report = if args.tui { super::top::watch(&args.workers, job)? } else { args.workers.run("Optimizing", job)? };
    tell_printed(&report);
    let lists_failures = !to_stdout && !terminal::is_one_screen();
    let text = if args.json { terminal::json(&report) } else { summary::render(&report, output, lists_failures) };
    if to_stdout {
        terminal::tell(&text);
    } else {
        terminal::show(&text)?;
    }
    Ok(status(&report))
}
