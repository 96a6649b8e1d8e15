//! What each command does to the scene.

use std::mem::discriminant;
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::cameras::{Cameras, Pose};
use super::doubts::Doubts;
use super::graph::{Cycle, Graph, Relatives};
use super::{Frame, FrameNumber, LimitError, Node, NodeTable, Posed, Slot, Written, lens};
use crate::capture::ByteOffset;
use crate::limits::PastLimit;
use crate::protocol::{
    Command, Content, Decoded, Diagnostics, DrawRule, Fields, First, Flush, IndexForm, Indices,
    NodeName, NodeType, Note, Oddity, Profile, Role, Upload, UploadShape, VertexData, View,
};
use crate::raster::{Mesh, Polygons, Texture, Topology, Vertices};

#[derive(Clone)]
pub struct Scene {
    profile: Profile,
    graph: Graph,
    cameras: Cameras,
    /// Poses for nodes that have no type yet, and so may be a view or a dcs.
    early_poses: HashMap<NodeName, SmallVec<[Pose; 1]>>,
    doubts: Doubts,
    seen_init: bool,
    commits: u64,
    /// How far source frame numbers run ahead of ours, in a trimmed capture.
    source_lead: u64,
}

impl Scene {
    pub fn new(profile: Profile) -> Self {
        Self {
            graph: Graph::new(profile.rules().draw),
            profile,
            cameras: Cameras::default(),
            early_poses: HashMap::default(),
            doubts: Doubts::default(),
            seen_init: false,
            commits: 0,
            source_lead: 0,
        }
    }

    /// The number of commits so far.
    pub fn frame_count(&self) -> u64 {
        self.commits
    }

