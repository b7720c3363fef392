//! The place that a job's modules go to.

use std::path::{Path, PathBuf};

use super::staged::sweep;
use crate::inputs::{Found, Listing};
use crate::system::place::{Place, STANDARD_OUTPUT};
use crate::{Conversion, Failure, Files, Format, Input, JobSpec, WirePath};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    #[default]
    Nowhere,
    Archive(PathBuf),
    Folder(PathBuf, Format),
}

pub(super) fn file_in(folder: &Path, input: &Input, format: Format) -> PathBuf {
    folder.join(&input.name).with_added_extension(format.extension())
}

impl Destination {
    pub fn of(spec: &JobSpec) -> Result<Self, Failure> {
        let Some(WirePath(typed)) = &spec.output else { return Ok(Self::Nowhere) };
        let path = if typed == Path::new("-") { typed.clone() } else { spec.folder.0.join(typed) };
        let is_archive = path.as_os_str().as_encoded_bytes().ends_with(b".irm") || Place::of(&path).is_stream();
        match (spec.conversion.map_or(is_archive, |to| to == Conversion::ToArchive), spec.text) {
            (true, true) => Err(Failure::new("-S writes text into a folder, and an archive holds no text")),
            (true, false) => Ok(Self::archive(&path)),
            (false, _) => Self::folder(&path, Format::text_if(spec.text)),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Nowhere => None,
            Self::Archive(path) | Self::Folder(path, _) => Some(path),
        }
    }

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

    pub(crate) fn is_pipe(&self) -> bool {
        matches!(self, Self::Archive(path) if Place::of(path).is_pipe())
    }

    /// Adds the files that these modules are written to.
    pub(crate) fn claim(&self, found: &Found, files: &mut Files) -> Result<(), Failure> {
        match self {
            Self::Nowhere => Ok(()),
            Self::Archive(path) => files.writes(path),
            Self::Folder(folder, format) => {
                if found.encloses_output {
                    let listing = files.listing.insert(Listing::of(folder));
                    listing.files.extend(found.inputs.iter().map(|input| file_in("".as_ref(), input, *format)));
                }
                found.inputs.iter().try_for_each(|input| files.writes(&file_in(folder, input, *format)))
            }
        }
    }

    /// Removes the temporary files that a killed process left of an output with this tag.
    pub(crate) fn sweep(&self, inputs: &[Input], tag: &str) {
        match self {
            Self::Nowhere => {}
            Self::Archive(path) => sweep([path.clone()].into_iter(), tag),
            Self::Folder(folder, format) => sweep(inputs.iter().map(|input| file_in(folder, input, *format)), tag),
        }
    }
}
