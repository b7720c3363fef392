//! Finds the modules in archives, files and folders, and gives each its name.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use irmill_archive::{Archive, is_archive, is_safe_name};
use irmill_ir::Module;
use walkdir::WalkDir;

use crate::{Failure, Format, load, shown};

/// Tells a file from all others, whatever path leads to it.
pub type FileId = (u64, u64);

pub fn file_id(metadata: &Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}

/// One module that is yet to be read.
pub struct Input {
    /// A relative path without an extension.
    pub name: PathBuf,
    /// Of its file or segment, in bytes.
    pub size: u64,
    /// The module file or archive.
    pub(crate) path: PathBuf,
    pub(crate) file: Option<FileId>,
    source: Source,
}

enum Source {
    File,
    /// With the position in the index.
    Archive(Arc<Archive>, usize),
    /// It fails alone, when its turn comes.
    Unusable(String),
}

impl Input {
    fn of_file(path: &Path, name: PathBuf, metadata: &Metadata) -> Self {
        let is_safe = is_safe_name(name.as_os_str().as_bytes());
        let source = if is_safe { Source::File } else { Source::Unusable("a module cannot have this name".into()) };
        Self { name, size: metadata.len(), path: path.to_owned(), file: Some(file_id(metadata)), source }
    }

    /// `buffer` is only there to be reused.
    pub fn read(&self, buffer: &mut Vec<u8>) -> Result<Module, Failure> {
        match &self.source {
            Source::File => {
                buffer.clear();
                let read = File::open(&self.path).and_then(|mut file| file.read_to_end(buffer));
                read.map_err(|error| Failure::at(&self.path, error))?;
                load(&self.path, buffer)
            }
            Source::Archive(archive, index) => {
                archive.read(&archive.entries()[*index]).map_err(|error| Failure::at(&self.path, error))
            }
            Source::Unusable(cause) => Err(Failure::at(&self.path, cause)),
        }
    }
}

/// The modules that the paths hold, sorted by name. Of an archive, only the index is read.
pub fn find_inputs(paths: &[PathBuf]) -> Result<Vec<Input>, Failure> {
    let mut inputs = Vec::new();
    for path in paths {
        let metadata = fs::metadata(path).map_err(|error| Failure::at(path, error))?;
        if metadata.is_dir() {
            add_folder(path, &mut inputs)?;
        } else if holds_archive(path, &metadata).map_err(|error| Failure::at(path, error))? {
            add_archive(path, &metadata, &mut inputs)?;
        } else {
            inputs.push(Input::of_file(path, path.file_stem().unwrap_or_default().into(), &metadata));
        }
    }
    inputs.sort_by(|first, second| first.name.as_os_str().cmp(second.name.as_os_str()));
    if let Some([first, second]) = inputs.array_windows().find(|[first, second]| first.name == second.name) {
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

fn holds_archive(path: &Path, metadata: &Metadata) -> std::io::Result<bool> {
    let mut start = Vec::new();
    // Looking into a pipe would take bytes from it.
    if metadata.is_file() {
        File::open(path)?.take(8).read_to_end(&mut start)?;
    }
    Ok(is_archive(&start) || path.extension().is_some_and(|extension| extension == "irm"))
}

fn add_archive(path: &Path, metadata: &Metadata, inputs: &mut Vec<Input>) -> Result<(), Failure> {
    let archive = Arc::new(Archive::open(path).map_err(|error| Failure::at(path, error))?);
    inputs.extend(archive.entries().iter().enumerate().map(|(index, entry)| Input {
        name: OsStr::from_bytes(&entry.name).into(),
        size: entry.extent.len,
        path: path.to_owned(),
        file: Some(file_id(metadata)),
        source: Source::Archive(Arc::clone(&archive), index),
    }));
    Ok(())
}

fn add_folder(folder: &Path, inputs: &mut Vec<Input>) -> Result<(), Failure> {
    let is_module = |path: &Path| {
        [Format::Bitcode, Format::Text].iter().any(|format| path.extension() == Some(format.extension().as_ref()))
    };
    let name_of = |path: &Path| {
        let below = path.strip_prefix(folder).unwrap_or(path);
        below.with_file_name(below.file_stem().unwrap_or_default())
    };
    for entry in WalkDir::new(folder).follow_links(true) {
        let is_wanted = |entry: &walkdir::DirEntry| entry.file_type().is_file() && is_module(entry.path());
        match entry.and_then(|entry| is_wanted(&entry).then(|| Ok((entry.metadata()?, entry))).transpose()) {
            Ok(Some((metadata, entry))) => inputs.push(Input::of_file(entry.path(), name_of(entry.path()), &metadata)),
            Ok(None) => {}
            // A link back to a folder that is being searched has no cause, and adds nothing.
            Err(error) => match (error.path().unwrap_or(folder), error.io_error()) {
                (path, Some(cause)) if path == folder => return Err(Failure::at(path, cause)),
                (path, Some(cause)) if is_module(path) || path.is_dir() => {
                    let source = Source::Unusable(cause.to_string());
                    inputs.push(Input { name: name_of(path), size: 0, path: path.to_owned(), file: None, source });
                }
                _ => {}
            },
        }
    }
    Ok(())
}
