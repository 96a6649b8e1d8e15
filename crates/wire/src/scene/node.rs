//! One node, and where each part of it came from.

use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;

use glam::DAffine3;
use vpxm_raster::{Mesh, Polygons, Texture, Vertices};

use super::NodeTable;
use crate::capture::ByteOffset;
use crate::protocol::{Borrowed, Camera, Field, Fields, MaterialFields, NodeName, NodeType, Role};

/// A node's place in the table. A name keeps its slot for as long as anything mentions it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(NonZeroU32);

impl Slot {
    #[inline]
    pub(super) fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// What drawing reads comes first, to share cache lines.
#[derive(Clone, Default)]
#[repr(C)]
pub struct Node {
    /// Present once both vertices and polygons are.
    pub(super) mesh: Option<Arc<Mesh>>,
    /// A copy of the mesh's [`Mesh::max_triangles`], which saves a cache miss.
    pub(super) triangles: u32,
    /// Whether its mesh or its material has changed since it was first sent. Layouts do not cache those.
    pub(super) is_dynamic: bool,
    /// Whether it has several parents.
    pub(super) is_shared: bool,
    /// Hides it and all below it.
    pub hidden: bool,
    pub role: Option<Role>,
    /// The node that [`Fields::uses`] names.
    pub uses: Option<Slot>,
    /// The node that [`Fields::back`] names.
    pub back: Option<Slot>,
    pub fields: Fields,
    children: Children,
    /// The matrix of a geogroup that a decoder has placed in the world.
    pub world: Option<Arc<DAffine3>>,
    /// The latest of its parents that is a dcs or lies below one.
    pub placed_by: Option<Slot>,
    pub name: NodeName,
    /// Sets the drawing order.
    pub first_flushed: Option<ByteOffset>,
    pub uploads: Option<triomphe::Arc<Uploads>>,
    /// From its latest create or flush.
    pub kind: Option<NodeType>,
    pub label: Option<Arc<str>>,
    pub created: Option<ByteOffset>,
    pub flushed: Option<ByteOffset>,
    /// The poses that a dcs has had since its flush, or those behind a view's `camera`.
    pub posed: Posed,
    /// A view's last camera. That of the view being drawn is in the frame instead.
    pub(super) camera: Option<Arc<Camera>>,
    pub(super) borrowed: Option<Arc<Vec<Borrowed>>>,
}

// Each write copies a chunk of nodes.
const _: () = assert!(size_of::<Node>() <= 224);

/// The records that last set a rotation and a position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Posed([Option<NonZeroU64>; 2]);

impl Posed {
    /// `parts` says which of the rotation and the position the record has.
    #[inline]
    pub(super) fn with(self, parts: [bool; 2], offset: ByteOffset) -> Self {
        let offset = NonZeroU64::new(offset.0 + 1);
        Self([0, 1].map(|part| if parts[part] { offset } else { self.0[part] }))
    }

    #[inline]
    pub(super) fn parts(self) -> [bool; 2] {
        self.0.map(|offset| offset.is_some())
    }

    pub fn offsets(self) -> impl Iterator<Item = ByteOffset> {
        self.0.into_iter().flatten().map(|offset| ByteOffset(offset.get() - 1))
    }

    pub fn latest(self) -> Option<ByteOffset> {
        self.offsets().max()
    }
}

impl NodeTable {
    pub(super) fn edit_children(&mut self, slot: Slot) -> &mut Children {
        &mut self.edit(slot).children
    }
}

impl Node {
    pub(super) fn blank(name: NodeName) -> Self {
        Self { name, ..Self::default() }
    }

    /// Those that its fields list, then its chain, then the rest in the order that they were linked.
    #[inline]
    pub fn children(&self) -> &[Link] {
        match &self.children {
            Children::None => &[],
            Children::One(link) => std::slice::from_ref(link),
            Children::Many(links) => links,
        }
    }

    #[inline]
    pub fn mesh(&self) -> Option<&Mesh> {
        self.mesh.as_deref()
    }

    pub(super) fn set_mesh(&mut self, vertices: Arc<Vertices>, polygons: Arc<Polygons>) {
        let mesh = Mesh::new(vertices, polygons);
        self.triangles = mesh.max_triangles();
        self.mesh = Some(Arc::new(mesh.replacing(self.mesh.as_deref())));
    }

