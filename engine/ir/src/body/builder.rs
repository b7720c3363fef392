//! Makes frozen bodies from instructions that come in their final order, as a reader finds them. See [`BodyBuilder`].

use bytemuck::cast_slice;

use super::DebugRecord;
use super::columns::push_record;
use super::frozen::HEADER;
use crate::{Attachment, Attachments, GlobalId, Head, Inst, MdId, Memo, Metadata, Module, StrId, Value};

/// An estimate comes from a file, and so is not trusted beyond this.
const MOST_EXPECTED: usize = 1 << 18;

/// It serves the functions of one module, one after another. Rows and blocks are numbered in order, and a terminator
/// ends its block.
#[derive(Default)]
pub struct BodyBuilder {
    args: usize,
    /// As the module's table holds them.
    shapes: Vec<[u32; 5]>,
    block_ends: Vec<u32>,
    /// Those of the next instruction are pushed here, before [`Self::append`] is given its head.
    pub operands: Vec<Value>,
    /// How many operands belong to earlier instructions.
    claimed: usize,
    // These three reach only as far as the last entry that is set.
    locations: Vec<MdId>,
    row_names: Vec<StrId>,
    block_names: Vec<StrId>,
    records: Vec<(Inst, DebugRecord)>,
    record_lists: Vec<Value>,
    attachment_lists: Memo<5, Attachments>,
}

#[inline]
fn set<T: Copy + Default>(column: &mut Vec<T>, index: usize, entry: T) {
    while column.len() <= index {
        column.push(T::default());
    }
    column[index] = entry;
}

/// Growing by steps would touch twice the memory.
fn clear_for<T>(column: &mut Vec<T>, len: usize) {
    column.clear();
    if column.capacity() < len {
        *column = Vec::with_capacity(2 * len);
    }
}

/// Appends a column that has `len` entries, of which those at the end may have been left off.
fn push_padded(words: &mut Vec<u32>, column: &[u32], len: usize) {
    words.extend_from_slice(column);
    words.resize(words.len() + len - column.len(), 0);
}

impl BodyBuilder {
    /// Starts a body with this many arguments, and room for about `insts` instructions.
    pub fn start(&mut self, args: usize, insts: usize) {
        (self.args, self.claimed) = (args, 0);
        let insts = insts.min(MOST_EXPECTED);
        clear_for(&mut self.shapes, insts);
        clear_for(&mut self.operands, 3 * insts);
        self.block_ends.clear();
        self.locations.clear();
        self.row_names.clear();
        self.block_names.clear();
        self.records.clear();
        self.record_lists.clear();
    }

    /// The instruction at this position, counted from zero, if it has been appended.
    #[inline]
    pub fn inst_at(&self, position: usize) -> Option<Inst> {
        (position < self.shapes.len()).then(|| Inst::new(self.args + position))
    }

    #[inline]
    pub fn last_inst(&self) -> Option<Inst> {
        self.inst_at(self.shapes.len().checked_sub(1)?)
    }

    /// What the next instruction will be.
    #[inline]
    pub fn next_inst(&self) -> Inst {
        Inst::new(self.args + self.shapes.len())
    }

    /// How many blocks have their terminator.
    #[inline]
    pub fn complete_blocks(&self) -> usize {
        self.block_ends.len()
    }

    /// The operands that the next instruction has so far.
    #[inline]
    pub fn pending_operands(&self) -> &[Value] {
        &self.operands[self.claimed..]
    }

    /// Lets `edit` change those.
    pub fn edit_pending_operands<T>(&mut self, edit: impl FnOnce(&mut Vec<Value>) -> T) -> T {
        let mut pending = self.operands.split_off(self.claimed);
        let result = edit(&mut pending);
        self.operands.append(&mut pending);
        result
    }

    #[inline(always)]
    pub fn append(&mut self, head: Head) -> Inst {
        let (inst, operand_count) = (self.next_inst(), (self.operands.len() - self.claimed) as u32);
        self.claimed = self.operands.len();
        let [first, ty, extra] = head.to_words();
        self.shapes.push([first, ty, extra, operand_count, Attachments::NONE.0]);
        if head.op.is_terminator() {
            self.block_ends.push(self.shapes.len() as u32);
        }
        inst
    }

    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: MdId) {
        set(&mut self.locations, inst.index() - self.args, location);
    }

    /// Gives an instruction all its attachments.
    #[inline(always)]
    pub fn attach(&mut self, metadata: &mut Metadata, inst: Inst, all: &[Attachment]) {
        let mut add = || metadata.add_attachments(all);
        let list = match *all {
            [one] => self.attachment_lists.get([1, one.kind.0, one.node.0, 0, 0], add),
            [one, two] => self.attachment_lists.get([2, one.kind.0, one.node.0, two.kind.0, two.node.0], add),
            _ => add(),
        };
        let [.., attachments] = &mut self.shapes[inst.index() - self.args];
        *attachments = list.0;
    }

    /// Names an argument, instruction or block.
    #[inline]
    pub fn set_name(&mut self, value: Value, name: StrId) {
        match value.as_block() {
            _ if name == StrId::EMPTY => {}
            Some(block) => set(&mut self.block_names, block.index(), name),
            None => set(&mut self.row_names, value.row().expect("a local value"), name),
        }
    }

    /// Stores the values of a `DIArgList`, for [`DebugRecord::list`].
    pub fn add_record_list(&mut self, values: &[Value]) -> [u32; 2] {
        self.record_lists.extend_from_slice(values);
        [(self.record_lists.len() - values.len()) as u32, values.len() as u32]
    }

    /// Records are added in order.
    #[inline]
    pub fn add_record(&mut self, before: Inst, record: DebugRecord) {
        self.records.push((before, record));
    }

    /// Replaces every operand, and every value in a record.
    #[inline]
    pub fn map_values(&mut self, map: impl Fn(Value) -> Value) {
        for values in [&mut self.operands, &mut self.record_lists] {
            values.iter_mut().for_each(|value| *value = map(*value));
        }
        for (_, record) in &mut self.records {
            (record.value, record.address) = (map(record.value), map(record.address));
        }
    }

    /// Stores the body, which ends in a terminator, as that of the function `id`.
    pub fn finish(&mut self, module: &mut Module, id: GlobalId) {
        let (blocks, insts, operands) = (self.block_ends.len(), self.shapes.len(), self.operands.len());
        let has_locations = usize::from(self.locations.iter().any(|&location| location != MdId::NULL));
        let has_names = usize::from(!self.row_names.is_empty() || !self.block_names.is_empty());
        let optional = has_locations * insts + has_names * (self.args + insts + blocks) + 6 * self.records.len();
        let mut words = Vec::with_capacity(HEADER + blocks + insts + operands + optional);
        words.extend([blocks, insts, operands, self.records.len(), has_locations, has_names].map(|count| count as u32));
        words.extend_from_slice(&self.block_ends);
        words.extend(self.shapes.iter().map(|&shape| module.shape_id(shape)));
        words.extend_from_slice(cast_slice(&self.operands));
        if has_locations != 0 {
            push_padded(&mut words, cast_slice(&self.locations), insts);
        }
        if has_names != 0 {
            push_padded(&mut words, cast_slice(&self.row_names), self.args + insts);
            push_padded(&mut words, cast_slice(&self.block_names), blocks);
        }
        for (before, record) in &self.records {
            let [start, len] = record.list.unwrap_or_default();
            push_record(&mut words, *before, record, &self.record_lists[start as usize..][..len as usize]);
        }
        module.bodies[id.index()].set_words(words.into());
    }
}
