//! A series is the same corpus, measured again and again. Each run adds a [`Point`] to the [`Shelf`]; [`find_steps`]
//! tells where a [`Metric`] really moved, and [`movers`] which parts of the work did.

mod movers;
mod shelf;
mod steps;

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

pub use movers::{Mover, movers};
pub(crate) use shelf::check_name;
pub use shelf::{Series, Shelf};
pub use steps::{Step, find_steps};

use crate::report::measures::{Figures, FunctionFigures, Measures};
use crate::report::{PassReport, Report};
use crate::{Failure, build_id};

const FORMAT: u32 = 1;

/// One run. Its `details` are kept apart, so that a long series is read quickly.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Point {
    pub format: u32,
    /// Letters, digits and `-`.
    pub id: String,
    pub label: String,
    /// Microseconds since the Unix epoch. Points are in the order of this.
    pub date: u64,
    /// As it was typed.
    pub configuration: String,
    /// A hash of the pipeline, or of an outside optimizer's command line.
    pub pipeline: String,
    /// That of irmill. Empty for an outside optimizer, whose build cannot be known.
    pub build: String,
    /// A hash of the modules' names and content.
    pub corpus: String,
    /// The nanoseconds that a fixed piece of work took between the modules. It rises when the machine is slow.
    pub pace: f64,
    pub failed: u64,
    /// Of one function. Zero for an outside optimizer.
    pub p50_microseconds: f64,
    pub p99_microseconds: f64,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Details>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub projects: BTreeMap<String, crate::report::measures::Project>,
    pub passes: Vec<PassReport>,
    /// The largest and the slowest.
    pub functions: Vec<FunctionFigures>,
    /// Whether a function that is not listed is not in the output.
    pub lists_all_functions: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Seconds,
    InstructionsOut,
    Work,
    Avx2Loops,
    Memory,
    Failed,
}

impl Metric {
    pub const ALL: [Self; 6] =
        [Self::Seconds, Self::InstructionsOut, Self::Work, Self::Avx2Loops, Self::Memory, Self::Failed];

    pub fn title(self) -> &'static str {
        ["compile time", "instructions", "work", "AVX2 loops", "memory", "failed modules"][self as usize]
    }

    /// Whether a second run would give the same figure.
    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Seconds | Self::Memory)
    }

    /// `None` where it is not known.
    pub fn of(self, point: &Point) -> Option<f64> {
        if self == Self::Failed { Some(point.failed as f64) } else { self.among(&point.figures) }
    }

    fn among(self, figures: &Figures) -> Option<f64> {
        match self {
            Self::Seconds => Some(figures.seconds).filter(|&seconds| seconds > 0.0),
            Self::InstructionsOut => Some(figures.instructions_out as f64),
            Self::Work => Some(figures.work as f64).filter(|&work| work > 0.0),
            Self::Avx2Loops => Some(figures.avx2_loops as f64),
            Self::Memory => Some(figures.memory as f64).filter(|&bytes| bytes > 0.0),
            Self::Failed => None,
        }
    }
}

impl Point {
    pub(crate) fn new(
        id: String,
        label: Option<String>,
        configuration: String,
        report: &Report,
        measures: &Measures,
    ) -> Result<Self, Failure> {
        let (now, mut figures) = (std::time::SystemTime::now(), Figures::default());
        measures.projects.values().for_each(|project| figures.add(&project.figures));
        let (functions, lists_all_functions) = measures.functions(&report.slowest);
        let details = Details {
            projects: measures.projects.clone(),
            passes: report.passes.clone(),
            functions,
            lists_all_functions,
        };
        Ok(Self {
            format: FORMAT,
            id,
            label: label.unwrap_or_else(|| humantime::format_rfc3339_seconds(now).to_string()),
            date: now.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64,
            configuration,
            pipeline: format!("{:016x}", xxhash_rust::xxh3::xxh3_64(report.pipeline.as_bytes())),
            build: if report.unknown.is_empty() { build_id()? } else { String::new() },
            corpus: format!("{:016x}", measures.corpus),
            pace: measures.pace(),
            failed: report.failed.len() as u64,
            p50_microseconds: report.function_microseconds.p50,
            p99_microseconds: report.function_microseconds.p99,
            figures,
            details: Some(Box::new(details)),
        })
    }

    /// Whether the same code is known to have done the same work for both.
    fn repeats(&self, other: &Self) -> bool {
        !self.build.is_empty() && (&self.build, &self.pipeline) == (&other.build, &other.pipeline)
    }
}
