//! Pointers and memory: finding objects, pointer arithmetic, and loads and stores with their undefined behaviour.

use irmill_ir::{Flags, GlobalKind, Intrinsic, Opcode, RmwOp, TypeKind};
use smallvec::{SmallVec, smallvec};

use super::execute::Frame;
use super::{Machine, Role, decisive};
use crate::address::{self, Class, REACH};
use crate::cell::Cell;
use crate::code::{Access, GepIndex, Slot, Stepped};
use crate::facts::Facts;
use crate::memory::{Fill, Storage};
use crate::ops::{floats, ints};
use crate::symbols::{Side, Symbol};
use crate::tape::Operation;
use crate::value::{Lane, Lanes, Origin, Scalar, State, Step, Stop, Term, mask, signed};

/// Private regions are this far apart.
pub const PRIVATE_SPACING: u64 = 3;

pub const OUT_OF_BOUNDS: Stop = Stop::Undefined("an access out of bounds");

/// Bytes that were found to be accessible.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub handle: usize,
    pub object: usize,
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Read,
    Write,
}

/// The fields of a larger variable all start from its initializer.
const LARGEST_STRUCT: u64 = 4096;

impl<'p> Machine<'p> {
    pub(super) fn allocate(&mut self, size: u128, align: u64, storage: Storage, fill: Fill) -> Step<usize> {
        if size > REACH.into() || align > REACH / 2 {
            return Err(Stop::Unknown("it allocates more than the checker can"));
        }
        self.spend(4)?;
        self.run.privates += 1;
        let number = self.run.privates * PRIVATE_SPACING;
        // An object is aligned no better than it asks for, so that a claim of more is found out.
        let base = match self.run.role {
            Role::Source(_) => Class::Private.address(number) + align,
            Role::Target | Role::StandIn => Class::Private.address(!number) + align,
            Role::Mirror => Class::Private.address(!number),
        };
        Ok(self.memory.add(base, Some(size as u64), storage, fill))
    }

    pub(super) fn allocate_local(&mut self, size: u128, align: u64) -> Step<usize> {
        let object = self.allocate(size, align, Storage::Stack, Fill::Undef)?;
        self.run.locals.push(object);
        Ok(object)
    }

    /// The object at an address. The caller's objects and globals are made when they are first asked for.
    pub(super) fn object_at(&mut self, address: u64) -> Step<Option<usize>> {
        if let Some(object) = self.memory.find(address) {
            return Ok(Some(object));
        }
        let region = address::region(address);
        let object = match self.program.symbols.at(address) {
            Some(symbol) => self.add_global(symbol, region)?,
            None if Class::of(address) == Some(Class::Shared) => {
                self.memory.add(address::middle(address), None, Storage::Shared, Fill::Input(region.into()))
            }
            None => return Ok(None),
        };
        if !self.is_source()
            && let Some(&extent) = self.trace.extents.get(&region)
        {
            self.memory.objects[object].extent = extent;
        }
        Ok(Some(object))
    }

