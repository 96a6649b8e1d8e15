//! The browser viewer: a page, and a loopback server that renders for it.
//!
//! One thread plays the capture through and keeps an [`index`] of checkpoints, from which a [`cursor`]
//! reaches any frame. The [`api`] answers with what `inspect` finds there.
//! The page holds all the state of a session, so any number of tabs can share a server.

mod api;
mod cursor;
mod index;
mod indexer;
mod profile_watch;
mod records;
mod server;
mod tree;

use std::path::PathBuf;
use std::sync::Arc;

pub use server::Viewer;

use crate::replay::Settings;

pub struct Options {
    pub capture: PathBuf,
    /// Keep up with a file that is still being written.
    pub follow: bool,
    /// A built-in profile's name, or a file, which is watched. Else the one that the capture names, or
    /// an inferred one.
    pub profile: Option<PathBuf>,
    pub keep_going: bool,
    pub settings: Settings,
}

/// What the page shows too, for whoever watches the terminal.
pub enum News<'a> {
    Remark(&'a str),
    Problem(&'a str),
}

type Tell = Arc<dyn Fn(News<'_>) + Send + Sync>;
