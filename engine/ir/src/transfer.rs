//! Copies table records from one module to another, giving each the id that it has there.
//!
//! It carries a task's results between [forks](crate::Link), and makes a [compact](Module::compacted) module.

use smallvec::SmallVec;

use crate::constants::tags;
use crate::metadata::Draft;
use crate::metadata::schema::FieldType;
use crate::{Attachment, AttachmentKind, Attachments, Attr, AttrForm, AttrList, AttrSet, ComdatId, Frozen, Global};
use crate::{GlobalId, Head, Md, MdId, MdKind, Module, NamedMetadata, Opcode, SignatureId, StrId, Type, TypeId, Value};

#[derive(Clone, Copy)]
enum Table {
    Strings,
    Types,
    Constants,
    Signatures,
    Shapes,
    AttrSets,
    AttrLists,
    Nodes,
    Attachments,
    AttachmentKinds,
    Globals,
}

const TABLES: usize = Table::Globals as usize + 1;
const UNKNOWN: u32 = u32::MAX;

/// What each record of one module is called in another.
#[derive(Clone)]
pub(crate) struct IdMap {
    /// For each table, how many records at its start are the same in both.
    common: [u32; TABLES],
    later: [Vec<u32>; TABLES],
}

impl IdMap {
    /// For two modules that both start as `module`.
    pub fn after(module: &Module) -> Self {
        let ((sets, lists), (nodes, attachments, kinds)) = (module.attrs.pools(), module.metadata.pools());
        let common = [
            module.strings.count(),
            module.types.count(),
            module.constants.len(),
            module.signatures.len(),
            module.shapes.len(),
            sets.len(),
            lists.len(),
            nodes.len(),
            attachments.len(),
            kinds.len(),
            module.global_count(),
        ];
        Self { common: common.map(|count| count as u32), later: Default::default() }
    }

    #[inline(always)]
    fn get(&self, table: Table, id: u32) -> Option<u32> {
        let Some(index) = id.checked_sub(self.common[table as usize]) else { return Some(id) };
        self.later[table as usize].get(index as usize).copied().filter(|&new| new != UNKNOWN)
    }

    fn set(&mut self, table: Table, id: u32, new: u32) {
        let Some(index) = id.checked_sub(self.common[table as usize]) else { return };
        let later = &mut self.later[table as usize];
        if later.len() <= index as usize {
            later.resize((index as usize + 1).next_power_of_two(), UNKNOWN);
        }
        later[index as usize] = new;
    }
}

/// Each method takes an id of the source module, and gives that of an equal record in the target.
pub struct Transfer<'a> {
    from: &'a Module,
    to: &'a mut Module,
    forth: &'a mut IdMap,
    /// The way back, by which a distinct node that returns is known again. `None` if the target started empty.
    back: Option<&'a mut IdMap>,
    /// The nodes that have their new id, but no content yet.
    promised: Vec<MdId>,
}

impl<'a> Transfer<'a> {
    pub(crate) fn new(from: &'a Module, to: &'a mut Module, forth: &'a mut IdMap, back: &'a mut IdMap) -> Self {
        Self { from, to, forth, back: Some(back), promised: Vec::new() }
    }

    #[inline(always)]
    fn id(&mut self, table: Table, id: u32, add: impl FnOnce(&mut Self) -> u32) -> u32 {
        self.forth.get(table, id).unwrap_or_else(|| self.add(table, id, add))
    }

    #[inline(never)]
    fn add(&mut self, table: Table, id: u32, add: impl FnOnce(&mut Self) -> u32) -> u32 {
        let new = add(self);
        self.pair(table, id, new);
        new
    }

    fn pair(&mut self, table: Table, id: u32, new: u32) {
        self.forth.set(table, id, new);
        if let Some(back) = &mut self.back {
            back.set(table, new, id);
        }
    }

    #[inline]
    pub(crate) fn string(&mut self, id: StrId) -> StrId {
        StrId(self.id(Table::Strings, id.0, |this| {
            let text = this.from.strings.get(id);
            // The source holds each string once, so a target that started empty cannot have it.
            if this.back.is_none() { this.to.strings.0.push(text) } else { this.to.strings.add(text).0 }
        }))
    }

