//! A module that crashes its process, or takes all of the memory, fails alone.
//!
//! Work begins in one process, where it is fastest. If that dies, the work is taken up again with the modules in
//! helpers, and then only a helper dies.

use std::io::Write;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::system::supervisor::supervise;
use crate::{Input, JobSpec};

/// What a helper is to do with each module.
#[derive(Serialize, Deserialize)]
pub(crate) enum Errand {
    Job(Box<JobSpec>),
    Check { effort: u32, function: Option<String>, modules: usize },
}

/// Whether the modules of a command must go to helpers. The first call, made before any thread is started, returns a
/// second time after a crash. `clear_away` then removes what the dead process left.
pub(crate) fn is_needed<'a>(
    mut inputs: impl Iterator<Item = &'a Input>,
    has_stream: bool,
    clear_away: impl Fn(),
) -> bool {
    static IS_NEEDED: OnceLock<bool> = OnceLock::new();
    // What has gone through a pipe cannot be taken up again.
    if has_stream || inputs.any(Input::is_stream) {
        return true;
    }
    *IS_NEEDED.get_or_init(|| {
        let mut has_crashed = false;
        supervise(|status| {
            clear_away();
            if !has_crashed {
                let note =
                    format!("note: irmill crashed ({status}); starting again, with the modules in child processes");
                _ = writeln!(std::io::stderr(), "{note}");
            }
            !std::mem::replace(&mut has_crashed, true)
        });
        has_crashed
    })
}
