//! LLVM bitcode: [`read`] takes what LLVM 14 to 22 write, and [`write()`] gives what LLVM 22 reads.
//!
//! `stream` is the container of blocks and records, and knows nothing of IR. `format` describes the records once, for
//! both directions. Use-list orders, summaries, symbol tables and hashes are skipped, and are not written.

#[macro_use]
mod error;

mod format;
mod read;
mod split;
mod stream;
mod write;

pub use error::ReadError;
pub use format::MAGIC;
pub use read::{is_bitcode, read};
pub use split::{Piece, split};
pub use write::write;
