//! Widening: an induction variable that is extended in the loop is replaced by one of the wider type.
//!
//! The wide variable equals the extension of the narrow one for as long as that is not poison. Whatever is rewritten
//! in terms of it would have been poison from then on too.

use irmill_analysis::evolution::{Expr, Recurrence, entry_and_next};
use irmill_analysis::loops::Loop;
use irmill_ir::{Flags, Func, Head, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::{Expander, Induction};
use crate::edit::Builder;
use crate::loops::find_twin;

/// The most instructions before the loop that one extension in it is traded for.
const MAX_OFFSET_COST: usize = 4;

/// The wide induction variable.
#[derive(Clone, Copy)]
struct Wide {
    ty: TypeId,
    signed: bool,
    recurrence: Recurrence,
    phi: Inst,
    next: Inst,
    /// The end of the preheader.
    outside: Inst,
}

impl Induction<'_, '_> {
    /// `extensions` are affine, and computed from the phi.
    pub(super) fn widen(&mut self, func: &mut Func, id: Loop, phi: Inst, extensions: &[Inst]) -> Option<()> {
        let types = &func.module.types;
        let ty = extensions.iter().map(|&inst| func.ty(inst)).max_by_key(|&ty| types.scalar_bits(ty))?;
        let (width, header) = (types.scalar_bits(ty), self.loops.header(id));
        if !types.layout().native_ints.contains(&width) || width < 2 * types.scalar_bits(func.ty(phi)) {
            return None;
        }
        let (preheader, latch) = (self.loops.preheader(func, id)?, self.loops.latch(func, id)?);
        let (first, next) = entry_and_next(func, &self.loops, phi, id)?;
        let next = next.as_inst().filter(|&next| func.op(next).is_pure())?;
        let inside = func.insertion_point(header)?;
        let likes_signed = extensions.iter().any(|&inst| func.op(inst) == Opcode::SExt);
        let (signed, recurrence) = [likes_signed, !likes_signed].into_iter().find_map(|signed| {
            let extended = self.evolution.extended(func, phi.into(), signed, width, header)?;
            Some((signed, self.evolution.as_affine(extended, id)?))
        })?;
        let outside = func.terminator(preheader);
        let plans: SmallVec<[_; 4]> = extensions
            .iter()
            .filter_map(|&inst| {
                Some((inst, self.plan(func, inst, recurrence, outside).filter(|_| func.ty(inst) == ty)?))
            })
            .collect();
        plans.first()?;

        let mut expander = Expander::new(outside);
        expander.trust(func, &mut self.evolution, next.into());
        let step = expander.expand(func, &mut self.evolution, recurrence.step)?;
        let start = self.extend_outside(func, first, ty, signed, outside);
        let is_natural = |expr| self.evolution.interval(expr, true, &[]).low >= 0;
        let flags =
            if is_natural(recurrence.start) && is_natural(recurrence.step) { Flags::NO_WRAP } else { Flags::NSW };
        let wide_phi = func.add_phi(header, ty);
        let wide_next = func.insert(next, Head::new(Opcode::Add, ty).with_flags(flags), &[wide_phi.into(), step]);
        func.add_incoming(wide_phi, start, preheader);
        func.add_incoming(wide_phi, wide_next.into(), latch);
        let wide = Wide { ty, signed, recurrence, phi: wide_phi, next: wide_next, outside };

        for (inst, plan) in plans {
            self.replace_extension(func, inst, plan, wide);
        }
        for (narrow, counterpart) in [(phi, wide_phi), (next, wide_next)] {
            self.widen_compares(func, narrow, counterpart, wide);
        }
        let inside = if inside == next { wide_next } else { inside };
        let [own, other] =
            [signed, !signed].map(|signed| self.evolution.extended(func, phi.into(), signed, width, header));
        let flags = if own == other {
            Flags::NSW | Flags::NUW
        } else if signed {
            Flags::NSW
        } else {
            Flags::NUW
        };
        let head = Head::new(Opcode::Trunc, func.ty(phi)).with_flags(flags);
        let narrow = func.insert(inside, head, &[wide_phi.into()]);
        self.replace(func, phi, narrow.into());
        self.cx.count("widened");
        Some(())
    }

    /// The factor and offset that make an extension out of the wide variable, and an expander for them.
    fn plan(&mut self, func: &Func, inst: Inst, wide: Recurrence, outside: Inst) -> Option<([Expr; 2], Box<Expander>)> {
        let evolution = &mut self.evolution;
        let own = evolution
            .affine(func, inst.into(), wide.of)
            .filter(|own| evolution.width(own.step) == evolution.width(wide.step))?;
        let factor = match (evolution.as_const(own.step), evolution.as_const(wide.step)) {
            _ if own.step == wide.step => evolution.int(own.step, 1),
            (Some(own), Some(unit)) if own.srem(unit)?.is_zero() => evolution.constant(own.sdiv(unit)?),
            (None, Some(unit)) if unit.is_one() || unit.is_all_ones() => evolution.mul(own.step, wide.step),
            _ => return None,
        };
        let scaled = evolution.mul(factor, wide.start);
        let parts = [factor, evolution.sub(own.start, scaled)];
        let mut expander = Box::new(Expander::new(outside));
        if parts.iter().any(|&part| evolution.as_const(part).is_none()) {
            expander.trust(func, evolution, inst.into());
        }
        let cost: usize = parts.iter().map(|&part| expander.cost(func, evolution, part)).sum();
        (cost <= MAX_OFFSET_COST).then_some((parts, expander))
    }

    fn replace_extension(
        &mut self,
        func: &mut Func,
        inst: Inst,
        plan: ([Expr; 2], Box<Expander>),
        wide: Wide,
    ) -> Option<()> {
        let (parts, mut expander) = plan;
        let [factor, offset] = parts.map(|part| expander.expand(func, &mut self.evolution, part));
        let (factor, offset) = (factor?, offset?);
        let is_unit = func.as_int(factor).is_some_and(|factor| factor.is_one());
        let is_next = is_unit && offset.is_const() && parts[1] == wide.recurrence.step;
        let value = if is_next && self.dom.is_available(func, wide.next.into(), inst) {
            wide.next.into()
        } else {
            let bits = |ty| func.module.types.scalar_bits(ty);
            // With a factor of one, the offset is the distance between two narrow numbers.
            let flags = if is_unit && 2 * bits(func.ty(func.operand(inst, 0))) <= bits(wide.ty) {
                Flags::NSW
            } else {
                Flags::NONE
            };
            let mut builder = Builder::new(func, inst);
            let scaled = builder.binary(Opcode::Mul, Flags::NONE, wide.phi.into(), factor);
            builder.binary(Opcode::Add, flags, scaled, offset)
        };
        self.replace(func, inst, value);
        self.cx.count("extensions removed");
        Some(())
    }

    fn extend_outside(&self, func: &mut Func, value: Value, ty: TypeId, signed: bool, outside: Inst) -> Value {
        let head = Head::new(if signed { Opcode::SExt } else { Opcode::ZExt }, ty);
        let twin = find_twin(func, &self.dom, head, &[value], outside);
        twin.map_or_else(|| Builder::new(func, outside).emit(head, &[value]), Value::from)
    }

    /// Makes the compares of `narrow` with invariants use its wide counterpart.
    fn widen_compares(&mut self, func: &mut Func, narrow: Inst, counterpart: Inst, wide: Wide) {
        let (id, width) = (wide.recurrence.of, func.module.types.scalar_bits(wide.ty));
        let is_compare = |user: &Inst| func.op(*user) == Opcode::ICmp && self.loops.contains(id, func.block_of(*user));
        for compare in func.users(narrow.into()).filter(is_compare).collect::<SmallVec<[Inst; 4]>>() {
            let side = usize::from(func.operand(compare, 0) != narrow.into());
            let (other, predicate) = (func.operand(compare, 1 - side), func.head(compare).predicate());
            if func.operand(compare, side) != narrow.into() || !self.loops.is_invariant(func, id, other) {
                continue;
            }
            let mut expected = self.evolution.recurrence(id, wide.recurrence.start, wide.recurrence.step);
            if counterpart == wide.next {
                expected = self.evolution.add(expected, wide.recurrence.step);
            }
            // Sign extension keeps the unsigned order too.
            let choices: &[bool] =
                if predicate.is_signed() { &[true] } else { &[wide.signed && predicate.is_equality(), true, false] };
            let block = func.block_of(compare);
            let signed = choices
                .iter()
                .find(|&&signed| self.evolution.extended(func, narrow.into(), signed, width, block) == Some(expected));
            if let Some(&signed) = signed {
                let other = self.extend_outside(func, other, wide.ty, signed, wide.outside);
                func.set_operand(compare, side, counterpart.into());
                func.set_operand(compare, 1 - side, other);
            }
        }
    }
}
