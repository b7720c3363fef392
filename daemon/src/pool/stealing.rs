//! Work stealing among the threads of a [`Team`].
//!
//! A thread pushes the tasks of its module to its own deques. The others steal from those, and none takes a lock to do
//! so. A thread that finds nothing parks, and is woken by the next push.

use std::num::NonZero;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, AtomicUsize, fence};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crossbeam_deque::{Steal, Stealer, Worker as Deque};
use irmill_ir::{Task, Workers};

use super::STACK_BYTES;
use crate::system::contain::Panics;
use crate::system::lock;

/// How long a thread looks for a task before it parks. The next stage of a module is seldom further off.
const PATIENCE: Duration = Duration::from_micros(50);
const NOBODY: usize = usize::MAX;

/// The tasks of one call of [`Workers::run`].
struct Group {
    /// Borrowed from that call. Only the holder of one of the `pending` tasks may use it.
    task: ErasedTask,
    pending: AtomicUsize,
    seat: usize,
    caller: Thread,
    /// Nanoseconds that other threads have spent on it.
    help: AtomicU64,
    panics: Panics,
}

struct ErasedTask(*const Task<'static>);

// SAFETY: it stands for a `&Task`, which is `Send` and `Sync` since `Task` is `Sync`.
#[allow(unsafe_code)]
unsafe impl Send for ErasedTask {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl Sync for ErasedTask {}

struct QueuedTask(Arc<Group>, u32);

/// What the others see of one thread.
#[repr(align(128))]
pub(super) struct Seat {
    /// In the order in which they are emptied.
    stealers: [Stealer<QueuedTask>; 2],
    thread: OnceLock<Thread>,
    is_parked: AtomicBool,
    /// The seat whose task it is doing, if that is another.
    helps: AtomicUsize,
    pub tasks: AtomicU64,
    pub steals: AtomicU64,
    /// Nanoseconds on others' tasks, less those in which its own module waited for them.
    pub extra_time: AtomicI64,
}

pub(super) struct Team {
    pub seats: Vec<Seat>,
    parked: AtomicUsize,
    /// How many groups are under way whose module would otherwise be the last to end.
    critical: AtomicUsize,
}

/// One thread's place in a team.
pub(crate) struct Hand {
    team: Arc<Team>,
    number: usize,
    /// Tasks that were passed on, newest first, and then the others in their order. The lock is never contended: it
    /// only makes the hand `Sync`.
    deques: Mutex<[Deque<QueuedTask>; 2]>,
    is_critical: AtomicBool,
    /// Nanoseconds that others have spent on its tasks, less those that it waited or spent on theirs.
    balance: AtomicI64,
}

impl Seat {
    pub fn helps(&self) -> Option<usize> {
        Some(self.helps.load(Relaxed)).filter(|&seat| seat != NOBODY)
    }

    pub fn wake(&self) {
        self.thread.get().inspect(|thread| thread.unpark());
    }
}

impl Team {
    pub fn new(size: NonZero<usize>) -> (Arc<Self>, Vec<Hand>) {
        let deques: Vec<_> = (0..size.get()).map(|_| [Deque::new_lifo(), Deque::new_fifo()]).collect();
        let seat = |deques: &[Deque<QueuedTask>; 2]| Seat {
            stealers: deques.each_ref().map(Deque::stealer),
            thread: OnceLock::new(),
            is_parked: false.into(),
            helps: NOBODY.into(),
            tasks: 0.into(),
            steals: 0.into(),
            extra_time: 0.into(),
        };
        let team = Arc::new(Self { seats: deques.iter().map(seat).collect(), parked: 0.into(), critical: 0.into() });
        let hand = |(number, deques)| Hand {
            team: Arc::clone(&team),
            number,
            deques: Mutex::new(deques),
            is_critical: false.into(),
            balance: 0.into(),
        };
        let hands = deques.into_iter().enumerate().map(hand).collect();
        (team, hands)
    }

    pub fn has_critical_tasks(&self) -> bool {
        self.critical.load(Relaxed) > 0
    }

    fn has_tasks(&self) -> bool {
        self.seats.iter().flat_map(|seat| &seat.stealers).any(|stealer| !stealer.is_empty())
    }

    pub fn wake_all(&self) {
        fence(SeqCst);
        self.seats.iter().for_each(Seat::wake);
    }

    fn wake_some(&self, count: usize) {
        // With the fence in `Hand::wait_for_work`: either this sees the sleeper, or the sleeper sees the new tasks.
        fence(SeqCst);
        if self.parked.load(Relaxed) > 0 {
            self.seats.iter().filter(|seat| seat.is_parked.swap(false, Relaxed)).take(count).for_each(Seat::wake);
        }
    }
}

impl Hand {
    fn seat(&self) -> &Seat {
        &self.team.seats[self.number]
    }

    /// Called first, by the thread that is to use it.
    pub(super) fn register_thread(&self) {
        _ = self.seat().thread.set(thread::current());
        fence(SeqCst);
    }

    pub(super) fn set_critical(&self, is_critical: bool) {
        self.is_critical.store(is_critical, Relaxed);
    }

    /// What must be added to this thread's time to get that of all threads on its modules, in nanoseconds.
    pub fn balance(&self) -> i64 {
        self.balance.load(Relaxed)
    }

    /// Does one task of any module. Returns whether there was one.
    pub(super) fn help(&self) -> bool {
        let deques = lock(&self.deques);
        self.take(&deques).map(|queued| self.execute(queued, &deques)).is_some()
    }

    /// Returns when there may be a task, when `is_over` holds, or when the thread is woken.
    pub(super) fn wait_for_work(&self, is_over: impl Fn() -> bool) {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            if is_over() || self.team.has_tasks() {
                return;
            }
            std::hint::spin_loop();
        }
        self.seat().is_parked.store(true, Relaxed);
        self.team.parked.fetch_add(1, Relaxed);
        fence(SeqCst);
        if !is_over() && !self.team.has_tasks() {
            thread::park();
        }
        self.team.parked.fetch_sub(1, Relaxed);
        self.seat().is_parked.store(false, Relaxed);
    }

    fn take(&self, deques: &[Deque<QueuedTask>; 2]) -> Option<QueuedTask> {
        deques.iter().find_map(Deque::pop).or_else(|| self.steal())
    }

    fn steal(&self) -> Option<QueuedTask> {
        let (before, after) = self.team.seats.split_at(self.number);
        loop {
            let stealers = after[1..].iter().chain(before).flat_map(|seat| &seat.stealers);
            match stealers.map(Stealer::steal).collect() {
                Steal::Success(queued) => {
                    self.seat().steals.fetch_add(1, Relaxed);
                    return Some(queued);
                }
                Steal::Empty => return None,
                Steal::Retry => {}
            }
        }
    }

    /// Returns the nanoseconds that it took, if it is another thread's.
    fn execute(&self, QueuedTask(group, number): QueuedTask, deques: &[Deque<QueuedTask>; 2]) -> u64 {
        let start = (group.seat != self.number).then(Instant::now);
        if start.is_some() {
            self.seat().helps.store(group.seat, Relaxed);
        }
        let mut pass_on = |next| {
            group.pending.fetch_add(1, Relaxed);
            // This thread will take one itself.
            let is_spare = deques.iter().any(|deque| !deque.is_empty());
            deques[0].push(QueuedTask(Arc::clone(&group), next));
            if is_spare {
                self.team.wake_some(1);
            }
        };
        group.panics.catch(|| {
            // SAFETY: `run` borrows the task, and does not return while this task counts in `pending`.
            #[allow(unsafe_code)]
            let task = unsafe { &*group.task.0 };
            task(number, &mut pass_on);
        });
        self.seat().tasks.fetch_add(1, Relaxed);
        let time = start.map_or(0, |start| start.elapsed().as_nanos() as u64);
        if start.is_some() {
            group.help.fetch_add(time, Relaxed);
            self.seat().extra_time.fetch_add(time as i64, Relaxed);
            self.seat().helps.store(NOBODY, Relaxed);
        }
        if group.pending.fetch_sub(1, AcqRel) == 1 && start.is_some() {
            group.caller.unpark();
        }
        time
    }

    /// Wakes another thread for the tasks that this one leaves in its deques.
    pub(super) fn hand_off_tasks(&self) {
        if self.seat().stealers.iter().any(|stealer| !stealer.is_empty()) {
            self.team.wake_some(1);
        }
    }
}

impl Workers for Hand {
    fn count(&self) -> usize {
        self.team.seats.len()
    }

    fn run(&self, ready: &[u32], task: &Task) {
        // SAFETY: only the lifetime of a raw pointer changes. `execute` says why it may be followed.
        #[allow(unsafe_code)]
        let task = ErasedTask(unsafe { std::mem::transmute::<*const Task<'_>, *const Task<'static>>(task) });
        let (pending, seat, caller) = (ready.len().into(), self.number, thread::current());
        let group = Arc::new(Group { task, pending, seat, caller, help: 0.into(), panics: Panics::default() });
        let (deques, critical) = (lock(&self.deques), usize::from(self.is_critical.load(Relaxed)));
        // Nothing unwinds from here to the end of the loop, since `execute` catches the panics of tasks.
        ready.iter().for_each(|&number| deques[1].push(QueuedTask(Arc::clone(&group), number)));
        self.team.critical.fetch_add(critical, Relaxed);
        self.team.wake_some(ready.len().saturating_sub(1));
        let (is_over, mut away) = (|| group.pending.load(Acquire) == 0, 0);
        while !is_over() {
            if let Some(queued) = self.take(&deques) {
                away += self.execute(queued, &deques) as i64;
                continue;
            }
            let start = Instant::now();
            self.wait_for_work(is_over);
            away += start.elapsed().as_nanos() as i64;
        }
        self.team.critical.fetch_sub(critical, Relaxed);
        drop(deques);
        self.hand_off_tasks();
        self.seat().extra_time.fetch_sub(away, Relaxed);
        self.balance.fetch_add(group.help.load(Relaxed) as i64 - away, Relaxed);
        group.panics.resume();
    }
}

/// Calls `work` on this thread, while `count - 1` others help with its tasks.
pub fn with_workers<T>(count: NonZero<usize>, work: impl FnOnce(&dyn Workers) -> T) -> T {
    /// Lets the helpers end, also after a panic.
    struct Dismissal<'a>(&'a Team, &'a AtomicBool);
    impl Drop for Dismissal<'_> {
        fn drop(&mut self) {
            self.1.store(true, Release);
            self.0.wake_all();
        }
    }
    if count == NonZero::<usize>::MIN {
        return work(&irmill_ir::Serial);
    }
    let ((team, hands), is_done) = (Team::new(count), AtomicBool::new(false));
    thread::scope(|scope| {
        let (_dismissal, is_over) = (Dismissal(&team, &is_done), || is_done.load(Acquire));
        for hand in &hands[1..] {
            // Without this thread, the others do its share.
            _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                hand.register_thread();
                while !is_over() {
                    if !hand.help() {
                        hand.wait_for_work(is_over);
                    }
                }
            });
        }
        hands[0].register_thread();
        work(&hands[0])
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::{Failure, contain};

    const FOUR: NonZero<usize> = NonZero::new(4).unwrap();

    #[test]
    fn each_task_of_a_tree_runs_once_and_after_its_parent() {
        with_workers(FOUR, |workers| {
            for size in [1, 2, 3, 50, 5000].repeat(20) {
                let runs: Vec<AtomicU64> = (0..size).map(|_| 0.into()).collect();
                workers.run(&[0], &|number, pass_on| {
                    assert!(number == 0 || runs[(number as usize - 1) / 2].load(Relaxed) == 1);
                    runs[number as usize].fetch_add(1, Relaxed);
                    [2 * number + 1, 2 * number + 2].into_iter().filter(|&next| next < size).for_each(pass_on);
                });
                assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
            }
        });
    }

    #[test]
    fn a_panic_on_another_thread_reaches_the_caller_with_its_place() {
        with_workers(FOUR, |workers| {
            let (all_there, caller) = (Barrier::new(4), thread::current().id());
            let task = |_, _: &mut dyn FnMut(u32)| {
                all_there.wait();
                assert!(thread::current().id() == caller, "elsewhere");
            };
            let run = || {
                workers.run(&[0, 1, 2, 3], &task);
                Ok::<_, Failure>(())
            };
            let cause = contain(run).unwrap_err().cause;
            assert!(cause.starts_with("internal error: elsewhere (daemon/src/pool/stealing.rs:"), "{cause}");
            workers.run(&[0, 1, 2, 3], &|_, _| _ = all_there.wait());
        });
    }
}
