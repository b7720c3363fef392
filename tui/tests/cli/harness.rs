//! A folder with a home of its own, the commands that run in it, and daemons that end with their test.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use irmill_daemon::report::snapshot::{JobId, JobStatus, Scope};
use irmill_daemon::{Client, Home, Report, Snapshot};
use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::process::{Pid, Signal, kill_process};

pub const IRMILL: &str = env!("CARGO_BIN_EXE_irmill");
pub const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora/sample");

/// Tries until it succeeds. The limit only ends a test that has already failed, with the last error.
#[track_caller]
pub fn poll<T>(milliseconds: u64, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(why) => assert!(started.elapsed() < Duration::from_secs(120), "{why}"),
        }
        std::thread::sleep(Duration::from_millis(milliseconds));
    }
}

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(mut ask: impl FnMut() -> Option<T>) -> T {
    poll(2, || ask().ok_or_else(|| "it never happened".into()))
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// Text that names no source file, so that its output shows the path that it was read by.
pub fn module(seed: usize, functions: usize) -> String {
    let function = |index| {
        format!(
            "define i32 @f{index}(ptr %p, i32 %n) {{
entry:
  %slot = alloca i32
  store i32 {seed}, ptr %slot
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = load i32, ptr %slot
  %item = load volatile i32, ptr %p
  %more = add i32 %sum, %item
  store i32 %more, ptr %slot
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}}
"
        )
    };
    (0..functions).map(function).collect()
}

pub struct Scratch {
    folder: tempfile::TempDir,
    variables: Vec<(&'static str, OsString)>,
}

pub struct Ran {
    pub bytes: Vec<u8>,
    /// Those bytes as text.
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn of(command: &mut Command, status: i32) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        assert_eq!(output.status.code(), Some(status), "{command:?}: {stderr}");
        Self { bytes: output.stdout, stdout, stderr }
    }

    #[track_caller]
    pub fn tells(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.bytes).unwrap()
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new() }
    }

    /// Sets a variable for all that runs here.
    pub fn with(mut self, variable: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((variable, value.into()));
        self
    }

    /// With this many small modules in `in`; `in/m0.ll` is the largest.
    pub fn with_modules(modules: usize) -> Self {
        let scratch = Self::new();
        for index in 0..modules {
            let folder = if index % 3 == 2 { "in/deep" } else { "in" };
            scratch
                .write(&format!("{folder}/m{index}.ll"), module(index, if index == 0 { 20 } else { 1 + index % 12 }));
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn home(&self) -> Home {
        Home::at(&self.path("home"))
    }

    /// Its folder is made.
    pub fn place(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.path(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.place(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// A pipe in an output folder holds up the worker that writes to it, until it is read.
    pub fn pipe(&self, name: &str) {
        mkfifoat(CWD, self.place(name), Mode::RWXU).unwrap();
    }

    /// Every regular file below a path, by its path from there.
    pub fn files(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let (root, mut files) = (self.path(name), BTreeMap::new());
        let mut paths = vec![root.clone()];
        while let Some(path) = paths.pop() {
            if path.is_dir() {
                paths.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.is_file() {
                files.insert(path.strip_prefix(&root).unwrap().to_owned(), fs::read(&path).unwrap());
            }
        }
        files
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("IRMILL_HOME", self.path("home")).stdin(Stdio::null());
        command.env_remove("CLICOLOR_FORCE").env_remove("IRMILL_CACHE_SIZE").envs(self.variables.iter().cloned());
        command
    }

    /// The words are split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(IRMILL);
        command.args(line.split_whitespace());
        command
    }

    /// A last word `<FILE` is standard input.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Ran {
        let (line, input) = line.split_once(" <").map_or((line, None), |(line, input)| (line, Some(input)));
        let stdin = input.map_or(Stdio::null(), |name| fs::File::open(self.path(name)).unwrap().into());
        let ran = Ran::of(self.command(line).stdin(stdin), status);
        assert!(!ran.stderr.contains('\x1b'), "{}", ran.stderr);
        ran
    }

    /// The standard output of a script that must succeed. It finds `irmill` by name.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let path = format!("{}:{}", Path::new(IRMILL).parent().unwrap().display(), std::env::var("PATH").unwrap());
        Ran::of(self.program("bash").args(["-ec", script]).env("PATH", path), 0).stdout
    }

    #[track_caller]
    pub fn report(&self, line: &str, status: i32) -> Report {
        Report::from_json(self.run(&format!("{line} --json"), status).stdout.as_bytes()).unwrap()
    }

    #[track_caller]
    pub fn submit(&self, arguments: &str) -> JobId {
        self.run(&format!("submit {arguments}"), 0).stdout.strip_suffix('\n').unwrap().parse().unwrap()
    }

    /// Returns once it answers.
    pub fn daemon(&self, arguments: &str) -> Daemon {
        self.serve(self.command(&format!("daemon {arguments}")))
    }

    /// It runs in another folder than its clients.
    pub fn serve(&self, mut command: Command) -> Daemon {
        let mut process = Process::start(command.current_dir("/"));
        let client = eventually(|| {
            assert_eq!(process.0.try_wait().unwrap(), None, "the daemon has ended");
            let mut client = Client::connect(&self.home()).ok()?;
            client.set_timeout(Duration::from_secs(60)).unwrap();
            client.hello().ok().map(|_| client)
        });
        Daemon { process, client }
    }

    /// Waits until a worker has noted, where a restarted daemon will see it, that it has a module in hand.
    pub fn await_flight(&self) {
        eventually(|| self.read("home/in-flight").iter().any(|&byte| byte != 0).then_some(()));
    }
}

/// Dropping it is `kill -9`.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn ended(&mut self) -> ExitStatus {
        eventually(|| self.0.try_wait().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Daemon {
    pub process: Process,
    pub client: Client,
}

impl Daemon {
    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    pub fn job(&mut self, id: JobId) -> JobStatus {
        self.client.jobs().unwrap().into_iter().find(|job| job.id == id).unwrap()
    }

    pub fn snapshot(&mut self) -> Snapshot {
        self.client.snapshot(Scope::default()).unwrap()
    }
}
