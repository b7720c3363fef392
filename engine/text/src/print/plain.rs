//! Functions as text for a diff: without local names, attachments and debug records, and with attributes spelled out.

use irmill_ir::{Block, GlobalId, Module};
use rustc_hash::FxHashMap;

use super::Printer;
use super::locals::Locals;

pub struct PlainPrinter<'m>(Printer<'m>);

impl<'m> PlainPrinter<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self(Printer { plain_names: Some(FxHashMap::default()), ..Printer::new(module) })
    }

    /// From now on, the global goes by this name.
    pub fn rename(&mut self, id: GlobalId, name: Vec<u8>) {
        self.0.plain_names.get_or_insert_default().insert(id, name);
        self.0.global_snippets[id.index()] = Default::default();
    }

    /// A label is written as its uses are, such as `%3:`. The function has a body.
    pub fn function(&mut self, id: GlobalId) -> String {
        let (printer, mut locals) = (&mut self.0, Locals::default());
        let (mut body, shapes) = (printer.module.columns(id), printer.shapes.clone());
        body.names = &[];
        locals.fill(printer.module, id, &body, &shapes);
        printer.put("define").function_header(id, Some(&locals));
        printer.put(" {\n");
        let mut insts = body.insts(&shapes);
        for (block, positions) in body.blocks().enumerate() {
            printer.value(&locals, Block::new(block).into()).put(":\n");
            for (position, (shape, operands)) in positions.zip(&mut insts) {
                printer.instruction(&locals, &body, position, shape, operands).put("\n");
            }
        }
        String::from_utf8_lossy(&std::mem::take(&mut printer.put("}\n").out)).into_owned()
    }
}
