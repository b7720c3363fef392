//! `irmill pack`

use std::path::PathBuf;

use irmill_daemon::{Conversion, Job};

use super::Outcome;
use super::batch::{Selection, Workers};

/// Build an archive from modules
#[derive(clap::Args)]
pub struct Args {
    /// Archives, modules, objects, libraries, tarballs, Parquet files, or folders to search for them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The archive to write
    #[arg(short, long, value_name = "X.irm")]
    output: PathBuf,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    workers: Workers,
}

pub fn run(args: &Args) -> Outcome {
    let spec = args.selection.conversion(&args.inputs, Conversion::ToArchive, &args.output);
    args.workers.convert(["Packing", "Packed"], Job::new(spec)?, &args.output)
}
