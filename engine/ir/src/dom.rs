//! The dominator tree, with interval numbers for constant-time queries.
//!
//! A block's parent is the nearest common ancestor of its predecessors. One pass in reverse postorder finds that,
//! unless a cycle has several entries; then the pass is repeated until nothing moves.

use std::hint::select_unpredictable;

use crate::{Block, Body, Inst, Opcode, Value};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    depth: u32,
    /// The block's position in reverse postorder; `NONE` if it is unreachable.
    position: u32,
    /// The subtree is `size` blocks of `preorder` from `start`.
    start: u32,
    size: u32,
}

const UNREACHABLE: Node = Node { parent: NONE, depth: 0, position: NONE, start: NONE, size: 0 };

/// Blocks made after the tree count as unreachable.
pub struct DomTree {
    nodes: Vec<Node>,
    reverse_postorder: Vec<Block>,
    preorder: Vec<Block>,
    closing_edges: Vec<[Block; 2]>,
}

impl DomTree {
    pub fn new(body: &Body) -> Self {
        let mut nodes = vec![UNREACHABLE; body.block_rows()];
        let edges = Edges::of(body);
        let order = reverse_postorder(body.entry(), &edges, &mut nodes);
        let (mut tree, closing_edges) = Tree::of(&edges, &order, &nodes);

        // From here on `skip` is the size of a subtree, and then the next free place in its interval.
        tree.0.iter_mut().for_each(|vertex| vertex.skip = 1);
        for position in (1..order.len()).rev() {
            let Vertex { parent, skip: size, .. } = tree.0[position];
            tree.0[parent as usize].skip += size;
        }
        let mut preorder = order.clone();
        let root = Node { position: 0, start: 0, size: std::mem::replace(&mut tree.0[0].skip, 1), ..UNREACHABLE };
        nodes[order[0].index()] = root;
        for (position, &block) in order.iter().enumerate().skip(1) {
            let Vertex { parent, skip: size, depth } = tree.0[position];
            let start = tree.0[parent as usize].skip;
            (tree.0[parent as usize].skip, tree.0[position].skip) = (start + size, start + 1);
            let (parent, position) = (order[parent as usize].0, position as u32);
            (nodes[block.index()], preorder[start as usize]) = (Node { parent, depth, position, start, size }, block);
        }
        Self { nodes, reverse_postorder: order, preorder, closing_edges }
    }

    #[inline]
    fn node(&self, block: Block) -> &Node {
        self.nodes.get(block.index()).unwrap_or(&UNREACHABLE)
    }

    /// The reachable blocks, each before its successors except along edges that close a cycle.
    #[inline]
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The reachable blocks, each followed by all that it dominates. Siblings come in reverse postorder.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The block and all that it dominates, in preorder.
    #[inline]
    pub fn subtree(&self, block: Block) -> &[Block] {
        let node = self.node(block);
        self.preorder.get(node.start as usize..).map_or(&[], |rest| &rest[..node.size as usize])
    }

    /// Whether the reachable blocks hold a cycle, be it a natural loop or not.
    #[inline]
    pub fn has_cycle(&self) -> bool {
        !self.closing_edges.is_empty()
    }

    /// The source and target of each edge that goes against reverse postorder, in that order of their targets.
    #[inline]
    pub fn closing_edges(&self) -> &[[Block; 2]] {
        &self.closing_edges
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).position != NONE
    }

    /// The block's place in reverse postorder. Unreachable blocks come last.
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.node(block).position
    }

    /// The block's place in `preorder`.
    #[inline]
    pub fn preorder_position(&self, block: Block) -> u32 {
        self.node(block).start
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        Some(Block(self.node(block).parent)).filter(|parent| parent.0 != NONE)
    }

    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.node(block).depth
    }

    /// A block dominates itself. An unreachable block neither dominates nor is dominated.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = self.node(above);
        self.node(below).start.wrapping_sub(above.start) < above.size
    }

    /// Whether every path to `block` takes the edge from `from` to `to`, of which there is just one.
    pub fn edge_dominates(&self, body: &Body, from: Block, to: Block, block: Block) -> bool {
        let mut entries = body.predecessors(to).filter(|&other| self.is_reachable(other) && !self.dominates(to, other));
        self.dominates(to, block) && entries.next() == Some(from) && entries.next().is_none()
    }

    /// Whether an instruction put just before `at` could use `value`.
    #[inline]
    pub fn is_available(&self, body: &Body, value: Value, at: Inst) -> bool {
        let Some(def) = value.as_inst() else { return true };
        let (home, block) = (body.block_of(def), body.block_of(at));
        match body.op(def) {
            Opcode::Invoke | Opcode::CallBr => {
                body.successors(home).next().is_some_and(|normal| self.edge_dominates(body, home, normal, block))
            }
            _ if home == block => body.comes_before(def, at),
            _ => self.dominates(home, block),
        }
    }
}

/// The successors of every block, in pairs. Most blocks have just one pair, so walking them takes few branches that
/// could be mispredicted.
struct Edges {
    /// By block, and after those the further pairs of blocks with many successors.
    pairs: Vec<Pair>,
}

#[derive(Clone, Copy)]
struct Pair {
    /// A missing one is the entry, to which no edge counts.
    targets: [u32; 2],
    next: u32,
}

