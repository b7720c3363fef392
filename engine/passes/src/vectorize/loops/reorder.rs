//! Puts a loop's accesses in another order, where a later statement reads or writes first what an earlier one comes to
//! in a later iteration. See [`reorder`].

use irmill_analysis::dependence::may_meet;
use irmill_analysis::evolution::Evolution;
use irmill_ir::Func;

use super::accesses::Accesses;
use super::hoisting::sources;
use super::shape::Shape;

/// Looks for an order in which every known dependence runs forwards, and says whether it found one. The overlap checks
/// still have to agree.
pub fn reorder(func: &Func, evolution: &mut Evolution, shape: &Shape, accesses: &mut Accesses, lanes: u32) -> bool {
    if shape.is_nest || shape.has_test() {
        return false;
    }
    // By turn, the turns that must come before it.
    let (all, mut needs) = (&accesses.all, vec![0u128; accesses.all.len()]);
    for &[earlier, later] in &accesses.conflicts {
        let (Some(ours), Some(theirs)) = (&all[earlier].subscript, &all[later].subscript) else { continue };
        for (pair, from, to, least) in [([ours, theirs], earlier, later, 0), ([theirs, ours], later, earlier, 1)] {
            if may_meet(func, evolution, pair, &[(shape.id, least..=i64::from(lanes) - 1)]) == Some(true) {
                needs[all[to].turn] |= 1 << all[from].turn;
            }
        }
    }
    for access in all {
        let needed = sources(func, evolution, shape, access.arms.iter().copied().chain([access.inst]).collect());
        let loads = all.iter().filter(|load| !load.is_store && needed.contains(&load.inst));
        loads.for_each(|load| needs[access.turn] |= 1 << load.turn);
    }
    let (mut done, mut ranks) = (0u128, vec![0; all.len()]);
    for rank in 0..all.len() {
        let is_ready = |&turn: &usize| done >> turn & 1 == 0 && needs[turn] & !done & !(1 << turn) == 0;
        let Some(turn) = (0..all.len()).find(is_ready) else { return false };
        (done, ranks[turn]) = (done | 1 << turn, rank);
    }
    accesses.all.iter_mut().for_each(|access| access.rank = ranks[access.turn]);
    true
}
