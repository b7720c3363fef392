//! Adds to a snapshot what the pool is doing, and what this process takes of the machine.

use std::sync::Arc;
use std::time::Instant;

use sysinfo::{MINIMUM_CPU_UPDATE_INTERVAL, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::pool::Scheduler;
use crate::report::snapshot::{JobStatus, Snapshot, SystemStatus};
use crate::system::total_memory;
use crate::{Pool, Report};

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
