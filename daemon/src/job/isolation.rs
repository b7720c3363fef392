//! A module that crashes its process, or takes all of the memory, fails alone.
//!
//! Work begins in one process, where it is fastest. If that dies, the work is taken up again with the modules in
//! helpers, and then only a helper dies.

use std::io::Write;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::inputs::Content;
use crate::pool::{STACK_BYTES, Worker};
use crate::system::helpers::Parent;
use crate::system::supervisor::supervise;
use crate::{Failure, Input, JobSpec};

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

/// The whole life of a helper.
pub fn serve_as_helper() -> Result<(), Failure> {
    let serve = || {
        let (parent, errand) = Parent::meet()?;
        match errand {
            Errand::Job(spec) => {
                let (recipe, mut worker) = (spec.recipe(), Worker::default());
                parent.serve(|(input, content, slow_threshold): (Input, Content, u64)| {
                    let recipe = recipe.as_ref().map_err(Failure::clone)?;
                    recipe.work(&input, content, &mut worker, slow_threshold)
                })
            }
            Errand::Check { effort, function, modules } => {
                let options = irmill_check::Options { effort, function, modules, identical: Vec::new() };
                parent.serve(|([source, target], contents): ([Input; 2], _)| {
                    Ok(crate::check::judge([&source, &target], contents, &options, &irmill_ir::Serial))
                })
            }
        }
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(serve).map_err(Failure::new)?;
    thread.join().map_err(|_| Failure::new("internal error"))?.map_err(Failure::new)
}
