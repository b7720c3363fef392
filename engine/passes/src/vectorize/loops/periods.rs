//! Loads whose index is the iteration's number divided by a power of two, or the remainder of that. See [`Period`].

use irmill_analysis::evolution::{Evolution, Expr};
use irmill_ir::{Func, GepStep, Inst, Opcode, TypeId, Value};

use super::accesses::Access;
use super::shape::Shape;
use super::widen::{Built, Widener};
use crate::vectorize::graph::{Memory, Op, Place};
use crate::vectorize::target::{lane_bits, lane_bytes};

const MAX_LENGTH: u64 = 1 << 12;

#[derive(Clone, Copy)]
pub struct Period {
    array: Value,
    pub length: u32,
    /// Whether each element is read that often in a row. Otherwise so many elements are read in turn.
    pub repeats: bool,
    /// The address if the index were the iteration's number itself.
    pub undivided: Expr,
}

impl Period {
    /// The loop must be checked to be so short that a 32-bit counter stays positive.
    pub fn of(func: &Func, evolution: &mut Evolution, shape: &Shape, load: Inst) -> Option<Self> {
        let is_plain = !shape.is_nest && shape.tested_exits.is_empty() && !shape.is_masked(func.block_of(load));
        let gep = func.def(func.operand(func.def(load.into(), Opcode::Load).filter(|_| is_plain)?, 0), Opcode::Gep)?;
        let (array, size) = (func.operand(gep, 0), lane_bytes(func.ty(load))?);
        let steps = func.module.gep_steps(func.head(gep).element(), &func.operands(gep)[1..]);
        let mut steps = steps.filter(|step| !matches!(step, Some(GepStep::Scaled(zero, _)) if func.as_int(*zero).is_some_and(|zero| zero.is_zero())));
        let (GepStep::Scaled(index, scale), None) = (steps.next()??, steps.next()) else { return None };
        let cast = func.def(index, Opcode::SExt).or(func.def(index, Opcode::ZExt));
        let inst =
            cast.map_or(index, |cast| func.operand(cast, 0)).as_inst().filter(|&inst| func.op(inst).is_int_binary())?;
        let by = func.as_int(func.operand(inst, 1))?.to_u64().filter(|&by| by <= MAX_LENGTH)?;
        let (length, repeats) = match func.op(inst) {
            Opcode::LShr | Opcode::AShr => (1u64.checked_shl(by as u32)?, true),
            Opcode::UDiv | Opcode::SDiv => (by, true),
            Opcode::URem | Opcode::SRem => (by, false),
            Opcode::And => (by + 1, false),
            _ => return None,
        };
        let counter = evolution.affine(func, func.operand(inst, 0), shape.id)?;
        let is_count = evolution.is_zero(counter.start)
            && evolution.as_const(counter.step)?.is_one()
            && lane_bits(func.ty(inst)) >= 32;
        let suits = length.is_power_of_two() && (2..=MAX_LENGTH).contains(&length) && scale == size as u64;
        if !is_count || !suits || !evolution.loops().is_invariant(func, shape.id, array) {
            return None;
        }
        let (start, step) = (evolution.seen_from(func, array, shape.header)?, evolution.int(shape.count, size.into()));
        Some(Self { array, length: length as u32, repeats, undivided: evolution.recurrence(shape.id, start, step) })
    }
}

impl Widener<'_, '_> {
    /// Loads just the elements that some lane reads. The first lane's number is a multiple of the lanes.
    pub fn load_periodic(
        &mut self,
        access: &Access,
        Period { array, length, repeats, .. }: Period,
        place: Place,
    ) -> Built {
        let (array, lanes, counter) = (self.lane(array, 0)?, self.lanes, self.counter);
        let graph = &mut self.graph;
        let (op, by, distinct) = match repeats {
            true => (Opcode::LShr, length.ilog2(), lanes.div_ceil(length)),
            false => (Opcode::And, (length - 1) & !(lanes - 1), lanes.min(length)),
        };
        let [by, size] = [by.into(), access.size as u64].map(|bits| graph.constant(TypeId::I64, bits, Place::Setup));
        let index = graph.binary(op, counter, by, place);
        let offset = graph.binary(Opcode::Mul, index, size, place);
        let address = graph.advance(array, offset, place);
        let loaded = graph.add(Op::Load(Memory::UNKNOWN), access.ty, distinct, &[address], place);
        if access.is_free && access.may_be_retyped {
            graph.early_loads.push(loaded);
        }
        Ok(match distinct {
            1 => graph.splat(loaded, lanes, place),
            _ => graph.shuffle(
                &[loaded],
                (0..lanes).map(|lane| if repeats { lane / length } else { lane % length }),
                place,
            ),
        })
    }
}
