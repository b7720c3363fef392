//! Reading numbers from a run of bits. Bits past the end read as zeros.

use crate::error::Result;

/// `peek` gives at least this many bits.
const PEEKED: u32 = 56;

#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

/// How to read one field. All encodings take this one form, which spares a jump for each field.
#[derive(Clone, Copy)]
pub struct Scalar {
    literal: u64,
    mask: u64,
    /// The bit that says that another chunk follows, if there is one.
    more: u64,
    width: u32,
}

impl Scalar {
    pub fn literal(literal: u64) -> Self {
        Self { literal, mask: 0, more: 0, width: 0 }
    }

    pub fn fixed(width: u32) -> Self {
        Self { literal: 0, mask: (1 << width) - 1, more: 0, width }
    }

    pub fn vbr(width: u32) -> Self {
        Self { more: 1 << (width - 1), ..Self::fixed(width) }
    }
}

impl Bits<'_> {
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8) {
            Some(word) => u64::from_le_bytes(word.try_into().expect("eight bytes")),
            None => last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// Bits past the 64th are dropped.
    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> u64 {
        self.vbr_in(self.peek(), width)
    }

    /// Nearly all numbers have at most four chunks, and lie in the `word` that was peeked.
    #[inline(always)]
    fn vbr_in(&mut self, word: u64, width: u32) -> u64 {
        let (more, mut value) = (1 << (width - 1), 0);
        for chunks in (0..4).take_while(|_| 4 * width <= PEEKED) {
            let chunk = word >> (chunks * width);
            value |= (chunk & (more - 1)) << (chunks * (width - 1));
            if chunk & more == 0 {
                self.position += ((chunks + 1) * width) as usize;
                return value;
            }
        }
        (value, self.position) = long_vbr(self.bytes, self.position, width);
        value
    }

    #[inline(always)]
    pub fn scalar(&mut self, scalar: &Scalar) -> u64 {
        let word = self.peek();
        if word & scalar.more != 0 {
            return self.vbr_in(word, scalar.width);
        }
        self.position += scalar.width as usize;
        word & scalar.mask | scalar.literal
    }

    /// Fills `fields` with what `map` makes of numbers of this width.
    #[inline(always)]
    pub fn fixed_run(&mut self, width: u32, fields: &mut [u64], map: impl Fn(u64) -> u64) {
        let (mut word, mut left) = (0, 0);
        for field in fields {
            if left < width {
                (word, left) = (self.peek(), PEEKED);
            }
            *field = map(word & ((1 << width) - 1));
            (word, left) = (word >> width, left - width);
            self.position += width as usize;
        }
    }

    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// A count of things that take at least `width` bits each before `end`.
    #[inline(always)]
    pub fn count(&mut self, width: u32, end: usize) -> Result<usize> {
        let count = self.vbr(6);
        let fits = count.saturating_mul(width.into()) <= end.saturating_sub(self.position) as u64;
        ensure!(fits, "a record runs past the end of its block");
        Ok(count as usize)
    }
}

/// The number at `position`, and where it ends.
#[cold]
fn long_vbr(bytes: &[u8], position: usize, width: u32) -> (u64, usize) {
    let (mut bits, more, mut value) = (Bits { bytes, position }, 1 << (width - 1), 0);
    for shift in (0..64).step_by(width as usize - 1) {
        let chunk = bits.fixed(width);
        value |= (chunk & (more - 1)) << shift;
        if chunk & more == 0 {
            break;
        }
    }
    (value, bits.position)
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.iter().skip(start).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
