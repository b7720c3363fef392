//! Whether running each access for all lanes before the next one changes what is read or left. See [`checks`].

use std::ops::RangeInclusive;

use irmill_analysis::evolution::{Evolution, Expr};
use irmill_ir::Func;
use smallvec::SmallVec;

use super::accesses::{Access, Accesses};
use super::assumptions::{Check, Checks, open_checks};
use super::extents::{Extents, small_step};
use super::shape::Shape;
use crate::vectorize::{Reason, require};

/// The most overlap checks in front of one loop.
const MAX_CHECKS: usize = 40;
/// With more than this, checking whole objects is tried too.
const FEW_CHECKS: usize = 8;
/// How many of the bytes that were stored last are taken to be on their way to the cache.
const RECENT_BYTES: i64 = 8 * REGISTER_BYTES;
const REGISTER_BYTES: i64 = 32;
const NEAR_BYTES: i64 = 16 << 10;

pub const DEPENDENT: Reason = "iterations depend on each other through memory";
pub const UNKNOWN: Reason = "an access with no known bounds may overlap a store";
pub const TOO_MANY: Reason = "too many pointers may overlap";

/// The second stream must not start strictly between `low` and `high` bytes after the first. For streams with different
/// strides, the bounds are those of the first iteration.
struct Hazard {
    streams: [usize; 2],
    low: i64,
    high: i64,
}

/// What must be checked at run time before this many iterations can run at once.
pub fn checks(
    func: &Func,
    evolution: &mut Evolution,
    shape: &Shape,
    accesses: &Accesses,
    assumed: Checks,
    lanes: u32,
) -> Result<Checks, Reason> {
    let mut search = Search { func, shape, accesses, lanes, joins_objects: false, repeats: false };
    let found = search.run(evolution, assumed.clone());
    if found.as_ref().map_or_else(|&reason| reason != TOO_MANY, |checks| checks.len() <= FEW_CHECKS) {
        return found;
    }
    search.joins_objects = true;
    match (found, search.run(evolution, assumed)) {
        (Ok(exact), Ok(joined)) if exact.len() <= 2 * joined.len() => Ok(exact),
        (exact, joined) => joined.or(exact),
    }
}

/// What must be checked as well before fewer than this many iterations can be done a second time: that they have not
/// changed what they read.
pub fn checks_for_repeating(
    func: &Func,
    evolution: &mut Evolution,
    shape: &Shape,
    accesses: &Accesses,
    lanes: u32,
) -> Option<Checks> {
    let search = Search { func, shape, accesses, lanes, joins_objects: false, repeats: true };
    search.run(evolution, Checks::new()).ok().filter(|checks| checks.len() <= FEW_CHECKS / 2)
}

struct Search<'s, 'a> {
    func: &'s Func<'a>,
    shape: &'s Shape,
    accesses: &'s Accesses,
    lanes: u32,
    /// Whether objects are checked against each other whole, and not stream by stream.
    joins_objects: bool,
    /// Whether loads and stores must not meet in nearby iterations in either order.
    repeats: bool,
}

