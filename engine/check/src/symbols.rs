//! The globals of the two modules, paired by name into [`Symbols`], each with an address that both sides share.

use irmill_ir::{Global, GlobalId, GlobalKind, Module, printable};
use rustc_hash::FxHashMap;

use crate::address::{self, Class};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

pub struct Symbols<'m> {
    modules: [&'m Module; 2],
    symbols: Vec<Symbol>,
    /// By side and global.
    symbol_of: [Vec<u32>; 2],
    /// Whether constructors were run at compile time, so that the initializers of the two sides are of different times.
    pub has_lost_constructors: bool,
}

pub struct Symbol {
    pub number: usize,
    /// By side.
    pub ids: [Option<GlobalId>; 2],
}

impl<'m> Symbols<'m> {
    pub fn new(before: &'m Module, after: &'m Module) -> Self {
        let modules = [before, after];
        let mut symbols: Vec<Symbol> = Vec::new();
        let mut symbol_of = modules.map(|module| vec![0; module.global_count()]);
        // Globals without a name are paired by their position among those of their kind.
        let mut by_name = FxHashMap::default();
        for (side, module) in modules.into_iter().enumerate() {
            let mut unnamed = [0; 4];
            for &id in &module.order {
                let global = module.global(id);
                let name = module.strings.get(global.name);
                unnamed[global.kind as usize] += usize::from(name.is_empty());
                let position = name.is_empty().then(|| (global.kind as u8, unnamed[global.kind as usize]));
                let mut symbol = *by_name.entry((name, position)).or_insert_with(|| {
                    symbols.push(Symbol { number: symbols.len(), ids: [None; 2] });
                    symbols.len() - 1
                });
                // A local global may have taken the name of its alias.
                if let Some(alias) = symbols[symbol].ids[0].map(|id| before.global(id))
                    && alias.kind == GlobalKind::Alias
                    && global.kind != GlobalKind::Alias
                    && let Some(aliasee) = alias.init.as_global()
                    && before.global(aliasee).linkage.is_local()
                {
                    symbol = symbol_of[0][aliasee.index()] as usize;
                }
                symbols[symbol].ids[side] = Some(id);
                symbol_of[side][id.index()] = symbol as u32;
            }
        }
        let constructors = by_name.get(&(b"llvm.global_ctors".as_slice(), None)).map(|&symbol| {
            let count = |side: usize| {
                modules[side].types.member_count(modules[side].global(symbols[symbol].ids[side]?).value_type)
            };
            count(0) != count(1)
        });
        let has_lost_constructors = constructors.unwrap_or(false);
        Self { modules, symbols, symbol_of, has_lost_constructors }
    }

    pub fn count(&self) -> usize {
        self.symbols.len()
    }

    pub fn module(&self, side: Side) -> &'m Module {
        self.modules[side as usize]
    }

    pub fn of(&self, side: Side, id: GlobalId) -> &Symbol {
        &self.symbols[self.symbol_of[side as usize][id.index()] as usize]
    }

    pub fn at(&self, address: u64) -> Option<&Symbol> {
        self.symbols.get(address::number(address)).filter(|_| Class::of(address) == Some(Class::Global))
    }

    pub fn global(&self, side: Side, symbol: &Symbol) -> Option<&'m Global> {
        symbol.ids[side as usize].map(|id| self.module(side).global(id))
    }

    /// The symbol as `side` has it, or else as the other side does.
    pub fn nearest(&self, side: Side, symbol: &Symbol) -> (Side, GlobalId) {
        let found =
            [side, Side::Before, Side::After].into_iter().find_map(|side| Some((side, symbol.ids[side as usize]?)));
        found.unwrap_or((side, GlobalId(0)))
    }

    pub fn name(&self, symbol: &Symbol) -> String {
        let (side, id) = self.nearest(Side::Before, symbol);
        let module = self.module(side);
        match module.strings.get(module.global(id).name) {
            [] => format!("<unnamed {}>", id.index()),
            name => printable(name),
        }
    }

    /// It is aligned no better than either side says, so that a claim of more is found out.
    pub fn address(&self, side: Side, id: GlobalId) -> u64 {
        let number = self.symbol_of[side as usize][id.index()];
        let align = |side| {
            let (global, types) = (self.global(side, &self.symbols[number as usize])?, &self.module(side).types);
            Some(
                global
                    .align()
                    .map_or_else(|| types.preferred_align(global.value_type).bytes().max(16), |align| align.bytes()),
            )
        };
        Class::Global.address(number.into()) + align(Side::Before).max(align(Side::After)).unwrap_or(0) % address::REACH
    }

    /// Whether a variable is one that both sides can write, with contents that mean the same.
    pub fn is_kept_variable(&self, symbol: &Symbol) -> bool {
        let form = |side| {
            let (global, types) = (self.global(side, symbol)?, &self.module(side).types);
            let ty = global.value_type;
            let width = if types.is_aggregate(ty) { 0 } else { types.scalar_bits(ty) };
            (global.kind == GlobalKind::Variable && !global.is_constant).then(|| (types.alloc_size(ty), width))
        };
        form(Side::Before).is_some_and(|before| Some(before) == form(Side::After))
    }
}
