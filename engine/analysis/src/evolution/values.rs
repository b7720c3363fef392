//! From instructions to expressions.

use irmill_ir::{Block, Flags, Func, GepStep, Inst, Int, Intrinsic, Opcode, Value};
use smallvec::smallvec;

use super::{Evolution, Expr, Node, Parts, entry_and_next};
use crate::loops::Loop;

/// How many instructions an extension is pushed through by their flags.
const MAX_EXTENDED: u32 = 12;

/// An extension on its way towards the leaves.
struct Extension {
    signed: bool,
    width: u32,
    /// Where the result is used.
    block: Block,
    steps_left: u32,
}

impl Extension {
    fn passes(&self, flags: Flags) -> bool {
        flags.intersects(Flags::DISJOINT | if self.signed { Flags::NSW } else { Flags::NUW })
    }
}

impl Evolution {
    pub(super) fn describe(&mut self, func: &Func, inst: Inst) -> Option<Expr> {
        let (head, block) = (func.head(inst), func.block_of(inst));
        let width = func.module.types.scalar_bits(head.ty);
        match head.op {
            Opcode::Phi => match self.loops.headed_by(block) {
                Some(id) => self.describe_header_phi(func, inst, id),
                None => self.describe_merge(func, inst),
            },
            Opcode::Select => self.describe_select(func, inst),
            Opcode::Gep => self.describe_gep(func, inst, width),
            Opcode::Trunc | Opcode::PtrToInt => {
                let source = self.operand(func, inst, 0)?;
                Some(self.resize(source, false, width, &[]))
            }
            Opcode::ZExt | Opcode::SExt => {
                let mut extend = |signed| self.extended(func, func.operand(inst, 0), signed, width, block);
                let plain = extend(head.op == Opcode::SExt)?;
                let other = head.flags.contains(Flags::NNEG).then(|| extend(true)).flatten();
                let hides_motion =
                    |part| matches!(*self.node(part), Node::Cast(_, source) if self.as_recurrence(source).is_some());
                let clarity = |expr| {
                    let is_cast = matches!(self.node(expr), Node::Cast(..));
                    (self.as_recurrence(expr).is_some(), !is_cast, !self.any_part(expr, &hides_motion))
                };
                Some(other.filter(|&other| clarity(other) > clarity(plain)).unwrap_or(plain))
            }
            Opcode::Call => self.describe_call(func, inst),
            op if op.is_int_binary() => self.describe_binary(func, inst),
            _ => None,
        }
    }

    fn describe_binary(&mut self, func: &Func, inst: Inst) -> Option<Expr> {
        let (head, constant) = (func.head(inst), func.as_int(func.operand(inst, 1)));
        let power = || Some(1i128 << constant?.shift_amount()?);
        let is_understood = match head.op {
            Opcode::Or => head.flags.contains(Flags::DISJOINT),
            Opcode::Xor => constant?.is_all_ones(),
            Opcode::And => constant?.is_low_mask() || (!constant?).is_low_mask(),
            op => !op.is_shift() || power().is_some(),
        };
        if !is_understood {
            return None;
        }
        let (left, right) = (self.operand(func, inst, 0)?, self.operand(func, inst, 1)?);
        let is_natural = |expr| self.interval(expr, true, &[]).low >= 0;
        Some(match head.op {
            Opcode::SDiv | Opcode::SRem | Opcode::AShr if !is_natural(left) || !is_natural(right) => return None,
            Opcode::Add | Opcode::Or => self.add(left, right),
            Opcode::Sub => self.sub(left, right),
            Opcode::Xor => self.sub(right, left),
            Opcode::Mul => self.mul(left, right),
            Opcode::Shl => self.mul_int(left, power()?),
            Opcode::LShr | Opcode::AShr => self.udiv_int(left, power()?),
            Opcode::UDiv | Opcode::SDiv => self.udiv(left, right),
            Opcode::URem | Opcode::SRem => self.urem(left, right),
            _ => self.masked(left, constant?),
        })
    }

    /// `mask` holds the lowest bits, or all but those.
    fn masked(&mut self, expr: Expr, mask: Int) -> Expr {
        if mask.is_all_ones() || mask.is_zero() {
            return self.mul_int(expr, mask.is_all_ones().into());
        }
        let unit = self.constant(if mask.is_low_mask() { mask + mask.with(1) } else { -mask });
        let low_bits = self.urem(expr, unit);
        if mask.is_low_mask() { low_bits } else { self.sub(expr, low_bits) }
    }

    fn describe_call(&mut self, func: &Func, inst: Inst) -> Option<Expr> {
        let intrinsic =
            Some(func.intrinsic(inst)).filter(|&found| found.is_min_max() || found == Intrinsic::USubSat)?;
        let (left, right) = (self.operand(func, inst, 1)?, self.operand(func, inst, 2)?);
        if intrinsic.is_min_max() {
            return Some(self.extreme(intrinsic, left, right, &[]));
        }
        let greater = self.extreme(Intrinsic::UMax, left, right, &[]);
        Some(self.sub(greater, right))
    }

