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

const MOST_SECONDS: u32 = 20;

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
        let program = language.compile(&before, false)?;
        trial.expected = Some(match trial.source {
            Source::Csmith => match run(&program, 1) {
                Ok(printed) => printed,
                Err(_) => return Ok(None),
            },
            _ => run(&program, MOST_SECONDS)?,
        });
        Ok(Some(trial))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `Ok` holds a note if the code generator got a right module wrong.
    pub fn judge(&self, irmill: &Path, pipeline: &str, is_checked: bool) -> Result<Option<String>> {
        let (before, after) = (self.path("before.bc"), self.path("after.bc"));
        output(command!(irmill, "opt", "-verify-each", "-passes", pipeline, &before, "-o", &after))?;
        // Invalid debug information is only a warning.
        let verified = command!("opt-22", "-passes=verify", "-disable-output", &after).output()?;
        let complaint = String::from_utf8_lossy(&verified.stderr);
        ensure!(verified.status.success() && complaint.is_empty(), "{complaint}");
        let note = match &self.expected {
            Some(expected) => self.judge_by_running(&after, pipeline.starts_with("default<"), expected)?,
            None => None,
        };
        if is_checked || self.expected.is_none() || note.is_some() {
            let checked = command!(irmill, "check", "-j1", &before, &after).output()?;
            let said = [checked.stdout, checked.stderr].concat();
            ensure!(checked.status.success(), "{}", String::from_utf8_lossy(&said));
        }
        Ok(note)
    }

    /// Debug information means nothing to what a module does. So if a valid module compiles with it, and runs right
    /// once LLVM has stripped it, the code generator is at fault. That of LLVM 22 is, at `-O0`: where a landing pad
    /// starts with a debug record of a stack slot, it puts the pad's reloads before the label that the unwinder jumps
    /// to.
    fn judge_by_running(&self, module: &Path, is_lowered: bool, expected: &[u8]) -> Result<Option<String>> {
        let (language, stripped) = (self.source.language(), self.path("stripped.bc"));
        let Err(fault) = prints(&language.compile(module, is_lowered)?, expected) else { return Ok(None) };
        if !has_debug_records(module)? {
            return Err(fault);
        }
        output(command!("opt-22", "-strip-debug", module, "-o", &stripped))?;
        prints(&language.compile(&stripped, is_lowered)?, expected)?;
        Ok(Some(format!("right without its debug information, which misleads the code generator: {fault:#}")))
    }

    /// Halves a file of many programs for as long as a half still fails. `None` if none does.
    pub fn isolate(&self, judge: &dyn Fn(&Self) -> Result<Option<String>>) -> Result<Option<(Self, anyhow::Error)>> {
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

fn run(program: &Path, seconds: u32) -> Result<Vec<u8>> {
    output(command!("timeout", seconds.to_string(), program))
}

fn prints(program: &Path, expected: &[u8]) -> Result<()> {
    let printed = run(program, MOST_SECONDS)?;
    let mut lines = printed.split(|&byte| byte == b'\n').zip(expected.split(|&byte| byte == b'\n'));
    let wrong = lines.find(|(ours, theirs)| ours != theirs).map(|(ours, _)| String::from_utf8_lossy(ours));
    ensure!(printed == expected, "it prints something else: {}", wrong.unwrap_or_default());
    Ok(())
}

fn has_debug_records(module: &Path) -> Result<bool> {
    Ok(String::from_utf8_lossy(&output(command!("opt-22", "-S", module))?).contains("#dbg_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pad prints `%kept`, which it must reload from the stack. `RECORD` follows its `landingpad`.
    const RELOADING_PAD: &str = r#"
        target triple = "x86_64-pc-linux-gnu"
        @_ZTIi = external constant ptr
        declare ptr @__cxa_allocate_exception(i64)
        declare void @__cxa_throw(ptr, ptr, ptr)
        declare i32 @__gxx_personality_v0(...)
        declare i32 @putchar(i32)
        define i32 @main() sspreq personality ptr @__gxx_personality_v0 !dbg !3 {
          %slot = alloca i64
          %kept = call i32 @putchar(i32 97)
          %thrown = call ptr @__cxa_allocate_exception(i64 4)
          invoke void @__cxa_throw(ptr %thrown, ptr @_ZTIi, ptr null) to label %never unwind label %pad
        never:
          unreachable
        pad:
          %caught = landingpad { ptr, i32 } catch ptr null
          RECORD
          call i32 @putchar(i32 %kept), !dbg !5
          switch i32 %kept, label %end [i32 0, label %never]
        end:
          ret i32 0
        }
        !llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug)
        !2 = !DIFile(filename: "a.cpp", directory: "/")
        !3 = distinct !DISubprogram(name: "main", file: !2, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
        !4 = !DILocalVariable(name: "this", scope: !3, type: !DIBasicType(name: "p", size: 64, encoding: DW_ATE_address))
        !5 = !DILocation(line: 1, scope: !3)"#;

    #[test]
    fn only_a_fault_that_goes_with_the_debug_information_is_the_code_generators() {
        let generator = super::super::generators::GENERATORS.iter().find(|one| one.language == Language::Cpp).unwrap();
        let (source, folder) = (Source::Generated(generator, 0..1), tempfile::tempdir().unwrap());
        let trial = Trial { source, seed: 0, flags: Vec::new(), folder, expected: None };
        let judge = |record: &str, expected: &[u8]| {
            fs::write(trial.path("after.ll"), RELOADING_PAD.replace("RECORD", record)).unwrap();
            trial.judge_by_running(&trial.path("after.ll"), true, expected).map(|note| note.is_some()).ok()
        };
        let record = "#dbg_value(ptr %slot, !4, !DIExpression(), !5)";
        assert_eq!([judge("", b"aa"), judge("", b"ab"), judge(record, b"ab")], [Some(false), None, None]);
        // With a note for as long as LLVM has the fault.
        assert!(judge(record, b"aa").is_some());
    }
}
