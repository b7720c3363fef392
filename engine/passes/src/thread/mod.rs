//! `jump-threading`, `correlated-propagation` and `constraint-elimination`: the users of the solver.
//!
//! The threader works backwards. From each branch or switch it walks predecessors until the solver finds that the path
//! decides the outcome, or the copy would cost too much. All paths are found on one unchanged graph, and then copied.

mod choices;
mod constraints;
mod copy;
mod propagate;
mod search;
mod states;
mod weights;

use irmill_analysis::frequency::frequencies;
use irmill_analysis::profile::{entry_count, is_kept_small};
use irmill_analysis::solver::Guards;
use irmill_ir::{Block, Func, Inst, Opcode};

use crate::Context;
use crate::edit::SsaBuilder;
use crate::edit::cfg::keep_only_edge;
pub use constraints::eliminate_checks;
pub use propagate::propagate;
use search::{Decision, Search};

/// A copy can make a further path decisive.
const MAX_ROUNDS: usize = 2;
/// How many entries and users of a phi are searched for a test that it decides, and how many blocks down that may be.
const MAX_USERS: usize = 8;
const MAX_GAP: usize = 3;
/// The largest function that `loops` looks at, since facts are gathered for all of it, and the most blocks in a loop.
const MAX_FUNCTION_SIZE: usize = 500;
const MAX_LOOP_BLOCKS: usize = 36;

/// The blocks of the small hot loops in which some block after the header has this many ways in. Their
/// preheaders count too, since that is where invariant tests go.
fn blocks_of_small_loops(func: &Func, cx: &mut Context, ways: usize) -> Vec<Block> {
    if func.inst_count() > MAX_FUNCTION_SIZE || !cx.has_cycle(func) {
        return Vec::new();
    }
    let (loops, heat) = (cx.loops(func), cx.heat(func));
    let is_small = |id| heat.is_hot_loop(id) && loops.blocks(id).len() <= MAX_LOOP_BLOCKS;
    let is_wanted = |id| loops.blocks(id)[1..].iter().any(|&block| func.predecessor_count(block) >= ways);
    let outermost = loops.all().filter(|&id| is_small(id) && !loops.parent(id).is_some_and(is_small) && is_wanted(id));
    outermost.flat_map(|id| loops.preheader(func, id).into_iter().chain(loops.blocks(id).iter().copied())).collect()
}

pub fn thread_jumps(func: &mut Func, cx: &mut Context) {
    if func.next_block(func.entry()).is_none() {
        return;
    }
    let [only_merges, only_loops] = ["merges", "loops"].map(|name| cx.has_parameter(name));
    if !only_merges && !only_loops && !is_kept_small(func) {
        cx.count_many("choices of a state unfolded", states::unfold_choices(func));
    }
    let mut ssa = SsaBuilder::default();
    // By block, whether a path from here or to here may have become decisive.
    let mut fresh = None::<Vec<bool>>;
    // The function may at most double.
    let mut allowance = func.rows() + 64;
    for _ in 0..MAX_ROUNDS {
        let mut testers: Vec<Block> = Vec::new();
        if only_merges {
            let phis = func.insts_of([Opcode::Phi]);
            testers.extend(phis.filter_map(|phi| Some(func.block_of(test_of_constant_entry(func, phi)?))));
            if testers.is_empty() {
                return;
            }
        } else if only_loops {
            testers = blocks_of_small_loops(func, cx, 2);
            if testers.is_empty() {
                break;
            }
        }
        cx.remove_unreachable(func);
        let dom = cx.dom(func);
        let guards = if only_merges { Guards::none(&dom) } else { Guards::new(func, &dom) };
        let (loops, heat) = (cx.loops(func), (!only_merges).then(|| cx.heat(func)));
        testers.retain(|&block| dom.is_reachable(block));
        testers.sort_unstable_by_key(|&block| dom.position(block));
        testers.dedup();
        let mut search = Search::new(func, &dom, &loops, &guards, cx);
        let is_fresh = |block: Block| fresh.as_ref().is_none_or(|fresh| fresh.get(block.index()) != Some(&false));
        for &block in if only_merges || only_loops { &testers[..] } else { dom.reverse_postorder() } {
            if is_fresh(block) || func.predecessors(block).take(8).any(is_fresh) {
                search.find_paths(block, heat.as_ref().is_none_or(|heat| heat.is_hot(block)), cx);
            }
        }
        let Search { decisions, .. } = search;
        if decisions.is_empty() {
            return;
        }
        let mut touched = vec![false; func.block_rows()];
        let mut copier = copy::Copier::new(&mut ssa, &mut allowance);
        let mut measured = entry_count(func).map(|_| frequencies(func, &dom, &loops));
        for decision in &decisions {
            let &Decision { ref sources, ref path, target } = decision;
            let &last = path.last().expect("a path has a block");
            if !copy::is_intact(func, path, target) {
                cx.count("refused: path changed");
            } else if sources.is_empty() {
                keep_only_edge(func, last, target);
                cx.count("branches decided");
            } else {
                measured.iter_mut().for_each(|frequencies| _ = weights::divert(func, frequencies, decision));
                cx.count(copier.thread(func, sources, path, target));
            }
            path.iter().chain([&target]).for_each(|block| touched[block.index()] = true);
        }
        fresh = Some(touched);
    }
    cx.remove_unreachable(func);
}

/// A branch or switch that a constant entry of the phi would decide, as where a callee has returned an `Option`.
pub(crate) fn test_of_constant_entry(func: &Func, phi: Inst) -> Option<Inst> {
    func.incoming(phi).take(MAX_USERS).find(|(value, _)| value.is_const())?;
    let is_test = |user: &Inst| matches!(func.op(*user), Opcode::CondBr | Opcode::Switch);
    let test = func.users(phi.into()).take(MAX_USERS).find_map(|user| match (func.op(user), func.operands(user)) {
        (Opcode::ICmp, [_, other]) if other.is_const() => func.users(user.into()).take(MAX_USERS).find(is_test),
        (Opcode::Trunc, _) => func.users(user.into()).take(MAX_USERS).find(is_test),
        _ => Some(user).filter(is_test),
    })?;
    let above = std::iter::successors(Some(func.block_of(test)), |&block| func.sole_predecessor(block));
    above.take(MAX_GAP).any(|block| block == func.block_of(phi)).then_some(test)
}
