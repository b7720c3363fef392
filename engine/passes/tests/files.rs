//! The file tests: each `.ll` file under `tests/files` starts with `; passes: PIPELINE`.
//!
//! The output must pass both verifiers, match the file's `CHECK` lines, and have no function that the checker refutes.
//! A function that the checker cannot judge must be named in a line `; unchecked: @f @g`.
//! A file that defines `@main` is also compiled and run. It must print what its `PRINTS` lines say, and the same after
//! the passes as before; with `; also: PIPELINE`, after that pipeline too.
//! A file may instead list functions in `@cases`, for the main function in `driver.c`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use irmill_check::{Counterexample, Finding, Options, Verdict};
use irmill_ir::{Task, Workers};
use irmill_passes::{Optimizer, Pipeline};
use libtest_mimic::{Arguments, Failed, Trial};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let entries = |folder: &Path| fs::read_dir(folder).expect("a folder").map(|entry| entry.expect("an entry").path());
    let mut files: Vec<PathBuf> = entries(&root).flat_map(|folder| entries(&folder)).collect();
    files.sort();
    let trial = |file: PathBuf| {
        let name = file.strip_prefix(&root).expect("a file below the root").with_extension("");
        Trial::test(name.display().to_string(), move || check(&file))
    };
    libtest_mimic::run(&Arguments::from_args(), files.into_iter().map(trial).collect()).exit();
}

fn check(file: &Path) -> Result<(), Failed> {
    let (text, scratch) = (fs::read_to_string(file)?, tempfile::tempdir()?);
    let setting = |key: &str| text.lines().find_map(|line| line.strip_prefix(key));
    let (has_checks, has_main) = (text.contains("; CHECK"), text.contains(" @main(") || text.contains("@cases ="));
    let has_prints = text.contains("; PRINTS");
    if !has_checks && !has_prints {
        return Err("the file has no CHECK or PRINTS line, so it does not say what it expects".into());
    }
    let output = scratch.path().join("output.ll");
    let expected = has_main.then(|| execute(file, scratch.path())).transpose()?;
    if has_prints {
        fs::write(&output, expected.as_ref().ok_or("the file has PRINTS lines, and no program")?)?;
        run(Command::new("FileCheck-22").arg(file).args(["--check-prefix=PRINTS", "--input-file"]).arg(&output))?;
    }
    let own = setting("; passes: ").ok_or("the file names no passes")?;
    for passes in [own].into_iter().chain(setting("; also: ")) {
        fs::write(&output, optimize(&text, passes)?)?;
        run(Command::new("opt-22").args(["-passes=verify", "-disable-output"]).arg(&output))?;
        if has_checks && passes == own {
            run(Command::new("FileCheck-22").arg(file).arg("--input-file").arg(&output))?;
        }
        if let Some(expected) = &expected {
            let printed = execute(&output, scratch.path())?;
            if printed != *expected {
                return Err(format!("after {passes} it prints\n{printed}\ninstead of\n{expected}").into());
            }
        }
    }
    Ok(())
}

/// The module after the passes, with whatever they printed in front of it as comments.
fn optimize(text: &str, passes: &str) -> Result<Vec<u8>, Failed> {
    let (mut module, mut optimizer) = (irmill_text::parse(text.as_bytes())?, Optimizer::default());
    irmill_ir::verify(&module)?;
    optimizer.verify_each = true;
    let original = module.clone();
    optimizer.run(&Pipeline::parse(passes)?, &mut module)?;
    let (mut shared, mut sharer) = (original.clone(), Optimizer::default());
    sharer.least_shared = 0;
    sharer.run_on(&Pipeline::parse(passes)?, &mut shared, &Waves)?;
    if shared.compacted().to_image() != module.compacted().to_image() || sharer.stats.printed != optimizer.stats.printed
    {
        return Err(format!("after {passes}, the result depends on the number of workers").into());
    }
    // An observer is shown one function at a time, where others go through the passes in batches.
    let mut watched = original.clone();
    Optimizer::default().run_observed(&Pipeline::parse(passes)?, &mut watched, &mut ())?;
    if watched.compacted().to_image() != module.compacted().to_image() {
        return Err(format!("after {passes}, the result depends on whether an observer watches").into());
    }
    let unchecked =
        || text.lines().filter_map(|line| line.strip_prefix("; unchecked:")).flat_map(str::split_whitespace);
    let mut skipped = String::new();
    for Finding { function, verdict, .. } in irmill_check::check(&original, &module, &Options::default()) {
        // The program is judged by running it.
        let is_listed = || function == "main" || unchecked().any(|name| name.strip_prefix('@') == Some(&function));
        match verdict {
            Verdict::Refuted(Counterexample { input, difference, .. }) => {
                return Err(format!("after {passes}, @{function} {difference} (input: {input})").into());
            }
            Verdict::Skipped(reason) if !verdict.is_left_to_callers() && !is_listed() => {
                skipped += &format!("\n  @{function}: {reason}");
            }
            _ => {}
        }
    }
    if !skipped.is_empty() {
        return Err(format!("after {passes}, the checker skips these, which `; unchecked:` must name:{skipped}").into());
    }
    let printed: String = optimizer.stats.printed.lines().map(|line| format!("; {line}\n")).collect();
    Ok([printed.into_bytes(), irmill_text::print(&module)].concat())
}

/// Runs all ready tasks at once, least urgent first, on up to three threads.
struct Waves;

impl Workers for Waves {
    fn count(&self) -> usize {
        3
    }

    fn run(&self, ready: &[u32], task: &Task) {
        let mut wave = ready.to_vec();
        while !wave.is_empty() {
            let next = Mutex::new(Vec::new());
            let run = |share: &[u32]| {
                share.iter().rev().for_each(|&one| task(one, &mut |later| next.lock().unwrap().push(later)))
            };
            std::thread::scope(|scope| {
                wave.chunks(wave.len().div_ceil(3)).for_each(|share| _ = scope.spawn(|| run(share)))
            });
            wave = next.into_inner().unwrap();
        }
    }
}

fn execute(module: &Path, scratch: &Path) -> Result<String, Failed> {
    let program = scratch.join("program");
    let driver = fs::read_to_string(module)?
        .contains("@cases =")
        .then_some(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver.c"));
    run(Command::new("clang-22").args(["-O0", "-w"]).args(driver).arg(module).arg("-lm").arg("-o").arg(&program))?;
    run(Command::new("timeout").arg("20").arg(&program))
}

fn run(command: &mut Command) -> Result<String, Failed> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
