//! Where modules go: into an archive or a folder. No file is ever half written, and no input is replaced.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use irmill_archive::{ArchiveError, Entry, Segment, Writer};

use crate::inputs::{FileId, file_id};
use crate::pool::lock;
use crate::report::outcome::{Outcome, timed};
use crate::staged::sweep;
use crate::system::place::{Place, STANDARD_OUTPUT, check_writable, would_replace_input};
use crate::{Failure, Format, Input, StagedFile};

/// The most bytes of segments that wait in memory for a slower module. More wait in a temporary file.
const WAITING_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    #[default]
    Nowhere,
    Archive(PathBuf),
    Folder(PathBuf, Format),
}

pub(crate) struct Output {
    destination: Destination,
    /// Part of the names of its temporary files.
    tag: String,
    /// `None` for a folder, and once the archive is finished.
    archive: Mutex<Option<OrderedWriter<BufWriter<StagedFile>>>>,
    input_files: HashSet<FileId>,
    failure: OnceLock<Failure>,
}

pub(crate) fn file_in(folder: &Path, input: &Input, format: Format) -> PathBuf {
    folder.join(&input.name).with_added_extension(format.extension())
}

/// The folders on the way must have been made, since a `..` in a path leads nowhere until then.
fn spare_inputs(target: &Path, input_files: &HashSet<FileId>) -> Result<(), Failure> {
    let is_input = fs::metadata(target).is_ok_and(|found| found.is_file() && input_files.contains(&file_id(&found)));
    if is_input { Err(would_replace_input(target)) } else { Ok(()) }
}

impl Destination {
    /// `-` is standard output.
    pub fn archive(path: &Path) -> Self {
        Self::Archive(if Place::of(path) == Place::StandardOutput { STANDARD_OUTPUT.into() } else { path.to_owned() })
    }

    pub fn folder(path: &Path, format: Format) -> Result<Self, Failure> {
        if Place::of(path).is_stream() {
            return Err(Failure::at(path, "this is a stream, and the modules need a folder"));
        }
        Ok(Self::Folder(path.to_owned(), format))
    }

    /// Fails if writing these modules would replace the file of one of them.
    pub fn spare(&self, inputs: &[Input]) -> Result<(), Failure> {
        let files = inputs.iter().filter_map(|input| input.file).collect();
        match self {
            Self::Nowhere => Ok(()),
            Self::Archive(path) => spare_inputs(path, &files),
            Self::Folder(folder, format) => {
                inputs.iter().try_for_each(|input| spare_inputs(&file_in(folder, input, *format), &files))
            }
        }
    }

    /// Removes the temporary files that a killed process left of an [`Output`] with this tag.
    pub(crate) fn sweep(&self, inputs: &[Input], tag: &str) {
        match self {
            Self::Nowhere => {}
            Self::Archive(path) => sweep([path.clone()].into_iter(), tag),
            Self::Folder(folder, format) => sweep(inputs.iter().map(|input| file_in(folder, input, *format)), tag),
        }
    }
}

/// The bytes of a regular file, if it has this many.
pub(crate) fn read_if_sized(path: &Path, len: u64) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|found| found.is_file() && found.len() == len)?;
    fs::read(path).ok()
}

/// If a file already holds these bytes, marks it as written now.
fn refresh_if_same(path: &Path, bytes: &[u8]) -> Option<()> {
    check_writable(path).ok()?;
    read_if_sized(path, bytes.len() as u64).filter(|found| found == bytes)?;
    File::open(path).and_then(|file| file.set_modified(std::time::SystemTime::now())).ok()
}

/// Whether an error would meet every other file too.
fn is_lack_of_room(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge | ReadOnlyFilesystem)
}

/// The file that an archive is written to. `-` is standard output.
pub(crate) fn begin_archive(path: &Path, input_files: &HashSet<FileId>, tag: &str) -> Result<StagedFile, Failure> {
    let is_stdout = Place::of(path) == Place::StandardOutput;
    if is_stdout && io::stdout().is_terminal() {
        return Err(Failure::new("an archive is not written to a terminal"));
    }
    let path = if is_stdout { Path::new(STANDARD_OUTPUT) } else { path };
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| Failure::at(path, error))?;
    spare_inputs(path, input_files)?;
    StagedFile::create_tagged(path, tag).map_err(|error| Failure::at(path, error))
}

