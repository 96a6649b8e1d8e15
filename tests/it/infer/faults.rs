//! Holds a replayed frame against its scene, and says which action or type is behind each difference.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, DMat4, Mat3, Vec3};
use vpxm::Frame;
use vpxm_wire::protocol::{Fields, NodeName};
use vpxm_wire::scene::{LinkKind, Node};

use super::host::Sent;
use super::layout::{CAMERA, Layout, Lead, SIBLING, Trap, UNLINK, Way};
use super::scene::{Kind, Scene};

/// Something that makes a picture wrong, and the subjects of which a doubt must name one.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault(&'static str, Vec<String>);

impl Fault {
    pub fn is_named_in(&self, doubt: &str) -> bool {
        let is_whole = |end: usize| !doubt[end..].starts_with(|it: char| it.is_ascii_digit());
        self.1.iter().any(|it| doubt.match_indices(it).any(|(at, _)| is_whole(at + it.len())))
    }
}

fn action(number: u32) -> String {
    format!("action {number}")
}

pub struct Replayed<'a> {
    pub scene: &'a Scene,
    pub layout: &'a Layout,
    /// By node.
    pub sent: &'a [Sent],
    pub frame: &'a Frame,
    pub number: usize,
}

impl Replayed<'_> {
    pub fn faults(&self) -> Vec<Fault> {
        let (list, mut expected) =
            (self.frame.draws().unwrap(), self.scene.placements(self.number));
        let mut faults = Vec::new();
        let camera = &self.frame.camera;
        let rotation = Mat3::from_cols_array_2d(&camera.rotation);
        if Affine3A::from_mat3_translation(rotation, camera.eye.into()) != self.pose(0) {
            faults.push(Fault("camera", vec![action(CAMERA)]));
        }

        let drawn = BTreeMap::from_iter(list.draws.iter().map(|draw| (draw.geometry, draw.mesh)));
        for geometry in BTreeSet::from_iter(expected.iter().map(|it| it.0)) {
            let wanted = self.scene.nodes[geometry].triangles();
            let is_right = match drawn.get(&self.sent[geometry].name) {
                Some(&mesh) => {
                    let found = mesh.triangles().map(|it| it.map(|at| mesh.position(at).into()));
                    in_order(found.collect()) == in_order(wanted)
                }
                None => wanted.is_empty() || self.has_mesh(geometry),
            };
            faults.extend((!is_right).then(|| self.mesh_fault(geometry)));
        }

        expected.retain(|&(geometry, _)| self.has_mesh(geometry));
        let is_expected = list.draws.iter().all(|draw| {
            let world = DMat4::from_cols_array_2d(&draw.world).as_mat4();
            let index = expected.iter().position(|&(geometry, wanted)| {
                self.sent[geometry].name == draw.geometry && world.abs_diff_eq(wanted.into(), 1e-3)
            });
            index.map(|index| expected.swap_remove(index)).is_some()
        });
        if !is_expected || !expected.is_empty() {
            faults.extend(self.placement_faults());
        }
        faults
    }

    fn pose(&self, node: usize) -> Affine3A {
        self.scene.nodes[node].poses[self.number]
    }

    fn node(&self, node: usize) -> Option<&Node> {
        self.frame.node_named(NodeName(self.sent[node].name)).map(|(_, node)| node)
    }

    fn has_mesh(&self, geometry: usize) -> bool {
        self.node(geometry).is_some_and(|node| node.mesh().is_some())
    }

    fn alive(&self, kind: Kind) -> impl Iterator<Item = usize> {
        let is_alive =
            move |&it: &usize| self.scene.nodes[it].kind == kind && self.sent[it].name != 0;
        (0..self.sent.len()).filter(is_alive)
    }

    fn kind(&self, kind: Kind) -> String {
        format!("type {}", self.layout.type_number(kind))
    }

    fn mesh_fault(&self, geometry: usize) -> Fault {
        let &(shape, _) = self.scene.nodes[geometry].mesh.as_ref().unwrap();
        let is_vertices =
            self.layout.is_bare(shape) || matches!(self.layout.vertex.0, Lead::Floats(1..));
        let is_packed = self.layout.vertex.0 == Lead::PackedColour;
        let actions = [is_vertices || is_packed, !is_vertices].into_iter().zip([23, 25]);
        Fault("mesh", actions.filter(|it| it.0).map(|it| action(it.1)).collect())
    }

    /// A model's links are found from the bottom up, so only the lowest that is wrong is at fault.
    fn placement_faults(&self) -> Vec<Fault> {
        use Kind::*;
        let model = [(Lod, Geogroup), (Object, Lod), (Instance, Object), (Dcs, Instance)];
        let mut faults = Vec::from_iter(model.into_iter().find_map(|it| self.link_fault(it)));
        faults.extend(self.link_fault((Dcs, Dcs)));
        for dcs in self.alive(Dcs) {
            let wanted = self.pose(dcs);
            let is_right = self.node(dcs).is_some_and(|node| match &node.fields {
                Fields::Dcs { matrix, .. } => {
                    Affine3A::from_cols_array_2d(matrix).abs_diff_eq(wanted, 1e-6)
                }
                _ => false,
            });
            let subject = self.sent[dcs].posed_by.map_or_else(|| self.kind(Dcs), action);
            faults.extend((!is_right).then(|| Fault("matrix", vec![subject])));
        }
        if faults.is_empty() {
            // Only what is shown and hidden is left.
            let top = self.layout.top.map(|top| [(top, Dcs), (View, Zone)]).into_iter().flatten();
            let subjects = top.filter_map(|it| self.link_fault(it)).flat_map(|fault| fault.1);
            // Junk that links a root dcs hides it from then on, as any unlinked dcs is hidden.
            let junk = self.layout.junk.filter(|junk| junk.frame <= self.number);
            let subjects = subjects.chain(junk.and_then(|junk| junk.kind).map(|it| self.kind(it)));
            faults.push(Fault("shown", subjects.chain([action(self.layout.delete)]).collect()));
        }
        faults
    }

    fn link_fault(&self, (parent, child): (Kind, Kind)) -> Option<Fault> {
        let (mut is_missing, mut is_reordered, mut surplus) = (false, false, Vec::new());
        for node in self.alive(parent) {
            let wanted = self.scene.children(node, child, self.number);
            let wanted = Vec::from_iter(wanted.into_iter().map(|it| self.sent[it].name));
            let links = self.node(node).map_or(&[][..], Node::children).iter();
            let found = links.map(|link| (&self.frame.nodes[link.child], link.kind));
            let found = found
                .filter(|it| it.0.kind.is_some_and(|it| it.0 == self.layout.type_number(child)));
            let found = Vec::from_iter(found.map(|(node, kind)| (node.name.0, kind)));
            is_missing |= wanted.iter().any(|name| found.iter().all(|it| it.0 != *name));
            is_reordered |= child == Kind::Lod && found.first().map(|it| &it.0) != wanted.first();
            surplus.extend(found.iter().filter(|it| !wanted.contains(&it.0)).map(|it| it.1));
        }
        let types = vec![self.kind(parent), self.kind(child)];
        let is_by_field = surplus.iter().any(|&kind| kind != LinkKind::Attached);
        let subjects = match self.layout.way(parent, child) {
            _ if !is_missing && !is_reordered && surplus.is_empty() => return None,
            Way::Down | Way::Counted => vec![self.kind(parent)],
            Way::Up => vec![self.kind(child)],
            Way::Chain => types,
            _ if is_by_field => types,
            _ if !is_missing && self.layout.trap == Some(Trap::UnlinkOfOne) => vec![action(UNLINK)],
            Way::Sibling { number } if is_missing => vec![action(number), action(number + SIBLING)],
            Way::Variant { number } => vec![action(number)],
            Way::Action { number, .. } if is_missing => vec![action(number)],
            Way::Action { number, .. } | Way::Sibling { number } => vec![action(number + UNLINK)],
            Way::List => vec![action(11 + UNLINK)],
        };
        Some(Fault("link", subjects))
    }
}

/// Whichever corner each starts at.
fn in_order(triangles: Vec<[Vec3; 3]>) -> BTreeSet<BTreeSet<u128>> {
    let corner = |point: Vec3| bytemuck::cast([point.x, point.y, point.z, 0.0]);
    triangles.into_iter().map(|[a, b, c]| [corner(a), corner(b), corner(c)].into()).collect()
}
