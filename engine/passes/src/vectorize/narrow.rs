//! Computes in narrower lanes what is only truncated, compared or summed in the end. See [`cheapest`].

use irmill_analysis::range::Range;
use irmill_analysis::solver::value_range;
use irmill_ir::{Flags, Func, Head, Int, Intrinsic, Opcode, TypeId};

use super::cost::{Cost, Prices};
use super::graph::{Graph, Inputs, Node, NodeId, Op, Place};
use super::target::{Target, lane_bits};

/// Gives the graph the lane type at which it costs least, and returns its prices. Its nodes keep their meaning.
pub fn cheapest(func: &Func, graph: &mut Graph, target: Target, weight: &impl Fn(Place) -> Cost) -> Prices {
    let mut best = (Prices::of(func, graph, target), None);
    let is_wide = |id: &NodeId, wanted: [Opcode; 2]| graph[*id].lanes > 1 && wanted.contains(&graph[*id].op.opcode());
    let is_term = |id: &NodeId| matches!(graph[*id].op, Op::Same);
    // Without an extension to undo, narrowing a comparison only adds a truncation.
    let extends = graph.ids().any(|id| is_wide(&id, [Opcode::ZExt, Opcode::SExt]));
    let roots: Vec<NodeId> =
        graph.ids().filter(|id| extends && is_wide(id, [Opcode::Trunc, Opcode::ICmp]) || is_term(id)).collect();
    if roots.is_empty() {
        return best.0;
    }
    let (ranges, len) = (ranges(func, graph), graph.len());
    let total = |prices: &Prices, graph: &Graph| prices.total(graph, |node| weight(node.place));
    let mut least = total(&best.0, graph);
    // Gives the roots that it has changed, as they were.
    let narrow = |graph: &mut Graph, lane| -> Vec<(NodeId, Node)> {
        let mut narrower = Narrower { graph, ranges: &ranges, lane, made: vec![None; len] };
        roots.iter().filter_map(|&id| Some((id, narrower.rewrite_root(id)?))).collect()
    };
    for lane in [TypeId::I32, TypeId::I16, TypeId::I8] {
        let changed = narrow(graph, lane);
        if let Some(prices) = (!changed.is_empty()).then(|| Prices::of(func, graph, target))
            && total(&prices, graph) < least
        {
            (least, best) = (total(&prices, graph), (prices, Some(lane)));
        }
        changed.into_iter().for_each(|(id, node)| graph[id] = node);
        graph.truncate(len);
    }
    if let Some(lane) = best.1 {
        narrow(graph, lane);
    }
    best.0
}

/// For each node, the integers that its lanes may hold.
fn ranges(func: &Func, graph: &Graph) -> Vec<Range> {
    let mut ranges: Vec<Range> = Vec::with_capacity(graph.len());
    for id in graph.ids() {
        let (node, width) = (&graph[id], lane_bits(graph[id].lane).max(1));
        let input = |index: usize| ranges[node.inputs[index].index()];
        let any_input = |from| (from..node.inputs.len()).map(input).reduce(Range::union);
        let range = match node.op {
            _ if !func.module.types.is_int(node.lane) => None,
            Op::Const(bits) => Some(Range::exactly(Int::new(width, bits.into()))),
            Op::Value(value) if node.lanes == 1 => value_range(func, value),
            Op::Splat | Op::Build | Op::Shuffle(_) | Op::Same => any_input(0),
            Op::Apply(head) => match head.op {
                Opcode::ZExt | Opcode::SExt | Opcode::Trunc => Some(input(0).resize(width, head.op == Opcode::SExt)),
                Opcode::Select => any_input(1),
                op if op.is_int_binary() => Some(input(0).binary(op, head.flags, input(1))),
                _ => None,
            },
            Op::Call(kind, _) if kind.is_min_max() => {
                let signed = matches!(kind, Intrinsic::SMin | Intrinsic::SMax);
                let pick = if matches!(kind, Intrinsic::SMin | Intrinsic::UMin) { i128::min } else { i128::max };
                let (left, right) = (input(0).bounds(signed), input(1).bounds(signed));
                Some(Range::wrapping(width, pick(left[0], right[0]), pick(left[1], right[1])))
            }
            Op::Call(Intrinsic::Abs, _) => {
                let [low, high] = input(0).bounds(true);
                Some(Range::wrapping(width, 0, low.abs().max(high.abs())))
            }
            _ => None,
        };
        ranges.push(range.filter(|range| !range.is_empty()).unwrap_or(Range::full(width)));
    }
    ranges
}

