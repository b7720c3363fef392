//! Pieces of text that are spelled once and copied often, and numbers.
//!
//! Most are a few bytes long. They are appended as a block of fixed size, which is then cut back, since a call of
//! `memcpy` for each would be much of the printer's time.

const BLOCK: usize = 32;

/// A range of some [`Snippets`]. The default is empty.
#[derive(Clone, Copy, Default)]
pub struct Snippet {
    start: usize,
    len: usize,
}

impl Snippet {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn without_first(self, count: usize) -> Self {
        Self { start: self.start + count, len: self.len - count }
    }
}

#[derive(Default)]
pub struct Snippets(Vec<u8>);

impl Snippets {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    pub fn add(&mut self, spell: impl FnOnce(&mut Vec<u8>)) -> Snippet {
        let start = self.0.len();
        spell(&mut self.0);
        Snippet { start, len: self.0.len() - start }
    }

    /// Lets the latest snippets be copied as blocks too.
    pub fn pad(&mut self) {
        self.0.extend_from_slice(&[0; BLOCK]);
    }

    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>, Snippet { start, len }: Snippet) {
        match self.0[start..].first_chunk::<BLOCK>() {
            Some(block) if len <= BLOCK => write_start(out, block, len),
            _ => self.write_long(out, start, len),
        }
    }

    #[inline(never)]
    fn write_long(&self, out: &mut Vec<u8>, start: usize, len: usize) {
        out.extend_from_slice(&self.0[start..][..len]);
    }
}

#[inline(always)]
fn write_start<const N: usize>(out: &mut Vec<u8>, block: &[u8; N], len: usize) {
    let end = out.len() + len;
    out.extend_from_slice(block);
    out.truncate(end);
}

#[inline(always)]
pub fn write_number(out: &mut Vec<u8>, number: u64) {
    match TRIPLES.get(number as usize) {
        Some(&triple) => {
            let zeros = usize::from(number < 10) + usize::from(number < 100);
            write_start(out, &(u32::from_le_bytes(triple) >> (8 * zeros)).to_le_bytes(), 3 - zeros);
        }
        None => write_long_number(out, number),
    }
}

#[inline(never)]
fn write_long_number(out: &mut Vec<u8>, number: u64) {
    write_number(out, number / 1000);
    write_start(out, &TRIPLES[(number % 1000) as usize], 3);
}

/// The three digits of each number below 1000.
static TRIPLES: [[u8; 4]; 1000] = {
    let (mut triples, mut number) = ([[0; 4]; 1000], 0);
    while number < triples.len() {
        triples[number] = [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8, 0];
        number += 1;
    }
    triples
};

#[test]
fn numbers_are_decimal() {
    let limits = (0..20).map(|power| 10u64.pow(power)).flat_map(|limit| [limit - 1, limit]);
    for number in (0..2000).chain(limits).chain([u64::MAX]) {
        let mut out = b"x".to_vec();
        write_number(&mut out, number);
        assert_eq!(out, format!("x{number}").into_bytes());
    }
}