    fn add_global(&mut self, symbol: &Symbol, region: u32) -> Step<usize> {
        let program = self.program;
        let is_kept = program.symbols.is_kept_variable(symbol);
        // A definition that was only there to be folded may be gone from the target.
        let is_declared = program.symbols.global(self.side(), symbol).is_some_and(|global| global.init.is_none());
        let is_original = is_declared || (is_kept && program.symbols.has_lost_constructors);
        let (side, id) = program.symbols.nearest(if is_original { Side::Before } else { self.side() }, symbol);
        let (types, global) = (&program.module(side).types, program.module(side).global(id));
        let storage = match global.kind {
            GlobalKind::Variable if global.is_constant => Storage::Constant,
            GlobalKind::Variable | GlobalKind::Alias if !global.linkage.is_local() => Storage::Shared,
            GlobalKind::Variable if is_kept => Storage::Internal,
            GlobalKind::Variable => Storage::Dissolved,
            _ => Storage::Constant,
        };
        if program.symbols.has_lost_constructors && matches!(storage, Storage::Internal | Storage::Dissolved) {
            return Err(Stop::Unknown("it uses a variable that a constructor set at compile time"));
        }
        // The optimizer sees all stores to an internal variable, and may know what a scalar or an unwritten field holds.
        let is_arbitrary = match storage {
            Storage::Shared => true,
            Storage::Internal => types.kind(global.value_type) == TypeKind::Array,
            _ => false,
        };
        let is_defined = global.definitive_init().is_some();
        let fill = if !is_defined || (is_arbitrary && !self.world.style.is_fresh) {
            Fill::Input(region.into())
        } else {
            program.initializer(side, id).ok_or(Stop::Unknown("an initializer that the checker cannot evaluate"))?
        };
        let size = types.alloc_size(global.value_type).filter(|_| global.kind == GlobalKind::Variable);
        let has_fields = storage == Storage::Internal && types.kind(global.value_type) == TypeKind::Struct;
        let fill = match size.filter(|&size| has_fields && size <= LARGEST_STRUCT && !self.world.style.is_fresh) {
            Some(size) => {
                fill.with_inputs(size as usize, region.into(), program.stored_fields(symbol), &mut self.world)
            }
            None => fill,
        };
        let object = self.memory.add(program.symbols.address(side, id), size.filter(|_| is_defined), storage, fill);
        self.memory.objects[object].extent = (0, size.unwrap_or(0) as i64);
        Ok(object)
    }

    /// The provenance of a defined pointer. One that has none takes that of the object at its address.
    pub(super) fn handle_of(&mut self, pointer: Lane) -> Step<Option<usize>> {
        match pointer.origin.handle() {
            Some(handle) => Ok(Some(handle)),
            None => Ok(self.object_at(pointer.address())?.map(|object| self.memory.objects[object].root)),
        }
    }

    /// Finds `len` bytes that are in bounds. An object without a size grows to hold what the source needs, and is no
    /// larger in the target.
    pub(super) fn locate(&mut self, pointer: Lane, len: u64) -> Step<Place> {
        let address = decisive(pointer, "an access through undef or poison")? as u64;
        let fault = if address < 1 << 16 { "an access through null" } else { "an access outside every object" };
        let handle = self.handle_of(pointer)?.ok_or(Stop::Undefined(fault))?;
        let (index, is_source) = (self.memory.handles[handle].object, self.is_source());
        let object = &mut self.memory.objects[index];
        let offset = address.wrapping_sub(object.base) as i64;
        let end = offset.saturating_add_unsigned(len);
        let is_inside = match object.size {
            Some(size) => offset >= 0 && end as u64 <= size,
            None if offset.unsigned_abs().max(end.unsigned_abs()) > REACH => false,
            None if is_source => {
                object.extent = (object.extent.0.min(offset), object.extent.1.max(end));
                true
            }
            None => len == 0 || (object.extent.0 <= offset && end <= object.extent.1),
        };
        is_inside.then_some(Place { handle, object: index, offset }).ok_or(OUT_OF_BOUNDS)
    }

    pub(super) fn is_within_limits(&self, object: usize, purpose: Purpose) -> bool {
        let limits = &self.run.limits;
        let first = if purpose == Purpose::Read { limits.first_readable } else { limits.first_writable };
        first.is_none_or(|first| match self.memory.objects[object].storage {
            Storage::Constant => true,
            storage => storage.is_private() && object >= first,
        })
    }

    pub(super) fn reach(&mut self, pointer: Lane, len: u64, purpose: Purpose, access: Option<&Access>) -> Step<Place> {
        let place = self.locate(pointer, len)?;
        let (object, writes) = (&self.memory.objects[place.object], purpose == Purpose::Write);
        let fault = if access.is_some_and(|access| !pointer.address().is_multiple_of(access.align)) {
            "a misaligned access"
        } else if !object.is_alive && (writes || object.storage != Storage::Stack) {
            "an access to an object that is not alive"
        } else if object.is_hidden {
            "a `tail` call that uses its caller's stack"
        } else if writes && (object.storage == Storage::Constant || (object.is_invariant && self.is_source())) {
            "a write to a constant"
        } else if writes && object.guards != 0 && self.memory.is_read_only(place.handle) {
            "a write through a `readonly` parameter"
        } else if !self.is_within_limits(place.object, purpose) {
            "an access that a `memory` attribute rules out"
        } else {
            if let Some(audit) = &mut self.audit {
                audit.note(
                    self.program.module(Side::Before),
                    place,
                    len,
                    purpose,
                    access.map(|access| access.attachments),
                );
            }
            return Ok(place);
        };
        Err(Stop::Undefined(fault))
    }

