//! Vector code that is planned but not yet made. See [`Graph`].

use std::ops::{Index, IndexMut};

use irmill_analysis::floats::Classes;
use irmill_ir::{
    Align, AttachmentKind, Block, Flags, Func, Head, Inst, Intrinsic, MdId, Opcode, Predicate, TypeId, Value,
};
use smallvec::SmallVec;

use super::target::lane_bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Inputs = SmallVec<[NodeId; 4]>;
pub type Mask = SmallVec<[u16; 8]>;

/// Where a node's instruction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Before(Inst),
    /// Ahead of a vector loop.
    Setup,
    /// In a vector loop's copy of a block.
    Body(Block),
    /// In a vector loop, ahead of the test that may end it early, and behind that.
    Test,
    Passed,
    /// After a vector loop.
    Finish,
}

/// What a load or store keeps of those that it stands for.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub align: Align,
    pub type_tag: MdId,
}

impl Memory {
    /// For an access that may touch bytes that no scalar one did.
    pub const UNKNOWN: Self = Self { align: Align::ONE, type_tag: MdId::NULL };

    /// For an access that starts where `first` does, and covers `others` too.
    pub fn of(func: &Func, first: Inst, mut others: impl Iterator<Item = Inst>) -> Self {
        let tag = |inst| func.attached(inst, AttachmentKind::TBAA);
        let type_tag = tag(first).filter(|&ours| others.all(|other| tag(other) == Some(ours)));
        Self { align: func.head(first).align(), type_tag: type_tag.unwrap_or_default() }
    }
}

#[derive(Clone, Debug)]
pub enum Op {
    /// A value that the function has.
    Value(Value),
    /// A value that is supplied before the graph is emitted.
    Pending,
    /// The bits of a scalar integer or float.
    Const(u64),
    /// The address of a stack slot that holds any one lane.
    Spare,
    /// A pure instruction in each lane. The head's type is not used.
    Apply(Head),
    /// A pure intrinsic in each lane, or one that reduces a vector.
    Call(Intrinsic, Flags),
    /// Whether each float is of one of these classes.
    IsClass(Classes),
    /// Its input as it is. That may be computed in narrower lanes and then extended, if its values fit.
    Same,
    Splat,
    /// One scalar input for each lane.
    Build,
    Extract(u32),
    /// How many lanes of a mask are set, or the sum of a vector of bytes.
    Count,
    /// For a mask of eight lanes, the numbers of those that are set, and then any.
    SetLanes,
    /// `[table, indices]`: for each index, that lane of the table.
    Lookup,
    /// One input, or two of one type.
    Shuffle(Mask),
    /// `[address]` or `[address, mask]`
    Load(Memory),
    /// `[value, address]` or `[value, address, mask]`
    Store(Memory),
    /// `[value, address, mask]`: a loop over the mask's set lanes. A scalar address moves by this many bytes a lane.
    StoreEach(Memory, i64),
    /// Each input comes from the block of the place at the same position.
    Phi(SmallVec<[Place; 2]>),
}

impl Op {
    /// The operation that does in each lane what an instruction does, and the instruction's operands for it.
    pub fn lanewise<'f>(func: &'f Func, inst: Inst) -> Option<(Self, &'f [Value])> {
        let (head, operands) = (func.head(inst), func.operands(inst));
        let (op, operands) = match head.op {
            Opcode::FRem | Opcode::AddrSpaceCast => return None,
            op if op.is_binary() || op.is_cast() || op.is_compare() => (Self::Apply(head), operands),
            Opcode::FNeg | Opcode::Select | Opcode::Freeze | Opcode::Gep => (Self::Apply(head), operands),
            Opcode::Call if works_by_lane(func.intrinsic(inst)) && !func.call(inst).has_bundles() => {
                (Self::Call(func.intrinsic(inst), head.flags), &operands[1..])
            }
            _ => return None,
        };
        let has_lanes = lane_bits(head.ty) > 0 && operands.iter().all(|&operand| lane_bits(func.ty(operand)) > 0);
        has_lanes.then_some((op, operands))
    }

    /// Whether an operand is a switch that stays scalar.
    pub fn is_immediate(&self, index: usize) -> bool {
        index == 1 && matches!(self, Self::Call(Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz, _))
    }

    pub fn opcode(&self) -> Opcode {
        if let Self::Apply(head) = self { head.op } else { Opcode::None }
    }

    /// The lanewise operation that can stand for both, with the flags that both have.
    pub fn shared_with(self, other: &Self) -> Option<Self> {
        match (&self, other) {
            (Self::Apply(ours), Self::Apply(theirs))
                if ours.with_flags(theirs.flags).with_type(theirs.ty) == *theirs =>
            {
                Some(theirs.flags)
            }
            (Self::Call(ours, _), &Self::Call(theirs, flags)) if *ours == theirs => Some(flags),
            _ => None,
        }
        .map(|flags| self.without(!flags))
    }

    pub fn without(self, dropped: Flags) -> Self {
        match self {
            Self::Apply(head) => Self::Apply(head.with_flags(head.flags - dropped)),
            Self::Call(kind, flags) => Self::Call(kind, flags - dropped),
            other => other,
        }
    }
}

