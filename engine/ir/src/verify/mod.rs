//! Checks that IR is well formed: [`verify`] a module, or [`verify_body`] one function that is being edited.
//!
//! It checks all that passes and writers rely on. It trusts that ids lie within their tables, which readers ensure.
//! Debug information is checked only as far as its shape goes.

mod attrs;
mod body;
mod control;
mod intrinsics;
mod operations;
mod tables;

use bumpalo::Bump;

pub(crate) use attrs::check_attrs;
pub(crate) use intrinsics::has_right_type;
pub(crate) use tables::verify_tables;

use crate::{Body, GlobalId, Module, Value};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct VerifyError {
    /// It names the function, block and instruction, as far as they are known.
    pub message: String,
    pub global: Option<GlobalId>,
    /// The position of the instruction in its function, from 0.
    pub instruction: Option<usize>,
    pub constant: Option<Value>,
}

impl VerifyError {
    #[cold]
    fn new(message: String) -> Self {
        Self { message, global: None, instruction: None, constant: None }
    }

    #[cold]
    fn of_global(module: &Module, id: GlobalId, rule: &str) -> Self {
        Self { global: Some(id), ..Self::new(format!("{}: {rule}", module.global_name(id))) }
    }
}

/// The rule that is broken, if any.
type Check = Result<(), &'static str>;

#[inline]
fn require(holds: bool, rule: &'static str) -> Check {
    if holds { Ok(()) } else { Err(rule) }
}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    verify_tables(module)?;
    if module.order.len() < module.global_count() {
        verify_presence(module)?;
    }
    let (mut arena, mut scratch) = (Bump::new(), body::Scratch::default());
    for id in module.definitions() {
        arena.reset();
        body::verify(module, &Body::thaw(module, id, &arena), &mut scratch)?;
    }
    Ok(())
}

/// The body need not be frozen, nor have use lists.
pub fn verify_body(module: &Module, body: &Body) -> Result<(), VerifyError> {
    body::verify(module, body, &mut body::Scratch::default())
}

fn verify_presence(module: &Module) -> Result<(), VerifyError> {
    let (present, mut walk) = (module.present_globals(), crate::ConstantWalk::new(module));
    let mut is_whole = |value| {
        let mut is_whole = true;
        walk.visit(module, value, |named| is_whole &= present[named.index()]);
        is_whole
    };
    for &id in &module.order {
        require(
            module.references(id).chain(module.recorded_values(id)).all(&mut is_whole),
            "it names a global that was removed",
        )
        .map_err(|rule| VerifyError::of_global(module, id, rule))?;
    }
    let mut values = module.metadata.values();
    if values.all(is_whole) { Ok(()) } else { Err(VerifyError::new("metadata names a global that was removed".into())) }
}
