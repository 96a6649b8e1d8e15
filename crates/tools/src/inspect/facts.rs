//! What there is to say of one node.

use std::fmt;

use serde::Serialize;
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::protocol::{Borrowed, Field, NodeName, NodeType, Role};
use vpxm_wire::scene::{Frame, Node, Slot};

use super::{Datum, NamedValues};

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

/// A node's state in one frame, with the offset of the record that last wrote each part.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeFacts {
    #[serde(flatten)]
    pub title: NodeTitle,
    /// The labels from the root down to it, as `--hide` takes them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// False for a name that is only referred to.
    pub exists: bool,
    pub fields: NamedValues,
    pub created: Option<ByteOffset>,
    pub flushed: Option<ByteOffset>,
    /// The latest pose that has moved a dcs since its flush.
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

impl NodeFacts {
    pub fn of(frame: &Frame, slot: Slot, parent: Option<Slot>) -> Self {
        let node = &frame.nodes[slot];
        // A decoder gives no offsets for its links.
        let parent = parent.filter(|_| !frame.is_decoded());
        let links = parent.map_or(&[][..], |parent| frame.nodes[parent].children());
        let uploads = node.uploads.as_deref().cloned().unwrap_or_default();
        let mut fields = NamedValues::in_effect(&node.fields);
        if node.hidden || node.role == Some(Role::Instance) {
            fields.add(Field::Hidden, Datum::Flag(node.hidden));
        }
        if let Some(world) = &node.world {
            fields.add(Field::Matrix, Datum::Floats(world.as_affine3a().to_cols_array().into()));
        }
        if let Some(vertices) = &uploads.vertices {
            fields.add("vertices", vertices.data.count() as u32);
        }
        if let Some(polygons) = &uploads.polygons {
            fields.add("polygons", polygons.data.count() as u32);
        }
        if let Some(texels) = &uploads.texels {
            fields.add("width", texels.data.width()).add("height", texels.data.height());
        }
        let [vertices, polygons, texels] = uploads.offsets();
        Self {
            title: NodeTitle::of(node),
            path: frame.label_path(slot),
            exists: node.exists(),
            fields,
            created: node.created,
            flushed: node.flushed,
            posed: node.posed.latest().filter(|_| node.role != Some(Role::View)),
            linked: links.iter().find(|link| link.child == slot).map(|link| link.offset),
            vertices,
            polygons,
            texels,
            borrowed: node.borrowed().into(),
        }
    }

    /// Each record with a word for what it did.
    pub fn records(&self) -> impl Iterator<Item = (String, ByteOffset)> {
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
