//! The printer. [`print()`] lays a module out as LLVM does, numbering attribute groups and metadata as it meets them;
//! whatever nothing refers to is left out.

mod attrs;
mod constants;
mod function;
mod globals;
mod instructions;
mod locals;
mod metadata;
mod plain;
mod plans;
mod snippets;
mod speller;
mod structs;

use std::io::{self, Write};
use std::rc::Rc;

use irmill_ir::spelling::{write_name, write_quoted};
use irmill_ir::{GlobalId, GlobalKind, MdId, Module, Shape, StrId, TypeId};
use locals::Locals;
pub use plain::PlainPrinter;
use rustc_hash::FxHashMap;
use snippets::{Snippet, Snippets, write_number};
pub use speller::Speller;
use structs::Structs;

/// About how much text is passed on at a time. It stays in the processor's cache.
const PIECE_BYTES: usize = 128 << 10;

pub fn print(module: &Module) -> Vec<u8> {
    let mut printer = Printer::new(module);
    // Room that is not used costs nothing, and moving the text costs much.
    printer.out.reserve(160 * (module.instruction_count() + module.metadata.count()) + 512 * module.order.len());
    printer.module();
    printer.out
}

/// Like [`print()`], in pieces. It is faster, since it needs no memory for the whole text.
pub fn print_to(module: &Module, out: &mut dyn Write) -> io::Result<()> {
    let mut outcome = Ok(());
    let mut sink = |piece: &[u8]| {
        if outcome.is_ok() {
            outcome = out.write_all(piece);
        }
    };
    let mut printer =
        Printer { sink: Some(&mut sink), out: Vec::with_capacity(2 * PIECE_BYTES), ..Printer::new(module) };
    printer.module();
    printer.pass_on(0);
    drop(printer);
    outcome
}

/// The globals, as the text has them.
fn in_order(module: &Module) -> impl Iterator<Item = GlobalId> {
    let kinds = [GlobalKind::Variable, GlobalKind::Alias, GlobalKind::IFunc, GlobalKind::Function];
    kinds.into_iter().flat_map(|kind| module.globals_of(kind))
}

/// One function alone. Its attribute groups and metadata are numbered from zero, and are not spelled out.
pub fn print_function(module: &Module, id: GlobalId) -> Vec<u8> {
    let mut printer = Printer::new(module);
    printer.function(id, &mut Locals::default());
    printer.out.trim_ascii_start().to_vec()
}

/// Numbers things in the order in which they are met.
struct Numbering {
    /// By id; zero if it has not been met, and else one more than its number.
    numbers: Vec<u32>,
    order: Vec<u32>,
}

impl Numbering {
    fn new(ids: usize) -> Self {
        Self { numbers: vec![0; ids], order: Vec::new() }
    }

    #[inline]
    fn get(&self, id: u32) -> Option<u32> {
        self.numbers[id as usize].checked_sub(1)
    }

    #[inline]
    fn meet(&mut self, id: u32) -> u32 {
        self.get(id).unwrap_or_else(|| {
            self.order.push(id);
            self.numbers[id as usize] = self.order.len() as u32;
            self.order.len() as u32 - 1
        })
    }
}

type Sink<'a> = &'a mut dyn FnMut(&[u8]);

struct Printer<'m> {
    module: &'m Module,
    shapes: Rc<[Shape]>,
    out: Vec<u8>,
    /// If there is one, it takes the text from `out`.
    sink: Option<Sink<'m>>,
    snippets: Snippets,
    // These are by id, and are empty until they are first printed.
    type_snippets: Vec<Snippet>,
    set_snippets: Vec<Snippet>,
    global_snippets: Vec<Snippet>,
    attachment_snippets: Vec<Snippet>,
    opening_snippets: Vec<Snippet>,
    structs: Structs<'m>,
    unnamed_globals: Numbering,
    groups: Numbering,
    nodes: Numbering,
    unnumbered_nodes: Vec<MdId>,
    /// Those of the functions that a `blockaddress` names.
    addressed_locals: FxHashMap<GlobalId, Locals>,
    /// Only in a [`PlainPrinter`]: the globals that go by another name.
    plain_names: Option<FxHashMap<GlobalId, Vec<u8>>>,
}

impl<'m> Printer<'m> {
    fn new(module: &'m Module) -> Self {
        let (types, sets) = (module.types.count(), module.attrs.pools().0.len());
        let shapes = module.shapes();
        let mut printer = Self {
            module,
            out: Vec::new(),
            sink: None,
            snippets: Snippets::default(),
            type_snippets: vec![Snippet::default(); types],
            set_snippets: vec![Snippet::default(); sets],
            global_snippets: vec![Snippet::default(); module.global_count()],
            attachment_snippets: vec![Snippet::default(); module.metadata.pools().1.len()],
            opening_snippets: vec![Snippet::default(); shapes.len()],
            shapes: shapes.into(),
            structs: Structs::new(module),
            unnamed_globals: Numbering::new(module.global_count()),
            groups: Numbering::new(sets),
            nodes: Numbering::new(module.metadata.count()),
            unnumbered_nodes: Vec::new(),
            addressed_locals: FxHashMap::default(),
            plain_names: None,
        };
        for id in in_order(module) {
            let global = module.global(id);
            if global.name == StrId::EMPTY {
                printer.unnamed_globals.meet(id.0);
            }
            printer.group_number(module.attrs.of_function(global.attrs));
        }
        printer
    }