    pub(super) fn read_cells(&mut self, place: Place, cells: &mut [Cell]) {
        if self.memory.objects[place.object].is_alive {
            self.memory.read(place.object, place.offset, cells, &mut self.world);
        } else {
            cells.fill(Cell::POISON);
        }
    }

    /// Reads a lane, and first draws whichever of its bytes are input that nobody has read.
    pub(super) fn read_lane(&mut self, place: Place, scalar: Scalar, facts: &Facts, site: u32) -> Lane {
        let cells = &mut [Cell::ZERO; 16][..scalar.bytes()];
        self.read_cells(place, cells);
        let is_input = cells.iter().all(|cell| matches!(cell, Cell::Input(_)));
        let (mut bytes, mut unknowns, mut state, mut origins, mut drawn) =
            ([0; 16], [0; 16], State::Defined, None, None);
        for (position, cell) in cells.iter_mut().enumerate() {
            if let Cell::Input(index) = *cell {
                *cell = self.world.bytes[index as usize].unwrap_or_else(|| {
                    let lane = drawn.get_or_insert_with(|| self.world.draw_at(index, scalar, facts, site));
                    *self.world.bytes[index as usize].insert(Cell::of(lane, position))
                });
            }
            if let Cell::Known { byte, unknown, state: own, origin, .. } = *cell {
                (bytes[position], unknowns[position], state) = (byte, unknown, state.max(own));
                origins = Some(if origins.is_none_or(|earlier| earlier == origin) { origin } else { Origin::NONE });
            }
        }
        let (bits, valid) = (u128::from_le_bytes(bytes), mask(scalar.width));
        let lane = Lane::partial(bits & valid, u128::from_le_bytes(unknowns) & valid, state);
        let (origin, term) = (origins.unwrap_or_default(), self.term_of_cells(cells, lane));
        let lane = Lane { origin, term, ..lane }.poison_if(bits > valid && self.is_source());
        if self.story.is_some() && is_input {
            self.tell_read(place, scalar, lane);
        }
        lane
    }

    pub(super) fn write_lane(&mut self, place: Place, scalar: Scalar, lane: Lane) {
        let cells = &mut [Cell::ZERO; 16][..scalar.bytes()];
        Cell::encode(lane, cells);
        if lane.is_poison() && self.is_source() {
            let object = &self.memory.objects[place.object];
            self.trace.has_poison_beside_data |=
                object.storage == Storage::Stack && object.size != Some(cells.len() as u64);
        }
        self.memory.write(place.object, place.offset, cells, &mut self.world);
    }

