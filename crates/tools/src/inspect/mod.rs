//! Looking inside a capture: its records, its nodes, and the way from a pixel back to both.
//!
//! Everything here returns values, which the command line prints and the viewer serves.

mod datum;
mod explain;
mod factors;
mod facts;
mod listing;
mod obstacles;
mod pick;
mod record;
pub mod summary;

pub use datum::{Datum, NamedValues};
pub use explain::{Explanation, Moment};
pub use factors::Factors;
pub use facts::NodeFacts;
pub use listing::{RecordFilter, RecordLister};
pub use pick::{Pick, Showing, Surface};
pub use record::{Description, Detail, nodes_named};
pub use vpxm_wire::scene::NodeTitle;
