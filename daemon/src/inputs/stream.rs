//! Serves the members of a packed file in any order, and decompresses it once.
//!
//! Each member that will be asked for holds a [`Claim`]. A claimed member that is passed on the way to another waits in
//! a temporary file. Work takes members nearly in order, so few do.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::lengthen;
use super::packing::Packing;
use crate::system::lock;
use crate::system::machine::{of_temporary_file, temporary_file};

/// The start and the end of some bytes of the content.
type Span = (u64, u64);

pub struct Stream {
    path: PathBuf,
    packing: Packing,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The content, from `position` on.
    content: Option<Box<dyn Read + Send>>,
    position: u64,
    /// How many claims each span has.
    claimed: BTreeMap<Span, usize>,
    /// The offset in `spill` of each span that waits.
    waiting: BTreeMap<Span, u64>,
    spill: Option<File>,
    spill_len: u64,
}

pub struct Claim {
    stream: Arc<Stream>,
    span: Span,
    is_given_up: AtomicBool,
}

impl Stream {
    /// The file is opened when the first member is read, and closed after the last.
    pub fn new(path: PathBuf, packing: Packing) -> Arc<Self> {
        Arc::new(Self { path, packing, state: Mutex::default() })
    }

    pub fn claim(self: &Arc<Self>, range: &Range<u64>) -> Claim {
        let span = (range.start, range.end);
        *lock(&self.state).claimed.entry(span).or_default() += 1;
        Claim { stream: Arc::clone(self), span, is_given_up: AtomicBool::new(false) }
    }
}

impl Claim {
    /// Appends the member's bytes. A second read may have to decompress the file again.
    pub fn read(&self, bytes: &mut Vec<u8>) -> io::Result<()> {
        let mut state = lock(&self.stream.state);
        let outcome = state.read(&self.stream, self.span, bytes);
        if outcome.is_err() {
            state.content = None;
        }
        self.give_up(&mut state);
        outcome
    }

    fn give_up(&self, state: &mut State) {
        if !self.is_given_up.swap(true, Ordering::Relaxed)
            && let Some(count) = state.claimed.get_mut(&self.span)
        {
            *count -= 1;
            if *count == 0 {
                state.claimed.remove(&self.span);
                state.waiting.remove(&self.span);
            }
        }
        if state.claimed.is_empty() {
            *state = State::default();
        } else if state.waiting.is_empty() {
            state.spill_len = 0;
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.give_up(&mut lock(&self.stream.state));
    }
}

impl State {
    fn read(&mut self, stream: &Stream, span: Span, bytes: &mut Vec<u8>) -> io::Result<()> {
        let bytes = lengthen(bytes, span.1 - span.0)?;
        if let Some((spill, &offset)) = self.spill.as_ref().zip(self.waiting.get(&span)) {
            return spill.read_exact_at(bytes, offset);
        }
        if self.content.is_none() || self.position > span.0 {
            (self.content, self.position) = (Some(stream.packing.open(File::open(&stream.path)?)?), 0);
        }
        while let Some((&passed, _)) = self.claimed.range((self.position, 0)..).next()
            && passed.0 < passed.1
            && passed.1 <= span.0
        {
            let mut member = Vec::new();
            self.advance(passed, lengthen(&mut member, passed.1 - passed.0)?)?;
            self.keep(passed, &member)?;
        }
        self.advance(span, bytes)?;
        if self.claimed.get(&span) > Some(&1) { self.keep(span, bytes) } else { Ok(()) }
    }

    fn advance(&mut self, span: Span, bytes: &mut [u8]) -> io::Result<()> {
        let content = self.content.as_mut().expect("the file is open");
        io::copy(&mut content.take(span.0 - self.position), &mut io::sink())?;
        self.position = span.1;
        content.read_exact(bytes)
    }

    fn keep(&mut self, span: Span, bytes: &[u8]) -> io::Result<()> {
        let spill = self.spill.take().map_or_else(temporary_file, Ok)?;
        self.spill.insert(spill).write_all_at(bytes, self.spill_len).map_err(of_temporary_file)?;
        self.waiting.insert(span, self.spill_len);
        self.spill_len += bytes.len() as u64;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_order_takes_one_reading() {
        for seed in 0..20 {
            let (file, content) = (tempfile::NamedTempFile::new().unwrap(), Vec::from_iter(0..=255u8));
            zstd::stream::copy_encode(&content[..], file.as_file(), 1).unwrap();
            let stream = Stream::new(file.path().to_owned(), Packing::Zstd);
            let mut claims =
                [3..10, 10..11, 10..11, 40..100, 100..200, 255..256].map(|range| (stream.claim(&range), range));
            drop(stream.claim(&(20..30)));
            fastrand::Rng::with_seed(seed).shuffle(&mut claims);
            let mut file = Some(file);
            for (claim, range) in &claims {
                let mut bytes = Vec::new();
                claim.read(&mut bytes).unwrap();
                assert_eq!(bytes, content[range.start as usize..range.end as usize]);
                // It cannot be opened again.
                drop(file.take());
            }
            let state = lock(&stream.state);
            assert!(state.content.is_none() && state.spill.is_none());
        }
    }
}
