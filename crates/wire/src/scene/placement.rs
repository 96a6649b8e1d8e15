//! Walks the graph from its roots, to find where each geogroup and light is in the world.

use glam::{DAffine3, DMat3, DVec3};
use vpxm_base::limits::{self, PastLimit};

use super::{Node, NodeTable, Skip, Slot};
use crate::protocol::{Billboard, Camera, Fields, Role};

/// A geogroup or a light that shows, at the end of one path.
pub(super) struct Visit<'a> {
    pub world: &'a DAffine3,
    /// The nearest material override above it.
    pub material: Option<Slot>,
    /// Root first.
    pub path: &'a [Slot],
}

/// Works out world matrices as one camera sees them.
#[derive(Clone, Copy)]
pub(super) struct Placer<'a> {
    nodes: &'a NodeTable,
    /// From eye space to the world.
    camera: DAffine3,
}

impl<'a> Placer<'a> {
    pub fn new(nodes: &'a NodeTable, camera: &Camera) -> Self {
        let [x, y, z] = camera.rotation;
        Self { nodes, camera: widen(&[x, y, z, camera.eye]) }
    }

    /// `skip` gets each node at which a path stops short.
    pub fn walk(self, roots: &[Slot], visit: impl FnMut(Visit<'_>), skip: impl FnMut(Slot, Skip)) {
        let mut walk = Walk { placer: self, path: Vec::new(), visit, skip };
        for &root in roots {
            walk.enter(root, &self.nodes[root], &DAffine3::IDENTITY, None);
        }
    }

    /// A node's world matrix, whether or not it shows.
    pub fn world_of(&self, slot: Slot) -> Result<DAffine3, PastLimit> {
        let path = Vec::from_iter(self.nodes.upwards(slot));
        limits::check(path.len() as u32, limits::GRAPH_DEPTH, "levels in the scene graph")?;
        let step = |parent, &slot: &Slot| self.step(&self.nodes[slot], &parent).unwrap_or(parent);
        Ok(path.iter().rfold(DAffine3::IDENTITY, step))
    }

    /// A node's world matrix, unless that is simply its parent's.
    #[inline(always)]
    pub fn step(&self, node: &Node, parent: &DAffine3) -> Option<DAffine3> {
        match node.fields {
            Fields::Dcs { ref matrix, eye_space } => {
                Some(*(if eye_space { &self.camera } else { parent }) * widen(matrix))
            }
            Fields::Geogroup { .. } => node.world.as_deref().copied(),
            Fields::Instance { billboard: Billboard::None, .. } => None,
            Fields::Instance { billboard, .. } => {
                facing(parent, billboard, self.camera.translation)
            }
            _ => None,
        }
    }
}

/// The rows of a matrix for row vectors are the columns of one for column vectors.
#[inline]
fn widen(matrix: &[[f32; 3]; 4]) -> DAffine3 {
    DAffine3::from_cols_array_2d(&matrix.map(|row| row.map(f64::from)))
}

/// A billboard's matrix. `None` where the eye is straight above or below its origin, or at it.
fn facing(world: &DAffine3, billboard: Billboard, eye: DVec3) -> Option<DAffine3> {
    let to_eye = eye - world.translation;
    let level = to_eye.with_y(0.0).try_normalize()?;
    let x = DVec3::Y.cross(level);
    let (y, z) = match billboard {
        Billboard::Origin => to_eye.try_normalize().map(|z| (z.cross(x), z))?,
        _ => (DVec3::Y, level),
    };
    let DMat3 { x_axis, y_axis, z_axis } = world.matrix3;
    let axes = DMat3::from_cols(x * x_axis.length(), y * y_axis.length(), z * z_axis.length());
    Some(DAffine3 { matrix3: axes, translation: world.translation })
}

struct Walk<'a, V, S> {
    placer: Placer<'a>,
    path: Vec<Slot>,
    visit: V,
    skip: S,
}

impl<'a, V: FnMut(Visit<'_>), S: FnMut(Slot, Skip)> Walk<'a, V, S> {
    /// Most nodes have one child, which is followed without recursion.
    fn enter(
        &mut self,
        mut slot: Slot,
        mut node: &'a Node,
        parent: &DAffine3,
        mut material: Option<Slot>,
    ) {
        let (depth, mut world) = (self.path.len(), *parent);
        loop {
            if node.hidden {
                break (self.skip)(slot, Skip::Hidden);
            }
            self.path.push(slot);
            if let Some(own) = self.placer.step(node, &world) {
                world = own;
            }
            match node.fields {
                Fields::Geogroup { .. } | Fields::Light(_) => {
                    (self.visit)(Visit { world: &world, material, path: &self.path })
                }
                Fields::Instance { .. } => material = node.uses.or(material),
                _ => {}
            }
            let Some((last, others)) = node.children().split_last() else { break };
            let mut has_lod = false;
            for link in others {
                if let Some(child) = self.shown(link.child, &world, &mut has_lod) {
                    self.enter(link.child, child, &world, material);
                }
            }
            let Some(child) = self.shown(last.child, &world, &mut has_lod) else { break };
            (slot, node) = (last.child, child);
        }
        self.path.truncate(depth);
    }

    /// The child, unless it leads nowhere or is not its parent's first lod that is in range.
    #[inline(always)]
    fn shown(&mut self, slot: Slot, world: &DAffine3, has_lod: &mut bool) -> Option<&'a Node> {
        let child = &self.placer.nodes[slot];
        if child.role == Some(Role::Lod) {
            let distance = world.translation.distance(self.placer.camera.translation);
            let is_out_of_range = matches!(child.fields, Fields::Lod { near, far } if !(near.into()..far.into()).contains(&distance));
            if is_out_of_range || std::mem::replace(has_lod, true) {
                (self.skip)(slot, Skip::OtherLod);
                return None;
            }
        }
        (!matches!(child.fields, Fields::None) || !child.children().is_empty()).then_some(child)
    }
}
