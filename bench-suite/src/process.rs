//! Runs other programs, and measures the processor time that they take.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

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

fn output_to_status(command: &mut Command, highest: i32) -> Result<Vec<u8>> {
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

/// The middle one of three measurements.
pub fn median(mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut three = [measure()?, measure()?, measure()?];
    three.sort_by(f64::total_cmp);
    Ok(three[1])
}

/// What a folder holds, by name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
