//! One module as bytes: its columns, laid out by rkyv.

use bytes::Bytes;
use irmill_ir::{Image, Module};
use rkyv::rancor::Failure;
use rkyv::with::{InlineAsBox, Map};

use crate::layout::MAX_LEN;
use crate::{ArchiveError, Entry, Extent};

#[derive(rkyv::Archive, rkyv::Serialize)]
struct Columns<'a> {
    #[rkyv(with = Map<InlineAsBox>)]
    words: Vec<&'a [u32]>,
    #[rkyv(with = Map<InlineAsBox>)]
    bytes: Vec<&'a [u8]>,
}

/// A module that is ready to be written. Making it is the costly part, and needs no writer.
pub struct Segment {
    /// Its offset is not yet set.
    pub entry: Entry,
    pub bytes: Vec<u8>,
}

impl Segment {
    pub fn new(name: &[u8], module: &Module) -> Result<Self, ArchiveError> {
        let (functions, instructions) = (module.definitions().count(), module.instruction_count());
        Ok(Self::of_encoded(name, Self::encode(module)?, functions as u64, instructions as u64))
    }

    /// From what [`Self::encode`] gave for a module with so many defined functions and instructions.
    pub fn of_encoded(name: &[u8], bytes: Vec<u8>, functions: u64, instructions: u64) -> Self {
        Self { entry: Entry { name: name.to_owned(), extent: Extent::of(&bytes), functions, instructions }, bytes }
    }

    /// The module as it is, to be read in place.
    pub fn encode(module: &Module) -> Result<Vec<u8>, ArchiveError> {
        Self::lay_out(&module.to_image())
    }

    /// The module in few bytes: without what is unused, and packed.
    pub fn encode_small(module: &Module) -> Result<Vec<u8>, ArchiveError> {
        Self::lay_out(&module.compacted().to_image().packed())
    }

    fn lay_out(image: &Image) -> Result<Vec<u8>, ArchiveError> {
        let words = image.words.iter().map(AsRef::as_ref).collect();
        let columns = Columns { words, bytes: image.bytes.iter().map(AsRef::as_ref).collect() };
        // Each column also takes a pointer, a length and some padding.
        let sizes =
            columns.words.iter().map(|column| 4 * column.len()).chain(columns.bytes.iter().map(|column| column.len()));
        let room = sizes.map(|size| size + 12).sum::<usize>() + 32;
        if room > MAX_LEN {
            return Err(ArchiveError::TooLarge);
        }
        let bytes = rkyv::api::high::to_bytes_in::<_, Failure>(&columns, Vec::with_capacity(room));
        bytes.map_err(|_| ArchiveError::TooLarge)
    }
}

/// The module keeps `segment` alive. An error says what is wrong with it.
pub fn decode(segment: &Bytes) -> Result<Module, String> {
    let columns = rkyv::access::<ArchivedColumns, Failure>(segment).map_err(|_| "its layout is malformed")?;
    let words = columns.words.iter().map(|column| segment.slice_ref(bytemuck::cast_slice(column)));
    let bytes = columns.bytes.iter().map(|column| segment.slice_ref(column));
    Module::from_image(words, bytes).map_err(|error| error.to_string())
}
