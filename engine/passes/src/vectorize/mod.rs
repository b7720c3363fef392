//! `slp-vectorizer` and `loop-vectorize`.
//!
//! Both describe the code that they would make as a [`graph`], which [`narrow`] improves, [`cost`] prices and [`emit`]
//! turns into instructions. They differ in what a lane is: one of several like instructions in [`slp`], and one of
//! several iterations in [`loops`]. Nothing in the function changes until a graph is known to pay.

mod combiner;
mod cost;
mod emit;
mod graph;
mod loops;
mod narrow;
mod slp;
mod target;

pub use cost::of_inst as instruction_cost;
pub use loops::{record_optnone_loops, vectorize_loops};
pub use slp::vectorize_seeds;

/// Why a loop or seed stays scalar, as the hit rates report it.
type Reason = &'static str;

const NO_GAIN: Reason = "vector code would cost more";

fn require(holds: bool, reason: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(reason) }
}
