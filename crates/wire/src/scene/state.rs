//! What each command does to the scene.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;
use vpxm_base::limits::PastLimit;
use vpxm_raster::{Mesh, Texture};

use super::cameras::{Cameras, Pose};
use super::doubts::Doubts;
use super::drawing::DrawingState;
use super::graph::{Cycle, Graph};
use super::restart::Init;
use super::{Frame, FrameNumber, LimitError, Node, Slot, Written, projection};
use crate::capture::ByteOffset;
use crate::protocol::{
    Command, Content, Decoded, DiagnosticKind, Diagnostics, DrawRule, DrawingKind, First, NodeName,
    Note, Profile, Upload, UploadShape, View,
};

#[derive(Clone)]
pub struct Scene {
    pub(super) profile: Profile,
    pub(super) graph: Graph,
    pub(super) cameras: Cameras,
    /// Poses for nodes that have no type yet, and so may be a view or a dcs.
    pub(super) early_poses: HashMap<NodeName, SmallVec<[Pose; 1]>>,
    pub(super) doubts: Doubts,
    pub(super) seen_init: bool,
    pub(super) latest_init: Option<Init>,
    pub(super) restart: Option<ByteOffset>,
    pub(super) commits: u64,
    /// How far source frame numbers run ahead of ours, in a trimmed capture or after a restart.
    pub(super) source_lead: u64,
    /// Present from the first drawing record on.
    pub(super) drawing: Option<Box<DrawingState>>,
}

impl Scene {
    pub fn new(profile: Profile) -> Self {
        Self {
            graph: Graph::new(profile.rules().draw),
            cameras: Cameras::new(profile.rules()),
            profile,
            early_poses: HashMap::default(),
            doubts: Doubts::default(),
            seen_init: false,
            latest_init: None,
            restart: None,
            commits: 0,
            source_lead: 0,
            drawing: None,
        }
    }

    /// The number of commits so far.
    pub fn frame_count(&self) -> u64 {
        self.commits
    }

    /// What was wrong with a drawing record, after which no frame can be trusted.
    #[inline]
    pub fn fault(&self) -> Option<&str> {
        self.drawing.as_ref()?.fault.as_deref()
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
        let applied = match &decoded.command {
            Command::UploadData { .. } | Command::UploadHeader(_) => Ok(()),
            Command::Flush(flush)
                if decoded.more.is_empty() && self.flush_matrix(flush, offset, diagnostics) =>
            {
                return Ok(None);
            }
            _ => self.commands(decoded, offset, diagnostics),
        };
        let uploaded = decoded.upload.take().map_or(Ok(None), |upload| self.upload(upload));
        let geometry = applied.and(uploaded).map_err(|why| LimitError { offset, why })?;
        let Some(geometry) = geometry else { return Ok(None) };
        self.doubts.watch(&self.graph.nodes, geometry, offset);
        Ok(self.graph.nodes[geometry].fixed_mesh())
    }

    fn commands(
        &mut self,
        decoded: &Decoded<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        let mut apply = |command| self.command(command, offset, diagnostics);
        let applied = match decoded.more[..] {
            [] => apply(&decoded.command),
            _ => decoded.commands().try_for_each(apply),
        };
        if self.graph.needs_collection() {
            self.graph.collect_garbage();
        }
        applied
    }

