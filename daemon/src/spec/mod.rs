//! A job as it is asked for: what a client sends, and what the job store keeps.

mod config;
mod contests;

use std::path::{Path, PathBuf};

use irmill_passes::Pipeline;
use serde::{Deserialize, Serialize};

pub use config::read_config;
pub use contests::{BenchSpec, CompareSpec, Focus, Limits, Sides, Tools};

use crate::inputs::{Filter, Found, find};
use crate::system::halt::Halt;
use crate::{Failure, Outside, WirePath};

/// The pipeline of a job that names none.
const DEFAULT_PIPELINE: &str = "default<O2>";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JobSpec {
    /// What relative paths start from. They stay as typed, since a text module may take its name from its path.
    pub folder: WirePath,
    pub inputs: Vec<WirePath>,
    /// Globs over the names of modules; see [`Filter`].
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub passes: Option<String>,
    pub disable: Vec<String>,
    /// Each as `PASS.PARAMETER`, or `PASS.PARAMETER=NUMBER`.
    pub tune: Vec<String>,
    pub target_cpu: Option<String>,
    /// An optimizer to run in place of a pipeline.
    pub outside: Option<Outside>,
    /// The `llc` and `llvm-mca` that a configuration file names.
    #[serde(skip)]
    pub tools: std::collections::BTreeMap<String, WirePath>,
    /// Makes the job a comparison, which has configurations of its own and no output.
    pub compare: Option<CompareSpec>,
    /// Makes the job a bench, which is the same in that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bench: Option<BenchSpec>,
    /// The series that the job's figures become the next point of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
    /// What the user calls the job, and its point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_label: Option<String>,
    /// Makes the job one that runs no pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversion: Option<Conversion>,
    /// The file that the configuration was read from, which no output may replace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<WirePath>,
    /// How the configuration is shown, if not by `passes`.
    pub label: Option<String>,
    pub output: Option<WirePath>,
    pub text: bool,
    pub verify: bool,
    pub check: bool,
    pub no_cache: bool,
    /// Whether the report lists every candidate for vectorization, however many there are.
    pub all_candidates: bool,
    pub priority: i32,
    pub paused: bool,
    /// The most workers that it takes at once.
    pub workers: Option<std::num::NonZero<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Conversion {
    /// The output is an archive, whatever its name.
    ToArchive,
    ToFolder,
}

/// What a configuration does to a module.
pub(crate) enum Optimization {
    Pipeline(Pipeline),
    Outside(Outside),
}

impl JobSpec {
    pub(crate) fn optimization(&self) -> Result<Optimization, Failure> {
        // This also refuses an outside program that comes with passes.
        let pipeline = self.pipeline()?;
        Ok(self.outside.clone().map_or(Optimization::Pipeline(pipeline), Optimization::Outside))
    }

    pub fn pipeline(&self) -> Result<Pipeline, Failure> {
        if self.conversion.is_some() {
            return Ok(Pipeline::default());
        }
        if self.outside.is_some() {
            let is_tuned =
                self.passes.is_some() || self.target_cpu.is_some() || self.disable.len() + self.tune.len() > 0;
            let refusal = "an outside `command` goes with no `passes`, `disable`, `tune` or `target-cpu`";
            return if is_tuned { Err(Failure::new(refusal)) } else { Ok(Pipeline::default()) };
        }
        let mut pipeline = Pipeline::parse(self.passes.as_deref().unwrap_or(DEFAULT_PIPELINE)).map_err(Failure::new)?;
        self.disable.iter().try_for_each(|name| pipeline.disable(name)).map_err(Failure::new)?;
        self.tune.iter().try_for_each(|setting| pipeline.tune(setting)).map_err(Failure::new)?;
        self.target_cpu.iter().try_for_each(|level| pipeline.retarget(level)).map_err(Failure::new)?;
        Ok(pipeline)
    }

    fn input_paths(&self) -> Vec<PathBuf> {
        self.inputs.iter().map(|path| path.0.clone()).collect()
    }

    pub(crate) fn find_inputs(&self, output: Option<&Path>) -> Result<Found, Failure> {
        find(&self.folder.0, &self.input_paths(), output, &Filter::new(&self.include, &self.exclude)?)
    }

    /// The jobs within this one, of which only the configuration counts.
    fn sides(&mut self) -> &mut [Self] {
        match &mut self.compare {
            Some(CompareSpec { sides: Sides::Configurations(sides), .. }) => &mut sides[..],
            _ => self.bench.as_mut().map_or(&mut [], |bench| &mut bench.with),
        }
    }

    /// The files that the configuration reads. Relative paths start from `folder`.
    pub(crate) fn settings(&self, folder: &Path) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(self.config.iter().map(|config| folder.join(&config.0)));
        if let Some(outside) = &self.outside {
            paths.push(outside.program.0.clone());
            paths.extend(outside.arguments.iter().map(|argument| outside.folder.0.join(argument)));
        }
        paths.extend(self.clone().sides().iter().flat_map(|side| side.settings(folder)));
        paths
    }

    /// Has every outside program of the job end when the job is halted.
    pub(crate) fn attach(&mut self, halt: &Halt) {
        if let Some(CompareSpec { machine_code: Some(Tools { llc, mca }), .. }) = &mut self.compare {
            (llc.halt, mca.halt) = (halt.clone(), halt.clone());
        }
        self.outside.iter_mut().for_each(|outside| outside.halt = halt.clone());
        self.sides().iter_mut().for_each(|side| side.attach(halt));
    }

    /// Equal for two jobs on the same modules.
    pub(crate) fn corpus(&self) -> (Vec<PathBuf>, Vec<String>, Vec<String>) {
        let paths = self.inputs.iter().map(|path| self.folder.0.join(&path.0));
        (paths.collect(), self.include.clone(), self.exclude.clone())
    }

    /// The configuration, as it is shown.
    pub fn configuration(&self) -> String {
        irmill_ir::printable(self.label.as_deref().or(self.passes.as_deref()).unwrap_or(DEFAULT_PIPELINE).as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halting_a_comparison_reaches_its_sides_and_its_code_generator() {
        let program = serde_json::json!({"program": "/a", "arguments": [], "folder": "/", "timeout": 1});
        let (side, tools) =
            (serde_json::json!({"outside": program}), serde_json::json!({"llc": program, "mca": program}));
        let job = serde_json::json!({"compare": {"sides": {"configurations": [side, side]}, "machine_code": tools}});
        let (mut job, halt) = (serde_json::from_value::<JobSpec>(job).unwrap(), Halt::default());
        job.attach(&halt);
        halt.set(Failure::new("cancelled"));
        let Tools { llc, mca } = job.compare.clone().unwrap().machine_code.unwrap();
        let sides = job.sides().iter().flat_map(|side| &side.outside);
        assert_eq!(sides.chain([&llc, &mca]).filter(|program| program.halt.check().is_err()).count(), 4);
    }
}
