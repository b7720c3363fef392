//! Others' text, made fit for the screen: demangled, escaped and cut to width.

use std::collections::HashMap;
use std::fmt::{self, Write};

use irmill_ir::printable;
use unicode_truncate::{Alignment, UnicodeTruncateStr};
use unicode_width::UnicodeWidthStr;

/// A short symbol can stand for a name of exponential length.
const LONGEST_NAME: usize = 4096;
const REMEMBERED_NAMES: usize = 20_000;

/// Demangles each symbol once, not once a frame.
#[derive(Default)]
pub struct Demangler(HashMap<String, String>);

impl Demangler {
    pub fn name(&mut self, symbol: &str) -> &str {
        if !self.0.contains_key(symbol) {
            if self.0.len() == REMEMBERED_NAMES {
                self.0.clear();
            }
            self.0.insert(symbol.to_owned(), demangled(symbol).unwrap_or_else(|| symbol.to_owned()));
        }
        &self.0[symbol]
    }
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { Ok(()) }
    }
}

fn demangled(symbol: &str) -> Option<String> {
    let mut name = Bounded(String::new());
    // Rust's older symbols are valid C++ symbols as well, so Rust goes first.
    let outcome = match rustc_demangle::try_demangle(symbol) {
        Ok(rust) => write!(name, "{rust:#}"),
        // Without the prefix, a C function named `f` would be read as the type `float`.
        Err(_) if !symbol.starts_with("_Z") => return None,
        Err(_) => {
            let options = cpp_demangle::DemangleOptions::new().no_return_type();
            cpp_demangle::Symbol::new(symbol).ok()?.structured_demangle(&mut name, &options)
        }
    };
    (outcome.is_ok() || name.0.len() > LONGEST_NAME).then_some(name.0)
}

/// With control characters escaped, and those that would turn the rest of the line around.
pub fn safe(text: &str) -> String {
    printable(text.as_bytes())
}

/// The start of `text`, in at most `width` columns.
pub fn head(text: &str, width: usize) -> String {
    if text.width() <= width {
        text.to_owned()
    } else {
        format!("{}…", text.unicode_truncate(width.saturating_sub(1)).0)
    }
}

/// The end of `text`, which is what tells paths apart.
pub fn tail(text: &str, width: usize) -> String {
    if text.width() <= width {
        text.to_owned()
    } else {
        format!("…{}", text.unicode_truncate_start(width.saturating_sub(1)).0)
    }
}

/// With spaces after it, up to `width` columns.
pub fn padded(text: &str, width: usize) -> String {
    text.unicode_pad(width, Alignment::Left, false).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_of_each_language() {
        let mut names = Demangler::default();
        assert_eq!(names.name("_ZN3fmt6detail5writeEPKci"), "fmt::detail::write(char const*, int)");
        assert_eq!(names.name("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
        assert_eq!(names.name("_RNvCs1234_5regex7compile"), "regex::compile");
        for plain in ["f", "main", "_Z", "_ZN3cut"] {
            assert_eq!(names.name(plain), plain);
        }
    }

    #[test]
    fn a_name_that_doubles_at_each_step_is_cut() {
        let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
        let steps: String = digits.map(|digit| format!("S_IS{digit}_S{digit}_E")).collect();
        let length = Demangler::default().name(&format!("_Z1f1pIiiE{steps}")).len();
        assert!((LONGEST_NAME..2 * LONGEST_NAME).contains(&length), "{length}");
    }

    #[test]
    fn cutting_counts_columns() {
        assert_eq!([head("abcd", 4), head("abcde", 4), head("日本語", 4)], ["abcd", "abc…", "日…"]);
        assert_eq!([tail("abcd", 4), tail("abcde", 4), tail("日本語", 5)], ["abcd", "…cde", "…本語"]);
    }
}
