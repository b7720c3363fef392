//! The `.irm` archive: a header, one checksummed segment for each module, and an index at the end.
//!
//! [`Writer`] streams [`Segment`]s out. [`Archive::open`] reads the index alone, and [`Archive::read`] maps one
//! segment, whose columns the module then borrows. `docs/archive-format.md` gives the layout.

#[cfg(target_endian = "big")]
compile_error!("archives are read in place, and are little-endian");

mod layout;
mod reader;
mod segment;
mod writer;

pub use layout::{Entry, Extent, is_archive, is_safe_name};
pub use reader::Archive;
pub use segment::Segment;
pub use writer::Writer;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("this is not an irmill archive")]
    NotAnArchive,
    #[error("this archive has format version {0}, and this irmill reads versions up to {current}", current = layout::VERSION)]
    Version(u32),
    #[error("damaged archive: {what} at offset {offset}: {cause}")]
    Damaged { what: &'static str, offset: u64, cause: String },
    #[error("`{}` cannot be the name of a module, or is taken", irmill_ir::printable(.0))]
    Name(Vec<u8>),
    #[error("a module or index in an archive must be under 2 GiB")]
    TooLarge,
}
