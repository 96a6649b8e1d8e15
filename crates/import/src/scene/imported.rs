//! The result of reading a scene or a model.

use std::path::PathBuf;

use glam::Vec3;
use vpxm_bake::{Camera, Description, PlacementId, Scroll};

use super::motion::Motion;

/// What a scene or model file holds.
#[derive(Default)]
pub struct Imported {
    pub description: Description,
    /// Every file that was read.
    pub inputs: Vec<PathBuf>,
    /// What was recognised but left out, each thing once.
    pub warnings: Vec<String>,
    pub(crate) camera: Option<Camera>,
    /// Whether the file chose the near and far planes.
    pub(crate) has_clipping: bool,
    pub(crate) motions: Vec<(PlacementId, Motion)>,
}

impl Imported {
    /// Whether it sets lighting under which every surface would be black.
    pub(crate) fn is_dark(&self) -> bool {
        let Description { ambient, lights, .. } = &self.description;
        let colours = ambient.iter().copied().chain(lights.iter().map(|light| light.colour));
        colours.reduce(Vec3::max).is_some_and(|brightest| brightest.max_element() <= 0.0)
    }

    /// Whether one frame differs from the next under a still camera.
    pub(crate) fn moves(&self) -> bool {
        let scrolls = |scroll: Scroll| scroll.velocity != glam::Vec2::ZERO;
        let models = self.description.placements().iter().flat_map(|placed| &placed.model);
        let parts = models.flat_map(|model| model.finest_parts());
        let mut textures = parts.flat_map(|part| &part.material.texture);
        !self.motions.is_empty() || textures.any(|texture| scrolls(texture.scroll))
    }
}
