//! Use lists for arguments, instructions and blocks. A phi's mention of a block is not a use.

use std::iter::successors;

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
    /// Builds the use lists, which every edit keeps right from then on. Instructions start out dirty, unless they were
    /// frozen clean.
    pub fn track_uses(&mut self) {
        if std::mem::replace(&mut self.tracks_uses, true) {
            return;
        }
        self.uses.reserve_exact(self.heads.capacity());
        self.uses.resize(self.heads.len(), UseList::EMPTY);
        self.dirty.reserve_exact(self.heads.capacity() - self.dirty.len());
        self.dirty.resize(self.heads.len(), true);
        self.use_links.reserve_exact(self.operands.capacity());
        self.use_links.resize(self.operands.len(), UseLink::UNUSED);
        // Backwards, so that each list runs in the order of the rows.
        for row in (0..self.rows()).rev() {
            if self.places[row].block != END {
                self.link_operands(Inst::new(row));
            }
        }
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

    /// Whether the instruction is new, or it or its operands changed, since this was last asked.
    #[inline]
    pub fn take_dirty(&mut self, inst: Inst) -> bool {
        std::mem::take(&mut self.dirty[inst.index()])
    }

    #[inline]
    pub fn is_dirty(&self, inst: Inst) -> bool {
        self.dirty.get(inst.index()) != Some(&false)
    }

    #[inline]
    pub fn mark_dirty(&mut self, inst: Inst) {
        self.dirty[inst.index()] = true;
    }

    #[inline]
    pub fn mark_users_dirty(&mut self, value: Value) {
        let mut slot = self.use_list(value).first;
        while slot != END {
            let link = self.use_links[slot as usize];
            self.dirty[link.user.index()] = true;
            slot = link.next;
        }
    }

    #[inline]
    pub fn dirty_count(&self) -> usize {
        self.dirty.iter().zip(&self.places).map(|(&dirty, place)| usize::from(dirty & (place.block != END))).sum()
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
            self.dirty[row] = true;
            if list.count == 1 {
                self.dirty[self.use_links[list.first as usize].user.index()] = true;
            }
        }
    }
}
