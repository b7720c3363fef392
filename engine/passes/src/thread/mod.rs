//! `jump-threading` and `correlated-propagation`: the two users of the range solver.
//!
//! The threader works backwards. From each branch or switch it walks predecessors until the solver finds that the path
//! decides the outcome, or the copy would cost too much. All paths are found on one unchanged graph, and then copied.

mod copy;
mod propagate;
mod search;

use irmill_analysis::solver::Guards;
use irmill_ir::Func;

use crate::Context;
use crate::edit::SsaBuilder;
use crate::edit::cfg::{keep_only_edge, remove_unreachable};
pub use propagate::propagate;
use search::{Decision, Search};

/// A copy can make a further path decisive.
const MAX_ROUNDS: usize = 2;

pub fn thread_jumps(func: &mut Func, cx: &mut Context) {
    if func.next_block(func.entry()).is_none() {
        return;
    }
    let mut ssa = SsaBuilder::default();
    // By block, whether a path from here or to here may have become decisive.
    let mut fresh = None::<Vec<bool>>;
    // The function may at most double.
    let mut allowance = func.rows() + 64;
    for _ in 0..MAX_ROUNDS {
        let dom = cx.dom(func);
        remove_unreachable(func, &dom);
        let dom = cx.dom(func);
        let (loops, guards) = (cx.loops(func), Guards::new(func, &dom));
        let mut search = Search::new(func, &dom, &loops, &guards, cx);
        let is_fresh =
            |block: irmill_ir::Block| fresh.as_ref().is_none_or(|fresh| fresh.get(block.index()) != Some(&false));
        for &block in dom.reverse_postorder() {
            if is_fresh(block) || func.predecessors(block).take(8).any(is_fresh) {
                search.find_paths(block, cx);
            }
        }
        let Search { decisions, .. } = search;
        if decisions.is_empty() {
            return;
        }
        let mut touched = vec![false; func.block_rows()];
        let mut copier = copy::Copier::new(&mut ssa, &mut allowance);
        for Decision { sources, path, target } in decisions {
            let &last = path.last().expect("a path has a block");
            if !copy::is_intact(func, &path, target) {
                cx.count("refused: path changed");
            } else if sources.is_empty() {
                keep_only_edge(func, last, target);
                cx.count("branches decided");
            } else {
                cx.count(copier.thread(func, &sources, &path, target));
            }
            path.iter().chain([&target]).for_each(|block| touched[block.index()] = true);
        }
        fresh = Some(touched);
    }
    let dom = cx.dom(func);
    remove_unreachable(func, &dom);
}
