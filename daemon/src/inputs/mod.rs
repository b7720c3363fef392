//! Modules that are yet to be read. [`find`] lists them, and an [`Input`] reads one.
//!
//! `find` walks folders and `survey` looks into each file. An input then is a whole file, a segment of an archive, or
//! some ranges of bytes in a file or in what a packed file expands to. `stream` serves the last kind.

mod filter;
mod find;
mod kind;
mod listing;
mod load;
mod packing;
mod parquet;
pub(crate) mod partners;
mod skipped;
mod stream;
mod survey;
mod window;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use irmill_archive::{Archive, ArchiveError, Entry};
use irmill_ir::{Module, Workers};
use serde::{Deserialize, Serialize};

pub use filter::Filter;
pub(crate) use find::twins;
pub use find::{Found, find};
pub(crate) use listing::Listing;
pub use load::{load, load_on};
pub use skipped::{Skipped, Skips};

use crate::system::machine::is_of_machine;
pub(crate) use crate::system::place::{FileId, file_id};
use crate::{Failure, Format, Place};
use kind::has_extension;
use packing::Packing;
use stream::{Claim, Stream};

/// Changes when a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    inode: u64,
    len: u64,
    modified: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self { inode: metadata.ino(), len: metadata.len(), modified: (metadata.mtime(), metadata.mtime_nsec()) }
    }
}

/// One module that is yet to be read. After deserializing, `pin` makes it usable again.
#[derive(Serialize, Deserialize)]
pub struct Input {
    /// A relative path without an extension.
    #[serde(with = "as_bytes")]
    pub name: PathBuf,
    /// Of its file, member or segment, in bytes.
    pub size: u64,
    /// The module file, container or archive, as the user would write it.
    #[serde(with = "as_bytes")]
    pub path: PathBuf,
    stamp: Stamp,
    source: Source,
    #[serde(skip)]
    pub(crate) file: Option<FileId>,
    /// What `path` is relative to, if the input is pinned: its file must then stay as it was found.
    #[serde(skip)]
    base: Option<Arc<Path>>,
}

#[derive(Serialize, Deserialize)]
enum Source {
    File,
    /// With the position in the index.
    Archive(#[serde(skip)] Option<Access>, usize),
    /// It fails alone, when its turn comes.
    Unusable(String),
    Part(Box<Part>),
}

enum Access {
    Open(Arc<Archive>),
    /// The file is opened for each read, and never mapped.
    Closed(Entry),
}

/// A module within a container, or in a file that holds several.
#[derive(Serialize, Deserialize)]
struct Part {
    /// Either the module's bytes, or the two ranges of a [`Piece`](irmill_bitcode::Piece).
    ranges: Vec<Range<u64>>,
    /// If the file is packed, the ranges are of its content.
    packing: Option<Packing>,
    is_text: bool,
    /// In a packed file, one for each range.
    #[serde(skip)]
    claims: Vec<Claim>,
}

impl Part {
    fn read(&self, location: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = if self.ranges.len() > 1 { irmill_bitcode::MAGIC.to_vec() } else { Vec::new() };
        if self.packing.is_some() {
            assert!(!self.claims.is_empty(), "the stream is open");
            return self.claims.iter().try_for_each(|claim| claim.read(&mut bytes)).map(|()| bytes);
        }
        let file = File::open(location)?;
        for range in &self.ranges {
            file.read_exact_at(lengthen(&mut bytes, range.end - range.start)?, range.start)?;
        }
        Ok(bytes)
    }
}

/// Gives the new bytes. A lack of memory is an error of the module's, and not the end of the process.
fn lengthen(bytes: &mut Vec<u8>, more: u64) -> io::Result<&mut [u8]> {
    let start = bytes.len();
    bytes.try_reserve_exact(more as usize)?;
    bytes.resize(start + more as usize, 0);
    Ok(&mut bytes[start..])
}

mod as_bytes {
    use super::*;

    pub fn serialize<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(path.as_os_str().as_bytes())
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| OsStr::from_bytes(bytes).into())
    }
}

mod aligned {
    use super::*;

