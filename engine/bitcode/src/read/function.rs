//! Function blocks: everything in them but the instructions themselves.

use irmill_ir::metadata::Draft;
use irmill_ir::{Block, Body, Bump, Bundle, DebugRecord, GlobalId, Inst, MdId, MdKind, RecordId, RecordKind};
use irmill_ir::{TypeId, Value};
use smallvec::SmallVec;

use super::metadata::Item;
use super::{Reader, Typed, numbered, undefined};
use crate::error::Result;
use crate::format::codes::{block, function, names};
use crate::stream::{Entry, Fields, Input};

/// Until the end of the function, a value that is still to come is an instruction with this bit and its number.
const AHEAD: u32 = 1 << 28;

/// Buffers that serve one function after another.
#[derive(Default)]
pub struct Scratch {
    pub operands: Vec<Value>,
    /// The bundles of the next call, and their operands.
    pub bundles: Vec<Bundle>,
    pub bundle_operands: Vec<Value>,
    /// What mentions values ahead of their definition.
    unfinished: Vec<Inst>,
    unfinished_records: Vec<RecordId>,
}

pub struct FunctionReader<'a, 'file> {
    pub reader: &'a mut Reader<'file>,
    pub scratch: &'a mut Scratch,
    pub body: Body<'a>,
    /// The block that instructions go to.
    block: u32,
    record_count: usize,
    /// Whether a value ahead was mentioned since this was last cleared.
    looked_ahead: bool,
    /// The highest number that was mentioned ahead.
    farthest: Option<u32>,
    location: MdId,
}

impl Reader<'_> {
    pub(super) fn function_block(&mut self, input: &mut Input, arena: &Bump, scratch: &mut Scratch) -> Result {
        let id = self.awaited.pop_front().ok_or_else(|| fault!("there are more bodies than defined functions"))?;
        let (values, metadata) = (self.values.len(), self.metadata.items.len());
        // An instruction and what goes with it seldom take under 40 bits.
        let body = Body::new(&self.module, id, (input.remaining() / 40).min(1 << 16), arena);
        self.spend(body.args().len() as u64)?;
        self.values.extend(body.args().map(|value| Typed { value, ty: body.type_in(&self.module, value) }));
        let (block, record_count, looked_ahead, farthest, location) = (0, 0, false, None, MdId::NULL);
        let function =
            FunctionReader { reader: self, scratch, body, block, record_count, looked_ahead, farthest, location };
        function.read(input, id)?;
        self.values.truncate(values);
        self.metadata.items.truncate(metadata);
        self.metadata.lists.clear();
        Ok(())
    }
}

impl FunctionReader<'_, '_> {
    fn read(mut self, input: &mut Input, id: GlobalId) -> Result {
        while let Some(entry) = input.next()? {
            match entry {
                Entry::Record(function::BLOCK_COUNT) => {
                    self.declare_blocks(input.fields().next()?, input.remaining())?
                }
                Entry::Record(code) => self.record(code, input.fields())?,
                Entry::Block(block::CONSTANTS) => self.reader.constant_block(input)?,
                Entry::Block(block::METADATA) => self.reader.metadata_block(input, true)?,
                Entry::Block(block::NAMES) => input.records(|code, fields| self.name(code, fields))?,
                Entry::Block(block::ATTACHMENTS) => self.reader.attachment_block(input, |reader, position, list| {
                    match position.map(|position| position.saturating_add(self.body.args().len() as u64)) {
                        None => reader.module.global_mut(id).attachments = list,
                        Some(row) if row < self.body.rows() as u64 => {
                            self.body.notes_mut(Inst(row as u32)).attachments = list
                        }
                        Some(_) => bail!("metadata is attached to an instruction that does not exist"),
                    }
                    Ok(())
                })?,
                Entry::Block(_) => input.skip(),
            }
        }
        let complete = self.block > 0 && self.block as usize == self.body.block_rows();
        ensure!(complete && self.scratch.bundles.is_empty(), "a function ends before its last block does");
        self.resolve_values_ahead()?;
        self.body.freeze(&mut self.reader.module);
        Ok(())
    }

    fn declare_blocks(&mut self, count: u64, bits_left: usize) -> Result {
        ensure!(self.body.block_rows() == 0, "a function declares its blocks twice");
        ensure!(count <= (bits_left as u64 / 2).min(AHEAD.into()), "a function has no room for {count} blocks");
        self.reader.spend(count * 16)?;
        for _ in 0..count {
            let block = self.body.create_block();
            self.body.append_block(block);
        }
        Ok(())
    }

