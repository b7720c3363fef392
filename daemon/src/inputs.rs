//! Finds the modules in archives, files and folders, gives each its name, and reads them.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use irmill_archive::{Archive, is_archive, is_safe_name};
use irmill_ir::Module;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::{Destination, Failure, Format, load, shown};

/// Tells a file from all others, whatever path leads to it.
pub type FileId = (u64, u64);

pub fn file_id(metadata: &Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}

/// Changes when a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    inode: u64,
    len: u64,
    modified: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self { inode: metadata.ino(), len: metadata.len(), modified: (metadata.mtime(), metadata.mtime_nsec()) }
    }
}

/// One module that is yet to be read. After deserializing, [`pin`] makes it usable again.
#[derive(Serialize, Deserialize)]
pub struct Input {
    /// A relative path without an extension.
    #[serde(with = "as_bytes")]
    pub name: PathBuf,
    /// Of its file or segment, in bytes.
    pub size: u64,
    /// The module file or archive, as the user would write it.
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
    Archive(#[serde(skip)] Option<Arc<Archive>>, usize),
    /// It fails alone, when its turn comes.
    Unusable(String),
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

/// An input's bytes.
pub(crate) enum Content {
    File(Vec<u8>),
    /// With its offset in the archive.
    Segment(Bytes, u64),
}

impl Content {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::File(bytes) => bytes,
            Self::Segment(bytes, _) => bytes,
        }
    }
}

pub(crate) enum FetchError {
    Unreadable(Failure),
    /// The file of a pinned input was changed or removed.
    Changed(Failure),
}

impl Input {
    fn new(path: &Path, name: PathBuf, metadata: Option<&Metadata>, source: Source) -> Self {
        let stamp = metadata.map(Stamp::of).unwrap_or_default();
        Self { name, size: stamp.len, path: path.to_owned(), stamp, source, file: metadata.map(file_id), base: None }
    }

    fn of_file(path: &Path, name: PathBuf, metadata: &Metadata) -> Self {
        let is_safe = is_safe_name(name.as_os_str().as_bytes());
        let source = if is_safe { Source::File } else { Source::Unusable("a module cannot have this name".into()) };
        Self::new(path, name, Some(metadata), source)
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.base.is_some()
    }

    /// Notes which file it is, which deserializing forgets.
    pub(crate) fn identify(&mut self, base: &Path) {
        self.file = self.file.or_else(|| fs::metadata(base.join(&self.path)).ok().as_ref().map(file_id));
    }

    fn location(&self) -> PathBuf {
        self.base.as_ref().map_or_else(|| self.path.clone(), |base| base.join(&self.path))
    }

    /// About the most bytes that the work on this module takes.
    pub(crate) fn memory(&self) -> u64 {
        let factor = match self.source {
            Source::Archive(..) => 8,
            _ if self.path.extension() == Some(Format::Text.extension().as_ref()) => 4,
            _ => 20,
        };
        self.size.saturating_mul(factor).clamp(1, 1 << 48)
    }

    pub(crate) fn fetch(&self) -> Result<Content, FetchError> {
        let unreadable = |cause: &dyn std::fmt::Display| FetchError::Unreadable(Failure::at(&self.path, cause));
        let content = match &self.source {
            Source::File => {
                // What has taken the file's place may be a pipe, which would block.
                self.check_unchanged().map_err(FetchError::Changed)?;
                fs::read(self.location()).map(Content::File).map_err(|error| unreadable(&error))
            }
            Source::Archive(archive, index) => {
                let archive = archive.as_ref().expect("the archive is open");
                let entry = &archive.entries()[*index];
                // A mapping kills the process if its file is cut short, and a daemon must outlive that.
                let bytes = if self.is_pinned() { archive.copy(entry) } else { archive.map(entry) };
                bytes.map(|bytes| Content::Segment(bytes, entry.extent.offset)).map_err(|error| unreadable(&error))
            }
            Source::Unusable(cause) => return Err(unreadable(cause)),
        };
        self.check_unchanged().map_err(FetchError::Changed)?;
        content
    }

    pub(crate) fn decode(&self, content: Content) -> Result<Module, Failure> {
        match content {
            Content::File(bytes) => load(&self.path, &bytes),
            Content::Segment(bytes, offset) => {
                Archive::decode(&bytes, offset).map_err(|error| Failure::at(&self.path, error))
            }
        }
    }

    /// What the module depends on besides its content: text that names no source file takes its path as one.
    pub(crate) fn context(&self, content: &Content) -> &[u8] {
        let names_its_source = |text: &[u8]| {
            let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
            let first = lines.find(|line| !line.is_empty() && !line.starts_with(b";")).unwrap_or_default();
            first.strip_prefix(b"source_filename = \"").is_some_and(|name| !name.starts_with(b"\""))
                // A later one would overrule it.
                && memchr::memmem::find_iter(text, b"source_filename").nth(1).is_none()
        };
        match content {
            Content::File(bytes) if irmill_bitcode::is_bitcode(bytes) || names_its_source(bytes) => b"",
            Content::File(_) => self.path.as_os_str().as_bytes(),
            Content::Segment(..) => b"\0segment",
        }
    }