    fn describe_gep(&mut self, func: &Func, gep: Inst, width: u32) -> Option<Expr> {
        let mut terms: Parts = smallvec![self.operand(func, gep, 0)?];
        for step in func.module.gep_steps(func.head(gep).element(), &func.operands(gep)[1..]) {
            terms.push(match step? {
                GepStep::Field(offset) => self.constant(Int::new(width, offset.into())),
                GepStep::Scaled(index, scale) => {
                    let index = self.extended(func, index, true, width, func.block_of(gep))?;
                    self.mul_int(index, scale.into())
                }
            });
        }
        Some(self.sum(&terms))
    }

    /// What extending an integer to `width` in a block gives, unless the integer is poison. This sees through more
    /// than extending its expression does, since it can rely on the instructions' flags.
    pub fn extended(&mut self, func: &Func, value: Value, signed: bool, width: u32, block: Block) -> Option<Expr> {
        self.extend(func, value, &mut Extension { signed, width, block, steps_left: MAX_EXTENDED })
    }

    fn extend(&mut self, func: &Func, value: Value, how: &mut Extension) -> Option<Expr> {
        let narrow = self.seen_from(func, value, how.block)?;
        if self.width(narrow) < how.width && self.as_const(narrow).is_none() {
            let still_runs = |id| self.loops.contains(id, how.block);
            let inst = value.as_inst().filter(|&inst| self.loops.innermost(func.block_of(inst)).is_none_or(still_runs));
            if let Some(wide) = inst.and_then(|inst| self.extend_by_flags(func, inst, narrow, how)) {
                return Some(wide);
            }
            if let Some(recurrence) = self.as_recurrence(narrow) {
                // The counts are what bounds a recurrence.
                self.counts(func, recurrence.of);
            }
        }
        Some(self.resize(narrow, how.signed, how.width, &[]))
    }

    fn extend_by_flags(&mut self, func: &Func, inst: Inst, narrow: Expr, how: &mut Extension) -> Option<Expr> {
        how.steps_left = how.steps_left.checked_sub(1)?;
        let (head, operands) = (func.head(inst), func.operands(inst));
        match head.op {
            Opcode::Phi => {
                let id = self.loops.headed_by(func.block_of(inst))?;
                self.as_affine(narrow, id)?;
                let (first, next) = entry_and_next(func, &self.loops, inst, id)?;
                let step = self.extended_step(func, inst, next, id, how)?;
                let start = self.extend(func, first, how)?;
                (self.is_invariant(start, id) && self.is_invariant(step, id)).then(|| self.recurrence(id, start, step))
            }
            _ if !how.passes(head.flags) => None,
            Opcode::Trunc => {
                let source = self.seen_from(func, operands[0], how.block)?;
                Some(self.resize(source, how.signed, how.width, &[]))
            }
            Opcode::Shl => {
                let (amount, left) = (func.as_int(operands[1])?.shift_amount()?, self.extend(func, operands[0], how)?);
                Some(self.mul_int(left, 1 << amount))
            }
            Opcode::Add | Opcode::Or | Opcode::Sub | Opcode::Mul => {
                let (left, right) = (self.extend(func, operands[0], how)?, self.extend(func, operands[1], how)?);
                Some(match head.op {
                    Opcode::Sub => self.sub(left, right),
                    Opcode::Mul => self.mul(left, right),
                    _ => self.add(left, right),
                })
            }
            _ => None,
        }
    }

    /// `next - phi` in the wide type, if `next` is computed from the phi without wrapping.
    fn extended_step(&mut self, func: &Func, phi: Inst, next: Value, id: Loop, how: &mut Extension) -> Option<Expr> {
        if next == phi.into() {
            return Some(self.constant(Int::zero(how.width)));
        }
        how.steps_left = how.steps_left.checked_sub(1)?;
        let inst = next.as_inst().filter(|&inst| how.passes(func.flags(inst)))?;
        let (varying, addend) = self.split_addition(func, inst, id)?;
        let (before, addend) = (self.extended_step(func, phi, varying, id, how)?, self.extend(func, addend, how)?);
        Some(if func.op(inst) == Opcode::Sub { self.sub(before, addend) } else { self.add(before, addend) })
    }

    /// The operand that varies in the loop, and the invariant one that an instruction adds to it or subtracts from it.
    pub fn split_addition(&mut self, func: &Func, inst: Inst, id: Loop) -> Option<(Value, Value)> {
        let op = func.op(inst);
        if !matches!(op, Opcode::Add | Opcode::Sub) && !func.flags(inst).contains(Flags::DISJOINT) {
            return None;
        }
        let [left, right] = func.leading(inst);
        let mut is_invariant = |index| self.operand(func, inst, index).is_some_and(|expr| self.is_invariant(expr, id));
        if is_invariant(1) {
            Some((left, right))
        } else {
            (op != Opcode::Sub && is_invariant(0)).then_some((right, left))
        }
    }
}