/// Whether an intrinsic on vectors does in each lane what it does to scalars.
#[inline]
pub fn works_by_lane(kind: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(kind, Abs | SMax | SMin | UMax | UMin | Ctpop | Ctlz | Cttz | Bswap | BitReverse | Fshl | Fshr)
        || matches!(kind, SAddSat | UAddSat | SSubSat | USubSat | Fabs | Sqrt | Fma | FMulAdd | MinNum | MaxNum)
        || matches!(kind, Minimum | Maximum | CopySign | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven)
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    /// The type in each lane of the result, or of what is stored.
    pub lane: TypeId,
    /// One for a scalar. A vector may be wider than a register.
    pub lanes: u32,
    pub inputs: Inputs,
    pub place: Place,
    /// The source location, where it is not that of the place.
    pub location: MdId,
}

impl Node {
    pub fn bits(&self) -> u32 {
        lane_bits(self.lane) * self.lanes
    }
}

/// Operations on vectors and on the scalars around them. Every cycle passes through a phi, whose inputs are set last.
/// Loads and stores at one place run in the order in which they were added.
#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    /// The stores, and the nodes whose results are wanted.
    roots: SmallVec<[NodeId; 8]>,
    /// Loads that run before all stores at their place, whenever they were added.
    pub early_loads: Vec<NodeId>,
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Drops the latest nodes, which nothing else may name.
    pub fn truncate(&mut self, len: usize) {
        self.nodes.truncate(len);
    }

    pub fn with_capacity(nodes: usize) -> Self {
        Self { nodes: Vec::with_capacity(nodes), ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.roots.clear();
        self.early_loads.clear();
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The nodes that a root depends on, in the order in which they were added.
    pub fn live(&self) -> Vec<NodeId> {
        let (mut is_live, mut found, mut len) = (vec![false; self.len()], vec![NodeId(0); self.len() + 1], 0);
        // Whether a node is new is hard to predict, so it is always pushed, and the push may not count.
        let mut needed = &self.roots[..];
        loop {
            for &id in needed {
                found[len] = id;
                len += usize::from(!std::mem::replace(&mut is_live[id.index()], true));
            }
            let Some(last) = len.checked_sub(1) else { break };
            (needed, len) = (&self[found[last]].inputs, last);
        }
        for id in self.ids() {
            found[len] = id;
            len += usize::from(is_live[id.index()]);
        }
        found.truncate(len);
        found
    }

    /// The live nodes in the order in which they run, each but a phi after its inputs.
    pub fn schedule(&self) -> Vec<NodeId> {
        let mut work = self.live();
        let (mut order, mut is_done) = (Vec::with_capacity(work.len()), vec![false; self.len()]);
        let early: Vec<NodeId> =
            self.early_loads.iter().copied().filter(|load| work.binary_search(load).is_ok()).collect();
        work.reverse();
        work.extend(early.into_iter().rev());
        while let Some(&id) = work.last() {
            let inputs = if matches!(self[id].op, Op::Phi(_)) { &[] } else { &self[id].inputs[..] };
            if let Some(&missing) = inputs.iter().find(|input| !is_done[input.index()]) {
                work.push(missing);
                continue;
            }
            work.pop();
            if !std::mem::replace(&mut is_done[id.index()], true) {
                order.push(id);
            }
        }
        order
    }

    pub fn roots(&self) -> &[NodeId] {
        &self.roots
    }

    pub fn keep(&mut self, id: NodeId) -> NodeId {
        self.roots.push(id);
        id
    }

    pub fn add(&mut self, op: Op, lane: TypeId, lanes: u32, inputs: &[NodeId], place: Place) -> NodeId {
        let inputs = match *inputs {
            [] => Inputs::new(),
            [first] | [first, _] => {
                Inputs::from_buf_and_len([first, inputs[inputs.len() - 1], first, first], inputs.len())
            }
            _ => Inputs::from_slice(inputs),
        };
        self.nodes.push(Node { op, lane, lanes, inputs, place, location: MdId::NULL });
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Adds a node with the type of another.
    pub fn add_like(&mut self, like: NodeId, op: Op, inputs: &[NodeId], place: Place) -> NodeId {
        self.add(op, self[like].lane, self[like].lanes, inputs, place)
    }

    /// A scalar that the function has.
    pub fn scalar(&mut self, func: &Func, value: Value, place: Place) -> NodeId {
        let op = func.as_int(value).map_or(Op::Value(value), |int| Op::Const(int.unsigned() as u64));
        self.add(op, func.ty(value), 1, &[], place)
    }

    pub fn constant(&mut self, ty: TypeId, bits: u64, place: Place) -> NodeId {
        self.add(Op::Const(bits & u64::MAX >> (64 - lane_bits(ty))), ty, 1, &[], place)
    }

    pub fn splat(&mut self, scalar: NodeId, lanes: u32, place: Place) -> NodeId {
        self.add(Op::Splat, self[scalar].lane, lanes, &[scalar], place)
    }

    pub fn build(&mut self, scalars: &[NodeId], place: Place) -> NodeId {
        self.add(Op::Build, self[scalars[0]].lane, scalars.len() as u32, scalars, place)
    }

    pub fn extract(&mut self, vector: NodeId, lane: u32, place: Place) -> NodeId {
        match self[vector].op {
            Op::Splat => self[vector].inputs[0],
            Op::Build => self[vector].inputs[lane as usize],
            _ => self.add(Op::Extract(lane), self[vector].lane, 1, &[vector], place),
        }
    }

    pub fn binary(&mut self, op: Opcode, left: NodeId, right: NodeId, place: Place) -> NodeId {
        self.add_lanewise(
            Op::Apply(Head::new(op, TypeId::VOID)),
            self[left].lane,
            self[left].lanes,
            &[left, right],
            place,
        )[0]
    }

    pub fn extract_at(&mut self, vector: NodeId, lane: NodeId, place: Place) -> NodeId {
        self.add(
            Op::Apply(Head::new(Opcode::ExtractElement, TypeId::VOID)),
            self[vector].lane,
            1,
            &[vector, lane],
            place,
        )
    }

    pub fn compare(&mut self, predicate: Predicate, left: NodeId, right: NodeId, place: Place) -> NodeId {
        self.add(Op::Apply(Head::compare(predicate, TypeId::I1)), TypeId::I1, self[left].lanes, &[left, right], place)
    }

    pub fn freeze(&mut self, input: NodeId, place: Place) -> NodeId {
        self.add_like(input, Op::Apply(Head::new(Opcode::Freeze, TypeId::VOID)), &[input], place)
    }

    /// Whether any lane is true, whatever others are poison.
    pub fn any(&mut self, mask: NodeId, place: Place) -> NodeId {
        let mask = self.freeze(mask, place);
        self.add(Op::Call(Intrinsic::ReduceOr, Flags::NONE), TypeId::I1, 1, &[mask], place)
    }

    pub fn select(&mut self, condition: NodeId, arms: [NodeId; 2], place: Place) -> NodeId {
        let op = Op::Apply(Head::new(Opcode::Select, TypeId::VOID));
        self.add_lanewise(op, self[arms[0]].lane, self[arms[0]].lanes, &[condition, arms[0], arms[1]], place)[0]
    }

    /// A cast to the node's own type is the node.
    pub fn cast(&mut self, op: Opcode, source: NodeId, lane: TypeId, place: Place) -> NodeId {
        if self[source].lane == lane {
            return source;
        }
        self.add(Op::Apply(Head::new(op, lane)), lane, self[source].lanes, &[source], place)
    }

    /// Adds to an integer, or moves a pointer by a number of bytes.
    pub fn advance(&mut self, start: NodeId, step: NodeId, place: Place) -> NodeId {
        match (self[start].lane, self.as_constant(step)) {
            (_, Some(0)) => start,
            (TypeId::PTR, _) => {
                let head = Head::new(Opcode::Gep, TypeId::PTR).with_element(TypeId::I8);
                self.add_like(start, Op::Apply(head), &[start, step], place)
            }
            _ => self.binary(Opcode::Add, start, step, place),
        }
    }

    pub fn offset(&mut self, address: NodeId, bytes: i64, place: Place) -> NodeId {
        let bytes = self.constant(TypeId::I64, bytes as u64, place);
        self.advance(address, bytes, place)
    }

    /// A shuffle that takes its first input as it is adds nothing.
    pub fn shuffle(&mut self, inputs: &[NodeId], mask: impl IntoIterator<Item = u32>, place: Place) -> NodeId {
        let (mask, first): (Mask, _) = (mask.into_iter().map(|lane| lane as u16).collect(), &self[inputs[0]]);
        if mask.iter().copied().eq(0..first.lanes as u16) {
            return inputs[0];
        }
        let (lane, lanes) = (first.lane, mask.len() as u32);
        self.add(Op::Shuffle(mask), lane, lanes, inputs, place)
    }

    /// A vector with its lanes the other way round.
    pub fn reverse(&mut self, vector: NodeId, place: Place) -> NodeId {
        self.unreversed(vector).unwrap_or_else(|| self.shuffle(&[vector], (0..self[vector].lanes).rev(), place))
    }

    /// The node that is this one reversed, if that is at hand.
    pub fn unreversed(&self, id: NodeId) -> Option<NodeId> {
        let Node { op, lanes, inputs, .. } = &self[id];
        match op {
            Op::Shuffle(mask)
                if self[inputs[0]].lanes == *lanes && mask.iter().copied().eq((0..*lanes as u16).rev()) =>
            {
                Some(inputs[0])
            }
            _ => (*lanes == 1 || matches!(op, Op::Splat)).then_some(id),
        }
    }

    /// Adds a lanewise operation. If its inputs are reversed, its result is instead, so that the reversals of a loop
    /// that runs backwards meet and cancel. Also gives the operation itself.
    pub fn add_lanewise(&mut self, op: Op, lane: TypeId, lanes: u32, inputs: &[NodeId], place: Place) -> [NodeId; 2] {
        let is_reversed = |&input: &NodeId| self.unreversed(input).is_some_and(|source| source != input);
        let turn = || inputs.iter().map(|&input| self.unreversed(input)).collect::<Option<Inputs>>();
        let Some(turned) = (lanes > 1 && inputs.iter().any(is_reversed)).then(turn).flatten() else {
            return [self.add(op, lane, lanes, inputs, place); 2];
        };
        let operation = self.add(op, lane, lanes, &turned, place);
        [self.reverse(operation, place), operation]
    }

    /// A shuffle of any power of two of inputs, which are joined in pairs first.
    pub fn shuffle_many(&mut self, inputs: &[NodeId], mask: impl IntoIterator<Item = u32>, place: Place) -> NodeId {
        let mut parts = Inputs::from_slice(inputs);
        while parts.len() > 2 {
            parts = parts.chunks(2).map(|pair| self.shuffle(pair, 0..2 * self[pair[0]].lanes, place)).collect();
        }
        self.shuffle(&parts, mask, place)
    }

    /// `inputs` are as [`Op::Store`] lists them.
    pub fn store(&mut self, memory: Memory, inputs: &[NodeId], place: Place) -> NodeId {
        let store = self.add_like(inputs[0], Op::Store(memory), inputs, place);
        self.keep(store)
    }

    pub fn phi(&mut self, lane: TypeId, lanes: u32, place: Place) -> NodeId {
        self.add(Op::Phi(SmallVec::new()), lane, lanes, &[], place)
    }

    pub fn add_incoming(&mut self, phi: NodeId, input: NodeId, from: Place) {
        let Node { op: Op::Phi(sources), inputs, .. } = &mut self[phi] else { unreachable!("not a phi") };
        sources.push(from);
        inputs.push(input);
    }

    /// The bits of an integer constant that all lanes hold.
    pub fn as_constant(&self, id: NodeId) -> Option<u64> {
        match self[id].op {
            Op::Const(bits) => Some(bits),
            Op::Splat => self.as_constant(self[id].inputs[0]),
            _ => None,
        }
    }

    pub fn is_constant(&self, id: NodeId) -> bool {
        match self[id].op {
            Op::Const(_) => true,
            Op::Value(value) => value.is_const() && value.as_global().is_none(),
            Op::Splat | Op::Build => self[id].inputs.iter().all(|&input| self.is_constant(input)),
            _ => false,
        }
    }
}
