//! `slp-vectorizer` and `loop-vectorize`.
//!
//! Both describe the code that they would make as a [`graph`], which [`narrow`] improves, [`cost`] prices and [`emit`]
//! turns into instructions. They differ in what a lane is: one of several like instructions in [`slp`], and one of
//! several iterations in [`loops`]. Nothing in the function changes until a graph is known to pay.

mod align;
mod combine;
mod combiner;
mod cost;
mod emit;
mod expansions;
mod graph;
mod loops;
mod narrow;
mod slp;
mod split;
mod strips;
mod target;

use irmill_analysis::frequency::measured_trips;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::profile::is_kept_small;
use irmill_ir::Func;

pub use align::align_globals;
pub use combine::combine_vectors;
pub use cost::of_inst as instruction_cost;
pub(crate) use loops::assumptions::{Check, Checks, expand_checks};
pub(crate) use loops::mark_vectorized;
pub use loops::{record_optnone_loops, vectorize_loops};
pub use slp::vectorize_seeds;
pub use strips::{distribute_loops, interchange_loops, jam_loops};

/// Why a loop or seed stays scalar, as the hit rates report it.
type Reason = &'static str;

/// A loop that a profile shows to be shorter is not reshaped.
const MIN_MEASURED_TRIPS: f32 = 8.0;
const NO_GAIN: Reason = "vector code would cost more";

/// Whether it is worth reshaping a loop so that it can be vectorized.
pub fn is_worth_preparing(func: &Func, loops: &Loops, id: Loop) -> bool {
    !is_kept_small(func)
        && measured_trips(func, loops, id).is_none_or(|trips| trips >= MIN_MEASURED_TRIPS)
        && loops::Hints::of(func, loops, id, loops::Defaults::default()).is_ok()
        && target::Target::of(func).is_ok()
}

fn require(holds: bool, reason: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(reason) }
}
