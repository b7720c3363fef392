//! What code costs on x86-64, in about the time that one simple instruction takes to issue.

use irmill_analysis::floats::class_test;
use irmill_ir::{Func, Inst, Intrinsic, Opcode, Predicate, TypeId};

use super::graph::{Graph, Node, NodeId, Op, Place};
use super::target::{Target, is_float, lane_bits};

pub type Cost = i64;

/// Moving one lane out of a vector, and the result back in.
const ROUND_TRIP: Cost = 3;
/// Some processors do this in microcode.
const MASKED_STORE: Cost = 8;

/// How much more often code this many loops deep is taken to run.
pub fn frequency(depth: u32) -> Cost {
    8_i64.pow(depth.min(4))
}

/// What an instruction of the function costs. The only call of a library that gets here is a square or its root.
pub fn of_inst(func: &Func, inst: Inst) -> Cost {
    let has_constant = || func.operands(inst).last().is_some_and(|operand| operand.is_const());
    match func.op(inst) {
        Opcode::Phi | Opcode::Br => 0,
        Opcode::ZExt | Opcode::SExt if func.op_of(func.operand(inst, 0)) == Opcode::Load => 0,
        Opcode::InsertElement => insertion(func.ty(func.operand(inst, 1))),
        Opcode::Call if class_test(func, inst).is_some() => 3,
        Opcode::Select if becomes_branch(func, inst) => 3,
        Opcode::Call if func.intrinsic(inst) == Intrinsic::None => scalar_call(Intrinsic::Sqrt),
        Opcode::Call => scalar_call(func.intrinsic(inst)),
        op => scalar_operation(op, op.is_int_division() && has_constant()),
    }
}

/// Whether it is a choice of floats by integers, for which there is no conditional move.
pub fn becomes_branch(func: &Func, inst: Inst) -> bool {
    func.op(inst) == Opcode::Select
        && is_float(func.ty(inst))
        && matches!(func.op_of(func.operand(inst, 0)), Opcode::ICmp | Opcode::Trunc)
}

fn scalar_operation(op: Opcode, by_constant: bool) -> Cost {
    match op {
        Opcode::Gep | Opcode::Trunc | Opcode::Freeze | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::PtrToAddr => 0,
        Opcode::FDiv => 5,
        _ if op.is_int_division() && by_constant => 4,
        _ if op.is_int_division() => 12,
        _ => 1,
    }
}

fn scalar_call(kind: Intrinsic) -> Cost {
    match kind {
        _ if kind.is_hint() => 0,
        _ if kind.is_min_max() => 2,
        Intrinsic::Abs | Intrinsic::UAddSat | Intrinsic::USubSat => 2,
        Intrinsic::MinNum | Intrinsic::MaxNum | Intrinsic::CopySign => 3,
        Intrinsic::SCmp | Intrinsic::UCmp => 3,
        Intrinsic::SAddSat | Intrinsic::SSubSat | Intrinsic::Round | Intrinsic::FpToSiSat | Intrinsic::FpToUiSat => 4,
        Intrinsic::Sqrt | Intrinsic::Minimum | Intrinsic::Maximum => 6,
        Intrinsic::BitReverse => 12,
        _ => 1,
    }
}

fn insertion(lane: TypeId) -> Cost {
    match lane {
        TypeId::I1 => 3,
        _ => 1,
    }
}

/// Reading one lane of a vector.
pub fn extraction(lane: TypeId, index: u32) -> Cost {
    let offset = lane_bits(lane) * index;
    match lane {
        TypeId::I1 => 3,
        _ => Cost::from(!is_float(lane)) + Cost::from(!offset.is_multiple_of(128)) + Cost::from(offset % 256 >= 128),
    }
}

/// A graph's live nodes in the order of their ids, each with what it costs.
pub struct Prices(Vec<(NodeId, Cost)>);

impl Prices {
    pub fn of(func: &Func, graph: &Graph, target: Target) -> Self {
        let pricer = Pricer { func, graph, target };
        Self(graph.live().into_iter().map(|id| (id, pricer.node(id))).collect())
    }

    /// The sum of the costs, each times the weight of its node.
    pub fn total(&self, graph: &Graph, mut weight: impl FnMut(&Node) -> Cost) -> Cost {
        self.0.iter().map(|&(id, cost)| cost * weight(&graph[id])).sum()
    }

