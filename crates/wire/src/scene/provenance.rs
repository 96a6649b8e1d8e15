//! What the user calls a draw, and the records behind it.

use itertools::Itertools;

use super::{Frame, Node, Slot};
use crate::capture::ByteOffset;
use crate::protocol::Role;

#[doc(hidden)]
impl Frame {
    /// The labels along a path, as in `mech 2/left arm`.
    pub fn labels(&self, path: &[Slot]) -> String {
        path.iter().filter_map(|&slot| self.nodes[slot].label.as_deref()).join("/")
    }

    /// The labels from the root down to a node that has one.
    pub fn label_path(&self, slot: Slot) -> Option<String> {
        self.nodes[slot].label.as_ref()?;
        let mut path = Vec::from_iter(self.nodes.upwards(slot));
        path.reverse();
        Some(self.labels(&path))
    }

    /// The record that last set the nearest matrix on a path, which starts at the root.
    pub fn pose_record(&self, path: &[Slot]) -> Option<ByteOffset> {
        let has_matrix = |node: &&Node| node.role == Some(Role::Dcs) || node.world.is_some();
        let nodes = path.iter().rev().map(|&slot| &self.nodes[slot]);
        nodes.filter(has_matrix).find_map(|node| node.posed.latest().or(node.flushed))
    }
}
