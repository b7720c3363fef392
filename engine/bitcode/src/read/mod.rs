//! From bitcode to a module. The entry point is [`read`].
//!
//! Every id in the result is in range, every block ends in a terminator, and every instruction has the operands that
//! its opcode calls for. Whether their types agree is left to the verifier.

mod attributes;
mod constants;
mod expressions;
mod file;
mod function;
mod globals;
mod instructions;
mod metadata;
mod nodes;
mod types;

use irmill_ir::{AttachmentKind, AttrList, AttrSet, GlobalId, Module, StrId, TypeId, Value, upgrade};
use rustc_hash::FxHashMap;

pub use file::{WRAPPER_MAGIC, is_bitcode};

use crate::ReadError;
use crate::error::Result;
use crate::format::codes::{block, entry, module};
use crate::format::{MODULE_VERSION, globals::LAYOUTS};
use crate::stream::{Entry, Fields, INFO_BLOCK, Input};

/// Reads one module, and brings the spellings of LLVM 14 to 21 up to date. It is not verified.
pub fn read(bytes: &[u8]) -> std::result::Result<Module, ReadError> {
    let (start, stream) = file::stream(bytes)?;
    let mut input = Input::new(stream);
    let module = file::survey(&mut input).and_then(|contents| {
        input = Input::new(stream);
        while input.next()? != Some(Entry::Block(block::MODULE)) {
            input.skip();
        }
        Reader::new(contents, stream.len()).module(&mut input)
    });
    module.map_err(|fault| ReadError { offset: start + input.offset(), cause: *fault.0 })
}

/// The module so far, and what each of the file's numbers stands for in it.
struct Reader<'a> {
    module: Module,
    file: file::Contents<'a>,
    /// How many more bytes may be made that the file does not spell out one by one.
    allowance: usize,

    types: Vec<TypeId>,
    /// By group id: the position in a list, and the set.
    attribute_groups: FxHashMap<u64, (usize, AttrSet)>,
    attribute_lists: Vec<AttrList>,
    sections: Vec<StrId>,
    gc_names: Vec<StrId>,
    bundle_tags: Vec<StrId>,
    sync_scopes: Vec<u16>,
    attachment_kinds: FxHashMap<u64, AttachmentKind>,
    /// The module's values and metadata, followed by those of the function being read.
    values: Vec<Typed>,
    metadata: metadata::Numbering,

    global_links: Vec<globals::Link>,
    /// The functions whose bodies are still to come, in order.
    awaited: std::collections::VecDeque<GlobalId>,
    compounds: expressions::Compounds,
    text: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Typed {
    value: Value,
    ty: TypeId,
}

/// The entry that a field numbers.
#[inline]
fn numbered<T: Copy>(table: &[T], number: u64, what: &str) -> Result<T> {
    match usize::try_from(number).ok().and_then(|index| table.get(index)) {
        Some(&entry) => Ok(entry),
        None => Err(undefined(what, number)),
    }
}

#[cold]
fn undefined(what: &str, number: u64) -> crate::error::Fault {
    fault!("{what} {number} is not defined")
}

/// The entry that a field numbers from one, or the default for zero.
#[inline]
fn optionally_numbered<T: Copy + Default>(table: &[T], number: u64, what: &str) -> Result<T> {
    number.checked_sub(1).map_or(Ok(T::default()), |number| numbered(table, number, what))
}

#[inline]
fn keyword<T>(from_code: impl Fn(u64) -> Option<T>, code: u64, what: &str) -> Result<T> {
    match from_code(code) {
        Some(keyword) => Ok(keyword),
        None => Err(undefined(what, code)),
    }
}

fn bytes_of<'a>(buffer: &'a mut Vec<u8>, characters: &[u64]) -> &'a [u8] {
    buffer.clear();
    buffer.extend(characters.iter().map(|&character| character as u8));
    buffer
}

impl<'a> Reader<'a> {
    fn new(file: file::Contents<'a>, size: usize) -> Self {
        Self {
            module: Module::default(),
            file,
            allowance: size.saturating_mul(64).saturating_add(16 << 20),
            types: Vec::new(),
            attribute_groups: FxHashMap::default(),
            attribute_lists: Vec::new(),
            sections: Vec::new(),
            gc_names: Vec::new(),
            bundle_tags: Vec::new(),
            sync_scopes: Vec::new(),
            attachment_kinds: FxHashMap::default(),
            values: Vec::new(),
            metadata: metadata::Numbering::default(),
            global_links: Vec::new(),
            awaited: Default::default(),
            compounds: expressions::Compounds::default(),
            text: Vec::new(),
        }
    }

