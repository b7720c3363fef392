//! The daemon: [`serve`] keeps a durable queue of jobs on one pool, and answers clients on a Unix socket.
//!
//! A thread for each client and for each unfinished job mostly sleeps. Workers wait for neither.

mod child;
mod connection;
mod entry;
mod flight;
mod queue;
mod recorder;
mod run;
mod spool;
mod store;
mod totals;

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

pub use child::serve_child;
use queue::Queue;

use crate::protocol::at_socket;
use crate::{Client, Failure, Home, Pool, create_private_folder, discard_staged_files, shown};

/// The hidden command of the executable that must call [`serve_child`].
pub const CHILD_COMMAND: &str = "isolated-module";

/// How long modules in work may go on after a request to stop.
const GRACE: Duration = Duration::from_secs(5);
/// How long a daemon that does not answer may keep the home's lock, as one does that is just ending.
const LOCK_PATIENCE: Duration = Duration::from_secs(8);
const POLL: Duration = Duration::from_millis(5);

/// Serves until it is told to stop. The process must end after that, since other threads are left blocked.
pub fn serve(home: &Home, pool: Pool) -> Result<(), Failure> {
    create_private_folder(&home.state)?;
    let (stop, stopped) = mpsc::channel();
    let hangup = (!crate::is_signal_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hangup)).map_err(Failure::new)?;
    // The lock is the process's, and goes with it.
    std::mem::forget(lock_home(home)?);
    // Each unfinished job holds a few files open.
    let files = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });

    let socket = home.socket();
    let listener = listen(&socket).map_err(|error| Failure::at(&socket, error))?;
    let queue = Queue::open(home, pool).inspect_err(|_| _ = fs::remove_file(&socket))?;
    log(format_args!("listening at {} with {} workers", shown(&socket), queue.pool.workers()));
    let (theirs, on_signal) = (Arc::clone(&queue), stop.clone());
    // With `SIGXFSZ` caught, a write past the limit on file sizes fails like one to a full disk.
    spawn("signals", move || {
        signals.forever().filter(|&signal| signal != SIGXFSZ).for_each(|_| _ = on_signal.send(()))
    })?;
    spawn("listener", move || connection::accept_all(&listener, &theirs, &stop))?;

    _ = stopped.recv();
    _ = fs::remove_file(&socket);
    queue.pool.scheduler.close();
    let asked = Instant::now();
    // A second request does not wait.
    while !queue.pool.scheduler.is_idle() && asked.elapsed() < GRACE && stopped.recv_timeout(POLL).is_err() {}
    queue.close();
    discard_staged_files();
    Ok(())
}

/// Leaves the terminal's session, so that its hang-up and its Ctrl-C do not reach this process.
pub fn leave_session() {
    _ = rustix::process::setsid();
}

/// Fails if a daemon answers at this home.
pub fn check_none_runs(home: &Home) -> Result<(), Failure> {
    let hello = Client::connect(home).and_then(|mut client| {
        client.set_timeout(Duration::from_secs(1))?;
        client.hello()
    });
    hello.map_or(Ok(()), |hello| {
        let cause = format!("a daemon already runs here, as process {}; `irmill daemon stop` ends it", hello.pid);
        Err(Failure::at(&home.state, cause))
    })
}

fn lock_home(home: &Home) -> Result<File, Failure> {
    let (path, started) = (home.state.join("daemon.lock"), Instant::now());
    let file = open_private(&path).map_err(|error| Failure::at(&path, error))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(Failure::at(&path, error)),
            Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_PATIENCE => {
                return Err(Failure::at(&home.state, "a daemon already runs here, though it does not answer"));
            }
            Err(TryLockError::WouldBlock) => check_none_runs(home)?,
        }
        thread::sleep(POLL);
    }
}

/// Under the home's lock, any socket that is there is stale.
fn listen(socket: &Path) -> io::Result<UnixListener> {
    _ = fs::remove_file(socket);
    let listener = at_socket(socket, |path| UnixListener::bind(path))?;
    fs::set_permissions(socket, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Opens a file to read and write, and makes it for its owner alone if it is missing.
fn open_private(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<thread::Thread, Failure> {
    let handle = thread::Builder::new().name(name.to_owned()).spawn(work);
    handle
        .map(|handle| handle.thread().clone())
        .map_err(|error| Failure::new(format!("cannot start a thread: {error}")))
}

/// Writes a line to standard error from a thread of its own. A reader that falls behind loses lines, and stalls nothing.
fn log(message: impl std::fmt::Display) {
    static LINES: std::sync::LazyLock<mpsc::SyncSender<String>> = std::sync::LazyLock::new(|| {
        let (sender, lines) = mpsc::sync_channel::<String>(1024);
        _ = spawn("log", move || lines.iter().for_each(|line| _ = io::stderr().write_all(line.as_bytes())));
        sender
    });
    _ = LINES.try_send(format!("irmill daemon: {message}\n"));
}
