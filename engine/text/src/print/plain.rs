//! Functions as text for a diff: without local names, attachments and debug records, and with attributes spelled out.

use irmill_ir::{Body, Bump, GlobalId, Module, StrId, TypeId, Value};
use rustc_hash::FxHashMap;

use super::Printer;
use super::function::Locals;

pub struct PlainPrinter<'m>(Printer<'m>);

impl<'m> PlainPrinter<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self(Printer { plain_names: Some(FxHashMap::default()), ..Printer::new(module) })
    }

    /// From now on, the global goes by this name.
    pub fn rename(&mut self, id: GlobalId, name: Vec<u8>) {
        self.0.plain_names.get_or_insert_default().insert(id, name);
    }

    /// A label is written as its uses are, such as `%3:`. The function has a body.
    pub fn function(&mut self, id: GlobalId) -> String {
        let (printer, arena) = (&mut self.0, Bump::new());
        let mut body = Body::thaw(printer.module, id, &arena);
        let values: Vec<Value> =
            body.args().chain(body.all_insts().map(Value::from)).chain(body.blocks().map(Value::from)).collect();
        values.into_iter().for_each(|value| body.set_name(value, StrId::EMPTY));
        let locals = Locals::new(&body, &arena);
        printer.put("define").function_header(id, Some(&locals));
        printer.put(" {\n");
        for block in body.blocks() {
            printer.value(&locals, block.into()).put(":\n");
            for inst in body.insts(block) {
                printer.put("  ");
                if body.head(inst).ty != TypeId::VOID {
                    printer.value(&locals, inst.into()).put(" = ");
                }
                printer.instruction(&locals, inst);
                printer.put("\n");
            }
        }
        String::from_utf8_lossy(&std::mem::take(&mut printer.put("}\n").out)).into_owned()
    }
}
