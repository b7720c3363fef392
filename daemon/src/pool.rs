//! Worker threads that serve any number of batches of tasks.
//!
//! A batch's tasks are dealt out to one deque for each worker. A worker that is free picks the batch with the highest
//! priority, then the fewest workers, then the least time served. It takes one task, from its own deque unless another
//! has fallen behind, so tasks start nearly in the order given. Idle workers sleep.

use std::cmp::Reverse;
use std::io;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_deque::{Steal, Stealer};
use irmill_passes::Optimizer;

use crate::report::snapshot::{Activity, JobId, SystemStatus, WorkerStatus};

/// Room for the recursion that the limits on nesting allow. Only pages that are touched cost memory.
pub(crate) const STACK_BYTES: usize = 32 << 20;

/// What a batch does.
pub(crate) trait Work: Send + Sync {
    /// An estimate, in bytes.
    fn memory(&self, task: usize) -> u64;
    fn describe(&self, task: usize) -> (JobId, String);
    /// Returns the number of instructions that it optimized.
    fn run(&self, task: usize, worker: &mut Worker) -> u64;
}

/// What a worker keeps from one task to the next, and frees when it falls idle.
#[derive(Default)]
pub(crate) struct Worker {
    pub number: usize,
    pub optimizer: Optimizer,
}

/// How a batch is scheduled.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Terms {
    pub priority: i32,
    pub is_paused: bool,
    pub most_workers: Option<NonZero<usize>>,
}

struct Batch {
    id: u64,
    work: Arc<dyn Work>,
    terms: Terms,
    deques: Vec<Stealer<usize>>,
    /// A task that has left its deque, and waits for memory.
    held: Option<usize>,
    /// Tasks not yet started.
    left: usize,
    running: usize,
    served: Duration,
    clock: Arc<Mutex<Clock>>,
    ended: Arc<Condvar>,
}

/// Runs while a batch has a worker.
#[derive(Default)]
struct Clock {
    total: Duration,
    since: Option<Instant>,
}

struct Assignment {
    batch: u64,
    work: Arc<dyn Work>,
    task: usize,
    memory: u64,
    started: Instant,
}

#[derive(Default)]
struct Seat {
    assignment: Option<Assignment>,
    status: WorkerStatus,
}

#[derive(Default)]
struct State {
    batches: Vec<Batch>,
    last_batch: u64,
    seats: Vec<Seat>,
    reserved: u64,
    is_holding_back: bool,
    sleepers: usize,
    is_closed: bool,
}

pub(crate) struct Scheduler {
    state: Mutex<State>,
    wake: Condvar,
    budget: u64,
    instructions: AtomicU64,
    started: Instant,
}

/// Dropping it lets the tasks in work finish, starts no others, and ends the threads.
pub struct Pool {
    pub(crate) scheduler: Arc<Scheduler>,
    threads: Vec<JoinHandle<()>>,
}

/// The handle of a batch. It has no effect once the batch has ended.
#[derive(Clone)]
pub(crate) struct Ticket {
    scheduler: Arc<Scheduler>,
    batch: u64,
    clock: Arc<Mutex<Clock>>,
    ended: Arc<Condvar>,
}

/// A panic under one of this crate's locks leaves at worst some counts short.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn wait_while<'a, T>(
    signal: &Condvar,
    guard: MutexGuard<'a, T>,
    condition: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'a, T> {
    signal.wait_while(guard, condition).unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    /// The estimates of the tasks in work stay within `memory_budget` bytes. A task that exceeds it runs alone.
    pub fn new(workers: NonZero<usize>, memory_budget: u64) -> io::Result<Self> {
        let scheduler = Arc::new(Scheduler {
            state: Mutex::default(),
            wake: Condvar::new(),
            budget: memory_budget,
            instructions: AtomicU64::new(0),
            started: Instant::now(),
        });
        let mut pool = Self { scheduler, threads: Vec::new() };
        for number in 0..workers.get() {
            let scheduler = Arc::clone(&pool.scheduler);
            lock(&scheduler.state).seats.push(Seat::default());
            let builder = thread::Builder::new().name(format!("worker {number}")).stack_size(STACK_BYTES);
            pool.threads.push(builder.spawn(move || scheduler.serve(number))?);
        }
        Ok(pool)
    }

    pub fn workers(&self) -> usize {
        self.threads.len()
    }

    pub(crate) fn submit(&self, tasks: impl Iterator<Item = usize>, terms: Terms, work: Arc<dyn Work>) -> Ticket {
        let deques: Vec<_> = self.threads.iter().map(|_| crossbeam_deque::Worker::new_fifo()).collect();
        tasks.zip(deques.iter().cycle()).for_each(|(task, deque)| deque.push(task));
        let deques: Vec<_> = deques.iter().map(crossbeam_deque::Worker::stealer).collect();
        let left = deques.iter().map(Stealer::len).sum();
        let (clock, ended) = (Arc::default(), Arc::default());

        let mut state = lock(&self.scheduler.state);
        state.last_batch += 1;
        let (id, served) = (state.last_batch, state.least_served(terms.priority));
        let ticket = Ticket { scheduler: Arc::clone(&self.scheduler), batch: id, clock, ended };
        if left > 0 {
            let Ticket { clock, ended, .. } = ticket.clone();
            state.batches.push(Batch { id, work, terms, deques, held: None, left, running: 0, served, clock, ended });
            self.scheduler.wake.notify_all();
        }
        ticket
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.scheduler.close();
        for thread in self.threads.drain(..) {
            _ = thread.join();
        }
    }
}

