//! What a path leads to: [`Place::of`] tells a file from standard output and the other streams.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{Access, AtFlags, CWD, accessat};

use crate::Failure;
use crate::inputs::file_id;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(crate) const STANDARD_OUTPUT: &str = "/dev/stdout";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A regular file, a folder, or nothing yet.
    Stored,
    /// `-`, or any descriptor that leads where standard output does.
    StandardOutput,
    /// It may mean something else in another process.
    Descriptor,
    Pipe,
    Device,
}

impl Place {
    pub fn of(path: &Path) -> Self {
        let is_descriptor = |path: PathBuf| {
            ["/dev/stdin", STANDARD_OUTPUT, "/dev/stderr", "/dev/fd", "/proc"].iter().any(|root| path.starts_with(root))
        };
        if path.as_os_str() == "-" {
            return Self::StandardOutput;
        }
        if links_from(path).any(is_descriptor) {
            return if is_same_file(path, STANDARD_OUTPUT.as_ref()) { Self::StandardOutput } else { Self::Descriptor };
        }
        match fs::metadata(path).map(|found| found.file_type()) {
            Ok(kind) if kind.is_fifo() => Self::Pipe,
            Ok(kind) if !kind.is_file() && !kind.is_dir() => Self::Device,
            _ => Self::Stored,
        }
    }

    /// A stream holds no files, and cannot be replaced.
    pub fn is_stream(self) -> bool {
        self != Self::Stored
    }
}

/// The path, and then each one that a symbolic link passes it on to.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| {
        let target = fs::read_link(link).ok()?;
        Some(link.parent()?.join(target))
    };
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS + 1)
}

/// The file that `path` stands for, which need not exist: a symbolic link goes on pointing where it did.
pub(crate) fn target_of(path: &Path) -> io::Result<PathBuf> {
    match links_from(path).enumerate().last() {
        Some((..MOST_LINKS, target)) => Ok(target),
        _ => Err(rustix::io::Errno::LOOP.into()),
    }
}

/// The one spelling of a file's path. Only its folder must exist.
pub(crate) fn resolved(path: &Path) -> Option<PathBuf> {
    let target = target_of(path).ok()?;
    Some(fs::canonicalize(target.parent()?).ok()?.join(target.file_name()?))
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    let id = |path| fs::metadata(path).ok().as_ref().map(file_id);
    id(first).is_some_and(|first| Some(first) == id(second))
}

pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::empty())?)
}

pub(crate) fn would_replace_input(output: &Path) -> Failure {
    Failure::at(output, "the output would replace this input; choose another place for it")
}

/// Fails if writing `output` would replace `input`.
pub fn spare_input(output: &Path, input: &Path) -> Result<(), Failure> {
    if output.is_file() && is_same_file(output, input) { Err(would_replace_input(output)) } else { Ok(()) }
}
