//! A small project to build: the C and C++ sources of the sample.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::process::{cpu_seconds, median};

const SOURCES: [(&str, &str); 3] = [
    ("image.c", include_str!("../../../corpora/sample-src/image.c")),
    ("scanner.c", include_str!("../../../corpora/sample-src/scanner.c")),
    ("orbits.cpp", include_str!("../../../corpora/sample-src/orbits.cpp")),
];

pub struct Project(PathBuf);

impl Project {
    pub fn new(folder: PathBuf) -> Result<Self> {
        fs::create_dir(&folder)?;
        SOURCES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        let script = SOURCES.map(|(name, _)| format!("clang-22 -O2 -march=x86-64-v3 -c {name}\n")).concat();
        fs::write(folder.join("build.sh"), format!("set -e\n{script}"))?;
        Ok(Self(folder))
    }

    /// The processor time of a build. `shell` is given the script as its last argument.
    pub fn median_seconds(&self, shell: &mut Command) -> Result<f64> {
        shell.arg("build.sh").current_dir(&self.0);
        median(|| cpu_seconds(shell))
    }
}