    /// The room that some nodes take. That is their cost, but a masked store takes more time than room.
    pub fn size(&self, graph: &Graph, counts: impl Fn(&Node) -> bool) -> Cost {
        let size = |node: &Node, cost| match node.op {
            Op::Store(_) if node.inputs.len() > 2 => cost / MASKED_STORE,
            _ => cost,
        };
        self.0.iter().filter(|&&(id, _)| counts(&graph[id])).map(|&(id, cost)| size(&graph[id], cost)).sum()
    }

    pub fn vectors<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = &'g Node> {
        self.0.iter().map(|&(id, _)| &graph[id]).filter(|node| node.lanes > 1)
    }

    /// The bits in the widest vector.
    pub fn widest(&self, graph: &Graph) -> u32 {
        self.vectors(graph).map(Node::bits).max().unwrap_or(0)
    }

    pub fn is_live(&self, id: NodeId) -> bool {
        self.0.binary_search_by_key(&id, |&(other, _)| other).is_ok()
    }
}

struct Pricer<'g> {
    func: &'g Func<'g>,
    graph: &'g Graph,
    target: Target,
}

impl Pricer<'_> {
    fn registers(&self, node: &Node) -> Cost {
        node.bits().div_ceil(self.target.bits).into()
    }

    fn input(&self, node: &Node, index: usize) -> &Node {
        &self.graph[node.inputs[index]]
    }

    fn node(&self, id: NodeId) -> Cost {
        let node = &self.graph[id];
        let registers = self.registers(node);
        match &node.op {
            Op::Value(_) | Op::Pending | Op::Const(_) | Op::Spare | Op::Same | Op::Phi(_) => 0,
            // A constant is mostly an operand in memory.
            Op::Splat | Op::Build if self.graph.is_constant(id) => 0,
            Op::Splat => Cost::from(!self.is_broadcast_load(node)) + Cost::from(!is_float(node.lane)),
            Op::Build => {
                let inserted = node.inputs.iter().filter(|&&input| !self.graph.is_constant(input)).count() as Cost;
                // An insertion can do the load too.
                let loaded =
                    node.inputs.iter().filter(|&&input| matches!(self.graph[input].op, Op::Load(_))).count() as Cost;
                let has_constants = inserted < node.lanes.into();
                // A float that the function has is in the first lane of its register already.
                let is_there = matches!(self.input(node, 0).op, Op::Value(_)) && is_float(node.lane);
                let in_place = Cost::from(is_there && !has_constants);
                inserted * insertion(node.lane) - loaded / 2 - in_place
                    + Cost::from(has_constants)
                    + Cost::from((node.bits() - 1) / 128)
            }
            &Op::Extract(index) => extraction(node.lane, index),
            Op::Count if self.input(node, 0).lane == TypeId::I8 => 2 * self.registers(self.input(node, 0)) + 4,
            Op::SetLanes => 3,
            Op::IsClass(_) => 3 * self.registers(self.input(node, 0)),
            Op::Count => 3 * Cost::from(self.input(node, 0).lanes.div_ceil(32)),
            Op::Lookup => registers * if node.lane == TypeId::I8 && node.bits() > 128 { 4 } else { 1 },
            // One instruction does all three.
            Op::Shuffle(mask) if self.subtracts_and_adds(node, mask) => -registers,
            Op::Shuffle(mask) => {
                let has_zeros = node.inputs.get(1).is_some_and(|&second| self.graph.as_constant(second) == Some(0));
                of_shuffle(self.target, node.lane, self.input(node, 0).lanes, mask, has_zeros)
            }
            Op::Load(_) => registers * if node.inputs.len() > 1 { 2 } else { 1 },
            // Every other lane is taken to be set.
            Op::StoreEach(..) => {
                let reads = node.inputs[..2].iter().filter(|&&input| self.graph[input].lanes > 1).count() as Cost;
                3 + Cost::from(node.lanes) * (5 + 2 * reads) / 2
            }
            Op::Store(_) if node.inputs.len() > 2 => registers * MASKED_STORE,
            Op::Store(_) => registers + Cost::from(self.is_loaded_constant(node.inputs[0])),
            // Choosing an address by one lane of a mask takes a test, and both addresses in registers.
            Op::Apply(head)
                if node.lanes == 1 && head.op == Opcode::Select && matches!(self.input(node, 0).op, Op::Extract(_)) =>
            {
                4
            }
            Op::Apply(head) if node.lanes == 1 => {
                scalar_operation(head.op, node.inputs.last().is_some_and(|&last| self.graph.is_constant(last)))
            }
            Op::Apply(head) if head.op.is_cast() => self.cast(head.op, self.input(node, 0), node) + self.packing(node),
            Op::Apply(head) if head.op.is_compare() => {
                let operand = self.input(node, 0);
                self.registers(operand) * self.compare(head.predicate(), operand.lane)
            }
            Op::Apply(head) => match self.operation(head.op, node) {
                Some(each) => registers * each,
                None => {
                    let by_constant = self.graph.is_constant(node.inputs[1]);
                    Cost::from(node.lanes) * (scalar_operation(head.op, by_constant) + ROUND_TRIP)
                }
            },
            &Op::Call(kind, _) if node.lanes == 1 => match node.inputs.last().map(|&last| &self.graph[last]) {
                Some(vector) if vector.lanes > 1 => self.reduction(kind, vector),
                _ => scalar_call(kind),
            },
            &Op::Call(kind, _) => match self.call(kind, node.lane) {
                Some(each) => registers * each,
                None => Cost::from(node.lanes) * (scalar_call(kind) + ROUND_TRIP),
            },
        }
    }

    /// Whether a splat's scalar is loaded in the same block, where the load can fill all lanes.
    fn is_broadcast_load(&self, splat: &Node) -> bool {
        let (&Op::Value(scalar), Place::Before(at)) = (&self.input(splat, 0).op, splat.place) else { return false };
        let is_near = |load| self.func.block_of(load) == self.func.block_of(at);
        self.target.has_avx2 && lane_bits(splat.lane) >= 32 && self.func.def(scalar, Opcode::Load).is_some_and(is_near)
    }

    /// Whether a shuffle takes the even lanes of a difference and the odd ones of the sum, as a complex product does.
    fn subtracts_and_adds(&self, shuffle: &Node, mask: &[u16]) -> bool {
        let &[even, odd] = &shuffle.inputs[..] else { return false };
        let (even, odd) = (&self.graph[even], &self.graph[odd]);
        self.target.has_avx2
            && [even.op.opcode(), odd.op.opcode()] == [Opcode::FSub, Opcode::FAdd]
            && even.inputs == odd.inputs
            && mask.iter().map(|&lane| u32::from(lane)).eq((0..even.lanes).map(|lane| lane + lane % 2 * even.lanes))
    }

    /// What a mask compares, if it comes straight from that.
    fn compared(&self, mask: &Node) -> Option<&Node> {
        mask.op.opcode().is_compare().then(|| self.input(mask, 0))
    }

    /// A compare leaves its mask in lanes as wide as its operands, and each halving of those takes a pack.
    fn packing(&self, cast: &Node) -> Cost {
        let Some(compared) = self.compared(self.input(cast, 0)) else { return 0 };
        let halvings = (lane_bits(compared.lane) / lane_bits(cast.lane).max(8)).checked_ilog2().unwrap_or(0);
        self.registers(compared) * Cost::from(halvings)
    }

    /// Whether a vector comes from the constant pool, where scalars would be immediates.
    fn is_loaded_constant(&self, id: NodeId) -> bool {
        matches!(self.graph[id].op, Op::Build) && self.graph.is_constant(id)
    }

    /// For one register. `None` if it is done lane by lane.
    fn operation(&self, op: Opcode, node: &Node) -> Option<Cost> {
        let (bits, has_avx2) = (lane_bits(node.lane), self.target.has_avx2);
        let constant = node.inputs.get(1).and_then(|&right| self.graph.as_constant(right));
        let by_power_of_two = constant.is_some_and(u64::is_power_of_two);
        Some(match op {
            Opcode::Freeze => 0,
            Opcode::FDiv => 6,
            Opcode::Gep => 2 * node.inputs.len() as Cost - 2,
            Opcode::Select if !has_avx2 => 3,
            // A mask from narrower lanes is extended first.
            Opcode::Select => {
                1 + Cost::from(self.compared(self.input(node, 0)).is_some_and(|by| lane_bits(by.lane) < bits))
            }
            Opcode::Mul | Opcode::UDiv | Opcode::URem if by_power_of_two => 1,
            Opcode::Mul => match bits {
                8 => 6,
                // These have instructions that widen as they multiply.
                32 if node.inputs.iter().all(|&input| self.is_short(input)) => 1,
                32 if has_avx2 => 2,
                32 => 6,
                64 if node.inputs.iter().all(|&input| self.is_half_width(input)) => 2,
                64 => 7,
                _ => 1,
            },
            _ if op.is_shift() => {
                let emulation = match (bits, op, constant) {
                    (8, Opcode::Shl, Some(1)) => 0,
                    // Words are shifted, and the bits that came from the neighbour are cleared.
                    (8, Opcode::Shl | Opcode::LShr, Some(_)) => 1,
                    (8, ..) | (64, Opcode::AShr, _) => 3,
                    _ => 0,
                };
                let each = match bits {
                    _ if matches!(self.input(node, 1).op, Op::Splat) => 1,
                    32 | 64 if has_avx2 => 1,
                    _ if has_avx2 => 7,
                    _ => 12,
                };
                each + emulation
            }
            _ if op.is_int_division() => {
                let remainder = if matches!(op, Opcode::URem | Opcode::SRem) { 3 } else { 0 };
                constant.filter(|_| bits < 64 || by_power_of_two)?;
                remainder + if bits == 16 || by_power_of_two && bits < 64 { 4 } else { 9 }
            }
            _ => 1,
        })
    }

    /// Whether a 64-bit factor is plainly a 32-bit one.
    fn is_half_width(&self, id: NodeId) -> bool {
        let node = &self.graph[id];
        match node.op.opcode() {
            Opcode::ZExt => true,
            // SSE2 multiplies only without a sign.
            Opcode::SExt => self.target.has_avx2,
            Opcode::And => self.graph.as_constant(node.inputs[1]).is_some_and(|mask| mask < 1 << 32),
            Opcode::LShr => self.graph.as_constant(node.inputs[1]).is_some_and(|amount| amount >= 32),
            _ => self.graph.as_constant(id).is_some_and(|bits| bits < 1 << 31),
        }
    }

    /// Whether a factor is plainly a signed 16-bit one.
    fn is_short(&self, id: NodeId) -> bool {
        let node = &self.graph[id];
        match node.op.opcode() {
            Opcode::SExt => lane_bits(self.input(node, 0).lane) <= 16,
            Opcode::ZExt => lane_bits(self.input(node, 0).lane) <= 8,
            _ => self.graph.as_constant(id).is_some_and(|bits| bits < 1 << 15),
        }
    }

    fn compare(&self, predicate: Predicate, lane: TypeId) -> Cost {
        let direct = predicate.is_float() || matches!(predicate, Predicate::Eq | Predicate::Sgt | Predicate::Slt);
        match lane_bits(lane) {
            64 if !predicate.is_float() && !self.target.has_avx2 => 6,
            64 if predicate.is_unsigned() => 3,
            _ => 2 - Cost::from(direct),
        }
    }

    fn cast(&self, op: Opcode, from: &Node, to: &Node) -> Cost {
        let (sources, results) = (self.registers(from), self.registers(to));
        let integer = lane_bits(if is_float(from.lane) { to.lane } else { from.lane });
        match op {
            Opcode::FPToSI | Opcode::FPToUI | Opcode::SIToFP | Opcode::UIToFP => match integer {
                64 => Cost::from(to.lanes) * (1 + ROUND_TRIP),
                32 if matches!(op, Opcode::FPToUI | Opcode::UIToFP) => 6 * sources.max(results),
                32 => sources.max(results),
                _ => 3 * sources.max(results),
            },
            _ if from.bits() == to.bits() => 0,
            _ if from.bits() > to.bits() => 2 * sources - Cost::from(from.bits() <= 128),
            // SSE2 extends by unpacking, which doubles the width each time, and finds the signs apart.
            Opcode::SExt if !self.target.has_avx2 && from.lane != TypeId::I1 => {
                results * (1 + Cost::from((lane_bits(to.lane) / lane_bits(from.lane)).ilog2()))
            }
            _ if matches!(from.op, Op::Load(_)) => results - 1,
            _ => 2 * results - 1,
        }
    }

    /// For one register. `None` if it is done lane by lane.
    fn call(&self, kind: Intrinsic, lane: TypeId) -> Option<Cost> {
        let (bits, has_avx2) = (lane_bits(lane), self.target.has_avx2);
        Some(match kind {
            _ if kind.is_min_max() || kind == Intrinsic::Abs => match (bits, has_avx2) {
                (64, true) => 4,
                (64, false) => 9,
                (_, true) => 1,
                (_, false) => 3,
            },
            Intrinsic::UAddSat | Intrinsic::USubSat | Intrinsic::SAddSat | Intrinsic::SSubSat => match bits {
                ..=16 => 1,
                _ => 5,
            },
            Intrinsic::Sqrt | Intrinsic::Minimum | Intrinsic::Maximum => 8,
            Intrinsic::Fabs | Intrinsic::FMulAdd => 1,
            Intrinsic::MinNum | Intrinsic::MaxNum | Intrinsic::CopySign => 3,
            Intrinsic::BitReverse if !has_avx2 => 18,
            _ if !has_avx2 => return None,
            Intrinsic::Fshl | Intrinsic::Fshr => 4 + 4 * Cost::from(bits < 32),
            Intrinsic::Ctpop | Intrinsic::BitReverse => 9,
            Intrinsic::Ctlz | Intrinsic::Cttz => 16,
            Intrinsic::Round => 4,
            _ => 1,
        })
    }

    fn reduction(&self, kind: Intrinsic, vector: &Node) -> Cost {
        let step = match kind {
            // The lanes that a short vector leaves over must be masked off.
            _ if vector.lane == TypeId::I1 => {
                return if self.compared(vector).is_some_and(|compared| compared.bits() < 128) { 4 } else { 2 };
            }
            Intrinsic::ReduceAdd | Intrinsic::ReduceAnd | Intrinsic::ReduceOr | Intrinsic::ReduceXor => 1,
            Intrinsic::ReduceFAdd | Intrinsic::ReduceFMul => 1,
            _ if lane_bits(vector.lane) == 64 => 4,
            _ => 2,
        };
        let halvings = vector.lanes.min(self.target.bits / lane_bits(vector.lane)).ilog2();
        (self.registers(vector) - 1) * step + Cost::from(halvings) * (step + 1) + 1
    }
}