impl Ticket {
    /// Returns once the batch has ended, and the pool has let go of its work.
    pub fn wait(&self) {
        let is_listed = |state: &mut State| state.batches.iter().any(|batch| batch.id == self.batch);
        drop(wait_while(&self.ended, lock(&self.scheduler.state), is_listed));
    }

    pub fn set_terms(&self, terms: Terms) {
        let mut state = lock(&self.scheduler.state);
        let served = state.least_served(terms.priority);
        state.change(self.batch, |batch| (batch.terms, batch.served) = (terms, served));
        self.scheduler.wake.notify_all();
    }

    /// Drops the tasks that have not started.
    pub fn cancel(&self) {
        lock(&self.scheduler.state).change(self.batch, |batch| batch.left = 0);
        self.scheduler.wake.notify_all();
    }

    /// How long the batch has had at least one worker.
    pub fn time_in_work(&self) -> Duration {
        let clock = lock(&self.clock);
        clock.total + clock.since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl Scheduler {
    fn serve(&self, number: usize) {
        let mut worker = None;
        let mut state = lock(&self.state);
        while !state.is_closed {
            if let Some((work, task)) = state.assign(number, self.budget) {
                // The task that has just ended may have freed memory for more than one.
                if state.sleepers > 0 {
                    self.wake.notify_one();
                }
                drop(state);
                let worker = worker.get_or_insert_with(|| Worker { number, ..Worker::default() });
                // A panic has been reported by its hook, and the other tasks must still run.
                let instructions = catch_unwind(AssertUnwindSafe(move || work.run(task, worker))).unwrap_or(0);
                self.instructions.fetch_add(instructions, Ordering::Relaxed);
                state = lock(&self.state);
                state.release(number);
            } else {
                worker = None;
                state.sleepers += 1;
                state = self.wake.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.sleepers -= 1;
            }
        }
    }

    /// Starts no more tasks.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.wake.notify_all();
    }

    pub fn is_idle(&self) -> bool {
        lock(&self.state).seats.iter().all(|seat| seat.assignment.is_none())
    }

    /// Seconds since the pool started, and the instructions optimized in them.
    pub fn totals(&self) -> (f64, u64) {
        (self.started.elapsed().as_secs_f64(), self.instructions.load(Ordering::Relaxed))
    }

    /// Also fills in the pool's part of `system`.
    pub fn workers(&self, system: &mut SystemStatus) -> Vec<WorkerStatus> {
        let state = lock(&self.state);
        system.memory_budget = self.budget;
        system.memory_reserved = state.reserved;
        system.holding_back = state.is_holding_back;
        let status = |Seat { assignment, status }: &Seat| {
            let Some(Assignment { work, task, started, .. }) = assignment else { return status.clone() };
            let ((job, module), seconds) = (work.describe(*task), started.elapsed().as_secs_f64());
            let activity = Some(Activity { job, module, seconds });
            WorkerStatus { activity, busy_seconds: status.busy_seconds + seconds, ..*status }
        };
        state.seats.iter().map(status).collect()
    }
}

impl State {
    /// Where a batch that joins the contest starts from, so that it neither owes time nor is owed any.
    fn least_served(&self, priority: i32) -> Duration {
        let rivals = self.batches.iter().filter(|batch| batch.terms.priority == priority && !batch.terms.is_paused);
        rivals.map(|batch| batch.served).min().unwrap_or_default()
    }

    fn assign(&mut self, worker: usize, budget: u64) -> Option<(Arc<dyn Work>, usize)> {
        self.is_holding_back = false;
        let ready = self.batches.iter_mut().filter(|batch| batch.wants_worker());
        let batch = ready.min_by_key(|batch| (Reverse(batch.terms.priority), batch.running, batch.served))?;
        let seat = &mut self.seats[worker];
        let task = batch.held.take().unwrap_or_else(|| batch.take(worker, &mut seat.status.steals));
        let memory = batch.work.memory(task);
        // No other task overtakes this one, or a stream of small ones could hold it back for ever.
        if self.reserved > 0 && self.reserved.saturating_add(memory) > budget {
            (batch.held, self.is_holding_back) = (Some(task), true);
            return None;
        }
        let started = Instant::now();
        lock(&batch.clock).since.get_or_insert(started);
        batch.left -= 1;
        batch.running += 1;
        self.reserved += memory;
        seat.assignment = Some(Assignment { batch: batch.id, work: Arc::clone(&batch.work), task, memory, started });
        Some((Arc::clone(&batch.work), task))
    }

