//! Where series and benches are kept. It needs no daemon, and no lock.
//!
//! A series is a folder. Its `points.jsonl` only grows, by one write for each change, so any number of processes can
//! add to it at once. The last line with an id counts. Each point's details lie beside it, and are there before its
//! line is.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Details, FORMAT, Point};
use crate::outputs::staged::sync_folder_of;
use crate::report::bench::Bench;
use crate::{Failure, Home, StagedFile, create_private_folder};

const LOG: &str = "points.jsonl";
const LONGEST_NAME: usize = 80;
const KEPT_BENCHES: usize = 100;

#[derive(Clone)]
pub struct Shelf {
    series: PathBuf,
    benches: PathBuf,
}

#[derive(Default)]
pub struct Series {
    /// Oldest first, and without their details.
    pub points: Vec<Point>,
    /// Lines that a crash has torn, or that a later irmill wrote.
    pub unreadable: usize,
}

#[derive(Serialize, Deserialize)]
struct Removal {
    removed: String,
}

pub(crate) fn check_name(name: &str) -> Result<(), Failure> {
    match (1..=LONGEST_NAME).contains(&name.len()) && irmill_ir::printable(name.as_bytes()) == name {
        true => Ok(()),
        false => Err(Failure::new(format!("the name of a series is 1 to {LONGEST_NAME} bytes of printable text"))),
    }
}

fn unless_missing<T: Default>(outcome: io::Result<T>, path: &Path) -> Result<T, Failure> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        outcome => outcome.map_err(|error| Failure::at(path, error)),
    }
}

/// Sorted, and without temporary files.
fn names_in(folder: &Path) -> Result<Vec<String>, Failure> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.collect::<io::Result<Vec<_>>>());
    let names = unless_missing(entries, folder)?.into_iter().filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    Ok(names)
}

fn write_durably(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written =
        StagedFile::create(path).and_then(|mut file| file.write_all(bytes).and_then(|()| file.commit_durably()));
    written.map_err(|error| Failure::at(path, error))
}

impl Shelf {
    pub fn new(home: &Home) -> Self {
        Self { series: home.state.join("series"), benches: home.state.join("benches") }
    }

    pub fn from_environment() -> Result<Self, Failure> {
        Home::from_environment().map(|home| Self::new(&home))
    }

    fn folder(&self, name: &str) -> Result<PathBuf, Failure> {
        check_name(name)?;
        Ok(self.series.join(name.replace('%', "%25").replace('/', "%2F").replace('.', "%2E")))
    }

    fn details_path(&self, name: &str, id: &str) -> Result<PathBuf, Failure> {
        match (1..=LONGEST_NAME).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        {
            true => Ok(self.folder(name)?.join(format!("{id}.json.zst"))),
            false => Err(Failure::new(format!("`{}` is not the id of a point", id.escape_debug()))),
        }
    }

    pub fn names(&self) -> Result<Vec<String>, Failure> {
        let has_log = |name: &String| self.series.join(name).join(LOG).exists();
        let plain = |name: String| name.replace("%2E", ".").replace("%2F", "/").replace("%25", "%");
        Ok(names_in(&self.series)?.into_iter().filter(has_log).map(plain).collect())
    }

    /// It changes whenever the series does.
    pub fn stamp(&self, name: &str) -> Option<(u64, std::time::SystemTime)> {
        let log = fs::metadata(self.folder(name).ok()?.join(LOG)).ok()?;
        Some((log.len(), log.modified().ok()?))
    }

    /// A series that is not there has no points.
    pub fn read(&self, name: &str) -> Result<Series, Failure> {
        let path = self.folder(name)?.join(LOG);
        let (log, mut points, mut unreadable) = (unless_missing(fs::read(&path), &path)?, HashMap::new(), 0);
        for line in log.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            match serde_json::from_slice::<Point>(line) {
                Ok(point) if point.format == FORMAT => _ = points.insert(point.id.clone(), point),
                _ => match serde_json::from_slice(line) {
                    Ok(Removal { removed }) => _ = points.remove(&removed),
                    Err(_) => unreadable += 1,
                },
            }
        }
        let mut points: Vec<Point> = points.into_values().collect();
        points.sort_unstable_by(|first, second| (first.date, &first.id).cmp(&(second.date, &second.id)));
        Ok(Series { points, unreadable })
    }

    /// `None` if the point came without them, or they are damaged.
    pub fn details(&self, name: &str, point: &Point) -> Option<Details> {
        let packed = File::open(self.details_path(name, &point.id).ok()?).ok()?;
        serde_json::from_slice(&zstd::decode_all(packed).ok()?).ok()
    }

    /// A point replaces one with the same id. None is added unless all are valid.
    pub fn add(&self, name: &str, mut points: Vec<Point>) -> Result<(), Failure> {
        if let Some(Point { format, .. }) = points.iter().find(|point| point.format != FORMAT) {
            return Err(Failure::new(format!("a point has format {format}, and this irmill reads format {FORMAT}")));
        }
        let paths = points.iter().map(|point| self.details_path(name, &point.id)).collect::<Result<Vec<_>, _>>()?;
        create_private_folder(&self.folder(name)?)?;
        for (point, path) in points.iter_mut().zip(paths) {
            if let Some(details) = point.details.take() {
                let json = serde_json::to_vec(&details).expect("plain data");
                write_durably(&path, &zstd::encode_all(&*json, 3).map_err(Failure::new)?)?;
            }
        }
        self.append(name, &points)
    }

    pub fn remove(&self, name: &str, points: &[&Point]) -> Result<(), Failure> {
        self.append(name, &Vec::from_iter(points.iter().map(|point| Removal { removed: point.id.clone() })))?;
        points.iter().flat_map(|point| self.details_path(name, &point.id)).for_each(|path| _ = fs::remove_file(path));
        Ok(())
    }

    pub fn remove_series(&self, name: &str) -> Result<(), Failure> {
        let (folder, aside) = (self.folder(name)?, self.series.join(format!(".{:016x}", fastrand::u64(..))));
        fs::rename(&folder, &aside)
            .and_then(|()| fs::remove_dir_all(aside))
            .map_err(|error| Failure::at(&folder, error))
    }

    fn append(&self, name: &str, records: &[impl Serialize]) -> Result<(), Failure> {
        // The first break ends a line that a crash has left open.
        let lines = records.iter().map(|record| serde_json::to_string(record).expect("plain data") + "\n");
        let (text, path) =
            (String::from_iter(["\n".to_owned()].into_iter().chain(lines)), self.folder(name)?.join(LOG));
        let append = || {
            let mut log = File::options().append(true).create(true).open(&path)?;
            log.write_all(text.as_bytes())?;
            log.sync_data()?;
            path.ancestors().take(2).try_for_each(sync_folder_of)
        };
        append().map_err(|error| Failure::at(&path, error))
    }

    /// Oldest first.
    pub fn bench_names(&self) -> Vec<String> {
        names_in(&self.benches).unwrap_or_default()
    }

    pub fn bench(&self, name: &str) -> Result<Bench, Failure> {
        Bench::read(&self.benches.join(name))
    }

    /// The oldest make room for it.
    pub(crate) fn add_bench(&self, id: &str, bench: &Bench) -> Result<(), Failure> {
        create_private_folder(&self.benches)?;
        write_durably(&self.benches.join(format!("{id}.json")), &serde_json::to_vec(bench).expect("plain data"))?;
        self.bench_names()
            .iter()
            .rev()
            .skip(KEPT_BENCHES)
            .for_each(|name| _ = fs::remove_file(self.benches.join(name)));
        Ok(())
    }
}
