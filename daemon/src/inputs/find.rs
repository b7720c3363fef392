//! Searches archives, files and folders for modules, and gives each its name. See [`find`].

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use irmill_archive::{Archive, ArchiveError, is_archive, is_safe_name};
use walkdir::{DirEntry, WalkDir};

use super::kind::{claims_module, has_extension, name_of, unwanted_name};
use super::listing::{self, Listing};
use super::survey::{Candidate, Survey};
use super::{Access, FileId, Filter, Input, Skipped, Skips, Source, claim_parts, file_id};
use crate::system::machine::is_of_machine;
use crate::system::place::resolved;
use crate::system::threads::map_on_threads;
use crate::{Failure, read_json, shown};

/// ml-compiler-opt lists the modules of a folder in this file.
const DESCRIPTION: &str = "corpus_description.json";
const LEFT_OUT: &str = "left out by --include or --exclude";
/// Each may hold a module, or a page of a Parquet file, in memory.
const MOST_SURVEYORS: usize = 8;

#[derive(Default)]
pub struct Found {
    /// Sorted by name.
    pub inputs: Vec<Input>,
    pub skipped: Skipped,
    /// Each file that was named, or that holds or lists modules, even if the filter takes none of them.
    pub(crate) files: HashSet<FileId>,
    /// Whether the output folder lies below one that was searched.
    pub(crate) encloses_output: bool,
}

#[derive(Default)]
struct Search<'a> {
    /// Applied early, to the index of an archive. Not in the daemon, which must neither map files nor keep them open.
    filter: Option<&'a Filter>,
    found: Found,
    candidates: Vec<Candidate>,
    /// The paths by which the search has come to the output folder.
    output_folders: Vec<PathBuf>,
}

/// The modules that the paths hold and the filter takes; at least one. Of an archive, only the index is read.
/// The search of a folder leaves out what irmill has written to `output`, if that lies below it.
///
/// Relative paths start from `base`. Unless that is empty, the inputs must be pinned to it.
pub fn find(base: &Path, paths: &[PathBuf], output: Option<&Path>, filter: &Filter) -> Result<Found, Failure> {
    let output_id = output.and_then(|path| fs::metadata(path).ok()).as_ref().map(file_id);
    let mut search = Search { filter: base.as_os_str().is_empty().then_some(filter), ..Search::default() };
    for path in paths {
        search.add(path, &base.join(path), output_id).map_err(|error| Failure::at(path, error))?;
    }
    let Search { mut found, mut candidates, output_folders, .. } = search;
    if let Some(folder) = output {
        let (target, roots) = (resolved(folder), paths.iter().map(|path| base.join(path)));
        let mut roots = roots.filter(|root| root.is_dir()).map(|root| resolved(&root));
        found.encloses_output =
            !output_folders.is_empty() || roots.any(|root| target.starts_with(&root) && target != root);
        // It is read last, since another shard of this job lists its files before it writes them.
        let listed = if output_folders.is_empty() { BTreeSet::new() } else { Listing::of(folder).files };
        let is_listed = |path: &Path, folder| path.strip_prefix(folder).is_ok_and(|below| listed.contains(below));
        candidates.retain(|file| file.is_named || !output_folders.iter().any(|folder| is_listed(&file.path, folder)));
    }
    // Compressed files must be read through, so several are surveyed at once.
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_SURVEYORS);
    let surveys = map_on_threads(&candidates, threads, |candidate| Survey::of(candidate, base));
    for (candidate, survey) in candidates.iter().zip(surveys) {
        let (inputs, skipped) = survey?;
        // The members of a thin library are files of their own.
        found.files.extend(inputs.iter().flat_map(|input| [input.file, Some(file_id(&candidate.metadata))]).flatten());
        found.inputs.extend(inputs);
        found.skipped.merge(&skipped);
    }
    found.filter_and_check_names(filter)?;
    if found.inputs.is_empty() {
        let skipped: String = found.skipped.lines().map(|line| format!("; skipped {line}")).collect();
        let cause = format!("no modules found{skipped}");
        return Err(if let [path] = paths { Failure::at(path, cause) } else { Failure::new(cause) });
    }
    claim_parts(&mut found.inputs, base);
    Ok(found)
}

