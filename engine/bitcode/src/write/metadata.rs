//! The module's metadata block. It holds every node, so a function's own block has only what wraps local values.

use irmill_ir::{Attachments, Body, Bump, GlobalId, Inst, Md, MdId, MdKind, Module, Value};

use super::Writer;
use crate::format::codes::metadata;
use crate::format::nodes::{EXPRESSION_VERSION, LANGUAGE_NAME, LAYOUTS, Layout, MAX_FIELDS, PTR_AUTH_PARTS, Slot};
use crate::stream::Output;

pub struct Table {
    /// By id, one more than the number; zero for null. While searching, any other value marks a node as found.
    numbers: Vec<u32>,
    strings: Vec<MdId>,
    /// A node comes after the nodes that it names, unless it is distinct or they form a cycle. LLVM reads that fastest.
    nodes: Vec<MdId>,
    /// Nodes being searched, each with how many of its references are done.
    path: Vec<(MdId, usize)>,
    /// Distinct nodes whose references are still to be searched.
    postponed: Vec<MdId>,
}

impl Table {
    pub fn new(module: &Module) -> Self {
        let numbers = vec![0; module.metadata.count()];
        Self { numbers, strings: Vec::new(), nodes: Vec::new(), path: Vec::new(), postponed: Vec::new() }
    }

    #[inline]
    fn find(&mut self, module: &Module, root: MdId) {
        if root != MdId::NULL && self.numbers[root.index()] == 0 {
            self.search(module, root);
        }
    }

    fn search(&mut self, module: &Module, root: MdId) {
        self.visit(module, root);
        loop {
            if self.path.is_empty() {
                self.path.extend(self.postponed.pop().map(|id| (id, 0)));
            }
            let Some((id, done)) = self.path.last_mut() else { return };
            let node = module.metadata.get(*id);
            let is_new = |&id: &MdId| id != MdId::NULL && self.numbers[id.index()] == 0;
            if let Some(skipped) = node.refs[*done..].iter().position(is_new) {
                *done += skipped + 1;
                let next = node.refs[*done - 1];
                self.visit(module, next);
            } else {
                self.nodes.extend((!node.distinct).then_some(*id));
                self.path.pop();
            }
        }
    }

    fn visit(&mut self, module: &Module, id: MdId) {
        self.numbers[id.index()] = 1;
        match module.metadata.get(id) {
            Md { kind: MdKind::String, .. } => self.strings.push(id),
            Md { distinct: true, .. } => {
                self.nodes.push(id);
                self.postponed.push(id);
            }
            _ => self.path.push((id, 0)),
        }
    }

    #[inline]
    fn find_attached(&mut self, module: &Module, list: Attachments) {
        if list != Attachments::NONE {
            module.metadata.attachments(list).iter().for_each(|attachment| self.find(module, attachment.node));
        }
    }

    fn find_in_body(&mut self, module: &Module, body: &Body) {
        let mut location = MdId::NULL;
        for inst in (body.args().len()..body.rows()).map(Inst::new) {
            let notes = body.notes(inst);
            self.find_attached(module, notes.attachments);
            // An instruction spells out its location, which so needs no number of its own.
            if notes.location != std::mem::replace(&mut location, notes.location) {
                module.metadata.get(location).refs.iter().for_each(|&node| self.find(module, node));
            }
            if body.op(inst).is_call() {
                body.operands(inst).iter().filter_map(|value| value.as_meta()).for_each(|node| self.find(module, node));
            }
        }
        for (_, record) in body.all_records() {
            let [value, address] = [record.value, record.address].map(|value| value.as_meta().unwrap_or_default());
            for node in [
                record.variable,
                record.expression,
                record.location,
                record.assign_id,
                record.address_expression,
                value,
                address,
            ] {
                self.find(module, node);
            }
        }
    }

    /// Null, or one more than the node's number.
    #[inline]
    pub fn reference(&self, id: MdId) -> u64 {
        self.numbers[id.index()].into()
    }

    #[inline]
    pub fn number(&self, id: MdId) -> u32 {
        self.numbers[id.index()].checked_sub(1).expect("a node that is not null")
    }

    pub fn count(&self) -> u32 {
        (self.strings.len() + self.nodes.len()) as u32
    }
}

