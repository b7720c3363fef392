//! The work that the levels of a recursion would have done on the way back, summed up on the way down.
//!
//! The levels are combined outermost first, so every operation sees other values than it did, and loses its flags.

use irmill_ir::{Flags, Func, Inst, Int, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::Carried;
use super::site::{Outcome, Site};
use crate::edit::Builder;

/// A family of functions of the result that is closed under composition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// `scale * result + sum`
    Affine,
    /// `and`, `or`, `xor`, or a float operation with these flags.
    Associative(Opcode, Flags),
    Extreme(Intrinsic),
    ShiftRight(Opcode),
}

impl Kind {
    pub fn counter(self) -> &'static str {
        match self {
            Self::Affine => "affine accumulators",
            Self::Associative(..) | Self::Extreme(_) => "associative accumulators",
            Self::ShiftRight(_) => "shift accumulators",
        }
    }
}

/// One operation on the result of the recursive call.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub kind: Kind,
    pub op: Opcode,
    /// The other operand.
    pub operand: Value,
    /// Whether the result is the second operand.
    pub flipped: bool,
}

impl Step {
    /// The result is operand `index` of `inst`.
    pub fn of(func: &Func, inst: Inst, index: usize) -> Option<Self> {
        let (head, intrinsic) = (func.head(inst), func.intrinsic(inst));
        let width = Some(func.module.types.scalar_bits(head.ty)).filter(|&width| width <= Int::MAX_WIDTH)?;
        let op = if head.flags.contains(Flags::DISJOINT) { Opcode::Add } else { head.op };
        let kind = match op {
            Opcode::Add | Opcode::Sub | Opcode::Mul => Kind::Affine,
            Opcode::Shl if index == 0 => Kind::Affine,
            // The total, which is kept below twice the width, must fit the type.
            Opcode::LShr | Opcode::AShr if index == 0 && width >= 4 => Kind::ShiftRight(op),
            Opcode::And | Opcode::Or | Opcode::Xor => Kind::Associative(op, Flags::NONE),
            Opcode::FAdd | Opcode::FMul if head.flags.contains(Flags::REASSOC) => {
                float_identity(func.module.types.scalar(head.ty), op)?;
                Kind::Associative(op, head.flags - Flags::POISON)
            }
            _ if intrinsic.is_min_max() => Kind::Extreme(intrinsic),
            _ => return None,
        };
        let other = if op == Opcode::Call { 3 - index } else { 1 - index };
        Some(Self { kind, op, operand: func.operand(inst, other), flipped: index == 1 })
    }

    fn scales(&self) -> bool {
        self.kind == Kind::Affine
            && (matches!(self.op, Opcode::Mul | Opcode::Shl) || self.op == Opcode::Sub && self.flipped)
    }

    fn adds(&self) -> bool {
        self.kind != Kind::Affine || matches!(self.op, Opcode::Add | Opcode::Sub)
    }
}

/// The bits of -0.0 for a sum, and of 1.0 for a product.
fn float_identity(ty: TypeId, op: Opcode) -> Option<u128> {
    let (zero, one) = match ty {
        TypeId::FLOAT => ((-0f32).to_bits().into(), 1f32.to_bits().into()),
        TypeId::DOUBLE => ((-0f64).to_bits().into(), 1f64.to_bits().into()),
        _ => return None,
    };
    Some(if op == Opcode::FAdd { zero } else { one })
}

/// What the loop carries besides the arguments. A part that no call changes is absent.
#[derive(Clone, Copy)]
pub(super) struct Accumulator {
    kind: Kind,
    ty: TypeId,
    scale: Option<Value>,
    /// The sum, the combined operands or the total shift.
    total: Option<Value>,
    /// Whether a level has ignored its call's result, and what the function then returns.
    settled: Option<[Value; 2]>,
}

impl Accumulator {
    pub fn new(func: &mut Func, ty: TypeId, sites: &[Site], carried: &mut Carried) -> Self {
        let steps = || sites.iter().flat_map(|site| site.outcome.steps());
        let kind = steps().next().map_or(Kind::Affine, |step| step.kind);
        let mut carry = |func: &mut Func, initial| carried.add(func, initial);
        let scale = steps().any(Step::scales).then(|| func.module.int(ty, 1)).map(|one| carry(func, one));
        let total = steps().any(Step::adds).then(|| identity(func, kind, ty)).map(|identity| carry(func, identity));
        let ignoring =
            sites.iter().find_map(|site| if let Outcome::Ignored(value) = site.outcome { Some(value) } else { None });
        // Starting from the constant lets the phi fold where all levels return the same one.
        let initial = ignoring.map(|value| if value.is_const() { value } else { func.module.poison(ty) });
        let settled = initial.map(|initial| [carry(func, Value::FALSE), carry(func, initial)]);
        Self { kind, ty, scale, total, settled }
    }

