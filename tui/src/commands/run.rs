//! `irmill run`: optimizes a corpus in this process, and reports on it.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use irmill_daemon::slurm::{Cluster, Task};
use irmill_daemon::{Failure, Job, Place, Shard};

use super::Outcome;
use super::batch::{Workers, status, tell_failures, tell_printed};
use super::job_args::JobArgs;
use crate::render::export::Format;
use crate::render::summary;
use crate::terminal;

/// Optimize a corpus on all cores, and report on it
#[derive(clap::Parser)]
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
    /// Take only share K of N, from 1/N to N/N. The shares are of like size, and together hold each module once
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Run N shards as a Slurm job array, and merge what they make; -j is then the CPUs of each
    #[arg(long, value_name = "N", conflicts_with_all = ["shard", "tui", "series"])]
    slurm: Option<NonZero<usize>>,
    /// An option for sbatch, such as --sbatch=--partition=long; may be repeated
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<OsString>,
}

/// One task of `--slurm`. A module that fails is news for the report, and no reason to run the task again.
pub fn run_task(folder: &Path) -> Outcome {
    let (task, job) = Task::open(folder)?;
    let report = Workers { jobs: task.workers, memory_budget: task.memory_budget }.run("Optimizing", job)?;
    task.finish(&report).map(|()| ExitCode::SUCCESS)
}

pub fn run(args: &Args) -> Outcome {
    let (mut spec, output) = (args.job.spec()?, args.job.output.as_deref());
    spec.all_candidates |= args.pass_remarks_output.is_some();
    let files = output.into_iter().chain(args.pass_remarks_output.as_deref());
    let to_stdout = match files.filter(|path| Place::of(path) == Place::StandardOutput).count() {
        2 => return Err(Failure::new("the archive and the remarks cannot both go to standard output")),
        count => count > 0,
    };
    let mut job = Job::new(spec)?;
    job.files.prints()?;
    args.pass_remarks_output.iter().try_for_each(|path| job.files.writes(path))?;
    if let Some(shard) = args.shard {
        job.inputs = shard.select(job.inputs);
    }
    let report = match args.slurm {
        Some(shards) => {
            crate::interrupt::clean_up_on_signal();
            let Workers { jobs: cpus_per_task, memory_budget } = args.workers;
            let cluster = Cluster { shards, cpus_per_task, memory_budget, options: args.sbatch.clone() };
            cluster.run(job, |news| terminal::tell(&format!("{news}\n"))).inspect(tell_failures)?
        }
        None if args.tui => super::top::watch(&args.workers, job)?,
        None => args.workers.run("Optimizing", job)?,
    };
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
