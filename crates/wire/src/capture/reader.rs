//! Walks the records, and tells a capture that was cut short from one that is damaged.

use std::io::{ErrorKind, Read};

use memchr::memmem;
use vpxm_base::limits::RECORD_BYTES;

use super::framing::{self, HEADER_BYTES, MAGIC, claimed_length};
use super::source::ByteSource;
use super::{ByteOffset, Damage, Record};

/// How far into a file of another kind we look for the magic.
const MAGIC_SEARCH_BYTES: usize = 64 << 20;

pub struct Reader {
    source: ByteSource,
    cut: Option<ByteOffset>,
}

impl Reader {
    pub(super) fn new(source: ByteSource) -> Self {
        Self { source, cut: None }
    }

    /// Of bytes that are not compressed.
    pub fn from_stream(stream: impl Read + Send + 'static) -> Self {
        Self::new(ByteSource::stream(Box::new(stream)))
    }

    /// Whether no byte is left. It waits for a stream's next one.
    pub fn is_at_end(&mut self) -> bool {
        self.source.peek(1).is_empty()
    }

    /// The next record, or `None` at the end. After an error, only [`Self::resume`] moves on.
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>, Damage> {
        loop {
            let offset = self.position();
            let ahead = self.source.peek(HEADER_BYTES);
            let (size, at_hand) = (record_size(ahead), ahead.len());
            match size.filter(|&size| at_hand >= size || self.source.peek(size).len() >= size) {
                Some(size) if !self.source.faulted() => {
                    if size >= HEADER_BYTES + 4 {
                        return Ok(Some(framing::split(offset, self.source.take(size))));
                    }
                    self.source.take(size);
                }
                _ => return self.stop().map(|()| None),
            }
        }
    }

