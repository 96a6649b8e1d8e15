//! What the drawing records do to the scene. A group is a dcs, and a draw is a geogroup, below one view.
//!
//! Those nodes keep the offsets that the decoder gives, which are in the capture that it read.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use vpxm_base::limits;
use vpxm_raster::Lighting;

use super::graph::{Graph, Relatives};
use super::{Frame, Posed, Slot, Uploads, Written};
use crate::capture::ByteOffset;
use crate::protocol::drawing::{Body, DrawingKind as Kind, Stage, VIEW};
use crate::protocol::{
    DiagnosticKind, Diagnostics, DrawRule, Fields, First, NodeName, Rules, ScrollUnit,
};

/// A decoded frame's stage, unless the decoder skipped it.
pub type Staged = Option<Arc<Stage>>;

#[derive(Clone, Default)]
pub(super) struct DrawingState {
    /// From the start record.
    frame_rate: Option<f64>,
    committed: Option<Arc<Stage>>,
    next: Option<Arc<Stage>>,
    /// The first bad record, which ends the replay.
    pub fault: Option<String>,
    parts: Vec<u8>,
    /// The place in the drawing order that was last given.
    last_place: u64,
}

impl DrawingState {
    pub fn commit(&mut self) {
        self.committed = self.next.take();
    }

    /// Gives a frame what its view and start records say.
    pub fn complete(&self, frame: &mut Frame, graph: &Graph) {
        let frame_rate = self.frame_rate.unwrap_or(Rules::USUAL_FRAME_RATE);
        let (draw, scroll_unit) = (DrawRule::Reached, ScrollUnit::Second);
        frame.rules = Rules { draw, scroll_unit, frame_rate, mirror_x: false, ..frame.rules };
        frame.view_node = graph.find(VIEW);
        if let Some(stage) = &self.committed {
            (frame.view, frame.camera) = (stage.view, stage.camera);
        }
        frame.staged = Some(self.committed.clone());
    }

    pub fn add(
        &mut self,
        graph: &mut Graph,
        kind: Kind,
        body: &[u8],
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) {
        let doubt = &mut |name, source: Option<ByteOffset>| {
            diagnostics.add(DiagnosticKind::BadMatrix(First(name)), source.unwrap_or(offset))
        };
        if self.fault.is_none()
            && let Err(error) = self.apply(graph, kind, body, doubt)
        {
            self.fault = Some(format!(
                "the {kind} record at byte {offset} of the decoder's output is wrong: {error:#}"
            ));
        }
    }

    /// `doubt` gets a node whose matrix is not finite, and the record behind that.
    fn apply(
        &mut self,
        graph: &mut Graph,
        kind: Kind,
        part: &[u8],
        doubt: &mut dyn FnMut(NodeName, Option<ByteOffset>),
    ) -> Result<()> {
        ensure!(self.frame_rate.is_some() || kind == Kind::Start, "no start came before it");
        self.parts.extend_from_slice(part);
        limits::check(self.parts.len() as u64, limits::JOINED_BYTES, "bytes in a record's parts")?;
        let whole = std::mem::take(&mut self.parts);
        let body = &mut Body(&whole);
        match kind {
            Kind::Part => {
                self.parts = whole;
                return Ok(());
            }
            Kind::Start => {
                (*graph, self.frame_rate) = (Graph::new(DrawRule::Reached), Some(body.start()?));
                define(graph, VIEW, Kind::View)?;
            }
            Kind::View => {
                let (stage, view) = (body.view()?, named(graph, VIEW, kind)?);
                let fields = Fields::View(stage.view.into());
                if graph.nodes[view].fields != fields {
                    graph.nodes.edit(view).fields = fields;
                    graph.mark_dirty(view);
                }
                if !stage.matrix.is_finite() {
                    doubt(VIEW, stage.source);
                }
                self.next = Some(stage.into());
            }
            Kind::Order => {
                for name in body.names()? {
                    self.move_to_end(graph, named(graph, name, Kind::Draw)?);
                }
            }
            Kind::Free => free(graph, &body.names()?)?,
            _ => {
                let slot = set_node(graph, kind, body)?;
                let node = &graph.nodes[slot];
                if node.world.as_ref().is_some_and(|world| !world.is_finite()) {
                    doubt(node.name, node.posed.latest());
                }
                if node.first_flushed.is_none() {
                    self.move_to_end(graph, slot);
                }
            }
        }
        ensure!(body.0.is_empty(), "it has {} bytes too many", body.0.len());
        Ok(())
    }

