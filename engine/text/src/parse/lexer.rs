//! Cuts text into tokens. A token keeps its sigil, quotes and colon, so its text alone tells a keyword from a name.

use std::borrow::Cow;

use irmill_ir::spelling::is_name_byte;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    End,
    /// A keyword or number.
    Word,
    /// A word or string, and a colon.
    Label,
    String,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`
    MetaName,
    /// `!7`
    MetaNumber,
    /// `#7` or `#dbg_value`
    Hash,
    /// `^7`
    Summary,
    /// Any other single byte.
    Mark,
    /// A string or comment that the text ends in.
    Unclosed,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'s [u8],
}

impl<'s> Token<'s> {
    /// The first token at or after `start`.
    pub fn at(source: &'s [u8], mut start: usize) -> Self {
        start += usize::from(source.get(start) == Some(&b' '));
        if matches!(source.get(start), Some(0..=b' ' | b';' | b'/')) {
            start += blank_len(&source[start..]);
        }
        let byte = |at: usize| source.get(at).copied().unwrap_or(0);
        let Some(&first) = source.get(start) else { return Self { kind: Kind::End, start, text: &[] } };
        let (kind, end) = match first {
            b'/' if byte(start + 1) == b'*' => (Kind::Unclosed, source.len()),
            b'%' => named(source, start, Kind::Local),
            b'@' => named(source, start, Kind::Global),
            b'!' => match (byte(start + 1), meta_name_end(source, start + 1)) {
                (b'0'..=b'9', end) => (Kind::MetaNumber, end),
                (_, end) => (if end == start + 1 { Kind::Mark } else { Kind::MetaName }, end),
            },
            b'#' => (Kind::Hash, name_end(source, start + 1)),
            b'^' => (Kind::Summary, name_end(source, start + 1)),
            b'"' => match string_end(source, start) {
                Some(end) if byte(end) == b':' => (Kind::Label, end + 1),
                Some(end) => (Kind::String, end),
                None => (Kind::Unclosed, source.len()),
            },
            _ if is_name_byte(first) || first == b'+' => {
                let end = name_end(source, start + 1);
                match byte(end) {
                    b':' => (Kind::Label, end + 1),
                    // The exponent of a float.
                    b'+' if !first.is_ascii_alphabetic() => (Kind::Word, name_end(source, end + 1)),
                    _ if first == b'$' => named(source, start, Kind::Comdat),
                    _ => (Kind::Word, end),
                }
            }
            _ => (Kind::Mark, start + 1),
        };
        Self { kind, start, text: &source[start..end] }
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    #[inline(always)]
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    /// The text of a word; empty for any other token.
    #[inline]
    pub fn word(&self) -> &'s [u8] {
        if self.kind == Kind::Word { self.text } else { &[] }
    }

    /// The text without its sigil or colon.
    #[inline]
    pub fn bare(&self) -> &'s [u8] {
        match self.kind {
            Kind::Label => &self.text[..self.text.len() - 1],
            Kind::String | Kind::Word | Kind::End => self.text,
            _ => &self.text[1..],
        }
    }

    /// The bytes that a name or string stands for.
    #[inline]
    pub fn content(&self) -> Cow<'s, [u8]> {
        match self.bare() {
            [b'"', inner @ .., b'"'] => unescape(inner),
            bare if self.kind == Kind::MetaName => unescape(bare),
            bare => bare.into(),
        }
    }
}

/// How many bytes of white space and whole comments the text starts with.
#[inline]
pub fn blank_len(text: &[u8]) -> usize {
    // A line break and the indentation after it.
    let mut len = if text.starts_with(b"\n  ") { 3 } else { 0 };
    loop {
        len = match text.get(len) {
            Some(b' ' | b'\n' | b'\r' | b'\t') => len + 1 + some_spaces(&text[len + 1..]),
            Some(b';' | b'/') if let Some(end) = comment_end(text, len) => end,
            _ => return len,
        };
    }
}

/// Counts up to 16 of the spaces that the text starts with, without a branch for each.
#[inline(always)]
fn some_spaces(text: &[u8]) -> usize {
    let others = |&chunk| u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16]);
    text.first_chunk().map_or(0, |chunk| others(chunk).trailing_zeros() as usize / 8)
}

/// How many bytes at the start of the text can be part of a name.
#[inline(always)]
pub fn name_len(text: &[u8]) -> usize {
    match text.first_chunk::<16>().and_then(|start| start.iter().position(|&byte| !is_name_byte(byte))) {
        Some(len) => len,
        None => long_name_len(text),
    }
}

/// A mangled name is passed in vector steps.
#[inline(never)]
fn long_name_len(text: &[u8]) -> usize {
    let is_common = |byte: u8| (byte.wrapping_sub(b'0') < 10) | ((byte | 32).wrapping_sub(b'a') < 26) | (byte == b'_');
    let is_plain = |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, &byte| all & is_common(byte));
    let len = 16 * text.as_chunks().0.iter().take_while(is_plain).count();
    len + text[len..].iter().take_while(|&&byte| is_name_byte(byte)).count()
}

#[inline]
fn name_end(source: &[u8], start: usize) -> usize {
    start + name_len(&source[start..])
}

#[inline]
fn meta_name_end(source: &[u8], mut at: usize) -> usize {
    while source.get(at).is_some_and(|&byte| is_name_byte(byte) || byte == b'\\') {
        at += 1;
    }
    at
}

#[inline]
fn named(source: &[u8], sigil: usize, kind: Kind) -> (Kind, usize) {
    match name_end(source, sigil + 1) {
        end if end > sigil + 1 => (kind, end),
        end if source.get(end) != Some(&b'"') => (Kind::Mark, end),
        quote => string_end(source, quote).map_or((Kind::Unclosed, source.len()), |end| (kind, end)),
    }
}

pub fn string_end(source: &[u8], quote: usize) -> Option<usize> {
    memchr::memchr(b'"', &source[quote + 1..]).map(|len| quote + len + 2)
}

/// `None` unless a whole comment starts here.
pub fn comment_end(source: &[u8], start: usize) -> Option<usize> {
    match &source[start..] {
        [b';', rest @ ..] => Some(start + 1 + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
        [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map(|len| start + len + 4),
        _ => None,
    }
}

fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', text).is_none() {
        return text.into();
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let byte;
        (byte, text) = match text {
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high << 4 | low) as u8, rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes.into(),
        };
        bytes.push(byte);
    }
}

/// The value of plain decimal digits, if it fits.
#[inline]
pub fn decimal(digits: &[u8]) -> Option<u64> {
    digits.first()?;
    digits.iter().try_fold(0u64, |number, &byte| {
        let digit = byte.wrapping_sub(b'0');
        number.checked_mul(10).filter(|_| digit < 10)?.checked_add(digit.into())
    })
}

/// What the standard library makes of a word.
pub fn parsed<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}
