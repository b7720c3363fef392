//! Loops that store some of their values side by side, as `if (c) to[k++] = x` does. See [`Cursor`].

use irmill_analysis::evolution::{Evolution, Expr};
use irmill_analysis::loops::Loops;
use irmill_analysis::pointers::gep_offset;
use irmill_ir::{Flags, Func, GepStep, Inst, Opcode, Predicate, TypeId, Value};

use super::shape::Shape;
use super::widen::{Key, Widener};
use crate::vectorize::graph::{Memory, Op, Place};
use crate::vectorize::target::lane_bits;
use crate::vectorize::{NO_GAIN, Reason, require};

/// A table gives the order of this many lanes, each of `SIZE` bytes.
pub const PACKED_LANES: u32 = 8;
const SIZE: i64 = 4;

/// A pointer or index that moves on by one element just when its one store runs.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub store: Inst,
    /// For an index, the array and whether the index is signed.
    array: Option<(Value, bool)>,
    /// Whether it moves before the store.
    moves_first: bool,
}

/// `chain` is a header phi, and all that is computed from it.
pub fn recognize(func: &Func, loops: &Loops, shape: &Shape, chain: &[Value]) -> Option<Cursor> {
    let (phi, next) = (chain[0], shape.entry_and_next(func, chain[0].as_inst()?)[1]);
    let merge = func.def(next, Opcode::Phi).filter(|_| !shape.is_nest && !shape.has_test())?;
    let mut changes = func.incoming(merge).filter(|&(value, _)| value != phi);
    let (moved, block) = changes.next().filter(|_| changes.next().is_none())?;
    let step = moved.as_inst().filter(|&step| func.operands(step).first() == Some(&phi))?;
    let store = chain
        .iter()
        .find_map(|&value| func.def(value, Opcode::Store))
        .filter(|&store| func.block_of(store) == block)?;
    let [value, mut position] = func.leading(store);
    if func.jump_target(block).is_none()
        || !shape.is_masked(block)
        || lane_bits(func.ty(value)) != 32
        || chain.contains(&value)
    {
        return None;
    }
    // The phi, the merge, the step and the store; and whatever makes an address of an index.
    let (mut array, mut members) = (None, 4);
    if func.op(step) == Opcode::Gep {
        gep_offset(func, func.head(step), func.operands(step)).filter(|&bytes| bytes == SIZE)?;
    } else {
        func.def(moved, Opcode::Add).and_then(|add| func.as_int(func.operand(add, 1))).filter(|by| by.is_one())?;
        let gep =
            func.def(position, Opcode::Gep).filter(|&gep| loops.is_invariant(func, shape.id, func.operand(gep, 0)))?;
        let steps = func.module.gep_steps(func.head(gep).element(), &func.operands(gep)[1..]);
        let mut steps = steps.filter(|step| !matches!(step, Some(GepStep::Scaled(zero, _)) if func.as_int(*zero).is_some_and(|zero| zero.is_zero())));
        let (GepStep::Scaled(index, 4), None) = (steps.next()??, steps.next()) else { return None };
        let cast = func.def(index, Opcode::SExt).or(func.def(index, Opcode::ZExt));
        let is_signed = cast.is_none_or(|cast| func.op(cast) == Opcode::SExt || func.flags(cast).contains(Flags::NNEG));
        // A narrow index must not wrap between the lanes.
        let stays =
            func.ty(phi) == TypeId::I64 || func.flags(step).contains(if is_signed { Flags::NSW } else { Flags::NUW });
        array = Some(stays.then_some((func.operand(gep, 0), is_signed))?);
        (position, members) = cast.map_or((index, 5), |cast| (func.operand(cast, 0), 6));
    }
    (chain.len() == members && [phi, moved].contains(&position)).then_some(Cursor {
        store,
        array,
        moves_first: position == moved,
    })
}

impl Cursor {
    /// The store's address if it ran in every iteration. The real one is never further on.
    pub fn furthest(self, func: &Func, evolution: &mut Evolution, shape: &Shape, phi: Inst) -> Option<Expr> {
        let entry = shape.entry_and_next(func, phi)[0];
        let mut start = evolution.seen_from(func, self.array.map_or(entry, |(array, _)| array), shape.header)?;
        if let Some((_, is_signed)) = self.array {
            let index = evolution.seen_from(func, entry, shape.header)?;
            let index = evolution.resize(index, is_signed, 64, &[]);
            let offset = evolution.mul_int(index, SIZE.into());
            start = evolution.add(start, offset);
        }
        let (start, step) = (
            evolution.add_int(start, (SIZE * i64::from(self.moves_first)).into()),
            evolution.int(shape.count, SIZE.into()),
        );
        Some(evolution.recurrence(shape.id, start, step))
    }
}

impl Widener<'_, '_> {
    /// Shuffles the lanes that run the store to the front, and stores just those.
    pub fn store_packed(&mut self, phi: Inst, cursor: Cursor) -> Result<(), Reason> {
        require(self.lanes == PACKED_LANES, NO_GAIN)?;
        let (func, place, ty) = (self.func, self.end(), self.func.ty(phi));
        let mask = self.mask(func.block_of(cursor.store))?.expect("a conditional block has a mask");
        let (values, numbers) =
            (self.wide(func.operand(cursor.store, 0))?, self.constants(TypeId::I32, 0..PACKED_LANES.into()));
        let (array, start) = (cursor.array.map(|(array, _)| self.lane(array, 0)).transpose()?, self.start(phi));
        let graph = &mut self.graph;
        let (position, size) =
            (graph.phi(ty, 1, Place::Body(self.shape.header)), graph.constant(TypeId::I64, SIZE as u64, Place::Setup));
        graph.add_incoming(position, start, Place::Setup);
        let (order, count) = (
            graph.add(Op::SetLanes, TypeId::I32, PACKED_LANES, &[mask], place),
            graph.add(Op::Count, TypeId::I64, 1, &[mask], place),
        );
        let (address, step) = match array.zip(cursor.array) {
            Some((array, (_, is_signed))) => {
                let index =
                    graph.cast(if is_signed { Opcode::SExt } else { Opcode::ZExt }, position, TypeId::I64, place);
                let offset = graph.binary(Opcode::Mul, index, size, place);
                (graph.advance(array, offset, place), graph.cast(Opcode::Trunc, count, ty, place))
            }
            None => (position, graph.binary(Opcode::Mul, count, size, place)),
        };
        let (packed, narrow) = (
            graph.add_like(values, Op::Lookup, &[values, order], place),
            graph.cast(Opcode::Trunc, count, TypeId::I32, place),
        );
        let (address, counts) = (
            graph.offset(address, SIZE * i64::from(cursor.moves_first), place),
            graph.splat(narrow, PACKED_LANES, place),
        );
        let is_filled = graph.compare(Predicate::Slt, numbers, counts, place);
        graph.store(Memory::UNKNOWN, &[packed, address, is_filled], place);
        let next = graph.advance(position, step, place);
        let last = self.close_cycle(position, next);
        self.made.insert(Key::Last(phi), Some(last));
        Ok(())
    }
}
