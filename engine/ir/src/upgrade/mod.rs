//! Brings what LLVM 17 to 21 wrote into the form of LLVM 22. Readers call [`module`] last, before verifying.
//!
//! The result is what LLVM 22 makes of the same input. Changes that no pass depends on, such as those to target
//! intrinsics and module flags, are left for LLVM to make when it reads the output.

mod debug_calls;
mod expressions;
mod intrinsics;
mod layout;

pub use debug_calls::debug_intrinsic;
pub use expressions::{is_retired, retired_expressions};
pub use layout::supply_layout;

use crate::{Global, Module, Value};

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
    // LLVM takes the layout in text as it stands.
    if source == Source::Bitcode {
        layout::upgrade(module);
        supply_layout(module);
    }
    debug_calls::upgrade(module)?;
    intrinsics::upgrade(module, source);
    Ok(())
}

/// The constants that a global names outside its body.
fn links(global: &Global) -> [Value; 4] {
    [global.init, global.prefix, global.prologue, global.personality]
}
