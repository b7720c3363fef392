//! The resting form of a body, which is also its archived form: dense columns, in block order, in one run of words.
//!
//! | Column | Words | Holds |
//! |---|---|---|
//! | header | 6 | the counts of blocks, instructions, operands and records; whether there are locations; and names |
//! | block ends | blocks | how many instructions lie in and before each block |
//! | shapes | instructions | an id in the module's table of heads, each with its operand count and attachments |
//! | operands | operands | values, with rows and blocks renumbered in order |
//! | locations | instructions, or none | |
//! | names | arguments, instructions and blocks, or none | |
//! | records | the rest | see `columns::push_record` |

use std::hint::select_unpredictable;
use std::sync::Arc;

use bumpalo::Bump;
use smallvec::SmallVec;

use super::columns::{Columns, Shape, push_record};
use super::dirty::{BOTH, DISTURBED};
use super::outline::Outline;
use super::{BlockData, Body, DebugRecord, END, Notes, Place, Span};
use crate::{Block, GlobalId, Head, Inst, Module, Opcode, Store, StrId, TypeId, Value};

pub(super) const HEADER: usize = 6;
/// Room for a short function to take in a few callees before its columns have to move.
const SPARE_ROWS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Frozen {
    pub(crate) words: Store<u32>,
    /// For each `blockaddress` slot of the function, the position of its block.
    pub(crate) taken_blocks: Vec<u32>,
    /// The rows that were dirty when it was frozen; `None` stands for all. It is not archived.
    pub(crate) dirty: Option<Arc<[u32]>>,
    pub(super) outline: Outline,
}

impl Frozen {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn block_count(&self) -> usize {
        self.words.first().map_or(0, |&count| count as usize)
    }

    pub fn instruction_count(&self) -> usize {
        self.words.get(1).map_or(0, |&count| count as usize)
    }

    /// For each `blockaddress` slot of the function, the position of its block.
    pub fn taken_blocks(&self) -> &[u32] {
        &self.taken_blocks
    }

    pub fn has_records(&self) -> bool {
        self.words.get(3).is_some_and(|&count| count > 0)
    }

    /// The shapes and the operands. Both are empty if there is no body.
    pub(super) fn code(&self) -> (&[u32], &[Value]) {
        let Some((&[blocks, insts, operands, ..], rest)) = self.words.split_first_chunk::<HEADER>() else {
            return (&[], &[]);
        };
        let (shapes, rest) = rest[blocks as usize..].split_at(insts as usize);
        (shapes, bytemuck::cast_slice(&rest[..operands as usize]))
    }

    /// Every operand of every instruction.
    pub fn operands(&self) -> &[Value] {
        self.code().1
    }

    pub(crate) fn set_words(&mut self, words: Store<u32>) {
        (self.words, self.outline) = (words, Outline::default());
    }

    /// A body in which nothing changes stays where it lies.
    pub(crate) fn map_operands(&mut self, map: impl Fn(Value) -> Value) {
        if self.operands().iter().any(|&operand| map(operand) != operand) {
            let (start, len) = (HEADER + self.block_count() + self.instruction_count(), self.operands().len());
            self.words.to_mut()[start..][..len].iter_mut().for_each(|word| *word = map(Value(*word)).0);
            self.outline = Outline::default();
        }
    }
}

impl Module {
    /// The head and operands of each instruction of a function, without thawing it.
    #[inline]
    pub fn frozen_insts(&self, id: GlobalId) -> impl Iterator<Item = (Head, &[Value])> + Clone {
        let ((shapes, mut operands), table) = (self.frozen(id).code(), self.shape_table());
        shapes.iter().map(move |&shape| {
            let Shape { head, operand_count, .. } = table.get(shape);
            (head, operands.split_off(..operand_count as usize).expect("a whole column"))
        })
    }

    /// Makes every instruction dirty, since something is newly known of a global.
    pub fn mark_all_dirty(&mut self) {
        self.bodies.iter_mut().for_each(|body| body.dirty = None);
    }

