//! The sets of modules that the interfaces are measured on: small and large, with and without debug information.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::daemon::Irmill;
use crate::process::{bitcode_files, output};

const SMALL_MODULES: usize = 16;
/// Bitcode spells out the name of this module flag, which only debug information brings.
const DEBUG_MARK: &[u8] = b"Dwarf Version";

pub struct Workload {
    pub title: String,
    /// A folder of the front end's files.
    pub bitcode: PathBuf,
    pub archive: PathBuf,
    pub modules: usize,
    pub instructions: u64,
}

/// Small modules are those around the median size, and the large one is the largest.
pub fn choose(irmill: &Irmill, folder: &Path) -> Result<Vec<Workload>> {
    let mut kinds = [Vec::new(), Vec::new()];
    for path in bitcode_files(folder)? {
        let bytes = fs::read(&path)?;
        kinds[usize::from(bytes.windows(DEBUG_MARK.len()).any(|part| part == DEBUG_MARK))].push((bytes.len(), path));
    }
    let mut workloads = Vec::new();
    for (mut modules, flag) in kinds.into_iter().zip(["", ", `-g`"]) {
        modules.sort();
        let Some((largest, rest)) = modules.split_last() else { continue };
        let middle = &rest[rest.len().saturating_sub(SMALL_MODULES) / 2..];
        let sizes = [("Small", &middle[..middle.len().min(SMALL_MODULES)]), ("Large", std::slice::from_ref(largest))];
        for (size, modules) in sizes.into_iter().filter(|(_, modules)| !modules.is_empty()) {
            workloads.push(Workload::new(irmill, format!("{size}{flag}"), modules.iter().map(|(_, path)| path))?);
        }
    }
    ensure!(!workloads.is_empty(), "{} holds no bitcode", folder.display());
    Ok(workloads)
}

impl Workload {
    fn new<'a>(irmill: &Irmill, title: String, files: impl Iterator<Item = &'a PathBuf>) -> Result<Self> {
        let (bitcode, archive) = (irmill.unused(), irmill.unused().with_extension("irm"));
        fs::create_dir(&bitcode)?;
        for (number, file) in files.enumerate() {
            fs::copy(file, bitcode.join(format!("{number}.bc")))?;
        }
        output(irmill.command("pack").arg(&bitcode).arg("-o").arg(&archive))?;
        let listed: Vec<Value> = serde_json::from_slice(&output(irmill.command("ls --json").arg(&archive))?)?;
        let instructions: Option<u64> = listed.iter().map(|module| module["instructions"].as_u64()).sum();
        Ok(Self { title, bitcode, archive, modules: listed.len(), instructions: instructions.context("no count")? })
    }

    /// A folder of what `irmill run FLAGS` makes of it.
    pub fn after(&self, irmill: &Irmill, flags: &str) -> Result<PathBuf> {
        let folder = irmill.unused();
        output(irmill.command(&format!("run --no-cache {flags}")).arg(&self.archive).arg("-o").arg(&folder))?;
        Ok(folder)
    }
}
