//! `loop-load-elim`: a load of what the iteration before has stored takes that value from a phi.
//!
//! A recurrence then need not wait for memory. And where there is no recurrence, the vectorizer can shuffle the value
//! in. If another array may be in the way, a run-time check chooses between the loop and a copy that still loads. The
//! same goes for a load from the best place so far; see [`chosen`](super::chosen).

use irmill_analysis::alias::{Alias, Location};
use irmill_analysis::dependence::{Subscript, may_meet};
use irmill_analysis::evolution::{Evolution, Recurrence};
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::profile::is_kept_small;
use irmill_ir::{Block, DomTree, Func, Inst, Opcode, Value};

use super::chosen::{carry_chosen, choices};
use super::copy::{Copier, Frame};
use super::form::{canonical_loops, close_loop};
use super::glance::reads_beside_store;
use super::hints::hints_with_origin;
use super::unroll::branch;
use crate::Context;
use crate::edit::{Builder, SsaBuilder, erase_if_dead};
use crate::induction::Expander;
use crate::vectorize::{Check, Checks, expand_checks, mark_vectorized};

/// A loop with more loads and stores is left alone.
const MAX_ACCESSES: usize = 32;
/// The most values that one loop is given to carry.
const MAX_CARRIED: usize = 6;
/// The most run-time checks for one loop, and the largest loop that is copied for when they fail.
const MAX_CHECKS: usize = 4;
const MAX_COPIED: usize = 48;
/// The most operations from a load to the store that it makes a recurrence with.
const MAX_CHAIN: u32 = 5;

pub fn forward_stores(func: &mut Func, cx: &mut Context) {
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    let (mut evolution, mut alias, mut plans) = (Evolution::new(dom.clone(), loops.clone()), Alias::new(), Vec::new());
    let mut winners = Vec::new();
    // Later loops come first: their first loads may name results of earlier ones, which are about to get phis.
    for id in loops.all().rev().filter(|&id| loops.is_innermost(id)) {
        let may_gain = choices(func, loops.header(id)).next().is_some() || reads_beside_store(func, &loops, id);
        let Some(mut body) = may_gain.then(|| Accesses::of(func, &mut evolution, id)).flatten() else { continue };
        let mut replaced = Vec::new();
        body.forward(func, &mut evolution, &mut alias, &mut replaced);
        let accesses: Vec<_> = body.all.iter().map(|access| (access.inst, access.is_sure)).collect();
        carry_chosen(func, &mut evolution, &mut alias, id, &accesses, (&mut replaced, &mut winners));
        if !replaced.is_empty() {
            plans.extend(body.is_safe(func, &mut evolution).map(|is_safe| (id, is_safe, replaced)));
        }
    }
    // The copy of a loop would have winners of its own.
    let is_copied = plans.iter().any(|&(_, is_safe, _)| is_safe != Value::TRUE);
    plans.retain(|&(id, is_safe, _)| is_safe == Value::TRUE || add_fallback(func, &dom, &loops, id, is_safe).is_some());
    for (id, is_safe, replaced) in &plans {
        cx.remark(func, &loops, *id, Ok("given values in registers"));
        cx.count_many("loads forwarded", replaced.len());
        cx.count_many("versioned", usize::from(*is_safe != Value::TRUE));
        replaced.iter().for_each(|&(load, phi)| func.replace_uses(load.into(), phi));
    }
    plans.into_iter().flat_map(|(.., replaced)| replaced).for_each(|(load, _)| erase_if_dead(func, load.into()));
    let replaced = winners.iter().filter(|_| !is_copied).filter_map(|winner| winner.replace_last_load(func));
    cx.count_many("loads after the loop", replaced.count());
}

/// Lets a copy of a loop, which keeps its loads, run unless a condition holds.
fn add_fallback(func: &mut Func, dom: &DomTree, loops: &Loops, id: Loop, is_safe: Value) -> Option<()> {
    let (frame, mut copier) = (Frame::of(func, loops, id)?, Copier::default());
    close_loop(func, dom, loops, id, &mut SsaBuilder::default())?;
    let (entry, hints) = (func.terminator(frame.preheader(func)), hints_with_origin(func, loops, id));
    let (start, latch) = copier.duplicate(func, frame);
    latch.inspect(|&latch| mark_vectorized(func, latch, hints));
    branch(func, entry, is_safe, [frame.header, start]);
    copier.values.sweep(func);
    Some(())
}

