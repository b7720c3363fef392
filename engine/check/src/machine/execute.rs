//! Runs the operations of one frame; the entry point is [`Machine::execute`].

use irmill_ir::{Flags, Opcode};

use super::{Location, Machine, decisive};
use crate::code::{CallSite, Code, Edge, Kind, Op, Slot};
use crate::ops::{self, floats, ints};
use crate::tape::Operation;
use crate::value::{Lane, Lanes, Scalar, State, Step, Stop, Term};

#[derive(Clone, Copy)]
pub(super) struct Frame<'p> {
    pub code: &'p Code,
    /// Where its lanes start in the stack.
    pub base: usize,
    /// Whether it is the function under test.
    pub is_subject: bool,
}

enum Next<'p> {
    Op,
    Edge(&'p Edge),
    Return(Slot),
}

impl<'p> Machine<'p> {
    #[inline]
    pub(super) fn lanes(&self, frame: Frame<'p>, slot: Slot, count: usize) -> &[Lane] {
        match slot.0.checked_sub(Slot::CONSTANT) {
            Some(index) => &frame.code.constants[index as usize..][..count],
            None => &self.stack[frame.base + slot.0 as usize..][..count],
        }
    }

    #[inline]
    pub(super) fn get(&self, frame: Frame<'p>, slot: Slot) -> Lane {
        self.lanes(frame, slot, 1)[0]
    }

    /// A lane as the operand of arithmetic.
    #[inline]
    pub(super) fn operand(&mut self, frame: Frame<'p>, slot: Slot) -> Lane {
        self.resolve_unknown_bits(self.get(frame, slot))
    }

    pub(super) fn put(&mut self, frame: Frame<'p>, slot: Slot, lanes: &[Lane]) {
        self.stack[frame.base + slot.0 as usize..][..lanes.len()].copy_from_slice(lanes);
    }

    /// Sets each lane of the result of `op`.
    #[inline]
    fn each(&mut self, frame: Frame<'p>, op: &Op, mut compute: impl FnMut(&mut Self, u32) -> Step<Lane>) -> Step {
        for lane in 0..op.lanes {
            self.stack[frame.base + (op.to.0 + lane) as usize] = compute(self, lane)?;
        }
        Ok(())
    }

    pub(super) fn execute(&mut self, frame: Frame<'p>) -> Step<Lanes> {
        let (code, mut position) = (frame.code, 0);

        loop {
            let op = &code.ops[position];
            self.steps += 1;
            let next =
                if self.steps > self.run.last_step { Err(Stop::OutOfSteps) } else { self.step(frame, op, position) };
            match next {
                Ok(Next::Op) => position += 1,
                Ok(Next::Edge(edge)) => {
                    self.follow(frame, edge);
                    position = code.starts[edge.block as usize] as usize;
                    self.tape.edges.extend(frame.is_subject.then_some(edge.number));
                }
                Ok(Next::Return(slot)) => return Ok(self.lanes(frame, slot, op.lanes as usize).into()),
                Err(stop) => {
                    if stop != Stop::Unwind && self.run.location.is_none() {
                        if self.steps <= self.run.last_step {
                            self.blame(frame, &op.kind);
                        }
                        self.run.location = Some(Location { side: code.side, function: code.id, inst: op.inst });
                    }
                    return Err(stop);
                }
            }
        }
    }

    fn follow(&mut self, frame: Frame<'p>, edge: &Edge) {
        self.scratch.clear();
        for &(_, from) in &edge.moves {
            self.scratch.push(self.get(frame, from));
        }
        for (&(to, _), &lane) in edge.moves.iter().zip(&self.scratch) {
            self.stack[frame.base + to.0 as usize] = lane;
        }
    }

