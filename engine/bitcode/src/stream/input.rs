//! Reading blocks and records. Each entry is checked once it has been read.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bits::{Bits, Scalar};
use super::*;
use crate::error::Result;

/// These bound the work that a few bits can ask for. LLVM stays far below both.
const MAX_ENCODINGS: u64 = 128;
const MAX_SHARED_ABBREVIATIONS: usize = 1024;
/// In the place of an abbreviation that no record can use.
const MALFORMED: usize = usize::MAX;
/// The blocks whose blobs are read as bytes: metadata, and the tables of strings and symbols.
const WITH_BLOBS: [u32; 4] = [15, 23, 25, 26];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A block that has been entered. The caller reads it to its end, or skips it.
    Block(u32),
    /// A record with this code, whose content `Input::fields` gives.
    Record(u32),
}

struct Abbreviation {
    /// The first gives the record's code.
    scalars: Vec<Scalar>,
    /// Which of them are `Char6`.
    letters: Vec<usize>,
    /// The encoding of an array's elements, or `Blob`.
    tail: Option<Encoding>,
}

impl Abbreviation {
    /// `None` if it is malformed. That is an error only for a record that uses it.
    fn new(encodings: &[Encoding]) -> Option<Self> {
        let (scalars, tail) = match *encodings {
            [ref scalars @ .., Encoding::Array, tail @ (Encoding::Fixed(_) | Encoding::Vbr(2..) | Encoding::Char6)]
            | [ref scalars @ .., tail @ Encoding::Blob] => (scalars, Some(tail)),
            _ => (encodings, None),
        };
        let scalar = |&encoding| match encoding {
            Encoding::Literal(value) => Some(Scalar::literal(value)),
            Encoding::Fixed(width) => Some(Scalar::fixed(width)),
            Encoding::Vbr(1) => None,
            Encoding::Vbr(width) => Some(Scalar::vbr(width)),
            Encoding::Char6 => Some(Scalar::fixed(6)),
            Encoding::Array | Encoding::Blob => None,
        };
        let letters = (0..scalars.len()).filter(|&place| scalars[place] == Encoding::Char6).collect();
        let scalars = scalars.iter().map(scalar).collect::<Option<Vec<_>>>()?;
        (!scalars.is_empty()).then_some(Self { scalars, letters, tail })
    }
}

fn letter(code: u64) -> u64 {
    CHAR6[code as usize % CHAR6.len()].into()
}

/// `len` places from `start` on, in a buffer that only grows.
#[inline(always)]
fn room(buffer: &mut Vec<u64>, start: usize, len: usize) -> &mut [u64] {
    if buffer.len() < start + len {
        buffer.resize(start + len, 0);
    }
    &mut buffer[start..start + len]
}

#[derive(Clone, Copy)]
struct Scope {
    block: u32,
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
    abbreviations: Vec<Abbreviation>,
    /// Places in `abbreviations`, by tag.
    active: Vec<usize>,
    /// By its id, the abbreviations that a block starts with.
    shared: FxHashMap<u32, Vec<usize>>,
    shared_count: usize,
    /// Within the information block, the block being described.
    described: Option<u32>,
    /// The latest record: its code, and then its fields up to `record_len`.
    record: Vec<u64>,
    record_len: usize,
    blob: &'a [u8],
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bits: Bits { bytes, position: 0 },
            entry_start: 0,
            scope: Scope { block: u32::MAX, tag_width: OUTER_TAG_WIDTH, end: bytes.len() * 8, first_abbreviation: 0 },
            outer: Vec::new(),
            abbreviations: Vec::new(),
            active: Vec::new(),
            shared: FxHashMap::default(),
            shared_count: 0,
            described: None,
            record: vec![0; MAX_ENCODINGS as usize],
            record_len: 1,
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
    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<Entry>> {
        loop {
            self.entry_start = self.bits.position;
            let tag = self.bits.fixed(self.scope.tag_width);
            if tag >= PLAIN_RECORD {
                return self.read_record(tag).map(|code| Some(Entry::Record(code)));
            }
            match tag {
                END_BLOCK => return self.leave().map(|()| None),
                ENTER_BLOCK => return self.enter().map(|id| Some(Entry::Block(id))),
                _ => self.define()?,
            }
        }
    }

