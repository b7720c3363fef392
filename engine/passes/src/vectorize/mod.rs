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
mod structs;
mod target;

use irmill_analysis::alias::{Alias, Location};
use irmill_analysis::evolution::Evolution;
use irmill_analysis::frequency::measured_trips;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::profile::is_kept_small;
use irmill_ir::{Func, Opcode};
use smallvec::SmallVec;

pub use align::align_globals;
pub use combine::combine_vectors;
pub use cost::of_inst as instruction_cost;
pub(crate) use loops::assumptions::{Check, Checks, expand_checks};
pub(crate) use loops::mark_vectorized;
pub use loops::{record_optnone_loops, vectorize_loops};
pub(crate) use slp::built_vector;
pub use slp::vectorize_seeds;
pub use strips::{distribute_loops, interchange_loops, jam_loops};

/// Why a loop or seed stays scalar, as the hit rates report it.
type Reason = &'static str;

/// A loop that a profile shows to be shorter is not reshaped.
const MIN_MEASURED_TRIPS: f32 = 8.0;
/// With fewer iterations, a check costs what the vector saves.
const MIN_CHECKED_TRIPS: u64 = 8;
const NO_GAIN: Reason = "vector code would cost more";

/// Whether it is worth reshaping a loop so that it can be vectorized.
pub fn is_worth_preparing(func: &Func, loops: &Loops, id: Loop) -> bool {
    !is_kept_small(func)
        && measured_trips(func, loops, id).is_none_or(|trips| trips >= MIN_MEASURED_TRIPS)
        && loops::Hints::of(func, loops, id, loops::Defaults::default()).is_ok()
        && target::Target::of(func).is_ok()
}

/// Whether a loop with a constant count fills a vector, and only a run-time check can tell its arrays apart. Once it is
/// unrolled, nothing makes that check any more.
pub fn needs_overlap_check(func: &Func, evolution: &mut Evolution, id: Loop, trips: u64) -> bool {
    let loops = evolution.loops().clone();
    if trips < MIN_CHECKED_TRIPS
        || loops.blocks(id).len() > 1
        || func.insts(loops.header(id)).any(|inst| func.op(inst).is_call() && !func.intrinsic(inst).is_pure())
    {
        return false;
    }
    let mut walks = SmallVec::<[(bool, Location); 4]>::new();
    for inst in loops.insts(func, id) {
        let Some(location) = Location::of(func, inst) else { continue };
        let motion = evolution.affine(func, location.pointer, id);
        let stride =
            motion.and_then(|motion| evolution.as_const(motion.step)).map(|step| step.signed().unsigned_abs() as u64);
        let Some(pointer) = motion.and_then(|motion| evolution.base(motion.start)).filter(|_| stride == location.size)
        else {
            return false;
        };
        walks.push((func.op(inst) == Opcode::Store, Location { pointer, size: None, ..location }));
    }
    let mut alias = Alias::new();
    let may_hit = |&(_, stored): &(bool, Location)| {
        walks.iter().any(|&(_, other)| other.pointer != stored.pointer && alias.may_overlap(func, stored, other))
    };
    walks.iter().filter(|(is_store, _)| *is_store).any(may_hit) && is_worth_preparing(func, &loops, id)
}

fn require(holds: bool, reason: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(reason) }
}
