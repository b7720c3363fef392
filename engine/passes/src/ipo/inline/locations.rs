//! The source locations of inlined code: each gains the call as the last link of its `inlinedAt` chain.

use std::iter::successors;

use irmill_ir::metadata::Draft;
use irmill_ir::{AttachmentKind, Body, Func, Inst, Md, MdId, MdKind, Metadata};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Where `inlinedAt` stands among a location's references.
const INLINED_AT: usize = 1;
/// The longest chain. Code that is inlined more deeply counts as its caller's, or a nest of wrappers would take
/// quadratic room.
const MAX_CHAIN: usize = 128;

pub struct Locations {
    call: MdId,
    /// Whether the callee has locations of its own. If not, its code counts as the call's.
    is_described: bool,
    /// The copies of loop hints and assignments.
    copies: FxHashMap<MdId, MdId>,
    /// The copy of each location, and the length that its chain would have without a limit. That of null is the end of
    /// every chain: the call, distinct from all others on its line.
    chains: FxHashMap<MdId, (MdId, usize)>,
}

impl Locations {
    pub fn new(func: &Func, call: Inst) -> Self {
        let (module, callee) = (&*func.module, func.call(call).function.expect("a direct call"));
        let is_described = module.metadata.attached(module.global(callee).attachments, AttachmentKind::DBG).is_some();
        let room = if is_described { 3 * module.frozen(callee).instruction_count() } else { 0 };
        let chains = FxHashMap::with_capacity_and_hasher(room, Default::default());
        Self { call: func.notes(call).location, is_described, copies: FxHashMap::default(), chains }
    }

    pub fn keeps_debug_information(&self) -> bool {
        self.is_described && self.call != MdId::NULL
    }

    #[inline]
    pub fn of_inst(&mut self, func: &mut Func, location: MdId) -> MdId {
        match () {
            () if !self.keeps_debug_information() => self.call,
            () if location == MdId::NULL => location,
            () => self.extend(&mut func.module.metadata, location).0,
        }
    }

    /// Whether a debugger could show the variable of a record at this location: its function must have code left.
    pub fn keeps_record(&mut self, func: &mut Func, location: MdId, inlined_calls: &FxHashSet<MdId>) -> bool {
        inlined_at(&func.module.metadata, location).is_none_or(|call| inlined_calls.contains(&call))
            && self.extend(&mut func.module.metadata, location).1 <= MAX_CHAIN
    }

    fn extend(&mut self, metadata: &mut Metadata, mut location: MdId) -> (MdId, usize) {
        let mut chain = SmallVec::<[MdId; 8]>::new();
        let (mut outer, mut length) = loop {
            match self.chains.get(&location) {
                Some(&copy) => break copy,
                // A longer chain is a cycle.
                None if location != MdId::NULL && chain.len() < metadata.count() => chain.push(location),
                None => {
                    let length =
                        successors(Some(self.call), |&link| inlined_at(metadata, link)).take(MAX_CHAIN).count();
                    break *self.chains.entry(location).or_insert((distinct_copy(metadata, self.call), length));
                }
            }
            location = inlined_at(metadata, location).unwrap_or_default();
        };
        for &link in chain.iter().rev() {
            length += 1;
            if length <= MAX_CHAIN {
                outer = metadata.push_inlined(link, outer);
            }
            self.chains.insert(link, (outer, length));
        }
        (outer, length)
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

fn inlined_at(metadata: &Metadata, location: MdId) -> Option<MdId> {
    metadata.get(location).refs.get(INLINED_AT)?.get()
}

/// The links of all the instructions' chains.
pub fn inlined_calls(metadata: &Metadata, body: &Body) -> FxHashSet<MdId> {
    let mut calls = FxHashSet::default();
    for inst in body.insts_by_row().take_while(|_| body.has_records()) {
        let mut location = body.notes(inst).location;
        while let Some(call) = inlined_at(metadata, location).filter(|&call| calls.insert(call)) {
            location = call;
        }
    }
    calls
}

fn distinct_copy(metadata: &mut Metadata, id: MdId) -> MdId {
    let draft = Draft::from(Md { distinct: true, ..metadata.get(id) });
    metadata.push(draft.view())
}