    /// Whether a record that `is_wanted` lies in the next `reach` bytes, with no damage before it.
    /// The reader does not move.
    pub fn comes_within(&mut self, reach: usize, is_wanted: impl Fn(Record<'_>) -> bool) -> bool {
        let (position, mut start) = (self.source.position(), 0);
        loop {
            let header = self.source.peek(start + HEADER_BYTES).get(start..);
            let within =
                header.and_then(record_size).map(|size| start + size).filter(|&end| end <= reach);
            let Some(record) = within.and_then(|end| self.source.peek(end).get(start..end)) else {
                return false;
            };
            let offset = ByteOffset(position + start as u64);
            if record.len() >= HEADER_BYTES + 4 && is_wanted(framing::split(offset, record)) {
                return true;
            }
            start += record.len();
        }
    }

    /// Where the next record starts.
    pub fn position(&self) -> ByteOffset {
        ByteOffset(self.source.position())
    }

    /// The decompressed size, where it is known in advance.
    pub fn total_bytes(&self) -> Option<u64> {
        self.source.total_bytes()
    }

    /// After the end: where the unfinished record or the run of zeros began, if the capture was cut short.
    pub fn cut(&self) -> Option<ByteOffset> {
        self.cut
    }

    /// Moves forward to `offset`, which must be the start of a record. Free for a plain file.
    pub fn skip_to(&mut self, offset: ByteOffset) {
        while let ahead @ 1.. =
            offset.0.saturating_sub(self.source.position()).min(self.source.peek(1).len() as u64)
        {
            self.source.take(ahead as usize);
        }
    }

    /// After damage: moves to the next valid record, or else to the end.
    pub fn resume(&mut self) {
        loop {
            let ahead = self.source.peek(MAGIC.len());
            let (found, seen) = (memmem::find(ahead, MAGIC), ahead.len());
            match found {
                Some(at) => {
                    self.source.take(at);
                    let size = record_size(self.source.peek(HEADER_BYTES));
                    if size.is_some_and(|size| is_valid(self.source.peek(size + HEADER_BYTES))) {
                        return;
                    }
                    self.source.take(1);
                }
                None if seen < MAGIC.len() => {
                    self.source.take(seen);
                    return;
                }
                // The magic may straddle two reads.
                None => _ = self.source.take(seen + 1 - MAGIC.len()),
            }
        }
    }

    /// No whole record starts here: this is the end, a cut, or damage.
    #[cold]
    fn stop(&mut self) -> Result<(), Damage> {
        let offset = self.position();
        let verdict = self.diagnose(offset);
        if self.source.shrank() {
            return Err(Damage::Shrank { offset });
        }
        if verdict.as_ref().is_err_and(|damage| !matches!(damage, Damage::Empty)) {
            return verdict;
        }
        match self.source.take_failure() {
            None => verdict,
            // A compressed stream that stops half-way is a cut like any other.
            Some(error) if error.kind() == ErrorKind::UnexpectedEof && verdict.is_ok() => {
                self.cut.get_or_insert(offset);
                Ok(())
            }
            Some(error) => Err(error
                .downcast()
                .map_or_else(|error| Damage::Unreadable { offset, error }, Damage::Decoder)),
        }
    }

    fn diagnose(&mut self, offset: ByteOffset) -> Result<(), Damage> {
        let ahead = self.source.peek(24);
        let found = ahead[..ahead.len().min(24)].escape_ascii().to_string();
        if ahead.is_empty() {
            return if offset.0 == 0 { Err(Damage::Empty) } else { Ok(()) };
        }
        if offset.0 == 0 && !ahead.starts_with(MAGIC) {
            if ahead.starts_with(b"version https://git-lfs") {
                return Err(Damage::LfsPointer { start: found });
            }
            let ahead = self.source.peek(MAGIC_SEARCH_BYTES);
            let magic = memmem::find(&ahead[..ahead.len().min(MAGIC_SEARCH_BYTES)], MAGIC);
            let magic = magic.map(|at| ByteOffset(at as u64));
            return Err(Damage::NotACapture { start: found, magic });
        }
        match claimed_length(ahead) {
            Some(length) if length > RECORD_BYTES => {
                return Err(Damage::TooLong { offset, length });
            }
            Some(length) => {
                let rest = self.source.peek(HEADER_BYTES + length as usize);
                if memmem::find_iter(rest, MAGIC).any(|at| at > 0 && is_valid(&rest[at..])) {
                    return Err(Damage::Overrun { offset, length });
                }
                let count = rest.len();
                self.source.take(count);
            }
            // Too little for any record: a line end or a Ctrl-Z that a tool has appended, say.
            None if ahead.len() < HEADER_BYTES => {
                let count = ahead.len();
                self.source.take(count);
            }
            None => {
                let magic_bytes =
                    ahead.iter().zip(MAGIC).take_while(|(found, wanted)| found == wanted).count();
                self.source.take(magic_bytes);
                if !self.skip_zeros_to_end() {
                    return Err(Damage::BadMagic { offset, found });
                }
            }
        }
        self.cut = Some(offset);
        Ok(())
    }

    fn skip_zeros_to_end(&mut self) -> bool {
        const ZEROS: [u8; 4096] = [0; 4096];
        loop {
            let ahead = self.source.peek(1);
            let count = ahead.len().min(ZEROS.len());
            if count == 0 || ahead[..count] != ZEROS[..count] {
                return count == 0;
            }
            self.source.take(count);
        }
    }
}

/// The size of the record that starts `bytes`, if its header is there and within the limit.
#[inline]
fn record_size(bytes: &[u8]) -> Option<usize> {
    let length = claimed_length(bytes).filter(|&length| length <= RECORD_BYTES)?;
    Some(HEADER_BYTES + length as usize)
}

/// Whether `bytes` start with a whole record, after which comes another, zeros, or the end
/// within less than a header.
fn is_valid(bytes: &[u8]) -> bool {
    let size = record_size(bytes).filter(|&size| size >= HEADER_BYTES + 4);
    let after = size.and_then(|size| bytes.get(size..));
    after.is_some_and(|after| {
        after.len() < HEADER_BYTES
            || after.iter().zip(MAGIC).all(|(&found, &wanted)| found == wanted || found == 0)
    })
}
