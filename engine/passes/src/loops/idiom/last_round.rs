//! Loops without effects that count bits, or search bytes. Which iteration is the last can be had from one instruction
//! or call, so the loop starts there, and never goes round.

use irmill_analysis::evolution::{Evolution, Recurrence, entry_and_next};
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::{is_dereferenceable, is_sanitized};
use irmill_ir::{Align, Block, Flags, Func, Inst, Int, Intrinsic, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::{is_used_outside, leave_at_once};
use crate::edit::Builder;
use crate::edit::cfg::set_incoming;
use crate::induction::Expander;
use crate::library;

/// A search of at most this many bytes is quicker than a call.
const SHORT_SEARCH: u64 = 16;

/// Gives the idiom's counter.
pub fn skip_to_last_round(func: &mut Func, evolution: &mut Evolution, id: Loop) -> Option<&'static str> {
    let loops = evolution.loops().clone();
    let (latch, preheader) = (loops.latch(func, id)?, loops.preheader(func, id)?);
    let mut site =
        Site { loops: &loops, id, end: func.terminator(preheader), counters: SmallVec::new(), others: SmallVec::new() };
    let test = Test::of(func, &loops, id, loops.header(id))?;
    let is_search = func.op_of(test.left) == Opcode::Load || func.op_of(test.right) == Opcode::Load;
    if !is_search && (loops.blocks(id).len() > 1 || !is_bit_test(func, test.left)) {
        return None;
    }
    for phi in func.phis(loops.header(id)) {
        match evolution.affine(func, phi.into(), id).and_then(|counter| evolution.as_const(counter.step)) {
            Some(step) => site.counters.push((phi, step)),
            None => site.others.push(phi),
        }
    }
    let (name, rounds) =
        if is_search { site.search(func, evolution, test, latch)? } else { site.count_bits(func, evolution, test)? };
    for &(phi, step) in &site.counters {
        site.restart(func, phi, |builder, start| rounds.advance(builder, start, step));
    }
    leave_at_once(func, &loops, id, latch);
    Some(name)
}

fn is_bit_test(func: &Func, value: Value) -> bool {
    matches!(func.op_of(value), Opcode::And | Opcode::LShr | Opcode::AShr | Opcode::Shl | Opcode::Phi)
}

/// The loop goes on while this holds.
#[derive(Clone, Copy)]
struct Test {
    predicate: Predicate,
    left: Value,
    right: Value,
}

impl Test {
    fn of(func: &Func, loops: &Loops, id: Loop, block: Block) -> Option<Self> {
        let (condition, targets) = func.branch(block)?;
        let compare = func.def(condition, Opcode::ICmp)?;
        let (predicate, [left, right]) = (func.head(compare).predicate(), func.leading(compare));
        match targets.map(|target| loops.contains(id, target)) {
            [true, false] => Some(Self { predicate, left, right }),
            [false, true] => Some(Self { predicate: predicate.inverse(), left, right }),
            _ => None,
        }
    }
}

/// How many back edges are taken: an unsigned value, less a constant that is at most that value.
#[derive(Clone, Copy)]
struct Rounds(Value, i128);

impl Rounds {
    /// The constant comes last, where it cancels with the step that the last iteration adds.
    fn advance(self, builder: &mut Builder, start: Value, step: Int) -> Value {
        let (Self(count, less), ty) = (self, builder.func.module.types.int(step.width()));
        let count = builder.resize(count, ty, false);
        let distance = builder.binary_by(Opcode::Mul, Flags::NONE, count, step.signed());
        let back = builder.int(ty, -less * step.signed());
        [distance, back].into_iter().fold(start, |sum, part| {
            if builder.func.ty(sum) == ty {
                builder.binary(Opcode::Add, Flags::NONE, sum, part)
            } else {
                builder.offset(sum, part, Flags::NONE)
            }
        })
    }
}

struct Site<'l> {
    loops: &'l Loops,
    id: Loop,
    /// The preheader's jump.
    end: Inst,
    /// The phis that move by a constant, and the rest.
    counters: SmallVec<[(Inst, Int); 4]>,
    others: SmallVec<[Inst; 2]>,
}

