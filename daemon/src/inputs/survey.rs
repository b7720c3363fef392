//! Lists the modules in one file, through whatever containers hold them. See [`Survey::of`].

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache};

use super::kind::{HEAD_LEN, Kind, claims_module, name_of, unwanted_name};
use super::packing::{Packing, check_size, read_whole};
use super::parquet::Rows;
use super::window::Window;
use super::{Input, Part, Skipped, Source};
use crate::system::machine::is_of_machine;
use crate::{Failure, shown};

/// How deeply containers may lie in containers.
const MOST_DEPTH: usize = 8;

const NOT_IR: &str = "not LLVM IR";
const INNER_ARCHIVE: &str = "an irmill archive, which is read only when it is named as an input";
const INNER_THIN: &str = "a thin library, which is read only when it is named as an input";
const NO_BITCODE: &str = "an object without bitcode (compile with -fembed-bitcode or -flto)";
const INNER_PACKING: &str = "a compressed container or Parquet file inside another container";

/// A file to look into.
pub struct Candidate {
    /// As the user would write it.
    pub path: PathBuf,
    /// Of the module that it is, or the start of the names of those that it holds.
    pub name: PathBuf,
    pub metadata: Metadata,
    /// Whether the user named the file itself, and not a folder that holds it.
    pub is_named: bool,
}

pub struct Survey<'a> {
    candidate: &'a Candidate,
    base: &'a Path,
    /// How the file is packed, once its content is being read.
    packing: Option<Packing>,
    /// The path of each member that encloses the bytes at hand.
    trail: Vec<PathBuf>,
    inputs: Vec<Input>,
    skipped: Skipped,
}

impl<'a> Survey<'a> {
    /// A file that cannot be read gives an input that fails when its turn comes. An error is the machine's.
    pub fn of(candidate: &'a Candidate, base: &'a Path) -> Result<(Vec<Input>, Skipped), Failure> {
        let mut survey =
            Self { candidate, base, packing: None, trail: vec![], inputs: vec![], skipped: Skipped::default() };
        let outcome = match File::open(base.join(&candidate.path)) {
            Ok(file) => survey.file(file),
            Err(error) if is_of_machine(&error) => return Err(Failure::at(&candidate.path, error)),
            Err(error) if candidate.is_named || claims_module(&candidate.path) => Err(error),
            Err(error) => survey.skip(&format!("cannot be opened: {error}")),
        };
        if let Err(error) = outcome {
            // What comes before a cut is sound. After other damage, which a checksum shows late, nothing need be.
            let is_cut = error.kind() == io::ErrorKind::UnexpectedEof;
            if !is_cut && survey.packing.is_some() {
                survey.inputs.clear();
            }
            survey.trail.clear();
            survey.fail(
                &candidate.name,
                if is_cut { format!("the file is cut short ({error})") } else { error.to_string() },
            );
        }
        Ok((survey.inputs, survey.skipped))
    }

    fn file(&mut self, file: File) -> io::Result<()> {
        let Candidate { name, metadata, .. } = self.candidate;
        let window = Window::of_file(&file, metadata.len());
        match self.kind(&window.head()?) {
            Kind::Packed(Packing::Parquet) => self.parquet(Rows::open(file)?, name),
            Kind::Packed(packing) => {
                self.packing = Some(packing);
                self.compressed(packing.open(file)?, name)
            }
            kind => self.content(kind, window, name),
        }
    }

    fn kind(&self, head: &[u8]) -> Kind {
        match (Kind::of(head), self.trail.last()) {
            (Kind::Unknown, None) if self.candidate.is_named => Kind::Text,
            (kind, member) => kind.or_claimed(member.unwrap_or(&self.candidate.path)),
        }
    }

