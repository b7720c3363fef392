//! Files that appear whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, RwLock};

use crate::system::lock;
use crate::system::place::{Place, check_writable, target_of};

/// For a larger write, Linux takes huge pages, which in a virtual machine can take ten times as long to fill.
const MOST_AT_ONCE: usize = 256 << 10;

/// The temporary files that exist.
static STAGED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
/// Shared while a temporary file is made and listed, so that none escapes [`discard_staged_files`].
static GATE: RwLock<()> = RwLock::new(());

/// Removes every temporary file, for a process that is about to end. A thread that stages another blocks for good.
pub fn discard_staged_files() {
    std::mem::forget(GATE.write());
    lock(&STAGED).iter().for_each(|path| _ = fs::remove_file(path));
}

fn prefix(tag: &str) -> String {
    format!(".irmill-{tag}")
}

/// Removes what a killed process left when it staged these files with this tag.
pub(crate) fn sweep(paths: impl Iterator<Item = PathBuf>, tag: &str) {
    let folders: BTreeSet<_> = paths.filter_map(|path| Some(target_of(&path).ok()?.parent()?.to_owned())).collect();
    let prefix = prefix(tag);
    for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            _ = fs::remove_file(entry.path());
        }
    }
}

pub(crate) fn sync_folder_of(path: &Path) -> io::Result<()> {
    match File::open(Path::new(".").join(path).with_file_name("")).and_then(|folder| folder.sync_all()) {
        // Some folders cannot be read, and some file systems sync none.
        Err(error) if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidInput) => Ok(()),
        outcome => outcome,
    }
}

/// A file that is written under a temporary name, and takes its place on `commit`. Dropping it leaves no trace.
/// A device, pipe or open descriptor cannot be replaced, and is written directly.
pub struct StagedFile {
    file: File,
    /// The temporary name and the final one.
    names: Option<(PathBuf, PathBuf)>,
}

impl StagedFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        Self::create_tagged(path, "")
    }

    /// `tag` becomes part of the temporary name.
    pub(crate) fn create_tagged(path: &Path, tag: &str) -> io::Result<Self> {
        // Most outputs are new, and one call tells that.
        if path.as_os_str() != "-" && fs::symlink_metadata(path).is_err() {
            return Self::replacing(path.to_owned(), tag);
        }
        if Place::of(path).is_stream() || path.is_dir() {
            return Ok(Self { file: OpenOptions::new().append(true).open(path)?, names: None });
        }
        let (target, existing) = (target_of(path)?, fs::metadata(path).ok());
        // A rename asks only the folder for permission.
        if existing.is_some() {
            check_writable(&target)?;
        }
        let staged = Self::replacing(target, tag)?;
        existing.map_or(Ok(()), |metadata| staged.file.set_permissions(metadata.permissions()))?;
        Ok(staged)
    }

    fn replacing(target: PathBuf, tag: &str) -> io::Result<Self> {
        let temporary = target.with_file_name(format!("{}{:016x}", prefix(tag), fastrand::u64(..)));
        let gate = GATE.read();
        let file = File::create_new(&temporary)?;
        lock(&STAGED).insert(temporary.clone());
        drop(gate);
        Ok(Self { file, names: Some((temporary, target)) })
    }

    pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes)?;
        file.commit()
    }

    pub fn commit(mut self) -> io::Result<()> {
        if let Some((temporary, target)) = &self.names {
            fs::rename(temporary, target)?;
            lock(&STAGED).remove(temporary);
        }
        self.names = None;
        Ok(())
    }

    /// Like `commit`, and the bytes and the name are on the disk when it returns.
    pub(crate) fn commit_durably(self) -> io::Result<()> {
        let Some((_, target)) = self.names.clone() else { return self.commit() };
        self.file.sync_data()?;
        self.commit()?;
        sync_folder_of(&target)
    }

    pub(crate) fn metadata(&self) -> io::Result<fs::Metadata> {
        self.file.metadata()
    }
}

impl Drop for StagedFile {
    fn drop(&mut self) {
        if let Some((temporary, _)) = &self.names {
            _ = fs::remove_file(temporary);
            lock(&STAGED).remove(temporary);
        }
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(&bytes[..bytes.len().min(MOST_AT_ONCE)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
