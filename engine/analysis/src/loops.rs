//! The forest of natural loops. A cycle with several entries is no loop, though it may lie inside one.

use irmill_ir::{AttachmentKind, AttrKind, Block, Body, DomTree, Func, Inst, MdId, Opcode, Value};

/// A loop of one [`Loops`]. Each loop is numbered just before the loops inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);

impl Loop {
    /// The index in side tables of length [`Loops::len`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

const NONE: u32 = u32::MAX;
/// The most levels in a nest that counts as shallow.
const MAX_HEIGHT: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Node {
    parent: u32,
    depth: u32,
    height: u32,
    /// This loop and all inside it.
    loop_count: u32,
    /// The loop is `block_count` blocks of `Loops::blocks` from `first_block`.
    first_block: u32,
    block_count: u32,
}

/// Blocks made after the forest belong to no loop.
#[derive(Default)]
pub struct Loops {
    nodes: Vec<Node>,
    /// For each block, the innermost loop around it.
    innermost: Vec<u32>,
    blocks: Vec<Block>,
    has_irreducible_cycle: bool,
}

impl Loops {
    pub fn new(body: &Body, dom: &DomTree) -> Self {
        if !dom.has_cycle() {
            return Self::default();
        }
        let mut loops = Self { innermost: vec![NONE; body.block_rows()], ..Self::default() };
        let headers = loops.discover(body, dom);
        loops.renumber(dom, &headers);
        loops
    }

    /// Finds the loops from the inside out by walking back from their latches, and returns their headers.
    fn discover(&mut self, body: &Body, dom: &DomTree) -> Vec<Block> {
        let (mut headers, mut work) = (Vec::new(), Vec::new());
        // For each loop, one around it that is known by now, or itself.
        let mut outer: Vec<u32> = Vec::new();
        let entries = |block| body.predecessors(block).filter(|&from| dom.is_reachable(from));
        for edges in dom.closing_edges().chunk_by(|first, second| first[1] == second[1]).rev() {
            let header = edges[0][1];
            for &[from, _] in edges {
                if dom.dominates(header, from) { work.push(from) } else { self.has_irreducible_cycle = true }
            }
            if work.is_empty() {
                continue;
            }
            let id = headers.len() as u32;
            let mut node = Node { parent: NONE, height: 1, loop_count: 1, block_count: 1, ..Node::default() };
            headers.push(header);
            outer.push(id);
            self.innermost[header.index()] = id;
            while let Some(block) = work.pop() {
                let mut inner = self.innermost[block.index()];
                if inner == NONE {
                    self.innermost[block.index()] = id;
                    node.block_count += 1;
                    work.extend(entries(block));
                    continue;
                }
                while outer[inner as usize] != inner {
                    inner = std::mem::replace(&mut outer[inner as usize], id);
                }
                if inner != id {
                    let child = &mut self.nodes[inner as usize];
                    (child.parent, outer[inner as usize]) = (id, id);
                    node.height = node.height.max(child.height + 1);
                    node.loop_count += child.loop_count;
                    node.block_count += child.block_count;
                    work.extend(entries(headers[inner as usize]));
                }
            }
            self.nodes.push(node);
        }
        headers
    }

