//! The table of passes. A row gives a pass its name in pipeline text, its timing and its counters.

use irmill_ir::Func;

use crate::Context;

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// What may stand in `name<…>`, separated by semicolons.
    pub parameters: &'static [&'static str],
    /// The parts that can be switched off as `name.part`.
    pub switches: &'static [&'static str],
    pub run: fn(&mut Func, &mut Context),
}

const fn pass(name: &'static str, run: fn(&mut Func, &mut Context), summary: &'static str) -> Pass {
    Pass { name, summary, parameters: &[], switches: &[], run }
}

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    pass("no-op-function", |_, _| {}, "Does nothing"),
];
