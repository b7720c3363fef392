//! Child processes that work on one module at a time, where it can die alone.
//!
//! A helper's standard input is a socket. It is first told its errand, and then answers one question after another.

use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use irmill_ir::printable;
use postcard::ser_flavors::Size;
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::halt::Halt;
use super::lock;
use crate::Failure;

/// The hidden command of the executable that a helper runs.
pub const HELPER_COMMAND: &str = "helper";
/// How often a job that waits for a helper looks whether it is halted.
const POLL: Duration = Duration::from_millis(50);

pub(crate) struct Helpers {
    errand: Vec<u8>,
    idle: Mutex<Vec<Helper>>,
}

struct Helper {
    process: Child,
    socket: UnixStream,
}

impl Helpers {
    pub fn new(errand: &impl Serialize) -> Self {
        Self { errand: serde_json::to_vec(errand).expect("plain data"), idle: Mutex::default() }
    }

    /// The inner error tells how the helper died. The outer one is the whole job's.
    pub fn ask<A: DeserializeOwned>(
        &self,
        question: &impl Serialize,
        halt: &Halt,
    ) -> Result<Result<A, String>, Failure> {
        let idle = lock(&self.idle).pop();
        let started = idle.map_or_else(|| self.start(halt), Ok);
        let mut helper = started.map_err(|error| Failure::new(format!("cannot start a child process: {error}")))?;
        let answer = send(&helper.socket, question).and_then(|()| receive(&helper.socket, halt));
        halt.check()?;
        let Ok(answer) = answer else { return Ok(Err(helper.death())) };
        lock(&self.idle).push(helper);
        postcard::from_bytes::<Result<A, Failure>>(&answer).map_err(Failure::new)?.map(Ok)
    }

    /// Ends those that are idle.
    pub fn dismiss(&self) {
        lock(&self.idle).clear();
    }

    fn start(&self, halt: &Halt) -> io::Result<Helper> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(POLL))?;
        // This path leads to the running build even after it has been replaced. In its own group, the child does not
        // get the Ctrl-C that is meant for its parent.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("irmill").arg(HELPER_COMMAND).process_group(0).env("RUST_BACKTRACE", "0");
        let process = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        drop(command);
        let mut helper = Helper { process, socket };
        // One that dies before it has seen a module is no module's fault.
        let greeting = send(&helper.socket, &self.errand).and_then(|()| receive(&helper.socket, halt));
        greeting.map_err(|_| io::Error::other(helper.death()))?;
        Ok(helper)
    }
}

impl Helper {
    fn death(&mut self) -> String {
        _ = self.process.kill();
        let mut said = Vec::new();
        _ = self.process.stderr.take().map(|mut pipe| pipe.read_to_end(&mut said));
        let status = self.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let first = said.trim_ascii().split(|&byte| byte == b'\n').next().unwrap_or_default();
        let words = if first.is_empty() { String::new() } else { format!(": {}", printable(first)) };
        format!("its process crashed or ran out of memory ({status}){words}")
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The helper's end of the socket.
pub(crate) struct Parent(UnixStream);

impl Parent {
    /// Also gives the errand.
    pub fn meet<E: DeserializeOwned>() -> io::Result<(Self, E)> {
        _ = set_parent_process_death_signal(Some(Signal::KILL));
        // If the machine runs out of memory, the kernel is to end this process before any other.
        _ = std::fs::write("/proc/self/oom_score_adj", "1000");
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        let errand = serde_json::from_slice(
            postcard::from_bytes(&receive(&socket, &Halt::default())?).map_err(io::Error::other)?,
        )?;
        send(&socket, &()).map(|()| (Self(socket), errand))
    }

    /// Answers until the parent has gone.
    pub fn serve<Q: DeserializeOwned, A: Serialize>(
        self,
        mut answer: impl FnMut(Q) -> Result<A, Failure>,
    ) -> io::Result<()> {
        while let Ok(bytes) = receive(&self.0, &Halt::default()) {
            let question = postcard::from_bytes(&bytes).map_err(io::Error::other)?;
            drop(bytes);
            send(&self.0, &answer(question))?;
        }
        Ok(())
    }
}

/// It makes no copy of the message, which may be as large as memory allows.
fn send(socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let len: usize = postcard::serialize_with_flavor(message, Size::default()).map_err(io::Error::other)?;
    let mut out = BufWriter::with_capacity(1 << 16, socket);
    out.write_all(&len.to_le_bytes())?;
    postcard::to_io(message, out).map_err(io::Error::other)?.flush()
}

fn receive(mut socket: &UnixStream, halt: &Halt) -> io::Result<Vec<u8>> {
    let mut fill = |mut rest: &mut [u8]| {
        while !rest.is_empty() {
            match socket.read(rest) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) => rest = &mut rest[count..],
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    halt.check().map_err(io::Error::other)?;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    };
    let mut len = 0usize.to_le_bytes();
    fill(&mut len)?;
    let mut message = vec![0; usize::from_le_bytes(len)];
    fill(&mut message).map(|()| message)
}