    fn ty(&mut self, id: TypeId) -> TypeId {
        TypeId(self.id(Table::Types, id.0, |this| {
            let from = &this.from.types;
            let parts: SmallVec<[TypeId; 8]> = from.parts(id).iter().map(|&part| this.ty(part)).collect();
            let ty = match from.get(id) {
                Type::Vector { lanes, scalable, .. } => Type::Vector { lane: parts[0], lanes, scalable },
                Type::Array { len, .. } => Type::Array { element: parts[0], len },
                Type::Struct { name, packed, opaque, .. } => {
                    Type::Struct { name: name.map(|name| this.string(name)), packed, opaque, fields: &parts }
                }
                Type::Function { variadic, .. } => Type::Function { ret: parts[0], params: &parts[1..], variadic },
                Type::Target { name, ints, .. } => Type::Target { name: this.string(name), types: &parts, ints },
                simple => simple,
            };
            this.to.types.add(ty).0
        }))
    }

    /// Values that belong to a body stay as they are.
    #[inline(always)]
    pub(crate) fn value(&mut self, value: Value) -> Value {
        if !value.is_in_table() {
            return value;
        }
        match (value.as_pooled(), value.as_global(), value.as_meta()) {
            (Some(id), ..) => Value::pooled(self.forth.get(Table::Constants, id).unwrap_or_else(|| self.constant(id))),
            (_, Some(id), _) => self.global_id(id).into(),
            (.., Some(id)) => self.node(id).into(),
            _ => value,
        }
    }

    /// Copies a constant after its parts.
    fn constant(&mut self, root: u32) -> u32 {
        let mut path: SmallVec<[u32; 16]> = smallvec::smallvec![root];
        while let Some(&id) = path.last() {
            let (depth, parts) = (path.len(), self.from.constant_parts(Value::pooled(id)).iter().rev());
            let is_missing = |&part: &u32| self.forth.get(Table::Constants, part).is_none();
            path.extend(parts.filter_map(|part| part.as_pooled()).filter(is_missing));
            if path.len() == depth {
                self.id(Table::Constants, id, |this| this.constant_of_known_parts(id));
                path.pop();
            }
        }
        self.forth.get(Table::Constants, root).expect("just copied")
    }

    fn constant_of_known_parts(&mut self, id: u32) -> u32 {
        let mut record = SmallVec::<[u32; 16]>::from_slice(self.from.constants.get(id));
        let [tag, ty, rest @ ..] = &mut record[..] else { panic!("a whole constant") };
        *ty = self.ty(TypeId(*ty)).0;
        let values = match (*tag, rest) {
            (tags::AGGREGATE | tags::PTR_AUTH, parts) => parts,
            (tags::EXPR, [first, extra, parts @ ..]) => {
                *extra = self.extra(Head::from_words([*first, *ty, *extra]));
                parts
            }
            (tags::BLOCK_ADDRESS | tags::DSO_LOCAL_EQUIVALENT | tags::NO_CFI, [global, ..]) => {
                *global = self.global_id(GlobalId(*global)).0;
                &mut []
            }
            (tags::INLINE_ASM, [ty, text, constraints, _]) => {
                *ty = self.ty(TypeId(*ty)).0;
                [text, constraints].into_iter().for_each(|id| *id = self.string(StrId(*id)).0);
                &mut []
            }
            _ => &mut [],
        };
        values.iter_mut().for_each(|word| *word = self.value(Value(*word)).0);
        self.to.constants.intern(&record)
    }

    /// The last word of a head.
    fn extra(&mut self, head: Head) -> u32 {
        match head.op {
            Opcode::Alloca | Opcode::Gep => self.ty(head.element()).0,
            op if op.is_call() => self.signature(head.signature()).0,
            _ => head.extra,
        }
    }

    fn signature(&mut self, id: SignatureId) -> SignatureId {
        SignatureId(self.id(Table::Signatures, id.0, |this| {
            let old = this.from.signature(id);
            let bundle = |&old: &crate::Bundle| crate::Bundle { tag: this.string(old.tag), ..old };
            let bundles: SmallVec<[_; 2]> = old.bundles.iter().map(bundle).collect();
            let (function_type, attrs) = (this.ty(old.function_type), this.attrs(old.attrs));
            this.to.add_signature(crate::Signature { function_type, attrs, bundles: &bundles, ..old }).0
        }))
    }

    #[inline]
    pub(crate) fn shape(&mut self, id: u32) -> u32 {
        self.id(Table::Shapes, id, |this| {
            let crate::Shape { head, operand_count, attachments } = this.from.shape_table().get(id);
            let [first, ..] = head.to_words();
            let shape = [first, this.ty(head.ty).0, this.extra(head), operand_count, this.attachments(attachments).0];
            this.to.shapes.intern(&shape)
        })
    }

