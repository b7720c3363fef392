//! The bytes of a job's finished modules, kept so that a restarted daemon need not make them again.
//!
//! An archive appears only when it is whole, so its segments are also appended to a spool file. A folder is its own
//! spool. Neither is synced: bytes that a power cut has lost fail their [`Receipt`], and are made again.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::open_private;
use crate::outputs::{file_in, read_if_sized};
use crate::{Destination, Failure, Format, Input};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Receipt {
    offset: u64,
    len: u64,
    checksum: u64,
}

pub enum Spool {
    Nothing,
    Segments { path: PathBuf, file: File, end: AtomicU64 },
    Folder(PathBuf, Format),
}

impl Spool {
    /// `path` is for the spool file, if one is needed.
    pub fn open(destination: &Destination, path: &Path) -> Result<Self, Failure> {
        match destination {
            Destination::Nowhere => Ok(Self::Nothing),
            Destination::Folder(folder, format) => Ok(Self::Folder(folder.clone(), *format)),
            Destination::Archive(_) => {
                let opened = open_private(path).and_then(|file| Ok((file.metadata()?.len(), file)));
                let (end, file) = opened.map_err(|error| Failure::at(path, error))?;
                Ok(Self::Segments { path: path.to_owned(), file, end: end.into() })
            }
        }
    }

    pub fn keep(&self, bytes: &[u8]) -> Result<Receipt, Failure> {
        let mut receipt = Receipt { offset: 0, len: bytes.len() as u64, checksum: xxh3_64(bytes) };
        if let Self::Segments { path, file, end } = self {
            receipt.offset = end.fetch_add(receipt.len, Ordering::Relaxed);
            file.write_all_at(bytes, receipt.offset).map_err(|error| Failure::at(path, error))?;
        }
        Ok(receipt)
    }

    /// The bytes that were kept, if they are still there.
    pub fn recover(&self, input: &Input, receipt: Receipt) -> Option<Vec<u8>> {
        let bytes = match self {
            Self::Nothing => Vec::new(),
            Self::Segments { file, end, .. } => {
                receipt.offset.checked_add(receipt.len).filter(|&past| past <= end.load(Ordering::Relaxed))?;
                let mut bytes = vec![0; receipt.len as usize];
                file.read_exact_at(&mut bytes, receipt.offset).ok()?;
                bytes
            }
            Self::Folder(folder, format) => read_if_sized(&file_in(folder, input, *format), receipt.len)?,
        };
        (xxh3_64(&bytes) == receipt.checksum).then_some(bytes)
    }
}
