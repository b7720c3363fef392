//! Outside optimizers: [`Outside::optimize`] gives a program a module on standard input, and reads one from its
//! standard output.
//!
//! The three streams are nameless files, so nothing blocks on a pipe. The program leads a process group of its own,
//! which is killed however the work ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use irmill_ir::{Module, printable};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

use crate::system::halt::Halt;
use crate::system::lock;
use crate::system::machine::{is_of_machine, of_temporary_file, temporary_file};
use crate::{Failure, WirePath, load, shown};

pub const DEFAULT_TIMEOUT_SECONDS: f64 = 600.0;
/// A program that writes more than this to a stream is taken to have run away.
const MOST_OUTPUT: u64 = 2 << 30;
/// Of standard error, so many bytes are kept from the start, and as many from the end.
const KEPT_ERRORS: u64 = 2048;

/// The leaders of the groups that are running.
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outside {
    /// An absolute path, so that a daemon runs what its client would have.
    pub program: WirePath,
    pub arguments: Vec<String>,
    /// Where it runs.
    pub folder: WirePath,
    /// For one module, in seconds.
    pub timeout: f64,
    /// That of its job. It ends the program, and takes the failures of the machine.
    #[serde(skip)]
    pub(crate) halt: Halt,
}

/// Kills the programs that are running, and lets no other start. For a process that is about to end.
pub fn end_outside_programs() {
    let groups = lock(&GROUPS);
    groups.iter().for_each(|&group| _ = kill_process_group(group, Signal::KILL));
    std::mem::forget(groups);
}

/// A name with a slash starts from `folder`; any other is looked up in `PATH`.
pub(crate) fn find_program(name: &str, folder: &Path) -> Result<PathBuf, String> {
    let found = which::which_in(name, std::env::var_os("PATH"), folder);
    let lack = if name.contains('/') { "is not an executable file" } else { "is not in PATH" };
    let hint = if name.contains(' ') { "; no shell is involved, so give each word a string of its own" } else { "" };
    std::path::absolute(found.map_err(|_| format!("`{name}` {lack}{hint}"))?).map_err(|error| error.to_string())
}

impl Outside {
    pub(crate) fn command_line(&self) -> String {
        let arguments = self.arguments.iter().map(|argument| printable(argument.as_bytes()));
        [shown(&self.program.0)].into_iter().chain(arguments).collect::<Vec<_>>().join(" ")
    }

    /// The result, and the processor time that the program took.
    pub(crate) fn optimize(&self, module: &Module) -> Result<(Module, Duration), String> {
        self.measure(module).map(|(module, time, _)| (module, time))
    }

    /// The same, and the most bytes that it held.
    pub(crate) fn measure(&self, module: &Module) -> Result<(Module, Duration, u64), String> {
        let read = |bytes: Vec<u8>| match bytes.is_empty() {
            true => Err("wrote nothing to standard output".into()),
            false => load("its output".as_ref(), &bytes)
                .map_err(|failure: Failure| format!("wrote no valid module: {failure}")),
        };
        self.consult(&[], &irmill_bitcode::write(module), read)
            .map(|(module, (time, memory), _)| (module, time, memory))
    }

    /// Runs it with further arguments, and gives its standard output and the file that holds its standard error.
    pub(crate) fn ask(&self, more: &[&str], input: &[u8]) -> Result<(Vec<u8>, File), String> {
        self.consult(more, input, Ok).map(|(output, _, errors)| (output, errors))
    }

    fn consult<T>(
        &self,
        more: &[&str],
        input: &[u8],
        read: impl Fn(Vec<u8>) -> Result<T, String>,
    ) -> Result<(T, (Duration, u64), File), String> {
        let name = shown(self.program.0.file_name().unwrap_or_default().as_ref());
        let ran = self.run(more, input).map_err(|error| {
            let cause = format!("cannot run {name}: {error}");
            if is_of_machine(&error) || error.kind() == io::ErrorKind::OutOfMemory {
                self.halt.set(Failure::new(&cause));
            }
            cause
        })?;
        let errors = if ran.errors.is_empty() { String::new() } else { format!("; standard error:{}", ran.errors) };
        ran.output
            .and_then(read)
            .map(|result| (result, (ran.time, ran.memory), ran.all_errors))
            .map_err(|cause| format!("{name} {cause}{errors}"))
    }

