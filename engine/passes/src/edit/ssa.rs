//! SSA repair: given the definitions of one variable, finds its value anywhere, and adds the phis that takes.
//!
//! A query searches back to the nearest definitions. Every block on the way starts as a merge, and merges with one
//! distinct input are dissolved until none is left. It needs no dominator tree, so the graph may be edited between
//! variables.

use irmill_ir::{Block, Func, Inst, TypeId, Use, Value};

/// What is known of one block, valid if `variable` is the current one.
#[derive(Clone, Copy, Default)]
struct Slot {
    variable: u32,
    /// The block's own last definition.
    defined: Value,
    /// The value at its start. During a query this may be a block, standing for the merge there.
    entering: Value,
}

/// One builder serves any number of variables, one after another.
#[derive(Default)]
pub struct SsaBuilder {
    slots: Vec<Slot>,
    variable: u32,
    ty: TypeId,
    region: Vec<Block>,
    /// The phis made for the current variable.
    pub phis: Vec<Inst>,
    /// How many blocks all queries so far have searched.
    pub searched: usize,
}

impl SsaBuilder {
    /// Starts a variable with no definitions. Where none reaches, it is poison.
    pub fn start(&mut self, func: &Func, ty: TypeId) {
        self.slots.resize(func.block_rows().max(self.slots.len()), Slot::default());
        (self.variable, self.ty) = (self.variable + 1, ty);
        self.phis.clear();
    }

    /// Gives the variable's value at the end of a block. All definitions come before any query.
    pub fn define(&mut self, block: Block, value: Value) {
        self.slot(block).defined = value;
    }

    pub fn value_at_end(&mut self, func: &mut Func, block: Block) -> Value {
        self.slot(block).defined.get().unwrap_or_else(|| self.value_at_start(func, block))
    }

    pub fn value_at_start(&mut self, func: &mut Func, block: Block) -> Value {
        if self.slot(block).entering.is_none() {
            let mut region = std::mem::take(&mut self.region);
            self.search(func, block, &mut region);
            while self.dissolve(func, &region) {}
            self.place_phis(func, &region);
            self.region = region;
        }
        self.slot(block).entering
    }

    /// Makes an operand the variable's value there. A user that is no phi is taken to stand before its block's
    /// definition.
    pub fn rewrite_use(&mut self, func: &mut Func, slot: Use) {
        let block = func.use_block(slot);
        let is_phi = func.op(func.user(slot)) == irmill_ir::Opcode::Phi;
        let value = if is_phi { self.value_at_end(func, block) } else { self.value_at_start(func, block) };
        func.set_use(slot, value);
    }

    #[inline]
    fn slot(&mut self, block: Block) -> &mut Slot {
        let slot = &mut self.slots[block.index()];
        if slot.variable != self.variable {
            *slot = Slot { variable: self.variable, ..Slot::default() };
        }
        slot
    }

    /// Lists the blocks whose entering value is needed and not known, farthest first.
    fn search(&mut self, func: &Func, start: Block, region: &mut Vec<Block>) {
        region.clear();
        region.push(start);
        self.slot(start).entering = start.into();
        let mut next = 0;
        while let Some(&block) = region.get(next) {
            for from in func.predecessors(block) {
                let slot = self.slot(from);
                if slot.defined.is_none() && slot.entering.is_none() {
                    slot.entering = from.into();
                    region.push(from);
                }
            }
            next += 1;
        }
        self.searched += region.len();
        region.reverse();
    }

    /// The value or merge that enters a block, with the path to it shortened.
    #[inline]
    fn entering(&mut self, block: Block) -> Value {
        let mut found = block.value();
        while let Some(next) =
            found.as_block().map(|merge| self.slots[merge.index()].entering).filter(|&next| next != found)
        {
            found = next;
        }
        let mut on_path = block.value();
        while let Some(merge) = on_path.as_block().filter(|_| on_path != found) {
            on_path = std::mem::replace(&mut self.slots[merge.index()].entering, found);
        }
        found
    }

    #[inline]
    fn leaving(&mut self, block: Block) -> Value {
        self.slots[block.index()].defined.get().unwrap_or_else(|| self.entering(block))
    }

    fn dissolve(&mut self, func: &mut Func, region: &[Block]) -> bool {
        let mut changed = false;
        for &block in region {
            if self.slots[block.index()].entering != block.value() {
                continue;
            }
            let mut inputs =
                func.predecessors(block).map(|from| self.leaving(from)).filter(|&input| input != block.value());
            let first = inputs.next();
            let uniform = inputs.all(|input| Some(input) == first);
            drop(inputs);
            if uniform {
                self.slots[block.index()].entering = first.unwrap_or_else(|| func.module.poison(self.ty));
                changed = true;
            }
        }
        changed
    }

    fn place_phis(&mut self, func: &mut Func, region: &[Block]) {
        let first_new = self.phis.len();
        for &block in region {
            if self.slots[block.index()].entering == block.value() {
                let phi = func.add_phi(block, self.ty);
                self.slots[block.index()].entering = phi.into();
                self.phis.push(phi);
            }
        }
        for &block in region {
            self.entering(block);
        }
        for index in first_new..self.phis.len() {
            let phi = self.phis[index];
            for from in func.predecessors(func.block_of(phi)).collect::<smallvec::SmallVec<[Block; 8]>>() {
                let value = self.leaving(from);
                func.add_incoming(phi, value, from);
            }
        }
    }
}
