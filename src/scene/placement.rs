//! Walks the graph from its root dcs nodes, to find where each geogroup and light stands.

use glam::{DAffine3, DVec3, Vec3};

use super::{Frame, NodeTable, Slot};
use crate::limits::{self, PastLimit};
use crate::protocol::{Fields, Role};

/// Which nodes a dcs leads to, and how large the walk would be.
pub(super) struct Survey<'a> {
    nodes: &'a NodeTable,
    below: Vec<Extent>,
    is_placed: Vec<bool>,
    /// In order of first flush.
    pub roots: Vec<Slot>,
}

/// Of the graph from one node down. All zero until it is measured.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: u32,
    paths: u32,
    steps: u32,
}

impl<'a> Survey<'a> {
    /// Takes time in proportion to the links, however many paths they make.
    pub fn new(nodes: &'a NodeTable, mut every_dcs: Vec<Slot>) -> Result<Self, PastLimit> {
        let count = if every_dcs.is_empty() { 0 } else { nodes.slot_count() };
        let mut survey = Self {
            nodes,
            below: vec![Extent::default(); count],
            is_placed: vec![false; count],
            roots: Vec::new(),
        };
        for &dcs in &every_dcs {
            survey.measure(dcs, 1)?;
        }
        every_dcs.retain(|dcs| !survey.is_placed[dcs.index()]);
        every_dcs.sort_by_key(|&dcs| nodes[dcs].first_flushed.or(nodes[dcs].created));
        sum_extents(every_dcs.iter().map(|dcs| Ok(survey.below[dcs.index()])))?;
        Ok(Self { roots: every_dcs, ..survey })
    }

    fn measure(&mut self, slot: Slot, level: u32) -> Result<Extent, PastLimit> {
        let check_depth =
            |depth: u32| limits::check(depth, limits::GRAPH_DEPTH, "levels in the scene graph");
        check_depth(level)?;
        if self.below[slot.index()].depth == 0 {
            let below = sum_extents(self.nodes[slot].children().iter().map(|link| {
                self.is_placed[link.child.index()] = true;
                self.measure(link.child, level + 1)
            }))?;
            check_depth(below.depth + 1)?;
            self.below[slot.index()] = Extent {
                depth: below.depth + 1,
                paths: below.paths.max(1),
                steps: below.steps + 1,
            };
        }
        Ok(self.below[slot.index()])
    }

    pub fn is_placed(&self, slot: Slot) -> bool {
        self.is_placed.get(slot.index()) == Some(&true)
    }
}

/// Calls `visit` with the world matrix and the path, root first, of each geogroup and light that shows.
pub(super) fn walk(frame: &Frame, roots: &[Slot], visit: impl FnMut(&DAffine3, &[Slot])) {
    let eye = Vec3::from(frame.camera.eye).into();
    let mut walk = Walk { nodes: &frame.nodes, eye, path: Vec::new(), visit };
    for &root in roots {
        walk.enter(root, &DAffine3::IDENTITY);
    }
}

fn sum_extents(
    extents: impl Iterator<Item = Result<Extent, PastLimit>>,
) -> Result<Extent, PastLimit> {
    let mut sum = Extent::default();
    for extent in extents {
        let Extent { depth, paths, steps } = extent?;
        sum = Extent {
            depth: sum.depth.max(depth),
            paths: sum.paths + paths,
            steps: sum.steps + steps,
        };
        limits::check(sum.paths, limits::GRAPH_PATHS, "or more paths through the scene graph")?;
        limits::check(
            sum.steps,
            limits::GRAPH_STEPS,
            "or more nodes along the scene graph's paths",
        )?;
    }
    Ok(sum)
}

struct Walk<'a, F> {
    nodes: &'a NodeTable,
    eye: DVec3,
    path: Vec<Slot>,
    visit: F,
}

impl<F: FnMut(&DAffine3, &[Slot])> Walk<'_, F> {
    fn enter(&mut self, slot: Slot, parent: &DAffine3) {
        let (nodes, node) = (self.nodes, &self.nodes[slot]);
        let world = match node.fields {
            _ if node.hidden => return,
            Fields::Dcs { matrix, .. } => {
                &(*parent * DAffine3::from_cols_array_2d(&matrix.map(|row| row.map(f64::from))))
            }
            _ => parent,
        };
        self.path.push(slot);
        if matches!(node.fields, Fields::Geogroup { .. } | Fields::Light { .. }) {
            (self.visit)(world, &self.path);
        }
        let mut has_lod = false;
        for link in node.children() {
            let child = &nodes[link.child];
            if child.role == Some(Role::Lod) {
                let distance = world.translation.distance(self.eye);
                let is_out_of_range = matches!(child.fields, Fields::Lod { near, far } if !(near.into()..far.into()).contains(&distance));
                if is_out_of_range || std::mem::replace(&mut has_lod, true) {
                    continue;
                }
            }
            self.enter(link.child, world);
        }
        self.path.pop();
    }
}
