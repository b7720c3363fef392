//! Puts a vector loop's masked stores behind a test of their mask. See [`guard_stores`].

use irmill_ir::{Flags, Func, Head, Inst, Intrinsic, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::skeleton::{end_with, weigh_edges};
use crate::edit::Builder;
use crate::edit::cfg::move_tail;
use crate::vectorize::graph::{Graph, Op};

/// The most instructions before a store that are looked at, and the most levels of its mask that are repeated.
const MAX_SUNK: usize = 96;
const MAX_DEPTH: u32 = 3;
/// How much more often some lane is taken to be set than none.
const USUAL: u32 = 16;

/// A masked access with no lane set takes hundreds of cycles on a page that has never been written, and leaves it so
/// for the next time. The test also saves the work on values that no lane stores.
pub fn guard_stores(func: &mut Func, graph: &Graph, values: &[Value], lanes: u32) {
    let is_masked_store = |id: &_| matches!(graph[*id].op, Op::Store(_)) && graph[*id].inputs.len() > 2;
    let mut stores = graph.ids().filter(is_masked_store).peekable();
    while let Some(&first) = stores.peek() {
        // The parts that one store was cut into follow each other, with only their addresses in between.
        let parts = stores.by_ref().take((lanes / graph[first].lanes) as usize);
        guard(func, &parts.filter_map(|id| values[id.index()].as_inst()).collect::<SmallVec<[Inst; 4]>>());
    }
}

fn guard(func: &mut Func, stores: &[Inst]) -> Option<()> {
    let last = *stores.last()?;
    let (top, after, location) = (func.block_of(last), func.next(last)?, func.notes(last).location);
    let mut builder = Builder::new(func, last);
    let tested = |&store: &Inst| {
        let mask = builder.func.call(store).args[2];
        for_test(&mut builder, mask, 0)
    };
    let masks: SmallVec<[Value; 4]> = stores.iter().map(tested).collect();
    let either = masks.into_iter().reduce(|left, right| builder.binary(Opcode::Or, Flags::NONE, left, right))?;
    let any = builder.call(Intrinsic::ReduceOr, &[builder.func.ty(either)], TypeId::I1, &[either]);

    let guarded = func.add_block_after(top);
    let rest = func.add_block_after(guarded);
    move_tail(func, after, rest);
    let [enter, leave] =
        [top, guarded].map(|block| func.append(block, Head::new(Opcode::Unreachable, TypeId::VOID), &[]));
    [enter, leave].into_iter().for_each(|jump| func.notes_mut(jump).location = location);
    end_with(func, top, Some(any), &[guarded, rest]);
    weigh_edges(func, enter, [USUAL, 1]);
    end_with(func, guarded, None, &[rest]);

    // What only serves the stores goes with them, as far up as no other store is in the way of a load.
    let (mut next, mut front) = (Some(last), leave);
    for _ in 0..MAX_SUNK {
        let Some(inst) =
            next.filter(|&inst| func.op(inst) != Opcode::Phi && (stores.contains(&inst) || !func.may_write(inst)))
        else {
            break;
        };
        next = func.previous(inst);
        let serves = |user| func.block_of(user) == guarded;
        if stores.contains(&inst) || func.use_count(inst.into()) > 0 && func.users(inst.into()).all(serves) {
            func.place_before(inst, front);
            front = inst;
        }
    }
    Some(())
}

/// The same mask for the test, from frozen comparisons, so that the store's own is computed beside the store. The code
/// generator repeats a comparison there, but would pack any other mask for the way from one block to another.
fn for_test(builder: &mut Builder, mask: Value, depth: u32) -> Value {
    let is_logic = |&inst: &Inst| builder.func.op(inst).is_bitwise() || builder.func.op(inst) == Opcode::Select;
    match mask.as_inst().filter(is_logic).filter(|_| depth < MAX_DEPTH) {
        Some(inst) => {
            let (head, operands) = (builder.func.head(inst), builder.func.copy_operands(inst));
            let operands: SmallVec<[Value; 3]> =
                operands.into_iter().map(|input| for_test(builder, input, depth + 1)).collect();
            builder.func.insert(builder.before, head, &operands).into()
        }
        None if depth == 0 => mask,
        None => builder.freeze(mask),
    }
}