    pub(super) fn load(&mut self, frame: Frame<'p>, access: &Access, to: Slot) -> Step {
        if access.shape.lanes.is_empty() {
            return Ok(());
        }
        let pointer = self.get(frame, access.pointer);
        let place = self.reach(pointer, access.shape.size, Purpose::Read, Some(access))?;
        let object = &mut self.memory.objects[place.object];
        let (is_visible, is_table) = (!object.storage.is_private(), matches!(object.fill, Fill::Image(_)));
        if access.is_invariant && matches!(self.run.role, Role::Source(_)) {
            object.is_invariant = true;
            if object.was_clobbered || object.pages.iter().any(|page| page.is_written) {
                return Err(Stop::Undefined("an `!invariant.load` of memory that changes"));
            }
        }
        if access.is_volatile && is_visible {
            self.access_volatile(Purpose::Read, access.shape.size, &[(Scalar::PTR, pointer)])?;
        }
        for (&(scalar, offset), index) in access.shape.lanes.iter().zip(0..) {
            let lane = self.read_lane(
                Place { offset: place.offset + offset as i64, ..place },
                scalar,
                &access.facts,
                access.site,
            );
            let mut lane = self.enforce(&access.facts, scalar, lane)?;
            if is_table && lane.term == Term::NONE {
                lane = self.derived(Operation::Opaque, [64, scalar.width], &[pointer], lane);
            }
            self.put(frame, to.plus(index), &[lane]);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, frame: Frame<'p>, access: &Access, value: Slot) -> Step {
        let shape = &access.shape;
        if shape.lanes.is_empty() {
            return Ok(());
        }
        let pointer = self.get(frame, access.pointer);
        let place = self.reach(pointer, shape.size, Purpose::Write, Some(access))?;
        if access.is_volatile && !self.memory.objects[place.object].storage.is_private() {
            self.access_volatile(
                Purpose::Write,
                shape.size,
                &[(Scalar::PTR, pointer), (shape.lanes[0].0, self.get(frame, value))],
            )?;
        }
        // The padding of an aggregate becomes undefined. In the target, leaving it is as good as any value.
        if shape.lanes.len() > 1 && self.is_source() {
            self.fill(place, shape.size, Cell::UNDEF)?;
        }
        for (&(scalar, offset), index) in shape.lanes.iter().zip(0..) {
            self.write_lane(
                Place { offset: place.offset + offset as i64, ..place },
                scalar,
                self.get(frame, value.plus(index)),
            );
        }
        Ok(())
    }

    /// An `atomicrmw`, with no other thread about.
    pub(super) fn update(
        &mut self,
        frame: Frame<'p>,
        access: &Access,
        operation: RmwOp,
        [to, value]: [Slot; 2],
    ) -> Step {
        let &[(scalar, _)] = &access.shape.lanes[..] else { return Err(Stop::Unknown("`atomicrmw` on a vector")) };
        self.load(frame, access, to)?;
        let [old, value] = [self.operand(frame, to), self.operand(frame, value)];
        let extremum = |intrinsic| ints::intrinsic(intrinsic, [scalar.width; 2], &[old, value]);
        let mut binary = |op| self.binary(op, Flags::NONE, scalar, [old, value]);
        let new = match operation {
            RmwOp::Xchg => value,
            RmwOp::Add => binary(Opcode::Add)?,
            RmwOp::Sub => binary(Opcode::Sub)?,
            RmwOp::And => binary(Opcode::And)?,
            RmwOp::Or => binary(Opcode::Or)?,
            RmwOp::Xor => binary(Opcode::Xor)?,
            RmwOp::FAdd => binary(Opcode::FAdd)?,
            RmwOp::FSub => binary(Opcode::FSub)?,
            RmwOp::Nand => binary(Opcode::And).map(|both| Lane { bits: both.bits ^ mask(scalar.width), ..both })?,
            RmwOp::Max => extremum(Intrinsic::SMax),
            RmwOp::Min => extremum(Intrinsic::SMin),
            RmwOp::UMax => extremum(Intrinsic::UMax),
            RmwOp::UMin => extremum(Intrinsic::UMin),
            _ => return Err(Stop::Unknown("a rare kind of `atomicrmw`")),
        };
        let place = self.reach(self.get(frame, access.pointer), access.shape.size, Purpose::Write, None)?;
        self.write_lane(place, scalar, new);
        Ok(())
    }

    pub(super) fn fill(&mut self, place: Place, len: u64, cell: Cell) -> Step {
        self.spend(len / 16)?;
        let cells: SmallVec<[Cell; 64]> = smallvec![cell; len as usize];
        self.memory.write(place.object, place.offset, &cells, &mut self.world);
        Ok(())
    }

    pub(super) fn copy(&mut self, to: Place, from: Place, len: u64) -> Step {
        self.spend(len / 8)?;
        let mut cells: SmallVec<[Cell; 64]> = smallvec![Cell::ZERO; len as usize];
        self.read_cells(from, &mut cells);
        self.trace.has_poison_beside_data |= self.is_source() && cells.iter().any(|cell| cell.is_poison());
        self.memory.write(to.object, to.offset, &cells, &mut self.world);
        Ok(())
    }

    /// What attributes or metadata make of a value.
    #[inline]
    pub(super) fn enforce(&mut self, facts: &Facts, scalar: Scalar, mut lane: Lane) -> Step<Lane> {
        if facts.restricts() && !lane.is_poison() {
            let is_kept = (!facts.non_null || lane.bits & !lane.unknown != 0)
                && (lane.bits | lane.unknown) as u64 & facts.align.saturating_sub(1) == 0
                && (facts.ranges.is_empty() || (lane.is_defined() && facts.is_in_range(lane.bits)))
                && (facts.excluded_classes == 0 || floats::classes(scalar, lane) & facts.excluded_classes == 0);
            if !is_kept && facts.needs_definition() {
                match facts.ranges.first() {
                    Some(&(low, _)) => self.note_remedy(lane, low as u64),
                    None => self.note_remedy(
                        lane,
                        lane.address().wrapping_add(facts.align.max(1)) & !facts.align.saturating_sub(1),
                    ),
                }
                return Err(Stop::Undefined("a `noundef` value that breaks its other attributes or metadata"));
            }
            lane = lane.poison_if(!is_kept);
        }
        if lane.state >= State::Undef && facts.needs_definition() {
            self.tape.blame(lane, None, &self.world.draws);
            return Err(Stop::Undefined("undef or poison where `noundef` is promised"));
        }
        let len = facts.dereferenceable.max(if lane.bits == 0 { 0 } else { facts.dereferenceable_or_null });
        if len != 0 {
            self.locate(lane, len).map_err(|stop| match stop {
                Stop::Undefined(_) => Stop::Undefined("a pointer that is not as `dereferenceable` as promised"),
                other => other,
            })?;
        }
        Ok(lane)
    }

    pub(super) fn gep(
        &mut self,
        frame: Frame<'p>,
        flags: Flags,
        base: Stepped,
        indices: &[GepIndex],
        lane: u32,
    ) -> Lane {
        let mut operands = Lanes::new();
        for Stepped { slot, stride } in [base].into_iter().chain(indices.iter().map(|index| index.index)) {
            operands.push(self.operand(frame, slot.plus(stride * lane)));
        }
        if let Some(lane) = crate::ops::blurred(&operands, 64, !flags.is_empty()) {
            return self.derived(Operation::Opaque, [64; 2], &operands, lane);
        }
        // A far offset must not be taken for an address in another object.
        let origin = self.handle_of(operands[0]).ok().flatten().map_or(Origin::NONE, Origin::of_handle);
        let (base, mut address, mut total) = (Lane { origin, ..operands[0] }, operands[0].address(), 0i64);
        let (mut is_poison, mut has_moved) = (false, false);
        let (no_signed_wrap, no_unsigned_wrap) = (flags.contains(Flags::NSW), flags.contains(Flags::NUW));
        for (step, operand) in indices.iter().zip(&operands[1..]) {
            let wide = signed(operand.bits, step.width);
            let index = wide as i64;
            let (offset, product_wraps) = index.overflowing_mul(step.scale as i64);
            let (sum, sum_wraps) = total.overflowing_add(offset);
            is_poison |= no_signed_wrap
                && (i128::from(index) != wide
                    || product_wraps
                    || sum_wraps
                    || address.checked_add_signed(offset).is_none());
            is_poison |= no_unsigned_wrap
                && (index as u64).checked_mul(step.scale).and_then(|offset| address.checked_add(offset)).is_none();
            (address, total) = (address.wrapping_add_signed(offset), sum);
            has_moved |= offset != 0;
            if flags.contains(Flags::INBOUNDS) && offset != 0 && self.is_source() {
                is_poison |= !self.is_in_bounds(base, address);
            }
        }
        if flags.contains(Flags::INBOUNDS) && has_moved {
            is_poison |= !self.is_in_bounds(base, base.address()) || !self.is_in_bounds(base, address);
        }
        let result = Lane { origin, term: self.address_term(&operands, indices), ..Lane::new(address.into()) };
        if is_poison { self.derived(Operation::Opaque, [64; 2], &[result], Lane::POISON) } else { result }
    }

    fn is_in_bounds(&mut self, pointer: Lane, address: u64) -> bool {
        match self.locate(Lane { bits: address.into(), ..pointer }, 0) {
            Ok(_) => true,
            // An integer may be the address of an object that the checker does not know.
            Err(_) => !self.is_source() && pointer.bits != 0 && !matches!(self.handle_of(pointer), Ok(Some(_))),
        }
    }
}
