//! Worker threads that steal tasks, one at a time, from the deques of the batches that they are given.
//!
//! Batches are served oldest first, and each one's tasks in the order given. Idle workers sleep.

use std::collections::VecDeque;
use std::io;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crossbeam_deque::{Steal, Stealer, Worker};
use crossbeam_utils::sync::WaitGroup;

/// Room for the recursion that the limits on nesting allow. Only pages that are touched cost memory.
const STACK_BYTES: usize = 32 << 20;

struct Batch {
    tasks: Stealer<usize>,
    work: Box<dyn Fn(usize, usize) + Send + Sync>,
    /// Dropped after `work`, when the last worker lets go of the batch.
    _running: WaitGroup,
}

#[derive(Default)]
struct Queue {
    batches: VecDeque<Arc<Batch>>,
    is_closed: bool,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    wake: Condvar,
}

/// Dropping it finishes all batches, and ends the threads.
pub struct Pool {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

pub struct Ticket(WaitGroup);

impl Ticket {
    /// Returns once every task has run and the batch's `work` has been dropped.
    pub fn wait(self) {
        self.0.wait();
    }
}

/// A panic under one of this crate's locks leaves at worst some counts short.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    pub fn new(workers: NonZero<usize>) -> io::Result<Self> {
        let mut pool = Self { shared: Arc::default(), threads: Vec::new() };
        for worker in 0..workers.get() {
            let shared = Arc::clone(&pool.shared);
            let builder = thread::Builder::new().name(format!("worker {worker}")).stack_size(STACK_BYTES);
            pool.threads.push(builder.spawn(move || shared.serve(worker))?);
        }
        Ok(pool)
    }

    pub fn workers(&self) -> usize {
        self.threads.len()
    }

    /// Has `work` called with each task below `tasks`, and the number of the worker that runs it.
    pub fn submit(&self, tasks: usize, work: impl Fn(usize, usize) + Send + Sync + 'static) -> Ticket {
        let (deque, running) = (Worker::new_fifo(), WaitGroup::new());
        (0..tasks).for_each(|task| deque.push(task));
        let batch = Batch { tasks: deque.stealer(), work: Box::new(work), _running: running.clone() };
        lock(&self.shared.queue).batches.push_back(Arc::new(batch));
        self.shared.wake.notify_all();
        Ticket(running)
    }
}

impl Shared {
    fn serve(&self, worker: usize) {
        while let Some(batch) = self.oldest_batch() {
            loop {
                match batch.tasks.steal() {
                    // The panic has been reported by its hook, and the other tasks must still run.
                    Steal::Success(task) => _ = catch_unwind(AssertUnwindSafe(|| (batch.work)(task, worker))),
                    Steal::Retry => {}
                    Steal::Empty => break,
                }
            }
            lock(&self.queue).batches.retain(|other| !Arc::ptr_eq(other, &batch));
        }
    }

    /// Sleeps until there is one. `None` once the pool is closed and drained.
    fn oldest_batch(&self) -> Option<Arc<Batch>> {
        let is_idle = |queue: &mut Queue| queue.batches.is_empty() && !queue.is_closed;
        let queue = self.wake.wait_while(lock(&self.queue), is_idle).unwrap_or_else(PoisonError::into_inner);
        queue.batches.front().cloned()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        lock(&self.shared.queue).is_closed = true;
        self.shared.wake.notify_all();
        for thread in self.threads.drain(..) {
            _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorded(pool: &Pool, tasks: usize) -> (Ticket, Arc<Mutex<Vec<usize>>>) {
        let log = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&log);
        (pool.submit(tasks, move |task, _| lock(&shared).push(task)), log)
    }

    #[test]
    fn one_worker_takes_tasks_in_order() {
        let pool = Pool::new(NonZero::<usize>::MIN).unwrap();
        let (ticket, log) = recorded(&pool, 100);
        ticket.wait();
        assert_eq!(*lock(&log), Vec::from_iter(0..100));
    }

    #[test]
    fn every_task_of_every_batch_runs_once() {
        let pool = Pool::new(NonZero::new(4).unwrap()).unwrap();
        let panicking = pool.submit(8, |_, _| std::panic::resume_unwind(Box::new(())));
        for (tasks, (ticket, log)) in [0, 1, 5000, 3].map(|tasks| (tasks, recorded(&pool, tasks))) {
            ticket.wait();
            let mut log = Arc::into_inner(log).expect("the work is dropped").into_inner().unwrap();
            log.sort_unstable();
            assert_eq!(log, Vec::from_iter(0..tasks));
        }
        panicking.wait();
    }
}
