//! The dominator tree, by the Semi-NCA algorithm, with interval numbers for constant-time queries.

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
    has_cycle: bool,
}

impl DomTree {
    pub fn new(body: &Body) -> Self {
        let mut nodes = vec![UNREACHABLE; body.block_rows()];
        // Most functions are one block.
        if body.successors(body.entry()).next().is_none() {
            nodes[body.entry().index()] = Node { position: 0, start: 0, size: 1, ..UNREACHABLE };
            return Self {
                nodes,
                reverse_postorder: vec![body.entry()],
                preorder: vec![body.entry()],
                has_cycle: false,
            };
        }
        let mut search = Search::run(body);
        search.find_dominators();
        let Search { vertices, mut postorder, has_cycle, .. } = search;
        for vertex in &vertices[1..] {
            nodes[vertex.block.index()].parent = vertices[vertex.dominator as usize].block.0;
        }
        for block in &postorder {
            nodes[block.index()].size += 1;
            let Node { parent, size, .. } = nodes[block.index()];
            if parent != NONE {
                nodes[parent as usize].size += size;
            }
        }
        // Until the last step, `position` is the next free place in each node's interval.
        postorder.reverse();
        let mut preorder = postorder.clone();
        for &block in &postorder {
            let node = nodes[block.index()];
            let (start, depth) = nodes.get_mut(node.parent as usize).map_or((0, 0), |parent| {
                parent.position += node.size;
                (parent.position - node.size, parent.depth + 1)
            });
            nodes[block.index()] = Node { start, depth, position: start + 1, ..node };
            preorder[start as usize] = block;
        }
        for (position, block) in (0..).zip(&postorder) {
            nodes[block.index()].position = position;
        }
        Self { nodes, reverse_postorder: postorder, preorder, has_cycle }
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
        self.has_cycle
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

/// A block as the depth-first search found it. All numbers are positions in that order.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    /// The parent in the search, until the immediate dominator is known.
    dominator: u32,
    /// An ancestor in the forest that path compression shortens.
    ancestor: u32,
    semi: u32,
    /// The least `semi` on the compressed path.
    least: u32,
    /// The head of a list in `edges`, which leaves out the edge from the parent.
    first_edge: u32,
}

struct Search {
    vertices: Vec<Vertex>,
    /// The source of an edge, and the next edge with the same target.
    edges: Vec<[u32; 2]>,
    postorder: Vec<Block>,
    has_cycle: bool,
}

impl Search {
    fn run(body: &Body) -> Self {
        let blocks = body.block_rows();
        let mut search = Self {
            vertices: Vec::with_capacity(blocks),
            edges: Vec::with_capacity(blocks),
            postorder: Vec::with_capacity(blocks),
            has_cycle: false,
        };
        // For each block, its number and whether it is on the stack.
        let mut states = vec![(NONE, false); blocks];
        let mut stack = Vec::with_capacity(blocks.min(64));
        let mut found = Some((body.entry(), 0));
        loop {
            if let Some((block, parent)) = found.take() {
                let number = search.vertices.len() as u32;
                states[block.index()] = (number, true);
                search.vertices.push(Vertex {
                    block,
                    dominator: parent,
                    ancestor: parent,
                    semi: parent,
                    least: number,
                    first_edge: NONE,
                });
                // Last successor first, so that reverse postorder has the first one first.
                stack.push((block, number, body.successors(block).rev()));
            }
            let Some((block, number, successors)) = stack.last_mut() else { return search };
            match successors.next().map(|next| (next, states[next.index()])) {
                Some((next, (NONE, _))) => found = Some((next, *number)),
                Some((_, (target, on_stack))) => {
                    search.has_cycle |= on_stack;
                    let first = &mut search.vertices[target as usize].first_edge;
                    search.edges.push([*number, std::mem::replace(first, search.edges.len() as u32)]);
                }
                None => {
                    states[block.index()].1 = false;
                    search.postorder.push(*block);
                    stack.pop();
                }
            }
        }
    }

    fn find_dominators(&mut self) {
        let mut path = Vec::new();
        for number in (1..self.vertices.len()).rev() {
            let Vertex { mut semi, first_edge: mut edge, .. } = self.vertices[number];
            while let Some(&[source, next]) = self.edges.get(edge as usize) {
                semi = semi.min(self.least_semi(source, number as u32, &mut path));
                edge = next;
            }
            (self.vertices[number].semi, self.vertices[number].least) = (semi, semi);
        }
        // The forest is no longer needed. `ancestor` now skips up the finished tree, and `least` is the depth there.
        let tree = &mut self.vertices;
        (tree[0].ancestor, tree[0].least) = (0, 0);
        for number in 1..tree.len() {
            let Vertex { mut dominator, semi, .. } = tree[number];
            while dominator > semi {
                let above = tree[dominator as usize];
                dominator = if above.ancestor > semi { above.ancestor } else { above.dominator };
            }
            // Two skips of equal length make one, so any ancestor is a logarithmic number of steps away.
            let parent = tree[dominator as usize];
            let skipped = tree[parent.ancestor as usize];
            let doubles = parent.least - skipped.least == skipped.least - tree[skipped.ancestor as usize].least;
            let ancestor = if doubles { skipped.ancestor } else { dominator };
            tree[number] = Vertex { dominator, ancestor, least: parent.least + 1, ..tree[number] };
        }
    }

    /// The least semidominator on the path from `source` up through the vertices numbered above `current`.
    fn least_semi(&mut self, source: u32, current: u32, path: &mut Vec<u32>) -> u32 {
        let mut top = source;
        while top > current && self.vertices[top as usize].ancestor > current {
            path.push(top);
            top = self.vertices[top as usize].ancestor;
        }
        let Vertex { ancestor, mut least, .. } = self.vertices[top as usize];
        while let Some(below) = path.pop() {
            let vertex = &mut self.vertices[below as usize];
            least = least.min(vertex.least);
            (vertex.ancestor, vertex.least) = (ancestor, least);
        }
        least
    }
}