    fn module(&mut self) {
        self.structs = Structs::of_code(self.module, &self.shapes);
        if self.structs.finds_more_in_metadata() {
            // This is rare, and only a trial tells which metadata is used.
            let mut trial = Printer::new(self.module);
            trial.contents();
            self.structs = trial.structs;
        }
        self.preamble();
        self.contents();
    }

    fn contents(&mut self) {
        let (module, mut locals) = (self.module, Locals::default());
        self.comdats();
        for kind in [GlobalKind::Variable, GlobalKind::Alias, GlobalKind::IFunc] {
            self.section(module.globals_of(kind), Self::variable_or_alias);
        }
        for &node in module.named_metadata.iter().flat_map(|named| &named.nodes) {
            self.node_number(node);
        }
        module.globals_of(GlobalKind::Function).for_each(|id| self.function(id, &mut locals));
        self.attr_groups();
        self.section(module.named_metadata.iter(), Self::named_metadata);
        self.nodes();
    }

    #[inline]
    fn end_line(&mut self) {
        self.put("\n").pass_on(PIECE_BYTES);
    }

    #[inline]
    fn pass_on(&mut self, least_bytes: usize) {
        if self.out.len() >= least_bytes
            && let Some(sink) = &mut self.sink
        {
            sink(&self.out);
            self.out.clear();
        }
    }

    fn preamble(&mut self) {
        let module = self.module;
        let settings = [
            ("source_filename = ", module.source_filename),
            ("target datalayout = ", module.data_layout()),
            ("target triple = ", module.triple),
        ];
        for (prefix, text) in settings.into_iter().filter(|&(_, text)| text != StrId::EMPTY) {
            self.put(prefix).string(text).put("\n");
        }
        self.section(module.strings.get(module.asm).split_inclusive(|&byte| byte == b'\n'), |printer, line| {
            printer.put("module asm ").quoted(line.strip_suffix(b"\n").unwrap_or(line));
        });
        self.section(Vec::from_iter(self.structs.identified()).into_iter(), |printer, ty| {
            printer.ty(ty).put(" = type ");
            module.write_struct_body(&mut printer.out, ty, &mut |part| printer.structs.meet(part));
        });
    }

    /// A line for each item, and an empty one before them if there are any.
    fn section<T>(&mut self, items: impl Iterator<Item = T>, mut line: impl FnMut(&mut Self, T)) {
        for (index, item) in items.enumerate() {
            self.put_if(index == 0, "\n");
            line(self, item);
            self.end_line();
        }
    }

    #[inline(always)]
    fn put(&mut self, text: &str) -> &mut Self {
        self.out.extend_from_slice(text.as_bytes());
        self
    }

    #[inline(always)]
    fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        if condition { self.put(text) } else { self }
    }

    /// A keyword and a space, unless the keyword is empty.
    #[inline]
    fn word(&mut self, keyword: &str) -> &mut Self {
        if keyword.is_empty() { self } else { self.put(keyword).put(" ") }
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer + TryInto<u64>) -> &mut Self {
        match number.try_into() {
            Ok(unsigned) => write_number(&mut self.out, unsigned),
            Err(_) => _ = self.put(itoa::Buffer::new().format(number)),
        }
        self
    }

    /// Prints what `spell` does, which is called only the first time.
    #[inline(always)]
    fn remembered(&mut self, slot: impl Fn(&mut Self) -> &mut Snippet, spell: impl FnOnce(&mut Self)) -> &mut Self {
        match *slot(self) {
            known if known.is_empty() => *slot(self) = self.snippet_of(spell),
            known => self.snippets.write(&mut self.out, known),
        }
        self
    }

    #[cold]
    fn snippet_of(&mut self, spell: impl FnOnce(&mut Self)) -> Snippet {
        let start = self.out.len();
        spell(self);
        self.snippets.add(|text| text.extend_from_slice(&self.out[start..]))
    }

    fn quoted(&mut self, bytes: &[u8]) -> &mut Self {
        write_quoted(&mut self.out, bytes);
        self
    }

    fn string(&mut self, text: StrId) -> &mut Self {
        self.quoted(self.module.strings.get(text))
    }

    #[inline]
    fn name(&mut self, name: StrId) -> &mut Self {
        write_name(&mut self.out, self.module.strings.get(name));
        self
    }

    #[inline]
    fn joined<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        gap: &str,
        mut each: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            each(self.put_if(index > 0, gap), item);
        }
        self
    }

    #[inline]
    fn ty(&mut self, ty: TypeId) -> &mut Self {
        let spell = |Self { module, out, structs, .. }: &mut Self| {
            module.write_type(out, ty, &mut |part| structs.meet(part));
        };
        self.remembered(|printer| &mut printer.type_snippets[ty.index()], spell)
    }

    fn address_space(&mut self, space: u32) -> &mut Self {
        self.put("addrspace(").number(space).put(")")
    }

    /// The address space of a function or callee, unless it goes without saying.
    fn code_space(&self, pointer: TypeId) -> Option<u32> {
        let space = if pointer == TypeId::PTR { 0 } else { self.module.types.space(pointer) };
        (space != 0 || self.module.types.layout().program_space != 0).then_some(space)
    }
}
