//! What the threader's `resolve` solver gains and costs beside `quick`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::command;
use crate::process::{median, output};

#[derive(clap::Args)]
pub struct Options {
    /// A folder made by `corpus`
    corpus: PathBuf,
}

pub fn compare(irmill: &Path, options: &Options) -> Result<()> {
    println!("| Solver | Paths threaded | Time in the pass | Instructions out |\n|---|--:|--:|--:|");
    for solver in ["quick", "resolve"] {
        let passes = format!("sroa,early-cse,simplifycfg,instcombine,jump-threading<{solver}>,simplifycfg,adce");
        let run = || -> Result<(Value, Value)> {
            let report = output(command!(
                irmill,
                "run",
                options.corpus.join("ir"),
                "--passes",
                &passes,
                "-j1",
                "--no-cache",
                "--json"
            ))?;
            let report: Value = serde_json::from_slice(&report)?;
            let pass = report["passes"].as_array().into_iter().flatten().find(|pass| pass["name"] == "jump-threading");
            Ok((pass.context("the threader did not run")?.clone(), report["instructions_out"].clone()))
        };
        let (pass, instructions) = run()?;
        let seconds = median(|| run()?.0["seconds"].as_f64().context("the pass has no time"))?;
        println!("| `{solver}` | {} | {:.0} ms | {instructions} |", pass["counters"]["paths threaded"], 1e3 * seconds);
    }
    Ok(())
}
