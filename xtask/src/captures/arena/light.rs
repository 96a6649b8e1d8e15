//! The evening light. No material gives off light of its own, so what glows has to work with it.

use glam::Vec3;
use vpxm::bake::Light;

pub const AMBIENT: Vec3 = Vec3::new(0.33, 0.32, 0.42);
/// With the ambient light, about full strength on level ground.
pub const SUN: Light =
    Light { colour: Vec3::new(1.15, 1.0, 0.75), direction: Vec3::new(0.6, -0.6, 0.3) };

/// A normal that gets no sun on either side, as it is at right angles to the rays.
pub fn sunless_normal() -> Vec3 {
    SUN.direction.cross(Vec3::Y).normalize()
}

/// The diffuse colour that shows as `colour` in the ambient light alone.
pub fn luminous(colour: Vec3) -> Vec3 {
    colour / AMBIENT
}
