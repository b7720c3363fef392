//! Works on one module in a process of its own, where it can die alone.
//!
//! The child reads the job and the input from standard input, and writes the product to standard output.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::time::UNIX_EPOCH;

use irmill_ir::printable;
use rustix::process::{Signal, set_parent_process_death_signal};

use super::CHILD_COMMAND;
use crate::inputs::pin;
use crate::job::recipe::Product;
use crate::pool::{STACK_BYTES, Worker};
use crate::report::outcome::{Effort, Outcome};
use crate::{Cache, Failure, Input, JobSpec};

/// Like [`Recipe::apply`](crate::Recipe::apply). The module fails if the child dies.
pub fn apply_in_child(spec: &JobSpec, input: &Input, worker: usize) -> Result<Product, Failure> {
    let start = UNIX_EPOCH.elapsed().unwrap_or_default();
    let output =
        run_child(spec, input).map_err(|error| Failure::new(format!("cannot run a child process: {error}")))?;
    let (mut outcome, bytes) = match postcard::from_bytes::<Result<Product, Failure>>(&output.stdout) {
        Ok(product) if output.status.success() => product?,
        _ => {
            let last_words = output.stderr.trim_ascii().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            let last_words = if last_words.is_empty() { String::new() } else { format!(": {}", printable(last_words)) };
            let cause =
                format!("the daemon died twice on this module, and so did a child ({}){last_words}", output.status);
            (Outcome { effect: Err(Failure::at(&input.path, cause)), effort: Effort::default() }, Vec::new())
        }
    };
    outcome.effort = Effort { is_isolated: true, worker, start, ..outcome.effort };
    Ok((outcome, bytes))
}

fn run_child(spec: &JobSpec, input: &Input) -> io::Result<Output> {
    let request = postcard::to_stdvec(&(serde_json::to_string(spec)?, input)).map_err(io::Error::other)?;
    // This path leads to the running build even after it has been replaced. In its own group, the child does not
    // get the Ctrl-C that is meant for the daemon.
    let mut command = Command::new("/proc/self/exe");
    command.arg0("irmill").arg(CHILD_COMMAND).process_group(0);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // A child that dies before it has read this is judged by its status.
    _ = child.stdin.take().map(|mut pipe| pipe.write_all(&request));
    child.wait_with_output()
}

/// The child's side.
pub fn serve_child() -> Result<(), Failure> {
    _ = set_parent_process_death_signal(Some(Signal::KILL));
    let mut request = Vec::new();
    io::stdin().read_to_end(&mut request).map_err(Failure::new)?;
    let (spec, mut input): (&str, Input) = postcard::from_bytes(&request).map_err(Failure::new)?;
    let spec: JobSpec = serde_json::from_str(spec).map_err(Failure::new)?;
    let work = move || {
        pin([&mut input], &spec.folder.0)?;
        spec.recipe(Cache::from_environment)?.apply(&input, &mut Worker::default(), 0)
    };
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map_err(Failure::new)?;
    let product = worker.join().map_err(|_| Failure::new("internal error"))?;
    let mut out = io::stdout();
    out.write_all(&postcard::to_stdvec(&product).map_err(Failure::new)?)
        .and_then(|()| out.flush())
        .map_err(Failure::new)
}
