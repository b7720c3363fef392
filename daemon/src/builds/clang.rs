//! One unit of C or C++. The driver has spelled out its flags for `clang -cc1`, which is run once as the front end
//! alone and, in a build, once more as the code generator alone. So every flag keeps its effect on both.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::Path;

use super::stand_in::{Call, expand_response_files, optimize_file, quietly, tool};
use super::unit::Unit;
use super::{Task, fresh_path};
use crate::outside::find_program;
use crate::{Failure, JobSpec, WirePath};

const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
const LANGUAGES: [&str; 6] = ["c", "c++", "cpp-output", "c++-cpp-output", "objective-c", "objective-c++"];
/// Flags that are followed by the name of a file that the front end writes on the side.
const SIDE_FILES: [&str; 7] = [
    "-dependency-file",
    "-dependency-dot",
    "-header-include-file",
    "-serialize-diagnostic-file",
    "-diagnostic-log-file",
    "-opt-record-file",
    "-split-dwarf-output",
];
/// How the flags begin that write such a file, or put off the code until the link.
const SIDE_EFFECTS: [&str; 3] = ["-ftime-trace", "-fmodule-output", "-stats-file"];
const LINK_TIME: [&str; 5] = ["-flto", "-ffat-lto-objects", "-fsplit-lto-unit", "-funified-lto", "-fthin-link-bitcode"];
/// How the flags begin that are carried out by passes that irmill lacks.
const NEEDS_LLVM: [(&str, &str); 14] = [
    ("-fsanitize=", "a sanitizer"),
    ("-fsanitize-coverage", "a sanitizer"),
    ("-fprofile-instrument=", "profiling"),
    ("-fprofile-instrument-use=llvm", "a profile of LLVM's passes"),
    ("-fprofile-instrument-use=csllvm", "a profile of LLVM's passes"),
    ("-fprofile-sample-use", "a sampled profile"),
    ("-fpseudo-probe", "profiling"),
    ("-fmemory-profile", "profiling"),
    ("-coverage-", "coverage"),
    ("-fpass-plugin", "a pass plugin"),
    ("-fenable-matrix", "matrix types"),
    ("-fwhole-program-vtables", "link-time optimization"),
    ("-fembed-", "embedded code"),
    ("-opt-record-file", "LLVM's optimization record"),
];

const NEWEST: &str = "clang-22";
/// Flags of older drivers that it no longer knows, since what they ask for is now always so.
const RETIRED: [&str; 4] = [
    "--mrelax-relocations",
    "-no-opaque-pointers",
    "-fallow-half-arguments-and-returns",
    "-treat-scalable-fixed-error-as-warning",
];

/// A command line of `clang -cc1` that makes code.
pub(super) struct Compilation {
    /// Without the four parts below.
    flags: Vec<OsString>,
    action: OsString,
    language: OsString,
    source: OsString,
    output: OsString,
}

pub(super) fn compile(call: &Call, task: &Task) -> Result<u8, Failure> {
    let compilation = expand_response_files(&call.arguments).ok().and_then(Compilation::parse);
    let Some((unit, compilation)) = compilation.and_then(|one| Some((one.unit(&call.folder)?, one))) else {
        return call.hand_over();
    };
    match task {
        Task::Capture => call.run_and_note(unit, |unit| compilation.capture(call, unit)),
        Task::Optimize(given) => match compilation.build(call, given.as_deref()) {
            Ok(warnings) => {
                _ = std::io::stderr().write_all(&warnings);
                unit.note(&call.session).map(|()| 0)
            }
            // If the fault is in the source, the compiler now says so in its own words.
            Err(obstacle) => call.leave_to_compiler(unit, obstacle),
        },
    }
}

fn starts_with(word: &OsStr, start: &str) -> bool {
    word.as_encoded_bytes().starts_with(start.as_bytes())
}

fn without_retired(flags: &[OsString]) -> Vec<&OsString> {
    let mut kept: Vec<&OsString> = Vec::new();
    for flag in flags {
        match RETIRED.iter().any(|retired| flag == retired) {
            true => _ = kept.pop_if(|last| *last == "-mllvm"),
            false => kept.push(flag),
        }
    }
    kept
}

impl Compilation {
    /// The driver ends each with `-o OUTPUT -x LANGUAGE SOURCE`, though a few flags may come between or after.
    pub fn parse(mut flags: Vec<OsString>) -> Option<Self> {
        if flags.first()? != "-cc1" {
            return None;
        }
        let at = flags.iter().rposition(|word| word == "-x").filter(|at| at + 2 < flags.len())?;
        let [_, language, source] = Vec::from_iter(flags.drain(at..at + 3)).try_into().ok()?;
        let at = flags.iter().rposition(|word| word == "-o").filter(|at| at + 1 < flags.len())?;
        let output = flags.drain(at..at + 2).next_back()?;
        let is_action = |word: &OsString| ACTIONS.iter().any(|action| word == action);
        let action = flags.iter().rfind(|word| is_action(word))?.clone();
        flags.retain(|word| !is_action(word));
        LANGUAGES.iter().any(|known| language == *known).then_some(Self { flags, action, language, source, output })
    }

