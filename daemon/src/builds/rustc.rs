//! One crate. In a build, rustc is told to run no pass and to leave bitcode where it would leave machine code. That is
//! optimized and compiled where it lies: in a library once rustc has written it, and else on its way to the linker.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use serde::{Deserialize, Serialize};

use super::stand_in::{Call, optimize_file, quietly, tool};
use super::unit::Unit;
use super::{LINKS, PROGRAM, Task, fresh_path};
use crate::outside::find_program;
use crate::{Failure, JobSpec, WirePath};

const NEWEST_LLVM: u32 = 22;
const NO_PASSES: [&str; 4] =
    ["-Cno-prepopulate-passes", "-Cpasses=name-anon-globals", "-Ccodegen-units=1", "-Clto=off"];
/// The flags whose value may be the next word.
#[rustfmt::skip]
const WITH_VALUE: [&str; 29] = [
    "-A", "-C", "-D", "-F", "-L", "-W", "-Z", "-l", "-o", "--allow", "--cap-lints", "--cfg", "--check-cfg", "--codegen",
    "--color", "--crate-name", "--crate-type", "--deny", "--edition", "--emit", "--error-format", "--extern", "--forbid",
    "--json", "--out-dir", "--remap-path-prefix", "--sysroot", "--target", "--warn",
];
const NEEDS_LLVM: [(&str, &str); 7] = [
    ("sanitizer", "a sanitizer"),
    ("instrument-coverage", "coverage"),
    ("profile-generate", "profiling"),
    ("profile-use", "a profile of LLVM's passes"),
    ("profile-sample-use", "a sampled profile"),
    ("passes", "`-C passes`"),
    ("llvm-plugins", "a pass plugin"),
];

/// rustc's arguments, each flag with its value. A source has no flag.
struct Flags(Vec<(String, String)>);

/// How a crate's bitcode becomes machine code.
#[derive(Serialize, Deserialize)]
struct Backend {
    level: String,
    llc: WirePath,
    flags: Vec<String>,
    /// Where a failure of irmill is noted for the crate.
    obstacle: WirePath,
}

pub(super) fn compile(call: &Call, task: &Task) -> Result<u8, Failure> {
    // What a build script gives to rustc is a probe, or a tool of its own.
    let is_below_script = ["NUM_JOBS", "CARGO_CFG_TARGET_OS"].iter().all(|name| std::env::var_os(name).is_some());
    let flags = Flags::parse(&call.arguments).filter(|_| !is_below_script);
    let Some((unit, flags)) = flags.and_then(|flags| Some((flags.unit()?, flags))) else { return call.hand_over() };
    match task {
        _ if unit.is_tool => call.run_and_note(unit, |_| {}),
        Task::Capture => call.run_and_note(unit, |unit| capture(call, &flags, unit)),
        Task::Optimize(given) => build(call, &flags, given.as_deref(), unit),
    }
}

fn capture(call: &Call, flags: &Flags, unit: &mut Unit) {
    let module = fresh_path(&call.session, "bc");
    let mut words = flags.without_passes(true, &["--emit", "--out-dir", "-o", "--json", "--error-format"]);
    words.extend(
        ["--emit=llvm-bc", "--cap-lints=allow"]
            .into_iter()
            .take(1 + usize::from(!flags.has("--cap-lints")))
            .map(String::from),
    );
    match check_version(call).and_then(|()| quietly(call.command(words).arg("-o").arg(&module))) {
        Ok(_) => unit.module = Some(WirePath(module)),
        Err(obstacle) => unit.obstacle = Some(obstacle),
    }
}