    /// A few shapes are most of all instructions, so the latest id for each hash is tried before the table's index.
    #[inline(always)]
    pub(crate) fn shape_id(&mut self, shape: [u32; 5]) -> u32 {
        self.recent_shapes.get(shape, || self.shapes.intern(&shape))
    }
}

impl<'a> Body<'a> {
    /// A copy of a function's body, without use lists. Its rows and blocks are numbered in order, with no gaps.
    pub fn thaw(module: &Module, id: GlobalId, arena: &'a Bump) -> Self {
        Self::thaw_version(module, id, module.frozen(id), arena)
    }

    /// The same for a version of the body that the module does not hold.
    pub fn thaw_version(module: &Module, id: GlobalId, frozen: &Frozen, arena: &'a Bump) -> Self {
        let insts = frozen.instruction_count();
        let mut body = Self::new(module, id, insts + insts / 2 + SPARE_ROWS, arena);
        let args = body.rows();
        let columns @ Columns { block_ends, shapes, operands, locations, names, .. } = frozen.columns(args);
        body.operands.extend_from_slice_copy(operands);
        body.thaw_instructions(module, shapes);
        body.thaw_blocks(block_ends);
        for (notes, &location) in body.notes[args..].iter_mut().zip(locations) {
            notes.location = location;
        }
        let slots = body.notes.iter_mut().map(|notes| &mut notes.name);
        for (slot, &name) in slots.chain(body.blocks.iter_mut().map(|block| &mut block.name)).zip(names) {
            *slot = name;
        }
        for &position in &frozen.taken_blocks {
            body.blocks[position as usize].address_taken = true;
            body.taken_blocks.push(Block(position));
        }
        if let Some(rows) = &frozen.dirty {
            body.marks.reserve_exact(body.heads.capacity());
            body.marks.resize(body.rows(), DISTURBED);
            rows.iter().for_each(|&row| body.marks[row as usize] = BOTH);
        }
        body.records.reserve((frozen.words[3] as usize).min(frozen.words.len()));
        for (before, record) in columns.records() {
            let list = record.list.map(|list| body.add_record_list(columns.record_list(list)));
            body.add_record(before, DebugRecord { list, ..record });
        }
        body
    }

    fn thaw_instructions(&mut self, module: &Module, shapes: &[u32]) {
        let (args, rows) = (self.rows(), self.rows() + shapes.len());
        self.heads.resize(rows, Head::new(Opcode::None, TypeId::VOID));
        self.spans.resize(rows, Span::default());
        self.notes.resize(rows, Notes::default());
        self.placed_ops.resize(rows, Opcode::None);
        let (mut start, mut seen, table) = (0, self.opcodes_seen, module.shape_table());
        let columns = self.heads[args..].iter_mut().zip(&mut self.spans[args..]).zip(&mut self.notes[args..]);
        for ((((head, span), notes), op), &shape) in columns.zip(&mut self.placed_ops[args..]).zip(shapes) {
            let Shape { head: thawed, operand_count: len, attachments } = table.get(shape);
            (*head, *span, notes.attachments) = (thawed, Span { start, len, capacity: len }, attachments);
            *op = thawed.op;
            seen |= 1 << thawed.op as u8;
            start += len;
        }
        self.opcodes_seen = seen;
    }

    fn thaw_blocks(&mut self, block_ends: &[u32]) {
        let count = block_ends.len() as u32;
        self.blocks.reserve(block_ends.len() + block_ends.len() / 4);
        for (block, &end) in (0u32..).zip(block_ends) {
            let (first, last) = (self.places.len() as u32, self.arg_count + end - 1);
            assert!(first <= last && (last as usize) < self.heads.len(), "a block lies within its function");
            self.places.extend((first..last + 1).map(|row| Place {
                block,
                previous: if row == first { END } else { row - 1 },
                next: if row == last { END } else { row + 1 },
                ..Place::nowhere()
            }));
            let (previous, next) = (block.wrapping_sub(1), if block + 1 == count { END } else { block + 1 });
            self.blocks.push(BlockData { first, last, previous, next, placed: true, ..BlockData::unplaced() });
        }
        (self.first_block, self.last_block, self.block_count) = (0, count - 1, count);
    }

