//! Loops that store some of their values side by side, as `if (c) to[k++] = x` does, or load them so. See [`Cursor`].

use irmill_analysis::evolution::{Evolution, Expr};
use irmill_analysis::loops::Loops;
use irmill_analysis::pointers::gep_offset;
use irmill_ir::{Block, Flags, Func, GepStep, Inst, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::shape::Shape;
use super::widen::{Built, Key, Widener};
use crate::vectorize::combiner::Combiner;
use crate::vectorize::graph::{Memory, NodeId, Op, Place};
use crate::vectorize::target::lane_bits;
use crate::vectorize::{NO_GAIN, Reason, require};

/// A table gives the order of this many lanes, each of `SIZE` bytes.
pub const PACKED_LANES: u32 = 8;
const SIZE: i64 = 4;
/// The most operations from a cursor to an address.
const MAX_DEPTH: u32 = 4;

/// A pointer or index that moves on by one element for each of its accesses that runs.
#[derive(Clone, Copy)]
pub struct Cursor {
    /// The access that runs under a condition.
    access: Inst,
    /// A store that every iteration does as well, as when some elements get an escape, and whether its element comes
    /// first.
    constant: Option<(Inst, bool)>,
    /// For an index, the array and whether the index is signed.
    array: Option<(Value, bool)>,
    /// The elements from the cursor to an iteration's first access.
    lead: i64,
}

/// Works out how far values are from a cursor.
struct Offsets<'o, 'a> {
    func: &'o Func<'a>,
    phi: Value,
    /// The block that may move it further.
    block: Block,
    /// What the additions must promise, so that a narrow index does not wrap between the lanes.
    needed: Flags,
}

impl Offsets<'_, '_> {
    /// In elements, if the block does not run and if it does.
    fn of(&self, value: Value, depth: u32) -> Option<[i64; 2]> {
        if value == self.phi {
            return Some([0; 2]);
        }
        let (func, inst, depth) = (self.func, value.as_inst()?, depth.checked_sub(1)?);
        let step = match func.op(inst) {
            Opcode::Phi => {
                let taken = self.of(func.incoming_from(inst, self.block)?, depth)?[1];
                let mut others = func.incoming(inst).filter(|&(_, from)| from != self.block).map(|(other, _)| other);
                let other = others.next().filter(|&first| others.all(|next| next == first))?;
                return Some([self.of(other, depth)?[0], taken]);
            }
            Opcode::Gep => {
                gep_offset(func, func.head(inst), func.operands(inst)).filter(|bytes| bytes % SIZE == 0)? / SIZE
            }
            Opcode::Add if func.flags(inst).contains(self.needed) => func.as_int(func.operand(inst, 1))?.to_i64()?,
            _ => return None,
        };
        let before = self.of(func.operand(inst, 0), depth).filter(|_| (1..=2).contains(&step))?;
        Some(before.map(|offset| offset + step))
    }
}

/// `chain` is a header phi, and all that is computed from it. Nothing else in the loop sees those values.
pub fn recognize(func: &Func, loops: &Loops, shape: &Shape, chain: &[Value]) -> Option<Cursor> {
    let (phi, next) = (chain[0], shape.entry_and_next(func, chain[0].as_inst()?)[1]);
    let accesses = chain.iter().filter_map(|value| value.as_inst()).filter(|&inst| func.access(inst).is_some());
    let (masked, plain): (SmallVec<[Inst; 2]>, SmallVec<[Inst; 2]>) =
        accesses.partition(|&inst| shape.is_masked(func.block_of(inst)));
    let (&[access], [] | [_]) = (&masked[..], &plain[..]) else { return None };
    let (block, (_, ty)) = (func.block_of(access), func.access(access)?);
    if shape.is_nest || shape.has_test() || func.jump_target(block).is_none() || lane_bits(ty) != 32 {
        return None;
    }
    // The array, if there is one, and the value that counts from the cursor.
    let locate = |access: Inst| {
        let (pointer, _) = func.access(access).filter(|&(_, own)| own == ty)?;
        match func.op(access) {
            Opcode::Store if chain.contains(&func.operand(access, 0)) => None,
            Opcode::Load if !plain.is_empty() => None,
            _ if func.ty(phi) == TypeId::PTR => Some((None, pointer)),
            _ => index_of(func, pointer)
                .filter(|&((array, _), _)| loops.is_invariant(func, shape.id, array))
                .map(|(array, index)| (Some(array), index)),
        }
    };
    let (array, position) = locate(access)?;
    let needed = match array {
        Some((_, is_signed)) if func.ty(phi) != TypeId::I64 => {
            if is_signed {
                Flags::NSW
            } else {
                Flags::NUW
            }
        }
        _ => Flags::NONE,
    };
    let offsets = Offsets { func, phi, block, needed };
    let ([_, own], moves) = (offsets.of(position, MAX_DEPTH)?, offsets.of(next, MAX_DEPTH)?);
    let Some(&store) = plain.first() else {
        return (moves == [0, 1]).then_some(Cursor { access, constant: None, array, lead: own });
    };
    let (_, position) = locate(store).filter(|&(other, _)| other == array && moves == [1, 2])?;
    let [lead, beside] = offsets.of(position, MAX_DEPTH)?;
    let comes_first = [beside, own] == [lead, lead + 1];
    (comes_first || [own, beside] == [lead, lead + 1]).then_some(Cursor {
        access,
        constant: Some((store, comes_first)),
        array,
        lead,
    })
}

/// The array that an address is an element of, whether the index is signed, and the index before it is extended.
fn index_of(func: &Func, pointer: Value) -> Option<((Value, bool), Value)> {
    let gep = func.def(pointer, Opcode::Gep)?;
    let steps = func.module.gep_steps(func.head(gep).element(), &func.operands(gep)[1..]);
    let mut steps = steps.filter(
        |step| !matches!(step, Some(GepStep::Scaled(zero, _)) if func.as_int(*zero).is_some_and(|zero| zero.is_zero())),
    );
    let (GepStep::Scaled(index, 4), None) = (steps.next()??, steps.next()) else { return None };
    let cast = func.def(index, Opcode::SExt).or(func.def(index, Opcode::ZExt));
    let is_signed = cast.is_none_or(|cast| func.op(cast) == Opcode::SExt || func.flags(cast).contains(Flags::NNEG));
    Some(((func.operand(gep, 0), is_signed), cast.map_or(index, |cast| func.operand(cast, 0))))
}

impl Cursor {
    /// In the order of their elements.
    pub fn accesses(self) -> impl Iterator<Item = Inst> {
        let constant = |is_first| self.constant.filter(|&(_, first)| first == is_first).map(|(store, _)| store);
        constant(true).into_iter().chain([self.access]).chain(constant(false))
    }

    /// The first address of each iteration if all accesses ran in all of them, and the bytes that it would then cover.
    /// The real ones are never further on.
    pub fn furthest(self, func: &Func, evolution: &mut Evolution, shape: &Shape, phi: Inst) -> Option<(Expr, i64)> {
        let entry = shape.entry_and_next(func, phi)[0];
        let mut start = evolution.seen_from(func, self.array.map_or(entry, |(array, _)| array), shape.header)?;
        if let Some((_, is_signed)) = self.array {
            let index = evolution.seen_from(func, entry, shape.header)?;
            let index = evolution.resize(index, is_signed, 64, &[]);
            let offset = evolution.mul_int(index, SIZE.into());
            start = evolution.add(start, offset);
        }
        let stride = SIZE * self.accesses().count() as i64;
        let (start, step) =
            (evolution.add_int(start, (SIZE * self.lead).into()), evolution.int(shape.count, stride.into()));
        Some((evolution.recurrence(shape.id, start, step), stride))
    }
}

impl Widener<'_, '_> {
    /// Shuffles the lanes that run a store to the front, and stores just those.
    pub fn store_packed(&mut self, phi: Inst, cursor: Cursor) -> Result<(), Reason> {
        let ((first, mask), func, place) = (self.open_cursor(phi, cursor)?, self.func, self.end());
        let (mut values, mut masks) = (SmallVec::<[NodeId; 2]>::new(), SmallVec::<[NodeId; 2]>::new());
        for store in cursor.accesses() {
            values.push(self.wide(func.operand(store, 0))?);
            masks.push(if store == cursor.access { mask } else { self.wide(Value::TRUE)? });
        }
        let (mut position, count) = (first, values.len() as u32);
        for part in 0..count {
            let zipped =
                (part * PACKED_LANES..(part + 1) * PACKED_LANES).map(|lane| lane % count * PACKED_LANES + lane / count);
            let [values, mask] = [&values, &masks].map(|inputs| self.graph.shuffle(inputs, zipped.clone(), place));
            let [address, is_filled, next] = self.move_cursor(cursor, position, mask)?;
            let order = self.graph.add(Op::SetLanes, TypeId::I32, PACKED_LANES, &[mask], place);
            let packed = self.graph.add_like(values, Op::Lookup, &[values, order], place);
            self.graph.store(Memory::UNKNOWN, &[packed, address, is_filled], place);
            position = next;
        }
        self.close_cursor(phi, [first, position]);
        Ok(())
    }

    /// Loads as many elements as lanes run the load, and gives each of those the one that the lanes before it leave.
    pub fn load_packed(&mut self, phi: Inst, cursor: Cursor) -> Built {
        let ((position, mask), ty, place) = (self.open_cursor(phi, cursor)?, self.func.ty(cursor.access), self.end());
        let [address, is_filled, next] = self.move_cursor(cursor, position, mask)?;
        self.close_cursor(phi, [position, next]);
        let packed = self.graph.add(Op::Load(Memory::UNKNOWN), ty, PACKED_LANES, &[address, is_filled], place);
        let taken = self.graph.cast(Opcode::ZExt, mask, TypeId::I32, place);
        let so_far = self.scan(taken, Combiner::Binary(Opcode::Add));
        let before = self.graph.binary(Opcode::Sub, so_far, taken, place);
        Ok(self.graph.add_like(packed, Op::Lookup, &[packed, before], place))
    }

    /// Gives the cursor's scalar phi, and the lanes that run its conditional access.
    fn open_cursor(&mut self, phi: Inst, cursor: Cursor) -> Result<(NodeId, NodeId), Reason> {
        require(self.lanes == PACKED_LANES, NO_GAIN)?;
        let mask = self.mask(self.func.block_of(cursor.access))?.expect("a conditional block has a mask");
        let (position, start) = (self.graph.phi(self.func.ty(phi), 1, Place::Body(self.shape.header)), self.start(phi));
        self.graph.add_incoming(position, start, Place::Setup);
        Ok((position, mask))
    }

    fn close_cursor(&mut self, phi: Inst, [position, next]: [NodeId; 2]) {
        let last = self.close_cycle(position, next);
        self.made.insert(Key::Last(phi), Some(last));
    }

    /// Gives the first address, a mask of as many lanes at the front as `mask` has, and the cursor after them.
    fn move_cursor(&mut self, cursor: Cursor, position: NodeId, mask: NodeId) -> Result<[NodeId; 3], Reason> {
        let (place, numbers) = (self.end(), self.constants(TypeId::I32, 0..PACKED_LANES.into()));
        let (array, graph) = (cursor.array.map(|(array, _)| self.lane(array, 0)).transpose()?, &mut self.graph);
        let (count, size) = (
            graph.add(Op::Count, TypeId::I64, 1, &[mask], place),
            graph.constant(TypeId::I64, SIZE as u64, Place::Setup),
        );
        let (address, step) = match array.zip(cursor.array) {
            Some((array, (_, is_signed))) => {
                let index =
                    graph.cast(if is_signed { Opcode::SExt } else { Opcode::ZExt }, position, TypeId::I64, place);
                let offset = graph.binary(Opcode::Mul, index, size, place);
                (graph.advance(array, offset, place), graph.cast(Opcode::Trunc, count, graph[position].lane, place))
            }
            None => (position, graph.binary(Opcode::Mul, count, size, place)),
        };
        let (address, narrow) =
            (graph.offset(address, SIZE * cursor.lead, place), graph.cast(Opcode::Trunc, count, TypeId::I32, place));
        let counts = graph.splat(narrow, PACKED_LANES, place);
        Ok([address, graph.compare(Predicate::Slt, numbers, counts, place), graph.advance(position, step, place)])
    }
}
