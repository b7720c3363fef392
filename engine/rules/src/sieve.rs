//! A word that describes an operation's operands, by which most rules are ruled out with one test.
//!
//! Each of three operands has some bits for its opcode, or for what kind of constant it is. A rule is tried only if the
//! operation has all the bits that its pattern has.

use irmill_ir::{Int, Opcode};

use crate::rule::{Kind, Literal, Rule};

const CONSTANT: u64 = 1;
const ZERO: u64 = 1 << 1;
const ONE: u64 = 1 << 2;
const ALL_ONES: u64 = 1 << 3;
/// The least or greatest signed number.
const EXTREME: u64 = 1 << 4;
const OPERAND_BITS: u32 = 21;
const FIRST_TWO_EQUAL: u64 = 1 << 63;

static OPCODES: [u32; 256] = {
    use Opcode::*;
    let plain = [Add, Sub, Mul, Shl, LShr, AShr, And, Or, Xor, Trunc, ZExt, SExt, ICmp, Select, Call];
    let (mut bits, mut index) = ([0; 256], 0);
    while index < plain.len() {
        bits[plain[index] as usize] = 1 << (6 + index);
        index += 1;
    }
    (bits[UDiv as usize], bits[SDiv as usize], bits[URem as usize], bits[SRem as usize]) = (32, 32, 32, 32);
    bits
};

#[inline]
pub fn of_opcode(op: Opcode) -> u64 {
    OPCODES[op as usize].into()
}

#[inline]
pub fn of_constant(int: Int) -> u64 {
    let is_extreme = int.is_signed_min() | (!int).is_signed_min();
    let kinds = [(ZERO, int.is_zero()), (ONE, int.is_one()), (ALL_ONES, int.is_all_ones()), (EXTREME, is_extreme)];
    kinds.into_iter().fold(CONSTANT, |bits, (bit, holds)| bits | (bit * u64::from(holds)))
}

#[inline]
pub fn of_operands([first, second, third]: [u64; 3], first_two_equal: bool) -> u64 {
    first | second << OPERAND_BITS | third << (2 * OPERAND_BITS) | (FIRST_TWO_EQUAL * u64::from(first_two_equal))
}

/// A compare's operands are in the order that goes with the lesser of its predicate and the mirror image.
pub(crate) fn of_pattern(rule: &Rule) -> u64 {
    let root = &rule.nodes[rule.pattern];
    let mut operands = std::array::from_fn(|index| match root.args.get(index).map(|&arg| rule.nodes[arg].kind) {
        None | Some(Kind::Value) => 0,
        Some(Kind::Op(op)) => of_opcode(op),
        Some(Kind::Compare(_)) => of_opcode(Opcode::ICmp),
        Some(Kind::Call(_)) => of_opcode(Opcode::Call),
        Some(Kind::Literal(Literal::Number(0) | Literal::Bool(false))) => ZERO,
        Some(Kind::Literal(Literal::Number(1) | Literal::Bool(true))) => ONE,
        Some(Kind::Literal(Literal::Number(-1))) => ALL_ONES,
        Some(Kind::Literal(Literal::SignedMin | Literal::SignedMax)) => EXTREME,
        Some(_) => CONSTANT,
    });
    if matches!(root.kind, Kind::Compare(predicate) if predicate.swapped() < predicate) {
        operands.swap(0, 1);
    }
    of_operands(operands, matches!(root.args[..], [first, second, ..] if first == second))
}
