//! `irmill ls`

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;

use irmill_archive::Archive;
use irmill_daemon::Failure;

use super::Outcome;
use super::batch::Selection;
use crate::render::units::{counted, grouped};
use crate::terminal::{self, HEADING};

/// List an archive's modules, each with its functions, instructions and bytes
#[derive(clap::Args)]
pub struct Args {
    /// The archive to read
    #[arg(value_name = "X.irm")]
    archive: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
}

#[derive(serde::Serialize)]
struct Row {
    module: String,
    functions: u64,
    instructions: u64,
    bytes: u64,
}

pub fn run(args: &Args) -> Outcome {
    let filter = args.selection.filter()?;
    let archive = Archive::open_some(&args.archive, |name| filter.takes(OsStr::from_bytes(name).as_ref()));
    let archive = archive.map_err(|error| Failure::at(&args.archive, error))?;
    let rows: Vec<Row> = Vec::from_iter(archive.entries().iter().map(|entry| Row {
        module: irmill_ir::printable(&entry.name),
        functions: entry.functions,
        instructions: entry.instructions,
        bytes: entry.extent.len,
    }));
    terminal::show(&if args.json { terminal::json(&rows) } else { table(&rows, io::stdout().is_terminal()) })?;
    Ok(ExitCode::SUCCESS)
}

/// A pipe gets one line for each module, with plain numbers, and nothing else.
fn table(rows: &[Row], for_people: bool) -> String {
    let total = counted(rows.len() as u64, "module");
    let width = rows.iter().map(|row| row.module.chars().count()).fold(total.len(), usize::max).min(100);
    let line = |name: &str, [functions, instructions, bytes]: [String; 3]| {
        format!("{name:width$}  {functions:>9}  {instructions:>12}  {bytes:>13}")
    };
    let numbers = |row: &Row| [row.functions, row.instructions, row.bytes];
    let spell = if for_people { grouped } else { |number: u64| number.to_string() };
    let lines: String = rows.iter().map(|row| line(&row.module, numbers(row).map(spell)) + "\n").collect();
    if !for_people {
        return lines;
    }
    let header = line("module", ["functions", "instructions", "bytes"].map(String::from));
    let sum = |column: usize| grouped(rows.iter().map(|row| numbers(row)[column]).fold(0, u64::saturating_add));
    format!("{HEADING}{header}{HEADING:#}\n{lines}{HEADING}{}{HEADING:#}\n", line(&total, [0, 1, 2].map(sum)))
}
