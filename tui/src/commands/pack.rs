//! `irmill pack`

use std::path::PathBuf;

use irmill_daemon::{Destination, Recipe};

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
    let recipe = Recipe { destination: Destination::archive(&args.output), ..Recipe::default() };
    args.workers.convert(["Packing", "Packed"], args.selection.job(&args.inputs, recipe)?, &args.output)
}
