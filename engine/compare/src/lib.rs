//! How two optimized forms of a module differ. [`compare`] pairs their functions and describes each [`FunctionChange`].
//! Where both came from pipelines, a [`Tracer`] on each run and the [`Edits`] between them give the [`Blame`].

mod blame;
mod change;
mod diff;
pub mod dumps;
mod edits;
mod extract;
mod fingerprint;
mod functions;
mod identical;
mod inspect;
mod loops;
pub mod machine;
mod measure;
mod pace;
mod price;
mod reduce;
mod scanners;
mod source;
mod symbols;

pub use blame::{Blame, Trace, Tracer};
pub use change::{Change, FunctionChange, growth};
pub use edits::{Checkpoint, Edits};
pub use extract::extract;
pub use functions::{Compile, Differences, compare};
pub use identical::identical_functions;
pub use inspect::{Inspection, Obstacle, inspect};
pub use loops::record_loops_of_output;
pub use reduce::reduce;
pub use source::Source;
pub use symbols::{callees, find_definition, shown_name};
