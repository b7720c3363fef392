//! Writing blocks and records.

use super::*;

/// The abbreviations of one kind of block. A record takes the first one for its code that its fields fit.
pub struct Abbreviations {
    block: u32,
    tag_width: u32,
    /// Sorted by code.
    all: Vec<Abbreviation>,
    /// For each code, its first place in `all`.
    by_code: [u8; 128],
}

struct Abbreviation {
    code: u32,
    scalars: &'static [Encoding],
    element: Option<Encoding>,
}

impl Abbreviations {
    pub fn new(block: u32, list: &[(u32, &'static [Encoding])]) -> Self {
        let abbreviation = |&(code, encodings): &(u32, &'static [Encoding])| match encodings {
            [scalars @ .., Encoding::Array, element] => Abbreviation { code, scalars, element: Some(*element) },
            scalars => Abbreviation { code, scalars, element: None },
        };
        let mut all: Vec<_> = list.iter().map(abbreviation).collect();
        all.sort_by_key(|abbreviation| abbreviation.code);
        let by_code = std::array::from_fn(|code| all.partition_point(|other| other.code < code as u32) as u8);
        Self { block, tag_width: (FIRST_ABBREVIATION as usize + all.len() - 1).ilog2() + 1, all, by_code }
    }
}

impl Abbreviation {
    #[inline]
    fn fits(&self, fields: &[u64]) -> bool {
        let Some((scalars, elements)) = fields.split_at_checked(self.scalars.len()) else { return false };
        let elements_fit = match self.element {
            None => elements.is_empty(),
            Some(element) => elements.iter().all(|&field| element.holds(field)),
        };
        elements_fit && self.scalars.iter().zip(scalars).all(|(encoding, &field)| encoding.holds(field))
    }
}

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
    #[inline]
    fn holds(self, field: u64) -> bool {
        match self {
            Self::Literal(value) => field == value,
            Self::Fixed(width) => field >> width == 0,
            Self::Char6 => field < 256 && CHAR6_CODES[field as usize] < 64,
            Self::Vbr(_) | Self::Array | Self::Blob => true,
        }
    }
}

pub struct Output {
    words: Vec<[u8; 4]>,
    /// The low `filled` bits wait for a word to be complete.
    pending: u64,
    filled: u32,
    tag_width: u32,
    /// For each open block, the tag width outside it and the word that will hold its length.
    open: Vec<(u32, usize)>,
}

impl Default for Output {
    fn default() -> Self {
        Self { words: Vec::new(), pending: 0, filled: 0, tag_width: OUTER_TAG_WIDTH, open: Vec::new() }
    }
}

impl Output {
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align();
        self.words.into_flattened()
    }

    /// An output for entries that will be appended to the present block.
    pub fn continuation(&self, expected_bytes: usize) -> Self {
        Self { tag_width: self.tag_width, words: Vec::with_capacity(expected_bytes / 4), ..Self::default() }
    }

