//! irmill in the place of one run of a compiler. Whatever goes wrong here, the compiler then runs as it was asked to.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use irmill_ir::printable;
use irmill_passes::{Optimizer, Pipeline};

use super::unit::Unit;
use super::{FOLDER, LINKS, PROGRAM, TASK_FILE, clang, rustc, shell_status};
use crate::json::without_byte_order_mark;
use crate::{Failure, Format, JobSpec, contain, load, shown};

/// A response file may name others, and so itself.
const MOST_RESPONSE_FILES: usize = 1000;
const SOURCE_EXTENSIONS: [&str; 10] = ["c", "cc", "cp", "cpp", "cxx", "c++", "C", "CPP", "i", "ii"];
pub(super) const BUILT_BY_GCC: &str = "it is compiled by GCC, which makes no LLVM IR; build it with clang";

/// A compiler, as the build has called it.
pub(super) struct Call {
    pub program: PathBuf,
    /// What it is told its own name is.
    pub name: OsString,
    pub arguments: Vec<OsString>,
    pub folder: PathBuf,
    pub session: PathBuf,
}

/// `words` are the compiler's path, and then all its arguments from the zeroth. Returns its exit status.
pub fn stand_in(words: &[OsString]) -> Result<u8, Failure> {
    let (Some(session), [program, name, arguments @ ..]) = (std::env::var_os(FOLDER), words) else {
        return Err(Failure::new("this command is a part of `irmill capture` and `irmill build`"));
    };
    let (program, name, arguments) = (program.into(), name.clone(), arguments.to_vec());
    let call = Call { program, name, arguments, folder: ".".into(), session: session.into() };
    // A program that the build has started may outlive the session.
    let task = fs::read(call.session.join(TASK_FILE)).ok().and_then(|task| serde_json::from_slice(&task).ok());
    let Some(task) = task else { return call.hand_over() };
    match (std::env::var(LINKS), call.program.file_name().and_then(OsStr::to_str)) {
        (Ok(backend), _) => rustc::link(call, &task, &backend),
        (_, Some("rustc")) => rustc::compile(&call, &task),
        (_, Some("cc1" | "cc1plus")) => note_gcc(&call),
        _ => clang::compile(&call, &task),
    }
}

fn note_gcc(call: &Call) -> Result<u8, Failure> {
    let is_source = |word: &&OsString| {
        Path::new(word).extension().is_some_and(|extension| SOURCE_EXTENSIONS.iter().any(|known| extension == *known))
    };
    let compiles = !call.arguments.iter().any(|word| word == "-E" || word == "-fsyntax-only");
    let source = call.arguments.iter().find(is_source).filter(|_| compiles);
    match source.and_then(|source| Unit::new(&call.folder, source.as_ref(), None)) {
        Some(unit) => call.leave_to_compiler(unit, BUILT_BY_GCC.into()),
        None => call.hand_over(),
    }
}

impl Call {
    /// The compiler itself, which the hook then leaves alone.
    pub fn command<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Command {
        let mut command = tool(&self.program);
        command.arg0(&self.name).args(arguments).current_dir(&self.folder);
        command
    }

    /// Returns only if the compiler cannot be started.
    pub fn hand_over(&self) -> Result<u8, Failure> {
        Err(Failure::at(&self.program, self.command(&self.arguments).exec()))
    }

    pub fn run(&self, command: &mut Command) -> Result<u8, Failure> {
        command.status().map(shell_status).map_err(|error| Failure::at(&self.program, error))
    }

    /// Runs the compiler as it was called. If that succeeds, `describe` may add to the note of the unit.
    pub fn run_and_note(&self, mut unit: Unit, describe: impl FnOnce(&mut Unit)) -> Result<u8, Failure> {
        let status = self.run(&mut self.command(&self.arguments))?;
        if status == 0 {
            describe(&mut unit);
            unit.note(&self.session)?;
        }
        Ok(status)
    }

    pub fn leave_to_compiler(&self, unit: Unit, obstacle: String) -> Result<u8, Failure> {
        self.run_and_note(unit, |unit| unit.obstacle = Some(obstacle))
    }
}

pub(super) fn tool(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_remove(PROGRAM).env_remove(LINKS);
    command
}

/// Runs a program out of the build's sight. Returns its standard output and standard error, or its first error.
pub(super) fn quietly(command: &mut Command) -> Result<[Vec<u8>; 2], String> {
    let name = shown(Path::new(command.get_program()).file_name().unwrap_or_default().as_ref());
    let output = command.stdin(Stdio::null()).output().map_err(|error| format!("cannot run {name}: {error}"))?;
    if output.status.success() {
        return Ok([output.stdout, output.stderr]);
    }
    let told = String::from_utf8_lossy(&output.stderr);
    let line = told.lines().find(|line| line.contains("error")).or(told.lines().next()).unwrap_or_default();
    Err(format!(
        "{name} failed ({}): {}",
        output.status,
        printable(line.as_bytes()).chars().take(300).collect::<String>()
    ))
}

/// Optimizes the module in a file where it lies. `own` is the configuration that the unit's flags stand for.
pub(super) fn optimize_file(path: &Path, given: Option<&JobSpec>, own: JobSpec) -> Result<(), String> {
    let work = || {
        let spec = given.unwrap_or(&own);
        let mut module = load("the front end's module".as_ref(), &fs::read(path).map_err(Failure::new)?)?;
        let mut optimizer = Optimizer::default();
        match &spec.outside {
            Some(outside) => module = outside.optimize(&module).map_err(Failure::new)?.0,
            None => _ = optimizer.run(&spec.pipeline()?, &mut module).map_err(Failure::new)?,
        }
        // No code generator can do without these passes, which a user's own pipeline may lack.
        if given.is_some_and(|spec| !spec.passes.as_deref().unwrap_or_default().starts_with("default<")) {
            optimizer.run(&Pipeline::parse("default<O0>").map_err(Failure::new)?, &mut module).map_err(Failure::new)?;
        }
        irmill_ir::verify(&module).map_err(|error| Failure::new(format!("the passes left invalid IR: {error}")))?;
        crate::StagedFile::write_whole(path, &Format::Bitcode.encode(&module)).map_err(Failure::new)
    };
    contain(work).map_err(|failure| format!("irmill failed on it: {failure}"))
}

/// Replaces each `@FILE` by the words in that file. As in LLVM, a word that names no file stays.
pub fn expand_response_files(words: &[OsString]) -> Result<Vec<OsString>, Failure> {
    let (mut pending, mut expanded) = (Vec::from_iter(words.iter().rev().cloned()), Vec::new());
    let mut budget = 0..MOST_RESPONSE_FILES;
    while let Some(word) = pending.pop() {
        let path = word.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path)));
        let Some(path) = path.filter(|path| path.exists()) else {
            expanded.push(word);
            continue;
        };
        budget.next().ok_or_else(|| Failure::at(path, "this response file includes itself, or there are too many"))?;
        let text = fs::read(path).map_err(|error| Failure::at(path, error))?;
        let inner =
            split(without_byte_order_mark(&text)).ok_or_else(|| Failure::at(path, "a quotation is not closed"))?;
        pending.extend(inner.into_iter().rev());
    }
    Ok(expanded)
}

/// Words, quoted as for a shell.
pub(super) fn split(text: &[u8]) -> Option<Vec<OsString>> {
    // A shell takes a carriage return for a part of a word.
    let lines = Vec::from_iter(text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)));
    Some(shlex::bytes::split(&lines.join(&b'\n'))?.into_iter().map(OsString::from_vec).collect())
}
