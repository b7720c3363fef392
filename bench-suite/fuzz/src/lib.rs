//! What the fuzz targets share. `scripts/fuzz` runs them.

use bytes::Bytes;
use irmill_archive::{Archive, Segment};
use irmill_ir::Module;

struct Aligned(Vec<u128>);

impl AsRef<[u8]> for Aligned {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// A copy at the alignment that a segment has.
pub fn aligned(bytes: &[u8]) -> Bytes {
    Bytes::from_owner(Aligned(bytemuck::pod_collect_to_vec(bytes))).slice(..bytes.len())
}

/// Whatever a reader accepts and the verifier passes can be written in all formats, and opens from an archive.
pub fn write_if_valid(module: &Module) {
    if irmill_ir::verify(module).is_ok() {
        assert!(!irmill_text::print(module).contains(&0), "text holds no NUL");
        assert!(irmill_bitcode::is_bitcode(&irmill_bitcode::write(module)));
        for segment in [Segment::encode(module), Segment::encode_small(module)] {
            Archive::decode(&aligned(&segment.expect("a small module")), 0).expect("a module that was just encoded");
        }
    }
}
