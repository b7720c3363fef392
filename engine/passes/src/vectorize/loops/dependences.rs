//! Whether running each access for all lanes before the next one changes what is read or left. See [`checks`].

use irmill_analysis::evolution::{Evolution, Expr};
use irmill_ir::Predicate;
use smallvec::SmallVec;

use super::accesses::Accesses;
use super::shape::Shape;
use crate::vectorize::{Reason, require};

/// The most overlap checks in front of one loop.
const MAX_CHECKS: usize = 12;
/// For how many vector iterations a store is taken to be on its way to the cache.
const RECENT_STORES: i64 = 8;

const DEPENDENT: Reason = "iterations depend on each other through memory";
const UNKNOWN: Reason = "an access with no constant stride may overlap a store";

/// The vector loop may run only if `distance` is at least `limit`, both read as unsigned.
#[derive(Clone, Copy)]
pub struct Check {
    pub distance: Expr,
    pub limit: Expr,
}

pub type Checks = SmallVec<[Check; 4]>;

/// The second stream must not start strictly between `low` and `high` bytes after the first. For streams with different
/// strides, the bounds are those of the first iteration.
struct Hazard {
    streams: [usize; 2],
    low: i64,
    high: i64,
}

/// What must be checked at run time before this many iterations can run at once.
pub fn checks(evolution: &mut Evolution, shape: &Shape, accesses: &Accesses, lanes: u32) -> Result<Checks, Reason> {
    if shape.is_nest {
        return lanes_are_apart(accesses).map(|()| Checks::new());
    }
    let mut hazards = SmallVec::<[Hazard; 8]>::new();
    for &pair in &accesses.conflicts {
        let [earlier, later] = pair.map(|index| &accesses.all[index]);
        // `second` is done after `first`, though in the scalar loop it comes before the one `ahead` iterations on.
        let keeps_order = earlier.turn <= later.turn;
        let (first, second) = if keeps_order { (earlier, later) } else { (later, earlier) };
        let ahead = i64::from(keeps_order)..i64::from(lanes);
        let ((ours, our_offset), (theirs, their_offset)) = first.stream.zip(second.stream).ok_or(UNKNOWN)?;
        let (stride, gap) = (accesses.streams[ours].stride, our_offset - their_offset);
        let (mut low, mut high) = (gap - second.size, gap + first.size);
        if ours == theirs {
            let collides = |steps| low + steps * stride < 0 && 0 < high + steps * stride;
            require(!ahead.clone().any(collides), DEPENDENT)?;
            // A load that straddles two recent stores has to wait until both reach the cache.
            let (behind, step) = (if first.is_store { gap } else { -gap } * stride.signum(), stride.abs() * ahead.end);
            let straddles = first.is_store != second.is_store
                && stride.abs() == first.size
                && behind > 0
                && behind < RECENT_STORES * step
                && behind % step != 0;
            require(!straddles, "a load would straddle recent stores")?;
            continue;
        }
        if stride == accesses.streams[theirs].stride {
            let ends = [ahead.start * stride, (ahead.end - 1) * stride];
            (low, high) = (low + ends[0].min(ends[1]), high + ends[0].max(ends[1]));
        }
        let hazard = match ours < theirs {
            true => Hazard { streams: [ours, theirs], low, high },
            false => Hazard { streams: [theirs, ours], low: -high, high: -low },
        };
        match hazards.iter_mut().find(|other| other.streams == hazard.streams) {
            Some(other) => (other.low, other.high) = (other.low.min(hazard.low), other.high.max(hazard.high)),
            None => hazards.push(hazard),
        }
        require(hazards.len() <= MAX_CHECKS, "too many pointers may overlap")?;
    }
    let mut checks = Checks::new();
    for hazard in &hazards {
        let check = hazard.check(evolution, shape, accesses);
        require(!evolution.holds(Predicate::Ult, check.distance, check.limit, &[]), DEPENDENT)?;
        if !evolution.holds(Predicate::Uge, check.distance, check.limit, &[]) {
            checks.push(check);
        }
    }
    Ok(checks)
}

impl Hazard {
    fn check(&self, evolution: &mut Evolution, shape: &Shape, accesses: &Accesses) -> Check {
        let [first, second] = self.streams.map(|index| accesses.streams[index]);
        // How far the bounds move apart with each iteration.
        let (down, up) = match first.stride == second.stride {
            true => (0, 0),
            false => (second.stride.max(0) - first.stride.min(0), first.stride.max(0) - second.stride.min(0)),
        };
        let [from, to] = [first, second].map(|stream| evolution.address(stream.start));
        let (apart, slack) = (evolution.sub(to, from), evolution.mul_int(shape.count, down.into()));
        let (distance, reach) = (evolution.add(apart, slack), evolution.mul_int(shape.count, (down + up).into()));
        Check {
            distance: evolution.add_int(distance, (-self.low - 1).into()),
            limit: evolution.add_int(reach, (self.high - self.low - 1).into()),
        }
    }
}

/// The lanes of an outer loop take turns many times over, so each may write only an element that no other touches.
fn lanes_are_apart(accesses: &Accesses) -> Result<(), Reason> {
    for store in accesses.all.iter().filter(|access| access.is_store) {
        require(store.stream.is_some() && store.stride.is_some_and(|stride| stride.abs() >= store.size), UNKNOWN)?;
    }
    let is_one_element = |pair: &[usize; 2]| {
        let [first, second] = pair.map(|index| &accesses.all[index]);
        first.distance_from(second) == Some(0) && first.size == second.size
    };
    require(accesses.conflicts.iter().all(is_one_element), "the outer loop's accesses may overlap")
}