    /// Stores this as its function's body. Every block must hold an instruction, and every operand must be placed.
    pub fn freeze(&self, module: &mut Module) {
        self.freeze_with_args(module, self.args());
    }

    /// The same, but the module keeps the body that it has.
    pub fn to_frozen(&self, module: &mut Module) -> Frozen {
        self.frozen_with_args(module, self.args())
    }

    /// The same for a function that has been given another type. Each of its arguments is an old one, or an instruction
    /// that was never placed.
    pub fn freeze_with_args(&self, module: &mut Module, args: impl ExactSizeIterator<Item = Value> + Clone) {
        module.assert_may_change(self.id);
        module.bodies[self.id.index()] = self.frozen_with_args(module, args);
    }

    fn frozen_with_args(&self, module: &mut Module, args: impl ExactSizeIterator<Item = Value> + Clone) -> Frozen {
        let (order, arg_count) = (Renumbering::of(self, args.clone()), args.len());

        let Renumbering { operands, has_locations, .. } = order;
        let notes = || order.insts.iter().map(|inst| &self.notes[inst.index()]);
        let has_names = order.has_names || args.clone().any(|arg| self.name(arg) != StrId::EMPTY);
        let locals = args.chain(order.insts.iter().map(|inst| inst.value())).chain(self.blocks().map(Value::from));
        let names = locals.map(|value| self.name(value).0);
        let (blocks, insts) = (order.block_ends.len(), order.insts.len());
        let optional = usize::from(has_locations) * insts + usize::from(has_names) * (arg_count + insts + blocks);
        let mut words = Vec::with_capacity(HEADER + blocks + insts + operands + optional + 4);
        words.extend([blocks, insts, operands, 0, has_locations.into(), has_names.into()].map(|count| count as u32));
        words.extend_from_slice(&order.block_ends);
        self.push_shapes(module, &order.insts, &mut words);
        order.insts.iter().for_each(|&inst| self.push_raw_operands(inst, &mut words));
        words[HEADER + blocks + insts..].iter_mut().for_each(|word| *word = order.value(Value(*word)).0);
        if has_locations {
            words.extend(notes().map(|notes| notes.location.0));
        }
        if has_names {
            words.extend(names);
        }
        for &inst in order.insts.iter().filter(|_| self.has_records()) {
            for (_, &record) in self.records(inst) {
                self.freeze_record(module, &order, inst, record, &mut words);
                words[3] += 1;
            }
        }

        let dirty = || self.dirty_insts().map(|inst| order.number(inst.into())).collect();
        let dirty = (self.marks.len() == self.rows() && 2 * self.dirty_count() < insts).then(dirty);
        let mut taken_blocks = module.frozen(self.id).taken_blocks.clone();
        for (position, block) in taken_blocks.iter_mut().zip(&self.taken_blocks) {
            *position = order.number(block.value());
        }
        Frozen { words: words.into(), taken_blocks, dirty, outline: Outline::default() }
    }

    /// Most instructions still have the shape that their row was thawed with, which spares the search for its id.
    fn push_shapes(&self, module: &mut Module, insts: &[Inst], words: &mut Vec<u32>) {
        let shape_of = |inst: Inst| {
            let [first, ty, extra] = self.head(inst).to_words();
            [first, ty, extra, self.spans[inst.index()].len, self.notes(inst).attachments.0]
        };
        let (start, thawed, table) = (words.len(), module.frozen(self.id).code().0, module.shape_table());
        words.extend(insts.iter().map(|&inst| {
            let old = thawed.get(inst.index() - self.arg_count as usize).copied();
            old.filter(|&old| *table.words(old) == shape_of(inst)).unwrap_or(END)
        }));
        for (id, &inst) in words[start..].iter_mut().zip(insts).filter(|(id, _)| **id == END) {
            *id = module.shape_id(shape_of(inst));
        }
    }

