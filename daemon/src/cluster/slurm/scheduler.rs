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

/// A job array that was submitted.
#[derive(Clone)]
pub struct Array {
    id: u64,
    /// Its id means something only there.
    cluster: Option<String>,
}

impl std::fmt::Display for Array {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.id)?;
        self.cluster.iter().try_for_each(|name| write!(out, " of cluster {}", printable(name.as_bytes())))
    }
}

fn output(command: &mut Command) -> Result<String, Failure> {
    let name = command.get_program().display().to_string();
    let done =
        command.stdin(Stdio::null()).output().map_err(|error| Failure::new(format!("cannot run {name}: {error}")))?;
    if !done.status.success() {
        return Err(Failure::new(format!("{name} failed: {}", printable(done.stderr.trim_ascii()))));
    }
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}

/// Submits an array with a task for each of these shards, which ascend.
pub fn submit(folder: &Path, shards: &[usize], options: &[OsString]) -> Result<Array, Failure> {
    let (script, program) = (folder.join("task.sh"), std::env::current_exe().map_err(Failure::new)?);
    std::fs::write(&script, SCRIPT).map_err(|error| Failure::at(&script, error))?;
    let runs = shards.chunk_by(|one, next| one + 1 == *next).map(|run| format!("{}-{}", run[0], run[run.len() - 1]));
    let mut sbatch = Command::new("sbatch");
    sbatch.args(["--job-name=irmill", "--output=/dev/null"]).args(options).arg("--parsable");
    sbatch.arg(format!("--array={}", runs.collect::<Vec<_>>().join(",")));
    let answer = output(sbatch.arg(script).arg(program).arg(super::TASK_COMMAND).arg(folder))?;
    // A cluster's name may follow the id.
    let mut parts = answer.trim().split(';');
    let id = parts.next().and_then(|id| id.parse().ok());
    let id = id.ok_or_else(|| Failure::new(format!("sbatch gave no job id: {}", printable(answer.as_bytes()))))?;
    Ok(Array { id, cluster: parts.next().map(String::from) })
}

impl Array {
    /// Without the variables, such as `SQUEUE_STATES`, that would narrow what it applies to.
    fn command(&self, program: &str) -> Command {
        let (mut command, prefix) = (Command::new(program), program.to_ascii_uppercase() + "_");
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
        {
            command.env_remove(name);
        }
        command.args(self.cluster.iter().map(|name| format!("--clusters={name}")));
        command
    }

    /// Whether any task still waits or runs.
    pub fn is_active(&self) -> Result<bool, Failure> {
        match output(self.command("squeue").args(["--noheader", "--format=%i", &format!("--jobs={}", self.id)])) {
            // Slurm has forgotten it.
            Err(failure) if failure.cause.contains("Invalid job id") => Ok(false),
            // A line may also name the cluster.
            listed => Ok(listed?.lines().any(|line| line.trim().starts_with(|letter: char| letter.is_ascii_digit()))),
        }
    }

    pub fn cancel(&self) {
        _ = output(self.command("scancel").arg(self.id.to_string()));
    }
}
