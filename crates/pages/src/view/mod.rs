//! The browser viewer: a page, and a loopback server that renders for it.
//!
//! One thread plays the capture through and keeps an [`index`] of checkpoints, from which a [`cursor`]
//! reaches any frame. The [`api`] answers with what `inspect` finds there.
//! The page holds all the state of a session, so any number of tabs can share a server.

mod against;
mod api;
mod cursor;
mod index;
mod indexer;
mod profile_watch;
mod records;
mod server;
mod source;
mod stamp;
mod tree;

pub use against::Against;
pub use indexer::Terminal;
pub use server::Viewer;
pub use source::FrameSource;
