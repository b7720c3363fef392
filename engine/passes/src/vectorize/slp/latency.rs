//! Whether packing would turn a loop's independent chains into one that is slower. See [`waits_longer`].

use irmill_ir::{Intrinsic, Opcode};

use crate::vectorize::cost::Cost;
use crate::vectorize::graph::{Graph, Node, Op, Place};
use crate::vectorize::target::is_float;

/// A cycle in the cost model's units: what could have been issued meanwhile.
const CYCLE: Cost = 4;
/// A simple vector operation takes one cycle on some processors, and two on others.
const VECTOR_STEP: Cost = 6;
/// A shorter chain runs in the shadow of the rest of its loop.
const LONG_CHAIN: Cost = 12 * CYCLE;

/// Whether the longest way from a phi round to a phi takes more time than the scalars did, given their weighted cost.
/// Those take as long as issuing them, or as the same way in scalars.
pub fn waits_longer(graph: &Graph, scalar_cost: Cost, weight: &impl Fn(Place) -> Cost) -> bool {
    let is_phi = |node: &Node| matches!(node.op, Op::Phi(_));
    let mut phis = graph.ids().map(|id| &graph[id]).filter(|node| is_phi(node) && weight(node.place) > 1).peekable();
    if phis.peek().is_none() {
        return false;
    }
    // By node, how long after the phis it is ready in vectors, and would be in scalars.
    let mut ready: Vec<Option<[Cost; 2]>> = vec![None; graph.len()];
    for id in graph.schedule() {
        let (node, [vector, scalar]) = (&graph[id], latencies(&graph[id]));
        let latest = || node.inputs.iter().filter_map(|input| ready[input.index()]).max();
        ready[id.index()] =
            if is_phi(node) { Some([0; 2]) } else { latest().map(|[wide, narrow]| [wide + vector, narrow + scalar]) };
    }
    phis.any(|phi| {
        let [vector, scalar] = phi.inputs.iter().filter_map(|input| ready[input.index()]).max().unwrap_or_default();
        vector >= LONG_CHAIN && 4 * vector > 5 * scalar.max(scalar_cost / weight(phi.place))
    })
}

/// Of a node, and of the scalar that it stands for.
fn latencies(node: &Node) -> [Cost; 2] {
    match node.op {
        Op::Shuffle(_) => [VECTOR_STEP, 0],
        // Two shifts side by side, and then an `or`.
        Op::Call(Intrinsic::Fshl | Intrinsic::Fshr, _) => [2 * VECTOR_STEP, CYCLE],
        _ if is_float(node.lane) => [3 * CYCLE; 2],
        _ if node.op.opcode() == Opcode::Mul => [6 * CYCLE, 3 * CYCLE],
        _ => [VECTOR_STEP, CYCLE],
    }
}
