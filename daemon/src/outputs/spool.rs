//! The segments of an archive that the daemon has yet to write, kept so that a restart need not make them again.
//!
//! The file is open only while it is used, so a job that waits holds no descriptor. It is not synced: bytes that a
//! power cut has lost fail their [`Receipt`], and are made again.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::Failure;
use crate::system::home::open_private;

/// Tells whether some bytes are those that were written.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// In the spool.
    offset: u64,
    pub len: u64,
    checksum: u64,
}

impl Receipt {
    pub fn of(bytes: &[u8]) -> Self {
        Self { offset: 0, len: bytes.len() as u64, checksum: xxh3_64(bytes) }
    }

    pub fn is_for(&self, bytes: &[u8]) -> bool {
        xxh3_64(bytes) == self.checksum
    }
}

pub(super) struct Spool {
    pub path: PathBuf,
    end: AtomicU64,
}

impl Spool {
    pub fn at(path: PathBuf) -> Self {
        Self { end: fs::metadata(&path).map_or(0, |file| file.len()).into(), path }
    }

    pub fn keep(&self, bytes: &[u8]) -> Result<Receipt, Failure> {
        let offset = self.end.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        let written = open_private(&self.path).and_then(|file| file.write_all_at(bytes, offset));
        written.map(|()| Receipt { offset, ..Receipt::of(bytes) }).map_err(|error| Failure::at(&self.path, error))
    }

    /// The bytes that were kept, if they are still there.
    pub fn recover(&self, receipt: Receipt) -> Option<Vec<u8>> {
        receipt.offset.checked_add(receipt.len).filter(|&past| past <= self.end.load(Ordering::Relaxed))?;
        let mut bytes = vec![0; receipt.len as usize];
        File::open(&self.path).ok()?.read_exact_at(&mut bytes, receipt.offset).ok()?;
        receipt.is_for(&bytes).then_some(bytes)
    }
}
