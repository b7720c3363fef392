//! Function blocks: everything in them but the instructions themselves.

use irmill_ir::{Attachments, Body, Bump, Const, DebugRecord, GlobalId, Inst, MdId, Module, Opcode, RecordKind};
use irmill_ir::{StrId, TypeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Writer;
use super::numbering::Numbering;
use crate::format::codes::{entry, function, metadata, names};

/// Tables that serve one function after another.
pub struct Locals {
    /// By row. An instruction without a result has the number of the next value.
    numbers: Vec<u32>,
    /// The values and lists of values that stand as metadata. They are numbered after the module's, in this order.
    wrapped: Numbering<Value>,
    lists: Numbering<[u32; 2]>,
    /// For each function whose blocks have addresses, the other functions that take them. LLVM loads those with it.
    address_users: FxHashMap<GlobalId, Vec<GlobalId>>,
}

impl Locals {
    pub fn new(module: &Module, arena: &mut Bump) -> Self {
        let address_users = block_address_users(module, arena);
        Self { numbers: Vec::new(), wrapped: Numbering::default(), lists: Numbering::default(), address_users }
    }
}

fn block_address_users(module: &Module, arena: &mut Bump) -> FxHashMap<GlobalId, Vec<GlobalId>> {
    let mut users = FxHashMap::<_, Vec<_>>::default();
    if module.definitions().all(|id| module.frozen(id).taken_blocks().is_empty()) {
        return users;
    }
    for user in module.definitions() {
        arena.reset();
        let body = Body::thaw(module, user, arena);
        let (mut work, mut seen): (Vec<Value>, FxHashSet<Value>) = Default::default();
        work.extend(body.all_insts().flat_map(|inst| body.operands(inst)));
        while let Some(value) = work.pop() {
            match module.constant(value) {
                Some(Const::BlockAddress { function, .. }) if function != user => {
                    let known = users.entry(function).or_default();
                    known.extend((known.last() != Some(&user)).then_some(user));
                }
                _ if value.as_pooled().is_some() && seen.insert(value) => work.extend(module.constant_parts(value)),
                _ => {}
            }
        }
    }
    users
}

pub struct FunctionWriter<'a, 'module> {
    pub writer: &'a mut Writer<'module>,
    pub body: &'a Body<'a>,
    locals: &'a mut Locals,
    /// The number that the instruction being written has, or would have.
    pub position: u32,
}

impl Writer<'_> {
    pub(super) fn function_block(&mut self, id: GlobalId, arena: &Bump, locals: &mut Locals) {
        let (body, count) = (Body::thaw(self.module, id, arena), self.values.count);
        FunctionWriter { writer: self, body: &body, locals, position: 0 }.write();
        self.values.forget_constants(count);
        locals.wrapped.clear();
        locals.lists.clear();
    }
}

impl FunctionWriter<'_, '_> {
    /// A thawed body has its instructions in the order of their rows.
    fn insts(&self) -> impl Iterator<Item = Inst> + Clone + use<> {
        (self.body.args().len()..self.body.rows()).map(Inst::new)
    }

    fn write(&mut self) {
        let (block, body) = (&self.writer.blocks.function, self.body);
        self.writer.out.enter_abbreviated(block);
        self.writer.out.abbreviated(block, function::BLOCK_COUNT, &[body.block_rows() as u64]);
        self.number_values();
        self.writer.constant_block();
        self.local_metadata();
        let mut last_location = MdId::NULL;
        for inst in self.insts() {
            self.position = self.locals.numbers[inst.index()];
            let code = self.instruction(inst);
            self.writer.emit(block, code);
            match body.notes(inst).location {
                MdId::NULL => {}
                location if location == last_location => self.writer.emit(block, function::SAME_LOCATION),
                location => {
                    self.location(location);
                    last_location = location;
                }
            }
            if body.has_records() {
                self.position = self.locals.numbers[inst.index() + 1];
                body.records(inst).for_each(|(_, record)| self.debug_record(inst, record));
            }
        }
        if let Some(users) = self.locals.address_users.get(&body.id()) {
            users.iter().for_each(|user| self.writer.push_constant(user.value()));
            self.writer.emit(block, function::BLOCK_ADDRESS_USERS);
        }
        self.names();
        self.attachments();
        self.writer.out.leave();
    }

    /// Arguments come first, then constants, and then instructions.
    fn number_values(&mut self) {
        let (body, insts, values) = (self.body, self.insts(), &mut self.writer.values);
        self.locals.numbers.clear();
        self.locals.numbers.extend(values.count..values.count + body.args().len() as u32);
        values.count += body.args().len() as u32;
        for inst in insts.clone() {
            // The indices of these two are written as plain numbers.
            let operands = match (body.op(inst), body.operands(inst)) {
                (Opcode::ExtractValue, operands) => &operands[..1],
                (Opcode::InsertValue, operands) => &operands[..2],
                (_, operands) => operands,
            };
            operands.iter().for_each(|&operand| values.note(operand));
        }
        for (_, record) in body.all_records() {
            body.record_values(record).for_each(|value| values.note(value));
        }
        self.writer.number_constants();
        let mut next = self.writer.values.count;
        self.locals.numbers.extend(insts.map(|inst| {
            let number = next;
            next += u32::from(body.head(inst).ty != TypeId::VOID);
            number
        }));
        self.locals.numbers.push(next);
    }

