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

use std::sync::OnceLock;

use bumpalo::Bump;

pub(crate) use attrs::check_attrs;
pub(crate) use intrinsics::has_right_type;
pub(crate) use tables::verify_tables;

use crate::{Body, GlobalId, Module, Serial, Value, Workers};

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

/// How many instructions are worth a task of their own.
const TASK_SIZE: usize = 8_000;

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    verify_on(module, &Serial)
}

/// The same, with the functions of a large module shared among workers. The error is the first in the module's order.
pub fn verify_on(module: &Module, workers: &dyn Workers) -> Result<(), VerifyError> {
    verify_tables(module)?;
    if module.order.len() < module.global_count() {
        verify_presence(module)?;
    }
    let (functions, mut size) = (Vec::from_iter(module.definitions()), 0);
    let ends_task = |&id: &GlobalId| {
        size += module.frozen(id).instruction_count();
        workers.count() > 1 && size >= TASK_SIZE && std::mem::take(&mut size) > 0
    };
    let tasks: Vec<_> = functions.split_inclusive(ends_task).map(|part| (part, OnceLock::new())).collect();
    if tasks.len() <= 1 {
        return verify_functions(module, &functions);
    }
    workers.run(&Vec::from_iter(0..tasks.len() as u32), &|number, _| {
        let (part, verdict) = &tasks[number as usize];
        _ = verdict.set(verify_functions(module, part));
    });
    tasks.into_iter().try_for_each(|(_, verdict)| verdict.into_inner().expect("a task that has run"))
}

fn verify_functions(module: &Module, functions: &[GlobalId]) -> Result<(), VerifyError> {
    let (mut arena, mut scratch) = (Bump::new(), body::Scratch::default());
    functions.iter().try_for_each(|&id| {
        arena.reset();
        body::verify(module, &Body::thaw(module, id, &arena), &mut scratch)
    })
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
