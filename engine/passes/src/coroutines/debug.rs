//! A subprogram belongs to one function, so each part of a coroutine gets a copy of it, and of all that lies within it.

use std::collections::hash_map::Entry;

use irmill_ir::metadata::schema::Field;
use irmill_ir::metadata::{Draft, Md};
use irmill_ir::{AttachmentKind, Func, GlobalId, Inst, MdId, MdKind, Metadata, RecordKind};
use rustc_hash::FxHashMap;

/// What stands for each node in the copy.
struct Copies(FxHashMap<MdId, MdId>);

pub fn give_own_scopes(func: &mut Func, original: GlobalId) {
    let (id, attachments) = (func.id(), func.module.global(original).attachments);
    let Some(old) = func.module.metadata.attached(attachments, AttachmentKind::DBG) else { return };
    let name = func.module.strings.get(func.global().name).to_vec();
    let metadata = &mut func.module.metadata;
    let (name, node) = (metadata.add(Draft::string(&name)), metadata.get(old));
    let field = |(field, content): (&Field, u64)| match field.name {
        "linkageName" => name.0.into(),
        "retainedNodes" | "declaration" => 0,
        _ => content,
    };
    let contents: Vec<u64> = node.fields().map(field).collect();
    let new = metadata.add(Draft::with_fields(MdKind::Subprogram, true, &contents));
    let (attachments, assignment) =
        (metadata.with_attached(Default::default(), AttachmentKind::DBG, new), metadata.attachment_kind(b"DIAssignID"));
    func.module.global_mut(id).attachments = attachments;

    let mut copies = Copies(FxHashMap::from_iter([(old, new)]));
    for inst in func.all_insts().collect::<Vec<Inst>>() {
        let location = func.notes(inst).location;
        func.notes_mut(inst).location = copies.of(&mut func.module.metadata, location);
        if let Some(hints) = func.attached(inst, AttachmentKind::LOOP) {
            let hints = copies.of_hints(&mut func.module.metadata, hints);
            func.attach(inst, AttachmentKind::LOOP, hints);
        }
        if func.attached(inst, assignment).is_some() {
            func.attach(inst, assignment, MdId::NULL);
        }
    }
    for (id, record) in Vec::from_iter(func.all_records().map(|(id, &record)| (id, record))) {
        let [variable, location] =
            [record.variable, record.location].map(|node| copies.of(&mut func.module.metadata, node));
        match record.kind {
            RecordKind::Assign => func.drop_record(id),
            _ => *func.record_mut(id) = irmill_ir::DebugRecord { variable, location, ..record },
        }
    }
}

impl Copies {
    fn of(&mut self, metadata: &mut Metadata, root: MdId) -> MdId {
        let mut work = vec![(root, false)];
        while let Some((id, has_parents)) = work.pop() {
            let node = metadata.get(id);
            let is_local = matches!(
                node.kind,
                MdKind::Location
                    | MdKind::LexicalBlock
                    | MdKind::LexicalBlockFile
                    | MdKind::LocalVariable
                    | MdKind::Label
            );
            let parents = [node.field_ref("scope"), node.field_ref("inlinedAt")];
            if has_parents && parents.iter().any(|parent| self.0[parent] != *parent) {
                let refs: Vec<MdId> =
                    node.refs.iter().map(|one| if parents.contains(one) { self.0[one] } else { *one }).collect();
                let copy = Draft::from(Md { refs: &refs, ..node });
                self.0.insert(id, metadata.add(copy));
            } else if let Entry::Vacant(unseen) = self.0.entry(id) {
                unseen.insert(id);
                work.extend([(id, true), (parents[0], false), (parents[1], false)].into_iter().filter(|_| is_local));
            }
        }
        self.0[&root]
    }

    fn of_hints(&mut self, metadata: &mut Metadata, hints: MdId) -> MdId {
        if let Some(&copy) = self.0.get(&hints) {
            return copy;
        }
        let members = metadata.get(hints).refs.get(1..).unwrap_or_default().to_vec();
        let members: Vec<MdId> = members.into_iter().map(|member| self.of(metadata, member)).collect();
        *self.0.entry(hints).or_insert(metadata.add_self_named(&members))
    }
}
