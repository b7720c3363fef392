//! Users' own builds, run as they are. [`Session::run`] starts one with the library of `daemon/hook` in each of its
//! programs, which turns every compiler into irmill. There [`stand_in`] does the compiler's work by way of `clang` or
//! `rustc`, and leaves a note of the `unit` in the session's folder. `corpus` makes an archive of what was captured.

mod clang;
mod corpus;
mod database;
mod rustc;
mod stand_in;
mod unit;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

pub use corpus::{Left, Tally};
pub use stand_in::{expand_response_files, stand_in};

use crate::{Failure, JobSpec, is_signal_ignored};

/// The hidden command that the hook turns a compiler into.
pub const COMPILER_COMMAND: &str = "compiler";
const HOOK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/hook.so"));

/// The path of irmill. Without it, the hook does nothing.
const PROGRAM: &str = "IRMILL_BUILD_PROGRAM";
const FOLDER: &str = "IRMILL_BUILD_FOLDER";
/// Set below rustc, to the flags for `llc`.
const LINKS: &str = "IRMILL_BUILD_LINKS";
const TASK_FILE: &str = "task";

#[derive(Serialize, Deserialize)]
pub enum Task {
    Capture,
    /// Without a configuration, each unit gets the pipeline of its own `-O` flag.
    Optimize(Option<Box<JobSpec>>),
}

/// One build, and the temporary folder in which its compilers leave their notes and modules.
pub struct Session {
    folder: tempfile::TempDir,
}

impl Session {
    pub fn new(task: &Task) -> Result<Self, Failure> {
        let parent = std::path::absolute(std::env::temp_dir()).map_err(Failure::new)?;
        let failed = |error| Failure::at(&parent, error);
        let folder = tempfile::Builder::new().prefix("irmill-build-").tempdir_in(&parent).map_err(failed)?;
        fs::write(folder.path().join(TASK_FILE), serde_json::to_vec(task).expect("plain data")).map_err(failed)?;
        Ok(Self { folder })
    }

    /// Returns the build's exit status, as a shell would give it.
    pub fn run(&self, program: &OsStr, arguments: &[OsString]) -> Result<u8, Failure> {
        // Unlike a temporary file, this has no space in its path, and lies on no file system that forbids code.
        let mut hook = File::from(memfd_create("irmill-hook", MemfdFlags::CLOEXEC).map_err(Failure::new)?);
        hook.write_all(HOOK).map_err(Failure::new)?;
        let hook_path = format!("/proc/{}/fd/{}", std::process::id(), hook.as_raw_fd());
        let before = |name, start: &str| {
            let mut value = OsString::from(start);
            value.push(std::env::var_os(name).unwrap_or_default());
            (name, value)
        };
        let mut build = Command::new(program);
        build.args(arguments).env(FOLDER, self.folder.path()).env_remove(LINKS);
        build.env(PROGRAM, std::env::current_exe().map_err(Failure::new)?).envs([
            before("LD_PRELOAD", &format!("{hook_path} ")),
            // The driver then starts a process for each unit, with all its flags spelled out.
            before("CCC_OVERRIDE_OPTIONS", "#x-fintegrated-cc1 ^-fno-integrated-cc1 "),
            before("ASAN_OPTIONS", "verify_asan_link_order=0:"),
        ]);
        // A cache would answer for the compiler, or keep irmill's code as LLVM's.
        build.env("CCACHE_DISABLE", "1");
        if std::env::var("RUSTC_WRAPPER").is_ok_and(|wrapper| wrapper.ends_with("sccache")) {
            build.env("RUSTC_WRAPPER", "");
        }
        let status = outlive(&mut build).map_err(|error| Failure::at(program.as_ref(), error))?;
        Ok(shell_status(status))
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Passes on the signals that would end this process, so that the session's folder goes only when the build has.
fn outlive(command: &mut Command) -> std::io::Result<ExitStatus> {
    let ending = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_signal_ignored(signal));
    let mut signals = Signals::new(ending.chain([SIGCHLD]))?;
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for signal in signals.wait().filter(|&signal| signal != SIGCHLD).filter_map(Signal::from_named_raw) {
            _ = kill_process(Pid::from_child(&child), signal);
        }
    }
}

fn shell_status(status: ExitStatus) -> u8 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8
}

/// A path in a session's folder that no other process has.
fn fresh_path(folder: &Path, extension: &str) -> PathBuf {
    folder.join(format!("{}-{:016x}.{extension}", std::process::id(), fastrand::u64(..)))
}
