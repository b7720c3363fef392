//! The module's metadata block. It holds every node, so a function's own block has only what wraps local values.

use irmill_ir::{Attachments, Columns, GlobalId, Md, MdId, MdKind, Module, Shape, Value};

use super::Writer;
use super::abbreviations::METADATA;
use crate::format::codes::metadata;
use crate::format::nodes::{EXPRESSION_VERSION, LANGUAGE_NAME, LAYOUTS, Layout, PTR_AUTH_PARTS, Slot};
use crate::stream::Output;

pub struct Table<'a> {
    module: &'a Module,
    /// By id, one more than the number; zero for null. While searching, any other value marks a node as found.
    numbers: Vec<u32>,
    strings: Vec<MdId>,
    /// A node comes after the nodes that it names, unless it is distinct or they form a cycle. LLVM reads that fastest.
    nodes: Vec<MdId>,
    /// The constants that the nodes wrap.
    constants: Vec<Value>,
    /// Nodes being searched, each with its references that are left. A distinct one has its number, and is null here.
    path: Vec<(MdId, &'a [MdId])>,
    /// The references of distinct nodes that are still to be searched.
    postponed: Vec<&'a [MdId]>,
}

impl<'a> Table<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (numbers, (strings, nodes, constants, path, postponed)) =
            (vec![0; module.metadata.count()], Default::default());
        Self { module, numbers, strings, nodes, constants, path, postponed }
    }

    #[inline]
    fn is_new(&self, id: MdId) -> bool {
        id != MdId::NULL && self.numbers[id.index()] == 0
    }

    #[inline(always)]
    fn find(&mut self, root: MdId) {
        if self.is_new(root) {
            self.search(root);
        }
    }

    #[inline(never)]
    fn search(&mut self, root: MdId) {
        self.visit(root);
        while let Some((id, refs)) = self.path.pop().or_else(|| Some((MdId::NULL, self.postponed.pop()?))) {
            if let Some(next) = refs.iter().position(|&id| self.is_new(id)) {
                self.path.push((id, &refs[next + 1..]));
                self.visit(refs[next]);
            } else if id != MdId::NULL {
                self.nodes.push(id);
            }
        }
    }

    #[inline(always)]
    fn visit(&mut self, id: MdId) {
        self.numbers[id.index()] = 1;
        let node = self.module.metadata.get(id);
        if node.kind == MdKind::String {
            self.strings.push(id);
        } else if node.distinct {
            self.nodes.push(id);
            self.postponed.push(node.refs);
        } else {
            self.path.push((id, node.refs));
        }
        self.constants.extend(node.as_value());
    }

    fn find_attached(&mut self, list: Attachments) {
        self.module.metadata.attachments(list).iter().for_each(|attachment| self.find(attachment.node));
    }

    /// `unsearched` holds the attachments of each shape until it is first met.
    fn find_in_body(&mut self, body: Columns, unsearched: &mut [Attachments]) {
        for &shape in body.shapes {
            if unsearched[shape as usize] != Attachments::NONE {
                self.find_attached(std::mem::take(&mut unsearched[shape as usize]));
            }
        }
        // An instruction spells out its location, which so needs no number of its own.
        for run in body.locations.chunk_by(PartialEq::eq) {
            self.module.metadata.get(run[0]).refs.iter().for_each(|&node| self.find(node));
        }
        body.operands.iter().filter_map(|value| value.as_meta()).for_each(|node| self.find(node));
        for (_, record) in body.records() {
            let [value, address] = [record.value, record.address].map(|value| value.as_meta().unwrap_or_default());
            let assignment = [record.assign_id, record.address_expression, address];
            for nodes in [[record.variable, record.expression, record.location], assignment] {
                nodes.into_iter().for_each(|node| self.find(node));
            }
            self.find(value);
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
    pub(super) fn find_metadata(&mut self, globals: &[GlobalId]) {
        let (module, table) = (self.module, &mut self.nodes);
        let mut unsearched: Vec<_> = self.shapes.iter().map(|&Shape { attachments, .. }| attachments).collect();
        module.named_metadata.iter().flat_map(|named| &named.nodes).for_each(|&node| table.find(node));
        for &id in globals {
            table.find_attached(module.global(id).attachments);
            if module.has_body(id) {
                table.find_in_body(module.columns(id), &mut unsearched);
            }
        }
        for (reference, id) in (1..).zip(table.strings.iter().chain(&table.nodes)) {
            table.numbers[id.index()] = reference;
        }
        table.constants.iter().for_each(|&constant| self.values.note(constant));
    }

    pub(super) fn metadata_block(&mut self, globals: &[GlobalId]) {
        let (module, block, layouts) = (self.module, &METADATA, &*LAYOUTS);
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
        let mut parts = vec![&[][..]];
        parts.extend(self.nodes.strings.iter().filter_map(|&id| self.module.metadata.get(id).as_string()));
        let mut lengths = Output::default();
        parts[1..].iter().for_each(|text| lengths.vbr(text.len() as u64, 6));
        let lengths = lengths.into_bytes();
        parts[0] = &lengths;
        let fields = [self.nodes.strings.len() as u64, lengths.len() as u64];
        self.out.blob(Some(&METADATA), metadata::STRINGS, &fields, &parts);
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
        let word = |place: usize| u64::from(node.words.get(place).copied().unwrap_or(0));
        let id = |place: usize| node.refs.get(place).copied().unwrap_or_default();
        // LLVM's own default for an integer that is left out is a zero of one bit.
        let int = |place: usize| Value(word(place) as u32).get().unwrap_or(Value::FALSE);
        self.push(u64::from(node.distinct) | layout.version | layout.flag.map_or(0, |place| word(place) << 1));
        for &slot in &layout.slots {
            match slot {
                Slot::Word(place) => self.push(word(place)),
                Slot::Long(place) => self.push(word(place) | word(place + 1) << 32),
                Slot::Signed(place) => self.push(i64::from(word(place) as i32) as u64),
                Slot::Ref(place) | Slot::FollowedRef(place) | Slot::Size(place) => {
                    self.push(self.nodes.reference(id(place)))
                }
                Slot::RequiredRef(place) => self.push(self.nodes.number(id(place))),
                Slot::Optional { place, none } => self.push(word(place).checked_sub(1).unwrap_or(none)),
                Slot::Language(place) if word(place + 1) == 0 => self.push(word(place)),
                Slot::Language(place) => self.push(word(place + 1) | LANGUAGE_NAME),
                Slot::PtrAuth(place) => {
                    let parts = (place..).map(word).zip(PTR_AUTH_PARTS);
                    self.push(parts.fold(0, |packed, (part, (shift, _))| packed | part << shift));
                }
                Slot::BitWidth(place) => self.push(self.int_width(int(place))),
                Slot::TrailingWords(place) => _ = self.push_wide_int(int(place)),
                Slot::CountedWords(place) => {
                    let header = self.fields.len();
                    self.push(0u8);
                    self.fields[header] = self.push_wide_int(int(place)) << 32 | self.int_width(int(place));
                }
                Slot::Unused => self.push(0u8),
            }
        }
        layout.code
    }
}
