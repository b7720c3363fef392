//! Metadata: strings, constants, tuples and debug-information nodes, and their attachment to instructions and globals.
//!
//! Every node is a header, its references to other nodes, and then plain words. Code that walks the graph needs only
//! [`Md::refs`]; the [`schema`] gives the fields of each debug-information node their names.

mod census;
pub mod dwarf;
mod exclusions;
pub mod schema;

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::store::{Index, join, push_bytes, read_bytes, split};
use crate::{Pool, Value};
use census::Census;
use exclusions::Exclusions;
use schema::{Field, Width};

id! {
    /// A metadata node, string or constant.
    MdId
}

impl MdId {
    pub const NULL: Self = Self(0);

    #[inline]
    pub fn get(self) -> Option<Self> {
        (self != Self::NULL).then_some(self)
    }
}

keywords! {
    MdKind {
        /// `null`, and any id that is reserved but not yet defined.
        Null = 0 "<null>",
        String = 1 "<string>",
        /// A constant or global.
        Value = 2 "<value>",
        Tuple = 3 "<tuple>",
        /// Its plain words are 64-bit operations.
        Expression = 4 "DIExpression",
        /// Its plain word is the tag; its references are the header string and then the operands.
        GenericNode = 5 "GenericDINode",
        Location = 6 "DILocation",
        AssignId = 7 "DIAssignID",
        Subrange = 8 "DISubrange",
        GenericSubrange = 9 "DIGenericSubrange",
        Enumerator = 10 "DIEnumerator",
        BasicType = 11 "DIBasicType",
        FixedPointType = 12 "DIFixedPointType",
        StringType = 13 "DIStringType",
        DerivedType = 14 "DIDerivedType",
        SubrangeType = 15 "DISubrangeType",
        CompositeType = 16 "DICompositeType",
        SubroutineType = 17 "DISubroutineType",
        File = 18 "DIFile",
        CompileUnit = 19 "DICompileUnit",
        Subprogram = 20 "DISubprogram",
        LexicalBlock = 21 "DILexicalBlock",
        LexicalBlockFile = 22 "DILexicalBlockFile",
        Namespace = 23 "DINamespace",
        CommonBlock = 24 "DICommonBlock",
        Module = 25 "DIModule",
        TemplateTypeParameter = 26 "DITemplateTypeParameter",
        TemplateValueParameter = 27 "DITemplateValueParameter",
        GlobalVariable = 28 "DIGlobalVariable",
        GlobalVariableExpression = 29 "DIGlobalVariableExpression",
        LocalVariable = 30 "DILocalVariable",
        Label = 31 "DILabel",
        ObjCProperty = 32 "DIObjCProperty",
        ImportedEntity = 33 "DIImportedEntity",
        Macro = 34 "DIMacro",
        MacroFile = 35 "DIMacroFile",
    }
}

/// A view of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Md<'a> {
    pub kind: MdKind,
    pub distinct: bool,
    /// Some may be `MdId::NULL`.
    pub refs: &'a [MdId],
    /// Zeros at the end of a debug-information node are left off.
    pub words: &'a [u32],
}

impl<'a> Md<'a> {
    pub const MAX_REFS: usize = (1 << 24) - 1;

    pub const fn tuple(refs: &'a [MdId]) -> Self {
        Self { kind: MdKind::Tuple, distinct: false, refs, words: &[] }
    }

    #[inline]
    fn header(self) -> u32 {
        assert!(self.refs.len() <= Self::MAX_REFS, "too many metadata operands");
        self.kind as u32 | u32::from(self.distinct) << 7 | (self.refs.len() as u32) << 8
    }

    #[inline]
    fn from_record(record: &'a [u32]) -> Self {
        Self::try_from_record(record).expect("a whole node")
    }

    #[inline]
    pub(crate) fn try_from_record(record: &'a [u32]) -> Option<Self> {
        let (&header, rest) = record.split_first()?;
        let (refs, words) = rest.split_at_checked((header >> 8) as usize)?;
        let kind = MdKind::from_code((header & 127).into())?;
        Some(Self { kind, distinct: header & 128 != 0, refs: bytemuck::cast_slice(refs), words })
    }

