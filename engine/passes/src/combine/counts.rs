//! The count of set bits that is worked out in ever wider fields, side by side.

use irmill_ir::{Func, Inst, Opcode, Value};

/// The integer whose bits an instruction counts, if it is the last step of that.
pub(super) fn counted_by(func: &Func, root: Inst) -> Option<Value> {
    let width = func.module.types.int_width(func.ty(root)).filter(|width| matches!(width, 16 | 32 | 64))?;
    let in_each_byte = |byte: u64| (byte * 0x0101_0101_0101_0101) >> (64 - width);
    // The first operand of an operation whose second is this constant.
    let before = |value: Value, op, constant: u64| {
        let [source, other] = func.leading(func.def(value, op)?);
        (func.as_int(other)?.to_u64()? == constant).then_some(source)
    };
    let masked = |value, byte| before(value, Opcode::And, in_each_byte(byte));
    // The value whose low fields and high fields are the terms of a sum.
    let summed = |value: Value, low: &dyn Fn(Value) -> Option<Value>, high: &dyn Fn(Value) -> Option<Value>| {
        let [left, right] = func.leading(func.def(value, Opcode::Add)?);
        [[left, right], [right, left]]
            .into_iter()
            .find_map(|[one, other]| low(one).filter(|&whole| high(other) == Some(whole)))
    };
    let fields = |value, byte, shift| {
        summed(value, &|term| masked(term, byte), &|term| before(masked(term, byte)?, Opcode::LShr, shift))
    };
    let bytes = before(before(root.into(), Opcode::LShr, (width - 8).into())?, Opcode::Mul, in_each_byte(1))?;
    let nibbles = masked(bytes, 0x0f)
        .and_then(|sum| summed(sum, &Some, &|term| before(term, Opcode::LShr, 4)))
        .or_else(|| fields(bytes, 0x0f, 4))?;
    let pairs = fields(nibbles, 0x33, 2)?;
    fields(pairs, 0x55, 1).or_else(|| {
        let [whole, high] = func.leading(func.def(pairs, Opcode::Sub)?);
        (before(masked(high, 0x55)?, Opcode::LShr, 1)? == whole).then_some(whole)
    })
}
