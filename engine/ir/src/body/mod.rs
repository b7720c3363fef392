//! A function body that can be read and edited: parallel columns in a bump arena.
//!
//! Rows and blocks are never reused or renumbered while a body is thawed, so side tables stay valid across edits.
//! Use lists, and with them predecessors, exist only after [`Body::track_uses`].

mod builder;
mod cfg;
mod columns;
mod dirty;
mod edit;
mod frozen;
mod outline;
mod records;
mod scan;
mod uses;

use std::cell::Cell;
use std::hint::select_unpredictable;
use std::iter::successors;

use bumpalo::Bump;
use bumpalo::collections::Vec as Column;
use smallvec::SmallVec;

pub use builder::BodyBuilder;
pub use columns::{Columns, Shape};
pub use frozen::Frozen;
pub use records::{DebugRecord, RecordId, RecordKind};
pub use uses::Use;

use crate::{Attachments, Block, GlobalId, Head, Inst, MdId, Module, Opcode, StrId, TypeId, Value, ValueKind};
use records::{RecordList, Records};
use uses::{UseLink, UseList};

/// The end of a list.
const END: u32 = u32::MAX;

#[inline]
fn linked(index: u32) -> Option<u32> {
    (index != END).then_some(index)
}

/// What an instruction carries that does not affect its operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    /// Unique within the function, or empty.
    pub name: StrId,
    /// The `!dbg` location.
    pub location: MdId,
    pub attachments: Attachments,
}

/// Where a row's operands lie in the pool.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
    capacity: u32,
}

/// Where an instruction stands. `block` is `END` if it stands nowhere; `next` then tells where it last stood.
#[derive(Clone)]
struct Place {
    block: u32,
    previous: u32,
    next: u32,
    /// Rises along a block whose `ranked` is set.
    rank: Cell<u32>,
    /// The debug records just before the instruction.
    records: RecordList,
}

impl Place {
    const fn nowhere() -> Self {
        Self { block: END, previous: END, next: END, rank: Cell::new(0), records: RecordList::EMPTY }
    }
}

#[derive(Clone)]
struct BlockData {
    first: u32,
    last: u32,
    previous: u32,
    next: u32,
    name: StrId,
    /// The operands of terminators that name this block.
    uses: UseList,
    /// Debug records that wait for an instruction to be appended.
    trailing: RecordList,
    placed: bool,
    address_taken: bool,
    ranked: Cell<bool>,
}

impl BlockData {
    const fn unplaced() -> Self {
        Self {
            first: END,
            last: END,
            previous: END,
            next: END,
            name: StrId::EMPTY,
            uses: UseList::EMPTY,
            trailing: RecordList::EMPTY,
            placed: false,
            address_taken: false,
            ranked: Cell::new(false),
        }
    }
}

#[derive(Clone)]
pub struct Body<'a> {
    id: GlobalId,
    arg_count: u32,

    // One entry for each row.
    heads: Column<'a, Head>,
    spans: Column<'a, Span>,
    places: Column<'a, Place>,
    /// The opcode of a placed instruction, and otherwise `Opcode::None`.
    placed_ops: Column<'a, Opcode>,
    notes: Column<'a, Notes>,
    uses: Column<'a, UseList>,
    marks: Column<'a, u8>,

    // One entry for each operand.
    operands: Column<'a, Value>,
    use_links: Column<'a, UseLink>,

    blocks: Column<'a, BlockData>,
    first_block: u32,
    last_block: u32,
    block_count: u32,
    /// The block behind each of the function's `blockaddress` slots.
    taken_blocks: Column<'a, Block>,
    records: Records<'a>,

    tracks_uses: bool,
    opcodes_seen: u128,
    epoch: u64,
    cfg_epoch: u64,
}

impl<'a> Body<'a> {
    /// A body for the function `id` with its arguments and no blocks, and room for about `insts` instructions.
    pub fn new(module: &Module, id: GlobalId, insts: usize, arena: &'a Bump) -> Self {
        let (_, params, _) = module.types.signature(module.global(id).value_type).expect("a function");
        let rows = params.len() + insts;
        let mut body = Self {
            id,
            arg_count: params.len() as u32,
            heads: Column::with_capacity_in(rows, arena),
            spans: Column::with_capacity_in(rows, arena),
            places: Column::with_capacity_in(rows, arena),
            placed_ops: Column::with_capacity_in(rows, arena),
            notes: Column::with_capacity_in(rows, arena),
            uses: Column::new_in(arena),
            marks: Column::new_in(arena),
            operands: Column::with_capacity_in(insts * 5 / 2, arena),
            use_links: Column::new_in(arena),
            blocks: Column::with_capacity_in(insts / 5 + 1, arena),
            first_block: END,
            last_block: END,
            block_count: 0,
            taken_blocks: Column::new_in(arena),
            records: Records::new(arena),
            tracks_uses: false,
            opcodes_seen: 0,
            epoch: 0,
            cfg_epoch: 0,
        };
        for &param in params {
            body.create(Head::new(Opcode::None, param), &[]);
        }
        body
    }

