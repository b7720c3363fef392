//! The pool, the daemon and the cache: scaling, the cost of being watched, latency, memory and cached reruns.
//!
//! Most of these are wall times, and need a quiet machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::daemon::{Irmill, resident_memory, thread_seconds};
use crate::process::{median, output, wall_seconds};
use crate::tiny::{MANY_MODULES, tiny_module, write_many_modules};

/// How often the dashboard asks for a snapshot.
const REFRESH: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Scaling,
    Watching,
    Latency,
    Memory,
    Cache,
}

#[derive(clap::Args)]
pub struct Options {
    /// A folder made by `corpus`
    corpus: PathBuf,
    /// Only these parts
    #[arg(value_enum)]
    parts: Vec<Part>,
}

/// Prints a Markdown table.
pub fn measure(binary: &Path, options: &Options) -> Result<()> {
    let corpus = options.corpus.join("ir");
    println!("| Measure | Result | Target |\n|---|---|---|");
    for part in Part::value_variants().iter().filter(|part| options.parts.is_empty() || options.parts.contains(part)) {
        let irmill = &Irmill::with_new_home(binary)?;
        match part {
            Part::Scaling => scaling(irmill, &corpus),
            Part::Watching => watching(irmill, &corpus),
            Part::Latency => latency(irmill),
            Part::Memory => memory(irmill),
            Part::Cache => cache(irmill, &corpus),
        }?;
    }
    Ok(())
}

fn scaling(irmill: &Irmill, corpus: &Path) -> Result<()> {
    let by_run = |workers| {
        let words = format!("run --no-cache -j {workers}");
        median(|| wall_seconds(|| output(irmill.command(&words).arg(corpus).arg("-o").arg(irmill.unused()))))
    };
    let by_daemon = |workers| {
        let _daemon = irmill.daemon(workers)?;
        median(|| wall_seconds(|| irmill.submit_and_wait(corpus)))
    };
    for (name, [one, two]) in [("`run`", [by_run(1)?, by_run(2)?]), ("daemon", [by_daemon(1)?, by_daemon(2)?])] {
        println!("| Two workers against one, {name} | {:.2}x ({one:.2} s, {two:.2} s) | 1.8x |", one / two);
    }
    Ok(())
}

/// Calls `look` at each interval for as long as `work` takes.
fn while_working(
    work: impl FnOnce() -> Result<()> + Send,
    interval: Duration,
    mut look: impl FnMut() -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let working = scope.spawn(work);
        while !working.is_finished() {
            look()?;
            thread::sleep(interval);
        }
        working.join().ok().context("the measurement panicked")?
    })
}

/// Two daemons get the same jobs in turns, and one is watched. All of their threads count.
fn watching(irmill: &Irmill, corpus: &Path) -> Result<()> {
    let watched = irmill.sibling()?;
    let (_daemons, mut client) = ([irmill.daemon(1)?, watched.daemon(1)?], watched.connect()?);
    for _ in 0..8 {
        irmill.submit_and_wait(corpus)?;
        while_working(|| watched.submit_and_wait(corpus), REFRESH, || client.ask("snapshot").map(drop))?;
    }
    let ([work, rest], [watched_work, watched_rest]) =
        (thread_seconds(irmill.working_process()?)?, thread_seconds(watched.working_process()?)?);
    let whole = 100.0 * ((watched_work + watched_rest) / (work + rest) - 1.0);
    let serving = 100.0 * (watched_rest - rest) / (work + rest);
    println!(
        "| The daemon's CPU time while it is watched | {whole:+.1}% ({serving:+.1}% outside the workers) | under 3% |"
    );
    Ok(())
}

fn latency(irmill: &Irmill) -> Result<()> {
    let (_daemon, input) = (irmill.daemon(2)?, irmill.scratch("small.ll"));
    fs::write(&input, tiny_module(3))?;
    let times = (0..101).map(|_| wall_seconds(|| irmill.submit_and_wait(&input)));
    let mut times = times.collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    let [p50, p95] = [times[50], times[95]].map(|seconds| seconds * 1e3);
    println!("| `submit` and `wait` for a small module | p50 {p50:.1} ms, p95 {p95:.1} ms | under 20 ms |");
    Ok(())
}

fn memory(irmill: &Irmill) -> Result<()> {
    let input = irmill.scratch("many");
    write_many_modules(&input)?;
    let (_daemon, mut client, process) = (irmill.daemon(2)?, irmill.connect()?, irmill.working_process()?);
    // The most that was seen in each fifth of the job.
    let mut fifths = [0.0f64; 5];
    let look = || {
        let done = client.ask("jobs")?[0]["modules_done"].as_u64().unwrap_or(0) as usize;
        if let Some(most) = fifths.get_mut(5 * done / MANY_MODULES).filter(|_| done > 0) {
            *most = most.max(resident_memory(process).context("the daemon has ended")?);
        }
        Ok(())
    };
    let seconds = wall_seconds(|| while_working(|| irmill.submit_and_wait(&input), Duration::from_millis(20), look))?;
    let fifths = fifths.map(|most| format!("{most:.0}")).join(", ");
    println!("| The daemon's memory in each fifth of 100,000 small modules | {fifths} MiB, in {seconds:.1} s | flat |");
    Ok(())
}

fn cache(irmill: &Irmill, corpus: &Path) -> Result<()> {
    let archive = irmill.scratch("in.irm");
    output(irmill.command("pack").arg(corpus).arg("-o").arg(&archive))?;
    for (name, input, extension) in [("folder", corpus, ""), ("archive", &archive, "irm")] {
        let place = || irmill.unused().with_extension(extension);
        let run = |words, out: &Path| wall_seconds(|| output(irmill.command(words).arg(input).arg("-o").arg(out)));
        let (fresh, out) = (median(|| run("run -j 1 --no-cache", &place()))?, place());
        run("run", &out)?;
        let cached = median(|| run("run -j 1", &out))?;
        println!("| Cached rerun, {name} to {name} | {:.1}x ({fresh:.2} s, {cached:.3} s) | 10x |", fresh / cached);
    }
    Ok(())
}
