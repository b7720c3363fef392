//! Slurm's own commands.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use irmill_ir::printable;

use crate::Failure;

/// Nothing of the user's is part of it: the program and the folder are its arguments.
const SCRIPT: &str = r#"#!/bin/sh
exec "$1" "$2" "$3" >>"$3/$SLURM_ARRAY_TASK_ID.log" 2>&1
"#;

fn output(command: &mut Command) -> Result<String, Failure> {
    let name = command.get_program().display().to_string();
    let done =
        command.stdin(Stdio::null()).output().map_err(|error| Failure::new(format!("cannot run {name}: {error}")))?;
    if !done.status.success() {
        return Err(Failure::new(format!("{name} failed: {}", printable(done.stderr.trim_ascii()))));
    }
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}

/// Submits an array with a task for each of these shards, which ascend, and returns its id.
pub fn submit(folder: &Path, shards: &[usize], options: &[OsString]) -> Result<u64, Failure> {
    let (script, program) = (folder.join("task.sh"), std::env::current_exe().map_err(Failure::new)?);
    std::fs::write(&script, SCRIPT).map_err(|error| Failure::at(&script, error))?;
    let runs = shards.chunk_by(|one, next| one + 1 == *next).map(|run| format!("{}-{}", run[0], run[run.len() - 1]));
    let mut sbatch = Command::new("sbatch");
    sbatch.args(["--job-name=irmill", "--output=/dev/null"]).args(options).arg("--parsable");
    sbatch.arg(format!("--array={}", runs.collect::<Vec<_>>().join(",")));
    let answer = output(sbatch.arg(script).arg(program).arg(super::TASK_COMMAND).arg(folder))?;
    // A cluster's name may follow the id.
    let id = answer.trim().split(';').next().and_then(|id| id.parse().ok());
    id.ok_or_else(|| Failure::new(format!("sbatch gave no job id: {}", printable(answer.as_bytes()))))
}

/// Whether any task of the array still waits or runs.
pub fn is_active(id: u64) -> Result<bool, Failure> {
    let mut squeue = Command::new("squeue");
    // These would narrow what it lists.
    std::env::vars_os()
        .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_"))
        .for_each(|(name, _)| _ = squeue.env_remove(name));
    match output(squeue.args(["--noheader", "--format=%i", &format!("--jobs={id}")])) {
        // Slurm has forgotten it.
        Err(failure) if failure.cause.contains("Invalid job id") => Ok(false),
        listed => Ok(!listed?.trim().is_empty()),
    }
}

pub fn cancel(id: u64) {
    _ = output(Command::new("scancel").arg(id.to_string()));
}
