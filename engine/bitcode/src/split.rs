//! Finds the modules of a file that holds several, from the lengths of its outermost blocks. See [`split`].

use std::ops::Range;

use crate::format::MAGIC;
use crate::format::codes::block;
use crate::read::WRAPPER_MAGIC;

/// One module of a file. [`MAGIC`], these blocks and then this string table make a file that holds it alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub blocks: Range<u64>,
    /// Modules may share one.
    pub strings: Range<u64>,
}

/// The modules in a file of `len` bytes, whose 32-bit words `word` gives by their offsets. They may be joined as
/// `llvm-cat` does it, or be whole files end to end, as a linker leaves them in a section.
/// `None` if the file is malformed; reading it tells how.
pub fn split(len: u64, mut word: impl FnMut(u64) -> Option<u32>) -> Option<Vec<Piece>> {
    const WRAPPER_LEN: u64 = 20;
    const ENTER_BLOCK: u32 = 1;
    let (mut pieces, mut with_strings) = (Vec::<Piece>::new(), 0);
    let (mut offset, mut identification) = (0, None);
    while offset + 8 < len {
        let (start, header) = (offset, word(offset)?);
        offset += match header.to_le_bytes() {
            MAGIC | [0, 0, 0, 0] => 4,
            WRAPPER_MAGIC => u64::from(word(offset + 8)?).max(WRAPPER_LEN),
            _ if header & 3 == ENTER_BLOCK => 8 + 4 * u64::from(word(offset + 4)?),
            _ => return None,
        };
        match (header & 3 == ENTER_BLOCK).then_some(header >> 2 & 255) {
            Some(block::IDENTIFICATION) => identification = Some(start),
            Some(block::MODULE) => {
                pieces.push(Piece { blocks: identification.take().unwrap_or(start)..offset, strings: 0..0 });
            }
            Some(block::STRING_TABLE) => {
                pieces[with_strings..].iter_mut().for_each(|piece| piece.strings = start..offset);
                with_strings = pieces.len();
            }
            _ => {}
        }
    }
    (offset <= len && with_strings == pieces.len()).then_some(pieces)
}
