//! Tells what a file is from its first bytes.

use std::path::{Path, PathBuf};

use crate::inputs::packing::Packing;
use crate::json::without_byte_order_mark;

/// How many bytes [`Kind::of`] needs.
pub const HEAD_LEN: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bitcode,
    Text,
    Archive,
    Object,
    /// `.a`, `.lib` or `.rlib`.
    Library,
    /// It holds only the names of its members.
    ThinLibrary,
    Tar,
    Packed(Packing),
    /// With the reason.
    Unwanted(&'static str),
    Unknown,
}

impl Kind {
    pub fn of(head: &[u8]) -> Self {
        match head {
            _ if irmill_bitcode::is_bitcode(head) => Self::Bitcode,
            _ if irmill_archive::is_archive(head) => Self::Archive,
            // A tarball opens with a name, which may look like anything.
            _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) => Self::Tar,
            [0x1f, 0x8b, 8, ..] => Self::Packed(Packing::Gzip),
            // The second is a frame to skip, as `pzstd` writes.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Packed(Packing::Zstd),
            [b'P', b'A', b'R', b'1', ..] => Self::Packed(Packing::Parquet),
            _ if head.starts_with(b"!<arch>\n") => Self::Library,
            _ if head.starts_with(b"!<thin>\n") => Self::ThinLibrary,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Packed(Packing::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] | [b'P', b'K', 3, 4, ..] => {
                Self::Unwanted("compressed with bzip2 or zip, which irmill does not read")
            }
            [0, b'a', b's', b'm', ..] => Self::Unwanted("a WebAssembly object, which irmill does not read"),
            [0, 5, 0x16, 7, ..] => Self::Unwanted("a file's attributes, as macOS saves them"),
            _ if is_object(head) => Self::Object,
            _ if is_text(head) => Self::Text,
            _ => Self::Unknown,
        }
    }

    /// Any bytes are the start of some text, so a file that claims to be a module is read as one, and fails if it is
    /// not.
    pub fn or_claimed(self, path: &Path) -> Self {
        if self == Self::Unknown && claims_module(path) { Self::Text } else { self }
    }
}

fn is_object(head: &[u8]) -> bool {
    use object::FileKind::{Coff, CoffBig, Elf32, Elf64, MachO32, MachO64};
    matches!(object::FileKind::parse(head), Ok(Elf32 | Elf64 | MachO32 | MachO64 | Coff | CoffBig))
}

fn is_text(head: &[u8]) -> bool {
    let lines = without_byte_order_mark(head).split(|&byte| byte == b'\n');
    let is_telling = |line: &&[u8]| !line.is_empty() && (line[0] != b';' || line.starts_with(b"; ModuleID = '"));
    lines.map(<[u8]>::trim_ascii).find(is_telling).is_some_and(|line| {
        let starts = |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening.as_bytes()));
        starts(&[";", "source_filename = \"", "target datalayout = \"", "target triple = \""])
            || starts(&["define ", "declare "]) && memchr::memmem::find(line, b" @").is_some() && line.contains(&b'(')
    })
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

fn uncompressed(path: &Path) -> PathBuf {
    if has_extension(path, &["gz", "zst", "zstd", "xz"]) { path.with_extension("") } else { path.to_owned() }
}

pub fn claims_module(path: &Path) -> bool {
    has_extension(&uncompressed(path), &["bc", "ll"])
}

/// The reason to pass over a file that looks like a module, and is none of the corpus.
pub fn unwanted_name(path: &Path) -> Option<&'static str> {
    match path.file_name()?.as_encoded_bytes() {
        name if name.ends_with(b".thinlto.bc") => Some("a ThinLTO index"),
        name if name.ends_with(b"~") || name.starts_with(b".irmill-") => Some("a backup or temporary file"),
        _ => None,
    }
}

/// The path without its extension, and without the one that compression added to that.
pub fn name_of(path: &Path) -> PathBuf {
    let path = uncompressed(path);
    path.with_file_name(path.file_stem().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_known_by_its_first_line() {
        for text in ["; ModuleID = 'a'\n", "\u{feff}; note\r\n\r\ntarget triple = \"x\"\r\n", "define void @f() {"] {
            assert_eq!(Kind::of(text.as_bytes()), Kind::Text, "{text}");
        }
        for other in
            ["", "; a comment\n(defun f ())", "declare -a all=(\"$@\")", "define the terms", "# source_filename"]
        {
            assert_eq!(Kind::of(other.as_bytes()), Kind::Unknown, "{other}");
        }
    }

    #[test]
    fn names_lose_their_extensions() {
        for (path, name) in [("a/b.v2.bc", "a/b.v2"), ("b.LL.GZ", "b"), ("c.tar.zst", "c"), ("c.tgz", "c"), ("d", "d")]
        {
            assert_eq!(name_of(Path::new(path)), Path::new(name));
        }
    }
}
