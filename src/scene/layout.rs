//! What a frame draws and in which order, as far as the shape of the graph decides it.
//!
//! Frames share one layout for as long as only values change: matrices, the camera, and the vertices of
//! geometries that have been resent before.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use super::placement::Survey;
use super::{Node, NodeTable, Slot};
use crate::limits::PastLimit;
use crate::protocol::{DrawRule, Fields, MaterialFields, Role};
use crate::raster::Mesh;

/// Counting references to every mesh, on every thread, is too dear for a layout that is soon replaced.
const USES_BEFORE_FIXING: u32 = 8;

#[derive(Default)]
pub(super) struct Layout {
    /// Every geogroup that may be drawn, in drawing order.
    pub groups: Vec<Group>,
    /// The children of each group in turn.
    pub members: Vec<Slot>,
    /// By slot, a geogroup's index in `groups`.
    pub ranks: Vec<u32>,
    /// The dcs nodes to walk from, in order.
    pub roots: Vec<Slot>,
    /// The ranks of the groups that are drawn where they stand.
    pub loose_groups: Vec<u32>,
    pub loose_lights: Vec<Slot>,
    /// The geogroups that no dcs leads to, under a rule that places them.
    pub unplaced: Vec<Slot>,
    /// One for each member.
    fixed_meshes: OnceLock<Vec<Option<FixedMesh>>>,
    uses: AtomicU32,
}

pub(super) struct Group {
    pub slot: Slot,
    pub colour: Colour,
    pub members: Range<u32>,
}

/// The mesh of a geometry that has been sent just once, and its triangles.
pub(super) type FixedMesh = (Arc<Mesh>, u32);

#[derive(Clone, Copy)]
pub(super) enum Colour {
    /// That of a material with no texture, which has been flushed just once.
    Fixed([f32; 3]),
    /// That of the material, if any, as it stands in each frame.
    Of(Option<Slot>),
}

impl Layout {
    pub fn new(nodes: &NodeTable, rule: DrawRule) -> Result<Self, PastLimit> {
        let (mut groups, mut lights, mut every_dcs) = (Vec::new(), Vec::new(), Vec::new());
        nodes.iter().for_each(|(slot, node)| match node.fields {
            Fields::Geogroup { .. } => groups.push((node.first_flushed, slot)),
            Fields::Light { .. } => lights.push(slot),
            _ if node.role == Some(Role::Dcs) && rule != DrawRule::Geogroups => {
                every_dcs.push(slot)
            }
            _ => {}
        });
        let survey = Survey::new(nodes, every_dcs)?;
        let is_unplaced = |slot: &Slot| !survey.is_placed(*slot);
        let mut layout = Self {
            loose_lights: lights.into_iter().filter(is_unplaced).collect(),
            ranks: vec![0; nodes.slot_count()],
            ..Self::default()
        };
        if rule != DrawRule::Geogroups {
            layout.unplaced = groups.iter().map(|&(_, slot)| slot).filter(is_unplaced).collect();
        }
        let draws_unplaced = matches!(rule, DrawRule::Geogroups | DrawRule::PlacedAndUnplaced);
        groups.retain(|(_, slot)| draws_unplaced || !is_unplaced(slot));
        groups.sort_unstable();
        for (rank, (_, slot)) in (0..).zip(groups) {
            let (node, first) = (&nodes[slot], layout.members.len() as u32);
            layout.members.extend(node.children().iter().map(|link| link.child));
            let members = first..layout.members.len() as u32;
            let colour = match node.uses.map(|material| &nodes[material]) {
                Some(&Node {
                    fields: Fields::Material(MaterialFields { diffuse, .. }),
                    uses: None,
                    is_animated: false,
                    ..
                }) => Colour::Fixed(diffuse),
                _ => Colour::Of(node.uses),
            };
            layout.groups.push(Group { slot, colour, members });
            layout.ranks[slot.index()] = rank;
            layout.loose_groups.extend(is_unplaced(&slot).then_some(rank));
        }
        Ok(Self { roots: survey.roots, ..layout })
    }

    /// By member, to spare a look at each node. Empty until the layout has proved to last.
    pub fn fixed_meshes(&self, nodes: &NodeTable) -> &[Option<FixedMesh>] {
        if self.uses.fetch_add(1, Ordering::Relaxed) < USES_BEFORE_FIXING {
            return &[];
        }
        let fix = |node: &Node| Some((node.fixed_mesh()?.clone(), node.triangles));
        self.fixed_meshes
            .get_or_init(|| self.members.iter().map(|&slot| fix(&nodes[slot])).collect())
    }
}
