//! From a module to bitcode. The entry point is [`write`].
//!
//! Only what the globals and named metadata reach is written, numbered in the order in which it is met, so the bytes do
//! not depend on ids or on what else the module's tables hold. A first walk over the bodies finds the metadata. Types,
//! attributes and other small tables are numbered while the rest is written, and are then put in front of it.

mod abbreviations;
mod attributes;
mod constants;
mod function;
mod globals;
mod instructions;
mod metadata;
mod numbering;
mod types;

use irmill_ir::{AttachmentKind, AttrList, Module, Shape, StrId};

use crate::format::codes::{block, entry, identification, module as record};
use crate::format::{MAGIC, MODULE_VERSION};
use crate::stream::{Abbreviations, Output};
use numbering::Numbering;

const PRODUCER: &str = concat!("irmill ", env!("CARGO_PKG_VERSION"));

/// The bitcode of a valid module.
pub fn write(module: &Module) -> Vec<u8> {
    let mut head = Output::default();
    head.fixed(u32::from_le_bytes(MAGIC).into(), 32);
    head.enter(block::IDENTIFICATION);
    head.text_record(identification::PRODUCER, PRODUCER.as_bytes());
    head.record(identification::EPOCH, &[0]);
    head.leave();
    head.enter(block::MODULE);
    head.record(record::VERSION, &[MODULE_VERSION]);
    head.info(&abbreviations::ALL);

    let shapes = module.shapes();
    let mut writer = Writer::new(module, &shapes, head.continuation(expected_size(module)));
    writer.contents();
    let contents = std::mem::replace(&mut writer.out, head);
    writer.tables();
    let Writer { mut out, string_table, .. } = writer;
    out.append(contents);
    out.leave();

    out.enter(block::STRING_TABLE);
    out.blob(None, entry::STRING_TABLE, &[], &string_table.parts);
    out.leave();
    out.into_bytes()
}

/// Seldom too low, so that the output is not moved as it grows.
fn expected_size(module: &Module) -> usize {
    4096 + 16 * module.instruction_count() + 48 * module.metadata.count() + 160 * module.order.len()
}

struct Writer<'a> {
    module: &'a Module,
    out: Output,
    shapes: &'a [Shape],
    /// The record being put together.
    fields: Vec<u64>,
    string_table: globals::StringTable<'a>,

    types: types::Table,
    values: constants::Table,
    nodes: metadata::Table<'a>,
    attribute_lists: Numbering<AttrList>,
    attachment_kinds: Numbering<AttachmentKind>,
    bundle_tags: Numbering<StrId>,
    sync_scopes: Numbering<u16>,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, shapes: &'a [Shape], out: Output) -> Self {
        Self {
            module,
            out,
            shapes,
            fields: Vec::with_capacity(256),
            string_table: Default::default(),
            types: types::Table::new(module),
            values: constants::Table::new(module),
            nodes: metadata::Table::new(module),
            attribute_lists: Numbering::default(),
            attachment_kinds: Numbering::default(),
            bundle_tags: Numbering::default(),
            // LLVM expects `singlethread` first, and the whole system second.
            sync_scopes: [1, 0].into_iter().collect(),
        }
    }

    /// Everything after the tables. It ends with a block.
    fn contents(&mut self) {
        let globals = self.number_globals();
        self.find_metadata(&globals);
        self.number_constants();
        self.globals(&globals);
        self.constant_block();
        self.metadata_block(&globals);
        self.values.keep_constants();
        let mut locals = function::Locals::new(self.module, self.shapes);
        self.module.definitions().for_each(|id| self.function_block(id, &mut locals));
    }

    /// The tables that `contents` has numbered. They end with a block.
    fn tables(&mut self) {
        let module = self.module;
        self.number_attribute_types();
        self.type_block();
        self.attribute_blocks();

        // LLVM prints attachments in the order in which their kinds are declared.
        let mut kinds: Vec<_> = self.attachment_kinds.keys().iter().copied().zip(0..).collect();
        kinds.sort_unstable();
        self.out.enter(block::ATTACHMENT_KINDS);
        for (kind, number) in kinds {
            self.fields.push(number);
            self.push_text(module.metadata.attachment_name(kind));
            self.emit_plain(entry::ATTACHMENT_KIND);
        }
        self.out.leave();

        if !self.bundle_tags.keys().is_empty() {
            self.out.enter(block::BUNDLE_TAGS);
            for &tag in self.bundle_tags.keys() {
                self.out.text_record(entry::BUNDLE_TAG, module.strings.get(tag));
            }
            self.out.leave();
        }

        self.out.enter(block::SYNC_SCOPES);
        for &scope in self.sync_scopes.keys() {
            self.out.text_record(entry::SYNC_SCOPE, module.strings.get(module.sync_scopes[usize::from(scope)]));
        }
        self.out.leave();
    }

    #[inline]
    fn push(&mut self, field: impl Into<u64>) {
        self.fields.push(field.into());
    }

    #[inline]
    fn push_text(&mut self, text: &[u8]) {
        self.fields.extend(text.iter().map(|&byte| u64::from(byte)));
    }

    /// Writes the fields that were pushed.
    #[inline]
    fn emit(&mut self, block: &Abbreviations, code: u32) {
        self.out.abbreviated(block, code, &self.fields);
        self.fields.clear();
    }

    fn emit_plain(&mut self, code: u32) {
        self.out.record(code, &self.fields);
        self.fields.clear();
    }
}
