//! Interleaves the vectors of a group of stores, with as few shuffles as it can. See [`interleave`].

use irmill_ir::{Head, Opcode, TypeId};
use smallvec::SmallVec;

use super::accesses::Access;
use crate::vectorize::graph::{Graph, Inputs, Memory, Node, NodeId, Op, Place};
use crate::vectorize::target::lane_bits;

/// How many levels of operations a shuffle is moved through.
const MAX_DEPTH: u32 = 5;

/// A member of a group of loads, with its address in the first lane.
pub struct Field<'a> {
    pub node: NodeId,
    pub access: &'a Access,
    pub address: NodeId,
}

/// A vector with the first lane of each part, then the second of each, and so on.
///
/// Where the parts do the same to the members of a group of loads, that is done to the wide load instead, and the
/// shuffles at both ends cancel.
pub fn interleave(graph: &mut Graph, parts: &[NodeId], fields: &[Field], place: Place) -> NodeId {
    zip(graph, parts, fields, place, MAX_DEPTH).unwrap_or_else(|| shuffle_together(graph, parts, place))
}

fn shuffle_together(graph: &mut Graph, parts: &[NodeId], place: Place) -> NodeId {
    let (factor, lanes, mut parts) = (parts.len() as u32, graph[parts[0]].lanes, Inputs::from_slice(parts));
    parts.resize(parts.len().next_power_of_two(), parts[0]);
    graph.shuffle_many(&parts, (0..lanes * factor).map(|position| position % factor * lanes + position / factor), place)
}

/// One load for neighbouring fields that leave no gap, though they came from different groups.
fn load_again(graph: &mut Graph, parts: &[NodeId], fields: &[Field], place: Place) -> Option<NodeId> {
    let field_of = |part: NodeId| fields.iter().find(|field| field.node == part);
    let &Field { node, access: first, address } = field_of(parts[0])?;
    let follows = |(position, &part)| {
        field_of(part).and_then(|field| field.access.distance_from(first)) == Some(position * first.size)
    };
    let (lane, lanes) = (graph[node].lane, graph[node].lanes * parts.len() as u32);
    (first.stride == Some(first.size * parts.len() as i64) && (0..).zip(parts).all(follows))
        .then(|| graph.add(Op::Load(Memory::UNKNOWN), lane, lanes, &[address], place))
}

/// Where only some parts apply an invariant to their field, lets the others do so with one that changes nothing.
fn with_identities(graph: &mut Graph, parts: &[NodeId]) -> Option<Inputs> {
    let (op, identity) = parts.iter().find_map(|&part| {
        let identity = match graph[part].op.opcode() {
            Opcode::Add | Opcode::Sub | Opcode::Or | Opcode::Xor | Opcode::Shl | Opcode::LShr | Opcode::AShr => 0,
            Opcode::Mul => 1,
            Opcode::And => u64::MAX >> (64 - lane_bits(graph[part].lane)),
            _ => return None,
        };
        (graph[graph[part].inputs[1]].place == Place::Setup).then_some((graph[part].op.opcode(), identity))
    })?;
    if parts.iter().all(|&part| graph[part].op.opcode() == op) {
        return None;
    }
    let pad = |&part: &NodeId| {
        let Node { lane, lanes, place, .. } = graph[part];
        if graph[part].op.opcode() == op {
            return part;
        }
        let scalar = graph.constant(lane, identity, Place::Setup);
        let inputs = [part, graph.splat(scalar, lanes, Place::Setup)];
        graph.add(Op::Apply(Head::new(op, TypeId::VOID)), lane, lanes, &inputs, place)
    };
    Some(parts.iter().map(pad).collect())
}

fn zip(graph: &mut Graph, parts: &[NodeId], fields: &[Field], place: Place, depth: u32) -> Option<NodeId> {
    let (first, factor) = (graph[parts[0]].clone(), parts.len() as u32);
    let nodes = || parts.iter().map(|&part| &graph[part]);
    if first.lanes == 1 || nodes().any(|node| (node.lane, node.lanes) != (first.lane, first.lanes)) {
        return None;
    }
    if nodes().all(|node| node.place == Place::Setup) {
        let is_alike = |&part: &NodeId| {
            part == parts[0] || graph.as_constant(part).is_some_and(|bits| graph.as_constant(parts[0]) == Some(bits))
        };
        if matches!(first.op, Op::Splat) && parts.iter().all(is_alike) {
            return Some(graph.splat(first.inputs[0], first.lanes * factor, Place::Setup));
        }
        return Some(shuffle_together(graph, parts, Place::Setup));
    }
    let positions = 0..first.lanes * factor;
    if parts.iter().all(|&part| part == parts[0]) {
        return Some(graph.shuffle(&parts[..1], positions.map(|position| position / factor), place));
    }
    if let Some(padded) = with_identities(graph, parts) {
        return zip(graph, &padded, fields, place, depth);
    }
    if matches!(first.op, Op::Shuffle(_)) {
        let mask_of = |&part: &NodeId| match &graph[part].op {
            Op::Shuffle(mask) if graph[part].inputs == first.inputs => Some(mask.clone()),
            _ => None,
        };
        let Some(masks) = parts.iter().map(mask_of).collect::<Option<SmallVec<[_; 4]>>>() else {
            return load_again(graph, parts, fields, place);
        };
        let mask = positions.map(|position| masks[(position % factor) as usize][(position / factor) as usize].into());
        return Some(graph.shuffle(&first.inputs, mask, place));
    }
    let nodes = || parts.iter().map(|&part| &graph[part]);
    let op = nodes().try_fold(first.op.clone(), |op, node| op.shared_with(&node.op))?;
    // Only a divisor that all lanes share becomes a product.
    let divisor = |node: &Node| node.op.opcode().is_int_division().then(|| graph.as_constant(node.inputs[1]));
    if nodes().any(|node| node.inputs.len() != first.inputs.len() || divisor(node) != divisor(&first)) {
        return None;
    }
    let mut inputs = Inputs::new();
    for index in 0..first.inputs.len() {
        let column: Inputs = parts.iter().map(|&part| graph[part].inputs[index]).collect();
        let is_one_scalar = graph[column[0]].lanes == 1 && column.iter().all(|&input| input == column[0]);
        inputs.push(if is_one_scalar { column[0] } else { zip(graph, &column, fields, place, depth.checked_sub(1)?)? });
    }
    let node = graph.add(op, first.lane, first.lanes * factor, &inputs, place);
    graph[node].location = first.location;
    Some(node)
}
