//! The parser's place in the text, and the single tokens that it takes from there.
//!
//! The parser mostly knows what should come next, and compares bytes with that. A [`Token`] is cut only where it does
//! not know, and for messages.

use std::borrow::Cow;

use irmill_ir::spelling::is_name_byte;
use irmill_ir::{Align, StrId};
use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token, blank_len, decimal, name_len};
use super::names::Name;
use super::{Fault, Parser, Result, shown};

/// By the text from some place up to the next name: what was read there, and how many bytes that took.
pub type Phrases<'s, T> = FxHashMap<&'s [u8], (T, usize)>;

const LONGEST_PHRASE: usize = 192;

/// Whether the text goes on with a word or label that came just before it.
#[inline(always)]
fn continues_word(text: &[u8]) -> bool {
    text.first().is_some_and(|&byte| is_name_byte(byte) | (byte == b':') | (byte == b'\\'))
}

/// The value and length of the word at the start, if it is up to nine digits.
#[inline(always)]
fn short_number(text: &[u8]) -> Option<(u32, usize)> {
    let (mut number, mut len) = (0u32, 0);
    while let Some(digit @ 0..10) = text.get(len).map(|byte| byte.wrapping_sub(b'0')) {
        (number, len) = (number.wrapping_mul(10).wrapping_add(digit.into()), len + 1);
    }
    ((1..10).contains(&len) && !continues_word(&text[len..])).then_some((number, len))
}

impl<'s> Parser<'s> {
    /// Where the current token starts.
    #[inline(always)]
    pub(super) fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    /// The current token's first byte; zero at the end.
    #[inline(always)]
    pub(super) fn first(&self) -> u8 {
        self.rest.first().copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn token(&self) -> Token<'s> {
        self.token_at(self.offset())
    }