struct Narrower<'r> {
    graph: &'r mut Graph,
    ranges: &'r [Range],
    lane: TypeId,
    made: Vec<Option<NodeId>>,
}

impl Narrower<'_> {
    fn fit(&self, inputs: &[NodeId], signed: bool) -> bool {
        inputs.iter().all(|input| self.ranges[input.index()].fits(lane_bits(self.lane), signed))
    }

    /// Lets a truncation, comparison or term take narrow inputs, and gives it as it was.
    fn rewrite_root(&mut self, id: NodeId) -> Option<Node> {
        let (node, bits) = (&self.graph[id], lane_bits(self.lane));
        let source = self.graph[node.inputs[0]].lane;
        if lane_bits(source) <= bits || source == TypeId::PTR {
            return None;
        }
        let head = if let Op::Apply(head) = node.op { head } else { Head::new(Opcode::None, source) };
        let op = match head.op {
            Opcode::None if self.fit(&node.inputs, false) => Op::Apply(Head::new(Opcode::ZExt, source)),
            Opcode::None if self.fit(&node.inputs, true) => Op::Apply(Head::new(Opcode::SExt, source)),
            Opcode::Trunc if node.lane == self.lane => Op::Same,
            Opcode::Trunc if lane_bits(node.lane) < bits => Op::Apply(head.with_flags(Flags::NONE)),
            Opcode::ICmp if self.fit(&node.inputs, true) => Op::Apply(head.with_flags(Flags::NONE)),
            Opcode::ICmp if self.fit(&node.inputs, false) => {
                Op::Apply(Head::compare(head.predicate().to_unsigned(), TypeId::I1))
            }
            _ => return None,
        };
        let before = node.clone();
        self.graph[id].op = op;
        self.graph[id].inputs = before.inputs.iter().map(|&input| self.low_bits(input)).collect();
        Some(before)
    }

    /// A node with the low bits of a wider one. It recurses no deeper than the graph's builder did.
    fn low_bits(&mut self, id: NodeId) -> NodeId {
        if self.graph[id].lane == self.lane {
            return id;
        }
        let narrow = self.made[id.index()].unwrap_or_else(|| self.make_low_bits(id));
        self.made[id.index()] = Some(narrow);
        narrow
    }

    /// The saturating operation and its terms, if a node is a sum or difference that is clamped to the narrow type.
    fn as_saturating(&self, mut id: NodeId) -> Option<(Intrinsic, [NodeId; 2])> {
        let (width, bits) = (lane_bits(self.graph[id].lane), lane_bits(self.lane));
        let (mut floor, mut ceiling) = (None, None);
        while let Op::Call(kind, _) = self.graph[id].op {
            let &[inner, bound] = &self.graph[id].inputs[..] else { return None };
            let is_signed = matches!(kind, Intrinsic::SMin | Intrinsic::SMax);
            let limit = if matches!(kind, Intrinsic::SMin | Intrinsic::UMin) { &mut ceiling } else { &mut floor };
            let bound = Int::new(width, self.graph.as_constant(bound)?.into()).signed();
            let orders_alike = is_signed || self.ranges[inner.index()].is_non_negative();
            if !kind.is_min_max() || !orders_alike || limit.replace(bound).is_some() {
                return None;
            }
            id = inner;
        }
        let (op, [low, high]) = (self.graph[id].op.opcode(), self.ranges[id.index()].bounds(true));
        let (&[left, right], Opcode::Add | Opcode::Sub) = (&self.graph[id].inputs[..], op) else { return None };
        let kinds = if op == Opcode::Add {
            [Intrinsic::UAddSat, Intrinsic::SAddSat]
        } else {
            [Intrinsic::USubSat, Intrinsic::SSubSat]
        };
        let clamps_to = |signed: bool| {
            let [least, most] = Range::full(bits).bounds(signed);
            self.fit(&[left, right], signed)
                && floor.map_or(low >= least, |floor| floor == least)
                && ceiling.map_or(high <= most, |ceiling| ceiling == most)
        };
        let signed = [false, true]
            .into_iter()
            .find(|&signed| floor.or(ceiling).is_some() && width > bits && clamps_to(signed))?;
        Some((kinds[usize::from(signed)], [left, right]))
    }

    /// The terms of a difference, if both fit the narrow type without a sign.
    fn unsigned_difference(&self, id: NodeId) -> Option<[NodeId; 2]> {
        let node = &self.graph[id];
        (node.op.opcode() == Opcode::Sub && self.fit(&node.inputs, false)).then(|| [node.inputs[0], node.inputs[1]])
    }

    fn make_low_bits(&mut self, id: NodeId) -> NodeId {
        let (node, lane, bits) = (self.graph[id].clone(), self.lane, lane_bits(self.lane));
        let inputs = &node.inputs[..];
        let is_short_shift = || self.ranges[inputs[1].index()].bounds(false)[1] < bits.into();
        if let Some((kind, terms)) = self.as_saturating(id) {
            let terms = terms.map(|term| self.low_bits(term));
            return self.graph.add(Op::Call(kind, Flags::NONE), lane, node.lanes, &terms, node.place);
        }
        let by_constant =
            || self.graph.as_constant(inputs[1]).is_some_and(|divisor| (1..1 << (bits - 1)).contains(&divisor));
        let plain = |op| Some(Op::Apply(Head::new(op, lane)));
        let op = match node.op {
            Op::Const(value) => return self.graph.constant(lane, value, node.place),
            _ if node.lanes == 1 => None,
            Op::Splat | Op::Build | Op::Shuffle(_) => Some(node.op.clone()),
            Op::Apply(head) => match head.op {
                Opcode::ZExt | Opcode::SExt if lane_bits(self.graph[inputs[0]].lane) <= bits => {
                    return self.graph.cast(head.op, inputs[0], lane, node.place);
                }
                Opcode::ZExt | Opcode::SExt | Opcode::Trunc => return self.low_bits(inputs[0]),
                Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Select => plain(head.op),
                op if op.is_bitwise() => plain(op),
                Opcode::Shl if is_short_shift() => plain(Opcode::Shl),
                Opcode::LShr | Opcode::AShr if is_short_shift() && self.fit(&inputs[..1], false) => plain(Opcode::LShr),
                Opcode::AShr if is_short_shift() && self.fit(&inputs[..1], true) => plain(Opcode::AShr),
                Opcode::UDiv | Opcode::SDiv if by_constant() && self.fit(&inputs[..1], false) => plain(Opcode::UDiv),
                Opcode::URem | Opcode::SRem if by_constant() && self.fit(&inputs[..1], false) => plain(Opcode::URem),
                Opcode::SDiv | Opcode::SRem if by_constant() && self.fit(&inputs[..1], true) => plain(head.op),
                _ => None,
            },
            Op::Call(kind, _) if kind.is_min_max() && self.fit(inputs, true) => Some(node.op.clone()),
            Op::Call(kind, flags) if kind.is_min_max() && self.fit(inputs, false) => {
                let is_min = matches!(kind, Intrinsic::SMin | Intrinsic::UMin);
                Some(Op::Call(if is_min { Intrinsic::UMin } else { Intrinsic::UMax }, flags))
            }
            Op::Call(Intrinsic::Abs, _)
                if !self.fit(&inputs[..1], true)
                    && let Some(terms) = self.unsigned_difference(inputs[0]) =>
            {
                let terms = terms.map(|term| self.low_bits(term));
                let [greater, lesser] = [Intrinsic::UMax, Intrinsic::UMin]
                    .map(|kind| self.graph.add_like(terms[0], Op::Call(kind, Flags::NONE), &terms, node.place));
                return self.graph.binary(Opcode::Sub, greater, lesser, node.place);
            }
            Op::Call(Intrinsic::Abs, _) if self.fit(&inputs[..1], true) => {
                let inputs = [self.low_bits(inputs[0]), self.graph.constant(TypeId::I1, 0, node.place)];
                return self.graph.add(node.op, lane, node.lanes, &inputs, node.place);
            }
            _ => None,
        };
        let Some(op) = op else { return self.graph.cast(Opcode::Trunc, id, lane, node.place) };
        let inputs: Inputs = (inputs.iter())
            .map(|&input| if self.graph[input].lane == TypeId::I1 { input } else { self.low_bits(input) })
            .collect();
        let narrow = self.graph.add(op, lane, node.lanes, &inputs, node.place);
        self.graph[narrow].location = node.location;
        narrow
    }
}