    pub fn as_string(self) -> Option<&'a [u8]> {
        (self.kind == MdKind::String).then(|| read_bytes(self.words))
    }

    pub fn as_value(self) -> Option<Value> {
        (self.kind == MdKind::Value).then(|| Value(self.words[0]))
    }

    /// The elements of a `DIExpression`.
    pub fn operations(self) -> impl ExactSizeIterator<Item = u64> + Clone + 'a {
        self.words.as_chunks().0.iter().map(|&[low, high]| join(low, high))
    }

    /// Each field of a debug-information node with its content, in the schema's order.
    #[inline]
    pub fn fields(self) -> impl Iterator<Item = (&'static Field, u64)> + 'a {
        let (mut refs, mut words) = (self.refs.iter(), self.words.iter());
        schema::fields(self.kind).iter().map(move |field| {
            let mut word = || words.next().copied().unwrap_or(0);
            let content = match field.ty.width() {
                Width::Ref => refs.next().map_or(0, |id| id.0.into()),
                Width::Word => word().into(),
                Width::TwoWords => join(word(), word()),
            };
            (field, content)
        })
    }

    /// The content of the field with this name; zero if the node has no such field.
    pub fn field(self, name: &str) -> u64 {
        self.fields().find(|(field, _)| field.name == name).map_or(0, |(_, content)| content)
    }

    pub fn field_ref(self, name: &str) -> MdId {
        MdId(self.field(name) as u32)
    }
}

/// Every debug-information node fits in this many.
const DRAFT_WORDS: usize = 32;

/// A node that is being put together.
#[derive(Clone, Debug)]
pub struct Draft(SmallVec<[u32; DRAFT_WORDS]>);

impl Draft {
    #[inline]
    fn of_kind(kind: MdKind) -> Self {
        Self(smallvec::smallvec![Md { kind, ..Md::tuple(&[]) }.header()])
    }

    #[inline]
    pub fn view(&self) -> Md<'_> {
        Md::from_record(&self.0)
    }

    #[inline]
    pub(crate) fn refs_mut(&mut self) -> &mut [MdId] {
        let count = (self.0[0] >> 8) as usize;
        bytemuck::cast_slice_mut(&mut self.0[1..][..count])
    }

    pub fn string(bytes: &[u8]) -> Self {
        let mut draft = Self::of_kind(MdKind::String);
        push_bytes(&mut draft.0, bytes);
        draft
    }

    pub fn value(constant: Value) -> Self {
        Md { kind: MdKind::Value, distinct: false, refs: &[], words: &[constant.0] }.into()
    }

    pub fn expression(operations: impl IntoIterator<Item = u64>) -> Self {
        let mut draft = Self::of_kind(MdKind::Expression);
        draft.0.extend(operations.into_iter().flat_map(split));
        draft
    }

    /// A debug-information node from the content of each of its fields, in the schema's order.
    #[inline(always)]
    pub fn with_fields(kind: MdKind, distinct: bool, contents: &[u64]) -> Self {
        let fields = || schema::fields(kind).iter().map(|field| field.ty.width()).zip(contents);
        let (mut record, mut len) = ([0; DRAFT_WORDS], 1);
        for (_, &id) in fields().filter(|&(width, _)| width == Width::Ref) {
            (record[len], len) = (id as u32, len + 1);
        }
        record[0] = Md { kind, distinct, refs: bytemuck::cast_slice(&record[1..len]), words: &[] }.header();
        let mut used = len;
        for (width, &content) in fields().filter(|&(width, _)| width != Width::Ref) {
            for word in split(content).into_iter().take(width as usize) {
                (record[len], len) = (word, len + 1);
                used = if word == 0 { used } else { len };
            }
        }
        Self(SmallVec::from_buf_and_len(record, used))
    }
}

impl From<Md<'_>> for Draft {
    #[inline]
    fn from(node: Md) -> Self {
        let mut record = smallvec::smallvec![node.header(); 1 + node.refs.len() + node.words.len()];
        let (refs, words) = SmallVec::as_mut_slice(&mut record)[1..].split_at_mut(node.refs.len());
        refs.copy_from_slice(bytemuck::cast_slice(node.refs));
        words.copy_from_slice(node.words);
        Self(record)
    }
}

id! {
    /// What an attachment is for, such as `tbaa`: an index into the module's table of such names.
    AttachmentKind
}

macro_rules! known_attachments {
    ($($name:ident = $id:literal $text:literal,)*) => {
        impl AttachmentKind {
            $(pub const $name: Self = Self($id);)*
        }

        const KNOWN_ATTACHMENTS: &[&str] = &[$($text),*];
    };
}

