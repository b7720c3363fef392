//! The canonical form of a loop: a preheader, one back edge, and exit blocks that only the loop jumps to.
//!
//! Edges of an `indirectbr` or `callbr`, and edges to a pad, cannot be split, so a transform still checks for what it
//! needs. Values leave a loop without phis unless a transform asks for them with [`close_loop`].

use std::rc::Rc;

use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{AttachmentKind, Block, DomTree, Func, Inst, MdId, TypeId, Use};
use smallvec::SmallVec;

use crate::Context;
use crate::edit::SsaBuilder;
use crate::edit::cfg::{distinct_predecessors, has_movable_edges, split_predecessors};

/// The most loops whose exits to one block are told apart.
const MAX_LOOPS_PER_EXIT: usize = 16;

type Blocks = SmallVec<[Block; 4]>;

pub fn loop_simplify(func: &mut Func, cx: &mut Context) {
    make_canonical(func, cx, true);
}

/// Brings the [hot](irmill_analysis::heat) loops into canonical form, and returns the analyses of the result. `None` if
/// there is no such loop.
pub fn canonical_loops(func: &mut Func, cx: &mut Context) -> Option<(Rc<DomTree>, Rc<Loops>)> {
    make_canonical(func, cx, false)
}

fn make_canonical(func: &mut Func, cx: &mut Context, takes_cold: bool) -> Option<(Rc<DomTree>, Rc<Loops>)> {
    func.next_block(func.entry())?;
    let dom = Some(cx.dom(func)).filter(|dom| dom.has_cycle())?;
    let loops = Some(cx.loops(func)).filter(|loops| !loops.is_empty())?;
    let heat = cx.heat(func);
    if cx.canonical_at == Some(func.cfg_epoch()) && !takes_cold {
        return Some((dom, loops));
    } else if !takes_cold && !heat.has_hot_loop() {
        return None;
    }
    cx.remove_unreachable(func);
    for &block in dom.reverse_postorder() {
        if func.predecessor_count(block) > 1 {
            sort_entries(func, cx, &loops, block, |id| takes_cold || heat.is_hot_loop(id));
        }
    }
    cx.canonical_at = Some(func.cfg_epoch());
    Some((cx.dom(func), cx.loops(func)))
}

/// Gives the edges into one block the blocks that they lack. No other block's predecessors change.
fn sort_entries(func: &mut Func, cx: &mut Context, loops: &Loops, block: Block, is_wanted: impl Fn(Loop) -> bool) {
    let left = |from| loops.innermost(from).filter(|&id| !loops.contains(id, block) && is_wanted(id));
    let headed = loops.headed_by(block).filter(|&id| is_wanted(id));
    let is_canonical = match headed {
        Some(id) => {
            loops.preheader(func, id).is_some() && loops.latch(func, id).is_some_and(|latch| left(latch).is_none())
        }
        None => {
            let mut sources = func.predecessors(block).map(left);
            let first = sources.next();
            sources.all(|other| Some(other) == first)
        }
    };
    if is_canonical || func.is_pad(block) {
        return;
    }
    let hints = headed.and_then(|id| take_hints(func, loops, id));
    let mut sources = distinct_predecessors(func, block);
    sources.sort_by_key(|&from| left(from));
    // The entries, and the latches.
    let mut sides = [Blocks::new(), Blocks::new()];
    let has_room = sources.chunk_by(|&a, &b| left(a) == left(b)).count() <= MAX_LOOPS_PER_EXIT;
    for group in sources.chunk_by(|&a, &b| left(a) == left(b)) {
        let is_latch = |from| headed.is_some_and(|id| loops.contains(id, from));
        match left(group[0]).filter(|_| has_room).and_then(|_| merge_edges(func, block, group)) {
            Some(exit) => {
                cx.count("exit blocks added");
                sides[usize::from(is_latch(group[0]))].push(exit);
            }
            None => group.iter().for_each(|&from| sides[usize::from(is_latch(from))].push(from)),
        }
    }
    if headed.is_none() {
        return;
    }
    let [entries, mut latches] = sides;
    if !matches!(entries[..], [only] if func.jump_target(only).is_some())
        && merge_edges(func, block, &entries).is_some()
    {
        cx.count("preheaders added");
    }
    let back_edges = latches.iter().flat_map(|&latch| func.successors(latch)).filter(|&to| to == block).count();
    if back_edges > 1
        && let Some(latch) = merge_edges(func, block, &latches)
    {
        cx.count("latches merged");
        latches = Blocks::from_slice(&[latch]);
    }
    for (latch, hints) in latches.into_iter().filter_map(|latch| Some((latch, hints?))) {
        func.attach(func.terminator(latch), AttachmentKind::LOOP, hints);
    }
}