    /// Call this when the records end, so that a frame shows all that has changed since the last commit.
    pub fn finish(&mut self, refreshes: &[Command<'_>]) {
        // No frame has been committed in this state, so its diagnostics are dropped.
        let dropped = &mut Diagnostics::default();
        refreshes.iter().for_each(|refresh| _ = self.command(refresh, ByteOffset(0), dropped));
        _ = self.graph.resolve_field_links();
        self.graph.collect_garbage();
        self.cameras.choose(&mut self.graph, dropped);
    }

    /// The scene as it stands, numbered as the latest commit. `offset` is where reading has got to.
    pub fn frame(&self, offset: ByteOffset) -> Frame {
        let number = self.commits.saturating_sub(1);
        let view = self.cameras.view(&self.graph).filter(|(_, view)| projection::is_usable(view));
        let mut frame = Frame {
            number: FrameNumber(number),
            source_number: FrameNumber(number.wrapping_add(self.source_lead)),
            offset,
            nodes: self.graph.nodes.clone(),
            camera: self.cameras.chosen.camera,
            camera_records: self.cameras.chosen.records,
            view: view.map_or_else(View::default, |(_, view)| *view),
            view_node: view.map(|(slot, _)| slot),
            rules: self.profile.rules(),
            wanted_view: None,
            staged: None,
        };
        self.drawing.iter().for_each(|drawing| drawing.complete(&mut frame, &self.graph));
        frame
    }

    #[inline]
    fn command(
        &mut self,
        command: &Command<'_>,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        match *command {
            Command::Init(_) => self.init(offset),
            Command::Create { node, kind } => self.create(node, kind, offset, diagnostics)?,
            Command::Delete { node } => {
                self.graph.find(node).into_iter().for_each(|slot| self.graph.delete(slot))
            }
            Command::Flush(ref flush) => self.flush(flush, offset, diagnostics)?,
            Command::Refresh(ref refresh) => self.refresh(refresh, diagnostics)?,
            Command::Pose { node, rotation, position } => {
                self.pose(node, Pose { rotation, position, offset }, diagnostics)
            }
            Command::Attach { parent, child } => {
                let (parent, child) = (self.graph.slot(parent)?, self.graph.slot(child)?);
                if let Err(Cycle) = self.graph.attach(parent, child, offset) {
                    diagnostics.add(DiagnosticKind::Cycle, offset);
                }
            }
            Command::AttachBeside { sibling, child } => {
                self.graph.attach_beside(sibling, child, offset)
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
            Command::Note(Note::Drawing(DrawingKind::Warning, text)) => {
                diagnostics.add(DiagnosticKind::Lost(String::from_utf8_lossy(text).into()), offset)
            }
            Command::Note(Note::Drawing(kind, body)) => {
                let drawing = self.drawing.get_or_insert_default();
                drawing.add(&mut self.graph, kind, body, offset, diagnostics)
            }
            Command::Refused { why, .. } => return Err(why),
            _ => {}
        }
        self.graph.attach_siblings(|offset| diagnostics.add(DiagnosticKind::Cycle, offset))
    }

    fn commit(
        &mut self,
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), PastLimit> {
        let cycles = self.graph.resolve_field_links();
        self.graph.collect_garbage();
        cycles?.into_iter().for_each(|flush| diagnostics.add(DiagnosticKind::Cycle, flush));
        self.commits += 1;
        self.drawing.iter_mut().for_each(|drawing| drawing.commit());
        if !self.early_poses.is_empty() {
            let poses = std::mem::take(&mut self.early_poses).into_iter();
            for (at, name) in poses.map(|(name, poses)| (poses[0].offset, name)).sorted() {
                diagnostics.add(DiagnosticKind::StrayPose(First(name)), at);
            }
        }
        self.cameras.commit(&mut self.graph, diagnostics);
        self.doubts.commit(&self.graph.nodes, diagnostics);
        self.report_second_init(diagnostics);
        if let Some(kind) = self.cameras.doubt(&self.graph).filter(|_| self.doubts.has_geogroups) {
            diagnostics.add(kind, offset);
        }
        match self.cameras.view(&self.graph) {
            Some((slot, view)) if !projection::is_usable(view) => diagnostics
                .add(DiagnosticKind::BadView, self.graph.nodes[slot].flushed.unwrap_or(offset)),
            view if self.profile.rules().draw == DrawRule::Reached => {
                let kind = self.doubts.check_reach(&self.graph, view.map(|(slot, _)| slot));
                kind.into_iter().for_each(|kind| diagnostics.add(kind, offset));
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns the geometry, unless it is texels that were sent.
    fn upload(&mut self, upload: Upload) -> Result<Option<Slot>, PastLimit> {
        let slot = self.graph.slot(upload.header.node)?;
        let is_mesh = !matches!(upload.header.shape, UploadShape::Texels { .. });
        self.graph.nodes.update(slot, |node| node.receive(upload, is_mesh, &self.profile));
        Ok(is_mesh.then_some(slot))
    }
}

impl Node {
    #[inline(always)]
    fn receive(&mut self, upload: Upload, is_mesh: bool, profile: &Profile) {
        let offset = Some(upload.offset);
        self.is_dynamic |= is_mesh && self.mesh.is_some();
        let new = triomphe::Arc::make_mut(self.uploads.get_or_insert_default());
        let written = |polygons| Written { data: Arc::new(polygons), offset };
        match upload.into_content(profile) {
            Content::Vertices(vertices, polygons) => {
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
            let (vertices, polygons) = (vertices.data.clone(), polygons.data.clone());
            self.set_mesh(vertices, polygons);
        }
    }
}
