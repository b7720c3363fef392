//! Metadata: references, attachments, and the numbered nodes.

use std::mem::take;

use irmill_ir::metadata::dwarf;
use irmill_ir::metadata::schema::{FieldType, MAX_FIELDS};
use irmill_ir::spelling::{is_name_byte, write_escape};
use irmill_ir::{Attachments, Md, MdId, MdKind, NamedMetadata, TypeId, Value};

use super::Printer;
use super::plans::{Plan, PlannedField};
use crate::dwarf_names;
use crate::spellings::Spellings;

impl Printer<'_> {
    /// A node by its number; anything else, and expressions, in full.
    #[inline]
    pub(super) fn metadata(&mut self, id: MdId) -> &mut Self {
        if let Some(number) = self.node_number(id) {
            return self.put("!").number(number);
        }
        let node = self.module.metadata.get(id);
        match (node.as_string(), node.as_value()) {
            (Some(bytes), _) => self.put("!").quoted(bytes),
            (_, Some(value)) => self.typed_constant(value),
            _ if node.kind == MdKind::Null => self.put("null"),
            _ => self.dwarf_expression(node),
        }
    }

    /// Numbers a node when it is first met, and then all that it refers to, depth first.
    #[inline]
    pub(super) fn node_number(&mut self, id: MdId) -> Option<u32> {
        self.nodes.get(id.0).or_else(|| {
            self.number_from(id);
            self.nodes.get(id.0)
        })
    }

    fn number_from(&mut self, root: MdId) {
        self.unnumbered_nodes.push(root);
        while let Some(id) = self.unnumbered_nodes.pop() {
            if self.nodes.get(id.0).is_some() {
                continue;
            }
            let node = self.module.metadata.get(id);
            if node.kind >= MdKind::Tuple && node.kind != MdKind::Expression {
                self.nodes.meet(id.0);
                let first = Plan::of(node.kind).numbered_first.iter().filter_map(|&place| node.refs.get(place));
                let is_new = |part: &&MdId| **part != MdId::NULL && self.nodes.get(part.0).is_none();
                first.chain(node.refs).rev().filter(is_new).for_each(|&part| self.unnumbered_nodes.push(part));
            }
        }
    }

    fn metadata_name(&mut self, name: &[u8]) -> &mut Self {
        self.put("!");
        for (index, &byte) in name.iter().enumerate() {
            if is_name_byte(byte) && !(index == 0 && byte.is_ascii_digit()) {
                self.out.push(byte);
            } else {
                write_escape(&mut self.out, byte);
            }
        }
        self
    }

    /// Each has `gap` before it.
    #[inline]
    pub(super) fn attachments(&mut self, list: Attachments, gap: &str) -> &mut Self {
        let metadata = &self.module.metadata;
        if list != Attachments::NONE {
            for attachment in metadata.attachments(list) {
                self.put(gap)
                    .metadata_name(metadata.attachment_name(attachment.kind))
                    .put(" ")
                    .metadata(attachment.node);
            }
        }
        self
    }

    pub(super) fn named_metadata(&mut self, named: &NamedMetadata) {
        self.metadata_name(self.module.strings.get(named.name)).put(" = !").operand_list(&named.nodes);
    }

    fn operand_list(&mut self, operands: &[MdId]) -> &mut Self {
        self.put("{").joined(operands, ", ", |printer, &operand| _ = printer.metadata(operand)).put("}")
    }

    pub(super) fn nodes(&mut self) {
        self.section(0..self.nodes.order.len(), |printer, number| {
            let node = printer.module.metadata.get(MdId(printer.nodes.order[number]));
            printer.put("!").number(number).put(" = ").put_if(node.distinct, "distinct ").put("!");
            match node.kind {
                MdKind::Tuple => printer.operand_list(node.refs),
                MdKind::GenericNode => printer.generic_node(node),
                _ => printer.put(node.kind.name()).put("(").fields(node).put(")"),
            };
        });
    }

    fn generic_node(&mut self, node: Md) -> &mut Self {
        let tag = node.words.first().copied().unwrap_or(0);
        self.put("GenericDINode(tag: ").name_or_number(&dwarf_names::TAGS, tag.into());
        let (&header, operands) = node.refs.split_first().unwrap_or((&MdId::NULL, &[]));
        if let Some(header) = self.module.metadata.get(header).as_string() {
            self.put(", header: ").quoted(header);
        }
        if !operands.is_empty() {
            self.put(", operands: ").operand_list(operands);
        }
        self.put(")")
    }

    fn dwarf_expression(&mut self, node: Md) -> &mut Self {
        let (mut operation, mut arguments) = (0, 0);
        self.put("!DIExpression(").joined(node.operations(), ", ", |printer, element| {
            match arguments {
                0 => printer.name_or_number(&dwarf_names::OPERATIONS, element),
                1 if operation == dwarf::CONVERT => printer.name_or_number(&dwarf_names::ENCODINGS, element),
                _ => printer.number(element),
            };
            (operation, arguments) =
                if arguments == 0 { (element, dwarf::argument_count(element)) } else { (operation, arguments - 1) };
        });
        self.put(")")
    }

    fn name_or_number(&mut self, names: &Spellings, number: u64) -> &mut Self {
        match names.name(number) {
            Some(name) => self.put(names.prefix).put(name),
            None => self.number(number),
        }
    }

    fn fields(&mut self, node: Md) -> &mut Self {
        let (plan, mut contents, mut is_first) = (Plan::of(node.kind), [0; MAX_FIELDS], true);
        contents.iter_mut().zip(node.fields()).for_each(|(content, (_, stored))| *content = stored);
        for &PlannedField { ref field, index, label, is_always_printed } in &plan.fields {
            let content = contents[index];
            let is_zero = || self.field_number(content).is_some_and(|value| self.module.is_zero(value));
            let is_default = Some(content) == field.default || field.ty == FieldType::Size && is_zero();
            if !is_default || is_always_printed.is_some_and(|holds| holds(node)) {
                plan.labels.write(&mut self.out, label.without_first(if take(&mut is_first) { 2 } else { 0 }));
                self.field(node, field.ty, content);
            }
        }
        self
    }

    /// The `i64` constant that a field refers to.
    fn field_number(&self, content: u64) -> Option<Value> {
        let value = self.module.metadata.get(MdId(content as u32)).as_value()?;
        (self.module.constant_type(value) == TypeId::I64 && self.module.as_int(value).is_some()).then_some(value)
    }

    fn field(&mut self, node: Md, ty: FieldType, content: u64) -> &mut Self {
        let id = MdId(content as u32);
        match (ty, dwarf_names::of_field(ty)) {
            (FieldType::String, _) => self.quoted(self.module.metadata.get(id).as_string().unwrap_or_default()),
            (FieldType::Size | FieldType::Bound, _) if let Some(number) = self.field_number(content) => {
                self.integer(number, ty == FieldType::Bound)
            }
            (FieldType::ExpressionBound, _) if let Some(number) = self.constant_expression(id) => self.number(number),
            (FieldType::Node | FieldType::Size | FieldType::Bound | FieldType::ExpressionBound, _) => self.metadata(id),
            (FieldType::Bool, _) => self.put(if content == 0 { "false" } else { "true" }),
            (FieldType::I32, _) => self.number(content as i32),
            (FieldType::OptionalU32, _) => self.number(content - 1),
            (FieldType::BigInt, _) => self.integer(Value(content as u32), node.field("isUnsigned") == 0),
            (FieldType::EnumKind, Some(names)) => self.name_or_number(names, content - 1),
            (FieldType::Flags | FieldType::SubprogramFlags, Some(names)) if content != 0 => {
                self.bit_names(names, content, " | ")
            }
            (FieldType::SubprogramFlags, _) | (_, None) => self.number(content),
            (_, Some(names)) => self.name_or_number(names, content),
        }
    }

    fn constant_expression(&self, id: MdId) -> Option<i64> {
        let node = self.module.metadata.get(id);
        let mut elements = node.operations();
        let is_constant =
            node.kind == MdKind::Expression && elements.len() == 2 && elements.next() == Some(dwarf::CONSTS);
        elements.next().filter(|_| is_constant).map(|number| number as i64)
    }
}
