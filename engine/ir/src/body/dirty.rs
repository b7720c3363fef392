//! Marks that edits leave on instructions, so that a pass that runs again looks only at what has changed.

use super::Body;
use super::scan::is_one_of;
use crate::{Inst, Opcode, Value};

/// The mark that `instcombine` takes. It outlasts freezing.
pub(super) const DIRTY: u8 = 1;
/// The mark that `simplifycfg` takes. It is also left beside an erased instruction, and where an edge has gone.
pub(super) const DISTURBED: u8 = 2;
pub(super) const BOTH: u8 = DIRTY | DISTURBED;

impl Body<'_> {
    /// Whether the instruction is new, or it or its operands changed, since this was last asked.
    #[inline]
    pub fn take_dirty(&mut self, inst: Inst) -> bool {
        let marks = &mut self.marks[inst.index()];
        std::mem::replace(marks, *marks & !DIRTY) & DIRTY != 0
    }

    /// For a faithful copy of an instruction that both passes have seen.
    #[inline]
    pub fn clear_marks(&mut self, inst: Inst) {
        self.marks[inst.index()] = 0;
    }

    #[inline]
    pub fn dirty_insts(&self) -> impl Iterator<Item = Inst> + Clone {
        self.insts_where(&self.marks, |_, marks| marks & DIRTY != 0)
    }

    #[inline]
    pub fn is_dirty(&self, inst: Inst) -> bool {
        self.marks.get(inst.index()).is_none_or(|marks| marks & DIRTY != 0)
    }

    #[inline]
    pub fn mark_dirty(&mut self, inst: Inst) {
        self.marks[inst.index()] = BOTH;
    }

    #[inline]
    pub fn mark_users_dirty(&mut self, value: Value) {
        let mut next = self.first_use(value);
        while let Some(slot) = next {
            self.mark_dirty(self.user(slot));
            next = self.next_use(slot);
        }
    }

    #[inline]
    pub fn dirty_count(&self) -> usize {
        self.count_where(&self.marks, |marks| marks & DIRTY != 0)
    }

    /// The instructions at or beside which something has changed since [`Self::clear_disturbed`].
    #[inline]
    pub fn disturbed_insts(&self) -> impl Iterator<Item = Inst> + Clone {
        self.insts_where(&self.marks, |_, marks| marks & DISTURBED != 0)
    }

    /// Those of them that have these opcodes.
    #[inline]
    pub fn disturbed_insts_of<const N: usize>(&self, ops: [Opcode; N]) -> impl Iterator<Item = Inst> + Clone {
        self.insts_where(&self.marks, move |op, marks| (marks & DISTURBED != 0) & is_one_of(op, ops))
    }

    #[inline]
    pub fn disturb(&mut self, inst: Inst) {
        self.marks[inst.index()] |= DISTURBED;
    }

    #[inline]
    pub fn is_disturbed(&self, inst: Inst) -> bool {
        self.marks[inst.index()] & DISTURBED != 0
    }

    pub fn clear_disturbed(&mut self) {
        self.marks.iter_mut().for_each(|marks| *marks &= !DISTURBED);
    }

    /// `row` may be `END`.
    #[inline]
    pub(super) fn add_marks(&mut self, row: u32, marks: u8) {
        if let Some(present) = self.marks.get_mut(row as usize) {
            *present |= marks;
        }
    }
}
