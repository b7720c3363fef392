//! The engine starts no thread. It hands out tasks, and whoever calls it decides where they run.

/// Does the task with this number, and passes on the numbers of the tasks that have become ready.
pub type Task<'a> = dyn Fn(u32, &mut dyn FnMut(u32)) + Sync + 'a;

/// Runs tasks. The engine's output does not depend on how.
pub trait Workers: Sync {
    /// How many threads may take part, the caller's included.
    fn count(&self) -> usize;

    /// Runs the tasks in `ready` and all that they pass on, in any order and on any threads, and returns when all are
    /// done. Those first in `ready` are the most urgent, and so is a task that was just passed on. If a task panics,
    /// the panic resumes here once no other is running. A task does not call `run`.
    fn run(&self, ready: &[u32], task: &Task);
}

/// Runs every task on the calling thread.
pub struct Serial;

impl Workers for Serial {
    fn count(&self) -> usize {
        1
    }

    fn run(&self, ready: &[u32], task: &Task) {
        let mut stack: Vec<u32> = ready.iter().rev().copied().collect();
        while let Some(next) = stack.pop() {
            task(next, &mut |passed_on| stack.push(passed_on));
        }
    }
}
