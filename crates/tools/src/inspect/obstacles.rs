//! The reasons why a node is not visible, and the search of the graph for a node that is in no draw.

use std::collections::BTreeSet;

use serde::Serialize;
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::protocol::{Fields, Role, UploadHeader};
use vpxm_wire::scene::{Frame, Node, Skip, Slot};

use super::NodeTitle;
use crate::debug::node_ref::{children, paint_chain, reach};
use crate::debug::{NodeRef, Side};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, thiserror::Error)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Reason {
    #[error("absent: no create, flush or upload has made it by this frame, or it was deleted")]
    Absent,
    #[error("upload unfinished: the one for {node} that began at byte {header} is not whole yet")]
    UploadUnfinished { node: NodeTitle, header: ByteOffset },
    #[error("no vertices: none have been uploaded for {node}")]
    NoVertices { node: NodeTitle },
    #[error("no polygons: none with three corners have been uploaded for {node}")]
    NoPolygons { node: NodeTitle },
    #[error("not linked: {node} is the child of no geogroup")]
    NotLinked { node: NodeTitle },
    #[error("not flushed: {node} holds geometry, but has not been flushed as a geogroup")]
    NotFlushed { node: NodeTitle },
    #[error("not placed: no dcs leads to {node}")]
    NotPlaced { node: NodeTitle },
    #[error("out of reach: the view does not lead to {node}")]
    OutOfReach { node: NodeTitle },
    #[error("detached: {node} lies only below a dcs that was detached, or whose parent is off")]
    Detached { node: NodeTitle },
    #[error("switched off: {node} has its hidden flag set")]
    SwitchedOff { node: NodeTitle },
    #[error("another level of detail: {node} is not the one for this distance")]
    OtherLod { node: NodeTitle },
    #[error("nothing to draw: {node} neither leads to any geometry nor paints any")]
    NothingToDraw { node: NodeTitle },
    #[error("left out by hiding or isolating nodes")]
    LeftOut,
    #[error("outside the view: {side}")]
    OutsideView { side: Side },
    #[error(
        "covers no sample: it is too small, edge-on, culled, cut out, transparent or just out of view"
    )]
    CoversNoSample,
    #[error("hidden by {node} at {}", vpxm_base::text::counted(.samples, "sample"))]
    HiddenBy { node: NodeTitle, samples: u64 },
}

pub fn find(
    frame: &Frame,
    wanted: &NodeRef,
    slots: &[Slot],
    unfinished: &[(UploadHeader, ByteOffset)],
) -> BTreeSet<Reason> {
    if slots.is_empty() {
        let upload = unfinished.iter().find(|(header, _)| *wanted == NodeRef::Name(header.node));
        let reason = upload.map_or(Reason::Absent, |&(UploadHeader { node: name, .. }, header)| {
            let node = NodeTitle { name, kind: None, role: None, label: None };
            Reason::UploadUnfinished { node, header }
        });
        return [reason].into();
    }
    let mut parents = vec![Vec::new(); frame.nodes.slot_count()];
    for (slot, _) in frame.nodes.iter() {
        children(frame, slot).for_each(|child| parents[child.index()].push(slot));
    }
    let named = reach(frame, slots.iter().copied(), |_| []);
    let is_painted = |slot| {
        let Node { uses, back, .. } = frame.nodes[slot];
        paint_chain(frame, uses).chain(paint_chain(frame, back)).any(|paint| named[paint.index()])
    };
    let all = || frame.nodes.iter().map(|(slot, _)| slot);
    let tops: Vec<_> = all().filter(|&slot| named[slot.index()] || is_painted(slot)).collect();
    let below = reach(frame, tops.iter().copied(), |slot| children(frame, slot));
    let above = reach(frame, tops.iter().copied(), |slot| parents[slot.index()].iter().copied());

    let parents = |slot: Slot| parents[slot.index()].iter().map(|&parent| &frame.nodes[parent]);
    let is_own =
        |&slot: &Slot| below[slot.index()] && is_geometry(&frame.nodes[slot], parents(slot));
    let geometries: Vec<_> = all().filter(is_own).collect();
    let title = |slot| NodeTitle::of(&frame.nodes[slot]);
    if geometries.is_empty() {
        return slots.iter().map(|&slot| Reason::NothingToDraw { node: title(slot) }).collect();
    }
    let mut reasons = BTreeSet::new();
    for slot in geometries {
        reasons.extend(missing_data(&frame.nodes[slot], unfinished));
        if !parents(slot).any(is_geogroup) {
            let holder =
                parents(slot).find(|node| matches!(node.role, None | Some(Role::Geogroup)));
            reasons.insert(match holder {
                Some(holder) => Reason::NotFlushed { node: NodeTitle::of(holder) },
                None => Reason::NotLinked { node: title(slot) },
            });
        }
    }
    let is_related = |(slot, _): &(Slot, _)| below[slot.index()] || above[slot.index()];
    for (slot, why) in frame.skips().into_iter().filter(is_related) {
        let node = title(slot);
        reasons.insert(match why {
            Skip::Hidden => Reason::SwitchedOff { node },
            Skip::OtherLod => Reason::OtherLod { node },
            Skip::NotPlaced => Reason::NotPlaced { node },
            Skip::OutOfReach => Reason::OutOfReach { node },
            Skip::Detached => Reason::Detached { node },
        });
    }
    reasons
}

fn is_geogroup(node: &Node) -> bool {
    matches!(node.fields, Fields::Geogroup { .. })
}

/// A geometry needs no create, so its uploads or its place may be all that marks it.
fn is_geometry<'a>(node: &Node, mut parents: impl Iterator<Item = &'a Node>) -> bool {
    let uploads = node.uploads.as_deref();
    node.role == Some(Role::Geometry)
        || uploads.is_some_and(|data| data.vertices.is_some() || data.polygons.is_some())
        || (node.kind.is_none() && parents.any(is_geogroup))
}

fn missing_data(node: &Node, unfinished: &[(UploadHeader, ByteOffset)]) -> Option<Reason> {
    if node.mesh().is_some_and(|mesh| mesh.max_triangles() > 0) {
        return None;
    }
    let has_vertices = node.uploads.as_ref().is_some_and(|uploads| uploads.vertices.is_some());
    let upload = unfinished.iter().find(|(header, _)| header.node == node.name);
    let node = NodeTitle::of(node);
    Some(match upload {
        Some(&(_, header)) => Reason::UploadUnfinished { node, header },
        None if has_vertices => Reason::NoPolygons { node },
        None => Reason::NoVertices { node },
    })
}
