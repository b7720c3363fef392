//! The declared peephole rules.

use irmill_ir::{Func, Head, Intrinsic, Opcode, Value};

pub(crate) fn simplify(func: &mut Func, head: Head, _: Intrinsic, operands: &[Value]) -> Option<Value> {
    let is_identity = matches!(head.op, Opcode::Add | Opcode::Sub | Opcode::Or | Opcode::Xor) || head.op.is_shift();
    (is_identity && func.module.is_zero(operands[1])).then_some(operands[0])
}
