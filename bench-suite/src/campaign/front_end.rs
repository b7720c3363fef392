//! Turns a source into unoptimized IR, under flags that are drawn at random, and IR into a program.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use fastrand::Rng;

use crate::command;
use crate::process::{entries, output};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cpp,
    /// With `LIBRARY` defined it is the shared library that is optimized, and without, the program that loads it.
    SharedC,
    Rust,
}

/// One of each list is taken.
type Choices = &'static [&'static [&'static str]];

const CLANG: Choices = &[
    &["-O2", "-O2", "-O2", "-O2", "-O3", "-O1", "-Os", "-Oz"],
    &["-march=x86-64-v3", "-march=x86-64-v3", "-march=x86-64-v3", "-march=x86-64-v2", "-march=x86-64"],
    &["", "", "", "", "", "-g", "-gline-tables-only"],
    &["", "", "", "", "-fwrapv", "-fno-strict-aliasing", "-fno-builtin", "-fno-delete-null-pointer-checks"],
    &["", "", "", "", "-fexceptions", "-fstack-protector-strong", "-ftrivial-auto-var-init=pattern", "-funsigned-char"],
    &[
        "",
        "",
        "",
        "",
        "",
        "",
        "",
        "",
        "-finstrument-functions",
        "-mno-implicit-float",
        "-fno-jump-tables",
        "-fno-inline",
    ],
];
const CPP: Choices = &[
    &["-std=c++14", "-std=c++17", "-std=c++20"],
    &["", "", "-fstrict-vtable-pointers", "-fno-elide-constructors", "-fno-rtti", "-fPIC"],
];
const SHARED: Choices = &[
    &[
        "",
        "-fsemantic-interposition -DINTERPOSES",
        "-fsemantic-interposition -DINTERPOSES",
        "-fno-semantic-interposition",
    ],
    &["", "", "-fno-plt"],
];
const RUSTC: Choices = &[
    &["-Copt-level=3", "-Copt-level=3", "-Copt-level=2", "-Copt-level=1", "-Copt-level=s", "-Copt-level=z"],
    &["-Ctarget-cpu=x86-64-v3", "-Ctarget-cpu=x86-64-v3", ""],
    &["", "", "", "-Coverflow-checks", "-Cdebug-assertions", "-Cdebuginfo=1", "-g"],
];

impl Language {
    pub fn source_name(self) -> &'static str {
        match self {
            Self::C | Self::SharedC => "source.c",
            Self::Cpp => "source.cpp",
            Self::Rust => "source.rs",
        }
    }

    pub fn flags(self, rng: &mut Rng) -> Vec<&'static str> {
        let lists = match self {
            Self::C => [CLANG, &[]],
            Self::Cpp => [CLANG, CPP],
            Self::SharedC => [CLANG, SHARED],
            Self::Rust => [RUSTC, &[]],
        };
        lists.concat().iter().flat_map(|list| list[rng.usize(..list.len())].split_whitespace()).collect()
    }

    pub fn emit_ir(self, source: &Path, flags: &[&str], module: &Path) -> Result<()> {
        if self == Self::Rust {
            let raw = ["--emit=llvm-bc", "-Cno-prepopulate-passes", "-Cpasses=name-anon-globals", "-Ccodegen-units=1"];
            let rest = ["--edition=2021", "-Awarnings", "-Cprefer-dynamic"];
            return output(command!("rustc", source, "-o", module).args(raw).args(rest).args(flags)).map(drop);
        }
        let clang = |target: &Path, more: &[&str]| {
            let common = ["-c", "-w", "-ffp-contract=off", "-I/usr/include/csmith"];
            output(command!("clang-22", source, "-o", target).args(common).args(flags).args(more)).map(drop)
        };
        let raw = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"];
        if self == Self::SharedC {
            clang(&module.with_file_name("loader.o"), &["-O0", "-fPIE"])?;
            return clang(module, &[&raw[..], &["-DLIBRARY", "-fPIC"]].concat());
        }
        clang(module, &raw)
    }

    /// Makes a program of the module with no optimization. If it `is_lowered`, it must need none of the passes that
    /// even `-O0` runs, such as forced inlining.
    pub fn compile(self, module: &Path, is_lowered: bool) -> Result<PathBuf> {
        let (program, library) = (module.with_file_name("program"), module.with_file_name("library.so"));
        let mut clang = std::process::Command::new("clang-22");
        clang.args(["-O0", "-w", "-fPIC"]).arg(module).arg("-o");
        let mut clang = match self {
            Self::C => clang.arg(&program).arg("-lm"),
            Self::Cpp => clang.arg(&program).arg("--driver-mode=g++"),
            Self::SharedC => clang.arg(&library).arg("-shared"),
            Self::Rust => {
                let library = rust_library()?;
                clang.arg(&program).arg(library).arg("-rpath").arg(library.with_file_name(""))
            }
        };
        if is_lowered {
            clang = clang.args(["-Xclang", "-disable-llvm-passes"]);
        }
        output(clang)?;
        if self == Self::SharedC && !program.exists() {
            output(command!("clang-22", module.with_file_name("loader.o"), &library, "-rdynamic", "-o", &program))?;
        }
        Ok(program)
    }
}

/// Linking with the shared standard library is many times quicker than with the static one.
fn rust_library() -> Result<&'static Path> {
    static LIBRARY: OnceLock<PathBuf> = OnceLock::new();
    if let Some(library) = LIBRARY.get() {
        return Ok(library);
    }
    let folder = String::from_utf8(output(command!("rustc", "--print=target-libdir"))?)?;
    let is_std = |file: &PathBuf| {
        file.file_name()
            .map(|name| name.to_string_lossy())
            .is_some_and(|name| name.starts_with("libstd-") && name.ends_with(".so"))
    };
    let found =
        entries(Path::new(folder.trim_end()))?.into_iter().find(is_std).context("rustc has no shared library")?;
    Ok(LIBRARY.get_or_init(|| found))
}
