//! A guess at how often each block runs for each call of its function.

use irmill_ir::{AttachmentKind, AttrKind, Block, DomTree, Func, Opcode};
use smallvec::SmallVec;

use crate::loops::{Loop, Loops};
use crate::profile::entry_count;

/// How many times a loop is taken to go round.
pub const ITERATIONS: f32 = 16.0;
/// The weights of a way that ends the program or unwinds, and of one that makes a cold call. An ordinary way has 1.
const DOOMED: f32 = 1e-6;
const COLD: f32 = 1.0 / 16.0;

/// How often a cycle with several entries is followed round. By then, an eighth is left of what entered it.
const MAX_LAPS: usize = 2 * ITERATIONS as usize;
/// Keeps products finite.
const MOST: f32 = 1e30;

/// By block. The entry has 1.
pub fn frequencies(func: &Func, dom: &DomTree, loops: &Loops) -> Vec<f32> {
    biased_frequencies(func, dom, loops, |_, _| 1.0)
}

/// The same, with a factor for each edge that has no stated weight and does not leave a loop.
pub fn biased_frequencies(func: &Func, dom: &DomTree, loops: &Loops, bias: impl Fn(Block, Block) -> f32) -> Vec<f32> {
    let flow =
        Flow { func, dom, loops, likelihoods: likelihoods(func, dom), tangled: tangled_blocks(func, dom, loops) };
    let (mut frequencies, mut entering) = (vec![0.0; func.block_rows()], vec![0.0; loops.len()]);
    frequencies[func.entry().index()] = 1.0;
    let mut returning = flow.spread(&mut frequencies, &mut entering, &bias);
    // A cycle with several entries has no header to multiply at. What comes round is sent through again, and dwindles.
    let mut most = f32::MAX;
    for _ in (0..MAX_LAPS).take_while(|_| loops.has_irreducible_cycle()) {
        let total: f32 = returning.iter().map(|&(_, share)| share).sum();
        let (mut lap, scale) = (vec![0.0; func.block_rows()], (most / total).min(1.0));
        returning.iter().for_each(|&(block, share)| lap[block.index()] += scale * share);
        most = total * scale * (1.0 - ITERATIONS.recip());
        returning = flow.spread(&mut lap, &mut entering, &bias);
        frequencies.iter_mut().zip(lap).for_each(|(sum, more)| *sum = f32::min(*sum + more, MOST));
    }
    frequencies
}

struct Flow<'a> {
    func: &'a Func<'a>,
    dom: &'a DomTree,
    loops: &'a Loops,
    likelihoods: Vec<f32>,
    tangled: Vec<bool>,
}

impl Flow<'_> {
    /// Passes what enters each block on to the blocks after it. `entering` is by loop. Gives what goes back along the
    /// edges that close a cycle but no loop.
    fn spread(
        &self,
        frequencies: &mut [f32],
        entering: &mut [f32],
        bias: impl Fn(Block, Block) -> f32,
    ) -> Vec<(Block, f32)> {
        let (&Self { func, dom, loops, .. }, mut returning, mut weights) = (self, Vec::new(), Vec::new());
        let is_tangled = |block: Block| self.tangled.get(block.index()) == Some(&true);
        for &block in dom.reverse_postorder() {
            if let Some(headed) = loops.headed_by(block) {
                entering[headed.index()] = frequencies[block.index()];
                let trips = measured_trips(func, loops, headed).unwrap_or(ITERATIONS);
                frequencies[block.index()] = f32::min(frequencies[block.index()] * trips, MOST);
            }
            let left_for = |next: Block| loops.innermost(block).filter(|&around| !loops.contains(around, next));
            let leaves = |next: Block| left_for(next).is_some() || is_tangled(block) && !is_tangled(next);
            let guess = |next: Block| {
                self.likelihoods[next.index()] * if leaves(next) { ITERATIONS.recip() } else { bias(block, next) }
            };
            weights.clear();
            match stated_weights(func, block) {
                Some(stated) => weights.extend_from_slice(&stated),
                None => func.successors(block).for_each(|next| weights.push(guess(next))),
            }
            let unit = frequencies[block.index()] / weights.iter().sum::<f32>();
            for (next, weight) in func.successors(block).zip(&weights) {
                let share = left_for(next).map_or(f32::MAX, |left| entering[left.index()]).min(unit * weight);
                if dom.position(next) > dom.position(block) {
                    frequencies[next.index()] += share;
                } else if !dom.dominates(next, block) {
                    returning.push((next, share));
                }
            }
        }
        returning
    }
}

