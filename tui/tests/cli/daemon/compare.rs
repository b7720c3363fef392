//! Comparisons and outside optimizers as jobs.

use serde_json::Value;

use crate::harness::Scratch;

#[test]
fn a_comparison_in_the_daemon_finds_what_one_in_process_does() {
    let scratch = Scratch::with_modules(3);
    let _daemon = scratch.daemon("-j2");
    let found = |line: &str| {
        let comparison: Value = serde_json::from_slice(&scratch.command(line).output().unwrap().stdout).unwrap();
        (comparison["verdict"].clone(), comparison["functions"].clone())
    };
    let line = "compare in --base five --new no-op-module --diffs";
    let expected = found(&format!("{line} --json"));
    assert!(expected.0 == "regressed" && expected.1[0]["diff"].is_string());
    scratch.run(&format!("{line} --submit"), 0);
    scratch.run("wait 1", 1);
    assert_eq!([found("wait 1 --json"), found("compare --job 1 --json")], [expected.clone(), expected]);

    scratch.write("cat.toml", "command = [\"cat\"]");
    scratch.run(&format!("wait {}", scratch.submit("in --config cat.toml -o copy")), 0);
    scratch.run("compare in copy --submit", 0);
    assert_eq!(found("wait 3 --json").0, "unchanged");
}
