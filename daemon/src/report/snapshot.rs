//! All that a dashboard shows at one moment. A [`Snapshot`] comes from a daemon's [`Client`](crate::Client), from the
//! [`Watcher`](crate::Watcher) of a run in this process, or from a saved report.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{JobSpec, Report, shown};

pub type JobId = u64;

/// What a snapshot is to hold. The default is the cheapest: the sum of all jobs, without the long lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// Whose report it holds. Without one, the sum of all jobs.
    pub job: Option<JobId>,
    /// Whether the report has the `modules` of its `hit_rates`.
    pub sites: bool,
    /// Whether the report has its `spans`.
    pub spans: bool,
    /// Whether the report has its `comparison`.
    pub comparison: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// Seconds since the pool started. Rates are differences over this clock.
    pub uptime: f64,
    /// Fresh input instructions since the pool started, over all jobs.
    pub instructions: u64,
    /// Oldest first.
    pub jobs: Vec<JobStatus>,
    pub report: Report,
    /// Empty for a saved report.
    pub workers: Vec<WorkerStatus>,
    /// `None` for a saved report.
    pub system: Option<SystemStatus>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobState {
    /// None of its modules has been started.
    #[default]
    Queued,
    Running,
    Paused,
    /// Every module has had its turn, though some may have failed.
    Done,
    /// The job as a whole could not go on.
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobStatus {
    pub id: JobId,
    pub state: JobState,
    /// Higher goes first.
    pub priority: i32,
    /// These three are as they were typed.
    pub inputs: Vec<String>,
    pub configuration: String,
    pub output: Option<String>,
    pub modules: u64,
    /// Cached and failed ones too.
    pub modules_done: u64,
    pub modules_cached: u64,
    pub modules_failed: u64,
    /// What the search for modules passed over.
    pub skipped: crate::Skipped,
    /// The size of the input, which is the better measure of progress.
    pub bytes: u64,
    pub bytes_done: u64,
    /// Input instructions so far, cached ones too.
    pub instructions: u64,
    pub instructions_out: u64,
    pub avx2_loops: u64,
    /// Once it is done, a comparison's verdict, or the fastest configuration of a bench.
    pub verdict: Option<String>,
    pub label: Option<String>,
    pub series: Option<String>,
    /// In seconds since the Unix epoch.
    pub submitted: u64,
    /// How long some worker has been on it.
    pub seconds: f64,
    /// Why the job failed.
    pub error: Option<String>,
}

/// What can be done to a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Modules in work are finished, and no other is started.
    Pause,
    Resume,
    Cancel,
    Priority(i32),
    /// Forgets a job that has ended.
    Remove,
}

/// All counts are since the pool started.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkerStatus {
    /// `None` while it is idle.
    pub activity: Option<Activity>,
    /// The module in work included.
    pub busy_seconds: f64,
    pub modules: u64,
    /// The tasks of large modules that it has done, and those of them that it took from another worker's deque.
    #[serde(default)]
    pub tasks: u64,
    pub steals: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    pub job: JobId,
    pub module: String,
    /// Since the module was started.
    pub seconds: f64,
    /// Whether the module is another worker's.
    #[serde(default)]
    pub helping: bool,
}

/// Sizes are in bytes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SystemStatus {
    pub pid: u32,
    pub cores: usize,
    /// Of this process since it started, over all cores.
    pub cpu_seconds: f64,
    /// Of this process since the reading before; 100 is one core.
    pub cpu_percent: f64,
    /// Resident in this process.
    pub memory: u64,
    pub memory_total: u64,
    pub memory_budget: u64,
    /// The estimate for the modules in work, which the budget limits.
    pub memory_reserved: u64,
    /// Whether a module waits for memory.
    pub holding_back: bool,
}

impl Snapshot {
    /// A saved report, as one job that is done.
    pub fn of_report(report: Report) -> Self {
        let job = JobStatus {
            id: 1,
            state: JobState::Done,
            configuration: report.pipeline.clone(),
            modules: report.modules,
            modules_done: report.modules,
            modules_cached: report.cached.modules,
            modules_failed: report.failed.len() as u64,
            instructions: report.instructions_in,
            instructions_out: report.instructions_out,
            avx2_loops: report.loops.avx2,
            seconds: report.seconds.wall,
            ..JobStatus::default()
        };
        let (uptime, instructions) = (report.seconds.wall, report.fresh.instructions_in);
        Self { uptime, instructions, jobs: vec![job], report, ..Self::default() }
    }
}

impl JobState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Done | Self::Failed | Self::Cancelled)
    }
}

impl fmt::Display for JobState {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

impl JobStatus {
    /// The parts of a status that are known before the inputs are.
    pub fn of(spec: &JobSpec) -> Self {
        Self {
            priority: spec.priority,
            inputs: spec.inputs.iter().map(|path| shown(&path.0)).collect(),
            configuration: spec.configuration(),
            output: spec.output.as_ref().map(|path| shown(&path.0)),
            label: spec.run_label.as_ref().map(|label| irmill_ir::printable(label.as_bytes())),
            series: spec.series.clone(),
            submitted: std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            ..Self::default()
        }
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        match self.bytes {
            0 => self.modules_done as f64 / self.modules.max(1) as f64,
            bytes => self.bytes_done as f64 / bytes as f64,
        }
    }

    /// At its pace so far. `None` unless it is running, and has done something.
    pub fn seconds_left(&self) -> Option<f64> {
        let progress = self.progress();
        (self.state == JobState::Running && progress > 0.0).then(|| self.seconds * (1.0 - progress) / progress)
    }
}

impl Scope {
    /// All lists, of the sum of all jobs.
    pub const WHOLE: Self = Self { job: None, sites: true, spans: true, comparison: true };

    /// A copy of `report` that holds what is asked for. `report` is as it was afterwards.
    pub(crate) fn copy(self, report: &mut Report) -> Report {
        use std::mem::take;
        let lists = (take(&mut report.hit_rates.modules), take(&mut report.spans), take(&mut report.comparison));
        let mut copy = report.clone();
        (report.hit_rates.modules, report.spans, report.comparison) = lists;
        if self.sites {
            copy.hit_rates.modules.clone_from(&report.hit_rates.modules);
        }
        if self.comparison {
            copy.comparison.clone_from(&report.comparison);
        }
        if self.spans {
            copy.spans.clone_from(&report.spans);
        }
        copy
    }
}
