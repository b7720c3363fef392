//! An output folder may lie below an input folder. A [`Listing`] in it names the files that irmill wrote there, so
//! that a search can tell them from the user's own.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(super) const FILE_NAME: &str = ".irmill-outputs";

pub(crate) struct Listing {
    pub path: PathBuf,
    /// Relative to its folder.
    pub files: BTreeSet<PathBuf>,
}

impl Listing {
    /// Empty if the folder has none.
    pub fn of(folder: &Path) -> Self {
        let path = folder.join(FILE_NAME);
        let bytes = std::fs::read(&path).unwrap_or_default();
        let names = bytes.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Self { path, files: names.map(|name| OsStr::from_bytes(name).into()).collect() }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.files.iter().flat_map(|file| [file.as_os_str().as_bytes(), b"\0"]).flatten().copied().collect()
    }
}
