//! Where modules go: into an archive or a folder. No file is ever half written, no input is replaced, and an [`Output`]
//! is finished only if all of it is there.

pub(crate) mod destination;
pub(crate) mod files;
mod ordered;
mod spool;
pub(crate) mod staged;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use irmill_archive::{ArchiveError, Segment};

use crate::inputs::Stamp;
use crate::report::outcome::{Effect, Outcome, timed};
use crate::system::lock;
use crate::system::machine::is_of_machine;
use crate::system::place::{Place, STANDARD_OUTPUT, check_writable};
use crate::{Destination, Failure, Files, Format, Input, StagedFile};
use destination::file_in;
use ordered::OrderedWriter;
pub(crate) use spool::Receipt;
use spool::Spool;

/// The most bytes of segments that wait in memory for a slower module. More wait in a temporary file.
const WAITING_BYTES: usize = 64 << 20;
/// Past this many files, syncing their whole file system is quicker.
const MOST_SINGLE_SYNCS: usize = 256;

pub(crate) struct Output {
    destination: Destination,
    pub files: Files,
    /// Part of the names of its temporary files.
    tag: String,
    /// An output with one is durable, and its archive is written only at the end.
    spool: Option<Spool>,
    archive: Mutex<Option<OrderedWriter<BufWriter<StagedFile>>>>,
    /// By position: the files of a folder, or the segments in the spool.
    written: Mutex<BTreeMap<usize, Written>>,
}

struct Written {
    receipt: Receipt,
    stamp: Stamp,
    functions: u64,
    instructions: u64,
}

/// The bytes of a regular file, if it has this many.
fn read_if_sized(path: &Path, len: u64) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|found| found.is_file() && found.len() == len)?;
    fs::read(path).ok()
}

/// If a file already holds these bytes, marks it as written now.
fn refresh_if_same(path: &Path, bytes: &[u8]) -> Option<Stamp> {
    check_writable(path).ok()?;
    read_if_sized(path, bytes.len() as u64).filter(|found| found == bytes)?;
    let file = File::open(path).ok()?;
    file.set_modified(std::time::SystemTime::now()).ok()?;
    file.metadata().ok().as_ref().map(Stamp::of)
}

/// The file that an archive is written to. `-` is standard output.
pub(crate) fn begin_archive(path: &Path, files: &Files, tag: &str) -> Result<StagedFile, Failure> {
    let is_stdout = Place::of(path) == Place::StandardOutput;
    if is_stdout && io::stdout().is_terminal() {
        return Err(Failure::new("an archive is not written to a terminal"));
    }
    let path = if is_stdout { Path::new(STANDARD_OUTPUT) } else { path };
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| Failure::at(path, error))?;
    files.spare(path)?;
    StagedFile::create_tagged(path, tag).map_err(|error| Failure::at(path, error))
}

fn segment(input: &Input, bytes: Vec<u8>, functions: u64, instructions: u64) -> Segment {
    Segment::of_encoded(input.name.as_os_str().as_bytes(), bytes, functions, instructions)
}

impl Output {
    pub fn open(destination: &Destination, files: Files, tag: &str, spool: Option<PathBuf>) -> Result<Self, Failure> {
        let (archive, written, spool) = (Mutex::default(), Mutex::default(), spool.map(Spool::at));
        let mut output = Self { destination: destination.clone(), files, tag: tag.to_owned(), spool, archive, written };
        match destination {
            Destination::Nowhere => {}
            // What could not be written at the end is refused now.
            Destination::Archive(path) if output.spool.is_some() => drop(begin_archive(path, &output.files, tag)?),
            Destination::Archive(path) => output.begin_archive(path)?,
            Destination::Folder(folder, _) => {
                if fs::metadata(folder).is_ok_and(|found| !found.is_dir()) {
                    return Err(Failure::at(folder, "this is not a folder (an archive's name ends in .irm)"));
                }
                let made = fs::create_dir_all(folder).and_then(|()| check_writable(folder));
                made.map_err(|error| Failure::at(folder, error))?;
            }
        }
        if let Some(listing) = output.files.listing.take() {
            let written = StagedFile::write_whole(&listing.path, &listing.to_bytes());
            written.map_err(|error| Failure::at(&listing.path, error))?;
        }
        Ok(output)
    }

    fn begin_archive(&self, path: &Path) -> Result<(), Failure> {
        let file = begin_archive(path, &self.files, &self.tag)?;
        *lock(&self.archive) = Some(OrderedWriter::new(BufWriter::new(file), WAITING_BYTES));
        Ok(())
    }

    /// Each position from 0 must be given once, that of a failed module too. A file that cannot be written fails
    /// `outcome`; an error is the whole job's.
    pub fn write(
        &self,
        position: usize,
        input: &Input,
        outcome: &mut Outcome,
        bytes: Vec<u8>,
    ) -> Result<Receipt, Failure> {
        let Outcome { effect: result, effort } = outcome;
        timed(&mut effort.writing, || match (&self.destination, &*result, &self.spool) {
            (Destination::Archive(_), effect, None) => {
                let segment =
                    |effect: &Effect| segment(input, bytes, effect.functions_out, effect.counts.instructions_out);
                self.put(position, effect.as_ref().ok().map(segment)).map(|()| Receipt::default())
            }
            (Destination::Archive(_), Ok(effect), Some(spool)) => {
                Ok(self.note(position, effect, spool.keep(&bytes)?, Stamp::default()))
            }
            (Destination::Folder(folder, format), Ok(effect), _) => {
                let path = file_in(folder, input, *format);
                self.files.spare(&path)?;
                // Replacing a file makes some file systems wait for the disk, which would be most of a cached rerun.
                let refreshed = if effort.is_cached { refresh_if_same(&path, &bytes) } else { None };
                match refreshed.map_or_else(|| self.write_file(&path, &bytes), Ok) {
                    Ok(stamp) => return Ok(self.note(position, effect, Receipt::of(&bytes), stamp)),
                    Err(error) if is_of_machine(&error) => return Err(Failure::at(&path, error)),
                    Err(error) => *result = Err(Failure::at(&path, error)),
                }
                Ok(Receipt::default())
            }
            _ => Ok(Receipt::default()),
        })
    }

