//! The users of an induction variable: compares that its bounds decide, and arithmetic that they make simpler.

use irmill_analysis::evolution::{Fact, Span};
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Flags, Func, Head, Inst, Opcode, Predicate, Value};
use smallvec::{SmallVec, smallvec};

use super::Induction;

/// How many values are followed from one induction variable, and how many users of each.
const MAX_DERIVED: usize = 48;
const MAX_USERS: usize = 128;

/// False for a phi that is plainly only advanced, used in addresses and tested at the latch.
pub(super) fn has_work(func: &Func, loops: &Loops, id: Loop, phi: Inst) -> bool {
    let latch_test = loops.latch(func, id).and_then(|latch| func.branch(latch)).map(|(condition, _)| condition);
    let is_idle = |user: Inst| {
        matches!(func.op(user), Opcode::Gep | Opcode::Phi | Opcode::Load | Opcode::Store | Opcode::Call)
            || Some(user.value()) == latch_test
            || !loops.contains(id, func.block_of(user))
    };
    let is_plain_step = |user: Inst| {
        func.op(user) == Opcode::Add
            && func.flags(user).intersects(Flags::NO_WRAP)
            && func.users(user.into()).all(is_idle)
    };
    !func.users(phi.into()).take(MAX_USERS).all(|user| is_idle(user) || is_plain_step(user))
}

impl Induction<'_, '_> {
    /// Returns the extensions in the loop of the phi and of the recurrences that are computed from it.
    pub(super) fn simplify_users(&mut self, func: &mut Func, id: Loop, phi: Inst) -> SmallVec<[Inst; 8]> {
        let (guards, counts) = (self.evolution.guards(func, id), self.evolution.counts(func, id));
        // The test that is known to end the loop has both outcomes.
        let final_test = match counts.exits[..] {
            [only] if only.exact.is_some() => func.branch(only.block).and_then(|(condition, _)| condition.as_inst()),
            _ => None,
        };
        let (mut derived, mut next): (SmallVec<[Inst; 16]>, _) = (smallvec![phi], 0);
        while let Some(&source) = derived.get(next).filter(|_| next < MAX_DERIVED) {
            next += 1;
            for user in func.users(source.into()).take(MAX_USERS).collect::<SmallVec<[Inst; 8]>>() {
                if !self.loops.contains(id, func.block_of(user)) || func.use_count(user.into()) == 0 {
                    continue;
                }
                match func.op(user) {
                    Opcode::ICmp if Some(user) != final_test => {
                        if let Some(truth) = self.evolution.decide(func, user) {
                            self.replace(func, user, Value::bool(truth));
                            self.cx.count("compares folded");
                        }
                    }
                    Opcode::SDiv | Opcode::SRem | Opcode::URem => _ = self.simplify_division(func, user, &guards),
                    Opcode::Add
                    | Opcode::Sub
                    | Opcode::Mul
                    | Opcode::Shl
                    | Opcode::Or
                    | Opcode::ZExt
                    | Opcode::SExt
                    | Opcode::Trunc
                        if !derived.contains(&user) && self.evolution.affine(func, user.into(), id).is_some() =>
                    {
                        self.strengthen(func, user, &guards);
                        derived.push(user);
                    }
                    _ => {}
                }
            }
        }
        derived.into_iter().filter(|&inst| matches!(func.op(inst), Opcode::ZExt | Opcode::SExt)).collect()
    }

    fn operand_intervals(&mut self, func: &Func, inst: Inst, signed: bool, guards: &[Fact]) -> Option<[Span; 2]> {
        let [left, right] = func.leading(inst).map(|operand| {
            let expr = self.evolution.seen_from(func, operand, func.block_of(inst))?;
            Some(self.evolution.interval(expr, signed, guards))
        });
        Some([left?, right?])
    }

    fn simplify_division(&mut self, func: &mut Func, inst: Inst, guards: &[Fact]) -> Option<()> {
        let (head, [left, right]) = (func.head(inst), func.leading(inst));
        let intervals = self.operand_intervals(func, inst, head.op != Opcode::URem, guards)?;
        if !intervals.iter().all(|interval| interval.low >= 0) {
            return None;
        }
        let mut seen = |value| self.evolution.seen_from(func, value, func.block_of(inst));
        let (dividend, divisor) = (seen(left)?, seen(right)?);
        if head.op != Opcode::SDiv && self.evolution.holds(Predicate::Ult, dividend, divisor, guards) {
            self.replace(func, inst, left);
        } else {
            let op = Some(head.op).filter(|&op| op != Opcode::URem)?;
            let op = if op == Opcode::SDiv { Opcode::UDiv } else { Opcode::URem };
            func.set_head(inst, Head::new(op, head.ty).with_flags(head.flags));
        }
        self.cx.count("divisions simplified");
        Some(())
    }

    fn strengthen(&mut self, func: &mut Func, inst: Inst, guards: &[Fact]) {
        let head = func.head(inst);
        if !matches!(head.op, Opcode::Add | Opcode::Sub | Opcode::Mul) {
            return;
        }
        let width = func.module.types.scalar_bits(head.ty);
        for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
            if !head.flags.contains(flag)
                && let Some([left, right]) = self.operand_intervals(func, inst, signed, guards)
                && let Some(exact) = match head.op {
                    Opcode::Add => left.plus(right),
                    Opcode::Sub => left.plus(Span { low: -right.high, high: -right.low }),
                    _ => left.times(right),
                }
                && Span::window(width, signed).covers(exact)
            {
                let flags = func.flags(inst);
                func.set_flags(inst, flags | flag);
                self.cx.count("flags added");
            }
        }
    }
}
