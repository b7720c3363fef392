//! Scanners whose jumps have been threaded. Each state is then a cycle or a loop of its own, but all share one input,
//! so their trips add up rather than multiply.

use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::base_and_offset;
use irmill_ir::{Block, DomTree, Func, Inst, Opcode, TypeId};
use rustc_hash::FxHashSet;

use crate::loops::INNER_TRIPS;

/// How many phis a pointer is followed through.
const MOST_CURSOR_PHIS: usize = 64;
/// The most scanners in a function that are looked for outside loops.
const MOST_TANGLES: usize = 16;

/// The blocks of one scanner.
pub struct Scanner(FxHashSet<Block>);

impl Scanner {
    /// Inner ones come first.
    pub fn all(func: &Func, dom: &DomTree, loops: &Loops) -> Vec<Self> {
        let mut is_threaded = vec![false; loops.len()];
        for inner in loops.all() {
            loops.parent(inner).inspect(|&outer| is_threaded[outer.index()] |= is_state(func, loops, inner, outer));
        }
        let mut tangles: Vec<Self> = Vec::new();
        for &[from, to] in dom.closing_edges().iter().filter(|&&[from, to]| !dom.dominates(to, from)) {
            if let Some(id) = loops.around(to).find(|&id| loops.contains(id, from)) {
                is_threaded[id.index()] = true;
            } else if tangles.len() < MOST_TANGLES && !tangles.iter().any(|tangle| tangle.0.contains(&to)) {
                let before = reached(to, |block| func.predecessors(block));
                tangles.push(Self(&reached(to, |block| func.successors(block)) & &before));
            }
        }
        let whole = |id| Self(loops.blocks(id).iter().copied().collect());
        let mut all: Vec<Self> = loops.all().filter(|id| is_threaded[id.index()]).map(whole).chain(tangles).collect();
        all.sort_by_key(|scanner| scanner.0.len());
        all
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.0.iter().copied()
    }

    /// The factor for its blocks' weights that lets all its tests for the end run as often as one loop goes round.
    pub fn scale(&self, func: &Func, weight: impl Fn(Block) -> f64) -> f64 {
        let is_inside = |block| self.0.contains(&block);
        let entries: FxHashSet<Block> = self.blocks().flat_map(|block| func.predecessors(block)).collect();
        let entering: f64 = entries.into_iter().filter(|&from| !is_inside(from)).map(&weight).sum();
        let tests: f64 = self.blocks().filter(|&block| can_leave(func, block, is_inside)).map(&weight).sum();
        (INNER_TRIPS * entering / tests).min(1.0)
    }
}

fn reached<Next: Iterator<Item = Block>>(start: Block, next: impl Fn(Block) -> Next) -> FxHashSet<Block> {
    let (mut found, mut work) = (FxHashSet::default(), vec![start]);
    while let Some(block) = work.pop() {
        work.extend(next(block).filter(|&other| found.insert(other)));
    }
    found
}

/// Other than to fail.
fn can_leave(func: &Func, block: Block, is_inside: impl Fn(Block) -> bool) -> bool {
    func.successors(block).any(|to| !is_inside(to) && func.op(func.terminator(to)) != Opcode::Unreachable)
}

/// Whether a loop can end the one around it, and the two hand a pointer back and forth.
fn is_state(func: &Func, loops: &Loops, inner: Loop, outer: Loop) -> bool {
    let is_cursor = |own: Inst| {
        let takes_back = |other| func.block_of(other) == loops.header(outer) && sources(func, other).contains(&own);
        func.ty(own) == TypeId::PTR && sources(func, own).into_iter().any(takes_back)
    };
    loops.exits(func, inner).any(|(from, _)| can_leave(func, from, |to| loops.contains(outer, to)))
        && func.phis(loops.header(inner)).any(is_cursor)
}

/// The phis that a pointer's phi comes from, by constant steps.
fn sources(func: &Func, phi: Inst) -> Vec<Inst> {
    let (mut found, mut next) = (vec![phi], 0);
    while let Some(&merge) = found.get(next).filter(|_| next < MOST_CURSOR_PHIS) {
        for (entry, _) in func.incoming(merge).take(MOST_CURSOR_PHIS) {
            let source = func.def(base_and_offset(func, entry).0, Opcode::Phi);
            found.extend(source.filter(|source| !found.contains(source)));
        }
        next += 1;
    }
    found
}
