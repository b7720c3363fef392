//! The nodes for a vector loop's loads and stores.

use irmill_ir::{Inst, TypeId, Value};

use super::accesses::{Access, Stream};
use super::widen::{Built, Key, Widener};
use super::zip::interleave;
use crate::vectorize::graph::{Inputs, Memory, NodeId, Op, Place};
use crate::vectorize::{Reason, require};

impl Widener<'_, '_> {
    /// Adds the stores, and the loads that they may affect, each in its turn.
    pub fn access_memory(&mut self) -> Result<(), Reason> {
        let accesses = self.accesses;
        for (_, access) in accesses.all.iter().enumerate().filter(|(index, access)| access.turn == *index) {
            if access.is_store {
                self.store(access)?;
            } else if !self.members(access).all(|member| member.is_free) {
                self.load(access)?;
            }
        }
        Ok(())
    }

    /// A load that is wanted before its turn has come, or that has none.
    pub fn load_out_of_turn(&mut self, inst: Inst, key: Key) -> Built {
        let access = self.accesses.all.iter().find(|access| access.inst == inst).expect("every load is listed");
        require(
            self.members(access).all(|member| member.is_free),
            "a value is carried past a store that may change it",
        )?;
        self.load(access)?;
        Ok(self.made[&key].expect("the load was just made"))
    }

    /// The access's group, or else itself.
    fn members<'m>(&self, access: &'m Access) -> impl Iterator<Item = &'m Access> + Clone + use<'m>
    where
        Self: 'm,
    {
        let all: &'m [Access] = &self.accesses.all;
        access.group.iter().map(move |&index| &all[usize::from(index)]).chain(access.group.is_empty().then_some(access))
    }

    fn place_of(&self, access: &Access) -> Place {
        self.place(self.func.block_of(access.inst))
    }

    /// One lane's address.
    fn address(&mut self, access: &Access, lane: u32) -> Built {
        let (first, offset) = match (access.stream, self.func.access(access.inst)) {
            (Some((stream, offset)), _) => {
                let Stream { start, stride } = self.accesses.streams[stream];
                let stride = self.evolution.int(self.shape.count, stride.into());
                (self.progress(start, stride)?, offset)
            }
            (_, Some((pointer, _))) if access.stride.is_some() => (self.lane(pointer, 0)?, 0),
            (_, found) => return self.lane(found.expect("a load or store").0, lane),
        };
        Ok(self.graph.offset(first, offset + access.stride.unwrap_or(0) * i64::from(lane), self.place_of(access)))
    }

    /// What is known of the access in a lane that may not have run it.
    fn memory(&self, access: &Access) -> Memory {
        let is_sure = access.arms_meet.is_some() || !self.shape.is_masked(self.func.block_of(access.inst));
        let is_exact = access.group.is_empty() || Some(access.group.len() as i64 * access.size) == access.stride;
        let memory = Memory::of(self.func, access.inst, self.members(access).map(|member| member.inst));
        match (is_sure, is_exact) {
            (true, true) => memory,
            (true, false) => Memory { align: memory.align, ..Memory::UNKNOWN },
            (false, _) => Memory::UNKNOWN,
        }
    }

    /// Turns a vector round if the access runs backwards.
    fn oriented(&mut self, access: &Access, vector: NodeId) -> NodeId {
        match access.stride < Some(0) {
            true => self.graph.shuffle(&[vector], (0..self.lanes).rev(), self.place_of(access)),
            false => vector,
        }
    }

    /// The lowest address of a consecutive access, and its mask if it needs one.
    fn span(&mut self, access: &Access) -> Result<Inputs, Reason> {
        let address = self.address(access, if access.stride < Some(0) { self.lanes - 1 } else { 0 })?;
        let mask = if access.is_masked { self.mask(self.func.block_of(access.inst))? } else { None };
        Ok([address].into_iter().chain(mask.map(|mask| self.oriented(access, mask))).collect())
    }

    fn add_load(&mut self, access: &Access, ty: TypeId, lanes: u32, inputs: &[NodeId]) -> NodeId {
        let node = self.graph.add(Op::Load(self.memory(access)), ty, lanes, inputs, self.place_of(access));
        self.graph[node].location = self.func.notes(access.inst).location;
        node
    }

    fn add_store(&mut self, access: &Access, inputs: &[NodeId]) {
        let node = self.graph.store(self.memory(access), inputs, self.place_of(access));
        self.graph[node].location = self.func.notes(access.inst).location;
    }

    /// Enters the nodes for a load, and for the others of its group.
    fn load(&mut self, access: &Access) -> Result<(), Reason> {
        let (value, lanes, place): (Value, _, _) = (access.inst.into(), self.lanes, self.place_of(access));
        let node = if !self.shape.varies(value) || access.stride == Some(0) {
            let address = self.address(access, 0)?;
            let scalar = self.add_load(access, access.ty, 1, &[address]);
            self.made.insert(Key::Lane(value, 0), Some(scalar));
            self.graph.splat(scalar, lanes, place)
        } else if let Some(first) = self.members(access).next().filter(|_| !access.group.is_empty()) {
            let (address, factor) = (self.address(first, 0)?, elements(first, first.stride));
            let whole = self.add_load(first, access.ty, lanes * factor, &[address]);
            for member in self.members(access) {
                let position = elements(first, member.distance_from(first));
                let node = self.graph.shuffle(&[whole], (0..lanes).map(|lane| lane * factor + position), place);
                self.made.insert(Key::Wide(member.inst.into()), Some(node));
            }
            return Ok(());
        } else if access.is_consecutive() {
            let inputs = self.span(access)?;
            let loaded = self.add_load(access, access.ty, lanes, &inputs);
            self.oriented(access, loaded)
        } else {
            let mut scalars = Inputs::new();
            for lane in 0..lanes {
                let address = self.address(access, lane)?;
                scalars.push(self.add_load(access, access.ty, 1, &[address]));
            }
            self.graph.build(&scalars, place)
        };
        self.made.insert(Key::Wide(value), Some(node));
        Ok(())
    }

    fn store(&mut self, access: &Access) -> Result<(), Reason> {
        let (func, lanes, place) = (self.func, self.lanes, self.place_of(access));
        let stored = |access: &Access| func.operand(access.inst, 0);
        if let Some(first) = self.members(access).next().filter(|_| !access.group.is_empty()) {
            let parts: Inputs =
                self.members(access).map(|member| self.wide(stored(member))).collect::<Result<_, _>>()?;
            let inputs = [interleave(&mut self.graph, &parts, place), self.address(first, 0)?];
            self.add_store(first, &inputs);
        } else if access.is_consecutive() {
            let vector = match access.arms_meet {
                Some(block) => self.blend(
                    block,
                    access.arms.iter().map(|&arm| (func.operand(arm, 0), func.block_of(arm))).collect(),
                )?,
                None => self.wide(stored(access))?,
            };
            let mut inputs = self.span(access)?;
            inputs.insert(0, self.oriented(access, vector));
            self.add_store(access, &inputs);
        } else {
            // All lanes are computed before the first is stored.
            let first = if access.stride == Some(0) { lanes - 1 } else { 0 };
            let scalars =
                (first..lanes).map(|lane| Ok([self.lane(stored(access), lane)?, self.address(access, lane)?]));
            for inputs in scalars.collect::<Result<Vec<_>, Reason>>()? {
                self.add_store(access, &inputs);
            }
        }
        Ok(())
    }
}

/// A distance within a group, in elements.
fn elements(access: &Access, bytes: Option<i64>) -> u32 {
    (bytes.expect("a group has one stream") / access.size) as u32
}
