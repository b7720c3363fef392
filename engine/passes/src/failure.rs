//! A pass that panics or leaves invalid IR fails its module, and nothing else.

use std::panic::{AssertUnwindSafe, catch_unwind};

use irmill_ir::VerifyError;

/// A pass panicked or left invalid IR. The module is half optimized, and must be dropped.
#[derive(Debug, thiserror::Error)]
#[error("{pass} failed{}: {cause}", function.as_ref().map_or_else(String::new, |name| format!(" on function @{}", name.escape_debug())))]
pub struct PassFailure {
    pub pass: &'static str,
    /// `None` for a module pass.
    pub function: Option<String>,
    pub cause: String,
}

/// Gives the cause if `work` panics or finds invalid IR.
pub(crate) fn contained(work: impl FnOnce() -> Result<(), VerifyError>) -> Result<(), String> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(verdict) => verdict.map_err(|error| format!("it left invalid IR: {error}")),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("internal error: {}", text.unwrap_or("panic")))
        }
    }
}