    #[inline]
    pub fn number(&self, value: Value) -> u32 {
        value.row().map_or_else(|| self.writer.values.number(value), |row| self.locals.numbers[row])
    }

    /// Whether a record can name its value directly, and not through metadata.
    #[inline]
    fn is_plain(inst: Inst, record: &DebugRecord) -> bool {
        let is_known = record.value.is_const() || record.value.row().is_some_and(|row| row <= inst.index());
        record.kind == RecordKind::Value && is_known
    }

    fn local_metadata(&mut self) {
        let (module, body, insts) = (self.writer.module, self.body, self.insts());
        let Locals { wrapped, lists, .. } = self.locals;
        let mut wrap = |value: Value| {
            if value.is_const() || value.row().is_some() {
                wrapped.number(value);
            }
        };
        for inst in insts {
            if body.op(inst).is_call() {
                let params = module.types.parts(module.signature(body.head(inst).signature()).function_type);
                // The result's type lines up with the callee.
                let pairs = params.iter().zip(body.operands(inst)).filter(|&(&ty, _)| ty == TypeId::METADATA);
                pairs.for_each(|(_, &value)| wrap(value));
            }
            for (_, record) in body.records(inst).filter(|(_, record)| !Self::is_plain(inst, record)) {
                body.record_values(record).for_each(&mut wrap);
                record.list.into_iter().for_each(|list| _ = lists.number(list));
            }
        }
        if wrapped.keys().is_empty() && lists.keys().is_empty() {
            return;
        }
        let block = &self.writer.blocks.metadata;
        self.writer.out.enter_abbreviated(block);
        for &value in self.locals.wrapped.keys() {
            self.writer.push_type(body.type_in(module, value));
            self.writer.push(self.number(value));
            self.writer.emit(block, metadata::VALUE);
        }
        for index in 0..self.locals.lists.keys().len() {
            body.record_list(self.locals.lists.keys()[index]).iter().for_each(|&value| self.push_as_metadata(value));
            self.writer.emit(block, metadata::ARG_LIST);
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

    fn location(&mut self, location: MdId) {
        let writer = &mut *self.writer;
        let mut contents = writer.module.metadata.get(location).fields().map(|(_, content)| content);
        let [scope, inlined_at, line, column, implicit, atom_group, atom_rank] =
            std::array::from_fn(|_| contents.next().expect("the fields of a location"));
        let [scope, inlined_at] = [scope, inlined_at].map(|node| writer.nodes.reference(MdId(node as u32)));
        let fields = [line, column, scope, inlined_at, implicit, atom_group, atom_rank];
        let used = if atom_group | atom_rank == 0 { 5 } else { 7 };
        writer.out.abbreviated(&writer.blocks.function, function::LOCATION, &fields[..used]);
    }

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
        self.writer.emit(&self.writer.blocks.function, code);
    }

    fn names(&mut self) {
        let (body, block) = (self.body, &self.writer.blocks.names);
        let locals = body.args().chain(self.insts().map(Value::from)).chain(body.blocks().map(Value::from));
        let mut is_open = false;
        locals.filter(|&value| body.name(value) != StrId::EMPTY).for_each(|value| {
            if !std::mem::replace(&mut is_open, true) {
                self.writer.out.enter_abbreviated(block);
            }
            let (code, number) =
                value.as_block().map_or_else(|| (names::VALUE, self.number(value)), |block| (names::BLOCK, block.0));
            self.writer.push(number);
            self.writer.push_text(self.writer.module.strings.get(body.name(value)));
            self.writer.emit(block, code);
        });
        if is_open {
            self.writer.out.leave();
        }
    }

    fn attachments(&mut self) {
        let (body, block) = (self.body, &self.writer.blocks.attachments);
        let own = (None, self.writer.module.global(body.id()).attachments);
        let of_insts = (0..).zip(self.insts()).map(|(position, inst)| (Some(position), body.notes(inst).attachments));
        let mut lists = [own].into_iter().chain(of_insts).filter(|&(_, list)| list != Attachments::NONE).peekable();
        if lists.peek().is_none() {
            return;
        }
        self.writer.out.enter_abbreviated(block);
        lists.for_each(|(position, list): (Option<u64>, _)| {
            self.writer.fields.extend(position);
            self.writer.push_attachments(list);
            self.writer.emit(block, entry::ATTACHMENT);
        });
        self.writer.out.leave();
    }
}
