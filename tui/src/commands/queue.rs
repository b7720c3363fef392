//! The commands that talk to the daemon: `submit`, `jobs`, `wait`, `report`, and those that control jobs.

use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use irmill_daemon::compare::Comparison;
use irmill_daemon::report::snapshot::{Action, JobId, JobState, JobStatus};
use irmill_daemon::{Client, ClientError, Failure, Home, JobSpec, Report, WirePath};

use super::Outcome;
use super::batch::{progress_bar, status, tell_failures, tell_printed};
use super::job_args::JobArgs;
use crate::render::units::{counted, grouped};
use crate::render::{job_table, summary};
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Queue a job in the daemon, and print its id
    Submit(Box<Submit>),
    /// List the daemon's jobs
    Jobs {
        /// Print the list as JSON
        #[arg(long)]
        json: bool,
    },
    /// Wait for a job to end, print its report, and exit as `run` would have
    Wait(Shown),
    /// Print a job's report, as far as it has come
    Report(Shown),
    /// Let jobs finish the modules in work, and start no others
    Pause(Ids),
    /// Let paused jobs go on
    Resume(Ids),
    /// End jobs for good
    Cancel(Ids),
    /// Queue anew what a job that has ended was to do, and print the new id
    Retry { id: JobId },
    /// Change a job's priority
    Priority {
        id: JobId,
        /// Higher goes first; 0 is the usual
        #[arg(allow_negative_numbers = true)]
        priority: i32,
    },
    /// Forget jobs that have ended; their outputs stay
    Remove(Ids),
    /// Forget all jobs that have ended; their outputs stay
    Clean,
}

