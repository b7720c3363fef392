//! A function's body: blocks, local names, attachments and debug records.
//!
//! A value that is used before its definition gets its row at once, and the definition fills that row in.

use std::ops::{Deref, DerefMut};

use irmill_ir::metadata::Draft;
use irmill_ir::{Attachment, AttachmentKind, Block, Body, Bump, DebugRecord, GlobalId, Head, Inst, MdId, Opcode};
use irmill_ir::{RecordKind, TypeId, Value, upgrade};
use smallvec::SmallVec;

use super::constants::Values;
use super::lexer::{Kind, Token};
use super::names::Name;
use super::{Fault, Parser, Result, shown, undefined};

/// A parameter's name, if it has one, and the token at its place.
pub type ParamName<'s> = (Option<Name>, Token<'s>);

pub(super) struct FunctionParser<'p, 's, 'a> {
    pub(super) parser: &'p mut Parser<'s>,
    pub body: Body<'a>,
    /// Those of the instruction that is being read.
    pub operands: Vec<Value>,
    /// Each value or block that was used before its definition, with the offset of that use.
    early_uses: Vec<(Value, usize)>,
    next_number: u32,
}

impl<'s> Deref for FunctionParser<'_, 's, '_> {
    type Target = Parser<'s>;

    #[inline]
    fn deref(&self) -> &Parser<'s> {
        self.parser
    }
}

impl DerefMut for FunctionParser<'_, '_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.parser
    }
}

impl<'p, 's, 'a> FunctionParser<'p, 's, 'a> {
    pub(super) fn read(parser: &'p mut Parser<'s>, id: GlobalId, params: &[ParamName], arena: &'a Bump) -> Result<()> {
        parser.locals.clear();
        let first_inst = parser.inst_offsets.len();
        let body = Body::new(&parser.module, id, 64, arena);
        let mut reader = Self { parser, body, operands: Vec::new(), early_uses: Vec::new(), next_number: 0 };
        for (index, &(name, token)) in params.iter().enumerate() {
            let (name, _) = reader.claim(name, token)?;
            reader.bind(name, Value::arg(index));
        }
        reader.expect("{")?;
        loop {
            reader.block()?;
            reader.skip_use_list_orders()?;
            if reader.eat("}") {
                reader.parser.global_states[id.index()].insts = first_inst..reader.inst_offsets.len();
                return reader.finish();
            }
        }
    }

    fn finish(self) -> Result<()> {
        if let Some(&(_, start)) = self.early_uses.iter().find(|&&(value, _)| !self.is_defined(value)) {
            return Err(undefined(Token::at(self.source, start)));
        }
        let positions = &mut self.parser.block_positions;
        positions.resize(self.body.block_rows(), 0);
        for (position, block) in (0..).zip(self.body.blocks()) {
            positions[block.index()] = position;
        }
        self.body.freeze(&mut self.parser.module);
        Ok(())
    }

    fn is_defined(&self, value: Value) -> bool {
        match (value.as_inst(), value.as_block()) {
            (Some(inst), _) => self.body.is_placed(inst),
            (_, Some(block)) => self.body.has_block(block),
            _ => true,
        }
    }