    fn module(mut self, input: &mut Input) -> Result<Module> {
        // Names of locals and types come on top of those in the table.
        let bytes = self.file.string_table.len();
        self.module.strings.make_room(bytes / 16, bytes + bytes / 2);
        let mut scratch = function::Scratch::default();
        while let Some(entry) = input.next()? {
            match entry {
                Entry::Record(code) => self.module_record(code, input.fields())?,
                Entry::Block(INFO_BLOCK) => input.read_info()?,
                Entry::Block(block::TYPES) => self.type_block(input)?,
                Entry::Block(block::CONSTANTS) => self.constant_block(input)?,
                Entry::Block(block::METADATA) => {
                    // The functions' own nodes and locations seldom take more than this block's.
                    let bytes = input.remaining() / 8;
                    self.module.metadata.make_room(bytes / 4, bytes);
                    self.metadata_block(input, false)?;
                }
                Entry::Block(block::FUNCTION) => self.function_block(input, &mut scratch)?,
                Entry::Block(
                    id @ (block::ATTRIBUTE_GROUPS
                    | block::ATTRIBUTE_LISTS
                    | block::ATTACHMENT_KINDS
                    | block::BUNDLE_TAGS
                    | block::SYNC_SCOPES),
                ) => input.records(|code, fields| self.table_record(id, code, fields))?,
                Entry::Block(_) => input.skip(),
            }
        }
        self.finish_globals()?;
        if self.compounds.saw_retired {
            upgrade::retired_expressions(&mut self.module).map_err(|error| fault!("{error}"))?;
        }
        upgrade::module(&mut self.module, upgrade::Source::Bitcode).map_err(|error| fault!("{error}"))?;
        Ok(self.module)
    }

    fn module_record(&mut self, code: u32, mut fields: Fields) -> Result {
        match code {
            module::VERSION if fields.next()? != MODULE_VERSION => {
                return Err(self.file.too_old("an old module format"));
            }
            module::TRIPLE => self.module.triple = self.string(fields.rest()),
            module::SOURCE_FILENAME => self.module.source_filename = self.string(fields.rest()),
            module::DATA_LAYOUT => {
                let text = String::from_utf8_lossy(bytes_of(&mut self.text, fields.rest()));
                ensure!(self.module.data_layout() == StrId::EMPTY, "the module has two data layouts");
                self.module.set_data_layout(&text).map_err(|error| fault!("{}", error.to_string().escape_debug()))?;
            }
            module::ASM => {
                let ended = bytes_of(&mut self.text, fields.rest()).last().is_none_or(|&last| last == b'\n');
                self.text.extend((!ended).then_some(b'\n'));
                self.module.asm = self.module.strings.add(&self.text);
            }
            module::SECTION | module::GC => {
                let name = self.string(fields.rest());
                if code == module::GC { &mut self.gc_names } else { &mut self.sections }.push(name);
            }
            module::COMDAT => self.comdat(fields)?,
            _ => {
                if let Some(layout) = LAYOUTS.iter().find(|layout| layout.code == code) {
                    self.global(layout, fields)?;
                }
            }
        }
        Ok(())
    }

    fn table_record(&mut self, block: u32, code: u32, mut fields: Fields) -> Result {
        match (block, code) {
            (block::ATTRIBUTE_GROUPS, entry::ATTRIBUTE_GROUP) => self.attribute_group(fields)?,
            (block::ATTRIBUTE_LISTS, entry::ATTRIBUTE_LIST) => self.attribute_list(fields)?,
            (block::ATTACHMENT_KINDS, entry::ATTACHMENT_KIND) => self.attachment_kind(fields.next()?, fields.rest()),
            (block::BUNDLE_TAGS, entry::BUNDLE_TAG) => {
                let tag = self.string(fields.rest());
                self.bundle_tags.push(tag);
            }
            (block::SYNC_SCOPES, entry::SYNC_SCOPE) => {
                ensure!(self.sync_scopes.len() < 256, "the module has more than 256 synchronization scopes");
                self.sync_scopes.extend(self.module.sync_scope(bytes_of(&mut self.text, fields.rest())));
            }
            _ => bail!("unknown record {code} in block {block}"),
        }
        Ok(())
    }

    fn string(&mut self, characters: &[u64]) -> StrId {
        self.module.strings.add(bytes_of(&mut self.text, characters))
    }

    /// Accounts for memory that a few bits of the file ask for.
    fn spend(&mut self, bytes: u64) -> Result {
        let left = usize::try_from(bytes).ok().and_then(|bytes| self.allowance.checked_sub(bytes));
        self.allowance = left.ok_or_else(|| fault!("the module expands to far more than its size"))?;
        Ok(())
    }

    #[inline]
    fn ty(&self, fields: &mut Fields) -> Result<TypeId> {
        numbered(&self.types, fields.next()?, "type")
    }

    fn constant(&self, number: u64) -> Result<Typed> {
        let typed = numbered(&self.values, number, "value")?;
        ensure!(typed.value.is_const(), "value {number} is not a constant");
        Ok(typed)
    }
}
