//! A window on the decompressed bytes, whether they are all at hand or arrive as a stream.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::Arc;

use vpxm_raster::prefetch;

use super::compression::{CHUNK_BYTES, Compression, Stream, decompress};
use super::mapping::Mapping;

const FETCH_AHEAD: usize = 4 << 10;

#[derive(Clone)]
pub(super) enum Held {
    Mapped(Arc<Mapping>),
    Memory(Arc<Vec<u8>>),
}

impl AsRef<[u8]> for Held {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Mapped(mapping) => mapping.bytes(),
            Self::Memory(bytes) => bytes,
        }
    }
}

pub(super) struct ByteSource {
    supply: Supply,
    position: u64,
    /// The file underneath, compressed or not.
    mapping: Option<Arc<Mapping>>,
}

enum Supply {
    Held(Held),
    Stream(Buffered),
}

struct Buffered {
    stream: Stream,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// Why the stream ended. An error is held back until the bytes before it have been used.
    ended: Option<io::Result<()>>,
}

impl ByteSource {
    pub fn held(held: Held) -> Self {
        Self { supply: Supply::Held(held), position: 0, mapping: None }
    }

    pub fn stream(stream: Stream) -> Self {
        let buffered = Buffered { stream, buffer: Vec::new(), start: 0, end: 0, ended: None };
        Self { supply: Supply::Stream(buffered), position: 0, mapping: None }
    }

    pub fn decompressing(held: Held) -> io::Result<Self> {
        let mapping = match &held {
            Held::Mapped(mapping) => Some(mapping.clone()),
            Held::Memory(_) => None,
        };
        let source = match Compression::of(held.as_ref()) {
            Some(_) => Self::stream(decompress(Box::new(Cursor::new(held)))?),
            None => Self::held(held),
        };
        Ok(Self { mapping, ..source })
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn total_bytes(&self) -> Option<u64> {
        match &self.supply {
            Supply::Held(held) => Some(held.as_ref().len() as u64),
            Supply::Stream(_) => None,
        }
    }

    /// The bytes ahead: at least `wanted`, unless the input ends first.
    #[inline]
    pub fn peek(&mut self, wanted: usize) -> &[u8] {
        match &mut self.supply {
            Supply::Held(held) => &Held::as_ref(held)[self.position as usize..],
            Supply::Stream(buffered) => buffered.peek(wanted),
        }
    }

    /// Moves past `count` bytes that `peek` has shown, and returns them.
    #[inline]
    pub fn take(&mut self, count: usize) -> &[u8] {
        self.position += count as u64;
        let (bytes, end) = match &mut self.supply {
            Supply::Held(held) => (Held::as_ref(held), self.position as usize),
            Supply::Stream(buffered) => {
                buffered.start += count;
                (&buffered.buffer[..], buffered.start)
            }
        };
        // Each header says where the next one is, so without a prefetch a scan misses the cache at every record.
        let fetch_last = |count: usize| {
            prefetch(bytes.as_ptr().wrapping_add(end + FETCH_AHEAD - count), count / 64 + 1)
        };
        // A constant count needs no loop.
        if count < 128 {
            fetch_last(127)
        } else {
            fetch_last(count.min(FETCH_AHEAD))
        }
        &bytes[end - count..end]
    }

    /// Once the bytes have run out: the error that ended them, if any.
    pub fn take_failure(&mut self) -> Option<io::Error> {
        let Supply::Stream(buffered) = &mut self.supply else { return None };
        buffered.ended.as_mut().and_then(|ended| std::mem::replace(ended, Ok(())).err())
    }

    #[inline]
    pub fn faulted(&self) -> bool {
        self.mapping.as_ref().is_some_and(|mapping| mapping.faulted())
    }

    pub fn shrank(&self) -> bool {
        self.mapping.as_ref().is_some_and(|mapping| mapping.shrank())
    }

    /// Whatever bytes are at hand, or `None` at the end.
    pub fn next_chunk(&mut self) -> Option<&[u8]> {
        let count = self.peek(1).len();
        (count > 0).then(|| self.take(count))
    }

    /// Whether the bytes ended as they should. A compressed stream that stops half-way is a cut like any other.
    pub fn finish(mut self) -> io::Result<()> {
        match self.take_failure() {
            _ if self.shrank() => Err(io::Error::other("the file shrank while it was being read")),
            Some(error) if error.kind() != ErrorKind::UnexpectedEof => Err(error),
            _ => Ok(()),
        }
    }
}

impl Buffered {
    #[inline]
    fn peek(&mut self, wanted: usize) -> &[u8] {
        while self.end - self.start < wanted && self.ended.is_none() {
            self.read_more();
        }
        &self.buffer[self.start..self.end]
    }

    /// The buffer grows with the bytes that have arrived, never with what a header claims.
    fn read_more(&mut self) {
        if self.end == self.buffer.len() {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            let more = (self.end * 2).max(CHUNK_BYTES).saturating_sub(self.buffer.len());
            self.buffer.extend_from_slice(&vec![0; more]);
        }
        match self.stream.read(&mut self.buffer[self.end..]) {
            Ok(0) => self.ended = Some(Ok(())),
            Ok(count) => self.end += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => self.ended = Some(Err(error)),
        }
    }
}

/// Gives the error that cut a preview short.
pub(super) struct Failing(pub Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
