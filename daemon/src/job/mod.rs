//! A job: a [`JobSpec`] gives the inputs and the `recipe`, which takes each module from the `cache`, or through the
//! passes or an outside program.
//!
//! An `execution` does that on a pool, largest module first, while the job's `life` keeps its state. `local` runs one
//! in this process, and the daemon runs many.

pub(crate) mod bench;
pub(crate) mod cache;
pub(crate) mod execution;
pub(crate) mod helper;
pub(crate) mod inspect;
pub(crate) mod life;
pub(crate) mod local;
pub(crate) mod monitor;
pub(crate) mod recipe;

use crate::inputs::Found;
use crate::report::snapshot::JobStatus;
use crate::{Failure, Files, Input, JobSpec, Recipe};

pub struct Job {
    pub(crate) spec: JobSpec,
    pub inputs: Vec<Input>,
    pub(crate) recipe: Recipe,
    /// What it reads and writes. A command adds its own files before the job starts.
    pub files: Files,
    /// How the job describes itself in snapshots.
    pub(crate) status: JobStatus,
    /// Part of the names of its temporary files, by which another process can clear them away.
    pub(crate) tag: String,
    /// Whether its modules go to child processes.
    pub(crate) is_isolated: bool,
}

impl Job {
    /// Finds the inputs. Fails if an output would replace one of them, or another output.
    pub fn new(spec: JobSpec) -> Result<Self, Failure> {
        let recipe = Recipe::new(&spec)?;
        let found = spec.find_inputs(recipe.destination.path())?;
        let status =
            JobStatus { modules: found.inputs.len() as u64, skipped: found.skipped.clone(), ..JobStatus::of(&spec) };
        Self::of(spec, recipe, found, status, format!("{:08x}-", fastrand::u32(..)))
    }

    pub(crate) fn of(
        spec: JobSpec,
        recipe: Recipe,
        found: Found,
        status: JobStatus,
        tag: String,
    ) -> Result<Self, Failure> {
        let mut files = Files::of_search(&found);
        spec.settings(&spec.folder.0).iter().for_each(|path| files.reads(path));
        recipe.destination.claim(&found, &mut files)?;
        Ok(Self { spec, inputs: found.inputs, recipe, files, status, tag, is_isolated: false })
    }
}
