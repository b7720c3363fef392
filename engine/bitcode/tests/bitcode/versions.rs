//! What older releases of clang make of real C and C++ must be read as LLVM 22 reads it.

use std::io::{Write, stderr};
use std::process::Command;

use irmill_bitcode::{MAGIC, read, split, write};

use crate::llvm::{assemble, assert_same, canonical, run};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpora/sample-src");

/// `scripts/install-tools` installs only the oldest, which differs most.
fn compilers() -> impl Iterator<Item = &'static str> {
    let others = ["clang-15", "clang-16", "clang-19"].into_iter();
    let is_installed = |clang: &&str| {
        // Unlike `eprintln!`, this is shown when the test passes.
        let tell = |_: &_| _ = writeln!(stderr(), "NOT TESTED: the output of {clang}, which is not installed");
        Command::new(clang).arg("--version").output().inspect_err(tell).is_ok()
    };
    std::iter::once("clang-14").chain(others.filter(is_installed))
}

fn reprinted(name: &str, text: &[u8]) -> Vec<u8> {
    irmill_text::print(&irmill_text::parse(text).unwrap_or_else(|error| panic!("{name}: {error}")))
}

fn compare_with_llvm(source: &str) {
    let path = format!("{SOURCES}/{source}");
    for (clang, flags) in
        compilers().flat_map(|clang| [["-O0", "-g"], ["-O2", "-g"], ["-O2", "-g0"]].map(|f| (clang, f)))
    {
        let name = format!("{clang} {flags:?} {source}");
        let bitcode = run(&[clang, flags[0], flags[1], "-w", "-emit-llvm", "-c", &path, "-o", "-"], b"");
        let module = read(&bitcode).unwrap_or_else(|error| panic!("{name}: {error}"));
        irmill_ir::verify(&module).unwrap();
        assert_same(&name, &write(&module), &bitcode);

        let text = run(&[clang, "-xir", "-w", "-emit-llvm", "-S", "-", "-o", "-"], &bitcode);
        // LLVM 22 drops this mark from bitcode, and refuses it in text.
        let unmarked = str::from_utf8(&text).unwrap().replace(", inrange i", ", i");
        assert_same(&name, &reprinted(&name, &text), unmarked.as_bytes());
    }
}

#[test]
fn old_c_is_read_as_llvm_reads_it() {
    compare_with_llvm("scanner.c");
}

#[test]
fn old_cpp_is_read_as_llvm_reads_it() {
    compare_with_llvm("orbits.cpp");
}

#[test]
fn old_text_is_the_module_that_its_bitcode_is() {
    // LLVM 22 refuses the text. Its two readers also differ in declarations and imports.
    let code = |module: &[u8]| {
        let is_code = |line: &&str| line.starts_with(['%', '@', ' ']) || line.starts_with("define");
        Vec::from_iter(
            canonical(module).lines().filter(is_code).map(|line| line.split(['!', '#']).next().unwrap().to_owned()),
        )
    };
    assert_eq!(code(&reprinted("llvm14.ll", include_bytes!("old/llvm14.ll"))), code(include_bytes!("old/llvm14.bc")));
}

#[test]
fn passes_see_no_trace_of_typed_pointers() {
    let text = String::from_utf8(irmill_text::print(&read(include_bytes!("old/llvm14.bc")).unwrap())).unwrap();
    for wanted in [
        "@start = global ptr @text",
        "call void @llvm.memcpy.p0.p0.i64(ptr %bytes, ptr @first,",
        "call void @llvm.lifetime.start.p0(ptr %slot)",
        "@llvm.masked.gather.v2i32.v2p0(<2 x ptr> align 4 %many,",
        "call void @handler(i32 %mode)",
        "memory(argmem: read)",
    ] {
        assert!(text.contains(wanted), "{wanted} is not in {text}");
    }
}

#[test]
fn exclusive_accesses_keep_their_width() {
    let source = b"int add(short *p) { return __builtin_arm_strex(__builtin_arm_ldrex(p) + 1, p); }";
    for target in ["--target=aarch64-linux", "--target=armv7-linux-gnueabi"] {
        let bitcode = run(&["clang-14", target, "-O2", "-xc", "-emit-llvm", "-c", "-", "-o", "-"], source);
        assert_same(target, &write(&read(&bitcode).unwrap()), &bitcode);
    }
}

#[test]
fn a_summary_is_not_written_back() {
    let path = format!("{SOURCES}/scanner.c");
    let has_summary = |bitcode: &[u8]| str::from_utf8(&run(&["llvm-dis-22"], bitcode)).unwrap().contains("\n^0 = ");
    for clang in ["clang-14", "clang-22"] {
        let object = run(&[clang, "-O1", "-flto=thin", "-c", &path, "-o", "-"], b"");
        let written = write(&read(&object).unwrap());
        assert!(has_summary(&object) && !has_summary(&written));
        assert_same(clang, &written, &object);
    }
}

#[test]
fn joined_modules_are_found() {
    let modules =
        ["source_filename = \"a\" @a = global i8 1", "source_filename = \"b\" @bb = global i8 2"].map(assemble);
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = [0, 1].map(|index| {
        let path = folder.path().join(index.to_string());
        std::fs::write(&path, &modules[index]).map(|()| path.display().to_string()).unwrap()
    });
    let pieces = |file: &[u8]| {
        split(file.len() as u64, |offset| Some(u32::from_le_bytes(*file.get(offset as usize..)?.first_chunk()?)))
    };
    for file in [
        run(&["llvm-cat-22", &first, &second, "-o", "-"], b""),
        run(&["llvm-cat-22", "-b", &first, &second, "-o", "-"], b""),
        modules.join(&[0; 8][..]),
    ] {
        let part = |range: std::ops::Range<u64>| &file[range.start as usize..range.end as usize];
        let alone =
            pieces(&file).unwrap().into_iter().map(|piece| [&MAGIC, part(piece.blocks), part(piece.strings)].concat());
        let found: Vec<_> = alone.map(|alone| canonical(&write(&read(&alone).unwrap()))).collect();
        assert_eq!(found, modules.each_ref().map(|module| canonical(module)));
        assert_eq!(pieces(&file[..file.len() - 12]), None);
    }
}