/// Whether a value is computed from a load in a few steps.
fn is_computed_from(func: &Func, value: Value, load: Inst, depth: u32) -> bool {
    let step = value.as_inst().filter(|&inst| depth > 0 && (func.op(inst).is_pure() || func.intrinsic(inst).is_pure()));
    value == load.value()
        || step
            .is_some_and(|step| func.operands(step).iter().any(|&input| is_computed_from(func, input, load, depth - 1)))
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
    /// What must hold for the loads that have been replaced.
    checks: Checks,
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
        if !insts.iter().any(|&inst| func.op(inst) == Opcode::Load) || loops.holds_irreducible_cycle(func, &dom, id) {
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
        Some(Self { id, preheader, latch, all: insts.into_iter().map(describe).collect(), checks: Checks::new() })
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
                    && let Some(checks) = self.checks_for(func, evolution, alias, [source, load])
                    && let Some(phi) = self.carry(func, evolution, [source, load])
                {
                    (self.checks, self.all[load].value) = (checks, Some(phi));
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

    /// The checks so far, and those that no store hits the load's bytes after the source in one iteration, or before
    /// the load in the next.
    fn checks_for(
        &self,
        func: &Func,
        evolution: &mut Evolution,
        alias: &mut Alias,
        pair: [usize; 2],
    ) -> Option<Checks> {
        let ([source, load], mut checks) = (pair, self.checks.clone());
        let location = Location::of(func, self.all[load].inst).expect("a load").in_any_iteration();
        for (index, store) in self.all.iter().enumerate().filter(|(_, access)| func.op(access.inst) == Opcode::Store) {
            let between = i64::from(index > load)..=i64::from(index > source);
            let pair = store.subscript.as_ref().zip(self.all[load].subscript.as_ref());
            let is_harmless = between.is_empty()
                || pair.and_then(|pair| may_meet(func, evolution, pair.into(), &[(self.id, between)])) == Some(false)
                || !alias.may_clobber(func, store.inst, location);
            if !is_harmless {
                let check = keep_apart(evolution, store.stream?, self.all[load].stream?)?;
                checks.extend((!checks.contains(&check)).then_some(check));
            }
        }
        // Only a recurrence waits for memory, so only that is worth a second loop.
        let may_copy = || {
            let frame = Frame::of(func, evolution.loops(), self.id).filter(|_| !is_kept_small(func));
            self.all[source].value.is_some_and(|value| is_computed_from(func, value, self.all[load].inst, MAX_CHAIN))
                && frame.is_some_and(|frame| frame.size(func, evolution.dom(), MAX_COPIED).is_some())
        };
        (checks.len() == self.checks.len() || checks.len() <= MAX_CHECKS && may_copy()).then_some(checks)
    }

    /// Whether the checks pass, computed in the preheader.
    fn is_safe(&self, func: &mut Func, evolution: &mut Evolution) -> Option<Value> {
        if self.checks.is_empty() {
            return Some(Value::TRUE);
        }
        let (mut expander, end) = (Expander::in_preheader(func, evolution, self.id)?, func.terminator(self.preheader));
        expand_checks(func, evolution, &mut expander, &self.checks, end)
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

/// The check that two streams with one step start two steps or more apart. No access is larger than its step, so then
/// they do not meet within one iteration of each other.
fn keep_apart(evolution: &mut Evolution, store: Recurrence, load: Recurrence) -> Option<Check> {
    let step = evolution.as_const(load.step).filter(|_| store.step == load.step)?.signed().abs();
    let [from, to] = [load, store].map(|stream| evolution.address(stream.start));
    let apart = evolution.sub(to, from);
    let check = Check { distance: evolution.add_int(apart, 2 * step - 1), limit: evolution.int(apart, 4 * step - 1) };
    (step < 1 << 20 && check.outcome(evolution) != Some(false)).then_some(check)
}
