//! `irmill unpack`

use std::path::PathBuf;

use irmill_daemon::{Conversion, Job, JobSpec};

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
    let spec = args.selection.conversion(std::slice::from_ref(&args.archive), Conversion::ToFolder, &args.output);
    let job = Job::new(JobSpec { text: args.text, ..spec })?;
    args.workers.convert(["Unpacking", "Unpacked"], job, &args.output)
}
