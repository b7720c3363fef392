//! `div-rem-pairs`: brings a division and the remainder of the same numbers into one block, where one instruction
//! gives both.

use irmill_ir::{Func, Inst, Opcode};

use crate::Context;

/// How many users of a divisor are searched for the division.
const MAX_USERS: usize = 32;

pub fn pair_divisions(func: &mut Func, cx: &mut Context) {
    for remainder in func.insts_of([Opcode::URem, Opcode::SRem]).collect::<Vec<_>>() {
        let op = if func.op(remainder) == Opcode::URem { Opcode::UDiv } else { Opcode::SDiv };
        let is_partner = |&other: &Inst| {
            func.op(other) == op
                && func.operands(other) == func.operands(remainder)
                && func.block_of(other) != func.block_of(remainder)
        };
        // A constant has no users listed, and takes no division.
        let Some(quotient) = func.users(func.operand(remainder, 1)).take(MAX_USERS).find(is_partner) else { continue };
        let dom = cx.dom(func);
        let in_order = |&[first, second]: &[Inst; 2]| {
            dom.is_reachable(func.block_of(second)) && dom.is_available(func, first.into(), second)
        };
        // Each traps exactly where the other does.
        if let Some([first, second]) = [[quotient, remainder], [remainder, quotient]].into_iter().find(in_order) {
            func.forget_context(second);
            func.place_before(second, first);
            cx.count("paired");
        }
    }
}
