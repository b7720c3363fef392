//! `irmill unpack`

use std::path::PathBuf;

use irmill_daemon::{Destination, Format, Recipe};

use super::Outcome;
use super::batch::{Selection, Workers};

/// Write an archive's modules as files
#[derive(clap::Args)]
pub struct Args {
    /// The archive to read
    #[arg(value_name = "X.irm")]
    archive: PathBuf,
    /// The folder that gets NAME.bc for each module
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write text, as NAME.ll
    #[arg(short = 'S')]
    text: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    workers: Workers,
}

pub fn run(args: &Args) -> Outcome {
    let destination = Destination::folder(&args.output, Format::text_if(args.text))?;
    let job = args.selection.job(std::slice::from_ref(&args.archive), Recipe { destination, ..Recipe::default() })?;
    args.workers.convert(["Unpacking", "Unpacked"], job, &args.output)
}