    /// Continues with `rest`, whose buffer is kept. Both must stand at the end of a block.
    pub fn append(&mut self, mut rest: Self) {
        assert!(self.filled == 0 && rest.filled == 0 && rest.open.is_empty(), "outputs join between blocks");
        rest.words.splice(..0, self.words.drain(..));
        self.words = rest.words;
    }

    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= 32 && value >> width == 0);
        self.pending |= value << self.filled;
        self.filled += width;
        if self.filled >= 32 {
            self.words.push((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.filled -= 32;
        }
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
        self.fixed(0, (32 - self.filled) % 32);
    }

    /// Starts a block whose tags leave room for one blob.
    pub fn enter(&mut self, block: u32) {
        self.enter_with_width(block, 3);
    }

    /// Starts a block whose abbreviations were given to `info`.
    pub fn enter_abbreviated(&mut self, abbreviations: &Abbreviations) {
        self.enter_with_width(abbreviations.block, abbreviations.tag_width);
    }

    fn enter_with_width(&mut self, block: u32, tag_width: u32) {
        self.fixed(ENTER_BLOCK, self.tag_width);
        self.vbr(block.into(), 8);
        self.vbr(tag_width.into(), 4);
        self.align();
        self.open.push((self.tag_width, self.words.len()));
        self.words.push([0; 4]);
        self.tag_width = tag_width;
    }

    pub fn leave(&mut self) {
        self.fixed(END_BLOCK, self.tag_width);
        self.align();
        let (tag_width, header) = self.open.pop().expect("an open block");
        let len = u32::try_from(self.words.len() - header - 1).expect("a block of under 16 GiB");
        self.words[header] = len.to_le_bytes();
        self.tag_width = tag_width;
    }

    /// Writes the block that defines the abbreviations of other blocks.
    pub fn info(&mut self, blocks: &[&Abbreviations]) {
        self.enter(INFO_BLOCK);
        for abbreviations in blocks {
            self.record(SET_BLOCK, &[abbreviations.block.into()]);
            for &Abbreviation { code, scalars, element } in &abbreviations.all {
                let array = element.map(|element| [Encoding::Array, element]);
                self.define(code, &[scalars, array.as_slice().as_flattened()].concat());
            }
        }
        self.leave();
    }

    fn define(&mut self, code: u32, encodings: &[Encoding]) {
        self.fixed(DEFINE_ABBREVIATION, self.tag_width);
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

    pub fn record(&mut self, code: u32, fields: &[u64]) {
        self.fixed(PLAIN_RECORD, self.tag_width);
        self.vbr(code.into(), 6);
        self.vbr(fields.len() as u64, 6);
        for &field in fields {
            self.vbr(field, 6);
        }
    }

    pub fn text_record(&mut self, code: u32, text: &[u8]) {
        self.record(code, &text.iter().map(|&byte| byte.into()).collect::<Vec<_>>());
    }

    pub fn abbreviated(&mut self, abbreviations: &Abbreviations, code: u32, fields: &[u64]) {
        let first = usize::from(abbreviations.by_code[code as usize]);
        let mut candidates = (first..).zip(&abbreviations.all[first..]).take_while(|(_, other)| other.code == code);
        let Some((index, abbreviation)) = candidates.find(|(_, abbreviation)| abbreviation.fits(fields)) else {
            return self.record(code, fields);
        };
        self.fixed(FIRST_ABBREVIATION + index as u64, self.tag_width);
        for (&encoding, &field) in abbreviation.scalars.iter().zip(fields) {
            self.field(encoding, field);
        }
        if let Some(encoding) = abbreviation.element {
            let elements = &fields[abbreviation.scalars.len()..];
            self.vbr(elements.len() as u64, 6);
            for &field in elements {
                self.field(encoding, field);
            }
        }
    }

    #[inline(always)]
    fn field(&mut self, encoding: Encoding, field: u64) {
        match encoding {
            Encoding::Vbr(width) => self.vbr(field, width),
            Encoding::Fixed(width) => self.fixed(field, width),
            Encoding::Char6 => self.fixed(CHAR6_CODES[field as usize].into(), 6),
            Encoding::Literal(_) | Encoding::Array | Encoding::Blob => {}
        }
    }

    /// A record that ends in bytes. A block holds at most one, which takes the tag after its `abbreviations`.
    pub fn blob(&mut self, abbreviations: Option<&Abbreviations>, code: u32, fields: &[u64], bytes: &[u8]) {
        let tag = FIRST_ABBREVIATION + abbreviations.map_or(0, |shared| shared.all.len() as u64);
        assert!(tag >> self.tag_width == 0, "a tag is left for the blob");
        self.define(code, &[vec![Encoding::Vbr(6); fields.len()], vec![Encoding::Blob]].concat());
        self.fixed(tag, self.tag_width);
        for &field in fields.iter().chain(&[bytes.len() as u64]) {
            self.vbr(field, 6);
        }
        self.align();
        let (whole, rest) = bytes.as_chunks();
        self.words.extend_from_slice(whole);
        for &byte in rest {
            self.fixed(byte.into(), 8);
        }
        self.align();
    }
}
