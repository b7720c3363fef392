//! The reason why a job cannot go on.

use std::sync::{Arc, OnceLock};

use crate::Failure;

/// All who work on one job share one. Those that wait for another process look at it, and give up.
#[derive(Clone, Debug, Default)]
pub struct Halt(Arc<OnceLock<Failure>>);

impl Halt {
    /// The first cause is kept.
    pub fn set(&self, cause: Failure) {
        _ = self.0.set(cause);
    }

    pub fn check(&self) -> Result<(), Failure> {
        self.0.get().cloned().map_or(Ok(()), Err)
    }
}
