//! The edits that passes share.

mod builder;
pub mod cfg;
mod ssa;

use irmill_ir::{Align, Attr, AttrKind, Block, Func, Head, Inst, Intrinsic, TypeId, Value};
use smallvec::SmallVec;

pub use builder::Builder;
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

/// The head and operands of a `memcpy`, `memmove` or `memset` that is not volatile.
pub fn bulk_call(func: &mut Func, intrinsic: Intrinsic, [to, source, length]: [Value; 3]) -> (Head, [Value; 5]) {
    let mut overloads = SmallVec::from_buf([to, source, length].map(|arg| func.ty(arg)));
    if intrinsic == Intrinsic::Memset {
        overloads.remove(1);
    }
    let (head, callee) = func.intrinsic_head(intrinsic, &overloads, TypeId::VOID, &[to, source, length, Value::FALSE]);
    (head, [callee, to, source, length, Value::FALSE])
}

/// Leaves a call with no attributes but the alignments of its first two arguments.
pub fn set_pointer_aligns(func: &mut Func, call: Inst, aligns: [Option<Align>; 2]) {
    let attrs = &mut func.module.attrs;
    let [first, second] =
        aligns.map(|align| attrs.add_set(align.map(|align| Attr::with_int(AttrKind::Align, align.bytes())).as_slice()));
    let list = attrs.add_list(&[Default::default(), Default::default(), first, second]);
    let head = func.head(call);
    let signature = func.module.signature_with_attrs(head.signature(), list);
    func.set_head(call, head.with_signature(signature));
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
