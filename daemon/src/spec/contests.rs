//! What a comparison and a bench are asked to do.

use std::num::NonZero;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::JobSpec;
use crate::outside::{DEFAULT_TIMEOUT_SECONDS, find_program};
use crate::{Failure, Outside, WirePath};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BenchSpec {
    /// Of these jobs, only the configuration counts.
    pub with: Vec<JobSpec>,
    pub rounds: NonZero<u16>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompareSpec {
    pub sides: Sides,
    #[serde(default)]
    pub limits: Limits,
    /// How often each side optimizes each module. Once by default.
    pub repeats: Option<NonZero<u32>>,
    /// Whether each changed function gets its diff.
    #[serde(default)]
    pub diffs: bool,
    pub focus: Option<Focus>,
    /// With these, changed functions are judged by their machine code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine_code: Option<Tools>,
}

/// Past any of these, the verdict is `regressed`. All but the counts are in percent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// A function's cost must move by more than this for it to have regressed or improved.
    pub tolerance: f64,
    pub cost: f64,
    pub lost_loops: u64,
    pub regressed: Option<u64>,
    pub size: Option<f64>,
    pub work: Option<f64>,
    pub time: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { tolerance: 1.0, cost: 0.0, lost_loops: 0, regressed: None, size: None, work: None, time: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sides {
    /// Base and new. Of these jobs, only the configuration counts.
    Configurations(Box<[JobSpec; 2]>),
    /// The new result. The job's inputs are the base.
    Saved(WirePath),
}

/// Narrows a comparison to one function, whose diff is then whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Focus {
    /// Mangled.
    pub function: String,
    pub module: Option<String>,
    pub reproducer: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tools {
    pub llc: Outside,
    pub mca: Outside,
}

impl Tools {
    /// Those that a configuration names, or else those in `PATH`.
    pub fn find(configurations: &[JobSpec]) -> Result<Self, Failure> {
        let folder = std::env::current_dir().map_err(|error| Failure::at(Path::new("."), error))?;
        let tool = |name: &str| {
            let named = configurations.iter().find_map(|spec| spec.tools.get(name).cloned());
            let in_path = || {
                [&format!("{name}-22"), name]
                    .into_iter()
                    .find_map(|name| find_program(name, &folder).ok())
                    .map(WirePath)
            };
            let lack = || {
                Failure::new(format!(
                    "--machine-code needs `{name}`, which is not in PATH; install LLVM 22, or name it in a side's configuration file as `{name} = \"…\"`"
                ))
            };
            let program = named.or_else(in_path).ok_or_else(lack)?;
            Ok::<_, Failure>(Outside {
                program,
                arguments: Vec::new(),
                folder: WirePath(folder.clone()),
                timeout: DEFAULT_TIMEOUT_SECONDS,
                halt: Default::default(),
            })
        };
        Ok(Self { llc: tool("llc")?, mca: tool("llvm-mca")? })
    }
}
