//! Remembers which type tags exclude each other. Every pass asks about the same few pairs, and each takes a long walk.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{MdId, Metadata};

const PLACES: usize = 2048;

/// Each place holds the latest pair that hashed there, and its answer in the lowest bit.
#[derive(Debug, Default)]
pub(super) struct Exclusions(OnceLock<Box<[AtomicU64]>>);

/// A fork gives other ids to the nodes that it adds, so a copy starts afresh.
impl Clone for Exclusions {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Metadata {
    /// What `work_out` says of two `!tbaa` tags, which are not null.
    #[inline]
    pub fn tags_exclude(&self, [first, second]: [MdId; 2], work_out: impl FnOnce() -> bool) -> bool {
        let places = self.exclusions.0.get_or_init(|| (0..PLACES).map(|_| AtomicU64::new(0)).collect());
        // An id fits an operand, and so has its top bit clear.
        let key = u64::from(first.0) << 32 | u64::from(second.0) << 1;
        let place = &places[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - PLACES.ilog2())) as usize];
        let known = place.load(Relaxed);
        if known & !1 == key {
            return known & 1 != 0;
        }
        let answer = work_out();
        place.store(key | u64::from(answer), Relaxed);
        answer
    }
}