    fn content(&mut self, kind: Kind, window: Window, name: &Path) -> io::Result<()> {
        match kind {
            Kind::Bitcode => self.bitcode(window, name),
            Kind::Text => self.module(name, vec![window.range()], true),
            Kind::Object => self.object(window, name),
            Kind::Library | Kind::Tar if self.trail.len() >= MOST_DEPTH => {
                Err(io::Error::other(format!("containers lie over {MOST_DEPTH} deep")))
            }
            Kind::Library => self.library(window, name),
            Kind::ThinLibrary if self.candidate.is_named && self.trail.is_empty() && self.packing.is_none() => {
                self.library(window, name)
            }
            Kind::ThinLibrary => self.skip(INNER_THIN),
            Kind::Tar => self.tar(window, name),
            Kind::Packed(Packing::Parquet) => self.skip(INNER_PACKING),
            Kind::Packed(packing) => self.compressed_member(packing, window, name),
            Kind::Archive => self.skip(INNER_ARCHIVE),
            Kind::Unwanted(reason) => self.skip(reason),
            Kind::Unknown => self.skip(NOT_IR),
        }
    }

    /// Bytes that have come from a stream, where they start at `offset`. Only what may hold a module is kept in memory.
    fn streamed(&mut self, head: &[u8], rest: impl Read, offset: u64, name: &Path) -> io::Result<()> {
        match self.kind(head) {
            Kind::Text => {
                let len = io::copy(&mut head.chain(rest), &mut io::sink())?;
                self.module(name, std::iter::once(offset..offset + len).collect(), true)
            }
            kind @ (Kind::Archive | Kind::Unwanted(_) | Kind::Unknown) => {
                self.content(kind, Window::of_bytes(head, 0), name)
            }
            kind => self.content(kind, Window::of_bytes(&read_whole(head.chain(rest))?, offset), name),
        }
    }

    fn compressed(&mut self, mut content: impl Read, name: &Path) -> io::Result<()> {
        let head = head_of(&mut content)?;
        if Kind::of(&head) != Kind::Tar {
            return self.streamed(&head, content, 0, name);
        }
        let (folder, mut tar) =
            (self.folder_of_tar(name), tar::Archive::new(head.as_slice().chain(content).take(u64::MAX)));
        let mut end = 0;
        for entry in tar.entries()? {
            let entry = entry?;
            end = entry.raw_file_position().saturating_add(entry.size());
            self.tar_member(entry, folder, |survey, mut entry, name| {
                let (offset, len) = (entry.raw_file_position(), entry.size());
                let mut member = Exact(entry.by_ref().take(len));
                survey.streamed(&head_of(&mut member)?, member, offset, name)
            })?;
        }
        // The checksum is at the end.
        let mut content = tar.into_inner();
        io::copy(&mut content, &mut io::sink())?;
        check_tar_end(end, u64::MAX - content.limit())
    }

    fn tar(&mut self, window: Window, name: &Path) -> io::Result<()> {
        let (folder, mut tar) = (self.folder_of_tar(name), tar::Archive::new(window));
        let mut end = 0;
        for entry in tar.entries_with_seek()? {
            let entry = entry?;
            end = entry.raw_file_position().saturating_add(entry.size());
            self.tar_member(entry, folder, |survey, entry, name| {
                survey.member(window.part(entry.raw_file_position(), entry.size())?, name)
            })?;
        }
        check_tar_end(end, window.len)
    }

