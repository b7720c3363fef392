//! One module for each command: its arguments, and a `run`.

pub mod opt;

/// An error means that nothing could be done.
pub type Outcome = Result<std::process::ExitCode, irmill_daemon::Failure>;
