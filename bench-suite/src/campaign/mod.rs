//! The differential campaign: random programs through the `-O` levels and through random orders of passes.
//!
//! Each result is judged by both verifiers, by printing what the unoptimized IR prints, and by `irmill check`.

mod front_end;
mod generators;
mod trial;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use fastrand::Rng;

use crate::command;
use crate::process::output;
use generators::{GENERATORS, Generator};
use trial::{Source, Trial};

const PRESETS: &[&str] =
    &["default<O2>", "default<O2>", "default<O2>", "default<O3>", "five", "default<O1>", "default<Os>"];
const RANDOM_PASSES: usize = 24;

#[derive(clap::Args)]
pub struct Options {
    /// Programs from the campaign's own generators; dozens are compiled together
    #[arg(long, default_value_t = 20_000)]
    generated: u64,
    /// Only these of the generators
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(GENERATORS.iter().map(|one| one.name)))]
    only: Vec<String>,
    /// Modules from llvm-stress
    #[arg(long, default_value_t = 1500)]
    stress: u64,
    /// Programs from csmith
    #[arg(long, default_value_t = 600)]
    csmith: u64,
    /// Of the files that can be run, give only one in this many to `irmill check`, which is the slowest judge
    #[arg(long, default_value = "1")]
    check_every: NonZero<u64>,
    /// The seed of the first file of each kind
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Files in work at once
    #[arg(short, default_value = "2")]
    jobs: NonZero<usize>,
    /// Where the files of each fault are left
    #[arg(long, default_value = "target/campaign")]
    keep: PathBuf,
}

#[derive(Default)]
struct Tally {
    programs: u64,
    /// A file counts once for each pipeline that it fails with.
    faults: u64,
}

pub fn run(irmill: &Path, options: &Options) -> Result<()> {
    let all = "-passes=default<O3>,five,lcssa,always-inline,mem2reg,instsimplify,dce";
    let listed = String::from_utf8(output(command!(irmill, "opt", all, "-print-pipeline-passes"))?)?;
    let passes: Vec<&str> = listed.trim_end().split(',').collect();
    let (files, tallies) = (Mutex::new(files(options).into_iter()), Mutex::new(BTreeMap::<&str, Tally>::new()));
    let work = || -> Result<()> {
        while let Some((source, seed)) = { files.lock().expect("no worker panics").next() } {
            let (kind, programs) = (source.kind(), source.programs());
            let Some(trial) = Trial::new(source, seed).with_context(|| format!("{kind}, seed {seed}"))? else {
                continue;
            };
            let mut faults = 0;
            for pipeline in pipelines(seed, &passes) {
                let judge = |trial: &Trial| trial.judge(irmill, &pipeline, seed % options.check_every == 0);
                let fault = match judge(&trial) {
                    Ok(None) => continue,
                    Ok(Some(note)) => {
                        println!("note: {kind}, seed {seed}\n  {pipeline}\n  {note}");
                        continue;
                    }
                    Err(fault) => fault,
                };
                let smaller = trial.isolate(&judge)?;
                let (trial, fault) = smaller.as_ref().map_or((&trial, &fault), |(trial, fault)| (trial, fault));
                let (kept, flags) = (trial.keep(&options.keep)?, trial.flags.join(" "));
                println!("{kind}, seed {seed}, kept in {}\n  {flags}\n  {pipeline}\n  {fault:#}", kept.display());
                faults += 1;
            }
            let mut tallies = tallies.lock().expect("no worker panics");
            let tally = tallies.entry(kind).or_default();
            *tally = Tally { programs: tally.programs + programs, faults: tally.faults + faults };
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    let tallies = tallies.into_inner()?;
    for (kind, Tally { programs, faults }) in &tallies {
        println!("{kind}: {programs} programs, two pipelines each, {faults} faults");
    }
    ensure!(tallies.values().all(|tally| tally.faults == 0), "the campaign found faults");
    Ok(())
}

/// Each with its seed. The kinds take turns, so that a run that is cut short has tried them all.
fn files(options: &Options) -> Vec<(Source, u64)> {
    let is_wanted =
        |generator: &&Generator| options.only.is_empty() || options.only.iter().any(|name| name == generator.name);
    let generators: Vec<&'static Generator> = GENERATORS.iter().filter(is_wanted).collect();
    let shares: u64 = generators.iter().map(|generator| generator.share).sum();
    let mut files = Vec::new();
    for generator in generators {
        let (size, first) = (generator.programs_per_file, options.seed * generator.programs_per_file);
        let end = first + (options.generated * generator.share).div_ceil(shares);
        let file = |start: u64| (Source::Generated(generator, start..end.min(start + size)), start / size);
        files.extend((first..end).step_by(size as usize).map(file));
    }
    for (source, count) in [(Source::Stress, options.stress), (Source::Csmith, options.csmith)] {
        files.extend((options.seed..options.seed + count).map(|seed| (source.clone(), seed)));
    }
    files.sort_by_key(|&(_, seed)| seed);
    files
}

/// A preset, and a random order. Few passes find work before `sroa`.
fn pipelines(seed: u64, passes: &[&str]) -> [String; 2] {
    let mut rng = Rng::with_seed(seed);
    let order: Vec<&str> =
        ["sroa"].into_iter().chain((0..RANDOM_PASSES).map(|_| passes[rng.usize(..passes.len())])).collect();
    [PRESETS[rng.usize(..PRESETS.len())].to_owned(), order.join(",")]
}
