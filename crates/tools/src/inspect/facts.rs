//! What there is to say of one node.

use serde::Serialize;
use vpxm_wire::protocol::{Field, Role};
use vpxm_wire::scene::{Frame, NodeRecords, NodeTitle, Slot};

use super::{Datum, NamedValues};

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
    #[serde(flatten)]
    pub records: NodeRecords,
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
        let linked = links.iter().find(|link| link.child == slot).map(|link| link.offset);
        Self {
            title: NodeTitle::of(node),
            path: frame.label_path(slot),
            exists: node.exists(),
            fields,
            records: NodeRecords { linked, ..NodeRecords::of(node) },
        }
    }
}
