//! What can be seen of a loop from its instructions alone. It spares hopeless loops the cost of their evolution.

use irmill_analysis::evolution::entry_and_next;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::{base_and_offset, underlying_object};
use irmill_ir::{DomTree, Func, Inst, Opcode, Type, TypeId, Value};

/// How many loops an address is traced back through.
const MAX_LEVELS: usize = 4;
/// How many users of a counter are searched for an array.
const MAX_USERS: usize = 12;
/// How many of a loop's stores its loads are compared with.
const MAX_STORES: usize = 64;
/// The most iterations of a tiny loop. A pointer is taken to step by eight bytes.
const FEW_TRIPS: u128 = 4;
/// C ends a struct of variable size with an array of one element, or of up to this many bytes.
const OPEN_ENDED_BYTES: u64 = 8;

/// The object that an address is in, going by offsets and by what loops start with.
pub fn starting_object(func: &Func, loops: &Loops, mut pointer: Value) -> Value {
    for _ in 0..MAX_LEVELS {
        pointer = underlying_object(func, pointer);
        let Some(phi) = func.def(pointer, Opcode::Phi) else { break };
        let ends = loops.headed_by(func.block_of(phi)).and_then(|id| entry_and_next(func, loops, phi, id));
        let Some((entry, _)) = ends else { break };
        pointer = entry;
    }
    pointer
}

/// Whether a loop loads from an object that it stores to, by another address.
pub fn reads_beside_store(func: &Func, loops: &Loops, id: Loop) -> bool {
    let addresses = |op| {
        let pointers =
            loops.insts(func, id).filter(move |&inst| func.op(inst) == op).filter_map(|inst| func.access(inst));
        pointers.map(|(pointer, _)| (pointer, starting_object(func, loops, pointer)))
    };
    let stored: smallvec::SmallVec<[_; 8]> = addresses(Opcode::Store).take(MAX_STORES).collect();
    !stored.is_empty()
        && addresses(Opcode::Load).any(|(from, object)| stored.iter().any(|&(to, other)| object == other && from != to))
}

/// The length of the shortest array that a counter of the loop indexes. An address may leave its array, so this is a
/// guess at the most iterations, and good only for costs.
pub fn indexed_length(func: &Func, loops: &Loops, id: Loop) -> Option<u64> {
    let length = |(gep, counter)| length_at(func, gep, counter).or_else(|| length_before_count(func, loops, id, gep));
    indexed(func, loops, id).filter_map(length).min()
}

/// An array in a struct ends before the field that counts its elements, and is taken to be half full.
fn length_before_count(func: &Func, loops: &Loops, id: Loop, gep: Inst) -> Option<u64> {
    let &[array, _] = func.operands(gep) else { return None };
    let (condition, _) = func.branch(loops.latch(func, id)?)?;
    let bound = func.operand(func.def(condition, Opcode::ICmp)?, 1);
    let uncast = bound.as_inst().filter(|&cast| func.op(cast).is_cast()).map_or(bound, |cast| func.operand(cast, 0));
    let [(owner, start), (other, end)] =
        [array, func.operand(func.def(uncast, Opcode::Load)?, 0)].map(|pointer| base_and_offset(func, pointer));
    let bytes = u64::try_from(end.checked_sub(start)?).ok().filter(|_| owner == other)?;
    (bytes / 2).checked_div(func.module.types.alloc_size(func.head(gep).element())?).filter(|&length| length > 0)
}

/// Whether a counter of the loop indexes a stack slot, which can become values only once the loop is unrolled.
pub fn indexes_slot(func: &Func, loops: &Loops, id: Loop) -> bool {
    indexed(func, loops, id).any(|(gep, _)| func.op_of(underlying_object(func, gep.into())) == Opcode::Alloca)
}

/// Whether some loop starts with a test that looks as if it ends it after a few iterations, as one over the
/// coordinates of a point does.
pub fn has_tiny_loop(func: &Func, dom: &DomTree) -> bool {
    dom.closing_edges().iter().any(|&[_, header]| {
        let test = func.branch(header).and_then(|(condition, _)| func.def(condition, Opcode::ICmp));
        test.is_some_and(|test| {
            let [counter, bound] = func.leading(test);
            let is_near = |(start, _)| match func.as_int(bound) {
                Some(end) => func.as_int(start).is_some_and(|start| (end - start).signed().unsigned_abs() <= FEW_TRIPS),
                None if func.ty(bound) == TypeId::PTR => {
                    let [(base, from), (other, to)] = [start, bound].map(|pointer| base_and_offset(func, pointer));
                    base == other && u128::from(to.abs_diff(from)) <= 8 * FEW_TRIPS
                }
                None => false,
            };
            func.def(counter, Opcode::Phi).is_some_and(|phi| func.incoming(phi).take(2).any(is_near))
        })
    })
}

/// The addresses that have a counter of the loop as an index, each with the counter.
fn indexed(func: &Func, loops: &Loops, id: Loop) -> impl Iterator<Item = (Inst, Value)> {
    let is_counter = move |&phi: &Inst| {
        entry_and_next(func, loops, phi, id)
            .and_then(|(_, next)| func.def(next, Opcode::Add))
            .is_some_and(|add| func.operand(add, 0) == phi.value() && func.operand(add, 1).is_const())
    };
    func.phis(loops.header(id)).filter(is_counter).flat_map(|phi| {
        let users = func.users(phi.into()).take(MAX_USERS);
        users.filter(|&user| func.op(user) == Opcode::Gep).map(move |gep| (gep, phi.into()))
    })
}

fn length_at(func: &Func, gep: Inst, counter: Value) -> Option<u64> {
    let (types, mut outer) = (&func.module.types, func.head(gep).element());
    for &index in func.operands(gep).get(2..)? {
        if let (Type::Array { element, .. }, true) = (types.get(outer), index == counter) {
            let least = if element == TypeId::I8 { OPEN_ENDED_BYTES } else { 1 };
            return types.member_count(outer).filter(|&length| length > least);
        }
        outer = types.member(outer, func.as_int(index).and_then(|int| int.to_u64()).unwrap_or(0))?;
    }
    None
}
