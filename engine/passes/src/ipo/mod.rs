//! The passes that look across functions, and what they share: the call graph, and which definitions can be trusted.

pub mod arguments;
pub mod attributes;
mod callees;
mod calls;
pub mod constants;
pub mod dead;
pub mod inline;
pub mod merging;
pub mod recursive;
pub mod signatures;
mod touched;
pub mod variables;

use irmill_ir::{AttrKind, GlobalId, Linkage, Module};

pub use callees::{Callees, Finished, View};
pub use calls::CallGraph;

/// Whether passes may change a function. A coroutine's attributes mean what they say only once it is split.
pub fn may_optimize(module: &Module, id: GlobalId) -> bool {
    [AttrKind::OptNone, AttrKind::Naked, AttrKind::PresplitCoroutine].iter().all(|&kind| !module.has_attr(id, kind))
}

/// Whether a definition may be left out of a module that does not use it.
fn is_discardable(linkage: Linkage) -> bool {
    linkage.is_local() || matches!(linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally)
}

/// Whether the program ends up with this very definition. Another module's copy may be optimized differently, and do
/// what this one no longer does.
fn is_exact(module: &Module, id: GlobalId) -> bool {
    let linkage = module.global(id).linkage;
    // A `nobuiltin` definition stands for a library function, which callers may take it for.
    !module.is_interposable(id)
        && !module.has_attr(id, AttrKind::NoBuiltin)
        && (linkage.is_local() || linkage == Linkage::External)
}