    fn note(&self, position: usize, effect: &Effect, receipt: Receipt, stamp: Stamp) -> Receipt {
        let (functions, instructions) = (effect.functions_out, effect.counts.instructions_out);
        lock(&self.written).insert(position, Written { receipt, stamp, functions, instructions });
        receipt
    }

    /// Takes over a module that an earlier process wrote, if its bytes are still there.
    pub fn recover(&self, position: usize, input: &Input, effect: &Effect, receipt: Receipt) -> bool {
        let stamp = match &self.destination {
            Destination::Nowhere => return true,
            Destination::Archive(_) => {
                self.spool.as_ref().and_then(|spool| spool.recover(receipt)).map(|_| Stamp::default())
            }
            Destination::Folder(folder, format) => {
                let path = file_in(folder, input, *format);
                let stamp = fs::metadata(&path).ok().as_ref().map(Stamp::of);
                stamp.filter(|_| read_if_sized(&path, receipt.len).is_some_and(|bytes| receipt.is_for(&bytes)))
            }
        };
        stamp.map(|stamp| self.note(position, effect, receipt, stamp)).is_some()
    }

    /// Gives an archive its segment for a position, or says that there is none.
    pub fn put(&self, position: usize, segment: Option<Segment>) -> Result<(), Failure> {
        match (lock(&self.archive).as_mut(), &self.destination) {
            (Some(writer), Destination::Archive(path)) => {
                writer.put(position, segment).map_err(|error| Failure::at(path, error))
            }
            _ => Ok(()),
        }
    }

    fn write_file(&self, path: &Path, bytes: &[u8]) -> io::Result<Stamp> {
        let create = || StagedFile::create_tagged(path, &self.tag);
        let mut file =
            create().or_else(|_| path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| create()))?;
        file.write_all(bytes)?;
        let stamp = Stamp::of(&file.metadata()?);
        file.commit().map(|()| stamp)
    }

    /// Drops an archive that is begun.
    pub fn discard(&self) {
        lock(&self.archive).take();
    }

    /// Puts an archive in its place unless it holds no module, or makes sure that a folder holds all that was written.
    pub fn finish(&self, inputs: &[Input]) -> Result<(), Failure> {
        match &self.destination {
            Destination::Nowhere => Ok(()),
            Destination::Archive(path) => self.finish_archive(path, inputs).inspect_err(|_| self.discard()),
            Destination::Folder(folder, format) => self.finish_folder(folder, *format, inputs),
        }
    }

    fn finish_archive(&self, path: &Path, inputs: &[Input]) -> Result<(), Failure> {
        if let Some(spool) = &self.spool {
            self.begin_archive(path)?;
            let written = lock(&self.written);
            for (position, input) in inputs.iter().enumerate() {
                let read = |&Written { receipt, functions, instructions, .. }: &Written| {
                    let bytes =
                        spool.recover(receipt).ok_or_else(|| Failure::at(&spool.path, "this file was damaged"))?;
                    Ok::<_, Failure>(segment(input, bytes, functions, instructions))
                };
                self.put(position, written.get(&position).map(read).transpose()?)?;
            }
        }
        let Some(writer) = lock(&self.archive).take() else { return Ok(()) };
        self.files.spare(path)?;
        let finish = || -> Result<(), ArchiveError> {
            let Some(file) = writer.finish()? else { return Ok(()) };
            Ok(file.into_inner().map_err(io::IntoInnerError::into_error)?.commit_durably()?)
        };
        finish().map_err(|error| Failure::at(path, error))
    }

    fn finish_folder(&self, folder: &Path, format: Format, inputs: &[Input]) -> Result<(), Failure> {
        let mut stored = Vec::new();
        for (&position, Written { receipt, stamp, .. }) in lock(&self.written).iter() {
            let path = file_in(folder, &inputs[position], format);
            let is_same = || read_if_sized(&path, receipt.len).is_some_and(|bytes| receipt.is_for(&bytes));
            match fs::metadata(&path) {
                Ok(found) if !found.is_file() && !found.is_dir() => {}
                Ok(found) if Stamp::of(&found) == *stamp || is_same() => stored.push(path),
                _ => return Err(Failure::at(&path, "this output was removed or changed before the job ended")),
            }
        }
        if self.spool.is_some() {
            sync_files(folder, &stored).map_err(|error| Failure::at(folder, error))
        } else {
            Ok(())
        }
    }
}

fn sync_files(folder: &Path, paths: &[PathBuf]) -> io::Result<()> {
    if paths.len() > MOST_SINGLE_SYNCS {
        return Ok(rustix::fs::syncfs(File::open(folder)?)?);
    }
    paths.iter().try_for_each(|path| File::open(path)?.sync_data())?;
    let entries = paths.iter().flat_map(|path| path.ancestors().take_while(|above| above.starts_with(folder)));
    let mut folders = BTreeSet::new();
    entries.filter(|entry| folders.insert(entry.parent())).try_for_each(staged::sync_folder_of)
}
