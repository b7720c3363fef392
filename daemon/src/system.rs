//! What this process takes of the machine, and how much it may take.

use std::sync::Arc;
use std::time::Instant;

use sysinfo::{MINIMUM_CPU_UPDATE_INTERVAL, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::pool::Scheduler;
use crate::snapshot::{JobStatus, Snapshot, SystemStatus};
use crate::{Pool, Report};

/// Of the machine, or of the control group if that has less. Zero if it is not known.
fn total_memory() -> u64 {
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

/// Makes the snapshots of one pool.
pub(crate) struct Monitor {
    scheduler: Arc<Scheduler>,
    system: Option<System>,
    status: SystemStatus,
    read_at: Option<Instant>,
}

impl Monitor {
    pub fn new(pool: &Pool) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let status =
            SystemStatus { pid: std::process::id(), cores, memory_total: total_memory(), ..SystemStatus::default() };
        Self { scheduler: Arc::clone(&pool.scheduler), system: System::new().ok(), status, read_at: None }
    }

    pub fn snapshot(&mut self, jobs: Vec<JobStatus>, report: Report) -> Snapshot {
        if self.read_at.is_none_or(|at| at.elapsed() >= MINIMUM_CPU_UPDATE_INTERVAL) {
            self.read_process();
        }
        let (workers, (uptime, instructions)) = (self.scheduler.workers(&mut self.status), self.scheduler.totals());
        Snapshot { uptime, instructions, jobs, report, workers, system: Some(self.status) }
    }

    fn read_process(&mut self) {
        let (pid, parts) = (Pid::from_u32(self.status.pid), ProcessRefreshKind::nothing().without_tasks());
        let Some(system) = &mut self.system else { return };
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, parts.with_cpu().with_memory());
        let Some(process) = system.process(pid) else { return };
        let cpu_seconds = process.accumulated_cpu_time() as f64 / 1e3;
        let interval = self.read_at.map_or(self.scheduler.totals().0, |at| at.elapsed().as_secs_f64());
        let percent = 100.0 * (cpu_seconds - self.status.cpu_seconds) / interval;
        self.status.cpu_percent = percent.min(100.0 * self.status.cores as f64);
        (self.status.cpu_seconds, self.status.memory) = (cpu_seconds, process.memory());
        self.read_at = Some(Instant::now());
    }
}
