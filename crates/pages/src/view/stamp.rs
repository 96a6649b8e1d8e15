//! Tells whether a file on disk is still as it was.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;

/// A file's size and the time of its last change, or nothing if it is not there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp(Option<(u64, Option<SystemTime>)>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self(path.metadata().ok().map(|it| (it.len(), it.modified().ok())))
    }
}

#[derive(Serialize)]
pub struct FileStatus {
    /// Of the file that the frames come from. It is the same in two runs of the viewer only if that file was.
    stamp: String,
    bytes: Option<u64>,
    is_changed: bool,
    is_deleted: bool,
}

/// The capture's file, as it was when the viewer started.
pub struct WatchedFile {
    path: PathBuf,
    /// A followed file has none, as it is meant to change.
    first: Option<Stamp>,
}

impl WatchedFile {
    /// `None` for stdin or a pipe.
    pub fn new(path: &Path, is_followed: bool) -> Option<Self> {
        let is_file = path != Path::new("-") && path.is_file();
        is_file.then(|| Self { path: path.into(), first: (!is_followed).then(|| Stamp::of(path)) })
    }

    pub fn status(&self) -> FileStatus {
        let now = Stamp::of(&self.path);
        let read = self.first.unwrap_or(now);
        FileStatus {
            stamp: format!("{:?}", read.0),
            bytes: read.0.map(|(bytes, _)| bytes),
            is_changed: now != read,
            is_deleted: now.0.is_none(),
        }
    }
}