    #[inline]
    fn push_raw_operands(&self, inst: Inst, words: &mut Vec<u32>) {
        let span = self.spans[inst.index()];
        let (rest, end) = (&self.operands[span.start as usize..], words.len() + span.len as usize);
        // A copy of fixed length is much the faster.
        match rest.first_chunk::<4>() {
            Some(chunk) if span.len <= 4 => words.extend_from_slice(bytemuck::cast_slice(chunk)),
            _ => words.extend_from_slice(bytemuck::cast_slice(self.operands(inst))),
        }
        words.truncate(end);
    }

    fn freeze_record(
        &self,
        module: &mut Module,
        order: &Renumbering,
        before: Inst,
        mut record: DebugRecord,
        words: &mut Vec<u32>,
    ) {
        // Most records name one value that still stands, and nothing else.
        if record.list.is_none()
            && record.address.is_none()
            && let Some(value) = order.standing(record.value)
        {
            return push_record(words, Inst(order.number(before.into())), &DebugRecord { value, ..record }, &[]);
        }
        self.salvage(module, &mut record);
        let mut frozen = |value: Value| match self.surviving(module, value) {
            arg if arg.as_arg().is_some_and(|row| order.values[row].is_none()) => {
                module.poison(self.type_in(module, arg))
            }
            surviving => order.value(surviving),
        };
        let listed = record.list.map_or(&[][..], |list| self.record_list(list));
        let listed: SmallVec<[Value; 4]> = listed.iter().map(|&value| frozen(value)).collect();
        (record.value, record.address) = (frozen(record.value), frozen(record.address));
        push_record(words, Inst(order.number(before.into())), &record, &listed);
    }
}

/// The frozen number of each row and block.
struct Renumbering {
    insts: Vec<Inst>,
    block_ends: Vec<u32>,
    /// By [`Value::local_index`].
    values: Vec<Value>,
    rows: usize,
    /// What the same walk finds of the instructions and blocks.
    operands: usize,
    has_locations: bool,
    has_names: bool,
}

impl Renumbering {
    fn of(body: &Body, args: impl ExactSizeIterator<Item = Value>) -> Self {
        let rows = body.rows();
        let mut values = vec![Value::NONE; rows + body.block_rows() + 1];
        let arg_count = args.len() as u32;
        args.enumerate().for_each(|(index, arg)| values[arg.row().expect("a local value")] = Value::arg(index));
        let (mut insts, mut block_ends) = (Vec::with_capacity(rows), Vec::with_capacity(body.block_count()));
        let (mut operands, mut locations, mut names) = (0, 0, 0);
        for block in body.blocks() {
            names |= body.blocks[block.index()].name.0;
            for inst in body.insts(block) {
                let Notes { name, location, .. } = body.notes(inst);
                (locations, names) = (locations | location.0, names | name.0);
                operands += body.spans[inst.index()].len as usize;
                values[inst.index()] = Inst(arg_count + insts.len() as u32).into();
                insts.push(inst);
            }
            values[rows + block.index()] = Block::new(block_ends.len()).into();
            block_ends.push(insts.len() as u32);
        }
        Self { insts, block_ends, values, rows, operands, has_locations: locations != 0, has_names: names != 0 }
    }

    #[inline]
    fn value(&self, value: Value) -> Value {
        self.standing(value).expect("an operand is part of the function")
    }

    /// `None` for what was erased.
    #[inline(always)]
    fn standing(&self, value: Value) -> Option<Value> {
        let last = self.values.len() - 1;
        let index = value.local_index(self.rows, last - self.rows);
        let frozen = self.values[index];
        ((index == last) | !frozen.is_none()).then_some(select_unpredictable(index == last, value, frozen))
    }

    /// The row or position of an instruction or block.
    #[inline]
    fn number(&self, value: Value) -> u32 {
        self.value(value).payload()
    }
}
