//! LLVM 22 IR as `.ll` text: [`parse`] reads and verifies a module, and [`print()`] writes one as LLVM does.

mod dwarf_names;
mod floats;
mod parse;
mod print;
mod spellings;

pub use parse::{ParseError, parse};
pub use print::{PlainPrinter, Speller, print, print_function, print_to};
