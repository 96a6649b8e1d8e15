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
#[serde(rename_all = "snake_case")]
pub enum FileState {
    Same,
    Changed,
    Deleted,
}

/// The capture's file, as it was when the viewer started.
pub struct WatchedFile {
    path: PathBuf,
    first: Stamp,
    is_followed: bool,
}

impl WatchedFile {
    /// `None` for stdin or a pipe.
    pub fn new(path: &Path, is_followed: bool) -> Option<Self> {
        let is_file = path != Path::new("-") && path.is_file();
        is_file.then(|| Self { path: path.into(), first: Stamp::of(path), is_followed })
    }

    /// The same in two runs of the viewer only if the file was.
    pub fn fingerprint(&self) -> String {
        format!("{:?}", self.first.0)
    }

    /// A followed file is meant to change.
    pub fn state(&self) -> FileState {
        match Stamp::of(&self.path) {
            Stamp(None) => FileState::Deleted,
            now if now != self.first && !self.is_followed => FileState::Changed,
            _ => FileState::Same,
        }
    }
}
