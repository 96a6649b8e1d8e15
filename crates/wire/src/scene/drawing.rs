//! What the drawing records do to the scene. A group is a dcs, and a draw is a geogroup, below one view.
//!
//! Those nodes keep the offsets that the decoder gives, which are in the capture that it read.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use vpxm_base::limits;
use vpxm_raster::Lighting;

use super::graph::{Graph, Relatives};
use super::{Frame, Posed, Scene, Slot, Uploads, Written};
use crate::capture::ByteOffset;
use crate::protocol::drawing::{Drawing, DrawingKind, NodeBody, NodeRecord, Stage, VIEW};
use crate::protocol::{
    DiagnosticKind, Diagnostics, DrawRule, Fields, First, NodeName, Rules, ScrollUnit,
};

/// A decoded frame's stage, or why it cannot be drawn.
pub type Staged = Result<Arc<Stage>, Arc<str>>;

#[derive(Clone, Default)]
pub(super) struct DrawingState {
    /// From the start record.
    frame_rate: Option<f64>,
    committed: Option<Arc<Stage>>,
    next: Option<Arc<Stage>>,
    /// The first bad record, which spoils every later frame.
    fault: Option<Arc<str>>,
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
        let skipped = || "the decoder skipped it, or gave it no view record".into();
        let staged = self.committed.clone().ok_or_else(skipped);
        frame.staged = Some(self.fault.clone().map_or(staged, Err));
    }
}

impl Scene {
    pub(super) fn drawing(
        &mut self,
        kind: DrawingKind,
        body: &[u8],
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) {
        let mut state = self.drawing.take().unwrap_or_default();
        if state.fault.is_none()
            && let Err(error) = state.apply(&mut self.graph, kind, body, offset, diagnostics)
        {
            let fault = format!("the {kind} record at byte {offset} is wrong: {error:#}");
            state.fault = Some(fault.into());
        }
        self.drawing = Some(state);
    }
}

impl DrawingState {
    fn apply(
        &mut self,
        graph: &mut Graph,
        kind: DrawingKind,
        body: &[u8],
        offset: ByteOffset,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        ensure!(self.frame_rate.is_some() || kind == DrawingKind::Start, "no start came before it");
        self.parts.extend_from_slice(body);
        limits::check(self.parts.len() as u64, limits::JOINED_BYTES, "bytes in a record's parts")?;
        if kind == DrawingKind::Part {
            return Ok(());
        }
        let drawing = Drawing::read(kind, &std::mem::take(&mut self.parts))?;
        if let Some((name, source)) = drawing.bad_matrix() {
            diagnostics.add(DiagnosticKind::BadMatrix(First(name)), source.unwrap_or(offset));
        }
        match drawing {
            Drawing::Start { frame_rate } => {
                (*graph, self.frame_rate) = (Graph::new(DrawRule::Reached), Some(frame_rate));
                define(graph, VIEW, DrawingKind::View)?;
            }
            Drawing::View(stage) => {
                let view = named(graph, VIEW, DrawingKind::View)?;
                let fields = Fields::View(stage.view.into());
                if graph.nodes[view].fields != fields {
                    graph.nodes.edit(view).fields = fields;
                    graph.mark_dirty(view);
                }
                self.next = Some(stage);
            }
            Drawing::Node(record) => {
                let slot = set_node(graph, kind, record, offset)?;
                if graph.nodes[slot].first_flushed.is_none() {
                    self.move_to_end(graph, slot);
                }
            }
            Drawing::Order(names) => {
                for name in names {
                    self.move_to_end(graph, named(graph, name, DrawingKind::Draw)?);
                }
            }
            Drawing::Free(names) => {
                for &name in &names {
                    let slot = graph.find(name).filter(|&it| graph.nodes[it].exists());
                    let slot = slot.filter(|_| name != VIEW);
                    graph.delete(slot.with_context(|| format!("there is no node {name}"))?);
                }
                for name in names {
                    ensure!(!graph.is_named(name), "another node still names node {name}");
                }
            }
        }
        Ok(())
    }

    fn move_to_end(&mut self, graph: &mut Graph, slot: Slot) {
        self.last_place += 1;
        graph.nodes.edit(slot).first_flushed = Some(ByteOffset(self.last_place));
    }
}

fn named(graph: &Graph, name: NodeName, kind: DrawingKind) -> Result<Slot> {
    let slot = graph.find(name).filter(|&slot| graph.nodes[slot].kind == Some(kind.into()));
    slot.with_context(|| format!("there is no {kind} {name}"))
}

fn define(graph: &mut Graph, name: NodeName, kind: DrawingKind) -> Result<Slot> {
    let slot = graph.slot(name)?;
    let node = graph.nodes.edit(slot);
    let is_of_kind = *node.kind.get_or_insert(kind.into()) == kind.into();
    ensure!(is_of_kind, "node {name} is of another kind, and has not been freed");
    node.role = kind.role();
    graph.mark_dirty(slot);
    Ok(slot)
}

fn set_node(graph: &mut Graph, kind: DrawingKind, new: NodeRecord, at: ByteOffset) -> Result<Slot> {
    let NodeRecord { name, source: offset, label, body } = new;
    let slot = define(graph, name, kind)?;
    let node = graph.nodes.edit(slot);
    node.label = label;
    match body {
        NodeBody::Bitmap(texels) => {
            let texels = Some(Written { data: texels, offset });
            node.uploads = Some(Arc::new(Uploads { texels, ..Uploads::default() }));
        }
        NodeBody::Mesh(vertices, polygons) => {
            node.set_mesh(vertices.clone(), polygons.clone());
            let vertices = Some(Written { data: vertices, offset });
            let polygons = Some(Written { data: polygons, offset: None });
            node.uploads = Some(Arc::new(Uploads { vertices, polygons, texels: None }));
        }
        NodeBody::Paint { fields, uses } => {
            node.flushed = offset;
            set_fields(graph, slot, fields, uses)?;
        }
        NodeBody::Group { parent } => {
            node.flushed = offset;
            set_parent(graph, slot, parent)?;
        }
        NodeBody::Draw { parent, mesh, fields, world } => {
            node.world = Some(world);
            node.posed = offset.map_or(Posed::default(), |it| node.posed.with([true; 2], it));
            set_fields(graph, slot, fields, DrawingKind::Material)?;
            set_parent(graph, slot, parent)?;
            named(graph, mesh, DrawingKind::Mesh)?;
            graph.set_listed(slot, &[mesh], at)?;
        }
    }
    Ok(slot)
}

/// `uses` is the kind of node that the fields may name.
fn set_fields(graph: &mut Graph, slot: Slot, fields: Fields, uses: DrawingKind) -> Result<()> {
    graph.set_uses(slot, fields.uses().map(|name| named(graph, name, uses)).transpose()?, None);
    graph.nodes.edit(slot).fields = fields;
    Ok(())
}

fn set_parent(graph: &mut Graph, slot: Slot, name: NodeName) -> Result<()> {
    let kind = if name == VIEW { DrawingKind::View } else { DrawingKind::Group };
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
        self.staged.as_ref()?.as_deref().ok()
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
