//! Makes the loops of a plan, beside the old one. See [`emit`].

use irmill_analysis::loops::Loops;
use irmill_ir::{
    Align, AttachmentKind, Block, Flags, Func, Head, Inst, Intrinsic, MdId, Opcode, Predicate, TypeId, Value,
};
use rustc_hash::FxHashMap;

use super::{Kind, Part, Plan};
use crate::edit::Builder;
use crate::edit::cfg::{copy_incoming, keep_only_edge};
use crate::loops::hints::{copy_hints, hints_with_origin};
use crate::vectorize::loops::mark_vectorized;

/// The iterations in a strip. Its arrays stay in the first cache, and its rows are long enough to be prefetched.
pub const STRIP: u32 = 256;
/// How many iterations of an outer loop are done at once, and the most instructions for which that pays once it is
/// swapped.
pub const JAM: i128 = 4;
const MAX_JAMMED: usize = 16;

/// Says how many loops were unrolled and jammed.
pub fn emit(func: &mut Func, loops: &Loops, plan: &Plan) -> usize {
    let body = &plan.body;
    let hints: Vec<Option<MdId>> = [body.id]
        .into_iter()
        .chain(body.inners.iter().map(|inner| inner.id))
        .map(|id| hints_with_origin(func, loops, id))
        .collect();
    let (setup, location) = (func.add_block_before(body.header), func.notes(func.terminator(body.latch)).location);
    let end = func.append_jump(setup, body.exit);
    func.notes_mut(end).location = location;
    let zero = func.module.int(TypeId::I64, 0);
    let (buffers, values, carried, results) = Default::default();
    let mut emitter = Emitter {
        func,
        plan,
        loops,
        hints,
        end,
        buffers,
        values,
        carried,
        results,
        base: zero,
        last: plan.count,
        lane: zero,
        round: zero,
        jammed: 0,
    };
    if plan.kind == Kind::Jam {
        emitter.jam()
    } else {
        emitter.run()
    }
    let Emitter { results, jammed, .. } = emitter;
    let entry = func.terminator(body.preheader);
    func.redefine(entry, Head::new(Opcode::CondBr, TypeId::VOID), &[plan.is_safe, setup.into(), body.header.into()]);
    if plan.kind != Kind::Jam {
        copy_incoming(func, body.exit, body.latch, func.block_of(end), |value| {
            results.get(&value).copied().unwrap_or(value)
        });
    }
    if plan.is_safe == Value::TRUE {
        keep_only_edge(func, body.preheader, setup);
    } else if plan.kind != Kind::Jam {
        // The old loops run when the new ones are not worth it, or the pointers overlap.
        for latch in body.inners.iter().map(|inner| inner.block).chain([body.latch]) {
            let hints = func.attached(func.terminator(latch), AttachmentKind::LOOP);
            mark_vectorized(func, latch, hints);
        }
    }
    jammed
}

pub struct Emitter<'e, 'a> {
    pub func: &'e mut Func<'a>,
    pub plan: &'e Plan,
    pub loops: &'e Loops,
    /// Those of the outer loop, and then of each inner one.
    hints: Vec<Option<MdId>>,
    /// The jump to the exit. All code goes before it, and it moves on to each new block.
    pub end: Inst,
    buffers: FxHashMap<usize, Value>,
    /// What stands for the old values in the present iteration.
    pub values: FxHashMap<Value, Value>,
    /// For the outer loop's phis that are no inductions, their latest value.
    carried: FxHashMap<Inst, Value>,
    /// The values that are used after the loop.
    results: FxHashMap<Value, Value>,
    /// The number of the strip's first iteration, and its back edges.
    pub base: Value,
    last: Value,
    /// The present iteration's place in its strip, and the number of the inner loop's iteration.
    pub lane: Value,
    pub round: Value,
    jammed: usize,
}

/// A loop that is being made.
pub struct Open {
    top: Block,
    pub counter: Inst,
}

