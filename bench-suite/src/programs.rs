//! Builds a project's modules into a program, to see that it is still right and how fast it runs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::command;
use crate::process::{cpu_seconds, entries, output};

const RUNS: usize = 7;

struct Program {
    path: PathBuf,
    code_bytes: f64,
    _folder: TempDir,
}

/// The ratios of run time and code size between two optimized forms of a project.
pub fn compare(project: &Path, ours: &Path, theirs: &Path) -> Result<[f64; 2]> {
    let name = project.file_name().unwrap_or_default().display();
    let library = Some(project.with_file_name(format!("../link/{name}.a"))).filter(|library| library.exists());
    let build = |modules, level| Program::build(modules, library.as_deref(), level);
    let (plain, ours, theirs) = (build(project, "-O0")?, build(ours, "-O2")?, build(theirs, "-O2")?);
    ensure!(ours.run(output)? == plain.run(output)?, "{name} is miscompiled: it prints something else once optimized");
    let mut best = [f64::INFINITY; 2];
    for _ in 0..RUNS {
        best = [best[0].min(ours.run(cpu_seconds)?), best[1].min(theirs.run(cpu_seconds)?)];
    }
    Ok([best[0] / best[1], ours.code_bytes / theirs.code_bytes])
}

impl Program {
    fn build(modules: &Path, library: Option<&Path>, level: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let [inlined, objects, path] = ["inlined.bc", "objects", "program"].map(|name| folder.path().join(name));
        fs::create_dir(&objects)?;
        for module in entries(modules)? {
            // The C++ library has `always_inline` functions that are not there to be linked with.
            output(command!("opt-22", "-passes=always-inline", &module, "-o", &inlined))?;
            let object = objects.join(module.file_name().unwrap_or_default()).with_extension("o");
            output(command!("llc-22", level, "-filetype=obj", "-relocation-model=pic", &inlined, "-o", object))?;
        }
        let objects = entries(&objects)?;
        output(command!("clang++-22", "-o", &path).args(&objects).args(library))?;
        let sections = String::from_utf8(output(command!("llvm-size-22", "-A").args(&objects))?)?;
        let sizes =
            sections.lines().filter(|line| line.starts_with(".text")).filter_map(|line| line.split_whitespace().nth(1));
        Ok(Self { path, code_bytes: sizes.map(str::parse::<f64>).sum::<Result<f64, _>>()?, _folder: folder })
    }

    /// Some programs leave files, so each run has a folder of its own.
    fn run<T>(&self, how: fn(&mut std::process::Command) -> Result<T>) -> Result<T> {
        let folder = tempfile::tempdir()?;
        how(command!(&self.path).current_dir(folder.path()))
    }
}
