//! One table over every way to use irmill, each beside its counterpart in LLVM. [`measure`] prints it.
//!
//! Readers, writers and single passes are timed by each side's own timers, and all else as whole processes.

mod project;
mod workload;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::Value;

use crate::command;
use crate::daemon::Irmill;
use crate::llvm::{self, Pipeline};
use crate::process::{cpu_seconds, cpu_seconds_to_status, entries, median, median_of, output, wall_seconds};
use crate::tiny::{MANY_MODULES, name_among_many, tiny_module, write_many_modules};
use project::Project;
use workload::Workload;

/// These passes want loops in their final form.
const LATE_PASSES: [&str; 5] = ["loop-idiom", "loop-unroll", "loop-unroll-full", "loop-vectorize", "slp-vectorizer"];
/// How often a process of a few milliseconds is run.
const SHORT_RUNS: usize = 51;
/// LLVM prints its timers in tenths of a millisecond, so a shorter time gives no ratio.
const LEAST_COMPARABLE: f64 = 0.5e-3;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Formats,
    Archives,
    Pipelines,
    Tracking,
    Builds,
    Tiny,
    Many,
    Passes,
}

#[derive(clap::Args)]
pub struct Options {
    /// A folder that holds bitcode, such as the `ir` of a corpus
    modules: PathBuf,
    /// Only these parts
    #[arg(value_enum)]
    parts: Vec<Part>,
}

struct Table {
    irmill: Irmill,
    workloads: Vec<Workload>,
}

pub fn measure(binary: &Path, options: &Options) -> Result<()> {
    let irmill = Irmill::with_new_home(binary)?;
    let table = Table { workloads: workload::choose(&irmill, &options.modules)?, irmill };
    table.row("Interface", "Beside", |_, load| Ok(load.title.clone()))?;
    println!("|---|---|{}", "--:|".repeat(table.workloads.len()));
    table.row("Modules; instructions", "", |_, load| Ok(format!("{}; {}", load.modules, load.instructions)))?;
    for part in Part::value_variants().iter().filter(|part| options.parts.is_empty() || options.parts.contains(part)) {
        match part {
            Part::Formats => table.formats(),
            Part::Archives => table.archives(),
            Part::Pipelines => table.pipelines(),
            Part::Tracking => table.tracking(),
            Part::Builds => table.builds(),
            Part::Tiny => table.tiny(),
            Part::Many => table.many(),
            Part::Passes => table.passes(),
        }?;
    }
    Ok(())
}

fn time(seconds: f64) -> String {
    let milliseconds = seconds * 1e3;
    format!("{milliseconds:.*} ms", [10.0, 1.0].iter().filter(|&&bound| milliseconds < bound).count())
}

/// irmill's time, and how many times as fast it is.
fn beside(ours: f64, theirs: f64) -> String {
    if theirs < LEAST_COMPARABLE {
        return time(ours);
    }
    let times = theirs / ours;
    format!("{}, {times:.*}x", time(ours), usize::from(times < 100.0))
}

impl Table {
    /// `cell` gets each workload with its position.
    fn row(&self, name: &str, peer: &str, cell: impl Fn(usize, &Workload) -> Result<String>) -> Result<()> {
        let cells = self.workloads.iter().enumerate().map(|(index, load)| cell(index, load));
        println!("| {name} | {peer} | {} |", cells.collect::<Result<Vec<_>>>()?.join(" | "));
        Ok(())
    }

    /// A row with an input of its own, which stands in the first column.
    fn single_row(&self, name: &str, peer: &str, cell: &str) -> Result<()> {
        self.row(name, peer, |index, _| Ok(if index == 0 { cell } else { "" }.to_owned()))
    }

    fn each<T>(&self, make: impl Fn(&Workload) -> Result<T>) -> Result<Vec<T>> {
        self.workloads.iter().map(make).collect()
    }

    /// The processor time of `irmill WORDS INPUT -o` a new folder, or a new archive.
    fn process(&self, words: &str, input: &Path, extension: &str) -> Result<f64> {
        let place = || self.irmill.unused().with_extension(extension);
        median(|| cpu_seconds(self.irmill.command(words).arg(input).arg("-o").arg(place())))
    }

