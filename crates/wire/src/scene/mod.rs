//! From commands to frames.
//!
//! The scene is a table of nodes in copy-on-write chunks, and a [`Frame`] is a clone of that table. So a
//! command, and a commit, cost what they change. World matrices and the list of draws are worked out
//! from the frame by whichever thread renders it, which keeps the serial part of a replay small.

mod build_layout;
mod cameras;
mod doubts;
mod draw_list;
mod drawing;
mod frame;
mod graph;
mod hash;
mod layout;
mod look_at;
mod node;
mod node_edits;
mod node_records;
mod placement;
mod projection;
mod provenance;
mod restart;
mod shading;
mod skips;
mod state;
mod table;

pub use draw_list::{DrawList, DrawSource};
pub use frame::{Frame, FrameNumber};
pub use hash::SceneHash;
pub use look_at::{look_at, look_at_f32};
pub use node::{Link, LinkKind, Node, Posed, Slot, Uploads, Written};
pub use node_records::{NodeRecords, NodeTitle};
pub use skips::Skip;
pub use state::Scene;
pub use table::NodeTable;
use vpxm_base::limits::PastLimit;

use crate::capture::ByteOffset;

/// A limit that was passed, and the record that passed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("byte {offset}: {why}")]
pub struct LimitError {
    pub offset: ByteOffset,
    pub why: PastLimit,
}
