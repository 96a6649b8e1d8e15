//! What a capture is to show: the one type that every reader fills and the writer consumes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3, Vec3};

use super::{Material, MaterialOptions, Mesh, PlacementOptions};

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
    /// Only those that are not the default. The key is the address of the material, which the entry keeps alive.
    material_options: BTreeMap<usize, (Arc<Material>, MaterialOptions)>,
    placement_options: BTreeMap<usize, PlacementOptions>,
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

    /// Sets the options of every use of this `Arc`.
    ///
    /// ```
    /// use vpxm::bake::glam::Vec3;
    /// use vpxm::bake::{Back, Description, Material, MaterialOptions};
    ///
    /// let (mut scene, smoke) = (Description::default(), Material::plain("smoke", Vec3::splat(0.5)));
    /// let options = MaterialOptions { opacity: 0.5, back: Back::Culled, ..MaterialOptions::default() };
    /// scene.set_material_options(&smoke, options);
    /// ```
    pub fn set_material_options(&mut self, material: &Arc<Material>, options: MaterialOptions) {
        let key = Arc::as_ptr(material).addr();
        if options.is_default() {
            self.material_options.remove(&key);
        } else {
            self.material_options.insert(key, (material.clone(), options));
        }
    }

    /// Makes a placement a billboard, fixes it to the eye, repaints its model, or gives it a light.
    pub fn set_placement_options(&mut self, placement: PlacementId, options: PlacementOptions) {
        if options.is_default() {
            self.placement_options.remove(&placement.0);
        } else {
            self.placement_options.insert(placement.0, options);
        }
    }

    pub(super) fn options_of(&self, material: &Arc<Material>) -> MaterialOptions {
        let entry = self.material_options.get(&Arc::as_ptr(material).addr());
        entry.map(|(_, options)| options.clone()).unwrap_or_default()
    }

    /// By the placement's index, for those that have any.
    pub(super) fn placement_options(&self) -> &BTreeMap<usize, PlacementOptions> {
        &self.placement_options
    }

    pub(super) fn has_options(&self) -> bool {
        !self.material_options.is_empty() || !self.placement_options.is_empty()
    }
}

/// Names a placement, so that it can be a parent, or be moved between frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacementId(#[doc(hidden)] pub usize);

/// A transform in the hierarchy, and the model that stands there, if any.
#[derive(Clone, Debug, Default)]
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
}

impl Placement {
    /// A visible model with no parent, labelled with the model's name.
    pub fn of(model: &Arc<Model>, transform: Affine3) -> Self {
        Self { name: model.name.clone(), transform, model: Some(model.clone()), ..Self::default() }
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