    pub fn unit(&self, folder: &Path) -> Option<Unit> {
        let values = |flags: &[&str]| -> Vec<String> {
            let pairs = self.flags.windows(2).filter(|pair| flags.iter().any(|flag| pair[0] == *flag));
            pairs.map(|pair| pair[1].to_string_lossy().into_owned()).collect()
        };
        let mut meaning = values(&["-D", "-U", "-include", "-I", "-triple", "-target-cpu", "-target-feature"]);
        // Libtool and CMake add these to the second build of a source, for a shared library.
        meaning.retain(|value| value != "PIC" && !value.ends_with("_EXPORTS"));
        let unit = Unit::new(folder, self.source.as_ref(), Some(self.output.as_ref()))?;
        let rank = format!("{} {}", !self.has("-pic-is-pie"), self.level());
        Some(Unit { variant: meaning.join(" "), rank, ..unit })
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|word| word == flag)
    }

    fn level(&self) -> &str {
        match self.flags.iter().rev().find_map(|word| word.to_str()?.strip_prefix("-O")) {
            Some(level @ ("0" | "1" | "2" | "s" | "z")) => level,
            Some("" | "g") => "1",
            Some(_) => "3",
            None => "0",
        }
    }

    /// The flags for one half of the work. `optimizes` turns an `-O0` into code that passes may change.
    fn half(&self, optimizes: bool, keeps_side_files: bool) -> Vec<OsString> {
        let (mut flags, mut words) = (Vec::new(), self.flags.iter());
        while let Some(word) = words.next() {
            let begins_as = |starts: &[&str]| starts.iter().any(|start| starts_with(word, start));
            if !keeps_side_files && SIDE_FILES.iter().any(|flag| word == flag) {
                words.next();
            } else if !begins_as(&LINK_TIME) && (keeps_side_files || !begins_as(&SIDE_EFFECTS)) {
                flags.push(word.clone());
            }
        }
        // Code that was only ever built at -O0 may break the rules of aliasing. Its precompiled headers are for -O0.
        if optimizes && self.level() == "0" {
            flags.extend(["-O2", "-relaxed-aliasing", "-fno-validate-pch"].map(OsString::from));
        }
        flags.push("-disable-llvm-passes".into());
        flags
    }

    /// Returns the warnings.
    fn run_front_end(&self, call: &Call, flags: Vec<OsString>, module: &Path) -> Result<Vec<u8>, String> {
        let ends =
            ["-emit-llvm-bc".as_ref(), "-o".as_ref(), module.as_os_str(), "-x".as_ref(), &self.language, &self.source];
        quietly(call.command(flags).args(ends)).map(|[_, warnings]| warnings)
    }

    pub fn capture(&self, call: &Call, unit: &mut Unit) {
        let (module, mut flags) = (fresh_path(&call.session, "bc"), self.half(true, false));
        flags.push("-w".into());
        match self.run_front_end(call, flags, &module) {
            Ok(_) => unit.module = Some(WirePath(module)),
            Err(obstacle) => unit.obstacle = Some(obstacle),
        }
    }

    /// Returns the warnings.
    fn build(&self, call: &Call, given: Option<&JobSpec>) -> Result<Vec<u8>, String> {
        let needed = NEEDS_LLVM.iter().find(|(start, _)| self.flags.iter().any(|word| starts_with(word, start)));
        if let Some((_, what)) = needed {
            return Err(format!("it needs LLVM's passes for {what}"));
        }
        if self.has("-disable-llvm-passes") || self.has("-disable-llvm-optzns") || self.output == "-" {
            return Err("the build wants it as the front end makes it, or on standard output".into());
        }
        let module = fresh_path(&call.session, "bc");
        let outcome = self.build_by_way_of(&module, call, given);
        _ = fs::remove_file(module);
        outcome
    }

    fn build_by_way_of(&self, module: &Path, call: &Call, given: Option<&JobSpec>) -> Result<Vec<u8>, String> {
        let optimizes = given.is_some_and(|spec| spec.passes.as_deref() != Some("default<O0>"));
        let warnings = self.run_front_end(call, self.half(optimizes, true), module)?;
        optimize_file(module, given, self.own_configuration())?;
        let mut flags = self.half(optimizes, false);
        // This one side file is the code generator's.
        flags
            .extend_from_slice(self.flags.windows(2).find(|pair| pair[0] == "-split-dwarf-output").unwrap_or_default());
        flags.extend(
            [
                self.action.as_os_str(),
                "-o".as_ref(),
                self.output.as_ref(),
                "-x".as_ref(),
                "ir".as_ref(),
                module.as_os_str(),
            ]
            .map(OsStr::to_owned),
        );
        // An older clang cannot read what irmill writes, but the newest takes its flags.
        let by_newest = |obstacle: String| {
            let newest = find_program(NEWEST, ".".as_ref())
                .and_then(|path| path.canonicalize().map_err(|error| error.to_string()));
            let newest = newest.ok().filter(|newest| *newest != call.program).ok_or_else(|| obstacle.clone())?;
            quietly(tool(&newest).args(without_retired(&flags))).map_err(|_| obstacle)
        };
        quietly(&mut call.command(&flags)).or_else(by_newest).map(|[_, more]| [warnings, more].concat())
    }

    fn own_configuration(&self) -> JobSpec {
        let keeps_loops = self.has("-fno-unroll-loops");
        let tune = [
            ("loop-vectorize.vectorize-forced-only", !self.has("-vectorize-loops")),
            ("loop-unroll.forced-only", keeps_loops),
            ("loop-unroll-full.forced-only", keeps_loops),
        ];
        JobSpec {
            passes: Some(format!("default<O{}>", self.level())),
            tune: tune.into_iter().filter(|&(_, is_on)| is_on).map(|(setting, _)| setting.into()).collect(),
            disable: Vec::from_iter((!self.has("-vectorize-slp")).then(|| "slp-vectorizer".into())),
            ..JobSpec::default()
        }
    }
}
