//! Cuts a graph's vectors into parts that each suit a register. See [`split`].
//!
//! The code generator can do that too, but it keeps narrow values together, and must then shuffle them apart to widen
//! them.

use irmill_ir::{Opcode, TypeId};
use smallvec::{SmallVec, smallvec};

use super::combiner::Combiner;
use super::cost::Prices;
use super::graph::{Graph, Inputs, Memory, Node, NodeId, Op, Place};
use super::target::lane_bits;

/// Cuts each vector of at least half of `lanes` lanes into this many parts. Returns the new graph, and by node what
/// stands for each root and scalar.
pub fn split(old: &Graph, lanes: u32, parts: u32) -> (Graph, Vec<Option<NodeId>>) {
    let mut splitter = Splitter {
        old,
        new: Graph::with_capacity(2 * old.len()),
        parts,
        made: vec![Inputs::new(); old.len()],
        joined: vec![None; old.len()],
    };
    let order = old.schedule();
    for &id in &order {
        let node = &old[id];
        let is_cut = 2 * node.lanes >= lanes && node.lanes.is_multiple_of(2 * parts) && splitter.can_cut(node);
        let first_new = splitter.new.len();
        splitter.made[id.index()] = match node.op {
            Op::Splat if is_cut => smallvec![splitter.part_of(node, 0); parts as usize],
            _ if is_cut => (0..parts).map(|part| splitter.part_of(node, part)).collect(),
            _ => smallvec![splitter.uncut(node)],
        };
        for new in splitter.new.ids().skip(first_new) {
            splitter.new[new].location = node.location;
        }
    }
    for &id in &order {
        let Op::Phi(sources) = &old[id].op else { continue };
        for (part, phi) in (0..).zip(splitter.made[id.index()].clone()) {
            for (&from, &input) in sources.iter().zip(&old[id].inputs) {
                let input = if splitter.is_cut(id) { splitter.part(input, part) } else { splitter.whole(input) };
                splitter.new.add_incoming(phi, input, from);
            }
        }
    }
    for &root in old.roots() {
        splitter.made[root.index()].clone().into_iter().for_each(|id| _ = splitter.new.keep(id));
    }
    (splitter.new, splitter.made.iter().map(|parts| parts.first().copied()).collect())
}

struct Splitter<'g> {
    old: &'g Graph,
    new: Graph,
    parts: u32,
    /// By node, its parts or its one copy.
    made: Vec<Inputs>,
    /// By node, its parts put together again.
    joined: Vec<Option<NodeId>>,
}

