//! Writing blocks and records.

use super::*;

/// The abbreviations of one kind of block, as [`abbreviations!`] makes them.
pub struct Abbreviations {
    pub block: u32,
    /// Each with the code of its records.
    pub all: &'static [(u32, &'static [Encoding])],
    pub write: fn(&mut Output, u32, &[u64]),
}

/// Takes a block's id and then lines of `CODE => [SCALAR, …] + ELEMENT`, where the array at the end is optional.
/// A record takes the first line for its code that its fields fit. Each line gets code of its own, in which all widths
/// are constants.
macro_rules! abbreviations {
    ($block:expr; $($code:expr => [$($scalar:expr),*] $(+ $element:expr)?,)*) => {
        $crate::stream::Abbreviations {
            block: $block,
            all: &[$(($code, &[$($scalar,)* $($crate::stream::Encoding::Array, $element)?])),*],
            write: |out, code, fields| {
                let mut tag = $crate::stream::FIRST_ABBREVIATION - 1;
                $(
                    tag += 1;
                    let (unchecked, _unwritten) = (&mut fields.iter(), &mut fields.iter());
                    if code == $code
                        $(&& unchecked.next().is_some_and(|&field| $scalar.holds(field)))*
                        $(&& unchecked.all(|&field| $element.holds(field)))?
                        && unchecked.next().is_none()
                    {
                        out.start_entry(tag);
                        $(out.field($scalar, *_unwritten.next().expect("a checked field"));)*
                        $(out.array($element, _unwritten.as_slice());)?
                        return;
                    }
                )*
                out.record(code, fields)
            },
        }
    };
}
pub(crate) use abbreviations;

/// For each byte its place in `CHAR6`, or a number past the end.
const CHAR6_CODES: [u8; 256] = {
    let (mut codes, mut code) = ([u8::MAX; 256], 0);
    while code < CHAR6.len() {
        codes[CHAR6[code] as usize] = code as u8;
        code += 1;
    }
    codes
};

impl Encoding {
    #[inline(always)]
    pub fn holds(self, field: u64) -> bool {
        match self {
            Self::Literal(value) => field == value,
            Self::Fixed(width) => field >> width == 0,
            Self::Char6 => field < 256 && CHAR6_CODES[field as usize] < 64,
            Self::Vbr(_) | Self::Array | Self::Blob => true,
        }
    }
}

pub struct Output {
    bytes: Vec<u8>,
    /// The low `filled` bits come after `bytes`.
    pending: u64,
    filled: u32,
    tag_width: u32,
    /// For each open block, the tag width outside it and where its content starts.
    open: Vec<(u32, usize)>,
}

impl Default for Output {
    fn default() -> Self {
        Self { bytes: Vec::new(), pending: 0, filled: 0, tag_width: OUTER_TAG_WIDTH, open: Vec::new() }
    }
}

