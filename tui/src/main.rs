//! The `irmill` command.

mod commands;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use commands::opt;

/// A batch optimizer for corpora of LLVM IR
#[derive(Parser)]
#[command(name = "irmill", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Opt(opt::Args),
}

fn main() -> ExitCode {
    let mut words: Vec<_> = std::env::args_os().collect();
    let is_opt = words.get(1).is_some_and(|word| word == "opt");
    if is_opt {
        opt::double_dashes(&mut words[2..]);
    }
    // LLVM's `opt` has one status for every error.
    let nothing_done = ExitCode::from(if is_opt { 1 } else { 2 });
    let command = match Cli::try_parse_from(words) {
        Ok(cli) => cli.command,
        Err(error) => {
            _ = error.print();
            return if error.use_stderr() { nothing_done } else { ExitCode::SUCCESS };
        }
    };
    let outcome = match command {
        Command::Opt(args) => opt::run(&args),
    };
    outcome.unwrap_or_else(|failure| {
        terminal::draw_failure(&failure);
        nothing_done
    })
}
