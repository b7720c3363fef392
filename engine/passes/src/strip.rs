//! `strip-debug`: removes all debug information.

use irmill_ir::{AttachmentKind, Body, Bump, Inst, MdId, MdKind, Metadata, Module, RecordId};
use rustc_hash::FxHashMap;

use crate::Context;

pub fn strip_debug_information(module: &mut Module, cx: &mut Context) {
    let (mut arena, mut loops) = (Bump::new(), FxHashMap::default());
    for id in module.definitions().collect::<Vec<_>>() {
        arena.reset();
        let mut body = Body::thaw(module, id, &arena);
        let records: Vec<RecordId> = body.all_records().map(|(record, _)| record).collect();
        cx.count_many("records", records.len());
        records.into_iter().for_each(|record| body.drop_record(record));
        for inst in (body.args().len()..body.rows()).map(Inst::new) {
            let (notes, metadata) = (body.notes_mut(inst), &mut module.metadata);
            cx.count_many("locations", usize::from(std::mem::take(&mut notes.location) != MdId::NULL));
            notes.attachments =
                metadata.retain_attached(notes.attachments, |metadata, one| !describes(metadata, one.node));
            if let Some(hints) = metadata.attached(notes.attachments, AttachmentKind::LOOP) {
                let bare = *loops.entry(hints).or_insert_with(|| without_locations(metadata, hints));
                notes.attachments = metadata.with_attached(notes.attachments, AttachmentKind::LOOP, bare);
            }
        }
        body.freeze(module);
    }
    for id in module.order.clone() {
        let list = module.global(id).attachments;
        module.global_mut(id).attachments =
            module.metadata.retain_attached(list, |metadata, one| !describes(metadata, one.node));
    }
    let strings = &module.strings;
    module
        .named_metadata
        .retain(|named| !strings.get(named.name).starts_with(b"llvm.dbg.") && strings.get(named.name) != b"llvm.gcov");
}

fn describes(metadata: &Metadata, node: MdId) -> bool {
    metadata.get(node).kind > MdKind::Tuple
}

/// A loop's hints, or null if they only said where it is.
fn without_locations(metadata: &mut Metadata, hints: MdId) -> MdId {
    let members = metadata.get(hints).refs.get(1..).unwrap_or_default();
    let kept: Vec<MdId> = members.iter().copied().filter(|&member| !describes(metadata, member)).collect();
    match kept.len() {
        count if count == members.len() => hints,
        0 => MdId::NULL,
        _ => metadata.add_self_named(&kept),
    }
}
