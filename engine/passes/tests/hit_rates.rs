//! Each loop and each seed counts once: as vectorized, or as missed for one reason.

use irmill_passes::{Optimizer, Pipeline, Stats};

const LOOPS: &str = include_str!("files/vectorize/loops.ll");
const SETTINGS: &str = include_str!("files/vectorize/settings.ll");
const SEEDS: &str = include_str!("files/vectorize/slp.ll");

fn stats(text: &str, passes: &str) -> Stats {
    let (mut module, mut optimizer) = (irmill_text::parse(text.as_bytes()).unwrap(), Optimizer::default());
    optimizer.run(&Pipeline::parse(passes).unwrap(), &mut module).unwrap();
    optimizer.stats
}

#[test]
fn every_loop_counts_once() {
    let loops = stats(LOOPS, "loop-vectorize").loops;
    let headers = LOOPS.lines().filter(|line| ["loop:", "row:", "mix:"].contains(line)).count();
    assert_eq!(loops.candidates(), headers as u64);
    assert_eq!(loops.missed["a floating-point reduction lacks reassoc"], 1);
    assert_eq!(loops.missed["the outer loop's iterations branch differently"], 1);
}

#[test]
fn settings_give_widths_and_reasons() {
    let missed = [
        "a hint turns vectorization off",
        "the function is noimplicitfloat",
        "the function is optimized for size",
        "the function may not use vector registers",
        "the loop is already vectorized",
    ];
    let loops = stats(SETTINGS, "loop-vectorize").loops;
    assert_eq!((loops.vectorized, loops.avx2), (4, 2));
    assert_eq!(loops.missed, missed.map(|reason| (reason, 1)).into());
}

#[test]
fn other_targets_stay_scalar() {
    let for_arm = |text: &str| text.replace("x86_64-pc-linux-gnu", "aarch64-linux-gnu");
    for rate in [stats(&for_arm(LOOPS), "loop-vectorize").loops, stats(&for_arm(SEEDS), "slp-vectorizer").seeds] {
        assert_eq!(rate.vectorized, 0);
        assert_eq!(rate.missed.into_keys().collect::<Vec<_>>(), ["the target is not x86-64"]);
    }
}

#[test]
fn a_refused_run_of_stores_counts_once() {
    let seeds = stats(SEEDS, "slp-vectorizer").seeds;
    assert_eq!(seeds.missed["an access between the stores may overlap them"], 1);
    assert_eq!(seeds.missed["something between the stores may not return"], 1);
}
