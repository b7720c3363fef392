//! One module for each command: its arguments, and a `run`.

mod batch;
pub mod cache;
pub mod check;
pub mod daemon;
pub mod export;
mod job_args;
pub mod ls;
pub mod opt;
pub mod pack;
pub mod queue;
pub mod run;
pub mod top;
pub mod unpack;

/// An error means that nothing could be done.
pub type Outcome = Result<std::process::ExitCode, irmill_daemon::Failure>;

/// The pipeline that `-O` stands for.
fn level_pipeline(level: &str) -> Result<String, &'static str> {
    matches!(level, "0" | "1" | "2" | "3" | "s" | "z")
        .then(|| format!("default<O{level}>"))
        .ok_or("the levels are 0, 1, 2, 3, s and z")
}
