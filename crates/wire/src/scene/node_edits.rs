//! The commands that write one node: creates, flushes and poses.

use std::mem::discriminant;
use std::sync::Arc;

use vpxm_base::limits::PastLimit;

use super::cameras::Pose;
use super::graph::Relatives;
use super::table::Motion;
use super::{Node, Posed, Scene, Slot};
use crate::capture::ByteOffset;
use crate::protocol::{
    DiagnosticKind, Diagnostics, Fields, First, Flush, NodeName, NodeType, Refresh, Role,
};

impl Scene {
    pub(super) fn create(
        &mut self,
        name: NodeName,
        kind: NodeType,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        self.restart_if_outlived(name, diagnostics);
        let slot = self.graph.slot(name)?;
        let old = &self.graph.nodes[slot];
        if old.created.is_some() {
            if old.flushed.is_some() || old.uploads.is_some() || !old.children().is_empty() {
                diagnostics.add(DiagnosticKind::CreatedAgain(First(name)), offset);
            }
            self.graph.clear(slot);
        }
        if self.graph.nodes[slot].flushed.is_none() {
            self.set_type(slot, kind, Some(offset), diagnostics);
        } else {
            self.graph.nodes.update(slot, |node| node.created = Some(offset));
        }
        Ok(())
    }

    fn set_type(
        &mut self,
        slot: Slot,
        kind: NodeType,
        created: Option<ByteOffset>,
        diagnostics: &mut Diagnostics,
    ) {
        let role = self.profile.node_type(kind).and_then(|layout| layout.role);
        let node = self.graph.nodes.edit(slot);
        if node.role != role {
            (node.fields, node.posed, node.camera) = (Fields::None, Posed::default(), None);
        }
        (node.kind, node.role, node.created) = (Some(kind), role, created);
        let name = node.name;
        self.graph.mark_dirty(slot);
        if !self.early_poses.is_empty() {
            let poses = self.early_poses.remove(&name).unwrap_or_default();
            poses.into_iter().for_each(|pose| self.pose(name, pose, diagnostics));
        }
    }

    pub(super) fn pose(&mut self, name: NodeName, pose: Pose, diagnostics: &mut Diagnostics) {
        let has_type = |&slot: &Slot| self.graph.nodes[slot].kind.is_some();
        let Some(slot) = self.graph.find(name).filter(has_type) else {
            return self.early_poses.entry(name).or_default().push(pose);
        };
        match self.graph.nodes[slot].role {
            Some(Role::View) => self.cameras.add_pose(&self.graph.nodes[slot], pose),
            Some(Role::Dcs) => {
                if !matches!(self.graph.nodes[slot].fields, Fields::Dcs { .. }) {
                    self.graph.nodes.update(slot, |node| node.fields = Fields::defaults(Role::Dcs));
                }
                let Some(Motion { matrix, posed, .. }) = self.graph.nodes.motion(slot) else {
                    return;
                };
                let [axes @ .., origin] = matrix;
                (*axes, *origin) =
                    (pose.rotation.unwrap_or(*axes), pose.position.unwrap_or(*origin));
                *posed = posed.with(pose.parts(), pose.offset);
                check_matrix(matrix, name, pose.offset, diagnostics);
            }
            _ => diagnostics.add(DiagnosticKind::StrayPose(First(name)), pose.offset),
        }
    }