#[derive(clap::Args)]
pub struct Submit {
    #[command(flatten)]
    job: JobArgs,
    /// Higher goes first; equals share the workers
    #[arg(long, value_name = "N", default_value_t, allow_negative_numbers = true)]
    priority: i32,
    /// Queue it paused
    #[arg(long)]
    paused: bool,
    /// The most workers that it takes at once [default: all]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Changes nothing, since an id is JSON
    #[arg(long, hide = true)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Shown {
    id: JobId,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Ids {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<JobId>,
}

pub fn connect() -> Result<Client, Failure> {
    Ok(Client::connect(&Home::from_environment()?)?)
}

pub fn run(command: &Command) -> Outcome {
    let client = &mut connect()?;
    match command {
        Command::Submit(args) => {
            let Submit { ref job, priority, paused, jobs: workers, .. } = **args;
            submit(client, JobSpec { priority, paused, workers, ..job.spec()? })?;
        }
        Command::Jobs { json: true } => terminal::show(&terminal::json(&client.jobs()?))?,
        Command::Jobs { json: false } => terminal::show(&job_table::render(&client.jobs()?))?,
        Command::Wait(args) => return wait(client, args),
        Command::Report(args) => report(client, args)?,
        Command::Pause(Ids { ids }) => return control(client, ids, Action::Pause),
        Command::Resume(Ids { ids }) => return control(client, ids, Action::Resume),
        Command::Cancel(Ids { ids }) => return control(client, ids, Action::Cancel),
        Command::Retry { id } => terminal::show(&format!("{}\n", client.retry(*id)?.id))?,
        Command::Priority { id, priority } => return control(client, &[*id], Action::Priority(*priority)),
        Command::Remove(Ids { ids }) => return control(client, ids, Action::Remove),
        Command::Clean => {
            let ended: Vec<_> = client.jobs()?.into_iter().filter(|job| job.state.has_ended()).collect();
            ended.iter().try_for_each(|job| client.control(job.id, Action::Remove).map(drop))?;
            terminal::tell(&format!("Removed {}\n", counted(ended.len() as u64, "job")));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Queues a job whose paths start from the current folder, and prints its id.
pub fn submit(client: &mut Client, spec: JobSpec) -> Result<(), Failure> {
    let folder = WirePath(std::env::current_dir().map_err(|error| Failure::at(".".as_ref(), error))?);
    terminal::show(&format!("{}\n", client.submit(JobSpec { folder, ..spec })?.id))
}

/// A job that refuses does not keep the others from their turn.
fn control(client: &mut Client, ids: &[JobId], action: Action) -> Outcome {
    let mut refused = 0;
    for &id in ids {
        match (client.control(id, action), action) {
            (Ok(_), Action::Remove) => terminal::tell(&format!("Removed job {id}\n")),
            (Ok(job), Action::Priority(_)) => terminal::tell(&format!("Job {id} has priority {}\n", job.priority)),
            (Ok(job), _) => terminal::tell(&format!("Job {id} is {}\n", job.state)),
            (Err(ClientError::Refused(cause)), _) => {
                terminal::draw_failure(&Failure::new(cause));
                refused += 1;
            }
            (Err(error), _) => return Err(error.into()),
        }
    }
    Ok(ExitCode::from(if refused == ids.len() { 2 } else { u8::from(refused > 0) }))
}

fn wait(client: &mut Client, args: &Shown) -> Outcome {
    let (job, mut report) = finished_report(client, args.id)?;
    if let Some(comparison) = report.take_comparison() {
        let status = super::compare::status(&comparison)?;
        return show_comparison(&comparison, args.json).map(|()| status);
    }
    if let Some(bench) = report.take_bench() {
        let status = super::bench::status(&bench)?;
        return super::bench::show(&bench, args.json).map(|()| status);
    }
    tell_printed(&report);
    show_report(&job, &report, args.json, !terminal::is_one_screen())?;
    Ok(status(&report))
}

/// Waits for a job, and tells of the modules that failed.
pub fn finished_report(client: &mut Client, id: JobId) -> Result<(JobStatus, Report), Failure> {
    let job = std::thread::scope(|scope| {
        let (waiting, ended) = mpsc::channel::<()>();
        if io::stderr().is_terminal() {
            scope.spawn(move || draw_progress(id, &ended));
        }
        let job = client.wait(id);
        drop(waiting);
        job
    })?;
    if job.state != JobState::Done {
        return Err(Failure::new(unfinished(&job)));
    }
    let report = client.report(job.id)?;
    tell_failures(&report);
    Ok((job, report))
}

/// Asks over a connection of its own, until the sender of `ended` is dropped.
fn draw_progress(id: JobId, ended: &mpsc::Receiver<()>) {
    let Ok(mut client) = connect() else { return };
    let bar = progress_bar("", 1);
    while ended.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
        let Some(job) = client.jobs().ok().and_then(|jobs| jobs.into_iter().find(|job| job.id == id)) else { break };
        bar.update(|state| {
            state.set_len(job.bytes);
            state.set_pos(job.bytes_done);
        });
        bar.set_prefix(format!("Job {id} {}", job.state));
        bar.set_message(format!("{}/{} modules", job.modules_done, job.modules));
    }
    bar.finish_and_clear();
}

fn report(client: &mut Client, args: &Shown) -> Result<(), Failure> {
    // The status is read first, so that the report of a job that is called done is whole.
    let job = client.jobs()?.into_iter().find(|job| job.id == args.id).unwrap_or_default();
    let mut report = client.report(args.id)?;
    if job.state != JobState::Done {
        terminal::tell(&format!("note: {}\n", unfinished(&job)));
    }
    if let Some(bench) = report.take_bench() {
        return super::bench::show(&bench, args.json);
    }
    match report.take_comparison() {
        Some(comparison) => show_comparison(&comparison, args.json),
        None => show_report(&job, &report, args.json, true),
    }
}

fn show_comparison(comparison: &Comparison, json: bool) -> Result<(), Failure> {
    terminal::show(&if json { terminal::json(comparison) } else { crate::render::comparison::plain(comparison, false) })
}

fn unfinished(job: &JobStatus) -> String {
    let progress = format!("{} of {}", grouped(job.modules_done), counted(job.modules, "module"));
    match (&job.error, job.state) {
        (Some(error), _) => format!("job {} failed after {progress}: {error}", job.id),
        (None, JobState::Cancelled) => format!("job {} was cancelled after {progress}", job.id),
        (None, state) => format!("job {} is {state}, with {progress} done", job.id),
    }
}

fn show_report(job: &JobStatus, report: &Report, json: bool, lists_failures: bool) -> Result<(), Failure> {
    let output = job.output.as_deref().map(Path::new);
    terminal::show(&if json { terminal::json(report) } else { summary::render(report, output, lists_failures) })
}