impl Found {
    /// The inputs of a job that was stored.
    pub(crate) fn again(inputs: Vec<Input>, base: &Path) -> Self {
        let paths: HashSet<_> = inputs.iter().map(|input| &input.path).collect();
        let files = paths.iter().filter_map(|path| fs::metadata(base.join(path)).ok().as_ref().map(file_id)).collect();
        Self { inputs, files, ..Self::default() }
    }

    fn filter_and_check_names(&mut self, filter: &Filter) -> Result<(), Failure> {
        for input in self.inputs.iter_mut().filter(|input| !is_safe_name(input.name.as_os_str().as_bytes())) {
            // Not even the name of a module that fails may lead outside a folder.
            input.name = format!("{:?}", input.name).replace('/', "%2F").into();
            input.source = Source::Unusable("a module cannot have this name".into());
        }
        self.inputs.sort_by(|first, second| first.name.as_os_str().cmp(second.name.as_os_str()));
        self.inputs.retain(|input| {
            // A container that cannot be read may hold what is included.
            let is_unusable = matches!(input.source, Source::Unusable(_));
            let is_taken = if is_unusable { !filter.excludes(&input.name) } else { filter.takes(&input.name) };
            if !is_taken {
                self.skipped.add(LEFT_OUT, shown(&input.name));
            }
            is_taken
        });
        let mut pairs = self.inputs.array_windows();
        match pairs.find(|[first, second]| first.name.as_os_str() == second.name.as_os_str()) {
            Some([first, second]) => Err(twins(&first.name, &first.path, &second.path)),
            None => Ok(()),
        }
    }
}

pub(crate) fn twins(name: &Path, first: &Path, second: &Path) -> Failure {
    let [name, first, second] = [name, first, second].map(shown);
    Failure::new(format!("two modules are named `{name}`: one from {first} and one from {second}"))
}

/// A folder with a description, while it is searched.
struct Described {
    depth: usize,
    /// The files that it lists and that were not met yet, by their paths below the searched folder.
    missing: BTreeSet<PathBuf>,
}

