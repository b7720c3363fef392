//! Which global of one module is which of another. Symbols that other modules see go by name. Private constants go by
//! content, and other local symbols by name or else by their name without the hash or number that makes it unique.

use irmill_ir::{GlobalId, GlobalKind, Linkage, Module, StrId, printable};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn name(module: &Module, id: GlobalId) -> &[u8] {
    module.strings.get(module.global(id).name)
}

/// A function that has no name goes by its number among those.
pub fn shown_name(module: &Module, id: GlobalId) -> String {
    match name(module, id) {
        b"" => module
            .definitions()
            .take_while(|&other| other != id)
            .filter(|&other| name(module, other).is_empty())
            .count()
            .to_string(),
        name => printable(name),
    }
}

pub fn find_definition(module: &Module, shown: &str) -> Option<GlobalId> {
    module.definitions().find(|&id| shown_name(module, id) == shown)
}

/// The names of the defined functions that one reaches, nearest first.
pub fn callees(module: &Module, id: GlobalId) -> impl Iterator<Item = String> {
    let (mut seen, mut queue) = (FxHashSet::from_iter([id]), std::collections::VecDeque::from([id]));
    let reached = std::iter::from_fn(move || {
        let next = queue.pop_front()?;
        queue.extend(
            module
                .references(next)
                .filter_map(|value| value.as_global())
                .filter(|&callee| module.has_body(callee) && seen.insert(callee)),
        );
        Some(shown_name(module, next))
    });
    reached.skip(1)
}

/// Whether nothing but its content tells it from another.
pub fn is_anonymous(module: &Module, id: GlobalId) -> bool {
    let global = module.global(id);
    global.kind == GlobalKind::Variable
        && global.is_constant
        && !global.init.is_none()
        && (global.linkage == Linkage::Private || global.linkage.is_local() && global.name == StrId::EMPTY)
}

/// Without the endings that LLVM (`.3`, `.llvm.42`), clang (`.__uniq.42`) and rustc (`17h…E`) add.
fn stem(mut name: &[u8]) -> &[u8] {
    while let Some(dot) = name.iter().rposition(|&byte| byte == b'.')
        && let ending @ [_, ..] = &name[dot + 1..]
        && (ending.iter().all(u8::is_ascii_digit) || matches!(ending, b"llvm" | b"__uniq"))
    {
        name = &name[..dot];
    }
    match name.split_last_chunk::<20>() {
        Some((path, [b'1', b'7', b'h', hash @ .., b'E'])) if hash.iter().all(u8::is_ascii_hexdigit) => path,
        _ => name,
    }
}

/// For each side and global, the name that it shares with its partner, where that is not its own.
pub fn common_names(modules: [&Module; 2]) -> [FxHashMap<GlobalId, Vec<u8>>; 2] {
    let names = modules.map(|module| FxHashSet::from_iter(module.order.iter().map(|&id| name(module, id))));
    let lone = [0, 1].map(|side| {
        let (module, mut by_stem) = (modules[side], FxHashMap::<&[u8], Vec<GlobalId>>::default());
        for &id in &module.order {
            let (name, is_local) = (name(module, id), module.global(id).linkage.is_local());
            if name.is_empty() || is_local && !names[1 - side].contains(name) {
                by_stem.entry(stem(name)).or_default().extend((!is_anonymous(module, id)).then_some(id));
            }
        }
        by_stem
    });
    let mut common = [FxHashMap::default(), FxHashMap::default()];
    for (stem, bases) in &lone[0] {
        for (number, (&base, &new)) in bases.iter().zip(lone[1].get(stem).into_iter().flatten()).enumerate() {
            let name = [stem, format!("#{number}").as_bytes()].concat();
            common[0].insert(base, name.clone());
            common[1].insert(new, name);
        }
    }
    common
}

#[cfg(test)]
mod tests {
    #[test]
    fn stems() {
        let stem = |name: &'static str| str::from_utf8(super::stem(name.as_bytes())).unwrap();
        assert_eq!(["f.3", "f.llvm.42", "f.__uniq.7.1", "f.cold", "f."].map(stem), ["f", "f", "f", "f.cold", "f."]);
        assert_eq!(stem("_ZN1a1b17h0123456789abcdefE.llvm.9"), "_ZN1a1b");
    }
}
