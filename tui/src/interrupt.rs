//! Signals that end the process, for the commands that write files or take over the terminal.

use std::io;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// From now on, either signal removes the temporary files before it ends the process as usual.
pub fn clean_up_on_signal() {
    _ = on_signal(&[SIGINT, SIGTERM], end_by);
}

/// Has a thread call `end` with the first of these signals to come.
pub fn on_signal(signals: &[i32], end: fn(i32) -> io::Result<()>) -> io::Result<()> {
    let mut signals = Signals::new(signals)?;
    std::thread::Builder::new().spawn(move || signals.forever().next().map(end)).map(drop)
}

pub fn end_by(signal: i32) -> io::Result<()> {
    irmill_daemon::discard_staged_files();
    signal_hook::low_level::emulate_default_handler(signal)
}
