//! Which module each worker has in hand, in a file that outlives the process. A transaction for each would cost too
//! much, and a plain write is enough to survive the death of the daemon.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::open_private;
use super::store::Store;
use crate::Failure;
use crate::report::snapshot::JobId;

/// A slot is a job and a position. No job has the id 0.
const SLOT_BYTES: usize = 16;

pub struct Flights(File);

/// Clears its worker's slot when it is dropped.
pub struct Flight<'a>(&'a Flights, usize);

impl Flights {
    /// What the file holds was in flight when the last daemon died, and is counted in `store`.
    pub fn open(path: &Path, store: &Store) -> Result<Self, Failure> {
        let fail = |error: io::Error| Failure::at(path, error);
        let (mut file, mut bytes) = (open_private(path).map_err(fail)?, Vec::new());
        file.read_to_end(&mut bytes).map_err(fail)?;
        let slots = bytes.as_chunks::<SLOT_BYTES>().0.iter().map(|&slot| u128::from_le_bytes(slot));
        let modules: Vec<_> = slots.filter(|&slot| slot != 0).map(|slot| ((slot >> 64) as u64, slot as u64)).collect();
        if !modules.is_empty() {
            store.blame(&modules)?;
        }
        let flights = Self(file);
        flights.clear();
        Ok(flights)
    }

    pub fn begin(&self, worker: usize, job: JobId, position: usize) -> Flight<'_> {
        self.write(worker, u128::from(job) << 64 | position as u128);
        Flight(self, worker)
    }

    pub fn clear(&self) {
        _ = self.0.set_len(0);
    }

    /// A slot that cannot be written only spares its module the blame for a death.
    fn write(&self, worker: usize, slot: u128) {
        _ = self.0.write_all_at(&slot.to_le_bytes(), (worker * SLOT_BYTES) as u64);
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.0.write(self.1, 0);
    }
}
