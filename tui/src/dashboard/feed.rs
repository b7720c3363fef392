//! Fetches snapshots and sends job controls on a thread of its own, so that a stuck daemon never holds up a key.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};
use std::{io, thread};

use irmill_daemon::report::Origin;
use irmill_daemon::report::snapshot::{Action, JobId, Scope, Snapshot};
use irmill_daemon::{Client, ClientError, Home, Inspection, Report, Watcher, inspect};

const PERIOD: Duration = Duration::from_millis(500);
/// A source that is slow to answer is asked less often: it is left alone for this many times as long.
const REST_PER_ANSWER: u32 = 20;
const LONGEST_PERIOD: Duration = Duration::from_secs(2);
/// How often the keys' thread looks for an answer that is due.
const GLANCE: Duration = Duration::from_millis(15);
const INSPECTOR_STACK: usize = 64 << 20;
const DAEMON_TIMEOUT: Duration = Duration::from_secs(5);

pub enum Source {
    /// Without a client while the daemon is lost.
    Daemon(Home, Option<Client>),
    Run(Box<Watcher>),
    Saved(Box<Report>),
}

pub enum News {
    Snapshot(Scope, Box<Snapshot>),
    /// There is no snapshot of this scope, though the source is there.
    Refused(String),
    Lost(String),
    Controlled(JobId, Action, Result<(), String>),
    Inspected(Subject, Result<Box<Inspection>, String>),
}

/// A function to look into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub module: String,
    pub function: String,
    /// The line and column of a candidate for vectorization in it, and what became of that.
    pub candidate: Option<((u32, u32), String)>,
}

/// What the dashboard would like to be fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    Nothing,
    Now(Scope),
    Regularly(Scope),
}

enum Request {
    Fetch(Scope),
    Control(JobId, Action),
}

pub struct Feed {
    requests: Sender<Request>,
    news: Receiver<News>,
    /// For the threads that inspect a function.
    inspections: (Sender<News>, Receiver<News>),
    unanswered: usize,
    asked: Instant,
    due: Instant,
    is_live: bool,
}

impl Source {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Daemon(..) => "daemon",
            Self::Run(_) => "run",
            Self::Saved(_) => "report",
        }
    }

    pub fn snapshot(&mut self, scope: Scope) -> Result<Snapshot, ClientError> {
        match self {
            Self::Daemon(home, client) => ask(home, client, |client| client.snapshot(scope)),
            Self::Run(watcher) => Ok(watcher.snapshot(scope)),
            Self::Saved(report) => Ok(Snapshot::of_report(Report::clone(report))),
        }
    }

    fn control(&mut self, id: JobId, action: Action) -> Result<(), String> {
        match self {
            Self::Daemon(home, client) => {
                ask(home, client, |client| client.control(id, action)).map(drop).map_err(|error| error.to_string())
            }
            Self::Run(_) if matches!(action, Action::Priority(_) | Action::Remove) => {
                Err("only a job of the daemon has a priority, or can be removed".into())
            }
            Self::Run(watcher) => {
                let has_ended = watcher.snapshot(Scope::default()).jobs.iter().all(|job| job.state.has_ended());
                watcher.control(action);
                if has_ended { Err("the run has ended".into()) } else { Ok(()) }
            }
            Self::Saved(_) => Err("a saved report has no job to control".into()),
        }
    }

    fn run(&mut self, request: Request) -> News {
        match request {
            Request::Control(id, action) => News::Controlled(id, action, self.control(id, action)),
            Request::Fetch(scope) => match self.snapshot(scope) {
                Ok(snapshot) => News::Snapshot(scope, Box::new(snapshot)),
                Err(ClientError::Refused(why)) => News::Refused(why),
                Err(ClientError::NoDaemon(_)) => News::Lost("start it with `irmill daemon --detach`".into()),
                Err(ClientError::Lost(error)) if error.kind() == io::ErrorKind::WouldBlock => {
                    News::Lost("it does not answer".into())
                }
                Err(ClientError::Lost(error)) => News::Lost(error.to_string()),
            },
        }
    }
}

/// Connects if need be, and drops a connection that is lost.
fn ask<T>(
    home: &Home,
    kept: &mut Option<Client>,
    request: impl FnOnce(&mut Client) -> Result<T, ClientError>,
) -> Result<T, ClientError> {
    let mut client = kept.take().map_or_else(|| Client::connect(home), Ok)?;
    client.set_timeout(DAEMON_TIMEOUT)?;
    let outcome = request(&mut client);
    *kept = Some(client).filter(|_| !matches!(outcome, Err(ClientError::Lost(_))));
    outcome
}

impl Feed {
    pub fn start(mut source: Source) -> io::Result<Self> {
        let is_live = !matches!(source, Source::Saved(_));
        let ((requests, inbox), (outbox, news)) = (channel(), channel());
        let serve = move || inbox.iter().try_for_each(|request| outbox.send(source.run(request)));
        thread::Builder::new().name("feed".into()).spawn(serve)?;
        Ok(Self {
            requests,
            news,
            inspections: channel(),
            unanswered: 0,
            asked: Instant::now(),
            due: Instant::now(),
            is_live,
        })
    }

    pub fn control(&mut self, id: JobId, action: Action) {
        self.send(Request::Control(id, action));
    }

    /// It takes as long as the module did, so the figures do not wait for it.
    pub fn inspect(&self, subject: Subject, origins: Vec<Origin>) {
        let outbox = self.inspections.0.clone();
        _ = thread::Builder::new().stack_size(INSPECTOR_STACK).spawn(move || {
            let found =
                inspect(&origins, &subject.module, &subject.function, subject.candidate.as_ref().map(|one| one.0));
            _ = outbox.send(News::Inspected(subject, found.map(Box::new).map_err(|failure| failure.to_string())));
        });
    }

    fn send(&mut self, request: Request) {
        self.requests.send(request).expect("the feed's thread is alive");
        (self.unanswered, self.asked) = (self.unanswered + 1, Instant::now());
    }

    pub fn news(&mut self) -> Vec<News> {
        let news: Vec<_> = self.news.try_iter().collect();
        self.unanswered -= news.len();
        match news.last() {
            // The effect of a control is shown at once.
            Some(News::Controlled(..)) => self.due = Instant::now(),
            Some(_) => self.due = self.asked + (self.asked.elapsed() * REST_PER_ANSWER).clamp(PERIOD, LONGEST_PERIOD),
            None => {}
        }
        news.into_iter().chain(self.inspections.1.try_iter()).collect()
    }

    /// Asks for a snapshot if it is time to. Returns how long nothing more is to be done.
    pub fn request_if_due(&mut self, want: Want) -> Duration {
        let rest = self.due.saturating_duration_since(Instant::now());
        match want {
            _ if self.unanswered > 0 => {}
            Want::Now(scope) => self.send(Request::Fetch(scope)),
            Want::Regularly(scope) if self.is_live && rest.is_zero() => self.send(Request::Fetch(scope)),
            Want::Regularly(_) if self.is_live => return rest,
            Want::Regularly(_) | Want::Nothing => return LONGEST_PERIOD,
        }
        GLANCE
    }
}
