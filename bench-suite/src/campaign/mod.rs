//! The differential campaign: random programs through the `-O` levels and through random orders of passes.
//!
//! Each result is judged by both verifiers and by `irmill check`, and if it can be run, by printing what the source
//! prints when `clang-22 -O0` builds it.

mod expressions;
mod generator;

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::command;
use crate::process::output;

const C_FLAGS: [&str; 4] = ["-w", "-march=x86-64-v3", "-ffp-contract=off", "-I/usr/include/csmith"];
const FRONT_END: [&str; 5] = ["-O2", "-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes"];
const PRESETS: &[&str] =
    &["default<O2>", "default<O2>", "default<O2>", "default<O3>", "five", "default<O1>", "default<Os>"];
const RANDOM_PASSES: usize = 24;

#[derive(clap::Args)]
pub struct Options {
    /// Programs of loops and recursions; they are compiled twenty to a file
    #[arg(long, default_value_t = 8000)]
    generated: u64,
    /// Modules from llvm-stress
    #[arg(long, default_value_t = 1500)]
    stress: u64,
    /// Programs from csmith
    #[arg(long, default_value_t = 600)]
    csmith: u64,
    /// The seed of the first of each kind
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Files in work at once
    #[arg(short, default_value = "2")]
    jobs: NonZero<usize>,
    /// Where the files of each fault are left
    #[arg(long, default_value = "target/campaign")]
    keep: PathBuf,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Generated,
    Stress,
    Csmith,
}

/// In programs, by source.
#[derive(Default)]
struct Tally {
    judged: [u64; 3],
    faults: u64,
}

