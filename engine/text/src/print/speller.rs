//! Pieces of one function as text, for passes that print what they know.

use irmill_ir::{Body, Inst, Module, Value};

use super::Printer;
use super::locals::Locals;

pub struct Speller<'a> {
    printer: Printer<'a>,
    body: &'a Body<'a>,
    locals: Locals,
}

impl<'a> Speller<'a> {
    pub fn new(module: &'a Module, body: &'a Body<'a>) -> Self {
        Self { printer: Printer::new(module), body, locals: Locals::of_thawed(module, body) }
    }

    /// An operand, without its type.
    pub fn value(&mut self, value: Value) -> String {
        self.printer.value(&self.locals, value);
        self.take()
    }

    /// An instruction, without its result's name and its attachments.
    pub fn instruction(&mut self, inst: Inst) -> String {
        self.printer.opening(self.body.head(inst));
        self.printer.operands(&self.locals, self.body.head(inst), self.body.operands(inst));
        self.take()
    }

    fn take(&mut self) -> String {
        String::from_utf8_lossy(self.printer.out.drain(..).as_slice()).into_owned()
    }
}
