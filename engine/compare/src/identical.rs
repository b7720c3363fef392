//! The functions that two modules have in common, with all that they reach.

use irmill_ir::{Bump, ConstantWalk, GlobalId, Module};
use rustc_hash::FxHashMap;

use crate::fingerprint::Fingerprints;
use crate::symbols::name;

/// Those of the first module, in rising order.
pub fn identical_functions([before, after]: [&Module; 2]) -> Vec<GlobalId> {
    let partners: FxHashMap<&[u8], GlobalId> = after.order.iter().map(|&id| (name(after, id), id)).collect();
    let ([mut ours, mut theirs], mut arena) = (<[Fingerprints; 2]>::default(), Bump::new());
    let (mut differs, mut users) = (vec![false; before.global_count()], vec![Vec::new(); before.global_count()]);
    let mut work = Vec::new();
    for &id in &before.order {
        arena.reset();
        let is_same = partners.get(name(before, id)).is_some_and(|&partner| {
            before.frozen(id).instruction_count() == after.frozen(partner).instruction_count()
                && ours.definition(before, id, &arena) == theirs.definition(after, partner, &arena)
        });
        if !is_same {
            work.push(id);
            continue;
        }
        let mut walk = None;
        for value in before.references(id) {
            match value.as_global() {
                Some(named) => users[named.index()].push(id),
                None if before.constant_parts(value).is_empty() => {}
                None => walk
                    .get_or_insert_with(|| ConstantWalk::new(before))
                    .visit(before, value, |named| users[named.index()].push(id)),
            }
        }
    }
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut differs[id.index()], true) {
            work.append(&mut users[id.index()]);
        }
    }
    let mut same: Vec<GlobalId> = before.definitions().filter(|id| !differs[id.index()]).collect();
    same.sort_unstable();
    same
}
