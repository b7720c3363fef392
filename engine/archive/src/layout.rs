//! The parts of an archive that surround the segments.

use xxhash_rust::xxh3::xxh3_64;

/// Version 1 differs only in having no packed segments.
pub const VERSION: u32 = 2;
pub const MAGIC: [u8; 8] = *b"\x89IRM\r\n\x1a\n";
/// The magic, the version, and four zero bytes.
pub const HEADER_LEN: usize = 16;
/// The index's extent, and the magic again.
pub const FOOTER_LEN: usize = 32;
/// Every segment and the index start at a multiple of this.
pub const ALIGNMENT: u64 = 16;
/// rkyv's offsets are signed 32-bit numbers.
pub const MAX_LEN: usize = i32::MAX as usize;

/// Whether a file that starts with these bytes is an archive.
pub fn is_archive(start: &[u8]) -> bool {
    start.starts_with(&MAGIC)
}

/// Whether a name is a relative path that stays below any folder that it is joined to.
pub fn is_safe_name(name: &[u8]) -> bool {
    !name.contains(&0) && name.split(|&byte| byte == b'/').all(|part| !matches!(part, b"" | b"." | b".."))
}

/// A checksummed run of bytes in the file.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[repr(C)]
pub struct Extent {
    pub offset: u64,
    pub len: u64,
    pub checksum: u64,
}

impl Extent {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self { offset: 0, len: bytes.len() as u64, checksum: xxh3_64(bytes) }
    }

    /// Whether it is aligned, and lies between the header and `end`.
    pub(crate) fn lies_before(self, end: u64) -> bool {
        let is_placed = self.offset >= HEADER_LEN as u64 && self.offset.is_multiple_of(ALIGNMENT);
        is_placed && (1..=MAX_LEN as u64).contains(&self.len) && self.offset <= end && self.len <= end - self.offset
    }
}

/// What the index says of one module.
#[derive(Clone, Debug, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Entry {
    /// A relative path without an extension.
    pub name: Vec<u8>,
    pub extent: Extent,
    pub functions: u64,
    pub instructions: u64,
}