impl Output {
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }

    /// An output for entries that will be appended to the present block.
    pub fn continuation(&self, expected_bytes: usize) -> Self {
        Self { tag_width: self.tag_width, bytes: Vec::with_capacity(expected_bytes), ..Self::default() }
    }

    /// Continues with `rest`, whose buffer is kept. Both must stand at the end of a block.
    pub fn append(&mut self, mut rest: Self) {
        assert!(self.filled == 0 && rest.filled == 0 && rest.open.is_empty(), "outputs join between blocks");
        rest.bytes.splice(..0, self.bytes.drain(..));
        self.bytes = rest.bytes;
    }

    /// Moves the whole bytes out of `pending`, without a branch.
    #[inline(always)]
    fn drain(&mut self) {
        let len = self.bytes.len() + self.filled as usize / 8;
        self.bytes.extend_from_slice(&self.pending.to_le_bytes());
        self.bytes.truncate(len);
        self.pending >>= self.filled & !7;
        self.filled &= 7;
    }

    /// Most records then fit in `pending`.
    #[inline(always)]
    pub fn start_entry(&mut self, tag: u64) {
        self.drain();
        self.fixed(tag, self.tag_width);
    }

    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= 32 && value >> width == 0);
        if self.filled >= 64 - width {
            self.drain();
        }
        self.pending |= value << self.filled;
        self.filled += width;
    }

    #[inline(always)]
    pub fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        let written = self.bytes.len() as u32 % 4 * 8 + self.filled;
        self.fixed(0, written.wrapping_neg() % 32);
        self.drain();
    }

    /// Starts a block whose tags leave room for one blob.
    pub fn enter(&mut self, block: u32) {
        self.enter_with_width(block, 3);
    }

    /// Starts a block whose abbreviations were given to `info`.
    pub fn enter_abbreviated(&mut self, abbreviations: &Abbreviations) {
        let last_tag = FIRST_ABBREVIATION as usize + abbreviations.all.len() - 1;
        self.enter_with_width(abbreviations.block, last_tag.ilog2() + 1);
    }

    fn enter_with_width(&mut self, block: u32, tag_width: u32) {
        self.start_entry(ENTER_BLOCK);
        self.vbr(block.into(), 8);
        self.vbr(tag_width.into(), 4);
        self.align();
        self.bytes.extend_from_slice(&[0; 4]);
        self.open.push((self.tag_width, self.bytes.len()));
        self.tag_width = tag_width;
    }

    pub fn leave(&mut self) {
        self.start_entry(END_BLOCK);
        self.align();
        let (tag_width, start) = self.open.pop().expect("an open block");
        let words = u32::try_from((self.bytes.len() - start) / 4).expect("a block of under 16 GiB");
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        self.tag_width = tag_width;
    }

    /// Writes the block that defines the abbreviations of other blocks.
    pub fn info(&mut self, blocks: &[&Abbreviations]) {
        self.enter(INFO_BLOCK);
        for abbreviations in blocks {
            self.record(SET_BLOCK, &[abbreviations.block.into()]);
            abbreviations.all.iter().for_each(|&(code, encodings)| self.define(code, encodings));
        }
        self.leave();
    }

    fn define(&mut self, code: u32, encodings: &[Encoding]) {
        self.start_entry(DEFINE_ABBREVIATION);
        self.vbr(encodings.len() as u64 + 1, 5);
        for &encoding in [Encoding::Literal(code.into())].iter().chain(encodings) {
            let (kind, width) = match encoding {
                Encoding::Literal(value) => {
                    self.fixed(1, 1);
                    self.vbr(value, 8);
                    continue;
                }
                Encoding::Fixed(width) => (1, Some(width)),
                Encoding::Vbr(width) => (2, Some(width)),
                Encoding::Array => (3, None),
                Encoding::Char6 => (4, None),
                Encoding::Blob => (5, None),
            };
            self.fixed(kind << 1, 4);
            if let Some(width) = width {
                self.vbr(width.into(), 5);
            }
        }
    }

    #[inline(never)]
    pub fn record(&mut self, code: u32, fields: &[u64]) {
        self.start_entry(PLAIN_RECORD);
        self.vbr(code.into(), 6);
        self.array(Encoding::Vbr(6), fields);
    }

    pub fn text_record(&mut self, code: u32, text: &[u8]) {
        self.record(code, &text.iter().map(|&byte| byte.into()).collect::<Vec<_>>());
    }

    #[inline]
    pub fn abbreviated(&mut self, abbreviations: &Abbreviations, code: u32, fields: &[u64]) {
        (abbreviations.write)(self, code, fields);
    }

    #[inline(always)]
    pub fn field(&mut self, encoding: Encoding, field: u64) {
        match encoding {
            Encoding::Vbr(width) => self.vbr(field, width),
            Encoding::Fixed(width) => self.fixed(field, width),
            Encoding::Char6 => self.fixed(CHAR6_CODES[field as usize].into(), 6),
            Encoding::Literal(_) | Encoding::Array | Encoding::Blob => {}
        }
    }

    #[inline(always)]
    pub fn array(&mut self, encoding: Encoding, elements: &[u64]) {
        self.vbr(elements.len() as u64, 6);
        for &element in elements {
            self.field(encoding, element);
        }
    }

    /// A record that ends in the bytes of `parts`. A block holds at most one, which takes the tag after its
    /// `abbreviations`.
    pub fn blob(&mut self, abbreviations: Option<&Abbreviations>, code: u32, fields: &[u64], parts: &[&[u8]]) {
        let tag = FIRST_ABBREVIATION + abbreviations.map_or(0, |shared| shared.all.len() as u64);
        assert!(tag >> self.tag_width == 0, "a tag is left for the blob");
        self.define(code, &[vec![Encoding::Vbr(6); fields.len()], vec![Encoding::Blob]].concat());
        self.start_entry(tag);
        for &field in fields.iter().chain(&[parts.iter().map(|part| part.len() as u64).sum()]) {
            self.vbr(field, 6);
        }
        self.align();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.align();
    }
}
