//! Clients. Each has a thread of its own, which holds no lock while it reads or writes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use serde::Serialize;

use super::log::spawn;
use super::queue::Queue;
use crate::protocol::{Hello, Reply, Request, VERSION, parse};
use crate::report::snapshot::{Action, JobId, JobStatus};
use crate::{Failure, contain};

const MOST_CLIENTS: usize = 512;
const MOST_REQUEST_BYTES: u64 = 16 << 20;
/// A client that takes no byte of a reply for this long is dropped.
const WRITE_PATIENCE: Duration = Duration::from_secs(30);

pub fn accept_all(listener: &UnixListener, queue: &Arc<Queue>, stop: &Sender<()>) {
    // Each client's thread holds a clone.
    let clients = Arc::new(());
    for stream in listener.incoming() {
        let Ok(mut stream) = stream else {
            // Out of descriptors, most likely, until some client leaves.
            std::thread::sleep(Duration::from_millis(50));
            continue;
        };
        // The socket's mode says the same, but only from a moment after it was bound.
        let owner = rustix::process::geteuid();
        if !rustix::net::sockopt::socket_peercred(&stream).is_ok_and(|peer| peer.uid == owner) {
            continue;
        }
        if Arc::strong_count(&clients) > MOST_CLIENTS {
            _ = stream.write_all(&refusal(format!("the daemon already has {MOST_CLIENTS} clients")));
            continue;
        }
        let (queue, stop, client) = (Arc::clone(queue), stop.clone(), Arc::clone(&clients));
        _ = spawn("client", move || drop((converse(&stream, &queue, &stop), client)));
    }
}

fn converse(mut stream: &UnixStream, queue: &Arc<Queue>, stop: &Sender<()>) -> io::Result<()> {
    stream.set_write_timeout(Some(WRITE_PATIENCE))?;
    let mut reader = BufReader::new(stream);
    loop {
        let mut line = Vec::new();
        match reader.by_ref().take(MOST_REQUEST_BYTES).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            MOST_REQUEST_BYTES => return stream.write_all(&refusal("a request must be under 16 MiB")),
            _ if line.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let request = parse(&line);
        let stops = matches!(request, Ok(Request::Stop));
        let written = stream.write_all(&contain(|| answer(request?, queue, stream)).unwrap_or_else(refusal));
        if stops {
            _ = stop.send(());
        }
        written?;
    }
}

fn answer(request: Request, queue: &Arc<Queue>, stream: &UnixStream) -> Result<Vec<u8>, Failure> {
    let control = |id, action| queue.control(id, action).map(success);
    match request {
        Request::Hello => {
            let (irmill, pid) = (env!("CARGO_PKG_VERSION").into(), queue.pid);
            Ok(success(Hello { version: VERSION, irmill, pid, workers: queue.pool.workers() }))
        }
        Request::Submit { job } => queue.submit(*job).map(success),
        Request::Jobs => Ok(success(queue.jobs())),
        Request::Snapshot(scope) => queue.snapshot(scope).map(success),
        Request::Report { id } => queue.report(id).map(success),
        Request::Wait { id } => wait(queue, id, stream).map(success),
        Request::Pause { id } => control(id, Action::Pause),
        Request::Resume { id } => control(id, Action::Resume),
        Request::Cancel { id } => control(id, Action::Cancel),
        Request::Priority { id, priority } => control(id, Action::Priority(priority)),
        Request::Remove { id } => control(id, Action::Remove),
        Request::Retry { id } => queue.retry(id).map(success),
        Request::Stop => Ok(success(())),
    }
}

fn wait(queue: &Queue, id: JobId, mut stream: &UnixStream) -> Result<JobStatus, Failure> {
    let life = queue.entry(id)?.life;
    while !life.wait(Duration::from_secs(1)) {
        // A write of nothing fails if the client has gone.
        stream.write(&[]).map(drop).map_err(Failure::new)?;
    }
    Ok(life.status())
}

fn success(value: impl Serialize) -> Vec<u8> {
    line_of(&Reply::Ok(value))
}

fn refusal(cause: impl ToString) -> Vec<u8> {
    line_of(&Reply::<()>::Error(cause.to_string()))
}

fn line_of(reply: &Reply<impl Serialize>) -> Vec<u8> {
    let mut line = serde_json::to_vec(reply).expect("plain data");
    line.push(b'\n');
    line
}
