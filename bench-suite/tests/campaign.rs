//! A slice of the differential campaign, with fixed seeds.

mod common;

#[test]
fn random_programs_mean_the_same_after_random_passes() {
    let keep = concat!(env!("CARGO_TARGET_TMPDIR"), "/campaign");
    let printed = common::bench(&["campaign", "--generated", "120", "--stress", "30", "--csmith", "6", "--keep", keep]);
    assert!(printed.starts_with("120 generated, 30 llvm-stress"), "{printed}");
}
