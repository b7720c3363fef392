//! Pieces of one function as text, for passes that print what they know.

use irmill_ir::{Body, Bump, Inst, Module, Value};

use super::Printer;
use super::function::Locals;

pub struct Speller<'a> {
    printer: Printer<'a>,
    locals: Locals<'a>,
}

impl<'a> Speller<'a> {
    pub fn new(module: &'a Module, body: &'a Body<'a>, arena: &'a Bump) -> Self {
        Self { printer: Printer::new(module), locals: Locals::new(body, arena) }
    }

    /// An operand, without its type.
    pub fn value(&mut self, value: Value) -> String {
        self.printer.value(&self.locals, value);
        self.take()
    }

    /// An instruction, without its result's name and its attachments.
    pub fn instruction(&mut self, inst: Inst) -> String {
        self.printer.instruction(&self.locals, inst);
        self.take()
    }

    fn take(&mut self) -> String {
        String::from_utf8_lossy(self.printer.out.drain(..).as_slice()).into_owned()
    }
}
