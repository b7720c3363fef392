//! Worker threads that serve any number of batches of modules.
//!
//! This file decides which module is admitted next. A worker that is free picks the batch with the highest priority,
//! then the fewest modules in work, then the least time served, and starts its next module if the memory budget allows.
//! The tasks of a module that is in work are spread by `stealing`, which knows nothing of all that.

pub(crate) mod stealing;

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::io;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use irmill_ir::{Serial, Workers};
use irmill_passes::Optimizer;

use crate::report::snapshot::{Activity, JobId, SystemStatus, WorkerStatus};
use crate::system::{lock, resident_memory};
use stealing::{Hand, Team};

/// Room for the recursion that the limits on nesting allow. Only pages that are touched cost memory.
pub(crate) const STACK_BYTES: usize = 32 << 20;

/// How many batches that hold files may be under way at once.
const MOST_WITH_FILES: usize = 16;
/// How long a reading of the process's memory is good for.
const MEMORY_INTERVAL: Duration = Duration::from_millis(5);

/// What a batch does. Its modules go by number.
pub(crate) trait Work: Send + Sync {
    /// An estimate, in bytes.
    fn memory(&self, module: usize) -> u64;

    /// Whether it keeps files open from its first module to its last.
    fn holds_files(&self) -> bool {
        false
    }

    fn describe(&self, module: usize) -> (JobId, String);

    /// Returns the number of instructions that it optimized.
    fn run(self: Arc<Self>, module: usize, worker: &mut Worker) -> u64;

    /// Called once, when the batch has left the pool.
    fn ceased(self: Arc<Self>) {}
}

/// What a worker keeps from one module to the next, and frees when it falls idle.
#[derive(Default)]
pub(crate) struct Worker {
    pub number: usize,
    pub optimizer: Optimizer,
    pub crew: Crew,
}

/// The threads that may help with a module. The default is none.
#[derive(Clone, Default)]
pub(crate) struct Crew(Option<Arc<Hand>>);

impl Crew {
    pub fn workers(&self) -> &dyn Workers {
        self.0.as_deref().map_or(&Serial, |hand| hand)
    }

    /// Adds to `total` the time that all threads spend on `work`.
    pub fn timed<T>(&self, total: &mut Duration, work: impl FnOnce() -> T) -> T {
        let balance = || self.0.as_ref().map_or(0, |hand| hand.balance());
        let (start, before) = (Instant::now(), balance());
        let result = work();
        *total += Duration::from_nanos((start.elapsed().as_nanos() as u64).saturating_add_signed(balance() - before));
        result
    }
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
    /// The modules not yet started, and the sum of their estimates.
    waiting: VecDeque<usize>,
    waiting_memory: u128,
    has_begun: bool,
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

#[derive(Clone)]
struct Assignment {
    batch: u64,
    work: Arc<dyn Work>,
    module: usize,
    memory: u64,
    started: Instant,
    /// Whether other workers may take its tasks.
    is_shared: bool,
    /// Whether it is so large that one worker would still be on it when the rest of its batch is done.
    is_critical: bool,
}

#[derive(Default)]
struct Seat {
    assignment: Option<Assignment>,
    busy: Duration,
    modules: u64,
}

#[derive(Default)]
struct State {
    batches: Vec<Batch>,
    last_batch: u64,
    seats: Vec<Seat>,
    reserved: u64,
    /// The memory of the process, and when that was read.
    resident: Option<(u64, Instant)>,
    is_holding_back: bool,
}

pub(crate) struct Scheduler {
    state: Mutex<State>,
    team: Arc<Team>,
    is_closed: AtomicBool,
    budget: u64,
    instructions: AtomicU64,
    started: Instant,
}

/// Dropping it lets the modules in work finish, starts no others, and ends the threads.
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

impl Pool {
    /// No module starts beside others while their estimates, or the memory of the process, would pass `memory_budget`.
    pub fn new(workers: NonZero<usize>, memory_budget: u64) -> io::Result<Self> {
        let (team, hands) = Team::new(workers);
        let scheduler = Arc::new(Scheduler {
            state: Mutex::new(State { seats: hands.iter().map(|_| Seat::default()).collect(), ..State::default() }),
            team,
            is_closed: AtomicBool::new(false),
            budget: memory_budget,
            instructions: AtomicU64::new(0),
            started: Instant::now(),
        });
        let mut pool = Self { scheduler, threads: Vec::new() };
        for (number, hand) in hands.into_iter().enumerate() {
            let scheduler = Arc::clone(&pool.scheduler);
            let builder = thread::Builder::new().name(format!("worker {number}")).stack_size(STACK_BYTES);
            pool.threads.push(builder.spawn(move || scheduler.serve(number, &Arc::new(hand)))?);
        }
        Ok(pool)
    }

