//! Checksums stop nearly every change to a file, so each segment is also decoded past its checksum.

#![no_main]

use std::sync::LazyLock;

use irmill_archive::Archive;
use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().expect("a temporary file"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FILE.path(), bytes).expect("room for a file");
    let Ok(archive) = Archive::open(FILE.path()) else { return };
    let whole = irmill_fuzz::aligned(bytes);
    for entry in archive.entries() {
        let (start, len) = (entry.extent.offset as usize, entry.extent.len as usize);
        let checked = archive.copy(entry);
        assert!(checked.iter().all(|segment| segment[..] == bytes[start..][..len]));
        Archive::decode(&whole.slice(start..start + len), 0).iter().for_each(irmill_fuzz::write_if_valid);
    }
});
