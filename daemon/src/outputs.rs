//! Where modules go: into an archive or a folder. No file is ever half written, and no input is replaced.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use irmill_archive::{ArchiveError, Entry, Segment, Writer};
use irmill_ir::Module;

use crate::inputs::file_id;
use crate::pool::lock;
use crate::{Failure, Format, Input, StagedFile};

/// The most bytes of segments that wait in memory for a slower module. More wait in a temporary file.
const WAITING_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    Nowhere,
    Archive(PathBuf),
    Folder(PathBuf, Format),
}

pub(crate) enum Output {
    Nowhere,
    Archive(PathBuf, Box<Mutex<OrderedWriter<BufWriter<StagedFile>>>>),
    Folder(PathBuf, Format),
}

fn file_in(folder: &Path, input: &Input, format: Format) -> PathBuf {
    folder.join(&input.name).with_added_extension(format.extension())
}

/// The folders on the way must have been made, since a `..` in a path leads nowhere until then.
fn spare_inputs(mut targets: impl Iterator<Item = PathBuf>, inputs: &[Input]) -> Result<(), Failure> {
    let files: HashSet<_> = inputs.iter().filter_map(|input| input.file).collect();
    let is_input =
        |path: &PathBuf| fs::metadata(path).is_ok_and(|found| found.is_file() && files.contains(&file_id(&found)));
    targets.find(is_input).map_or(Ok(()), |path| {
        Err(Failure::at(&path, "the output would replace this input; choose another place for it"))
    })
}

impl Output {
    pub fn open(destination: &Destination, inputs: &[Input]) -> Result<Self, Failure> {
        match destination {
            Destination::Nowhere => Ok(Self::Nowhere),
            Destination::Archive(path) => {
                path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| Failure::at(path, error))?;
                spare_inputs([path.clone()].into_iter(), inputs)?;
                let create = || Writer::new(BufWriter::new(StagedFile::create(path)?));
                let writer = OrderedWriter::new(create().map_err(|error| Failure::at(path, error))?, WAITING_BYTES);
                Ok(Self::Archive(path.clone(), Box::new(Mutex::new(writer))))
            }
            Destination::Folder(folder, format) => {
                if fs::metadata(folder).is_ok_and(|found| !found.is_dir()) {
                    return Err(Failure::at(folder, "this is not a folder (an archive's name ends in .irm)"));
                }
                fs::create_dir_all(folder).map_err(|error| Failure::at(folder, error))?;
                spare_inputs(inputs.iter().map(|input| file_in(folder, input, *format)), inputs)?;
                Ok(Self::Folder(folder.clone(), *format))
            }
        }
    }

    /// Each position from 0 must be given once: here, or to `leave_out` if this fails or is never reached.
    pub fn write(&self, position: usize, input: &Input, module: &Module) -> Result<(), Failure> {
        match self {
            Self::Nowhere => Ok(()),
            Self::Archive(path, writer) => {
                let segment = Segment::new(input.name.as_os_str().as_bytes(), module);
                let segment = segment.map_err(|error| Failure::at(path, error))?;
                lock(writer).put(position, Some(segment));
                Ok(())
            }
            Self::Folder(folder, format) => {
                let path = file_in(folder, input, *format);
                let parent = path.parent().filter(|&parent| parent != folder);
                let written = parent
                    .map_or(Ok(()), fs::create_dir_all)
                    .and_then(|()| StagedFile::write_whole(&path, &format.encode(module)));
                written.map_err(|error| Failure::at(&path, error))
            }
        }
    }

    pub fn leave_out(&self, position: usize) {
        if let Self::Archive(_, writer) = self {
            lock(writer).put(position, None);
        }
    }

    /// Whether the output as a whole has failed, so that further work is in vain.
    pub fn is_broken(&self) -> bool {
        matches!(self, Self::Archive(_, writer) if lock(writer).outcome.is_err())
    }

    pub fn finish(self) -> Result<(), Failure> {
        let Self::Archive(path, writer) = self else { return Ok(()) };
        let finish = || -> Result<(), ArchiveError> {
            let out = writer.into_inner().map_err(|_| io::Error::other("internal error"))?.finish()?;
            Ok(out.into_inner().map_err(io::IntoInnerError::into_error)?.commit_durably()?)
        };
        finish().map_err(|error| Failure::at(&path, error))
    }
}

enum Waiting {
    LeftOut,
    InMemory(Segment),
    /// With its offset in the spill file.
    Spilled(Entry, u64),
}

/// Writes segments in the order of their positions, whatever order they come in.
pub(crate) struct OrderedWriter<W> {
    writer: Writer<W>,
    next: usize,
    waiting: BTreeMap<usize, Waiting>,
    /// How many more bytes may wait in memory.
    room: usize,
    spill: Option<File>,
    outcome: Result<(), ArchiveError>,
}

impl<W: Write> OrderedWriter<W> {
    fn new(writer: Writer<W>, room: usize) -> Self {
        Self { writer, next: 0, waiting: BTreeMap::new(), room, spill: None, outcome: Ok(()) }
    }

    fn put(&mut self, position: usize, segment: Option<Segment>) {
        if self.outcome.is_ok() {
            self.outcome = self.try_put(position, segment);
        }
    }

    fn try_put(&mut self, position: usize, segment: Option<Segment>) -> Result<(), ArchiveError> {
        let waiting = match segment {
            Some(segment) if position == self.next => self.writer.add(segment).map(|()| Waiting::LeftOut)?,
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
                    self.writer.add(segment)?;
                }
                Waiting::Spilled(entry, offset) => {
                    let mut bytes = vec![0; entry.extent.len as usize];
                    self.spill_file()?.read_exact_at(&mut bytes, offset)?;
                    self.writer.add(Segment { entry, bytes })?;
                }
            }
        }
        Ok(())
    }

    fn keep(&mut self, segment: Segment) -> io::Result<Waiting> {
        if let Some(room) = self.room.checked_sub(segment.bytes.len()) {
            self.room = room;
            return Ok(Waiting::InMemory(segment));
        }
        let file = self.spill_file()?;
        let offset = file.stream_position()?;
        file.write_all(&segment.bytes).map(|()| Waiting::Spilled(segment.entry, offset))
    }

    fn spill_file(&mut self) -> io::Result<&mut File> {
        let file = self.spill.take().map_or_else(tempfile::tempfile, Ok)?;
        Ok(self.spill.insert(file))
    }

    fn finish(self) -> Result<W, ArchiveError> {
        self.outcome.and_then(|()| self.writer.finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archive(order: [usize; 6], room: usize) -> Vec<u8> {
        let mut writer = OrderedWriter::new(Writer::new(Vec::new()).unwrap(), room);
        for position in order {
            let module = irmill_text::parse(format!("@g = global i32 {position}").as_bytes()).unwrap();
            let segment = Segment::new(position.to_string().as_bytes(), &module).unwrap();
            writer.put(position, (position != 2).then_some(segment));
        }
        writer.finish().unwrap()
    }

    #[test]
    fn the_bytes_depend_on_neither_order_nor_spilling() {
        let wanted = archive([0, 1, 2, 3, 4, 5], usize::MAX / 2);
        for room in [0, wanted.len() / 3, wanted.len()] {
            assert_eq!(archive([5, 3, 2, 1, 0, 4], room), wanted);
        }
    }
}
