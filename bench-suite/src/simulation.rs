//! How `-O2` on a corpus would scale to more workers than this machine has. Every task is run and timed on one thread,
//! and the graph of tasks is then replayed. The replay knows nothing of locks, caches or memory bandwidth.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use irmill_ir::{Task, Workers};
use irmill_passes::{Optimizer, Pipeline};

#[derive(clap::Args)]
pub struct Options {
    /// A folder made by `corpus`
    corpus: PathBuf,
    /// The numbers of workers to replay for
    #[arg(long, value_delimiter = ',', default_value = "2,16,64")]
    workers: Vec<usize>,
}

#[derive(Default)]
struct Node {
    time: Duration,
    /// The nodes that wait for this one.
    dependents: Vec<usize>,
}

/// One module's work. Its own thread's stretches are nodes too, each between two groups of tasks.
struct Recording {
    nodes: Vec<Node>,
    stretch: usize,
    stretch_began: Instant,
}

impl Recording {
    fn add(&mut self) -> usize {
        self.nodes.push(Node::default());
        self.nodes.len() - 1
    }

    fn end_stretch(&mut self) {
        self.nodes[self.stretch].time = self.stretch_began.elapsed();
    }
}

/// It has the work cut into tasks as for so many workers.
struct Recorder(Mutex<Recording>, usize);

impl Workers for Recorder {
    fn count(&self) -> usize {
        self.1
    }

    fn run(&self, ready: &[u32], task: &Task) {
        let mut recording = self.0.lock().expect("no panic");
        recording.end_stretch();
        let (mut ids, after) = (HashMap::new(), recording.add());
        let mut stack: Vec<(usize, u32)> = ready.iter().rev().map(|&first| (recording.stretch, first)).collect();
        recording.stretch = after;
        while let Some((cause, number)) = stack.pop() {
            let id = *ids.entry(number).or_insert_with(|| recording.add());
            let start = Instant::now();
            task(number, &mut |passed_on| stack.push((id, passed_on)));
            recording.nodes[id].time += start.elapsed();
            recording.nodes[id].dependents.push(after);
            recording.nodes[cause].dependents.push(id);
        }
        recording.stretch_began = Instant::now();
    }
}

pub fn simulate(options: &Options) -> Result<()> {
    let (pipeline, mut optimizer) = (Pipeline::parse("default<O2>")?, Optimizer::default());
    let mut nodes = Vec::new();
    for project in fs::read_dir(options.corpus.join("ir")).context("cannot list the corpus")? {
        for file in fs::read_dir(project?.path())? {
            let path = file?.path();
            let bytes = fs::read(&path)?;
            let stretch = nodes.len();
            nodes.push(Node::default());
            let most_workers = options.workers.iter().copied().fold(2, usize::max);
            let recorder =
                Recorder(Mutex::new(Recording { nodes, stretch, stretch_began: Instant::now() }), most_workers);
            let mut module = irmill_bitcode::read(&bytes).with_context(|| path.display().to_string())?;
            irmill_ir::verify_on(&module, &recorder)?;
            optimizer.run_on(&pipeline, &mut module, &recorder)?;
            std::hint::black_box(irmill_bitcode::write(&module));
            let mut recording = recorder.0.into_inner().expect("no panic");
            recording.end_stretch();
            nodes = recording.nodes;
        }
    }
    let total = replay(&nodes, 1);
    println!("| Workers | Simulated speed-up |\n|--:|--:|");
    for &workers in &options.workers {
        println!("| {workers} | {:.1} |", total.div_duration_f64(replay(&nodes, workers)));
    }
    println!("| Any number | {:.1} |", total.div_duration_f64(replay(&nodes, nodes.len())));
    Ok(())
}

/// The time until all is done, if a free worker always takes the node with the longest chain of work behind it.
fn replay(nodes: &[Node], workers: usize) -> Duration {
    let mut awaited = vec![0; nodes.len()];
    nodes.iter().flat_map(|node| &node.dependents).for_each(|&dependent| awaited[dependent] += 1);
    let chains = chains(nodes, awaited.clone());
    let mut ready: BinaryHeap<_> = (0..nodes.len()).filter(|&id| awaited[id] == 0).map(|id| (chains[id], id)).collect();
    let (mut running, mut now) = (BinaryHeap::new(), Duration::ZERO);
    loop {
        while let Some((_, id)) = (running.len() < workers).then(|| ready.pop()).flatten() {
            running.push(Reverse((now + nodes[id].time, id)));
        }
        let Some(Reverse((end, id))) = running.pop() else { return now };
        now = end;
        for &dependent in &nodes[id].dependents {
            awaited[dependent] -= 1;
            ready.extend((awaited[dependent] == 0).then_some((chains[dependent], dependent)));
        }
    }
}

/// For each node, its time and that of the longest chain that waits for it.
fn chains(nodes: &[Node], mut awaited: Vec<u32>) -> Vec<Duration> {
    let (mut order, mut next): (Vec<usize>, _) = ((0..nodes.len()).filter(|&id| awaited[id] == 0).collect(), 0);
    while let Some(&id) = order.get(next) {
        next += 1;
        for &dependent in &nodes[id].dependents {
            awaited[dependent] -= 1;
            order.extend((awaited[dependent] == 0).then_some(dependent));
        }
    }
    let mut chains = vec![Duration::ZERO; nodes.len()];
    for &id in order.iter().rev() {
        chains[id] = nodes[id].time + nodes[id].dependents.iter().map(|&later| chains[later]).max().unwrap_or_default();
    }
    chains
}

#[test]
fn a_replay_is_bounded_by_the_work_and_by_its_longest_chain() {
    let node =
        |seconds, dependents: &[usize]| Node { time: Duration::from_secs(seconds), dependents: dependents.into() };
    let nodes = [node(1, &[1, 2, 3]), node(2, &[4]), node(2, &[4]), node(3, &[4]), node(1, &[])];
    assert_eq!([1, 2, 3].map(|workers| replay(&nodes, workers).as_secs()), [9, 6, 5]);
}
