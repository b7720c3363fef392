//! Times small kernels of ordinary C, C++ and Rust after `irmill opt -O2` and after `opt-22 -O2`. Both start from the
//! same bitcode and share a code generator, and each kernel's checksum must be the same on both sides.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::command;
use crate::corpus::{CLANG_FLAGS, RUSTC_FLAGS};
use crate::process::{entries, geometric_mean, output};

/// Where a loop happens to lie can change its speed by half, so all builds get the same coarse alignment.
pub const LLC_FLAGS: &str = "-O2 -filetype=obj -relocation-model=pic -align-all-functions=6 -align-loops=64";
/// A kernel is listed if its time is further than this from the peer's.
const NOTABLE: f64 = 1.25;

#[derive(clap::Args)]
pub struct Options {
    /// Only the files whose names hold one of these
    filters: Vec<String>,
    /// How often each program is run
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// List every kernel
    #[arg(long)]
    all: bool,
    /// The folder that holds `everyday`
    #[arg(long, default_value = "corpora")]
    corpora: PathBuf,
}

/// One file of kernels, as unoptimized bitcode.
pub struct Unit {
    pub name: String,
    pub bitcode: PathBuf,
    /// What its programs are linked with.
    libraries: Vec<PathBuf>,
}

/// One file of kernels, in each configuration.
#[derive(Serialize, Deserialize)]
pub struct Timed {
    pub modules: Vec<PathBuf>,
    /// By kernel, in nanoseconds.
    pub times: BTreeMap<String, Vec<f64>>,
}

/// Compiles the files whose names hold one of the filters, or all if there is none.
pub fn units(corpora: &Path, filters: &[String], work: &Path) -> Result<Vec<Unit>> {
    let folder = std::path::absolute(corpora.join("everyday"))?;
    let (harness, timer, mut units) = (folder.join("harness"), work.join("timer.o"), Vec::new());
    output(command!("clang-22", "-O2", "-c", harness.join("timer.c"), "-o", &timer))?;
    for source in entries(&folder)?.into_iter().filter(|path| path.is_file()) {
        let name = source.file_name().unwrap_or_default().display().to_string();
        if !filters.is_empty() && !filters.iter().any(|part| name.contains(part)) {
            continue;
        }
        let (out, mut libraries) = (work.join(&name), vec![timer.clone()]);
        fs::create_dir_all(&out)?;
        let bitcode = out.join("kernels.bc");
        if name.ends_with(".rs") {
            let flags =
                "-O --edition=2021 --crate-name=kernels --crate-type=staticlib --emit=link -Awarnings".split(' ');
            output(
                command!("rustc", &source, "--out-dir", &out)
                    .args(RUSTC_FLAGS.split(' '))
                    .args(flags)
                    .env("HARNESS", &harness),
            )?;
            libraries.push(out.join("libkernels.a"));
        } else {
            let standard = if name.ends_with(".c") { "-std=c17" } else { "-std=c++20" };
            output(
                command!("clang-22", standard, "-I", &harness, &source, "-o", &bitcode).args(CLANG_FLAGS.split(' ')),
            )?;
        }
        units.push(Unit { name, bitcode, libraries });
    }
    ensure!(!units.is_empty(), "no file in {} has such a name", folder.display());
    Ok(units)
}

impl Unit {
    /// Optimizes it with an `opt`, and gives the module. The program lies beside that, without the extension.
    pub fn build(&self, label: &str, opt: &mut Command) -> Result<PathBuf> {
        let [module, object, program] =
            ["bc", "o", ""].map(|end| self.bitcode.with_file_name(label).with_extension(end));
        output(opt.arg(&self.bitcode).arg("-o").arg(&module))?;
        output(command!("llc-22", &module, "-o", &object).args(LLC_FLAGS.split(' ')))?;
        output(command!("clang++-22", "-o", program, object).args(&self.libraries))?;
        Ok(module)
    }

    /// By kernel, the least nanoseconds of a call in each of these builds. They take turns.
    pub fn time(&self, modules: &[PathBuf], rounds: u32) -> Result<BTreeMap<String, Vec<f64>>> {
        let (mut times, mut checksums) = (BTreeMap::<String, Vec<f64>>::new(), BTreeMap::new());
        for (index, module) in (0..rounds).flat_map(|_| modules.iter().enumerate()) {
            for line in String::from_utf8(output(&mut Command::new(module.with_extension("")))?)?.lines() {
                let [kernel, checksum, time] =
                    line.split(' ').collect::<Vec<_>>().try_into().ok().context("a line is no result")?;
                let is_right = checksum != "crashed"
                    && checksums.entry(kernel.to_owned()).or_insert(checksum.to_owned()) == checksum;
                ensure!(is_right, "{}: `{kernel}` crashes or gives another result in {}", self.name, module.display());
                let best = &mut times.entry(kernel.to_owned()).or_insert(vec![f64::INFINITY; modules.len()])[index];
                *best = best.min(time.parse()?);
            }
        }
        Ok(times)
    }
}

pub fn compare(irmill: &Path, options: &Options) -> Result<()> {
    let (work, mut rows) = (tempfile::tempdir()?, Vec::new());
    for unit in units(&options.corpora, &options.filters, work.path())? {
        let modules =
            [unit.build("ours", command!(irmill, "opt", "-O2"))?, unit.build("peer", command!("opt-22", "-O2"))?];
        let times = unit.time(&modules, options.rounds)?;
        rows.extend(
            times.into_iter().map(|(kernel, times)| (times[0] / times[1], format!("{}:{kernel}", unit.name), times)),
        );
    }
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    println!("| Kernel | irmill, ns | `opt-22`, ns | Ratio |\n|---|--:|--:|--:|");
    for (ratio, name, times) in rows.iter().filter(|(ratio, ..)| options.all || ratio.max(ratio.recip()) > NOTABLE) {
        println!("| `{name}` | {:.0} | {:.0} | {ratio:.2} |", times[0], times[1]);
    }
    let (mean, slow) =
        (geometric_mean(rows.iter().map(|row| row.0)), rows.iter().filter(|row| row.0 > NOTABLE).count());
    println!("| **Geometric mean** | | | **{mean:.2}** |\n");
    println!(
        "{slow} take over {NOTABLE} times as long as the peer's. All {} kernels give the same results.",
        rows.len()
    );
    Ok(())
}