impl Output {
    pub fn open(destination: &Destination, inputs: &[Input], tag: &str) -> Result<Self, Failure> {
        let input_files = inputs.iter().filter_map(|input| input.file).collect();
        let archive = match destination {
            Destination::Nowhere => None,
            Destination::Archive(path) => {
                let file = begin_archive(path, &input_files, tag)?;
                Some(OrderedWriter::new(BufWriter::new(file), WAITING_BYTES))
            }
            Destination::Folder(folder, _) => {
                if fs::metadata(folder).is_ok_and(|found| !found.is_dir()) {
                    return Err(Failure::at(folder, "this is not a folder (an archive's name ends in .irm)"));
                }
                fs::create_dir_all(folder)
                    .and_then(|()| check_writable(folder))
                    .map_err(|error| Failure::at(folder, error))?;
                destination.spare(inputs)?;
                None
            }
        };
        let (destination, tag) = (destination.clone(), tag.to_owned());
        Ok(Self { destination, tag, archive: Mutex::new(archive), input_files, failure: OnceLock::new() })
    }

    /// Each position from 0 must be given once, that of a failed module too. A file that cannot be written fails
    /// `outcome`.
    pub fn write(&self, position: usize, input: &Input, outcome: &mut Outcome, bytes: Vec<u8>) {
        let Outcome { effect, effort } = outcome;
        timed(&mut effort.writing, || match &self.destination {
            Destination::Archive(_) => {
                let segment = effect.as_ref().ok().map(|effect| {
                    let name = input.name.as_os_str().as_bytes();
                    Segment::of_encoded(name, bytes, effect.functions_out, effect.counts.instructions_out)
                });
                self.put(position, segment);
            }
            Destination::Folder(folder, format) if effect.is_ok() => {
                let path = file_in(folder, input, *format);
                // The path may lead elsewhere than it did when the output was opened.
                if let Err(failure) = spare_inputs(&path, &self.input_files) {
                    self.fail(failure.clone());
                    *effect = Err(failure);
                    return;
                }
                // Replacing a file makes some file systems wait for the disk, which would be most of a cached rerun.
                if effort.is_cached && refresh_if_same(&path, &bytes).is_some() {
                    return;
                }
                if let Err(error) = self.write_file(&path, &bytes) {
                    let failure = Failure::at(&path, &error);
                    if is_lack_of_room(&error) {
                        self.fail(failure.clone());
                    }
                    *effect = Err(failure);
                }
            }
            _ => {}
        });
    }

    /// Gives an archive its segment for a position, or says that there is none.
    pub fn put(&self, position: usize, segment: Option<Segment>) {
        let written = lock(&self.archive).as_mut().map(|writer| writer.put(position, segment));
        if let (Some(Err(error)), Destination::Archive(path)) = (written, &self.destination) {
            self.fail(Failure::at(path, error));
        }
    }

    fn write_file(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let create = || StagedFile::create_tagged(path, &self.tag);
        let mut file =
            create().or_else(|_| path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| create()))?;
        file.write_all(bytes)?;
        file.commit()
    }

    /// Gives up the output as a whole. The first cause is kept.
    pub fn fail(&self, failure: Failure) {
        _ = self.failure.set(failure);
    }

    /// Once there is one, further work is in vain.
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.get()
    }

    /// Puts an archive in its place, or discards it after a failure or if it holds no module.
    pub fn finish(&self) -> Result<(), Failure> {
        let writer = lock(&self.archive).take();
        self.failure().cloned().map_or(Ok(()), Err)?;
        let (Destination::Archive(path), Some(writer)) = (&self.destination, writer) else { return Ok(()) };
        spare_inputs(path, &self.input_files)?;
        let finish = || -> Result<(), ArchiveError> {
            let Some(file) = writer.finish()? else { return Ok(()) };
            Ok(file.into_inner().map_err(io::IntoInnerError::into_error)?.commit_durably()?)
        };
        finish().map_err(|error| Failure::at(path, error))
    }
}

enum Waiting {
    LeftOut,
    InMemory(Segment),
    /// With its offset in the spill file.
    Spilled(Entry, u64),
}

/// Writes segments in the order of their positions, whatever order they come in.
struct OrderedWriter<W> {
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
    fn new(out: W, room: usize) -> Self {
        Self { untouched: Some(out), writer: None, next: 0, waiting: BTreeMap::new(), room, spill: None }
    }

    fn put(&mut self, position: usize, segment: Option<Segment>) -> Result<(), ArchiveError> {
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
        file.write_all(&segment.bytes).map(|()| Waiting::Spilled(segment.entry, offset))
    }

    fn spill_file(&mut self) -> io::Result<&mut File> {
        let file = self.spill.take().map_or_else(tempfile::tempfile, Ok)?;
        Ok(self.spill.insert(file))
    }

    /// `None` if there was no segment.
    fn finish(self) -> Result<Option<W>, ArchiveError> {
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
