//! irmill's benchmarks. They drive the `irmill` binary as users do; `docs/benchmarks.md` has the method and results.

mod blame;
mod campaign;
mod corpus;
mod daemon;
mod estimates;
mod everyday;
mod interfaces;
mod kernels;
mod llvm;
mod peer;
mod plot;
mod process;
mod programs;
mod service;
mod simulation;
mod threading;
mod tiny;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(about)]
struct Cli {
    /// The binary to measure
    #[arg(long, global = true, default_value = "target/release/irmill")]
    irmill: PathBuf,
    #[command(subcommand)]
    command: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Test random programs and orders of passes against clang-22 -O0, the verifiers and `irmill check`
    Campaign(campaign::Options),
    /// Check that `compare` finds and blames each family and rule that is switched off
    Blame(blame::Options),
    /// Build a corpus of unoptimized IR from a manifest
    Corpus(corpus::Options),
    /// Check that `compare` calls slower what the clock does
    Estimates(estimates::Options),
    /// Time small kernels of ordinary C, C++ and Rust beside opt-22's builds of them
    Everyday(everyday::Options),
    /// Time every interface of irmill beside its counterpart in LLVM
    Interfaces(interfaces::Options),
    /// Check and time small loops built by irmill, opt-22 and gcc
    Kernels(kernels::Options),
    /// Time irmill beside opt-22 on a corpus, and compare their output
    Peer(peer::Options),
    /// Draw the tables of `peer` that a Markdown page holds
    Plot(plot::Options),
    /// Measure the pool, the daemon and the cache
    Service(service::Options),
    /// Replay the tasks of -O2 on a corpus for more workers than there are
    Simulate(simulation::Options),
    /// Compare the threader's two solvers on a corpus
    Threading(threading::Options),
}

fn main() -> anyhow::Result<()> {
    let Cli { irmill, command } = Cli::parse();
    match command {
        Task::Campaign(options) => campaign::run(&irmill, &options),
        Task::Blame(options) => blame::sweep(&irmill, &options),
        Task::Corpus(options) => corpus::build(&options),
        Task::Estimates(options) => estimates::judge(&irmill, &options),
        Task::Everyday(options) => everyday::compare(&irmill, &options),
        Task::Interfaces(options) => interfaces::measure(&irmill, &options),
        Task::Kernels(options) => kernels::compare(&irmill, &options),
        Task::Peer(options) => peer::compare(&irmill, &options),
        Task::Plot(options) => plot::draw(&options),
        Task::Simulate(options) => simulation::simulate(&options),
        Task::Threading(options) => threading::compare(&irmill, &options),
        Task::Service(options) => service::measure(&irmill, &options),
    }
}
