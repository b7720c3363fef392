//! Floats that go up by the same step in each iteration. See [`FloatCounter`].

use irmill_analysis::floats::number;
use irmill_ir::{Flags, Func, Inst, Opcode, TypeId, Value};

use super::shape::Shape;
use super::widen::{Built, Key, Widener};
use crate::vectorize::graph::Place;

/// The most bits after the point in a start or step.
const MAX_FRACTION_BITS: i32 = 8;
/// How many iterations the lanes may be ahead of the last one.
const LANES_AHEAD: i128 = 256;
/// A counter that is exact for fewer iterations would seldom get to run in vectors.
const MIN_EXACT: i128 = 1 << 12;

/// Each lane can leap over the others' steps if no sum is ever rounded, or if `reassoc` allows it.
#[derive(Clone, Copy)]
pub struct FloatCounter {
    step: Value,
    /// The most back edges for which the sums are exact, unless they need not be.
    limit: Option<i128>,
}

impl FloatCounter {
    pub fn of(func: &Func, shape: &Shape, phi: Inst) -> Option<Self> {
        let [start, next] = shape.entry_and_next(func, phi);
        let add = func.def(next, Opcode::FAdd).filter(|_| !shape.is_nest)?;
        let [own, step] = func.leading(add);
        if own != phi.value() || step.as_inst().is_some_and(|step| shape.insts.contains(&step)) {
            return None;
        }
        let limit = || {
            // The first lane adds no steps, but that zero would still change the sign of a zero.
            let start = number(func.module, start).filter(|&start| start != 0.0 || start.is_sign_positive())?;
            let sizes = [start.abs(), number(func.module, step)?.abs()];
            let in_units = |bits| sizes.map(|size| size * 2f64.powi(bits));
            let [start, step] =
                (0..=MAX_FRACTION_BITS).map(in_units).find(|sizes| sizes.iter().all(|size| size.fract() == 0.0))?;
            let digits = if func.ty(phi) == TypeId::FLOAT { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
            Some(((1 << digits) - start as i128).checked_div(step as i128)? - LANES_AHEAD)
                .filter(|&limit| limit >= MIN_EXACT)
        };
        match limit() {
            None if !func.flags(add).contains(Flags::REASSOC) => None,
            limit => Some(Self { step, limit }),
        }
    }
}

impl Widener<'_, '_> {
    pub fn count_in_floats(&mut self, phi: Inst, FloatCounter { step, limit }: FloatCounter) -> Built {
        limit.into_iter().for_each(|limit| self.limit_count(limit));
        let (ty, lanes, step, start) = (self.func.ty(phi), self.lanes, self.wide(step)?, self.start(phi));
        let bits = |number: u32| {
            if ty == TypeId::FLOAT { (number as f32).to_bits().into() } else { f64::from(number).to_bits() }
        };
        let (numbers, all) = (self.constants(ty, (0..lanes).map(bits)), self.all_lanes(ty, bits(lanes)));
        let [offsets, leap] = [numbers, all].map(|times| self.graph.binary(Opcode::FMul, times, step, Place::Setup));
        let start = self.graph.splat(start, lanes, Place::Setup);
        let first = self.graph.binary(Opcode::FAdd, start, offsets, Place::Setup);
        let node = self.open_cycle(first, ty);
        let next = self.graph.binary(Opcode::FAdd, node, leap, self.end());
        let last = self.close_cycle(node, next);
        self.made.insert(Key::Last(phi), Some(last));
        Ok(node)
    }
}
