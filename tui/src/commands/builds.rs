//! `irmill capture` and `irmill build`: a user's own build, for a corpus or with irmill in the place of LLVM's passes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use irmill_daemon::builds::{Session, Tally, Task};
use irmill_daemon::{Conversion, Failure, Files, JobSpec, Place, StagedFile, WirePath, shown};

use super::Outcome;
use super::batch::Workers;
use super::job_args::Configuration;
use crate::render::units::counted;
use crate::terminal;

/// For each reason; `--json` has all.
const NAMED_UNITS: usize = 20;
const NO_UNIT: &str =
    "the build compiled nothing with clang or rustc; clean it first, and have it use clang (CC=clang CXX=clang++)";

/// Run a build as it is, and archive each C, C++ and Rust unit as it is before any pass
#[derive(clap::Args)]
pub struct Capture {
    /// The archive to write
    #[arg(short, long, value_name = "X.irm")]
    output: PathBuf,
    /// Take the units from this compile_commands.json, and build nothing
    #[arg(long, value_name = "FILE", conflicts_with = "command")]
    compile_commands: Option<PathBuf>,
    #[command(flatten)]
    workers: Workers,
    /// Print what became of the units as JSON, after the build's own output
    #[arg(long)]
    json: bool,
    /// The build, such as make -j8, ninja or cargo build
    #[arg(required_unless_present = "compile_commands", trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Run a build with irmill in the place of LLVM's passes
#[derive(clap::Args)]
#[command(mut_arg("passes", |passes| passes.help("The passes to run [default: those of each unit's own -O flag]")))]
pub struct Build {
    #[command(flatten)]
    configuration: Configuration,
    /// Print what became of the units as JSON, after the build's own output
    #[arg(long)]
    json: bool,
    /// The build, such as make -j8, ninja or cargo build
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn capture(args: &Capture) -> Outcome {
    let output = &args.output;
    if Place::of(output) == Place::StandardOutput {
        return Err(Failure::new("standard output is the build's; give the archive a file"));
    }
    // A mistake here is not to cost a whole build.
    let mut files = Files::default();
    args.compile_commands.iter().for_each(|database| files.reads(database));
    files.writes(output)?;
    if !Place::of(output).is_stream() {
        let folder = output.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(".".as_ref());
        let trial = if output.exists() { output.clone() } else { folder.join("trial") };
        StagedFile::create(&trial).map_err(|error| Failure::at(output, error))?;
    }
    let session = Session::new(&Task::Capture)?;
    let status = match &args.compile_commands {
        Some(database) => {
            let threads = args.workers.jobs.or_else(|| std::thread::available_parallelism().ok());
            session.capture_database(database, threads.map_or(1, NonZero::get)).map(|()| 0)?
        }
        None => session.run(&args.command[0], &args.command[1..])?,
    };
    let tally = session.tally()?;
    tell_left("Not captured", &tally, args.json)?;
    if status != 0 {
        terminal::tell(&format!("The build failed with status {status}, so nothing is written to {}\n", shown(output)));
        return Ok(status.into());
    }
    if tally.units == 0 {
        return Err(Failure::new(if tally.left.is_empty() { NO_UNIT } else { "no unit could be captured" }));
    }
    let others = [(tally.duplicates, "duplicate"), (tally.probes, "probe"), (tally.tools, "build-time crate")];
    let others: Vec<_> =
        others.iter().filter(|(count, _)| *count > 0).map(|&(count, what)| counted(count, what)).collect();
    if !others.is_empty() {
        terminal::tell(&format!("Left out {}\n", others.join(", ")));
    }
    let spec = JobSpec {
        conversion: Some(Conversion::ToArchive),
        output: Some(WirePath(output.clone())),
        ..JobSpec::default()
    };
    args.workers.convert(["Packing", "Captured"], tally.job(spec)?, output)
}

pub fn build(args: &Build) -> Outcome {
    let spec = args.configuration.is_given().then(|| args.configuration.spec()).transpose()?;
    let session = Session::new(&Task::Optimize(spec.map(Box::new)))?;
    let status = session.run(&args.command[0], &args.command[1..])?;
    let tally = session.tally()?;
    tell_left("Not optimized by irmill", &tally, args.json)?;
    match (tally.units, status) {
        (0, 0) if tally.left.is_empty() => terminal::tell(&format!("note: {NO_UNIT}\n")),
        (units, _) => terminal::tell(&format!("irmill optimized {}\n", counted(units, "unit"))),
    }
    Ok(ExitCode::from(status))
}

fn tell_left(heading: &str, tally: &Tally, json: bool) -> Result<(), Failure> {
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    tally.left.iter().for_each(|left| by_reason.entry(&left.reason).or_default().push(&left.unit));
    for (reason, units) in by_reason {
        let mut text = format!("{heading}: {}, since {reason}\n", counted(units.len() as u64, "unit"));
        text.extend(units.iter().take(NAMED_UNITS).map(|unit| format!("  {unit}\n")));
        if units.len() > NAMED_UNITS {
            text += &format!("  and {} more, all in --json\n", units.len() - NAMED_UNITS);
        }
        terminal::tell(&text);
    }
    if json { terminal::show(&terminal::json(tally)) } else { Ok(()) }
}
