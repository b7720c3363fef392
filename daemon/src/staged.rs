//! Files that appear whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// A file that is written under a temporary name, and takes its place on `commit`. Dropping it leaves no trace.
/// A device, pipe or open descriptor cannot be replaced, and is written directly.
pub struct StagedFile {
    file: File,
    /// The temporary name and the final one.
    names: Option<(TempPath, PathBuf)>,
}

impl StagedFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|root| path.starts_with(root));
        if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Self { file: OpenOptions::new().append(true).open(path)?, names: None });
        }
        // A symbolic link goes on pointing where it did.
        let target = if existing.is_some() { fs::canonicalize(path)? } else { path.to_owned() };
        let folder = target.parent().unwrap_or(Path::new(""));
        let create = |name: &Path| File::create_new(name);
        let (file, temporary) = tempfile::Builder::new().prefix(".irmill-").make_in(folder, create)?.into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { file, names: Some((temporary, target)) })
    }

    pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes)?;
        file.commit()
    }

    pub fn commit(self) -> io::Result<()> {
        self.names.map_or(Ok(()), |(temporary, target)| temporary.persist(target).map_err(io::Error::from))
    }

    /// Like `commit`, after the bytes have reached the disk.
    pub fn commit_durably(self) -> io::Result<()> {
        if self.names.is_some() {
            self.file.sync_data()?;
        }
        self.commit()
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
