//! The passes that follow memory from block to block. They share one list of each block's [`accesses`].

mod accesses;
pub mod copies;
pub mod dse;
pub mod fields;
pub mod gvn;

use irmill_analysis::pointers::base_and_offset;
use irmill_ir::{Func, Inst, Opcode};

use crate::Context;

/// The largest function that is searched for a buffer.
const MAX_SEARCHED_SIZE: usize = 250;

/// Whether a loop of a small function makes a stack slot point into itself, as a short `std::string` does. Each load of
/// that pointer hides the next, until the branches between them are gone.
pub(crate) fn has_inner_buffer(func: &Func, cx: &mut Context) -> bool {
    if !func.may_contain(Opcode::Alloca) || func.inst_count() > MAX_SEARCHED_SIZE || !cx.has_cycle(func) {
        return false;
    }
    let points_inwards = |&store: &Inst| {
        let [stored, place] = func.leading(store).map(|pointer| base_and_offset(func, pointer).0);
        stored == place && func.op_of(place) == Opcode::Alloca
    };
    func.insts_of([Opcode::Store])
        .filter(points_inwards)
        .any(|store| cx.loops(func).innermost(func.block_of(store)).is_some())
}
