//! Debug records. They hang between instructions, are no uses of the values that they name, and cost passes nothing:
//! a record whose value was replaced or erased is mended only when the body is frozen.

use std::iter::successors;

use bumpalo::Bump;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::{Body, Column, END, linked};
use crate::metadata::dwarf;
use crate::{Block, Inst, MdId, Module, Opcode, TypeId, Value};

id! {
    /// A debug record of one body.
    RecordId
}

keywords! {
    RecordKind {
        Value = 0 "dbg_value",
        Declare = 1 "dbg_declare",
        Assign = 2 "dbg_assign",
        Label = 3 "dbg_label",
        DeclareValue = 4 "dbg_declare_value",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugRecord {
    pub kind: RecordKind,
    /// The variable or label.
    pub variable: MdId,
    pub expression: MdId,
    pub location: MdId,
    /// A value, or `ValueKind::Meta` for a node. `Value::NONE` for a label, and where there is a `list`.
    pub value: Value,
    /// A `DIArgList`; see [`Body::add_record_list`].
    pub list: Option<[u32; 2]>,
    /// These three belong to `dbg_assign`. The address, too, is a value or a node.
    pub assign_id: MdId,
    pub address: Value,
    pub address_expression: MdId,
}

impl DebugRecord {
    pub const fn new(kind: RecordKind, value: Value, variable: MdId, expression: MdId, location: MdId) -> Self {
        let (assign_id, address, address_expression) = (MdId::NULL, Value::NONE, MdId::NULL);
        Self { kind, variable, expression, location, value, list: None, assign_id, address, address_expression }
    }
}

/// The last record of a ring, whose `next` is the first.
#[derive(Clone, Copy)]
pub(super) struct RecordList(u32);

impl RecordList {
    pub const EMPTY: Self = Self(END);

    #[inline]
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::EMPTY)
    }
}

#[derive(Clone)]
pub(super) struct Records<'a> {
    /// `None` once dropped.
    records: Column<'a, Option<DebugRecord>>,
    next: Column<'a, u32>,
    lists: Column<'a, Value>,
    /// By row, what replaced the instruction. It grows only in a body that has records.
    replacements: Column<'a, Value>,
}

impl<'a> Records<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        let (records, next) = (Column::new_in(arena), Column::new_in(arena));
        Self { records, next, lists: Column::new_in(arena), replacements: Column::new_in(arena) }
    }

    pub fn reserve(&mut self, count: usize) {
        self.records.reserve(count);
        self.next.reserve(count);
    }

    #[inline]
    pub fn join(&mut self, front: RecordList, back: RecordList) -> RecordList {
        match (linked(front.0), linked(back.0)) {
            (None, _) => back,
            (_, None) => front,
            (Some(front), Some(last)) => {
                self.next.swap(front as usize, last as usize);
                back
            }
        }
    }

    fn push(&mut self, record: DebugRecord) -> RecordList {
        let id = self.records.len() as u32;
        self.records.push(Some(record));
        self.next.push(id);
        RecordList(id)
    }

    #[inline]
    pub fn forward(&mut self, inst: Inst, to: Value) {
        if !self.records.is_empty() {
            if self.replacements.len() <= inst.index() {
                self.replacements.resize(inst.index() + 1, Value::NONE);
            }
            self.replacements[inst.index()] = to;
        }
    }
}

/// How many replacements and salvaged instructions one record is followed through.
const SALVAGE_STEPS: usize = 32;
/// Up to this many records in a row are not searched for repeats.
const SHORT_RUN: usize = 16;

