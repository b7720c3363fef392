//! The peer, `opt-22`: the pipelines that it shares with irmill, and the time that it takes on them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::command;
use crate::process::{cpu_seconds, entries};

const START: &str = "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,correlated-propagation,\
                     simplifycfg,tailcallelim,loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion)";
const END: &str = "instcombine<no-verify-fixpoint>,simplifycfg,adce";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Pipeline {
    None,
    Scalar,
    Five,
    #[value(name = "O2")]
    O2,
}

impl Pipeline {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Scalar => "scalar",
            Self::Five => "five",
            Self::O2 => "-O2",
        }
    }

    /// In the spelling that both optimizers take.
    pub fn text(self) -> String {
        match self {
            Self::None => "no-op-module".to_owned(),
            Self::Scalar => format!("function({START},{END})"),
            Self::Five => format!("function({START},loop-vectorize,slp-vectorizer,{END})"),
            Self::O2 => "default<O2>".to_owned(),
        }
    }
}

fn opt() -> Command {
    let mut opt = Command::new("opt-22");
    opt.arg("-disable-verify");
    opt
}

/// The processor time of an `opt` that is started once for each module of a folder.
pub fn time_each(opt: impl Fn() -> Command, pipeline: Pipeline, from: &Path, to: &Path) -> Result<f64> {
    fs::create_dir_all(to)?;
    let time = |module: PathBuf| {
        let target = to.join(module.file_name().unwrap_or_default());
        cpu_seconds(opt().arg(format!("-passes={}", pipeline.text())).arg(module).arg("-o").arg(target))
    };
    entries(from)?.into_iter().map(time).sum()
}

/// In seconds of processor time.
pub struct PeerTime {
    pub whole: f64,
    /// Without the start of each process.
    pub net: f64,
}

pub fn optimize(pipeline: Pipeline, from: &Path, to: &Path) -> Result<PeerTime> {
    // The least, so that no more is taken off than a start costs.
    let starts = (0..7).map(|_| cpu_seconds(command!("opt-22", "/dev/null", "-o", "/dev/null")));
    let start = starts.collect::<Result<Vec<_>>>()?.into_iter().fold(f64::INFINITY, f64::min);
    let whole = time_each(opt, pipeline, from, to)?;
    Ok(PeerTime { whole, net: whole - start * entries(from)?.len() as f64 })
}

/// Seconds of processor time by LLVM's own timers.
#[derive(Default)]
pub struct Timers {
    pub reading: f64,
    /// With their analyses. A writer is a pass too.
    pub passes: f64,
}

/// Sums the timers of `opt-22 FLAGS` over the modules of a folder.
pub fn timers(flags: &[&str], folder: &Path) -> Result<Timers> {
    let mut sum = Timers::default();
    for module in entries(folder)? {
        let mut command = opt();
        let done = command.arg("-time-passes").args(flags).arg(module).output().context("cannot start opt-22")?;
        let report = String::from_utf8_lossy(&done.stderr);
        ensure!(done.status.success(), "{command:?}: {}\n{report}", done.status);
        sum.add(&report)?;
    }
    Ok(sum)
}

impl Timers {
    fn add(&mut self, report: &str) -> Result<()> {
        let mut is_reading = false;
        for line in report.lines().map(str::trim) {
            is_reading |= line == "LLVM IR Parsing";
            if let Some(rest) = line.strip_prefix("Total Execution Time: ") {
                let total = if std::mem::take(&mut is_reading) { &mut self.reading } else { &mut self.passes };
                *total += rest.split(' ').next().unwrap_or_default().parse::<f64>()?;
            } else if line.ends_with(" TargetIRAnalysis") {
                // It sets up the target once, which is part of starting. The last time in a line is the wall's.
                let mut times = line.split_whitespace().filter_map(|word| word.parse::<f64>().ok());
                self.passes -= times.nth_back(1).context("a timer has no processor time")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timers_leave_out_the_setting_up_of_the_target() {
        let report = "Analysis execution timing report\n  Total Execution Time: 2.0000 seconds (9.0000 wall clock)\n\
                      0.2500 ( 25.0%)   0.5000 ( 25.0%)   3.0000 ( 33.3%)  TargetIRAnalysis\n\
                      Pass execution timing report\n  Total Execution Time: 4.0000 seconds (9.0000 wall clock)\n\
                      LLVM IR Parsing\n===---===\n  Total Execution Time: 8.0000 seconds (9.0000 wall clock)\n";
        let mut timers = Timers::default();
        timers.add(report).unwrap();
        assert_eq!((timers.reading, timers.passes), (8.0, 5.5));
    }
}
