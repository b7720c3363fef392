//! The reader. [`parse`] outlines the text, then reads types, attribute groups and metadata before whatever uses them.

mod attrs;
mod calls;
mod constants;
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

use std::borrow::Cow;
use std::ops::Range;

use irmill_ir::{Align, AttrSet, Bump, ComdatId, Global, GlobalId, GlobalKind, Module, StrId, TypeId, Types, Value};
use irmill_ir::{VerifyError, upgrade};
use rustc_hash::FxHashMap;

pub use error::ParseError;
use error::{Fault, shown};
use lexer::{BYTE_ORDER_MARK, Kind, Token, decimal};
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
    /// A function's part of `inst_offsets`.
    insts: Range<usize>,
}

struct Parser<'s> {
    source: &'s [u8],
    token: Token<'s>,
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
    locals: Names<Value>,
    /// By function, the label behind each `blockaddress` slot, and where it was named.
    taken_labels: FxHashMap<GlobalId, Vec<(Name, usize)>>,
    /// By block of the function that was read last, its position.
    block_positions: Vec<u32>,
    inst_offsets: Vec<usize>,
    expression_offsets: Vec<(Value, usize)>,
    asm: Vec<u8>,
}

impl<'s> Parser<'s> {
    fn new(source: &'s [u8], start: usize, items: Vec<Item>) -> Self {
        Self {
            source,
            token: Token::at(source, start),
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
            block_positions: Vec::new(),
            inst_offsets: Vec::new(),
            expression_offsets: Vec::new(),
            asm: Vec::new(),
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
        self.each(&[ItemKind::Node], Self::node_definition)?;
        self.staging.finish(&mut self.module.metadata);
        self.each(&[ItemKind::NamedMetadata], Self::named_metadata)?;
        let mut arena = Bump::new();
        self.each(&[ItemKind::Global, ItemKind::Function], |parser| match parser.token.kind {
            Kind::Global => parser.variable_or_alias(),
            _ => parser.function(&mut arena),
        })?;
        self.resolve_block_addresses(&mut arena)?;
        if let Some(offset) = self.first_retired {
            upgrade::retired_expressions(&mut self.module).map_err(|error| Fault::at(offset, error.to_string()))?;
        }
        upgrade::module(&mut self.module, upgrade::Source::Text)
            .map_err(|error| Fault::at(self.items[0].start, error.to_string()))?;
        match irmill_ir::verify(&self.module) {
            Ok(()) => Ok(self.module),
            Err(error) => Err(Fault::at(self.offset_of(&error), error.to_string())),
        }
    }

    fn offset_of(&self, error: &VerifyError) -> usize {
        let state = error.global.and_then(|id| self.global_states.get(id.index()));
        let inst = error.global.zip(state).zip(error.instruction).and_then(|((id, state), inst)| {
            // An upgrade may have dropped instructions.
            let offsets = &self.inst_offsets[state.insts.clone()];
            offsets.get(inst).filter(|_| offsets.len() == self.module.frozen(id).instruction_count())
        });
        let expression = error.constant.and_then(|value| self.expression_offsets.iter().find(|entry| entry.0 == value));
        let offset = inst.or(state.map(|state| &state.offset)).or(expression.map(|entry| &entry.1));
        offset.copied().unwrap_or(self.items.first().map_or(self.source.len(), |item| item.start))
    }

    /// Gives every type, global and numbered node its place, so that it can be used before it is read.
    fn declare_items(&mut self) -> Result<()> {
        for index in 0..self.items.len() {
            let Item { kind, start, name } = self.items[index];
            self.seek(name);
            let token = self.token;
            let is_new = match (kind, token.kind) {
                (ItemKind::Type, _) => {
                    let name = self.name()?;
                    self.types.set_new(name, types::NamedType::Unread(index as u32))
                }
                (ItemKind::Global | ItemKind::Function, Kind::Global) => {
                    let name = self.name()?;
                    let id = self.add_global(Global::new(GlobalKind::Variable, name.text(), TypeId::VOID), start);
                    self.globals.set_new(name, id)
                }
                (ItemKind::Node, _) => {
                    let name = self.name()?;
                    self.nodes.set_new(name, self.staging.reserve())
                }
                _ => true,
            };
            if !is_new {
                return Err(Fault::at(token.start, format!("{} is defined twice", shown(token))));
            }
        }
        Ok(())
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
        if self.token.start == self.items.get(index).map_or(self.source.len(), |item| item.start) {
            return Ok(());
        }
        Err(self.expected("a top-level item such as `define`, `declare` or `@name =`"))
    }

    fn skip_use_list_orders(&mut self) -> Result<()> {
        while self.eat("uselistorder") || self.eat("uselistorder_bb") {
            // The indices are the only braces that open with a bare number.
            while !(self.eat("{") && decimal(self.token.text).is_some()) {
                if !self.is("{") && self.advance().kind == Kind::End {
                    return Err(self.expected("the indices of a use-list order"));
                }
            }
            self.list("}", |parser| parser.number::<u32>().map(drop))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn seek(&mut self, offset: usize) {
        self.token.move_to(self.source, offset);
    }

    /// Moves on, and returns the token that was current.
    #[inline(always)]
    fn advance(&mut self) -> Token<'s> {
        let token = self.token;
        self.seek(token.end());
        token
    }

    fn peek(&self) -> Token<'s> {
        Token::at(self.source, self.token.end())
    }

    #[inline(always)]
    fn is(&self, text: &str) -> bool {
        self.token.is(text)
    }

    #[inline(always)]
    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        if found {
            self.advance();
        }
        found
    }

