//! Why something could not be done, in words that name the place and the cause.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use irmill_ir::printable;
use irmill_text::ParseError;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{}{cause}", place.as_ref().map_or_else(String::new, |place| format!("{place}: ")))]
pub struct Failure {
    /// The file, and for text the line and column.
    pub place: Option<String>,
    pub cause: String,
    pub excerpt: Option<Box<Excerpt>>,
}

/// The part of a line of text that a failure points at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub line: usize,
    pub text: String,
    /// Bytes of `text`.
    pub span: Range<usize>,
}

/// The most bytes that an excerpt shows before, of and after its token.
const CONTEXT: usize = 70;

impl Failure {
    pub fn new(cause: impl Display) -> Self {
        Self { place: None, cause: cause.to_string(), excerpt: None }
    }

    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self { place: Some(shown(path)), ..Self::new(cause) }
    }

    pub(crate) fn in_text(path: &Path, source: &[u8], error: ParseError) -> Self {
        let ParseError { line, column, span, message } = error;
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let before = source[..span.start].rsplit(is_break).next().unwrap_or_default();
        let rest = source[span.start..].split(is_break).next().unwrap_or_default();
        let (token, after) = rest.split_at(span.len().min(rest.len()).min(CONTEXT));
        let piece = |bytes: &[u8]| bytes.split(|&byte| byte == b'\t').map(printable).collect::<Vec<_>>().join(" ");
        let dots = |bytes: &[u8]| if bytes.len() > CONTEXT { "…" } else { "" };

        let mut text = dots(before).to_owned() + &piece(&before[before.len().saturating_sub(CONTEXT)..]);
        let start = text.len();
        text += &piece(token);
        let span = start..text.len();
        text += &(piece(&after[..after.len().min(CONTEXT)]) + dots(after));
        let place = Some(format!("{}:{line}:{column}", shown(path)));
        Self { place, cause: message, excerpt: Some(Box::new(Excerpt { line, text, span })) }
    }
}

/// A path as text for a message.
pub fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}
