//! Looking inside a capture: its records, its nodes, and the way from a pixel back to both.
//!
//! Everything here returns values, which the command line prints and the viewer serves.

mod camera;
mod datum;
mod explain;
mod export;
mod facts;
mod false_colour;
mod follow;
mod footprint;
mod listing;
mod node_ref;
mod obstacles;
mod pick;
mod record;
mod sheet;
mod shot;
pub mod summary;
mod trim;
mod wireframe;

pub use camera::FreeCamera;
pub use datum::{Datum, NamedValues};
pub use explain::{Cover, Explanation, Reason};
pub use export::to_glb;
pub use facts::{NodeFacts, NodeTitle};
pub use follow::{FollowControl, Follower};
pub use footprint::Side;
pub use listing::{Listing, RecordFilter};
pub use node_ref::NodeRef;
pub use pick::{Corner, Pick, Showing, Surface};
pub use record::{Description, Detail, Word, nodes_named};
pub use sheet::{Thumbnail, contact_sheet, spread_evenly};
pub use shot::{Mode, Shot};
pub use trim::{History, Scope, Trim, Trimmed};
