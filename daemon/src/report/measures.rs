//! What a job gathers besides its report when it is to become a point of a series.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use irmill_ir::{Module, printable};
use serde::{Deserialize, Serialize};

use super::SlowFunction;
use super::hits::ModuleRate;
use crate::Times;

/// It keeps a point's size from growing with the corpus.
const MOST_FUNCTIONS: usize = 5_000;
/// Past this many, further projects count as one.
const MOST_PROJECTS: usize = 1_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Figures {
    pub modules: u64,
    pub instructions_in: u64,
    pub instructions_out: u64,
    /// The instructions that passes were given, summed over their runs. Zero for an outside optimizer.
    pub work: u64,
    /// Of the processor, in the passes or in an outside optimizer.
    pub seconds: f64,
    /// The most bytes that were resident at the end of a module.
    pub memory: u64,
    pub loops: u64,
    pub avx2_loops: u64,
    pub seeds: u64,
    pub avx2_seeds: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Project {
    #[serde(flatten)]
    pub figures: Figures,
    pub function_times: Times,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionFigures {
    pub module: String,
    pub function: String,
    /// In the output.
    pub instructions: u64,
    pub avx2_loops: u64,
    /// Only of the slowest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
}

/// Of one module.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Measured {
    /// Of its content.
    pub hash: u64,
    pub seconds: f64,
    pub memory: u64,
    pub pace: f64,
    /// Each function of the output, with its instructions.
    pub functions: Vec<(String, u64)>,
}

#[derive(Default)]
pub(crate) struct Measures {
    /// By the first folder in a module's name; a module without one is its own.
    pub projects: BTreeMap<String, Project>,
    /// A sum of hashes, so that the order of the modules does not matter.
    pub corpus: u64,
    paces: Times,
    functions: Vec<FunctionFigures>,
    has_dropped_functions: bool,
}

impl Figures {
    pub(crate) fn add(&mut self, other: &Self) {
        self.modules += other.modules;
        self.instructions_in += other.instructions_in;
        self.instructions_out += other.instructions_out;
        self.work += other.work;
        self.seconds += other.seconds;
        self.memory = self.memory.max(other.memory);
        self.loops += other.loops;
        self.avx2_loops += other.avx2_loops;
        self.seeds += other.seeds;
        self.avx2_seeds += other.avx2_seeds;
    }
}

impl Measured {
    pub fn list_functions(&mut self, module: &Module) {
        let name = |id| printable(module.strings.get(module.global(id).name));
        self.functions =
            module.definitions().map(|id| (name(id), module.frozen(id).instruction_count() as u64)).collect();
    }
}

impl Measures {
    /// A module that fails is still a part of the corpus.
    pub fn add_input(&mut self, module: &str, hash: u64) {
        self.corpus = self.corpus.wrapping_add(xxhash_rust::xxh3::xxh3_64_with_seed(module.as_bytes(), hash));
    }

    pub fn add(&mut self, module: &str, measured: &Measured, figures: &Figures, times: &[u64], rate: &ModuleRate) {
        let name = module.split('/').next().unwrap_or_default();
        let name =
            if self.projects.len() < MOST_PROJECTS || self.projects.contains_key(name) { name } else { "(others)" };
        let project = self.projects.entry(name.into()).or_default();
        project.figures.add(figures);
        times.iter().for_each(|&time| project.function_times.record(time, 1));
        // A module that took longer says more about the machine during the run.
        self.paces.record(measured.pace as u64, 1 + (measured.seconds * 1e3) as u64);

        let loops: BTreeMap<_, _> = rate.functions.iter().map(|one| (&one.function, one.rate.loops.avx2)).collect();
        self.functions.extend(measured.functions.iter().map(|(function, instructions)| FunctionFigures {
            module: module.into(),
            function: function.clone(),
            instructions: *instructions,
            avx2_loops: loops.get(function).copied().unwrap_or(0),
            seconds: None,
        }));
        if self.functions.len() > 2 * MOST_FUNCTIONS {
            keep_largest(&mut self.functions);
            self.has_dropped_functions = true;
        }
    }

    pub fn pace(&self) -> f64 {
        self.paces.quantile(0.5) as f64
    }

    /// The largest and the slowest, and whether that is all.
    pub fn functions(&self, slowest: &[SlowFunction]) -> (Vec<FunctionFigures>, bool) {
        let mut functions = self.functions.clone();
        let is_all = !self.has_dropped_functions && functions.len() <= MOST_FUNCTIONS;
        keep_largest(&mut functions);
        for SlowFunction { module, function, microseconds } in slowest {
            let seconds = Some(microseconds / 1e6);
            match functions.iter_mut().find(|one| one.function == *function && one.module == *module) {
                Some(listed) => listed.seconds = seconds,
                None if is_all => {
                    let (module, function) = (module.clone(), function.clone());
                    functions.push(FunctionFigures { module, function, instructions: 0, avx2_loops: 0, seconds });
                }
                None => {}
            }
        }
        (functions, is_all)
    }
}

fn keep_largest(functions: &mut Vec<FunctionFigures>) {
    let size = |one: &FunctionFigures| Reverse((one.avx2_loops > 0, one.instructions));
    functions.sort_unstable_by(|one, next| {
        (size(one), &one.module, &one.function).cmp(&(size(next), &next.module, &next.function))
    });
    functions.truncate(MOST_FUNCTIONS);
}
