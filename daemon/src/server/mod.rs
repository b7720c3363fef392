//! The daemon: [`serve`] keeps a durable queue of jobs on one pool, and answers clients on a Unix socket.
//!
//! A thread for each client mostly sleeps, and workers wait for none. A job holds no thread or descriptor of its own.
//! The `queue` answers requests, the `keeper` makes jobs durable, and the `recorder` and `store` write for it.

mod connection;
mod in_flight;
mod keeper;
mod log;
mod queue;
mod recorder;
mod store;
mod totals;

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use log::{log, spawn};
use queue::Queue;

use crate::protocol::at_socket;
use crate::system::home::open_private;
use crate::system::supervisor::supervise;
use crate::{Client, Failure, Home, Pool, create_private_folder, discard_staged_files, shown};

/// How long modules in work may go on after a request to stop.
const GRACE: Duration = Duration::from_secs(5);
/// How long a daemon that does not answer may keep the home's lock, as one does that is just ending.
const LOCK_PATIENCE: Duration = Duration::from_secs(8);
/// Two signals within this time are one: the supervisor passes on what its whole group may have got.
const ECHO: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(5);

/// Serves until it is told to stop. The process must have no other thread before, and must end afterwards, since
/// threads are left blocked.
pub fn serve(home: &Home, make_pool: impl FnOnce() -> Result<Pool, Failure>) -> Result<(), Failure> {
    create_private_folder(&home.state)?;
    // The locks are the process's, and go with it. That of the folder holds even if the file is removed.
    std::mem::forget(take_lock(home, &home.state, |path| File::open(path))?);
    std::mem::forget(take_lock(home, &home.state.join("daemon.lock"), open_private)?);
    // Each client takes a descriptor.
    let files = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
    let (socket, pid) = (home.socket(), std::process::id());
    let listener = listen(&socket).map_err(|error| Failure::at(&socket, error))?;
    // The socket stays open through a crash, so clients only wait a little longer.
    supervise(|status| {
        let goes_on = in_flight::suspect_all(home);
        if goes_on {
            _ = writeln!(io::stderr(), "irmill daemon: crashed ({status}); the modules in work go to child processes");
        }
        goes_on
    });
    let (stop, stopped) = mpsc::channel();
    let hangup = (!crate::is_signal_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hangup)).map_err(Failure::new)?;
    let queue =
        make_pool().and_then(|pool| Queue::open(home, pool, pid)).inspect_err(|_| _ = fs::remove_file(&socket))?;
    log(format_args!("listening at {} with {} workers", shown(&socket), queue.pool.workers()));
    let (theirs, on_signal) = (Arc::clone(&queue), stop.clone());
    // With `SIGXFSZ` caught, a write past the limit on file sizes fails like one to a full disk.
    spawn("signals", move || {
        let mut last: Option<Instant> = None;
        for _ in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            if last.replace(Instant::now()).is_none_or(|last| last.elapsed() > ECHO) {
                _ = on_signal.send(());
            }
        }
    })?;
    spawn("listener", move || connection::accept_all(&listener, &theirs, &stop))?;
    _ = stopped.recv();
    _ = fs::remove_file(&socket);
    queue.pool.scheduler.close();
    let asked = Instant::now();
    // A second request does not wait.
    while !queue.pool.scheduler.is_idle() && asked.elapsed() < GRACE && stopped.recv_timeout(POLL).is_err() {}
    queue.keeper.close();
    crate::end_outside_programs();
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

fn take_lock(home: &Home, path: &Path, open: impl Fn(&Path) -> io::Result<File>) -> Result<File, Failure> {
    let (file, started) = (open(path).map_err(|error| Failure::at(path, error))?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(Failure::at(path, error)),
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
