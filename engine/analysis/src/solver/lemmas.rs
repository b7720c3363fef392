//! The linear bounds on a value that its definition and the facts about it give.

use irmill_ir::{Flags, Func, GepStep, Inst, Intrinsic, Opcode, Predicate, Value};
use smallvec::{SmallVec, smallvec};

use super::facts::{Fact, inner};
use super::linear::{Atom, Linear};
use super::{Solver, Term};
use crate::evolution::{Span, extreme_kind};

/// How many users of a value are searched for a minimum or maximum.
const MAX_USERS: usize = 12;

/// `claim` is at least zero if all `premises` are.
pub(super) struct Lemma {
    pub claim: Linear,
    pub premises: SmallVec<[Linear; 1]>,
}

impl From<Linear> for Lemma {
    fn from(claim: Linear) -> Self {
        Self { claim, premises: SmallVec::new() }
    }
}

/// An atom, and the side from which it is to be bounded.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub func: &'a Func<'a>,
    pub atom: Atom,
    /// One for a lower bound, and minus one for an upper one. It is the sign of the atom in each lemma.
    pub sign: i128,
}

impl Wanted<'_> {
    fn form(self, value: Value) -> Linear {
        Linear::of(self.func, value, self.atom.signed)
    }

    fn window(self) -> Span {
        Span::window(self.func.module.types.scalar_bits(self.func.ty(self.atom.value)), self.atom.signed)
    }

    pub fn bounded_by(self, bound: &Linear) -> Option<Lemma> {
        Some(Linear::from(self.atom).plus(-1, bound)?.times(self.sign)?.into())
    }

    /// The atom is `exact` after wrapping. Wrapping lowers only a number that is too large, and the reverse.
    pub fn congruent_to(self, exact: &Linear) -> Option<Lemma> {
        let limit = if self.sign > 0 { self.window().high } else { self.window().low };
        let fits = exact.clone().offset(-limit).times(-self.sign)?;
        Some(Lemma { premises: smallvec![fits], ..self.bounded_by(exact)? })
    }

    /// The same bits in the other reading.
    pub fn reread(self) -> Option<Lemma> {
        self.congruent_to(&Atom { signed: !self.atom.signed, ..self.atom }.into())
    }

    /// What an instruction says of its result. Each lemma holds alone.
    pub fn by_definition(self, inst: Inst) -> SmallVec<[Lemma; 2]> {
        let (func, signed) = (self.func, self.atom.signed);
        if let Some(sum) = self.unwrapped(inst) {
            let (own, other) = if signed { (Flags::NSW, Flags::NUW) } else { (Flags::NUW, Flags::NSW) };
            let flags = func.flags(inst);
            let is_exact = match func.op(inst) {
                Opcode::Gep => !signed && flags.contains(Flags::NSW),
                _ => flags.intersects(own | Flags::DISJOINT),
            };
            let lemma = if is_exact { self.bounded_by(&sum) } else { self.congruent_to(&sum) };
            let in_other_reading = (!is_exact && flags.contains(other)).then(|| self.reread()).flatten();
            return lemma.into_iter().chain(in_other_reading).collect();
        }
        let operands = func.operands(inst);
        let bounds = match (func.op(inst), func.intrinsic(inst), signed, self.sign > 0) {
            (Opcode::UDiv | Opcode::LShr | Opcode::SDiv | Opcode::AShr, ..) => {
                return self.of_quotient(inst).into_iter().collect();
            }
            (Opcode::URem, _, false, false) => {
                let bounds = [self.form(operands[1]).offset(-1), self.form(operands[0])];
                return bounds.iter().filter_map(|bound| self.bounded_by(bound)).collect();
            }
            (Opcode::And, _, false, true) => {
                let cleared = func.as_int(operands[1]).map(|mask| (!mask).unsigned() as i128);
                let bound = cleared.map(|cleared| self.form(operands[0]).offset(-cleared));
                return bound.and_then(|bound| self.bounded_by(&bound)).into_iter().collect();
            }
            (_, Intrinsic::USubSat, false, true) => {
                let difference = self.form(operands[1]).plus(-1, &self.form(operands[2]));
                return difference.and_then(|bound| self.bounded_by(&bound)).into_iter().collect();
            }
            (_, Intrinsic::USubSat, false, false) => &operands[1..2],
            (Opcode::And, _, false, false) | (Opcode::Or, _, false, true) => operands,
            (_, Intrinsic::UMin, false, false) | (_, Intrinsic::UMax, false, true) => &operands[1..],
            (_, Intrinsic::SMin, true, false) | (_, Intrinsic::SMax, true, true) => &operands[1..],
            (_, Intrinsic::UMin | Intrinsic::UMax, true, _) | (_, Intrinsic::SMin | Intrinsic::SMax, false, _) => {
                return self.reread().into_iter().collect();
            }
            _ => &[],
        };
        bounds.iter().filter_map(|&bound| self.bounded_by(&self.form(bound))).collect()
    }

    /// The result of an instruction before it wraps, if that is linear.
    fn unwrapped(self, inst: Inst) -> Option<Linear> {
        let (func, head, operands) = (self.func, self.func.head(inst), self.func.operands(inst));
        let bits = |value: Value| func.module.types.scalar_bits(func.ty(value));
        let is_cast = head.op.is_cast() && bits(operands[0]) <= 64;
        match head.op {
            // Any reading of the constant is congruent, and this one makes `x + -1` a step down.
            Opcode::Add if !head.flags.contains(Flags::NUW) && operands[1].is_const() => {
                Some(self.form(operands[0]).offset(func.as_int(operands[1])?.signed()))
            }
            Opcode::Add => self.form(operands[0]).plus(1, &self.form(operands[1])),
            Opcode::Or if head.flags.contains(Flags::DISJOINT) => {
                self.form(operands[0]).plus(1, &self.form(operands[1]))
            }
            Opcode::Sub => self.form(operands[0]).plus(-1, &self.form(operands[1])),
            Opcode::Xor if func.as_int(operands[1])?.is_all_ones() => {
                self.form(operands[1]).plus(-1, &self.form(operands[0]))
            }
            Opcode::Mul if func.as_int(operands[1]).is_some() => {
                self.form(operands[0]).times(self.form(operands[1]).constant)
            }
            Opcode::Shl => self.form(operands[0]).times(1 << func.as_int(operands[1])?.shift_amount()?),
            Opcode::ZExt | Opcode::SExt => Some(Linear::of(func, operands[0], head.op == Opcode::SExt)),
            Opcode::Trunc if is_cast => Some(self.form(operands[0])),
            Opcode::PtrToInt if is_cast && bits(operands[0]) == bits(inst.into()) => Some(self.form(operands[0])),
            Opcode::Gep if func.module.types.index_bits(head.ty) == bits(inst.into()) => {
                let mut steps = func.module.gep_steps(head.element(), &operands[1..]);
                steps.try_fold(self.form(operands[0]), |sum, step| match step? {
                    GepStep::Field(offset) => Some(sum.offset(offset.into())),
                    GepStep::Scaled(index, _) if bits(index) > bits(inst.into()) => None,
                    GepStep::Scaled(index, scale) => {
                        // With both flags, the index is not negative.
                        let signed = !head.flags.contains(Flags::NO_WRAP) || scale == 0;
                        sum.plus(scale.into(), &Linear::of(func, index, signed))
                    }
                })
            }
            Opcode::ExtractValue if operands[1] == Value::index(0) => {
                let call = operands[0].as_inst()?;
                let sign = match func.intrinsic(call).checked_operation()?.0 {
                    Opcode::Add => 1,
                    Opcode::Sub => -1,
                    _ => return None,
                };
                self.form(func.operand(call, 1)).plus(sign, &self.form(func.operand(call, 2)))
            }
            _ => None,
        }
    }

    fn of_quotient(self, inst: Inst) -> Option<Lemma> {
        let (head, [dividend, divisor]) = (self.func.head(inst), self.func.leading(inst));
        if matches!(head.op, Opcode::SDiv | Opcode::AShr) != self.atom.signed {
            return self.reread();
        }
        let (dividend, is_exact) = (self.form(dividend), head.flags.contains(Flags::EXACT));
        let Some(divisor) = self.func.as_int(divisor) else {
            return self.bounded_by(&dividend).filter(|_| !self.atom.signed && self.sign < 0);
        };
        let divisor = if head.op.is_shift() { 1 << divisor.shift_amount()? } else { divisor.signed() };
        if divisor <= 0 {
            return None;
        }
        let remainder = dividend.clone().plus(-divisor, &self.atom.into())?;
        let most = if is_exact { 0 } else { divisor - 1 };
        let claim = if self.sign > 0 { remainder.times(-1)?.offset(most) } else { remainder };
        // `sdiv` rounds a negative number up.
        let rounds_down = head.op != Opcode::SDiv || is_exact || self.sign > 0;
        Some(Lemma { claim, premises: if rounds_down { SmallVec::new() } else { smallvec![dividend] } })
    }

    /// The atom is at least each minimum that is taken of it, and at most each maximum. Only one that a fact is about
    /// is sure to be there, and not to be poison.
    pub fn by_extremes(self, solver: &Solver) -> SmallVec<[(Value, Lemma); 2]> {
        let kind = extreme_kind(self.atom.signed, self.sign < 0);
        let is_tested = |extreme: &Value| {
            solver.place.is_some_and(|(guards, at)| guards.about(self.func, *extreme, at).next().is_some())
                || solver.facts.iter().any(|&(fact, _)| {
                    solver.as_compare(fact, 0).is_some_and(|(_, sides)| sides.iter().any(|side| side.value == *extreme))
                })
        };
        let users = self.func.users(self.atom.value).take(MAX_USERS);
        let extremes = users.filter(|&user| self.func.intrinsic(user) == kind).map(Inst::value).filter(is_tested);
        extremes.filter_map(|extreme| Some((extreme, self.bounded_by(&self.form(extreme))?))).collect()
    }

    /// What the compares with other values say that hold where `solver` stands, each with its condition.
    pub fn by_facts(self, solver: &Solver) -> SmallVec<[(Value, Lemma); 2]> {
        let mut lemmas = SmallVec::new();
        solver.each_fact(Term { value: self.atom.value, time: 0 }, |fact, _| {
            let (Fact::Truth { condition, .. }, Some((predicate, [left, right]))) = (fact, solver.as_compare(fact, 0))
            else {
                return;
            };
            let either_reading = self.func.def(condition, Opcode::ICmp).map(|compare| self.func.flags(compare));
            let either_reading = predicate.is_equality() || either_reading == Some(Flags::SAMESIGN);
            let signed = if either_reading { self.atom.signed } else { predicate.is_signed() };
            for (predicate, sides) in [(predicate, [left, right]), (predicate.swapped(), [right, left])] {
                let lemma = self.by_compare(predicate, sides.map(|side| side.value), signed);
                lemmas.extend(lemma.map(|lemma| (condition, lemma)));
            }
        });
        lemmas
    }

    /// `near` may be the atom's value, or a simple function of it. What constants say is in the atom's range.
    fn by_compare(self, predicate: Predicate, [near, far]: [Value; 2], signed: bool) -> Option<Lemma> {
        let (func, value) = (self.func, self.atom.value);
        let points_away = match predicate.to_unsigned() {
            Predicate::Ult | Predicate::Ule => self.sign > 0,
            Predicate::Ugt | Predicate::Uge => self.sign < 0,
            _ => false,
        };
        if points_away || far.is_const() || far == value || near != value && inner(func, near) != Some(value) {
            return None;
        }
        let own = Linear::of(func, near, signed);
        let distance = own.clone().plus(-1, &Linear::of(func, far, signed))?.times(self.sign)?;
        let premises = if predicate == Predicate::Ne { smallvec![distance.clone()] } else { SmallVec::new() };
        let claim = distance.offset(-i128::from(!predicate.holds_when_equal()));
        if own == self.atom.into() {
            return Some(Lemma { claim, premises });
        }
        let offset = match near.as_inst().filter(|_| near != value).map(|inst| (func.op(inst), func.operands(inst))) {
            None => 0,
            Some((Opcode::ZExt | Opcode::SExt, _)) if func.module.types.scalar_bits(func.ty(near)) <= 64 => 0,
            Some((Opcode::Add, operands)) => func.as_int(operands[1])?.signed(),
            _ => return None,
        };
        let mut link = self.congruent_to(&own.offset(-offset))?;
        link.premises.extend(premises);
        Some(Lemma { claim: link.claim.plus(1, &claim)?, ..link })
    }
}
