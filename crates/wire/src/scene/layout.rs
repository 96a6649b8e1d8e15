//! What a frame draws and in which order, as far as the shape of the graph decides it.
//!
//! Frames share one layout for as long as only values change: matrices, the camera, and the vertices of
//! geometries that have been resent before.

use std::mem::{Discriminant, discriminant};
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use vpxm_raster::{Mesh, Sides};

use super::{Node, Slot};
use crate::capture::ByteOffset;
use crate::protocol::{Back, Fields, NodeName};

#[derive(Default)]
pub(super) struct Layout {
    /// Every geogroup that may be drawn, in drawing order.
    pub groups: Vec<Group>,
    /// The children of each group in turn.
    pub members: Vec<Slot>,
    /// The index in `groups` of each geogroup that a walk may reach.
    pub ranks: HashMap<Slot, u32>,
    /// The dcs nodes to walk from, in order.
    pub roots: Vec<Slot>,
    /// The ranks of the groups that no dcs places, and that are drawn in world space.
    pub unplaced_groups: Vec<u32>,
    pub unplaced_lights: Vec<Slot>,
    /// One for each member.
    pub fixed_meshes: OnceLock<Vec<Option<FixedMesh>>>,
    pub uses: AtomicU32,
}

pub(super) struct Group {
    pub slot: Slot,
    pub front: Option<Slot>,
    /// The colour of `front`, if it has nothing else and has been flushed just once.
    pub fixed_colour: Option<[f32; 3]>,
    /// `None` where it is culled.
    pub back: Option<Slot>,
    /// The side that `front` paints, unless `back` is the same.
    pub sides: Sides,
    pub members: Range<u32>,
}

/// The mesh of a geometry that has been sent just once, and its triangles.
pub(super) type FixedMesh = (Arc<Mesh>, u32);

/// All that a layout reads of a node, but for its children, which only [`NodeTable::edit_children`] can change.
///
/// [`NodeTable::edit_children`]: super::NodeTable::edit_children
#[derive(PartialEq)]
pub(super) struct Outline {
    kind: Discriminant<Fields>,
    draw_order: (Option<ByteOffset>, NodeName),
    is_shared: bool,
    materials: [Option<Slot>; 2],
    back: Option<Back>,
    fixed_colour: Option<[f32; 3]>,
    fixed_mesh: Option<(*const Mesh, u32)>,
}

impl Outline {
    #[inline(always)]
    pub fn of(node: &Node) -> Self {
        Self {
            kind: discriminant(&node.fields),
            draw_order: node.draw_order(),
            is_shared: node.is_shared,
            materials: [node.uses, node.back],
            back: if let Fields::Geogroup { back, .. } = node.fields { Some(back) } else { None },
            fixed_colour: node.fixed_colour(),
            fixed_mesh: node.fixed_mesh().map(|mesh| (Arc::as_ptr(mesh), node.shown_triangles())),
        }
    }
}