    #[inline]
    pub fn fields(&self) -> Fields<'_> {
        Fields { rest: &self.record[1..self.record_len] }
    }

    /// The bytes of the latest record, if it was abbreviated with a blob.
    pub fn blob(&self) -> &'a [u8] {
        self.blob
    }

    /// The code of the present block's next record, passing over inner blocks.
    #[inline(always)]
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

    #[inline(never)]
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
        self.scope = Scope { block: id, tag_width: tag_width as u32, end, first_abbreviation: self.active.len() };
        self.active.extend_from_slice(self.shared.get(&id).map_or(&[], Vec::as_slice));
        Ok(id)
    }

    #[inline(never)]
    fn leave(&mut self) -> Result {
        ensure!(!self.outer.is_empty(), "expected a block");
        self.bits.align();
        ensure!(self.bits.position == self.scope.end, "a block does not end where its length says");
        self.skip();
        Ok(())
    }

    #[cold]
    fn define(&mut self) -> Result {
        let count = self.bits.vbr(5);
        ensure!((1..=MAX_ENCODINGS).contains(&count), "an abbreviation has {count} fields");
        let encodings = (0..count).map(|_| self.read_encoding()).collect::<Result<SmallVec<[_; 16]>>>()?;
        let defined = Abbreviation::new(&encodings);
        let abbreviation = if defined.is_some() { self.abbreviations.len() } else { MALFORMED };
        self.abbreviations.extend(defined);
        ensure!(self.bits.position <= self.scope.end, "an abbreviation runs past the end of its block");
        match self.described {
            Some(block) => self.shared.entry(block).or_default().push(abbreviation),
            None => self.active.push(abbreviation),
        }
        self.shared_count += usize::from(self.described.is_some());
        ensure!(self.shared_count <= MAX_SHARED_ABBREVIATIONS, "too many abbreviations");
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
                (2, width @ 1..=32) => Encoding::Vbr(width as u32),
                (_, width) => bail!("an abbreviation has a field of {width} bits"),
            },
            3 => Encoding::Array,
            4 => Encoding::Char6,
            5 => Encoding::Blob,
            kind => bail!("unknown field encoding {kind}"),
        })
    }

    #[inline(always)]
    fn read_record(&mut self, tag: u64) -> Result<u32> {
        self.blob = &[];
        if tag == PLAIN_RECORD { self.read_plain() } else { self.read_abbreviated(tag) }?;
        ensure!(self.bits.position <= self.scope.end, "a record runs past the end of its block");
        Ok(u32::try_from(self.record[0]).unwrap_or(u32::MAX))
    }

    #[inline(never)]
    fn read_plain(&mut self) -> Result {
        // A local copy stays in registers.
        let mut bits = self.bits;
        self.record[0] = bits.vbr(6);
        let count = bits.count(6, self.scope.end)?;
        room(&mut self.record, 1, count).fill_with(|| bits.vbr(6));
        (self.bits.position, self.record_len) = (bits.position, 1 + count);
        Ok(())
    }

    #[inline(never)]
    fn read_abbreviated(&mut self, tag: u64) -> Result {
        let index = self.scope.first_abbreviation + (tag - FIRST_ABBREVIATION) as usize;
        let Some(&place) = self.active.get(index) else { bail!("undefined abbreviation {tag}") };
        let (mut bits, Some(Abbreviation { scalars, letters, tail })) = (self.bits, self.abbreviations.get(place))
        else {
            bail!("abbreviation {tag} has a misplaced array or blob")
        };
        for (field, scalar) in self.record.iter_mut().zip(scalars) {
            *field = bits.scalar(scalar);
        }
        letters.iter().for_each(|&place| self.record[place] = letter(self.record[place]));
        (self.bits.position, self.record_len) = (bits.position, scalars.len());
        tail.map_or(Ok(()), |tail| self.read_tail(tail))
    }

    #[inline(never)]
    fn read_tail(&mut self, tail: Encoding) -> Result {
        let mut bits = self.bits;
        let width = match tail {
            Encoding::Fixed(width) | Encoding::Vbr(width) => width,
            Encoding::Char6 => 6,
            _ => return self.read_blob(),
        };
        let elements = room(&mut self.record, self.record_len, bits.count(width, self.scope.end)?);
        match tail {
            Encoding::Vbr(6) => elements.fill_with(|| bits.vbr(6)),
            Encoding::Vbr(_) => elements.fill_with(|| bits.vbr(width)),
            Encoding::Char6 => bits.fixed_run(6, elements, letter),
            _ => bits.fixed_run(width, elements, |number| number),
        }
        self.bits.position = bits.position;
        self.record_len += elements.len();
        Ok(())
    }

    #[cold]
    fn read_blob(&mut self) -> Result {
        let (len, bits) = (self.bits.count(8, self.scope.end)?, &mut self.bits);
        bits.align();
        self.blob = bits.bytes.get(bits.position / 8..bits.position / 8 + len).unwrap_or_default();
        bits.position += len * 8;
        bits.align();
        // Any record may hold its last fields in a blob.
        if !WITH_BLOBS.contains(&self.scope.block) {
            let fields = room(&mut self.record, self.record_len, self.blob.len());
            fields.iter_mut().zip(self.blob).for_each(|(field, &byte)| *field = byte.into());
            self.record_len += self.blob.len();
        }
        Ok(())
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
