//! `irmill daemon`: serves in the foreground or in the background, or stops the daemon that runs.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use irmill_daemon::{Client, Failure, Home, create_private_folder, server, shown};

use super::Outcome;
use super::batch::Workers;
use super::queue::connect;
use crate::render::units::counted;
use crate::terminal;

/// A log that has grown past this is started afresh.
const MOST_LOG_BYTES: u64 = 1 << 20;

/// Serve a durable queue of jobs
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Go into the background, and return once the daemon answers
    #[arg(short, long)]
    detach: bool,
    #[command(flatten)]
    workers: Workers,
    /// What `--detach` starts the daemon with
    #[arg(long, hide = true)]
    own_session: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Stop the daemon; its jobs go on when it is next started
    Stop,
}

pub fn run(args: &Args) -> Outcome {
    let home = Home::from_environment()?;
    match args.action {
        Some(Action::Stop) => {
            connect()?.stop()?;
            terminal::tell("The daemon has stopped\n");
        }
        None if args.detach => detach(&home, &args.workers)?,
        None => {
            if args.own_session {
                server::leave_session();
                std::env::set_current_dir("/").map_err(Failure::new)?;
            }
            server::serve(&home, || args.workers.pool(usize::MAX))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn detach(home: &Home, workers: &Workers) -> Result<(), Failure> {
    server::check_none_runs(home)?;
    create_private_folder(&home.state)?;
    let path = home.log();
    let open_log = || {
        let log = File::options().append(true).create(true).mode(0o600).open(&path)?;
        if log.metadata()?.len() > MOST_LOG_BYTES {
            log.set_len(0)?;
        }
        Ok((log.metadata()?.len() as usize, log))
    };
    let (log_start, log) = open_log().map_err(|error: std::io::Error| Failure::at(&path, error))?;

    let mut command = Command::new(std::env::current_exe().map_err(Failure::new)?);
    command.args(["daemon", "--own-session"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    command.args(workers.jobs.map(|count| format!("--jobs={count}")));
    command.args(workers.memory_budget.map(|bytes| format!("--memory-budget={bytes}")));
    // The daemon leaves this folder, so a relative home would lead elsewhere.
    if std::env::var_os("IRMILL_HOME").is_some_and(|folder| !folder.is_empty()) {
        command.env("IRMILL_HOME", &home.state);
    }
    let mut daemon = command.spawn().map_err(|error| Failure::new(format!("cannot start the daemon: {error}")))?;
    while daemon.try_wait().map_err(Failure::new)?.is_none() {
        let hello = Client::connect(home).and_then(|mut client| client.hello());
        if let Some(hello) = hello.ok().filter(|hello| hello.pid == daemon.id()) {
            let workers = counted(hello.workers as u64, "worker");
            terminal::tell(&format!("Started the daemon: process {}, {workers}, log in {}\n", hello.pid, shown(&path)));
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let log = fs::read(&path).unwrap_or_default();
    let said = irmill_ir::printable(log.get(log_start..).unwrap_or_default().trim_ascii());
    Err(Failure::new(format!("the daemon did not start: {}", said.trim_start_matches("error: "))))
}
