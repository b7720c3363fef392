//! The flags that make up the pipeline. Each ends up in its text, so that `-print-pipeline-passes` replays exactly.

use clap::builder::BoolishValueParser;
use irmill_passes::{CONDITIONS, PASSES, Pass, Pipeline, PipelineError, Run};

use crate::commands::level_pipeline;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The passes to run, in LLVM's pipeline syntax
    #[arg(short, long, value_name = "PIPELINE", group = "pipeline")]
    passes: Option<String>,
    /// 0, 1, 2, 3, s or z; -O2 is -passes='default<O2>'
    #[arg(short = 'O', value_name = "LEVEL", group = "pipeline", value_parser = level_pipeline)]
    level: Option<String>,
    /// Print the pipeline as text that replays it, and stop
    #[arg(long)]
    pub print_pipeline_passes: bool,
    /// List the passes, and stop
    #[arg(long)]
    pub print_passes: bool,
    /// The symbols that `internalize` leaves as they are; each may be a glob
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    internalize_public_api_list: Vec<String>,
    /// Leave out these passes, or rules named as PASS.RULE
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    opt_disable: Vec<String>,
    /// Remove debug information first
    #[arg(long)]
    strip_debug: bool,
    /// Let functions use this processor of x86-64, or `native`, without changing how any call passes its arguments
    #[arg(long, value_name = "CPU")]
    target_cpu: Option<String>,
    /// With false, only loops whose hints ask for it are vectorized
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    vectorize_loops: Option<bool>,
    /// With false, straight-line code is not vectorized
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    vectorize_slp: Option<bool>,
    /// The lanes of each vector loop that has no hint, whatever it costs
    #[arg(long, value_name = "N")]
    force_vector_width: Option<u32>,
    /// How many vectors such a loop takes at a time
    #[arg(long, value_name = "N")]
    force_vector_interleave: Option<u32>,
    /// Pack straight-line code only if that saves more than this
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    slp_threshold: Option<i32>,
    /// Unroll only loops whose hints ask for it
    #[arg(long)]
    disable_loop_unrolling: bool,
    /// What a call may cost and still be inlined [default: 225]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    inline_threshold: Option<i32>,
}

/// Each pass with its parameters, and what it does.
pub fn listing() -> String {
    let entry = |pass: &Pass| {
        let parameters =
            if pass.parameters.is_empty() { String::new() } else { format!("<{}>", pass.parameters.join(";")) };
        format!("  {}{parameters}\n      {}\n", pass.name, pass.summary)
    };
    let of = |is_module| {
        PASSES.iter().filter(|pass| matches!(pass.run, Run::Module(_)) == is_module).map(entry).collect::<String>()
    };
    let conditions: String =
        CONDITIONS.iter().map(|one| format!("  <{}>\n      {}\n", one.name, one.summary)).collect();
    format!(
        "Module passes:\n{}Function passes:\n{}Conditions, for any function pass:\n{conditions}",
        of(true),
        of(false)
    )
}

impl Args {
    pub fn pipeline(&self) -> Result<Pipeline, PipelineError> {
        let text = self.passes.as_deref().or(self.level.as_deref());
        let mut pipeline = text.map(Pipeline::parse).transpose()?.unwrap_or_default();
        self.target_cpu.iter().try_for_each(|level| pipeline.retarget(level))?;
        self.internalize_public_api_list.iter().try_for_each(|glob| pipeline.preserve(glob))?;
        if self.strip_debug {
            pipeline.start_with("strip-debug")?;
        }
        let no_slp = (self.vectorize_slp == Some(false)).then_some("slp-vectorizer");
        self.opt_disable.iter().map(String::as_str).chain(no_slp).try_for_each(|name| pipeline.disable(name))?;
        // As in LLVM, zero forces nothing.
        let forced = |name, number: Option<u32>| {
            number.filter(|&number| number > 0).map(|number| format!("loop-vectorize.{name}={number}"))
        };
        let settings = [
            (self.vectorize_loops == Some(false)).then(|| "loop-vectorize.vectorize-forced-only".into()),
            forced("width", self.force_vector_width),
            forced("interleave", self.force_vector_interleave),
            self.slp_threshold.map(|threshold| format!("slp-vectorizer.threshold={threshold}")),
            self.inline_threshold.map(|threshold| format!("inline.threshold={threshold}")),
            self.disable_loop_unrolling.then(|| "loop-unroll.forced-only".into()),
            self.disable_loop_unrolling.then(|| "loop-unroll-full.forced-only".into()),
        ];
        settings.into_iter().flatten().try_for_each(|setting| pipeline.tune(&setting))?;
        Ok(pipeline)
    }
}
