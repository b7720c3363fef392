//! Checksums stop nearly every change to a file, so each segment is also decoded past its checksum.

#![no_main]

use std::sync::LazyLock;

use bytes::Bytes;
use irmill_archive::Archive;
use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().expect("a temporary file"));

/// Bytes at the alignment that a segment has.
struct Aligned(Vec<u128>);

impl AsRef<[u8]> for Aligned {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FILE.path(), bytes).expect("room for a file");
    let Ok(archive) = Archive::open(FILE.path()) else { return };
    let whole = Bytes::from_owner(Aligned(bytemuck::pod_collect_to_vec(bytes)));
    for entry in archive.entries() {
        let (start, len) = (entry.extent.offset as usize, entry.extent.len as usize);
        let checked = archive.copy(entry);
        assert!(checked.iter().all(|segment| segment[..] == bytes[start..][..len]));
        Archive::decode(&whole.slice(start..start + len), 0).iter().for_each(irmill_fuzz::write_if_valid);
    }
});
