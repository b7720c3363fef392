//! `simplifycfg`: local rewrites of the control-flow graph, tried on each block until none applies.

mod branches;
mod common;
mod dead_ends;
mod exits;
mod merge;
mod speculate;
mod switches;
mod tables;

use irmill_ir::{Block, Func, Opcode};

use crate::Context;
use crate::edit::cfg::remove_block;

/// Cutting off a cycle is noticed only between rounds.
const MAX_ROUNDS: usize = 4;
/// How many rewrites a round may try for each block.
const VISITS_PER_BLOCK: usize = 16;
/// A block with more neighbours does not queue them all again when it changes.
const MAX_NEIGHBOURS: usize = 8;

/// The rewrites that parameters turn on. They hide what other passes look for, so they belong late in a pipeline.
#[derive(Clone, Copy)]
struct Options {
    looks_up: bool,
    hoists: bool,
    sinks: bool,
    awaits_threading: bool,
    speculates: bool,
    joins_branches: bool,
    reshapes_branches: bool,
    is_last: bool,
}

pub fn run(func: &mut Func, cx: &mut Context) {
    let [looks_up, hoists, sinks] =
        ["switch-to-lookup", "hoist-common-insts", "sink-common-insts"].map(|name| cx.has_parameter(name));
    let (speculates, reshapes_branches) =
        (!cx.has_parameter("no-speculate-blocks"), !cx.has_parameter("no-simplify-cond-branch"));
    let joins_branches = speculates && cx.number("bonus-inst-threshold=") != Some(0);
    let awaits_threading = cx.has_parameter("before-threading");
    let is_last = cx.has_parameter("strict-tests");
    let options =
        Options { looks_up, hoists, sinks, awaits_threading, speculates, joins_branches, reshapes_branches, is_last };
    cx.count_many("calls that end a block", dead_ends::cut_after_dead_ends(func));
    // What a run with no options has left alone, it would leave alone again.
    let starts_afresh = hoists || sinks;
    if looks_up {
        func.insts_of([Opcode::Switch]).collect::<Vec<_>>().into_iter().for_each(|switch| func.mark_dirty(switch));
    }
    let has_work = starts_afresh || func.disturbed_insts().next().is_some();
    for round in (0..MAX_ROUNDS).take_while(|_| has_work) {
        let (removed, dom) = (cx.remove_unreachable(func), cx.dom(func));
        cx.count_many("unreachable blocks", removed);
        if round > 0 && removed == 0 {
            break;
        }
        let mut queue = Queue::new(dom.reverse_postorder(), near_changes(func));
        if dom.has_cycle() {
            queue.mark_headers(func, &dom);
        }
        // The dearer rewrites look at a block's neighbours, and would have to look again after each merge.
        merge_blocks(func, cx, &mut queue);
        let mut budget = VISITS_PER_BLOCK * func.block_rows();
        let mut calm = dom.reverse_postorder().iter().filter(|_| starts_afresh).map(|&block| (block, true));
        while let Some((block, is_calm)) = queue.pop().map(|block| (block, false)).or_else(|| calm.next())
            && budget > 0
        {
            budget -= 1;
            if func.has_block(block)
                && let Some(counter) = rewrite(func, block, is_calm, &mut queue, options)
            {
                cx.count(counter);
            }
        }
        if !dom.has_cycle() {
            break;
        }
    }
    func.clear_disturbed();
    if is_last {
        exits::shape_exits(func, cx);
        let ends: Vec<_> = func.blocks().map(|block| func.terminator(block)).collect();
        cx.count_many(
            "tests inverted",
            ends.into_iter().filter_map(|end| branches::prefer_strict_test(func, end)).count(),
        );
    }
}

/// Joins the queued blocks that follow each other.
fn merge_blocks(func: &mut Func, cx: &mut Context, queue: &mut Queue) {
    let mut merged = 0;
    for position in (0..queue.blocks.len()).rev() {
        let block = queue.blocks[position];
        let jumps = |func: &Func| func.last(block).is_some_and(|last| func.op(last) == Opcode::Br);
        let before = merged;
        while jumps(func) && merge::absorb_successor(func, block, queue).is_some() {
            merged += 1;
        }
        if merged > before && func.has_block(block) {
            func.predecessors(block).take(MAX_NEIGHBOURS).for_each(|from| queue.push_with_branch_above(func, from));
        }
    }
    cx.count_many("blocks merged", merged);
}

/// By block, whether it or a neighbour has changed since the last run.
fn near_changes(func: &Func) -> Vec<bool> {
    let (mut is_near, mut changed) = (vec![false; func.block_rows()], 0);
    for inst in func.disturbed_insts() {
        changed += usize::from(!std::mem::replace(&mut is_near[func.block_of(inst).index()], true));
        if 3 * changed > func.block_count() {
            return vec![true; func.block_rows()];
        }
    }
    let blocks: Vec<Block> = (0..is_near.len()).filter(|&block| is_near[block]).map(Block::new).collect();
    for block in blocks {
        let above = func.predecessors(block).flat_map(|from| [Some(from), func.sole_predecessor(from)]).flatten();
        above.chain(func.successors(block)).for_each(|near| is_near[near.index()] = true);
    }
    is_near
}

