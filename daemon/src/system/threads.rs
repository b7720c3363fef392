//! Work on several threads before there is a pool. They have all ended afterwards, which the supervisor's `fork` needs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The results are in the order of the items. If a thread cannot be started, the others do its share.
pub(crate) fn map_on_threads<T: Sync, R: Send>(items: &[T], threads: usize, map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indices.map_while(|index| Some((index, map(items.get(index)?)))))
    };
    let mut results = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let others = Vec::from_iter((1..threads.min(items.len())).filter_map(spawn));
        let mut results = work();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
