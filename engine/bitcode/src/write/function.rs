//! Function blocks: everything in them but the instructions themselves.

use irmill_ir::{Attachments, Columns, Const, DebugRecord, GlobalId, Inst, Md, MdId, MdKind, Module};
use irmill_ir::{RecordKind, Shape, SignatureId, StrId, TypeId, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Writer;
use super::abbreviations::{ATTACHMENTS, FUNCTION, METADATA, NAMES};
use super::numbering::Numbering;
use crate::format::codes::{entry, function, metadata, names};
use crate::format::operations;

/// Tables that serve one function after another.
pub struct Locals<'module> {
    /// By row. An instruction without a result has the number of the next value.
    numbers: Vec<u32>,
    /// The values and lists of values that stand as metadata. They are numbered after the module's, in this order.
    wrapped: Numbering<Value>,
    lists: Numbering<[u32; 2]>,
    /// By shape, the field that holds its flags.
    flags: Vec<u8>,
    /// By signature, the types of the parameters.
    pub params: Vec<&'module [TypeId]>,
    /// Whether any of those is `metadata`.
    passes_metadata: bool,
    /// For each function whose blocks have addresses, the other functions that take them. LLVM loads those with it.
    address_users: FxHashMap<GlobalId, Vec<GlobalId>>,
}

impl<'module> Locals<'module> {
    pub fn new(module: &'module Module, shapes: &[Shape]) -> Self {
        let function_types =
            (0..module.signature_count()).map(|id| module.signature(SignatureId::new(id)).function_type);
        let params: Vec<_> =
            function_types.map(|ty| module.types.signature(ty).map_or(&[][..], |(_, params, _)| params)).collect();
        Self {
            numbers: Vec::new(),
            flags: shapes.iter().map(|shape| operations::flags_field(shape.head.op, shape.head.flags) as u8).collect(),
            wrapped: Numbering::default(),
            lists: Numbering::default(),
            passes_metadata: params.iter().any(|params| params.contains(&TypeId::METADATA)),
            params,
            address_users: block_address_users(module),
        }
    }
}

fn block_address_users(module: &Module) -> FxHashMap<GlobalId, Vec<GlobalId>> {
    let mut users = FxHashMap::<_, Vec<_>>::default();
    if module.definitions().all(|id| module.frozen(id).taken_blocks().is_empty()) {
        return users;
    }
    for user in module.definitions() {
        let is_pooled = |value: &&Value| value.as_pooled().is_some();
        let mut work: Vec<Value> = module.frozen(user).operands().iter().filter(is_pooled).copied().collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = work.pop() {
            match module.constant(value) {
                Some(Const::BlockAddress { function, .. }) if function != user => {
                    let known = users.entry(function).or_default();
                    known.extend((known.last() != Some(&user)).then_some(user));
                }
                _ if seen.insert(value) => work.extend(module.constant_parts(value).iter().filter(is_pooled)),
                _ => {}
            }
        }
    }
    users
}

pub struct FunctionWriter<'a, 'module> {
    pub writer: &'a mut Writer<'module>,
    pub locals: &'a mut Locals<'module>,
    id: GlobalId,
    body: Columns<'module>,
    /// The number that the instruction being written has, or would have.
    pub position: u32,
}

impl<'module> Writer<'module> {
    pub(super) fn function_block(&mut self, id: GlobalId, locals: &mut Locals<'module>) {
        let (body, count) = (self.module.columns(id), self.values.count);
        FunctionWriter { writer: self, locals, id, body, position: 0 }.write();
        self.values.forget_constants(count);
        locals.wrapped.clear();
        locals.lists.clear();
    }
}