impl<'a> Emitter<'_, 'a> {
    pub fn builder(&mut self) -> Builder<'_, 'a> {
        Builder::new(self.func, self.end)
    }

    fn run(&mut self) {
        let (plan, body) = (self.plan, &self.plan.body);
        let phis: Vec<Inst> = self.func.phis(body.header).filter(|&phi| !body.is_derived(phi)).collect();
        self.carried = phis.iter().map(|&phi| (phi, body.entry_and_next(self.func, phi)[0])).collect();
        let mut slots: Vec<(usize, TypeId)> =
            plan.buffers.iter().map(|(&inst, &number)| (number, self.func.ty(inst))).collect();
        slots.sort_by_key(|&(number, _)| number);
        slots.dedup();
        let slots: Vec<Value> = slots.into_iter().map(|(number, ty)| self.add_buffer(number, ty)).collect();
        self.mark(&slots, Intrinsic::LifetimeStart);
        let is_short = self.func.as_int(plan.count).is_some_and(|count| count.unsigned() < STRIP.into());
        if is_short || slots.is_empty() {
            self.run_parts();
        } else {
            let (strip, kept) = self.open_carrying(&phis);
            self.base = strip.counter.into();
            let mut builder = Builder::new(self.func, self.end);
            let (left, most) = (
                builder.binary(Opcode::Sub, Flags::NONE, plan.count, self.base),
                builder.int(TypeId::I64, (STRIP - 1).into()),
            );
            self.last = builder.intrinsic(Intrinsic::UMin, &[left, most]);
            self.run_parts();
            self.close_carrying(&phis, &kept);
            let final_base = self.builder().binary_by(Opcode::And, Flags::NONE, plan.count, -i128::from(STRIP));
            self.close(strip, STRIP.into(), final_base, 0);
        }
        self.mark(&slots, Intrinsic::LifetimeEnd);
    }

    fn add_buffer(&mut self, number: usize, ty: TypeId) -> Value {
        let head = Head::new(Opcode::Alloca, TypeId::PTR).with_element(ty).with_align(Align::of_offset(16));
        let top = self.func.first_non_phi(self.func.entry());
        *self.buffers.entry(number).or_insert(self.func.insert(top, head, &[Value::index(STRIP)]).into())
    }

    fn mark(&mut self, slots: &[Value], marker: Intrinsic) {
        slots.iter().for_each(|&slot| _ = self.builder().call(marker, &[TypeId::PTR], TypeId::VOID, &[slot]));
    }

    fn run_parts(&mut self) {
        let plan = self.plan;
        let wanted: Vec<Value> =
            self.func.phis(plan.body.exit).filter_map(|phi| self.func.incoming_from(phi, plan.body.latch)).collect();
        for (index, part) in plan.parts.iter().enumerate() {
            match part.inner {
                Some(inner) => self.run_nest(part, inner),
                None => self.run_straight(index),
            }
        }
        // In the last strip, this is the last iteration.
        self.lane = self.last;
        self.values = std::mem::take(&mut self.results);
        self.results = wanted.into_iter().map(|value| (value, self.value(value))).collect();
    }

    /// A part without an inner loop. It also gives the phis of the next part their first values.
    fn run_straight(&mut self, index: usize) {
        let (plan, part) = (self.plan, &self.plan.parts[index]);
        let is_phi = |func: &Func, inst: Inst| func.op(inst) == Opcode::Phi;
        let following =
            plan.parts.get(index + 1).filter(|next| next.inner.is_some()).map_or(&[][..], |next| &next.insts);
        let starting: Vec<Inst> = following.iter().copied().filter(|&inst| is_phi(self.func, inst)).collect();
        if part.insts.is_empty() && starting.is_empty() {
            return;
        }
        let phis: Vec<Inst> = part.insts.iter().copied().filter(|&inst| is_phi(self.func, inst)).collect();
        let (lanes, kept) = self.open_carrying(&phis);
        self.lane = lanes.counter.into();
        self.values = phis.iter().zip(&kept).map(|(&phi, &copy)| (phi.into(), copy.into())).collect();
        for &inst in &part.insts {
            let value = if is_phi(self.func, inst) { self.value(inst.into()) } else { self.copy(inst) };
            self.save(inst, value);
        }
        for phi in starting {
            let first = self.value(plan.body.entry_and_next(self.func, phi)[0]);
            self.save(phi, first);
        }
        for &phi in &phis {
            let next = self.value(plan.body.entry_and_next(self.func, phi)[1]);
            self.carried.insert(phi, next);
        }
        self.results.extend(part.insts.iter().map(|inst| (inst.value(), self.values[&inst.value()])));
        self.close_carrying(&phis, &kept);
        self.close(lanes, 1, self.last, 0);
    }

    fn run_nest(&mut self, part: &Part, inner: usize) {
        let (count, zero) = (self.plan.inner_counts[inner], self.func.module.int(TypeId::I64, 0));
        if !part.is_swapped {
            let lanes = self.open(zero);
            let rounds = self.open(zero);
            self.iterate(part, [lanes.counter.into(), rounds.counter.into()], 1);
            self.close(rounds, 1, count, 1 + inner);
            return self.close(lanes, 1, self.last, 0);
        }
        if self.plan.body.inners[inner].slope != 0 {
            return self.run_triangle(part, inner);
        }
        let sweep = |this: &mut Self, first, copies, final_round| {
            let rounds = this.open(first);
            let lanes = this.open(zero);
            this.iterate(part, [lanes.counter.into(), rounds.counter.into()], copies);
            this.close(lanes, 1, this.last, 1 + inner);
            this.close(rounds, copies, final_round, 0);
        };
        // What is carried round the inner loop then stays in registers for some rounds.
        let carries = part.insts.iter().any(|&inst| self.func.op(inst) == Opcode::Phi);
        if !carries || part.insts.len() > MAX_JAMMED {
            return sweep(self, zero, 1, count);
        }
        // The plan's checks see to it that there are more rounds than are jammed. At least one is left over.
        self.jammed += 1;
        let bulk = self.builder().binary_by(Opcode::And, Flags::NONE, count, -JAM);
        let final_round = self.builder().binary_by(Opcode::Add, Flags::NONE, bulk, -JAM);
        sweep(self, zero, JAM, final_round);
        sweep(self, bulk, 1, count);
    }

    /// Each round takes the iterations of the strip that have one. If the inner loop gets shorter, each iteration
    /// starts a round after the one before, which puts no more pairs out of order than swapping the loops does.
    fn run_triangle(&mut self, part: &Part, inner: usize) {
        let (slope, count, base, last) =
            (self.plan.body.inners[inner].slope, self.plan.inner_counts[inner], self.base, self.last);
        let mut builder = self.builder();
        let zero = builder.int(TypeId::I64, 0);
        let count = builder.binary(if slope < 0 { Opcode::Sub } else { Opcode::Add }, Flags::NONE, count, base);
        let final_round = if slope < 0 { count } else { builder.binary(Opcode::Add, Flags::NONE, count, last) };
        let rounds = self.open(zero);
        let (round, mut builder) = (rounds.counter.into(), self.builder());
        let (first_lane, last_lane) = match slope < 0 {
            true => (zero, builder.intrinsic(Intrinsic::UMin, &[round, last])),
            false => (builder.intrinsic(Intrinsic::USubSat, &[round, count]), last),
        };
        let lanes = self.open(first_lane);
        let lane = lanes.counter.into();
        let own_round = if slope < 0 { self.builder().binary(Opcode::Sub, Flags::NONE, round, lane) } else { round };
        self.iterate(part, [lane, own_round], 1);
        self.close(lanes, 1, last_lane, 1 + inner);
        self.close(rounds, 1, final_round, 0);
    }

    /// Some rounds in a row of an inner loop, for one iteration of the outer one.
    fn iterate(&mut self, part: &Part, [lane, round]: [Value; 2], copies: i128) {
        let (phis, others): (Vec<Inst>, Vec<Inst>) =
            part.insts.iter().partition(|&&inst| self.func.op(inst) == Opcode::Phi);
        self.lane = lane;
        self.values.clear();
        let mut state: Vec<Value> = phis.iter().map(|&phi| self.value(phi.into())).collect();
        for copy in 0..copies {
            self.round = self.builder().binary_by(Opcode::Add, Flags::NUW, round, copy);
            self.values = phis.iter().map(|phi| phi.value()).zip(state).collect();
            others.iter().for_each(|&inst| _ = self.copy(inst));
            state = phis.iter().map(|&phi| self.value(self.plan.body.entry_and_next(self.func, phi)[1])).collect();
        }
        let buffers = &self.plan.buffers;
        for &inst in others.iter().filter(|inst| phis.iter().all(|phi| buffers.get(phi) != buffers.get(inst))) {
            self.save(inst, self.values[&inst.value()]);
        }
        phis.iter().zip(state).for_each(|(&phi, next)| self.save(phi, next));
        self.results.extend(others.iter().map(|inst| (inst.value(), self.values[&inst.value()])));
    }

    /// What stands for a value in the present iteration.
    pub fn value(&mut self, value: Value) -> Value {
        let (body, value) = (&self.plan.body, self.plan.body.resolve(value));
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let Some(inst) = value.as_inst().filter(|_| !self.loops.is_invariant(self.func, body.id, value)) else {
            return value;
        };
        let made = match self.plan.steps.get(&inst) {
            Some(&step) => self.induction(inst, step),
            None if body.is_derived(inst) => self.copy(inst),
            None => {
                let (ty, place) =
                    (self.func.ty(inst), self.place_of(inst).expect("a value from another part has an array"));
                let align = self.func.module.types.align(ty);
                self.builder().load(ty, place, align).into()
            }
        };
        self.values.insert(value, made);
        made
    }

    fn induction(&mut self, phi: Inst, step: Value) -> Value {
        let (start, base, lane) = (self.value(self.plan.body.entry_and_next(self.func, phi)[0]), self.base, self.lane);
        let is_outer = self.func.block_of(phi) == self.plan.body.header;
        let iteration = if is_outer { self.builder().binary(Opcode::Add, Flags::NUW, base, lane) } else { self.round };
        let mut builder = self.builder();
        let iteration = builder.resize(iteration, builder.func.ty(step), false);
        let moved = builder.binary(Opcode::Mul, Flags::NONE, iteration, step);
        match builder.func.module.types.is_ptr(builder.func.ty(start)) {
            true => builder.offset(start, moved, Flags::NONE),
            false => builder.binary(Opcode::Add, Flags::NONE, start, moved),
        }
    }

    pub fn copy(&mut self, inst: Inst) -> Value {
        let operands = self.func.copy_operands(inst);
        let mut operands = operands.into_iter().map(|operand| self.value(operand)).collect::<Vec<_>>().into_iter();
        let copy = self.func.duplicate(inst, |_| operands.next().expect("an operand for each"));
        self.func.place_before(copy, self.end);
        self.values.insert(inst.into(), copy.into());
        copy.into()
    }

    /// The present iteration's element of a value's array.
    fn place_of(&mut self, inst: Inst) -> Option<Value> {
        let (buffer, lane) = (self.buffers[self.plan.buffers.get(&inst)?], self.lane);
        let head = Head::new(Opcode::Gep, TypeId::PTR).with_element(self.func.ty(inst));
        Some(self.builder().emit(head.with_flags(Flags::INBOUNDS | Flags::NSW), &[buffer, lane]))
    }

    fn save(&mut self, inst: Inst, value: Value) {
        if let Some(place) = self.place_of(inst) {
            let align = self.func.module.types.align(self.func.ty(inst));
            self.builder().store(value, place, align);
        }
    }

    /// Ends the present block with a jump to a new one, which `end` moves to. Returns the jump.
    fn start_block(&mut self) -> Inst {
        let from = self.func.block_of(self.end);
        let block = self.func.add_block_after(from);
        self.func.place_at_end(self.end, block);
        let jump = self.func.append_jump(from, block);
        self.func.notes_mut(jump).location = self.func.notes(self.end).location;
        jump
    }

    pub fn open(&mut self, first: Value) -> Open {
        let jump = self.start_block();
        let (from, top) = (self.func.block_of(jump), self.func.block_of(self.end));
        let counter = self.func.add_phi(top, TypeId::I64);
        self.func.add_incoming(counter, first, from);
        Open { top, counter }
    }

    /// Opens a loop from zero that has a copy of each of these phis of the outer loop.
    fn open_carrying(&mut self, phis: &[Inst]) -> (Open, Vec<Inst>) {
        let (from, zero) = (self.func.block_of(self.end), self.func.module.int(TypeId::I64, 0));
        let open = self.open(zero);
        let copy = |&phi: &Inst| {
            let ty = self.func.ty(phi);
            let copy = self.func.add_phi(open.top, ty);
            self.func.add_incoming(copy, self.carried[&phi], from);
            self.carried.insert(phi, copy.into());
            copy
        };
        let copies = phis.iter().map(copy).collect();
        (open, copies)
    }

    fn close_carrying(&mut self, phis: &[Inst], copies: &[Inst]) {
        let latch = self.func.block_of(self.end);
        phis.iter().zip(copies).for_each(|(phi, &copy)| self.func.add_incoming(copy, self.carried[phi], latch));
    }

    /// Ends a loop after the iteration in which its counter is `last`. `source` picks its hints.
    pub fn close(&mut self, Open { top, counter }: Open, step: i128, last: Value, source: usize) {
        let (latch, head) = (self.func.block_of(self.end), Head::new(Opcode::Add, TypeId::I64));
        let step = self.func.module.int(TypeId::I64, step);
        let next = self.func.insert(self.end, head, &[counter.into(), step]);
        let is_done = self.func.insert(self.end, Head::compare(Predicate::Eq, TypeId::I1), &[counter.into(), last]);
        self.func.add_incoming(counter, next.into(), latch);
        let (jump, after) = (self.start_block(), self.func.block_of(self.end));
        self.func.redefine(jump, Head::new(Opcode::CondBr, TypeId::VOID), &[is_done.into(), after.into(), top.into()]);
        copy_hints(self.func, latch, self.hints[source]);
    }
}
