//! What each command does to the scene.

use std::mem::discriminant;
use std::sync::Arc;

use smallvec::SmallVec;

use super::graph::{Cycle, Graph};
use super::{Frame, FrameNumber, LimitError, NodeTable, Slot, Written, lens};
use crate::capture::ByteOffset;
use crate::limits::PastLimit;
use crate::protocol::{
    Camera, Command, Decoded, Diagnostics, Fields, Flush, IndexForm, NodeName, NodeType, Note,
    Oddity, Profile, Role, Upload, UploadShape, View,
};
use crate::raster::{Mesh, Polygons, Texture, Topology, Vertices};

#[derive(Clone)]
pub struct Scene {
    profile: Profile,
    graph: Graph,
    camera: Camera,
    camera_offset: Option<ByteOffset>,
    last_view: Option<NodeName>,
    seen_init: bool,
    commits: u64,
    /// How far source frame numbers run ahead of ours, in a trimmed capture.
    source_lead: u64,
}

impl Scene {
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            graph: Graph::default(),
            camera: Camera::default(),
            camera_offset: None,
            last_view: None,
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
        Ok(slot.flatten().and_then(|slot| self.graph.nodes[slot].fixed_mesh()))
    }

    /// Call this when the records end, so that a frame shows the links removed since the last commit.
    pub fn finish(&mut self) {
        self.graph.tidy();
    }

    /// All that is costly to free. The scene is of no further use.
    pub(crate) fn take_nodes(&mut self) -> NodeTable {
        std::mem::take(&mut self.graph.nodes)
    }

    /// The scene as it stands, numbered as the latest commit. `offset` is where reading has got to.
    pub fn frame(&self, offset: ByteOffset) -> Frame {
        let number = self.commits.saturating_sub(1);
        let view = self.view().filter(|(_, view)| lens::is_usable(view));
        Frame {
            number: FrameNumber(number),
            source_number: FrameNumber(number.wrapping_add(self.source_lead)),
            offset,
            nodes: self.graph.nodes.clone(),
            camera: self.camera,
            camera_offset: self.camera_offset,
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
        let mut linked = Ok(());
        match *command {
            Command::Init(_) if std::mem::replace(&mut self.seen_init, true) => {
                diagnostics.add(Oddity::SecondInit, offset)
            }
            Command::Create { node, kind } => self.create(node, kind, offset)?,
            Command::Delete { node } => {
                self.graph.find(node).into_iter().for_each(|slot| self.graph.delete(slot))
            }
            Command::Flush(ref flush) => linked = self.flush(flush, offset)?,
            Command::Attach { parent, child } => {
                let (parent, child) = (self.graph.slot(parent)?, self.graph.slot(child)?);
                linked = self.graph.attach(parent, child, offset);
            }
            Command::Detach { parent, child } => {
                if let Some((parent, child)) = self.graph.find(parent).zip(self.graph.find(child)) {
                    self.graph.unlink(parent, child);
                }
            }
            Command::Camera(camera) => (self.camera, self.camera_offset) = (camera, Some(offset)),
            Command::Commit => {
                self.commits += 1;
                self.graph.tidy();
                if let Some((slot, _)) = self.view().filter(|(_, view)| !lens::is_usable(view)) {
                    diagnostics
                        .add(Oddity::BadView, self.graph.nodes[slot].flushed.unwrap_or(offset));
                }
            }
            Command::Note(Note::SourceFrame(number)) => {
                self.source_lead = u64::from(number).wrapping_sub(self.commits)
            }
            Command::Refused { why, .. } => return Err(why),
            _ => {}
        }
        if let Err(Cycle) = linked {
            diagnostics.add(Oddity::Cycle, offset);
        }
        Ok(())
    }

    fn role(&self, kind: NodeType) -> Option<Role> {
        self.profile.node_type(kind).and_then(|layout| layout.role)
    }

    fn create(
        &mut self,
        name: NodeName,
        kind: NodeType,
        offset: ByteOffset,
    ) -> Result<(), PastLimit> {
        let (slot, role) = (self.graph.slot(name)?, self.role(kind));
        if self.graph.nodes[slot].created.is_some() {
            self.graph.clear(slot);
        }
        let node = self.graph.nodes.edit(slot);
        node.created = Some(offset);
        if node.flushed.is_none() {
            (node.kind, node.role) = (Some(kind), role);
        }
        Ok(())
    }

    fn flush(
        &mut self,
        flush: &Flush<'_>,
        offset: ByteOffset,
    ) -> Result<Result<(), Cycle>, PastLimit> {
        let (slot, role) = (self.graph.slot(flush.node)?, self.role(flush.kind));
        let used = flush.fields.uses().map(|name| self.graph.slot(name)).transpose()?;
        let mut children = SmallVec::<[Slot; 4]>::new();
        for &name in &flush.links {
            children.push(self.graph.slot(name)?);
        }
        if matches!(flush.fields, Fields::View(_)) {
            self.last_view = Some(flush.node);
        }
        let old = &self.graph.nodes[slot];
        let is_like = old.flushed.is_some()
            && old.role == role
            && discriminant(&old.fields) == discriminant(&flush.fields);
        let animates = is_like && !old.is_animated && matches!(old.fields, Fields::Material { .. });
        let nodes = &mut self.graph.nodes;
        let node = if is_like && !animates { nodes.edit_values(slot) } else { nodes.edit(slot) };
        node.is_animated |= animates;
        (node.kind, node.role, node.fields, node.flushed) =
            (Some(flush.kind), role, flush.fields.clone(), Some(offset));
        node.hidden = flush.hidden;
        node.first_flushed.get_or_insert(offset);
        if node.label.as_deref().unwrap_or_default().as_bytes() != flush.label {
            node.label =
                (!flush.label.is_empty()).then(|| String::from_utf8_lossy(flush.label).into());
        }
        let had_links = node.children().first().is_some_and(|link| link.by_field);
        if node.uses != used {
            self.graph.set_uses(slot, used);
        }
        Ok(if had_links || !children.is_empty() {
            self.graph.set_field_links(slot, &children, offset)
        } else {
            Ok(())
        })
    }

    /// Returns the geometry, unless it is texels that were sent.
    fn upload(
        &mut self,
        Upload { header, offset, words }: Upload,
    ) -> Result<Option<Slot>, PastLimit> {
        let slot = self.graph.slot(header.node)?;
        let nodes = &mut self.graph.nodes;
        let is_mesh = !matches!(header.shape, UploadShape::Texels { .. });
        let node = if is_mesh && !nodes[slot].is_resent {
            nodes.edit(slot)
        } else {
            nodes.edit_values(slot)
        };
        let new = Arc::make_mut(node.uploads.get_or_insert_default());
        match header.shape {
            UploadShape::Vertices { floats, .. } => {
                let layout = self.profile.vertex_layout(floats);
                let (normal, uv, colour) = (layout.normal, layout.uv, layout.colour);
                let vertices = Vertices {
                    floats: bytemuck::cast_vec(words),
                    stride: floats as usize,
                    normal,
                    uv,
                    colour,
                };
                new.vertices = Some(Written { data: Arc::new(vertices), offset });
            }
            UploadShape::Polygons { length, form, .. } => {
                let topology = match form {
                    IndexForm::Loops => Topology::Loop,
                    IndexForm::Strips => Topology::Strip,
                    IndexForm::Fans => Topology::Fan,
                };
                let polygons = Polygons { indices: words, length: length as usize, topology };
                new.polygons = Some(Written { data: Arc::new(polygons), offset });
            }
            UploadShape::Texels { width, height } => {
                new.texels = Texture::new(width, height, words)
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

    /// The view that the camera names, or else the last one flushed.
    fn view(&self) -> Option<(Slot, &View)> {
        let slots = [self.camera.view, self.last_view]
            .into_iter()
            .filter_map(|name| self.graph.find(name?));
        slots.into_iter().find_map(|slot| match &self.graph.nodes[slot].fields {
            Fields::View(view) => Some((slot, &**view)),
            _ => None,
        })
    }
}