impl Search<'_, '_> {
    fn run(&self, evolution: &mut Evolution, mut checks: Checks) -> Result<Checks, Reason> {
        let Self { func, shape, accesses, lanes, .. } = *self;
        let (mut hazards, mut extents) = (SmallVec::<[Hazard; 8]>::new(), Extents::new(shape.id, shape.count));
        // If all lanes store to the same places, the last lane's values are the ones that stay.
        let is_spread =
            |access: &&Access| access.is_store && shape.is_nest && shape.varies(func.operand(access.inst, 1));
        for store in accesses.all.iter().filter(is_spread) {
            if !self.lanes_never_meet(evolution, [store, store]) {
                keep_to_columns(evolution, shape, [store, store], lanes, &mut checks)
                    .ok_or("the outer loop's iterations may store to one place")?;
            }
        }
        let pairs: Vec<[&Access; 2]> =
            if self.repeats { accesses.loads_and_stores().collect() } else { accesses.ordered_pairs().collect() };
        for [earlier, later] in pairs {
            // `second` is done after `first`, though in the scalar loop it comes before the one `ahead` iterations on.
            let keeps_order = accesses.moment(earlier) <= accesses.moment(later);
            let pair @ [first, second] = if keeps_order { [earlier, later] } else { [later, earlier] };
            let most = i64::from(lanes) - 1;
            let ahead = if self.repeats { -most } else { keeps_order.into() }..=most;
            let bases = pair.map(|access| access.address.and_then(|address| evolution.base(address)));
            let is_joined = self.joins_objects && bases[0] != bases[1];
            if first.is_packed || second.is_packed {
                let behind = keeps_order.then(|| self.stays_behind(evolution, pair)).flatten();
                match behind {
                    Some(check) => checks.push(check),
                    None => {
                        let reaches = first.reach().zip(second.reach());
                        reaches
                            .and_then(|reaches| extents.keep_apart(func, evolution, reaches.into(), &mut checks))
                            .ok_or(UNKNOWN)?;
                    }
                }
            } else if first.stream.is_some() && second.stream.is_some() && !shape.is_nest && !is_joined {
                let Some(hazard) = self.hazard(evolution, pair, ahead)? else { continue };
                match hazards.iter_mut().find(|other| other.is_near(&hazard)) {
                    Some(other) => (other.low, other.high) = (other.low.min(hazard.low), other.high.max(hazard.high)),
                    None => hazards.push(hazard),
                }
                require(hazards.len() <= MAX_CHECKS, TOO_MANY)?;
            } else if !(keeps_order
                && !self.repeats
                && (self.lanes_never_meet(evolution, pair)
                    || keep_to_columns(evolution, shape, pair, lanes, &mut checks).is_some()))
            {
                // Within one object, only the rows of a nest are likely to be apart, or arrays that are walked in
                // order.
                let are_walked = pair.iter().all(|access| access.stream.is_some() || access.period.is_some());
                let reaches =
                    first.reach().zip(second.reach()).filter(|_| bases[0] != bases[1] || shape.is_nest || are_walked);
                reaches
                    .and_then(|reaches| extents.keep_apart(func, evolution, reaches.into(), &mut checks))
                    .ok_or(UNKNOWN)?;
            }
        }
        if self.joins_objects {
            extents.join_by_object(evolution);
        }
        require(extents.check_count() <= MAX_CHECKS, TOO_MANY)?;
        checks.extend(hazards.iter().map(|hazard| hazard.check(evolution, shape, accesses)));
        extents.add_checks(evolution, &mut checks);
        let open = open_checks(evolution, checks).ok_or(DEPENDENT)?;
        require(open.len() <= MAX_CHECKS, TOO_MANY).map(|()| open)
    }

    /// The check that a cursor's store never overtakes a load: it starts no later, or beyond the last one.
    fn stays_behind(&self, evolution: &mut Evolution, [load, store]: [&Access; 2]) -> Option<Check> {
        if load.is_store || load.stride != Some(store.size) || load.size != store.span {
            return None;
        }
        let [read, written] = [load, store].map(|access| {
            evolution.as_affine(access.address?, self.shape.id).map(|recurrence| evolution.address(recurrence.start))
        });
        let (ahead, span) = (evolution.sub(written?, read?), evolution.mul_int(self.shape.count, store.size.into()));
        Some(Check { distance: evolution.add_int(ahead, -1), limit: evolution.add_int(span, (store.size - 1).into()) })
    }

    /// Whether each lane is sure to keep clear of the bytes that the others touch.
    fn lanes_never_meet(&self, evolution: &mut Evolution, [first, second]: [&Access; 2]) -> bool {
        let most = i64::from(self.lanes) - 1;
        [1..=most, -most..=-1]
            .into_iter()
            .all(|apart| first.may_meet(self.func, evolution, second, (self.shape.id, apart)) == Some(false))
    }