/// Each register of the result is shuffled out of the registers that it draws on, and blended. `has_zeros` says that
/// the second input is zero.
pub fn of_shuffle(target: Target, lane: TypeId, source_lanes: u32, mask: &[u16], has_zeros: bool) -> Cost {
    let bits = lane_bits(lane).max(8);
    let per_register = target.bits / bits;
    let register_of = |lane: u16| {
        let (input, lane) = (u32::from(lane) / source_lanes, u32::from(lane) % source_lanes);
        input * source_lanes.div_ceil(per_register) + lane / per_register
    };
    let position = |lane: u16| u32::from(lane) % source_lanes % per_register;
    let is_zero = |lane: u16| has_zeros && u32::from(lane) >= source_lanes;
    let price = |part: &[u16]| {
        let drawn =
            part.iter().filter(|&&lane| !is_zero(lane)).fold(0u64, |set, &lane| set | 1 << (register_of(lane) % 64));
        let drawn = Cost::from(drawn.count_ones());
        let runs = part.chunk_by(|&first, &second| first + 1 == second).count() as Cost;
        let positions = part.iter().fold(0u64, |set, &lane| set | 1 << position(lane));
        // Bytes and words cannot cross the middle of a register in one step.
        let is_awkward = bits < 32 && (source_lanes * lane_bits(lane) > 128 || !target.has_avx2);
        match () {
            () if (0..).zip(part).all(|(to, &from)| position(from) == to) => (drawn - 1).max(0),
            () if runs <= drawn => (drawn - 1).max(1),
            // Lanes at different places are blended first, and then permuted together.
            () if bits >= 32 && target.has_avx2 && drawn <= 3 && positions.count_ones() as usize == part.len() => drawn,
            () => drawn * (1 + Cost::from(is_awkward)) + drawn - 1,
        }
    };
    mask.chunks(per_register as usize).map(price).sum()
}