fn build(call: &Call, flags: &Flags, given: Option<&JobSpec>, mut unit: Unit) -> Result<u8, Failure> {
    let optimizes = given.is_some_and(|spec| spec.passes.as_deref() != Some("default<O0>"));
    let prepared = flags.backend(call, optimizes).and_then(|backend| Ok((flags.libraries(call)?, backend)));
    let (libraries, backend) = match prepared {
        Ok(prepared) => prepared,
        Err(obstacle) => return call.leave_to_compiler(unit, obstacle),
    };
    let mut rustc = call.command(flags.without_passes(optimizes, &[]));
    rustc.arg("-Clinker-plugin-lto").env(LINKS, serde_json::to_string(&backend).expect("plain data"));
    let status = call.run(rustc.envs(std::env::var_os(PROGRAM).map(|program| (PROGRAM, program))))?;
    if status == 0 {
        for library in libraries {
            backend.finish_library(&library, given, &call.session).map_err(|cause| Failure::at(&library, cause))?;
        }
        unit.obstacle = fs::read_to_string(&backend.obstacle.0).ok();
        unit.note(&call.session)?;
    }
    Ok(status)
}

/// Stands in for any program that rustc starts, and compiles the bitcode among its arguments.
pub(super) fn link(mut call: Call, task: &Task, backend: &str) -> Result<u8, Failure> {
    let (Task::Optimize(given), Ok(backend)) = (task, serde_json::from_str::<Backend>(backend)) else {
        return call.hand_over();
    };
    // Says whether the linker is to see the word. Its plugin would have nothing to do, and may be missing.
    let take = |word: &[u8]| -> Result<bool, Failure> {
        let path = Path::new(OsStr::from_bytes(word));
        if word.ends_with(b".rcgu.o") && fs::read(path).is_ok_and(|bytes| irmill_bitcode::is_bitcode(&bytes)) {
            backend.finish(path, given.as_deref()).map_err(|cause| Failure::at(path, cause))?;
        }
        Ok(!word.starts_with(b"-Wl,-plugin-opt") && !word.starts_with(b"-plugin-opt"))
    };
    for word in std::mem::take(&mut call.arguments) {
        // A long list comes in a file, one word to a line, with a backslash before each space.
        let list = word.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path)));
        if let Some((path, Ok(text))) =
            list.filter(|path| path.ends_with("linker-arguments")).map(|path| (path, fs::read_to_string(path)))
        {
            let mut kept = String::new();
            for line in text.lines() {
                if take(line.replace("\\ ", " ").replace("\\\\", "\\").as_bytes())? {
                    kept.extend([line, "\n"]);
                }
            }
            fs::write(path, kept).map_err(|error| Failure::at(path, error))?;
        }
        if take(word.as_bytes())? {
            call.arguments.push(word);
        }
    }
    call.hand_over()
}

fn check_version(call: &Call) -> Result<(), String> {
    let [told, _] = quietly(&mut call.command(["-vV"]))?;
    let told = String::from_utf8_lossy(&told);
    match told.split_once("LLVM version: ").and_then(|(_, rest)| rest.split('.').next()?.parse::<u32>().ok()) {
        Some(..=NEWEST_LLVM) => Ok(()),
        _ => Err(format!("its rustc does not have LLVM {NEWEST_LLVM} or older")),
    }
}

fn find_any(names: &[&str]) -> Result<PathBuf, String> {
    let found = names.iter().find_map(|name| find_program(name, ".".as_ref()).ok());
    found.ok_or_else(|| format!("`{}` is not in PATH", names[0]))
}

fn archiver() -> Result<PathBuf, String> {
    find_any(&["llvm-ar-22", "llvm-ar", "ar"])
}

impl Backend {
    /// Replaces the bitcode in a file by machine code.
    fn finish(&self, path: &Path, given: Option<&JobSpec>) -> Result<(), String> {
        let own = JobSpec { passes: Some(format!("default<O{}>", self.level)), ..JobSpec::default() };
        // Cargo has heard from rustc by now, so that cannot run again. The code is right without passes too.
        if let Err(obstacle) = optimize_file(path, given, own) {
            _ = fs::write(&self.obstacle.0, format!("{obstacle}; it is compiled without passes"));
        }
        let object = path.with_added_extension("native");
        quietly(tool(&self.llc.0).args(&self.flags).arg("-o").arg(&object).arg("--").arg(path))?;
        fs::rename(object, path).map_err(|error| error.to_string())
    }

