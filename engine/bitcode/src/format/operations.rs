//! How instructions and constant expressions spell their operation and its flags.

use irmill_ir::{Flags, Opcode};

/// By code: the operation on integers, and the one on floats.
const BINARY: [(Opcode, Option<Opcode>); 13] = [
    (Opcode::Add, Some(Opcode::FAdd)),
    (Opcode::Sub, Some(Opcode::FSub)),
    (Opcode::Mul, Some(Opcode::FMul)),
    (Opcode::UDiv, None),
    (Opcode::SDiv, Some(Opcode::FDiv)),
    (Opcode::URem, None),
    (Opcode::SRem, Some(Opcode::FRem)),
    (Opcode::Shl, None),
    (Opcode::LShr, None),
    (Opcode::AShr, None),
    (Opcode::And, None),
    (Opcode::Or, None),
    (Opcode::Xor, None),
];

#[inline]
pub fn binary(code: u64, on_floats: bool) -> Option<Opcode> {
    let &(int, float) = BINARY.get(usize::try_from(code).ok()?)?;
    if on_floats { float } else { Some(int) }
}

#[inline]
pub fn binary_code(op: Opcode) -> u64 {
    BINARY.iter().position(|&(int, float)| int == op || float == Some(op)).expect("a binary operation") as u64
}

/// Casts are numbered in the order of their opcodes.
#[inline]
pub fn cast(code: u64) -> Option<Opcode> {
    Opcode::from_code(code.checked_add(Opcode::Trunc as u64)?).filter(|op| op.is_cast())
}

#[inline]
pub fn cast_code(op: Opcode) -> u64 {
    op as u64 - Opcode::Trunc as u64
}

/// What each bit of an operation's flags field stands for, lowest first.
#[inline]
fn flag_bits(op: Opcode) -> &'static [Flags] {
    use Opcode::*;
    const INBOUNDS: Flags = Flags::INBOUNDS.union(Flags::NSW);
    match op {
        Add | Sub | Mul | Shl | Trunc => &[Flags::NUW, Flags::NSW],
        UDiv | SDiv | LShr | AShr => &[Flags::EXACT],
        Or => &[Flags::DISJOINT],
        ZExt | UIToFP => &[Flags::NNEG],
        ICmp => &[Flags::SAMESIGN],
        Gep => &[INBOUNDS, Flags::NSW, Flags::NUW],
        FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp | FPTrunc | FPExt | Select | Phi | Call => &[
            Flags::FAST,
            Flags::NNAN,
            Flags::NINF,
            Flags::NSZ,
            Flags::ARCP,
            Flags::CONTRACT,
            Flags::AFN,
            Flags::REASSOC,
        ],
        _ => &[],
    }
}

#[inline]
pub fn flags(op: Opcode, field: u64) -> Flags {
    if field == 0 {
        return Flags::NONE;
    }
    let set = flag_bits(op).iter().enumerate().filter(|(bit, _)| field >> bit & 1 != 0);
    set.fold(Flags::NONE, |flags, (_, &flag)| flags | flag)
}

#[inline]
pub fn flags_field(op: Opcode, flags: Flags) -> u64 {
    if flags.is_empty() {
        return 0;
    }
    let set = flag_bits(op).iter().enumerate().filter(|&(_, &flag)| flags.contains(flag) && flag != Flags::FAST);
    set.fold(0, |field, (bit, _)| field | 1 << bit)
}
