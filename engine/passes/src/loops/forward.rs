//! `loop-load-elim`: a load of what the iteration before has stored takes that value from a phi.
//!
//! A recurrence then need not wait for memory. And where there is no recurrence, the vectorizer can shuffle the value in.
//! The same goes for a load from the best place so far; see [`chosen`](super::chosen).

use irmill_analysis::alias::{Alias, Location};
use irmill_analysis::dependence::{Subscript, may_meet};
use irmill_analysis::evolution::{Evolution, Recurrence};
use irmill_analysis::loops::Loop;
use irmill_ir::{Block, Func, Inst, Opcode, Value};

use super::chosen::{carry_chosen, choices};
use super::form::canonical_loops;
use crate::Context;
use crate::edit::{Builder, erase_if_dead};
use crate::induction::Expander;

/// A loop with more loads and stores is left alone.
const MAX_ACCESSES: usize = 32;
/// The most values that one loop is given to carry.
const MAX_CARRIED: usize = 6;

pub fn forward_stores(func: &mut Func, cx: &mut Context) {
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    let (mut evolution, mut alias, mut replaced) = (Evolution::new(dom, loops.clone()), Alias::new(), Vec::new());
    for id in loops.all().filter(|&id| loops.is_innermost(id)) {
        if let Some(mut body) = Accesses::of(func, &mut evolution, id) {
            let before = replaced.len();
            body.forward(func, &mut evolution, &mut alias, &mut replaced);
            let accesses: Vec<_> = body.all.iter().map(|access| (access.inst, access.is_sure)).collect();
            carry_chosen(func, &mut evolution, &mut alias, id, &accesses, &mut replaced);
            if replaced.len() > before {
                cx.remark(func, &loops, id, Ok("given values in registers"));
            }
        }
    }
    cx.count_many("loads forwarded", replaced.len());
    replaced.iter().for_each(|&(load, phi)| func.replace_uses(load.into(), phi));
    replaced.into_iter().for_each(|(load, _)| erase_if_dead(func, load.into()));
}

struct Access {
    inst: Inst,
    /// Whether every iteration runs it. For a store, only those that go on count.
    is_sure: bool,
    subscript: Option<Subscript>,
    /// Its address, if it moves and every iteration runs it.
    stream: Option<Recurrence>,
    /// For a store, what it writes; for a load, the phi that has replaced it.
    value: Option<Value>,
}

/// A loop's loads and stores, in order. Nothing else in it writes.
struct Accesses {
    id: Loop,
    preheader: Block,
    latch: Block,
    all: Vec<Access>,
}

impl Accesses {
    fn of(func: &Func, evolution: &mut Evolution, id: Loop) -> Option<Self> {
        let (dom, loops) = (evolution.dom().clone(), evolution.loops().clone());
        let (preheader, latch) = loops.preheader(func, id).zip(loops.latch(func, id))?;
        let mut insts = Vec::new();
        for inst in loops.insts(func, id).filter(|&inst| !func.op(inst).is_pure() && !func.intrinsic(inst).is_pure()) {
            if func.access(inst).is_some() && func.head(inst).is_simple_access() && insts.len() < MAX_ACCESSES {
                insts.push(inst);
            } else if func.may_write(inst) || !func.always_continues(inst) {
                return None;
            }
        }
        let has = |op| insts.iter().any(|&inst| func.op(inst) == op);
        let has_source = has(Opcode::Store) || choices(func, loops.header(id)).next().is_some();
        if !has_source || !has(Opcode::Load) || loops.holds_irreducible_cycle(func, &dom, id) {
            return None;
        }
        let ends: Vec<Block> = loops.exits(func, id).map(|(from, _)| from).chain([latch]).collect();
        let describe = |inst| {
            let ((pointer, ty), is_store) = (func.access(inst).expect("an access"), func.op(inst) == Opcode::Store);
            let address = evolution.of(func, pointer);
            let size = func.module.types.store_size(ty).filter(|_| func.module.types.bits(ty) > 0);
            let subscript =
                address.zip(size).and_then(|(address, size)| Subscript::of(evolution, address, size as i64, id));
            // The first load is done before the loop, so it must be sure to run.
            let is_sure = ends
                .iter()
                .filter(|&&end| !is_store || end == latch)
                .all(|&end| dom.dominates(func.block_of(inst), end));
            let moves = subscript
                .as_ref()
                .zip(size)
                .is_some_and(|(subscript, size)| subscript.stride(id).unsigned_abs() >= size);
            let stream = address.filter(|_| is_sure && moves).and_then(|address| evolution.as_affine(address, id));
            Access { inst, is_sure, subscript, stream, value: is_store.then(|| func.operand(inst, 0)) }
        };
        Some(Self { id, preheader, latch, all: insts.into_iter().map(describe).collect() })
    }