    fn check_unchanged(&self) -> Result<(), Failure> {
        if self.is_pinned() { self.unchanged_file().map(drop) } else { Ok(()) }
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

/// Largest first. This is also the order of an archive's segments.
pub(crate) fn sort_for_work(inputs: &mut [Input]) {
    inputs.sort_by_key(|input| Reverse(input.size));
}

/// Ties inputs to their files below `base` as they were found, and fails if one is no longer so.
pub(crate) fn pin<'a>(inputs: impl IntoIterator<Item = &'a mut Input>, base: &Path) -> Result<(), Failure> {
    let (base, mut archives) = (Arc::<Path>::from(base), std::collections::HashMap::new());
    for input in inputs {
        input.base = Some(Arc::clone(&base));
        if matches!(input.source, Source::Unusable(_)) {
            continue;
        }
        input.file = Some(file_id(&input.unchanged_file()?));
        if let Source::Archive(archive @ None, index) = &mut input.source {
            if !archives.contains_key(&input.path) {
                let opened = Archive::open(&base.join(&input.path)).map_err(|error| Failure::at(&input.path, error))?;
                archives.insert(input.path.clone(), Arc::new(opened));
            }
            let found = archives.get(&input.path).filter(|archive| *index < archive.entries().len());
            *archive = Some(Arc::clone(found.ok_or_else(|| Failure::at(&input.path, "this archive was changed"))?));
        }
    }
    Ok(())
}

/// The modules that the paths hold, sorted by name. Of an archive, only the index is read.
/// The search of a folder leaves out the destination, if that lies below it.
pub fn find_inputs(paths: &[PathBuf], destination: &Destination) -> Result<Vec<Input>, Failure> {
    find_inputs_below(Path::new(""), paths, destination)
}

/// Relative paths start from `base`. Unless that is empty, the inputs must be [`pin`]ned to it.
pub(crate) fn find_inputs_below(
    base: &Path,
    paths: &[PathBuf],
    destination: &Destination,
) -> Result<Vec<Input>, Failure> {
    let output = match destination {
        Destination::Folder(folder, _) => fs::metadata(folder).ok().filter(Metadata::is_dir).as_ref().map(file_id),
        _ => None,
    };
    let mut inputs = Vec::new();
    for path in paths {
        let location = base.join(path);
        let metadata = fs::metadata(&location).map_err(|error| Failure::at(path, error))?;
        if metadata.is_dir() {
            add_folder(path, &location, output, &mut inputs)?;
        } else if holds_archive(&location, &metadata).map_err(|error| Failure::at(path, error))? {
            add_archive(path, &location, &metadata, &mut inputs)?;
        } else {
            inputs.push(Input::of_file(path, path.file_stem().unwrap_or_default().into(), &metadata));
        }
    }
    inputs.sort_by(|first, second| first.name.as_os_str().cmp(second.name.as_os_str()));
    // As paths, `a` and `a/.` would be equal.
    let twins = inputs.array_windows().find(|[first, second]| first.name.as_os_str() == second.name.as_os_str());
    if let Some([first, second]) = twins {
        let (name, first, second) = (shown(&first.name), shown(&first.path), shown(&second.path));
        return Err(Failure::new(format!("two modules are named `{name}`: one from {first} and one from {second}")));
    }
    match paths {
        [path] if inputs.is_empty() => {
            Err(Failure::at(path, "no modules found (a folder is searched for .bc and .ll)"))
        }
        _ if inputs.is_empty() => Err(Failure::new("no modules found (a folder is searched for .bc and .ll)")),
        _ => Ok(inputs),
    }
}

fn holds_archive(path: &Path, metadata: &Metadata) -> io::Result<bool> {
    let mut start = Vec::new();
    // Looking into a pipe would take bytes from it.
    if metadata.is_file() {
        File::open(path)?.take(8).read_to_end(&mut start)?;
    }
    Ok(is_archive(&start) || path.extension().is_some_and(|extension| extension == "irm"))
}

fn add_archive(path: &Path, location: &Path, metadata: &Metadata, inputs: &mut Vec<Input>) -> Result<(), Failure> {
    if !metadata.is_file() {
        return Err(Failure::at(path, "an archive is read only from a regular file"));
    }
    let archive = Arc::new(Archive::open(location).map_err(|error| Failure::at(path, error))?);
    inputs.extend(archive.entries().iter().enumerate().map(|(index, entry)| {
        let (name, source) = (OsStr::from_bytes(&entry.name), Source::Archive(Some(Arc::clone(&archive)), index));
        Input { size: entry.extent.len, ..Input::new(path, name.into(), Some(metadata), source) }
    }));
    Ok(())
}

fn add_folder(folder: &Path, location: &Path, output: Option<FileId>, inputs: &mut Vec<Input>) -> Result<(), Failure> {
    let is_module = |path: &Path| {
        [Format::Bitcode, Format::Text].iter().any(|format| path.extension() == Some(format.extension().as_ref()))
    };
    let path_and_name = |found: &Path| {
        let below = found.strip_prefix(location).unwrap_or(found);
        (folder.join(below), below.with_file_name(below.file_stem().unwrap_or_default()))
    };
    let is_output = |entry: &walkdir::DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && entry.metadata().is_ok_and(|found| Some(file_id(&found)) == output)
    };
    for entry in WalkDir::new(location).follow_links(true).into_iter().filter_entry(|entry| !is_output(entry)) {
        let is_wanted = |entry: &walkdir::DirEntry| entry.file_type().is_file() && is_module(entry.path());
        match entry.and_then(|entry| is_wanted(&entry).then(|| Ok((entry.metadata()?, entry))).transpose()) {
            Ok(Some((metadata, entry))) => {
                let (path, name) = path_and_name(entry.path());
                inputs.push(Input::of_file(&path, name, &metadata));
            }
            Ok(None) => {}
            // A link back to a folder that is being searched has no cause, and adds nothing.
            Err(error) => match (error.path().unwrap_or(location), error.io_error()) {
                (found, Some(cause)) if found == location => return Err(Failure::at(folder, cause)),
                (found, Some(cause)) if is_module(found) || found.is_dir() => {
                    let (path, name) = path_and_name(found);
                    inputs.push(Input::new(&path, name, None, Source::Unusable(cause.to_string())));
                }
                _ => {}
            },
        }
    }
    Ok(())
}
