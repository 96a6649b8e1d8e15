//! The scene as it stood at one commit.

use std::fmt;

use derive_more::Display;
use serde::{Deserialize, Serialize};

use super::{Node, NodeTable, Posed, Slot};
use crate::capture::ByteOffset;
use crate::protocol::{Camera, NodeName, Rules, View};

/// Counts a capture's commits from 0.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    Display,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
)]
pub struct FrameNumber(pub u64);

/// The scene as it stood at one `draw_scene`. Cheap to clone and to keep, as it shares whatever did not change.
#[derive(Clone)]
pub struct Frame {
    pub(crate) number: FrameNumber,
    /// Its number before any trimming: the clock for scrolling textures.
    pub(crate) source_number: FrameNumber,
    /// Of its commit.
    pub(crate) offset: ByteOffset,
    pub(crate) nodes: NodeTable,
    pub(crate) camera: Camera,
    /// The records of the camera's rotation and eye.
    pub(crate) camera_records: Posed,
    pub(crate) view: View,
    /// `None` where the default view is in use.
    pub(crate) view_node: Option<Slot>,
    pub(crate) rules: Rules,
    /// The view that the user named, which [`Self::aimed`] applies.
    pub(crate) wanted_view: Option<NodeName>,
}

impl Frame {
    /// Its place in the capture.
    pub fn number(&self) -> FrameNumber {
        self.number
    }

    /// Searches the whole table.
    #[cfg_attr(feature = "internals", visibility::make(pub))]
    pub(crate) fn node_named(&self, name: NodeName) -> Option<(Slot, &Node)> {
        self.nodes.iter().find(|(_, node)| node.name == name && node.exists())
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Frame({} at byte {})", self.number, self.offset)
    }
}
