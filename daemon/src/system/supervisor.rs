//! Outlives a crash. Nothing within a process survives its lack of memory, the end of its stack or `SIGKILL`, so
//! [`supervise`] goes on in a child, and leaves the process that the user started to watch it.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork, getpid, getppid};
use rustix::process::{Resource, Rlimit, set_parent_process_death_signal, setrlimit};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

const CRASHES: [Signal; 6] =
    [Signal::SIGABRT, Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGILL, Signal::SIGFPE, Signal::SIGKILL];

/// Returns in a child process, and again in a new one after each crash for which `goes_on` says so. The calling
/// process passes signals on, and ends as its last child does. If it has other threads, or can start no child, it
/// returns itself.
pub(crate) fn supervise(mut goes_on: impl FnMut(ExitStatus) -> bool) {
    if !is_only_thread() {
        return;
    }
    let awaited =
        SigSet::from_iter([Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM, Signal::SIGCHLD]);
    let Ok(usual) = awaited.thread_swap_mask(SigmaskHow::SIG_BLOCK) else { return };
    let (supervisor, terminal) = (getpid(), tcgetattr(io::stdin()));
    // SAFETY: the default action is no handler. If the signal were ignored, no child could be waited for.
    #[allow(unsafe_code)]
    let _ = unsafe { nix::sys::signal::signal(Signal::SIGCHLD, SigHandler::SigDfl) };
    loop {
        // SAFETY: there is no other thread, which might hold a lock that the child needs.
        #[allow(unsafe_code)]
        match unsafe { fork() } {
            Ok(ForkResult::Parent { child }) => {
                let signal = await_end(child, &awaited);
                if !CRASHES.contains(&signal) {
                    end_by(signal);
                }
                // A dashboard may have left it raw.
                if let Some(modes) = terminal.as_ref().ok().filter(|modes| is_changed(modes)) {
                    _ = tcsetattr(io::stdin(), OptionalActions::Now, modes);
                }
                if !goes_on(ExitStatus::from_raw(signal as i32)) {
                    end_by(signal);
                }
            }
            Ok(ForkResult::Child) => {
                _ = set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
                if getppid() != supervisor {
                    end_by(Signal::SIGKILL);
                }
                break;
            }
            Err(_) => break,
        }
    }
    // Every child would choose the same names for its temporary files.
    fastrand::seed(fastrand::u64(..) ^ getpid().as_raw() as u64);
    _ = usual.thread_set_mask();
}

/// A process in the background must leave the terminal alone.
fn is_changed(modes: &rustix::termios::Termios) -> bool {
    rustix::termios::tcgetpgrp(io::stdin()) == Ok(rustix::process::getpgrp())
        && tcgetattr(io::stdin()).is_ok_and(|now| now.local_modes != modes.local_modes)
}

/// A thread that was joined is still listed for a moment.
fn is_only_thread() -> bool {
    (0..200).any(|attempt| {
        std::thread::sleep(Duration::from_micros(attempt));
        std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1)
    })
}

/// The signal that ended the child. If it exits, so does this process.
fn await_end(child: Pid, awaited: &SigSet) -> Signal {
    loop {
        match awaited.wait() {
            Ok(Signal::SIGCHLD) | Err(_) => {}
            Ok(signal) => _ = kill(child, signal),
        }
        match waitpid(child, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::Exited(_, status)) => signal_hook::low_level::exit(status),
            Ok(WaitStatus::Signaled(_, signal, _)) => return signal,
            Ok(_) => {}
            Err(_) => signal_hook::low_level::exit(2),
        }
    }
}

fn end_by(signal: Signal) -> ! {
    // This process's core would replace the one that tells something.
    _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    signal_hook::low_level::exit(128 + signal as i32)
}
