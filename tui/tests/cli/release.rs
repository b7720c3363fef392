//! The release tarball, unpacked outside the checkout.

use crate::harness::{IRMILL, Scratch};

#[test]
fn it_optimizes_its_sample_and_brings_its_manual() {
    let release = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/release");
    let scratch = Scratch::new().with("release", release).with("binary", IRMILL);
    let shell = |script: &str| scratch.shell(script);
    shell(r#"tar -xzf "$("$release" dist "$binary")" --strip-components=1"#);
    assert!(shell("bin/irmill run share/irmill/sample -o out").starts_with("Optimized 4 modules"));
    assert!(shell("bin/irmill sample ir; bin/irmill check ir out").contains(" 0 refuted"));
    assert!(shell("echo mine > ir/image.bc; bin/irmill sample ir || cat ir/image.bc").starts_with("mine"));
    assert!(shell("cat share/man/man1/irmill-run.1").contains("irmill run ir \\-o out.irm"));
    assert!(shell("bin/irmill run --help").contains("Examples:\n  # "));
    let completed = "source share/bash-completion/completions/irmill; COMP_WORDS=(irmill unp); COMP_CWORD=1; _irmill irmill unp irmill; echo $COMPREPLY";
    assert_eq!(shell(completed), "unpack\n");
    assert!(shell("ls share/doc/irmill/docs").contains("commands.md"));
}

#[test]
fn the_executable_is_position_independent() {
    const ELF_TYPE: usize = 16;
    const SHARED_OBJECT: u8 = 3;
    assert_eq!(std::fs::read(crate::harness::IRMILL).unwrap()[ELF_TYPE], SHARED_OBJECT);
}
