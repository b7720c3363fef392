//! An archive's bytes do not depend on the order in which its modules are finished.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;

use irmill_archive::{ArchiveError, Entry, Segment, Writer};

use crate::system::machine::{of_temporary_file, temporary_file};

enum Waiting {
    LeftOut,
    InMemory(Segment),
    /// With its offset in the spill file.
    Spilled(Entry, u64),
}

/// Writes segments in the order of their positions, whatever order they come in.
pub(super) struct OrderedWriter<W> {
    /// The first segment moves it into `writer`, so that a stream gets no byte of an empty archive.
    untouched: Option<W>,
    writer: Option<Writer<W>>,
    next: usize,
    waiting: BTreeMap<usize, Waiting>,
    /// How many more bytes may wait in memory.
    room: usize,
    spill: Option<File>,
}

impl<W: Write> OrderedWriter<W> {
    pub fn new(out: W, room: usize) -> Self {
        Self { untouched: Some(out), writer: None, next: 0, waiting: BTreeMap::new(), room, spill: None }
    }

    pub fn put(&mut self, position: usize, segment: Option<Segment>) -> Result<(), ArchiveError> {
        let waiting = match segment {
            Some(segment) if position == self.next => self.add(segment).map(|()| Waiting::LeftOut)?,
            Some(segment) => self.keep(segment)?,
            None => Waiting::LeftOut,
        };
        self.waiting.insert(position, waiting);
        while let Some(waiting) = self.waiting.remove(&self.next) {
            self.next += 1;
            match waiting {
                Waiting::LeftOut => {}
                Waiting::InMemory(segment) => {
                    self.room += segment.bytes.len();
                    self.add(segment)?;
                }
                Waiting::Spilled(entry, offset) => {
                    let mut bytes = vec![0; entry.extent.len as usize];
                    self.spill_file()?.read_exact_at(&mut bytes, offset)?;
                    self.add(Segment { entry, bytes })?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, segment: Segment) -> Result<(), ArchiveError> {
        if let Some(out) = self.untouched.take() {
            self.writer = Some(Writer::new(out)?);
        }
        self.writer.as_mut().ok_or_else(|| io::Error::other("the archive could not be begun"))?.add(segment)
    }

    fn keep(&mut self, segment: Segment) -> io::Result<Waiting> {
        if let Some(room) = self.room.checked_sub(segment.bytes.len()) {
            self.room = room;
            return Ok(Waiting::InMemory(segment));
        }
        let file = self.spill_file()?;
        let offset = file.stream_position()?;
        file.write_all(&segment.bytes).map_err(of_temporary_file).map(|()| Waiting::Spilled(segment.entry, offset))
    }

    fn spill_file(&mut self) -> io::Result<&mut File> {
        let file = self.spill.take().map_or_else(temporary_file, Ok)?;
        Ok(self.spill.insert(file))
    }

    /// `None` if there was no segment.
    pub fn finish(self) -> Result<Option<W>, ArchiveError> {
        if !self.waiting.is_empty() {
            return Err(io::Error::other("internal error: a module is missing").into());
        }
        self.writer.map(Writer::finish).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archive(order: [usize; 6], room: usize) -> Vec<u8> {
        let mut writer = OrderedWriter::new(Vec::new(), room);
        for position in order {
            let module = irmill_text::parse(format!("@g = global i32 {position}").as_bytes()).unwrap();
            let segment = Segment::new(position.to_string().as_bytes(), &module).unwrap();
            writer.put(position, (position != 2).then_some(segment)).unwrap();
        }
        writer.finish().unwrap().unwrap()
    }

    #[test]
    fn the_bytes_depend_on_neither_order_nor_spilling() {
        let wanted = archive([0, 1, 2, 3, 4, 5], usize::MAX / 2);
        for room in [0, wanted.len() / 3, wanted.len()] {
            assert_eq!(archive([5, 3, 2, 1, 0, 4], room), wanted);
        }
    }
}
