//! Reads an archive. Each segment is mapped by itself, for as long as its module lives.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use bytes::Bytes;
use irmill_ir::Module;
use memmap2::MmapOptions;
use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;

use crate::layout::{FOOTER_LEN, HEADER_LEN, MAGIC, VERSION};
use crate::{ArchiveError, Entry, Extent, is_archive, is_safe_name, segment};

pub struct Archive {
    file: File,
    index: Vec<Entry>,
}

type Fetch = fn(&File, &'static str, Extent) -> Result<Bytes, ArchiveError>;

fn damaged(what: &'static str, offset: u64, cause: impl Into<String>) -> ArchiveError {
    ArchiveError::Damaged { what, offset, cause: cause.into() }
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self, ArchiveError> {
        Self::open_by(copy, path, |_| true)
    }

    /// With only the entries whose names `keep` accepts; it sees all, in order. The others cost next to nothing, since
    /// the index is read in place.
    pub fn open_some(path: &Path, keep: impl FnMut(&[u8]) -> bool) -> Result<Self, ArchiveError> {
        Self::open_by(map, path, keep)
    }

    fn open_by(fetch: Fetch, path: &Path, mut keep: impl FnMut(&[u8]) -> bool) -> Result<Self, ArchiveError> {
        let file = File::open(path)?;
        let (len, mut header, mut footer) = (file.metadata()?.len(), [0; HEADER_LEN], [0; FOOTER_LEN]);
        file.read_exact_at(&mut header[..len.min(HEADER_LEN as u64) as usize], 0)?;
        if !is_archive(&header) {
            return Err(ArchiveError::NotAnArchive);
        }
        let cut_short = || damaged("the end", len, "the file is cut short, or has bytes added");
        let end = len.checked_sub(FOOTER_LEN as u64).ok_or_else(cut_short)?;
        match bytemuck::pod_read_unaligned::<u32>(&header[8..12]) {
            1..=VERSION => file.read_exact_at(&mut footer, end)?,
            other => return Err(ArchiveError::Version(other)),
        }
        let extent: Extent = bytemuck::pod_read_unaligned(footer.strip_suffix(&MAGIC).ok_or_else(cut_short)?);
        if !extent.lies_before(end) {
            return Err(damaged("the footer", end, "it points outside the file"));
        }

        let bytes = fetch(&file, "the index", extent)?;
        let all = rkyv::access::<rkyv::Archived<Vec<Entry>>, Failure>(&bytes).ok();
        let all = all.filter(|all| all.is_sorted_by(|first, second| first.name[..] < second.name[..]));
        let is_sound = |entry: &Entry| is_safe_name(&entry.name) && entry.extent.lies_before(extent.offset);
        let read = |entry| rkyv::deserialize::<Entry, Failure>(entry).ok().filter(is_sound);
        let index = all.and_then(|all| all.iter().filter(|entry| keep(&entry.name)).map(read).collect());
        let unsound = || damaged("the index", extent.offset, "it lists a name or place that is not allowed");
        Ok(Self { file, index: index.ok_or_else(unsound)? })
    }

    /// Sorted by name.
    pub fn entries(&self) -> &[Entry] {
        &self.index
    }

    pub fn read(&self, entry: &Entry) -> Result<Module, ArchiveError> {
        Self::decode(&self.map(entry)?, entry.extent.offset)
    }

    /// A module's bytes, in place.
    pub fn map(&self, entry: &Entry) -> Result<Bytes, ArchiveError> {
        map(&self.file, "the module", entry.extent)
    }

    /// A module's bytes, in memory of their own: no later change to the file can harm them.
    pub fn copy(&self, entry: &Entry) -> Result<Bytes, ArchiveError> {
        copy(&self.file, "the module", entry.extent)
    }

    /// Like [`Self::copy`], for an entry that was read from this file earlier. The index is not read again.
    pub fn copy_from(path: &Path, entry: &Entry) -> Result<Bytes, ArchiveError> {
        copy(&File::open(path)?, "the module", entry.extent)
    }

    /// The module in the bytes that [`Self::map`] or [`Self::copy`] gave. `offset` is for messages.
    pub fn decode(bytes: &Bytes, offset: u64) -> Result<Module, ArchiveError> {
        segment::decode(bytes).map_err(|cause| damaged("the module", offset, cause))
    }
}

/// Reads an extent, and checks its checksum.
fn copy(file: &File, what: &'static str, extent: Extent) -> Result<Bytes, ArchiveError> {
    let mut bytes = AlignedVec::<16>::new();
    bytes.resize(extent.len as usize, 0);
    file.read_exact_at(&mut bytes, extent.offset)?;
    checked(Bytes::from_owner(bytes), what, extent)
}

fn checked(bytes: Bytes, what: &'static str, extent: Extent) -> Result<Bytes, ArchiveError> {
    if Extent::of(&bytes).checksum != extent.checksum {
        return Err(damaged(what, extent.offset, "its checksum does not match"));
    }
    Ok(bytes)
}

/// Maps an extent, and checks its checksum.
#[expect(unsafe_code)]
fn map(file: &File, what: &'static str, extent: Extent) -> Result<Bytes, ArchiveError> {
    if !extent.lies_before(file.metadata()?.len()) {
        return Err(damaged(what, extent.offset, "the file has been cut short"));
    }
    // SAFETY: The mapping is read-only and lies within the file. It is sound while the file does not change in place,
    // and archives are only ever replaced by renaming. Nothing in the bytes is trusted.
    let mapping = unsafe { MmapOptions::new().offset(extent.offset).len(extent.len as usize).populate().map(file) }?;
    checked(Bytes::from_owner(mapping), what, extent)
}