    #[inline]
    fn record(&mut self, code: u32, fields: Fields) -> Result {
        let takes_bundles = || matches!(code, function::BUNDLE | function::CALL | function::INVOKE | function::CALL_BR);
        ensure!(self.scratch.bundles.is_empty() || takes_bundles(), "an operand bundle belongs to no call");
        match code {
            function::LOCATION | function::SAME_LOCATION => {
                if code == function::LOCATION {
                    self.location = self.location(fields)?;
                }
                self.body.notes_mut(self.last_inst()?).location = self.location;
            }
            function::BUNDLE => self.bundle(fields)?,
            function::BLOCK_ADDRESS_USERS => {}
            function::DEBUG_VALUE..=function::DEBUG_DECLARE_VALUE => self.debug_record(code, fields)?,
            _ => {
                self.scratch.operands.clear();
                let head = self.instruction(code, fields)?;
                ensure!((self.block as usize) < self.body.block_rows(), "an instruction lies outside every block");
                ensure!(self.body.rows() < AHEAD as usize, "a function has over {AHEAD} instructions");
                let inst = self.body.append(Block(self.block), head, &self.scratch.operands);
                self.block += u32::from(head.op.is_terminator());
                if head.ty != TypeId::VOID {
                    self.reader.values.push(Typed { value: inst.into(), ty: head.ty });
                }
                if std::mem::take(&mut self.looked_ahead) {
                    self.scratch.unfinished.push(inst);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn last_inst(&self) -> Result<Inst> {
        ensure!(self.body.rows() > self.body.args().len(), "debug information comes before every instruction");
        Ok(Inst::new(self.body.rows() - 1))
    }

    /// The value with this number, or a stand-in if it is still to come.
    #[inline]
    pub fn value_at(&mut self, number: u32) -> Result<Value> {
        match self.reader.values.get(number as usize) {
            Some(typed) => Ok(typed.value),
            None if number < AHEAD => {
                (self.looked_ahead, self.farthest) = (true, self.farthest.max(Some(number)));
                Ok(Inst(AHEAD | number).into())
            }
            None => Err(undefined("value", number.into())),
        }
    }

    fn resolve_values_ahead(&mut self) -> Result {
        if let Some(number) = self.farthest.filter(|&number| number as usize >= self.reader.values.len()) {
            return Err(undefined("value", number.into()));
        }
        let resolved = |value: Value| match value.as_inst() {
            Some(Inst(row)) if row & AHEAD != 0 => self.reader.values[(row ^ AHEAD) as usize].value,
            _ => value,
        };
        for inst in self.scratch.unfinished.drain(..) {
            for index in 0..self.body.operands(inst).len() {
                self.body.set_operand(inst, index, resolved(self.body.operand(inst, index)));
            }
        }
        self.scratch.unfinished_records.drain(..).for_each(|id| self.body.map_record(id, resolved));
        Ok(())
    }

    fn location(&mut self, mut fields: Fields) -> Result<MdId> {
        let [line, column] = [fields.word()?, fields.word()?].map(u64::from);
        let mut node = || match fields.next()?.checked_sub(1) {
            Some(number) => self.reader.node(number).map(|node| u64::from(node.0)),
            None => Ok(0),
        };
        let (scope, inlined_at) = (node()?, node()?);
        ensure!(scope != 0, "a debug location has no scope");
        let [implicit, atom_group, atom_rank] = [(); 3].map(|()| fields.optional().unwrap_or(0));
        let contents = [scope, inlined_at, line, column, (implicit != 0).into(), atom_group, atom_rank];
        Ok(self.reader.module.metadata.add(Draft::with_fields(MdKind::Location, false, &contents)))
    }

    fn debug_record(&mut self, code: u32, mut fields: Fields) -> Result {
        let kind = match code {
            function::DEBUG_DECLARE => RecordKind::Declare,
            function::DEBUG_ASSIGN => RecordKind::Assign,
            function::DEBUG_LABEL => RecordKind::Label,
            function::DEBUG_DECLARE_VALUE => RecordKind::DeclareValue,
            _ => RecordKind::Value,
        };
        let (location, variable) = (self.reader.node(fields.next()?)?, self.reader.node(fields.next()?)?);
        let mut record = DebugRecord::new(kind, Value::NONE, variable, MdId::NULL, location);
        if kind != RecordKind::Label {
            record.expression = self.reader.node(fields.next()?)?;
            if code == function::DEBUG_PLAIN_VALUE {
                record.value = self.value(&mut fields)?;
            } else {
                match self.reader.item(fields.next()?)? {
                    Item::List(start, end) => {
                        let values = self.list_values(start, end)?;
                        record.list = Some(self.body.add_record_list(&values));
                    }
                    item => record.value = self.unwrapped(item)?,
                }
            }
        }
        if kind == RecordKind::Assign {
            record.assign_id = self.reader.node(fields.next()?)?;
            record.address_expression = self.reader.node(fields.next()?)?;
            record.address = self.unwrapped(self.reader.item(fields.next()?)?)?;
        }
        // A record is written after the instruction that it stands before.
        self.body.add_record(self.last_inst()?, record);
        if std::mem::take(&mut self.looked_ahead) {
            self.scratch.unfinished_records.push(RecordId::new(self.record_count));
        }
        self.record_count += 1;
        Ok(())
    }

    /// The value that an item wraps, or else the node as a value.
    fn unwrapped(&mut self, item: Item) -> Result<Value> {
        match item {
            Item::Node(node) => Ok(self.reader.module.metadata.get(node).as_value().unwrap_or(node.into())),
            _ => self.metadata_operand(item),
        }
    }

    pub fn metadata_operand(&mut self, item: Item) -> Result<Value> {
        match item {
            Item::Node(node) => Ok(node.into()),
            Item::Local(number) => self.value_at(number),
            Item::List(..) => bail!("a DIArgList stands where one value must"),
        }
    }

    pub fn list_values(&mut self, start: u32, end: u32) -> Result<SmallVec<[Value; 4]>> {
        self.reader.spend(4 * u64::from(end - start))?;
        (start..end).map(|index| self.unwrapped(self.reader.metadata.lists[index as usize])).collect()
    }

    fn name(&mut self, code: u32, mut fields: Fields) -> Result {
        let value = match code {
            names::VALUE => numbered(&self.reader.values, fields.next()?, "value")?.value,
            names::BLOCK => self.block_operand(fields.next()?)?,
            _ => return Ok(()),
        };
        ensure!(!value.is_const(), "a function gives a name to a constant");
        self.body.set_name(value, self.reader.string(fields.rest()));
        Ok(())
    }
}