    /// Numbers the loops in preorder, and gives each a run of blocks.
    fn renumber(&mut self, dom: &DomTree, headers: &[Block]) {
        let found = self.nodes.clone();
        // For each loop as it was found, and last for the function: its number, and its next free number and place.
        let mut cursors = vec![(NONE, 0, 0); found.len() + 1];
        let total = found.iter().filter(|node| node.parent == NONE).map(|node| node.block_count as usize).sum();
        self.blocks.resize(total, Block(0));
        for &block in dom.reverse_postorder() {
            let old = self.innermost[block.index()] as usize;
            let Some(&node) = found.get(old) else { continue };
            if headers[old] == block {
                let around = &mut cursors[found.len().min(node.parent as usize)];
                let (parent, id, first_block) = *around;
                *around = (parent, id + node.loop_count, first_block + node.block_count);
                let depth = self.nodes.get(parent as usize).map_or(1, |parent| parent.depth + 1);
                self.nodes[id as usize] = Node { parent, depth, first_block, ..node };
                cursors[old] = (id, id + 1, first_block);
            }
            let (id, _, place) = &mut cursors[old];
            (self.innermost[block.index()], self.blocks[*place as usize]) = (*id, block);
            *place += 1;
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Whether the function has a cycle that is no natural loop.
    pub fn has_irreducible_cycle(&self) -> bool {
        self.has_irreducible_cycle
    }

    /// Every loop, outer before inner and otherwise in the order of execution.
    #[inline]
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + Clone + use<> {
        (0..self.nodes.len() as u32).map(Loop)
    }

    /// Every loop, inner before outer and otherwise in the order of execution.
    pub fn inside_out(&self) -> Vec<Loop> {
        let mut order: Vec<Loop> = self.all().collect();
        order.sort_by_key(|&id| (id.0 + self.nodes[id.index()].loop_count, std::cmp::Reverse(id)));
        order
    }

    /// The loop and all inside it.
    #[inline]
    pub fn nest(&self, id: Loop) -> impl DoubleEndedIterator<Item = Loop> + Clone + use<> {
        (id.0..id.0 + self.nodes[id.index()].loop_count).map(Loop)
    }

    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        Some(Loop(self.nodes[id.index()].parent)).filter(|parent| parent.0 != NONE)
    }

    /// The loops around a block, from the inside out.
    #[inline]
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> + Clone {
        std::iter::successors(self.innermost(block), |&id| self.parent(id))
    }

    /// One for an outermost loop.
    #[inline]
    pub fn depth(&self, id: Loop) -> u32 {
        self.nodes[id.index()].depth
    }

    #[inline]
    pub fn is_innermost(&self, id: Loop) -> bool {
        self.nodes[id.index()].loop_count == 1
    }

    /// Whether few levels of loops lie inside. Looking at all blocks of every such loop takes linear time.
    #[inline]
    pub fn is_shallow(&self, id: Loop) -> bool {
        self.nodes[id.index()].height <= MAX_HEIGHT
    }

    /// The innermost loop around a block.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block.index()).copied().filter(|&id| id != NONE).map(Loop)
    }

    #[inline]
    pub fn header(&self, id: Loop) -> Block {
        self.blocks[self.nodes[id.index()].first_block as usize]
    }

    /// The loop that a block is the header of.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&id| self.header(id) == block)
    }

    /// The header, then each block before its successors, back edges aside. An inner loop's blocks stand together.
    #[inline]
    pub fn blocks(&self, id: Loop) -> &[Block] {
        let node = &self.nodes[id.index()];
        &self.blocks[node.first_block as usize..][..node.block_count as usize]
    }

    /// Every instruction of the loop, inner loops included.
    #[inline]
    pub fn insts(&self, body: &Body, id: Loop) -> impl Iterator<Item = Inst> + Clone {
        self.blocks(id).iter().flat_map(|&block| body.insts(block))
    }

