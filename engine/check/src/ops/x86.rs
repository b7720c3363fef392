//! The integer intrinsics of SSE and AVX2 that have no generic form, written from the processor manuals.

use crate::value::{mask, signed};

/// Most of these instructions work on each 128 bits of a register alone.
const PART_BITS: u32 = 128;

#[derive(Clone, Copy)]
pub enum Instruction {
    /// Narrows with saturation; the flag says whether the result is signed.
    Pack(bool),
    Average,
    /// The high half of a product; the flag says whether the operands are signed.
    MultiplyHigh(bool),
    MultiplyRounded,
    MultiplyAddWords,
    MultiplyAddBytes,
    SumOfDifferences,
    ShuffleBytes,
    Permute,
    Sign,
    BlendBytes,
    SignsOfBytes,
    AddPairs,
    SubtractPairs,
    /// By a number, by the low 64 bits of a vector, or, if the flag is set, lane by lane.
    Shift(Direction, bool),
}

#[derive(Clone, Copy)]
pub enum Direction {
    Left,
    Right,
    RightSigned,
}

impl Instruction {
    /// `name` follows `llvm.x86.`.
    pub fn named(name: &str) -> Option<Self> {
        let mut parts = name.split('.');
        let (set, stem, form) = (parts.next()?, parts.next()?, parts.next().unwrap_or_default());
        if !matches!(set, "sse2" | "ssse3" | "sse41" | "avx2") || (set == "ssse3" && !name.ends_with(".128")) {
            return None;
        }
        Some(match (stem, form) {
            ("packsswb" | "packssdw", _) => Self::Pack(true),
            ("packuswb" | "packusdw", _) => Self::Pack(false),
            ("pavg", _) => Self::Average,
            ("pmulh", _) => Self::MultiplyHigh(true),
            ("pmulhu", _) => Self::MultiplyHigh(false),
            ("pmul", "hr") => Self::MultiplyRounded,
            ("pmadd", "wd") => Self::MultiplyAddWords,
            ("pmadd", "ub") => Self::MultiplyAddBytes,
            ("psad", _) => Self::SumOfDifferences,
            ("pshuf", "b") => Self::ShuffleBytes,
            ("permd", _) => Self::Permute,
            ("psign", _) => Self::Sign,
            ("pblendvb", _) => Self::BlendBytes,
            ("pmovmskb", _) => Self::SignsOfBytes,
            ("phadd", "w" | "d") => Self::AddPairs,
            ("phsub", "w" | "d") => Self::SubtractPairs,
            ("psll" | "pslli" | "psllv", _) => Self::Shift(Direction::Left, stem.ends_with('v')),
            ("psrl" | "psrli" | "psrlv", _) => Self::Shift(Direction::Right, stem.ends_with('v')),
            ("psra" | "psrai" | "psrav", _) => Self::Shift(Direction::RightSigned, stem.ends_with('v')),
            _ => return None,
        })
    }

    /// One lane of the result, and `None` if the operands have too few. `from` and `to` are the widths of a lane of the
    /// first operand and of the result.
    pub fn lane(self, lane: usize, [from, to]: [u32; 2], operands: &[Vec<u128>]) -> Option<u128> {
        let unsigned = |operand: usize, index: usize| Some(*operands.get(operand)?.get(index)? as i128);
        let number = |operand, index| Some(signed(unsigned(operand, index)? as u128, from));
        let read =
            |is_signed, operand, index| if is_signed { number(operand, index) } else { unsigned(operand, index) };
        let saturated = |value: i128| value.clamp(-1 << (to - 1), (1 << (to - 1)) - 1);
        let per_part = (PART_BITS / to) as usize;
        // Where the first half of each part comes from one operand, and the second from the other.
        let (part, half) = (lane / per_part, (per_part / 2).max(1));
        let (operand, place) = (lane % per_part / half, part * half + lane % half);
        let result = match self {
            _ if from.max(to) > 64 => return None,
            Self::Pack(true) => saturated(number(operand, place)?),
            Self::Pack(false) => number(operand, place)?.clamp(0, mask(to) as i128),
            Self::AddPairs => number(operand, 2 * place)? + number(operand, 2 * place + 1)?,
            Self::SubtractPairs => number(operand, 2 * place)? - number(operand, 2 * place + 1)?,
            Self::Average => (unsigned(0, lane)? + unsigned(1, lane)? + 1) >> 1,
            Self::MultiplyHigh(is_signed) => read(is_signed, 0, lane)?.checked_mul(read(is_signed, 1, lane)?)? >> from,
            Self::MultiplyRounded => (number(0, lane)? * number(1, lane)? + (1 << 14)) >> 15,
            Self::MultiplyAddWords | Self::MultiplyAddBytes => {
                let is_words = matches!(self, Self::MultiplyAddWords);
                let product = |index| read(is_words, 0, index)?.checked_mul(number(1, index)?);
                let sum = product(2 * lane)?.checked_add(product(2 * lane + 1)?)?;
                if is_words { sum } else { saturated(sum) }
            }
            Self::SumOfDifferences => {
                let difference = |index| Some((unsigned(0, index)? - unsigned(1, index)?).abs());
                (8 * lane..8 * lane + 8).map(difference).sum::<Option<_>>()?
            }
            Self::ShuffleBytes if number(1, lane)? < 0 => 0,
            Self::ShuffleBytes => unsigned(0, part * per_part + unsigned(1, lane)? as usize % per_part)?,
            Self::Permute => unsigned(0, unsigned(1, lane)? as usize % 8)?,
            Self::Sign => number(0, lane)? * number(1, lane)?.signum(),
            Self::BlendBytes => unsigned(usize::from(number(2, lane)? < 0), lane)?,
            Self::SignsOfBytes => operands.first()?.iter().rev().fold(0, |signs, byte| signs << 1 | byte >> 7) as i128,
            Self::Shift(direction, is_per_lane) => {
                let low = operands.get(1)?.iter().take((64 / from) as usize);
                let shared = low.rev().fold(0, |count, &bits| count << from | bits) as i128;
                let count = if is_per_lane { unsigned(1, lane)? } else { shared }.min(from.into());
                match direction {
                    Direction::Left => unsigned(0, lane)? << count,
                    Direction::Right => unsigned(0, lane)? >> count,
                    Direction::RightSigned => number(0, lane)? >> count,
                }
            }
        };
        Some(result as u128 & mask(to))
    }
}
