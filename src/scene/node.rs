//! One node, and where each part of it came from.

use std::sync::Arc;

use crate::capture::ByteOffset;
use crate::protocol::{Fields, NodeName, NodeType, Role};
use crate::raster::{Mesh, Polygons, Texture, Vertices};

/// A node's place in the table. A name keeps its slot for as long as anything mentions it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub(super) u32);

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What drawing reads comes first, to share cache lines.
#[derive(Clone, Default)]
#[repr(C)]
pub struct Node {
    /// Present once both vertices and polygons are.
    pub(super) mesh: Option<Arc<Mesh>>,
    /// The mesh's [`Mesh::most_triangles`], to spare a look at it.
    pub(super) triangles: u32,
    /// Whether it is a material that has been flushed more than once.
    pub(super) is_animated: bool,
    /// Whether its mesh has replaced another.
    pub(super) is_resent: bool,
    /// Hides it and all below it.
    pub hidden: bool,
    /// The node that [`Fields::uses`] names.
    pub uses: Option<Slot>,
    pub fields: Fields,
    pub(super) children: Children,
    /// Sets the drawing order.
    pub first_flushed: Option<ByteOffset>,
    pub uploads: Option<Arc<Uploads>>,
    pub role: Option<Role>,
    pub name: NodeName,
    /// From its latest create or flush.
    pub kind: Option<NodeType>,
    pub label: Option<Arc<str>>,
    pub created: Option<ByteOffset>,
    pub flushed: Option<ByteOffset>,
}

impl Node {
    /// Those named by its fields, then those attached, each in order.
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

    /// Its mesh, unless that has replaced another.
    #[inline]
    pub(super) fn fixed_mesh(&self) -> Option<&Arc<Mesh>> {
        self.mesh.as_ref().filter(|_| !self.is_resent)
    }

    /// False for a name that other nodes only refer to, and for a deleted node.
    pub fn exists(&self) -> bool {
        self.kind.is_some() || self.uploads.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub child: Slot,
    /// Whether a field of the parent's flush made it, rather than an attach.
    pub by_field: bool,
    pub offset: ByteOffset,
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

/// Uploaded data, with the offset of its upload's header.
pub struct Written<T> {
    pub data: Arc<T>,
    pub offset: ByteOffset,
}

impl<T> Clone for Written<T> {
    fn clone(&self) -> Self {
        Self { data: self.data.clone(), offset: self.offset }
    }
}

#[derive(Clone, Default)]
pub struct Uploads {
    pub vertices: Option<Written<Vertices>>,
    pub polygons: Option<Written<Polygons>>,
    pub texels: Option<Written<Texture>>,
}
