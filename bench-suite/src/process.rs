//! Runs other programs, and measures the processor time that they take.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// A command from a program and any number of arguments of mixed types.
#[macro_export]
macro_rules! command {
    ($program:expr $(, $arg:expr)* $(,)?) => {
        std::process::Command::new($program)$(.arg($arg))*
    };
}

/// The standard output of a command that must succeed.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    output_to_status(command, 0)
}

pub fn output_to_status(command: &mut Command, highest: i32) -> Result<Vec<u8>> {
    let done = command.output().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let is_well = done.status.code().is_some_and(|code| code <= highest);
    ensure!(is_well, "{command:?}: {}\n{}", done.status, String::from_utf8_lossy(&done.stderr));
    Ok(done.stdout)
}

/// User plus system seconds. No other child may end meanwhile.
pub fn cpu_seconds(command: &mut Command) -> Result<f64> {
    cpu_seconds_to_status(command, 0)
}

/// The same, of a command that may exit with a status up to `highest`.
pub fn cpu_seconds_to_status(command: &mut Command, highest: i32) -> Result<f64> {
    let spent = || {
        getrusage(UsageWho::RUSAGE_CHILDREN).map(|usage| (usage.user_time() + usage.system_time()).num_microseconds())
    };
    let before = spent()?;
    output_to_status(command, highest)?;
    Ok((spent()? - before) as f64 / 1e6)
}

pub fn wall_seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work().map(|_| start.elapsed().as_secs_f64())
}

/// The middle one of three measurements.
pub fn median(measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    median_of(3, measure)
}

pub fn median_of(count: usize, measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut all = std::iter::repeat_with(measure).take(count).collect::<Result<Vec<_>>>()?;
    all.sort_by(f64::total_cmp);
    Ok(all[count / 2])
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

/// What a folder holds, by name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The `.bc` files below a folder, by name.
pub fn bitcode_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let pattern = format!("{}/**/*.bc", glob::Pattern::escape(&folder.to_string_lossy()));
    Ok(glob::glob(&pattern)?.collect::<Result<_, _>>()?)
}
