//! The ways in which a capture's framing can be wrong.

use std::io;

use vpxm_base::error::CaptureErrorKind;
use vpxm_base::limits::RECORD_BYTES;

use super::ByteOffset;

#[derive(Debug, thiserror::Error)]
pub enum Damage {
    #[error("the capture is empty")]
    Empty,
    #[error(
        "this is a Git LFS pointer (it starts with \"{start}\"), not the capture itself; run `git lfs pull`"
    )]
    LfsPointer { start: String },
    #[error("not a VPXM capture: it starts with \"{start}\", {}", first_magic(*.magic))]
    NotACapture { start: String, magic: Option<ByteOffset> },
    #[error("byte {offset}: expected a record to start with VPXM, but found \"{found}\"")]
    BadMagic { offset: ByteOffset, found: String },
    #[error("byte {offset}: a record of {length} bytes is past the limit of {RECORD_BYTES}")]
    TooLong { offset: ByteOffset, length: u32 },
    #[error(
        "byte {offset}: the record's length of {length} runs over later records and past the end"
    )]
    Overrun { offset: ByteOffset, length: u32 },
    #[error("byte {offset}: the file shrank while it was being read")]
    Shrank { offset: ByteOffset },
    #[error("byte {offset}: cannot read on: {error}")]
    Unreadable { offset: ByteOffset, error: io::Error },
    #[error(transparent)]
    Decoder(DecoderFailure),
}

/// Why the user's decoder wrote no more. It travels inside an [`io::Error`].
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct DecoderFailure(pub anyhow::Error);

fn first_magic(offset: Option<ByteOffset>) -> String {
    match offset {
        Some(offset) => format!("and VPXM first occurs at byte {offset}"),
        None => "and no VPXM was found in it".into(),
    }
}

impl Damage {
    /// Its kind and its offset, as the API tells them.
    pub fn classify(&self) -> (CaptureErrorKind, Option<ByteOffset>) {
        match *self {
            Self::Empty | Self::LfsPointer { .. } | Self::NotACapture { .. } => {
                (CaptureErrorKind::NotACapture, None)
            }
            Self::Shrank { offset } | Self::Unreadable { offset, .. } => {
                (CaptureErrorKind::Unreadable, Some(offset))
            }
            Self::Decoder(_) => (CaptureErrorKind::Unreadable, None),
            _ => (CaptureErrorKind::Damaged, self.skippable_at()),
        }
    }

    /// Where the damage starts, if valid records may follow it.
    pub fn skippable_at(&self) -> Option<ByteOffset> {
        match *self {
            Self::NotACapture { magic: Some(_), .. } => Some(ByteOffset(0)),
            Self::BadMagic { offset, .. }
            | Self::TooLong { offset, .. }
            | Self::Overrun { offset, .. } => Some(offset),
            _ => None,
        }
    }
}
