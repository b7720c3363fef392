//! Copies a path for some of the edges into it, and repairs SSA.

use irmill_ir::{AttachmentKind, Block, Func, Inst, MdId, Use, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::edit::cfg::{copy_incoming, has_movable_edges};
use crate::edit::{SsaBuilder, erase_if_dead};
use crate::simplify::simplify;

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
    /// What stands for each of the path's instructions in the copy so far.
    copies: FxHashMap<Inst, Value>,
    /// The same in order, with the block of the copy.
    copied: Vec<(Inst, Block)>,
}

impl<'a> Copier<'a> {
    pub fn new(ssa: &'a mut SsaBuilder, allowance: &'a mut usize) -> Self {
        Self { ssa, allowance, copies: FxHashMap::default(), copied: Vec::new() }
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
        self.copies.clear();
        self.copied.clear();
        self.copy_path(func, &sources, path, target);
        self.repair_ssa(func);
        for &(original, _) in self.copied.iter().rev() {
            erase_if_dead(func, self.copies[&original]);
        }
        *self.allowance = self.allowance.saturating_sub(func.rows() - rows);
        "paths threaded"
    }

    fn map(&self, value: Value) -> Value {
        value.as_inst().and_then(|inst| self.copies.get(&inst).copied()).unwrap_or(value)
    }

    fn copy_path(&mut self, func: &mut Func, sources: &[Block], path: &[Block], target: Block) {
        let mut copy = func.add_block_after(sources[0]);
        self.enter(func, sources, path[0], copy);
        for (position, &block) in path.iter().enumerate() {
            let end = func.terminator(block);
            let mut inst = func.first_non_phi(block);
            while inst != end {
                self.copy_inst(func, inst, copy);
                inst = func.next(inst).expect("a block ends in a terminator");
            }
            func.copy_records(end, copy, |value| self.map(value));
            let Some(&next) = path.get(position + 1) else {
                let jump = func.append_jump(copy, target);
                func.notes_mut(jump).location = func.notes(end).location;
                return copy_incoming(func, target, block, copy, |value| self.map(value));
            };
            // Edges off the path lead to the originals.
            let following = func.add_block_after(copy);
            let branch =
                func.duplicate(end, |value| if value == next.value() { following.into() } else { self.map(value) });
            func.place_at_end(branch, copy);
            // The copy need not close the loop that the original does.
            func.attach(branch, AttachmentKind::LOOP, MdId::NULL);
            for side in func.successors(copy).filter(|&side| side != following).collect::<SmallVec<[Block; 4]>>() {
                copy_incoming(func, side, block, copy, |value| self.map(value));
            }
            let edges = func.predecessor_count(following);
            self.copy_phis(func, next, following, |copier, func, phi| {
                let value = copier.map(func.incoming_from(phi, block).expect("an entry for the edge"));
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
            self.note(phi, value, copy);
        }
    }

    fn copy_inst(&mut self, func: &mut Func, inst: Inst, block: Block) {
        func.copy_records(inst, block, |value| self.map(value));
        let operands: SmallVec<[Value; 8]> = func.operands(inst).iter().map(|&operand| self.map(operand)).collect();
        let head = func.head(inst);
        let value = simplify(func, head, &operands).filter(|folded| folded.is_const()).unwrap_or_else(|| {
            let copy = func.duplicate(inst, |operand| self.map(operand));
            func.place_at_end(copy, block);
            copy.into()
        });
        self.note(inst, value, block);
    }

    fn note(&mut self, original: Inst, value: Value, block: Block) {
        self.copies.insert(original, value);
        self.copied.push((original, block));
    }

    /// Each copied value has two definitions now. Uses that are not right behind the original get whichever reaches them.
    fn repair_ssa(&mut self, func: &mut Func) {
        for &(original, copy_block) in &self.copied {
            let home = func.block_of(original);
            let outside: SmallVec<[Use; 8]> =
                func.uses(original.into()).filter(|&slot| func.use_block(slot) != home).collect();
            if outside.is_empty() {
                continue;
            }
            self.ssa.start(func, func.head(original).ty);
            self.ssa.define(home, original.into());
            self.ssa.define(copy_block, self.copies[&original]);
            outside.into_iter().for_each(|slot| self.ssa.rewrite_use(func, slot));
        }
    }
}
