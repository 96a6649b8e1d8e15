//! The errors that a caller can tell apart with [`anyhow::Error::downcast_ref`].

/// A capture that cannot be replayed or drawn as asked.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct CaptureError {
    /// What is wrong.
    pub kind: CaptureErrorKind,
    /// Where, in the decompressed bytes, if that is known.
    pub offset: Option<u64>,
    #[doc(hidden)]
    pub message: String,
}

/// What a [`CaptureError`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CaptureErrorKind {
    /// The file is empty, a Git LFS pointer, or of another format.
    NotACapture,
    /// A record is damaged. [`Player::keep_going`](crate::Player::keep_going) reads on past it.
    Damaged,
    /// Reading or decompressing failed part of the way through.
    Unreadable,
    /// A size or a count is past one of the stated limits.
    PastLimit,
    /// A frame was selected that the capture does not have.
    NoSuchFrame,
}

/// A profile that cannot be read, or is not valid. The text names the file, the line and the key.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ProfileError(String);

impl ProfileError {
    #[doc(hidden)]
    pub fn wrap(error: anyhow::Error) -> anyhow::Error {
        Self(format!("{error:#}")).into()
    }
}
