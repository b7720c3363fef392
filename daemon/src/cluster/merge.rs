//! Joins archives without decoding their modules. The entry point is [`merge_archives`].

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, BufWriter};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use irmill_archive::{Archive, ArchiveError, Entry, Segment, Writer};

use crate::inputs::{sort_for_work, twins};
use crate::outputs::begin_archive;
use crate::report::Counts;
use crate::{Failure, Files, Filter, Found, shown};

/// Writes the modules of `paths` that the filter takes into the archive `output`, and counts them. A name that occurs
/// twice, or a module that fails its checksum, is an error, and nothing is written.
///
/// If the archives are the results of shares of one job, and `job` is all of its inputs, the result has the bytes that
/// one run of the job writes. With no `job`, the longest modules come first.
pub fn merge_archives(paths: &[PathBuf], output: &Path, filter: &Filter, job: Found) -> Result<Counts, Failure> {
    let (mut files, mut job) = (Files::of_search(&job), job.inputs);
    paths.iter().for_each(|path| files.reads(path));
    let mut members: Vec<(Entry, usize)> = Vec::new();
    // There may be more archives than a process can keep open.
    for (index, path) in paths.iter().enumerate() {
        let archive = Archive::open(path).map_err(|error| Failure::at(path, error))?;
        let taken = archive.entries().iter().filter(|entry| filter.takes(name(entry)));
        members.extend(taken.map(|entry| (entry.clone(), index)));
    }
    members.sort_by(|first, second| first.0.name.cmp(&second.0.name));
    if let Some([first, second]) = members.array_windows().find(|[first, second]| first.0.name == second.0.name) {
        return Err(twins(name(&first.0), &paths[first.1], &paths[second.1]));
    }
    if members.is_empty() {
        return Err(Failure::new("no modules found"));
    }
    job.sort_by(|first, second| first.name.as_os_str().cmp(second.name.as_os_str()));
    sort_for_work(&mut job);
    let positions: HashMap<&OsStr, usize> = job.iter().map(|input| input.name.as_os_str()).zip(0..).collect();
    members.sort_by_cached_key(|(entry, _)| {
        (positions.get(name(entry).as_os_str()).copied().unwrap_or(usize::MAX), Reverse(entry.extent.len))
    });

    let file = begin_archive(output, &files, "")?;
    let unwritable = |error: ArchiveError| Failure::at(output, error);
    let (mut writer, mut counts) = (Writer::new(BufWriter::new(file)).map_err(unwritable)?, Counts::default());
    for (entry, index) in &members {
        let damaged = |error| Failure::at(&paths[*index], format!("{error} (module `{}`)", shown(name(entry))));
        let bytes = Archive::copy_from(&paths[*index], entry).map_err(damaged)?.into();
        writer.add(Segment { entry: entry.clone(), bytes }).map_err(unwritable)?;
        counts.modules += 1;
        counts.functions = counts.functions.saturating_add(entry.functions);
        counts.instructions_in = counts.instructions_in.saturating_add(entry.instructions);
    }
    let file = writer.finish().map_err(unwritable)?.into_inner().map_err(io::IntoInnerError::into_error);
    file.and_then(|file| file.commit_durably()).map_err(|error| Failure::at(output, error))?;
    Ok(Counts { instructions_out: counts.instructions_in, ..counts })
}

fn name(entry: &Entry) -> &Path {
    OsStr::from_bytes(&entry.name).as_ref()
}