    /// The function that this is the body of.
    #[inline]
    pub fn id(&self) -> GlobalId {
        self.id
    }

    /// The same body with the same rows, for another function of the same type.
    pub fn copy_for(&self, id: GlobalId) -> Self {
        Self { id, ..self.clone() }
    }

    /// Changes with every edit.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Changes with every edit of the control-flow graph.
    #[inline]
    pub fn cfg_epoch(&self) -> u64 {
        self.cfg_epoch
    }

    /// False only if no instruction has this opcode.
    #[inline]
    pub fn may_contain(&self, op: Opcode) -> bool {
        self.opcodes_seen >> op as u8 & 1 != 0
    }

    /// The length of side tables indexed by `Inst` or [`Value::row`].
    #[inline]
    pub fn rows(&self) -> usize {
        self.heads.len()
    }

    /// The length of side tables indexed by `Block`.
    #[inline]
    pub fn block_rows(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn args(&self) -> impl ExactSizeIterator<Item = Value> + Clone + use<> {
        (0..self.arg_count as usize).map(Value::arg)
    }

    #[inline]
    pub fn head(&self, inst: Inst) -> Head {
        self.heads[inst.index()]
    }

    #[inline]
    pub fn op(&self, inst: Inst) -> Opcode {
        self.heads[inst.index()].op
    }

    #[inline]
    pub fn flags(&self, inst: Inst) -> crate::Flags {
        self.heads[inst.index()].flags
    }

    /// `Opcode::None` for anything but an instruction.
    #[inline]
    pub fn op_of(&self, value: Value) -> Opcode {
        value.as_inst().map_or(Opcode::None, |inst| self.op(inst))
    }

    /// The instruction that yields `value`, if it has this opcode.
    #[inline]
    pub fn def(&self, value: Value, op: Opcode) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.op(inst) == op)
    }

    #[inline(always)]
    pub fn type_in(&self, module: &Module, value: Value) -> TypeId {
        match (value.row(), value.as_small()) {
            (Some(row), _) => self.heads[row].ty,
            (_, Some((ty, _))) => ty,
            _ => type_of_other(module, value),
        }
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        let span = self.spans[inst.index()];
        &self.operands[span.start as usize..span.start as usize + span.len as usize]
    }

    /// The operands, to be kept while the body is edited.
    #[inline(always)]
    pub fn copy_operands(&self, inst: Inst) -> SmallVec<[Value; 8]> {
        // A copy of fixed length is much the faster.
        let span = self.spans[inst.index()];
        match self.operands[span.start as usize..].first_chunk() {
            Some(&chunk) if span.len <= 8 => SmallVec::from_buf_and_len(chunk, span.len as usize),
            _ => SmallVec::from_slice(self.operands(inst)),
        }
    }

    /// The first `N` operands, with `Value::NONE` for those that the instruction lacks.
    #[inline(always)]
    pub fn padded<const N: usize>(&self, inst: Inst) -> [Value; N] {
        let span = self.spans[inst.index()];
        std::array::from_fn(|index| {
            let next = self.operands.get(span.start as usize + index).copied().unwrap_or_default();
            select_unpredictable(index < span.len as usize, next, Value::NONE)
        })
    }

    /// The last two operands, with `Value::NONE` in front for those that the instruction lacks.
    #[inline(always)]
    pub(crate) fn last_two(&self, inst: Inst) -> [Value; 2] {
        let span = self.spans[inst.index()];
        let back = |count: u32| {
            let operand = self.operands.get((span.start + span.len).wrapping_sub(count) as usize);
            select_unpredictable(count <= span.len, operand.copied().unwrap_or_default(), Value::NONE)
        };
        [back(2), back(1)]
    }

    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        let span = self.spans[inst.index()];
        assert!(index < span.len as usize, "no such operand");
        self.operands[span.start as usize + index]
    }

    /// The first `N` operands.
    #[inline]
    pub fn leading<const N: usize>(&self, inst: Inst) -> [Value; N] {
        *self.operands(inst).first_chunk().expect("enough operands")
    }

    #[inline]
    pub fn notes(&self, inst: Inst) -> Notes {
        self.notes[inst.index()]
    }

    #[inline]
    pub fn notes_mut(&mut self, inst: Inst) -> &mut Notes {
        self.epoch += 1;
        &mut self.notes[inst.index()]
    }

    /// The name of an argument, instruction or block.
    #[inline]
    pub fn name(&self, value: Value) -> StrId {
        match (value.row(), value.as_block()) {
            (Some(row), _) => self.notes[row].name,
            (_, Some(block)) => self.blocks[block.index()].name,
            _ => StrId::EMPTY,
        }
    }

    #[inline]
    pub fn set_name(&mut self, value: Value, name: StrId) {
        match value.as_block() {
            Some(block) => self.blocks[block.index()].name = name,
            None => self.notes[value.row().expect("a local value")].name = name,
        }
    }

    /// Whether the instruction stands in a block. An erased one does not.
    #[inline]
    pub fn is_placed(&self, inst: Inst) -> bool {
        self.placed_ops[inst.index()] != Opcode::None
    }

    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        debug_assert!(self.is_placed(inst));
        Block(self.places[inst.index()].block)
    }

    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        linked(self.places[inst.index()].next).map(Inst)
    }

    /// The instruction, or if it was erased, the first that stood after it and still stands.
    #[inline]
    pub fn surviving_from(&self, inst: Inst) -> Option<Inst> {
        self.insts_from(inst).find(|&inst| self.is_placed(inst))
    }

    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        linked(self.places[inst.index()].previous).map(Inst)
    }

    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        linked(self.blocks[block.index()].first).map(Inst)
    }

    #[inline]
    pub fn last(&self, block: Block) -> Option<Inst> {
        linked(self.blocks[block.index()].last).map(Inst)
    }

    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        successors(self.first(block), |&inst| self.next(inst))
    }

    #[inline]
    pub fn insts_backwards(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        successors(self.last(block), |&inst| self.previous(inst))
    }

    /// What follows an instruction in its block.
    #[inline]
    pub fn insts_after(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        successors(self.next(inst), |&inst| self.next(inst))
    }

    /// What precedes an instruction in its block, nearest first.
    #[inline]
    pub fn insts_before(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        successors(self.previous(inst), |&inst| self.previous(inst))
    }

    /// An instruction, and what follows it in its block.
    #[inline]
    pub fn insts_from(&self, first: Inst) -> impl Iterator<Item = Inst> + Clone {
        successors(Some(first), |&inst| self.next(inst))
    }

    /// Every instruction, block by block.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + Clone {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// Whether `first` stands before `second` in their common block. Amortized constant time.
    #[inline]
    pub fn comes_before(&self, first: Inst, second: Inst) -> bool {
        self.rank(first) < self.rank(second)
    }

    /// A number that rises along the instruction's block, and holds until that block gains an instruction.
    #[inline]
    pub fn rank(&self, inst: Inst) -> u32 {
        let block = self.block_of(inst);
        if !self.blocks[block.index()].ranked.replace(true) {
            let gap = (u32::MAX / 2 / self.rows() as u32).clamp(1, 1 << 16);
            for (position, inst) in (1..).zip(self.insts(block)) {
                self.places[inst.index()].rank.set(position * gap);
            }
        }
        self.places[inst.index()].rank.get()
    }

    #[inline]
    pub fn entry(&self) -> Block {
        Block(self.first_block)
    }

    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        linked(self.blocks[block.index()].next).map(Block)
    }

    /// The blocks in the order in which they are written.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone {
        successors(linked(self.first_block).map(Block), |&block| self.next_block(block))
    }

    /// How many blocks are part of the function.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.block_count as usize
    }

    /// Whether the block is part of the function. An erased one is not.
    #[inline]
    pub fn has_block(&self, block: Block) -> bool {
        self.blocks[block.index()].placed
    }

    /// Whether a `blockaddress` names the block. Such a block is never erased.
    #[inline]
    pub fn is_address_taken(&self, block: Block) -> bool {
        self.blocks[block.index()].address_taken
    }
}

fn type_of_other(module: &Module, value: Value) -> TypeId {
    match value.kind() {
        ValueKind::Block(_) => TypeId::LABEL,
        ValueKind::Meta(_) => TypeId::METADATA,
        _ => module.constant_type(value),
    }
}
