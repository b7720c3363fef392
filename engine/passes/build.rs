//! Generates the matcher for the rules in `rules/`, and the table of shortest boolean forms.

use std::error::Error;
use std::path::PathBuf;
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
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("boolean_forms.rs"), irmill_rules::booleans::generate_forms())?;
    Ok(fs::write(out.join("rules.rs"), irmill_rules::generate(&rules))?)
}
