//! Function blocks: everything in them but the instructions themselves.

use irmill_ir::metadata::Draft;
use irmill_ir::{BodyBuilder, Bundle, DebugRecord, GlobalId, Head, Inst, MdId, MdKind, Memo, RecordKind};
use irmill_ir::{SignatureId, TypeId, Value};
use smallvec::SmallVec;

use super::metadata::Item;
use super::{Reader, Typed, numbered, undefined};
use crate::error::Result;
use crate::format::codes::{block, function, names};
use crate::stream::{Entry, Fields, Input};

/// Until the end of the function, a value that is still to come is an instruction with this bit and its number.
const AHEAD: u32 = 1 << 28;

/// What serves one function after another.
#[derive(Default)]
pub struct Scratch {
    pub body: BodyBuilder,
    /// The bundles of the next call, and their operands.
    pub bundles: Vec<Bundle>,
    pub bundle_operands: Vec<Value>,
    /// Those without bundles.
    pub signatures: Memo<3, SignatureId>,
}

pub struct FunctionReader<'a, 'file> {
    pub reader: &'a mut Reader<'file>,
    pub scratch: &'a mut Scratch,
    /// As declared.
    pub block_count: usize,
    /// The highest number that was mentioned ahead.
    farthest: Option<u32>,
    location: MdId,
}

impl Reader<'_> {
    pub(super) fn function_block(&mut self, input: &mut Input, scratch: &mut Scratch) -> Result {
        let id = self.awaited.pop_front().ok_or_else(|| fault!("there are more bodies than defined functions"))?;
        let (values, metadata) = (self.values.len(), self.metadata.items.len());
        let (_, params, _) = self.module.types.signature(self.module.global(id).value_type).expect("a function");
        // An instruction and what goes with it seldom take under 40 bits.
        scratch.body.start(params.len(), input.remaining() / 40);
        self.values.extend(params.iter().enumerate().map(|(index, &ty)| Typed { value: Value::arg(index), ty }));
        self.spend(params.len() as u64)?;
        FunctionReader { reader: self, scratch, block_count: 0, farthest: None, location: MdId::NULL }
            .read(input, id)?;
        self.values.truncate(values);
        self.metadata.items.truncate(metadata);
        self.metadata.lists.clear();
        Ok(())
    }
}

impl FunctionReader<'_, '_> {
    #[inline(never)]
    fn read(mut self, input: &mut Input, id: GlobalId) -> Result {
        while let Some(entry) = input.next()? {
            match entry {
                Entry::Record(function::BLOCK_COUNT) => {
                    self.declare_blocks(input.fields().next()?, input.remaining())?
                }
                Entry::Record(code) => self.record(code, input.fields())?,
                Entry::Block(block) => self.inner_block(block, input, id)?,
            }
        }
        let complete = self.block_count > 0 && self.scratch.body.complete_blocks() == self.block_count;
        ensure!(complete && self.scratch.bundles.is_empty(), "a function ends before its last block does");
        self.resolve_values_ahead()?;
        self.scratch.body.finish(&mut self.reader.module, id);
        Ok(())
    }

    #[inline(never)]
    fn inner_block(&mut self, id: u32, input: &mut Input, function: GlobalId) -> Result {
        match id {
            block::CONSTANTS => self.reader.constant_block(input),
            block::METADATA => self.reader.metadata_block(input, true),
            block::NAMES => input.records(|code, fields| self.name(code, fields)),
            block::ATTACHMENTS => self.reader.attachment_block(input, function, &mut self.scratch.body),
            _ => {
                input.skip();
                Ok(())
            }
        }
    }

    fn declare_blocks(&mut self, count: u64, bits_left: usize) -> Result {
        ensure!(self.block_count == 0, "a function declares its blocks twice");
        ensure!(count <= (bits_left as u64 / 2).min(AHEAD.into()), "a function has no room for {count} blocks");
        self.block_count = count as usize;
        self.reader.spend(count * 16)
    }

    #[inline(always)]
    fn record(&mut self, code: u32, fields: Fields) -> Result {
        let takes_bundles = || matches!(code, function::BUNDLE | function::CALL | function::INVOKE | function::CALL_BR);
        ensure!(self.scratch.bundles.is_empty() || takes_bundles(), "an operand bundle belongs to no call");
        match code {
            function::LOCATION | function::SAME_LOCATION => {
                if code == function::LOCATION {
                    self.location = self.location(fields)?;
                }
                self.scratch.body.set_location(self.last_inst()?, self.location);
            }
            function::BUNDLE => self.bundle(fields)?,
            function::BLOCK_ADDRESS_USERS => {}
            function::DEBUG_VALUE..=function::DEBUG_DECLARE_VALUE => self.debug_record(code, fields)?,
            _ => self.instruction(code, fields)?,
        }
        Ok(())
    }

    /// Ends an instruction whose operands are with the builder.
    #[inline(always)]
    pub fn append(&mut self, head: Head) -> Result {
        let body = &mut self.scratch.body;
        ensure!(body.complete_blocks() < self.block_count, "an instruction lies outside every block");
        let inst = body.append(head);
        ensure!(inst.0 < AHEAD, "a function has over {AHEAD} instructions");
        if head.ty != TypeId::VOID {
            self.reader.values.push(Typed { value: inst.into(), ty: head.ty });
        }
        Ok(())
    }

    #[inline]
    fn last_inst(&self) -> Result<Inst> {
        self.scratch.body.last_inst().ok_or_else(|| fault!("debug information comes before every instruction"))
    }

    /// The value with this number, or a stand-in if it is still to come.
    #[inline(always)]
    pub fn value_at(&mut self, number: u32) -> Result<Value> {
        match self.reader.values.get(number as usize) {
            Some(typed) => Ok(typed.value),
            None => self.value_ahead(number),
        }
    }

    #[inline(never)]
    pub fn value_ahead(&mut self, number: u32) -> Result<Value> {
        if number >= AHEAD {
            return Err(undefined("value", number.into()));
        }
        self.farthest = self.farthest.max(Some(number));
        Ok(Inst(AHEAD | number).into())
    }

    fn resolve_values_ahead(&mut self) -> Result {
        let Some(farthest) = self.farthest else { return Ok(()) };
        numbered(&self.reader.values, farthest.into(), "value")?;
        self.scratch.body.map_values(|value| match value.as_inst() {
            Some(Inst(row)) if row & AHEAD != 0 => self.reader.values[(row ^ AHEAD) as usize].value,
            _ => value,
        });
        Ok(())
    }

    #[inline(never)]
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

    #[inline(never)]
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
                        record.list = Some(self.scratch.body.add_record_list(&values));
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
        self.scratch.body.add_record(self.last_inst()?, record);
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
        self.scratch.body.set_name(value, self.reader.string(fields.rest()));
        Ok(())
    }
}