impl Splitter<'_> {
    fn can_cut(&self, node: &Node) -> bool {
        match node.op {
            Op::Value(_) | Op::StoreEach(..) | Op::SetLanes => false,
            Op::Lookup => node.bits() / self.parts >= 128,
            _ => true,
        }
    }

    fn is_cut(&self, id: NodeId) -> bool {
        self.made[id.index()].len() > 1
    }

    fn whole(&mut self, id: NodeId) -> NodeId {
        let (node, made) = (&self.old[id], &self.made[id.index()]);
        if let [only] = made[..] {
            return only;
        }
        *self.joined[id.index()].get_or_insert_with(|| self.new.shuffle_many(made, 0..node.lanes, node.place))
    }

    /// A scalar is the same for all parts.
    fn part(&mut self, id: NodeId, part: u32) -> NodeId {
        let (node, lanes) = (&self.old[id], self.old[id].lanes / self.parts);
        match self.made[id.index()][..] {
            [scalar] if node.lanes == 1 => scalar,
            [whole] => self.new.shuffle(&[whole], part * lanes..(part + 1) * lanes, node.place),
            ref parts => parts[part as usize],
        }
    }

    fn part_of(&mut self, node: &Node, part: u32) -> NodeId {
        let lanes = node.lanes / self.parts;
        let own = (part * lanes) as usize..((part + 1) * lanes) as usize;
        let mut inputs: Inputs = match &node.op {
            Op::Phi(_) => return self.new.phi(node.lane, lanes, node.place),
            Op::Shuffle(mask) => return self.shuffle(node, &mask[own]),
            Op::Lookup => smallvec![self.whole(node.inputs[0]), self.part(node.inputs[1], part)],
            Op::Build => node.inputs[own].iter().map(|&input| self.whole(input)).collect(),
            _ => node.inputs.iter().map(|&input| self.part(input, part)).collect(),
        };
        let mut op = node.op.clone();
        let address = usize::from(matches!(op, Op::Store(_)));
        if let Op::Load(Memory { align, .. }) | Op::Store(Memory { align, .. }) = &mut op {
            let bytes = part * lanes * lane_bits(node.lane) / 8;
            *align = align.at_offset(bytes.into());
            inputs[address] = self.new.offset(inputs[address], bytes.into(), node.place);
        }
        self.new.add(op, node.lane, lanes, &inputs, node.place)
    }

    /// Some lanes of a shuffle, from just the parts that they lie in.
    fn shuffle(&mut self, node: &Node, mask: &[u16]) -> NodeId {
        let sources: SmallVec<[(NodeId, u32); 32]> = mask.iter().map(|&lane| self.source(node, lane.into())).collect();
        let lanes = self.new[sources[0].0].lanes;
        if sources.iter().any(|&(source, _)| self.new[source].lanes != lanes) {
            let inputs: Inputs = node.inputs.iter().map(|&input| self.whole(input)).collect();
            return self.new.shuffle(&inputs, mask.iter().map(|&lane| lane.into()), node.place);
        }
        let mut inputs: Inputs = sources.iter().map(|&(source, _)| source).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let position = |source| inputs.iter().position(|&input| input == source).expect("an input") as u32;
        let mask: SmallVec<[u32; 32]> = sources.iter().map(|&(source, lane)| position(source) * lanes + lane).collect();
        inputs.resize(inputs.len().next_power_of_two(), inputs[0]);
        self.new.shuffle_many(&inputs, mask, node.place)
    }

    /// The new node and the lane in it that a shuffle's mask means, looking through mere joins.
    fn source<'n>(&'n self, mut shuffle: &'n Node, mut lane: u32) -> (NodeId, u32) {
        loop {
            let lanes = self.old[shuffle.inputs[0]].lanes;
            let input = shuffle.inputs[(lane / lanes) as usize];
            (shuffle, lane) = (&self.old[input], lane % lanes);
            if !matches!(&shuffle.op, Op::Shuffle(mask) if mask.iter().copied().eq(0..lanes as u16)) {
                let made = &self.made[input.index()];
                let each = lanes / made.len() as u32;
                return (made[(lane / each) as usize], lane % each);
            }
        }
    }

    fn uncut(&mut self, node: &Node) -> NodeId {
        let place: Place = node.place;
        if let Op::Phi(_) = node.op {
            return self.new.phi(node.lane, node.lanes, place);
        }
        let parts = node.inputs.last().map(|last| self.made[last.index()].clone()).filter(|parts| parts.len() > 1);
        match (&node.op, parts) {
            (&Op::Extract(lane), Some(parts)) => {
                let each = self.new[parts[0]].lanes;
                self.new.extract(parts[(lane / each) as usize], lane % each, place)
            }
            (Op::Count, Some(parts)) if self.new[parts[0]].lane == TypeId::I1 => {
                let counts: Inputs =
                    parts.iter().map(|&part| self.new.add(Op::Count, node.lane, 1, &[part], place)).collect();
                self.fold(counts, Combiner::Binary(Opcode::Add), place)
            }
            (&Op::Call(kind, _), Some(parts)) if let Some(combiner) = Combiner::of_reducer(kind) => {
                let combined = self.fold(parts, combiner, place);
                combiner.reduce(&mut self.new, combined, place)
            }
            _ => {
                let inputs: Inputs = node.inputs.iter().map(|&input| self.whole(input)).collect();
                self.new.add(node.op.clone(), node.lane, node.lanes, &inputs, place)
            }
        }
    }

    fn fold(&mut self, mut parts: Inputs, combiner: Combiner, place: Place) -> NodeId {
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|pair| combiner.combine(&mut self.new, pair[0], pair[1], place)).collect();
        }
        parts[0]
    }
}

/// The lanes that each part of a loop's vectors should have, given those with which the narrowest fills a register.
/// Values that are only widened are best loaded piece by piece, while packing or computing them takes whole registers.
pub fn part_lanes(graph: &Graph, prices: &Prices, natural: u32, register_bits: u32) -> u32 {
    let body = || prices.vectors(graph).filter(|node| !matches!(node.place, Place::Setup | Place::Finish));
    let widest = body().map(|node| lane_bits(node.lane)).fold(8, u32::max);
    let wants_whole = |node: &Node| {
        let (bits, source) = (lane_bits(node.lane), || &graph[node.inputs[0]]);
        match node.op {
            Op::Shuffle(_) => bits < 32 || source().op.opcode() == Opcode::Mul,
            Op::Lookup => bits < 32,
            Op::Apply(head) if head.op.is_cast() => node.lane != TypeId::I1 && lane_bits(source().lane) > bits,
            Op::Apply(head) if head.op.is_compare() => (8..widest).contains(&lane_bits(source().lane)),
            Op::Apply(_) | Op::Call(..) => (8..widest).contains(&bits),
            _ => false,
        }
    };
    if body().any(wants_whole) { natural } else { natural.min(register_bits / widest) }
}