impl<'module> FunctionWriter<'_, 'module> {
    #[inline(always)]
    fn shapes(&self) -> impl Iterator<Item = &'module Shape> + use<'module> {
        let shapes = self.writer.shapes;
        self.body.shapes.iter().map(|&id| &shapes[id as usize])
    }

    fn write(&mut self) {
        self.writer.out.enter_abbreviated(&FUNCTION);
        self.writer.out.abbreviated(&FUNCTION, function::BLOCK_COUNT, &[self.body.block_ends.len() as u64]);
        self.number_values();
        self.writer.constant_block();
        self.local_metadata();
        self.instructions();
        if let Some(users) = self.locals.address_users.get(&self.id) {
            users.iter().for_each(|user| self.writer.push_constant(user.value()));
            self.writer.emit(&FUNCTION, function::BLOCK_ADDRESS_USERS);
        }
        self.names();
        self.attachments();
        self.writer.out.leave();
    }

    #[inline(never)]
    fn instructions(&mut self) {
        let (mut last_location, mut records) = (MdId::NULL, self.body.records());
        let mut next_record = records.next();
        for (index, (shape, operands)) in self.body.insts(self.writer.shapes).enumerate() {
            let row = self.body.args.len() + index;
            self.position = self.locals.numbers[row];
            let flags = self.locals.flags[self.body.shapes[index] as usize];
            let code = self.instruction(shape.head, flags.into(), operands);
            self.writer.emit(&FUNCTION, code);
            match self.body.locations.get(index) {
                None | Some(&MdId::NULL) => {}
                Some(&location) if location == last_location => self.writer.emit(&FUNCTION, function::SAME_LOCATION),
                Some(&location) => {
                    self.location(location);
                    last_location = location;
                }
            }
            while let Some((before, record)) = next_record.as_ref().filter(|(before, _)| before.index() <= row) {
                self.position = self.locals.numbers[row + 1];
                self.debug_record(*before, record);
                next_record = records.next();
            }
        }
    }

    /// Arguments come first, then constants, and then instructions.
    #[inline(never)]
    fn number_values(&mut self) {
        let values = &mut self.writer.values;
        self.locals.numbers.clear();
        self.locals.numbers.extend(values.count..values.count + self.body.args.len() as u32);
        values.count += self.body.args.len() as u32;
        // Branches on single operands would be hard to predict. The indices of members are noted too, though unused.
        for operands in self.body.operands.chunks(64) {
            let (mut constants, mut count) = ([Value::NONE; 64], 0);
            for &operand in operands {
                constants[count % 64] = operand;
                count += usize::from(operand.is_const() & operand.as_global().is_none());
            }
            constants[..count].iter().for_each(|&constant| values.note(constant));
        }
        for (_, record) in self.body.records() {
            self.body.record_values(&record).for_each(|value| self.writer.values.note(value));
        }
        self.writer.number_constants();
        let (mut next, shapes) = (self.writer.values.count, self.shapes());
        self.locals.numbers.extend(shapes.map(|shape| {
            let number = next;
            next += u32::from(shape.head.ty != TypeId::VOID);
            number
        }));
        self.locals.numbers.push(next);
    }

    #[inline(always)]
    pub fn number(&self, value: Value) -> u32 {
        match value.row() {
            Some(row) => self.locals.numbers[row],
            None => self.writer.values.number(value),
        }
    }

    pub fn type_of(&self, value: Value) -> TypeId {
        match value.kind() {
            ValueKind::Arg(index) => self.body.args[index],
            ValueKind::Inst(inst) => {
                self.writer.shapes[self.body.shapes[inst.index() - self.body.args.len()] as usize].head.ty
            }
            _ => self.writer.module.constant_type(value),
        }
    }

    /// Whether a record can name its value directly, and not through metadata.
    #[inline]
    fn is_plain(inst: Inst, record: &DebugRecord) -> bool {
        let is_known = record.value.is_const() || record.value.row().is_some_and(|row| row <= inst.index());
        record.kind == RecordKind::Value && is_known
    }

    fn wrap(&mut self, value: Value) {
        if value.is_const() || value.row().is_some() {
            self.locals.wrapped.number(value);
        }
    }

    #[inline(never)]
    fn local_metadata(&mut self) {
        if self.locals.passes_metadata {
            for (shape, operands) in self.body.insts(self.writer.shapes).filter(|(shape, _)| shape.head.op.is_call()) {
                let pairs = self.locals.params[shape.head.signature().index()].iter().zip(&operands[1..]);
                pairs.filter(|&(&ty, _)| ty == TypeId::METADATA).for_each(|(_, &value)| self.wrap(value));
            }
        }
        for (_, record) in self.body.records().filter(|(inst, record)| !Self::is_plain(*inst, record)) {
            self.body.record_values(&record).for_each(|value| self.wrap(value));
            record.list.into_iter().for_each(|list| _ = self.locals.lists.number(list));
        }
        if self.locals.wrapped.keys().is_empty() && self.locals.lists.keys().is_empty() {
            return;
        }
        self.writer.out.enter_abbreviated(&METADATA);
        for &value in self.locals.wrapped.keys() {
            self.writer.push_type(self.type_of(value));
            self.writer.push(self.number(value));
            self.writer.emit(&METADATA, metadata::VALUE);
        }
        for index in 0..self.locals.lists.keys().len() {
            let values = self.body.record_list(self.locals.lists.keys()[index]);
            values.iter().for_each(|&value| self.push_as_metadata(value));
            self.writer.emit(&METADATA, metadata::ARG_LIST);
        }
        self.writer.out.leave();
    }

    /// The number of a node, or of the metadata that wraps a value.
    pub fn metadata_number(&mut self, value: Value) -> u32 {
        match value.as_meta() {
            Some(node) => self.writer.nodes.number(node),
            None => self.writer.nodes.count() + self.locals.wrapped.number(value),
        }
    }

    fn push_as_metadata(&mut self, value: Value) {
        let number = self.metadata_number(value);
        self.writer.push(number);
    }

    fn push_nodes(&mut self, nodes: &[MdId]) {
        nodes.iter().for_each(|&node| self.writer.push(self.writer.nodes.number(node)));
    }

    #[inline(never)]
    fn location(&mut self, location: MdId) {
        let writer = &mut *self.writer;
        // With its kind as a constant, the places of the fields are known here.
        let node = Md { kind: MdKind::Location, ..writer.module.metadata.get(location) };
        let mut contents = [0; 7];
        contents.iter_mut().zip(node.fields()).for_each(|(content, (_, field))| *content = field);
        let [scope, inlined_at, line, column, implicit, atom_group, atom_rank] = contents;
        let [scope, inlined_at] = [scope, inlined_at].map(|node| writer.nodes.reference(MdId(node as u32)));
        let fields = [line, column, scope, inlined_at, implicit, atom_group, atom_rank];
        let used = if atom_group | atom_rank == 0 { 5 } else { 7 };
        writer.out.abbreviated(&FUNCTION, function::LOCATION, &fields[..used]);
    }

    #[inline(never)]
    fn debug_record(&mut self, inst: Inst, record: &DebugRecord) {
        self.push_nodes(&[record.location, record.variable]);
        let is_plain = Self::is_plain(inst, record);
        if record.kind != RecordKind::Label {
            self.push_nodes(&[record.expression]);
            match record.list {
                Some(list) => {
                    let first = self.writer.nodes.count() + self.locals.wrapped.keys().len() as u32;
                    self.writer.push(first + self.locals.lists.number(list));
                }
                None if is_plain => self.push_value(record.value),
                None => self.push_as_metadata(record.value),
            }
        }
        let code = match record.kind {
            RecordKind::Value if is_plain => function::DEBUG_PLAIN_VALUE,
            RecordKind::Value => function::DEBUG_VALUE,
            RecordKind::Declare => function::DEBUG_DECLARE,
            RecordKind::DeclareValue => function::DEBUG_DECLARE_VALUE,
            RecordKind::Label => function::DEBUG_LABEL,
            RecordKind::Assign => {
                self.push_nodes(&[record.assign_id, record.address_expression]);
                self.push_as_metadata(record.address);
                function::DEBUG_ASSIGN
            }
        };
        self.writer.emit(&FUNCTION, code);
    }

    #[inline(never)]
    fn names(&mut self) {
        if self.body.names.iter().all(|&name| name == StrId::EMPTY) {
            return;
        }
        let rows = self.body.args.len() + self.body.shapes.len();
        self.writer.out.enter_abbreviated(&NAMES);
        for (index, &name) in self.body.names.iter().enumerate().filter(|&(_, &name)| name != StrId::EMPTY) {
            let (code, number) = match index.checked_sub(rows) {
                None => (names::VALUE, self.locals.numbers[index]),
                Some(block) => (names::BLOCK, block as u32),
            };
            self.writer.push(number);
            self.writer.push_text(self.writer.module.strings.get(name));
            self.writer.emit(&NAMES, code);
        }
        self.writer.out.leave();
    }

    #[inline(never)]
    fn attachments(&mut self) {
        let own = self.writer.module.global(self.id).attachments;
        if own == Attachments::NONE && self.shapes().all(|shape| shape.attachments == Attachments::NONE) {
            return;
        }
        self.writer.out.enter_abbreviated(&ATTACHMENTS);
        if own != Attachments::NONE {
            self.writer.push_attachments(own);
            self.writer.emit(&ATTACHMENTS, entry::ATTACHMENT);
        }
        for (position, shape) in self.shapes().enumerate().filter(|(_, shape)| shape.attachments != Attachments::NONE) {
            self.writer.push(position as u64);
            self.writer.push_attachments(shape.attachments);
            self.writer.emit(&ATTACHMENTS, entry::ATTACHMENT);
        }
        self.writer.out.leave();
    }
}
