//! Diagnostics for nodes that lack a part. They are checked at the commit, as the part may arrive before then.

use super::graph::Graph;
use super::{Node, NodeTable, Slot, shading};
use crate::capture::ByteOffset;
use crate::protocol::{DiagnosticKind, Diagnostics, Fields, First};

#[derive(Clone, Default)]
pub(super) struct Doubts {
    /// Nodes that lacked something when a record changed them.
    incomplete: Vec<(Slot, ByteOffset)>,
    pub has_geogroups: bool,
    /// The view and the graph's revision at the last search for a geogroup, and whether it found one.
    reach: Option<((Option<Slot>, u64), bool)>,
}

impl Doubts {
    #[inline]
    pub fn watch(&mut self, nodes: &NodeTable, slot: Slot, offset: ByteOffset) {
        if missing_part(nodes, &nodes[slot]).is_some() {
            self.incomplete.push((slot, offset));
        }
    }

    pub fn commit(&mut self, nodes: &NodeTable, diagnostics: &mut Diagnostics) {
        self.incomplete.dedup_by_key(|(slot, _)| *slot);
        for (slot, offset) in self.incomplete.drain(..) {
            missing_part(nodes, &nodes[slot])
                .into_iter()
                .for_each(|kind| diagnostics.add(kind, offset));
        }
    }

    /// For a profile that draws only what the view leads to.
    pub fn check_reach(&mut self, graph: &Graph, view: Option<Slot>) -> Option<DiagnosticKind> {
        let key = (view, graph.revision);
        if self.reach.is_none_or(|(searched, _)| searched != key) {
            let is_group = |slot| matches!(graph.nodes[slot].fields, Fields::Geogroup { .. });
            self.reach = Some((key, view.is_some_and(|view| graph.below(view).any(is_group))));
        }
        let kind = match view.map(|view| &graph.nodes[view]) {
            Some(view) if !view.hidden && self.reach == Some((key, true)) => return None,
            Some(view) => DiagnosticKind::ViewLeadsNowhere(First(view.name)),
            None => DiagnosticKind::NoView,
        };
        self.has_geogroups.then_some(kind)
    }
}

fn missing_part(nodes: &NodeTable, node: &Node) -> Option<DiagnosticKind> {
    let (name, used) = (First(node.name), node.uses.map(|slot| &nodes[slot]));
    match node.fields {
        Fields::Geogroup { .. } | Fields::Instance { .. } => {
            let mut named = used.into_iter().chain(node.back.map(|slot| &nodes[slot]));
            // A geogroup with none at all may be meant for overrides.
            let missing =
                named.find(|it| it.name.0 != 0 && !matches!(it.fields, Fields::Material(_)))?;
            Some(DiagnosticKind::NoMaterial { node: name, material: First(missing.name) })
        }
        Fields::Material(_) => {
            let texture = used.filter(|texture| shading::texels(nodes, texture).is_none())?;
            Some(DiagnosticKind::NoTexels { material: name, texture: First(texture.name) })
        }
        Fields::Light(_) if node.hidden => None,
        Fields::Light(light) => {
            let is_aimed = match used {
                Some(dcs) => dcs.has_world_matrix(),
                None => light.direction != [0.0; 3] || light.ambient != [0.0; 3],
            };
            (light.colour != [0.0; 3] && !is_aimed)
                .then_some(DiagnosticKind::LightWithoutDirection(name))
        }
        _ => {
            let uploads = node.uploads.as_ref()?;
            let has_vertices = uploads.vertices.as_ref().is_some_and(|it| it.data.count() > 0);
            (has_vertices && uploads.polygons.is_none()).then_some(DiagnosticKind::NoPolygons(name))
        }
    }
}