known_attachments! {
    DBG = 0 "dbg",
    TBAA = 1 "tbaa",
    PROF = 2 "prof",
    FPMATH = 3 "fpmath",
    RANGE = 4 "range",
    TBAA_STRUCT = 5 "tbaa.struct",
    INVARIANT_LOAD = 6 "invariant.load",
    ALIAS_SCOPE = 7 "alias.scope",
    NOALIAS = 8 "noalias",
    NONTEMPORAL = 9 "nontemporal",
    NONNULL = 10 "nonnull",
    DEREFERENCEABLE = 11 "dereferenceable",
    DEREFERENCEABLE_OR_NULL = 12 "dereferenceable_or_null",
    UNPREDICTABLE = 13 "unpredictable",
    ALIGN = 14 "align",
    LOOP = 15 "llvm.loop",
    ACCESS_GROUP = 16 "llvm.access.group",
    NOUNDEF = 17 "noundef",
    ASSIGN_ID = 18 "DIAssignID",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Attachment {
    pub kind: AttachmentKind,
    pub node: MdId,
}

id! {
    /// An interned list of attachments, sorted by kind. An instruction's `!dbg` is not among them; a global's is.
    Attachments
}

impl Attachments {
    pub const NONE: Self = Self(0);
}

/// Readers see to it that nodes that are equal and not `distinct` share one id, unless they lie on a cycle.
#[derive(Clone, Debug)]
pub struct Metadata {
    nodes: Pool<u32>,
    attachments: Pool<Attachment>,
    kind_names: Pool<u8>,
    /// One for each kind, so that adding a location does not hash every type.
    indexes: Vec<Index>,
    /// The same for the nodes that forks share. The first fork to need one builds it.
    shared_indexes: Option<Arc<[OnceLock<Index>]>>,
    has_type_tags: bool,
    census: Census,
    exclusions: Exclusions,
}

fn holds_type_tag(attachments: &[Attachment]) -> bool {
    attachments.iter().any(|attachment| attachment.kind == AttachmentKind::TBAA)
}

impl Default for Metadata {
    fn default() -> Self {
        let mut metadata = Self::from_pools(Pool::default(), Pool::default(), Pool::default());
        metadata.reserve();
        metadata.attachments.push(&[]);
        for name in KNOWN_ATTACHMENTS {
            metadata.kind_names.push(name.as_bytes());
        }
        metadata
    }
}

impl Metadata {
    pub(crate) fn from_pools(nodes: Pool<u32>, attachments: Pool<Attachment>, kind_names: Pool<u8>) -> Self {
        let has_type_tags = (0..attachments.len() as u32).any(|list| holds_type_tag(attachments.get(list)));
        Self {
            nodes,
            attachments,
            kind_names,
            indexes: vec![Index::default(); MdKind::ALL.len()],
            shared_indexes: None,
            has_type_tags,
            census: Census::default(),
            exclusions: Exclusions::default(),
        }
    }

    /// False only if no instruction of the module has `!tbaa`.
    pub fn has_type_tags(&self) -> bool {
        self.has_type_tags
    }

    pub(crate) fn share(&mut self) {
        self.nodes.share_unindexed();
        self.attachments.share();
        self.kind_names.share();
        self.indexes.fill(Index::default());
        self.shared_indexes = Some(self.indexes.iter().map(|_| OnceLock::new()).collect());
    }

    pub(crate) fn unshare(&mut self) {
        self.nodes.unshare();
        self.attachments.unshare();
        self.kind_names.unshare();
        self.indexes.fill(Index::default());
        self.shared_indexes = None;
    }

    pub(crate) fn take_kinds_from(&mut self, other: &Self) {
        self.kind_names = other.kind_names.clone();
    }

    pub fn pools(&self) -> (&Pool<u32>, &Pool<Attachment>, &Pool<u8>) {
        (&self.nodes, &self.attachments, &self.kind_names)
    }

    /// For a reader that knows about how many nodes will come, and how many words they take.
    pub fn make_room(&mut self, nodes: usize, words: usize) {
        self.nodes.make_room(nodes, words);
    }

    /// The length of side tables indexed by `MdId`.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    pub fn get(&self, id: MdId) -> Md<'_> {
        Md::from_record(self.nodes.get(id.0))
    }

    #[inline]
    fn is_of_kind(&self, id: MdId, kind: MdKind) -> bool {
        self.nodes.get(id.0)[0] & 127 == kind as u32
    }

    /// The constants and globals that nodes stand for.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.constant_nodes().into_iter().filter_map(|id| self.get(id).as_value())
    }

    /// The id of an equal node, unless this one is distinct or new.
    #[inline]
    pub fn add(&mut self, draft: impl Into<Draft>) -> MdId {
        let Draft(record) = draft.into();
        let class = record[0] & 255;
        let is_of_class = |other: &[u32]| other[0] & 255 == class;
        if let Some(index) = self.shared_indexes.as_ref().and_then(|indexes| indexes.get(class as usize))
            && Md::from_record(&record).refs.iter().all(|id| id.0 < self.nodes.shared_len())
            && let Some(found) =
                self.nodes.find_shared(index.get_or_init(|| self.nodes.index_shared(is_of_class)), &record)
        {
            return MdId(found);
        }
        MdId(match self.indexes.get_mut(class as usize) {
            Some(index) => self.nodes.intern_among(index, &record, is_of_class),
            None => self.nodes.push(&record),
        })
    }

    /// Adds a node that is known to be new, without looking for an equal one.
    #[inline]
    pub fn push(&mut self, node: Md) -> MdId {
        MdId(self.nodes.push_with(|record| {
            record.push(node.header());
            record.extend_from_slice(bytemuck::cast_slice(node.refs));
            record.extend_from_slice(node.words);
        }))
    }

    /// Adds a copy of a location that has another `inlinedAt`.
    #[inline]
    pub fn push_inlined(&mut self, location: MdId, inlined_at: MdId) -> MdId {
        let node = self.get(location);
        let refs = [node.refs.first().copied().unwrap_or_default(), inlined_at];
        // Nearly all have just a line and a column, and a copy of fixed length is much the faster.
        match *node.words {
            [line, column] => {
                self.push(Md { kind: node.kind, distinct: node.distinct, refs: &refs, words: &[line, column] })
            }
            _ => self.push(Draft::from(Md { refs: &refs, ..node }).view()),
        }
    }

    /// A distinct tuple that lists itself and then `rest`, as a loop's hints and an alias scope do.
    pub fn add_self_named(&mut self, rest: &[MdId]) -> MdId {
        let refs: SmallVec<[MdId; 8]> = [MdId::new(self.count())].into_iter().chain(rest.iter().copied()).collect();
        self.push(Md { distinct: true, ..Md::tuple(&refs) })
    }

    /// An id for a node that is referred to before `define` gives it.
    pub fn reserve(&mut self) -> MdId {
        MdId(self.nodes.push(&[MdKind::Null as u32]))
    }

    pub fn define(&mut self, id: MdId, draft: impl Into<Draft>) {
        let draft = draft.into();
        if !(self.is_of_kind(id, MdKind::Value) && draft.view().kind == MdKind::Value) {
            self.census.forget(id);
        }
        self.nodes.replace(id.0, &draft.0);
        self.reindex(id);
    }

    pub fn set_ref(&mut self, id: MdId, position: usize, target: MdId) {
        assert!(position < self.get(id).refs.len());
        self.nodes.get_mut(id.0)[1 + position] = target.0;
        self.census.forget(id);
        self.reindex(id);
    }

    fn reindex(&mut self, changed: MdId) {
        self.exclusions = Exclusions::default();
        let class = self.nodes.get(changed.0)[0] & 255;
        let own = changed.0 - self.nodes.shared_len();
        if let Some(index) = self.indexes.get_mut(class as usize).filter(|index| index.entered > own) {
            *index = Index::default();
        }
    }

    pub fn attachment_kind(&mut self, name: &[u8]) -> AttachmentKind {
        AttachmentKind(self.kind_names.intern(name))
    }

    pub fn attachment_name(&self, kind: AttachmentKind) -> &[u8] {
        self.kind_names.get(kind.0)
    }

    /// A global may have several attachments of one kind; they keep their order.
    pub fn add_attachments(&mut self, attachments: &[Attachment]) -> Attachments {
        let mut sorted = SmallVec::<[Attachment; 8]>::from_slice(attachments);
        sorted.sort_by_key(|attachment| attachment.kind);
        self.has_type_tags |= holds_type_tag(attachments);
        Attachments(self.attachments.intern(&sorted))
    }

    #[inline]
    pub fn attachments(&self, list: Attachments) -> &[Attachment] {
        self.attachments.get(list.0)
    }

    #[inline]
    pub fn attached(&self, list: Attachments, kind: AttachmentKind) -> Option<MdId> {
        if list == Attachments::NONE {
            return None;
        }
        self.attachments(list).iter().find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    /// The list with `node` for this kind, or without the kind if `node` is null.
    pub fn with_attached(&mut self, list: Attachments, kind: AttachmentKind, node: MdId) -> Attachments {
        let others = self.attachments(list).iter().copied().filter(|attachment| attachment.kind != kind);
        let all: SmallVec<[_; 8]> = others.chain(node.get().map(|node| Attachment { kind, node })).collect();
        self.add_attachments(&all)
    }

    #[inline]
    pub fn retain_attached(&mut self, list: Attachments, keep: impl Fn(&Self, Attachment) -> bool) -> Attachments {
        if list == Attachments::NONE {
            return list;
        }
        let kept: SmallVec<[_; 8]> = self.attachments(list).iter().copied().filter(|&one| keep(self, one)).collect();
        if kept.len() == self.attachments(list).len() { list } else { self.add_attachments(&kept) }
    }
}
