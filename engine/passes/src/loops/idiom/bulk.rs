//! Stores that fill or copy an array element by element become one `memset`, `memcpy` or `memmove` before their loop.

use irmill_analysis::alias::{Alias, Location, Tags};
use irmill_analysis::evolution::{Evolution, Expr, Recurrence};
use irmill_analysis::loops::Loop;
use irmill_ir::{Align, Func, Inst, Intrinsic, MemoryEffects, Opcode, TypeId, Value};
use smallvec::SmallVec;

use crate::Context;
use crate::edit::{bulk_call, may_call, repeated_byte, set_pointer_aligns};
use crate::induction::Expander;

/// A loop with more instructions that touch memory is left alone.
const MAX_ACCESSES: usize = 24;

/// Adds to `orphans` what the writes used, which the evolution may still know.
pub fn replace_writes(
    func: &mut Func,
    cx: &mut Context,
    evolution: &mut Evolution,
    alias: &mut Alias,
    id: Loop,
    orphans: &mut Vec<Value>,
) {
    let Some((mut accesses, pieces)) = survey(func, evolution, id) else { return };
    for run in runs(evolution, pieces) {
        let Some(intrinsic) = run.intrinsic(func, evolution, alias, &accesses) else { continue };
        if may_call(func, intrinsic) && run.emit(func, evolution, id, intrinsic).is_some() {
            cx.count(intrinsic.name());
            accesses.retain(|inst| !run.members.contains(inst));
            for &write in run.members.iter() {
                orphans.extend_from_slice(func.operands(write));
                if func.op(write) != Opcode::Load {
                    func.erase(write);
                }
            }
        }
    }
}

/// An address that moves by a constant in each iteration.
#[derive(Clone, Copy)]
struct Stream {
    pointer: Value,
    start: Expr,
    step: i64,
    align: Align,
}

impl Stream {
    fn of(func: &Func, evolution: &mut Evolution, id: Loop, pointer: Value, align: Align) -> Option<Self> {
        let Recurrence { start, step, .. } = evolution.affine(func, pointer, id)?;
        let step = evolution.as_const(step)?.to_i64().filter(|step| step.unsigned_abs() < 1 << 20)?;
        (func.ty(pointer) == TypeId::PTR).then_some(Self { pointer, start, step, align })
    }

    fn distance_from(self, evolution: &Evolution, other: Self) -> Option<i64> {
        evolution.constant_difference(self.start, other.start).filter(|_| self.step == other.step)?.to_i64()
    }
}

#[derive(Clone, Copy)]
enum Content {
    Byte(Value),
    Read(Stream),
}

/// Adjacent bytes that each iteration writes.
struct Run {
    to: Stream,
    size: i64,
    content: Content,
    /// The writes, and the loads that feed them.
    members: SmallVec<[Inst; 4]>,
}

/// All that touches memory in a loop that runs to its count, and the writes that could be parts of an idiom.
fn survey(func: &mut Func, evolution: &mut Evolution, id: Loop) -> Option<(Vec<Inst>, Vec<Run>)> {
    let (loops, dom) = (evolution.loops().clone(), evolution.dom().clone());
    let latch = loops.latch(func, id)?;
    if !loops.exits(func, id).all(|(from, _)| from == latch) {
        return None;
    }
    let may_repeat = |value: Value| func.op_of(value) == Opcode::Load || loops.is_invariant(func, id, value);
    let may_be_piece = |inst| match func.op(inst) {
        Opcode::Store => may_repeat(func.operand(inst, 0)),
        op => op == Opcode::Call && matches!(func.intrinsic(inst), Intrinsic::Memset | Intrinsic::Memcpy),
    };
    if !loops.insts(func, id).any(may_be_piece) {
        return None;
    }
    let mut accesses = Vec::new();
    for inst in loops.insts(func, id).filter(|&inst| !func.op(inst).is_pure()) {
        if !func.always_continues(inst) || accesses.len() >= MAX_ACCESSES {
            return None;
        }
        accesses.extend((func.effects(inst).and(MemoryEffects::VISIBLE) != MemoryEffects::NONE).then_some(inst));
    }
    let piece =
        |&write: &Inst| dom.dominates(func.block_of(write), latch).then(|| Run::of(func, evolution, id, write))?;
    let pieces: Vec<Run> = accesses.iter().filter_map(piece).collect();
    let is_counted = !pieces.is_empty() && evolution.counts(func, id).exact.is_some();
    (is_counted && !loops.holds_irreducible_cycle(func, &dom, id)).then_some((accesses, pieces))
}

/// Joins adjacent pieces, and keeps the runs that leave no gap from one iteration to the next.
fn runs(evolution: &Evolution, mut pieces: Vec<Run>) -> Vec<Run> {
    let mut whole = Vec::new();
    while let Some(mut run) = pieces.pop() {
        let touches = |run: &Run, other: &Run| run.leads_to(evolution, other) || other.leads_to(evolution, run);
        while run.size < run.to.step.abs()
            && let Some(position) = pieces.iter().position(|other| touches(&run, other))
        {
            let mut other = pieces.remove(position);
            if other.leads_to(evolution, &run) {
                std::mem::swap(&mut run, &mut other);
            }
            run.size += other.size;
            run.members.extend(other.members);
        }
        whole.extend((run.size == run.to.step.abs()).then_some(run));
    }
    whole
}

