//! Groups a stage's functions into batches, which go through its passes together.
//!
//! A pass is far more code than a small function is data. Running it on several functions in a row finds its code in
//! the processor's caches and its branches in the predictor, which saves about a twentieth of the time.

use std::cmp::Reverse;

use irmill_ir::{GlobalId, Module};

use crate::ipo::CallGraph;

/// How many instructions a batch holds, unless it is a single function. Thawed, they fit the second-level cache.
const BATCH_SIZE: usize = 8000;
const BATCHES_PER_WORKER: usize = 4;
/// What a call counts as, since it may be inlined.
const CALL_SIZE: usize = 24;

/// No function waits for one of its own batch, or of a later one.
pub(crate) struct Batches(Vec<Vec<GlobalId>>);

impl Batches {
    /// One function to a batch, in the graph's order.
    pub fn singly(graph: &CallGraph) -> Self {
        Self(graph.order().iter().map(|&id| vec![id]).collect())
    }

    /// Each level of the graph is cut into enough batches to keep the workers busy.
    pub fn of(graph: &CallGraph, module: &Module, workers: usize) -> Self {
        let mut levels = vec![0; module.global_count()];
        for &id in graph.order() {
            levels[id.index()] = graph.awaited_by(id).iter().map(|other| levels[other.index()] + 1).max().unwrap_or(0);
        }
        let (mut order, mut batches) = (graph.order().to_vec(), Vec::<Vec<GlobalId>>::new());
        order.sort_by_key(|id| levels[id.index()]);
        for level in order.chunk_by(|one, next| levels[one.index()] == levels[next.index()]) {
            let size = |&id: &GlobalId| module.frozen(id).instruction_count() + CALL_SIZE * graph.callees(id).len();
            let share = level.iter().map(size).sum::<usize>() / (BATCHES_PER_WORKER * workers);
            let (most, mut room) = (if workers > 1 { share.min(BATCH_SIZE) } else { BATCH_SIZE }, 0usize);
            for (size, &id) in level.iter().map(size).zip(level) {
                room = room.checked_sub(size).unwrap_or_else(|| {
                    batches.push(Vec::new());
                    most.saturating_sub(size)
                });
                batches.last_mut().expect("a batch with room").push(id);
            }
        }
        Self(batches)
    }

    pub fn all(&self) -> &[Vec<GlobalId>] {
        &self.0
    }

    /// A batch is as urgent as the longest chain of work that waits for it is long.
    pub fn schedule(&self, graph: &CallGraph, module: &Module) -> Schedule {
        let (count, mut batch_of) = (self.0.len(), vec![0; module.global_count()]);
        (0..).zip(&self.0).for_each(|(number, batch)| batch.iter().for_each(|id| batch_of[id.index()] = number));
        let (mut dependents, mut awaited, mut chains) = (vec![Vec::new(); count], vec![0; count], vec![0; count]);
        for (number, batch) in self.0.iter().enumerate().rev() {
            chains[number] += batch.iter().map(|&id| module.frozen(id).instruction_count()).sum::<usize>();
            for other in batch.iter().flat_map(|&id| graph.awaited_by(id)).map(|id| batch_of[id.index()]) {
                if dependents[other].last() != Some(&(number as u32)) {
                    dependents[other].push(number as u32);
                    awaited[number] += 1;
                    chains[other] = chains[other].max(chains[number]);
                }
            }
        }
        dependents.iter_mut().for_each(|list| list.sort_by_key(|&number| chains[number as usize]));
        let mut ready: Vec<u32> = (0..count as u32).filter(|&number| awaited[number as usize] == 0).collect();
        ready.sort_by_key(|&number| Reverse(chains[number as usize]));
        Schedule { ready, dependents, awaited }
    }
}

/// All are numbers of batches.
pub(crate) struct Schedule {
    /// Those that wait for none, most urgent first.
    pub ready: Vec<u32>,
    /// For each batch, those that wait for it, most urgent last.
    pub dependents: Vec<Vec<u32>>,
    /// For each batch, how many it waits for.
    pub awaited: Vec<u32>,
}
