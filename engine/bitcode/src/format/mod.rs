//! What the records of an IR module mean: their codes, and the layouts and encodings that reading and writing share.

pub mod codes;
pub mod globals;
pub mod nodes;
pub mod operations;

pub const MAGIC: [u8; 4] = *b"BC\xc0\xde";

/// Values are numbered relative to the instruction, and names lie in a string table.
pub const MODULE_VERSION: u64 = 2;

/// A signed number with its sign in the lowest bit. The minimum is spelled as minus zero.
#[inline]
pub fn from_signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

#[inline]
pub fn to_signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}

/// The two fields of an `x86_fp80` hold its top 64 bits and then the other 16.
pub const FP80_LOW_BITS: u32 = 16;

/// The top byte of a `memory` attribute tells its encoding. The first one had no `errno` location.
pub const MEMORY_VERSION_SHIFT: u32 = 56;

/// In an operand bundle, this comes before the number of a metadata operand.
pub const METADATA_MARKER: u64 = 0x8000_0000;

/// The bits in the word that describes a `call` or `callbr`. The calling convention lies between the first two.
pub mod call {
    pub const TAIL: u64 = 1;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const EXPLICIT_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const FAST_MATH: u64 = 1 << 17;
    pub const CONVENTION_MASK: u64 = 0x3ff;
    /// An `invoke` has only this and the convention.
    pub const INVOKE_EXPLICIT_TYPE: u64 = 1 << 13;
}

/// The bits in the word that describes an `alloca`. Its alignment code lies around them.
pub mod alloca {
    pub const IN_ALLOCA: u64 = 1 << 5;
    pub const EXPLICIT_TYPE: u64 = 1 << 6;
    pub const SWIFT_ERROR: u64 = 1 << 7;

    pub fn spread_align(code: u64) -> u64 {
        code & 31 | code >> 5 << 8
    }

    pub fn gather_align(word: u64) -> u64 {
        word & 31 | (word >> 8 & 7) << 5
    }
}

#[test]
fn signed_numbers_come_back() {
    for number in [0, 1, -1, i64::MAX, i64::MIN, i64::MIN + 1] {
        assert_eq!(to_signed(from_signed(number)), number);
    }
    assert_eq!([from_signed(3), from_signed(-3), from_signed(i64::MIN)], [6, 7, 1]);
}
