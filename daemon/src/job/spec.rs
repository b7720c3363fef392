//! A job as it is asked for: what a client sends, and what the job store keeps.

use std::path::{Path, PathBuf};

use irmill_passes::Pipeline;
use serde::{Deserialize, Serialize};

use crate::compare::{CompareSpec, Comparer, Sides};
use crate::inputs::{Filter, Found, find};
use crate::job::bench::{BenchSpec, Contest};
use crate::report::snapshot::JobStatus;
use crate::system::halt::Halt;
use crate::{Cache, Destination, Failure, Files, Format, Outside, Place, Recipe, WirePath, shown};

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

impl JobSpec {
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

    pub fn find_inputs(&self, destination: &Destination) -> Result<Found, Failure> {
        find(&self.folder.0, &self.input_paths(), destination, &Filter::new(&self.include, &self.exclude)?)
    }

    /// The jobs within this one, of which only the configuration counts.
    fn sides(&mut self) -> &mut [Self] {
        match &mut self.compare {
            Some(CompareSpec { sides: Sides::Configurations(sides), .. }) => &mut sides[..],
            _ => self.bench.as_mut().map_or(&mut [], |bench| &mut bench.with),
        }
    }

    /// Adds the files that the configuration reads.
    pub(super) fn name_settings(&self, folder: &Path, files: &mut Files) {
        self.config.iter().for_each(|config| files.reads(&folder.join(&config.0)));
        if let Some(outside) = &self.outside {
            files.reads(&outside.program.0);
            outside.arguments.iter().for_each(|argument| files.reads(&outside.folder.0.join(argument)));
        }
        self.clone().sides().iter().for_each(|side| side.name_settings(folder, files));
    }

    fn attach(&mut self, halt: &Halt) {
        self.outside.iter_mut().for_each(|outside| outside.halt = halt.clone());
        self.sides().iter_mut().for_each(|side| side.attach(halt));
    }

    pub fn recipe(&self) -> Result<Recipe, Failure> {
        let (mut spec, halt) = (self.clone(), Halt::default());
        spec.attach(&halt);
        let (pipeline, destination) = (self.pipeline()?, self.destination()?);
        let is_contest = self.compare.is_some() || self.bench.is_some();
        if is_contest && (self.output.is_some() || self.series.is_some()) {
            return Err(Failure::new("a comparison or a bench has no output, and no series"));
        }
        self.series.iter().try_for_each(|name| crate::series::check_name(name))?;
        // What an outside program does depends on libraries, plugins and files that no key can cover.
        let is_cached = !self.no_cache && self.conversion.is_none() && self.outside.is_none() && !is_contest;
        // A point is to have the time of the whole corpus.
        let is_cached = is_cached && self.series.is_none();
        Ok(Recipe {
            comparer: spec.compare.as_ref().map(|compare| Comparer::new(&spec, compare)).transpose()?,
            contest: spec.bench.as_ref().map(|bench| Contest::new(&spec, bench)).transpose()?,
            is_measured: self.series.is_some(),
            outside: spec.outside,
            pipeline,
            destination,
            all_candidates: self.all_candidates,
            halt,
            verify: self.verify,
            check: self.check,
            cache: if is_cached { Cache::from_environment()? } else { None },
        })
    }

    pub fn destination(&self) -> Result<Destination, Failure> {
        let Some(WirePath(typed)) = &self.output else { return Ok(Destination::Nowhere) };
        let path = if typed == Path::new("-") { typed.clone() } else { self.folder.0.join(typed) };
        let is_archive = path.as_os_str().as_encoded_bytes().ends_with(b".irm") || Place::of(&path).is_stream();
        match (self.conversion.map_or(is_archive, |to| to == Conversion::ToArchive), self.text) {
            (true, true) => Err(Failure::new("-S writes text into a folder, and an archive holds no text")),
            (true, false) => Ok(Destination::archive(&path)),
            (false, _) => Destination::folder(&path, Format::text_if(self.text)),
        }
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

    /// The parts of a status that are known before the inputs are.
    pub fn status(&self) -> JobStatus {
        JobStatus {
            priority: self.priority,
            inputs: self.inputs.iter().map(|path| shown(&path.0)).collect(),
            configuration: self.configuration(),
            output: self.output.as_ref().map(|path| shown(&path.0)),
            label: self.run_label.as_ref().map(|label| irmill_ir::printable(label.as_bytes())),
            series: self.series.clone(),
            submitted: std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            ..JobStatus::default()
        }
    }
}
