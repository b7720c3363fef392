//! What a path leads to: [`Place::of`] tells a file from standard output and the other streams.

use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use rustix::fs::{Access, AtFlags, CWD, accessat};
use serde::{Deserialize, Serialize};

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

    /// Whether its bytes pass only once.
    pub(crate) fn is_pipe(self) -> bool {
        !matches!(self, Self::Stored | Self::Device)
    }

    /// A stream holds no files, and cannot be replaced.
    pub fn is_stream(self) -> bool {
        self != Self::Stored
    }
}

/// A path in JSON: a string, or its bytes if it is not UTF-8.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct WirePath(pub PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a path is a string or a list of bytes")]
enum Spelling {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Spelling> for WirePath {
    fn from(spelling: Spelling) -> Self {
        match spelling {
            Spelling::Text(text) => Self(text.into()),
            Spelling::Bytes(bytes) => Self(OsString::from_vec(bytes).into()),
        }
    }
}

impl From<WirePath> for Spelling {
    fn from(path: WirePath) -> Self {
        path.0.into_os_string().into_string().map_or_else(|bytes| Self::Bytes(bytes.into_vec()), Self::Text)
    }
}

/// Tells a file from all others, whatever path leads to it.
pub type FileId = (u64, u64);

pub fn file_id(metadata: &Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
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

/// The one spelling of a path. What does not exist yet is taken as the folders and the file that would be made.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let mut known = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path)).unwrap_or_default().components() {
        if part == Component::ParentDir {
            known.pop();
            continue;
        }
        known.push(part);
        if known.is_symlink() {
            // A link may lead to a file that is yet to be made.
            let missing = || {
                target_of(&known).ok().and_then(|end| Some(end.parent()?.canonicalize().ok()?.join(end.file_name()?)))
            };
            known = known.canonicalize().ok().or_else(missing).unwrap_or(known);
        }
    }
    known
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    let id = |path| fs::metadata(path).ok().as_ref().map(file_id);
    id(first).is_some_and(|first| Some(first) == id(second))
}

pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::empty())?)
}
