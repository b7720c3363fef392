//! A load through a phi that only ever takes one of the places that the loop has read. See [`carry_chosen`].
//!
//! ```c
//! if (a[i] > a[best]) best = i;    →    if (a[i] > top) best = i, top = a[i];
//! ```

use irmill_analysis::alias::{Alias, Location};
use irmill_analysis::evolution::{Evolution, entry_and_next};
use irmill_analysis::loops::Loop;
use irmill_analysis::pointers::base_and_offset;
use irmill_ir::{Block, Flags, Func, Head, Inst, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

use crate::edit::Builder;

/// How many operations may lie between the phi and an address.
const MAX_DEPTH: u32 = 3;

struct Choice {
    id: Loop,
    phi: Inst,
    /// What the phi may be set to.
    new: Value,
}

/// The selects that give a header phi either its own value or a new one, each with the phi.
pub(super) fn choices<'f>(func: &'f Func, header: Block) -> impl Iterator<Item = [Inst; 2]> + 'f {
    func.phis(header).filter_map(|phi| {
        let mut selects = func.incoming(phi).filter_map(|(value, _)| func.def(value, Opcode::Select));
        Some([selects.find(|&select| func.operands(select)[1..].contains(&phi.value()))?, phi])
    })
}

/// Notes phis that can replace such loads. `accesses` are all of the loop's, each with whether every iteration runs it.
pub(super) fn carry_chosen(
    func: &mut Func,
    evolution: &mut Evolution,
    alias: &mut Alias,
    id: Loop,
    accesses: &[(Inst, bool)],
    replaced: &mut Vec<(Inst, Value)>,
) -> Option<()> {
    let (dom, loops) = (evolution.dom().clone(), evolution.loops().clone());
    let (preheader, latch) = loops.preheader(func, id).zip(loops.latch(func, id))?;
    for [select, phi] in choices(func, loops.header(id)).collect::<SmallVec<[_; 2]>>() {
        let (start, next) = entry_and_next(func, &loops, phi, id)?;
        let [condition, if_true, if_false] = func.leading(select);
        let choice = Choice { id, phi, new: if if_true == phi.into() { if_false } else { if_true } };
        for &(load, is_sure) in accesses.iter().filter(|_| next == select.into()) {
            let (pointer, ty) = func.access(load)?;
            if func.op(load) != Opcode::Load || !is_sure || loops.is_invariant(func, id, pointer) {
                continue;
            }
            let mut others = accesses.iter().map(|&(other, _)| other);
            let Some(twin) = others.clone().find(|&other| {
                other != load
                    && (func.op(other), func.ty(other)) == (Opcode::Load, ty)
                    && dom.is_available(func, other.into(), select)
                    && choice.mirrors(func, evolution, [pointer, func.operand(other, 0)], MAX_DEPTH)
            }) else {
                continue;
            };
            let location = Location::of(func, load)?.in_any_iteration();
            if others.any(|store| alias.may_write(func, store, location))
                || replaced.iter().any(|&(done, _)| done == load)
            {
                continue;
            }
            let (end, align) = (func.terminator(preheader), func.head(load).align());
            let address = choice.at_start(func, evolution, pointer, start, end);
            let (first, kept) = (Builder::new(func, end).load(ty, address, align), func.add_phi(loops.header(id), ty));
            let [if_true, if_false] =
                [if_true, if_false].map(|arm| if arm == phi.into() { kept } else { twin }.value());
            let chosen = func.insert(select, Head::new(Opcode::Select, ty), &[condition, if_true, if_false]);
            func.add_incoming(kept, first.into(), preheader);
            func.add_incoming(kept, chosen.into(), latch);
            replaced.push((load, kept.into()));
            carry_key(func, [preheader, latch], [load, twin], [kept, chosen], first.into(), replaced);
        }
        if next == select.into()
            && let Some(new) = choice.new.as_inst()
        {
            carry_key(func, [preheader, latch], [phi, new], [phi, select], start, replaced);
        }
    }
    Some(())
}