    fn attrs(&mut self, list: AttrList) -> AttrList {
        AttrList(self.id(Table::AttrLists, list.0, |this| {
            let sets: SmallVec<[AttrSet; 8]> = this.from.attrs.list(list).iter().map(|&set| this.set(set)).collect();
            this.to.attrs.add_list(&sets).0
        }))
    }

    fn set(&mut self, set: AttrSet) -> AttrSet {
        AttrSet(self.id(Table::AttrSets, set.0, |this| {
            let from = this.from;
            let mut attrs = SmallVec::<[Attr; 24]>::from_slice(from.attrs.set(set));
            // The set's own order is by id, and must not show in the ids that its strings get.
            attrs.sort_by_key(|attr| {
                (attr.kind().form() == AttrForm::String).then(|| from.strings.get(attr.strings()[0]))
            });
            for attr in &mut attrs {
                *attr = match attr.kind().form() {
                    AttrForm::Flag | AttrForm::Int => *attr,
                    AttrForm::Type => Attr::with_type(attr.kind(), this.ty(attr.ty())),
                    AttrForm::Range | AttrForm::RangeList => {
                        Attr::with_constants(attr.kind(), attr.constants().map(|bound| this.value(bound)))
                    }
                    AttrForm::String => {
                        let [key, value] = attr.strings().map(|text| this.string(text));
                        Attr::with_strings(key, value)
                    }
                };
            }
            this.to.attrs.add_set(&attrs).0
        }))
    }

    fn attachments(&mut self, list: Attachments) -> Attachments {
        Attachments(self.id(Table::Attachments, list.0, |this| {
            let old = this.from.metadata.attachments(list).iter();
            let attachment = |one: &Attachment| Attachment { kind: this.kind(one.kind), node: this.node(one.node) };
            let attachments: SmallVec<[Attachment; 8]> = old.map(attachment).collect();
            this.to.metadata.add_attachments(&attachments).0
        }))
    }

    fn kind(&mut self, kind: AttachmentKind) -> AttachmentKind {
        AttachmentKind(self.id(Table::AttachmentKinds, kind.0, |this| {
            this.to.metadata.attachment_kind(this.from.metadata.attachment_name(kind)).0
        }))
    }

    #[inline]
    pub fn node(&mut self, id: MdId) -> MdId {
        MdId(self.id(Table::Nodes, id.0, |this| match this.back {
            Some(_) => this.merge_node(id).0,
            None => {
                // `compacted` copies them in this order, after the null node.
                this.promised.push(id);
                this.promised.len() as u32
            }
        }))
    }

    /// Copies a node after those that it names, so that it can be found equal to one that the target has.
    fn merge_node(&mut self, root: MdId) -> MdId {
        let (from, mut path) = (&self.from.metadata, SmallVec::<[MdId; 16]>::from_slice(&[root]));
        while let Some(id) = path.pop() {
            if self.forth.get(Table::Nodes, id.0).is_some() {
                continue;
            }
            let (node, depth) = (from.get(id), path.len());
            // Every cycle has a node that names itself or a later one.
            let may_be_cyclic = node.refs.iter().any(|&other| other >= id);
            path.extend(node.refs.iter().copied().filter(|other| self.forth.get(Table::Nodes, other.0).is_none()));
            if may_be_cyclic {
                let new = self.to.metadata.reserve();
                self.pair(Table::Nodes, id.0, new.0);
                self.promised.push(id);
            } else if path.len() == depth {
                let draft = self.draft(node);
                let new = self.to.metadata.add(draft);
                self.pair(Table::Nodes, id.0, new.0);
            } else {
                path.insert(depth, id);
            }
        }
        for id in std::mem::take(&mut self.promised) {
            let (new, draft) = (self.node(id), self.draft(from.get(id)));
            self.to.metadata.define(new, draft);
        }
        MdId(self.forth.get(Table::Nodes, root.0).expect("just copied"))
    }

    #[inline]
    fn draft(&mut self, node: Md) -> Draft {
        match node.kind {
            MdKind::Value => Draft::value(self.value(Value(node.words[0]))),
            MdKind::Enumerator | MdKind::FixedPointType => {
                let field = |(field, content): (&crate::metadata::schema::Field, u64)| match field.ty {
                    FieldType::BigInt => self.value(Value(content as u32)).0.into(),
                    ty if ty.width() == crate::metadata::schema::Width::Ref => self.node(MdId(content as u32)).0.into(),
                    _ => content,
                };
                Draft::with_fields(node.kind, node.distinct, &node.fields().map(field).collect::<SmallVec<[u64; 16]>>())
            }
            _ => {
                let mut draft = Draft::from(node);
                draft.refs_mut().iter_mut().for_each(|id| *id = self.node(*id));
                draft
            }
        }
    }