impl Body<'_> {
    #[inline]
    pub fn has_records(&self) -> bool {
        !self.records.records.is_empty()
    }

    /// The records that stand just before an instruction, in order.
    #[inline]
    pub fn records(&self, inst: Inst) -> impl Iterator<Item = (RecordId, &DebugRecord)> {
        let last = linked(self.places[inst.index()].records.0);
        let next = |id: u32| self.records.next[id as usize];
        let ids = successors(last.map(next), move |&id| (Some(id) != last).then(|| next(id)));
        ids.filter_map(|id| Some((RecordId(id), self.records.records[id as usize].as_ref()?)))
    }

    /// The records before an instruction. Of a long run, which repeated code has left, those that a later one overrides
    /// are missing.
    pub fn effective_records(&self, inst: Inst) -> SmallVec<[DebugRecord; 4]> {
        let mut records: SmallVec<[DebugRecord; 4]> = self.records(inst).map(|(_, record)| *record).collect();
        if records.len() > SHORT_RUN {
            let mut seen = FxHashSet::default();
            records.reverse();
            records
                .retain(|one| seen.insert((one.kind as u8, one.variable, one.location, one.expression, one.assign_id)));
            records.reverse();
        }
        records
    }

    /// Every record in the order of creation, those of erased blocks too.
    pub fn all_records(&self) -> impl Iterator<Item = (RecordId, &DebugRecord)> {
        self.records.records.iter().enumerate().filter_map(|(id, record)| Some((RecordId::new(id), record.as_ref()?)))
    }

    pub fn record_mut(&mut self, id: RecordId) -> &mut DebugRecord {
        self.epoch += 1;
        self.records.records[id.index()].as_mut().expect("a record that was not dropped")
    }

    pub fn drop_record(&mut self, id: RecordId) {
        self.epoch += 1;
        self.records.records[id.index()] = None;
    }

    /// Adds a record just before an instruction, after those that are there.
    pub fn add_record(&mut self, before: Inst, record: DebugRecord) {
        let (new, list) = (self.records.push(record), &mut self.places[before.index()].records);
        *list = self.records.join(*list, new);
    }

    /// Adds a record before an instruction, ahead of those that are there.
    pub fn add_record_first(&mut self, before: Inst, record: DebugRecord) {
        let (new, list) = (self.records.push(record), &mut self.places[before.index()].records);
        *list = self.records.join(new, *list);
    }

    /// Adds a record for the next instruction that is appended to the block.
    pub fn append_record(&mut self, block: Block, record: DebugRecord) {
        let (new, list) = (self.records.push(record), &mut self.blocks[block.index()].trailing);
        *list = self.records.join(*list, new);
    }

    /// Stores the values of a `DIArgList`, for [`DebugRecord::list`].
    pub fn add_record_list(&mut self, values: &[Value]) -> [u32; 2] {
        let start = self.records.lists.len() as u32;
        self.records.lists.extend_from_slice_copy(values);
        [start, values.len() as u32]
    }

    pub fn record_list(&self, [start, len]: [u32; 2]) -> &[Value] {
        &self.records.lists[start as usize..][..len as usize]
    }

    /// A record's listed values, value and address. Those that it lacks are `Value::NONE`.
    #[inline]
    pub fn record_values(&self, record: &DebugRecord) -> impl Iterator<Item = Value> {
        let listed = record.list.map_or(&[][..], |list| self.record_list(list));
        listed.iter().copied().chain([record.value, record.address])
    }

    /// Replaces every value that a record names.
    pub fn map_record(&mut self, id: RecordId, mut map: impl FnMut(Value) -> Value) {
        let record = self.record_mut(id);
        (record.value, record.address) = (map(record.value), map(record.address));
        let [start, len] = record.list.unwrap_or_default();
        self.records.lists[start as usize..][..len as usize].iter_mut().for_each(|value| *value = map(*value));
    }

    /// Appends to `block` a copy of the records before `from`, with their values mapped.
    pub fn copy_records(&mut self, from: Inst, block: Block, mut map: impl FnMut(Value) -> Value) {
        for mut record in self.effective_records(from) {
            let mut map = |body: &Self, value: Value| value.get().map_or(value, |value| map(body.replacement(value)));
            (record.value, record.address) = (map(self, record.value), map(self, record.address));
            if let Some(list) = record.list {
                let values: SmallVec<[Value; 4]> =
                    self.record_list(list).iter().map(|&value| map(self, value)).collect();
                record.list = Some(self.add_record_list(&values));
            }
            self.append_record(block, record);
        }
    }

    /// What a value that a record names has been replaced by; itself if it still stands, or was just erased.
    pub fn replacement(&self, mut value: Value) -> Value {
        for _ in 0..SALVAGE_STEPS {
            let erased = value.as_inst().filter(|&inst| !self.is_placed(inst));
            match erased.and_then(|inst| self.records.replacements.get(inst.index())?.get()) {
                Some(next) => value = next,
                None => break,
            }
        }
        value
    }

    /// `value` if it still stands, or else its replacement or poison.
    pub(super) fn surviving(&self, module: &mut Module, value: Value) -> Value {
        let value = self.replacement(value);
        value.as_inst().filter(|&inst| !self.is_placed(inst)).map_or(value, |inst| module.poison(self.head(inst).ty))
    }

    /// Restates a record's value in terms of what survives, moving erased arithmetic into its expression.
    pub(super) fn salvage(&self, module: &mut Module, record: &mut DebugRecord) {
        let (mut value, mut prefix) = (self.replacement(record.value), SmallVec::<[u64; 8]>::new());
        for _ in 0..SALVAGE_STEPS {
            let Some(erased) = value.as_inst().filter(|&inst| !self.is_placed(inst)) else { break };
            let Some(operations) = self.as_operations(module, erased) else { break };
            prefix.insert_from_slice(0, &operations);
            value = self.replacement(self.operand(erased, 0));
        }
        if value.as_inst().is_some_and(|inst| !self.is_placed(inst)) {
            record.value = self.surviving(module, record.value);
        } else if prefix.is_empty() {
            record.value = value;
        } else {
            let mut expression = module.metadata.expression(record.expression);
            if expression.names_inputs {
                record.value = self.surviving(module, record.value);
                return;
            }
            // An expression that starts from an address describes memory, and goes on doing so.
            expression.stack_value |= record.kind != RecordKind::Declare && expression.operations.is_empty();
            expression.operations.insert_from_slice(0, &prefix);
            (record.value, record.expression) = (value, module.metadata.add_expression(&expression));
        }
    }

    /// The DWARF operations that compute an instruction from its first operand.
    fn as_operations(&self, module: &Module, inst: Inst) -> Option<SmallVec<[u64; 8]>> {
        let (head, operands) = (self.head(inst), self.operands(inst));
        if module.types.is_vector(head.ty) || module.types.scalar_bits(head.ty) > 64 {
            return None;
        }
        let constant = || module.as_int(*operands.get(1)?)?.to_i64();
        let with = |operation: u64| Some(smallvec![dwarf::CONSTU, constant()? as u64, operation]);
        let plus = |offset: i64| match offset {
            0 => smallvec![],
            1.. => smallvec![dwarf::PLUS_UCONST, offset as u64],
            _ => smallvec![dwarf::CONSTU, offset.unsigned_abs(), dwarf::MINUS],
        };
        match head.op {
            Opcode::Add => constant().map(plus),
            Opcode::Sub => constant()?.checked_neg().map(plus),
            Opcode::Mul => with(dwarf::MUL),
            Opcode::Shl => with(dwarf::SHL),
            Opcode::And => with(dwarf::AND),
            Opcode::Or => with(dwarf::OR),
            Opcode::Xor => with(dwarf::XOR),
            Opcode::Gep => module.constant_offset(head.element(), &operands[1..]).map(plus),
            Opcode::BitCast | Opcode::Freeze => Some(smallvec![]),
            Opcode::ZExt | Opcode::SExt | Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr => {
                let bits = |ty: TypeId| u64::from(module.types.scalar_bits(ty));
                let (from, to) = (bits(self.type_in(module, operands[0])), bits(head.ty));
                let encoding = if head.op == Opcode::SExt { dwarf::ENCODING_SIGNED } else { dwarf::ENCODING_UNSIGNED };
                let convert = smallvec![dwarf::CONVERT, from, encoding, dwarf::CONVERT, to, encoding];
                Some(if from == to { smallvec![] } else { convert })
            }
            _ => None,
        }
    }
}