    /// The name of a new definition, which is the next number if it has none, and what earlier uses made for it.
    #[inline]
    fn claim(&mut self, name: Option<Name>, token: Token) -> Result<(Name, Option<Value>)> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        let earlier = self.locals.get(name);
        if earlier.is_some_and(|value| self.is_defined(value)) {
            return Err(Fault::at(token.start, format!("{} is defined twice", shown(token))));
        }
        if let Name::Number(number) = name {
            if number < self.next_number {
                let least = self.next_number;
                return Err(Fault::at(token.start, format!("numbers must rise, so this one must be at least {least}")));
            }
            self.next_number = number.saturating_add(1);
        }
        Ok((name, earlier))
    }

    #[inline]
    fn bind(&mut self, name: Name, value: Value) {
        self.locals.set(name, value);
        self.body.set_name(value, name.text());
    }

    fn block(&mut self) -> Result<()> {
        let token = self.token;
        let label = if token.kind == Kind::Label { Some(self.name()?) } else { None };
        let (name, earlier) = self.claim(label, token)?;
        let block = match earlier {
            None => self.body.create_block(),
            Some(value) => {
                value.as_block().ok_or_else(|| self.wrong_type(token, TypeId::LABEL, self.type_of(value)))?
            }
        };
        self.body.append_block(block);
        self.bind(name, block.into());
        while !self.statement(block)?.is_terminator() {}
        Ok(())
    }

    /// Reads an instruction or debug record.
    fn statement(&mut self, block: Block) -> Result<Opcode> {
        let token = self.token;
        let name = match token.kind {
            Kind::Hash => return self.record(block).map(|()| Opcode::None),
            Kind::Local => {
                let name = self.name()?;
                self.expect("=")?;
                Some(name)
            }
            Kind::Label => return Err(self.fault("the block before this label does not end in a terminator")),
            _ if self.is("}") => return Err(self.expected("a terminator such as `ret` or `br`")),
            _ => None,
        };
        self.operands.clear();
        let head = self.instruction()?;
        let inst = self.define(name, token, head)?;
        self.body.place_at_end(inst, block);
        let callee = self.operands.first().and_then(|callee| callee.as_global()).filter(|_| head.op == Opcode::Call);
        // A call that is about to become a debug record is no instruction to the verifier.
        if callee.is_none_or(|id| upgrade::debug_intrinsic(&self.module, id).is_none()) {
            self.inst_offsets.push(token.start);
        }
        if self.is(",") {
            self.attachments(inst)?;
        }
        Ok(head.op)
    }

    #[inline]
    fn define(&mut self, name: Option<Name>, token: Token, head: Head) -> Result<Inst> {
        if head.ty == TypeId::VOID {
            return match name {
                Some(_) => Err(Fault::at(token.start, "an instruction that yields no value cannot have a name")),
                None => Ok(self.body.create(head, &self.operands)),
            };
        }
        let (name, earlier) = self.claim(name, token)?;
        let inst = match earlier {
            None => self.body.create(head, &self.operands),
            Some(value) => {
                let used = self.type_of(value);
                let inst = value.as_inst().filter(|_| used == head.ty);
                let inst = inst.ok_or_else(|| self.wrong_type(token, head.ty, used))?;
                self.body.redefine(inst, head, &self.operands);
                inst
            }
        };
        self.bind(name, inst.into());
        Ok(inst)
    }

    fn attachments(&mut self, inst: Inst) -> Result<()> {
        let mut others = SmallVec::<[Attachment; 8]>::new();
        while self.eat(",") {
            let attachment = self.attachment()?;
            if attachment.kind == AttachmentKind::DBG {
                self.body.notes_mut(inst).location = attachment.node;
            } else {
                others.retain(|other| other.kind != attachment.kind);
                others.push(attachment);
            }
        }
        if !others.is_empty() {
            self.body.notes_mut(inst).attachments = self.parser.module.metadata.add_attachments(&others);
        }
        Ok(())
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        self.body.type_in(&self.module, value)
    }

    #[inline]
    pub fn value(&mut self, ty: TypeId) -> Result<Value> {
        if self.token.kind == Kind::Local { self.local(ty) } else { self.constant(ty) }
    }

    fn local(&mut self, ty: TypeId) -> Result<Value> {
        let token = self.token;
        let name = self.name()?;
        if let Some(value) = self.locals.get(name) {
            return self.check_type(token, self.type_of(value), ty).map(|()| value);
        }
        let value = match ty {
            TypeId::LABEL => self.body.create_block().into(),
            _ => self.body.create(Head::new(Opcode::None, ty), &[]).into(),
        };
        self.locals.set(name, value);
        self.early_uses.push((value, token.start));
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
        if self.token.text.starts_with(b"!") { Ok(self.metadata()?.into()) } else { self.typed_value() }
    }

    fn record(&mut self, block: Block) -> Result<()> {
        let kind = str::from_utf8(self.token.bare()).ok().and_then(RecordKind::from_name);
        let kind = kind.ok_or_else(|| self.expected("an instruction or debug record"))?;
        self.advance();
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
        self.body.append_record(block, record);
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
