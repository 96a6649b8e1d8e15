//! The kinds of record, or part of one, that share a layout.

use serde::Serialize;

use super::NodeType;
use crate::capture::Action;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Action(Action),
    /// The repeated entries of an action.
    Entry(Action),
    /// The flushes of a node type.
    Type(NodeType),
    /// Vertices of this many floats.
    Vertex(u32),
}
