//! `irmill pack`

use std::path::PathBuf;

use irmill_daemon::Destination;

use super::Outcome;
use super::batch::Workers;

/// Build an archive from modules
#[derive(clap::Args)]
pub struct Args {
    /// Archives, module files, or folders to search for .bc and .ll files
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The archive to write
    #[arg(short, long, value_name = "X.irm")]
    output: PathBuf,
    #[command(flatten)]
    workers: Workers,
}

pub fn run(args: &Args) -> Outcome {
    args.workers.convert(["Packing", "Packed"], &args.inputs, &args.output, Destination::archive(&args.output))
}
