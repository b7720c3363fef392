//! irmill beside `opt-22`, project by project: the same modules, the same pipeline text, one core each.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use regex_lite::Regex;

use crate::llvm::{self, Pipeline};
use crate::process::{cpu_seconds, entries, geometric_mean, median, output};
use crate::{command, programs};

/// The columns that a table starts with, after the project's name.
pub const SPEED_UPS: [&str; 3] = ["From archive", "From files", "`opt` per file"];
const RATIOS: [&str; 3] = ["Instructions", "Run time", "Code size"];
/// It takes the lanes of a vector, and their type. Loads and stores do not count: a copy is no hit.
const VECTOR_ARITHMETIC: &str =
    r"\b(?:phi|f?add|f?sub|f?mul|fdiv|and|or|xor|shl|[al]shr|[if]cmp|call) [a-z ]*<(\d+) x (\w+)>";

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

struct Row {
    /// The speed-ups, and then the ratios.
    figures: Vec<f64>,
    /// irmill's, and the peer's.
    wide_functions: [usize; 2],
}

#[derive(Default)]
struct Output {
    instructions: usize,
    /// Those with arithmetic on vectors of 256 bits or more.
    wide_functions: usize,
}

/// Prints a Markdown table. Speed-ups are the peer's time over irmill's; the other ratios are irmill's over the peer's.
pub fn compare(irmill: &Path, options: &Options) -> Result<()> {
    let columns = [&SPEED_UPS[..], &RATIOS[..if options.programs { 3 } else { 1 }]].concat();
    println!("| `{}` | {} | 256-bit functions |", options.pipeline.name(), columns.join(" | "));
    println!("|---|{}", "--:|".repeat(columns.len() + 1));
    let mut rows = Vec::new();
    for project in entries(&options.corpus.canonicalize()?.join("ir"))? {
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        if options.projects.is_empty() || options.projects.iter().any(|wanted| *wanted == name) {
            let row = measure(irmill, &project, options)?;
            println!("| {name} | {} |", row.cells().join(" | "));
            rows.push(row);
        }
    }
    ensure!(!rows.is_empty(), "no such project in {}", options.corpus.display());
    let all = Row {
        figures: (0..columns.len()).map(|column| geometric_mean(rows.iter().map(|row| row.figures[column]))).collect(),
        wide_functions: [0, 1].map(|side| rows.iter().map(|row| row.wide_functions[side]).sum()),
    };
    println!("| **All** | **{}** |", all.cells().join("** | **"));
    Ok(())
}

impl Row {
    fn cells(&self) -> Vec<String> {
        let ((speed_ups, ratios), [ours, theirs]) = (self.figures.split_at(SPEED_UPS.len()), self.wide_functions);
        let speed_ups = speed_ups.iter().map(|times| format!("{times:.1}x"));
        speed_ups
            .chain(ratios.iter().map(|ratio| format!("{ratio:.2}")))
            .chain([format!("{ours} / {theirs}")])
            .collect()
    }
}

fn measure(irmill: &Path, project: &Path, options: &Options) -> Result<Row> {
    let (scratch, passes) = (tempfile::tempdir()?, options.pipeline.text());
    let [archive, ours, theirs, single] = ["in.irm", "ours", "theirs", "single"].map(|name| scratch.path().join(name));
    let run = |input: &Path, out: &Path| {
        median(|| cpu_seconds(command!(irmill, "run", input, "--passes", &passes, "-j", "1", "--no-cache", "-o", out)))
    };
    let irmill_opt = || {
        let mut opt = Command::new(irmill);
        opt.arg("opt");
        opt
    };

    let peer = llvm::optimize(options.pipeline, project, &theirs)?;
    output(command!(irmill, "pack", project, "-o", &archive))?;
    let mut figures = vec![
        peer.net / run(&archive, &scratch.path().join("out.irm"))?,
        peer.net / run(project, &ours)?,
        peer.whole / llvm::time_each(irmill_opt, options.pipeline, project, &single)?,
    ];
    let outputs = [describe(&ours)?, describe(&theirs)?];
    figures.push(outputs[0].instructions as f64 / outputs[1].instructions as f64);
    if options.programs {
        figures.extend(programs::compare(project, &ours, &theirs)?);
    }
    Ok(Row { figures, wide_functions: outputs.map(|output| output.wide_functions) })
}

/// From the text that LLVM prints, which also has it verify each module.
fn describe(folder: &Path) -> Result<Output> {
    let (arithmetic, mut found) = (Regex::new(VECTOR_ARITHMETIC)?, Output::default());
    let is_instruction = |line: &&str| matches!(line.as_bytes(), [b' ', b' ', b'%' | b'a'..=b'z', ..]);
    let is_wide = |line: &str| {
        line.contains('<') && arithmetic.captures(line).is_some_and(|vector| bits(&vector[1], &vector[2]) >= 256)
    };
    for module in entries(folder)? {
        let text = String::from_utf8(output(command!("opt-22", "-S", module))?)?;
        for function in text.split("\ndefine ").skip(1) {
            let instructions = || function.lines().filter(is_instruction);
            found.instructions += instructions().count();
            found.wide_functions += usize::from(instructions().any(is_wide));
        }
    }
    Ok(found)
}

fn bits(lanes: &str, lane: &str) -> u32 {
    let width = match lane {
        "i8" => 8,
        "i16" => 16,
        "i32" | "float" => 32,
        "i64" | "double" => 64,
        _ => 0,
    };
    width * lanes.parse().unwrap_or(0)
}
