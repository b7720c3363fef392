//! Compiles the library through which `capture` and `build` find a build's compilers.

use std::env::{var, var_os};
use std::path::Path;
use std::process::Command;

fn main() {
    let library = Path::new(&var_os("OUT_DIR").expect("set by Cargo")).join("hook.so");
    let mut rustc = Command::new(var_os("RUSTC").expect("set by Cargo"));
    rustc.args(["hook/hook.rs", "--edition=2024", "--crate-type=cdylib", "-O", "-Clto", "-Cpanic=abort", "-Dwarnings"]);
    // A compiler that is to be replaced need not set up its own libraries first.
    rustc.args(["-Cstrip=symbols", "-Ctarget-feature=-crt-static", "-Clink-arg=-Wl,-z,initfirst,-z,defs"]);
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(["--target", &var("TARGET").expect("set by Cargo"), "-o"]).arg(library);
    assert!(rustc.status().expect("rustc runs").success(), "hook/hook.rs does not compile");
    println!("cargo::rerun-if-changed=hook/hook.rs");
}
