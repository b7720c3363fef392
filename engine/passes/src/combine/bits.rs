//! Folds by known bits, and by which bits of an operand are looked at.

use irmill_analysis::bits::{KnownBits, known_bits};
use irmill_ir::{Flags, Func, Inst, Int, Opcode, Value};

use super::{Folded, in_place, into};
use crate::edit::Builder;

/// How deep an operand is rewritten for the bits that are needed of it.
const DEPTH: u32 = 3;

pub(super) fn fold(func: &mut Func, inst: Inst) -> Folded {
    let head = func.head(inst);
    if head.op == Opcode::Select {
        return None;
    }
    let left = func.operand(inst, 0);
    let left_bits = known_bits(func, left)?;
    let (width, all) = (left_bits.width(), Int::all_ones(left_bits.width()));
    let amount = |func: &Func| func.module.as_splat_int(func.operand(inst, 1))?.shift_amount();
    let needed = match head.op {
        Opcode::Trunc => Int::low_mask(width, func.module.types.scalar_bits(head.ty)),
        Opcode::Shl => all.lshr(amount(func)?),
        Opcode::LShr | Opcode::AShr => all.shift_left(amount(func)?),
        _ => {
            let right = func.operand(inst, 1);
            let right_bits = known_bits(func, right)?;
            let disjoint = (left_bits.possible() & right_bits.possible()).is_zero();
            let covers = |bits: KnownBits, other: KnownBits| other.possible().is_subset_of(bits.ones);
            match head.op {
                Opcode::And if covers(right_bits, left_bits) => return into("known bits", left),
                Opcode::And if covers(left_bits, right_bits) => return into("known bits", right),
                Opcode::Or if covers(left_bits, right_bits) => return into("known bits", left),
                Opcode::Or if covers(right_bits, left_bits) => return into("known bits", right),
                Opcode::Or | Opcode::Xor if disjoint && !head.flags.contains(Flags::DISJOINT) => {
                    func.set_head(inst, irmill_ir::Head::new(Opcode::Or, head.ty).with_flags(Flags::DISJOINT));
                    return in_place("known bits");
                }
                Opcode::And if right.is_const() => right_bits.possible(),
                _ => return None,
            }
        }
    };
    if needed.is_subset_of(left_bits.zeros | left_bits.ones)
        && let Some(constant) = known_bits(func, inst.into())?.constant()
    {
        return into("known bits", func.module.int_value(head.ty, constant));
    }
    let simpler = for_needed_bits(func, inst, left, needed, DEPTH)?;
    // The flags spoke of bits that may differ now.
    func.set_flags(inst, Flags::NONE);
    func.set_operand(inst, 0, simpler);
    in_place("unneeded bits")
}

/// A simpler value that agrees with `value` in the needed bits. New instructions go before `user`.
fn for_needed_bits(func: &mut Func, user: Inst, value: Value, needed: Int, depth: u32) -> Option<Value> {
    let inst = value.as_inst().filter(|_| depth > 0)?;
    let head = func.head(inst);
    let own = func.has_one_use(value);
    if head.op == Opcode::SExt {
        let source = func.operand(inst, 0);
        let fits = needed.width() - needed.leading_zeros() <= func.module.types.scalar_bits(func.ty(source));
        return (own && fits).then(|| Builder::new(func, user).cast(Opcode::ZExt, source, head.ty));
    }
    if !head.op.is_int_binary() {
        return None;
    }
    let [left, right] = func.leading(inst);
    let constant = func.module.as_splat_int(right);
    // Carries only travel upwards.
    let with_carries = Int::low_mask(needed.width(), needed.width() - needed.leading_zeros());
    let is_clear =
        |value: Value, bits: Int| known_bits(func, value).is_some_and(|known| bits.is_subset_of(known.zeros));
    let inner = match head.op {
        Opcode::And if constant.is_some_and(|mask| needed.is_subset_of(mask)) => return Some(left),
        Opcode::Or | Opcode::Xor if is_clear(right, needed) => return Some(left),
        Opcode::Or | Opcode::Xor if is_clear(left, needed) => return Some(right),
        Opcode::Add | Opcode::Sub if is_clear(right, with_carries) => return Some(left),
        Opcode::Add if is_clear(left, with_carries) => return Some(right),
        _ if !own => return None,
        Opcode::AShr if needed.leading_zeros() >= constant?.shift_amount()? => {
            return Some(Builder::new(func, user).binary(Opcode::LShr, head.flags, left, right));
        }
        Opcode::And | Opcode::Or | Opcode::Xor => needed,
        Opcode::Add | Opcode::Sub | Opcode::Mul => with_carries,
        Opcode::Shl => needed.lshr(constant?.shift_amount()?),
        Opcode::LShr => needed.shift_left(constant?.shift_amount()?),
        _ => return None,
    };
    let operands = match for_needed_bits(func, user, left, inner, depth - 1) {
        Some(left) => [left, right],
        None if head.op.is_shift() => return None,
        None => [left, for_needed_bits(func, user, right, inner, depth - 1)?],
    };
    Some(Builder::new(func, user).binary(head.op, Flags::NONE, operands[0], operands[1]))
}
