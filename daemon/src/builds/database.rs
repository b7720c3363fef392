//! Captures the units of a `compile_commands.json`. Nothing is built, and no file of the project is written.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Session;
use super::clang::Compilation;
use super::stand_in::{BUILT_BY_GCC, Call, quietly, split, tool};
use super::unit::Unit;
use crate::system::threads::map_on_threads;
use crate::{Failure, WirePath, read_json};

/// Programs that only pass a command on.
const LAUNCHERS: [&str; 3] = ["ccache", "sccache", "distcc"];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Session {
    pub fn capture_database(&self, path: &Path, threads: usize) -> Result<(), Failure> {
        let entries: Vec<Entry> = read_json(path, "a list of compile commands")?;
        let capture = |entry: &Entry| self.capture_entry(entry, &path.with_file_name("").join(&entry.directory));
        map_on_threads(&entries, threads, capture).into_iter().collect()
    }

    fn capture_entry(&self, entry: &Entry, folder: &Path) -> Result<(), Failure> {
        let folder = crate::system::place::resolved(folder);
        let (program, compilation) = match entry.compilation(&folder) {
            Ok(Some(found)) => found,
            Ok(None) => return Ok(()),
            Err(obstacle) => {
                // The database stands for an object, so that a source that is missing is not taken for a probe.
                let (source, object) = (WirePath(folder.join(&entry.file)), Some(WirePath(self.path().into())));
                return Unit { source, object, obstacle: Some(obstacle), ..Unit::default() }.note(self.path());
            }
        };
        let Some(mut unit) = compilation.unit(&folder) else { return Ok(()) };
        let (name, session) = (program.clone(), self.path().into());
        compilation.capture(&Call { program: program.into(), name, arguments: Vec::new(), folder, session }, &mut unit);
        unit.note(self.path())
    }
}

impl Entry {
    /// Asks the driver what it would run. `None` if that is not C or C++.
    fn compilation(&self, folder: &Path) -> Result<Option<(OsString, Compilation)>, String> {
        let words = match (&self.arguments, &self.command) {
            (Some(words), _) => words.iter().map(OsString::from).collect(),
            (None, Some(command)) => split(command.as_bytes()).ok_or("a quotation in its command is not closed")?,
            (None, None) => Vec::new(),
        };
        let is_launcher = |word: &&OsString| LAUNCHERS.iter().any(|name| Path::new(word).ends_with(name));
        let mut words = words.iter().skip_while(is_launcher);
        let driver = Path::new(words.next().ok_or("its entry has neither `arguments` nor a `command`")?);
        let driver = if driver.components().count() > 1 { folder.join(driver) } else { driver.to_owned() };
        if !folder.join(&self.file).is_file() {
            return Err("the source is not there; if the build makes it, run that first".into());
        }
        let [_, jobs] = quietly(tool(&driver).arg("-###").args(words).current_dir(folder))?;
        let jobs: Vec<_> = jobs.split(|&byte| byte == b'\n').filter_map(split).filter(|job| job.len() > 1).collect();
        if jobs.iter().any(|job| ["cc1", "cc1plus"].iter().any(|name| Path::new(&job[0]).ends_with(name))) {
            return Err(BUILT_BY_GCC.into());
        }
        Ok(jobs.into_iter().find_map(|mut job| Some((job.remove(0), Compilation::parse(job)?))))
    }
}
