//! The files of one command. None that it reads is ever replaced, and none is written twice.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::Failure;
use crate::inputs::{FileId, Found, Listing, file_id};
use crate::system::place::{Place, STANDARD_OUTPUT, resolved};

/// All that is read must be named before anything that is written.
#[derive(Default)]
pub struct Files {
    read: HashSet<FileId>,
    /// The one spelling of each path that is replaced.
    written: HashSet<PathBuf>,
    /// The files that are there already, and whether each is written through a descriptor.
    existing: HashMap<FileId, bool>,
    /// Spares most files the resolving of their folder.
    folders: HashMap<PathBuf, PathBuf>,
    /// For an output folder that lies below an input, the list that tells the next search what to leave out.
    pub(super) listing: Option<Listing>,
}

impl Files {
    /// With every file in which the search found a module, taken or not.
    pub fn of_search(found: &Found) -> Self {
        Self { read: found.files.clone(), ..Self::default() }
    }

    pub fn reads(&mut self, path: &Path) {
        let path = if path == Path::new("-") { "/dev/stdin".as_ref() } else { path };
        self.read.extend(fs::metadata(path).as_ref().map(file_id));
    }

    /// The command writes to standard output, which may be a file.
    pub fn prints(&mut self) -> Result<(), Failure> {
        self.writes(STANDARD_OUTPUT.as_ref())
    }

    pub fn writes(&mut self, path: &Path) -> Result<(), Failure> {
        let path = if path == Path::new("-") { STANDARD_OUTPUT.as_ref() } else { path };
        let twice = || Failure::at(path, "two outputs would be written to this one file; choose another place for one");
        let target = self.resolve(path);
        if fs::symlink_metadata(&target).is_err() {
            return if self.written.insert(target) { Ok(()) } else { Err(twice()) };
        }
        let is_stream = Place::of(path).is_stream();
        let target = if is_stream { target } else { resolved(&target) };
        if let Some(id) = fs::metadata(&target).ok().filter(fs::Metadata::is_file).as_ref().map(file_id) {
            if self.read.contains(&id) {
                return Err(would_replace_input(path));
            }
            if self.existing.insert(id, is_stream) == Some(!is_stream) {
                return Err(twice());
            }
        }
        if is_stream || self.written.insert(target) { Ok(()) } else { Err(twice()) }
    }

    /// All but the last part, which may be a link.
    fn resolve(&mut self, path: &Path) -> PathBuf {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return resolved(path) };
        if !self.folders.contains_key(folder) {
            self.folders.insert(folder.to_owned(), resolved(folder));
        }
        self.folders[folder].join(name)
    }

    /// Asked again just before a file is written, since its path may have come to lead elsewhere.
    pub(crate) fn spare(&self, path: &Path) -> Result<(), Failure> {
        let is_read = fs::metadata(path).is_ok_and(|found| found.is_file() && self.read.contains(&file_id(&found)));
        if is_read { Err(would_replace_input(path)) } else { Ok(()) }
    }

    /// A file that both would write.
    pub(crate) fn shared_with<'a>(&'a self, other: &'a Self) -> Option<&'a PathBuf> {
        self.written.intersection(&other.written).min()
    }
}

fn would_replace_input(output: &Path) -> Failure {
    Failure::at(output, "the output would replace this input; choose another place for it")
}