    /// A tarball that the user names stands for the folder that it holds.
    fn folder_of_tar<'n>(&self, name: &'n Path) -> &'n Path {
        if self.candidate.is_named && self.trail.is_empty() { Path::new("") } else { name }
    }

    fn tar_member<'t, R: Read>(
        &mut self,
        entry: tar::Entry<'t, R>,
        folder: &Path,
        look: impl FnOnce(&mut Self, tar::Entry<'t, R>, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        let (path, kind) = (relative(&entry.path_bytes()), entry.header().entry_type());
        let name = folder.join(name_of(&path));
        let reason = unwanted_name(&path);
        self.within(path, |survey| match kind {
            tar::EntryType::Regular | tar::EntryType::Continuous => match reason {
                Some(reason) => survey.skip(reason),
                None => look(survey, entry, &name),
            },
            tar::EntryType::Directory | tar::EntryType::XGlobalHeader => Ok(()),
            _ => survey.skip("a link, device or sparse file in a tarball"),
        })
    }

    fn library(&mut self, window: Window, name: &Path) -> io::Result<()> {
        let (data, mut counts) = (ReadCache::new(window), HashMap::<PathBuf, u32>::new());
        for member in ArchiveFile::parse(&data).map_err(io::Error::other)?.members() {
            let member = member.map_err(io::Error::other)?;
            let (path, (offset, len)) = (relative(member.name()), member.file_range());
            // Objects from different folders often share a name.
            let mut own = name_of(if member.is_thin() { path.file_name().unwrap_or_default().as_ref() } else { &path });
            if let count @ 2.. = *counts.entry(own.clone()).and_modify(|count| *count += 1).or_insert(1) {
                own.as_mut_os_string().push(format!("~{count}"));
            }
            match member.is_thin() {
                true => self.thin_member(OsStr::from_bytes(member.name()).as_ref(), name.join(own))?,
                false => self.within(path, |survey| survey.member(window.part(offset, len)?, &name.join(own)))?,
            }
        }
        Ok(())
    }

    /// It is a file of its own, whose path starts from the library's folder.
    fn thin_member(&mut self, path: &Path, name: PathBuf) -> io::Result<()> {
        let path = self.candidate.path.with_file_name("").join(path);
        match std::fs::metadata(self.base.join(&path)) {
            Ok(metadata) if metadata.is_file() => {
                let (inputs, skipped) = Survey::of(&Candidate { path, name, metadata, is_named: false }, self.base)
                    .map_err(io::Error::other)?;
                self.inputs.extend(inputs);
                self.skipped.merge(&skipped);
            }
            Ok(_) => self.fail(&name, format!("its member {} is not a file", shown(&path))),
            Err(error) => self.fail(&name, format!("its member {}: {error}", shown(&path))),
        }
        Ok(())
    }

    fn parquet(&mut self, mut rows: Rows, name: &Path) -> io::Result<()> {
        if !rows.has_column() {
            return self.skip("a Parquet file without a `content` column of bytes");
        }
        self.packing = Some(Packing::Parquet);
        let (mut row, mut offset) = (0u64, 0);
        while let Some(value) = rows.next_value()? {
            let name = name.join(format!("{row:06}"));
            self.within(format!("row {row}").into(), |survey| survey.member(Window::of_bytes(&value, offset), &name))?;
            (row, offset) = (row + 1, offset + value.len() as u64);
        }
        Ok(())
    }

    fn within(&mut self, member: PathBuf, look: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.trail.push(member);
        let outcome = look(self);
        self.trail.pop();
        outcome
    }

    /// Damage within a member that is there in full harms no other.
    fn member(&mut self, window: Window, name: &Path) -> io::Result<()> {
        let kind = self.kind(&window.head()?);
        if let Err(error) = self.content(kind, window, name) {
            self.fail(name, error.to_string());
        }
        Ok(())
    }

    /// It is decompressed when it is read, and must then be one module.
    fn compressed_member(&mut self, packing: Packing, window: Window, name: &Path) -> io::Result<()> {
        match self.kind(&head_of(packing.decompress(BufReader::new(window), window.len)?)?) {
            Kind::Bitcode | Kind::Text => self.module(name, vec![window.range()], false),
            Kind::Unknown => self.skip(NOT_IR),
            _ => self.skip(INNER_PACKING),
        }
    }

    fn object(&mut self, window: Window, name: &Path) -> io::Result<()> {
        match embedded_bitcode(window)? {
            Some(section) => self.bitcode(section, name),
            None => self.skip(NO_BITCODE),
        }
    }

    fn bitcode(&mut self, window: Window, name: &Path) -> io::Result<()> {
        let pieces = irmill_bitcode::split(window.len, window.words()).unwrap_or_default();
        let start = window.range().start;
        for (index, piece) in pieces.iter().enumerate().filter(|_| pieces.len() > 1) {
            let ranges = [&piece.blocks, &piece.strings].map(|range| start + range.start..start + range.end);
            self.module(&name.join(index.to_string()), ranges.into(), false)?;
        }
        if pieces.len() > 1 { Ok(()) } else { self.module(name, vec![window.range()], false) }
    }

    fn module(&mut self, name: &Path, ranges: Vec<Range<u64>>, is_text: bool) -> io::Result<()> {
        let Candidate { path, metadata, .. } = self.candidate;
        let size = ranges.iter().map(|range| range.end - range.start).sum();
        let source = if self.packing.is_none() && size == metadata.len() {
            Source::File
        } else if size == 0 {
            Source::Unusable("the module is empty".into())
        } else if let Err(error) = check_size(size) {
            Source::Unusable(error.to_string())
        } else {
            Source::Part(Box::new(Part { ranges, packing: self.packing, is_text, claims: Vec::new() }))
        };
        self.inputs.push(Input { size, ..Input::new(path, name.to_owned(), Some(metadata), source) });
        Ok(())
    }

    fn fail(&mut self, name: &Path, cause: String) {
        let Candidate { path, metadata, .. } = self.candidate;
        let source = Source::Unusable(irmill_ir::printable(cause.as_bytes()));
        // The name may be that of a module which was found before the damage.
        let is_taken = self.trail.is_empty() && self.inputs.iter().any(|input| input.name == name);
        let name = if is_taken { name.with_added_extension("rest") } else { name.to_owned() };
        self.inputs.push(Input { size: 0, ..Input::new(path, name, Some(metadata), source) });
    }

    fn skip(&mut self, reason: &str) -> io::Result<()> {
        let members: String = self.trail.iter().map(|member| format!("({})", shown(member))).collect();
        self.skipped.add(reason, shown(&self.candidate.path) + &members);
        Ok(())
    }
}

