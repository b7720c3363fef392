//! A job on a Slurm cluster with a shared file system: [`Cluster::run`] submits one task for each shard, submits again
//! those that fail, and merges what they made. Each task starts at [`Task::open`].
//!
//! They meet in one folder. It holds the plan, and for each shard its log, its archive and, written last, its report.

mod scheduler;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use irmill_archive::{Archive, Segment};
use serde::{Deserialize, Serialize};

use crate::inputs::sort_for_work;
use crate::outputs::Output;
use crate::system::lock;
use crate::{Destination, Failure, Input, Job, JobSpec, Place, Report, Shard, StagedFile, WirePath, shown};
use scheduler::Array;

/// The hidden command of the binary that a task runs.
pub const TASK_COMMAND: &str = "slurm-task";
const ATTEMPTS: usize = 3;
/// The scheduler is asked ever less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How long the scheduler may give no answer.
const PATIENCE: Duration = Duration::from_secs(600);

/// The array that is under way, for [`cancel_array`].
static ARRAY: Mutex<Option<Array>> = Mutex::new(None);

/// For a process that is about to end by a signal.
pub fn cancel_array() {
    lock(&ARRAY).take().into_iter().for_each(|array| array.cancel());
}

#[derive(Serialize, Deserialize)]
struct Plan {
    spec: JobSpec,
    shards: usize,
    /// Of the inputs, which every task must find alike.
    fingerprint: String,
    memory_budget: Option<u64>,
}

pub struct Cluster {
    pub shards: NonZero<usize>,
    pub cpus_per_task: Option<NonZero<usize>>,
    pub memory_budget: Option<u64>,
    /// More options for `sbatch`.
    pub options: Vec<OsString>,
}

fn fingerprint(inputs: &[Input]) -> String {
    let mut hasher = blake3::Hasher::new();
    for input in inputs {
        hasher.update(input.name.as_os_str().as_bytes()).update(&[0]).update(&input.size.to_le_bytes());
    }
    hasher.finalize().to_string()
}

/// The folder in which a job's tasks meet.
struct Meeting(PathBuf);

impl Meeting {
    fn plan(&self) -> PathBuf {
        self.0.join("plan.json")
    }

    fn file(&self, shard: usize, extension: &str) -> PathBuf {
        self.0.join(format!("{shard}.{extension}"))
    }

    /// What the temporary files of its tasks are known by.
    fn tag(&self) -> String {
        blake3::hash(self.0.as_os_str().as_bytes()).to_hex()[..8].into()
    }

    fn unfinished(&self, shards: usize) -> Vec<usize> {
        (1..=shards).filter(|&shard| !self.file(shard, "json").exists()).collect()
    }
}

impl Cluster {
    /// `tell` is given a line whenever there is news.
    pub fn run(&self, job: Job, tell: impl Fn(&str)) -> Result<Report, Failure> {
        let (Job { spec, mut inputs, recipe, files, .. }, started) = (job, Instant::now());
        let (shards, fingerprint) = (self.shards.get().min(inputs.len()), fingerprint(&inputs));
        sort_for_work(&mut inputs);
        let output = Output::open(&recipe.destination, files, "", None)?;
        let meeting = meet_beside(&recipe.destination)?;
        let spec = JobSpec { folder: WirePath(std::env::current_dir().map_err(Failure::new)?), ..spec };
        let plan = serde_json::to_vec(&Plan { spec, shards, fingerprint, memory_budget: self.memory_budget });
        fs::write(meeting.plan(), plan.expect("plain data")).map_err(|error| Failure::at(&meeting.0, error))?;

        let outcome = self.see_through(&meeting, shards, &tell);
        cancel_array();
        recipe.destination.sweep(&inputs, &meeting.tag());
        outcome?;
        let mut report = recipe.empty_report(0);
        for shard in 1..=shards {
            let path = meeting.file(shard, "json");
            let json = fs::read(&path).map_err(|error| Failure::at(&path, error))?;
            report.merge_shard(Report::from_json(&json).map_err(|error| Failure::at(&path, error))?);
        }
        if let Destination::Archive(_) = recipe.destination {
            gather(&meeting, shards, &inputs, &report, &output)?;
        }
        output.finish(&inputs)?;
        _ = fs::remove_dir_all(&meeting.0);
        report.summarize(started.elapsed());
        Ok(report)
    }

    fn see_through(&self, meeting: &Meeting, shards: usize, tell: &impl Fn(&str)) -> Result<(), Failure> {
        let mut options: Vec<OsString> =
            self.cpus_per_task.map(|cpus| format!("--cpus-per-task={cpus}").into()).into_iter().collect();
        options.extend_from_slice(&self.options);
        let mut left = meeting.unfinished(shards);
        for attempt in 1..=ATTEMPTS {
            let id = scheduler::submit(&meeting.0, &left, &options).inspect_err(|_| {
                _ = (attempt == 1).then(|| fs::remove_dir_all(&meeting.0));
            })?;
            *lock(&ARRAY) = Some(id.clone());
            let again = if attempt > 1 { " again" } else { "" };
            tell(&format!(
                "Submitted {} of {shards} shards{again} as Slurm job {id}, in {}",
                left.len(),
                shown(&meeting.0)
            ));
            left = wait(meeting, shards, &id, tell)?;
            *lock(&ARRAY) = None;
            if left.is_empty() {
                return Ok(());
            }
        }
        let log = meeting.file(left[0], "log");
        let text = fs::read_to_string(&log).unwrap_or_default();
        let last = text.lines().next_back().unwrap_or("it left no message; is this folder shared with the nodes?");
        let (count, last) = (left.len(), irmill_ir::printable(last.as_bytes()));
        Err(Failure::at(&log, format!("{count} of {shards} shards failed {ATTEMPTS} times, this one with: {last}")))
    }
}

