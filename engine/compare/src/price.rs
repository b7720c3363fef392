//! Makes two versions of a function comparable. Where one side has inlined a callee and the other calls it,
//! [`Pricer::price`] charges the caller for the callee too. So inlining gains only the call, and what it let fold.

use std::collections::BTreeMap;
use std::rc::Rc;

use irmill_ir::{Bump, GlobalId, Module};
use rustc_hash::FxHashMap;

use super::fingerprint::Fingerprints;
use super::loops::{INNER_TRIPS, Survey, Work};
use super::machine::Compiled;
use super::measure::{CALL, Guesses, Measure, MeasuredLoop};

/// How many callees are charged to one function.
const MOST_CALLEES: usize = 256;

pub struct Pricer<'m> {
    pub modules: &'m mut [Module; 2],
    pub fingerprints: [Fingerprints; 2],
    /// By side, the other version of each function that has one.
    partners: [FxHashMap<GlobalId, GlobalId>; 2],
    measures: [FxHashMap<GlobalId, Rc<Measure>>; 2],
    /// By side, the machine code of those functions that have been compiled.
    pub compiled: [FxHashMap<GlobalId, Compiled>; 2],
    arena: Bump,
}

/// Each figure is for base and new.
#[derive(Default)]
pub struct Price {
    guesses: [Guesses; 2],
    sizes: [u64; 2],
    /// By whether they read memory.
    all_loops: [[LoopCount; 2]; 2],
    bulk_calls: [u64; 2],
    loops: BTreeMap<Work, [LoopCount; 2]>,
    /// Whether one side alone has inlined a callee with loops.
    has_inlined_loops: bool,
    /// The side that calls itself where the other has a loop.
    pub recursive: Option<usize>,
    /// Whether the side calls a function that it does not define, and that the other may have inlined.
    lacks_callee: [bool; 2],
}

/// One side's loops. A callee's count once for each call, as they would if it were inlined.
#[derive(Clone, Copy, Default)]
struct LoopCount {
    vector: u64,
    scalar: u64,
    /// The vector loops again, each counted once.
    written: u64,
}

/// One side's calls of one function.
#[derive(Clone, Copy, Default)]
struct Calls {
    callee: Option<GlobalId>,
    sites: u64,
    frequency: Guesses,
    is_charged: bool,
}

impl Price {
    /// By the guess that sees the smaller change, and whether that change can be trusted.
    pub fn cost(&self) -> ([f64; 2], bool) {
        let [first, second] = [0, 1].map(|way| self.guesses.map(|guesses| guesses.0[way]));
        let [one, other] = [first, second].map(|[base, new]| (new / base).ln());
        let cost = if one.abs() <= other.abs() { first } else { second };
        let dearer = usize::from(cost[1] > cost[0]);
        let is_incomplete = self.lacks_callee[1 - dearer] && self.sizes[dearer] > self.sizes[1 - dearer];
        (cost, one * other >= 0.0 && !is_incomplete)
    }

    /// The vectorized loops that one side has and the other has left scalar. A loop that is gone altogether, unrolled
    /// or turned into a call, is not lost, and one that was copied is lost once.
    pub fn vectorized_only_in(&self, side: usize) -> u64 {
        let lost = |both: &[LoopCount; 2]| {
            let (ours, theirs) = (both[side], both[1 - side]);
            ours.vector.saturating_sub(theirs.vector).min(theirs.scalar.saturating_sub(ours.scalar)).min(ours.written)
        };
        // Inlining copies and drops other loops too, so then only a loop with like work can be the scalar one.
        let alike = if self.has_inlined_loops { self.loops.values().map(lost).sum() } else { u64::MAX };
        let [only_writing, reading] = self.all_loops.each_ref().map(lost);
        // A loop that became a call may hide behind one that was copied.
        let replaced = self.bulk_calls[1 - side].saturating_sub(self.bulk_calls[side]);
        (only_writing.saturating_sub(replaced) + reading).min(alike)
    }
}

impl<'m> Pricer<'m> {
    pub fn new(modules: &'m mut [Module; 2], fingerprints: [Fingerprints; 2], pairs: &[[Option<GlobalId>; 2]]) -> Self {
        let partners = [0, 1].map(|side| pairs.iter().filter_map(|pair| pair[side].zip(pair[1 - side])).collect());
        Self {
            modules,
            fingerprints,
            partners,
            measures: Default::default(),
            compiled: Default::default(),
            arena: Bump::new(),
        }
    }

