//! Whether the loads or stores of a pack can all be done at one of them.

use std::iter::successors;

use irmill_analysis::alias::{Alias, Location};
use irmill_ir::{Func, Inst};
use smallvec::SmallVec;

use crate::vectorize::{Reason, require};

/// The most instructions from the first access of a pack to its last.
const MAX_SPAN: usize = 512;

const OVERWRITTEN: Reason = "a store between the loads may overlap them";
pub const CROSSED: Reason = "an access between the stores may overlap them";
const TOO_FAR: Reason = "the accesses are too far apart";

pub fn last_of(func: &Func, insts: &[Inst]) -> Inst {
    insts.iter().copied().max_by_key(|&inst| func.rank(inst)).expect("a pack has lanes")
}

fn first_of(func: &Func, insts: &[Inst]) -> Inst {
    insts.iter().copied().min_by_key(|&inst| func.rank(inst)).expect("a pack has lanes")
}

/// Walks a block to `end`, and shows `check` each other instruction with what the accesses passed by then touch.
fn cross(
    func: &Func,
    accesses: &[Inst],
    walk: impl Iterator<Item = Inst>,
    end: Inst,
    mut check: impl FnMut(Inst, &[Location]) -> Result<(), Reason>,
) -> Result<(), Reason> {
    let mut moving = SmallVec::<[Location; 8]>::new();
    for inst in walk.take(MAX_SPAN).filter(|&inst| !func.op(inst).is_pure()) {
        match inst {
            _ if inst == end => return Ok(()),
            _ if accesses.contains(&inst) => moving.extend(Location::of(func, inst)),
            _ => check(inst, &moving)?,
        }
    }
    Err(TOO_FAR)
}

fn onwards(func: &Func, first: Inst) -> impl Iterator<Item = Inst> {
    func.insts_from(first)
}

/// Whether all stores can wait for the last.
pub fn sink_stores(func: &Func, alias: &mut Alias, stores: &[Inst], last: Inst) -> Result<(), Reason> {
    cross(func, stores, onwards(func, first_of(func, stores)), last, |inst, moving| {
        require(func.always_continues(inst), "something between the stores may not return")?;
        let conflicts = moving
            .iter()
            .any(|&location| alias.may_write(func, inst, location) || alias.may_observe(func, inst, location));
        require(!conflicts, CROSSED)
    })
}

/// The load at which all can be done. The stores among `seed` will wait for the last of them.
pub fn place_loads(func: &Func, alias: &mut Alias, loads: &[Inst], seed: &[Inst]) -> Result<Inst, Reason> {
    let (first, last) = (first_of(func, loads), last_of(func, loads));
    let stores_wait = is_before_any(func, last, seed);
    let sunk = cross(func, loads, onwards(func, first), last, |inst, moving| {
        let mut is_unchanged = || moving.iter().all(|&location| !alias.may_write(func, inst, location));
        require(stores_wait && seed.contains(&inst) || is_unchanged(), OVERWRITTEN)
    });
    sunk.map(|()| last).or_else(|_| hoist_loads(func, alias, loads, seed))
}

/// The first load, if all can be done there.
pub fn hoist_loads(func: &Func, alias: &mut Alias, loads: &[Inst], seed: &[Inst]) -> Result<Inst, Reason> {
    let (first, last) = (first_of(func, loads), last_of(func, loads));
    let (stores_wait, backwards) =
        (is_before_any(func, last, seed), successors(Some(last), |&inst| func.previous(inst)));
    let hoisted = cross(func, loads, backwards, first, |inst, moving| {
        // Above the seed's last store, a load would also pass the earlier ones that wait for it.
        require(stores_wait || !seed.contains(&inst), OVERWRITTEN)?;
        let is_unchanged = moving.iter().all(|&location| !alias.may_clobber(func, inst, location));
        require(func.always_continues(inst) && is_unchanged, OVERWRITTEN)
    });
    hoisted.map(|()| first)
}

fn is_before_any(func: &Func, inst: Inst, others: &[Inst]) -> bool {
    others.iter().any(|&other| func.block_of(other) == func.block_of(inst) && func.comes_before(inst, other))
}