    /// Whether `inner` is `outer` or lies inside it.
    #[inline]
    pub fn encloses(&self, outer: Loop, inner: Loop) -> bool {
        inner.0.wrapping_sub(outer.0) < self.nodes[outer.index()].loop_count
    }

    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.innermost(block).is_some_and(|inner| self.encloses(id, inner))
    }

    /// Whether a value is defined outside the loop.
    #[inline]
    pub fn is_invariant(&self, body: &Body, id: Loop, value: Value) -> bool {
        value.as_inst().is_none_or(|inst| !self.contains(id, body.block_of(inst)))
    }

    /// The source of each back edge.
    pub fn latches(&self, body: &Body, id: Loop) -> impl Iterator<Item = Block> + Clone {
        body.predecessors(self.header(id)).filter(move |&from| self.contains(id, from))
    }

    /// The source of the only back edge.
    #[inline]
    pub fn latch(&self, body: &Body, id: Loop) -> Option<Block> {
        only(self.latches(body, id))
    }

    /// The source of the only edge into the loop, if it ends in an unconditional branch.
    #[inline]
    pub fn preheader(&self, body: &Body, id: Loop) -> Option<Block> {
        let entries = body.predecessors(self.header(id)).filter(|&from| !self.contains(id, from));
        only(entries).filter(|&from| body.jump_target(from).is_some())
    }

    /// The source and target of each edge that leaves the loop.
    pub fn exits(&self, body: &Body, id: Loop) -> impl Iterator<Item = (Block, Block)> + Clone {
        let edges = self.blocks(id).iter().flat_map(|&from| body.successors(from).map(move |to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(id, to))
    }

    /// Whether an edge from this block of the loop leaves it.
    #[inline]
    pub fn is_exiting(&self, body: &Body, id: Loop, block: Block) -> bool {
        body.successors(block).any(|to| !self.contains(id, to))
    }

    /// Whether the loop holds a cycle that is no natural loop.
    pub fn holds_irreducible_cycle(&self, body: &Body, dom: &DomTree, id: Loop) -> bool {
        let closes_cycle = |from, to| dom.position(to) <= dom.position(from) && !dom.dominates(to, from);
        self.has_irreducible_cycle
            && self.blocks(id).iter().any(|&from| body.successors(from).any(|to| closes_cycle(from, to)))
    }

    /// The `!llvm.loop` node, if all latches have the same one.
    pub fn metadata(&self, func: &Func, id: Loop) -> Option<MdId> {
        let mut nodes = self.latches(func, id).map(|latch| func.attached(func.terminator(latch), AttachmentKind::LOOP));
        let first = nodes.next()?;
        first.filter(|_| nodes.all(|node| node == first))
    }

    /// The name and further operands of each property, such as `llvm.loop.vectorize.width`.
    pub fn properties<'f>(&self, func: &'f Func, id: Loop) -> impl Iterator<Item = (&'f [u8], &'f [MdId])> + use<'f> {
        let metadata = &func.module.metadata;
        let listed = self.metadata(func, id).map_or(&[][..], |hints| metadata.get(hints).refs);
        listed.iter().skip(1).filter_map(|&property| {
            let (&key, operands) = metadata.get(property).refs.split_first()?;
            Some((metadata.get(key).as_string()?, operands))
        })
    }

    pub fn property<'f>(&self, func: &'f Func, id: Loop, name: &str) -> Option<&'f [MdId]> {
        self.properties(func, id).find(|&(key, _)| key == name.as_bytes()).map(|(_, operands)| operands)
    }

    /// Whether running for ever with no side effect would be undefined behaviour.
    pub fn must_progress(&self, func: &Func, id: Loop) -> bool {
        func.has_attr(AttrKind::MustProgress)
            || func.has_attr(AttrKind::WillReturn)
            || self.property(func, id, "llvm.loop.mustprogress").is_some()
    }

    /// Whether every iteration comes to an exit or to the back edge.
    pub(crate) fn runs_through(&self, func: &Func, dom: &DomTree, id: Loop) -> bool {
        self.is_innermost(id)
            && !self.holds_irreducible_cycle(func, dom, id)
            && self.insts(func, id).all(|inst| func.always_continues(inst))
    }

    /// Whether an exit must be taken some day, since the loop may not run for ever without being seen to.
    pub fn must_end(&self, func: &Func, dom: &DomTree, id: Loop) -> bool {
        let is_unseen = |inst| match func.op(inst) {
            Opcode::Store => func.head(inst).is_simple_access(),
            _ => !func.may_write(inst) || func.intrinsic(inst).is_hint(),
        };
        self.must_progress(func, id) && self.runs_through(func, dom, id) && self.insts(func, id).all(is_unseen)
    }
}

fn only(mut blocks: impl Iterator<Item = Block>) -> Option<Block> {
    blocks.next().filter(|_| blocks.next().is_none())
}