    #[inline]
    pub(super) fn token_at(&self, offset: usize) -> Token<'s> {
        Token::at(self.source, offset)
    }

    pub(super) fn peek(&self) -> Token<'s> {
        self.token_at(self.token().end())
    }

    /// Goes to the first token at or after `offset`.
    #[inline]
    pub(super) fn seek(&mut self, offset: usize) {
        self.go_to(&self.source[offset..]);
    }

    /// Takes the current token, which has this many bytes.
    #[inline(always)]
    pub(super) fn skip(&mut self, len: usize) {
        self.go_to(&self.rest[len..]);
    }

    #[inline(always)]
    fn go_to(&mut self, rest: &'s [u8]) {
        self.rest = rest.strip_prefix(b" ").unwrap_or(rest);
        if matches!(self.first(), 0..=b' ' | b';' | b'/') {
            self.skip_blanks();
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self) {
        self.rest = &self.rest[blank_len(self.rest)..];
    }

    /// Moves on, and returns the token that was current.
    pub(super) fn advance(&mut self) -> Token<'s> {
        let token = self.token();
        self.skip(token.text.len());
        token
    }

    /// `text` is a whole token.
    #[inline(always)]
    pub(super) fn is(&self, text: &str) -> bool {
        let could_go_on = text.ends_with(|last: char| last.is_ascii_alphanumeric() || matches!(last, '.' | '!'));
        self.rest.strip_prefix(text.as_bytes()).is_some_and(|after| !(could_go_on && continues_word(after)))
    }

    #[inline(always)]
    pub(super) fn is_local(&self) -> bool {
        self.is_name_with(b'%')
    }

    #[inline(always)]
    pub(super) fn is_global(&self) -> bool {
        self.is_name_with(b'@')
    }

    #[inline(always)]
    fn is_name_with(&self, sigil: u8) -> bool {
        matches!(*self.rest, [first, next, ..] if first == sigil && (is_name_byte(next) || next == b'"'))
    }

    #[inline(always)]
    pub(super) fn is_meta_number(&self) -> bool {
        matches!(self.rest, [b'!', b'0'..=b'9', ..])
    }

    #[inline(always)]
    pub(super) fn is_meta_name(&self) -> bool {
        matches!(*self.rest, [b'!', next, ..] if !next.is_ascii_digit() && (is_name_byte(next) || next == b'\\'))
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        if found {
            self.skip(text.len());
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected_token(text)) }
    }

    /// The current token if it is a word, and else nothing.
    #[inline]
    pub(super) fn word(&self) -> &'s [u8] {
        if !self.first().is_ascii_alphabetic() {
            return self.token().word();
        }
        let (word, after) = self.rest.split_at(name_len(self.rest));
        if after.starts_with(b":") { &[] } else { word }
    }

    /// Takes the current word if `lookup` knows it.
    #[inline]
    pub(super) fn keyword<T>(&mut self, lookup: impl FnOnce(&'s [u8]) -> Option<T>) -> Option<T> {
        let word = self.word();
        let found = Some(word).filter(|word| !word.is_empty()).and_then(lookup)?;
        self.skip(word.len());
        Some(found)
    }

    #[inline]
    pub(super) fn expect_keyword<T>(&mut self, what: &str, lookup: impl FnOnce(&'s [u8]) -> Option<T>) -> Result<T> {
        self.keyword(lookup).ok_or_else(|| self.expected(what))
    }

    #[cold]
    fn expected_token(&self, text: &str) -> Fault {
        self.expected(&format!("`{text}`"))
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> Fault {
        self.fault(format!("expected {what}, found {}", shown(self.token())))
    }

    #[cold]
    pub(super) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(self.offset(), message)
    }

    /// Takes the current token if it is a number of up to nine digits.
    #[inline(always)]
    pub(super) fn short_number(&mut self) -> Option<u32> {
        let (number, len) = short_number(self.rest)?;
        self.skip(len);
        Some(number)
    }

    #[inline]
    pub(super) fn number<T: From<u32> + TryFrom<u64>>(&mut self) -> Result<T> {
        let long = |word| decimal(word)?.try_into().ok();
        let number = self.short_number().map(T::from).or_else(|| self.keyword(long));
        number.ok_or_else(|| self.expected_number(size_of::<T>() * 8))
    }

    /// A number and an `x`, with or without a space between them.
    #[inline]
    pub(super) fn count_of_members<T: From<u32> + TryFrom<u64>>(&mut self) -> Result<T> {
        match self.number() {
            Ok(count) => self.expect("x").map(|()| count),
            Err(fault) => self.keyword(|word| decimal(word.strip_suffix(b"x")?)?.try_into().ok()).ok_or(fault),
        }
    }

    #[cold]
    fn expected_number(&self, bits: usize) -> Fault {
        self.expected(&format!("an unsigned {bits}-bit number"))
    }

    #[inline]
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let start = self.offset();
        Align::from_bytes(self.number()?).ok_or_else(|| Fault::at(start, "an alignment is a power of two up to 2^32"))
    }

    pub(super) fn bytes(&mut self) -> Result<Cow<'s, [u8]>> {
        let token = self.token();
        if token.kind != Kind::String {
            return Err(self.expected("a string"));
        }
        self.skip(token.text.len());
        Ok(token.content())
    }

    pub(super) fn string(&mut self) -> Result<StrId> {
        let bytes = self.bytes()?;
        Ok(self.module.strings.add(&bytes))
    }

    /// Takes the current token, which is a name or number with a sigil.
    #[inline(always)]
    pub(super) fn name(&mut self) -> Result<Name> {
        match self.rest.get(1..).and_then(short_number) {
            Some((number, len)) => {
                self.skip(1 + len);
                Ok(Name::Number(number))
            }
            None => self.other_name(),
        }
    }

    #[inline(never)]
    fn other_name(&mut self) -> Result<Name> {
        match *self.rest {
            [_, first, ..] if is_name_byte(first) && !first.is_ascii_digit() => {
                let len = name_len(&self.rest[1..]);
                let name = self.plain_name(&self.rest[1..], len);
                self.skip(1 + len);
                Ok(Name::Text(name))
            }
            _ => {
                let token = self.advance();
                self.name_in(token)
            }
        }
    }

    /// What a label, or a token with a sigil, names.
    pub(super) fn name_in(&mut self, token: Token) -> Result<Name> {
        let bare = token.bare();
        if let Some(number) = decimal(bare) {
            return number.try_into().map(Name::Number).map_err(|_| Fault::at(token.start, "this number is too large"));
        }
        if token.kind == Kind::Label && bare[0] != b'"' {
            return Ok(Name::Text(self.plain_name(&self.source[token.start..], bare.len())));
        }
        let text = token.content();
        if text.is_empty() && token.kind != Kind::Global || memchr::memchr(0, &text).is_some() {
            return Err(Fault::at(token.start, "a name cannot be empty or hold a zero byte"));
        }
        Ok(Name::Text(self.module.strings.add(&text)))
    }

    /// The first `len` bytes of `text`, of which there is at least one and none is zero.
    #[inline(always)]
    fn plain_name(&mut self, text: &[u8], len: usize) -> StrId {
        let mut add = || self.module.strings.add(&text[..len]);
        match text.first_chunk() {
            Some(&chunk) if len <= 16 => {
                self.short_names.get(bytemuck::cast(u128::from_le_bytes(chunk) << (128 - 8 * len)), add)
            }
            _ => add(),
        }
    }

    /// Calls `read`, unless it was called on the same text before. Types and attributes recur, and take many tokens.
    /// What `read` does must depend only on the tokens that it takes and the one after them, and not on a name there.
    #[inline(always)]
    pub(super) fn phrase<T: Copy>(
        &mut self,
        known: impl for<'p> Fn(&'p mut Self) -> &'p mut Phrases<'s, T>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (text, window) = (self.rest, &self.rest[..self.rest.len().min(LONGEST_PHRASE)]);
        let key = &window[..memchr::memchr3(b'%', b'@', b'!', window).map_or(0, |sigil| sigil + 1)];
        if let Some(&(found, len)) = known(self).get(key) {
            self.rest = &text[len..];
            return Ok(found);
        }
        let (found, len) = (read(self)?, text.len() - self.rest.len());
        if len < key.len() {
            known(self).insert(key, (found, len));
        }
        Ok(found)
    }
}
