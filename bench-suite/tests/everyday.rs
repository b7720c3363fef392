//! The everyday benchmark runs, and its checksums agree. No time is judged.

mod common;

#[test]
fn everyday_kernels_give_the_peers_results() {
    let corpora = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora");
    let printed = common::bench(&["everyday", "scanning", "text", "--rounds", "1", "--corpora", corpora]);
    assert!(printed.ends_with("kernels give the same results.\n"), "{printed}");
}
