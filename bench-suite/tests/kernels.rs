//! The kernels give the same results after irmill as unoptimized. Nothing is timed.

mod common;

#[test]
fn kernels_give_the_right_results() {
    let corpora = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora");
    for passes in ["five", "default<O2>"] {
        let printed = common::bench(&["kernels", "--rounds", "0", "--passes", passes, "--corpora", corpora]);
        assert!(printed.ends_with("kernels give the right results.\n"), "{printed}");
    }
}