    pub fn measure(&mut self, side: usize, id: GlobalId) -> Rc<Measure> {
        let measure = || {
            let versions = [Some((side, id)), self.partners[side].get(&id).map(|&partner| (1 - side, partner))];
            let mut survey = |(side, id): (usize, GlobalId)| Survey::of(&mut self.modules[side], id, &mut self.arena);
            let surveys = versions.map(|version| version.map(&mut survey).unwrap_or_default());
            Rc::new(Measure::of(&mut self.modules[side], id, &surveys, self.compiled[side].get(&id), &mut self.arena))
        };
        Rc::clone(self.measures[side].entry(id).or_insert_with(measure))
    }

    pub fn price(&mut self, ids: [GlobalId; 2]) -> Price {
        let sizes = [0, 1].map(|side| self.measure(side, ids[side]).instructions);
        let (mut price, mut calls) = (Price { sizes, ..Price::default() }, BTreeMap::<u64, [Calls; 2]>::new());
        for side in [0, 1] {
            self.charge(side, ids[side], (1, Guesses::ONE), &mut price, &mut calls);
        }
        let itself = self.fingerprints[0].reference(&self.modules[0], ids[0]);
        // Where both sides call it, the extra calls may be copies made by unrolling or threading, unless the other side
        // has grown by a good part of the callee.
        let is_inlined = |module: &Module, both: &[Calls; 2], side: usize| {
            let (ours, theirs) = (both[side], both[1 - side]);
            let size = ours.callee.map_or(0, |callee| module.frozen(callee).instruction_count() as u64);
            let is_plausible = theirs.sites == 0 || sizes[1 - side] > sizes[side] + size / 2;
            size > 0 && !ours.is_charged && ours.sites > theirs.sites && is_plausible
        };
        for _ in 0..MOST_CALLEES {
            let mut others = calls.iter_mut().filter(|(key, _)| **key != itself).map(|(_, both)| both);
            let due = |both: &[Calls; 2]| (0..2).find(|&side| is_inlined(&self.modules[side], both, side));
            let Some((side, both)) = others.find_map(|both| Some((due(both)?, both))) else { break };
            let Calls { callee, sites, frequency, .. } = both[side];
            let surplus = sites - both[1 - side].sites;
            let [share, rest] = [surplus, sites - surplus].map(|part| frequency.scaled(part as f64 / sites as f64));
            both[side] = Calls { callee, sites: sites - surplus, frequency: rest, is_charged: true };
            let callee = callee.expect("it has a body");
            price.has_inlined_loops |= !self.measure(side, callee).loops.is_empty();
            self.charge(side, callee, (surplus, share), &mut price, &mut calls);
        }
        let loops =
            [0, 1].map(|side| price.all_loops.iter().map(|both| both[side].vector + both[side].scalar).sum::<u64>());
        let own = calls.remove(&itself).unwrap_or_default();
        price.recursive = (0..2).find(|&side| own[side].sites > own[1 - side].sites && loops[1 - side] > loops[side]);
        if let Some(side) = price.recursive {
            // It does the loop's work, with a call and a return for each round.
            price.guesses[side] = price.guesses[1 - side];
            price.guesses[side] += Guesses([2.0 * CALL * INNER_TRIPS; 2]);
        }
        price.lacks_callee =
            [0, 1].map(|side| calls.values().any(|both| both[side].sites > 0 && both[1 - side].callee.is_none()));
        price
    }

    /// Adds a function that is called from so many sites, so often in all.
    fn charge(
        &mut self,
        side: usize,
        id: GlobalId,
        (sites, frequency): (u64, Guesses),
        price: &mut Price,
        calls: &mut BTreeMap<u64, [Calls; 2]>,
    ) {
        let measure = self.measure(side, id);
        price.guesses[side] += measure.cost.times(frequency);
        price.bulk_calls[side] += measure.bulk_calls;
        for &MeasuredLoop { work, is_vectorized, .. } in &measure.loops {
            for count in
                [&mut price.all_loops[usize::from(work.reads)][side], &mut price.loops.entry(work).or_default()[side]]
            {
                *if is_vectorized { &mut count.vector } else { &mut count.scalar } += sites;
                count.written += u64::from(is_vectorized);
            }
        }
        for &(callee, weight) in &measure.calls {
            let key = self.fingerprints[side].reference(&self.modules[side], callee);
            let calls = &mut calls.entry(key).or_default()[side];
            calls.callee = Some(callee);
            calls.sites = (calls.sites + sites).min(u32::MAX.into());
            calls.frequency += weight.times(frequency);
        }
    }
}
