//! Links the binary at a fixed address. Relocating it takes a sixth of the time of `irmill opt` on a small module.

use std::env::var;

fn main() {
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if var("CARGO_CFG_TARGET_ENV").is_ok_and(|libc| libc == "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
