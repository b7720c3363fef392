//! Writes an archive from front to back, so the target may be a pipe.

use std::io::Write;

use rkyv::rancor::Failure;

use crate::layout::{ALIGNMENT, HEADER_LEN, MAGIC, MAX_LEN, VERSION};
use crate::{ArchiveError, Entry, Extent, Segment, is_safe_name};

pub struct Writer<W> {
    out: W,
    offset: u64,
    index: Vec<Entry>,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W) -> Result<Self, ArchiveError> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes(), &[0; 4]].concat())?;
        Ok(Self { out, offset: HEADER_LEN as u64, index: Vec::new() })
    }

    pub fn add(&mut self, Segment { mut entry, bytes }: Segment) -> Result<(), ArchiveError> {
        if !is_safe_name(&entry.name) {
            return Err(ArchiveError::Name(entry.name));
        }
        entry.extent.offset = self.append(&bytes)?;
        self.index.push(entry);
        Ok(())
    }

    /// Writes the index, and gives the target back.
    pub fn finish(mut self) -> Result<W, ArchiveError> {
        self.index.sort_by(|first, second| first.name.cmp(&second.name));
        if let Some(twins) = self.index.windows(2).find(|pair| pair[0].name == pair[1].name) {
            return Err(ArchiveError::Name(twins[0].name.clone()));
        }
        if self.index.iter().map(|entry| entry.name.len() + size_of::<Entry>()).sum::<usize>() > MAX_LEN {
            return Err(ArchiveError::TooLarge);
        }
        let index = rkyv::to_bytes::<Failure>(&self.index).map_err(|_| ArchiveError::TooLarge)?;
        let extent = Extent { offset: self.append(&index)?, ..Extent::of(&index) };
        self.out.write_all(&[bytemuck::bytes_of(&extent), &MAGIC].concat())?;
        self.out.flush()?;
        Ok(self.out)
    }

    /// Returns the offset of the bytes.
    fn append(&mut self, bytes: &[u8]) -> Result<u64, ArchiveError> {
        let (start, end) = (self.offset, self.offset + bytes.len() as u64);
        self.offset = end.next_multiple_of(ALIGNMENT);
        self.out.write_all(bytes)?;
        self.out.write_all(&[0; ALIGNMENT as usize][..(self.offset - end) as usize])?;
        Ok(start)
    }
}
