//! All that lies between the commands and the engine.

mod failure;
mod format;
mod staged;

pub use failure::{Excerpt, Failure};
pub use format::{Format, load};
pub use staged::StagedFile;
