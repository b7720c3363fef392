//! The edits that passes share.

mod builder;
pub mod cfg;
mod ssa;

use irmill_ir::{Func, Inst, Value};
use smallvec::SmallVec;

pub use builder::Builder;
pub use ssa::SsaBuilder;

/// Erases an instruction, and then whatever only it kept alive. Erased operands always stand before their users,
/// unless the user is a phi.
#[inline]
pub fn erase_with_operands(func: &mut Func, inst: Inst) {
    let mut doomed = SmallVec::<[Inst; 8]>::from_slice(&[inst]);
    func.erase(inst);
    while let Some(inst) = doomed.pop() {
        for index in 0..func.operands(inst).len() {
            if let Some(operand) =
                func.operand(inst, index).as_inst().filter(|&def| func.is_placed(def) && func.is_dead(def))
            {
                func.erase(operand);
                doomed.push(operand);
            }
        }
    }
}

/// Erases a value if it is an unused instruction without effects, and then whatever only it kept alive.
#[inline]
pub fn erase_if_dead(func: &mut Func, value: Value) {
    if let Some(inst) = value.as_inst().filter(|&inst| func.is_placed(inst) && func.is_dead(inst)) {
        erase_with_operands(func, inst);
    }
}
