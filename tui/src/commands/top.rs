//! `irmill top`: the dashboard of the daemon, or of a saved report; and that of `irmill run --tui`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use irmill_daemon::compare::Comparison;
use irmill_daemon::report::bench::Bench;
use irmill_daemon::report::snapshot::{Action, JobId, Scope};
use irmill_daemon::series::Shelf;
use irmill_daemon::{Client, Failure, Home, Job, Report};

use super::Outcome;
use super::batch::{Workers, tell_failures};
use crate::dashboard::{self, Source};
use crate::terminal;

/// Show the dashboard of the daemon, of the series and benches, or of a saved report
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
}

#[derive(clap::Args)]
pub struct Subject {
    /// A report, comparison or bench saved with --json [default: ask the daemon]
    pub report: Option<PathBuf>,
    /// The figures of this job of the daemon [default: the sum of all its jobs]
    #[arg(long, value_name = "ID", conflicts_with = "report")]
    pub job: Option<JobId>,
}

impl Subject {
    pub fn source(&self) -> Result<Source, Failure> {
        let Some(path) = &self.report else {
            let home = Home::from_environment()?;
            return Ok(Source::Daemon(home.clone(), Some(Client::connect(&home)?)));
        };
        let json = std::fs::read(path).map_err(|error| Failure::at(path, error))?;
        let report = Report::from_json(&json).map_err(|failure| Failure::at(path, failure))?;
        Ok(Source::Saved(Box::new(report)))
    }
}

pub fn run(Args { subject }: &Args) -> Outcome {
    let mut source = match subject.source() {
        Ok(source) => source,
        Err(failure) => return browse_comparison(subject).or_else(|| browse_shelf(subject)).ok_or(failure)?,
    };
    if subject.job.is_some() {
        source.snapshot(Scope { job: subject.job, ..Scope::default() })?;
    }
    dashboard::require_terminal("`irmill jobs` and `irmill export` print the figures")?;
    dashboard::show(source, subject.job)?;
    Ok(ExitCode::SUCCESS)
}

/// `None` unless the file is a saved comparison.
fn browse_comparison(subject: &Subject) -> Option<Outcome> {
    let mut comparison = Comparison::read(subject.report.as_ref()?).ok()?;
    comparison.summarize();
    let shown =
        dashboard::require_terminal("`irmill compare --from` prints it").and_then(|()| dashboard::browse(&comparison));
    Some(shown.map(|()| ExitCode::SUCCESS))
}

/// `None` unless the file is a saved bench, or there is no daemon but a series or a bench to show.
fn browse_shelf(subject: &Subject) -> Option<Outcome> {
    let (home, bench) = (Home::from_environment().ok()?, subject.report.as_deref().map(Bench::read).transpose().ok()?);
    let shelf = Shelf::new(&home);
    if subject.job.is_some() || bench.is_none() && shelf.names().ok()?.is_empty() && shelf.bench_names().is_empty() {
        return None;
    }
    let shown = dashboard::require_terminal("`irmill history` and `irmill bench --from` print the figures");
    Some(shown.and_then(|()| dashboard::show_shelf(home, bench)).map(|()| ExitCode::SUCCESS))
}

/// Runs a job under the dashboard, and on to its end if that is closed early.
pub fn watch(workers: &Workers, mut job: Job) -> Result<Report, Failure> {
    dashboard::require_terminal("leave out --tui")?;
    job.survive_crashes();
    let pool = workers.pool_for(job.inputs.iter())?;
    let running = job.start(&pool, |_| {})?;
    let (watcher, remote) = (running.watcher(&pool), running.watcher(&pool));
    let waiting = thread::Builder::new().spawn(|| running.wait()).map_err(Failure::new)?;
    if let Err(failure) = dashboard::show(Source::Run(Box::new(watcher)), None) {
        terminal::draw_failure(&failure);
    }
    // Nobody could resume it later.
    remote.control(Action::Resume);
    if !waiting.is_finished() {
        terminal::tell("The run goes on; Ctrl-C ends it.\n");
    }
    waiting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).inspect(tell_failures)
}
