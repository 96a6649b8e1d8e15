//! What a node is called, and which records wrote it.

use std::fmt;

use serde::Serialize;

use super::Node;
use crate::capture::ByteOffset;
use crate::protocol::{Borrowed, NodeName, NodeType, Role};

/// Prints as `geometry 12 "hull"`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct NodeTitle {
    pub name: NodeName,
    #[serde(rename = "type")]
    pub kind: Option<NodeType>,
    pub role: Option<Role>,
    pub label: Option<String>,
}

impl NodeTitle {
    pub fn of(node: &Node) -> Self {
        let label = node.label.as_deref().map(String::from);
        Self { name: node.name, kind: node.kind, role: node.role, label }
    }
}

impl fmt::Display for NodeTitle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.role, self.kind) {
            (Some(role), _) => write!(out, "{role} {}", self.name)?,
            (None, Some(kind)) => write!(out, "node {} of type {kind}", self.name)?,
            (None, None) => write!(out, "node {}", self.name)?,
        }
        self.label.iter().try_for_each(|label| write!(out, " {label:?}"))
    }
}

/// The record that last wrote each part of a node.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeRecords {
    pub created: Option<ByteOffset>,
    pub flushed: Option<ByteOffset>,
    /// The latest pose that has moved it since its flush.
    pub posed: Option<ByteOffset>,
    /// The record that made it a child of the node that it was reached from.
    pub linked: Option<ByteOffset>,
    /// The headers of its uploads.
    pub vertices: Option<ByteOffset>,
    pub polygons: Option<ByteOffset>,
    pub texels: Option<ByteOffset>,
    /// The fields that other records than its flush hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub borrowed: Vec<Borrowed>,
}

impl NodeRecords {
    /// All but the link, which is the parent's.
    pub fn of(node: &Node) -> Self {
        let [vertices, polygons, texels] =
            node.uploads.as_ref().map(|it| it.offsets()).unwrap_or_default();
        let posed = node.posed.latest().filter(|_| node.role != Some(Role::View));
        let (created, flushed, borrowed) = (node.created, node.flushed, node.borrowed().into());
        Self { created, flushed, posed, linked: None, vertices, polygons, texels, borrowed }
    }

    /// Each record with a word for what it did.
    pub fn listed(&self) -> impl Iterator<Item = (String, ByteOffset)> {
        let records = [
            ("create", self.created),
            ("flush", self.flushed),
            ("pose", self.posed),
            ("vertices", self.vertices),
            ("polygons", self.polygons),
            ("texels", self.texels),
            ("link", self.linked),
        ];
        let records = records.into_iter().filter_map(|(what, offset)| Some((what.into(), offset?)));
        records.chain(self.borrowed.iter().map(|it| (it.field.to_string(), it.offset)))
    }
}