/// Takes `!llvm.loop` off the latches of a loop, unless one of them is also another loop's.
fn take_hints(func: &mut Func, loops: &Loops, id: Loop) -> Option<MdId> {
    let is_shared = |latch| {
        func.successors(latch)
            .any(|to| loops.headed_by(to).is_some_and(|other| other != id && loops.contains(other, latch)))
    };
    let hints = loops.metadata(func, id)?;
    let mut latches = distinct_predecessors(func, loops.header(id));
    latches.retain(|from| loops.contains(id, *from));
    if latches.iter().copied().any(is_shared) {
        return None;
    }
    latches.into_iter().for_each(|latch| func.attach(func.terminator(latch), AttachmentKind::LOOP, MdId::NULL));
    Some(hints)
}

fn merge_edges(func: &mut Func, block: Block, sources: &[Block]) -> Option<Block> {
    sources.iter().all(|&from| has_movable_edges(func, from)).then(|| split_predecessors(func, block, sources))
}

/// The blocks that a loop leaves to, in the order of their ids.
pub fn exit_blocks(func: &Func, loops: &Loops, id: Loop) -> Blocks {
    let mut blocks: Blocks = loops.exits(func, id).map(|(_, to)| to).collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

/// Whether only the loop jumps to a block, and code can be put there.
pub fn is_dedicated_exit(func: &Func, loops: &Loops, id: Loop, exit: Block) -> bool {
    func.predecessors(exit).all(|from| loops.contains(id, from)) && func.insertion_point(exit).is_some()
}

/// The `lcssa` pass.
pub fn close_loops(func: &mut Func, cx: &mut Context) {
    let Some((dom, loops)) = make_canonical(func, cx, true) else { return };
    let mut ssa = SsaBuilder::default();
    for id in loops.inside_out().into_iter().filter(|&id| loops.is_shallow(id)) {
        let phis = close_loop(func, &dom, &loops, id, &mut ssa);
        cx.count_many("phis added", phis.unwrap_or(0));
    }
}

/// Makes phis in its exit blocks the only users of a loop's values outside it, and says how many were added.
/// `None`, with nothing changed, if a value leaves by an exit that is not dedicated, or a token leaves.
pub fn close_loop(func: &mut Func, dom: &DomTree, loops: &Loops, id: Loop, ssa: &mut SsaBuilder) -> Option<usize> {
    let is_outside = |func: &Func, slot: Use| !loops.contains(id, func.use_block(slot));
    let leaves = |inst: &Inst| func.uses(inst.value()).any(|slot| is_outside(func, slot));
    let (leaving, exits): (Vec<Inst>, _) =
        (loops.insts(func, id).filter(leaves).collect(), exit_blocks(func, loops, id));
    let is_reached = |exit| leaving.iter().any(|&inst| dom.is_available(func, inst.into(), func.first_non_phi(exit)));
    if !exits.iter().all(|&exit| is_dedicated_exit(func, loops, id, exit) || !is_reached(exit))
        || leaving.iter().any(|&inst| func.ty(inst) == TypeId::TOKEN)
    {
        return None;
    }
    let mut added = 0;
    for inst in leaving {
        let outside: Vec<Use> = func.uses(inst.into()).filter(|&slot| is_outside(func, slot)).collect();
        let (ty, mut phis) = (func.ty(inst), SmallVec::<[Inst; 4]>::new());
        ssa.start(func, ty);
        for &exit in &exits {
            if dom.is_available(func, inst.into(), func.first_non_phi(exit)) {
                let phi = func.add_phi(exit, ty);
                func.predecessors(exit)
                    .collect::<Blocks>()
                    .into_iter()
                    .for_each(|from| func.add_incoming(phi, inst.into(), from));
                ssa.define(exit, phi.into());
                phis.push(phi);
            }
        }
        for slot in outside {
            // The new phis stand before every user in their blocks.
            let block = func.use_block(slot);
            let value = ssa.value_at_end(func, block);
            func.set_use(slot, value);
        }
        for phi in phis {
            if func.use_count(phi.into()) == 0 { func.erase(phi) } else { added += 1 }
        }
    }
    Some(added)
}
