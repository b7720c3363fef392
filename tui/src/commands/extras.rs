//! What an installed binary brings along: the sample corpus, shell completions and man pages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use irmill_daemon::{Failure, shown};

use super::{Outcome, write_output};
use crate::terminal;

macro_rules! sample {
    ($($name:literal),*) => { &[$(($name, include_bytes!(concat!("../../../corpora/sample/", $name)))),*] };
}

const SAMPLE: &[(&str, &[u8])] = sample!("image.bc", "ledger.bc", "orbits.bc", "scanner.ll");

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the sample corpus into a folder
    Sample { folder: PathBuf },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write a man page for each command into a folder
    Man { folder: PathBuf },
}

pub fn run(command: &Command, mut program: clap::Command) -> Outcome {
    match command {
        Command::Sample { folder } => write_sample(folder)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut program, "irmill", &mut script);
            terminal::write_out(&script)?;
        }
        Command::Man { folder } => {
            let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(program, folder));
            written.map_err(|error| Failure::at(folder, error))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn write_sample(folder: &Path) -> Result<(), Failure> {
    let is_taken = |&&(name, content): &&(&str, &[u8])| {
        let path = folder.join(name);
        path.symlink_metadata().is_ok() && !(path.is_file() && fs::read(path).is_ok_and(|present| present == content))
    };
    if let Some((name, _)) = SAMPLE.iter().find(is_taken) {
        return Err(Failure::at(&folder.join(name), "this file is not the sample's, and is left as it is"));
    }
    fs::create_dir_all(folder).map_err(|error| Failure::at(folder, error))?;
    SAMPLE.iter().try_for_each(|(name, content)| write_output(&folder.join(name), content))?;
    terminal::tell(&format!("Wrote {} modules into {}\n", SAMPLE.len(), shown(folder)));
    Ok(())
}
