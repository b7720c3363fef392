//! Runs of adjacent loads from which strided or transposed lanes can be shuffled. See [`around`].

use std::iter::successors;

use irmill_analysis::alias::Address;
use irmill_ir::{Func, Inst, Opcode};
use smallvec::SmallVec;

use super::schedule::last_of;

/// How many instructions before and after a load are searched for its neighbours.
const MAX_SEARCHED: usize = 160;
/// The most elements from the first lane to any other, and the most runs that one vector is made of.
pub const MAX_SPAN: i64 = 64;
const MAX_WINDOWS: usize = 4;

pub type Window = SmallVec<[Inst; 8]>;

/// Equal runs of the block's loads, of up to `most` elements of `size` bytes, that hold all of `loads`. Only what the
/// block reads anyway is in them.
pub fn around(func: &Func, loads: &[Inst], size: i64, most: usize) -> Option<SmallVec<[Window; 4]>> {
    let (origin, ty) = (Address::of(func, func.operand(loads[0], 0))?, func.ty(loads[0]));
    let element = |load: Inst| {
        let is_alike = func.op(load) == Opcode::Load && func.ty(load) == ty && func.head(load).is_simple_access();
        let bytes = Address::of(func, is_alike.then(|| func.operand(load, 0))?)?.distance_from(&origin)?;
        (bytes % size == 0 && bytes.abs() < MAX_SPAN * size).then(|| (bytes / size + MAX_SPAN) as usize)
    };
    let last = last_of(func, loads);
    let earlier = successors(Some(last), |&inst| func.previous(inst)).take(MAX_SEARCHED);
    let mut found = [None; 2 * MAX_SPAN as usize];
    for inst in loads.iter().copied().chain(earlier).chain(func.insts_from(last).take(MAX_SEARCHED)) {
        if let Some(position) = element(inst) {
            found[position].get_or_insert(inst);
        }
    }
    (1..=most.ilog2()).rev().map(|log| 1 << log).find_map(|length: usize| {
        let mut windows = SmallVec::<[Window; 4]>::new();
        for &load in loads {
            let position = element(load).filter(|&position| found[position] == Some(load))?;
            // Counted from the start of the run, windows are the same for all the vectors that draw on it.
            let start = position - found[..position].iter().rev().map_while(|&inst| inst).count() % length;
            let window: Window = found.get(start..start + length)?.iter().copied().collect::<Option<_>>()?;
            windows.extend((!windows.contains(&window)).then_some(window));
        }
        (windows.len() <= MAX_WINDOWS).then_some(windows)
    })
}
