//! Use lists for arguments, instructions and blocks. A phi's mention of a block is not a use.

use std::hint::select_unpredictable;
use std::iter::successors;

use super::dirty::{BOTH, DISTURBED};
use super::{Body, END, linked};
use crate::{Inst, Opcode, Value};

id! {
    /// One operand of one instruction. It is void once that instruction gains or loses operands.
    Use
}

#[derive(Clone, Copy)]
pub(super) struct UseList {
    first: u32,
    count: u32,
}

impl UseList {
    pub const EMPTY: Self = Self { first: END, count: 0 };
}

#[derive(Clone, Copy)]
pub(super) struct UseLink {
    user: Inst,
    previous: u32,
    next: u32,
}

impl UseLink {
    pub const UNUSED: Self = Self { user: Inst(0), previous: END, next: END };
}

impl Body<'_> {
    /// Builds the use lists of a body that has just been thawed. Every edit keeps them right from then on.
    /// Instructions start out dirty, unless they were frozen clean.
    pub fn track_uses(&mut self) {
        let (rows, blocks, slots) = (self.rows(), self.block_rows(), self.operands.len());
        self.tracks_uses = true;
        self.marks.reserve_exact(self.heads.capacity() - self.marks.len());
        self.marks.resize(rows, BOTH);
        // So that nothing branches on an operand's kind, one spare list and one spare link take what is no use.
        self.uses.reserve_exact(self.heads.capacity().max(rows + blocks + 1));
        self.uses.resize(rows + blocks + 1, UseList::EMPTY);
        self.use_links.reserve_exact(self.operands.capacity() + 1);
        self.use_links.resize(slots + 1, UseLink::UNUSED);
        let (lists, links) = (&mut self.uses[..], &mut self.use_links[..]);
        // Until a link is made, its `user` counts the instructions whose operands start there.
        for span in &self.spans[self.arg_count as usize..] {
            links[span.start as usize].user.0 += 1;
        }
        let mut after = rows as u32 - links[slots].user.0;
        // Backwards, so that each list runs in the order of the rows.
        for (slot, &value) in self.operands.iter().enumerate().rev() {
            let user = Inst(after - 1);
            after -= links[slot].user.0;
            let is_mention = value.as_block().is_some() & (self.heads[user.index()].op == Opcode::Phi);
            let list = &mut lists[select_unpredictable(is_mention, rows + blocks, value.local_index(rows, blocks))];
            let next = std::mem::replace(&mut list.first, slot as u32);
            list.count += 1;
            links[slot] = UseLink { user, previous: END, next };
            links[slots.min(next as usize)].previous = slot as u32;
        }
        self.blocks.iter_mut().zip(&lists[rows..]).for_each(|(block, &list)| block.uses = list);
        self.uses.truncate(rows);
        self.use_links.truncate(slots);
    }

    #[inline]
    fn use_list(&self, value: Value) -> UseList {
        debug_assert!(self.tracks_uses);
        match (value.row(), value.as_block()) {
            (Some(row), _) => self.uses[row],
            (_, Some(block)) => self.blocks[block.index()].uses,
            _ => UseList::EMPTY,
        }
    }

    /// Zero for a constant, whose uses are not tracked.
    #[inline]
    pub fn use_count(&self, value: Value) -> usize {
        self.use_list(value).count as usize
    }

    /// The instructions without a use, stores and terminators aside, in the order of creation.
    #[inline]
    pub fn unused_insts(&self) -> impl Iterator<Item = Inst> + Clone {
        let always_stays = |op: Opcode| op.is_terminator() | (op == Opcode::Store);
        self.insts_where(&self.uses, move |op, uses| (uses.count == 0) & !always_stays(op))
    }

    #[inline]
    pub fn has_one_use(&self, value: Value) -> bool {
        self.use_list(value).count == 1
    }

    #[inline]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + Clone {
        successors(self.first_use(value), |&slot| self.next_use(slot))
    }

    #[inline]
    pub fn first_use(&self, value: Value) -> Option<Use> {
        linked(self.use_list(value).first).map(Use)
    }

    #[inline]
    pub fn next_use(&self, slot: Use) -> Option<Use> {
        linked(self.use_links[slot.index()].next).map(Use)
    }

    /// An instruction comes once for each operand that names the value.
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Inst> + Clone {
        self.uses(value).map(|slot| self.user(slot))
    }

    #[inline]
    pub fn sole_user(&self, value: Value) -> Option<Inst> {
        let list = self.use_list(value);
        (list.count == 1).then(|| self.user(Use(list.first)))
    }

    #[inline]
    pub fn user(&self, slot: Use) -> Inst {
        self.use_links[slot.index()].user
    }

    /// Which of its user's operands this is.
    #[inline]
    pub fn operand_index(&self, slot: Use) -> usize {
        (slot.0 - self.spans[self.user(slot).index()].start) as usize
    }

    /// Where the value must be available: in the user's block, or for a phi at the end of the incoming block.
    #[inline]
    pub fn use_block(&self, slot: Use) -> crate::Block {
        let user = self.user(slot);
        match self.op(user) {
            Opcode::Phi => self.operands[slot.index() + 1].as_block().expect("an incoming block"),
            _ => self.block_of(user),
        }
    }

    #[inline]
    pub(super) fn link_operands(&mut self, user: Inst) {
        let span = self.spans[user.index()];
        for slot in span.start..span.start + span.len {
            self.link(user, slot);
        }
    }

    #[inline]
    pub(super) fn unlink_operands(&mut self, user: Inst) {
        let span = self.spans[user.index()];
        for slot in span.start..span.start + span.len {
            self.unlink(user, slot);
        }
    }

    /// The list that the operand in `slot` belongs on. An edge is about to change if it is a block's.
    #[inline(always)]
    fn list_for(&mut self, user: Inst, slot: u32) -> Option<&mut UseList> {
        let value = self.operands[slot as usize];
        if !self.tracks_uses {
            return None;
        }
        if let Some(row) = value.row() {
            return Some(&mut self.uses[row]);
        }
        let block = value.as_block().filter(|_| self.op(user) != Opcode::Phi)?;
        self.cfg_epoch += 1;
        self.add_marks(self.blocks[block.index()].last, DISTURBED);
        Some(&mut self.blocks[block.index()].uses)
    }

    #[inline]
    pub(super) fn link(&mut self, user: Inst, slot: u32) {
        let Some(list) = self.list_for(user, slot) else { return };
        let next = std::mem::replace(&mut list.first, slot);
        list.count += 1;
        self.use_links[slot as usize] = UseLink { user, previous: END, next };
        if next != END {
            self.use_links[next as usize].previous = slot;
        }
    }

    #[inline]
    pub(super) fn unlink(&mut self, user: Inst, slot: u32) {
        let UseLink { previous, next, .. } = self.use_links.get(slot as usize).copied().unwrap_or(UseLink::UNUSED);
        let Some(list) = self.list_for(user, slot) else { return };
        list.count -= 1;
        if previous == END {
            list.first = next;
        }
        let list = *list;
        if previous != END {
            self.use_links[previous as usize].next = next;
        }
        if next != END {
            self.use_links[next as usize].previous = previous;
        }
        // The operand may be dead now, or its last user may fold with it.
        if list.count <= 1
            && let Some(row) = self.operands[slot as usize].row()
        {
            self.marks[row] = BOTH;
            if list.count == 1 {
                self.mark_dirty(self.user(Use(list.first)));
            }
        }
    }
}
