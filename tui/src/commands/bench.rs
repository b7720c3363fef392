//! `irmill bench`: any number of configurations on one corpus.

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use irmill_daemon::report::bench::Bench;
use irmill_daemon::report::snapshot::JobId;
use irmill_daemon::{BenchSpec, Failure, Files, Job, JobSpec};

use super::batch::{Selection, Workers};
use super::{Outcome, compare, queue, write_output};
use crate::render::bench;
use crate::terminal;

/// Measure pipelines and outside optimizers side by side, and rank them
#[derive(clap::Args)]
pub struct Args {
    /// Archives, module files or folders
    #[arg(value_name = "INPUT", required_unless_present = "earlier")]
    inputs: Vec<PathBuf>,
    /// A pipeline, a level such as -O2, or a configuration file; give one for each
    #[arg(long, value_name = "A", allow_hyphen_values = true, required_unless_present = "earlier")]
    with: Vec<PathBuf>,
    /// How often each optimizes each module
    #[arg(long, value_name = "N", default_value = "3")]
    repeats: NonZero<u16>,
    /// Queue it in the daemon, and print the job's id
    #[arg(long, conflicts_with_all = ["markdown", "svg", "memory_budget"])]
    submit: bool,
    /// Wait for a bench in the daemon, and show that
    #[arg(long, value_name = "ID", group = "earlier", conflicts_with_all = ["inputs", "with", "submit"])]
    job: Option<JobId>,
    /// Show a bench that was saved with --json
    #[arg(long, value_name = "FILE", group = "earlier", conflicts_with_all = ["inputs", "with", "submit"])]
    from: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    workers: Workers,
    /// Print the figures as JSON
    #[arg(long, group = "format")]
    json: bool,
    /// Print the table as Markdown
    #[arg(long, group = "format")]
    markdown: bool,
    /// Also plot the cost of the output against compile time
    #[arg(long, value_name = "FILE.svg")]
    svg: Option<PathBuf>,
}

pub fn run(args: &Args) -> Outcome {
    let claim =
        |files: &mut Files| files.prints().and_then(|()| args.svg.iter().try_for_each(|path| files.writes(path)));
    let bench = if let Some(path) = &args.from {
        let mut files = Files::default();
        files.reads(path);
        claim(&mut files).and_then(|()| Bench::read(path))?
    } else if let Some(id) = args.job {
        claim(&mut Files::default())?;
        let (_, mut report) = queue::finished_report(&mut queue::connect()?, id)?;
        report.take_bench().ok_or_else(|| Failure::new(format!("job {id} is not a bench")))?
    } else {
        let with = args.with.iter().map(|given| compare::configuration(given)).collect::<Result<Vec<_>, _>>()?;
        let label = Some(with.iter().map(JobSpec::configuration).collect::<Vec<_>>().join(" | "));
        let spec = JobSpec { bench: Some(BenchSpec { with, rounds: args.repeats }), label, ..JobSpec::default() };
        let spec = args.selection.spec(&args.inputs, spec);
        if args.submit {
            return queue::submit(&mut queue::connect()?, JobSpec { workers: args.workers.jobs, ..spec })
                .map(|()| ExitCode::SUCCESS);
        }
        let mut job = Job::new(spec)?;
        claim(&mut job.files)?;
        args.workers.run("Measuring", job)?.take_bench().expect("a bench")
    };
    let status = status(&bench)?;
    match args.markdown {
        true => terminal::show(&bench::markdown(&bench))?,
        false => show(&bench, args.json)?,
    }
    args.svg.iter().try_for_each(|path| write_output(path, bench::svg(&bench).as_bytes()))?;
    Ok(status)
}

pub fn show(bench: &Bench, json: bool) -> Result<(), Failure> {
    terminal::show(&if json { terminal::json(bench) } else { bench::plain(bench) })
}

pub fn status(bench: &Bench) -> Outcome {
    match bench.modules {
        0 => Err(Failure::new("no module got through every configuration")),
        _ => Ok(ExitCode::from(u8::from(!bench.failed.is_empty()))),
    }
}
