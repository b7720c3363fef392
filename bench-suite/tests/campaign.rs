//! A slice of the differential campaign, with fixed seeds.

use std::path::Path;
use std::process::Command;

#[test]
fn random_programs_mean_the_same_after_random_passes() {
    let bench = Path::new(env!("CARGO_BIN_EXE_irmill-bench"));
    let done = Command::new(bench)
        .arg("--irmill")
        .arg(bench.with_file_name("irmill"))
        .args(["campaign", "--generated", "120", "--stress", "30", "--csmith", "6", "--keep"])
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("campaign"))
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&done.stdout);
    assert!(done.status.success(), "{printed}{}", String::from_utf8_lossy(&done.stderr));
    assert!(printed.starts_with("120 generated, 30 llvm-stress"), "{printed}");
}
