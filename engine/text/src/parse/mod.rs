//! The reader. [`parse`] outlines the text, then reads types, attribute groups and metadata before whatever uses them.

mod attrs;
mod calls;
mod constants;
mod cursor;
mod error;
mod function;
mod globals;
mod instructions;
mod lexer;
mod metadata;
mod names;
mod outline;
mod staging;
mod types;

use irmill_ir::{AttrSet, BodyBuilder, ComdatId, Global, GlobalId, GlobalKind, Memo, Module, SignatureId, StrId};
use irmill_ir::{TypeId, Types, Value, VerifyError, upgrade};
use rustc_hash::FxHashMap;

use cursor::Phrases;
pub use error::ParseError;
use error::{Fault, shown};
use lexer::{BYTE_ORDER_MARK, Kind, blank_len, decimal};
use names::{Name, Names};
use outline::{Item, ItemKind};

type Result<T> = std::result::Result<T, Fault>;

/// Reads a module, upgrades old spellings, and verifies it.
pub fn parse(source: &[u8]) -> std::result::Result<Module, ParseError> {
    let start = if source.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK.len() } else { 0 };
    let read = || Parser::new(source, start, outline::outline(source, start)?).module();
    read().map_err(|fault| fault.locate(source))
}

/// What is known of a global while the text is read.
#[derive(Default)]
struct GlobalState {
    /// Where it is defined, or else where it was first used.
    offset: usize,
    /// Whether a use or the definition has given it its type.
    typed: bool,
}

struct Parser<'s> {
    source: &'s [u8],
    /// The text from the current token on.
    rest: &'s [u8],
    items: Vec<Item>,
    module: Module,
    /// How many types, constants and nodes enclose the token.
    depth: u32,
    /// Whether the type definition being read has typed pointers.
    skips_pointees: bool,
    /// Where the first constant expression is that LLVM 22 has only as an instruction.
    first_retired: Option<usize>,
    types: Names<types::NamedType>,
    comdats: Names<ComdatId>,
    groups: Names<AttrSet>,
    globals: Names<GlobalId>,
    global_states: Vec<GlobalState>,
    /// For each number, the node's position among the numbered ones.
    nodes: Names<u32>,
    /// The place of each name in the module's named metadata.
    named_positions: FxHashMap<StrId, usize>,
    staging: staging::Staging,
    locals: Names<function::Local>,
    /// By function, the label behind each `blockaddress` slot, and where it was named.
    taken_labels: FxHashMap<GlobalId, Vec<(Name, usize)>>,
    /// Those of the function that was read last.
    inst_offsets: Vec<usize>,
    expression_offsets: Vec<(Value, usize)>,
    asm: Vec<u8>,

    // These only save time.
    short_names: Memo<4, StrId>,
    known_types: Phrases<'s, TypeId>,
    known_attrs: Phrases<'s, AttrSet>,
    known_call_starts: Phrases<'s, calls::Start>,
    known_signatures: FxHashMap<Box<[u32]>, (SignatureId, TypeId)>,
}

impl<'s> Parser<'s> {
    fn new(source: &'s [u8], start: usize, items: Vec<Item>) -> Self {
        Self {
            source,
            rest: &source[start + blank_len(&source[start..])..],
            items,
            module: Module::default(),
            depth: 0,
            skips_pointees: false,
            first_retired: None,
            types: Names::default(),
            comdats: Names::default(),
            groups: Names::default(),
            globals: Names::default(),
            global_states: Vec::new(),
            nodes: Names::default(),
            named_positions: FxHashMap::default(),
            staging: staging::Staging::default(),
            locals: Names::default(),
            taken_labels: FxHashMap::default(),
            inst_offsets: Vec::new(),
            expression_offsets: Vec::new(),
            asm: Vec::new(),
            short_names: Default::default(),
            known_types: Default::default(),
            known_attrs: Default::default(),
            known_call_starts: Default::default(),
            known_signatures: Default::default(),
        }
    }

