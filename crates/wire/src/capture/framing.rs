//! The record framing: `VPXM`, a u32 length, then a u32 action and its payload.
//!
//! We have only users' reports that real arena captures are framed like this, so no other file knows the layout.

use std::io::{self, Write};

pub(super) const MAGIC: &[u8; 4] = b"VPXM";
pub(super) const HEADER_BYTES: usize = 8;

number_type! {
    /// A place in the decompressed capture.
    ByteOffset(u64)
}

number_type! {
    /// The number that says what a record asks of the board.
    Action(u32)
}

#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// Where its magic begins.
    pub offset: ByteOffset,
    pub action: Action,
    pub payload: Payload<'a>,
}

impl Record<'_> {
    /// Where the next record begins.
    pub fn end(self) -> ByteOffset {
        ByteOffset(
            self.offset.0 + (HEADER_BYTES + size_of::<Action>() + self.payload.0.len()) as u64,
        )
    }
}

/// The bytes after the action, read as little-endian words at any alignment.
#[derive(Clone, Copy, Debug)]
pub struct Payload<'a>(pub &'a [u8]);

impl<'a> Payload<'a> {
    pub fn word_count(self) -> usize {
        self.0.len() / 4
    }

    #[inline]
    pub fn word(self, index: usize) -> Option<u32> {
        self.0.as_chunks().0.get(index).map(|bytes| u32::from_le_bytes(*bytes))
    }

    #[inline]
    pub fn words(self) -> impl ExactSizeIterator<Item = u32> + Clone + 'a {
        self.0.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes))
    }

    /// Fills `floats` from word `first` on. Changes nothing, and says so, if the payload ends too soon.
    #[inline]
    pub fn read_floats(self, first: usize, floats: &mut [f32]) -> bool {
        let Some(words) = self.0.as_chunks().0.get(first..first + floats.len()) else {
            return false;
        };
        for (float, bytes) in floats.iter_mut().zip(words) {
            *float = f32::from_le_bytes(*bytes);
        }
        true
    }

    /// The bytes from word `first` up to the next NUL.
    pub fn text(self, first: usize) -> &'a [u8] {
        let bytes = self.0.get(first * 4..).unwrap_or_default();
        &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
    }
}

/// The length that a record starting at `bytes` claims, if a whole header is there.
#[inline]
pub(super) fn claimed_length(bytes: &[u8]) -> Option<u32> {
    let (magic, rest) = bytes.split_first_chunk()?;
    let length = rest.first_chunk()?;
    (magic == MAGIC).then_some(u32::from_le_bytes(*length))
}

/// Splits a whole record, header included, whose body is at least four bytes long.
#[inline]
pub(super) fn split(offset: ByteOffset, record: &[u8]) -> Record<'_> {
    let (action, payload) =
        record[HEADER_BYTES..].split_first_chunk().expect("the reader passes over shorter bodies");
    Record { offset, action: Action(u32::from_le_bytes(*action)), payload: Payload(payload) }
}

pub fn write_record(out: &mut impl Write, action: Action, payload: &[u8]) -> io::Result<()> {
    let length = u32::try_from(payload.len() + 4).map_err(io::Error::other)?;
    out.write_all([*MAGIC, length.to_le_bytes(), action.0.to_le_bytes()].as_flattened())?;
    out.write_all(payload)
}
