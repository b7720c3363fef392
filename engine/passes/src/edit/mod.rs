//! The edits that passes share.

mod builder;
mod bulk;
pub mod cfg;
mod clone;
mod ssa;

use irmill_ir::{Block, Func, Inst, Value};
use smallvec::SmallVec;

pub use builder::Builder;
pub use bulk::{bulk_call, constant_array, may_call, repeated_byte, set_pointer_aligns};
pub use clone::{Cloner, Folding, code_size, copy_size};
pub use ssa::SsaBuilder;

/// Erases an instruction, and then whatever only it kept alive.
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

/// Goes through a block's instructions while any of them are erased. Those added before the latest are not met.
pub struct Walk {
    next: Option<Inst>,
    block: Block,
}

impl Walk {
    #[inline]
    pub fn new(func: &Func, block: Block) -> Self {
        Self { next: func.first(block), block }
    }

    #[inline]
    pub fn next(&mut self, func: &Func) -> Option<Inst> {
        let inst = func.surviving_from(self.next?).filter(|&inst| func.block_of(inst) == self.block)?;
        self.next = func.next(inst);
        Some(inst)
    }
}
