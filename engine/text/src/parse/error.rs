//! Errors in text, and their places.

use std::ops::Range;

use super::lexer::{BYTE_ORDER_MARK, Token};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The bytes of the token at that place.
    pub span: Range<usize>,
    pub message: String,
}

impl ParseError {
    pub fn at(source: &[u8], span: Range<usize>, message: String) -> Self {
        let before = &source[..span.start];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let column = String::from_utf8_lossy(&before[line_start..]).trim_start_matches(BYTE_ORDER_MARK).chars().count();
        Self { line: memchr::memchr_iter(b'\n', before).count() + 1, column: column + 1, span, message }
    }
}

/// An error that knows only its offset. It is one word, which keeps results small.
#[derive(Debug)]
pub struct Fault(Box<(usize, String)>);

impl Fault {
    #[cold]
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self(Box::new((offset, message.into())))
    }

    pub fn locate(self, source: &[u8]) -> ParseError {
        let (offset, message) = *self.0;
        ParseError::at(source, offset..Token::at(source, offset).end(), message)
    }
}

/// A token as messages show it.
pub fn shown(token: Token) -> String {
    const LONGEST: usize = 80;
    match token.text.len() {
        0 => "the end of the file".into(),
        len => {
            let text = irmill_ir::printable(&token.text[..len.min(LONGEST)]);
            format!("`{text}{}`", if len > LONGEST { "…" } else { "" })
        }
    }
}
