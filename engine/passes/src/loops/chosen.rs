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

use crate::edit::cfg::{distinct_predecessors, has_movable_edges, split_predecessors};
use crate::edit::{Builder, erase_with_operands};

/// How many operations may lie between the phi and an address.
const MAX_DEPTH: u32 = 3;
/// How far after the loop a load of the winner is looked for.
const MAX_SEARCHED: usize = 8;

struct Choice {
    id: Loop,
    phi: Inst,
    /// What the phi may be set to.
    new: Value,
}

/// A pointer that is chosen so, and the value that lies at an offset from it when an iteration ends.
pub(super) struct Winner {
    latch: Block,
    phi: Inst,
    place: Inst,
    offset: i64,
    value: Inst,
}

impl Winner {
    /// Lets the value stand for a load of it just after the loop, as in `*max_element(…)`. If the pointer is wanted for
    /// nothing else, what is left is a plain maximum.
    pub fn replace_last_load(&self, func: &mut Func) -> Option<()> {
        if !func.is_placed(self.place) || !func.is_placed(self.value) {
            return None;
        }
        let exit = func.successors(self.latch).find(|&next| next != func.block_of(self.phi))?;
        let is_passed = func.sole_predecessor(exit).is_some() && func.first(exit) == func.last(exit);
        let (from, block) =
            func.jump_target(exit).filter(|_| is_passed).map_or((self.latch, exit), |next| (exit, next));
        let is_place = |base: Value| match func.def(base, Opcode::Phi).filter(|&phi| func.block_of(phi) == block) {
            Some(phi) => func.incoming_from(phi, from) == Some(self.place.into()),
            None => base == self.place.into() && func.predecessor_count(block) == 1,
        };
        let is_harmless = |&inst: &Inst| !func.may_write(inst) && func.always_continues(inst);
        let early = || func.insts_from(func.first_non_phi(block)).take(MAX_SEARCHED).take_while(is_harmless);
        let (load, base) = early().find_map(|inst| {
            let load = func.def(inst.into(), Opcode::Load).filter(|&load| func.head(load).is_simple_access())?;
            let (base, offset) = base_and_offset(func, func.operand(load, 0));
            (offset == self.offset && func.ty(load) == func.ty(self.value) && is_place(base)).then_some((load, base))
        })?;
        let mut others = distinct_predecessors(func, block);
        others.retain(|other| *other != from);
        func.branch(self.latch).filter(|_| others.iter().all(|&other| has_movable_edges(func, other)))?;
        let mut value = self.value;
        if !others.is_empty() {
            // The load is sure to run on those ways in too.
            let (way, head) = (split_predecessors(func, block, &others), func.head(load));
            let (end, pointer) = (func.terminator(way), func.incoming_from(base.as_inst()?, way)?);
            let mut builder = Builder::new(func, end);
            let address = builder.offset_by(pointer, self.offset, Flags::NONE);
            let loaded = builder.load(head.ty, address, head.align());
            value = func.add_phi(block, head.ty);
            func.add_incoming(value, self.value.into(), from);
            func.add_incoming(value, loaded.into(), way);
        }
        func.replace_uses(load.into(), value.into());
        erase_with_operands(func, load);
        if func.sole_user(self.place.into()) == Some(self.phi) && func.has_one_use(self.phi.into()) {
            func.erase(self.phi);
            erase_with_operands(func, self.place);
        }
        Some(())
    }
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
    (replaced, winners): (&mut Vec<(Inst, Value)>, &mut Vec<Winner>),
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
            if let (base, offset) = base_and_offset(func, pointer)
                && base == phi.into()
            {
                winners.push(Winner { latch, phi, place: select, offset, value: chosen });
            }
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
