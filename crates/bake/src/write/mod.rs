//! The one writer: from a description to records, a frame at a time.

pub mod check;
mod flat;
mod nodes;
mod placed;

use std::io::{self, BufWriter, Write};

use glam::Affine3;
use vpxm_wire::protocol::{self, NodeName};

use self::flat::FlatNodes;
pub use self::nodes::Form;
use self::nodes::{Nodes, Update};
use self::placed::PlacedNodes;
use super::{Camera, Description, Placement, PlacementId};

/// Streams a capture. Its memory does not grow with the number of frames.
pub struct Writer<W: Write> {
    nodes: Nodes<BufWriter<W>>,
    view: NodeName,
    placements: Vec<Placement>,
    /// The placements that differ from what was last written.
    changed: Vec<(usize, Update)>,
    written: ByForm,
}

enum ByForm {
    Placed(PlacedNodes),
    Flat(FlatNodes),
}

impl<W: Write> Writer<W> {
    /// Writes the scene, but no frame yet. `out` needs no buffer of its own.
    ///
    /// # Errors
    ///
    /// Those of `out`; and [`io::ErrorKind::InvalidInput`] if a mesh is malformed,
    /// the scene is past a limit of replay, or the form cannot hold its drawing rules.
    pub fn new(out: W, description: &Description, form: Form) -> io::Result<Self> {
        check::description(description, form)
            .map_err(|fault| io::Error::new(io::ErrorKind::InvalidInput, format!("{fault:#}")))?;
        let mut nodes =
            Nodes::new(BufWriter::with_capacity(1 << 16, out), form, description.needs_baked2())?;
        let view = nodes.view(&description.view)?;
        let placements = description.placements().to_vec();
        let written = match form {
            Form::Placed => ByForm::Placed(PlacedNodes::write(&mut nodes, description)?),
            Form::Flat => ByForm::Flat(FlatNodes::write(&mut nodes, &placements)?),
        };
        Ok(Self { nodes, view, placements, changed: Vec::new(), written })
    }

    /// Gives a placement of the description a new transform, from the next frame on.
    pub fn move_to(&mut self, placement: PlacementId, transform: Affine3) {
        if std::mem::replace(&mut self.placements[placement.0].transform, transform) != transform {
            self.changed.push((placement.0, Update::Transform));
        }
    }

    /// Hides or shows a placement's model, from the next frame on.
    pub fn set_hidden(&mut self, placement: PlacementId, hidden: bool) {
        if std::mem::replace(&mut self.placements[placement.0].hidden, hidden) != hidden {
            self.changed.push((placement.0, Update::Visibility));
        }
    }

    /// Writes what has changed, and commits a frame.
    pub fn frame(&mut self, camera: &Camera) -> io::Result<()> {
        self.changed.sort_unstable();
        self.changed.dedup();
        let Self { nodes, placements, changed, .. } = self;
        match &mut self.written {
            ByForm::Placed(placed) => placed.update(nodes, placements, changed)?,
            ByForm::Flat(flat) => flat.update(nodes, placements, changed)?,
        }
        self.changed.clear();
        let (rotation, eye) = (camera.wire_rows(), camera.eye.into());
        self.nodes.encoder.camera(&protocol::Camera { view: Some(self.view), rotation, eye })?;
        self.nodes.encoder.commit()
    }

    /// Writes out what is buffered, and hands `out` back.
    pub fn finish(self) -> io::Result<W> {
        self.nodes.encoder.into_inner().into_inner().map_err(io::IntoInnerError::into_error)
    }
}