    pub fn serialize<S: serde::Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        const ALIGNMENT: usize = 16;
        let bytes = <&[u8]>::deserialize(deserializer)?;
        let mut copy = Vec::<u8>::with_capacity(bytes.len() + ALIGNMENT);
        let padding = copy.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        copy.resize(padding, 0);
        copy.extend_from_slice(bytes);
        Ok(Bytes::from_owner(copy).slice(padding..))
    }
}

/// An input's bytes.
#[derive(Serialize, Deserialize)]
pub(crate) enum Content {
    File(Vec<u8>),
    /// With its offset in the archive.
    Segment(#[serde(with = "aligned")] Bytes, u64),
}

impl Content {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::File(bytes) => bytes,
            Self::Segment(bytes, _) => bytes,
        }
    }
}

impl Input {
    fn new(path: &Path, name: PathBuf, metadata: Option<&Metadata>, source: Source) -> Self {
        let stamp = metadata.map(Stamp::of).unwrap_or_default();
        Self { name, size: stamp.len, path: path.to_owned(), stamp, source, file: metadata.map(file_id), base: None }
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.base.is_some()
    }

    /// Whether it can be read only once.
    pub(crate) fn is_stream(&self) -> bool {
        matches!(self.source, Source::File) && self.size == 0 && Place::of(&self.path).is_stream()
    }

    pub(crate) fn is_packed(&self) -> bool {
        matches!(&self.source, Source::Part(part) if part.packing.is_some())
    }

    fn location(&self) -> PathBuf {
        self.base.as_ref().map_or_else(|| self.path.clone(), |base| base.join(&self.path))
    }

    /// How messages name it: a member follows its container in parentheses.
    fn label(&self) -> Cow<'_, Path> {
        if !matches!(self.source, Source::Part(_)) || kind::claims_module(&self.path) {
            return Cow::from(&self.path);
        }
        let parts = [self.path.as_os_str(), "(".as_ref(), self.name.as_os_str(), ")".as_ref()];
        PathBuf::from(std::ffi::OsString::from_iter(parts)).into()
    }

    /// About the most bytes that the work on this module takes.
    pub(crate) fn memory(&self) -> u64 {
        let factor = match &self.source {
            Source::Archive(..) => 8,
            Source::Part(part) if part.is_text => 4,
            _ if has_extension(&self.path, &[Format::Text.extension()]) => 4,
            _ => 20,
        };
        self.size.saturating_mul(factor).clamp(1, 1 << 48)
    }

    /// The inner error is the module's. The outer one is the whole job's: the machine has failed, or the file of a
    /// pinned input was changed. Mapping an archive is fastest, but kills the process if the file is cut short.
    pub(crate) fn fetch(&self, must_copy: bool) -> Result<Result<Content, Failure>, Failure> {
        // What has taken the file's place may be a pipe, which would block.
        self.check_unchanged()?;
        let segment = |bytes: Result<Bytes, ArchiveError>, entry: &Entry| match bytes {
            Ok(bytes) => Ok(Content::Segment(bytes, entry.extent.offset)),
            Err(ArchiveError::Io(error)) => Err(error),
            Err(error) => Err(io::Error::other(error)),
        };
        let content = match &self.source {
            Source::File => fs::read(self.location()).map(Content::File),
            Source::Part(part) => part.read(&self.location()).map(Content::File),
            Source::Archive(Some(Access::Open(archive)), index) => {
                let entry = &archive.entries()[*index];
                segment(if must_copy { archive.copy(entry) } else { archive.map(entry) }, entry)
            }
            Source::Archive(Some(Access::Closed(entry)), _) => {
                segment(Archive::copy_from(&self.location(), entry), entry)
            }
            Source::Archive(None, _) => unreachable!("a stored input is pinned before it is read"),
            Source::Unusable(cause) => Err(io::Error::other(cause.clone())),
        };
        self.check_unchanged()?;
        match content {
            Err(error) if is_of_machine(&error) => Err(Failure::at(&self.path, error)),
            content => Ok(content.map_err(|error| Failure::at(&self.path, error))),
        }
    }

    pub(crate) fn decode(&self, content: Content, workers: &dyn Workers) -> Result<Module, Failure> {
        match content {
            Content::File(bytes) => load_on(&self.label(), &bytes, workers),
            Content::Segment(bytes, offset) => {
                Archive::decode(&bytes, offset).map_err(|error| Failure::at(&self.path, error))
            }
        }
    }

    /// What the module depends on besides its content: text that names no source file takes its path as one.
    pub(crate) fn context(&self, content: &Content) -> Vec<u8> {
        let names_its_source = |text: &[u8]| {
            let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
            let first = lines.find(|line| !line.is_empty() && !line.starts_with(b";")).unwrap_or_default();
            first.strip_prefix(b"source_filename = \"").is_some_and(|name| !name.starts_with(b"\""))
                // A later one would overrule it.
                && memchr::memmem::find_iter(text, b"source_filename").nth(1).is_none()
        };
        match content {
            Content::File(bytes) if irmill_bitcode::is_bitcode(bytes) || names_its_source(bytes) => Vec::new(),
            Content::File(_) => self.label().as_os_str().as_bytes().into(),
            Content::Segment(..) => b"\0segment".into(),
        }
    }

    fn check_unchanged(&self) -> Result<(), Failure> {
        if self.is_pinned() && !matches!(self.source, Source::Unusable(_)) {
            self.unchanged_file().map(drop)
        } else {
            Ok(())
        }
    }

    fn unchanged_file(&self) -> Result<Metadata, Failure> {
        let location = self.location();
        let cause = match fs::metadata(&location) {
            Ok(metadata) if !metadata.is_file() => "the daemon reads only regular files".into(),
            Ok(metadata) if Stamp::of(&metadata) == self.stamp => return Ok(metadata),
            Ok(_) => "this input was changed after the job was submitted".into(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                "this input was removed after the job was submitted".into()
            }
            Err(error) => error.to_string(),
        };
        Err(Failure::at(&location, cause))
    }
}

