//! Ctrl-C and `SIGTERM`, for the commands that write files.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// From now on, either signal removes the temporary files before it ends the process as usual.
pub fn clean_up_on_signal() {
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            irmill_daemon::discard_staged_files();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}
