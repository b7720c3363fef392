//! The arguments that describe a job, which `run` and `submit` share.

use std::path::PathBuf;

use irmill_daemon::{Failure, JobSpec, WirePath, read_config};

use super::batch::Selection;
use super::level_pipeline;

/// The flags that say how modules are optimized.
#[derive(clap::Args)]
pub struct Configuration {
    /// The passes to run, in LLVM's pipeline syntax [default: -O2]
    #[arg(long, value_name = "PIPELINE", group = "pipeline")]
    passes: Option<String>,
    /// 0, 1, 2, 3, s or z; -O2 is --passes 'default<O2>'
    #[arg(short = 'O', value_name = "LEVEL", group = "pipeline", value_parser = level_pipeline)]
    level: Option<String>,
    /// A TOML file with `passes`, `disable`, `tune` and `target-cpu`, or with an outside `command`
    #[arg(long, value_name = "FILE", group = "pipeline")]
    config: Option<PathBuf>,
    /// Let functions use this processor of x86-64, or `native`, without changing how any call passes its arguments
    #[arg(long, value_name = "CPU")]
    target_cpu: Option<String>,
}

impl Configuration {
    pub fn is_given(&self) -> bool {
        self.passes.is_some() || self.level.is_some() || self.config.is_some() || self.target_cpu.is_some()
    }

    pub fn spec(&self) -> Result<JobSpec, Failure> {
        let passes = self.passes.clone().or_else(|| self.level.clone());
        let spec = self.config.as_deref().map_or(Ok(JobSpec { passes, ..JobSpec::default() }), read_config)?;
        let spec = JobSpec { target_cpu: self.target_cpu.clone().or(spec.target_cpu), ..spec };
        super::tell_left_out(&spec.pipeline()?);
        Ok(spec)
    }
}

#[derive(clap::Args)]
pub struct JobArgs {
    /// Archives, modules, objects, libraries, tarballs, Parquet files, or folders to search for them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    configuration: Configuration,
    /// An archive if it ends in .irm, else a folder; without it, only the report is made
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Write text into the folder, not bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Optimize every module afresh, and store nothing in the cache
    #[arg(long)]
    no_cache: bool,
    /// Verify each module before it is written
    #[arg(long)]
    verify: bool,
    /// Test each function against the original, as `irmill check` does; a refutation names the pass and fails the
    /// module
    #[arg(long)]
    check: bool,
    /// List every loop and seed in the report, not only the first 25,000
    #[arg(long)]
    all_candidates: bool,
    /// Record the figures as the next point of this series, for `irmill history`; nothing then comes from the cache
    #[arg(long, value_name = "NAME")]
    series: Option<String>,
    /// What to call the job and its point, such as a commit [default: the date]
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
}

impl JobArgs {
    pub fn spec(&self) -> Result<JobSpec, Failure> {
        let configuration = self.selection.spec(&self.inputs, self.configuration.spec()?);
        Ok(JobSpec {
            output: self.output.clone().map(WirePath),
            series: self.series.clone(),
            run_label: self.label.clone(),
            text: self.text,
            verify: self.verify,
            check: self.check,
            all_candidates: self.all_candidates,
            no_cache: self.no_cache,
            ..configuration
        })
    }
}
