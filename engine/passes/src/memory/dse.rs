//! `dse`: follows each write forwards to find which of its bytes can be read. It is erased if none can, and a fill or
//! copy is trimmed to those that can.

use irmill_analysis::alias::{Alias, Location, Tags};
use irmill_analysis::pointers::underlying_object;
use irmill_ir::{AttrKind, Block, DomTree, Flags, Func, Inst, Opcode, Value};

use super::accesses::{Access, Accesses, Bytes, Census, Kind};
use crate::Context;
use crate::edit::{Builder, erase_with_operands, set_pointer_aligns};

/// The steps that one write may take. An access costs one, an edge two and an alias query four.
const STEPS_PER_WRITE: i32 = 256;
/// The bit of `allockind` for a function that frees.
const FREES: u64 = 4;

/// One bit for each 64th of a write, or for each byte of a short one.
type Mask = u64;

pub fn run(func: &mut Func, cx: &mut Context) {
    let (dom, accesses) = (cx.dom(func), Accesses::new(func, cx));
    let mut census = Census::new(accesses.list.len());
    for &access in &accesses.list {
        match freed_pointer(func, access) {
            Some(base) => census.add(Access { kind: Kind::Fill, bytes: Bytes { base, ..access.bytes }, ..access }),
            None if access.writes_bytes() => census.add(access),
            None => {}
        }
    }
    let seen = vec![(0, 0); func.block_rows()];
    let mut search = Search { dom: &dom, accesses, alias: Alias::new(), seen, work: Vec::new(), steps: 0 };
    // Backwards, since erasing a copy may leave its source unread.
    for index in (0..search.accesses.list.len()).rev() {
        let access = search.accesses.list[index];
        if !access.writes_bytes() || access.bytes.size == 0 || !func.is_placed(access.inst) {
            continue;
        }
        let object = underlying_object(func, access.bytes.base);
        let ends = Ends::of(func, object);
        if access.kind == Kind::Store && !ends.at_return && !census.has_other(access.bytes) {
            continue;
        }
        let pointer = func.operand(access.inst, 1);
        let tags = Tags::of(func, access.inst);
        let location = Location { pointer, size: Some(access.bytes.size as u64), tags };
        let write = Write { bytes: access.bytes, location, object, ends, is_divisible: access.kind != Kind::Store };
        let needed = search.needed(func, index, write);
        if needed == 0 {
            erase_with_operands(func, access.inst);
            cx.count("dead writes");
        } else if write.is_divisible && trim(func, access, &write, needed).is_some() {
            search.accesses.refresh(func, index);
            cx.count("writes trimmed");
        }
    }
}

fn freed_pointer(func: &Func, access: Access) -> Option<Value> {
    let call = (access.kind == Kind::Writer && func.op(access.inst) == Opcode::Call).then(|| func.call(access.inst))?;
    call.attr(AttrKind::AllocKind).filter(|kind| kind.int() == FREES)?;
    (0..call.args.len()).find(|&index| call.arg_attr(index, AttrKind::AllocPtr).is_some()).map(|index| call.args[index])
}

/// When an object's contents stop mattering.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub at_return: bool,
    pub on_unwind: bool,
}

impl Ends {
    pub fn of(func: &Func, object: Value) -> Self {
        let has = |kind| object.as_arg().is_some_and(|index| func.arg_attr(index, kind).is_some());
        let is_own = func.def(object, Opcode::Alloca).is_some_and(|slot| func.flags(slot) == Flags::NONE)
            || has(AttrKind::ByVal);
        Self { at_return: is_own || has(AttrKind::DeadOnReturn), on_unwind: is_own || has(AttrKind::DeadOnUnwind) }
    }
}

#[derive(Clone, Copy)]
struct Write {
    bytes: Bytes,
    location: Location,
    object: Value,
    ends: Ends,
    is_divisible: bool,
}

impl Write {
    /// The bytes that one bit of a mask stands for.
    fn grain(&self) -> i64 {
        (self.bytes.size as u64).div_ceil(Mask::BITS.into()) as i64
    }

    /// The parts that other bytes at the same base touch, or with `wholly`, cover.
    fn mask(&self, other: Bytes, wholly: bool) -> Mask {
        let (size, grain) = (self.bytes.size, self.grain());
        let [start, end] = [other.offset, other.end()].map(|edge| (edge - self.bytes.offset).clamp(0, size));
        let (down, up) = (|edge| edge / grain, |edge| (edge + grain - 1) / grain);
        let (first, last) = match () {
            () if start >= end => return 0,
            () if wholly => (up(start), if end == size { up(end) } else { down(end) }),
            () => (down(start), up(end)),
        };
        let below = |bit: i64| !Mask::MAX.unbounded_shl(bit as u32);
        below(last) & !below(first)
    }
}

struct Search<'a> {
    dom: &'a DomTree,
    accesses: Accesses,
    alias: Alias,
    /// By block, one more than the latest write that was followed into it, and with which parts.
    seen: Vec<(usize, Mask)>,
    work: Vec<(Block, usize, Mask)>,
    steps: i32,
}

