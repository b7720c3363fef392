//! A part of a file or of a stream's content, which can be read as if it were a file.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::kind::HEAD_LEN;

#[derive(Clone, Copy)]
enum Backing<'a> {
    File(&'a File),
    /// With the offset of these bytes in their stream.
    Memory(&'a [u8], u64),
}

#[derive(Clone, Copy)]
pub struct Window<'a> {
    backing: Backing<'a>,
    start: u64,
    pub len: u64,
    cursor: u64,
}

impl<'a> Window<'a> {
    pub fn of_file(file: &'a File, len: u64) -> Self {
        Self { backing: Backing::File(file), start: 0, len, cursor: 0 }
    }

    pub fn of_bytes(bytes: &'a [u8], start: u64) -> Self {
        Self { backing: Backing::Memory(bytes, start), start, len: bytes.len() as u64, cursor: 0 }
    }

    pub fn part(self, offset: u64, len: u64) -> io::Result<Self> {
        if offset.checked_add(len).is_none_or(|end| end > self.len) {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "a member reaches past the end"));
        }
        Ok(Self { start: self.start + offset, len, cursor: 0, ..self })
    }

    /// Where it lies in the file or stream.
    pub fn range(self) -> Range<u64> {
        self.start..self.start + self.len
    }

    pub fn head(self) -> io::Result<Vec<u8>> {
        let mut head = vec![0; self.len.min(HEAD_LEN as u64) as usize];
        Self { cursor: 0, ..self }.read_exact(&mut head).map(|()| head)
    }

    /// Gives the 32-bit word at an offset. Words that lie near each other take one read.
    pub fn words(self) -> impl FnMut(u64) -> Option<u32> {
        let (mut reader, mut end) = (BufReader::with_capacity(64, Self { cursor: 0, ..self }), 0);
        move |offset| {
            let mut word = [0; 4];
            reader.seek_relative(offset.checked_signed_diff(end)?).and_then(|()| reader.read_exact(&mut word)).ok()?;
            end = offset + 4;
            Some(u32::from_le_bytes(word))
        }
    }
}

impl Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let offset = self.cursor.min(self.len);
        let wanted = (self.len - offset).min(buffer.len() as u64) as usize;
        let count = match self.backing {
            Backing::File(file) => file.read_at(&mut buffer[..wanted], self.start + offset)?,
            Backing::Memory(bytes, base) => {
                (&bytes[(self.start + offset - base) as usize..]).read(&mut buffer[..wanted])?
            }
        };
        self.cursor += count as u64;
        Ok(count)
    }
}

impl Seek for Window<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let cursor = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(step) => self.len.checked_add_signed(step),
            SeekFrom::Current(step) => self.cursor.checked_add_signed(step),
        };
        self.cursor = cursor.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.cursor)
    }
}
