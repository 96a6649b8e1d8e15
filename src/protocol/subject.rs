//! The kinds of record, or part of one, that share a layout.

use serde::Serialize;

use super::{NOTE_ACTION, NodeType, Profile};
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

impl Subject {
    /// What the profile calls it.
    pub fn name(self, profile: &Profile) -> Option<String> {
        match self {
            Self::Action(NOTE_ACTION) => Some("note".into()),
            Self::Action(action) | Self::Entry(action) => {
                profile.action(action).map(|layout| layout.name.clone())
            }
            Self::Type(kind) => profile.node_type(kind).map(|layout| layout.name.clone()),
            Self::Vertex(_) => None,
        }
    }

    /// As in "type 5 (dcs)".
    pub fn title(self, profile: &Profile) -> String {
        let number = match self {
            Self::Action(action) => format!("action {action}"),
            Self::Entry(action) => format!("each entry of action {action}"),
            Self::Type(kind) => format!("type {kind}"),
            Self::Vertex(floats) => format!("{floats}-word vertex"),
        };
        match self.name(profile) {
            Some(name) if name != number => format!("{number} ({name})"),
            _ => number,
        }
    }
}
