//! Random C expressions of one unsigned type, which are defined for any operands.

use fastrand::Rng;

pub struct Expressions<'a> {
    pub rng: &'a mut Rng,
    /// Of the type `T`: 32 or 64.
    pub bits: u32,
    /// Each has the type `T`.
    pub leaves: Vec<String>,
    /// A function from two `T` to one.
    pub helper: Option<String>,
}

impl<'a> Expressions<'a> {
    /// For a `T` of 32 bits.
    pub fn over(rng: &'a mut Rng, leaves: &[&str]) -> Self {
        Self { rng, bits: 32, leaves: leaves.iter().map(|&leaf| leaf.into()).collect(), helper: None }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn constant(&mut self) -> String {
        let number = match self.rng.u8(..4) {
            0 => self.pick(&[0, 1, 2, 3, 7, 8, 127, 128, 255, 256, 65535, 1 << 31, u32::MAX.into(), u64::MAX]),
            1 => self.rng.u64(..),
            _ => self.rng.u64(1..40),
        };
        format!("(T){number}u")
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let (left, right) = (self.value(depth), self.value(depth.saturating_sub(1)));
        let test = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.rng.u8(..8) {
            0 | 1 => format!("((S){left} {test} (S){right})"),
            2 => format!("({left} & {})", self.pick(&[1, 2, 3, 8, 128])),
            3 => format!("(({left} & 15) {test} {})", self.rng.u8(..16)),
            4 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["&&", "||"]), self.condition(depth - 1))
            }
            _ => format!("({left} {test} {right})"),
        }
    }

    pub fn value(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..6) == 0 {
            return if self.rng.u8(..5) == 0 {
                self.constant()
            } else {
                self.leaves[self.rng.usize(..self.leaves.len())].clone()
            };
        }
        let (left, right, amount) = (self.value(depth - 1), self.value(depth - 1), self.rng.u32(1..self.bits));
        let (small, divisor) = (self.rng.u8(1..9), self.pick(&[2, 3, 4, 7, 10, 16, 255]));
        match (self.rng.u8(..24), self.helper.clone()) {
            (0, _) => format!("({left} {} {})", self.pick(&["<<", ">>"]), self.pick(&[amount, small.into()])),
            (1, _) => format!("(T)((S){left} >> {})", self.pick(&[amount, small.into()])),
            (2, _) => format!("({left} {} ({right} & {}))", self.pick(&["<<", ">>"]), self.bits - 1),
            (3, _) => format!("(T)(({}){left} {} {divisor})", self.pick(&["T", "S"]), self.pick(&["/", "%"])),
            (4 | 5, _) => format!("(T)({}){left}", self.pick(&["uint8_t", "int8_t", "uint16_t", "int16_t", "int32_t"])),
            (6 | 7, _) => format!("({} ? {left} : {right})", self.condition(depth - 1)),
            (8 | 9, _) => {
                format!("{0}(({1}){left}, ({1}){right})", self.pick(&["(T)MIN", "(T)MAX"]), self.pick(&["T", "S"]))
            }
            (10, _) => format!("(T)!!{}", self.condition(depth - 1)),
            (11, _) => format!("({left} << {amount} | {left} >> {})", self.bits - amount),
            (12, _) => format!("({right} ? {left} / {right} : 0)"),
            (13, Some(helper)) => format!("{helper}({left}, {right})"),
            _ => format!("({left} {} {right})", self.pick(&["+", "+", "-", "*", "&", "|", "^"])),
        }
    }
}
