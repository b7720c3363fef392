//! What a build has left in its session: which units count, and what they are named.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Session;
use super::unit::Unit;
use crate::system::place::resolved;
use crate::{Failure, Job, JobSpec, WirePath, shown};

#[derive(Default, Serialize)]
pub struct Tally {
    /// Those that irmill has captured, or optimized.
    pub units: u64,
    /// Those that it could not, by name.
    pub left: Vec<Left>,
    /// These three do not count as units.
    pub duplicates: u64,
    pub probes: u64,
    /// Build scripts and procedural macros, and the crates that only they use.
    pub tools: u64,
    #[serde(skip)]
    modules: HashMap<PathBuf, PathBuf>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Left {
    pub unit: String,
    pub reason: String,
}

impl Session {
    pub fn tally(&self) -> Result<Tally, Failure> {
        let (mut units, mut tally, root) = (Unit::all_in(self.path())?, Tally::default(), resolved(".".as_ref()));
        let of_tools = serve_only_tools(&units);
        let mut is_tool = of_tools.iter();
        tally.tools = units.extract_if(.., |_| is_tool.next() == Some(&true)).count() as u64;
        tally.probes = units.extract_if(.., |unit| unit.has_left_no_trace()).count() as u64;
        let mut by_name: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
        for unit in units {
            let path = unit.name.as_ref().map_or_else(|| below(&root, &unit.source.0), PathBuf::from);
            match (&unit.obstacle, &unit.module) {
                (Some(reason), _) => tally.left.push(Left { unit: shown(&path), reason: reason.clone() }),
                (None, None) => tally.units += 1,
                (None, Some(WirePath(module))) => {
                    let hash = *blake3::hash(&fs::read(module).map_err(|error| Failure::at(module, error))?).as_bytes();
                    let name = if unit.name.is_some() { path.clone() } else { path.with_extension("") };
                    by_name.entry(name).or_default().push((
                        path,
                        unit.variant,
                        unit.rank,
                        hash,
                        unit.source.0,
                        module.clone(),
                    ));
                }
            }
        }
        let mut taken: BTreeSet<PathBuf> = by_name.keys().cloned().collect();
        for (name, mut rivals) in by_name {
            // The order in which a parallel build came to them decides nothing.
            rivals.sort();
            let has_one_source = rivals.iter().all(|rival| rival.0 == rivals[0].0);
            let (mut meanings, mut contents) = (BTreeSet::new(), BTreeSet::new());
            for (index, (path, variant, _, hash, source, module)) in rivals.into_iter().enumerate() {
                if !meanings.insert((source, variant)) || !contents.insert(hash) {
                    tally.duplicates += 1;
                    continue;
                }
                let name = if index == 0 && has_one_source {
                    name.clone()
                } else {
                    unused(path, has_one_source.then_some(&name), &mut taken)
                };
                tally.modules.insert(module, name);
                tally.units += 1;
            }
        }
        tally.left.sort();
        tally.left.dedup();
        Ok(tally)
    }
}

/// The path with its extension, or `stem` if there is one; and then the same with `~2`, `~3` and so on.
fn unused(path: PathBuf, stem: Option<&PathBuf>, taken: &mut BTreeSet<PathBuf>) -> PathBuf {
    let start = stem.unwrap_or(&path).as_os_str();
    let numbered = (2..).map(|number| OsString::from_iter([start, format!("~{number}").as_ref()]).into());
    let mut names = [PathBuf::from(start)].into_iter().chain(numbered);
    names.find(|name| taken.insert(name.clone())).expect("endless names")
}

/// The way from `root` to `path`, without the steps upward. A build folder beside the sources changes no name.
fn below(root: &Path, path: &Path) -> PathBuf {
    let shared = root.components().zip(path.components()).take_while(|(ours, theirs)| ours == theirs).count();
    path.components().skip(shared).collect()
}

/// For each unit, whether nothing but the build's own tools needs it.
fn serve_only_tools(units: &[Unit]) -> Vec<bool> {
    let by_library: HashMap<&str, usize> =
        units.iter().enumerate().filter_map(|(index, unit)| Some((unit.library.as_deref()?, index))).collect();
    let used = |index: usize| units[index].uses.iter().filter_map(|library| by_library.get(&**library).copied());
    let is_used: BTreeSet<usize> = (0..units.len()).flat_map(used).collect();
    let mut is_tool = vec![true; units.len()];
    let mut work: Vec<usize> = (0..units.len()).filter(|index| !is_used.contains(index)).collect();
    while let Some(index) = work.pop() {
        if !units[index].is_tool && std::mem::take(&mut is_tool[index]) {
            work.extend(used(index));
        }
    }
    is_tool
}

impl Tally {
    /// The job that `spec` describes, on the captured modules.
    pub fn job(&self, spec: JobSpec) -> Result<Job, Failure> {
        let mut job = Job::new(JobSpec { inputs: self.modules.keys().cloned().map(WirePath).collect(), ..spec })?;
        for input in &mut job.inputs {
            input.name.clone_from(&self.modules[&input.path]);
        }
        Ok(job)
    }
}
