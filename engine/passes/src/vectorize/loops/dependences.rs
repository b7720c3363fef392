//! Whether running each access for all lanes before the next one changes what is read or left. See [`checks`].

use irmill_analysis::evolution::{Evolution, Expr};
use irmill_ir::Func;
use smallvec::SmallVec;

use super::accesses::{Access, Accesses};
use super::assumptions::{Check, Checks};
use super::extents::{Extents, small_step};
use super::shape::Shape;
use crate::vectorize::{Reason, require};

/// The most overlap checks in front of one loop.
const MAX_CHECKS: usize = 12;
/// For how many vector iterations a store is taken to be on its way to the cache.
const RECENT_STORES: i64 = 8;

const DEPENDENT: Reason = "iterations depend on each other through memory";
const UNKNOWN: Reason = "an access with no known bounds may overlap a store";
const TOO_MANY: Reason = "too many pointers may overlap";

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
    mut checks: Checks,
    lanes: u32,
) -> Result<Checks, Reason> {
    let (mut hazards, mut extents) = (SmallVec::<[Hazard; 8]>::new(), Extents::default());
    for store in accesses.all.iter().filter(|access| access.is_store && shape.is_nest) {
        keep_to_columns(evolution, shape, [store, store], lanes, &mut checks)
            .ok_or("the outer loop's iterations may store to one place")?;
    }
    for [earlier, later] in accesses.ordered_pairs() {
        // `second` is done after `first`, though in the scalar loop it comes before the one `ahead` iterations on.
        let keeps_order = accesses.moment(earlier) <= accesses.moment(later);
        let (first, second) = if keeps_order { (earlier, later) } else { (later, earlier) };
        let ahead = i64::from(keeps_order)..i64::from(lanes);
        let Some(((ours, our_offset), (theirs, their_offset))) =
            first.stream.zip(second.stream).filter(|_| !shape.is_nest)
        else {
            let in_columns =
                keeps_order.then(|| keep_to_columns(evolution, shape, [first, second], lanes, &mut checks));
            in_columns
                .flatten()
                .or_else(|| extents.keep_apart(func, evolution, shape, [first, second], &mut checks))
                .ok_or(UNKNOWN)?;
            continue;
        };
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
        require(hazards.len() <= MAX_CHECKS, TOO_MANY)?;
    }
    checks.extend(hazards.iter().map(|hazard| hazard.check(evolution, shape, accesses)));
    extents.add_checks(evolution, &mut checks);
    let mut open = Checks::new();
    for check in checks {
        match check.outcome(evolution) {
            Some(passes) => require(passes, DEPENDENT)?,
            None if open.contains(&check) => {}
            None => open.push(check),
        }
        require(open.len() <= MAX_CHECKS, TOO_MANY)?;
    }
    Ok(open)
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

/// Adds the checks that let each lane keep to a column of its own, if both accesses are to one element of a row. An inner
/// loop may go from row to row. The order of the lanes then does not matter.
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
    (is_alike && evolution.base(ours.start) == evolution.base(theirs.start)).then_some(())?;
    let mut spans = |evolution: &mut Evolution, step: Expr, bytes: i128| {
        let (distance, limit) = (evolution.add_int(step, bytes - 1), evolution.int(step, 2 * bytes - 1));
        checks.extend([Check { distance, limit }, small_step(evolution, step)]);
    };
    let distance = evolution.sub(ours.start, theirs.start);
    match row {
        Some(row) => {
            (-2..=2).any(|rows| evolution.mul_int(row, rows) == distance).then_some(())?;
            spans(evolution, row, i128::from(pair[0].stride?.abs()) * i128::from(lanes));
        }
        None => evolution.is_zero(distance).then_some(())?,
    }
    spans(evolution, ours.step, size);
    Some(())
}
