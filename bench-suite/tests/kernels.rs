//! The kernels give the same results after irmill as unoptimized. Nothing is timed.

use std::path::Path;
use std::process::Command;

#[test]
fn kernels_give_the_right_results() {
    let bench = Path::new(env!("CARGO_BIN_EXE_irmill-bench"));
    let irmill = bench.with_file_name("irmill");
    assert!(irmill.exists(), "irmill is not built; run `cargo test --workspace`");
    for passes in ["five", "default<O2>"] {
        let done = Command::new(bench)
            .arg("--irmill")
            .arg(&irmill)
            .args(["kernels", "--rounds", "0", "--passes", passes])
            .args(["--corpora", concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora")])
            .output()
            .unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    }
}
