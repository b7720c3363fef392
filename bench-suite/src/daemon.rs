//! A daemon with a home of its own, and a client that speaks its protocol.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::process::output;

/// The binary, and the `IRMILL_HOME` that it is run with.
pub struct Irmill {
    binary: PathBuf,
    home: tempfile::TempDir,
    outputs: AtomicUsize,
}

/// It is killed when this is dropped.
pub struct Daemon(Child);

pub struct Client(BufReader<UnixStream>);

impl Irmill {
    pub fn with_new_home(binary: &Path) -> Result<Self> {
        Ok(Self { binary: std::path::absolute(binary)?, home: tempfile::tempdir()?, outputs: AtomicUsize::new(0) })
    }

    /// The same binary with another home.
    pub fn sibling(&self) -> Result<Self> {
        Self::with_new_home(&self.binary)
    }

    /// A place for outputs, which goes with the home.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// A place where nothing is yet. Replacing an earlier output would time the file system.
    pub fn unused(&self) -> PathBuf {
        self.scratch(&format!("out{}", self.outputs.fetch_add(1, Ordering::Relaxed)))
    }

    /// The words are split at spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(words.split(' ')).env("IRMILL_HOME", self.home.path());
        command
    }

    pub fn daemon(&self, workers: usize) -> Result<Daemon> {
        let mut daemon = Daemon(self.command(&format!("daemon -j {workers}")).stderr(Stdio::null()).spawn()?);
        while self.connect().and_then(|mut client| client.ask("hello")).is_err() {
            ensure!(daemon.0.try_wait()?.is_none(), "the daemon did not start");
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(daemon)
    }

    /// The process that does a running daemon's work. The one that was started only supervises it.
    pub fn working_process(&self) -> Result<u64> {
        self.connect()?.ask("snapshot")?["system"]["pid"].as_u64().context("a snapshot without a process id")
    }

    pub fn connect(&self) -> Result<Client> {
        Ok(Client(BufReader::new(UnixStream::connect(self.scratch("daemon.sock"))?)))
    }

    /// Runs `submit` without the cache, and then `wait`.
    pub fn submit_and_wait(&self, input: &Path) -> Result<()> {
        let id = output(self.command("submit --no-cache").arg(input).arg("-o").arg(self.unused()))?;
        output(&mut self.command(&format!("wait {}", String::from_utf8(id)?.trim()))).map(drop)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Client {
    pub fn ask(&mut self, request: &str) -> Result<Value> {
        writeln!(self.0.get_mut(), "{}", json!({"version": 1, "request": request}))?;
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        let mut reply: Value = serde_json::from_str(&line)?;
        match reply.get_mut("ok") {
            Some(value) => Ok(value.take()),
            None => bail!("the daemon refused `{request}`: {line}"),
        }
    }
}

/// In MiB.
pub fn resident_memory(pid: u64) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    line.trim_end_matches("kB").trim().parse().ok().map(|kibibytes: f64| kibibytes / 1024.0)
}

/// The seconds of processor time of a process's live threads: first of its workers, then of the others.
pub fn thread_seconds(pid: u64) -> Result<[f64; 2]> {
    let mut seconds = [0.0; 2];
    for thread in crate::process::entries(format!("/proc/{pid}/task").as_ref())? {
        // A thread may end meanwhile.
        let [Ok(name), Ok(times)] = ["comm", "schedstat"].map(|file| fs::read_to_string(thread.join(file))) else {
            continue;
        };
        let nanoseconds: f64 = times.split(' ').next().context("an empty schedstat")?.parse()?;
        seconds[usize::from(!name.starts_with("worker"))] += nanoseconds / 1e9;
    }
    Ok(seconds)
}