    #[inline(always)]
    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected_token(text)) }
    }

    /// Takes the current word if `lookup` knows it.
    #[inline]
    fn keyword<T>(&mut self, lookup: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let found = Some(self.token.word()).filter(|word| !word.is_empty()).and_then(lookup)?;
        self.advance();
        Some(found)
    }

    #[inline]
    fn expect_keyword<T>(&mut self, what: &str, lookup: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.keyword(lookup).ok_or_else(|| self.expected(what))
    }

    #[cold]
    fn expected_token(&self, text: &str) -> Fault {
        self.expected(&format!("`{text}`"))
    }

    #[cold]
    fn expected(&self, what: &str) -> Fault {
        self.fault(format!("expected {what}, found {}", shown(self.token)))
    }

    #[cold]
    fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(self.token.start, message)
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

    #[inline]
    fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let number = decimal(self.token.text).and_then(|number| number.try_into().ok());
        let number = number.ok_or_else(|| self.expected(&format!("an unsigned {}-bit number", size_of::<T>() * 8)))?;
        self.advance();
        Ok(number)
    }

    #[inline]
    fn alignment(&mut self) -> Result<Align> {
        let start = self.token.start;
        Align::from_bytes(self.number()?).ok_or_else(|| Fault::at(start, "an alignment is a power of two up to 2^32"))
    }

    fn bytes(&mut self) -> Result<Cow<'s, [u8]>> {
        if self.token.kind == Kind::String { Ok(self.advance().content()) } else { Err(self.expected("a string")) }
    }

    fn string(&mut self) -> Result<StrId> {
        let bytes = self.bytes()?;
        Ok(self.module.strings.add(&bytes))
    }

    /// Takes the current token, which is a name or number with a sigil, or a label.
    #[inline]
    fn name(&mut self) -> Result<Name> {
        let token = self.advance();
        let bare = token.bare();
        if let Some(number) = decimal(bare) {
            return number.try_into().map(Name::Number).map_err(|_| Fault::at(token.start, "this number is too large"));
        }
        let text = token.content();
        if text.is_empty() || bare[0] == b'"' && text.contains(&0) {
            return Err(Fault::at(token.start, "a name cannot be empty or hold a zero byte"));
        }
        Ok(Name::Text(self.module.strings.add(&text)))
    }

    fn name_of_kind(&mut self, kind: Kind, what: &str) -> Result<Name> {
        if self.token.kind == kind { self.name() } else { Err(self.expected(what)) }
    }

    /// Fails unless what `token` names has the type that it is used with.
    #[inline]
    fn check_type(&self, token: Token, actual: TypeId, used: TypeId) -> Result<()> {
        if actual == used { Ok(()) } else { Err(self.wrong_type(token, actual, used)) }
    }

    #[cold]
    fn wrong_type(&self, token: Token, actual: TypeId, used: TypeId) -> Fault {
        let [actual, used] = [actual, used].map(|ty| self.module.type_name(ty));
        Fault::at(token.start, format!("{} has type `{actual}`, but is used as `{used}`", shown(token)))
    }
}

#[cold]
fn undefined(token: Token) -> Fault {
    Fault::at(token.start, format!("{} is not defined", shown(token)))
}
