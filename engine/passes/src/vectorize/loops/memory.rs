//! The nodes for a vector loop's loads and stores.

use irmill_ir::{Inst, Opcode, TypeId, Value};

use super::accesses::{Access, Stream};
use super::carried::NO_PATTERN;
use super::widen::{Built, Key, Widener};
use super::zip::{Field, interleave};
use crate::vectorize::graph::{Inputs, Memory, NodeId, Op, Place};
use crate::vectorize::{NO_GAIN, Reason, require};

impl<'w> Widener<'w, '_> {
    /// Adds the stores, and the loads that they may affect, each in its turn.
    pub fn access_memory(&mut self) -> Result<(), Reason> {
        let accesses = self.accesses;
        let mut leaders: Vec<&Access> = (0..)
            .zip(&accesses.all)
            .filter(|(index, access)| access.turn == *index)
            .map(|(_, access)| access)
            .collect();
        leaders.sort_by_key(|access| accesses.moment(access));
        for access in leaders {
            let is_made = self.made.contains_key(&Key::Wide(access.inst.into()));
            if access.is_store && !self.carried.final_stores.iter().any(|&(store, _)| store == access.inst) {
                self.store(access)?;
                self.has_stored = true;
            } else if !access.is_store
                && !is_made
                && (access.is_packed || !accesses.members(access).all(|member| member.is_free))
            {
                self.wide_load(access)?;
            }
        }
        Ok(())
    }

    fn access_of(&self, inst: Inst) -> &'w Access {
        self.accesses.all.iter().find(|access| access.inst == inst).expect("every access is listed")
    }

    /// A load that is wanted before its turn has come, or that has none.
    pub fn load_out_of_turn(&mut self, inst: Inst, key: Key) -> Built {
        let (accesses, access) = (self.accesses, self.access_of(inst));
        let is_free = accesses.members(access).all(|member| member.is_free);
        require(is_free || accesses.moment(access).is_none(), "a value is carried past a store that may change it")?;
        require(self.phase != Place::Test || accesses.moment(access).is_none(), NO_PATTERN)?;
        self.wide_load(access)?;
        Ok(self.made[&key].expect("the load was just made"))
    }

    /// One lane of a load that nothing can change. Loading it again is cheaper than reading it from a vector.
    pub fn reload(&mut self, inst: Inst, lane: u32) -> Result<Option<NodeId>, Reason> {
        let access = self.access_of(inst);
        let may_reload =
            access.is_free && !access.is_masked && !self.shape.is_nest && self.shape.tested_exits.is_empty();
        may_reload.then(|| self.lane_load(access, lane)).transpose()
    }

    /// Stores the result of a phi where the scalar loop kept storing its partial results.
    pub fn store_finally(&mut self, phi: Inst, result: NodeId) -> Result<(), Reason> {
        for &(store, _) in self.carried.final_stores.iter().filter(|&&(_, other)| other == phi) {
            let mut address = self.lane(self.func.operand(store, 1), 0)?;
            if let Some(mask) = self.mask(self.func.block_of(store))? {
                let (never, end) = (self.lane(Value::FALSE, 0)?, self.end());
                let before = self.graph.phi(TypeId::I1, 1, Place::Body(self.shape.header));
                self.graph.add_incoming(before, never, Place::Setup);
                let now = self.graph.any(mask, end);
                let so_far = self.graph.binary(Opcode::Or, before, now, end);
                let (has_run, spare) = (self.close_cycle(before, so_far), self.spare()?);
                address = self.graph.select(has_run, [address, spare], Place::Finish);
            }
            self.graph.store(self.memory(self.access_of(store)), &[result, address], Place::Finish);
        }
        Ok(())
    }

    fn place_of(&self, access: &Access) -> Place {
        self.place(self.func.block_of(access.inst))
    }

    /// One lane's address.
    pub fn address(&mut self, access: &Access, lane: u32) -> Built {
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
        let is_run =
            |member: &Access| member.arms_meet.is_some() || !self.shape.is_masked(self.func.block_of(member.inst));
        let is_sure = self.accesses.members(access).all(is_run)
            && (self.phase != Place::Test || self.shape.tested_exits.is_empty());
        let is_exact = access.group.is_empty() || self.accesses.leave_no_gap(&access.group);
        let memory = Memory::of(self.func, access.inst, self.accesses.members(access).map(|member| member.inst));
        match (is_sure, is_exact) {
            (true, true) => memory,
            (true, false) if access.lead == 0 => Memory { align: memory.align, ..Memory::UNKNOWN },
            _ => Memory::UNKNOWN,
        }
    }

    /// Turns a vector round if the access runs backwards.
    fn oriented(&mut self, access: &Access, vector: NodeId) -> NodeId {
        match access.stride < Some(0) {
            true => self.graph.reverse(vector, self.place_of(access)),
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
        let members = self.accesses.members(access);
        if members.clone().all(|member| member.is_free) && members.clone().any(|member| member.may_be_retyped) {
            self.graph.early_loads.push(node);
        }
        node
    }

    fn add_store(&mut self, access: &Access, inputs: &[NodeId]) {
        let node = self.graph.store(self.memory(access), inputs, self.place_of(access));
        self.graph[node].location = self.func.notes(access.inst).location;
    }

    /// Whether one masked instruction can do a conditional access.
    fn has_masked_form(&self, access: &Access) -> bool {
        self.target.has_avx2 && access.is_consecutive() && access.size >= 4
    }

    /// Whether every iteration stores to a conditional store's element anyway. The other lanes may then write back what
    /// is there, since no other thread can be using it.
    fn is_overwritten(&self, store: &Access) -> bool {
        let covers = |other: &Access| {
            other.is_store && !other.is_masked && other.ty == store.ty && other.distance_from(store) == Some(0)
        };
        store.is_consecutive() && !self.shape.is_nest && self.accesses.all.iter().any(covers)
    }

    /// Whether a load can be done once, ahead of the loop. The overlap checks see to it that no store changes its
    /// value.
    fn is_fixed(&self, load: &Access) -> bool {
        let is_sure = !load.is_masked && !self.shape.is_nest && self.shape.tested_exits.is_empty();
        is_sure && load.stream.is_some() && load.stride == Some(0)
    }

    /// The scalar for a value, if it is such a load.
    pub fn loaded_in_setup(&mut self, value: Value) -> Result<Option<NodeId>, Reason> {
        let load = self.accesses.all.iter().find(|load| load.inst.value() == value && self.is_fixed(load));
        load.map(|load| self.lane_load(load, 0)).transpose()
    }

    fn spare(&mut self) -> Built {
        self.once(Key::Spare, |this| Ok(this.graph.add(Op::Spare, TypeId::PTR, 1, &[], Place::Setup)))
    }

    /// A load ahead of the vector loop, at some bytes from where an access is in its first iteration.
    pub fn load_in_setup(&mut self, access: &Access, lanes: u32, bytes: i64) -> Built {
        let (stream, offset) = access.stream.expect("an access with a constant stride");
        let Stream { start, stride } = self.accesses.streams[stream];
        let stride = self.evolution.int(self.shape.count, stride.into());
        let first = self.at_iteration(start, stride, self.begun, Place::Setup)?;
        let address = self.graph.offset(first, offset + bytes, Place::Setup);
        let node = self.add_load(access, access.ty, lanes, &[address]);
        self.graph[node].place = Place::Setup;
        Ok(node)
    }

    /// The only store that a load depends on, if it wrote just those bytes one vector iteration earlier.
    fn forwarding_store(&self, load: &Access) -> Option<&'w Access> {
        let is_plain = |access: &Access| access.is_consecutive() && !access.is_masked;
        if load.is_free || !is_plain(load) || self.shape.is_nest || self.shape.has_test() || self.overlaps {
            return None;
        }
        let mut stores = self.accesses.loads_and_stores().filter_map(|[first, second]| match load.inst {
            inst if inst == first.inst => Some(second),
            inst if inst == second.inst => Some(first),
            _ => None,
        });
        let store = stores.next().filter(|_| stores.next().is_none())?;
        let is_behind = store.distance_from(load) == Some(load.stride? * i64::from(self.lanes));
        (is_behind && is_plain(store) && store.ty == load.ty).then_some(store)
    }

    /// A lane that does not run a conditional load reads spare memory instead.
    fn lane_load(&mut self, access: &Access, lane: u32) -> Built {
        self.once(Key::Loaded(access.inst, lane), |this| {
            if this.is_fixed(access) {
                return this.load_in_setup(access, 1, 0);
            }
            let (mut address, place) = (this.address(access, lane)?, this.place_of(access));
            if access.is_masked
                && let Some(mask) = this.mask(this.func.block_of(access.inst))?
            {
                let is_shared = !this.shape.varies(access.inst.into()) || access.stride == Some(0);
                let is_wanted =
                    if is_shared { this.graph.any(mask, place) } else { this.graph.extract(mask, lane, place) };
                let spare = this.spare()?;
                address = this.graph.select(is_wanted, [address, spare], place);
            }
            Ok(this.add_load(access, access.ty, 1, &[address]))
        })
    }

    /// Enters the nodes for a load, and for the others of its group.
    fn wide_load(&mut self, access: &'w Access) -> Result<(), Reason> {
        let (value, lanes, place): (Value, _, _) = (access.inst.into(), self.lanes, self.place_of(access));
        let node = if !self.shape.varies(value) || access.stride == Some(0) {
            let scalar = self.lane_load(access, 0)?;
            self.made.insert(Key::Lane(value, 0), Some(scalar));
            self.graph.splat(scalar, lanes, self.earliest(&[scalar], place))
        } else if let Some((phi, cursor)) = self.carried.cursor_of(access.inst) {
            self.load_packed(phi, cursor)?
        } else if let Some(store) = access.trails {
            self.load_trailing(access, &self.accesses.all[store])?
        } else if let Some(found) = access.table.and_then(|table| self.look_up(table, access.ty, place)) {
            found?
        } else if let Some(period) = access.period {
            self.load_periodic(access, period, place)?
        } else if let Some(store) = self.forwarding_store(access) {
            let lowest = access.stride.unwrap_or(0).min(0) * i64::from(lanes - 1);
            let first = self.load_in_setup(access, lanes, lowest)?;
            let phi = self.open_cycle(first, access.ty);
            self.forwarded.push((store, phi));
            self.oriented(access, phi)
        } else if let Some(first) = self.accesses.members(access).next().filter(|_| !access.group.is_empty()) {
            let (is_backward, factor) = (first.stride < Some(0), elements(first, first.stride.map(i64::abs)));
            let address = self.address(first, if is_backward { lanes - 1 } else { 0 })?;
            let start = self.graph.offset(address, -first.lead, place);
            let whole = self.add_load(first, access.ty, lanes * factor, &[start]);
            let mut columns = vec![None; factor as usize];
            for member in self.accesses.members(access) {
                let position = elements(first, member.distance_from(first).map(|bytes| bytes + first.lead));
                let column = || self.graph.shuffle(&[whole], (0..lanes).map(|lane| lane * factor + position), place);
                let node = *columns[position as usize].get_or_insert_with(column);
                let (in_order, address) = (self.oriented(member, node), self.address(member, 0)?);
                self.made.insert(Key::Wide(member.inst.into()), Some(in_order));
                self.fields.extend((!is_backward).then_some(Field { node, access: member, address }));
            }
            return Ok(());
        } else if access.is_consecutive() && (!access.is_masked || self.has_masked_form(access)) {
            let inputs = self.span(access)?;
            let loaded = self.add_load(access, access.ty, lanes, &inputs);
            self.oriented(access, loaded)
        } else {
            let scalars: Inputs = (0..lanes).map(|lane| self.lane_load(access, lane)).collect::<Result<_, _>>()?;
            self.graph.build(&scalars, place)
        };
        self.made.insert(Key::Wide(value), Some(node));
        Ok(())
    }

    /// What a consecutive store writes, in the order of its addresses.
    pub fn stored_in_order(&mut self, access: &Access) -> Built {
        self.stored(access).map(|vector| self.oriented(access, vector))
    }

    fn stored(&mut self, access: &Access) -> Built {
        let func = self.func;
        let arms = access.arms.iter().map(|&arm| (func.operand(arm, 0), func.block_of(arm)));
        match access.arms_meet {
            Some(block) => self.blend(block, arms.collect(), Self::wide),
            None => self.wide(func.operand(access.inst, 0)),
        }
    }

    fn store(&mut self, access: &Access) -> Result<(), Reason> {
        let (accesses, lanes, place) = (self.accesses, self.lanes, self.place_of(access));
        let [value, pointer] = self.func.leading(access.inst);
        if let Some((phi, cursor)) = self.carried.cursor_of(access.inst) {
            // Two stores are done together in the turn of the later. The checks keep all else away from their elements.
            let mut own = accesses.all.iter().filter(|other| cursor.accesses().any(|store| store == other.inst));
            if own.all(|other| other.rank <= access.rank) {
                self.store_packed(phi, cursor)?;
            }
        } else if let Some(first) = accesses.members(access).next().filter(|_| !access.group.is_empty()) {
            let parts: Inputs = accesses.members(access).map(|member| self.stored(member)).collect::<Result<_, _>>()?;
            // A field that a store may have changed cannot be loaded again.
            let has_stored = self.has_stored;
            self.fields.retain(|field| !has_stored || field.access.is_free && !field.access.may_be_retyped);
            let inputs = [interleave(&mut self.graph, &parts, &self.fields, place), self.address(first, 0)?];
            self.add_store(first, &inputs);
        } else if access.is_masked && self.is_overwritten(access) {
            let (new, inputs) = (self.stored_in_order(access)?, self.span(access)?);
            let old = self.graph.add(Op::Load(Memory::UNKNOWN), access.ty, lanes, &inputs[..1], place);
            let blended = self.graph.select(inputs[1], [new, old], place);
            self.add_store(access, &[blended, inputs[0]]);
        } else if access.is_masked && !self.has_masked_form(access) {
            require(!self.shape.is_nest, NO_GAIN)?;
            require(lanes <= u64::BITS, "a conditional store has too many lanes")?;
            let value = if self.shape.varies(value) { self.wide(value)? } else { self.lane(value, 0)? };
            let address = if access.stride.is_some() { self.address(access, 0)? } else { self.wide(pointer)? };
            let mask = self.mask(self.func.block_of(access.inst))?.expect("a conditional block has a mask");
            let op = Op::StoreEach(Memory::of(self.func, access.inst, std::iter::empty()), access.stride.unwrap_or(0));
            let node = self.graph.add_like(mask, op, &[value, address, mask], place);
            self.graph[node].location = self.func.notes(access.inst).location;
            self.graph.keep(node);
        } else if access.is_consecutive() {
            let (vector, mut inputs) = (self.stored_in_order(access)?, self.span(access)?);
            inputs.insert(0, vector);
            self.add_store(access, &inputs);
        } else {
            // All lanes are computed before the first is stored.
            let first = if access.stride == Some(0) { lanes - 1 } else { 0 };
            let blended = access.arms_meet.map(|_| self.stored(access)).transpose()?;
            let scalars = (first..lanes).map(|lane| {
                let value = match blended {
                    Some(vector) => self.graph.extract(vector, lane, place),
                    None => self.lane(value, lane)?,
                };
                Ok([value, self.address(access, lane)?])
            });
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
