//! A slice of the differential campaign, with fixed seeds.

mod common;

#[test]
fn random_programs_mean_the_same_after_random_passes() {
    let keep = concat!(env!("CARGO_TARGET_TMPDIR"), "/campaign");
    let kinds = ["families", "restrict", "exceptions", "idioms", "nests", "rust"];
    let sizes = ["--generated", "200", "--stress", "30", "--csmith", "6"];
    let printed = common::bench(&[&["campaign", "--only", &kinds.join(","), "--keep", keep], &sizes[..]].concat());
    for kind in kinds {
        assert!(printed.lines().any(|line| line.starts_with(kind) && line.ends_with(" 0 faults")), "{printed}");
    }
}
