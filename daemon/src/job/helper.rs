//! A child process that works on modules for its parent, so that a crash ends only the child.

use crate::inputs::Content;
use crate::isolation::Errand;
use crate::pool::{STACK_BYTES, Worker};
use crate::system::helpers::Parent;
use crate::{Failure, Input, Recipe};

/// The whole life of a helper.
pub fn serve_as_helper() -> Result<(), Failure> {
    let serve = || {
        let (parent, errand) = Parent::meet()?;
        match errand {
            Errand::Job(spec) => {
                let (recipe, mut worker) = (Recipe::new(&spec), Worker::default());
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
