//! The spelling and type of each value and block of one function. See [`Locals`].

use irmill_ir::spelling::write_name;
use irmill_ir::{Body, Columns, GlobalId, Inst, Module, Shape, StrId, TypeId, Value, ValueKind};

use super::snippets::{Snippet, Snippets, write_number};

#[derive(Default)]
pub struct Locals {
    pub function: GlobalId,
    pub snippets: Snippets,
    pub rows: Vec<(Snippet, TypeId)>,
    pub blocks: Vec<Snippet>,
    /// For the next one without a name.
    next_number: u64,
}

impl Locals {
    /// For a frozen body. The buffers of the last one are kept.
    pub fn fill(&mut self, module: &Module, function: GlobalId, body: &Columns, shapes: &[Shape]) {
        self.start(function);
        let name = |index: usize| body.names.get(index).copied().unwrap_or_default();
        let row_count = body.args.len() + body.shapes.len();
        for (row, &ty) in body.args.iter().enumerate() {
            let snippet = self.spell(module, name(row));
            self.rows.push((snippet, ty));
        }
        for (block, insts) in body.blocks().enumerate() {
            let snippet = self.spell(module, name(row_count + block));
            self.blocks.push(snippet);
            for &shape in &body.shapes[insts] {
                let ty = shapes[shape as usize].head.ty;
                let snippet =
                    if ty == TypeId::VOID { Snippet::default() } else { self.spell(module, name(self.rows.len())) };
                self.rows.push((snippet, ty));
            }
        }
        self.snippets.pad();
    }

    /// For a body that may have been edited.
    pub fn of_thawed(module: &Module, body: &Body) -> Self {
        let rows = (0..body.rows()).map(|row| (Snippet::default(), body.head(Inst::new(row)).ty)).collect();
        let blocks = vec![Snippet::default(); body.block_rows()];
        let mut locals = Self { function: body.id(), rows, blocks, ..Self::default() };
        for (row, arg) in body.args().enumerate() {
            locals.rows[row].0 = locals.spell(module, body.name(arg));
        }
        for block in body.blocks() {
            locals.blocks[block.index()] = locals.spell(module, body.name(block.into()));
            for inst in body.insts(block).filter(|&inst| body.head(inst).ty != TypeId::VOID) {
                locals.rows[inst.index()].0 = locals.spell(module, body.notes(inst).name);
            }
        }
        locals
    }

    fn start(&mut self, function: GlobalId) {
        (self.function, self.next_number) = (function, 0);
        self.snippets.clear();
        self.rows.clear();
        self.blocks.clear();
    }

    #[inline(always)]
    fn spell(&mut self, module: &Module, name: StrId) -> Snippet {
        self.snippets.add(|text| {
            text.push(b'%');
            if name == StrId::EMPTY {
                write_number(text, self.next_number);
                self.next_number += 1;
            } else {
                write_name(text, module.strings.get(name));
            }
        })
    }

    #[inline]
    pub fn type_of(&self, module: &Module, value: Value) -> TypeId {
        match (value.row(), value.kind()) {
            (Some(row), _) => self.rows[row].1,
            (_, ValueKind::Block(_)) => TypeId::LABEL,
            (_, ValueKind::Meta(_)) => TypeId::METADATA,
            _ => module.constant_type(value),
        }
    }
}