    fn finish_library(&self, library: &Path, given: Option<&JobSpec>, session: &Path) -> Result<(), String> {
        let bytes = fs::read(library).map_err(|error| error.to_string())?;
        let folder = tempfile::tempdir_in(session).map_err(|error| error.to_string())?;
        let mut objects = Vec::new();
        for member in ArchiveFile::parse(&*bytes).map_err(|error| error.to_string())?.members() {
            let (name, data) =
                member.and_then(|one| Ok((one.name(), one.data(&*bytes)?))).map_err(|error| error.to_string())?;
            if name.ends_with(b".rcgu.o") && !name.contains(&b'/') && irmill_bitcode::is_bitcode(data) {
                let path = folder.path().join(OsStr::from_bytes(name));
                fs::write(&path, data).map_err(|error| error.to_string())?;
                self.finish(&path, given)?;
                objects.push(path);
            }
        }
        quietly(tool(&archiver()?).arg("rs").arg(Path::new(".").join(library)).args(objects)).map(drop)
    }
}

impl Flags {
    fn parse(arguments: &[OsString]) -> Option<Self> {
        let mut words = Vec::new();
        for word in arguments {
            match word.to_str()?.strip_prefix('@') {
                Some(path) => words.extend(fs::read_to_string(path).ok()?.lines().map(String::from)),
                None => words.push(word.to_str()?.to_owned()),
            }
        }
        let (mut words, mut flags) = (words.into_iter(), Vec::new());
        while let Some(word) = words.next() {
            let (flag, value) = match word.split_once('=') {
                _ if WITH_VALUE.contains(&&*word) => (&*word, words.next()?),
                Some((flag, value)) if word.starts_with("--") => (flag, value.to_owned()),
                _ if word == "-O" => ("-C", "opt-level=3".into()),
                _ if word.get(..2).is_some_and(|flag| WITH_VALUE.contains(&flag)) => (&word[..2], word[2..].to_owned()),
                _ if word.starts_with('-') => (&*word, String::new()),
                _ => ("", word.clone()),
            };
            flags.push((flag.replace("--codegen", "-C"), value));
        }
        Some(Self(flags))
    }