    fn module(mut self) -> Result<Module> {
        self.expect_item(0)?;
        self.each(&[ItemKind::Setting], Self::setting)?;
        self.module.asm = self.module.strings.add(&self.asm);
        upgrade::supply_layout(&mut self.module);
        self.declare_items()?;
        self.each(&[ItemKind::Type], Self::type_definition)?;
        self.each(&[ItemKind::AttrGroup], Self::attr_group)?;
        self.make_room_for_nodes();
        self.each(&[ItemKind::Node], Self::node_definition)?;
        self.staging.finish(&mut self.module.metadata);
        self.each(&[ItemKind::NamedMetadata], Self::named_metadata)?;
        let mut body = BodyBuilder::default();
        self.each(&[ItemKind::Global, ItemKind::Function], |parser| match parser.first() {
            b'@' => parser.variable_or_alias(),
            _ => parser.function(&mut body),
        })?;
        self.resolve_block_addresses(&mut body)?;
        if let Some(offset) = self.first_retired {
            upgrade::retired_expressions(&mut self.module).map_err(|error| Fault::at(offset, error.to_string()))?;
        }
        upgrade::module(&mut self.module, upgrade::Source::Text)
            .map_err(|error| Fault::at(self.items[0].start, error.to_string()))?;
        if irmill_ir::verify(&self.module).is_ok() {
            return Ok(self.module);
        }
        upgrade::mend_handwritten(&mut self.module);
        match irmill_ir::verify(&self.module) {
            Ok(()) => Ok(self.module),
            Err(error) => Err(Fault::at(self.offset_of(&error), error.to_string())),
        }
    }

    fn offset_of(mut self, error: &VerifyError) -> usize {
        let inst = error.global.zip(error.instruction).and_then(|(id, position)| self.inst_offset(id, position));
        let global = error.global.and_then(|id| Some(self.global_states.get(id.index())?.offset));
        let expression = error.constant.and_then(|value| self.expression_offsets.iter().find(|entry| entry.0 == value));
        let offset = inst.or(global).or(expression.map(|entry| entry.1));
        offset.unwrap_or(self.items.first().map_or(self.source.len(), |item| item.start))
    }

    /// Reads the function once more, which leaves the module unfit for use.
    fn inst_offset(&mut self, function: GlobalId, position: usize) -> Option<usize> {
        let count = self.module.frozen(function).instruction_count();
        self.seek(self.global_states.get(function.index())?.offset);
        self.function(&mut BodyBuilder::default()).ok()?;
        // An upgrade may have added or dropped instructions.
        self.inst_offsets.get(position).copied().filter(|_| self.inst_offsets.len() == count)
    }

    /// Where the item ends that `offset` lies in.
    fn item_end(&self, offset: usize) -> usize {
        let next = self.items.get(self.items.partition_point(|item| item.start <= offset));
        next.map_or(self.source.len(), |item| item.start)
    }

    /// Gives every type, global and numbered node its place, so that it can be used before it is read.
    fn declare_items(&mut self) -> Result<()> {
        for index in 0..self.items.len() {
            let Item { kind, start, name } = self.items[index];
            self.seek(name);
            let is_new = match kind {
                ItemKind::Type => {
                    let name = self.name()?;
                    self.types.set_new(name, types::NamedType::Unread(index as u32))
                }
                ItemKind::Global | ItemKind::Function if self.first() == b'@' => {
                    let name = self.name()?;
                    let id = self.add_global(Global::new(GlobalKind::Variable, name.text(), TypeId::VOID), start);
                    self.globals.set_new(name, id)
                }
                ItemKind::Node => {
                    let name = self.name()?;
                    self.nodes.set_new(name, self.staging.reserve())
                }
                _ => true,
            };
            if !is_new {
                return Err(self.defined_twice(name));
            }
        }
        Ok(())
    }

