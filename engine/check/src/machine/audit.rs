//! Whether a run of the source keeps its promises about aliasing: `noalias` parameters, alias scopes and type-based tags.
//!
//! This needs a record of every access, so it is only asked of an input that would otherwise refute a function. When in
//! doubt, a promise counts as broken.

use irmill_ir::{AttachmentKind, Attachments, MdId, Module};
use rustc_hash::FxHashMap;

use super::access::{Place, Purpose};
use super::{Machine, Role};
use crate::code::Code;
use crate::program::Side;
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
}

#[derive(Clone, Copy)]
struct Record {
    place: Place,
    end: i64,
    writes: bool,
    tags: Attachments,
    time: usize,
}

impl Audit {
    pub(super) fn note(&mut self, place: Place, len: u64, purpose: Purpose, tags: Attachments) {
        let end = place.offset + len as i64;
        self.accesses.push(Record { place, end, writes: purpose == Purpose::Write, tags, time: self.accesses.len() });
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
        let Audit { mut accesses, windows } = self.audit.take().unwrap_or_default();
        accesses.sort_by_key(|record| (record.place.object, record.place.offset));
        let (memory, module) = (&self.memory, self.program.module(Side::Before));
        let excludes = |one: &Record, other: &Record| {
            let is_outsider = |handle| {
                windows.get(&handle).is_some_and(|window| window.contains(&one.time) && window.contains(&other.time))
                    && memory.lineage(other.place.handle).all(|ancestor| ancestor != handle)
            };
            memory.lineage(one.place.handle).any(is_outsider) || is_out_of_scope(module, one.tags, other.tags)
        };
        let overlapping = accesses.iter().enumerate().flat_map(|(position, one)| {
            let overlaps = |other: &&Record| other.place.object == one.place.object && other.place.offset < one.end;
            accesses[position + 1..].iter().take_while(overlaps).map(move |other| (one, other))
        });
        overlapping.enumerate().any(|(count, (one, other))| {
            count > MOST_PAIRS
                || ((one.writes || other.writes)
                    && (excludes(one, other) || excludes(other, one) || have_other_types(module, one.tags, other.tags)))
        })
    }
}

fn is_out_of_scope(module: &Module, one: Attachments, other: Attachments) -> bool {
    let scopes =
        |list, kind| module.metadata.attached(list, kind).map_or(&[][..], |node| module.metadata.get(node).refs);
    scopes(one, AttachmentKind::ALIAS_SCOPE).iter().any(|scope| scopes(other, AttachmentKind::NOALIAS).contains(scope))
}

fn have_other_types(module: &Module, one: Attachments, other: Attachments) -> bool {
    let [one, other] = [one, other].map(|list| module.metadata.attached(list, AttachmentKind::TBAA));
    one.zip(other).is_some_and(|(one, other)| {
        one != other && leads_to(module, one, other) != Some(true) && leads_to(module, other, one) != Some(true)
    })
}

/// Whether the path of the tag `from`, followed through fields and then up the tree of types, meets the tag `to`.
fn leads_to(module: &Module, from: MdId, to: MdId) -> Option<bool> {
    let refs = |node| module.metadata.get(node).refs;
    let number = |node: &MdId| module.scalar_bits(module.metadata.get(*node).as_value()?);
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
