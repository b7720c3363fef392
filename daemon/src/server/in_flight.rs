//! Which module each worker has in hand, in a file that outlives the process. A transaction for each would cost too
//! much, and a plain write is enough to survive the death of the daemon.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::store::Store;
use crate::report::snapshot::JobId;
use crate::system::home::open_private;
use crate::{Failure, Home};

/// A module that was in flight at this many deaths of the daemon goes to a helper.
pub const SUSPICIOUS_DEATHS: u32 = 2;
/// A slot is a job and a position. No job has the id 0.
const SLOT_BYTES: usize = 16;

pub struct InFlight(File);

fn path(home: &Home) -> PathBuf {
    home.state.join("in-flight")
}

/// Makes the modules in flight suspects at once, after a crash. Returns whether there were any.
pub fn suspect_all(home: &Home) -> bool {
    let Ok(slots) = fs::read(path(home)) else { return false };
    slots.iter().any(|&byte| byte != 0) && fs::write(path(home), slots.repeat(SUSPICIOUS_DEATHS as usize)).is_ok()
}

impl InFlight {
    /// What the file holds was in flight when the last daemon died, and each slot counts as a death in `store`.
    pub fn open(home: &Home, store: &Store) -> Result<Self, Failure> {
        let path = path(home);
        let opened = open_private(&path).and_then(|file| Ok((Self(file), fs::read(&path)?)));
        let (in_flight, bytes) = opened.map_err(|error| Failure::at(&path, error))?;
        let slots = bytes.as_chunks::<SLOT_BYTES>().0.iter().map(|&slot| u128::from_le_bytes(slot));
        let modules: Vec<_> = slots.filter(|&slot| slot != 0).map(|slot| ((slot >> 64) as u64, slot as u64)).collect();
        if !modules.is_empty() {
            store.blame(&modules)?;
        }
        in_flight.clear();
        Ok(in_flight)
    }

    /// A slot that cannot be written only spares its module the blame for a death.
    pub fn set(&self, worker: usize, module: Option<(JobId, usize)>) {
        let slot = module.map_or(0, |(job, position)| u128::from(job) << 64 | position as u128);
        _ = self.0.write_all_at(&slot.to_le_bytes(), (worker * SLOT_BYTES) as u64);
    }

    pub fn clear(&self) {
        _ = self.0.set_len(0);
    }
}
