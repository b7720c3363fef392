//! Tells this executable from every other build.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use object::{Object, ObjectSegment, ReadCache};

use crate::Failure;

/// The release, and a hash of the code and data.
pub(crate) fn build_id() -> Result<String, Failure> {
    static ID: LazyLock<Result<String, Failure>> = LazyLock::new(|| {
        let path = Path::new("/proc/self/exe");
        let hash = hash_segments(path).map_err(|error| Failure::at(path, error))?;
        Ok(format!("{} {}", env!("CARGO_PKG_VERSION"), &hash.to_hex()[..32]))
    });
    ID.clone()
}

/// What is not loaded, such as debug information, changes no result.
fn hash_segments(path: &Path) -> io::Result<blake3::Hash> {
    let (mut file, mut hasher) = (File::open(path)?, blake3::Hasher::new());
    let data = ReadCache::new(&file);
    let segments = object::File::parse(&data)
        .map_err(io::Error::other)?
        .segments()
        .map(|one| one.file_range())
        .collect::<Vec<_>>();
    for (offset, len) in segments {
        file.seek(SeekFrom::Start(offset))?;
        hasher.update_reader((&file).take(len))?;
    }
    Ok(hasher.finalize())
}
