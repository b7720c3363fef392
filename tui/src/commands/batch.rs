//! What the commands that work through many modules share: the pool, the progress bar, and the list of failures.

use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressStyle};

use irmill_daemon::report::{Counts, FailedModule};
use irmill_daemon::{
    Conversion, Failure, Filter, Input, Job, JobSpec, Pool, Report, Skipped, WirePath, default_memory_budget,
    parse_size, shown,
};

use super::Outcome;
use crate::render::units::counted;
use crate::terminal;

/// Failures past this many get one line each.
const DRAWN_FAILURES: usize = 5;
/// Less of a module than this is not worth another thread.
const BYTES_PER_WORKER: u64 = 32 << 10;

#[derive(clap::Args)]
pub struct Workers {
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// Hold back modules while those in work may need more than this, such as 4G [default: half of the memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory_budget: Option<u64>,
}

impl Workers {
    /// With no more workers than these modules can keep busy.
    pub fn pool_for<'a>(&self, inputs: impl Iterator<Item = &'a Input>) -> Result<Pool, Failure> {
        self.pool(inputs.map(|input| 1 + (input.size / BYTES_PER_WORKER) as usize).fold(0, usize::saturating_add))
    }

    pub fn pool(&self, most_workers: usize) -> Result<Pool, Failure> {
        let wanted = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        let workers = wanted.min(NonZero::new(most_workers)).unwrap_or(NonZero::<usize>::MIN);
        Pool::new(workers, self.memory_budget.unwrap_or_else(default_memory_budget))
            .map_err(|error| Failure::new(format!("cannot start {workers} workers: {error}")))
    }

    /// Runs a job to its end, and tells of the modules that failed.
    pub fn run(&self, verb: &'static str, mut job: Job) -> Result<Report, Failure> {
        job.survive_crashes();
        crate::interrupt::clean_up_on_signal();
        let pool = self.pool_for(job.inputs.iter())?;
        let progress = Progress::new(verb, job.inputs.iter());
        let report = job.start(&pool, progress.counter()).and_then(|running| running.wait());
        drop(progress);
        report.inspect(tell_failures)
    }

    /// Moves modules without optimizing them.
    pub fn convert(&self, [doing, done]: [&'static str; 2], job: Job, to: &Path) -> Outcome {
        let report = self.run(doing, job)?;
        if report.has_only_failures() {
            terminal::tell(&format!("Nothing written to {}: every module failed\n", shown(to)));
        } else {
            let failed =
                if report.failed.is_empty() { String::new() } else { format!("; {} failed", report.failed.len()) };
            terminal::tell(&format!("{done} {} into {}{failed}\n", contents(report.fresh), shown(to)));
        }
        tell_skipped(&report.skipped);
        Ok(status(&report))
    }
}

/// The flags that pick modules by name.
#[derive(clap::Args)]
pub struct Selection {
    /// Take only the modules whose name, or whose folder, matches; `*` matches `/` too. May be repeated
    #[arg(long, value_name = "GLOB")]
    pub include: Vec<String>,
    /// Leave out the modules that match, even if they are included. May be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
}

impl Selection {
    pub fn filter(&self) -> Result<Filter, Failure> {
        Filter::new(&self.include, &self.exclude)
    }

    /// A job on these inputs that is otherwise as `spec` says.
    pub fn spec(&self, paths: &[PathBuf], spec: JobSpec) -> JobSpec {
        let (inputs, include, exclude) =
            (paths.iter().cloned().map(WirePath).collect(), self.include.clone(), self.exclude.clone());
        JobSpec { inputs, include, exclude, ..spec }
    }

    /// A job that runs no pass.
    pub fn conversion(&self, paths: &[PathBuf], to: Conversion, output: &Path) -> JobSpec {
        self.spec(
            paths,
            JobSpec { conversion: Some(to), output: Some(WirePath(output.to_owned())), ..JobSpec::default() },
        )
    }
}

pub fn contents(Counts { modules, functions, instructions_in, .. }: Counts) -> String {
    let (functions, instructions) = (counted(functions, "function"), counted(instructions_in, "instruction"));
    format!("{} ({functions}, {instructions})", counted(modules, "module"))
}

pub fn tell_skipped(skipped: &Skipped) {
    skipped.lines().for_each(|line| terminal::tell(&format!("Skipped {line}\n")));
}

/// A bar on a terminal's standard error, until it is dropped.
pub struct Progress {
    bar: Option<ProgressBar>,
    modules: usize,
}

impl Progress {
    pub fn new<'a>(verb: &'static str, inputs: impl ExactSizeIterator<Item = &'a Input>) -> Self {
        let modules = inputs.len();
        Self {
            bar: io::stderr().is_terminal().then(|| progress_bar(verb, inputs.map(|input| input.size).sum())),
            modules,
        }
    }

    /// For workers to call when they are through with a module.
    pub fn counter(&self) -> impl Fn(&Input) + Send + Sync + use<> {
        let (bar, done, total) = (self.bar.clone(), AtomicUsize::new(0), self.modules);
        move |input| {
            if let Some(bar) = &bar {
                bar.set_message(format!("{}/{total} modules", done.fetch_add(1, Ordering::Relaxed) + 1));
                bar.inc(input.size);
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

pub fn status(report: &Report) -> ExitCode {
    ExitCode::from(u8::from(!report.failed.is_empty()))
}

/// It counts bytes, since modules differ so much in size.
pub fn progress_bar(verb: &'static str, bytes: u64) -> ProgressBar {
    let template = "{prefix:.cyan.bold} {wide_bar:.cyan/dim} {percent:>3}%  {msg}  {eta} left";
    let style = ProgressStyle::with_template(template).expect("a valid template").progress_chars("━╸─");
    ProgressBar::new(bytes).with_style(style).with_prefix(verb)
}

pub fn tell_failures(report: &Report) {
    tell_failed(&report.failed);
}

pub fn tell_failed(modules: &[FailedModule]) {
    for (index, failed) in modules.iter().enumerate() {
        let cause = format!("{} (module `{}`)", failed.reason.cause, failed.module);
        let excerpt = failed.reason.excerpt.clone().filter(|_| index < DRAWN_FAILURES);
        terminal::draw_failure(&Failure { cause, excerpt, place: failed.reason.place.clone() });
    }
}

/// What the `print<…>` passes wrote, in the order of the modules' names.
pub fn tell_printed(report: &Report) {
    report.printed.iter().for_each(|(module, text)| terminal::tell(&format!("Module `{module}`:\n{text}")));
}
