//! The places of the socket, the job store and the cache.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::Failure;

#[derive(Clone, Debug)]
pub struct Home {
    /// Holds the socket, the job store and the log.
    pub state: PathBuf,
    pub cache: PathBuf,
}

impl Home {
    pub fn at(folder: &Path) -> Self {
        Self { state: folder.to_owned(), cache: folder.join("cache") }
    }

    /// `IRMILL_HOME`, or else the XDG folders.
    pub fn from_environment() -> Result<Self, Failure> {
        if let Some(folder) = std::env::var_os("IRMILL_HOME").filter(|value| !value.is_empty()).map(PathBuf::from) {
            return Ok(Self::at(&std::path::absolute(&folder).map_err(|error| Failure::at(&folder, error))?));
        }
        let xdg::BaseDirectories { state_home: Some(state), cache_home: Some(cache), .. } = xdg::BaseDirectories::new()
        else {
            return Err(Failure::new("there is no home folder; set IRMILL_HOME"));
        };
        Ok(Self { state: state.join("irmill"), cache: cache.join("irmill") })
    }

    pub fn socket(&self) -> PathBuf {
        self.state.join("daemon.sock")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("daemon.log")
    }
}

/// Makes a folder and those above it, for their owner alone.
pub fn create_private_folder(folder: &Path) -> Result<(), Failure> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| Failure::at(folder, error))
}

/// Opens a file to read and write, and makes it for its owner alone if it is missing.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}
