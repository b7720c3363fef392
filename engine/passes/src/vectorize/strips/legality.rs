//! Whether running a loop part by part keeps the order of all accesses that meet. See [`checks`].

use irmill_analysis::alias::{Alias, Location};
use irmill_analysis::dependence::{Distance, FAR, Subscript, may_meet};
use irmill_analysis::evolution::{Evolution, Expr, Recurrence};
use irmill_ir::{Func, Inst, Opcode};
use rustc_hash::FxHashMap;

use super::Part;
use super::body::Body;
use crate::vectorize::loops::assumptions::{Check, Checks, MAX_COUNT};
use crate::vectorize::loops::extents::{Extents, Reach, small_step};
use crate::vectorize::{Reason, require};

pub const DEPENDENT: Reason = "left: iterations depend on each other through memory";
const UNKNOWN: Reason = "left: an access with no known bounds may overlap a store";

/// Accesses that stay closer than this are sure to fail a check of their extents.
const NEAR_BYTES: i128 = 64;

struct Access {
    reach: Reach,
    location: Location,
    subscript: Option<Subscript>,
    part: usize,
    /// The inner loop that it was in.
    inner: Option<usize>,
}

/// What has to hold when the loop begins. `furthest` is how far apart two iterations of a strip can be.
pub fn checks(
    func: &Func,
    evolution: &mut Evolution,
    alias: &mut Alias,
    body: &Body,
    (parts, furthest): (&[Part], i64),
    homes: &FxHashMap<Inst, usize>,
) -> Result<Checks, Reason> {
    let mut accesses = Vec::new();
    for &inst in &body.insts {
        let Some(location) = Location::of(func, inst) else { continue };
        let address = evolution.seen_from(func, location.pointer, func.block_of(inst)).ok_or(UNKNOWN)?;
        let size = location.size.filter(|&size| size <= 64).ok_or(UNKNOWN)? as i64;
        accesses.push(Access {
            reach: Reach { inst, address, size, slowdown: 1, is_indexed: evolution.as_recurrence(address).is_none() },
            // The loop declares no scopes, so they hold across its iterations.
            location: Location { size: None, ..location },
            subscript: Subscript::of(evolution, address, size, body.id),
            part: homes[&inst],
            inner: body.inner_of(func, inst),
        });
    }
    let (mut checks, mut extents) = (Checks::new(), Extents::new(body.id, body.count));
    let is_store = |access: &Access| func.op(access.reach.inst) == Opcode::Store;
    for (position, first) in accesses.iter().enumerate() {
        for (other, second) in accesses.iter().enumerate().filter(|(_, second)| is_store(first) || is_store(second)) {
            // The distances at which `second` came after `first`, and will come before it.
            let may_follow_at_once = position < other || first.inner.is_some() && first.inner == second.inner;
            // While a row's element is kept in a register, nothing else may touch it.
            let is_kept =
                |access: &Access| parts[access.part].kept.is_some_and(|pair| pair.contains(&access.reach.inst));
            let distances: Vec<Distance> = match parts[first.part].inner {
                _ if first.part == second.part && is_kept(first) && !is_kept(second) => {
                    vec![(body.id, -furthest..=furthest)]
                }
                _ if second.part < first.part => vec![(body.id, i64::from(!may_follow_at_once)..=furthest)],
                Some(inner) if second.part == first.part && parts[first.part].is_swapped => {
                    vec![(body.id, 1..=furthest), (body.inners[inner].id, -FAR..=-1)]
                }
                _ => continue,
            };
            // A load that moves ahead of a store of another type never read it.
            let is_unread = !is_store(second)
                && !is_kept(first)
                && alias.types_differ(func, first.location.tags, second.location.tags);
            if is_unread || !alias.may_overlap(func, first.location, second.location) {
                continue;
            }
            let subscripts = first.subscript.as_ref().zip(second.subscript.as_ref());
            let meets = subscripts.and_then(|pair| may_meet(func, evolution, pair.into(), &distances));
            let pair = [first.reach, second.reach];
            if meets == Some(false)
                || *distances[0].1.start() > 0 && keep_to_columns(evolution, body, pair, &mut checks).is_some()
            {
                continue;
            }
            // Bounds that depend on each other, as in a triangle, may still keep them apart.
            let gap = evolution.constant_difference(pair[0].address, pair[1].address);
            require(gap.is_none_or(|bytes| bytes.signed().abs() >= NEAR_BYTES), DEPENDENT)?;
            extents.keep_apart(func, evolution, pair, &mut checks).ok_or(UNKNOWN)?;
        }
    }
    extents.add_checks(evolution, &mut checks);
    Ok(checks)
}

/// Adds the checks that let each iteration keep to a column of its own, if both accesses are to one column of a matrix.
fn keep_to_columns(evolution: &mut Evolution, body: &Body, pair: [Reach; 2], checks: &mut Checks) -> Option<()> {
    let motion = |address: Expr| match evolution.as_recurrence(address)? {
        outer if outer.of == body.id => Some((outer, None)),
        Recurrence { start, step, .. } => {
            Some((evolution.as_affine(start, body.id)?, Some(step))).filter(|_| evolution.is_invariant(step, body.id))
        }
    };
    let ((ours, our_row), (theirs, their_row)) = motion(pair[0].address).zip(motion(pair[1].address))?;
    let (row, step) = (our_row.or(their_row)?, evolution.as_const(ours.step)?.signed().abs());
    let is_alike = ours.step == theirs.step
        && their_row.is_none_or(|other| other == row)
        && evolution.base(ours.start) == evolution.base(theirs.start);
    if !is_alike || step >= 1 << 16 || pair.iter().any(|access| step < access.size.into()) {
        return None;
    }
    let gap = evolution.sub(ours.start, theirs.start);
    (-2..=2).find(|&rows| evolution.mul_int(row, rows) == gap)?;
    // A row, in either direction, is at least as long as all columns together.
    let columns = evolution.add_int(body.count, 1);
    let width = evolution.mul_int(columns, step);
    let (raised, twice) = (evolution.add(row, width), evolution.mul_int(width, 2));
    let is_long = Check { distance: evolution.add_int(raised, -1), limit: evolution.add_int(twice, -1) };
    checks.extend([is_long, small_step(evolution, row), Check::at_most(evolution, body.count, MAX_COUNT)]);
    Some(())
}
