//! A function's body: local names, blocks and debug records.

use irmill_ir::{Block, Body, Bump, DebugRecord, GlobalId, Inst, RecordKind, StrId, TypeId, Value, ValueKind};

use super::Printer;

/// The column at which the comment after a label starts.
const COMMENT_COLUMN: usize = 50;

/// A body, with the numbers of its unnamed values.
pub struct Locals<'a> {
    pub body: &'a Body<'a>,
    rows: &'a [u32],
    blocks: &'a [u32],
}

impl<'a> Locals<'a> {
    pub fn new(body: &'a Body<'a>, arena: &'a Bump) -> Self {
        let (rows, blocks) =
            (arena.alloc_slice_fill_copy(body.rows(), 0), arena.alloc_slice_fill_copy(body.block_rows(), 0));
        let mut next = 0;
        let mut number = |value: Value| {
            let is_unnamed = body.name(value) == StrId::EMPTY;
            next += u32::from(is_unnamed);
            next - u32::from(is_unnamed)
        };
        for (row, arg) in body.args().enumerate() {
            rows[row] = number(arg);
        }
        for block in body.blocks() {
            blocks[block.index()] = number(block.into());
            for inst in body.insts(block).filter(|&inst| body.head(inst).ty != TypeId::VOID) {
                rows[inst.index()] = number(inst.into());
            }
        }
        Self { body, rows, blocks }
    }
}

impl Printer<'_> {
    /// Without the `%`.
    #[inline]
    fn local(&mut self, locals: &Locals, value: Value, number: u32) -> &mut Self {
        match locals.body.name(value) {
            StrId::EMPTY => self.number(number),
            name => self.name(name),
        }
    }

    pub(super) fn value(&mut self, locals: &Locals, value: Value) -> &mut Self {
        match (value.row(), value.kind()) {
            (Some(row), _) => self.put("%").local(locals, value, locals.rows[row]),
            (_, ValueKind::Block(block)) => self.put("%").local(locals, value, locals.blocks[block.index()]),
            (_, ValueKind::Meta(id)) => self.metadata(id),
            _ => self.constant(value),
        }
    }

    pub(super) fn typed_value(&mut self, locals: &Locals, value: Value) -> &mut Self {
        self.ty(locals.body.type_in(self.module, value)).put(" ").value(locals, value)
    }

    pub(super) fn typed_values(&mut self, locals: &Locals, values: &[Value]) -> &mut Self {
        self.joined(values, ", ", |printer, &value| _ = printer.typed_value(locals, value))
    }

    /// A value where metadata is expected.
    pub(super) fn wrapped_value(&mut self, locals: &Locals, value: Value) -> &mut Self {
        if value.as_meta().is_some() { self.value(locals, value) } else { self.typed_value(locals, value) }
    }

    /// The block behind a `blockaddress`.
    pub(super) fn taken_label(&mut self, function: GlobalId, slot: u32) -> &mut Self {
        if !self.taken_labels.contains_key(&function) {
            let (module, arena, start) = (self.module, Bump::new(), self.out.len());
            let body = Body::thaw(module, function, &arena);
            let locals = Locals::new(&body, &arena);
            let spell = |&position: &u32| self.value(&locals, Block(position).into()).out.split_off(start);
            let labels = module.frozen(function).taken_blocks().iter().map(spell).collect();
            self.taken_labels.insert(function, labels);
        }
        self.out.extend_from_slice(&self.taken_labels[&function][slot as usize]);
        self
    }

    pub(super) fn blocks(&mut self, locals: &Locals) {
        let body = locals.body;
        let mut edges: Vec<_> =
            body.blocks().flat_map(|from| body.successors(from).map(move |to| (to, from))).collect();
        // From the back, this gives the blocks in order, and each one's latest predecessor first.
        edges.sort_unstable_by_key(|&(to, from)| (std::cmp::Reverse(to), from));
        for block in body.blocks() {
            let line_start = self.out.len() + 1;
            if block != body.entry() || body.name(block.into()) != StrId::EMPTY {
                self.put("\n").local(locals, block.into(), locals.blocks[block.index()]).put(":");
            }
            if block != body.entry() {
                self.out.resize((line_start + COMMENT_COLUMN).max(self.out.len() + 1), b' ');
                let has_edges = edges.last().is_some_and(|&(to, _)| to == block);
                self.put(if has_edges { "; preds = " } else { "; No predecessors!" });
                let sources = std::iter::from_fn(|| edges.pop_if(|(to, _)| *to == block));
                self.joined(sources, ", ", |printer, (_, from)| _ = printer.value(locals, from.into()));
            }
            self.put("\n");
            for inst in body.insts(block) {
                self.statement(locals, inst);
            }
        }
    }

    #[inline]
    fn statement(&mut self, locals: &Locals, inst: Inst) {
        for (_, record) in locals.body.records(inst) {
            self.record(locals, record);
        }
        self.put("  ");
        if locals.body.head(inst).ty != TypeId::VOID {
            self.value(locals, inst.into()).put(" = ");
        }
        self.instruction(locals, inst);
        let notes = locals.body.notes(inst);
        if let Some(location) = notes.location.get() {
            self.put(", !dbg ").metadata(location);
        }
        self.attachments(notes.attachments, ", ").put("\n");
    }

    fn record(&mut self, locals: &Locals, record: &DebugRecord) {
        self.put("    #").put(record.kind.name()).put("(");
        if record.kind == RecordKind::Label {
            self.metadata(record.variable);
        } else {
            match record.list {
                Some(list) => self
                    .put("!DIArgList(")
                    .joined(locals.body.record_list(list), ", ", |printer, &value| {
                        printer.wrapped_value(locals, value);
                    })
                    .put(")"),
                None => self.wrapped_value(locals, record.value),
            };
            self.put(", ").metadata(record.variable).put(", ").metadata(record.expression);
        }
        if record.kind == RecordKind::Assign {
            self.put(", ").metadata(record.assign_id).put(", ").wrapped_value(locals, record.address);
            self.put(", ").metadata(record.address_expression);
        }
        self.put(", ").metadata(record.location).put(")\n");
    }
}