impl Search<'_> {
    /// The parts of a write that may be read.
    fn needed(&mut self, func: &Func, index: usize, mut write: Write) -> Mask {
        let (home, all) = (func.block_of(self.accesses.list[index].inst), write.mask(write.bytes, false));
        // In another round of a cycle, a base that is computed there is another address.
        let is_fixed = write.bytes.base.as_inst().is_none_or(|def| func.block_of(def) == func.entry());
        let mut needed = 0;
        self.steps = STEPS_PER_WRITE;
        self.work.clear();
        self.work.push((home, index + 1, all));
        while let Some((block, first, mut pending)) = self.work.pop() {
            pending &= !needed;
            for index in first..self.accesses.of(block).end {
                if pending == 0 {
                    break;
                }
                let [read, ended] = self.effect(func, self.accesses.list[index], &write);
                needed |= pending & read;
                pending &= !(read | ended);
                if self.steps < 0 || needed != 0 && !write.is_divisible {
                    return all;
                }
            }
            let goes_on = match func.op(func.terminator(block)) {
                Opcode::Ret => write.ends.at_return,
                Opcode::Resume => write.ends.on_unwind,
                op => !matches!(op, Opcode::CatchSwitch | Opcode::CleanupRet),
            };
            if !goes_on {
                needed |= pending;
            }
            if needed == all {
                break;
            }
            for next in func.successors(block).filter(|_| pending & !needed != 0) {
                // Beyond a merge, an access may be of a later round, for which the scopes are declared anew.
                if self.accesses.has_varying_scopes && func.predecessor_count(next) > 1 {
                    write.location.tags = write.location.tags.without_scopes();
                }
                self.steps -= 2;
                if self.steps < 0 || !is_fixed && self.dom.position(next) <= self.dom.position(block) {
                    return all;
                }
                let seen = &mut self.seen[next.index()];
                let earlier = if seen.0 == index + 1 { seen.1 } else { 0 };
                if pending & !earlier != 0 {
                    *seen = (index + 1, pending | earlier);
                    self.work.push((next, self.accesses.of(next).start, pending & !earlier));
                }
            }
        }
        needed
    }

    /// The parts of a write that a later access may read, and those that nothing can read after it.
    fn effect(&mut self, func: &Func, later: Access, write: &Write) -> [Mask; 2] {
        let Access { inst, kind, bytes } = later;
        let all_if = |truth| if truth { Mask::MAX } else { 0 };
        let is_related = bytes.base == write.bytes.base;
        self.steps -= 1;
        let mut asks_alias = || {
            self.steps -= 4;
            all_if(self.alias.may_observe(func, inst, write.location))
        };
        match kind {
            _ if !func.is_placed(inst) => [0, 0],
            Kind::Lifetime => [0, all_if(bytes.base == write.object)],
            Kind::Load => [if is_related { write.mask(bytes, false) } else { asks_alias() }, 0],
            Kind::Store | Kind::Fill | Kind::Copy => {
                let source = (kind == Kind::Copy).then(|| Bytes::of_argument(func, inst, 1));
                let read = source.map_or(0, |source| match source {
                    Some(source) if source.base == write.bytes.base => write.mask(source, false),
                    _ => asks_alias(),
                });
                [read, if is_related { write.mask(bytes, true) } else { 0 }]
            }
            _ if freed_pointer(func, later) == Some(write.object) => [0, Mask::MAX],
            _ if !write.ends.on_unwind && func.may_unwind_past(inst) => [Mask::MAX, 0],
            _ => [asks_alias(), 0],
        }
    }
}

/// Cuts the unneeded ends off a fill or copy, keeping whole units of its alignment.
fn trim(func: &mut Func, access: Access, write: &Write, needed: Mask) -> Option<()> {
    let (call, size, grain): (Inst, _, _) = (access.inst, write.bytes.size as u64, write.grain() as u64);
    let aligns = [0, 1].map(|index| func.call(call).arg_align(index));
    let unit = aligns[0].bytes().clamp(8, 16);
    let start = u64::from(needed.trailing_zeros()) * grain / unit * unit;
    let end = (u64::from(Mask::BITS - needed.leading_zeros()) * grain).next_multiple_of(unit).min(size);
    if end - start >= size {
        return None;
    }
    let pointers = if access.kind == Kind::Copy { 2 } else { 1 };
    for index in 1..=pointers {
        let pointer = func.operand(call, index);
        let moved = Builder::new(func, call).offset_by(pointer, start as i64, Flags::INBOUNDS | Flags::NO_WRAP);
        func.set_operand(call, index, moved);
    }
    let length = func.module.int(func.body.type_in(func.module, func.operand(call, 3)), (end - start).into());
    func.set_operand(call, 3, length);
    set_pointer_aligns(func, call, [0, 1].map(|index| (index < pointers).then(|| aligns[index].at_offset(start))));
    func.notes_mut(call).attachments = Default::default();
    Some(())
}
