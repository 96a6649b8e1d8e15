//! Works out a table's [`Layout`] by one walk from its roots.

use std::sync::atomic::Ordering;

use foldhash::HashMap;
use vpxm_base::limits::{self, PastLimit};
use vpxm_raster::Sides;

use super::layout::{FixedMesh, Group, Layout};
use super::{Link, Node, NodeTable, Slot};
use crate::protocol::{Back, DrawRule, Fields};

/// Caching the meshes costs a reference count each, so a layout does it only after this many frames.
const USES_BEFORE_FIXING: u32 = 8;

impl NodeTable {
    /// Worked out by the first thread to ask. A scene has one rule for all of its frames.
    pub(super) fn layout(&self, rule: DrawRule) -> Result<&Layout, PastLimit> {
        self.layout.get_or_init(|| Layout::new(self, rule)).as_ref().map_err(|&why| why)
    }
}

impl Layout {
    /// Takes time in proportion to the links that the roots lead to, however many paths they make.
    pub fn new(nodes: &NodeTable, rule: DrawRule) -> Result<Self, PastLimit> {
        let (mut layout, mut unplaced) = (Self::default(), Vec::new());
        let mut traversal = Traversal { nodes, extents: HashMap::default(), groups: Vec::new() };
        for &slot in nodes.roots() {
            match nodes[slot].fields {
                // A frame walks from just one view.
                Fields::View(_) if rule == DrawRule::Reached => {
                    _ = traversal.measure_one(slot, 1)?
                }
                Fields::View(_) => {}
                Fields::Geogroup { .. } => unplaced.push(slot),
                Fields::Light(_) => layout.unplaced_lights.push(slot),
                _ => layout.roots.push(slot),
            }
        }
        layout.roots.sort_by_cached_key(|&dcs| nodes[dcs].draw_order());
        traversal.measure(layout.roots.iter().copied(), 1)?;

        let entry = |is_unplaced| move |slot: Slot| (nodes[slot].draw_order(), slot, is_unplaced);
        let mut groups: Vec<_> = unplaced.into_iter().map(entry(true)).collect();
        groups.extend(traversal.groups.into_iter().map(entry(false)));
        groups.sort_unstable();
        for (rank, (_, slot, is_unplaced)) in (0..).zip(groups) {
            layout.add_group(nodes, slot);
            if is_unplaced {
                layout.unplaced_groups.push(rank);
            } else {
                layout.ranks.insert(slot, rank);
            }
        }
        Ok(layout)
    }

    fn add_group(&mut self, nodes: &NodeTable, slot: Slot) {
        let (node, first) = (&nodes[slot], self.members.len() as u32);
        self.members.extend(node.children().iter().map(|link| link.child));
        let fixed_colour = node.uses.and_then(|material| nodes[material].fixed_colour());
        let (back, sides) = match node.fields {
            Fields::Geogroup { back: Back::AsFront, .. } => (node.uses, Sides::Front),
            Fields::Geogroup { back: Back::Only, .. } => (None, Sides::Back),
            _ => (node.back, Sides::Front),
        };
        let members = first..self.members.len() as u32;
        self.groups.push(Group { slot, front: node.uses, fixed_colour, back, sides, members });
    }

    /// By member, which saves reading each node. Empty for the layout's first few frames.
    pub fn fixed_meshes(&self, nodes: &NodeTable) -> &[Option<FixedMesh>] {
        if self.uses.fetch_add(1, Ordering::Relaxed) < USES_BEFORE_FIXING {
            return &[];
        }
        let fix = |node: &Node| Some((node.fixed_mesh()?.clone(), node.shown_triangles()));
        self.fixed_meshes
            .get_or_init(|| self.members.iter().map(|&slot| fix(&nodes[slot])).collect())
    }
}

/// Finds the geogroups below some nodes, and refuses a graph that would take too long to walk.
struct Traversal<'a> {
    nodes: &'a NodeTable,
    /// Only of the nodes that may be met again.
    extents: HashMap<Slot, Extent>,
    groups: Vec<Slot>,
}

/// Of the graph from one node down, or from several side by side.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: u32,
    paths: u32,
    steps: u32,
}

impl Traversal<'_> {
    /// Measures the graph below nodes that lie side by side at one level.
    fn measure(
        &mut self,
        slots: impl Iterator<Item = Slot>,
        level: u32,
    ) -> Result<Extent, PastLimit> {
        let mut sum = Extent::default();
        for slot in slots {
            let Extent { depth, paths, steps } = self.measure_one(slot, level)?;
            sum.depth = sum.depth.max(depth);
            sum.paths += paths;
            sum.steps += steps;
            limits::check(sum.paths, limits::GRAPH_PATHS, "or more paths through the scene graph")?;
            let what = "or more nodes along the scene graph's paths";
            limits::check(sum.steps, limits::GRAPH_STEPS, what)?;
        }
        Ok(sum)
    }

    #[inline(always)]
    fn measure_one(&mut self, slot: Slot, level: u32) -> Result<Extent, PastLimit> {
        let check_depth =
            |depth: u32| limits::check(depth, limits::GRAPH_DEPTH, "levels in the scene graph");
        check_depth(level)?;
        let node = &self.nodes[slot];
        // A view is a root even if it has a parent.
        let may_recur = node.is_shared || matches!(node.fields, Fields::View(_));
        if may_recur && let Some(&extent) = self.extents.get(&slot) {
            return Ok(extent);
        }
        if matches!(node.fields, Fields::Geogroup { .. }) {
            self.groups.push(slot);
        }
        let below = match node.children() {
            [] => Extent::default(),
            links => self.measure_links(links, level + 1)?,
        };
        check_depth(below.depth + 1)?;
        let extent =
            Extent { depth: below.depth + 1, paths: below.paths.max(1), steps: below.steps + 1 };
        if may_recur {
            self.extents.insert(slot, extent);
        }
        Ok(extent)
    }

    fn measure_links(&mut self, links: &[Link], level: u32) -> Result<Extent, PastLimit> {
        self.measure(links.iter().map(|link| link.child), level)
    }
}
