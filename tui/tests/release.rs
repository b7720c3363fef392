//! The release tarball, unpacked outside the checkout.

use std::process::Command;

#[test]
fn it_optimizes_its_sample_and_brings_its_manual() {
    let folder = tempfile::tempdir().unwrap();
    let shell = |script: &str| {
        let mut command = Command::new("bash");
        command.args([
            "-ec",
            script,
            "test",
            concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/release"),
            env!("CARGO_BIN_EXE_irmill"),
        ]);
        let done = command.current_dir(&folder).env("IRMILL_HOME", "home").output().unwrap();
        assert!(done.status.success(), "{script}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    };
    shell(r#"tar -xzf "$("$1" dist "$2")" --strip-components=1"#);
    assert!(shell("bin/irmill run share/irmill/sample -o out").starts_with("Optimized 4 modules"));
    assert!(shell("bin/irmill sample ir; bin/irmill check ir out").contains(" 0 refuted"));
    assert!(shell("echo mine > ir/image.bc; bin/irmill sample ir || cat ir/image.bc").starts_with("mine"));
    assert!(shell("cat share/man/man1/irmill-run.1").contains("irmill run ir \\-o out.irm"));
    assert!(shell("bin/irmill run --help").contains("Examples:\n  # "));
    let completed = "source share/bash-completion/completions/irmill; COMP_WORDS=(irmill unp); COMP_CWORD=1; _irmill irmill unp irmill; echo $COMPREPLY";
    assert_eq!(shell(completed), "unpack\n");
    assert!(shell("ls share/doc/irmill/docs").contains("commands.md"));
}
