//! Making, changing, moving and erasing instructions.

use super::dirty::{BOTH, DISTURBED};
use super::uses::{UseLink, UseList};
use super::{Body, END, Notes, Place, Span, Use};
use crate::{Block, Flags, Head, Inst, Opcode, TailKind, Value};

impl Body<'_> {
    /// A new instruction that stands nowhere yet. Its operands count as used until it is erased.
    #[inline]
    pub fn create(&mut self, head: Head, operands: &[Value]) -> Inst {
        let inst = Inst::new(self.heads.len());
        let (start, len) = (self.operands.len() as u32, operands.len() as u32);
        self.opcodes_seen |= 1 << head.op as u8;
        self.heads.push(head);
        self.spans.push(Span { start, len, capacity: len });
        self.places.push(Place::nowhere());
        self.placed_ops.push(Opcode::None);
        self.notes.push(Notes::default());
        if !self.tracks_uses {
            self.operands.extend_from_slice_copy(operands);
            return inst;
        }
        self.uses.push(UseList::EMPTY);
        self.marks.push(BOTH);
        for (slot, &operand) in (start..).zip(operands) {
            self.operands.push(operand);
            self.use_links.push(UseLink::UNUSED);
            self.link(inst, slot);
        }
        inst
    }

    /// A new instruction before `before`, with that one's source location.
    #[inline]
    pub fn insert(&mut self, before: Inst, head: Head, operands: &[Value]) -> Inst {
        let inst = self.create(head, operands);
        self.notes[inst.index()].location = self.notes[before.index()].location;
        self.place_before(inst, before);
        inst
    }

    /// A new instruction at the end of a block.
    #[inline]
    pub fn append(&mut self, block: Block, head: Head, operands: &[Value]) -> Inst {
        let inst = self.create(head, operands);
        self.place_at_end(inst, block);
        inst
    }

    /// A copy that stands nowhere yet, with the same location and attachments, no name, and mapped operands.
    pub fn duplicate(&mut self, inst: Inst, map: impl FnMut(Value) -> Value) -> Inst {
        let operands: smallvec::SmallVec<[Value; 8]> = self.operands(inst).iter().copied().map(map).collect();
        let copy = self.create(self.head(inst), &operands);
        self.notes[copy.index()] = Notes { name: crate::StrId::EMPTY, ..self.notes(inst) };
        copy
    }

    /// Puts an instruction before another, taking it from wherever it stands. Debug records stay where they are.
    #[inline]
    pub fn place_before(&mut self, inst: Inst, before: Inst) {
        self.lift(inst);
        let place = &self.places[before.index()];
        self.splice(inst, place.block, place.previous, before.0);
    }

    #[inline]
    pub fn place_at_end(&mut self, inst: Inst, block: Block) {
        self.lift(inst);
        self.splice(inst, block.0, self.blocks[block.index()].last, END);
        self.places[inst.index()].records = self.blocks[block.index()].trailing.take();
    }

    #[inline]
    fn splice(&mut self, inst: Inst, block: u32, previous: u32, next: u32) {
        self.note_edit(inst);
        let data = &mut self.blocks[block as usize];
        let mut bounds = [0, u32::MAX];
        match self.places.get_mut(previous as usize) {
            Some(place) => (place.next, bounds[0]) = (inst.0, place.rank.get()),
            None => data.first = inst.0,
        }
        match self.places.get_mut(next as usize) {
            Some(place) => (place.previous, bounds[1]) = (inst.0, place.rank.get()),
            None => data.last = inst.0,
        }
        // Instructions are mostly added in order, so most of the gap is left after this one.
        let gap = bounds[1].saturating_sub(bounds[0]);
        let rank = bounds[0].saturating_add((gap / 2).min(64));
        if gap < 2 {
            data.ranked.set(false);
        }
        self.places[inst.index()] = Place { block, previous, next, rank: rank.into(), ..Place::nowhere() };
        self.placed_ops[inst.index()] = self.op(inst);
        self.cfg_epoch += u64::from(self.op(inst).is_terminator());
    }

    /// Takes an instruction out of its block, if it is in one. Its debug records go to the next instruction.
    #[inline]
    pub fn lift(&mut self, inst: Inst) {
        if !self.is_placed(inst) {
            return;
        }
        let Place { block, previous, next, records, .. } =
            std::mem::replace(&mut self.places[inst.index()], Place::nowhere());
        (self.places[inst.index()].next, self.placed_ops[inst.index()]) = (next, Opcode::None);
        let data = &mut self.blocks[block as usize];
        match self.places.get_mut(previous as usize) {
            Some(place) => place.next = next,
            None => data.first = next,
        }
        let heir = match self.places.get_mut(next as usize) {
            Some(place) => {
                place.previous = previous;
                &mut place.records
            }
            None => {
                data.last = previous;
                &mut data.trailing
            }
        };
        *heir = self.records.join(records, *heir);
        self.add_marks(next, DISTURBED);
        self.epoch += 1;
        self.cfg_epoch += u64::from(self.op(inst).is_terminator());
    }

    /// Removes an instruction for good. Whatever still uses it must be erased too. Its head and operands can still be
    /// read, which is how debug records that name it are salvaged.
    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        self.lift(inst);
        self.unlink_operands(inst);
    }

    /// Replaces every use of an instruction, and erases it.
    #[inline]
    pub fn replace(&mut self, inst: Inst, with: Value) {
        self.replace_uses(inst.into(), with);
        self.erase(inst);
    }

    /// Debug records follow along. For a block, this redirects edges and leaves phis alone.
    #[inline]
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        assert!(old != new, "a value cannot replace itself");
        while let Some(slot) = self.first_use(old) {
            self.set_use(slot, new);
        }
        if let Some(inst) = old.as_inst() {
            self.records.forward(inst, new);
        }
    }

    #[inline]
    pub fn set_use(&mut self, slot: Use, value: Value) {
        self.set_slot(self.user(slot), slot.0, value);
    }

    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: Value) {
        if self.operand(inst, index) != value {
            self.set_slot(inst, self.spans[inst.index()].start + index as u32, value);
        }
    }

    #[inline]
    fn set_slot(&mut self, user: Inst, slot: u32, value: Value) {
        self.unlink(user, slot);
        self.operands[slot as usize] = value;
        self.link(user, slot);
        self.note_edit(user);
    }

    /// Changes what an instruction does but not its operands. It cannot become a phi, or stop being one.
    #[inline]
    pub fn set_head(&mut self, inst: Inst, head: Head) {
        debug_assert_eq!(self.op(inst) == Opcode::Phi, head.op == Opcode::Phi);
        self.put_head(inst, head);
        self.note_edit(inst);
    }

    #[inline]
    fn put_head(&mut self, inst: Inst, head: Head) {
        self.heads[inst.index()] = head;
        self.opcodes_seen |= 1 << head.op as u8;
        if self.is_placed(inst) {
            self.placed_ops[inst.index()] = head.op;
        }
    }

    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        if self.flags(inst) != flags {
            self.set_head(inst, self.head(inst).with_flags(flags));
        }
    }

    /// Marks a call. That gives no pass a reason to look at it again, so it does not become dirty.
    #[inline]
    pub fn set_tail(&mut self, call: Inst, tail: TailKind) {
        self.heads[call.index()] = self.head(call).with_tail(tail);
        self.epoch += 1;
    }

    /// Makes an instruction a different one, keeping its uses, place and notes.
    #[inline]
    pub fn redefine(&mut self, inst: Inst, head: Head, operands: &[Value]) {
        self.truncate_operands(inst, 0);
        self.put_head(inst, head);
        self.push_operands(inst, operands);
    }

    #[inline]
    pub fn truncate_operands(&mut self, inst: Inst, len: usize) {
        let span = self.spans[inst.index()];
        for slot in span.start + len as u32..span.start + span.len {
            self.unlink(inst, slot);
        }
        self.spans[inst.index()].len = span.len.min(len as u32);
        self.note_edit(inst);
    }

    #[inline]
    pub fn push_operands(&mut self, inst: Inst, values: &[Value]) {
        self.reserve_operands(inst, values.len());
        let span = self.spans[inst.index()];
        for (slot, &value) in (span.start + span.len..).zip(values) {
            self.operands[slot as usize] = value;
            self.link(inst, slot);
        }
        self.spans[inst.index()].len += values.len() as u32;
        self.note_edit(inst);
    }

    /// Makes room for more operands, which moves the present ones if there is none.
    #[inline]
    pub fn reserve_operands(&mut self, inst: Inst, more: usize) {
        let span = self.spans[inst.index()];
        if span.len as usize + more > span.capacity as usize {
            self.move_operands(inst, (span.len as usize + more).max(2 * span.len as usize));
        }
    }

    fn move_operands(&mut self, inst: Inst, capacity: usize) {
        self.unlink_operands(inst);
        let (old, start) = (self.spans[inst.index()], self.operands.len());
        self.operands.resize(start + capacity, Value::NONE);
        self.operands.copy_within(old.start as usize..(old.start + old.len) as usize, start);
        if self.tracks_uses {
            self.use_links.resize(self.operands.len(), UseLink::UNUSED);
        }
        self.spans[inst.index()] = Span { start: start as u32, len: old.len, capacity: capacity as u32 };
        self.link_operands(inst);
    }

    #[inline]
    fn note_edit(&mut self, inst: Inst) {
        self.epoch += 1;
        self.add_marks(inst.0, BOTH);
    }
}
