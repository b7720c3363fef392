//! JSON that users hand in: saved reports, and the files of other tools.

use std::path::Path;

use irmill_ir::printable;
use serde::de::DeserializeOwned;

use crate::Failure;

/// Some editors start a text with this.
pub(crate) fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// `what` says what the text should be, such as "a bench".
pub(crate) fn parse_json<T: DeserializeOwned>(json: &[u8], what: &str) -> Result<T, Failure> {
    serde_json::from_slice(without_byte_order_mark(json))
        .map_err(|error| Failure::new(format!("this is not {what}: {}", printable(error.to_string().as_bytes()))))
}

/// The same for a file. `-` is standard input.
pub fn read_json<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T, Failure> {
    let source = if path == Path::new("-") { "/dev/stdin".as_ref() } else { path };
    let json = std::fs::read(source).map_err(|error| Failure::at(path, error))?;
    parse_json(&json, what).map_err(|failure| Failure::at(path, failure))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_passed_over_and_an_error_says_what_was_wanted() {
        assert_eq!(parse_json("\u{feff}[1]".as_bytes(), "a list"), Ok(vec![1]));
        let cause = parse_json::<Vec<u8>>(b"[1,]", "a list").unwrap_err().cause;
        assert_eq!(cause, "this is not a list: trailing comma at line 1 column 4");
    }
}
