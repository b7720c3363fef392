//! Brings what LLVM 14 to 21 wrote into the form of LLVM 22. Readers call [`module`] last, before verifying.
//!
//! The result is what LLVM 22 makes of the same input. Changes that no pass depends on, such as those to target
//! intrinsics and module flags, are left for LLVM to make when it reads the output.

mod asm;
mod debug_calls;
mod expressions;
mod imports;
mod intrinsics;
mod layout;
mod lenient;

pub use asm::asm_labels;
pub use debug_calls::debug_intrinsic;
pub use expressions::{is_pointer_cast, is_retired, retired_expressions};
pub use layout::supply_layout;
pub use lenient::mend_handwritten;

use crate::{MemoryEffects, Module};

/// An old construct that has no equivalent.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UpgradeError(String);

/// Where a module came from. LLVM's two readers put the declarations that they add in different orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Bitcode,
    Text,
}

/// Upgrades the data layout, the signatures and names of intrinsics, and calls of `llvm.dbg.*`. For a current module,
/// this only looks at the layout and the declared intrinsics.
pub fn module(module: &mut Module, source: Source) -> Result<(), UpgradeError> {
    // LLVM takes the layout and the imports in text as they stand.
    if source == Source::Bitcode {
        layout::upgrade(module);
        supply_layout(module);
        imports::upgrade(module);
    }
    debug_calls::upgrade(module)?;
    intrinsics::upgrade(module, source);
    Ok(())
}

/// A function attribute that `memory` replaced in LLVM 16.
pub struct OldMemoryAttribute {
    pub name: &'static str,
    /// In bitcode.
    pub code: u64,
}

/// What the old attribute that `is_wanted` picks allows.
#[inline]
pub fn memory_attribute(is_wanted: impl Fn(OldMemoryAttribute) -> bool) -> Option<MemoryEffects> {
    const OLD: [(&str, u64, MemoryEffects); 6] = [
        ("readnone", 20, MemoryEffects::NONE),
        ("readonly", 21, MemoryEffects::READ),
        ("writeonly", 52, MemoryEffects::WRITE),
        ("argmemonly", 45, MemoryEffects::ARGUMENTS),
        ("inaccessiblememonly", 49, MemoryEffects::INACCESSIBLE),
        ("inaccessiblemem_or_argmemonly", 50, MemoryEffects::ARGUMENTS.or(MemoryEffects::INACCESSIBLE)),
    ];
    OLD.iter().find(|&&(name, code, _)| is_wanted(OldMemoryAttribute { name, code })).map(|old| old.2)
}
