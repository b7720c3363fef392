//! Checks the vectorizer against measurement: the same small loops, built by irmill and by its peers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::command;
use crate::everyday::LLC_FLAGS;
use crate::everyday::Timed;
use crate::process::{entries, geometric_mean, output};

const COMMON_FLAGS: [&str; 4] = ["-march=x86-64-v3", "-fPIC", "-fno-semantic-interposition", "-w"];
/// The first line of a source may give flags of its own after this.
const OWN_FLAGS: &str = "// flags: ";

#[derive(clap::Args)]
pub struct Options {
    /// Only the kernels whose names hold one of these
    filters: Vec<String>,
    /// The pipeline that irmill runs
    #[arg(long, default_value = "default<O2>")]
    passes: String,
    /// How often each build of a kernel is timed; with 0, irmill's builds are only checked
    #[arg(long, default_value_t = 400)]
    rounds: u32,
    /// The folder that holds `kernels` and `drivers`
    #[arg(long, default_value = "corpora")]
    corpora: PathBuf,
    /// Leave the IR and the objects in this folder
    #[arg(long)]
    keep: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
enum Build {
    /// Unoptimized. The others must give its results.
    Reference,
    Irmill,
    /// The same pipeline, with no vectors allowed.
    Scalar,
    Opt,
    Gcc,
}

const BUILDS: [Build; 5] = [Build::Reference, Build::Irmill, Build::Scalar, Build::Opt, Build::Gcc];

struct Source {
    path: PathBuf,
    /// The file's stem.
    kind: String,
    flags: Vec<String>,
    kernels: Vec<String>,
}

pub fn compare(irmill: &Path, options: &Options) -> Result<()> {
    let (sources, scratch) = (sources(&options.corpora, &options.filters)?, tempfile::tempdir()?);
    let work = options.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(work)?;
    let mut libraries = Vec::new();
    for &build in &BUILDS[..if options.rounds == 0 { 3 } else { BUILDS.len() }] {
        let objects = sources.iter().map(|source| compile(irmill, options, source, build, work));
        let (objects, library) = (objects.collect::<Result<Vec<_>>>()?, work.join(format!("{build:?}.so")));
        output(command!("clang-22", "-shared", "-o", &library).args(objects).arg("-lm"))?;
        libraries.push(library);
    }
    let driver = work.join("kernels");
    output(command!("clang-22", "-O1", options.corpora.join("drivers/kernels.c"), "-o", &driver, "-ldl"))?;
    let names = sources.iter().flat_map(|source| &source.kernels);
    let printed = output(command!(driver, options.rounds.to_string()).args(libraries).arg("--").args(names))?;
    let printed = String::from_utf8(printed)?;
    if options.rounds > 0 {
        print_table(&sources, &printed)?;
    }
    println!("All {} kernels give the right results.", printed.lines().count());
    Ok(())
}

/// Builds each file with each of these `opt`s, and times its kernels.
pub fn time_with<const N: usize>(
    corpora: &Path,
    work: &Path,
    opts: impl Fn() -> [(&'static str, Command); N],
) -> Result<Vec<Timed>> {
    let (driver, mut all) = (work.join("kernels"), Vec::new());
    output(command!("clang-22", "-O1", corpora.join("drivers/kernels.c"), "-o", &driver, "-ldl"))?;
    for source in sources(corpora, &[])? {
        let file = |label: &str, extension: &str| work.join(format!("{}-{label}.{extension}", source.kind));
        let front_end = |flags: &str, target| {
            output(
                command!("clang-22", &source.path, "-o", target)
                    .args(COMMON_FLAGS)
                    .args(&source.flags)
                    .args(flags.split(' ')),
            )
        };
        let (mut modules, mut libraries) = (Vec::new(), vec![file("reference", "so")]);
        front_end("-O0 -shared -lm", file("reference", "so"))?;
        front_end("-O2 -c -emit-llvm -Xclang -disable-llvm-passes", file("in", "bc"))?;
        for (label, mut opt) in opts() {
            let [module, object, library] = ["bc", "o", "so"].map(|extension| file(label, extension));
            output(opt.arg(file("in", "bc")).arg("-o").arg(&module))?;
            output(command!("llc-22", &module, "-o", &object).args(LLC_FLAGS.split(' ')))?;
            output(command!("clang-22", "-shared", "-o", &library, object, "-lm"))?;
            modules.push(module);
            libraries.push(library);
        }
        let printed =
            String::from_utf8(output(command!(&driver, "60").args(libraries).arg("--").args(&source.kernels))?)?;
        let times =
            printed.lines().map(|line| line.split(' ').skip(1).map(str::parse).collect::<Result<Vec<f64>, _>>());
        all.push(Timed {
            modules,
            times: source.kernels.iter().cloned().zip(times.collect::<Result<Vec<_>, _>>()?).collect(),
        });
    }
    Ok(all)
}

fn sources(corpora: &Path, filters: &[String]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in entries(&corpora.join("kernels"))? {
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let name = |line: &str| {
            let rest = line.trim_start_matches("RESTRICT_").strip_prefix("KERNEL(")?;
            Some(rest.split_once(',')?.0.to_owned())
        };
        let is_wanted = |name: &String| filters.is_empty() || filters.iter().any(|part| name.contains(part));
        let kernels: Vec<String> = text.lines().filter_map(name).filter(is_wanted).collect();
        let flags = text.lines().next().and_then(|line| line.strip_prefix(OWN_FLAGS)).unwrap_or_default();
        let (flags, kind) =
            (flags.split_whitespace().map(String::from).collect(), path.file_stem().unwrap_or_default());
        sources.push(Source { kind: kind.display().to_string(), path, flags, kernels });
    }
    sources.retain(|source| !source.kernels.is_empty());
    ensure!(!sources.is_empty(), "no kernel in {} has such a name", corpora.join("kernels").display());
    Ok(sources)
}

/// Returns the object. irmill and opt-22 start from the same IR and share a code generator. All builds align their
/// functions and loops alike, since where a small loop happens to lie can halve its speed.
fn compile(irmill: &Path, options: &Options, source: &Source, build: Build, work: &Path) -> Result<PathBuf> {
    let file = |extension| work.join(format!("{}-{build:?}.{extension}", source.kind));
    let (input, optimized, object) = (file("in.ll"), file("ll"), file("o"));
    let front_end = |compiler, flags: &str, target| {
        let flags = flags.split_whitespace();
        output(command!(compiler, &source.path, "-o", target).args(COMMON_FLAGS).args(&source.flags).args(flags))
    };
    let emit_ir =
        |more| front_end("clang-22", &format!("-O2 -S -emit-llvm -Xclang -disable-llvm-passes {more}"), &input);
    let run_irmill = || output(command!(irmill, "opt", "-S", "--passes", &options.passes, &input));
    let text = match build {
        Build::Reference => return front_end("clang-22", "-O0 -c", &object).map(|_| object.clone()),
        Build::Gcc => return front_end("gcc", "-O3 -c -falign-loops=64", &object).map(|_| object.clone()),
        Build::Irmill => emit_ir("").and_then(|_| run_irmill())?,
        Build::Scalar => emit_ir("-mno-implicit-float").and_then(|_| run_irmill())?,
        Build::Opt => emit_ir("").and_then(|_| output(command!("opt-22", "-S", "-O2", &input)))?,
    };
    // The code generator is to be as free as for the others. An attribute group may not be left empty.
    fs::write(&optimized, String::from_utf8(text)?.replace(" noimplicitfloat", " \"scalar\""))?;
    let flags = ["-O2", "-filetype=obj", "-relocation-model=pic", "-x86-experimental-pref-innermost-loop-alignment=6"];
    output(command!("llc-22", &optimized, "-o", &object, "-align-all-functions=6").args(flags))?;
    Ok(object)
}

fn print_table(sources: &[Source], printed: &str) -> Result<()> {
    println!("| Kind | Kernel | irmill, ns | Speed over scalar | over `opt-22 -O2` | over `gcc -O3` |");
    println!("|---|---|--:|--:|--:|--:|");
    let kernels = sources.iter().flat_map(|source| source.kernels.iter().map(|name| (&source.kind, name)));
    let mut rows: Vec<[f64; 3]> = Vec::new();
    for ((kind, name), line) in kernels.zip(printed.lines()) {
        let times: Vec<f64> = line.split(' ').skip(1).map(str::parse).collect::<Result<_, _>>()?;
        let [ours, others @ ..]: [f64; 4] = times.try_into().ok().context("a time is missing")?;
        let speeds @ [scalar, opt, gcc] = others.map(|theirs| theirs / ours);
        println!("| {kind} | `{name}` | {ours:.0} | {scalar:.2} | {opt:.2} | {gcc:.2} |");
        rows.push(speeds);
    }
    let column = |index: usize| rows.iter().map(move |row| row[index]);
    let [scalar, opt, gcc] = [0, 1, 2].map(|index| geometric_mean(column(index)));
    println!("| | **Geometric mean** | | **{scalar:.2}** | **{opt:.2}** | **{gcc:.2}** |");
    let [scalar, opt, gcc] = [0, 1, 2].map(|index| column(index).fold(f64::INFINITY, f64::min));
    println!("| | Least | | {scalar:.2} | {opt:.2} | {gcc:.2} |\n");
    Ok(())
}
