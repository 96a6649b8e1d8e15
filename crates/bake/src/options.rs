//! The drawing rules that only some scenes use. A description with any of them bakes to `baked2`.

use std::sync::Arc;

use glam::Vec3;
pub use vpxm_wire::protocol::Billboard;

use super::Material;

/// More of how a material is drawn. See [`Description::set_material_options`](super::Description::set_material_options).
#[derive(Clone, Debug)]
pub struct MaterialOptions {
    /// Added to the lit colour, before the texture multiplies it.
    pub emissive: Vec3,
    /// From 0 to 1: the share of samples that it covers. Nothing is blended.
    pub opacity: f32,
    /// Shows its colour at full strength, whatever the lights.
    pub unlit: bool,
    /// Fog does not fade it.
    pub fog_immune: bool,
    /// Takes the nearest texel, with no filtering.
    pub point_sampled: bool,
    /// Whether u and v stop at the texture's edge instead of wrapping.
    pub clamp: [bool; 2],
    /// How the parts that have this material look from behind.
    pub back: Back,
}

impl Default for MaterialOptions {
    fn default() -> Self {
        Self {
            emissive: Vec3::ZERO,
            opacity: 1.0,
            unlit: false,
            fog_immune: false,
            point_sampled: false,
            clamp: [false; 2],
            back: Back::AsFront,
        }
    }
}

impl MaterialOptions {
    pub(super) fn is_default(&self) -> bool {
        let Self { emissive, opacity, unlit, fog_immune, point_sampled, clamp: [u, v], ref back } =
            *self;
        let has_switch = unlit || fog_immune || point_sampled || u || v;
        emissive == Vec3::ZERO && opacity == 1.0 && !has_switch && matches!(back, Back::AsFront)
    }
}

/// The side of a polygon from which its corners run clockwise.
#[derive(Clone, Debug, Default)]
pub enum Back {
    /// It looks like the front.
    #[default]
    AsFront,
    /// It is not drawn.
    Culled,
    /// It has this material.
    Material(Arc<Material>),
}

/// More of how a placement is drawn. See [`Description::set_placement_options`](super::Description::set_placement_options).
#[derive(Clone, Debug, Default)]
pub struct PlacementOptions {
    /// Replaces the materials of its model, on every side that is drawn.
    pub material: Option<Arc<Material>>,
    /// Turns its model's +z to face the eye.
    pub billboard: Billboard,
    /// Its transform starts from the camera, not from its parent: x is right, y is up, and -z is ahead.
    pub eye_space: bool,
    /// The colour of a directional light that travels along its -z.
    pub light: Option<Vec3>,
}

impl PlacementOptions {
    pub(super) fn is_default(&self) -> bool {
        matches!(
            self,
            Self { material: None, billboard: Billboard::None, eye_space: false, light: None }
        )
    }
}
