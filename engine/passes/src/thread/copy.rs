//! Copies a path for some of the edges into it, and repairs SSA.

use irmill_ir::{AttachmentKind, Block, Func, Inst, MdId, Use, Value};

use smallvec::SmallVec;

use crate::edit::cfg::{copy_incoming, has_movable_edges};
use crate::edit::{Cloner, Folding, SsaBuilder, erase_if_dead};

/// Whether the path's edges, and the one from its end to `target`, are still there after earlier copies.
pub(super) fn is_intact(func: &Func, path: &[Block], target: Block) -> bool {
    let next = path[1..].iter().chain([&target]);
    path.iter().zip(next).all(|(&from, &to)| func.successors(from).any(|successor| successor == to))
}

/// How much searching the repair of SSA may take in one function.
const SEARCHES_PER_BLOCK: usize = 64;

type Entries = SmallVec<[(Value, Block); 2]>;

pub(super) struct Copier<'a> {
    ssa: &'a mut SsaBuilder,
    /// How many more instructions may be made.
    allowance: &'a mut usize,
    cloner: Cloner,
    /// Each block of the path, with its copy.
    copied: Vec<(Block, Block)>,
}

impl<'a> Copier<'a> {
    pub fn new(ssa: &'a mut SsaBuilder, allowance: &'a mut usize) -> Self {
        Self { ssa, allowance, cloner: Cloner::new(Folding::OfConstants), copied: Vec::new() }
    }

    /// Gives the name of the counter for what came of it.
    pub fn thread(&mut self, func: &mut Func, sources: &[Block], path: &[Block], target: Block) -> &'static str {
        let still_enters =
            |&from: &Block| has_movable_edges(func, from) && func.successors(from).any(|next| next == path[0]);
        let sources: SmallVec<[Block; 2]> = sources.iter().copied().filter(still_enters).collect();
        if sources.is_empty() {
            return "refused: path changed";
        }
        if *self.allowance == 0 || self.ssa.searched > SEARCHES_PER_BLOCK * func.block_rows() {
            return "refused: function's budget is spent";
        }
        if path.len() == 1 && func.predecessors(path[0]).all(|from| sources.contains(&from)) {
            crate::edit::cfg::keep_only_edge(func, path[0], target);
            return "branches decided";
        }
        let rows = func.rows();
        self.cloner.forget();
        self.copied.clear();
        self.copy_path(func, &sources, path, target);
        self.repair_ssa(func);
        self.cloner.fold_copies(func);
        self.cloner.sweep(func);
        for &(_, copy) in &self.copied {
            func.phis(copy)
                .collect::<SmallVec<[Inst; 8]>>()
                .into_iter()
                .for_each(|phi| erase_if_dead(func, phi.into()));
        }
        *self.allowance = self.allowance.saturating_sub(func.rows() - rows);
        "paths threaded"
    }

    fn copy_path(&mut self, func: &mut Func, sources: &[Block], path: &[Block], target: Block) {
        let mut copy = func.add_block_after(sources[0]);
        self.enter(func, sources, path[0], copy);
        for (position, &block) in path.iter().enumerate() {
            let end = func.terminator(block);
            self.cloner.copy_body(func, block, copy);
            self.copied.push((block, copy));
            let Some(&next) = path.get(position + 1) else {
                let jump = func.append_jump(copy, target);
                func.notes_mut(jump).location = func.notes(end).location;
                return copy_incoming(func, target, block, copy, |value| self.cloner.map(value));
            };
            // Edges off the path lead to the originals.
            let following = func.add_block_after(copy);
            let branch = func
                .duplicate(end, |value| if value == next.value() { following.into() } else { self.cloner.map(value) });
            func.place_at_end(branch, copy);
            // The copy need not close the loop that the original does.
            func.attach(branch, AttachmentKind::LOOP, MdId::NULL);
            for side in func.successors(copy).filter(|&side| side != following).collect::<SmallVec<[Block; 4]>>() {
                copy_incoming(func, side, block, copy, |value| self.cloner.map(value));
            }
            let edges = func.predecessor_count(following);
            self.copy_phis(func, next, following, |copier, func, phi| {
                let value = copier.cloner.map(func.incoming_from(phi, block).expect("an entry for the edge"));
                SmallVec::from_elem((value, copy), edges)
            });
            copy = following;
        }
    }

    /// Sends the sources' edges to the copy of the first block, with their phi entries.
    fn enter(&mut self, func: &mut Func, sources: &[Block], block: Block, copy: Block) {
        for &from in sources {
            let last = func.terminator(from);
            func.replace_operand(last, block.into(), copy.into());
        }
        self.copy_phis(func, block, copy, |_, func, phi| {
            func.incoming(phi).filter(|(_, from)| sources.contains(from)).collect()
        });
        func.retain_incoming(block, |from| !sources.contains(&from));
    }

    /// All of a block's phis take their values at once. Even a lone entry gets a phi, unless it is a constant: it may
    /// name a value of the path from the last time round, which the repair has yet to find.
    fn copy_phis(
        &mut self,
        func: &mut Func,
        block: Block,
        copy: Block,
        entries: impl Fn(&Self, &Func, Inst) -> Entries,
    ) {
        let phis: SmallVec<[(Inst, Entries); 4]> =
            func.phis(block).map(|phi| (phi, entries(self, func, phi))).collect();
        for (phi, entries) in phis {
            let value = match entries[0].0 {
                first if first.as_inst().is_none() && entries.iter().all(|&(other, _)| other == first) => first,
                _ => {
                    let ty = func.head(phi).ty;
                    let merged = func.add_phi(copy, ty);
                    entries.into_iter().for_each(|(value, from)| func.add_incoming(merged, value, from));
                    merged.into()
                }
            };
            self.cloner.set(phi.into(), value);
        }
    }

    /// Each copied value has two definitions now. Uses that are not right behind the original get whichever reaches
    /// them.
    fn repair_ssa(&mut self, func: &mut Func) {
        // The repair adds phis, which are no originals.
        let of_block = |&(home, copy): &(Block, Block)| func.insts(home).map(move |original| (original, home, copy));
        for (original, home, copy_block) in self.copied.iter().flat_map(of_block).collect::<SmallVec<[_; 16]>>() {
            let outside: SmallVec<[Use; 8]> =
                func.uses(original.into()).filter(|&slot| func.use_block(slot) != home).collect();
            if outside.is_empty() {
                continue;
            }
            self.ssa.start(func, func.head(original).ty);
            self.ssa.define(home, original.into());
            self.ssa.define(copy_block, self.cloner.map(original.into()));
            outside.into_iter().for_each(|slot| self.ssa.rewrite_use(func, slot));
        }
    }
}