/// Largest first, but the members of a packed file go together, in its order and by its size.
/// This is also the order of an archive's segments.
pub(crate) fn sort_for_work(inputs: &mut [Input]) {
    fn rank(input: &Input) -> (Reverse<u64>, Option<(&OsStr, u64)>) {
        match &input.source {
            Source::Part(part) if part.packing.is_some() => {
                (Reverse(input.stamp.len), Some((input.path.as_os_str(), part.ranges[0].start)))
            }
            _ => (Reverse(input.size), None),
        }
    }
    inputs.sort_by(|first, second| rank(first).cmp(&rank(second)));
}

/// Gives the members of each packed file one stream to share.
fn claim_parts<'a>(inputs: impl IntoIterator<Item = &'a mut Input>, base: &Path) {
    let mut streams = HashMap::new();
    for Input { path, source, .. } in inputs {
        if let Source::Part(part) = source
            && let Some(packing) = part.packing.filter(|_| part.claims.is_empty())
        {
            let stream = streams.entry(&*path).or_insert_with(|| Stream::new(base.join(&*path), packing));
            part.claims = part.ranges.iter().map(|range| stream.claim(range)).collect();
        }
    }
}

/// Ties inputs to their files below `base` as they were found, and fails if one is no longer so.
pub(crate) fn pin<'a>(inputs: impl IntoIterator<Item = &'a mut Input>, base: &Path) -> Result<(), Failure> {
    let (base, mut archives, mut inputs) = (Arc::<Path>::from(base), HashMap::new(), Vec::from_iter(inputs));
    claim_parts(inputs.iter_mut().map(|input| &mut **input), &base);
    for input in inputs {
        input.base = Some(Arc::clone(&base));
        if matches!(input.source, Source::Unusable(_)) {
            continue;
        }
        input.unchanged_file()?;
        if let Source::Archive(access @ None, index) = &mut input.source {
            if !archives.contains_key(&input.path) {
                let opened = Archive::open(&base.join(&input.path)).map_err(|error| Failure::at(&input.path, error))?;
                archives.insert(input.path.clone(), opened.entries().to_vec());
            }
            let entry = archives[&input.path].get(*index).cloned();
            *access = Some(Access::Closed(entry.ok_or_else(|| Failure::at(&input.path, "this archive was changed"))?));
        }
    }
    Ok(())
}
