//! Finds the definition of a variable that reaches a block, by dominance. Where definitions meet, a phi is made the
//! first time that it is asked for, so the work grows with the definitions and uses, not with the blocks between them.

use irmill_ir::{Block, DomTree, Func, Inst, TypeId, Value};
use smallvec::SmallVec;

const END: u32 = u32::MAX;

/// A block that defines the variable, or where definitions meet.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    /// The block's place in the tree's preorder.
    start: u32,
    /// The nearest site that dominates this one.
    parent: u32,
    merges: bool,
    phi: Value,
    /// The block's own last definition.
    defined: Value,
}

pub(super) struct Reaching<'a> {
    dom: &'a DomTree,
    /// By block, the head of its dominance frontier in `frontiers`. Empty until a variable needs it.
    first_frontier: Vec<u32>,
    frontiers: Vec<(Block, u32)>,
    /// By block, its index in `sites`, if that site is for this block.
    site_of: Vec<u32>,
    sites: Vec<Site>,
    /// The phis made for the current variable.
    pub phis: Vec<Inst>,
    ty: TypeId,
}

impl<'a> Reaching<'a> {
    pub fn new(dom: &'a DomTree) -> Self {
        let (first_frontier, frontiers, site_of, sites, phis) = Default::default();
        Self { dom, first_frontier, frontiers, site_of, sites, phis, ty: TypeId::VOID }
    }

    /// Starts a variable, given its last definition in each block that has one. Elsewhere it is undefined.
    pub fn start(&mut self, func: &Func, ty: TypeId, definitions: &[(Block, Value)]) {
        if self.first_frontier.is_empty() {
            self.find_frontiers(func);
        }
        self.ty = ty;
        self.sites.clear();
        self.phis.clear();
        definitions.iter().for_each(|&(block, value)| self.site(block).defined = value);
        let mut next = 0;
        while let Some(site) = self.sites.get(next) {
            let mut link = self.first_frontier[site.block.index()];
            while let Some(&(block, rest)) = self.frontiers.get(link as usize) {
                (self.site(block).merges, link) = (true, rest);
            }
            next += 1;
        }
        self.sites.sort_unstable_by_key(|site| site.start);
        for index in 0..self.sites.len() {
            self.sites[index].parent = self.enclosing((index as u32).wrapping_sub(1), self.sites[index].block);
        }
    }

    pub fn value_at_start(&mut self, func: &mut Func, block: Block) -> Value {
        let mut unfilled = self.phis.len();
        let value = self.value(func, block, false);
        while let Some(&phi) = self.phis.get(unfilled) {
            for from in func.predecessors(func.block_of(phi)).collect::<SmallVec<[Block; 8]>>() {
                let incoming = self.value(func, from, true);
                func.add_incoming(phi, incoming, from);
            }
            unfilled += 1;
        }
        value
    }

    fn value(&mut self, func: &mut Func, block: Block, at_end: bool) -> Value {
        let start = self.dom.preorder_position(block);
        let mut index =
            self.enclosing((self.sites.partition_point(|site| site.start <= start) as u32).wrapping_sub(1), block);
        while let Some(site) = self.sites.get_mut(index as usize) {
            if (at_end || site.block != block) && !site.defined.is_none() {
                return site.defined;
            }
            if site.merges {
                if site.phi.is_none() {
                    let phi = func.add_phi(site.block, self.ty);
                    site.phi = phi.into();
                    self.phis.push(phi);
                }
                return site.phi;
            }
            index = site.parent;
        }
        func.module.undef(self.ty)
    }

    /// The first site from `index` upwards that dominates the block.
    fn enclosing(&self, mut index: u32, block: Block) -> u32 {
        while let Some(site) = self.sites.get(index as usize).filter(|site| !self.dom.dominates(site.block, block)) {
            index = site.parent;
        }
        index
    }

    fn site(&mut self, block: Block) -> &mut Site {
        let index = &mut self.site_of[block.index()];
        if self.sites.get(*index as usize).is_none_or(|site| site.block != block) {
            *index = self.sites.len() as u32;
            let start = self.dom.preorder_position(block);
            self.sites.push(Site { block, start, parent: END, merges: false, phi: Value::NONE, defined: Value::NONE });
        }
        &mut self.sites[*index as usize]
    }

    /// A merge is in the frontier of each block from its predecessors up to, but without, its dominator.
    fn find_frontiers(&mut self, func: &Func) {
        self.first_frontier = vec![END; func.block_rows()];
        self.site_of = vec![END; func.block_rows()];
        for &merge in self.dom.reverse_postorder().iter().filter(|&&block| func.predecessor_count(block) > 1) {
            for from in func.predecessors(merge) {
                for block in std::iter::successors(Some(from), |&block| self.dom.parent(block)) {
                    let first = &mut self.first_frontier[block.index()];
                    if Some(block) == self.dom.parent(merge)
                        || self.frontiers.get(*first as usize).is_some_and(|&(listed, _)| listed == merge)
                    {
                        break;
                    }
                    let rest = std::mem::replace(first, self.frontiers.len() as u32);
                    self.frontiers.push((merge, rest));
                }
            }
        }
    }
}
