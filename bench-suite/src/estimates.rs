//! Holds `compare`'s estimate against the clock. The everyday kernels and the project's own are built in several ways,
//! and for each pair of builds whose times differ much, the estimate must point the same way.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::everyday::Timed;
use crate::process::output_to_status;
use crate::{everyday, kernels};

/// Times that are closer than this are not judged.
const CLEAR: f64 = 1.25;

/// Each with a label. Those of `irmill` are given to its `opt`.
const CONFIGURATIONS: [(&str, &str); 5] = [
    ("peer-O2", "opt-22 -O2"),
    ("peer-O1", "opt-22 -O1"),
    ("peer-rolled", "opt-22 -O2 -disable-loop-unrolling -vectorize-slp=false"),
    ("peer-Os", "opt-22 -Os -vectorize-loops=false"),
    ("ours-O2", "irmill -O2"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Only the files whose names hold one of these
    filters: Vec<String>,
    /// Judge `compare --machine-code`
    #[arg(long)]
    machine_code: bool,
    /// Judge the pairs that leave out `opt-22 -O2`, on which the estimate was not tuned
    #[arg(long)]
    untuned: bool,
    /// List the pairs that the estimate does not get right
    #[arg(long)]
    list: bool,
    /// Keep the builds and their times in this folder, and use those that it has
    #[arg(long)]
    keep: Option<PathBuf>,
    /// The folder that holds `everyday`, `kernels` and `drivers`
    #[arg(long, default_value = "corpora")]
    corpora: PathBuf,
}

#[derive(Deserialize)]
struct Comparison {
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    function: String,
    change: String,
    cost: [f64; 2],
}

fn measure(irmill: &Path, options: &Options, work: &Path) -> Result<Vec<Timed>> {
    let opts = || {
        CONFIGURATIONS.map(|(label, line)| {
            let (program, flags) = line.split_once(' ').expect("a program and its flags");
            let mut opt = std::process::Command::new(if program == "irmill" { irmill } else { program.as_ref() });
            opt.args((program == "irmill").then_some("opt")).args(flags.split(' '));
            (label, opt)
        })
    };
    let mut all = Vec::new();
    for unit in everyday::units(&options.corpora, &options.filters, work)? {
        let modules =
            opts().into_iter().map(|(label, mut opt)| unit.build(label, &mut opt)).collect::<Result<Vec<_>>>()?;
        all.push(Timed { times: unit.time(&modules, 2)?, modules });
    }
    if options.filters.is_empty() {
        all.extend(kernels::time_with(&options.corpora, work, opts)?);
    }
    Ok(all)
}

pub fn judge(irmill: &Path, options: &Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let work = std::path::absolute(options.keep.as_deref().unwrap_or(scratch.path()))?;
    fs::create_dir_all(&work)?;
    let record = work.join("times.json");
    if !record.exists() {
        fs::write(&record, serde_json::to_vec(&measure(irmill, options, &work)?)?)?;
    }
    let files: Vec<Timed> =
        serde_json::from_slice(&fs::read(&record)?).with_context(|| record.display().to_string())?;
    println!("| Base | New | Pairs | Right sign | Wrong sign |\n|---|---|--:|--:|--:|");
    let (mut total, mut misses) = ([0; 3], Vec::new());
    let row = |names: [&str; 2], [all, right, wrong]: [u32; 3]| {
        let [right, wrong] = [right, wrong].map(|count| 100.0 * f64::from(count) / f64::from(all.max(1)));
        println!("| {} | {} | {all} | {right:.1}% | {wrong:.1}% |", names[0], names[1]);
    };
    let bases = if options.untuned { 1..CONFIGURATIONS.len() } else { 0..1 };
    for (base, new) in bases.flat_map(|base| (base + 1..CONFIGURATIONS.len()).map(move |new| (base, new))) {
        let mut counts = [0; 3];
        for Timed { modules, times } in &files {
            let mut compare = std::process::Command::new(irmill);
            compare
                .arg("compare")
                .args([&modules[base], &modules[new]])
                .arg("--json")
                .args(options.machine_code.then_some("--machine-code"));
            let Comparison { functions } = serde_json::from_slice(&output_to_status(&mut compare, 1)?)?;
            for (kernel, ratio) in times
                .iter()
                .map(|(kernel, times)| (kernel, times[new] / times[base]))
                .filter(|(_, ratio)| ratio.max(ratio.recip()) > CLEAR)
            {
                // In a mangled name, a word follows its length. Closures and instances in a kernel have longer names.
                let is_kernel = |one: &&Function| {
                    one.function == *kernel || one.function.contains(&format!("{}{kernel}", kernel.len()))
                };
                let function = functions.iter().filter(is_kernel).min_by_key(|one| one.function.len());
                let [right, wrong] = if ratio > 1.0 { ["regressed", "improved"] } else { ["improved", "regressed"] };
                let change = function.map_or("unchanged", |one| &one.change);
                counts =
                    [counts[0] + 1, counts[1] + u32::from(change == right), counts[2] + u32::from(change == wrong)];
                let estimate = function.map_or(1.0, |one| one.cost[1] / one.cost[0]);
                misses.extend((change != right).then(|| {
                    format!(
                        "{kernel} in {}: timed {ratio:.2}, estimated {estimate:.2}, {change}",
                        modules[new].display()
                    )
                }));
            }
        }
        row([base, new].map(|side| CONFIGURATIONS[side].1), counts);
        total = [0, 1, 2].map(|column| total[column] + counts[column]);
    }
    row(["**All**", ""], total);
    misses.iter().filter(|_| options.list).for_each(|miss| println!("{miss}"));
    Ok(())
}
