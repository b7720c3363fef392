//! Modules of one short function, which show what is paid for each process or module.

use std::fs;
use std::path::Path;

use anyhow::Result;

pub const MANY_MODULES: usize = 100_000;

pub fn tiny_module(number: usize) -> String {
    format!(
        "define i32 @scale{number}(i32 %x) {{\n  %slot = alloca i32\n  store i32 %x, ptr %slot\n  \
         %read = load i32, ptr %slot\n  %scaled = mul i32 %read, {number}\n  ret i32 %scaled\n}}\n"
    )
}

/// The name of one of the many.
pub fn name_among_many(number: usize) -> String {
    format!("{}/{number}", number / 1000)
}

pub fn write_many_modules(folder: &Path) -> Result<()> {
    for number in 0..MANY_MODULES {
        let path = folder.join(name_among_many(number)).with_extension("ll");
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, tiny_module(number))?;
    }
    Ok(())
}
