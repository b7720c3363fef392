//! Metadata blocks, and the numbering of what is in them.
//!
//! Nodes get consecutive ids as they are read, so the id of one that is still to come is known beforehand.

use irmill_ir::metadata::Draft;
use irmill_ir::{Attachment, BodyBuilder, GlobalId, Md, MdId, MdKind, NamedMetadata, TypeId};
use smallvec::SmallVec;

use super::{Reader, numbered, undefined};
use crate::error::Result;
use crate::format::codes::{entry, metadata};
use crate::format::nodes::{EXPRESSION_VERSION, LAYOUTS};
use crate::stream::{Fields, Input};

/// What a metadata number stands for.
#[derive(Clone, Copy)]
pub enum Item {
    Node(MdId),
    /// The number of an argument or instruction.
    Local(u32),
    /// A `DIArgList`: the start and end of its items in `Numbering::lists`.
    List(u32, u32),
}

#[derive(Default)]
pub struct Numbering {
    pub items: Vec<Item>,
    pub lists: Vec<Item>,
    /// One more than the highest number that was mentioned ahead of its definition.
    promised: u64,
    /// Sizes from before they were nodes: the node, the place among its references, and the size.
    pub plain_sizes: Vec<(MdId, usize, u64)>,
}

impl Reader<'_> {
    pub(super) fn metadata_block(&mut self, input: &mut Input, in_function: bool) -> Result {
        let (layouts, mut name) = (&*LAYOUTS, None);
        while let Some(code) = input.next_record()? {
            let mut fields = input.fields();
            match code {
                metadata::STRINGS => self.strings(fields, input.blob())?,
                metadata::STRING => {
                    let draft = Draft::string(super::bytes_of(&mut self.text, fields.rest()));
                    self.define_unique(draft);
                }
                metadata::VALUE => self.wrapped_value(fields, in_function)?,
                metadata::ARG_LIST if in_function => self.arg_list(fields)?,
                metadata::TUPLE | metadata::DISTINCT_TUPLE => {
                    let refs = self.refs(fields.rest())?;
                    self.define_unique(Md { distinct: code != metadata::TUPLE, ..Md::tuple(&refs) }.into());
                }
                metadata::EXPRESSION => {
                    if fields.next()? & !1 != EXPRESSION_VERSION {
                        return Err(self.file.too_old("an old form of DIExpression"));
                    }
                    self.define(Draft::expression(fields.rest().iter().copied()).view());
                }
                metadata::GENERIC_NODE => {
                    let (distinct, tag, _version) = (fields.flag()?, fields.word()?, fields.next()?);
                    let refs = self.refs(fields.rest())?;
                    ensure!(!refs.is_empty(), "a GenericDINode has no header");
                    self.define(Md { kind: MdKind::GenericNode, distinct, refs: &refs, words: &[tag] });
                }
                metadata::NAME => name = Some(self.string(fields.rest())),
                metadata::NAMED_NODES => {
                    let name = name.take().ok_or_else(|| fault!("named metadata has no name"))?;
                    let nodes = fields.rest().iter().map(|&number| self.node_ahead(number)).collect::<Result<_>>()?;
                    self.module.named_metadata.push(NamedMetadata { name, nodes });
                }
                metadata::GLOBAL_ATTACHMENTS => {
                    let global = self.constant(fields.next()?)?.value.as_global();
                    let global = global.ok_or_else(|| fault!("metadata is attached to a constant"))?;
                    let mut attachments = Vec::new();
                    self.attachments(fields.rest(), &mut attachments)?;
                    self.module.global_mut(global).attachments = self.module.metadata.add_attachments(&attachments);
                }
                entry::ATTACHMENT_KIND => self.attachment_kind(fields.next()?, fields.rest()),
                metadata::INDEX | metadata::INDEX_OFFSET => {}
                _ => {
                    let layout = layouts.of_code(code).ok_or_else(|| fault!("unknown metadata record {code}"))?;
                    self.debug_node(layout, fields)?;
                }
            }
        }
        self.check_promises()?;
        for (node, place, size) in std::mem::take(&mut self.metadata.plain_sizes) {
            let size = Draft::value(self.module.int(TypeId::I64, size.into()));
            let size = self.module.metadata.add(size);
            self.module.metadata.set_ref(node, place, size);
        }
        Ok(())
    }

    fn has_promises(&self) -> bool {
        self.metadata.promised > self.metadata.items.len() as u64
    }

    fn check_promises(&mut self) -> Result {
        if self.has_promises() {
            return Err(undefined("metadata node", self.metadata.promised - 1));
        }
        self.metadata.promised = 0;
        Ok(())
    }

    /// Gives the next number to a node. LLVM writes no node twice, so it is not looked for.
    #[inline]
    pub(super) fn define(&mut self, node: Md) {
        self.metadata.items.push(Item::Node(self.module.metadata.push(node)));
    }

    /// Like `define`, for the kinds of node whose identity passes rely on, whoever wrote the file.
    fn define_unique(&mut self, draft: Draft) {
        let count = self.module.metadata.count();
        let node = self.module.metadata.add(draft);
        self.metadata.items.push(Item::Node(node));
        if self.module.metadata.count() == count && self.has_promises() {
            // A spare copy keeps the ids in step with the numbers.
            let spare = Draft::from(self.module.metadata.get(node));
            self.module.metadata.push(spare.view());
        }
    }

    fn strings(&mut self, mut fields: Fields, blob: &[u8]) -> Result {
        let (count, offset) = (fields.word()? as usize, fields.word()? as usize);
        let parts = blob.split_at_checked(offset).filter(|(lengths, _)| count <= lengths.len() * 8 / 6);
        let (lengths, mut text) = parts.ok_or_else(|| fault!("the lengths of the metadata strings are cut short"))?;
        for len in Input::packed_numbers(lengths).take(count) {
            let string = usize::try_from(len).ok().and_then(|len| text.split_off(..len));
            self.define_unique(Draft::string(string.ok_or_else(|| fault!("the metadata strings are cut short"))?));
        }
        Ok(())
    }

    fn wrapped_value(&mut self, mut fields: Fields, in_function: bool) -> Result {
        let (_, number) = (self.ty(&mut fields)?, fields.word()?);
        if in_function && self.values.get(number as usize).is_none_or(|typed| !typed.value.is_const()) {
            self.check_promises()?;
            self.metadata.items.push(Item::Local(number));
        } else {
            self.define_unique(Draft::value(self.constant(number.into())?.value));
        }
        Ok(())
    }

    fn arg_list(&mut self, fields: Fields) -> Result {
        self.check_promises()?;
        let start = self.metadata.lists.len() as u32;
        for &number in fields.rest() {
            let item = self.item(number)?;
            let is_value = match item {
                Item::Node(node) => self.module.metadata.get(node).kind == MdKind::Value,
                Item::Local(_) => true,
                Item::List(..) => false,
            };
            ensure!(is_value, "a DIArgList holds something other than a value");
            self.metadata.lists.push(item);
        }
        self.metadata.items.push(Item::List(start, self.metadata.lists.len() as u32));
        Ok(())
    }

    #[inline]
    pub(super) fn item(&self, number: u64) -> Result<Item> {
        numbered(&self.metadata.items, number, "metadata node")
    }

    /// A node that has been read.
    #[inline]
    pub(super) fn node(&self, number: u64) -> Result<MdId> {
        match self.item(number)? {
            Item::Node(node) => Ok(node),
            _ => bail!("function-local metadata stands where a node must"),
        }
    }

    /// A node that may still be to come in this block.
    #[inline]
    pub(super) fn node_ahead(&mut self, number: u64) -> Result<MdId> {
        let Some(ahead) = number.checked_sub(self.metadata.items.len() as u64) else { return self.node(number) };
        self.metadata.promised = self.metadata.promised.max(number.saturating_add(1));
        // If this is out of range, the promise is found broken at the end of the block.
        Ok(MdId((self.module.metadata.count() as u32).wrapping_add(ahead as u32)))
    }

    /// A reference from a node: null, or one more than a number.
    #[inline]
    pub(super) fn reference(&mut self, field: u64) -> Result<MdId> {
        field.checked_sub(1).map_or(Ok(MdId::NULL), |number| self.node_ahead(number))
    }

    fn refs(&mut self, fields: &[u64]) -> Result<SmallVec<[MdId; 32]>> {
        ensure!(fields.len() <= Md::MAX_REFS, "a metadata node has over {} operands", Md::MAX_REFS);
        let mut refs = SmallVec::with_capacity(fields.len());
        for &field in fields {
            refs.push(self.reference(field)?);
        }
        Ok(refs)
    }

    pub(super) fn attachment_kind(&mut self, number: u64, name: &[u64]) {
        let kind = self.module.metadata.attachment_kind(super::bytes_of(&mut self.text, name));
        self.attachment_kinds.insert(number, kind);
    }

    /// Reads pairs of a kind and a node.
    #[inline(always)]
    fn attachments(&mut self, fields: &[u64], found: &mut Vec<Attachment>) -> Result {
        let (pairs, []) = fields.as_chunks() else { bail!("an attachment has no node") };
        found.clear();
        for &[kind, node] in pairs {
            let &kind = self.attachment_kinds.get(&kind).ok_or_else(|| undefined("attachment kind", kind))?;
            found.push(Attachment { kind, node: self.node_ahead(node)? });
        }
        Ok(())
    }

    /// Reads the attachments of a function and its instructions.
    pub(super) fn attachment_block(&mut self, input: &mut Input, function: GlobalId, body: &mut BodyBuilder) -> Result {
        let mut attachments = Vec::new();
        input.records(|code, mut fields| {
            ensure!(code == entry::ATTACHMENT, "unknown attachment record {code}");
            let position = if fields.len() % 2 == 1 { fields.optional() } else { None };
            self.attachments(fields.rest(), &mut attachments)?;
            self.check_promises()?;
            let module = &mut self.module;
            match position.map(|position| body.inst_at(position.try_into().ok()?)) {
                None => module.global_mut(function).attachments = module.metadata.add_attachments(&attachments),
                Some(Some(inst)) => body.attach(&mut module.metadata, inst, &attachments),
                Some(None) => bail!("metadata is attached to an instruction that does not exist"),
            }
            Ok(())
        })
    }
}
