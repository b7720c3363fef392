//! Which nests should run a few iterations of the outer loop side by side, and the code for that.
//!
//! ```text
//! for i { a; for j { b }; c }    →    for i by 4 { a a a a; for j { b b b b }; c c c c }, and the old loop for the rest
//! ```

use irmill_analysis::evolution::Evolution;
use irmill_ir::{Flags, Func, Head, Inst, Opcode, Predicate, TypeId, Value};
use rustc_hash::FxHashMap;

use super::Part;
use super::body::Body;
use super::distribute::is_serial;
use super::emit::{Emitter, JAM};
use super::interchange::{jumps, parts_of};
use crate::edit::cfg::copy_incoming;

/// The most instructions in an inner loop, and around them. Four copies of more would not fit the registers.
const MAX_INNER: usize = 14;
const MAX_OUTER: usize = 40;

/// The parts of a nest, if each inner loop gains: it waits for a sum along a row, or adds to a row that all share.
pub fn cut(func: &Func, evolution: &mut Evolution, body: &Body) -> Option<Vec<Part>> {
    if body.insts.len() > MAX_OUTER || func.phis(body.header).any(|phi| !body.is_derived(phi)) {
        return None;
    }
    let mut parts = parts_of(func, evolution, body)?;
    for part in &mut parts {
        let Some(inner) = part.inner.map(|index| body.inners[index].id) else { continue };
        let accesses: Vec<_> =
            (part.insts.iter()).filter_map(|&inst| Some((inst, evolution.of(func, func.access(inst)?.0)?))).collect();
        part.kept = accesses.iter().enumerate().find_map(|(position, &(load, address))| {
            let row = evolution.as_affine(address, inner)?;
            let is_shared = evolution.is_invariant(row.start, body.id) && evolution.as_const(row.step).is_some();
            let &(store, _) = accesses[position + 1..].iter().find(|&&(_, other)| other == address)?;
            let is_update = func.op(load) == Opcode::Load && func.op(store) == Opcode::Store;
            (is_shared && is_update && func.ty(func.operand(store, 0)) == func.ty(load)).then_some([load, store])
        });
        // Where the outer loop moves along memory too, the vectorizer makes better use of it.
        let waits = part.insts.iter().any(|&inst| func.op(inst) == Opcode::Phi && is_serial(func, body, inst))
            && accesses.iter().any(|&(_, address)| jumps(evolution, Some(address), body.id));
        if part.is_swapped || part.insts.len() > MAX_INNER || !waits && part.kept.is_none() {
            return None;
        }
        part.is_swapped = true;
    }
    Some(parts)
}

impl Emitter<'_, '_> {
    pub fn jam(&mut self) {
        let (plan, body) = (self.plan, &self.plan.body);
        // Only the old loop can give the values that are used afterwards.
        let leaves = |phi| {
            self.func
                .incoming_from(phi, body.latch)
                .is_some_and(|value| !self.loops.is_invariant(self.func, body.id, value))
        };
        let may_finish = !self.func.phis(body.exit).any(leaves);
        let trips = self.builder().binary_by(Opcode::Add, Flags::NONE, plan.count, may_finish.into());
        let bulk = self.builder().binary_by(Opcode::And, Flags::NONE, trips, -JAM);
        let final_base = self.builder().binary_by(Opcode::Add, Flags::NONE, bulk, -JAM);
        let zero = self.base;
        let rounds = self.open(zero);
        self.base = rounds.counter.into();
        let mut copies = vec![FxHashMap::default(); JAM as usize];
        for part in &plan.parts {
            match part.inner {
                Some(inner) => self.jam_inner(part, inner, &mut copies),
                None => {
                    self.for_each_copy(&mut copies, |this, _| part.insts.iter().for_each(|&inst| _ = this.copy(inst)))
                }
            }
        }
        self.close(rounds, JAM, final_base, 0);

        (self.base, self.lane) = (bulk, zero);
        let last = self.func.block_of(self.end);
        for phi in self.func.phis(body.header).collect::<Vec<_>>() {
            let resumed = self.value(phi.into());
            self.func.add_incoming(phi, resumed, last);
        }
        if may_finish {
            let is_done = self.builder().compare(Predicate::Eq, trips, bulk);
            let operands = [is_done, body.exit.into(), body.header.into()];
            self.func.redefine(self.end, Head::new(Opcode::CondBr, TypeId::VOID), &operands);
            copy_incoming(self.func, body.exit, body.latch, last, |value| value);
        } else {
            self.func.set_operand(self.end, 0, body.header.into());
        }
    }

    /// `copies` holds what stands for the old values in each of the iterations.
    fn for_each_copy(&mut self, copies: &mut [FxHashMap<Value, Value>], mut run: impl FnMut(&mut Self, i128)) {
        for (number, values) in (0..).zip(copies) {
            self.lane = self.func.module.int(TypeId::I64, number);
            std::mem::swap(&mut self.values, values);
            run(self, number);
            std::mem::swap(&mut self.values, values);
        }
    }

    fn jam_inner(&mut self, part: &Part, inner: usize, copies: &mut [FxHashMap<Value, Value>]) {
        let (body, zero) = (&self.plan.body, self.func.module.int(TypeId::I64, 0));
        let (phis, others): (Vec<Inst>, Vec<Inst>) =
            part.insts.iter().partition(|&&inst| self.func.op(inst) == Opcode::Phi);
        let mut starts = Vec::new();
        self.for_each_copy(copies, |this, _| {
            starts.extend(phis.iter().map(|&phi| this.value(body.entry_and_next(this.func, phi)[0])));
        });
        let before = self.func.block_of(self.end);
        let rounds = self.open(zero);
        self.round = rounds.counter.into();
        let (top, mut starts, mut stored) = (self.func.block_of(self.end), starts.into_iter(), None);
        self.for_each_copy(copies, |this, number| {
            for (&phi, start) in phis.iter().zip(&mut starts) {
                let ty = this.func.ty(phi);
                let copy = this.func.add_phi(top, ty);
                this.func.add_incoming(copy, start, before);
                this.values.insert(phi.into(), copy.into());
            }
            for &inst in &others {
                match (part.kept, stored) {
                    (Some([load, _]), Some(value)) if inst == load => _ = this.values.insert(load.into(), value),
                    (Some([_, store]), _) if inst == store && number < JAM - 1 => {
                        stored = Some(this.value(this.func.operand(store, 0)));
                    }
                    _ => _ = this.copy(inst),
                }
            }
            for &phi in &phis {
                let (copy, next) = (this.values[&phi.value()], this.value(body.entry_and_next(this.func, phi)[1]));
                this.func.add_incoming(copy.as_inst().expect("a phi"), next, top);
            }
        });
        self.close(rounds, 1, self.plan.inner_counts[inner], 1 + inner);
    }
}
