//! Records finished modules in the store, many in one transaction, so that no worker waits for the disk.
//!
//! A module counts in its job's progress only once it is recorded. What a client has seen is therefore never redone.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, Thread};
use std::time::Duration;

use super::log::spawn;
use super::store::Store;
use crate::Failure;
use crate::job::execution::{Execution, Finished};

/// How long modules gather for one transaction.
const GATHERING: Duration = Duration::from_millis(20);
/// Past this many, workers wait for the disk after all, so that memory stays bounded.
const MOST_PENDING: usize = 2048;

enum Message {
    Finished(Arc<Execution>, usize, Box<Finished>),
    /// Dropped once all before it is recorded.
    Flush(#[expect(dead_code)] SyncSender<()>),
}

pub struct Recorder {
    sender: SyncSender<Message>,
    thread: Thread,
}

impl Recorder {
    pub fn start(store: Arc<Store>) -> Result<Self, Failure> {
        let (sender, messages) = sync_channel(MOST_PENDING);
        Ok(Self { sender, thread: spawn("recorder", move || record_all(&store, &messages))? })
    }

    pub fn record(&self, job: Arc<Execution>, position: usize, finished: Finished) {
        _ = self.sender.send(Message::Finished(job, position, Box::new(finished)));
    }

    /// Returns once all that was given before is recorded, or has failed its job.
    pub fn flush(&self) {
        let (sender, recorded) = sync_channel(0);
        _ = self.sender.send(Message::Flush(sender));
        self.thread.unpark();
        _ = recorded.recv();
    }
}

fn record_all(store: &Store, messages: &Receiver<Message>) {
    while let Ok(first) = messages.recv() {
        let mut batch = vec![first];
        batch.extend(messages.try_iter().take(MOST_PENDING));
        if batch.len() < MOST_PENDING / 2 && !batch.iter().any(|message| matches!(message, Message::Flush(_))) {
            thread::park_timeout(GATHERING);
            batch.extend(messages.try_iter().take(MOST_PENDING));
        }
        let modules = batch.iter().filter_map(|message| match message {
            Message::Finished(job, position, finished) => Some((job, *position, &**finished)),
            Message::Flush(_) => None,
        });
        if modules.clone().next().is_none() {
            continue;
        }
        match store.finish(modules.clone().map(|(job, position, finished)| (job.life.id, position, finished))) {
            Ok(()) => modules.for_each(|(job, position, finished)| job.count(position, &finished.outcome)),
            Err(failure) => modules.for_each(|(job, ..)| job.life.state().fail(failure.clone())),
        }
    }
}