impl Run {
    fn of(func: &mut Func, evolution: &mut Evolution, id: Loop, write: Inst) -> Option<Self> {
        let (head, intrinsic, loops) = (func.head(write), func.intrinsic(write), evolution.loops().clone());
        let mut members = SmallVec::from_slice(&[write]);
        let (size, align, content) = if head.op == Opcode::Store && head.is_simple_access() {
            let (value, types) = (func.operand(write, 0), &func.module.types);
            let ty = func.ty(value);
            let size = types.store_size(ty).filter(|&size| 8 * size == types.bits(ty))?;
            let content = if loops.is_invariant(func, id, value) {
                Content::Byte(repeated_byte(func, value)?)
            } else {
                let load = func.def(value, Opcode::Load).filter(|&load| func.head(load).is_simple_access())?;
                members.push(Some(load).filter(|_| func.has_one_use(value))?);
                Content::Read(Stream::of(func, evolution, id, func.operand(load, 0), func.head(load).align())?)
            };
            (size, head.align(), content)
        } else {
            if !matches!(intrinsic, Intrinsic::Memset | Intrinsic::Memcpy) || func.call(write).is_volatile() {
                return None;
            }
            let ([_, _, source, length], call) = (func.leading(write), func.call(write));
            let content = match intrinsic {
                Intrinsic::Memset => loops.is_invariant(func, id, source).then_some(Content::Byte(source))?,
                _ => Content::Read(Stream::of(func, evolution, id, source, call.arg_align(1))?),
            };
            (func.as_int(length)?.to_u64()?, call.arg_align(0), content)
        };
        let to = Stream::of(func, evolution, id, func.operand(write, 1), align)?;
        let keeps_pace = !matches!(content, Content::Read(from) if from.step != to.step);
        (keeps_pace && (1..=to.step.unsigned_abs()).contains(&size)).then_some(Self {
            to,
            size: size as i64,
            content,
            members,
        })
    }

    /// Whether another run goes on where this one ends.
    fn leads_to(&self, evolution: &Evolution, next: &Self) -> bool {
        let follows = |ours: Stream, theirs: Stream| theirs.distance_from(evolution, ours) == Some(self.size);
        follows(self.to, next.to)
            && match (self.content, next.content) {
                (Content::Byte(ours), Content::Byte(theirs)) => ours == theirs,
                (Content::Read(ours), Content::Read(theirs)) => follows(ours, theirs),
                _ => false,
            }
    }

    /// What can do the work of all iterations at once, if the rest of the loop cannot tell.
    fn intrinsic(&self, func: &Func, evolution: &Evolution, alias: &mut Alias, accesses: &[Inst]) -> Option<Intrinsic> {
        let region =
            |inst: Inst, pointer| Location { pointer, size: None, tags: Tags::of(func, inst).without_scopes() };
        let writes = || self.members.iter().copied().filter(|&inst| func.op(inst) != Opcode::Load);
        let mut others = accesses.iter().copied().filter(|inst| !self.members.contains(inst));
        // The writes move ahead of the other accesses, so their types prove nothing.
        let is_apart = others.all(|other| {
            writes().all(|write| !alias.may_access(func, other, region(write, self.to.pointer)))
                && !matches!(self.content, Content::Read(from) if alias.may_write(func, other, Location::new(from.pointer, None)))
        });
        if !is_apart {
            return None;
        }
        let Content::Read(from) = self.content else { return Some(Intrinsic::Memset) };
        if !alias.may_overlap(func, Location::new(from.pointer, None), Location::new(self.to.pointer, None)) {
            return Some(Intrinsic::Memcpy);
        }
        // Each element is read before the writes come to it.
        let lead = from.distance_from(evolution, self.to)?.checked_mul(self.to.step.signum())?;
        (lead >= self.size).then_some(Intrinsic::Memmove)
    }

    fn emit(&self, func: &mut Func, evolution: &mut Evolution, id: Loop, intrinsic: Intrinsic) -> Option<()> {
        let (count, guards) = (evolution.counts(func, id).exact?, evolution.guards(func, id));
        let (mut expander, width) = (Expander::in_preheader(func, evolution, id)?, evolution.width(self.to.start));
        if evolution.width(count) > width {
            return None;
        }
        let count = evolution.resize(count, false, width, &guards);
        let mut lowest = |stream: Stream| {
            expander.trust(func, evolution, stream.pointer);
            let back = evolution.mul_int(count, stream.step.min(0).into());
            let start = evolution.add(stream.start, back);
            expander.expand(func, evolution, start)
        };
        let (source, source_align) = match self.content {
            Content::Byte(byte) => (byte, None),
            Content::Read(from) => (lowest(from)?, Some(from.align)),
        };
        let to = lowest(self.to)?;
        let trips = evolution.add_int(count, 1);
        let length = evolution.mul_int(trips, self.size.into());
        let length = expander.expand(func, evolution, length)?;
        let (head, operands) = bulk_call(func, intrinsic, [to, source, length]);
        let end = func.terminator(evolution.loops().preheader(func, id)?);
        let call = func.insert(end, head, &operands);
        func.notes_mut(call).location = func.notes(self.members[0]).location;
        set_pointer_aligns(func, call, [Some(self.to.align), source_align]);
        Some(())
    }
}