    /// A load that has been replaced can hand its value on in turn, to one that is another iteration behind.
    fn forward(
        &mut self,
        func: &mut Func,
        evolution: &mut Evolution,
        alias: &mut Alias,
        replaced: &mut Vec<(Inst, Value)>,
    ) {
        let mut sources: Vec<usize> = (0..self.all.len()).filter(|&index| self.all[index].value.is_some()).collect();
        let limit = replaced.len() + MAX_CARRIED;
        while let Some(source) = sources.pop() {
            for load in 0..self.all.len() {
                if replaced.len() < limit
                    && self.reads_behind(func, evolution, [source, load])
                    && self.is_undisturbed(func, evolution, alias, [source, load])
                    && let Some(phi) = self.carry(func, evolution, [source, load])
                {
                    self.all[load].value = Some(phi);
                    replaced.push((self.all[load].inst, phi));
                    sources.push(load);
                }
            }
        }
    }

    /// Whether a load is from where the source was one iteration earlier.
    fn reads_behind(&self, func: &Func, evolution: &Evolution, pair: [usize; 2]) -> bool {
        let [source, load] = pair.map(|index| &self.all[index]);
        let (Some(ahead), Some(behind), None) = (source.stream, load.stream, load.value) else { return false };
        ahead.step == behind.step
            && evolution.constant_difference(ahead.start, behind.start) == evolution.as_const(ahead.step)
            && source.value.is_some_and(|value| func.ty(value) == func.ty(load.inst))
    }

    /// Whether no store can hit the load's bytes after the source in one iteration, or before the load in the next.
    fn is_undisturbed(
        &self,
        func: &Func,
        evolution: &mut Evolution,
        alias: &mut Alias,
        [source, load]: [usize; 2],
    ) -> bool {
        let location = Location::of(func, self.all[load].inst).expect("a load").in_any_iteration();
        self.all.iter().enumerate().filter(|(_, access)| func.op(access.inst) == Opcode::Store).all(|(index, store)| {
            let between = i64::from(index > load)..=i64::from(index > source);
            let pair = store.subscript.as_ref().zip(self.all[load].subscript.as_ref());
            between.is_empty()
                || pair.and_then(|pair| may_meet(func, evolution, pair.into(), &[(self.id, between)])) == Some(false)
                || !alias.may_clobber(func, store.inst, location)
        })
    }

    fn carry(&self, func: &mut Func, evolution: &mut Evolution, pair: [usize; 2]) -> Option<Value> {
        let [source, load] = pair.map(|index| &self.all[index]);
        let (head, end) = (func.head(load.inst), func.terminator(self.preheader));
        let mut expander = Expander::in_preheader(func, evolution, self.id)?;
        expander.trust(func, evolution, func.operand(load.inst, 0));
        let address = expander.expand(func, evolution, load.stream?.start)?;
        let first = Builder::new(func, end).load(head.ty, address, head.align());
        let phi = func.add_phi(evolution.loops().header(self.id), head.ty);
        func.add_incoming(phi, first.into(), self.preheader);
        func.add_incoming(phi, source.value?, self.latch);
        Some(phi.into())
    }
}