impl Writer<'_> {
    /// Numbers all the metadata that is in use, and notes the constants in it.
    pub(super) fn find_metadata(&mut self, globals: &[GlobalId], arena: &mut Bump) {
        let (module, table) = (self.module, &mut self.nodes);
        module.named_metadata.iter().flat_map(|named| &named.nodes).for_each(|&node| table.find(module, node));
        for &id in globals {
            table.find_attached(module, module.global(id).attachments);
            if module.has_body(id) {
                arena.reset();
                table.find_in_body(module, &Body::thaw(module, id, arena));
            }
        }
        for (reference, id) in (1..).zip(table.strings.iter().chain(&table.nodes)) {
            table.numbers[id.index()] = reference;
        }
        table
            .nodes
            .iter()
            .filter_map(|&id| module.metadata.get(id).as_value())
            .for_each(|value| self.values.note(value));
    }

    pub(super) fn metadata_block(&mut self, globals: &[GlobalId]) {
        let (module, block, layouts) = (self.module, &self.blocks.metadata, &*LAYOUTS);
        self.out.enter_abbreviated(block);
        self.strings();
        for index in 0..self.nodes.nodes.len() {
            let node = module.metadata.get(self.nodes.nodes[index]);
            let code = match layouts.of_kind(node.kind) {
                Some(layout) => self.debug_node(layout, node),
                None => self.plain_node(node),
            };
            self.emit(block, code);
        }
        for named in &module.named_metadata {
            self.out.text_record(metadata::NAME, module.strings.get(named.name));
            named.nodes.iter().for_each(|&node| self.push(self.nodes.number(node)));
            self.emit(block, metadata::NAMED_NODES);
        }
        for &id in
            globals.iter().filter(|&&id| !module.has_body(id) && module.global(id).attachments != Attachments::NONE)
        {
            self.push_constant(id.into());
            self.push_attachments(module.global(id).attachments);
            self.emit(block, metadata::GLOBAL_ATTACHMENTS);
        }
        self.out.leave();
    }

    #[inline]
    pub(super) fn push_attachments(&mut self, list: Attachments) {
        for attachment in self.module.metadata.attachments(list) {
            let kind = self.attachment_kinds.number(attachment.kind);
            self.fields.extend([kind, self.nodes.number(attachment.node)].map(u64::from));
        }
    }

    fn strings(&mut self) {
        if self.nodes.strings.is_empty() {
            return;
        }
        let texts = self.nodes.strings.iter().filter_map(|&id| self.module.metadata.get(id).as_string());
        let mut lengths = Output::default();
        texts.clone().for_each(|text| lengths.vbr(text.len() as u64, 6));
        let mut blob = lengths.into_bytes();
        let fields = [self.nodes.strings.len() as u64, blob.len() as u64];
        texts.for_each(|text| blob.extend_from_slice(text));
        self.out.blob(Some(&self.blocks.metadata), metadata::STRINGS, &fields, &blob);
    }

    fn plain_node(&mut self, node: Md) -> u32 {
        let code = match node.kind {
            MdKind::Value => {
                self.push_typed_constant(Value(node.words[0]));
                metadata::VALUE
            }
            MdKind::Tuple if node.distinct => metadata::DISTINCT_TUPLE,
            MdKind::Tuple => metadata::TUPLE,
            MdKind::Expression => {
                self.push(EXPRESSION_VERSION | u64::from(node.distinct));
                self.fields.extend(node.operations());
                metadata::EXPRESSION
            }
            MdKind::GenericNode => {
                self.fields.extend([node.distinct.into(), node.words.first().map_or(0, |&tag| tag.into()), 0]);
                metadata::GENERIC_NODE
            }
            kind => panic!("{} metadata has no record", kind.name()),
        };
        self.fields.extend(node.refs.iter().map(|&id| self.nodes.reference(id)));
        code
    }

    fn debug_node(&mut self, layout: &Layout, node: Md) -> u32 {
        let mut contents = [0; MAX_FIELDS];
        for (content, (_, field)) in contents.iter_mut().zip(node.fields()) {
            *content = field;
        }
        self.push(u64::from(node.distinct) | layout.version | layout.flag.map_or(0, |field| contents[field] << 1));
        let id = |field: usize| MdId(contents[field] as u32);
        // LLVM's own default for an integer that is left out is a zero of one bit.
        let int = |field: usize| Value(contents[field] as u32).get().unwrap_or(Value::FALSE);
        for &slot in &layout.slots {
            match slot {
                Slot::Word(field) | Slot::Long(field) => self.push(contents[field]),
                Slot::Signed(field) => self.push(i64::from(contents[field] as i32) as u64),
                Slot::Ref(field) | Slot::FollowedRef(field) | Slot::Size(field) => {
                    self.push(self.nodes.reference(id(field)))
                }
                Slot::RequiredRef(field) => self.push(self.nodes.number(id(field))),
                Slot::Optional { field, none } => self.push(contents[field].checked_sub(1).unwrap_or(none)),
                Slot::Language(field) if contents[field + 1] == 0 => self.push(contents[field]),
                Slot::Language(field) => self.push(contents[field + 1] | LANGUAGE_NAME),
                Slot::PtrAuth(field) => {
                    let parts = contents[field..].iter().zip(PTR_AUTH_PARTS);
                    self.push(parts.fold(0, |packed, (part, (shift, _))| packed | part << shift));
                }
                Slot::BitWidth(field) => self.push(self.int_width(int(field))),
                Slot::TrailingWords(field) => _ = self.push_wide_int(int(field)),
                Slot::CountedWords(field) => {
                    let header = self.fields.len();
                    self.push(0u8);
                    self.fields[header] = self.push_wide_int(int(field)) << 32 | self.int_width(int(field));
                }
                Slot::Unused => self.push(0u8),
            }
        }
        layout.code
    }
}
