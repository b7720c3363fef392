//! Metadata: tuples, strings, constants, attachments, and debug-information nodes as the schema describes them.

use irmill_ir::metadata::schema::{self, Field, FieldType, MAX_FIELDS};
use irmill_ir::metadata::{Draft, dwarf};
use irmill_ir::{Attachment, AttachmentKind, Md, MdId, MdKind, NamedMetadata, TypeId};
use smallvec::{SmallVec, smallvec};

use super::lexer::{Kind, Token, decimal, name_len, parsed};
use super::{Fault, Parser, Result, shown};
use crate::dwarf_names;
use crate::spellings::Spellings;

type Refs = SmallVec<[MdId; 16]>;

const SUBPROGRAM_DEFINITION: u64 = 8;

impl Parser<'_> {
    pub(super) fn node_definition(&mut self) -> Result<()> {
        let index = self.node_index()?;
        self.expect("=")?;
        let distinct = self.eat("distinct");
        let draft = self.node_body(distinct)?;
        self.staging.define(index, draft.view());
        Ok(())
    }

    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let text = self.advance().content();
        let (name, mut nodes) = (self.module.strings.add(&text), Vec::new());
        for mark in ["=", "!", "{"] {
            self.expect(mark)?;
        }
        self.list("}", |parser| parser.node().map(|node| nodes.push(node)))?;
        let all = &mut self.module.named_metadata;
        let position = *self.named_positions.entry(name).or_insert(all.len());
        match all.get_mut(position) {
            Some(earlier) => earlier.nodes.append(&mut nodes),
            None => all.push(NamedMetadata { name, nodes }),
        }
        Ok(())
    }

    pub(super) fn attachment(&mut self) -> Result<Attachment> {
        if !self.is_meta_name() {
            return Err(self.expected("an attachment such as `!dbg`"));
        }
        let kind = if self.eat("!dbg") {
            AttachmentKind::DBG
        } else if self.eat("!tbaa") {
            AttachmentKind::TBAA
        } else {
            let name = self.advance().content();
            self.module.metadata.attachment_kind(&name)
        };
        Ok(Attachment { kind, node: self.node()? })
    }

    #[inline(always)]
    fn node_index(&mut self) -> Result<u32> {
        let start = self.offset();
        let name = self.name()?;
        self.nodes.get(name).ok_or_else(|| self.undefined(start))
    }

    /// A node, by number or written out.
    #[inline]
    pub(super) fn node(&mut self) -> Result<MdId> {
        if self.is_meta_number() {
            return self.node_index().map(|index| self.staging.id(index));
        }
        self.inline_node()
    }

    fn inline_node(&mut self) -> Result<MdId> {
        let draft = self.nested(|parser| parser.node_body(false))?;
        Ok(self.staging.add(draft.view(), &mut self.module.metadata))
    }

    /// A node, string or constant.
    pub(super) fn metadata(&mut self) -> Result<MdId> {
        if self.rest.starts_with(b"!\"") {
            self.skip(1);
            let bytes = self.bytes()?;
            Ok(self.module.metadata.add(Draft::string(&bytes)))
        } else if self.rest.starts_with(b"!") {
            self.node()
        } else {
            let constant = self.typed_constant()?;
            Ok(self.module.metadata.add(Draft::value(constant)))
        }
    }

    fn metadata_or_null(&mut self) -> Result<MdId> {
        if self.eat("null") { Ok(MdId::NULL) } else { self.metadata() }
    }

    fn node_body(&mut self, distinct: bool) -> Result<Draft> {
        if self.eat("!") {
            let mut refs = Refs::new();
            self.operand_list(&mut refs)?;
            return Ok(Md { distinct, ..Md::tuple(&refs) }.into());
        }
        let token = self.token();
        let kind = Some(token.bare()).filter(|_| token.kind == Kind::MetaName);
        let kind = kind.and_then(MdKind::from_name).ok_or_else(|| self.expected("a metadata node"))?;
        self.skip(token.text.len());
        self.expect("(")?;
        match kind {
            MdKind::Expression => self.dwarf_expression(),
            MdKind::GenericNode => self.generic_node(distinct),
            _ => self.node_fields(token, kind, distinct),
        }
    }

    fn operand_list(&mut self, refs: &mut Refs) -> Result<()> {
        self.expect("{")?;
        self.list("}", |parser| parser.metadata_or_null().map(|operand| refs.push(operand)))?;
        if refs.len() > Md::MAX_REFS { Err(self.fault("the node before this has too many operands")) } else { Ok(()) }
    }

    fn dwarf_expression(&mut self) -> Result<Draft> {
        let mut elements = SmallVec::<[u64; 8]>::new();
        self.list(")", |parser| {
            let is_encoding = parser.rest.starts_with(b"DW_ATE_");
            let names = if is_encoding { &dwarf_names::ENCODINGS } else { &dwarf_names::OPERATIONS };
            parser.name_or_number::<u64>(names).map(|element| elements.push(element))
        })?;
        Ok(Draft::expression(elements))
    }

    fn generic_node(&mut self, distinct: bool) -> Result<Draft> {
        let (mut tag, mut refs): (u32, Refs) = (0, smallvec![MdId::NULL]);
        self.list(")", |parser| {
            if parser.eat("tag:") {
                tag = parser.name_or_number(&dwarf_names::TAGS)?;
            } else if parser.eat("header:") {
                refs[0] = parser.string_field(false)?;
            } else {
                parser.expect("operands:")?;
                parser.operand_list(&mut refs)?;
            }
            Ok(())
        })?;
        Ok(Md { kind: MdKind::GenericNode, distinct, refs: &refs, words: &[tag] }.into())
    }

    fn node_fields(&mut self, node: Token, kind: MdKind, distinct: bool) -> Result<Draft> {
        let fields = schema::fields(kind);
        let (mut contents, mut given) = ([0; MAX_FIELDS], 0u32);
        let mut old_flags = SUBPROGRAM_DEFINITION;
        // Fields mostly come in the schema's order, so the search starts after the last one.
        let mut next = 0;
        self.list(")", |parser| {
            let (start, len) = (parser.offset(), name_len(parser.rest));
            let label = match parser.rest.get(..=len) {
                Some(text @ [_, .., b':']) => Token { kind: Kind::Label, start, text },
                _ => parser.token(),
            };
            if label.kind != Kind::Label {
                return Err(parser.expected("a field such as `name:`"));
            }
            parser.skip(label.text.len());
            let position = |fields: &[Field]| fields.iter().position(|field| field.name.as_bytes() == label.bare());
            let found = position(&fields[next..]).map(|skipped| next + skipped).or_else(|| position(fields));
            let Some(index) = found else {
                if kind == MdKind::Subprogram && parser.old_subprogram_field(label, &mut old_flags)? {
                    return Ok(());
                }
                return Err(Fault::at(label.start, format!("{} has no field {}", shown(node), shown(label))));
            };
            if given >> index & 1 != 0 {
                return Err(Fault::at(label.start, format!("{} is given twice", shown(label))));
            }
            (contents[index], given, next) = (parser.field(&fields[index])?, given | 1 << index, index + 1);
            Ok(())
        })?;
        for (index, field) in fields.iter().enumerate().filter(|(index, _)| given >> index & 1 == 0) {
            let missing = || Fault::at(node.start, format!("{} needs the field `{}:`", shown(node), field.name));
            contents[index] =
                if field.ty == FieldType::SubprogramFlags { old_flags } else { field.default.ok_or_else(missing)? };
        }
        let draft = Draft::with_fields(kind, distinct, &contents);
        if kind == MdKind::Location && contents[0] == 0 {
            return Err(Fault::at(node.start, format!("the scope of {} cannot be null", shown(node))));
        }
        let is_definition = || kind == MdKind::Subprogram && draft.view().field("spFlags") & SUBPROGRAM_DEFINITION != 0;
        if !distinct && (matches!(kind, MdKind::AssignId | MdKind::CompileUnit) || is_definition()) {
            return Err(Fault::at(node.start, format!("this {} must be `distinct`", shown(node))));
        }
        Ok(draft)
    }

    /// Reads one of the fields that `spFlags` has replaced, if `label` names one.
    fn old_subprogram_field(&mut self, label: Token, flags: &mut u64) -> Result<bool> {
        let (mask, bits) = match label.bare() {
            b"virtuality" => (3, self.name_or_number(&dwarf_names::VIRTUALITIES)?),
            b"isLocal" => (4, self.bool_field()? * 4),
            b"isDefinition" => (SUBPROGRAM_DEFINITION, self.bool_field()? * SUBPROGRAM_DEFINITION),
            b"isOptimized" => (16, self.bool_field()? * 16),
            _ => return Ok(false),
        };
        *flags = *flags & !mask | bits & mask;
        Ok(true)
    }

    fn field(&mut self, field: &Field) -> Result<u64> {
        let is_number = matches!(self.first(), b'0'..=b'9' | b'-');
        let node = match field.ty {
            FieldType::String => self.string_field(field.name == "source")?,
            FieldType::Size if self.eat("0") => MdId::NULL,
            FieldType::Size | FieldType::Bound if is_number => {
                let number = self.integer(TypeId::I64)?;
                self.module.metadata.add(Draft::value(number))
            }
            FieldType::ExpressionBound if is_number => {
                let number: i64 = self.expect_keyword("a 64-bit number", parsed)?;
                self.staging.add(Draft::expression([dwarf::CONSTS, number as u64]).view(), &mut self.module.metadata)
            }
            FieldType::Node | FieldType::Size | FieldType::Bound | FieldType::ExpressionBound => {
                self.metadata_or_null()?
            }
            ty => return self.plain_field(ty),
        };
        Ok(node.0.into())
    }

    fn plain_field(&mut self, ty: FieldType) -> Result<u64> {
        let number: u32 = match (ty, dwarf_names::of_field(ty)) {
            (FieldType::Bool, _) => return self.bool_field(),
            (FieldType::U64, _) => return self.number(),
            (FieldType::I32, _) => self.expect_keyword("a 32-bit number", parsed::<i32>)? as u32,
            (FieldType::OptionalU32, _) => self.number::<u32>()?.wrapping_add(1),
            (FieldType::BigInt, _) => {
                // One bit more than the size, for the sign. LLVM, too, takes the width from the value.
                let number = self.big_integer()?;
                let bits = u32::try_from((number.bits() + 1).next_multiple_of(64)).ok().filter(|&bits| bits <= 1 << 23);
                let ty = self.module.types.int(bits.ok_or_else(|| self.fault("the number before this is too large"))?);
                self.big_constant(ty, &number).0
            }
            (FieldType::EnumKind, Some(names)) => self.name_or_number::<u32>(names)?.wrapping_add(1),
            (FieldType::Flags | FieldType::SubprogramFlags, Some(names)) => {
                let mut flags: u32 = self.name_or_number(names)?;
                while self.eat("|") {
                    flags |= self.name_or_number::<u32>(names)?;
                }
                flags
            }
            (_, Some(names)) => self.name_or_number(names)?,
            (_, None) => self.number()?,
        };
        Ok(number.into())
    }

    fn bool_field(&mut self) -> Result<u64> {
        self.expect_keyword("`true` or `false`", parsed::<bool>).map(u64::from)
    }

    fn string_field(&mut self, keeps_empty: bool) -> Result<MdId> {
        let bytes = self.bytes()?;
        Ok(if bytes.is_empty() && !keeps_empty { MdId::NULL } else { self.module.metadata.add(Draft::string(&bytes)) })
    }

    fn name_or_number<T: From<u32> + TryFrom<u64>>(&mut self, names: &Spellings) -> Result<T> {
        if self.first().is_ascii_digit() && decimal(self.word()).is_some() {
            return self.number();
        }
        let number = self.keyword(|word| names.number(word)).map(T::from);
        number.ok_or_else(|| self.expected(&format!("a name such as `{}{}`", names.prefix, names.entries[1].0)))
    }
}
