//! The messages on the daemon's socket: one line of JSON for each request, and one for its reply.
//! `docs/protocol.md` describes them.

pub(crate) mod client;

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use irmill_ir::printable;
use serde::{Deserialize, Serialize};

use crate::report::snapshot::{JobId, Scope};
use crate::{Failure, JobSpec};

pub const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Envelope {
    pub version: u32,
    #[serde(flatten)]
    pub request: Request,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "lowercase")]
pub enum Request {
    Hello,
    Submit { job: Box<JobSpec> },
    Jobs,
    Snapshot(Scope),
    Report { id: JobId },
    Wait { id: JobId },
    Pause { id: JobId },
    Resume { id: JobId },
    Cancel { id: JobId },
    Priority { id: JobId, priority: i32 },
    Remove { id: JobId },
    Retry { id: JobId },
    Stop,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply<T> {
    Ok(T),
    Error(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub version: u32,
    pub irmill: String,
    pub pid: u32,
    pub workers: usize,
}

/// Reads one line of a client's.
pub fn parse(line: &[u8]) -> Result<Request, Failure> {
    #[derive(Deserialize)]
    struct Head {
        version: u32,
    }
    let malformed = |error: serde_json::Error| {
        let message: String = printable(error.to_string().as_bytes()).chars().take(300).collect();
        Failure::new(format!("malformed request: {message}"))
    };
    match serde_json::from_slice::<Head>(line).map_err(malformed)?.version {
        VERSION => serde_json::from_slice(line).map_err(malformed),
        other => Err(Failure::new(format!(
            "the client speaks protocol version {other}, and the daemon version {VERSION}; use one irmill for both"
        ))),
    }
}

/// Calls `bind` or `connect` on a socket. An address holds about 100 bytes, so a longer path goes through a
/// descriptor of its folder.
pub(crate) fn at_socket<T>(socket: &Path, call: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match (socket.parent(), socket.file_name()) {
        (Some(folder), Some(name)) if socket.as_os_str().len() > 100 => {
            let folder = File::open(folder)?;
            call(&Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name))
        }
        _ => call(socket),
    }
}
