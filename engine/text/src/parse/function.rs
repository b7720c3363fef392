//! A function's body: blocks, local names, attachments and debug records.
//!
//! A value or block that is used before its definition has a stand-in, which is replaced at the end of the body.

use std::ops::{Deref, DerefMut};

use irmill_ir::metadata::Draft;
use irmill_ir::{Attachment, AttachmentKind, Block, BodyBuilder, DebugRecord, GlobalId, Inst, MdId, Opcode};
use irmill_ir::{RecordKind, TypeId, Value, upgrade};
use smallvec::SmallVec;

use super::constants::Values;
use super::lexer::Kind;
use super::names::Name;
use super::{Fault, Parser, Result};

/// A stand-in is an instruction or block with this bit, and its place in `early_uses`.
const AHEAD: u32 = 1 << 28;

/// A parameter's name, if it has one, and its place in the text.
pub type ParamName = (Option<Name>, usize);

/// What a local name stands for.
#[derive(Clone, Copy)]
pub struct Local {
    pub value: Value,
    ty: TypeId,
}

#[inline(always)]
fn place_of_stand_in(value: Value) -> Option<usize> {
    let place = |first: Value| value.0.wrapping_sub(first.0);
    let place = place(Inst(AHEAD).into()).min(place(Block(AHEAD).into()));
    (place < AHEAD).then_some(place as usize)
}

pub(super) struct FunctionParser<'p, 's> {
    pub(super) parser: &'p mut Parser<'s>,
    pub body: &'p mut BodyBuilder,
    /// For each stand-in, its definition once that is read, and the offset of its first use.
    early_uses: Vec<(Value, usize)>,
    next_number: u32,
}

impl<'s> Deref for FunctionParser<'_, 's> {
    type Target = Parser<'s>;

    #[inline]
    fn deref(&self) -> &Parser<'s> {
        self.parser
    }
}

impl DerefMut for FunctionParser<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.parser
    }
}

impl<'p, 's> FunctionParser<'p, 's> {
    pub(super) fn read(
        parser: &'p mut Parser<'s>,
        id: GlobalId,
        params: &[ParamName],
        types: &[TypeId],
        body: &'p mut BodyBuilder,
    ) -> Result<()> {
        parser.locals.clear();
        parser.inst_offsets.clear();
        // An instruction seldom takes under 40 bytes.
        body.start(params.len(), (parser.item_end(parser.offset()) - parser.offset()) / 40);
        let mut reader = Self { parser, body, early_uses: Vec::new(), next_number: 0 };
        for (index, (&(name, start), &ty)) in params.iter().zip(types).enumerate() {
            reader.define(name, start, Local { value: Value::arg(index), ty })?;
        }
        reader.expect("{")?;
        loop {
            reader.block()?;
            reader.skip_use_list_orders()?;
            if reader.eat("}") {
                return reader.finish(id);
            }
        }
    }

    fn finish(self, id: GlobalId) -> Result<()> {
        if let Some(&(_, start)) = self.early_uses.iter().find(|(definition, _)| definition.is_none()) {
            return Err(self.undefined(start));
        }
        if self.body.next_inst().0 >= AHEAD {
            return Err(self.fault(format!("the function before this has over {AHEAD} instructions")));
        }
        if !self.early_uses.is_empty() {
            self.body.map_values(|value| place_of_stand_in(value).map_or(value, |place| self.early_uses[place].0));
        }
        self.body.finish(&mut self.parser.module, id);
        Ok(())
    }