    pub fn workers(&self) -> usize {
        self.threads.len()
    }

    /// The modules start in the order given.
    pub(crate) fn submit(&self, modules: impl Iterator<Item = usize>, terms: Terms, work: Arc<dyn Work>) -> Ticket {
        let waiting: VecDeque<_> = modules.collect();
        let waiting_memory = waiting.iter().map(|&module| u128::from(work.memory(module))).sum();
        let mut state = lock(&self.scheduler.state);
        state.last_batch += 1;
        let (id, served, clock, ended) =
            (state.last_batch, state.least_served(terms.priority), Arc::default(), Arc::default());
        let ticket = Ticket { scheduler: Arc::clone(&self.scheduler), batch: id, clock, ended };
        let Ticket { clock, ended, .. } = ticket.clone();
        state.batches.push(Batch {
            id,
            work,
            terms,
            waiting,
            waiting_memory,
            has_begun: false,
            running: 0,
            served,
            clock,
            ended,
        });
        drop(state);
        ticket.change(|_| {});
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
    /// Returns once the batch has ended.
    pub fn wait(&self) {
        let is_listed = |state: &mut State| state.batches.iter().any(|batch| batch.id == self.batch);
        drop(self.ended.wait_while(lock(&self.scheduler.state), is_listed).unwrap_or_else(PoisonError::into_inner));
    }

    pub fn set_terms(&self, terms: Terms) {
        let served = lock(&self.scheduler.state).least_served(terms.priority);
        self.change(|batch| (batch.terms, batch.served) = (terms, served));
    }

    /// Drops the modules that have not started.
    pub fn cancel(&self) {
        self.change(|batch| batch.waiting.clear());
    }

    fn change(&self, edit: impl FnOnce(&mut Batch)) {
        let ended = lock(&self.scheduler.state).change(self.batch, edit);
        self.scheduler.team.wake_all();
        ended.into_iter().for_each(Work::ceased);
    }

    /// How long the batch has had at least one worker.
    pub fn time_in_work(&self) -> Duration {
        let clock = lock(&self.clock);
        clock.total + clock.since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl Scheduler {
    fn serve(&self, number: usize, hand: &Arc<Hand>) {
        hand.register_thread();
        let (mut worker, is_closed) = (None, || self.is_closed.load(Ordering::SeqCst));
        while !is_closed() {
            // Another module is better work than a stolen task, unless that task holds up the end of its batch.
            if self.team.has_critical_tasks() && hand.help() {
                continue;
            }
            if let Some(assignment) = self.admit(number) {
                hand.hand_off_tasks();
                self.work_on(assignment, worker.get_or_insert_with(|| Worker { number, ..Worker::default() }), hand);
            } else if hand.help() {
                while hand.help() {}
            } else {
                worker = None;
                hand.wait_for_work(is_closed);
            }
        }
    }

    fn admit(&self, worker: usize) -> Option<Assignment> {
        let mut state = lock(&self.state);
        let assignment = state.assign(worker, self.budget)?;
        // The module that has just ended may have freed memory for more than one.
        if state.batches.iter().any(Batch::wants_worker) {
            let idle = state.seats.iter().zip(&self.team.seats).filter(|(seat, _)| seat.assignment.is_none());
            idle.for_each(|(_, seat)| seat.wake());
        }
        Some(assignment)
    }

    fn work_on(&self, assignment: Assignment, worker: &mut Worker, hand: &Arc<Hand>) {
        let Assignment { work, module, is_shared, is_critical, .. } = assignment;
        hand.set_critical(is_critical);
        worker.crew = Crew(is_shared.then(|| Arc::clone(hand)));
        // A panic has been reported by its hook, and the other modules must still run.
        let instructions = catch_unwind(AssertUnwindSafe(|| work.run(module, worker))).unwrap_or(0);
        self.instructions.fetch_add(instructions, Ordering::Relaxed);
        let ended = lock(&self.state).release(worker.number);
        ended.into_iter().for_each(Work::ceased);
    }

    /// Starts no more modules.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        self.team.wake_all();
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
        let status = |(seat, shared): (&Seat, &stealing::Seat)| {
            let own = seat.assignment.as_ref();
            let helped = shared.helps().and_then(|other| state.seats[other].assignment.as_ref());
            let activity = helped.or(own).map(|Assignment { work, module, started, .. }| {
                let (job, module) = work.describe(*module);
                Activity { job, module, seconds: started.elapsed().as_secs_f64(), helping: helped.is_some() }
            });
            let busy = seat.busy + own.map_or(Duration::ZERO, |own| own.started.elapsed());
            let busy_seconds = busy.as_secs_f64() + shared.extra_time.load(Ordering::Relaxed) as f64 / 1e9;
            let [tasks, steals] = [&shared.tasks, &shared.steals].map(|count| count.load(Ordering::Relaxed));
            WorkerStatus { activity, busy_seconds, modules: seat.modules, tasks, steals }
        };
        state.seats.iter().zip(&self.team.seats).map(status).collect()
    }
}

impl State {
    /// Where a batch that joins the contest starts from, so that it neither owes time nor is owed any.
    fn least_served(&self, priority: i32) -> Duration {
        let rivals = self.batches.iter().filter(|batch| batch.terms.priority == priority && !batch.terms.is_paused);
        rivals.map(|batch| batch.served).min().unwrap_or_default()
    }

    fn assign(&mut self, worker: usize, budget: u64) -> Option<Assignment> {
        self.is_holding_back = false;
        let holds_files = |batch: &&Batch| batch.has_begun && !batch.terms.is_paused && batch.work.holds_files();
        let has_room = self.batches.iter().filter(holds_files).count() < MOST_WITH_FILES;
        let may_go = |batch: &Batch| batch.wants_worker() && (has_room || batch.has_begun || !batch.work.holds_files());
        let ready = self.batches.iter().enumerate().filter(|(_, batch)| may_go(batch));
        let (index, batch) =
            ready.min_by_key(|(_, batch)| (Reverse(batch.terms.priority), batch.running, batch.served))?;
        let (module, workers) = (*batch.waiting.front()?, self.seats.len());
        let memory = batch.work.memory(module);
        // No other module overtakes this one, or a stream of small ones could hold it back for ever.
        if self.reserved > 0 && self.reserved.max(self.resident()).saturating_add(memory) > budget {
            self.is_holding_back = true;
            return None;
        }
        let (batch, started) = (&mut self.batches[index], Instant::now());
        lock(&batch.clock).since.get_or_insert(started);
        let is_critical = 2 * workers as u128 * u128::from(memory) > batch.waiting_memory;
        batch.waiting.pop_front();
        (batch.waiting_memory, batch.has_begun) = (batch.waiting_memory - u128::from(memory), true);
        batch.running += 1;
        self.reserved += memory;
        let is_shared = workers > 1 && batch.terms.most_workers.is_none_or(|most| most.get() >= workers);
        let work = Arc::clone(&batch.work);
        let assignment = Assignment { batch: batch.id, work, module, memory, started, is_shared, is_critical };
        Some(self.seats[worker].assignment.insert(assignment).clone())
    }

    /// It catches the modules that take far more than their estimates.
    fn resident(&mut self) -> u64 {
        self.resident.take_if(|(_, read_at)| read_at.elapsed() > MEMORY_INTERVAL);
        self.resident.get_or_insert_with(|| (resident_memory(), Instant::now())).0
    }

    /// Gives the work of the batch, if that has now ended.
    fn release(&mut self, worker: usize) -> Option<Arc<dyn Work>> {
        let seat = &mut self.seats[worker];
        let Assignment { batch, memory, started, .. } = seat.assignment.take()?;
        let time = started.elapsed();
        (seat.busy, seat.modules) = (seat.busy + time, seat.modules + 1);
        self.reserved -= memory;
        self.change(batch, |batch| {
            batch.served += time;
            batch.running -= 1;
            let mut clock = lock(&batch.clock);
            if let Some(since) = clock.since.take_if(|_| batch.running == 0) {
                clock.total += since.elapsed();
            }
        })
    }

    /// Edits a batch. If nothing is left of it, ends it and gives its work.
    fn change(&mut self, id: u64, edit: impl FnOnce(&mut Batch)) -> Option<Arc<dyn Work>> {
        let index = self.batches.iter().position(|batch| batch.id == id)?;
        edit(&mut self.batches[index]);
        if self.batches[index].waiting.len() + self.batches[index].running > 0 {
            return None;
        }
        let batch = self.batches.remove(index);
        batch.ended.notify_all();
        Some(batch.work)
    }
}

impl Batch {
    fn wants_worker(&self) -> bool {
        let is_below_limit = self.terms.most_workers.is_none_or(|most| self.running < most.get());
        !self.waiting.is_empty() && !self.terms.is_paused && is_below_limit
    }
}

#[cfg(test)]
mod tests;