    /// The seconds at a JSON pointer in the report of `irmill run FLAGS`.
    fn reported(&self, flags: &str, input: &Path, pointer: &str) -> Result<f64> {
        let words = format!("run -j 1 --no-cache --json {flags}");
        median(|| {
            let report = output(self.irmill.command(&words).arg(input).arg("-o").arg(self.irmill.unused()))?;
            let report: Value = serde_json::from_slice(&report)?;
            report.pointer(pointer).and_then(Value::as_f64).with_context(|| format!("`{words}` gave no {pointer}"))
        })
    }

    fn formats(&self) -> Result<()> {
        const NO_PASS: &str = "--passes=no-op-module";
        let bitcode = self.each(|load| Ok(load.bitcode.clone()))?;
        let text = self.each(|load| load.after(&self.irmill, &format!("{NO_PASS} -S")))?;
        let out = format!("-o={}", self.irmill.unused().display());
        for (name, folders, flags) in [("bitcode", bitcode, vec![]), ("text", text, vec!["-S"])] {
            let words = [&[NO_PASS], &*flags].concat().join(" ");
            let theirs = |index: usize| llvm::timers(&[&[&*out], &*flags].concat(), &folders[index]);
            self.row(&format!("Reading {name}"), "Its reader", |index, _| {
                let ours = self.reported(&words, &folders[index], "/seconds/reading")?;
                Ok(beside(ours, median(|| Ok(theirs(index)?.reading))?))
            })?;
            self.row(&format!("Writing {name}"), "Its writer", |index, _| {
                let ours = self.reported(&words, &folders[index], "/seconds/writing")?;
                Ok(beside(ours, median(|| Ok(theirs(index)?.passes))?))
            })?;
        }
        Ok(())
    }

    fn archives(&self) -> Result<()> {
        self.row("`pack`", "", |_, load| self.process("pack -j 1", &load.bitcode, "irm").map(time))?;
        self.row("`unpack`", "", |_, load| self.process("unpack -j 1", &load.archive, "").map(time))?;
        self.row("An archive's size", "Bitcode", |_, load| {
            let size = |path: &PathBuf| Ok(path.metadata()?.len() as f64);
            let bitcode: Result<f64> = entries(&load.bitcode)?.iter().map(size).sum();
            Ok(format!("{:.2} times", size(&load.archive)? / bitcode?))
        })
    }

    fn pipelines(&self) -> Result<()> {
        let peer = |pipeline| self.each(|load| Ok(llvm::optimize(pipeline, &load.bitcode, &self.irmill.unused())?.net));
        let [scalar, five, o2] = [peer(Pipeline::Scalar)?, peer(Pipeline::Five)?, peer(Pipeline::O2)?];
        for (pipeline, theirs) in [(Pipeline::Five, &five), (Pipeline::O2, &o2)] {
            let (name, words) = (pipeline.name(), format!("run -j 1 --no-cache --passes {}", pipeline.text()));
            self.row(&format!("`{name}` from an archive"), "`opt`", |index, load| {
                Ok(beside(self.process(&words, &load.archive, "irm")?, theirs[index]))
            })?;
            self.row(&format!("`{name}` from files"), "`opt`", |index, load| {
                Ok(beside(self.process(&words, &load.bitcode, "")?, theirs[index]))
            })?;
        }
        let daemon = self.irmill.daemon(1)?;
        self.row("`-O2` by `submit` and `wait`, in wall time", "`opt`", |index, load| {
            Ok(beside(median(|| wall_seconds(|| self.irmill.submit_and_wait(&load.archive)))?, o2[index]))
        })?;
        drop(daemon);
        self.row("`compare` of `five` and `scalar`", "`opt` with each", |index, load| {
            let mut compare = self.irmill.command("compare -j 1 --base five --new scalar");
            compare.arg(&load.archive);
            Ok(beside(median(|| cpu_seconds_to_status(&mut compare, 1))?, five[index] + scalar[index]))
        })?;
        self.row("`check` of `five`", "", |_, load| {
            let after = load.after(&self.irmill, "--passes=five")?;
            cpu_seconds(self.irmill.command("check -j 1").arg(&load.archive).arg(after)).map(time)
        })
    }