    #[inline]
    fn step(&mut self, frame: Frame<'p>, op: &'p Op, position: usize) -> Step<Next<'p>> {
        match op.kind {
            Kind::Copy(from) => self.each(frame, op, |this, lane| Ok(this.get(frame, from.plus(lane))))?,
            Kind::Jump(ref edge) => return Ok(Next::Edge(edge)),
            Kind::Branch(condition, ref edges) => {
                let condition = self.get(frame, condition);
                let bits = decisive(condition, "a branch on undef or poison")?;
                self.decide(frame, position, condition);
                return Ok(Next::Edge(&edges[usize::from(bits == 0)]));
            }
            Kind::Switch(value, ref cases, ref default) => {
                let value = self.get(frame, value);
                let bits = decisive(value, "a branch on undef or poison")?;
                self.decide(frame, position, value);
                self.note_cases(value, cases);
                let case = cases.binary_search_by_key(&bits, |&(case, _)| case).ok().map(|position| &cases[position].1);
                let edge =
                    case.or(default.as_deref()).ok_or(Stop::Undefined("a branch to a block that is not listed"))?;
                return Ok(Next::Edge(edge));
            }
            Kind::Return(slot) => return Ok(Next::Return(slot)),
            Kind::Call(ref site) => return self.call_or_invoke(frame, op.to, site, position),
            _ => self.compute(frame, op)?,
        }
        Ok(Next::Op)
    }

    fn call_or_invoke(&mut self, frame: Frame<'p>, to: Slot, site: &'p CallSite, position: usize) -> Step<Next<'p>> {
        let earlier = self.run.unwinds;
        let ending = self.call(frame, site);
        if frame.is_subject && site.edges.is_some() && matches!(ending, Ok(_) | Err(Stop::Unwind)) {
            let has_chosen = self.run.unwinds.term != earlier.term;
            self.decide(frame, position, if has_chosen { self.run.unwinds } else { Lane::default() });
        }
        match (ending, &site.edges) {
            (Ok(result), edges) => {
                self.put(frame, to, &result);
                Ok(edges.as_ref().map_or(Next::Op, |(normal, _)| Next::Edge(normal)))
            }
            (Err(Stop::Unwind), Some((_, Some(pad)))) => Ok(Next::Edge(pad)),
            (Err(stop), _) => Err(stop),
        }
    }

    pub(super) fn binary(&mut self, op: Opcode, flags: Flags, scalar: Scalar, [left, right]: [Lane; 2]) -> Step<Lane> {
        if op == Opcode::And && right.term == Term::NONE {
            // A test of these bits may follow.
            self.note_comparison(left, right.bits, false);
        }
        let (operation, result) = if op.is_int_binary() {
            (Operation::Binary(op), ints::binary(op, flags, scalar.width, left, right)?)
        } else {
            (Operation::Opaque, self.resolve_unknown_bits(floats::binary(op, flags, scalar, [left, right])))
        };
        Ok(self.derived(operation, [scalar.width; 2], &[left, right], result))
    }

    /// Kept out of line, so that the frames that recursion piles up stay small.
    #[inline(never)]
    fn compute(&mut self, frame: Frame<'p>, op: &'p Op) -> Step {
        let both = |this: &mut Self, [left, right]: [Slot; 2], lane| {
            [this.operand(frame, left.plus(lane)), this.operand(frame, right.plus(lane))]
        };
        match op.kind {
            Kind::Gather(ref slots) => self.each(frame, op, |this, lane| Ok(this.get(frame, slots[lane as usize]))),
            Kind::Binary(opcode, flags, scalar, slots) => self.each(frame, op, |this, lane| {
                let operands = both(this, slots, lane);
                this.binary(opcode, flags, scalar, operands)
            }),
            Kind::Compare(predicate, flags, scalar, slots) => self.each(frame, op, |this, lane| {
                let [left, right] = both(this, slots, lane);
                if predicate.is_float() {
                    let result = floats::compare(predicate, flags, scalar, [left, right]);
                    return Ok(this.derived(Operation::Opaque, [scalar.width, 1], &[left, right], result));
                }
                if slots[1].0 >= Slot::CONSTANT {
                    this.note_comparison(left, right.bits, true);
                } else if !scalar.is_ptr() && this.is_source() {
                    this.note_comparison(left, right.bits, false);
                    this.note_comparison(right, left.bits, false);
                }
                let result = ints::compare(predicate, flags, scalar.width, left, right);
                Ok(this.derived(Operation::Compare(predicate), [scalar.width, 1], &[left, right], result))
            }),
            Kind::Cast(opcode, flags, [from, to], slot) => self.each(frame, op, |this, lane| {
                let (lane, widths) = (this.operand(frame, slot.plus(lane)), [from.width, to.width]);
                let (operation, result) = if from.kind.is_float() || to.kind.is_float() {
                    (Operation::Opaque, this.resolve_unknown_bits(floats::cast(opcode, flags, [from, to], lane)))
                } else {
                    (Operation::Resize(opcode), ints::resize(opcode, flags, widths, lane))
                };
                Ok(this.derived(operation, widths, &[lane], result))
            }),
            Kind::Repack(widths, slot) => {
                let lanes = self.lanes(frame, slot, (op.lanes * widths[1] / widths[0]) as usize);
                let repacked: Lanes = ops::repack(lanes, widths).collect();
                self.each(frame, op, |_, lane| Ok(repacked[lane as usize]))
            }
            Kind::Negate(scalar, slot) => {
                self.each(frame, op, |this, lane| Ok(floats::negate(scalar, this.get(frame, slot.plus(lane)))))
            }
            Kind::Constrain(flags, scalar) => self.each(frame, op, |this, lane| {
                let lane = this.operand(frame, op.to.plus(lane));
                Ok(this.resolve_unknown_bits(floats::constrain(flags, scalar, lane)))
            }),
            Kind::Enforce(ref shape, ref facts) => self.each(frame, op, |this, lane| {
                this.enforce(facts, shape.lanes[lane as usize].0, this.get(frame, op.to.plus(lane)))
            }),
            Kind::Require(ref shape, ref facts) => (shape.scalars().zip(0..)).try_for_each(|(scalar, lane)| {
                self.enforce(facts, scalar, self.get(frame, op.to.plus(lane))).map(drop)
            }),
            Kind::Select { condition, is_per_lane, arms, width } => self.each(frame, op, |this, lane| {
                // An `undef` condition chooses once for all lanes, so the target takes its bits as they are.
                let condition = this.get(frame, condition.plus(if is_per_lane { lane } else { 0 }));
                let [yes, no] = arms.map(|arm| this.get(frame, arm.plus(lane)));
                Ok(match condition.state {
                    State::Poison => Lane::POISON,
                    State::Loose | State::Undef if this.is_source() => either(condition.state, yes, no),
                    _ if condition.term == Term::NONE => [no, yes][condition.bits as usize & 1],
                    _ => {
                        let result = [no, yes][condition.bits as usize & 1];
                        this.derived(Operation::Select, [64, width], &[condition, yes, no], result)
                    }
                })
            }),
            Kind::Freeze(ref shape, slot) => self.each(frame, op, |this, lane| {
                Ok(this.freeze(this.get(frame, slot.plus(lane)), shape.lanes[lane as usize].0.width))
            }),
            Kind::Extract { vector, len, index } => {
                let index = self.lane_index(frame, index, len);
                self.each(frame, op, |this, _| {
                    Ok(index.map_or(Lane::POISON, |index| this.get(frame, vector.plus(index))))
                })
            }
            Kind::Insert { vector, lane: new, index } => {
                let index = self.lane_index(frame, index, op.lanes);
                self.each(frame, op, |this, lane| {
                    Ok(index.map_or(Lane::POISON, |index| {
                        this.get(frame, if lane == index { new } else { vector.plus(lane) })
                    }))
                })
            }
            Kind::Gep(flags, base, ref indices) => {
                self.each(frame, op, |this, lane| Ok(this.gep(frame, flags, base, indices, lane)))
            }
            Kind::Alloca { size, count, align, starts_dead } => {
                let count = decisive(self.get(frame, count), "an `alloca` of undef or poison")?;
                let object = self.allocate_local(count.saturating_mul(size.into()), align)?;
                self.memory.objects[object].is_alive = !starts_dead;
                self.each(frame, op, |this, _| Ok(this.memory.start_of(object)))
            }
            Kind::Load(ref access) => self.load(frame, access, op.to),
            Kind::Store(ref access, value) => self.store(frame, access, value),
            Kind::Update(ref access, operation, value) => self.update(frame, access, operation, [op.to, value]),
            Kind::Exchange(ref access, [expected, new]) => {
                self.load(frame, access, op.to)?;
                let [old, expected] =
                    [op.to, expected].map(|slot| decisive(self.get(frame, slot), "a `cmpxchg` on undef or poison"));
                let is_equal = old? == expected?;
                self.put(frame, op.to.plus(1), &[Lane::new(is_equal.into())]);
                if is_equal { self.store(frame, access, new) } else { Ok(()) }
            }
            Kind::Land => self.each(frame, op, |this, lane| Ok(this.run.exception[lane as usize])),
            Kind::Resume(slot) => {
                self.run.exception = [self.get(frame, slot), self.get(frame, slot.plus(1))];
                Err(Stop::Unwind)
            }
            Kind::Unsupported(what) => Err(Stop::Unknown(what)),
            _ => Err(Stop::Undefined("`unreachable` is reached")),
        }
    }

    /// `None` if the index is, or may be, out of range.
    fn lane_index(&mut self, frame: Frame<'p>, index: Slot, len: u32) -> Option<u32> {
        let index = self.operand(frame, index);
        (index.is_defined() && index.bits < len.into()).then_some(index.bits as u32)
    }
}

/// A lane that stands for both.
fn either(state: State, one: Lane, other: Lane) -> Lane {
    let unknown = one.unknown | other.unknown | (one.bits ^ other.bits);
    Lane::partial(one.bits, unknown, state.max(one.state).max(other.state))
}