    fn all<'a>(&'a self, flag: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
        self.0.iter().filter(move |(other, _)| other == flag).map(|(_, value)| &**value)
    }

    fn has(&self, flag: &str) -> bool {
        self.all(flag).next().is_some()
    }

    /// The values of `-C KEY=VALUE` and `-Z KEY=VALUE`.
    fn options<'a>(&'a self, key: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
        let pairs = self.all("-C").chain(self.all("-Z")).map(|option| option.split_once('=').unwrap_or((option, "")));
        pairs.filter(move |(name, _)| name.replace('_', "-") == key).map(|(_, value)| value)
    }

    fn option<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.options(key).next_back()
    }

    fn level(&self) -> &str {
        self.option("opt-level").unwrap_or("0")
    }

    fn emitted(&self) -> impl Iterator<Item = &str> {
        self.all("--emit").flat_map(|kinds| kinds.split(','))
    }

    /// `None` unless rustc is to make code.
    fn unit(&self) -> Option<Unit> {
        let makes_code = self.emitted().any(|kind| !kind.starts_with("metadata") && !kind.starts_with("dep-info"));
        if self.has("--print") || self.has("--emit") && !makes_code {
            return None;
        }
        let (name, is) = (self.all("--crate-name").next(), |kind| self.all("--crate-type").any(|other| other == kind));
        let kind = if self.has("--test") {
            "test/"
        } else if is("bin") {
            "bin/"
        } else {
            ""
        };
        let stem = |path: &str| Some(Path::new(path.split_once('=')?.1).file_stem()?.to_str()?.to_owned());
        let variable = |name| std::env::var(name).ok();
        Some(Unit {
            name: variable("CARGO_PKG_NAME")
                .zip(variable("CARGO_CRATE_NAME"))
                .map(|(package, name)| format!("{package}/{kind}{name}")),
            variant: Vec::from_iter(variable("CARGO_PKG_VERSION").as_deref().into_iter().chain(self.all("--cfg")))
                .join(" "),
            rank: self.level().into(),
            library: name.map(|name| format!("lib{name}{}", self.option("extra-filename").unwrap_or_default())),
            uses: self.all("--extern").filter_map(stem).collect(),
            is_tool: is("proc-macro") || name.is_some_and(|name| name.starts_with("build_script_")),
            ..Unit::new(".".as_ref(), self.all("").next()?.as_ref(), None)?
        })
    }

    /// `optimizes` turns an `-O0` into code that passes may change, with the checks that it had.
    fn without_passes(&self, optimizes: bool, dropped: &[&str]) -> Vec<String> {
        let is_kept = |(flag, value): &&(String, String)| {
            let key = value.split('=').next().unwrap_or_default();
            let is_cache_or_lto = flag == "-C" && ["incremental", "lto", "linker-plugin-lto"].contains(&key);
            !is_cache_or_lto && !dropped.contains(&&**flag)
        };
        let words = |(flag, value): &(String, String)| [flag.clone(), value.clone()];
        let mut words: Vec<_> = self.0.iter().filter(is_kept).flat_map(words).filter(|word| !word.is_empty()).collect();
        if optimizes && self.level() == "0" {
            words.push("-Copt-level=2".into());
            words.extend(self.option("debug-assertions").is_none().then(|| "-Cdebug-assertions=on".into()));
        }
        words.extend(NO_PASSES.map(String::from));
        words
    }

    /// The archives that rustc will write.
    fn libraries(&self, call: &Call) -> Result<Vec<PathBuf>, String> {
        let [names, _] = quietly(call.command(&call.arguments).arg("--print=file-names"))?;
        let names = String::from_utf8_lossy(&names).into_owned();
        let is_archive = self.all("--crate-type").any(|kind| ["lib", "rlib", "staticlib"].contains(&kind));
        if let Some(output) = self.all("-o").next().filter(|_| names.lines().count() == 1) {
            return Ok(Vec::from_iter((is_archive || names.contains(".rlib")).then(|| output.into())));
        }
        let folder = self.all("-o").next().and_then(|output| Path::new(output).parent());
        let folder = folder.unwrap_or(self.all("--out-dir").next().unwrap_or(".").as_ref());
        Ok(names
            .lines()
            .filter(|name| name.ends_with(".rlib") || name.ends_with(".a"))
            .map(|name| folder.join(name))
            .collect())
    }

    fn backend(&self, call: &Call, optimizes: bool) -> Result<Backend, String> {
        if let Some((_, what)) = NEEDS_LLVM.iter().find(|(key, _)| self.option(key).is_some()) {
            return Err(format!("it needs LLVM's passes for {what}"));
        }
        let is_plain = |kind: &str| kind == "link" || kind.starts_with("metadata") || kind.starts_with("dep-info");
        if !self.emitted().all(is_plain) || self.option("split-debuginfo").is_some_and(|kind| kind != "off") {
            return Err("rustc is to write more than its library or program".into());
        }
        if self.all("--target").any(|target| !target.contains("-linux-")) {
            return Err("its target is not Linux".into());
        }
        check_version(call)?;
        archiver()?;
        let level = if optimizes && self.level() == "0" { "2" } else { self.level() };
        let model =
            self.option("relocation-model").filter(|&model| !["pie", "default"].contains(&model)).unwrap_or("pic");
        let mut flags = vec![format!("-O{}", level.replace(['s', 'z'], "2")), format!("-relocation-model={model}")];
        flags.extend(["-filetype=obj", "-function-sections", "-data-sections", "-trap-unreachable"].map(String::from));
        flags.extend(self.option("code-model").map(|model| format!("-code-model={model}")));
        flags.extend(self.options("llvm-args").flat_map(str::split_whitespace).map(String::from));
        let (llc, obstacle) =
            (WirePath(find_any(&["llc-22", "llc"])?), WirePath(fresh_path(&call.session, "obstacle")));
        Ok(Backend { level: level.into(), llc, flags, obstacle })
    }
}
