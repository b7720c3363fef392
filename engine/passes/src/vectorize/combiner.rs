//! The operations that a reduction may apply in any order.

use irmill_ir::{Flags, Func, Head, Inst, Intrinsic, Opcode, TypeId};

use super::graph::{Graph, NodeId, Op, Place};
use super::target::float_bits;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combiner {
    Binary(Opcode),
    Extreme(Intrinsic),
}

/// The intrinsic that combines all lanes of a vector in each way.
const REDUCERS: [(Combiner, Intrinsic); 13] = [
    (Combiner::Binary(Opcode::Add), Intrinsic::ReduceAdd),
    (Combiner::Binary(Opcode::Mul), Intrinsic::ReduceMul),
    (Combiner::Binary(Opcode::And), Intrinsic::ReduceAnd),
    (Combiner::Binary(Opcode::Or), Intrinsic::ReduceOr),
    (Combiner::Binary(Opcode::Xor), Intrinsic::ReduceXor),
    (Combiner::Binary(Opcode::FAdd), Intrinsic::ReduceFAdd),
    (Combiner::Binary(Opcode::FMul), Intrinsic::ReduceFMul),
    (Combiner::Extreme(Intrinsic::SMin), Intrinsic::ReduceSMin),
    (Combiner::Extreme(Intrinsic::SMax), Intrinsic::ReduceSMax),
    (Combiner::Extreme(Intrinsic::UMin), Intrinsic::ReduceUMin),
    (Combiner::Extreme(Intrinsic::UMax), Intrinsic::ReduceUMax),
    (Combiner::Extreme(Intrinsic::MinNum), Intrinsic::ReduceFMin),
    (Combiner::Extreme(Intrinsic::MaxNum), Intrinsic::ReduceFMax),
];

impl Combiner {
    pub const EARLIEST: Self = Self::Extreme(Intrinsic::UMin);
    pub const LATEST: Self = Self::Extreme(Intrinsic::UMax);

    /// What an instruction combines its operands with, if their order does not matter.
    #[inline]
    pub fn of(func: &Func, inst: Inst) -> Option<Self> {
        let head = func.head(inst);
        match head.op {
            Opcode::FAdd | Opcode::FMul => head.flags.contains(Flags::REASSOC).then_some(Self::Binary(head.op)),
            op if op.is_commutative() => Some(Self::Binary(op)),
            Opcode::Call => match func.intrinsic(inst) {
                kind if kind.is_min_max() => Some(Self::Extreme(kind)),
                // These pass over NaNs in any order, and may take a signaling one for a quiet one.
                kind @ (Intrinsic::MinNum | Intrinsic::MaxNum) => Some(Self::Extreme(kind)),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn of_reducer(kind: Intrinsic) -> Option<Self> {
        REDUCERS.iter().find(|&&(_, reducer)| reducer == kind).map(|&(combiner, _)| combiner)
    }

    /// The flags that every combining instruction has.
    fn flags(self) -> Flags {
        match self {
            Self::Binary(Opcode::FAdd | Opcode::FMul) => Flags::REASSOC,
            _ => Flags::NONE,
        }
    }

    /// The bits of the value that changes nothing. `None` if combining a value twice is as good as once.
    pub fn identity(self, ty: TypeId) -> Option<u64> {
        match self {
            Self::Binary(Opcode::Add | Opcode::Xor) => Some(0),
            Self::Binary(Opcode::Mul) => Some(1),
            Self::Binary(Opcode::FAdd) => Some(float_bits(ty, -0.0)),
            Self::Binary(Opcode::FMul) => Some(float_bits(ty, 1.0)),
            _ => None,
        }
    }

    pub fn combine(self, graph: &mut Graph, left: NodeId, right: NodeId, place: Place) -> NodeId {
        let op = match self {
            Self::Binary(op) => Op::Apply(Head::new(op, graph[left].lane).with_flags(self.flags())),
            Self::Extreme(kind) => Op::Call(kind, self.flags()),
        };
        graph.add_like(left, op, &[left, right], place)
    }

    /// All lanes of a vector, combined.
    pub fn reduce(self, graph: &mut Graph, vector: NodeId, place: Place) -> NodeId {
        let &(_, reducer) = REDUCERS.iter().find(|&&(combiner, _)| combiner == self).expect("one that `of` finds");
        let (op, lane) = (Op::Call(reducer, self.flags()), graph[vector].lane);
        match (reducer, self.identity(lane)) {
            (Intrinsic::ReduceFAdd | Intrinsic::ReduceFMul, Some(identity)) => {
                let start = graph.constant(lane, identity, place);
                graph.add(op, lane, 1, &[start, vector], place)
            }
            _ => graph.add(op, lane, 1, &[vector], place),
        }
    }
}