impl Edges {
    fn of(body: &Body) -> Self {
        let entry = body.entry().0;
        let target = |value: Value| select_unpredictable(value.as_block().is_some(), value.payload(), entry);
        let mut pairs = vec![Pair { targets: [entry; 2], next: NONE }; body.block_rows()];
        for block in 0..body.block_rows() {
            let Some(last) = body.last(Block::new(block)) else { continue };
            if !matches!(body.op(last), Opcode::Switch | Opcode::IndirectBr | Opcode::CallBr | Opcode::CatchSwitch) {
                pairs[block].targets = body.last_two(last).map(target);
                continue;
            }
            let (mut successors, mut open) = (body.successors(Block::new(block)).map(|next| next.0), block);
            while let Some(first) = successors.next() {
                pairs[open] = Pair { targets: [first, successors.next().unwrap_or(entry)], next: pairs.len() as u32 };
                open = pairs.len();
                pairs.push(Pair { targets: [entry; 2], next: NONE });
            }
        }
        Self { pairs }
    }

    #[inline(always)]
    fn visit(&self, block: Block, mut visit: impl FnMut(u32)) {
        let mut index = block.0;
        while let Some(&Pair { targets: [first, second], next }) = self.pairs.get(index as usize) {
            visit(first);
            visit(second);
            index = next;
        }
    }
}

/// The reachable blocks. Each is given its `position`.
fn reverse_postorder(entry: Block, edges: &Edges, nodes: &mut [Node]) -> Vec<Block> {
    /// Marks a block on the stack whose successors lie above it.
    const OPEN: u32 = 1 << 31;
    // Each edge puts at most one block on the stack.
    let (mut stack, mut height) = (vec![entry.0; 2 * edges.pairs.len() + 2], 1);
    let (mut order, mut count) = (vec![entry; nodes.len() + 1], 0);
    while height > 0 {
        height -= 1;
        let (block, is_open) = (Block(stack[height] & !OPEN), stack[height] & OPEN != 0);
        order[count] = block;
        count += usize::from(is_open);
        if std::mem::replace(&mut nodes[block.index()].position, 0) == NONE {
            stack[height] |= OPEN;
            height += 1;
            // The last successor is searched first, so that reverse postorder has the first one first.
            edges.visit(block, |next| {
                stack[height] = next;
                height += usize::from(nodes[next as usize].position == NONE);
            });
        }
    }
    order.truncate(count);
    order.reverse();
    (0..).zip(&order).for_each(|(position, block)| nodes[block.index()].position = position);
    order
}

/// All numbers are positions in reverse postorder, so an ancestor's is the lower.
#[derive(Clone, Copy)]
struct Vertex {
    parent: u32,
    /// An ancestor, so placed that any other is a logarithmic number of steps away.
    skip: u32,
    depth: u32,
}

struct Tree(Vec<Vertex>);

impl Tree {
    /// Also gives the edges that close cycles.
    fn of(edges: &Edges, order: &[Block], nodes: &[Node]) -> (Self, Vec<[Block; 2]>) {
        let position = |block: Block| nodes[block.index()].position;
        let (mut tree, mut closing) = (Self(vec![Vertex { parent: NONE, skip: 0, depth: 0 }; order.len()]), Vec::new());
        loop {
            for (from, &block) in (0..).zip(order) {
                tree.attach(from);
                edges.visit(block, |next| {
                    let to = position(Block(next));
                    let parent = &mut tree.0[to as usize].parent;
                    if *parent == NONE {
                        *parent = select_unpredictable(to == 0, NONE, from);
                    } else if to > from {
                        tree.add_edge(from, to);
                    } else {
                        closing.push([block, Block(next)]);
                    }
                });
            }
            closing.sort_unstable_by_key(|&[from, to]| (position(to), position(from)));
            let edges = closing.iter().rev().map(|edge| edge.map(position));
            let sideways = edges.filter(|&[from, to]| tree.add_edge(from, to));
            if sideways.count() == 0 {
                return (tree, closing);
            }
            closing.clear();
        }
    }

    /// Completes a vertex whose parent is known. Two skips of equal length make one.
    #[inline]
    fn attach(&mut self, vertex: u32) {
        let parent = self.0[vertex as usize].parent;
        let Some(&above) = self.0.get(parent as usize) else { return };
        let skipped = self.0[above.skip as usize];
        let doubles = above.depth - skipped.depth == skipped.depth - self.0[skipped.skip as usize].depth;
        let skip = select_unpredictable(doubles, skipped.skip, parent);
        self.0[vertex as usize] = Vertex { parent, skip, depth: above.depth + 1 };
    }

    /// Says whether the target's parent has moved.
    #[inline]
    fn add_edge(&mut self, from: u32, to: u32) -> bool {
        let old = self.0[to as usize].parent;
        let parent = self.common_ancestor(old, from);
        if parent != old {
            self.0[to as usize] = Vertex { parent, skip: parent, ..self.0[to as usize] };
        }
        parent != old
    }

    fn common_ancestor(&self, first: u32, second: u32) -> u32 {
        let (mut early, mut late) = (first.min(second), first.max(second));
        while early != late {
            let Vertex { parent, skip, .. } = self.0[late as usize];
            let above = select_unpredictable(skip >= early, skip, parent);
            (early, late) = (early.min(above), early.max(above));
        }
        early
    }
}