/// Where the choice compares the magnitudes of the best value and the new one, carries the best one's too. `kept` is
/// the phi that has that value, and starts with `first`.
fn carry_key(
    func: &mut Func,
    [preheader, latch]: [Block; 2],
    [best, new]: [Inst; 2],
    [kept, select]: [Inst; 2],
    first: Value,
    replaced: &mut Vec<(Inst, Value)>,
) -> Option<()> {
    let [condition, if_true, if_false] = func.leading(select);
    let sides: [Value; 2] = func.leading(condition.as_inst().filter(|&compare| func.op(compare).is_compare())?);
    let key_of = |value: Inst| {
        let is_key = |&call: &Inst| {
            matches!(func.intrinsic(call), Intrinsic::Fabs | Intrinsic::Abs) && func.operand(call, 1) == value.into()
        };
        sides.into_iter().filter_map(Value::as_inst).find(is_key)
    };
    let (ours, theirs) = key_of(best).zip(key_of(new))?;
    let (head, mut operands) = (func.head(ours), func.copy_operands(ours));
    if head.flags != func.flags(theirs)
        || operands[2..] != func.operands(theirs)[2..]
        || replaced.iter().any(|&(done, _)| done == ours)
    {
        return None;
    }
    operands[1] = first;
    let (end, header) = (func.terminator(preheader), func.block_of(kept));
    let (first, key) = (func.insert(end, head, &operands), func.add_phi(header, head.ty));
    let [if_true, if_false] = [if_true, if_false].map(|arm| if arm == kept.into() { key } else { theirs }.value());
    let chosen = func.insert(select, Head::new(Opcode::Select, head.ty), &[condition, if_true, if_false]);
    func.add_incoming(key, first.into(), preheader);
    func.add_incoming(key, chosen.into(), latch);
    replaced.push((ours, key.into()));
    Some(())
}

impl Choice {
    /// Whether `theirs` is what `ours` would be if the phi had its new value.
    fn mirrors(&self, func: &Func, evolution: &mut Evolution, [ours, theirs]: [Value; 2], depth: u32) -> bool {
        let is_equal =
            |evolution: &mut Evolution, expr: Option<_>| expr.is_some() && expr == evolution.of(func, theirs);
        if let (base, offset) = base_and_offset(func, ours)
            && base == self.phi.into()
        {
            let new = evolution.of(func, self.new).map(|new| evolution.add_int(new, offset.into()));
            return offset == 0 && theirs == self.new || is_equal(evolution, new);
        }
        let Some(inst) = ours.as_inst().filter(|_| !evolution.loops().is_invariant(func, self.id, ours)) else {
            return ours == theirs;
        };
        let head = func.head(inst);
        match head.op {
            Opcode::ZExt | Opcode::SExt if func.operand(inst, 0) == self.phi.into() => {
                let (width, block) = (func.module.types.scalar_bits(head.ty), func.block_of(inst));
                let signs = [head.op == Opcode::SExt, head.op == Opcode::SExt || head.flags.contains(Flags::NNEG)];
                signs.into_iter().any(|signed| {
                    let new = evolution.extended(func, self.new, signed, width, block);
                    is_equal(evolution, new)
                })
            }
            Opcode::Gep if depth > 0 => func.def(theirs, Opcode::Gep).is_some_and(|other| {
                let (own, others) = (func.operands(inst), func.operands(other));
                func.head(other).element() == head.element()
                    && own.len() == others.len()
                    && own
                        .iter()
                        .zip(others)
                        .all(|(&ours, &theirs)| self.mirrors(func, evolution, [ours, theirs], depth - 1))
            }),
            _ => false,
        }
    }

    /// An address that [`mirrors`](Self::mirrors) has accepted, as it is in the first iteration.
    fn at_start(&self, func: &mut Func, evolution: &Evolution, value: Value, start: Value, before: Inst) -> Value {
        match value.as_inst().filter(|_| !evolution.loops().is_invariant(func, self.id, value)) {
            None => value,
            Some(inst) if inst == self.phi => start,
            Some(inst) => {
                let (head, mut operands) = (func.head(inst), func.copy_operands(inst));
                operands
                    .iter_mut()
                    .for_each(|operand| *operand = self.at_start(func, evolution, *operand, start, before));
                Builder::new(func, before).emit(head, &operands)
            }
        }
    }
}
