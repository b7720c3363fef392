//! Processor time, which a busy machine upsets far less than it does the wall clock.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

pub(crate) fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// The nanoseconds that a fixed piece of work takes just now. Like a compiler, it branches and chases pointers.
pub(crate) fn pace() -> f64 {
    let times = [0; 4].map(|seed| {
        let (start, mut random) = (thread_time(), fastrand::Rng::with_seed(seed));
        std::hint::black_box((0..2000).fold(std::collections::BTreeSet::new(), |mut set, _| {
            set.insert(random.u32(..));
            set
        }));
        thread_time().saturating_sub(start)
    });
    // The first tries find the caches cold.
    times.into_iter().min().unwrap_or_default().as_nanos() as f64
}