    fn tracking(&self) -> Result<()> {
        let peer = |pipeline| self.each(|load| Ok(llvm::optimize(pipeline, &load.bitcode, &self.irmill.unused())?.net));
        let [five, o2] = [peer(Pipeline::Five)?, peer(Pipeline::O2)?];
        self.row("`bench` of `five` and `-O2`, one round", "`opt` with each", |index, load| {
            let mut bench = self.irmill.command("bench -j 1 --repeats 1 --with five --with -O2");
            bench.arg(&load.archive);
            Ok(beside(median(|| cpu_seconds(&mut bench))?, five[index] + o2[index]))
        })?;
        self.row("`-O2` as a point of a series", "`opt`", |index, load| {
            Ok(beside(self.process(&format!("run -j 1 --series s{index}"), &load.archive, "irm")?, o2[index]))
        })?;
        self.row("`history` of those three points", "", |index, _| {
            median(|| cpu_seconds(&mut self.irmill.command(&format!("history s{index}")))).map(time)
        })
    }

    /// The front end and the code generator take most of these times, and are the same on both sides.
    fn builds(&self) -> Result<()> {
        let project = Project::new(self.irmill.unused())?;
        let plain = project.median_seconds(&mut std::process::Command::new("sh"))?;
        let mut capture = self.irmill.command("capture -o");
        capture.arg(self.irmill.unused().with_extension("irm")).args(["--", "sh"]);
        let mut build = self.irmill.command("build -- sh");
        for (name, command) in [("`capture` of the sample", &mut capture), ("`build` of the sample", &mut build)] {
            self.single_row(name, "The build alone", &beside(project.median_seconds(command)?, plain))?;
        }
        Ok(())
    }

    fn tiny(&self) -> Result<()> {
        let input = self.irmill.scratch("tiny.ll");
        fs::write(&input, tiny_module(3))?;
        let ours = median_of(SHORT_RUNS, || {
            cpu_seconds(self.irmill.command("opt -O2").arg(&input).arg("-o").arg(self.irmill.unused()))
        })?;
        let theirs =
            median_of(SHORT_RUNS, || cpu_seconds(command!("opt-22", "-O2", &input, "-o", self.irmill.unused())))?;
        self.single_row("`opt -O2` on 5 instructions", "`opt`, with its start", &beside(ours, theirs))
    }

    fn many(&self) -> Result<()> {
        let (folder, archive) = (self.irmill.scratch("many"), self.irmill.scratch("many.irm"));
        write_many_modules(&folder)?;
        output(self.irmill.command("pack").arg(folder).arg("-o").arg(&archive))?;
        let words = format!("unpack --include {}", name_among_many(MANY_MODULES / 2));
        self.single_row("`unpack` of one module of 100,000", "", &time(self.process(&words, &archive, "")?))
    }

    /// Each pass of `-O3` that LLVM has too, alone, on input like that which it meets in a pipeline.
    fn passes(&self) -> Result<()> {
        let pipeline = String::from_utf8(output(&mut self.irmill.command("opt -O3 -print-pipeline-passes"))?)?;
        let names: BTreeSet<&str> = pipeline.trim().split(',').filter_map(|step| step.split('<').next()).collect();
        let early = self.each(|load| load.after(&self.irmill, "--passes=sroa"))?;
        let late = self.each(|load| load.after(&self.irmill, "--passes=scalar"))?;
        let known = String::from_utf8(output(command!("opt-22", "--print-passes"))?)?;
        let known: BTreeSet<&str> = known.lines().filter_map(|line| line.trim().split('<').next()).collect();
        for &name in names.intersection(&known) {
            let passes = format!("--passes={name}{}", if name == "instcombine" { "<no-verify-fixpoint>" } else { "" });
            self.row(&format!("`{name}`"), "That pass", |index, load| {
                let input = match name {
                    "sroa" => &load.bitcode,
                    _ if LATE_PASSES.contains(&name) => &late[index],
                    _ => &early[index],
                };
                let theirs = llvm::timers(&[&passes, "-disable-output"], input)?.passes;
                Ok(beside(self.reported(&passes, input, "/passes/0/seconds")?, theirs))
            })?;
        }
        Ok(())
    }
}