/// An absolute path on the file system of the output, which the nodes share.
fn meet_beside(destination: &Destination) -> Result<Meeting, Failure> {
    let parent = match destination {
        Destination::Archive(path) if !Place::of(path).is_stream() => path.parent().unwrap_or(path),
        Destination::Folder(folder, _) => folder,
        _ => Path::new(""),
    };
    let parent = std::env::current_dir().map_err(Failure::new)?.join(parent);
    let folder = tempfile::Builder::new().prefix("irmill-slurm-").tempdir_in(&parent);
    Ok(Meeting(folder.map_err(|error| Failure::at(&parent, error))?.keep()))
}

/// Returns the shards that have no report once the array has ended.
fn wait(meeting: &Meeting, shards: usize, array: &Array, tell: &impl Fn(&str)) -> Result<Vec<usize>, Failure> {
    let (mut pause, mut last_answer) = (Duration::from_millis(250), Instant::now());
    let mut told = meeting.unfinished(shards).len();
    loop {
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 5 / 4);
        let (is_active, left) = (array.is_active(), meeting.unfinished(shards));
        if std::mem::replace(&mut told, left.len()) != left.len() {
            tell(&format!("{} of {shards} shards are done", shards - left.len()));
        }
        match is_active {
            _ if left.is_empty() => return Ok(left),
            Ok(false) => return Ok(left),
            Ok(true) => last_answer = Instant::now(),
            Err(failure) if last_answer.elapsed() > PATIENCE => return Err(failure),
            Err(_) => {}
        }
    }
}

/// Copies the shards' modules in the order of `inputs`, which is the order in which one machine writes them.
fn gather(meeting: &Meeting, shards: usize, inputs: &[Input], report: &Report, output: &Output) -> Result<(), Failure> {
    let open = |path: &Path| Archive::open(path).map_err(|error| Failure::at(path, error));
    // A shard whose modules all failed has no archive.
    let paths: Vec<PathBuf> =
        (1..=shards).map(|shard| meeting.file(shard, "irm")).filter(|path| path.exists()).collect();
    let mut places = HashMap::new();
    for (index, path) in paths.iter().enumerate() {
        places.extend(open(path)?.entries().iter().map(|entry| (entry.name.clone(), (index, entry.clone()))));
    }
    if places.len() + report.failed.len() != inputs.len() {
        return Err(Failure::at(&meeting.0, "the shards' archives do not hold the modules that their reports list"));
    }
    for (position, input) in inputs.iter().enumerate() {
        // There may be more shards than a process can keep open.
        let copy = |(index, entry): (usize, irmill_archive::Entry)| {
            let bytes = Archive::copy_from(&paths[index], &entry).map_err(|error| Failure::at(&paths[index], error))?;
            Ok::<_, Failure>(Segment { entry, bytes: bytes.into() })
        };
        output.put(position, places.remove(input.name.as_os_str().as_bytes()).map(copy).transpose()?)?;
    }
    Ok(())
}

/// One shard, on the node that Slurm gave it.
pub struct Task {
    pub workers: Option<NonZero<usize>>,
    pub memory_budget: Option<u64>,
    report: PathBuf,
}

impl Task {
    /// Moves to the folder that the job was submitted from.
    pub fn open(folder: &Path) -> Result<(Self, Job), Failure> {
        let (meeting, setting) =
            (Meeting(folder.to_owned()), |name| std::env::var(name).ok()?.parse::<NonZero<usize>>().ok());
        let json = fs::read(meeting.plan()).map_err(|error| Failure::at(&meeting.plan(), error))?;
        let plan: Plan = serde_json::from_slice(&json).map_err(|error| Failure::at(&meeting.plan(), error))?;
        let number =
            setting("SLURM_ARRAY_TASK_ID").ok_or_else(|| Failure::new("this is not a task of a job array"))?.get();
        std::env::set_current_dir(&plan.spec.folder.0).map_err(|error| Failure::at(&plan.spec.folder.0, error))?;
        let mut job = Job::new(plan.spec)?;
        if fingerprint(&job.inputs) != plan.fingerprint {
            return Err(Failure::new("the inputs are not those that were submitted"));
        }
        job.inputs = Shard { number, count: plan.shards }.select(job.inputs);
        // Every task skips the same, which the merged report counts once.
        if number > 1 {
            job.status.skipped = Default::default();
        }
        job.tag = format!("{}{number}-", meeting.tag());
        if let Destination::Archive(path) = &mut job.recipe.destination {
            *path = meeting.file(number, "irm");
        }
        let (workers, report) = (setting("SLURM_CPUS_ON_NODE"), meeting.file(number, "json"));
        Ok((Self { workers, memory_budget: plan.memory_budget, report }, job))
    }

    pub fn finish(self, report: &Report) -> Result<(), Failure> {
        let json = serde_json::to_vec(report).expect("plain data");
        StagedFile::write_whole(&self.report, &json).map_err(|error| Failure::at(&self.report, error))
    }
}
