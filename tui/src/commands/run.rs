//! `irmill run`: optimizes a corpus in this process, and reports on it.

use std::path::PathBuf;

use irmill_daemon::{Destination, Failure, Format, Job, find_inputs, read_config};
use irmill_passes::Pipeline;

use super::batch::{Workers, archive_at, is_stdout, status};
use super::{Outcome, level_pipeline};
use crate::{summary, terminal};

const DEFAULT_PIPELINE: &str = "five";

/// Optimize a corpus on all cores, and report on it
#[derive(clap::Args)]
pub struct Args {
    /// Archives, module files, or folders to search for .bc and .ll files
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The passes to run, in LLVM's pipeline syntax [default: five]
    #[arg(long, value_name = "PIPELINE", group = "pipeline")]
    passes: Option<String>,
    /// -O2 is --passes 'default<O2>'
    #[arg(short = 'O', value_name = "LEVEL", group = "pipeline")]
    level: Option<String>,
    /// A TOML file with `passes` and `disable`
    #[arg(long, value_name = "FILE", group = "pipeline")]
    config: Option<PathBuf>,
    /// An archive if it ends in .irm, else a folder; without it, only the report is made
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write text into the folder, not bitcode
    #[arg(short = 'S')]
    text: bool,
    #[command(flatten)]
    workers: Workers,
    /// Optimize every module afresh, as is always done
    #[arg(long)]
    no_cache: bool,
    /// Verify each module before it is written
    #[arg(long)]
    verify: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Outcome {
    let (pipeline, destination) = (args.pipeline()?, args.destination()?);
    let job = Job { inputs: find_inputs(&args.inputs)?, pipeline, destination, verify: args.verify };
    let report = args.workers.run("Optimizing", job)?;
    terminal::tell(&report.printed);
    let text = if args.json { terminal::json(&report) } else { summary::render(&report, args.output.as_deref()) };
    if args.output.as_deref().is_some_and(is_stdout) {
        terminal::tell(&text);
    } else {
        terminal::show(&text)?;
    }
    Ok(status(&report))
}

impl Args {
    fn pipeline(&self) -> Result<Pipeline, Failure> {
        let level = self.level.as_deref().map(level_pipeline);
        let text = self.passes.as_deref().or(level.as_deref()).unwrap_or(DEFAULT_PIPELINE);
        match &self.config {
            Some(path) => read_config(path, text),
            None => Pipeline::parse(text).map_err(Failure::new),
        }
    }

    fn destination(&self) -> Result<Destination, Failure> {
        let Some(path) = &self.output else { return Ok(Destination::Nowhere) };
        let is_archive = path.as_os_str().as_encoded_bytes().ends_with(b".irm");
        if is_archive && self.text {
            return Err(Failure::new("-S writes text into a folder, and an archive holds no text"));
        }
        // A device or pipe cannot hold files.
        let is_stream = is_stdout(path) || path.metadata().is_ok_and(|found| !found.is_dir() && !found.is_file());
        if is_archive || is_stream {
            archive_at(path)
        } else {
            Ok(Destination::Folder(path.clone(), Format::text_if(self.text)))
        }
    }
}