    /// The fields that its flush does not hold itself.
    pub fn borrowed(&self) -> &[Borrowed] {
        self.borrowed.as_deref().map_or(&[], Vec::as_slice)
    }

    /// The record that holds its matrix, if its flush does not.
    pub(super) fn borrowed_pose(&self) -> Option<&Borrowed> {
        let is_pose = |field| matches!(field, Field::Matrix | Field::Rotation | Field::Position);
        self.borrowed().iter().find(|borrowed| is_pose(borrowed.field))
    }

    /// The triangles that it adds to a frame.
    #[inline]
    pub(super) fn shown_triangles(&self) -> u32 {
        if self.hidden { 0 } else { self.triangles }
    }

    /// Sets the order of draws and lights, which must not depend on slots.
    #[inline]
    pub(super) fn draw_order(&self) -> (Option<ByteOffset>, NodeName) {
        (self.first_flushed.or(self.created), self.name)
    }

    /// Its mesh, unless the node is dynamic.
    #[inline]
    pub(super) fn fixed_mesh(&self) -> Option<&Arc<Mesh>> {
        self.mesh.as_ref().filter(|_| !self.is_dynamic)
    }

    /// A material's colour, if it has nothing else and the node is not dynamic.
    #[inline]
    pub(super) fn fixed_colour(&self) -> Option<[f32; 3]> {
        let Fields::Material(material @ MaterialFields { diffuse, .. }) = self.fields else {
            return None;
        };
        let is_plain = material == MaterialFields { diffuse, ..Default::default() };
        (is_plain && !self.is_dynamic).then_some(diffuse)
    }

    /// Whether it is a dcs, or lies below one.
    pub(super) fn has_world_matrix(&self) -> bool {
        self.role == Some(Role::Dcs) || self.placed_by.is_some()
    }

    /// False for a name that other nodes only refer to, and for a deleted node.
    pub fn exists(&self) -> bool {
        self.kind.is_some() || self.uploads.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub child: Slot,
    pub kind: LinkKind,
    /// Tells it from an earlier link between the same nodes, which a list may still hold.
    pub(super) serial: [u8; 3],
    pub offset: ByteOffset,
}

/// What made a link. The first two kinds lead a list of children, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinkKind {
    /// A field of the parent names the child.
    Listed,
    /// The child is in the chain that starts at the parent's first child.
    Chained,
    /// A field of the child names the parent.
    ParentPointer,
    /// An action made it.
    Attached,
}

impl LinkKind {
    /// A link that is stated in several ways at once has the kind that outranks the others.
    pub(super) fn outranks(self, other: Self) -> bool {
        other != Self::Attached && (self == Self::Attached || self < other)
    }
}

/// Copying a node must not copy a long list.
#[derive(Clone, Default)]
pub(super) enum Children {
    #[default]
    None,
    One(Link),
    Many(Arc<Vec<Link>>),
}

impl Children {
    pub fn push(&mut self, link: Link) {
        match self {
            Self::None => *self = Self::One(link),
            _ => self.edit().push(link),
        }
    }

    pub fn edit(&mut self) -> &mut Vec<Link> {
        match self {
            Self::Many(links) => return Arc::make_mut(links),
            Self::One(link) => *self = Self::Many(Arc::new(vec![*link])),
            Self::None => *self = Self::Many(Arc::default()),
        }
        self.edit()
    }
}

/// Uploaded data, with the offset of its upload's header, which a decoder need not give.
#[derive(Clone)]
pub struct Written<T> {
    pub data: T,
    pub offset: Option<ByteOffset>,
}

#[derive(Clone, Default)]
pub struct Uploads {
    pub vertices: Option<Written<Arc<Vertices>>>,
    pub polygons: Option<Written<Arc<Polygons>>>,
    pub texels: Option<Written<Arc<Texture>>>,
}

impl Uploads {
    /// The headers of its vertices, polygons and texels.
    pub fn offsets(&self) -> [Option<ByteOffset>; 3] {
        [
            self.vertices.as_ref().and_then(|it| it.offset),
            self.polygons.as_ref().and_then(|it| it.offset),
            self.texels.as_ref().and_then(|it| it.offset),
        ]
    }
}
