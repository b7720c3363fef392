//! Counts of bits that are spelled out: in ever wider fields side by side, or by a look-up with a De Bruijn sequence.

use irmill_analysis::fold::load_constant_at;
use irmill_analysis::pointers::gep_offset;
use irmill_ir::{Flags, Func, Inst, Intrinsic, Opcode, Value};

use crate::edit::Builder;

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

/// For the hash `(x & -x) * C >> S`: the load that it indexes, and a count of trailing zeros that can stand for it.
/// The table is read for each lowest bit that `x` can have, and for none.
pub(super) fn looked_up_zeros(func: &mut Func, hash: Inst) -> Option<(Inst, Value)> {
    let ([product, shift], ty) = (func.leading(hash), func.ty(hash));
    let [lowest, factor] = func.leading(func.def(product, Opcode::Mul)?);
    let [left, right] = func.leading(func.def(lowest, Opcode::And)?);
    let negates = |minus, x| {
        func.def(minus, Opcode::Sub)
            .is_some_and(|sub| func.module.is_zero(func.operand(sub, 0)) && func.operand(sub, 1) == x)
    };
    let (scanned, _) = [(left, right), (right, left)].into_iter().find(|&(x, minus)| negates(minus, x))?;
    let width = func.module.types.int_width(ty).filter(|width| matches!(width, 32 | 64))?;
    let (factor, shift) = (func.as_int(factor)?.to_u64()?, func.as_int(shift)?.shift_amount().filter(|&by| by > 0)?);
    let index = func.sole_user(hash.into()).filter(|&user| func.op(user) == Opcode::ZExt).unwrap_or(hash);
    let gep = func.sole_user(index.into()).filter(|&user| func.op(user) == Opcode::Gep)?;
    let is_plain = |&load: &Inst| func.op(load) == Opcode::Load && func.head(load).is_simple_access();
    let (load, mut address) = (func.sole_user(gep.into()).filter(is_plain)?, func.copy_operands(gep));
    let (place, entry_type) = (address.iter().position(|&operand| operand == index.value())?, func.ty(load));
    let mut entry = |bit: u32| {
        let (index_type, hashed) = (func.ty(index), factor.unbounded_shl(bit + 64 - width) >> (64 - width + shift));
        address[place] = func.module.int(index_type, hashed.into());
        let offset = gep_offset(func, func.head(gep), &address)?;
        let entry = load_constant_at(func, address[0], offset, entry_type)?;
        func.as_int(entry)?.to_u64()
    };
    let for_zero = entry(width).filter(|&count| count == 0 || count == width.into())?;
    if !(0..width).all(|bit| entry(bit) == Some(bit.into())) {
        return None;
    }
    let mut builder = Builder::new(func, load);
    let count = builder.intrinsic(Intrinsic::Cttz, &[scanned, Value::FALSE]);
    let count =
        if for_zero == 0 { builder.binary_by(Opcode::And, Flags::NONE, count, (width - 1).into()) } else { count };
    Some((load, builder.resize(count, entry_type, false)))
}
