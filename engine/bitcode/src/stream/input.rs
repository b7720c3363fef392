//! Reading blocks and records. Bits past the end read as zeros, and each entry is checked once it has been read.

use super::*;
use crate::error::Result;

/// These bound the work that a few bits can ask for. LLVM stays far below both.
const MAX_ENCODINGS: u64 = 128;
const MAX_SHARED_ABBREVIATIONS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A block that has been entered. The caller reads it to its end, or skips it.
    Block(u32),
    /// A record with this code, whose content `Input::fields` gives.
    Record(u32),
}

#[derive(Clone, Copy)]
struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    /// At least the next 57 bits.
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
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// Bits past the 64th are dropped.
    #[inline(always)]
    fn vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.peek();
            self.position += width as usize;
            value |= (chunk & (more - 1)) << shift;
            shift += width - 1;
            if chunk & more == 0 || shift >= 64 {
                return value;
            }
        }
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// A count of things that take at least `width` bits each before `end`.
    #[inline(always)]
    fn count(&mut self, width: u32, end: usize) -> Result<usize> {
        let count = self.vbr(6);
        let fits = count.saturating_mul(width.into()) <= end.saturating_sub(self.position) as u64;
        ensure!(fits, "a record runs past the end of its block");
        Ok(count as usize)
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.iter().skip(start).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A range of `Input::encodings`. The first of them gives the record's code.
#[derive(Clone, Copy)]
struct Abbreviation {
    start: usize,
    end: usize,
}

#[derive(Clone, Copy)]
struct Scope {
    tag_width: u32,
    end: usize,
    /// Where this block's abbreviations start in `Input::active`.
    first_abbreviation: usize,
}

pub struct Input<'a> {
    bits: Bits<'a>,
    /// Where the latest entry starts.
    entry_start: usize,
    scope: Scope,
    outer: Vec<Scope>,
    encodings: Vec<Encoding>,
    active: Vec<Abbreviation>,
    /// Abbreviations that every block with the given id starts with.
    shared: Vec<(u32, Abbreviation)>,
    /// Within the information block, the block being described.
    described: Option<u32>,
    /// The latest record: its code, and then its fields.
    record: Vec<u64>,
    blob: &'a [u8],
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bits: Bits { bytes, position: 0 },
            entry_start: 0,
            scope: Scope { tag_width: OUTER_TAG_WIDTH, end: bytes.len() * 8, first_abbreviation: 0 },
            outer: Vec::new(),
            encodings: Vec::new(),
            active: Vec::new(),
            shared: Vec::new(),
            described: None,
            record: Vec::with_capacity(256),
            blob: &[],
        }
    }

    /// The byte at which the latest entry starts.
    pub fn offset(&self) -> usize {
        self.entry_start / 8
    }

    /// Whether too little is left to hold a block. Some tools pad their files.
    pub fn is_finished(&self) -> bool {
        self.bits.position / 8 + 8 >= self.bits.bytes.len()
    }

    /// The bits left in the present block.
    pub fn remaining(&self) -> usize {
        self.scope.end.saturating_sub(self.bits.position)
    }

    /// The next entry of the present block, or `None` on leaving it.
    #[inline]
    pub fn next(&mut self) -> Result<Option<Entry>> {
        loop {
            self.entry_start = self.bits.position;
            let tag = self.bits.fixed(self.scope.tag_width);
            match tag {
                END_BLOCK => return self.leave().map(|()| None),
                ENTER_BLOCK => return self.enter().map(|id| Some(Entry::Block(id))),
                DEFINE_ABBREVIATION => self.define()?,
                _ => return self.read_record(tag).map(|code| Some(Entry::Record(code))),
            }
        }
    }

    #[inline]
    pub fn fields(&self) -> Fields<'_> {
        Fields { rest: &self.record[1..] }
    }

    /// The bytes of the latest record, if it was abbreviated with a blob.
    pub fn blob(&self) -> &'a [u8] {
        self.blob
    }

    /// The code of the present block's next record, passing over inner blocks.
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<u32>> {
        loop {
            match self.next()? {
                Some(Entry::Block(_)) => self.skip(),
                Some(Entry::Record(code)) => return Ok(Some(code)),
                None => return Ok(None),
            }
        }
    }

    /// Reads the present block to its end.
    #[inline]
    pub fn records(&mut self, mut each: impl FnMut(u32, Fields) -> Result) -> Result {
        while let Some(code) = self.next_record()? {
            each(code, self.fields())?;
        }
        Ok(())
    }

    /// Leaves the block that was just entered.
    pub fn skip(&mut self) {
        self.bits.position = self.scope.end;
        self.active.truncate(self.scope.first_abbreviation);
        self.scope = self.outer.pop().expect("a block was entered");
    }

    /// Reads the information block that was just entered.
    pub fn read_info(&mut self) -> Result {
        while let Some(code) = self.next_record()? {
            if code == SET_BLOCK {
                self.described = Some(self.fields().word()?);
            }
        }
        self.described = None;
        Ok(())
    }

    fn enter(&mut self) -> Result<u32> {
        let (id, tag_width) = (self.bits.vbr(8), self.bits.vbr(4));
        self.bits.align();
        let bits = self.bits.fixed(32) * 32;
        let fits = bits > 0 && bits <= self.remaining() as u64;
        ensure!(
            fits,
            "block {id} runs past the end of the {}",
            if self.outer.is_empty() { "file" } else { "outer block" }
        );
        ensure!((2..=32).contains(&tag_width), "block {id} has entry tags of {tag_width} bits");
        let id = u32::try_from(id).unwrap_or(u32::MAX);
        self.outer.push(self.scope);
        let end = self.bits.position + bits as usize;
        self.scope = Scope { tag_width: tag_width as u32, end, first_abbreviation: self.active.len() };
        self.active.extend(self.shared.iter().filter(|shared| shared.0 == id).map(|shared| shared.1));
        Ok(id)
    }

    fn leave(&mut self) -> Result {
        ensure!(!self.outer.is_empty(), "expected a block");
        self.bits.align();
        ensure!(self.bits.position == self.scope.end, "a block does not end where its length says");
        self.skip();
        Ok(())
    }

    fn define(&mut self) -> Result {
        let (count, start) = (self.bits.vbr(5), self.encodings.len());
        ensure!((1..=MAX_ENCODINGS).contains(&count), "an abbreviation has {count} fields");
        for _ in 0..count {
            let encoding = self.read_encoding()?;
            self.encodings.push(encoding);
        }
        let scalars = match &self.encodings[start..] {
            [scalars @ .., Encoding::Array, Encoding::Fixed(_) | Encoding::Vbr(_) | Encoding::Char6]
            | [scalars @ .., Encoding::Blob]
            | scalars => scalars,
        };
        let well_formed =
            !scalars.is_empty() && !scalars.contains(&Encoding::Array) && !scalars.contains(&Encoding::Blob);
        ensure!(well_formed, "an abbreviation has a misplaced array or blob");
        ensure!(self.bits.position <= self.scope.end, "an abbreviation runs past the end of its block");
        let abbreviation = Abbreviation { start, end: self.encodings.len() };
        match self.described {
            Some(block) => self.shared.push((block, abbreviation)),
            None => self.active.push(abbreviation),
        }
        ensure!(self.shared.len() <= MAX_SHARED_ABBREVIATIONS, "too many abbreviations");
        Ok(())
    }

    fn read_encoding(&mut self) -> Result<Encoding> {
        if self.bits.fixed(1) == 1 {
            return Ok(Encoding::Literal(self.bits.vbr(8)));
        }
        Ok(match self.bits.fixed(3) {
            kind @ (1 | 2) => match (kind, self.bits.vbr(5)) {
                (_, 0) => Encoding::Literal(0),
                (1, width @ 1..=32) => Encoding::Fixed(width as u32),
                (2, width @ 2..=32) => Encoding::Vbr(width as u32),
                (_, width) => bail!("an abbreviation has a field of {width} bits"),
            },
            3 => Encoding::Array,
            4 => Encoding::Char6,
            5 => Encoding::Blob,
            kind => bail!("unknown field encoding {kind}"),
        })
    }

    fn read_record(&mut self, tag: u64) -> Result<u32> {
        // A local copy stays in registers.
        let (mut bits, end, record) = (self.bits, self.scope.end, &mut self.record);
        record.clear();
        self.blob = &[];
        if tag == PLAIN_RECORD {
            record.push(bits.vbr(6));
            let count = bits.count(6, end)?;
            record.extend((0..count).map(|_| bits.vbr(6)));
        } else {
            let index = self.scope.first_abbreviation + (tag - FIRST_ABBREVIATION) as usize;
            let Some(abbreviation) = self.active.get(index) else { bail!("undefined abbreviation {tag}") };
            let mut encodings = self.encodings[abbreviation.start..abbreviation.end].iter();
            while let Some(&encoding) = encodings.next() {
                match encoding {
                    Encoding::Literal(value) => record.push(value),
                    Encoding::Fixed(width) => record.push(bits.fixed(width)),
                    Encoding::Vbr(width) => record.push(bits.vbr(width)),
                    Encoding::Char6 => record.push(CHAR6[bits.fixed(6) as usize].into()),
                    Encoding::Array => match encodings.next() {
                        Some(&Encoding::Fixed(width)) => {
                            record.extend((0..bits.count(width, end)?).map(|_| bits.fixed(width)));
                        }
                        Some(&Encoding::Vbr(width)) => {
                            record.extend((0..bits.count(width, end)?).map(|_| bits.vbr(width)));
                        }
                        _ => record.extend((0..bits.count(6, end)?).map(|_| u64::from(CHAR6[bits.fixed(6) as usize]))),
                    },
                    Encoding::Blob => {
                        let len = bits.count(8, end)?;
                        bits.align();
                        self.blob = bits.bytes.get(bits.position / 8..bits.position / 8 + len).unwrap_or_default();
                        bits.position += len * 8;
                        bits.align();
                    }
                }
            }
        }
        ensure!(bits.position <= end, "a record runs past the end of its block");
        self.bits.position = bits.position;
        Ok(u32::try_from(record[0]).unwrap_or(u32::MAX))
    }

    /// The numbers in a blob that holds nothing but `Vbr(6)` fields, followed by endless zeros.
    pub fn packed_numbers(bytes: &'a [u8]) -> impl Iterator<Item = u64> {
        let mut bits = Bits { bytes, position: 0 };
        std::iter::repeat_with(move || bits.vbr(6))
    }
}

/// The fields of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    rest: &'a [u64],
}

impl<'a> Fields<'a> {
    pub fn new(rest: &'a [u64]) -> Self {
        Self { rest }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u64] {
        self.rest
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.rest.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn optional(&mut self) -> Option<u64> {
        self.rest.split_off_first().copied()
    }

    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(|| fault!("a record has too few fields"))
    }

    #[inline]
    pub fn word(&mut self) -> Result<u32> {
        let field = self.next()?;
        field.try_into().map_err(|_| fault!("{field} does not fit a 32-bit field"))
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.next()? != 0)
    }

    pub fn take(&mut self, count: u64) -> Result<&'a [u64]> {
        let taken = usize::try_from(count).ok().and_then(|count| self.rest.split_off(..count));
        taken.ok_or_else(|| fault!("a record has too few fields"))
    }

    /// The fields that the next one counts.
    pub fn counted(&mut self) -> Result<&'a [u64]> {
        let count = self.next()?;
        self.take(count)
    }

    /// The fields before the next zero, which is taken too.
    pub fn until_zero(&mut self) -> Result<&'a [u64]> {
        let text = self.take(self.rest.iter().take_while(|&&field| field != 0).count() as u64)?;
        self.next().map(|_| text)
    }
}