impl Search<'_> {
    fn add(&mut self, path: &Path, location: &Path, output: Option<FileId>) -> io::Result<()> {
        let metadata = fs::metadata(location)?;
        if metadata.is_dir() {
            return self.add_folder(path, location, output);
        }
        self.found.files.insert(file_id(&metadata));
        let (name, mut start) = (name_of(path.file_name().unwrap_or_default().as_ref()), Vec::new());
        // Looking into a pipe would take bytes from it.
        if metadata.is_file() {
            File::open(location)?.take(8).read_to_end(&mut start)?;
        }
        match (is_archive(&start) || has_extension(path, &["irm"]), metadata.is_file()) {
            (true, true) => self.add_archive(path, location, &metadata).map_err(io::Error::other)?,
            (true, false) => return Err(io::Error::other("an archive is read only from a regular file")),
            (false, true) => self.candidates.push(Candidate { path: path.to_owned(), name, metadata, is_named: true }),
            (false, false) => self.found.inputs.push(Input::new(path, name, Some(&metadata), Source::File)),
        }
        Ok(())
    }

    fn add_archive(&mut self, path: &Path, location: &Path, metadata: &Metadata) -> Result<(), ArchiveError> {
        let mut left_out = Skips::default();
        let archive = Arc::new(match self.filter {
            None => Archive::open(location)?,
            Some(filter) => Archive::open_some(location, |name| {
                let name = OsStr::from_bytes(name).as_ref();
                let is_taken = filter.takes(name);
                if !is_taken {
                    left_out.add(|| shown(name));
                }
                is_taken
            })?,
        });
        if left_out.count > 0 {
            self.found.skipped.add_many(LEFT_OUT, &left_out);
        }
        self.found.inputs.extend(archive.entries().iter().enumerate().map(|(index, entry)| {
            let access =
                if self.filter.is_some() { Access::Open(Arc::clone(&archive)) } else { Access::Closed(entry.clone()) };
            let (name, source) = (OsStr::from_bytes(&entry.name), Source::Archive(Some(access), index));
            // A packed module counts as about what it unpacks to.
            let size = entry.instructions.saturating_mul(16).clamp(entry.extent.len, 8 * entry.extent.len);
            Input { size, ..Input::new(path, name.into(), Some(metadata), source) }
        }));
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, location: &Path, output: Option<FileId>) -> io::Result<()> {
        let below = |found: &Path| found.strip_prefix(location).unwrap_or(found).to_owned();
        let is_output_archive = |entry: &DirEntry| {
            // Any other file that the output would replace is an input, and must be known as one.
            let may_be = entry.depth() > 0 && entry.file_type().is_file() && has_extension(entry.path(), &["irm"]);
            may_be && entry.metadata().is_ok_and(|found| Some(file_id(&found)) == output)
        };
        let mut described: Option<Described> = None;
        let walk = WalkDir::new(location).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| !is_output_archive(entry)) {
            let depth = entry.as_ref().map_or_else(walkdir::Error::depth, DirEntry::depth);
            self.miss(folder, described.take_if(|described| depth <= described.depth));
            match entry.and_then(|entry| Ok((entry.metadata()?, below(entry.path()), entry))) {
                Ok((metadata, path, entry)) if metadata.is_dir() => {
                    if depth > 0 && Some(file_id(&metadata)) == output {
                        self.output_folders.push(folder.join(&path));
                    }
                    if described.is_none() {
                        described = listed_files(entry.path(), &path)?.map(|missing| Described { depth, missing });
                    }
                }
                Ok((metadata, path, _)) => self.add_file(folder, &path, metadata, described.as_mut()),
                Err(error) => match (error.path().unwrap_or(location), error.io_error()) {
                    (found, Some(cause)) if found == location || is_of_machine(cause) => {
                        return Err(io::Error::other(cause.to_string()));
                    }
                    (found, Some(cause)) if claims_module(found) || found.is_dir() => {
                        if described.as_ref().is_none_or(|described| !described.missing.contains(&below(found))) {
                            self.fail(folder, &below(found), cause.to_string());
                        }
                    }
                    (found, Some(_)) => self.skip(folder, &below(found), "a link that leads nowhere"),
                    // A link back to a folder that is being searched has no cause, and adds nothing.
                    (_, None) => {}
                },
            }
        }
        self.miss(folder, described);
        Ok(())
    }

    fn add_file(&mut self, folder: &Path, below: &Path, metadata: Metadata, described: Option<&mut Described>) {
        let file_name = below.file_name().unwrap_or_default().as_bytes();
        let is_listed = described.map(|described| described.missing.remove(below));
        let reason = match is_listed {
            _ if !metadata.is_file() => "not a regular file",
            _ if file_name == listing::FILE_NAME.as_bytes() => return,
            Some(false) if file_name == DESCRIPTION.as_bytes() => return self.found.files.extend([file_id(&metadata)]),
            Some(false) => {
                self.found.files.extend(claims_module(below).then(|| file_id(&metadata)));
                "not listed in corpus_description.json"
            }
            None if let Some(reason) = unwanted_name(below) => reason,
            _ => {
                let (path, name) = (folder.join(below), name_of(below));
                return self.candidates.push(Candidate { path, name, metadata, is_named: false });
            }
        };
        self.skip(folder, below, reason);
    }

    fn miss(&mut self, folder: &Path, described: Option<Described>) {
        for below in described.into_iter().flat_map(|described| described.missing) {
            self.fail(folder, &below, format!("{DESCRIPTION} lists this file, but its folder does not hold it"));
        }
    }

    fn fail(&mut self, folder: &Path, below: &Path, cause: String) {
        self.found.inputs.push(Input::new(&folder.join(below), name_of(below), None, Source::Unusable(cause)));
    }

    fn skip(&mut self, folder: &Path, below: &Path, reason: &str) {
        self.found.skipped.add(reason, shown(&folder.join(below)));
    }
}

/// The files that a folder's description lists, if it has one. Their paths start with `below`.
fn listed_files(folder: &Path, below: &Path) -> io::Result<Option<BTreeSet<PathBuf>>> {
    #[derive(serde::Deserialize)]
    struct Description {
        modules: Vec<String>,
    }
    let path = folder.join(DESCRIPTION);
    if !path.is_file() {
        return Ok(None);
    }
    let Description { modules } = read_json(&path, "a list of modules")
        .map_err(|failure| io::Error::other(Failure::at(&below.join(DESCRIPTION), failure.cause)))?;
    Ok(Some(modules.iter().map(|module| below.join(format!("{}.bc", module.trim_start_matches("./")))).collect()))
}
