//! irmill beside `opt-22`: the same modules, the same pipeline text, one core each.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::process::{cpu_seconds, entries, median, output};
use crate::{command, programs};

const START: &str = "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,correlated-propagation,\
                     simplifycfg,tailcallelim,loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion)";
const END: &str = "instcombine<no-verify-fixpoint>,simplifycfg,adce";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Pipeline {
    None,
    Scalar,
    Five,
    #[value(name = "O2")]
    O2,
}

impl Pipeline {
    /// In the spelling that both optimizers take.
    fn text(self) -> String {
        match self {
            Self::None => "no-op-module".to_owned(),
            Self::Scalar => format!("function({START},{END})"),
            Self::Five => format!("function({START},loop-vectorize,slp-vectorizer,{END})"),
            Self::O2 => "default<O2>".to_owned(),
        }
    }
}

#[derive(clap::Args)]
pub struct Options {
    /// A folder made by `corpus`
    corpus: PathBuf,
    /// Only these projects
    projects: Vec<String>,
    #[arg(long, value_enum, default_value = "five")]
    pipeline: Pipeline,
    /// Also build and run both outputs, and check what irmill's prints
    #[arg(long)]
    programs: bool,
}

/// Prints a Markdown table. Speed-ups are the peer's time over irmill's; the other ratios are irmill's over the peer's.
pub fn compare(irmill: &Path, options: &Options) -> Result<()> {
    let columns = ["From archive", "From files", "`opt` per file", "Instructions", "Run time", "Code size"];
    let columns = &columns[..if options.programs { 6 } else { 4 }];
    println!("| Project | {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len()));
    let mut rows = Vec::new();
    for project in entries(&options.corpus.canonicalize()?.join("ir"))? {
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        if options.projects.is_empty() || options.projects.iter().any(|wanted| *wanted == name) {
            let row = measure(irmill, &project, options)?;
            print_row(&name, &row);
            rows.push(row);
        }
    }
    ensure!(!rows.is_empty(), "no such project in {}", options.corpus.display());
    let mean = |column: usize| (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp();
    print_row("**Geometric mean**", &(0..columns.len()).map(mean).collect::<Vec<_>>());
    Ok(())
}

fn print_row(name: &str, row: &[f64]) {
    let (speed_ups, ratios) = row.split_at(3);
    let cells =
        speed_ups.iter().map(|times| format!("{times:.1}x")).chain(ratios.iter().map(|ratio| format!("{ratio:.3}")));
    println!("| {name} | {} |", cells.collect::<Vec<_>>().join(" | "));
}

fn measure(irmill: &Path, project: &Path, options: &Options) -> Result<Vec<f64>> {
    let (scratch, passes, modules) = (tempfile::tempdir()?, options.pipeline.text(), entries(project)?);
    let [archive, ours, theirs, single] = ["in.irm", "ours", "theirs", "single"].map(|name| scratch.path().join(name));
    let flag = format!("-passes={passes}");
    let each_file = |words: &[&std::ffi::OsStr], folder: &Path| -> Result<f64> {
        fs::create_dir_all(folder)?;
        let target = |module: &Path| folder.join(module.file_name().unwrap_or_default());
        modules
            .iter()
            .map(|module| {
                cpu_seconds(command!(words[0]).args(&words[1..]).arg(&flag).arg(module).arg("-o").arg(target(module)))
            })
            .sum()
    };
    let run = |input: &Path, out: &Path| {
        median(|| cpu_seconds(command!(irmill, "run", input, "--passes", &passes, "-j", "1", "--no-cache", "-o", out)))
    };

    let start_up = median(|| cpu_seconds(command!("opt-22", "/dev/null", "-o", "/dev/null")))?;
    let peer_whole = each_file(&["opt-22".as_ref(), "-disable-verify".as_ref()], &theirs)?;
    let peer = peer_whole - start_up * modules.len() as f64;
    output(command!(irmill, "pack", project, "-o", &archive))?;
    let mut row = vec![
        peer / run(&archive, &scratch.path().join("out.irm"))?,
        peer / run(project, &ours)?,
        peer_whole / each_file(&[irmill.as_ref(), "opt".as_ref()], &single)?,
        instruction_count(&ours)? / instruction_count(&theirs)?,
    ];
    if options.programs {
        row.extend(programs::compare(project, &ours, &theirs)?);
    }
    Ok(row)
}

/// As LLVM prints them, which also has it verify each module.
fn instruction_count(folder: &Path) -> Result<f64> {
    let is_instruction = |line: &&[u8]| matches!(line, [b' ', b' ', b'%' | b'a'..=b'z', ..]);
    let count = |module| {
        Ok(output(command!("opt-22", "-S", module))?.split(|&byte| byte == b'\n').filter(is_instruction).count() as f64)
    };
    entries(folder)?.into_iter().map(count).sum()
}
