//! A slice of the differential campaign, with fixed seeds.

mod common;

#[test]
fn random_programs_mean_the_same_after_random_passes() {
    let keep = concat!(env!("CARGO_TARGET_TMPDIR"), "/campaign");
    let printed = common::bench(&["campaign", "--generated", "400", "--stress", "30", "--csmith", "6", "--keep", keep]);
    for kind in ["families", "retyping", "restrict", "exceptions", "jumps", "libraries", "rust", "llvm-stress"] {
        assert!(printed.lines().any(|line| line.starts_with(kind) && line.ends_with(" 0 faults")), "{printed}");
    }
}
