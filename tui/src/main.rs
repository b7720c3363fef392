//! The `irmill` command.

mod commands;
mod dashboard;
mod interrupt;
mod render;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use irmill_daemon::builds::{COMPILER_COMMAND, expand_response_files, stand_in};

use commands::{
    bench, builds, cache, check, compare, daemon, examples, export, extras, history, ls, merge, opt, pack, queue, run,
    top, unpack, verify,
};

#[global_allocator]
static ALLOCATOR: irmill_daemon::Recycler = irmill_daemon::Recycler;

/// A batch optimizer for corpora of LLVM IR
#[derive(Parser)]
#[command(name = "irmill", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Opt(Box<opt::Args>),
    Compare(Box<compare::Args>),
    Bench(bench::Args),
    History(history::Args),
    Check(check::Args),
    Reduce(commands::reduce::Args),
    Capture(builds::Capture),
    Build(builds::Build),
    Pack(pack::Args),
    Unpack(unpack::Args),
    Ls(ls::Args),
    Merge(merge::Args),
    Verify(verify::Args),
    Cache(cache::Args),
    Daemon(daemon::Args),
    #[command(flatten)]
    Queue(queue::Command),
    #[command(name = irmill_daemon::HELPER_COMMAND, hide = true)]
    Helper,
    #[command(name = irmill_daemon::slurm::TASK_COMMAND, hide = true)]
    SlurmTask {
        folder: std::path::PathBuf,
    },
    Top(top::Args),
    Export(export::Args),
    #[command(flatten)]
    Extras(extras::Command),
}

fn definition() -> clap::Command {
    examples::add_to(Cli::command())
}

fn parse(words: &[OsString]) -> Result<Command, clap::Error> {
    // Defining every command takes longer than optimizing a small module. Only help and errors need them all.
    let alone = match words.get(1).and_then(|word| word.to_str()) {
        Some("opt") => opt::Args::try_parse_from(&words[1..]).ok().map(|args| Command::Opt(Box::new(args))),
        Some("run") => run::Args::try_parse_from(&words[1..]).ok().map(Command::Run),
        _ => None,
    };
    alone.map_or_else(|| Ok(Cli::from_arg_matches(&definition().try_get_matches_from(words)?)?.command), Ok)
}

fn main() -> ExitCode {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == COMPILER_COMMAND) {
        let status = stand_in(&words[2..]).inspect_err(terminal::draw_failure);
        return ExitCode::from(status.unwrap_or(1));
    }
    let is_opt = words.get(1).is_some_and(|word| word == "opt");
    if is_opt {
        match expand_response_files(&words) {
            Ok(expanded) => words = expanded,
            Err(failure) => {
                terminal::draw_failure(&failure);
                return ExitCode::FAILURE;
            }
        }
        opt::normalize_dashes(&mut words[2..]);
    }
    // LLVM's `opt` has one status for every error.
    let nothing_done = ExitCode::from(if is_opt { 1 } else { 2 });
    let command = match parse(&words) {
        Ok(command) => command,
        Err(error) => {
            _ = error.print();
            return if error.use_stderr() { nothing_done } else { ExitCode::SUCCESS };
        }
    };
    interrupt::survive_size_limit();
    let ends_at_once = matches!(command, Command::Opt(_) | Command::Run(_));
    let outcome = match command {
        Command::Run(args) => run::run(&args),
        Command::Opt(args) => irmill_daemon::contain(|| opt::run(&args)),
        Command::Compare(args) => compare::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::History(args) => history::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Reduce(args) => commands::reduce::run(&args),
        Command::Capture(args) => builds::capture(&args),
        Command::Build(args) => builds::build(&args),
        Command::Pack(args) => pack::run(&args),
        Command::Unpack(args) => unpack::run(&args),
        Command::Ls(args) => ls::run(&args),
        Command::Merge(args) => merge::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Cache(args) => cache::run(&args),
        Command::Daemon(args) => daemon::run(&args),
        Command::Queue(command) => queue::run(&command),
        Command::Helper => irmill_daemon::serve_as_helper().map(|()| ExitCode::SUCCESS),
        Command::Extras(command) => extras::run(&command, definition()),
        Command::SlurmTask { folder } => run::run_task(&folder),
        Command::Top(args) => top::run(&args),
        Command::Export(args) => export::run(&args),
    };
    if ends_at_once && outcome == Ok(ExitCode::SUCCESS) {
        // All is written. The allocator's handler at exit would give its pages back one by one.
        signal_hook::low_level::exit(0);
    }
    outcome.unwrap_or_else(|failure| {
        terminal::draw_failure(&failure);
        nothing_done
    })
}
