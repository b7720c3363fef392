//! The daemon's threads and its log.

use std::io::{self, Write};
use std::sync::mpsc;
use std::thread;

use crate::Failure;

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<thread::Thread, Failure> {
    let handle = thread::Builder::new().name(name.to_owned()).spawn(work);
    handle
        .map(|handle| handle.thread().clone())
        .map_err(|error| Failure::new(format!("cannot start a thread: {error}")))
}

/// Writes a line to standard error from a thread of its own. A reader that falls behind loses lines, and stalls
/// nothing.
pub fn log(message: impl std::fmt::Display) {
    static LINES: std::sync::LazyLock<mpsc::SyncSender<String>> = std::sync::LazyLock::new(|| {
        let (sender, lines) = mpsc::sync_channel::<String>(1024);
        _ = spawn("log", move || lines.iter().for_each(|line| _ = io::stderr().write_all(line.as_bytes())));
        sender
    });
    _ = LINES.try_send(format!("irmill daemon: {message}\n"));
}
