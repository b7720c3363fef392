//! Generates the matcher for the rules in `rules/`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut files: Vec<PathBuf> =
        fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<Result<_, std::io::Error>>()?;
    files.sort();
    let mut rules = Vec::new();
    for file in files {
        rules.extend(
            irmill_rules::parse(&fs::read_to_string(&file)?).map_err(|error| format!("{}: {error}", file.display()))?,
        );
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), irmill_rules::generate(&rules))?)
}