    /// Gives a new value or block its name, which is the next number if it has none.
    #[inline(always)]
    fn define(&mut self, name: Option<Name>, start: usize, local: Local) -> Result<()> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        let earlier = self.locals.replace(name, local);
        let place = earlier.map(|earlier| place_of_stand_in(earlier.value).ok_or_else(|| self.defined_twice(start)));
        let place = place.transpose()?;
        match name {
            Name::Number(number) if number < self.next_number => return Err(self.number_too_low(start)),
            Name::Number(number) => self.next_number = number.saturating_add(1),
            Name::Text(text) => self.body.set_name(local.value, text),
        }
        if let Some((earlier, place)) = earlier.zip(place) {
            if earlier.ty != local.ty || earlier.value.as_block().is_some() != local.value.as_block().is_some() {
                return Err(self.wrong_type(start, local.ty, earlier.ty));
            }
            self.early_uses[place].0 = local.value;
        }
        Ok(())
    }

    #[cold]
    fn number_too_low(&self, start: usize) -> Fault {
        Fault::at(start, format!("numbers must rise, so this one must be at least {}", self.next_number))
    }

    fn block(&mut self) -> Result<()> {
        let (token, mut label) = (self.token(), None);
        if token.kind == Kind::Label {
            self.skip(token.text.len());
            label = Some(self.name_in(token)?);
        }
        let value = Block::new(self.body.complete_blocks()).into();
        self.define(label, token.start, Local { value, ty: TypeId::LABEL })?;
        while !self.statement()?.is_terminator() {}
        Ok(())
    }

    /// Reads an instruction or debug record.
    #[inline]
    fn statement(&mut self) -> Result<Opcode> {
        let (start, mut name) = (self.offset(), None);
        if self.is_local() {
            name = Some(self.name()?);
            self.expect("=")?;
        } else if self.first() == b'#' {
            return self.record().map(|()| Opcode::None);
        }
        let head = self.instruction().map_err(|fault| self.instead_of_statement(start).unwrap_or(fault))?;
        // A call that is about to become a debug record is no instruction to the verifier.
        let callee = || self.body.pending_operands()[0].as_global();
        if head.op != Opcode::Call || callee().is_none_or(|id| upgrade::debug_intrinsic(&self.module, id).is_none()) {
            self.inst_offsets.push(start);
        }
        let inst = self.body.append(head);
        if head.ty != TypeId::VOID {
            self.define(name, start, Local { value: inst.into(), ty: head.ty })?;
        } else if name.is_some() {
            return Err(Fault::at(start, "an instruction that yields no value cannot have a name"));
        }
        if self.is(",") {
            self.attachments(inst)?;
        }
        Ok(head.op)
    }

    /// A better message, if what stands at `start` shows that a block lacks its terminator.
    #[cold]
    fn instead_of_statement(&mut self, start: usize) -> Option<Fault> {
        self.seek(start);
        match self.token().kind {
            Kind::Label => Some(self.fault("the block before this label does not end in a terminator")),
            _ => self.is("}").then(|| self.expected("a terminator such as `ret` or `br`")),
        }
    }

    fn attachments(&mut self, inst: Inst) -> Result<()> {
        let mut others = SmallVec::<[Attachment; 8]>::new();
        while self.eat(",") {
            let attachment = self.attachment()?;
            if attachment.kind == AttachmentKind::DBG {
                self.body.set_location(inst, attachment.node);
            } else {
                match others.iter_mut().find(|other| other.kind == attachment.kind) {
                    Some(earlier) => *earlier = attachment,
                    None => others.push(attachment),
                }
            }
        }
        if !others.is_empty() {
            self.body.attach(&mut self.parser.module.metadata, inst, &others);
        }
        Ok(())
    }

    #[inline]
    pub fn value(&mut self, ty: TypeId) -> Result<Value> {
        if self.is_local() { self.local(ty) } else { self.constant(ty) }
    }

    #[inline(never)]
    fn local(&mut self, ty: TypeId) -> Result<Value> {
        let start = self.offset();
        let name = self.name()?;
        if let Some(local) = self.locals.get(name) {
            return self.check_type(start, local.ty, ty).map(|()| local.value);
        }
        let number = AHEAD | self.early_uses.len() as u32;
        let value = if ty == TypeId::LABEL { Block(number).into() } else { Inst(number).into() };
        self.locals.replace(name, Local { value, ty });
        self.early_uses.push((Value::NONE, start));
        Ok(value)
    }

    pub fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// What follows `metadata` in a call: a local value as it is, and anything else as metadata.
    pub fn metadata_argument(&mut self) -> Result<Value> {
        let value = self.value_or_metadata()?;
        Ok(if value.is_const() { self.module.metadata.add(Draft::value(value)).into() } else { value })
    }

    fn value_or_metadata(&mut self) -> Result<Value> {
        if self.rest.starts_with(b"!") { Ok(self.metadata()?.into()) } else { self.typed_value() }
    }

    #[inline(never)]
    fn record(&mut self) -> Result<()> {
        let token = self.token();
        let kind =
            RecordKind::from_name(token.bare()).ok_or_else(|| self.expected("an instruction or debug record"))?;
        self.skip(token.text.len());
        self.expect("(")?;
        let mut record = DebugRecord::new(kind, Value::NONE, MdId::NULL, MdId::NULL, MdId::NULL);
        if kind == RecordKind::Label {
            record.variable = self.node()?;
        } else {
            if self.is("!DIArgList") {
                let values = self.argument_list()?;
                record.list = Some(self.body.add_record_list(&values));
            } else {
                record.value = self.value_or_metadata()?;
            }
            (record.variable, record.expression) = (self.next_node()?, self.next_node()?);
        }
        if kind == RecordKind::Assign {
            record.assign_id = self.next_node()?;
            record.address = self.expect(",").and_then(|()| self.value_or_metadata())?;
            record.address_expression = self.next_node()?;
        }
        record.location = self.next_node()?;
        self.body.add_record(self.body.next_inst(), record);
        self.expect(")")
    }

    fn next_node(&mut self) -> Result<MdId> {
        self.expect(",")?;
        self.node()
    }

    /// A `DIArgList`.
    pub fn argument_list(&mut self) -> Result<Values> {
        self.advance();
        self.expect("(")?;
        let (mut values, mut first) = (Values::new(), true);
        while self.list_continues(&mut first, ")")? {
            values.push(self.typed_value()?);
        }
        Ok(values)
    }
}