/// The module in bytes that are compressed, or are an object. Any other bytes stay as they are.
pub fn unwrapped(bytes: &[u8]) -> io::Result<Cow<'_, [u8]>> {
    let kind = |bytes: &[u8]| Kind::of(&bytes[..bytes.len().min(HEAD_LEN)]);
    let content = match kind(bytes) {
        Kind::Packed(packing @ (Packing::Gzip | Packing::Zstd | Packing::Xz)) => {
            Cow::from(read_whole(packing.decompress(bytes, bytes.len() as u64)?)?)
        }
        _ => Cow::from(bytes),
    };
    match kind(&content) {
        Kind::Bitcode | Kind::Text | Kind::Unknown => Ok(content),
        Kind::Object => {
            let section = embedded_bitcode(Window::of_bytes(&content, 0))?;
            read_whole(section.ok_or_else(|| io::Error::other(NO_BITCODE))?).map(Cow::from)
        }
        Kind::Unwanted(reason) => Err(io::Error::other(reason)),
        Kind::Archive | Kind::Library | Kind::ThinLibrary | Kind::Tar | Kind::Packed(_) => {
            Err(io::Error::other("this is an archive, not one module; name it as an input of `irmill run`"))
        }
    }
}

/// The section of an object that holds bitcode.
fn embedded_bitcode(window: Window) -> io::Result<Option<Window>> {
    let data = ReadCache::new(window);
    let object = object::File::parse(&data).map_err(io::Error::other)?;
    for section in object.sections() {
        if let (Ok(".llvmbc" | ".llvm.lto" | "__bitcode"), Some((offset, len))) = (section.name(), section.file_range())
        {
            // `-fembed-bitcode=marker` leaves the section empty.
            let section = window.part(offset, len)?;
            if irmill_bitcode::is_bitcode(&section.head()?) {
                return Ok(Some(section));
            }
        }
    }
    Ok(None)
}

/// A block of zeros follows the last member of a tarball that is whole.
fn check_tar_end(members_end: u64, len: u64) -> io::Result<()> {
    const BLOCK: u64 = 512;
    if members_end.div_ceil(BLOCK) < len / BLOCK { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn head_of(source: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    source.take(HEAD_LEN as u64).read_to_end(&mut head).map(|_| head)
}

/// A member's path without empty parts and `.`. One with `..` stays unsafe, and is refused later.
fn relative(path: &[u8]) -> PathBuf {
    path.split(|&byte| byte == b'/').filter(|part| !matches!(*part, b"" | b".")).map(OsStr::from_bytes).collect()
}

/// Fails if its source ends early.
struct Exact<R>(io::Take<R>);

impl<R: Read> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            count => Ok(count),
        }
    }
}
