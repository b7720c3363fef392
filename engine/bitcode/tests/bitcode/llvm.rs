//! LLVM's tools, and the fixtures.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

/// The standard output of a tool that is given `input` on its standard input. It must succeed without a warning.
pub fn run(command: &[&str], input: &[u8]) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    let output = Command::new(command[0]).args(&command[1..]).stdin(file).output().expect("LLVM 22 is installed");
    assert!(output.status.success() && output.stderr.is_empty(), "{command:?}: {}", output.stderr.escape_ascii());
    output.stdout
}

pub fn assemble(text: impl AsRef<[u8]>) -> Vec<u8> {
    run(&["llvm-as-22"], text.as_ref())
}

/// What `opt` prints for text or bitcode, without the comments that depend on the order of use lists.
pub fn canonical(module: &[u8]) -> String {
    let text = String::from_utf8(run(&["opt-22", "-S"], module)).unwrap();
    text.lines().map(|line| line.split("; preds = ").next().unwrap().trim_end().to_owned() + "\n").collect()
}

pub fn assert_same(name: &str, found: &[u8], wanted: &[u8]) {
    let (found, wanted) = (canonical(found), canonical(wanted));
    for (found, wanted) in found.lines().zip(wanted.lines()) {
        assert_eq!(found, wanted, "in {name}");
    }
    assert_eq!(found.lines().count(), wanted.lines().count(), "in {name}");
}

fn files(folder: &str, extension: &str) -> Vec<(String, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bitcode").join(folder);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    assert!(!paths.is_empty());
    paths.iter().map(|path| (path.display().to_string(), std::fs::read(path).unwrap())).collect()
}

/// The name and bitcode of each fixture of LLVM 22.
pub fn current_fixtures() -> Vec<(String, Vec<u8>)> {
    files("fixtures", "ll").into_iter().map(|(name, text)| (name, assemble(text))).collect()
}

pub fn old_fixtures() -> Vec<(String, Vec<u8>)> {
    files("old", "bc")
}