    /// A global that a task made is a declaration, which others may have made too, or a constant of its own.
    #[inline]
    fn global_id(&mut self, id: GlobalId) -> GlobalId {
        GlobalId(self.id(Table::Globals, id.0, |this| {
            let global = this.global(this.from.global(id));
            let mut made = (this.forth.common[Table::Globals as usize]..this.to.global_count() as u32).map(GlobalId);
            let twin = made.find(|&other| global.name != StrId::EMPTY && this.to.global(other).name == global.name);
            twin.unwrap_or_else(|| this.to.add_global(global)).0
        }))
    }

    /// Its comdat is left as it is.
    pub fn global(&mut self, global: &Global) -> Global {
        let [name, section, partition, gc] =
            [global.name, global.section, global.partition, global.gc].map(|text| self.string(text));
        let [ty, value_type] = [global.ty, global.value_type].map(|ty| self.ty(ty));
        let [init, prefix, prologue, personality] =
            [global.init, global.prefix, global.prologue, global.personality].map(|value| self.value(value));
        let (attrs, attachments) = (self.attrs(global.attrs), self.attachments(global.attachments));
        Global {
            name,
            section,
            partition,
            gc,
            ty,
            value_type,
            init,
            prefix,
            prologue,
            personality,
            attrs,
            attachments,
            ..*global
        }
    }

    /// A body of the function `id`.
    pub fn body(&mut self, id: GlobalId, body: &Frozen) -> Frozen {
        let (_, params, _) = self.from.types.signature(self.from.global(id).value_type).expect("a function");
        body.transferred(params.len(), self)
    }
}

impl Module {
    /// The module with only what is in use, numbered in the order of first use. Modules that differ only in their ids
    /// and in what is unused give the same [image](Self::to_image).
    pub fn compacted(&self) -> Self {
        let mut module = Self::default();
        module.types.set_layout(self.types.layout().clone());
        // Their order is that in which attachments are written.
        module.metadata.take_kinds_from(&self.metadata);
        let mut ids = IdMap::after(&module);
        // The name of the second scope is there from the start.
        ids.common[Table::Strings as usize] = 1;
        module.strings = Default::default();
        Transfer { from: self, to: &mut module, forth: &mut ids, back: None, promised: Vec::new() }.copy_all();
        module
    }
}

impl Transfer<'_> {
    fn copy_all(&mut self) {
        let from = self.from;
        [self.to.source_filename, self.to.triple, self.to.data_layout, self.to.asm] =
            [from.source_filename, from.triple, from.data_layout, from.asm].map(|text| self.string(text));
        self.to.sync_scopes = from.sync_scopes.iter().map(|&name| self.string(name)).collect();
        for &id in &from.order {
            let name = self.string(from.global(id).name);
            let new = self.to.add_global(Global { name, ..*from.global(id) });
            self.pair(Table::Globals, id.0, new.0);
        }
        let comdats = self.copy_comdats();
        for (&id, new) in from.order.iter().zip(0..) {
            let old = from.global(id);
            self.to.globals[new] = Global { comdat: comdats[old.comdat.index()], ..self.global(old) };
            if from.has_body(id) {
                self.to.bodies[new] = self.body(id, from.frozen(id));
            }
        }
        for named in &from.named_metadata {
            let (name, nodes) = (self.string(named.name), named.nodes.iter().map(|&node| self.node(node)).collect());
            self.to.named_metadata.push(NamedMetadata { name, nodes });
        }
        while let Some(&id) = self.promised.get(self.to.metadata.count() - 1) {
            let draft = self.draft(from.metadata.get(id));
            self.to.metadata.push(draft.view());
        }
    }

    /// Copies the comdats that have members, and gives the new id of each.
    fn copy_comdats(&mut self) -> Vec<ComdatId> {
        let (from, mut ids) = (self.from, vec![ComdatId::NONE; self.from.comdats.len() + 1]);
        from.order.iter().map(|&id| from.global(id).comdat).for_each(|comdat| ids[comdat.index()] = comdat);
        for (id, comdat) in ids[1..].iter_mut().zip(&from.comdats).filter(|(id, _)| **id != ComdatId::NONE) {
            let name = self.string(comdat.name);
            self.to.comdats.push(crate::Comdat { name, ..*comdat });
            *id = ComdatId::new(self.to.comdats.len());
        }
        ids
    }
}
