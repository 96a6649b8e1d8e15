//! What a capture is to show: the one type that every reader fills and the writer consumes.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3, Vec3};
use itertools::Itertools;

use super::{Billboard, Material, Mesh};

/// A right-handed world with y up. Colours are RGB from 0 to 1, in linear light.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// The viewport, clipping, background and fog.
    pub view: View,
    /// Light that reaches every surface. With none and no `lights`, colours show at full strength.
    pub ambient: Option<Vec3>,
    /// Directional lights.
    pub lights: Vec<Light>,
    /// Every parent comes before its children.
    placements: Vec<Placement>,
}

impl Description {
    /// Adds a node to the hierarchy.
    ///
    /// # Panics
    ///
    /// If its parent is not a placement of this description.
    pub fn place(&mut self, placement: Placement) -> PlacementId {
        let id = PlacementId(self.placements.len());
        assert!(placement.parent.is_none_or(|parent| parent.0 < id.0), "the parent is unknown");
        self.placements.push(placement);
        id
    }

    /// The placements, in the order in which they were added.
    pub fn placements(&self) -> &[Placement] {
        &self.placements
    }

    /// Whether it uses a drawing rule that `baked1` lacks.
    pub(crate) fn needs_baked2(&self) -> bool {
        let models = self.placements.iter().flat_map(|placement| &placement.model);
        let levels = models.unique_by(|model| Arc::as_ptr(model)).flat_map(|model| &model.levels);
        self.placements.iter().any(Placement::needs_baked2)
            || levels.flat_map(|level| &level.parts).any(|part| part.material.needs_baked2())
    }
}

/// Names a placement, so that it can be a parent, or be moved between frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacementId(#[doc(hidden)] pub usize);

/// A transform in the hierarchy, and the model that stands there, if any.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Placement {
    /// A label for `vpxm pick` and reports.
    pub name: String,
    /// The placement that this one moves with.
    pub parent: Option<PlacementId>,
    /// From the model's space to the parent's.
    pub transform: Affine3,
    /// Placements that hold the same `Arc` share one copy in the capture.
    pub model: Option<Arc<Model>>,
    /// Hides the model, but not the placement's children.
    pub hidden: bool,
    /// Replaces the materials of its model, on every side that is drawn.
    pub material: Option<Arc<Material>>,
    /// Turns its model's +z to face the eye.
    pub billboard: Billboard,
    /// Its transform starts from the camera, not from its parent: x is right, y is up, and -z is ahead.
    pub eye_space: bool,
    /// The colour of a directional light that travels along its -z.
    pub light: Option<Vec3>,
}

impl Placement {
    /// A visible model with no parent, labelled with the model's name.
    pub fn of(model: &Arc<Model>, transform: Affine3) -> Self {
        Self { model: Some(model.clone()), ..Self::group(&model.name, transform) }
    }

    /// One with no model and no parent, for others to hang from.
    pub fn group(name: impl Into<String>, transform: Affine3) -> Self {
        Self { name: name.into(), transform, ..Self::default() }
    }

    /// The same, with this parent.
    pub fn under(self, parent: impl Into<Option<PlacementId>>) -> Self {
        Self { parent: parent.into(), ..self }
    }

    fn needs_baked2(&self) -> bool {
        self.material.is_some()
            || self.billboard != Billboard::None
            || self.eye_space
            || self.light.is_some()
    }
}

/// Each placement's transform to world space.
pub fn world_transforms(placements: &[Placement]) -> Vec<Affine3> {
    let mut worlds: Vec<Affine3> = Vec::with_capacity(placements.len());
    for Placement { parent, transform, .. } in placements {
        worlds.push(parent.map_or(*transform, |parent| worlds[parent.0] * *transform));
    }
    worlds
}

/// Something to draw, in one or more levels of detail.
#[derive(Clone, Debug)]
pub struct Model {
    /// A label for `vpxm pick` and reports.
    pub name: String,
    /// The finest level first.
    pub levels: Vec<Level>,
}

impl Model {
    /// A model that looks the same from any distance.
    pub fn new(name: impl Into<String>, parts: Vec<Part>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), levels: vec![Level { range: 0.0..f32::MAX, parts }] })
    }

    #[doc(hidden)]
    pub fn finest_parts(&self) -> &[Part] {
        self.levels.first().map_or(&[], |level| &level.parts)
    }
}

/// One level of detail.
#[derive(Clone, Debug)]
pub struct Level {
    /// The distances from the eye at which it is drawn.
    pub range: Range<f32>,
    /// What is drawn.
    pub parts: Vec<Part>,
}

/// Polygons of one material.
#[derive(Clone, Debug)]
pub struct Part {
    /// Parts that hold the same `Arc` share one material node.
    pub material: Arc<Material>,
    /// The polygons.
    pub mesh: Mesh,
}

/// A light from far away.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Its colour on a surface that faces it.
    pub colour: Vec3,
    /// The way in which it travels.
    pub direction: Vec3,
}

/// How the world is shown. The field of view is the board's default.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// The depth of the near plane.
    pub near: f32,
    /// The depth of the far plane.
    pub far: f32,
    /// The colour where nothing is drawn.
    pub background: Vec3,
    /// Linear fog.
    pub fog: Option<Fog>,
}

impl Default for View {
    fn default() -> Self {
        Self { size: [832, 512], near: 2.0, far: 12000.0, background: Vec3::ZERO, fog: None }
    }
}

/// Fades surfaces to a colour between two depths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// The depth at which the fade begins.
    pub start: f32,
    /// The depth from which only the fog is seen.
    pub end: f32,
    /// The fog's colour.
    pub colour: Vec3,
}
