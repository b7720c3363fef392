//! The README's first command: every family fires on the sample, and the program that it makes is unchanged.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora/sample");

fn stdout(command: &mut Command) -> Vec<u8> {
    let done = command.output().unwrap();
    assert!(done.status.success(), "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
    done.stdout
}

fn printed(modules: &Path, program: &Path) -> Vec<u8> {
    let files = fs::read_dir(modules).unwrap().map(|entry| entry.unwrap().path());
    stdout(Command::new("clang++-22").args(["-w", "-O0", "-o"]).arg(program).args(files));
    stdout(&mut Command::new(program))
}

#[test]
fn all_five_families_fire_and_the_program_is_the_same() {
    let scratch = tempfile::tempdir().unwrap();
    let (out, program) = (scratch.path().join("out"), scratch.path().join("program"));
    let mut run = Command::new(env!("CARGO_BIN_EXE_irmill"));
    let report: Value =
        serde_json::from_slice(&stdout(run.args(["run", SAMPLE, "--no-cache", "--json", "-o"]).arg(&out))).unwrap();

    let counters = [
        ("jump-threading", "paths threaded"),
        ("slp-vectorizer", "vector phis"),
        ("tailcallelim", "affine accumulators"),
        ("indvars", "exit values"),
        ("instcombine", "logic_to_bitwise"),
    ];
    for (name, counter) in counters {
        let pass = report["passes"].as_array().unwrap().iter().find(|pass| pass["name"] == name).unwrap();
        assert!(pass["counters"][counter].as_u64() > Some(0), "{name} has no {counter}");
    }
    for kind in ["loops", "seeds"].map(|kind| &report[kind]) {
        let missed: u64 = kind["missed"].as_object().unwrap().values().filter_map(Value::as_u64).sum();
        assert_eq!(kind["candidates"], kind["vectorized"].as_u64().unwrap() + missed);
        assert!(kind["avx2"].as_u64() > Some(0));
    }
    assert_eq!(printed(&out, &program), printed(SAMPLE.as_ref(), &program));
}