    /// What is left to check of two accesses with constant strides.
    fn hazard(
        &self,
        evolution: &mut Evolution,
        [first, second]: [&Access; 2],
        ahead: RangeInclusive<i64>,
    ) -> Result<Option<Hazard>, Reason> {
        let ((ours, our_offset), (theirs, their_offset)) = first.stream.zip(second.stream).expect("two streams");
        let [stride, their_stride] = [ours, theirs].map(|stream| self.accesses.streams[stream].stride);
        let gap = our_offset - their_offset;
        let (mut low, mut high) = (gap - second.size, gap + first.size);
        if ours == theirs {
            let collides = |steps| low + steps * stride < 0 && 0 < high + steps * stride;
            require(!ahead.clone().any(collides), DEPENDENT)?;
            // A load that straddles two recent stores has to wait until both reach the cache.
            let (behind, step) =
                (if first.is_store { gap } else { -gap } * stride.signum(), stride.abs() * (ahead.end() + 1));
            let straddles = first.is_store != second.is_store
                && !self.repeats
                && stride.abs() == first.size
                && (1..RECENT_BYTES).contains(&behind)
                && behind % step.min(REGISTER_BYTES) != 0;
            return require(!straddles, "a load would straddle recent stores").map(|()| None);
        }
        // A load from a fixed address may be done before the loop, and a store to one after it.
        let keeps_turn = their_stride != 0 && (stride != 0 || !first.is_store);
        if keeps_turn && second.may_meet(self.func, evolution, first, (self.shape.id, ahead.clone())) == Some(false) {
            return Ok(None);
        }
        if stride == their_stride {
            let ends = [ahead.start() * stride, ahead.end() * stride];
            (low, high) = (low + ends[0].min(ends[1]), high + ends[0].max(ends[1]));
        } else if stride == 0 && keeps_turn && *ahead.start() == 1 {
            // Nothing follows the last iteration's second access.
            (low, high) = (low + their_stride.max(0), high + their_stride.min(0));
        }
        Ok(Some(match ours < theirs {
            true => Hazard { streams: [ours, theirs], low, high },
            false => Hazard { streams: [theirs, ours], low: -high, high: -low },
        }))
    }
}

impl Hazard {
    /// Whether one check can stand for both without ruling out much more. Two arrays in one object may share a stream.
    fn is_near(&self, other: &Self) -> bool {
        self.streams == other.streams && self.low.max(other.low) - self.high.min(other.high) < NEAR_BYTES
    }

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

/// Adds the checks that let each lane keep to a column of its own, if both accesses are to one element of a row. An
/// inner loop may go from row to row. The order of the lanes then does not matter.
fn keep_to_columns(
    evolution: &mut Evolution,
    shape: &Shape,
    pair: [&Access; 2],
    lanes: u32,
    checks: &mut Checks,
) -> Option<()> {
    let [ours, theirs] = pair.map(|access| match evolution.as_recurrence(access.address?)? {
        inner if inner.of == shape.id => Some((evolution.as_affine(access.address?, shape.id)?, None)),
        inner => evolution
            .as_affine(inner.start, shape.id)
            .filter(|_| evolution.is_invariant(inner.step, shape.id))
            .map(|outer| (outer, Some(inner.step))),
    });
    let ((ours, our_row), (theirs, their_row)) = ours.zip(theirs)?;
    let (size, row) = (i128::from(pair[0].size), our_row.or(their_row));
    let is_alike = ours.step == theirs.step && pair[0].size == pair[1].size && their_row.or(row) == row;
    if !is_alike || evolution.base(ours.start) != evolution.base(theirs.start) {
        return None;
    }
    let mut spans = |evolution: &mut Evolution, step: Expr, bytes: i128| {
        let (distance, limit) = (evolution.add_int(step, bytes - 1), evolution.int(step, 2 * bytes - 1));
        checks.extend([Check { distance, limit }, small_step(evolution, step)]);
    };
    let distance = evolution.sub(ours.start, theirs.start);
    match row {
        Some(row) => {
            if !(-2..=2).any(|rows| evolution.mul_int(row, rows) == distance) {
                return None;
            }
            spans(evolution, row, i128::from(pair[0].stride?.abs()) * i128::from(lanes));
        }
        None if evolution.is_zero(distance) => {}
        None => return None,
    }
    spans(evolution, ours.step, size);
    Some(())
}
