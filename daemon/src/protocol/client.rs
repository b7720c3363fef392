//! A connection to the daemon.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::protocol::{Envelope, Hello, Reply, Request, VERSION, at_socket};
use crate::report::snapshot::{Action, JobId, JobStatus, Scope, Snapshot};
use crate::{Failure, Home, JobSpec, Report, shown};

pub struct Client(BufReader<UnixStream>);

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
            Ok(stream) => Ok(Self(BufReader::with_capacity(64 << 10, stream))),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
                Err(ClientError::NoDaemon(shown(&socket)))
            }
            Err(error) => Err(ClientError::Refused(Failure::at(&socket, error).to_string())),
        }
    }

    /// A reply that takes longer loses the connection. There is no limit at first.
    pub fn set_timeout(&self, timeout: Duration) -> Result<(), ClientError> {
        Ok(self.0.get_ref().set_read_timeout(Some(timeout))?)
    }

    pub fn hello(&mut self) -> Result<Hello, ClientError> {
        self.ask(Request::Hello)
    }

    /// Returns once the job is durable.
    pub fn submit(&mut self, job: JobSpec) -> Result<JobStatus, ClientError> {
        self.ask(Request::Submit { job: Box::new(job) })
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
        _ = io::copy(&mut self.0, &mut io::sink());
        Ok(())
    }

    fn ask<T: DeserializeOwned>(&mut self, request: Request) -> Result<T, ClientError> {
        let mut line = serde_json::to_vec(&Envelope { version: VERSION, request }).map_err(io::Error::from)?;
        line.push(b'\n');
        self.0.get_mut().write_all(&line)?;
        line.clear();
        self.0.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return Err(io::Error::other("it closed the connection").into());
        }
        match serde_json::from_slice(&line).map_err(io::Error::from)? {
            Reply::Ok(value) => Ok(value),
            Reply::Error(message) => Err(ClientError::Refused(message)),
        }
    }
}