    /// Applies one record. Returns the mesh that it completes, if that is its geometry's first.
    /// After a commit, [`Self::frame`] gives the frame.
    #[inline(always)]
    pub fn apply(
        &mut self,
        decoded: &mut Decoded<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<&Arc<Mesh>>, LimitError> {
        let applied =
            decoded.commands().try_for_each(|command| self.command(command, offset, diagnostics));
        let uploaded = decoded.upload.take().map(|upload| self.upload(upload)).transpose();
        if self.graph.is_cluttered() {
            self.graph.tidy();
        }
        let slot = applied.and(uploaded).map_err(|why| LimitError { offset, why })?;
        if let Some(Some(geometry)) = slot {
            self.doubts.watch(&self.graph.nodes, geometry, offset);
        }
        Ok(slot.flatten().and_then(|slot| self.graph.nodes[slot].fixed_mesh()))
    }

    /// Call this when the records end, so that a frame shows all that has changed since the last commit.
    pub fn finish(&mut self) {
        // No frame has been committed in this state, so nothing is wrong with it yet.
        _ = self.graph.resolve_field_links();
        self.graph.tidy();
        self.cameras.choose(&mut self.graph, &mut Diagnostics::default());
    }

    /// All that is costly to free. The scene is of no further use.
    pub(crate) fn take_nodes(&mut self) -> NodeTable {
        std::mem::take(&mut self.graph.nodes)
    }

    /// The scene as it stands, numbered as the latest commit. `offset` is where reading has got to.
    pub fn frame(&self, offset: ByteOffset) -> Frame {
        let number = self.commits.saturating_sub(1);
        let (view, aim) = (self.usable_view(), self.cameras.chosen);
        Frame {
            number: FrameNumber(number),
            source_number: FrameNumber(number.wrapping_add(self.source_lead)),
            offset,
            nodes: self.graph.nodes.clone(),
            camera: aim.camera,
            camera_offset: aim.records.latest(),
            camera_records: aim.records,
            view: view.map_or_else(View::default, |(_, view)| *view),
            view_node: view.map(|(slot, _)| slot),
            rules: self.profile.rules(),
        }
    }

    #[inline]
    fn command(
        &mut self,
        command: &Command<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        match *command {
            Command::Init(_) if std::mem::replace(&mut self.seen_init, true) => {
                diagnostics.add(Oddity::SecondInit, offset)
            }
            Command::Create { node, kind } => self.create(node, kind, offset, diagnostics)?,
            Command::Delete { node } => {
                self.graph.find(node).into_iter().for_each(|slot| self.graph.delete(slot))
            }
            Command::Flush(ref flush) => self.flush(flush, offset, diagnostics)?,
            Command::Refresh(ref flush) => self.refresh(flush, offset)?,
            Command::Pose { node, rotation, position } => {
                self.pose(node, Pose { rotation, position, offset }, diagnostics)
            }
            Command::Attach { parent, child } => {
                let (parent, child) = (self.graph.slot(parent)?, self.graph.slot(child)?);
                if let Err(Cycle) = self.graph.attach(parent, child, offset) {
                    diagnostics.add(Oddity::Cycle, offset);
                }
            }
            Command::Detach { parent, child } => {
                if let Some((parent, child)) = self.graph.find(parent).zip(self.graph.find(child)) {
                    self.graph.unlink(parent, child);
                }
            }
            Command::Camera(camera) => self.cameras.add(camera, offset),
            Command::Commit => self.commit(offset, diagnostics)?,
            Command::Note(Note::SourceFrame(number)) => {
                self.source_lead = u64::from(number).wrapping_sub(self.commits)
            }
            Command::Refused { why, .. } => return Err(why),
            _ => {}
        }
        Ok(())
    }

    fn role(&self, kind: NodeType) -> Option<Role> {
        self.profile.node_type(kind).and_then(|layout| layout.role)
    }

    fn commit(
        &mut self,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        let cycles = self.graph.resolve_field_links();
        self.graph.tidy();
        cycles?.into_iter().for_each(|flush| diagnostics.add(Oddity::Cycle, flush));
        self.commits += 1;
        if !self.early_poses.is_empty() {
            let poses = std::mem::take(&mut self.early_poses).into_iter();
            let mut strays: Vec<_> = poses.map(|(name, poses)| (poses[0].offset, name)).collect();
            strays.sort_unstable();
            strays
                .into_iter()
                .for_each(|(at, name)| diagnostics.add(Oddity::StrayPose(First(name)), at));
        }
        self.cameras.commit(&mut self.graph, diagnostics);
        self.doubts.commit(&self.graph.nodes, diagnostics);
        match self.cameras.view(&self.graph) {
            Some((slot, view)) if !lens::is_usable(view) => {
                diagnostics.add(Oddity::BadView, self.graph.nodes[slot].flushed.unwrap_or(offset))
            }
            view if self.profile.rules().draw == DrawRule::Reached => {
                let oddity = self.doubts.check_reach(&self.graph, view.map(|(slot, _)| slot));
                oddity.into_iter().for_each(|oddity| diagnostics.add(oddity, offset));
            }
            _ => {}
        }
        Ok(())
    }

    fn create(
        &mut self,
        name: NodeName,
        kind: NodeType,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        let slot = self.graph.slot(name)?;
        let old = &self.graph.nodes[slot];
        if old.created.is_some() {
            if old.flushed.is_some() || old.uploads.is_some() || !old.children().is_empty() {
                diagnostics.add(Oddity::CreatedAgain(First(name)), offset);
            }
            self.graph.clear(slot);
        }
        if self.graph.nodes[slot].flushed.is_none() {
            self.set_type(slot, kind, Some(offset), diagnostics);
        } else {
            self.graph.nodes.edit_values(slot).created = Some(offset);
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
        let (role, node) = (self.role(kind), self.graph.nodes.edit(slot));
        if node.role != role {
            (node.fields, node.posed, node.camera) = (Fields::None, Posed::default(), None);
        }
        (node.kind, node.role, node.created) = (Some(kind), role, created);
        let name = node.name;
        self.graph.rerank(slot);
        if !self.early_poses.is_empty() {
            let poses = self.early_poses.remove(&name).unwrap_or_default();
            poses.into_iter().for_each(|pose| self.pose(name, pose, diagnostics));
        }
    }

    fn pose(&mut self, name: NodeName, pose: Pose, diagnostics: &mut Diagnostics) {
        let Some(slot) =
            self.graph.find(name).filter(|&slot| self.graph.nodes[slot].kind.is_some())
        else {
            return self.early_poses.entry(name).or_default().push(pose);
        };
        match self.graph.nodes[slot].role {
            Some(Role::View) => self.cameras.add_pose(&self.graph.nodes[slot], pose),
            Some(Role::Dcs) => {
                let node = self.graph.nodes.edit_values(slot);
                set_matrix(&mut node.fields, pose.rotation, pose.position);
                node.posed = node.posed.with(pose.parts(), pose.offset);
            }
            _ => diagnostics.add(Oddity::StrayPose(First(name)), pose.offset),
        }
    }

    fn flush(
        &mut self,
        flush: &Flush<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        let slot = self.graph.slot(flush.node)?;
        let old = &self.graph.nodes[slot];
        if old.kind != Some(flush.kind) {
            if old.flushed.is_some() {
                diagnostics.add(Oddity::FlushedAsAnotherType(First(flush.node)), offset);
            }
            self.set_type(slot, flush.kind, old.created, diagnostics);
        }
        if matches!(flush.fields, Fields::View(_)) {
            self.cameras.last_view = Some(flush.node);
        }
        self.set_fields(slot, flush, offset, |node| {
            node.flushed = Some(offset);
            node.first_flushed.get_or_insert(offset);
            if !flush.keeps_pose && node.role == Some(Role::Dcs) {
                node.posed = Posed::default();
            }
            if node.label.as_deref().unwrap_or_default().as_bytes() != flush.label {
                node.label =
                    (!flush.label.is_empty()).then(|| String::from_utf8_lossy(flush.label).into());
            }
        })
    }

    /// Has no effect on a node that has been deleted or replaced since its flush.
    fn refresh(&mut self, flush: &Flush<'_>, offset: ByteOffset) -> Result<(), PastLimit> {
        let is_live = |node: &Node| node.flushed.is_some() && node.kind == Some(flush.kind);
        match self.graph.find(flush.node).filter(|&slot| is_live(&self.graph.nodes[slot])) {
            Some(slot) => self.set_fields(slot, flush, offset, |_| {}),
            None => Ok(()),
        }
    }

    /// `stamp` edits the node first. The parts of a matrix that it leaves posed keep their values.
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
        let is_like = old.flushed.is_some()
            && (old.role == Some(Role::Dcs)
                || discriminant(&old.fields) == discriminant(&flush.fields));
        let animates = is_like && !old.is_animated && matches!(old.fields, Fields::Material(_));
        let is_switched = old.hidden != flush.hidden;
        let is_regrouped =
            matches!(old.fields, Fields::Geogroup { .. }) && old.fields != flush.fields;
        let changes_layout =
            !is_like || animates || is_regrouped || (is_switched && old.mesh.is_some());
        let node =
            if changes_layout { graph.nodes.edit(slot) } else { graph.nodes.edit_values(slot) };
        stamp(node);
        (node.is_animated, node.hidden) = (node.is_animated || animates, flush.hidden);
        let old_fields = std::mem::replace(&mut node.fields, flush.fields.clone());
        if let Fields::Dcs { matrix: [x, y, z, position], .. } = old_fields
            && let [turned, moved] = node.posed.parts()
            && (turned || moved)
        {
            set_matrix(&mut node.fields, turned.then_some([x, y, z]), moved.then_some(position));
        }

        let uses_others = (node.uses, node.back) != (uses, back);
        if uses_others {
            graph.set_uses(slot, uses, back);
        }
        if !is_like || is_switched {
            graph.rerank(slot);
        }
        if uses_others || matches!(flush.fields, Fields::Light(_)) {
            self.doubts.has_geogroups |= matches!(flush.fields, Fields::Geogroup { .. });
            self.doubts.watch(&graph.nodes, slot, offset);
        }
        graph.set_relatives(slot, relatives);
        graph.set_listed(slot, &flush.links, offset)
    }

    /// Returns the geometry, unless it is texels that were sent.
    fn upload(&mut self, upload: Upload) -> Result<Option<Slot>, PastLimit> {
        let Upload { header, offset, .. } = upload;
        let slot = self.graph.slot(header.node)?;
        let nodes = &mut self.graph.nodes;
        let is_mesh = !matches!(header.shape, UploadShape::Texels { .. });
        let node = if is_mesh && !nodes[slot].is_resent {
            nodes.edit(slot)
        } else {
            nodes.edit_values(slot)
        };
        let new = Arc::make_mut(node.uploads.get_or_insert_default());
        let written = |Indices { indices, length, form }| {
            let topology = match form {
                IndexForm::Loops | IndexForm::Polygons => Topology::Loop,
                IndexForm::Strips => Topology::Strip,
                IndexForm::Fans => Topology::Fan,
            };
            Written { data: Arc::new(Polygons { indices, length, topology }), offset }
        };
        match upload.into_content() {
            Content::Vertices(VertexData { floats, stride, normal, uv, colour }, polygons) => {
                let vertices = Vertices { floats, stride, normal, uv, colour };
                new.vertices = Some(Written { data: Arc::new(vertices), offset });
                new.polygons = polygons.map(written).or(new.polygons.take());
            }
            Content::Polygons(polygons) => new.polygons = Some(written(polygons)),
            Content::Texels { width, height, rgba } => {
                new.texels = Texture::new(width, height, rgba)
                    .map(|texture| Written { data: Arc::new(texture), offset });
            }
        }
        if let (true, Some(vertices), Some(polygons)) = (is_mesh, &new.vertices, &new.polygons) {
            node.is_resent |= node.mesh.is_some();
            let mesh = Mesh::new(vertices.data.clone(), polygons.data.clone());
            node.triangles = mesh.most_triangles();
            node.mesh = Some(Arc::new(mesh.replacing(node.mesh.as_deref())));
        }
        Ok(is_mesh.then_some(slot))
    }

    fn usable_view(&self) -> Option<(Slot, &View)> {
        self.cameras.view(&self.graph).filter(|(_, view)| lens::is_usable(view))
    }
}

/// Replaces parts of a dcs's matrix. One that has no fields yet gets their defaults first.
#[inline]
fn set_matrix(fields: &mut Fields, rotation: Option<[[f32; 3]; 3]>, position: Option<[f32; 3]>) {
    if !matches!(fields, Fields::Dcs { .. }) {
        *fields = Fields::defaults(Role::Dcs);
    }
    if let Fields::Dcs { matrix: [axes @ .., origin], .. } = fields {
        (*axes, *origin) = (rotation.unwrap_or(*axes), position.unwrap_or(*origin));
    }
}
