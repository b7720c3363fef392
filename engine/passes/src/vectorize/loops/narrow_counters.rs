//! What is made of a 64-bit induction and can be made of a narrower one, which has more lanes to a register.

use irmill_analysis::evolution::Recurrence;
use irmill_ir::{Flags, Inst, Intrinsic, Opcode, TypeId, Value};

use super::assumptions::MAX_COUNT;
use super::widen::{Built, Key, Widener};
use crate::vectorize::graph::{NodeId, Op, Place};

/// How many operations may lie between inductions and their truncation.
const MAX_DEPTH: u32 = 3;

impl Widener<'_, '_> {
    pub fn on_narrow_induction(&mut self, inst: Inst) -> Option<Built> {
        let (func, place) = (self.func, self.place(self.func.block_of(inst)));
        let [source, other] = func.padded(inst);
        match func.op(inst) {
            Opcode::And if let Some(fixed) = self.repeating_bits(source, other) => Some(fixed),
            Opcode::And => {
                let mask = func.as_int(other)?.to_u64().filter(|mask| mask >> 31 == 0)?;
                let wide = self.wide_induction(source)?;
                Some(self.low_half(source, wide).map(|narrow| {
                    let mask = self.all_lanes(TypeId::I32, mask);
                    let low_bits = self.graph.binary(Opcode::And, narrow, mask, place);
                    self.graph.cast(Opcode::ZExt, low_bits, TypeId::I64, place)
                }))
            }
            Opcode::UIToFP | Opcode::SIToFP => Some(
                self.small_induction(source)?
                    .map(|narrow| self.graph.cast(Opcode::SIToFP, narrow, func.ty(inst), place)),
            ),
            Opcode::ICmp => self.compare_narrowly(inst, place),
            Opcode::Trunc if func.ty(inst) != TypeId::I1 && self.is_made_of_inductions(source, MAX_DEPTH) => {
                Some(self.low_bits(source, func.ty(inst), place))
            }
            _ => None,
        }
    }

    /// Low bits of an induction that are the same in every round of the vector loop, as in `i % 2`.
    fn repeating_bits(&mut self, counter: Value, mask: Value) -> Option<Built> {
        let (ty, mask) = (self.func.ty(mask), self.func.as_int(mask)?.to_u64().filter(|_| !self.overlaps)?);
        let Recurrence { start, step, .. } = self.evolution.affine(self.func, counter, self.shape.id)?;
        let unchanged = self.evolution.as_const(step)?.trailing_zeros() + self.lanes.ilog2();
        (mask.unbounded_shr(unchanged) == 0).then(|| {
            let (first, mask) = (self.first_lanes(start, step)?, self.all_lanes(ty, mask));
            Ok(self.graph.binary(Opcode::And, first, mask, Place::Setup))
        })
    }

    fn wide_induction(&mut self, value: Value) -> Option<Recurrence> {
        let value = Some(value).filter(|&value| self.func.ty(value) == TypeId::I64)?;
        self.evolution.affine(self.func, value, self.shape.id)
    }

    fn narrowed(&mut self, wide: Recurrence, ty: TypeId) -> Built {
        let bits = self.func.module.types.scalar_bits(ty);
        let [start, step] = [wide.start, wide.step].map(|part| self.evolution.resize(part, false, bits, &[]));
        self.induction(Recurrence { start, step, ..wide }, ty)
    }

    fn low_half(&mut self, value: Value, wide: Recurrence) -> Built {
        self.once(Key::Narrowed(value), |this| this.narrowed(wide, TypeId::I32))
    }

    /// An induction in 32 bits. The loop's count is limited, so that it stays from zero to below `MAX_COUNT`.
    fn small_induction(&mut self, value: Value) -> Option<Built> {
        let wide = self.wide_induction(value)?;
        let small =
            |expr| self.evolution.as_const(expr).map(|int| int.signed()).filter(|value| (0..1 << 8).contains(value));
        let limit = (MAX_COUNT - 1 - small(wide.start)?).checked_div(small(wide.step)?)?;
        self.limit_count(limit);
        Some(self.low_half(value, wide))
    }

    /// A bound beyond all values of the induction compares with them as the nearest such bound does.
    fn compare_narrowly(&mut self, compare: Inst, place: Place) -> Option<Built> {
        let ([left, right], stated) = (self.func.leading(compare), self.func.head(compare).predicate());
        let (counter, predicate, bound) = [(left, stated, right), (right, stated.swapped(), left)]
            .into_iter()
            .find(|&(.., bound)| !self.shape.varies(bound))?;
        let counter = self.small_induction(counter)?;
        Some(counter.and_then(|counter| {
            let bound = self.lane(bound, 0)?;
            let early = self.earliest(&[bound], place);
            let mut clamp = |intrinsic, value: NodeId, limit: i128| {
                let limit = self.graph.constant(TypeId::I64, limit as u64, Place::Setup);
                self.graph.add(Op::Call(intrinsic, Flags::NONE), TypeId::I64, 1, &[value, limit], early)
            };
            let bound = if predicate.is_signed() {
                let above = clamp(Intrinsic::SMax, bound, -1);
                clamp(Intrinsic::SMin, above, MAX_COUNT)
            } else {
                clamp(Intrinsic::UMin, bound, MAX_COUNT)
            };
            let bound = self.graph.cast(Opcode::Trunc, bound, TypeId::I32, early);
            let bound = self.graph.splat(bound, self.lanes, early);
            Ok(self.graph.compare(predicate.to_signed(), counter, bound, place))
        }))
    }

    /// Whether a value's low bits come from those of inductions and invariants alone.
    fn is_made_of_inductions(&mut self, value: Value, depth: u32) -> bool {
        let func = self.func;
        let keeps_low_bits = |&inst: &Inst| {
            depth > 0
                && (func.op(inst).is_bitwise() || matches!(func.op(inst), Opcode::Add | Opcode::Sub | Opcode::Mul))
        };
        !self.shape.varies(value)
            || self.wide_induction(value).is_some()
            || (value.as_inst().filter(keeps_low_bits))
                .is_some_and(|inst| func.operands(inst).iter().all(|&side| self.is_made_of_inductions(side, depth - 1)))
    }

    fn low_bits(&mut self, value: Value, ty: TypeId, place: Place) -> Built {
        let Some(inst) = value.as_inst().filter(|_| self.shape.varies(value)) else {
            let scalar = self.lane(value, 0)?;
            let early = self.earliest(&[scalar], place);
            let narrow = self.graph.cast(Opcode::Trunc, scalar, ty, early);
            return Ok(self.graph.splat(narrow, self.lanes, early));
        };
        if let Some(wide) = self.wide_induction(value) {
            return self.narrowed(wide, ty);
        }
        let [left, right] = self.func.leading(inst).map(|side| self.low_bits(side, ty, place));
        Ok(self.graph.binary(self.func.op(inst), left?, right?, place))
    }
}
