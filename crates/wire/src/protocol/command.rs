//! What a record means.

use smallvec::SmallVec;
use vpxm_base::limits::PastLimit;

use super::{Field, Fields, NodeName, NodeType, Note, UploadHeader, Value};
use crate::capture::ByteOffset;

#[derive(Clone, Debug, Default, PartialEq)]
#[repr(u8)] // A tag of its own is quicker to test than one that is hidden in a field.
pub enum Command<'a> {
    /// The argument string.
    Init(&'a [u8]),
    Create {
        node: NodeName,
        kind: NodeType,
    },
    Delete {
        node: NodeName,
    },
    Flush(Flush<'a>),
    Refresh(Box<Refresh>),
    /// For a dcs, replaces that part of its matrix until its next pose or flush. For a view, it is a
    /// camera record that names it. The node need not have been flushed yet.
    Pose {
        node: NodeName,
        /// By rows.
        rotation: Option<[[f32; 3]; 3]>,
        position: Option<[f32; 3]>,
    },
    Attach {
        parent: NodeName,
        child: NodeName,
    },
    /// Attaches `child` to the parent of `sibling`, as soon as that has one.
    AttachBeside {
        sibling: NodeName,
        child: NodeName,
    },
    Detach {
        parent: NodeName,
        child: NodeName,
    },
    Camera(Camera),
    Commit,
    UploadHeader(UploadHeader),
    /// Part of the upload that began at `header`.
    UploadData {
        node: NodeName,
        header: ByteOffset,
    },
    /// The header of an upload that is past a limit. Its data records follow as `UploadData`, to no effect.
    Refused {
        node: NodeName,
        why: PastLimit,
    },
    /// One of our own records.
    Note(Note<'a>),
    /// Known, and without effect on the scene.
    Ignored,
    /// Too short for its meaning, and passed over.
    #[default]
    TooShort,
    /// An action that the profile does not list.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Flush<'a> {
    pub node: NodeName,
    pub kind: NodeType,
    pub fields: Fields,
    /// The children named by its fields.
    pub links: SmallVec<[NodeName; 4]>,
    /// Hides the node and all below it.
    pub hidden: bool,
    /// A link that points up: this node is that one's child.
    pub parent: Option<NodeName>,
    /// This node's children include that one, and each `next_sibling` from it.
    pub first_child: Option<NodeName>,
    pub next_sibling: Option<NodeName>,
    /// Whether the type's layout has no matrix, so that a posed matrix outlasts this flush.
    pub keeps_pose: bool,
    /// A name for people; often empty.
    pub label: &'a [u8],
    pub borrowed: Vec<Borrowed>,
}

/// A field that is read `via` another node, or `from` another record, and the record that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Borrowed {
    pub field: Field,
    pub node: NodeName,
    pub offset: ByteOffset,
}

/// New values for a node whose [`Borrowed`] fields have changed. It is like a flush, but the node
/// keeps its label, its offsets, and any pose since its last flush.
#[derive(Clone, Debug, PartialEq)]
pub struct Refresh {
    pub flush: Flush<'static>,
    /// As in [`Command::Pose`], where the flush gives one.
    pub rotation: Option<[[f32; 3]; 3]>,
    pub position: Option<[f32; 3]>,
}

impl Flush<'_> {
    /// One that is on, with no links and no label.
    #[inline(always)]
    pub fn new(node: NodeName, kind: NodeType, fields: Fields) -> Self {
        Self {
            node,
            kind,
            fields,
            links: SmallVec::new(),
            hidden: false,
            parent: None,
            first_child: None,
            next_sibling: None,
            keeps_pose: false,
            label: &[],
            borrowed: Vec::new(),
        }
    }

    /// Walks the fields of its role, then those that any node may have.
    #[allow(clippy::redundant_closure, reason = "a call through `&mut` is not inlined")]
    #[inline(always)]
    pub fn visit(&mut self, mut visit: impl FnMut(Field, Value<'_>)) {
        self.fields.visit(
            #[inline(always)]
            |field, value| visit(field, value),
        );
        visit(Field::Hidden, Value::Flag(&mut self.hidden));
        visit(Field::Parent, Value::OptionalName(&mut self.parent));
        visit(Field::FirstChild, Value::OptionalName(&mut self.first_child));
        visit(Field::NextSibling, Value::OptionalName(&mut self.next_sibling));
    }
}

/// Eye coordinates are `rotation * (point - eye)`, and the camera looks down -z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub view: Option<NodeName>,
    /// By rows.
    pub rotation: [[f32; 3]; 3],
    pub eye: [f32; 3],
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            view: None,
            rotation: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
            eye: [0.0; 3],
        }
    }
}
