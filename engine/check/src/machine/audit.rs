//! Whether a run of the source keeps its promises about aliasing: `noalias` parameters, alias scopes and type-based
//! tags.
//!
//! This needs a record of every access, so it is only asked of an input that would otherwise refute a function. When in
//! doubt, a promise counts as broken.

use irmill_ir::{AttachmentKind, Attachments, MdId, Module};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::{Place, Purpose};
use super::{Machine, Role};
use crate::code::Code;
use crate::symbols::Side;
use crate::value::Lane;

/// Pairs of accesses that are compared.
const MOST_PAIRS: usize = 1 << 22;
/// Of nested structs and of the tree of types.
const DEEPEST: usize = 64;

#[derive(Default)]
pub struct Audit {
    accesses: Vec<Record>,
    /// For the handle of each `noalias` parameter, the accesses that were made while its function ran.
    windows: FxHashMap<usize, std::ops::Range<usize>>,
    /// The metadata of the calls in progress that have any, which covers all that they access.
    calls: Vec<Attachments>,
}

struct Record {
    place: Place,
    end: i64,
    writes: bool,
    /// Its type-based tag.
    tag: Option<MdId>,
    /// The metadata that may give it alias scopes.
    scopes: SmallVec<[Attachments; 2]>,
    /// `None` for what unknown code does, which keeps to `noalias` parameters by construction.
    time: Option<usize>,
}

impl Audit {
    /// `own` is the metadata of a load or store. Other accesses are made by the innermost call.
    pub(super) fn note(&mut self, module: &Module, place: Place, len: u64, purpose: Purpose, own: Option<Attachments>) {
        let attached = |kind| module.metadata.attached(own.or(self.calls.last().copied())?, kind);
        let mut parts = vec![(0, len, attached(AttachmentKind::TBAA))];
        for field in
            attached(AttachmentKind::TBAA_STRUCT).iter().flat_map(|&node| module.metadata.get(node).refs.as_chunks().0)
        {
            let &[offset, len, tag] = field;
            parts.extend(
                number(module, offset)
                    .zip(number(module, len))
                    .map(|(offset, len)| (offset as i64, len as u64, Some(tag))),
            );
        }
        for (offset, len, tag) in parts {
            let place = Place { offset: place.offset.saturating_add(offset), ..place };
            let (end, time) = (place.offset.saturating_add_unsigned(len), Some(self.accesses.len()));
            let scopes = self.calls.iter().copied().chain(own).collect();
            self.accesses.push(Record { place, end, writes: purpose == Purpose::Write, tag, scopes, time });
        }
    }

    /// Unknown code sees or clobbers a whole object.
    pub fn note_exposure(&mut self, object: usize, writes: bool) {
        if !self.calls.is_empty() {
            let (place, scopes) = (Place { handle: 0, object, offset: i64::MIN }, self.calls[..].into());
            self.accesses.push(Record { place, end: i64::MAX, writes, tag: None, scopes, time: None });
        }
    }

    /// Gives what `end_call` takes.
    pub fn begin_call(&mut self, aliasing: Option<Attachments>) -> usize {
        let outer = self.calls.len();
        self.calls.extend(aliasing);
        outer
    }

    pub fn end_call(&mut self, outer: usize) {
        self.calls.truncate(outer);
    }

    pub fn open(&mut self, handle: usize) {
        self.windows.insert(handle, self.accesses.len()..usize::MAX);
    }

    pub fn close(&mut self, handle: usize) {
        self.windows.entry(handle).and_modify(|window| window.end = self.accesses.len());
    }
}

impl<'p> Machine<'p> {
    /// Runs the source again.
    pub fn breaks_aliasing_rules(&mut self, choices: u32, code: &'p Code, args: &[Lane], most_steps: u64) -> bool {
        self.audit = Some(Audit::default());
        _ = self.run(Role::Source(choices), code, args, most_steps);
        let Audit { mut accesses, windows, .. } = self.audit.take().unwrap_or_default();
        accesses.sort_by_key(|record| (record.place.object, record.place.offset));
        let (memory, module) = (&self.memory, self.program.module(Side::Before));
        let excludes = |one: &Record, other: &Record| {
            let is_outsider = |handle| {
                windows.get(&handle).is_some_and(|window| {
                    [one, other].iter().all(|record| record.time.is_some_and(|time| window.contains(&time)))
                }) && memory.lineage(other.place.handle).all(|ancestor| ancestor != handle)
            };
            memory.lineage(one.place.handle).any(is_outsider) || is_out_of_scope(module, one, other)
        };
        let overlapping = accesses.iter().enumerate().flat_map(|(position, one)| {
            let overlaps = |other: &&Record| other.place.object == one.place.object && other.place.offset < one.end;
            accesses[position + 1..].iter().take_while(overlaps).map(move |other| (one, other))
        });
        overlapping.enumerate().any(|(count, (one, other))| {
            count > MOST_PAIRS
                || ((one.writes || other.writes)
                    && (excludes(one, other) || excludes(other, one) || have_other_types(module, one.tag, other.tag)))
        })
    }
}

fn number(module: &Module, node: MdId) -> Option<u128> {
    module.scalar_bits(module.metadata.get(node).as_value()?)
}

fn is_out_of_scope(module: &Module, one: &Record, other: &Record) -> bool {
    let scopes =
        |list, kind| module.metadata.attached(list, kind).map_or(&[][..], |node| module.metadata.get(node).refs);
    let mut own = one.scopes.iter().flat_map(|&list| scopes(list, AttachmentKind::ALIAS_SCOPE));
    own.any(|scope| other.scopes.iter().any(|&list| scopes(list, AttachmentKind::NOALIAS).contains(scope)))
}

fn have_other_types(module: &Module, one: Option<MdId>, other: Option<MdId>) -> bool {
    one.zip(other).is_some_and(|(one, other)| {
        one != other && leads_to(module, one, other) != Some(true) && leads_to(module, other, one) != Some(true)
    })
}

/// Whether the path of the tag `from`, followed through fields and then up the tree of types, meets the tag `to`.
fn leads_to(module: &Module, from: MdId, to: MdId) -> Option<bool> {
    let refs = |node| module.metadata.get(node).refs;
    let number = |node: &MdId| number(module, *node);
    let path = |tag| Some((*refs(tag).first()?, number(refs(tag).get(2)?)?));
    let ((mut ty, mut offset), goal) = (path(from)?, path(to)?);
    for _ in 0..DEEPEST {
        if (ty, offset) == goal {
            return Some(true);
        }
        let fields = refs(ty).get(1..)?.chunks(2).map(|field| (field[0], field.get(1).and_then(number).unwrap_or(0)));
        let (field, start) = fields.take_while(|&(_, start)| start <= offset).last()?;
        (ty, offset) = (field, offset - start);
    }
    None
}
