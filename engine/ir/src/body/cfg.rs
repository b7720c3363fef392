//! Blocks, edges and phis. A phi has one entry for each edge, so two edges from one block give two equal entries.

use super::dirty::DISTURBED;
use super::{BlockData, Body, END};
use crate::{Block, Head, Inst, Opcode, TypeId, Value};

impl Body<'_> {
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.last(block).expect("a block ends in a terminator")
    }

    /// A block comes once for each edge to it.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self.operands(self.terminator(block)).iter().filter_map(|operand| operand.as_block())
    }

    /// A block comes once for each edge from it.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.users(block.into()).map(|jump| self.block_of(jump))
    }

    /// The number of edges into a block.
    #[inline]
    pub fn predecessor_count(&self, block: Block) -> usize {
        self.use_count(block.into())
    }

    /// The source of the only edge into a block.
    #[inline]
    pub fn sole_predecessor(&self, block: Block) -> Option<Block> {
        self.sole_user(block.into()).map(|jump| self.block_of(jump))
    }

    /// The target of a block that ends in an unconditional branch.
    #[inline]
    pub fn jump_target(&self, block: Block) -> Option<Block> {
        let last = self.terminator(block);
        (self.op(last) == Opcode::Br).then(|| self.target(last, 0))
    }

    /// The condition and both targets of a block that ends in a conditional branch.
    #[inline(always)]
    pub fn branch(&self, block: Block) -> Option<(Value, [Block; 2])> {
        let last = self.terminator(block);
        let [condition, targets @ ..] = (self.op(last) == Opcode::CondBr).then(|| self.leading::<3>(last))?;
        Some((condition, targets.map(|target| target.as_block().expect("a block operand"))))
    }

    /// The block that an `invoke` unwinds to; `None` for any other instruction.
    #[inline]
    pub fn unwind_target(&self, inst: Inst) -> Option<Block> {
        (self.op(inst) == Opcode::Invoke).then(|| self.target(inst, self.operands(inst).len() - 1))
    }

    /// An operand that is a block.
    #[inline]
    pub fn target(&self, inst: Inst, index: usize) -> Block {
        self.operand(inst, index).as_block().expect("a block operand")
    }

    /// The constant and target of each case of a switch.
    #[inline]
    pub fn cases(&self, switch: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone {
        pairs(&self.operands(switch)[2..])
    }

    /// The value and predecessor of each entry of a phi.
    #[inline]
    pub fn incoming(&self, phi: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone {
        pairs(self.operands(phi))
    }

    #[inline]
    pub fn incoming_from(&self, phi: Inst, predecessor: Block) -> Option<Value> {
        self.operands(phi)
            .as_chunks()
            .0
            .iter()
            .find(|[_, block]| *block == predecessor.value())
            .map(|&[value, _]| value)
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.insts(block).take_while(|&inst| self.op(inst) == Opcode::Phi)
    }

    #[inline]
    pub fn first_phi(&self, block: Block) -> Option<Inst> {
        self.first(block).filter(|&inst| self.op(inst) == Opcode::Phi)
    }

    #[inline]
    pub fn next_phi(&self, phi: Inst) -> Option<Inst> {
        self.next(phi).filter(|&inst| self.op(inst) == Opcode::Phi)
    }

    #[inline]
    pub fn first_non_phi(&self, block: Block) -> Inst {
        self.insts(block).find(|&inst| self.op(inst) != Opcode::Phi).expect("a block ends in a terminator")
    }

    /// Whether the block is reached by unwinding.
    #[inline]
    pub fn is_pad(&self, block: Block) -> bool {
        self.op(self.first_non_phi(block)).is_pad()
    }

    /// The first instruction that others may be put before. A `catchswitch` block has none.
    #[inline]
    pub fn insertion_point(&self, block: Block) -> Option<Inst> {
        let first = self.first_non_phi(block);
        if self.op(first).is_pad() { self.next(first) } else { Some(first) }
    }

    /// A new block that is not yet part of the function.
    #[inline]
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::unplaced());
        Block::new(self.blocks.len() - 1)
    }

    /// The first block of a body that has none.
    pub fn add_entry(&mut self) -> Block {
        let block = self.create_block();
        self.splice_block(block, END, END);
        block
    }

    /// A new, empty block that is written after `after`.
    pub fn add_block_after(&mut self, after: Block) -> Block {
        let block = self.create_block();
        self.splice_block(block, after.0, self.blocks[after.index()].next);
        block
    }

    /// A new, empty block that is written before `before`. Before the entry, it is the new entry.
    pub fn add_block_before(&mut self, before: Block) -> Block {
        let block = self.create_block();
        self.place_block_before(block, before);
        block
    }

    /// Writes a block from `create_block` before `before`.
    #[inline]
    pub fn place_block_before(&mut self, block: Block, before: Block) {
        self.splice_block(block, self.blocks[before.index()].previous, before.0);
    }

    #[inline]
    fn splice_block(&mut self, block: Block, previous: u32, next: u32) {
        self.blocks[block.index()].placed = true;
        self.block_count += 1;
        self.chain_blocks(previous, block.0);
        self.chain_blocks(block.0, next);
    }

    #[inline]
    fn chain_blocks(&mut self, previous: u32, next: u32) {
        *self.blocks.get_mut(previous as usize).map_or(&mut self.first_block, |data| &mut data.next) = next;
        *self.blocks.get_mut(next as usize).map_or(&mut self.last_block, |data| &mut data.previous) = previous;
        self.epoch += 1;
        self.cfg_epoch += 1;
    }

    /// Erases a block with its instructions and debug records. Its successors' phis are the caller's to mend.
    pub fn erase_block(&mut self, block: Block) {
        assert!(!self.is_address_taken(block), "a block whose address is taken stays");
        while let Some(inst) = self.last(block) {
            self.erase(inst);
        }
        let data = &mut self.blocks[block.index()];
        data.placed = false;
        let (previous, next) = (data.previous, data.next);
        self.block_count -= 1;
        self.chain_blocks(previous, next);
    }

    /// Moves `from` and all after it, with their debug records, to the end of another block. Phis in the successors
    /// are the caller's to mend.
    pub fn move_tail(&mut self, from: Inst, to: Block) {
        let (source, previous) = (self.block_of(from), self.places[from.index()].previous);
        let last = std::mem::replace(&mut self.blocks[source.index()].last, previous);
        *self
            .places
            .get_mut(previous as usize)
            .map_or(&mut self.blocks[source.index()].first, |place| &mut place.next) = END;

        let data = &mut self.blocks[to.index()];
        let (previous, waiting) = (std::mem::replace(&mut data.last, last), data.trailing.take());
        data.ranked.set(false);
        *self.places.get_mut(previous as usize).map_or(&mut data.first, |place| &mut place.next) = from.0;
        let place = &mut self.places[from.index()];
        (place.previous, place.records) = (previous, self.records.join(waiting, place.records));
        self.adopt(from.0, to);
    }

    /// Moves `last`, which is no terminator, and all before it to a new block, which takes over the edges into the old
    /// one and lacks a terminator. It takes time in what is moved, so a block can be cut many times from its top down.
    pub fn split_after(&mut self, last: Inst) -> Block {
        let (source, next) = (self.block_of(last), self.places[last.index()].next);
        assert!(!self.is_address_taken(source), "a block whose address is taken keeps its top");
        let head = self.add_block_before(source);
        let first = std::mem::replace(&mut self.blocks[source.index()].first, next);
        (self.places[next as usize].previous, self.places[last.index()].next) = (END, END);
        let name = std::mem::take(&mut self.blocks[source.index()].name);
        let data = &mut self.blocks[head.index()];
        (data.first, data.last, data.name) = (first, last.0, name);
        self.adopt(first, head);
        self.replace_uses(source.into(), head.into());
        head
    }

    /// Records that an instruction and those after it now stand in `block`.
    fn adopt(&mut self, mut next: u32, block: Block) {
        self.add_marks(next, DISTURBED);
        while let Some(place) = self.places.get_mut(next as usize) {
            (place.block, next) = (block.0, place.next);
        }
        self.epoch += 1;
        self.cfg_epoch += 1;
    }

    /// Appends an unconditional branch.
    #[inline]
    pub fn append_jump(&mut self, block: Block, target: Block) -> Inst {
        self.append(block, Head::new(Opcode::Br, TypeId::VOID), &[target.into()])
    }

    /// A new phi at the top of a block, with no entries and room for one for each edge.
    #[inline]
    pub fn add_phi(&mut self, block: Block, ty: TypeId) -> Inst {
        let phi = self.create(Head::new(Opcode::Phi, ty), &[]);
        self.reserve_operands(phi, 2 * self.predecessor_count(block));
        match self.first(block) {
            Some(first) => self.place_before(phi, first),
            None => {
                let waiting = self.blocks[block.index()].trailing.take();
                self.place_at_end(phi, block);
                self.blocks[block.index()].trailing = waiting;
            }
        }
        phi
    }

    #[inline]
    pub fn add_incoming(&mut self, phi: Inst, value: Value, predecessor: Block) {
        self.push_operands(phi, &[value, predecessor.into()]);
    }

    /// Removes the pair of operands at `index` from a phi or switch. The last pair takes its place.
    pub fn swap_remove_pair(&mut self, inst: Inst, index: usize) {
        let last = self.operands(inst).len() - 2;
        for offset in 0..2 {
            self.set_operand(inst, index + offset, self.operand(inst, last + offset));
        }
        self.truncate_operands(inst, last);
    }

    /// Keeps the entries, of all the block's phis, whose predecessor `keep` accepts.
    pub fn retain_incoming(&mut self, block: Block, keep: impl Fn(Block) -> bool) {
        let mut next = self.first_phi(block);
        while let Some(phi) = next {
            for index in (0..self.operands(phi).len()).step_by(2).rev() {
                if !keep(self.target(phi, index + 1)) {
                    self.swap_remove_pair(phi, index);
                }
            }
            next = self.next_phi(phi);
        }
    }

    /// Removes the entry for one edge from each of the block's phis.
    pub fn remove_incoming_edge(&mut self, block: Block, predecessor: Block) {
        let mut next = self.first_phi(block);
        while let Some(phi) = next {
            let position = self.incoming(phi).position(|(_, from)| from == predecessor);
            self.swap_remove_pair(phi, 2 * position.expect("an entry for the edge"));
            next = self.next_phi(phi);
        }
    }

    /// Makes the block's phis name `new` wherever they name `old`.
    pub fn rename_incoming(&mut self, block: Block, old: Block, new: Block) {
        let mut next = self.first_phi(block);
        while let Some(phi) = next {
            self.replace_operand(phi, old.into(), new.into());
            next = self.next_phi(phi);
        }
    }

    /// Replaces each operand of `inst` that is `old`, and says how many there were.
    #[inline]
    pub fn replace_operand(&mut self, inst: Inst, old: Value, new: Value) -> usize {
        let (mut from, mut count) = (0, 0);
        while let Some(offset) = self.operands(inst)[from..].iter().position(|&operand| operand == old) {
            self.set_operand(inst, from + offset, new);
            (from, count) = (from + offset + 1, count + 1);
        }
        count
    }
}

#[inline]
fn pairs(operands: &[Value]) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone {
    operands.as_chunks().0.iter().map(|&[value, block]| (value, block.as_block().expect("a block operand")))
}