impl Site<'_> {
    /// Gives a phi another first value.
    fn restart(&self, func: &mut Func, phi: Inst, make: impl FnOnce(&mut Builder, Value) -> Value) {
        let preheader = func.block_of(self.end);
        let old = func.incoming_from(phi, preheader).expect("an entry for the preheader");
        let start = make(&mut Builder::new(func, self.end), old);
        set_incoming(func, phi, preheader, start);
    }

    fn count_bits(&self, func: &mut Func, evolution: &mut Evolution, test: Test) -> Option<(&'static str, Rounds)> {
        let bound = func.as_int(test.right).filter(|bound| bound.width() >= 8)?;
        let masked = func.def(test.left, Opcode::And).map(|and| func.leading(and));
        let one_bit =
            masked.and_then(|[word, mask]| Some((word, func.as_int(mask).filter(|mask| mask.is_power_of_two())?)));
        // The position of the only bit that is tested.
        let (tested, bit) = one_bit.map_or((test.left, None), |(word, mask)| (word, Some(mask.trailing_zeros())));
        let (word, start, next) = self.others.iter().find_map(|&phi| {
            let (start, next) = entry_and_next(func, self.loops, phi, self.id)?;
            (tested == next || tested == phi.into()).then_some((phi, start, next.as_inst()?))
        })?;
        let (op, is_ahead) = (func.op(next), tested == next.into());
        let until_zero = test.predicate == Predicate::Ne && bound.is_zero() && bit.is_none();
        if op == Opcode::And {
            return (until_zero && is_ahead).then(|| self.clear_lowest_bits(func, evolution, word, start, next))?;
        }
        let [shifted, amount] = Some(next).filter(|_| op.is_shift()).map(|next| func.leading(next))?;
        let amount = func.as_int(amount)?.shift_amount().filter(|&amount| amount > 0 && shifted == word.into())?;
        let sum = match self.others[..] {
            [_] => None,
            [first, second] if until_zero && is_ahead && amount == 1 && op == Opcode::LShr => Some(
                Some(if first == word { second } else { first })
                    .filter(|&sum| self.adds_low_bits(func, sum, word, next))?,
            ),
            _ => return None,
        };
        // Without a set bit these loops never end, which `mustprogress` makes undefined.
        let is_finite = self.loops.must_progress(func, self.id);
        let (zeros, ignored) = match (op, test.predicate) {
            (Opcode::Shl, _) if until_zero => (Intrinsic::Cttz, Some(0)),
            (Opcode::LShr, _) if until_zero => (Intrinsic::Ctlz, Some(0)),
            (Opcode::AShr, _) if until_zero && is_finite => (Intrinsic::Ctlz, Some(0)),
            (Opcode::LShr, Predicate::Ugt) | (Opcode::AShr, Predicate::Sgt)
                if bit.is_none() && !bound.is_negative() =>
            {
                (Intrinsic::Ctlz, Some(Some(bound.count_ones()).filter(|_| (bound + bound.with(1)).is_power_of_two())?))
            }
            (Opcode::LShr | Opcode::AShr, Predicate::Eq)
                if bit == Some(0) && bound.is_zero() && is_finite && amount == 1 =>
            {
                (Intrinsic::Cttz, None)
            }
            (Opcode::Shl, Predicate::Sgt) if bit.is_none() && bound.is_all_ones() && is_finite && amount == 1 => {
                (Intrinsic::Ctlz, None)
            }
            (Opcode::Shl, Predicate::Eq) if bit.is_some() && bound.is_zero() && is_finite && amount == 1 => {
                (Intrinsic::Ctlz, None)
            }
            _ => return None,
        };
        let width = bound.width();
        let above_bit = bit.filter(|_| op == Opcode::Shl).map_or(0, |bit| width - 1 - bit);
        let skipped = ignored.unwrap_or(above_bit) + if is_ahead { amount } else { 0 };
        if skipped >= width {
            return None;
        }
        let builder = &mut Builder::new(func, self.end);
        let zero = builder.int(builder.func.ty(start), 0);
        // A negative number is not above the bound, and nor is zero.
        let rest = if op == Opcode::AShr && test.predicate == Predicate::Sgt {
            builder.intrinsic(Intrinsic::SMax, &[start, zero])
        } else {
            start
        };
        let rest =
            builder.binary_by(if op == Opcode::Shl { op } else { Opcode::LShr }, Flags::NONE, rest, skipped.into());
        let mut rounds = builder.intrinsic(zeros, &[rest, Value::FALSE]);
        if ignored.is_some() {
            // The bits that must still be shifted out, in whole steps.
            let all = builder.int(builder.func.ty(start), (width + amount - 1).into());
            let bits = builder.binary(Opcode::Sub, Flags::NUW, all, rounds);
            rounds = builder.binary_by(Opcode::UDiv, Flags::NONE, bits, amount.into());
        }
        self.restart(func, word, |builder, start| {
            if sum.is_some() {
                return zero;
            }
            // In two steps, since all of them together may be as many as the word has bits.
            let bits = builder.binary_by(Opcode::Mul, Flags::NONE, rounds, amount.into());
            let half = builder.binary_by(Opcode::LShr, Flags::NONE, bits, 1);
            let rest = builder.binary(Opcode::Sub, Flags::NONE, bits, half);
            let partly = builder.binary(op, Flags::NONE, start, half);
            builder.binary(op, Flags::NONE, partly, rest)
        });
        if let Some(sum) = sum {
            self.restart(func, sum, |builder, before| {
                let ones = builder.intrinsic(Intrinsic::Ctpop, &[start]);
                let ones = builder.resize(ones, builder.func.ty(before), false);
                builder.binary(Opcode::Add, Flags::NONE, before, ones)
            });
        }
        Some((if sum.is_some() { "ctpop" } else { zeros.name() }, Rounds(rounds, 0)))
    }

    /// `word &= word - 1`. The last iteration may as well start from zero, if only what it leaves is used.
    fn clear_lowest_bits(
        &self,
        func: &mut Func,
        evolution: &mut Evolution,
        word: Inst,
        start: Value,
        next: Inst,
    ) -> Option<(&'static str, Rounds)> {
        let [left, right] = func.leading(next);
        let less = func
            .def(if left == word.into() { right } else { left }, Opcode::Add)
            .filter(|_| [left, right].contains(&word.into()))?;
        let is_decrement = func.operand(less, 0) == word.into() && func.as_int(func.operand(less, 1))?.is_all_ones();
        if !is_decrement || self.others.len() > 1 || func.use_count(word.into()) != 2 || !func.has_one_use(less.into())
        {
            return None;
        }
        let (first, guards) = (evolution.of(func, start)?, evolution.guards(func, self.id));
        let zero = evolution.int(first, 0);
        let builder = &mut Builder::new(func, self.end);
        let mut ones = builder.intrinsic(Intrinsic::Ctpop, &[start]);
        if !evolution.holds(Predicate::Ne, first, zero, &guards) {
            let one = builder.int(builder.func.ty(start), 1);
            ones = builder.intrinsic(Intrinsic::UMax, &[ones, one]);
        }
        func.set_flags(less, Flags::NONE);
        self.restart(func, word, |builder, start| builder.int(builder.func.ty(start), 0));
        Some(("ctpop", Rounds(ones, 1)))
    }

    /// Whether `sum += word & 1` is all else that is done with the two, so that the last iteration may add nothing.
    fn adds_low_bits(&self, func: &Func, sum: Inst, word: Inst, shift: Inst) -> bool {
        let Some(add) =
            entry_and_next(func, self.loops, sum, self.id).and_then(|(_, next)| func.def(next, Opcode::Add))
        else {
            return false;
        };
        let (mut inst, mut is_masked) = (func.users(word.into()).find(|&user| user != shift), false);
        for _ in 0..4 {
            let Some(step) = inst.filter(|&step| step != add) else { break };
            match func.op(step) {
                Opcode::And if func.as_int(func.operand(step, 1)).is_some_and(Int::is_one) => is_masked = true,
                Opcode::Trunc | Opcode::ZExt => {}
                _ => return false,
            }
            inst = func.sole_user(step.into());
        }
        let is_private = func.use_count(word.into()) == 2 && func.sole_user(sum.into()) == Some(add);
        is_private && is_masked && inst == Some(add) && !is_used_outside(func, self.loops, self.id, sum)
    }

    /// The address of a byte in the first iteration, if each iteration loads the next.
    fn byte_stream(&self, func: &Func, evolution: &mut Evolution, value: Value) -> Option<(Value, Recurrence)> {
        let load = func.def(value, Opcode::Load).filter(|&load| func.head(load).ty == TypeId::I8)?;
        let pointer = Some(func.operand(load, 0)).filter(|&pointer| func.ty(pointer) == TypeId::PTR)?;
        let stream =
            evolution.affine(func, pointer, self.id).filter(|_| self.loops.contains(self.id, func.block_of(load)))?;
        evolution.as_const(stream.step)?.is_one().then_some((pointer, stream))
    }

    fn search(
        &self,
        func: &mut Func,
        evolution: &mut Evolution,
        test: Test,
        latch: Block,
    ) -> Option<(&'static str, Rounds)> {
        let [left, right] = [test.left, test.right].map(|side| self.byte_stream(func, evolution, side));
        let ((pointer, stream), other) =
            left.map(|left| (left, test.right)).or(right.map(|right| (right, test.left)))?;
        if !self.others.is_empty() || is_sanitized(func) {
            return None;
        }
        let mut expander = Expander::new(self.end);
        expander.trust(func, evolution, pointer);
        let is_wanted = test.predicate == Predicate::Ne && self.loops.is_invariant(func, self.id, other);
        if self.loops.blocks(self.id).len() == 1 {
            library::declare(func, "strlen").filter(|_| is_wanted && func.module.is_zero(other))?;
            let text = expander.expand(func, evolution, stream.start)?;
            return Some(("strlen", Rounds(library::call(&mut Builder::new(func, self.end), "strlen", &[text])?, 0)));
        }
        let counts = evolution.counts(func, self.id);
        let count = counts.exits.iter().find(|exit| exit.block == latch)?.exact?;
        if let Some(((_, first), (_, second))) = left.zip(right).filter(|_| test.predicate == Predicate::Eq) {
            let size = evolution.as_const(count)?.to_u64()?.checked_add(1)?;
            return self.compare(func, evolution, [first, second], size);
        }
        let width = evolution.width(stream.start);
        // A search that an outer loop repeats mostly splits words or fields, and ends before a call would pay.
        let is_long = counts.max.is_none_or(|max| max >= SHORT_SEARCH) && self.loops.parent(self.id).is_none();
        library::declare(func, "memchr").filter(|_| is_wanted && is_long && evolution.width(count) <= width)?;
        // The count is tested only after the first byte, so it may be poison where that is the one wanted.
        let [bytes, count] = [stream.start, count].map(|expr| expander.expand(func, evolution, expr));
        let (bytes, count, builder) = (bytes?, count?, &mut Builder::new(func, self.end));
        let (ty, count) = (builder.func.module.types.int(width), builder.freeze(count));
        // The last byte is left to the loop. `memchr` reads no further than what it finds.
        let (count, wanted) = (builder.resize(count, ty, false), builder.resize(other, TypeId::I32, false));
        let found = library::call(builder, "memchr", &[bytes, wanted, count])?;
        let [place, origin] = [found, bytes].map(|pointer| builder.cast(Opcode::PtrToInt, pointer, ty));
        let (position, null) =
            (builder.binary(Opcode::Sub, Flags::NONE, place, origin), builder.func.module.zero(TypeId::PTR));
        let is_absent = builder.compare(Predicate::Eq, found, null);
        Some(("memchr", Rounds(builder.select(is_absent, count, position), 0)))
    }

    /// `bcmp` may read past the first difference, so all the bytes must exist. It does not say where that is, so only
    /// the way out of the loop may matter, and the loop's own test gives way to its answer.
    fn compare(
        &self,
        func: &mut Func,
        evolution: &mut Evolution,
        streams: [Recurrence; 2],
        size: u64,
    ) -> Option<(&'static str, Rounds)> {
        if self.loops.insts(func, self.id).any(|inst| is_used_outside(func, self.loops, self.id, inst)) {
            return None;
        }
        let mut expander = Expander::new(self.end);
        let [left, right] = streams.map(|stream| expander.expand(func, evolution, stream.start));
        let (left, right) = (left?, right?);
        if ![left, right].into_iter().all(|side| is_dereferenceable(func, side, size, Align::ONE)) {
            return None;
        }
        let ty = func.module.types.int(evolution.width(streams[0].start));
        let branch = func.terminator(self.loops.header(self.id));
        let predicate =
            if self.loops.contains(self.id, func.target(branch, 1)) { Predicate::Eq } else { Predicate::Ne };
        let builder = &mut Builder::new(func, self.end);
        let [size, zero] = [size, 0].map(|number| builder.int(ty, number.into()));
        let order = library::call(builder, "memcmp", &[left, right, size])?;
        let condition = builder.compare(predicate, order, Value::index(0));
        func.set_operand(branch, 0, condition);
        Some(("memcmp", Rounds(zero, 0)))
    }
}
