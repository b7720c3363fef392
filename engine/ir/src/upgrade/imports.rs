//! Debug information for a `using` within a function. Until LLVM 17 its unit listed it, and now the function does.

use std::collections::BTreeMap;

use crate::metadata::schema;
use crate::{Md, MdId, MdKind, Module};

/// Scopes in a damaged file may form a cycle.
const MAX_SCOPES: usize = 256;

pub fn upgrade(module: &mut Module) {
    let Some(units) = module.named_metadata.iter().find(|named| module.strings.get(named.name) == b"llvm.dbg.cu")
    else {
        return;
    };
    let (mut moved, mut seen) = (BTreeMap::<u32, Vec<MdId>>::new(), rustc_hash::FxHashSet::default());
    for unit in units.nodes.clone() {
        if module.metadata.get(unit).kind != MdKind::CompileUnit || !seen.insert(listing(module, unit, "imports")) {
            continue;
        }
        let (imports, mut kept) = (listed(module, unit, "imports"), Vec::new());
        for &import in imports {
            match enclosing_function(module, import) {
                Some(function) => moved.entry(function.0).or_default().extend(seen.insert(import).then_some(import)),
                None => kept.push(import),
            }
        }
        if kept.len() < imports.len() {
            set_list(module, unit, "imports", &kept);
        }
    }
    for (function, imports) in moved {
        let retained = [listed(module, MdId(function), "retainedNodes"), &imports].concat();
        set_list(module, MdId(function), "retainedNodes", &retained);
    }
}

fn enclosing_function(module: &Module, import: MdId) -> Option<MdId> {
    let kind = |node| module.metadata.get(node).kind;
    let outer = |&node: &MdId| {
        let is_inner = matches!(kind(node), MdKind::ImportedEntity | MdKind::LexicalBlock | MdKind::LexicalBlockFile);
        is_inner.then(|| module.metadata.get(node).field_ref("scope"))
    };
    let scopes = std::iter::successors(Some(import), outer).take(MAX_SCOPES);
    scopes.skip(1).last().filter(|&scope| kind(scope) == MdKind::Subprogram)
}

fn listing(module: &Module, node: MdId, field: &str) -> MdId {
    module.metadata.get(node).field_ref(field)
}

fn listed<'a>(module: &'a Module, node: MdId, field: &str) -> &'a [MdId] {
    module.metadata.get(listing(module, node, field)).refs
}

fn set_list(module: &mut Module, node: MdId, field: &str, list: &[MdId]) {
    let position = schema::place(module.metadata.get(node).kind, field);
    let list = module.metadata.add(Md::tuple(&list[..list.len().min(Md::MAX_REFS)]));
    module.metadata.set_ref(node, position, list);
}