    fn release(&mut self, worker: usize) {
        let seat = &mut self.seats[worker];
        let Some(Assignment { batch, memory, started, .. }) = seat.assignment.take() else { return };
        let time = started.elapsed();
        seat.status.busy_seconds += time.as_secs_f64();
        seat.status.modules += 1;
        self.reserved -= memory;
        self.change(batch, |batch| {
            batch.served += time;
            batch.running -= 1;
            let mut clock = lock(&batch.clock);
            if let Some(since) = clock.since.take_if(|_| batch.running == 0) {
                clock.total += since.elapsed();
            }
        });
    }

    /// Edits a batch, and ends it if nothing is left of it.
    fn change(&mut self, id: u64, edit: impl FnOnce(&mut Batch)) {
        let Some(index) = self.batches.iter().position(|batch| batch.id == id) else { return };
        edit(&mut self.batches[index]);
        if self.batches[index].left + self.batches[index].running == 0 {
            self.batches.remove(index).ended.notify_all();
        }
    }
}

impl Batch {
    fn wants_worker(&self) -> bool {
        self.left > 0 && !self.terms.is_paused && self.terms.most_workers.is_none_or(|most| self.running < most.get())
    }

    /// Some deque must hold a task.
    fn take(&self, worker: usize, steals: &mut u64) -> usize {
        loop {
            let fullest = (0..self.deques.len()).max_by_key(|&owner| (self.deques[owner].len(), owner == worker));
            let owner = fullest.unwrap_or(worker);
            if let Steal::Success(task) = self.deques[owner].steal() {
                *steals += u64::from(owner != worker);
                return task;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each task that has started, as its batch's name and its number, with how many others were then in work.
    #[derive(Default)]
    struct Log {
        started: Vec<(char, usize, usize)>,
        running: usize,
    }

    struct Logged {
        name: char,
        memory: u64,
        log: Arc<Mutex<Log>>,
    }

    impl Work for Logged {
        fn memory(&self, _: usize) -> u64 {
            self.memory
        }

        fn describe(&self, _: usize) -> (JobId, String) {
            (0, self.name.into())
        }

        fn run(&self, task: usize, _: &mut Worker) -> u64 {
            let mut log = lock(&self.log);
            let others = log.running;
            log.started.push((self.name, task, others));
            log.running += 1;
            drop(log);
            thread::sleep(Duration::from_micros(20));
            lock(&self.log).running -= 1;
            if self.name == '!' { std::panic::resume_unwind(Box::new(())) } else { 1 }
        }
    }

    /// Runs batches, given as name, tasks, priority and memory, that all become ready at one moment.
    fn run(workers: usize, batches: &[(char, usize, i32, u64)]) -> Vec<(char, usize, usize)> {
        let (pool, log) = (Pool::new(NonZero::new(workers).unwrap(), 100).unwrap(), Arc::<Mutex<Log>>::default());
        let submit = |&(name, tasks, priority, memory): &(char, usize, i32, u64)| {
            let terms = Terms { priority, is_paused: true, most_workers: None };
            pool.submit(0..tasks, terms, Arc::new(Logged { name, memory, log: Arc::clone(&log) }))
        };
        let tickets: Vec<_> = batches.iter().map(submit).collect();
        lock(&pool.scheduler.state).batches.iter_mut().for_each(|batch| batch.terms.is_paused = false);
        pool.scheduler.wake.notify_all();
        tickets.iter().for_each(Ticket::wait);
        Arc::into_inner(log).expect("the work is dropped").into_inner().unwrap().started
    }

    #[test]
    fn higher_priority_goes_first_and_tasks_keep_their_order() {
        let log = run(1, &[('a', 2, 0, 1), ('b', 3, 1, 1)]);
        assert_eq!(log, [('b', 0, 0), ('b', 1, 0), ('b', 2, 0), ('a', 0, 0), ('a', 1, 0)]);
    }

    #[test]
    fn a_small_batch_does_not_wait_for_a_large_one() {
        assert_eq!(run(1, &[('a', 200, 0, 1), ('b', 1, 0, 1)])[1].0, 'b');
    }

    #[test]
    fn every_task_of_every_batch_runs_once() {
        let batches = [('!', 8, 0, 1), ('a', 0, 0, 1), ('b', 2000, 0, 1), ('c', 3, 0, 1)];
        let mut ran: Vec<_> = run(4, &batches).into_iter().map(|(name, task, _)| (name, task)).collect();
        ran.sort_unstable();
        let all = batches.iter().flat_map(|&(name, tasks, ..)| (0..tasks).map(move |task| (name, task)));
        assert_eq!(ran, Vec::from_iter(all));
    }

    #[test]
    fn the_budget_limits_what_runs_together() {
        let log = run(4, &[('a', 100, 0, 40), ('b', 20, 0, 500)]);
        assert_eq!(log.len(), 120);
        assert!(log.iter().all(|&(name, _, others)| others <= usize::from(name == 'a')), "{log:?}");
    }
}