/// Makes one change at or around a block, and gives the name of its counter. Where all is calm, only hoisting and
/// sinking can find anything.
fn rewrite(func: &mut Func, block: Block, is_calm: bool, queue: &mut Queue, options: Options) -> Option<&'static str> {
    let hoist = |func: &mut Func| options.hoists.then(|| common::hoist(func, block))?;
    let neighbours = func.copy_operands(func.terminator(block));
    let counter = if func.predecessor_count(block) == 0 && block != func.entry() {
        remove_block(func, block).then_some("unreachable blocks")
    } else if is_calm {
        match func.op(func.terminator(block)) {
            Opcode::Br => options.sinks.then(|| common::sink(func, block, queue))?,
            Opcode::CondBr | Opcode::Switch => options.reshapes_branches.then(|| hoist(func))?,
            _ => None,
        }
    } else {
        merge::simplify_phis(func, block).or_else(|| dead_ends::drop_fatal_edge(func, block, queue)).or_else(|| {
            match func.op(func.terminator(block)) {
                Opcode::Br => merge::absorb_successor(func, block, queue)
                    .or_else(|| merge::bypass(func, block, queue))
                    .or_else(|| options.sinks.then(|| common::sink(func, block, queue))?),
                Opcode::CondBr if !options.reshapes_branches => branches::fold(func, block, options.awaits_threading),
                Opcode::CondBr => branches::fold(func, block, options.awaits_threading)
                    .or_else(|| branches::thread_constant_phi(func, block, queue))
                    .or_else(|| switches::absorb_comparison(func, block))
                    .or_else(|| switches::from_condition(func, block))
                    .or_else(|| hoist(func))
                    .or_else(|| {
                        options.speculates.then(|| speculate::flatten(func, block, options.awaits_threading))?
                    })
                    .or_else(|| {
                        options
                            .joins_branches
                            .then(|| speculate::join_branches(func, block, queue, options.awaits_threading))?
                    })
                    .or_else(|| options.is_last.then(|| branches::branch_on_each_compare(func, block, queue))?),
                Opcode::Switch => switches::simplify(func, block)
                    .or_else(|| switches::absorb_comparison(func, block))
                    .or_else(|| hoist(func))
                    .or_else(|| {
                        options
                            .looks_up
                            .then(|| tables::look_up(func, block).or_else(|| tables::select_constant(func, block)))?
                    }),
                Opcode::Invoke => dead_ends::simplify_invoke(func, block),
                Opcode::Unreachable => dead_ends::avoid_unreachable(func, block, queue),
                _ => None,
            }
        })
    }?;
    neighbours.iter().filter_map(|target| target.as_block()).for_each(|next| queue.push_with_branch_above(func, next));
    if func.has_block(block) {
        func.predecessors(block).take(MAX_NEIGHBOURS).for_each(|from| queue.push_with_branch_above(func, from));
        func.successors(block).take(MAX_NEIGHBOURS).for_each(|next| queue.push(next));
        queue.push(block);
    }
    Some(counter)
}

/// The blocks to look at. The latest comes first, so that a change is followed up where it happened.
struct Queue {
    blocks: Vec<Block>,
    queued: Vec<bool>,
    /// By block, whether a cycle closes there.
    headers: Vec<bool>,
}

impl Queue {
    fn new(order: &[Block], queued: Vec<bool>) -> Self {
        let mut blocks = Vec::with_capacity(order.len() + MAX_NEIGHBOURS);
        blocks.extend(order.iter().rev().filter(|block| queued[block.index()]));
        Self { blocks, queued, headers: Vec::new() }
    }

    fn mark_headers(&mut self, func: &Func, dom: &irmill_ir::DomTree) {
        self.headers.resize(func.block_rows(), false);
        dom.closing_edges().iter().for_each(|[_, to]| self.headers[to.index()] = true);
    }

    fn is_header(&self, block: Block) -> bool {
        self.headers.get(block.index()) == Some(&true)
    }

    fn push(&mut self, block: Block) {
        if self.queued.len() <= block.index() {
            self.queued.resize(block.index() + 1, false);
        }
        if !std::mem::replace(&mut self.queued[block.index()], true) {
            self.blocks.push(block);
        }
    }

    /// The block may have become an arm that the branch above it can take in.
    fn push_with_branch_above(&mut self, func: &Func, block: Block) {
        func.sole_predecessor(block).inspect(|&above| self.push(above));
        self.push(block);
    }

    fn pop(&mut self) -> Option<Block> {
        self.blocks.pop().inspect(|block| self.queued[block.index()] = false)
    }
}
