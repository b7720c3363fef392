//! One file of the campaign: how it is made, how a pipeline's result is judged, and how a fault is narrowed down.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::front_end::Language;
use super::generators::Generator;
use crate::command;
use crate::process::{entries, output};

#[derive(Clone)]
pub enum Source {
    /// The programs with these numbers.
    Generated(&'static Generator, Range<u64>),
    Stress,
    Csmith,
}

impl Source {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Generated(generator, _) => generator.name,
            Self::Stress => "llvm-stress",
            Self::Csmith => "csmith",
        }
    }

    pub fn programs(&self) -> u64 {
        if let Self::Generated(_, numbers) = self { numbers.end - numbers.start } else { 1 }
    }

    fn language(&self) -> Language {
        if let Self::Generated(generator, _) = self { generator.language } else { Language::C }
    }
}

pub struct Trial {
    source: Source,
    seed: u64,
    pub flags: Vec<&'static str>,
    folder: tempfile::TempDir,
    /// What the programs print. A module from llvm-stress cannot be run.
    expected: Option<Vec<u8>>,
}

impl Trial {
    /// Makes `before.bc`. `None` for a program from csmith that runs too long.
    pub fn new(source: Source, seed: u64) -> Result<Option<Self>> {
        let (language, folder, seed_text) = (source.language(), tempfile::tempdir()?, seed.to_string());
        let mut trial = Self { source, seed, flags: Vec::new(), folder, expected: None };
        let (file, before) = (trial.path(language.source_name()), trial.path("before.bc"));
        match &trial.source {
            Source::Stress => {
                let (text, size) = (trial.path("source.ll"), (20 + seed % 200).to_string());
                output(command!("llvm-stress-22", "-size", size, "-seed", &seed_text, "-o", &text))?;
                output(command!("opt-22", "-mtriple=x86_64-linux-gnu", "-mcpu=x86-64-v3", &text, "-o", &before))?;
                return Ok(Some(trial));
            }
            Source::Generated(generator, numbers) => fs::write(&file, generator.file(numbers.clone()))?,
            Source::Csmith => {
                let styles = [&[][..], &["--no-volatiles"], &["--no-volatiles", "--no-pointers", "--no-unions"]];
                let mut csmith = std::process::Command::new("csmith");
                csmith.args(["--max-funcs", "5", "--seed", &seed_text, "-o"]).arg(&file);
                output(csmith.args(styles[(seed % 3) as usize]).current_dir(&trial.folder))?;
            }
        }
        // The pipelines are drawn from the seed itself.
        trial.flags = language.flags(&mut Rng::with_seed(!seed));
        language.emit_ir(&file, &trial.flags, &before)?;
        trial.expected = Some(match trial.source {
            Source::Csmith => match language.execute(&before, false, 1) {
                Ok(printed) => printed,
                Err(_) => return Ok(None),
            },
            _ => language.execute(&before, false, 20)?,
        });
        Ok(Some(trial))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn judge(&self, irmill: &Path, pipeline: &str, is_checked: bool) -> Result<()> {
        let (before, after) = (self.path("before.bc"), self.path("after.bc"));
        output(command!(irmill, "opt", "-verify-each", "-passes", pipeline, &before, "-o", &after))?;
        // Invalid debug information is only a warning.
        let verified = command!("opt-22", "-passes=verify", "-disable-output", &after).output()?;
        let complaint = String::from_utf8_lossy(&verified.stderr);
        ensure!(verified.status.success() && complaint.is_empty(), "{complaint}");
        if let Some(expected) = &self.expected {
            let printed = self.source.language().execute(&after, pipeline.starts_with("default<"), 20)?;
            let mut lines = printed.split(|&byte| byte == b'\n').zip(expected.split(|&byte| byte == b'\n'));
            let wrong = lines.find(|(ours, theirs)| ours != theirs).map(|(ours, _)| String::from_utf8_lossy(ours));
            ensure!(printed == *expected, "it prints something else: {}", wrong.unwrap_or_default());
        }
        if is_checked || self.expected.is_none() {
            let checked = command!(irmill, "check", "-j1", &before, &after).output()?;
            let said = [checked.stdout, checked.stderr].concat();
            ensure!(checked.status.success(), "{}", String::from_utf8_lossy(&said));
        }
        Ok(())
    }

    /// Halves a file of many programs for as long as a half still fails. `None` if none does.
    pub fn isolate(&self, judge: &dyn Fn(&Self) -> Result<()>) -> Result<Option<(Self, anyhow::Error)>> {
        let Source::Generated(generator, numbers) = &self.source else { return Ok(None) };
        if self.source.programs() == 1 {
            return Ok(None);
        }
        let middle = numbers.start.midpoint(numbers.end);
        for half in [numbers.start..middle, middle..numbers.end] {
            let Some(trial) = Self::new(Source::Generated(generator, half), self.seed)? else { continue };
            if let Err(fault) = judge(&trial) {
                return Ok(trial.isolate(judge)?.or(Some((trial, fault))));
            }
        }
        Ok(None)
    }

    /// Copies the files to a folder below `root`.
    pub fn keep(&self, root: &Path) -> Result<PathBuf> {
        let number = if let Source::Generated(_, numbers) = &self.source { numbers.start } else { self.seed };
        let kept = root.join(format!("{}-{number}", self.source.kind()));
        fs::create_dir_all(&kept)?;
        for file in entries(self.folder.path())? {
            fs::copy(&file, kept.join(file.file_name().context("a file has a name")?))?;
        }
        Ok(kept)
    }
}