    fn make_room_for_nodes(&mut self) {
        let ends = self.items.iter().skip(1).map(|item| item.start).chain([self.source.len()]);
        let nodes = self.items.iter().zip(ends).filter(|(item, _)| item.kind == ItemKind::Node);
        let (count, bytes) = nodes.fold((0, 0), |(count, bytes), (item, end)| (count + 1, bytes + end - item.start));
        // A word seldom takes under four bytes of text. Strings and constants are nodes without a number.
        self.staging.make_room(bytes / 4);
        self.module.metadata.make_room(2 * count, bytes / 4);
    }

    fn add_global(&mut self, global: Global, offset: usize) -> GlobalId {
        self.global_states.push(GlobalState { offset, ..GlobalState::default() });
        self.module.add_global(global)
    }

    fn each(&mut self, kinds: &[ItemKind], mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        for index in 0..self.items.len() {
            let Item { kind, start, .. } = self.items[index];
            if kinds.contains(&kind) {
                self.seek(start);
                read(self)?;
                self.expect_item(index + 1)?;
            }
        }
        Ok(())
    }

    /// Nothing but use-list orders may stand before this item.
    fn expect_item(&mut self, index: usize) -> Result<()> {
        self.skip_use_list_orders()?;
        if self.offset() == self.items.get(index).map_or(self.source.len(), |item| item.start) {
            return Ok(());
        }
        Err(self.expected("a top-level item such as `define`, `declare` or `@name =`"))
    }

    #[inline]
    fn skip_use_list_orders(&mut self) -> Result<()> {
        while self.first() == b'u' && (self.eat("uselistorder") || self.eat("uselistorder_bb")) {
            // The indices are the only braces that open with a bare number.
            while !(self.eat("{") && decimal(self.token().text).is_some()) {
                if !self.is("{") && self.advance().kind == Kind::End {
                    return Err(self.expected("the indices of a use-list order"));
                }
            }
            self.list("}", |parser| parser.number::<u32>().map(drop))?;
        }
        Ok(())
    }

    /// Items with commas between them, and the closing token.
    #[inline]
    fn list(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut first = true;
        while self.list_continues(&mut first, close)? {
            item(self)?;
        }
        Ok(())
    }

    /// Takes the closing token, or else the comma that all items but the first have before them.
    #[inline(always)]
    fn list_continues(&mut self, first: &mut bool, close: &str) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if std::mem::take(first) || self.eat(",") { Ok(true) } else { Err(self.expected(&format!("`,` or `{close}`"))) }
    }

    fn in_parentheses<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inner = read(self)?;
        self.expect(")")?;
        Ok(inner)
    }

    /// Reads something that may hold its like.
    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == Types::MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    fn too_deep(&self) -> Fault {
        self.fault(format!("types, constants and inline metadata may nest at most {} deep", Types::MAX_DEPTH))
    }

    fn expect_name(&mut self, is_there: bool, what: &str) -> Result<Name> {
        if is_there { self.name() } else { Err(self.expected(what)) }
    }

    /// Fails unless what is named at `start` has the type that it is used with.
    #[inline]
    fn check_type(&self, start: usize, actual: TypeId, used: TypeId) -> Result<()> {
        if actual == used { Ok(()) } else { Err(self.wrong_type(start, actual, used)) }
    }

    #[cold]
    fn wrong_type(&self, start: usize, actual: TypeId, used: TypeId) -> Fault {
        let [actual, used] = [actual, used].map(|ty| self.module.type_name(ty));
        self.blame(start, &format!("has type `{actual}`, but is used as `{used}`"))
    }

    #[cold]
    fn undefined(&self, start: usize) -> Fault {
        self.blame(start, "is not defined")
    }

    #[cold]
    fn defined_twice(&self, start: usize) -> Fault {
        self.blame(start, "is defined twice")
    }

    /// A message that opens with the token at `start`.
    #[cold]
    fn blame(&self, start: usize, rest: &str) -> Fault {
        Fault::at(start, format!("{} {rest}", shown(self.token_at(start))))
    }
}