    /// In the order in which their phis were made.
    pub fn values(self) -> impl Iterator<Item = Value> {
        self.scale.into_iter().chain(self.total).chain(self.settled.into_iter().flatten())
    }

    /// The accumulator one level further down.
    pub fn advance(mut self, builder: &mut Builder, outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Combined(steps) => steps.iter().rev().for_each(|&step| self.absorb(builder, step)),
            &Outcome::Ignored(value) => self.settled = Some([Value::TRUE, self.finish(builder, value)]),
        }
        self
    }

    fn absorb(&mut self, builder: &mut Builder, Step { op, operand, flipped, .. }: Step) {
        let width = i128::from(builder.func.module.types.scalar_bits(self.ty));
        match (self.kind, op) {
            (Kind::Affine, Opcode::Mul | Opcode::Shl) => {
                // With a sum, the scale is used twice, and an undefined one could differ between the two.
                let operand = if self.total.is_some() { builder.freeze(operand) } else { operand };
                self.scale = self.scale.map(|scale| builder.binary(op, Flags::NONE, scale, operand));
            }
            (Kind::Affine, _) => {
                let term = self.scaled(builder, operand);
                self.total = self
                    .total
                    .map(|sum| builder.binary(if flipped { Opcode::Add } else { op }, Flags::NONE, sum, term));
                if op == Opcode::Sub && flipped {
                    let zero = builder.int(self.ty, 0);
                    self.scale = self.scale.map(|scale| builder.binary(op, Flags::NONE, zero, scale));
                }
            }
            (Kind::ShiftRight(_), _) => {
                let most = builder.int(self.ty, if op == Opcode::AShr { width - 1 } else { width });
                let sum = self.total.map(|total| builder.binary(Opcode::Add, Flags::NONE, total, operand));
                self.total = sum.map(|sum| builder.intrinsic(Intrinsic::UMin, &[sum, most]));
            }
            _ => self.total = Some(self.apply(builder, operand)),
        }
    }

    fn scaled(self, builder: &mut Builder, value: Value) -> Value {
        self.scale.map_or(value, |scale| builder.binary(Opcode::Mul, Flags::NONE, scale, value))
    }

    /// Does the work of all levels so far on a value.
    fn apply(self, builder: &mut Builder, value: Value) -> Value {
        let value = self.scaled(builder, value);
        let Some(total) = self.total else { return value };
        match self.kind {
            Kind::Affine => builder.binary(Opcode::Add, Flags::NONE, total, value),
            Kind::Associative(op, flags) => builder.binary(op, flags, total, value),
            Kind::Extreme(intrinsic) => builder.intrinsic(intrinsic, &[total, value]),
            Kind::ShiftRight(Opcode::AShr) => builder.binary(Opcode::AShr, Flags::NONE, value, total),
            Kind::ShiftRight(op) => {
                let width = builder.func.module.types.scalar_bits(self.ty);
                let (width, zero) = (builder.int(self.ty, width.into()), builder.int(self.ty, 0));
                let (shifted, is_in_range) =
                    (builder.binary(op, Flags::NONE, value, total), builder.compare(Predicate::Ult, total, width));
                builder.select(is_in_range, shifted, zero)
            }
        }
    }

    /// What the outermost level returns if this one returns `base`.
    pub fn finish(self, builder: &mut Builder, base: Value) -> Value {
        let result = self.apply(builder, base);
        self.settled.map_or(result, |[is_settled, value]| builder.select(is_settled, value, result))
    }
}

fn identity(func: &mut Func, kind: Kind, ty: TypeId) -> Value {
    let (lane, width) = (func.module.types.scalar(ty), func.module.types.scalar_bits(ty));
    let bits = match kind {
        Kind::Associative(op @ (Opcode::FAdd | Opcode::FMul), _) => {
            float_identity(lane, op).expect("a known float type")
        }
        Kind::Associative(Opcode::And, _) | Kind::Extreme(Intrinsic::UMin) => u128::MAX,
        Kind::Extreme(Intrinsic::SMin) => Int::signed_max(width).unsigned(),
        Kind::Extreme(Intrinsic::SMax) => Int::signed_min(width).unsigned(),
        _ => 0,
    };
    let lane = func.module.scalar_from_bits(lane, bits);
    func.module.splat(ty, lane)
}