    /// Applies a flush that changes nothing but the matrix of a dcs, as most do. Returns whether it was one.
    pub(super) fn flush_matrix(
        &mut self,
        flush: &Flush<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> bool {
        let Fields::Dcs { matrix: ref new, eye_space } = flush.fields else { return false };
        let Some(slot) = self.graph.find(flush.node) else { return false };
        let old = &self.graph.nodes[slot];
        let is_same_dcs = matches!(old.fields, Fields::Dcs { eye_space: was, .. } if was == eye_space)
            && (old.kind, old.role, old.hidden)
                == (Some(flush.kind), Some(Role::Dcs), flush.hidden)
            && old.flushed.is_some()
            && old.label.as_deref().unwrap_or_default().as_bytes() == flush.label;
        let stands_alone = flush.links.is_empty()
            && flush.parent.or(flush.first_child).or(flush.next_sibling).is_none()
            && !self.graph.has_field_links(slot, old)
            && flush.borrowed.is_empty()
            && old.borrowed.is_none();
        if !is_same_dcs || !stands_alone || flush.keeps_pose {
            return false;
        }
        check_matrix(new, flush.node, offset, diagnostics);
        let Some(Motion { matrix, posed, flushed }) = self.graph.nodes.motion(slot) else {
            return false;
        };
        (*matrix, *flushed, *posed) = (*new, Some(offset), Posed::default());
        true
    }

    pub(super) fn flush(
        &mut self,
        flush: &Flush<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        let slot = self.graph.slot(flush.node)?;
        let old = &self.graph.nodes[slot];
        if old.kind != Some(flush.kind) {
            if old.flushed.is_some() {
                diagnostics.add(DiagnosticKind::FlushedAsAnotherType(First(flush.node)), offset);
            }
            self.set_type(slot, flush.kind, old.created, diagnostics);
        }
        match &flush.fields {
            Fields::Dcs { matrix, .. } => check_matrix(matrix, flush.node, offset, diagnostics),
            Fields::View(_) => self.cameras.last_view = Some(flush.node),
            _ => {}
        }
        self.set_fields(slot, flush, offset, |node| {
            node.flushed = Some(offset);
            node.first_flushed.get_or_insert(offset);
            if !flush.keeps_pose && node.role == Some(Role::Dcs) {
                node.posed = Posed::default();
            }
            let label = Some(flush.label).filter(|label| !label.is_empty());
            if node.label.as_deref().map(str::as_bytes) != label {
                node.label = label.map(|label| String::from_utf8_lossy(label).into());
            }
        })
    }

    /// Has no effect on a node that has been deleted or replaced since its flush.
    pub(super) fn refresh(
        &mut self,
        &Refresh { ref flush, rotation, position }: &Refresh,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        let Some(slot) = self.graph.find(flush.node) else { return Ok(()) };
        let Node { flushed, kind, .. } = self.graph.nodes[slot];
        let Some(offset) = flushed.filter(|_| kind == Some(flush.kind)) else { return Ok(()) };
        self.set_fields(slot, flush, offset, |_| {})?;
        if rotation.is_some() || position.is_some() {
            self.pose(flush.node, Pose { rotation, position, offset }, diagnostics);
        }
        Ok(())
    }

    /// `stamp` edits the node first. Any part of the matrix that is still posed after that keeps its value.
    #[inline]
    fn set_fields(
        &mut self,
        slot: Slot,
        flush: &Flush<'_>,
        offset: ByteOffset,
        stamp: impl FnOnce(&mut Node),
    ) -> Result<(), PastLimit> {
        let graph = &mut self.graph;
        let (uses, back) =
            (graph.slot_if_named(flush.fields.uses())?, graph.slot_if_named(flush.fields.back())?);
        let relatives = Relatives {
            parent: graph.slot_if_named(flush.parent)?,
            first_child: graph.slot_if_named(flush.first_child)?,
            next_sibling: graph.slot_if_named(flush.next_sibling)?,
        };

        let old = &graph.nodes[slot];
        let is_same_kind = old.flushed.is_some()
            && (old.role == Some(Role::Dcs)
                || discriminant(&old.fields) == discriminant(&flush.fields));
        let replaces_material = is_same_kind && matches!(old.fields, Fields::Material(_));
        let is_switched = old.hidden != flush.hidden;
        let uses_others = (old.uses, old.back) != (uses, back);
        graph.nodes.update(slot, |node| {
            stamp(node);
            node.is_dynamic |= replaces_material;
            node.hidden = flush.hidden;
            if node.borrowed() != flush.borrowed {
                node.borrowed = Some(Arc::new(flush.borrowed.clone()));
            }
            let old_fields = std::mem::replace(&mut node.fields, flush.fields.clone());
            if let Fields::Dcs { matrix: posed, .. } = old_fields
                && let [turned, moved] = node.posed.parts()
                && (turned || moved)
            {
                let (sent, eye_space) = match flush.fields {
                    Fields::Dcs { matrix, eye_space } => (matrix, eye_space),
                    _ => (Fields::IDENTITY, false),
                };
                let [x, y, z, _] = if turned { posed } else { sent };
                let [.., position] = if moved { posed } else { sent };
                node.fields = Fields::Dcs { matrix: [x, y, z, position], eye_space };
            }
        });
        if uses_others {
            graph.set_uses(slot, uses, back);
            if matches!(flush.fields, Fields::View(_)) {
                self.cameras.riders.insert(flush.node);
            }
        }
        if !is_same_kind || is_switched {
            graph.mark_dirty(slot);
        }
        if uses_others || matches!(flush.fields, Fields::Light(_)) {
            self.doubts.has_geogroups |= matches!(flush.fields, Fields::Geogroup { .. });
            self.doubts.watch(&graph.nodes, slot, offset);
        }
        graph.set_relatives(slot, relatives);
        graph.set_listed(slot, &flush.links, offset)
    }
}

#[inline(always)]
fn check_matrix(
    matrix: &[[f32; 3]; 4],
    name: NodeName,
    offset: ByteOffset,
    diagnostics: &mut Diagnostics,
) {
    // With `&`, this is a few vector operations and no branch.
    if !matrix.as_flattened().iter().fold(true, |all, value| all & value.is_finite()) {
        diagnostics.add(DiagnosticKind::BadMatrix(First(name)), offset);
    }
}
