//! The golden store on disk: one pixel hash for every frame of every capture, and a few pictures.
//!
//! A verdict rests on pixels alone. Everything else in the store serves to reproduce or to explain.

mod discovery;
mod entries;
mod layout;
mod options;
mod origins;
mod owned;
mod prune;
mod select;
mod snapshot;
pub mod stored_profile;
pub mod swap;

pub use discovery::looks_like_capture;
pub use entries::{Entry, GoldenStore, clashes};
pub use layout::{ORIGINS, PROFILE, SNAPSHOT};
pub use options::{GoldenOptions, Keys, spread};
pub use origins::Origins;
pub use owned::{is_golden_file, objections_to, outlines, store_files, stored_picture};
pub use prune::prune;
pub use select::Selected;
pub use snapshot::Snapshot;
pub use stored_profile::Edits;
pub use swap::Staging;
