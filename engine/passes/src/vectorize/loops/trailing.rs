//! A load of what a conditional store may have written one iteration earlier, as in `if (c[i]) a[i + 1] = …; … = a[i]`.

use irmill_ir::Func;

use super::accesses::{Access, Accesses};
use super::shape::Shape;
use super::widen::{Built, Widener};
use crate::vectorize::graph::{Memory, Op, Place};

impl Accesses {
    /// Lets such loads take the store's lanes, if no other store can touch those elements. They then depend on no
    /// store.
    pub fn find_trailing_loads(&mut self, func: &Func, shape: &Shape) {
        if shape.is_nest || shape.has_test() || !shape.may_read_ahead(func) {
            return;
        }
        let trails = |&[first, second]: &[usize; 2]| {
            let [load, store] = if self.all[first].is_store { [second, first] } else { [first, second] };
            let (reader, writer) = (&self.all[load], &self.all[store]);
            let is_next = !reader.is_store
                && !reader.is_masked
                && writer.is_masked
                && reader.ty == writer.ty
                && reader.stride == Some(reader.size)
                && writer.distance_from(reader) == reader.stride;
            let meets_other_store = |pair: &[usize; 2]| {
                pair.iter().any(|&index| index != store && self.all[index].is_store)
                    && (pair.contains(&load) || pair.contains(&store))
            };
            (is_next && !self.conflicts.iter().chain(&self.retypings).any(meets_other_store)).then_some((load, store))
        };
        for (load, store) in self.conflicts.iter().filter_map(trails).collect::<Vec<_>>() {
            self.conflicts.retain(|pair| !pair.contains(&load));
            // The last lane reads the element that only the next iteration is sure to.
            (self.all[load].trails, self.all[load].needs_next) = (Some(store), true);
        }
    }
}

impl Widener<'_, '_> {
    /// What the store leaves in its elements, a lane later.
    pub fn load_trailing(&mut self, load: &Access, store: &Access) -> Built {
        let (lanes, place, address) = (self.lanes, self.end(), self.address(store, 0)?);
        let old = self.graph.add(Op::Load(Memory::UNKNOWN), load.ty, lanes, &[address], place);
        let mask = self.mask(self.func.block_of(store.inst))?.expect("a conditional block has a mask");
        let stored = self.stored_in_order(store)?;
        let left = self.graph.select(mask, [stored, old], place);
        let first = self.load_in_setup(load, 1, 0)?;
        let first = self.graph.splat(first, lanes, Place::Setup);
        let before = self.open_cycle(first, load.ty);
        self.close_cycle(before, left);
        Ok(self.graph.shuffle(&[before, left], lanes - 1..2 * lanes - 1, place))
    }
}