/// By block, whether it leads round a cycle with several entries. Empty if there is no such cycle.
fn tangled_blocks(func: &Func, dom: &DomTree, loops: &Loops) -> Vec<bool> {
    let mut tangled = vec![false; if loops.has_irreducible_cycle() { func.block_rows() } else { 0 }];
    // The earliest targets come first, so no walk has to go over another's blocks again.
    for &[from, to] in dom.closing_edges().iter().filter(|&&[from, to]| !dom.dominates(to, from)) {
        let mut work = vec![from];
        while let Some(block) = work.pop() {
            let is_within = dom.is_reachable(block) && dom.position(block) >= dom.position(to);
            if is_within && !std::mem::replace(&mut tangled[block.index()], true) {
                work.extend(func.predecessors(block));
            }
        }
    }
    tangled
}

/// By block, the weight of a way into it, from where all ways out of it lead.
fn likelihoods(func: &Func, dom: &DomTree) -> Vec<f32> {
    let mut likelihoods = vec![1.0; func.block_rows()];
    for &block in dom.reverse_postorder().iter().rev() {
        let onward = func.successors(block).map(|next| likelihoods[next.index()]).reduce(f32::max).unwrap_or(1.0);
        let is_cold = || func.insts(block).any(|inst| func.op(inst).is_call() && func.call(inst).has(AttrKind::Cold));
        likelihoods[block.index()] = match func.op(func.terminator(block)) {
            Opcode::Unreachable | Opcode::Resume => DOOMED,
            _ if func.is_pad(block) => DOOMED,
            _ if onward > COLD && is_cold() => COLD,
            _ => onward,
        };
    }
    likelihoods
}

/// How often a loop goes round for each time that it is entered, if the function has been profiled.
pub fn measured_trips(func: &Func, loops: &Loops, id: Loop) -> Option<f32> {
    entry_count(func)?;
    let tests = [Some(loops.header(id)), loops.latch(func, id)].into_iter().flatten();
    let trips = |block: Block| {
        let weights = stated_weights(func, block).filter(|_| loops.is_exiting(func, id, block))?;
        let leaving = func.successors(block).zip(&weights).filter(|&(next, _)| !loops.contains(id, next));
        Some(weights.iter().sum::<f32>() / leaving.map(|(_, weight)| weight).sum::<f32>().max(1.0))
    };
    tests.filter_map(trips).reduce(f32::min).map(|trips| trips.max(1.0))
}

/// The share of the ways out of `from` that lead to `to`, by its weights, or else by their number.
pub fn edge_share(func: &Func, from: Block, to: Block) -> f32 {
    let weights = stated_weights(func, from).unwrap_or_else(|| func.successors(from).map(|_| 1.0).collect());
    let taken = func.successors(from).zip(&weights).filter(|&(next, _)| next == to);
    taken.map(|(_, weight)| weight).sum::<f32>() / weights.iter().sum::<f32>()
}

/// One for each successor.
pub fn stated_weights(func: &Func, block: Block) -> Option<SmallVec<[f32; 4]>> {
    let metadata = &func.module.metadata;
    let members = metadata.get(func.attached(func.terminator(block), AttachmentKind::PROF)?).refs;
    let numbers = members.iter().filter_map(|&member| func.as_int(metadata.get(member).as_value()?));
    let weights: SmallVec<[f32; 4]> = numbers.map(|weight| (weight.unsigned() as f32).max(DOOMED)).collect();
    (weights.len() == func.successors(block).count()).then_some(weights)
}
