//! A function's body: operands, blocks and debug records.

use irmill_ir::{Attachments, Columns, DebugRecord, GlobalId, RecordKind, Shape, StrId, Value};

use super::Printer;
use super::locals::Locals;
use super::snippets::Snippet;

/// The column at which the comment after a label starts.
const COMMENT_COLUMN: usize = 50;

impl Printer<'_> {
    #[inline(always)]
    fn local(&mut self, locals: &Locals, snippet: Snippet) -> &mut Self {
        locals.snippets.write(&mut self.out, snippet);
        self
    }

    #[inline]
    pub(super) fn value(&mut self, locals: &Locals, value: Value) -> &mut Self {
        match value.row() {
            Some(row) => self.local(locals, locals.rows[row].0),
            None => self.other_value(locals, value),
        }
    }

    #[inline(never)]
    fn other_value(&mut self, locals: &Locals, value: Value) -> &mut Self {
        match (value.as_block(), value.as_meta()) {
            (Some(block), _) => self.local(locals, locals.blocks[block.index()]),
            (_, Some(id)) => self.metadata(id),
            _ => self.constant(value),
        }
    }

    #[inline(never)]
    pub(super) fn typed_value(&mut self, locals: &Locals, value: Value) -> &mut Self {
        match value.row() {
            Some(row) => self.ty(locals.rows[row].1).put(" ").local(locals, locals.rows[row].0),
            None => self.ty(locals.type_of(self.module, value)).put(" ").other_value(locals, value),
        }
    }

    #[inline]
    pub(super) fn typed_values(&mut self, locals: &Locals, values: &[Value]) -> &mut Self {
        self.joined(values, ", ", |printer, &value| _ = printer.typed_value(locals, value))
    }

    /// A value where metadata is expected.
    pub(super) fn wrapped_value(&mut self, locals: &Locals, value: Value) -> &mut Self {
        if value.as_meta().is_some() { self.value(locals, value) } else { self.typed_value(locals, value) }
    }

    /// The block behind a `blockaddress`.
    pub(super) fn taken_label(&mut self, function: GlobalId, slot: u32) -> &mut Self {
        let module = self.module;
        let locals = self.addressed_locals.entry(function).or_insert_with(|| {
            let mut locals = Locals::default();
            locals.fill(module, function, &module.columns(function), &self.shapes);
            locals
        });
        let block = module.frozen(function).taken_blocks()[slot as usize];
        locals.snippets.write(&mut self.out, locals.blocks[block as usize]);
        self
    }

    pub(super) fn blocks(&mut self, locals: &Locals, body: &Columns) {
        let shapes = self.shapes.clone();
        let (mut insts, mut records, mut edges) = (body.insts(&shapes), body.records(), edges(body, &shapes));
        let mut next_record = records.next();
        for (block, positions) in body.blocks().enumerate() {
            let entry_name = body.names.get(locals.rows.len()).copied().unwrap_or_default();
            if block > 0 || entry_name != StrId::EMPTY {
                self.label(locals, block, &mut edges);
            }
            self.put("\n");
            for (position, (shape, operands)) in positions.zip(&mut insts) {
                let row = body.args.len() + position;
                while let Some((_, record)) = next_record.as_ref().filter(|(before, _)| before.index() <= row) {
                    self.record(locals, body, record);
                    next_record = records.next();
                }
                self.instruction(locals, body, position, shape, operands);
                if let Some(location) = body.locations.get(position).and_then(|location| location.get()) {
                    self.put(", !dbg ").metadata(location);
                }
                self.instruction_attachments(shape.attachments).end_line();
            }
        }
    }

    /// Takes the edges into the block.
    fn label(&mut self, locals: &Locals, block: usize, edges: &mut Vec<[u32; 2]>) {
        let line_start = self.put("\n").out.len();
        self.local(locals, locals.blocks[block].without_first(1)).put(":");
        if block > 0 {
            self.out.resize((line_start + COMMENT_COLUMN).max(self.out.len() + 1), b' ');
            match edges.last() {
                Some(&[to, _]) if to as usize == block => self.put("; preds = "),
                _ => self.put("; No predecessors!"),
            };
            let sources = std::iter::from_fn(|| edges.pop_if(|[to, _]| *to as usize == block));
            self.joined(sources, ", ", |printer, [_, from]| _ = printer.local(locals, locals.blocks[from as usize]));
        }
    }

    /// From the indentation to just before the attachments.
    #[inline(always)]
    pub(super) fn instruction(
        &mut self,
        locals: &Locals,
        body: &Columns,
        position: usize,
        shape: &Shape,
        operands: &[Value],
    ) -> &mut Self {
        let ((result, _), id) = (locals.rows[body.args.len() + position], body.shapes[position] as usize);
        self.put("  ").local(locals, result).remembered(
            |printer| &mut printer.opening_snippets[id],
            |printer| printer.put_if(!result.is_empty(), " = ").opening(shape.head),
        );
        self.operands(locals, shape.head, operands)
    }

    #[inline(always)]
    fn instruction_attachments(&mut self, list: Attachments) -> &mut Self {
        if list == Attachments::NONE {
            return self;
        }
        let spell = |printer: &mut Self| _ = printer.attachments(list, ", ");
        self.remembered(|printer| &mut printer.attachment_snippets[list.index()], spell)
    }

    #[inline(never)]
    fn record(&mut self, locals: &Locals, body: &Columns, record: &DebugRecord) {
        self.put("    #").put(record.kind.name()).put("(");
        if record.kind == RecordKind::Label {
            self.metadata(record.variable);
        } else {
            match record.list {
                Some(list) => self
                    .put("!DIArgList(")
                    .joined(body.record_list(list), ", ", |printer, &value| {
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

/// Each edge as its target and source. From the back, the targets come in order, and each one's latest source first.
fn edges(body: &Columns, shapes: &[Shape]) -> Vec<[u32; 2]> {
    if body.block_ends.len() == 1 {
        return Vec::new();
    }
    let mut edges = Vec::with_capacity(2 * body.block_ends.len());
    for (from, (_, operands)) in (0..).zip(body.insts(shapes).filter(|(shape, _)| shape.head.op.is_terminator())) {
        edges.extend(operands.iter().filter_map(|operand| Some([operand.as_block()?.0, from])));
    }
    edges.sort_unstable_by_key(|&[to, from]| u64::from(!to) << 32 | u64::from(from));
    edges
}
