//! Turns a panic into the failure of one module.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once};

use super::lock;
use crate::Failure;

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
    /// The message and source location of this thread's last contained panic.
    static LAST_PANIC: RefCell<Option<[String; 2]>> = const { RefCell::new(None) };
}

/// Runs `work`, whose results must be dropped if it fails. Its panics print nothing, unless `RUST_BACKTRACE`
/// is set for a debug build.
pub fn contain<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let was_contained = IS_CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CONTAINED.set(was_contained);
    let Some([message, location]) = LAST_PANIC.take() else {
        return outcome.unwrap_or_else(|_| Err(Failure::new("internal error")));
    };
    // The optimizer catches a pass's panic itself, in order to name the pass and function.
    let outcome = outcome.unwrap_or_else(|_| Err(Failure::new(format!("internal error: {message}"))));
    let one_line = |cause: &str| irmill_ir::printable(cause.as_bytes());
    outcome.map_err(|failure| Failure { cause: format!("{} ({location})", one_line(&failure.cause)), ..failure })
}

/// Carries the first panic of some tasks from the thread where it happened to the one that waits for them.
#[derive(Default)]
pub(crate) struct Panics {
    has_unwound: AtomicBool,
    payload: Mutex<Option<Box<dyn Any + Send>>>,
    /// As in `LAST_PANIC`. A task that catches its own panic leaves only this.
    note: Mutex<Option<[String; 2]>>,
}

impl Panics {
    /// Runs a task, unless another has panicked.
    pub fn catch(&self, task: impl FnOnce()) {
        if self.has_unwound.load(Ordering::Relaxed) {
            return;
        }
        // This thread may be in the midst of another module.
        let (was_contained, own) = (IS_CONTAINED.replace(true), LAST_PANIC.take());
        let outcome = panic::catch_unwind(AssertUnwindSafe(task));
        IS_CONTAINED.set(was_contained);
        if let Some(note) = LAST_PANIC.replace(own) {
            lock(&self.note).get_or_insert(note);
        }
        if let Err(payload) = outcome {
            self.has_unwound.store(true, Ordering::Relaxed);
            lock(&self.payload).get_or_insert(payload);
        }
    }

    pub fn resume(&self) {
        if let Some(note) = lock(&self.note).take() {
            LAST_PANIC.set(Some(note));
        }
        let Some(payload) = lock(&self.payload).take() else { return };
        panic::resume_unwind(payload)
    }
}

fn install_hook() {
    let usual = panic::take_hook();
    let wants_backtrace =
        cfg!(debug_assertions) && std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
    panic::set_hook(Box::new(move |info| {
        if IS_CONTAINED.get() {
            let location = info.location().map(ToString::to_string).unwrap_or_default();
            LAST_PANIC.set(Some([info.payload_as_str().unwrap_or("panic").to_owned(), location]));
        }
        if wants_backtrace || !IS_CONTAINED.get() {
            usual(info);
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_failure_with_its_place() {
        let cause = contain::<()>(|| panic!("two\nlines")).unwrap_err().cause;
        assert!(cause.starts_with("internal error: two\\nlines (daemon/src/system/contain.rs:"), "{cause}");
        assert_eq!(contain(|| Ok(1)), Ok(1));
    }
}
