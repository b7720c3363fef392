//! The order in which a callee's blocks are weighed and copied.

use irmill_ir::{Block, Body, DomTree};
use smallvec::{SmallVec, smallvec};

/// The reachable blocks in reverse postorder. It spares each caller the callee's dominator tree.
#[derive(Default)]
pub struct Order {
    blocks: SmallVec<[Block; 4]>,
    /// By block. Unreachable ones come last.
    positions: SmallVec<[u32; 4]>,
}

impl Order {
    pub fn of(body: &Body, dom: &DomTree) -> Self {
        let positions = (0..body.block_rows()).map(|block| dom.position(Block::new(block))).collect();
        Self { blocks: SmallVec::from_slice(dom.reverse_postorder()), positions }
    }

    /// For the blocks as freezing will number them.
    pub fn once_frozen(body: &Body, dom: &DomTree) -> Self {
        let mut order = Self { blocks: smallvec![Block::new(0); dom.reverse_postorder().len()], ..Self::default() };
        order.positions.extend(body.blocks().map(|block| dom.position(block)));
        for (number, &position) in order.positions.iter().enumerate() {
            if let Some(block) = order.blocks.get_mut(position as usize) {
                *block = Block::new(number);
            }
        }
        order
    }

    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Whether an edge closes a cycle, or is never taken.
    #[inline]
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.positions[from.index()] >= self.positions[to.index()]
    }
}
