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

/// By block. The entry has 1.
pub fn frequencies(func: &Func, dom: &DomTree, loops: &Loops) -> Vec<f32> {
    biased_frequencies(func, dom, loops, |_, _| 1.0)
}

/// The same, with a factor for each edge that has no stated weight and does not leave a loop.
pub fn biased_frequencies(func: &Func, dom: &DomTree, loops: &Loops, bias: impl Fn(Block, Block) -> f32) -> Vec<f32> {
    let likelihoods = likelihoods(func, dom);
    let (mut frequencies, mut entering) = (vec![0.0; func.block_rows()], vec![0.0; loops.len()]);
    frequencies[func.entry().index()] = 1.0;
    for &block in dom.reverse_postorder() {
        if let Some(headed) = loops.headed_by(block) {
            entering[headed.index()] = frequencies[block.index()];
            let trips = measured_trips(func, loops, headed).unwrap_or(ITERATIONS);
            frequencies[block.index()] = f32::min(frequencies[block.index()] * trips, 1e30);
        }
        let left_for = |next: Block| loops.innermost(block).filter(|&around| !loops.contains(around, next));
        let guess = |next: Block| {
            likelihoods[next.index()] * if left_for(next).is_some() { ITERATIONS.recip() } else { bias(block, next) }
        };
        let weights = stated_weights(func, block).unwrap_or_else(|| func.successors(block).map(guess).collect());
        let unit = frequencies[block.index()] / weights.iter().sum::<f32>();
        for (next, weight) in func.successors(block).zip(weights) {
            if dom.position(next) > dom.position(block) {
                let most = left_for(next).map_or(f32::MAX, |left| entering[left.index()]);
                frequencies[next.index()] += most.min(unit * weight);
            }
        }
    }
    frequencies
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
