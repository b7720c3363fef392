//! `irmill run`: optimizes a corpus in this process, and reports on it.

use std::path::PathBuf;

use irmill_daemon::{Cache, Job, Place, find_inputs, spare_input};

use super::Outcome;
use super::batch::{Workers, status, tell_printed};
use super::job_args::JobArgs;
use crate::export::Format;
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
    /// Write what became of each loop and seed, as LLVM's remark YAML
    #[arg(long, value_name = "FILE")]
    pass_remarks_output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Outcome {
    let (mut spec, output) = (args.job.spec()?, args.job.output.as_deref());
    spec.all_candidates |= args.pass_remarks_output.is_some();
    let recipe = spec.recipe(Cache::from_environment)?;
    let files = output.into_iter().chain(args.pass_remarks_output.as_deref());
    let to_stdout = files.map(Place::of).any(|place| place == Place::StandardOutput);
    let job = Job { inputs: find_inputs(&spec.input_paths(), &recipe.destination)?, recipe, status: spec.status() };
    if let Some(path) = &args.pass_remarks_output {
        job.inputs.iter().try_for_each(|input| spare_input(path, &input.path))?;
    }
    let report = if args.tui { super::top::watch(&args.workers, job)? } else { args.workers.run("Optimizing", job)? };
    tell_printed(&report);
    let lists_failures = !to_stdout && !terminal::is_one_screen();
    let text = if args.json { terminal::json(&report) } else { summary::render(&report, output, lists_failures) };
    if to_stdout {
        terminal::tell(&text);
    } else {
        terminal::show(&text)?;
    }
    if let Some(path) = &args.pass_remarks_output {
        super::write_output(path, &Format::Remarks.render(&report)?)?;
    }
    Ok(status(&report))
}