    fn move_to_end(&mut self, graph: &mut Graph, slot: Slot) {
        self.last_place += 1;
        graph.nodes.edit(slot).first_flushed = Some(ByteOffset(self.last_place));
    }
}

fn named(graph: &Graph, name: NodeName, kind: Kind) -> Result<Slot> {
    let slot = graph.find(name).filter(|&slot| graph.nodes[slot].kind == Some(kind.into()));
    slot.with_context(|| format!("there is no {kind} {name}"))
}

fn define(graph: &mut Graph, name: NodeName, kind: Kind) -> Result<Slot> {
    let slot = graph.slot(name)?;
    let node = graph.nodes.edit(slot);
    let is_of_kind = *node.kind.get_or_insert(kind.into()) == kind.into();
    ensure!(is_of_kind, "node {name} is of another kind, and has not been freed");
    node.role = kind.role();
    graph.mark_dirty(slot);
    Ok(slot)
}

fn free(graph: &mut Graph, names: &[NodeName]) -> Result<()> {
    for &name in names {
        let slot = graph.find(name).filter(|&slot| name != VIEW && graph.nodes[slot].exists());
        graph.delete(slot.with_context(|| format!("there is no node {name}"))?);
    }
    for &name in names {
        ensure!(!graph.is_named(name), "another node still names node {name}");
    }
    Ok(())
}

fn set_node(graph: &mut Graph, kind: Kind, body: &mut Body<'_>) -> Result<Slot> {
    let (name, offset) = (body.name()?, body.source()?);
    ensure!(name != VIEW, "its name is {VIEW}, which is the view's");
    let slot = define(graph, name, kind)?;
    let node = graph.nodes.edit(slot);
    node.label = body.label()?;
    match kind {
        Kind::Bitmap => {
            let texels = Some(Written { data: body.bitmap()?.into(), offset });
            node.uploads = Some(Uploads { texels, ..Uploads::default() }.into());
        }
        Kind::Mesh => {
            let (vertices, polygons) = body.mesh()?;
            node.set_mesh(vertices.clone(), polygons.clone());
            let vertices = Some(Written { data: vertices, offset });
            let polygons = Some(Written { data: polygons, offset: None });
            node.uploads = Some(Uploads { vertices, polygons, texels: None }.into());
        }
        Kind::Draw => {
            let (parent, mesh, fields) = (body.name()?, body.name()?, body.geogroup()?);
            node.world = Some(body.matrix()?.into());
            node.posed = offset.map_or(Posed::default(), |it| node.posed.with([true; 2], it));
            set_fields(graph, slot, fields, Kind::Material)?;
            set_parent(graph, slot, parent)?;
            named(graph, mesh, Kind::Mesh)?;
            graph.set_listed(slot, &[mesh], ByteOffset(0))?;
        }
        _ => {
            node.flushed = offset;
            match kind {
                Kind::Texture => set_fields(graph, slot, body.texture()?, Kind::Bitmap),
                Kind::Material => set_fields(graph, slot, body.material()?, Kind::Texture),
                _ => set_parent(graph, slot, body.name()?),
            }?
        }
    }
    Ok(slot)
}

/// `uses` is the kind of node that the fields may name.
fn set_fields(graph: &mut Graph, slot: Slot, fields: Fields, uses: Kind) -> Result<()> {
    graph.set_uses(slot, fields.uses().map(|name| named(graph, name, uses)).transpose()?, None);
    graph.nodes.edit(slot).fields = fields;
    Ok(())
}

fn set_parent(graph: &mut Graph, slot: Slot, name: NodeName) -> Result<()> {
    let kind = if name == VIEW { Kind::View } else { Kind::Group };
    let parent = named(graph, name, kind)?;
    ensure!(!graph.leads_down(slot, parent), "it would lie below itself");
    graph.set_relatives(slot, Relatives { parent: Some(parent), ..Relatives::default() });
    Ok(())
}

#[doc(hidden)]
impl Frame {
    /// Whether drawing records made it, so that its nodes' offsets are in the capture that was decoded.
    pub fn is_decoded(&self) -> bool {
        self.staged.is_some()
    }

    pub(super) fn stage(&self) -> Option<&Stage> {
        self.staged.as_ref()?.as_deref()
    }

    /// The record that ended it, in the capture that the user has.
    pub fn commit_record(&self) -> Option<ByteOffset> {
        if self.is_decoded() { self.stage()?.source } else { Some(self.offset) }
    }

    /// A decoder's lights, which are not nodes.
    pub fn given_lighting(&self) -> Option<&Lighting> {
        self.stage()?.lighting.as_ref()
    }
}
