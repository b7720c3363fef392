//! A comparison as text: for the terminal, as Markdown for a pull request, or as CSV. [`content`] says what is shown.

pub mod content;
mod csv;
mod markdown;
mod plain;

pub use csv::render as csv;
pub use markdown::render as markdown;
pub use plain::{function, render as plain};
