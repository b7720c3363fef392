//! One module for each command: its arguments, and a `run`.

mod batch;
pub mod bench;
pub mod builds;
pub mod cache;
pub mod check;
pub mod compare;
pub mod daemon;
pub mod examples;
pub mod export;
pub mod extras;
pub mod history;
mod job_args;
pub mod ls;
pub mod merge;
pub mod opt;
pub mod pack;
pub mod queue;
pub mod reduce;
pub mod run;
pub mod top;
pub mod unpack;
pub mod verify;

use std::io::{self, Write};
use std::path::Path;

use irmill_daemon::{Failure, Place, StagedFile};

/// An error means that nothing could be done.
pub type Outcome = Result<std::process::ExitCode, Failure>;

/// The pipeline that `-O` stands for.
fn level_pipeline(level: &str) -> Result<String, &'static str> {
    matches!(level, "0" | "1" | "2" | "3" | "s" | "z")
        .then(|| format!("default<O{level}>"))
        .ok_or("the levels are 0, 1, 2, 3, s and z")
}

fn tell_left_out(pipeline: &irmill_passes::Pipeline) {
    if let names @ [_, ..] = pipeline.left_out() {
        crate::terminal::tell(&format!(
            "note: irmill lacks these passes of LLVM's, and leaves them out: {}\n",
            names.join(", ")
        ));
    }
}

/// Writes a file whole or not at all. `-` is standard output.
fn write_output(path: &Path, content: &[u8]) -> Result<(), Failure> {
    write_output_with(path, |out| out.write_all(content))
}

fn write_output_with(path: &Path, fill: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let stage = || StagedFile::create(path).and_then(|mut file| fill(&mut file).and_then(|()| file.commit()));
    let write = || stage().map_err(|error| Failure::at(path, error));
    match Place::of(path) {
        Place::StandardOutput => crate::terminal::write_out_with(&fill),
        // It may block for good, and has no temporary file.
        place if place.is_stream() => write(),
        _ => crate::interrupt::uninterrupted(write),
    }
}
