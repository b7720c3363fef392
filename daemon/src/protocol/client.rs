//! A connection to the daemon.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::protocol::{Envelope, Hello, Reply, Request, VERSION, at_socket};
use crate::report::snapshot::{Action, JobId, JobStatus, Scope, Snapshot};
use crate::{Failure, Home, JobSpec, Report, shown};

/// A daemon may crash again before it has answered.
const RECONNECTIONS: usize = 20;

pub struct Client {
    stream: BufReader<UnixStream>,
    home: Home,
}

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("no daemon is listening at {0}; start one with `irmill daemon --detach`")]
    NoDaemon(String),
    /// The connection is of no more use.
    #[error("lost the daemon: {0}; its jobs go on once `irmill daemon` runs again")]
    Lost(#[from] io::Error),
    /// The connection is still good.
    #[error("{0}")]
    Refused(String),
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        Self::new(error)
    }
}

impl Client {
    pub fn connect(home: &Home) -> Result<Self, ClientError> {
        let socket = home.socket();
        match at_socket(&socket, |path| UnixStream::connect(path)) {
            Ok(stream) => Ok(Self { stream: BufReader::with_capacity(64 << 10, stream), home: home.clone() }),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
                Err(ClientError::NoDaemon(shown(&socket)))
            }
            Err(error) => Err(ClientError::Refused(Failure::at(&socket, error).to_string())),
        }
    }

    /// A reply that takes longer loses the connection. There is no limit at first.
    pub fn set_timeout(&self, timeout: Duration) -> Result<(), ClientError> {
        Ok(self.stream.get_ref().set_read_timeout(Some(timeout))?)
    }

    pub fn hello(&mut self) -> Result<Hello, ClientError> {
        self.ask(Request::Hello)
    }

    /// Returns once the job is durable.
    pub fn submit(&mut self, job: JobSpec) -> Result<JobStatus, ClientError> {
        self.ask(Request::Submit { job: Box::new(job) })
    }

    /// Returns the new job.
    pub fn retry(&mut self, id: JobId) -> Result<JobStatus, ClientError> {
        self.ask(Request::Retry { id })
    }

    pub fn jobs(&mut self) -> Result<Vec<JobStatus>, ClientError> {
        self.ask(Request::Jobs)
    }

    pub fn snapshot(&mut self, scope: Scope) -> Result<Snapshot, ClientError> {
        self.ask(Request::Snapshot(scope))
    }

    /// The whole report, as far as the job has come.
    pub fn report(&mut self, id: JobId) -> Result<Report, ClientError> {
        self.ask(Request::Report { id })
    }

    /// Returns once the job has ended.
    pub fn wait(&mut self, id: JobId) -> Result<JobStatus, ClientError> {
        self.ask(Request::Wait { id })
    }

    pub fn control(&mut self, id: JobId, action: Action) -> Result<JobStatus, ClientError> {
        self.ask(match action {
            Action::Pause => Request::Pause { id },
            Action::Resume => Request::Resume { id },
            Action::Cancel => Request::Cancel { id },
            Action::Priority(priority) => Request::Priority { id, priority },
            Action::Remove => Request::Remove { id },
        })
    }

    /// Returns once the daemon has ended, so that another can start.
    pub fn stop(mut self) -> Result<(), ClientError> {
        self.ask::<()>(Request::Stop)?;
        _ = io::copy(&mut self.stream, &mut io::sink());
        Ok(())
    }

    /// A daemon that a module has crashed comes back at once, and is asked again.
    fn ask<T: DeserializeOwned>(&mut self, request: Request) -> Result<T, ClientError> {
        let may_repeat = !matches!(request, Request::Submit { .. } | Request::Retry { .. } | Request::Stop);
        let envelope = Envelope { version: VERSION, request };
        loop {
            match self.exchange(&envelope) {
                Err(ClientError::Lost(error))
                    if may_repeat && error.kind() != ErrorKind::WouldBlock && self.reconnect() => {}
                answer => return answer,
            }
        }
    }

    fn reconnect(&mut self) -> bool {
        let timeout = self.stream.get_ref().read_timeout().unwrap_or_default();
        let attempt = |_| {
            let mut client = Self::connect(&self.home).ok()?;
            client.stream.get_ref().set_read_timeout(timeout).ok()?;
            client.exchange::<Hello>(&Envelope { version: VERSION, request: Request::Hello }).ok().map(|_| client)
        };
        (0..RECONNECTIONS).find_map(attempt).map(|client| *self = client).is_some()
    }

    fn exchange<T: DeserializeOwned>(&mut self, envelope: &Envelope) -> Result<T, ClientError> {
        let mut line = serde_json::to_vec(envelope).map_err(io::Error::from)?;
        line.push(b'\n');
        self.stream.get_mut().write_all(&line)?;
        line.clear();
        self.stream.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return Err(io::Error::other("it closed the connection").into());
        }
        let malformed = |error| ClientError::Refused(format!("the daemon's reply is malformed: {error}"));
        match serde_json::from_slice(&line).map_err(malformed)? {
            Reply::Ok(value) => Ok(value),
            Reply::Error(message) => Err(ClientError::Refused(message)),
        }
    }
}
