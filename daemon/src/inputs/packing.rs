//! Files whose content can be read only from front to back. [`Packing::open`] gives it, up to a limit.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream::Stream;
use serde::{Deserialize, Serialize};

use super::parquet::Rows;

/// Of a module, and of anything else that is taken from a stream as a whole.
pub const MOST_MEMBER_BYTES: u64 = 2 << 30;
/// A file may expand to this much, and so many times its own size on top. Real IR expands 4 to 30 times.
const FREE_BYTES: u64 = 256 << 20;
const MOST_RATIO: u64 = 200;
/// `xz -9` needs 65 MiB.
const MOST_XZ_MEMORY: u64 = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Packing {
    Gzip,
    Zstd,
    /// The content is the values of the `content` column, end to end.
    Parquet,
    Xz,
}

/// What is left of the bytes that a file may expand to.
pub struct Allowance(u64);

impl Allowance {
    pub fn of(file_len: u64) -> Self {
        Self(file_len.saturating_mul(MOST_RATIO).saturating_add(FREE_BYTES))
    }

    pub fn spend(&mut self, bytes: u64) -> io::Result<()> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            io::Error::other(format!(
                "this expands to over {} MiB and {MOST_RATIO} times its size; if that is right, decompress it first",
                FREE_BYTES >> 20
            ))
        })?;
        Ok(())
    }
}

pub struct Limited<R> {
    inner: R,
    allowance: Allowance,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.allowance.spend(count as u64).map(|()| count)
    }
}

/// The content of compressed members that follow each other. Zeros may follow the last, as when `tar` fills a block.
struct Members<S, D> {
    decoder: Option<D>,
    open: fn(S) -> io::Result<D>,
    close: fn(D) -> S,
}

impl<S, D> Members<S, D> {
    fn new(source: S, open: fn(S) -> io::Result<D>, close: fn(D) -> S) -> io::Result<Self> {
        Ok(Self { decoder: Some(open(source)?), open, close })
    }
}

impl<S: BufRead, D: Read> Read for Members<S, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut decoder) = self.decoder.take() {
            let count = decoder.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.decoder = Some(decoder);
                return Ok(count);
            }
            let mut source = (self.close)(decoder);
            while let zeros @ 1.. = source.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                source.consume(zeros);
            }
            if !source.fill_buf()?.is_empty() {
                self.decoder = Some((self.open)(source)?);
            }
        }
        Ok(0)
    }
}

impl Packing {
    pub fn open(self, file: File) -> io::Result<Box<dyn Read + Send>> {
        let len = file.metadata()?.len();
        Ok(match self {
            Self::Parquet => Box::new(Rows::open(file)?.into_reader()),
            _ => Box::new(self.decompress(BufReader::with_capacity(1 << 16, file), len)?),
        })
    }

    /// For gzip, zstd and xz. `len` is the length of `source`.
    pub fn decompress<'a>(
        self,
        source: impl BufRead + Send + 'a,
        len: u64,
    ) -> io::Result<Limited<Box<dyn Read + Send + 'a>>> {
        let inner: Box<dyn Read + Send> = match self {
            Self::Gzip => Box::new(Members::new(source, |source| Ok(GzDecoder::new(source)), GzDecoder::into_inner)?),
            Self::Zstd => {
                let open = |source| Ok(zstd::Decoder::with_buffer(source)?.single_frame());
                Box::new(Members::new(source, open, zstd::Decoder::finish)?)
            }
            Self::Xz => {
                let open = |source| Ok(XzDecoder::new_stream(source, Stream::new_stream_decoder(MOST_XZ_MEMORY, 0)?));
                Box::new(Members::new(source, open, XzDecoder::into_inner)?)
            }
            Self::Parquet => return Err(io::Error::other("Parquet is read only from a regular file of its own")),
        };
        Ok(Limited { inner, allowance: Allowance::of(len) })
    }
}

pub fn read_whole(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MOST_MEMBER_BYTES + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64).map(|()| bytes)
}

pub fn check_size(len: u64) -> io::Result<()> {
    if len > MOST_MEMBER_BYTES {
        return Err(io::Error::other(format!("a member is over the limit of {} GiB", MOST_MEMBER_BYTES >> 30)));
    }
    Ok(())
}
