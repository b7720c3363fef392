//! Signals that end the process, for the commands that write files or take over the terminal.

use std::io;
use std::sync::Arc;

use irmill_daemon::is_signal_ignored;
use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// From now on, these signals remove the temporary files before they end the process as usual.
pub fn clean_up_on_signal() {
    _ = on_signal(&[SIGHUP, SIGINT, SIGTERM], end_by);
}

/// Holds those signals back until a short piece of work is done. That costs far less than a thread to await them.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let ending = SigSet::from_iter([Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM]);
    let before = ending.thread_swap_mask(SigmaskHow::SIG_BLOCK);
    let result = work();
    _ = before.and_then(|mask| mask.thread_set_mask());
    result
}

/// From now on, a write past the limit on file sizes fails like one to a full disk.
pub fn survive_size_limit() {
    _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

/// Has a thread call `end` with the first of these signals to come. One that is ignored stays so.
pub fn on_signal(signals: &[i32], end: fn(i32) -> io::Result<()>) -> io::Result<()> {
    let mut signals = Signals::new(signals.iter().filter(|&&signal| !is_signal_ignored(signal)))?;
    std::thread::Builder::new().spawn(move || signals.forever().next().map(end)).map(drop)
}

pub fn end_by(signal: i32) -> io::Result<()> {
    irmill_daemon::end_outside_programs();
    irmill_daemon::discard_staged_files();
    irmill_daemon::slurm::cancel_array();
    signal_hook::low_level::emulate_default_handler(signal)
}
