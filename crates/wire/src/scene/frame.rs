//! The scene as it stood at one commit.

use std::fmt;

use super::drawing::Staged;
use super::{Node, NodeTable, Posed, Slot};
use crate::capture::ByteOffset;
use crate::protocol::{Camera, NodeName, Rules, View};

number_type! {
    /// Counts a capture's commits from 0.
    FrameNumber(u64)
}

/// The scene as it stood at one `draw_scene`. Cheap to clone and to keep, as it shares whatever did not change.
#[derive(Clone)]
pub struct Frame {
    #[doc(hidden)]
    pub number: FrameNumber,
    /// Its number before any trimming, and since any restart: the clock for scrolling textures.
    #[doc(hidden)]
    pub source_number: FrameNumber,
    /// Of its commit.
    #[doc(hidden)]
    pub offset: ByteOffset,
    #[doc(hidden)]
    pub nodes: NodeTable,
    #[doc(hidden)]
    pub camera: Camera,
    /// The records of the camera's rotation and eye.
    #[doc(hidden)]
    pub camera_records: Posed,
    #[doc(hidden)]
    pub view: View,
    /// `None` where the default view is in use.
    #[doc(hidden)]
    pub view_node: Option<Slot>,
    #[doc(hidden)]
    pub rules: Rules,
    /// The view that the user named, which [`Self::aimed`] applies.
    #[doc(hidden)]
    pub wanted_view: Option<NodeName>,
    /// `None` unless drawing records made it.
    #[doc(hidden)]
    pub staged: Option<Staged>,
}

impl Frame {
    /// Its place in the capture.
    pub fn number(&self) -> FrameNumber {
        self.number
    }

    /// How many such frames the board shows a second: 60, unless the capture or its profile says otherwise.
    pub fn frame_rate(&self) -> f64 {
        self.rules.frame_rate
    }

    /// Searches the whole table.
    #[doc(hidden)]
    pub fn node_named(&self, name: NodeName) -> Option<(Slot, &Node)> {
        self.nodes.iter().find(|(_, node)| node.name == name && node.exists())
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Frame({} at byte {})", self.number, self.offset)
    }
}
