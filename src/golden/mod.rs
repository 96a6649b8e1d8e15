//! The golden store: one pixel hash for every frame of every capture, and a few pictures.
//!
//! A verdict rests on pixels alone. Everything else in the store serves to reproduce or to explain.

mod assert;
mod bless;
mod check;
mod discovery;
mod explain;
mod external;
mod layout;
mod origins;
mod painter;
mod profile_choice;
mod prune;
mod record;
mod select;
mod shard;
mod snapshot;
mod store;
mod stored_profile;
mod swap;
mod trial;

pub use bless::{Bless, Blessed, Choices, Fate};
pub use check::{Check, Checked};
pub use external::OwnRenderer;
pub use layout::is_golden_file;
pub use shard::Shard;
pub use snapshot::{Keys, Options, Snapshot};
pub use store::{Entry, GoldenStore};
