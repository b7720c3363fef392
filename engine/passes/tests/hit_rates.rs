//! Each loop and each seed counts once: as vectorized, or as missed for one reason.

use irmill_passes::{Optimizer, Pipeline, Restriction, Stats};

const LOOPS: &str = include_str!("files/vectorize/loops.ll");
const NESTS: &str = include_str!("files/vectorize/interchange.ll");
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
    assert_eq!(loops.candidates(), headers as u64 + loops.restricted[&Restriction::OptNone]);
    assert_eq!(loops.missed["a floating-point reduction lacks reassoc"], 1);
    assert_eq!(loops.missed["the outer loop's iterations branch differently"], 1);
}

#[test]
fn settings_give_widths_and_reasons() {
    let missed = [
        ("a hint turns vectorization off", 1),
        ("the function is optimized for size", 1),
        ("the function may not use vector registers", 2),
        ("the loop is already vectorized", 1),
    ];
    let loops = stats(SETTINGS, "loop-vectorize").loops;
    assert_eq!((loops.vectorized, loops.avx2), (4, 2));
    assert_eq!(loops.missed, missed.into());
    assert_eq!(loops.restricted[&Restriction::NoVectorRegisters], 2);
    assert!(loops.restricted[&Restriction::NoAvx2] > 0);
}

#[test]
fn other_targets_stay_scalar() {
    let for_arm = |text: &str| text.replace("x86_64-pc-linux-gnu", "aarch64-linux-gnu");
    for rate in [stats(&for_arm(LOOPS), "loop-vectorize").loops, stats(&for_arm(SEEDS), "slp-vectorizer").seeds] {
        assert_eq!(rate.vectorized, 0);
        assert_eq!(rate.missed["the target is not x86-64"], rate.restricted[&Restriction::OtherTarget]);
        assert_eq!(rate.restricted.values().sum::<u64>(), rate.candidates());
    }
}

#[test]
fn a_refused_run_of_stores_counts_once() {
    let seeds = stats(SEEDS, "slp-vectorizer").seeds;
    assert_eq!(seeds.missed["an access between the stores may overlap them"], 1);
    assert_eq!(seeds.missed["something between the stores may not return"], 1);
}

#[test]
fn every_candidate_has_one_record_and_every_hit_pays() {
    for rate in [stats(LOOPS, "loop-vectorize").loops, stats(SEEDS, "slp-vectorizer").seeds] {
        assert_eq!(rate.records.len() as u64, rate.candidates());
        for record in rate.records {
            let pays = record.costs.map(|costs| costs.vector < costs.scalar);
            match record.outcome {
                Ok(_) => assert_eq!(pays, Some(true)),
                Err("vector code would cost more") => assert!(pays.is_some()),
                Err(_) => {}
            }
        }
    }
}

#[test]
fn loops_of_optnone_functions_are_counted() {
    let text =
        "define void @f(i1 %c) noinline optnone {\n br label %l\nl:\n br i1 %c, label %l, label %e\ne:\n ret void\n}";
    let loops = stats(text, "loop-vectorize").loops;
    assert_eq!(loops.missed, [("the function is optnone", 1)].into());
    assert_eq!(loops.restricted, [(Restriction::OptNone, 1)].into());
    assert_eq!(stats(text, "sroa").loops.candidates(), 0);
}

#[test]
fn a_reshaped_loop_has_a_remark_and_counts_once() {
    let (nests, alone) = (stats(NESTS, "loop-interchange,loop-vectorize"), stats(NESTS, "loop-vectorize"));
    assert_eq!(nests.loops.candidates(), alone.loops.candidates());
    let outcomes: Vec<_> = nests.reshapings.iter().map(|remark| (remark.pass, remark.outcome.is_ok())).collect();
    assert_eq!(outcomes, [true, true, true, false, false].map(|is_done| ("loop-interchange", is_done)));
}
