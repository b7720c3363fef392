//! The process and its surroundings: folders, paths, memory, signals and panics.

pub(crate) mod allocator;
pub(crate) mod build;
pub(crate) mod clock;
pub(crate) mod contain;
pub(crate) mod halt;
pub(crate) mod helpers;
pub(crate) mod home;
pub(crate) mod machine;
pub(crate) mod place;
pub(crate) mod size;
pub(crate) mod supervisor;
pub(crate) mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

use sysinfo::System;

/// A panic under one of this crate's locks leaves at worst some counts short.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The bytes that this process holds, without the files that it has mapped. Zero if that is not known.
pub(crate) fn resident_memory() -> u64 {
    let pages = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let field = |index| pages.split(' ').nth(index).and_then(|count| count.parse::<u64>().ok()).unwrap_or(0);
    field(1).saturating_sub(field(2)) * rustix::param::page_size() as u64
}

/// Of the machine, or of the control group if that has less. Zero if it is not known.
pub(crate) fn total_memory() -> u64 {
    let Ok(mut system) = System::new() else { return 0 };
    system.refresh_memory();
    system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory())
}

/// Half of the memory, in bytes; no limit if that is not known.
pub fn default_memory_budget() -> u64 {
    std::num::NonZero::new(total_memory() / 2).map_or(u64::MAX, u64::from)
}

/// Whether the process ignores a signal, as it does `SIGHUP` under `nohup`.
pub fn is_signal_ignored(signal: i32) -> bool {
    let status = std::fs::read("/proc/self/status").unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| (mask >> (signal - 1)) & 1 == 1)
}