    fn run(&self, more: &[&str], module: &[u8]) -> io::Result<Ran> {
        let (mut input, mut output, mut errors) = (temporary_file()?, temporary_file()?, temporary_file()?);
        input.write_all(module).map_err(of_temporary_file)?;
        input.rewind()?;
        let mut command = Command::new(&self.program.0);
        command.args(&self.arguments).args(more).current_dir(&self.folder.0).process_group(0);
        command.stdin(input.try_clone()?).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        die_with_this_thread(&mut command);

        let mut groups = lock(&GROUPS);
        let child = command.spawn()?;
        let group = Pid::from_child(&child);
        groups.push(group);
        drop(groups);
        let stopped = self.watch(&child, [&output, &errors]);
        // The leader is not yet reaped, so its number still names this group.
        _ = kill_process_group(group, Signal::KILL);
        _ = rustix::process::kill_process(group, Signal::KILL);
        lock(&GROUPS).retain(|&other| other != group);
        let end = child.wait4()?;

        let mut bytes = Vec::new();
        let fault = stopped?.or_else(|| (!end.status.success()).then(|| format!("failed ({})", end.status)));
        // A program may have failed, or been cut short, for lack of room for its output.
        input.seek(SeekFrom::End(0))?;
        input.write_all(&[0; 4096]).map_err(of_temporary_file)?;
        if fault.is_none() {
            output.rewind()?;
            output.read_to_end(&mut bytes)?;
        }
        let (output, time) = (fault.map_or(Ok(bytes), Err), end.rusage.utime + end.rusage.stime);
        let excerpt = both_ends(&mut errors)?;
        errors.rewind()?;
        Ok(Ran { output, errors: excerpt, all_errors: errors, time, memory: end.rusage.maxrss })
    }

    /// Returns when the program has ended, or with the reason why it must.
    fn watch(&self, child: &Child, streams: [&File; 2]) -> io::Result<Option<String>> {
        let (start, options) = (Instant::now(), WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT);
        while waitid(WaitId::Pid(Pid::from_child(child)), options)?.is_none() {
            if self.halt.check().is_err() {
                return Ok(Some("was stopped".into()));
            }
            if start.elapsed().as_secs_f64() > self.timeout {
                return Ok(Some(format!("timed out after {} s", self.timeout)));
            }
            if streams.iter().any(|file| file.metadata().is_ok_and(|file| file.len() > MOST_OUTPUT)) {
                return Ok(Some(format!("wrote more than {} GiB", MOST_OUTPUT >> 30)));
            }
            std::thread::sleep((start.elapsed() / 32).clamp(Duration::from_micros(500), Duration::from_millis(20)));
        }
        Ok(None)
    }
}

struct Ran {
    output: Result<Vec<u8>, String>,
    errors: String,
    all_errors: File,
    time: Duration,
    memory: u64,
}

/// This covers the end that no handler sees: irmill being killed.
#[allow(unsafe_code)]
fn die_with_this_thread(command: &mut Command) {
    // SAFETY: between `fork` and `exec`, the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// The lines of a file, or those at its start and its end, each indented on a new line.
fn both_ends(file: &mut File) -> io::Result<String> {
    let (len, mut bytes) = (file.metadata()?.len(), Vec::new());
    file.rewind()?;
    Read::take(&*file, KEPT_ERRORS).read_to_end(&mut bytes)?;
    if len > 2 * KEPT_ERRORS {
        bytes.extend("\n…\n".as_bytes());
        file.seek(SeekFrom::Start(len - KEPT_ERRORS))?;
    }
    Read::take(&*file, KEPT_ERRORS).read_to_end(&mut bytes)?;
    let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    Ok(lines.map(|line| format!("\n    {}", printable(line).replace("\\t", " "))).collect())
}
