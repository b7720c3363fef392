//! Builds a corpus from pinned crates: `ir/PROJECT/*.bc`, and for a Rust program the `link/PROJECT.a` that it needs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glob::Pattern;
use serde::Deserialize;

use crate::command;
use crate::process::{entries, output};

/// What a front end emits for `-O2`, before any pass has run.
pub const CLANG_FLAGS: &str = "-O2 -march=x86-64-v3 -w -c -emit-llvm -Xclang -disable-llvm-passes -I.";
pub const RUSTC_FLAGS: &str =
    "--emit=llvm-bc -Cno-prepopulate-passes -Cpasses=name-anon-globals -Ctarget-cpu=x86-64-v3 -Ccodegen-units=1";
/// With a target named, build scripts and macros go to another folder.
const RUST_TARGET: &str = "x86_64-unknown-linux-gnu";

#[derive(clap::Args)]
pub struct Options {
    manifest: PathBuf,
    /// Where the corpus goes. Projects that are there already are kept
    folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Project {
    #[serde(rename = "crate")]
    package: String,
    version: String,
    driver: PathBuf,
    /// The folder of the package that holds its C or C++.
    root: Option<PathBuf>,
    #[serde(default)]
    sources: Vec<String>,
    #[serde(default)]
    skip: Vec<String>,
    #[serde(default)]
    flags: Vec<String>,
}

pub fn build(options: &Options) -> Result<()> {
    let manifest = options.manifest.canonicalize().with_context(|| options.manifest.display().to_string())?;
    let projects: BTreeMap<String, Project> = toml::from_str(&fs::read_to_string(&manifest)?)?;
    let corpus = std::path::absolute(&options.folder)?;
    ["ir", "link"].iter().try_for_each(|part| fs::create_dir_all(corpus.join(part)))?;
    for (name, project) in projects.iter().filter(|(name, _)| !corpus.join("ir").join(name).exists()) {
        let scratch = tempfile::tempdir_in(&corpus)?;
        let (modules, driver) = (scratch.path().join("ir"), manifest.with_file_name(&project.driver));
        fs::create_dir(&modules)?;
        write_package(scratch.path(), project)?;
        match &project.root {
            Some(root) => compile_c(project, &package_folder(scratch.path(), project)?.join(root), &driver, &modules)?,
            None => compile_rust(project, scratch.path(), &driver, &modules, &corpus.join(format!("link/{name}.a")))?,
        }
        println!("{name}: {} modules", entries(&modules)?.len());
        fs::rename(modules, corpus.join("ir").join(name))?;
    }
    Ok(())
}

/// A package that depends on the project's alone, so that cargo fetches it.
fn write_package(folder: &Path, project: &Project) -> Result<()> {
    let Project { package, version, .. } = project;
    let manifest = format!(
        "[workspace]\n\
         [package]\nname = 'driver'\nedition = '2021'\n\
         [lib]\npath = 'lib.rs'\ncrate-type = ['staticlib']\n\
         [dependencies]\n{package} = '={version}'\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    Ok(fs::write(folder.join("lib.rs"), "")?)
}

fn package_folder(scratch: &Path, project: &Project) -> Result<PathBuf> {
    let listing = output(command!("cargo", "metadata", "--quiet", "--format-version=1").current_dir(scratch))?;
    let listing: serde_json::Value = serde_json::from_slice(&listing)?;
    let package =
        listing["packages"].as_array().into_iter().flatten().find(|package| package["name"] == *project.package);
    let manifest =
        package.and_then(|package| package["manifest_path"].as_str()).context("cargo did not list the package")?;
    Ok(Path::new(manifest).with_file_name(""))
}

fn compile_c(project: &Project, root: &Path, driver: &Path, modules: &Path) -> Result<()> {
    let skipped = project.skip.iter().map(|pattern| Pattern::new(pattern)).collect::<Result<Vec<_>, _>>()?;
    let compile = |source: &Path, name: &str| {
        let target = modules.join(format!("{name}.bc"));
        output(
            command!("clang-22", source, "-o", target)
                .args(CLANG_FLAGS.split(' '))
                .args(&project.flags)
                .current_dir(root),
        )
    };
    for pattern in &project.sources {
        for source in glob::glob(&format!("{}/{pattern}", Pattern::escape(&root.to_string_lossy())))? {
            let source = source?.strip_prefix(root)?.to_owned();
            let file_name = source.file_name().unwrap_or_default().to_string_lossy();
            if !skipped.iter().any(|pattern| pattern.matches(&file_name)) {
                compile(&source, &source.with_extension("").to_string_lossy().replace('/', "-"))?;
            }
        }
    }
    compile(driver, "driver").map(drop)
}

fn compile_rust(project: &Project, scratch: &Path, driver: &Path, modules: &Path, library: &Path) -> Result<()> {
    fs::copy(driver, scratch.join("lib.rs"))?;
    output(
        command!("cargo", "build", "--quiet", "--release", "--target", RUST_TARGET, "--target-dir", "target")
            .env("RUSTFLAGS", format!("{RUSTC_FLAGS} {}", project.flags.join(" ")))
            .current_dir(scratch),
    )?;
    let built = scratch.join("target").join(RUST_TARGET).join("release");
    for module in entries(&built.join("deps"))?.iter().filter(|file| file.extension().is_some_and(|end| end == "bc")) {
        fs::rename(module, modules.join(module.file_name().unwrap_or_default()))?;
    }
    Ok(fs::rename(built.join("libdriver.a"), library)?)
}
