//! Runs `irmill-bench` on the `irmill` that lies beside it.

use std::path::Path;
use std::process::Command;

/// What it prints. It must succeed.
pub fn bench(words: &[&str]) -> String {
    let bench = Path::new(env!("CARGO_BIN_EXE_irmill-bench"));
    let irmill = bench.with_file_name("irmill");
    assert!(irmill.exists(), "irmill is not built; run `cargo test --workspace`");
    let done = Command::new(bench).arg("--irmill").arg(irmill).args(words).output().unwrap();
    let printed = String::from_utf8_lossy(&done.stdout).into_owned();
    assert!(done.status.success(), "{printed}{}", String::from_utf8_lossy(&done.stderr));
    printed
}
