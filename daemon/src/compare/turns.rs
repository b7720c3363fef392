//! In which order, and how often, the two sides optimize a module.

use std::num::NonZero;
use std::sync::Mutex;

use irmill_ir::{Module, Workers};
use irmill_passes::Optimizer;
use xxhash_rust::xxh3::xxh3_64;

use crate::Input;
use crate::system::lock;

/// Without repeats, the base runs again on one module in this many, unless it is large, to sample the noise.
const SAMPLED_SHARE: u64 = 4;
const LARGEST_SAMPLE: usize = 20_000;

#[derive(Clone, Copy)]
pub struct Plan {
    first: usize,
    repeats: u32,
    samples_noise: bool,
}

impl Plan {
    pub const ONCE: Self = Self { first: 0, repeats: 1, samples_noise: false };

    pub fn new(input: &Input, module: &Module, repeats: Option<NonZero<u32>>) -> Self {
        let lot = xxh3_64(input.name.as_os_str().as_encoded_bytes());
        let is_sampled = (lot >> 1).is_multiple_of(SAMPLED_SHARE) && module.instruction_count() <= LARGEST_SAMPLE;
        let (samples_noise, repeats) = (repeats.is_none() && is_sampled, repeats.map_or(1, NonZero::get));
        Self { first: (lot & 1) as usize, repeats, samples_noise }
    }

    /// The side of each turn: ABBA, or BAAB, and so on.
    pub fn order(self) -> Vec<usize> {
        let turns = 0..2 * self.repeats as usize;
        turns.map(|turn| (turn.div_ceil(2) + self.first) % 2).chain(self.samples_noise.then_some(0)).collect()
    }
}

/// Runs each of these sides once. On a module of many `instructions`, an idle worker may take one: each is timed by its
/// own thread's clock.
pub fn take_turns<T: Send>(
    sides: &[usize],
    instructions: usize,
    optimizer: &mut Optimizer,
    workers: &dyn Workers,
    run: impl Fn(usize, &mut Optimizer) -> T + Sync,
) -> Vec<(usize, T)> {
    if workers.count() == 1 || instructions < optimizer.least_shared {
        return sides.iter().map(|&side| (side, run(side, optimizer))).collect();
    }
    let outcomes = Mutex::new(Vec::new());
    workers.run(&Vec::from_iter(sides.iter().map(|&side| side as u32)), &|side, _| {
        let outcome = run(side as usize, &mut Optimizer::default());
        lock(&outcomes).push((side as usize, outcome));
    });
    std::mem::take(&mut lock(&outcomes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_alternate() {
        assert_eq!(Plan { first: 1, repeats: 3, samples_noise: false }.order(), [1, 0, 0, 1, 1, 0]);
    }
}
