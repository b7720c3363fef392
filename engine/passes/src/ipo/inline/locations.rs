//! The source locations of inlined code: each gains the call as the last link of its `inlinedAt` chain.

use irmill_ir::metadata::Draft;
use irmill_ir::{AttachmentKind, Func, Inst, Md, MdId, MdKind, Metadata};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Where `inlinedAt` stands among a location's references.
const INLINED_AT: usize = 1;

pub struct Locations {
    call: MdId,
    /// Whether the callee has locations of its own. If not, its code counts as the call's.
    is_described: bool,
    /// The copy of each node. That of null is the end of every chain: the call, distinct from all others on its line.
    copies: FxHashMap<MdId, MdId>,
}

impl Locations {
    pub fn new(func: &Func, call: Inst) -> Self {
        let (module, callee) = (&*func.module, func.call(call).function.expect("a direct call"));
        let is_described = module.metadata.attached(module.global(callee).attachments, AttachmentKind::DBG).is_some();
        let room = if is_described { 3 * module.frozen(callee).instruction_count() } else { 0 };
        let copies = FxHashMap::with_capacity_and_hasher(room, Default::default());
        Self { call: func.notes(call).location, is_described, copies }
    }

    pub fn keeps_debug_information(&self) -> bool {
        self.is_described && self.call != MdId::NULL
    }

    #[inline]
    pub fn of_inst(&mut self, func: &mut Func, location: MdId) -> MdId {
        match () {
            () if !self.keeps_debug_information() => self.call,
            () if location == MdId::NULL => location,
            () => self.extend(&mut func.module.metadata, location),
        }
    }

    fn extend(&mut self, metadata: &mut Metadata, mut location: MdId) -> MdId {
        let mut chain = SmallVec::<[MdId; 8]>::new();
        let mut outer = loop {
            match self.copies.get(&location) {
                Some(&copy) => break copy,
                None if location != MdId::NULL && !chain.contains(&location) => chain.push(location),
                None => break *self.copies.entry(location).or_insert(distinct_copy(metadata, self.call)),
            }
            location = metadata.get(location).refs.get(INLINED_AT).copied().unwrap_or_default();
        };
        for &link in chain.iter().rev() {
            outer = metadata.push_inlined(link, outer);
            self.copies.insert(link, outer);
        }
        outer
    }

    /// A loop's hints name where it starts and ends.
    pub fn of_loop(&mut self, func: &mut Func, hints: MdId) -> MdId {
        if let Some(&copy) = self.copies.get(&hints) {
            return copy;
        }
        let mut members = SmallVec::<[MdId; 8]>::from_slice(func.module.metadata.get(hints).refs);
        for member in members.iter_mut().skip(1) {
            if func.module.metadata.get(*member).kind == MdKind::Location {
                *member = self.of_inst(func, *member);
            }
        }
        members.retain(|member| *member != MdId::NULL);
        let copy = func.module.metadata.add_self_named(members.get(1..).unwrap_or_default());
        self.copies.insert(hints, copy);
        copy
    }

    /// A `DIAssignID` ties a store to its records, and belongs to one function.
    pub fn of_assignment(&mut self, func: &mut Func, id: MdId) -> MdId {
        id.get().map_or(id, |id| *self.copies.entry(id).or_insert_with(|| distinct_copy(&mut func.module.metadata, id)))
    }

    /// In a function with debug information, a call that could be inlined must have a location.
    pub fn ensure(&self, func: &mut Func, call: Inst) {
        if func.notes(call).location != MdId::NULL {
            return;
        }
        if let Some(scope) = func.module.metadata.attached(func.global().attachments, AttachmentKind::DBG) {
            let nowhere = Draft::with_fields(MdKind::Location, false, &[scope.0.into(), 0]);
            func.notes_mut(call).location = self.call.get().unwrap_or_else(|| func.module.metadata.add(nowhere));
        }
    }
}

fn distinct_copy(metadata: &mut Metadata, id: MdId) -> MdId {
    let draft = Draft::from(Md { distinct: true, ..metadata.get(id) });
    metadata.push(draft.view())
}
