//! The two modules as the machine sees them. Each function and initializer is lowered when it is first needed.

use std::cell::OnceCell;
use std::ops::Range;

use irmill_ir::{AttrKind, Body, Bump, GlobalId, GlobalKind, Module, Opcode};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::builtins::{Builtin, is_known_to_optimizers};
use crate::code::Code;
use crate::facts::Contract;
use crate::lower::{self, DEEPEST, Reader, Tables};
use crate::memory::Fill;
use crate::symbols::{Side, Symbol, Symbols};

pub struct Program<'m> {
    pub symbols: Symbols<'m>,
    tables: Tables,
    /// By symbol and side.
    lowered: Vec<[Lowered; 2]>,
    /// By symbol number, the bytes that the source stores to at constant addresses.
    stored: OnceCell<FxHashMap<usize, FxHashSet<Range<usize>>>>,
}

#[derive(Default)]
struct Lowered {
    code: OnceCell<Code>,
    callee: OnceCell<Callee>,
    initializer: OnceCell<Option<Fill>>,
}

pub enum Callee {
    /// The body of this side is run.
    Defined(Side),
    /// With the digest of its declared type.
    Builtin(Builtin, Option<u64>),
    External(External),
    NotAFunction,
}

/// A function that is known only by what either module declares of it.
pub struct External {
    pub contract: Contract,
    /// Whether an optimizer may turn a call of it into other code, as `printf` into `puts`.
    pub is_rewritable: bool,
}

impl<'m> Program<'m> {
    pub fn new(before: &'m Module, after: &'m Module) -> Self {
        let symbols = Symbols::new(before, after);
        let lowered = (0..symbols.count()).map(|_| Default::default()).collect();
        Self { symbols, tables: Tables::default(), lowered, stored: OnceCell::new() }
    }

    pub fn module(&self, side: Side) -> &'m Module {
        self.symbols.module(side)
    }

    pub fn reader(&self, side: Side) -> Reader<'_> {
        Reader { symbols: &self.symbols, tables: &self.tables, side, module: self.module(side) }
    }

    fn lowered(&self, side: Side, symbol: &Symbol) -> &Lowered {
        &self.lowered[symbol.number][side as usize]
    }

    pub fn code(&self, side: Side, id: GlobalId) -> &Code {
        self.lowered(side, self.symbols.of(side, id)).code.get_or_init(|| lower::function(self.reader(side), id))
    }

    /// A variable's initializer. `None` if it has none, or one that the checker cannot evaluate.
    pub fn initializer(&self, side: Side, id: GlobalId) -> Option<Fill> {
        let slot = &self.lowered(side, self.symbols.of(side, id)).initializer;
        slot.get_or_init(|| lower::initializer(self.reader(side), id)).clone()
    }

    /// The fields of a variable that the source is seen to write.
    pub fn stored_fields(&self, symbol: &Symbol) -> impl Iterator<Item = Range<usize>> {
        self.stored.get_or_init(|| self.find_stores()).get(&symbol.number).into_iter().flatten().cloned()
    }

    fn find_stores(&self) -> FxHashMap<usize, FxHashSet<Range<usize>>> {
        let (module, reader, mut arena) = (self.module(Side::Before), self.reader(Side::Before), Bump::new());
        let mut stored: FxHashMap<_, FxHashSet<_>> = FxHashMap::default();
        for id in module.definitions() {
            arena.reset();
            let body = Body::thaw(module, id, &arena);
            let fields = body.insts_of([Opcode::Store]).filter_map(|store| {
                let [value, pointer] = body.leading(store);
                let address = reader.bits(Some(pointer).filter(|pointer| pointer.is_const())?, DEEPEST)? as u64;
                let (symbol, size) = (self.symbols.at(address)?, module.types.store_size(body.type_in(module, value))?);
                let start = address.checked_sub(self.symbols.address(Side::Before, symbol.ids[0]?))? as usize;
                Some((symbol.number, start..start + size as usize))
            });
            fields.for_each(|(number, field)| _ = stored.entry(number).or_default().insert(field));
        }
        stored
    }

    pub fn callee(&self, side: Side, symbol: &Symbol) -> &Callee {
        self.lowered(side, symbol).callee.get_or_init(|| self.classify(side, symbol))
    }

    fn classify(&self, side: Side, symbol: &Symbol) -> Callee {
        let (owner, id) = self.symbols.nearest(side, symbol);
        let (module, global) = (self.module(owner), self.module(owner).global(id));
        // A body that was only there to be inlined may be gone from the other side.
        let has_body = |side: &Side| {
            let module = self.module(*side);
            symbol.ids[*side as usize].is_some_and(|id| {
                module.has_body(id)
                    && (!module.global(id).linkage.is_interposable() || module.has_attr(id, AttrKind::AlwaysInline))
            })
        };
        let defined = [side, Side::Before].into_iter().find(has_body);
        if global.kind == GlobalKind::Variable {
            return Callee::NotAFunction;
        }
        let params = module.types.signature(global.value_type).map_or(&[][..], |(_, params, _)| params);
        if !global.linkage.is_local()
            && let Some(builtin) = Builtin::of(module, id)
            && (defined.is_none() || builtin.manages_memory())
        {
            let prototype = self.reader(owner).prototype(global.value_type, params, 0);
            return Callee::Builtin(builtin, prototype.map(|prototype| prototype.digest));
        }
        if let Some(side) = defined {
            return Callee::Defined(side);
        }

        let mut contract = Contract::new(module, global.attrs, params.len());
        for side in [Side::Before, Side::After] {
            self.symbols.global(side, symbol).inspect(|global| contract.add(self.module(side), global.attrs));
        }
        Callee::External(External { contract, is_rewritable: is_known_to_optimizers(module.strings.get(global.name)) })
    }
}