pub fn run(irmill: &Path, options: &Options) -> Result<()> {
    let listed = output(command!(
        irmill,
        "opt",
        "-passes=default<O3>,five,lcssa,always-inline,mem2reg,instsimplify,dce",
        "-print-pipeline-passes"
    ))?;
    let listed = String::from_utf8(listed)?;
    let passes: Vec<&str> = listed.trim_end().split(',').collect();
    let files = options.generated.div_ceil(generator::PROGRAMS_PER_FILE);
    let counts = [(Source::Generated, files), (Source::Stress, options.stress), (Source::Csmith, options.csmith)];
    let trials = counts
        .into_iter()
        .flat_map(|(source, count)| (options.seed..options.seed + count).map(move |seed| (source, seed)));
    let (trials, tally) = (Mutex::new(trials), Mutex::new(Tally::default()));
    let work = || -> Result<()> {
        while let Some((source, seed)) = { trials.lock().expect("no worker panics").next() } {
            let trial = Trial { irmill, source, seed, folder: tempfile::tempdir()? };
            let Some(expected) = trial.prepare().with_context(|| format!("{source:?} {seed}"))? else { continue };
            let mut faults = 0;
            for pipeline in pipelines(seed, &passes) {
                if let Err(fault) = trial.judge(&pipeline, &expected) {
                    println!(
                        "{source:?} {seed}, kept in {}: {pipeline}\n{fault:#}",
                        trial.keep(&options.keep)?.display()
                    );
                    faults += 1;
                }
            }
            let mut tally = tally.lock().expect("no worker panics");
            tally.judged[source as usize] +=
                if let Source::Generated = source { generator::PROGRAMS_PER_FILE } else { 1 };
            tally.faults += faults;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    let Tally { judged: [generated, stress, csmith], faults } = tally.into_inner()?;
    println!(
        "{generated} generated, {stress} llvm-stress and {csmith} csmith programs, two pipelines each: {faults} faults"
    );
    ensure!(faults == 0, "the campaign found faults");
    Ok(())
}

/// A preset, and a random order. Few passes find work before `sroa`.
fn pipelines(seed: u64, passes: &[&str]) -> [String; 2] {
    let mut rng = Rng::with_seed(seed);
    let order: Vec<&str> =
        ["sroa"].into_iter().chain((0..RANDOM_PASSES).map(|_| passes[rng.usize(..passes.len())])).collect();
    [PRESETS[rng.usize(..PRESETS.len())].to_owned(), order.join(",")]
}

struct Trial<'a> {
    irmill: &'a Path,
    source: Source,
    seed: u64,
    folder: tempfile::TempDir,
}

/// What a program prints. A module from llvm-stress cannot be run.
type Expected = Option<Vec<u8>>;

impl Trial<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Makes `before.bc`. `None` for a program from csmith that runs too long.
    fn prepare(&self) -> Result<Option<Expected>> {
        let (seed, before, source) = (self.seed.to_string(), self.path("before.bc"), self.path("source.c"));
        match self.source {
            Source::Stress => {
                let text = self.path("source.ll");
                output(command!(
                    "llvm-stress-22",
                    "-size",
                    (20 + self.seed % 200).to_string(),
                    "-seed",
                    &seed,
                    "-o",
                    &text
                ))?;
                output(command!("opt-22", "-mtriple=x86_64-linux-gnu", "-mcpu=x86-64-v3", &text, "-o", &before))?;
                return Ok(Some(None));
            }
            Source::Generated => fs::write(&source, generator::file(self.seed))?,
            Source::Csmith => {
                let styles = [&[][..], &["--no-volatiles"], &["--no-volatiles", "--no-pointers", "--no-unions"]];
                let style = styles[(self.seed % 3) as usize];
                output(
                    command!("csmith", "--max-funcs", "5", "--seed", &seed, "-o", &source)
                        .args(style)
                        .current_dir(&self.folder),
                )?;
            }
        }
        let expected = match (self.execute(&source, "1"), self.source) {
            (Err(_), Source::Csmith) => return Ok(None),
            (printed, _) => printed?,
        };
        let debug = self.seed.is_multiple_of(4).then_some("-g");
        output(command!("clang-22", &source, "-o", &before).args(C_FLAGS).args(FRONT_END).args(debug))?;
        Ok(Some(Some(expected)))
    }

    fn execute(&self, file: &Path, seconds: &str) -> Result<Vec<u8>> {
        output(command!("clang-22", "-O0", file, "-o", self.path("program")).args(C_FLAGS))?;
        output(command!("timeout", seconds, self.path("program")))
    }

    fn judge(&self, pipeline: &str, expected: &Expected) -> Result<()> {
        let (before, after) = (self.path("before.bc"), self.path("after.bc"));
        output(command!(self.irmill, "opt", "-verify-each", "-passes", pipeline, &before, "-o", &after))?;
        // Invalid debug information is only a warning.
        let verified = command!("opt-22", "-passes=verify", "-disable-output", &after).output()?;
        ensure!(
            verified.status.success() && verified.stderr.is_empty(),
            "{}",
            String::from_utf8_lossy(&verified.stderr)
        );
        if let Some(expected) = expected {
            let printed = self.execute(&after, "20")?;
            let mut lines = printed.split(|&byte| byte == b'\n').zip(expected.split(|&byte| byte == b'\n'));
            let wrong = lines.find(|(ours, theirs)| ours != theirs).map(|(ours, _)| String::from_utf8_lossy(ours));
            ensure!(printed == *expected, "it prints something else: {}", wrong.unwrap_or_default());
        }
        let checked = command!(self.irmill, "check", "-j1", &before, &after).output()?;
        ensure!(checked.status.success(), "{}", String::from_utf8_lossy(&[checked.stdout, checked.stderr].concat()));
        Ok(())
    }

    fn keep(&self, root: &Path) -> Result<PathBuf> {
        let kept = root.join(format!("{:?}-{}", self.source, self.seed).to_lowercase());
        fs::create_dir_all(&kept)?;
        for file in crate::process::entries(self.folder.path())? {
            fs::copy(&file, kept.join(file.file_name().context("a file has a name")?))?;
        }
        Ok(kept)
    }
}
