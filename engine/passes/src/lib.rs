//! The passes, and the means to run them: parse a [`Pipeline`], and give it to an [`Optimizer`] with a module.
//!
//! A pass is a plain function over a [`Func`](irmill_ir::Func) or a module, and a [`Context`], with one row in
//! [`PASSES`]. Passes do no I/O.

mod adce;
mod batches;
mod cfg;
mod combine;
mod conditions;
mod context;
mod coroutines;
mod divisions;
mod early_cse;
pub mod edit;
mod failure;
mod features;
pub mod induction;
mod instrument;
mod ipo;
mod library;
pub mod loops;
mod lowering;
mod machine;
mod memory;
mod numbering;
mod optimizer;
mod pipeline;
mod presets;
mod reassociate;
mod recursion;
mod retarget;
mod rules;
mod sccp;
mod search;
pub mod simplify;
mod sroa;
mod stage;
mod stats;
mod strip;
mod symbols;
mod table;
mod task;
mod thread;
mod vectorize;

pub use conditions::{CONDITIONS, Condition};
pub use context::Context;
pub use failure::PassFailure;
pub use machine::{set_processor, set_triple};
pub use optimizer::{FunctionTimes, Observer, Optimizer};
pub use pipeline::{Pipeline, PipelineError, find_pass};
pub use retarget::native_processor;
pub use stats::{Candidate, Costs, HitRate, PassStats, Reshaping, Restriction, RunTimes, Stats};
pub use table::{PASSES, Pass, Run};
pub use vectorize::instruction_cost;
