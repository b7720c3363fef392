//! The README's first command: every family fires on the sample, and the program that it makes is unchanged.

use serde_json::Value;

use crate::harness::Scratch;

#[test]
fn all_five_families_fire_and_the_program_is_the_same() {
    let scratch = Scratch::new();
    scratch.run("sample ir", 0);
    let report = scratch.run("run ir --json -o out", 0).json();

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
    let printed = |folder| scratch.shell(&format!("clang++-22 -w -O0 {folder}/* -o program; ./program"));
    assert_eq!(printed("out"), printed("ir"));
}
